/* Each allocation of each call fails in turn. That must give TFL_NO_MEMORY on every rank and leak
 * nothing; or, where the library can do without it, the usual result. The last rank is the victim.
 */
#include "dist/comm/collective.h"
#include "dist/io/element.h"
#include "dist/matrix.h"
#include "failing_memory.h"
#include "runtime/base/error.h"
#include "runtime/machine/launcher.h"
#include "runtime/graph/queue.h"
#include "tileflow_mpi.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const tfl_scalar zero = {0, 0}, one = {1, 0};

struct scene {
    tfl_queue *queue;
    tfl_matrix *a, *b, *x; /* the result is left in X */
    const char *path;
};

struct row {
    const char *name, *options;
    tfl_status (*run)(const struct scene *scene);
    int64_t n;
    const char *suffix; /* of its file */
    bool on_many_ranks;
};

static tfl_status solve(const struct scene *scene)
{
    return tfl_solve(scene->queue, TFL_NO_TRANS, scene->a, scene->b, scene->x, NULL);
}

/* Goes through every stage: single, double and QR. */
static tfl_status solve_under_growth(const struct scene *scene)
{
    struct tfl_view a = tfl_matrix_array(scene->a).local;
    int64_t last = tfl_matrix_cols(scene->a) - 1;
    for (int64_t j = 0; j < a.cols; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
            int64_t row = tfl_matrix_global_row(scene->a, i),
                    col = tfl_matrix_global_col(scene->a, j);
            *(double *)tfl_view_at(&a, i, j) = col == last || row == col ? 1 : -(row > col);
        }
    }
    return solve(scene);
}

static tfl_status fit(const struct scene *scene)
{
    return tfl_lstsq(scene->queue, TFL_TRANS, scene->a, scene->b, scene->x, NULL);
}

static tfl_status invert(const struct scene *scene)
{
    int64_t n = tfl_matrix_rows(scene->a);
    tfl_matrix *inverse = NULL;
    tfl_status status = tfl_matrix_create(scene->queue, TFL_D, n, n, &inverse);
    if (status == TFL_OK)
        status = tfl_inverse(scene->queue, scene->a, inverse, NULL);
    if (status == TFL_OK)
        status = tfl_gemv(scene->queue, TFL_NO_TRANS, one, inverse, scene->b, zero, scene->x);
    tfl_matrix_free(inverse);
    return status;
}

static tfl_status solve_with_solver(const struct scene *scene)
{
    [[gnu::cleanup(tfl_factors_free)]] tfl_factors factors = {};
    tfl_solver *solver = nullptr;
    TFL_TRY(tfl_factor(scene->queue, scene->a, &factors, nullptr));
    TFL_TRY(tfl_solver_create(scene->queue, scene->a, &factors, &solver, nullptr));
    tfl_status status =
        tfl_solver_solve(scene->queue, TFL_TRANS, solver, scene->b, scene->x, nullptr);
    tfl_solver_free(solver);
    return status;
}

static tfl_status solve_factored(const struct scene *scene)
{
    tfl_factors factors;
    tfl_status status = tfl_factor(scene->queue, scene->a, &factors, NULL);
    if (status == TFL_OK)
        status = tfl_solve_factored(scene->queue, TFL_TRANS, scene->a, &factors, scene->b, scene->x,
                                    NULL);
    tfl_factors_free(&factors);
    return status;
}

static tfl_status multiply_planned(const struct scene *scene)
{
    tfl_gemv_plan *plan = NULL;
    int64_t n = tfl_matrix_rows(scene->a);
    tfl_status status = tfl_gemv_plan_banded(scene->queue, scene->a, n, 2, NULL, &plan);
    if (status == TFL_OK)
        status = tfl_gemv_planned(plan, TFL_NO_TRANS, one, scene->b, zero, scene->x);
    tfl_gemv_plan_free(plan);
    return status;
}

static tfl_status multiply_sparse(const struct scene *scene)
{
    const tfl_csr csr = {TFL_D,           2, 2, NULL, (int64_t[]){0, 1, 2}, (int64_t[]){1, 0},
                         (double[]){3, 4}};
    tfl_gemv_plan *plan = NULL;
    tfl_status status = tfl_gemv_plan_csr(scene->queue, &csr, NULL, &plan);
    if (status == TFL_OK)
        status = tfl_gemv_planned(plan, TFL_NO_TRANS, one, scene->b, zero, scene->x);
    tfl_gemv_plan_free(plan);
    return status;
}

static tfl_status write_and_read(const struct scene *scene)
{
    tfl_matrix *read = NULL;
    tfl_status status = tfl_matrix_write(scene->queue, scene->b, scene->path);
    if (status == TFL_OK)
        status = tfl_matrix_read(scene->queue, scene->path, &read);
    if (status == TFL_OK)
        status = tfl_copy(scene->queue, TFL_NO_TRANS, read, scene->x);
    tfl_matrix_free(read);
    return status;
}

static tfl_status trace(const struct scene *scene)
{
    tfl_status status = tfl_queue_set(scene->queue, "trace", scene->path);
    if (status == TFL_OK)
        status = tfl_copy(scene->queue, TFL_NO_TRANS, scene->b, scene->x);
    return status == TFL_OK ? tfl_write_trace(scene->queue) : status;
}

static tfl_status set_up(const struct row *row, struct scene *scene)
{
    tfl_status status = tfl_launched() ? tfl_queue_create_mpi(MPI_COMM_WORLD, &scene->queue)
                                       : tfl_queue_create(&scene->queue);
    if (status == TFL_OK)
        status = tfl_allreduce_status(scene->queue->grid,
                                      tfl_queue_configure(scene->queue, row->options));
    tfl_matrix **matrices[] = {&scene->a, &scene->b, &scene->x};
    for (int i = 0; status == TFL_OK && i < 3; i++) {
        status = tfl_matrix_create(scene->queue, TFL_D, row->n, i ? 1 : row->n, matrices[i]);
        if (status == TFL_OK)
            status = tfl_matrix_fill_random(scene->queue, *matrices[i], (uint64_t)i);
    }
    return status;
}

/* `result` is the sum of this rank's part of X. */
static tfl_status play(const struct row *row, const char *path, double *result)
{
    struct scene scene = {.path = path};
    tfl_status status = set_up(row, &scene);
    if (status == TFL_OK)
        status = row->run(&scene);
    if (status == TFL_OK)
        status = tfl_wait(scene.queue);
    *result = 0;
    if (status == TFL_OK) {
        struct tfl_view x = tfl_matrix_array(scene.x).local;
        for (int64_t i = 0; i < x.rows * x.cols; i++)
            *result += tfl_element_get(&x, i, 0).re;
    }
    tfl_matrix_free(scene.x);
    tfl_matrix_free(scene.b);
    tfl_matrix_free(scene.a);
    tfl_queue_free(scene.queue);
    return status;
}

static bool on_any_rank(bool holds)
{
    int any = holds;
    if (tfl_launched())
        MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return any;
}

static bool survives(const struct row *row, const char *path, bool is_victim)
{
    double expected = NAN, result = NAN;
    int64_t refusals = 0;
    bool passed = play(row, path, &expected) == TFL_OK;
    int kept = memory_in_use();
    for (int64_t number = 1; !on_any_rank(!passed); number++) {
        memory_fail_at(is_victim ? number : 0);
        tfl_status status = play(row, path, &result);
        bool ran_out = on_any_rank(memory_ran_out());
        memory_fail_at(0);
        refusals += status == TFL_NO_MEMORY;
        passed = memory_in_use() <= kept &&
                 (status == TFL_OK ? result == expected : status == TFL_NO_MEMORY && ran_out);
        if (!passed)
            printf("%s, allocation %" PRId64 ": %s, %d leaks: %s\n", row->name, number,
                   tfl_status_text(status), memory_in_use() - kept, tfl_last_error());
        if (!ran_out) {
            printf("%s: %" PRId64 " of %" PRId64 " refused\n", row->name, refusals, number - 1);
            return passed && refusals > 0;
        }
    }
    return false;
}

int main(void)
{
    static const struct row rows[] = {
        {"solve", "--rows 0,12", solve, 12, "", false},
        {"mixed solve", "--mixed always --tile 8 --dist-block 4", solve, 12, "", true},
        {"every stage", "--mixed always", solve_under_growth, 140, "", false},
        {"inverse", "--tile 8 --cache-mode L1P,L2P --dist-block 4", invert, 12, "", true},
        {"lstsq", "--tile 8 --dist-block 4", fit, 12, "", true},
        {"saved factors", "--dist-block 4", solve_factored, 12, "", true},
        {"solver", "--dist-block 4", solve_with_solver, 12, "", true},
        {"banded", "--rows even", multiply_planned, 6, "", true},
        {"sparse", "", multiply_sparse, 2, "", false},
        {"npy", "--dist-block 2", write_and_read, 6, "npy", true},
        {"Matrix Market", "--dist-block 2", write_and_read, 6, "mtx.gz", true},
        {"text", "--dist-block 2", write_and_read, 6, "csv", true},
        {"trace", "", trace, 6, "json", true},
        {"graph", "", trace, 6, "dot", true},
    };
    int rank = 0, ranks = 1, owner = getpid();
    if (tfl_launched()) {
        MPI_Init(NULL, NULL);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
        MPI_Bcast(&owner, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    bool passed = true;
    for (const struct row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        char path[64];
        (void)snprintf(path, sizeof path, "no-memory-%d.%s", owner, row->suffix);
        if (ranks == 1 || row->on_many_ranks)
            passed &= survives(row, path, rank == ranks - 1);
        (void)remove(path);
    }
    if (tfl_launched())
        MPI_Finalize();
    return !passed;
}
