/* Every routine, in every precision, at sizes for the small path, the inline executor and StarPU:
 * under the caller's floating-point traps, and on a thread with a 32 kB stack. The argument is the
 * LAPACK library. */
#include "host/support.h"
#include "support/random.h"
#include "tileflow_small.h"

#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>

constexpr int TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW;
constexpr int MAX_HANDLES = 16;
static const tfl_scalar ONE = {1, 0}, HALF = {0.5, 0}, ZERO = {0, 0};

/* The flags that the caller has set, and the traps that it has enabled. */
static int expected_flags, expected_traps;

static void *lapack_library;

#define CALL(call)                                                                                 \
    REQUIRE((call) == TFL_OK && fetestexcept(FE_ALL_EXCEPT) == expected_flags &&                   \
            fegetexcept() == expected_traps)
/* A small call may decline. */
#define CALL_SMALL(call) CALL(((void)(call), TFL_OK))

struct fixture {
    tfl_queue *queue;
    tfl_type type;
    int n;
    int matrix_count;
    tfl_matrix *matrices[MAX_HANDLES];
};

static tfl_matrix *create_random(struct fixture *fixture, int rows, int cols)
{
    REQUIRE(fixture->matrix_count < MAX_HANDLES);
    tfl_matrix **matrix = &fixture->matrices[fixture->matrix_count++];
    CALL(tfl_matrix_create(fixture->queue, fixture->type, rows, cols, matrix));
    CALL(tfl_matrix_fill_random(fixture->queue, *matrix, (uint64_t)fixture->matrix_count));
    return *matrix;
}

/* Positive definite and well conditioned. */
static tfl_matrix *create_definite(struct fixture *fixture)
{
    tfl_matrix *a = create_random(fixture, fixture->n, fixture->n);
    CALL(tfl_matrix_fill(fixture->queue, a, HALF, (tfl_scalar){fixture->n, 0}));
    CALL(tfl_wait(fixture->queue));
    return a;
}

static void call_blas(struct fixture *fixture)
{
    tfl_queue *queue = fixture->queue;
    int n = fixture->n;
    tfl_matrix *a = create_definite(fixture), *b = create_random(fixture, n, n);
    tfl_matrix *c = create_random(fixture, n, n), *thin = create_random(fixture, n, 3);
    for (tfl_op op = TFL_NO_TRANS; op <= TFL_CONJ_TRANS; op++) {
        tfl_triangle triangle = op == TFL_TRANS ? TFL_UPPER : TFL_LOWER;
        CALL(tfl_copy(queue, op, b, c));
        CALL(tfl_gemm(queue, op, TFL_NO_TRANS, HALF, a, b, ZERO, c));
        CALL(tfl_gemm(queue, TFL_NO_TRANS, op, ONE, a, b, HALF, c));
        CALL(tfl_trsm(queue, TFL_LEFT, triangle, op, TFL_NON_UNIT, HALF, a, c));
        CALL(tfl_trsm(queue, TFL_RIGHT, triangle, op, TFL_NON_UNIT, ONE, a, c));
        CALL(tfl_trsm(queue, TFL_LEFT, triangle, op, TFL_NON_UNIT, ONE, a, thin));
        CALL(tfl_gemv(queue, op, HALF, a, create_random(fixture, n, 1), ONE,
                      create_random(fixture, n, 1)));
    }
}

static void call_planned_products(struct fixture *fixture)
{
    tfl_queue *queue = fixture->queue;
    int n = fixture->n;
    tfl_matrix *vectors[4];
    for (int i = 0; i < 4; i++)
        vectors[i] = create_random(fixture, n, 1);
    int64_t *indices = calloc((size_t)n + 1, sizeof *indices);
    REQUIRE(indices);
    for (int i = 0; i <= n; i++)
        indices[i] = i;
    tfl_csr diagonal = {
        fixture->type, n, n, nullptr, indices, indices, tfl_matrix_data(vectors[0])};
    tfl_gemv_plan *plans[3];
    CALL(tfl_gemv_plan_dense(queue, create_random(fixture, n, n), &plans[0]));
    CALL(tfl_gemv_plan_banded(queue, create_random(fixture, n, 3), n, 1, nullptr, &plans[1]));
    CALL(tfl_gemv_plan_csr(queue, &diagonal, nullptr, &plans[2]));
    for (int i = 0; i < 3; i++) {
        CALL(tfl_gemv_planned(plans[i], TFL_NO_TRANS, ONE, vectors[0], HALF, vectors[1]));
        CALL(tfl_gemv_both(plans[i], TFL_CONJ_TRANS, ONE, vectors[0], vectors[1], ZERO, vectors[2],
                           vectors[3]));
        tfl_gemv_plan_free(plans[i]);
    }
    free(indices);
}

static void call_factorizations(struct fixture *fixture)
{
    tfl_queue *queue = fixture->queue;
    int n = fixture->n;
    tfl_matrix *lu = create_random(fixture, n, n), *b = create_random(fixture, n, 9);
    tfl_pivots *pivots;
    CALL(tfl_pivots_create(n, &pivots));
    CALL(tfl_lu(queue, lu, pivots));
    CALL(tfl_lu_solve(queue, TFL_NO_TRANS, lu, pivots, b));
    CALL(tfl_lu_solve(queue, TFL_CONJ_TRANS, lu, pivots, create_random(fixture, n, 1)));
    CALL(tfl_lu_inverse(queue, TFL_LEFT, lu, pivots, create_random(fixture, n, n)));
    CALL(tfl_lu_inverse(queue, TFL_RIGHT, lu, pivots, lu));
    if (fixture->type == TFL_D || fixture->type == TFL_Z) {
        tfl_matrix *single;
        CALL(tfl_matrix_create(queue, fixture->type == TFL_D ? TFL_S : TFL_C, n, n, &single));
        CALL(tfl_lu_solve_mixed(queue, create_definite(fixture), single, pivots, b,
                                create_random(fixture, n, 9), &(int){0}));
        tfl_matrix_free(single);
    }
    tfl_pivots_free(pivots);
    for (int i = 0; i < 2; i++) {
        tfl_matrix *factor = create_definite(fixture);
        CALL(tfl_cholesky(queue, i ? TFL_UPPER : TFL_LOWER, factor));
        CALL(tfl_cholesky_solve(queue, i ? TFL_UPPER : TFL_LOWER, factor, b));
    }
}

static void call_qr(struct fixture *fixture)
{
    tfl_queue *queue = fixture->queue;
    int n = fixture->n, m = n + 5;
    tfl_matrix *r = create_random(fixture, n, n), *b = create_random(fixture, m, 2);
    tfl_qr *qr;
    CALL(tfl_qr_factor(queue, create_random(fixture, m, n), &qr));
    CALL(tfl_qr_apply(queue, TFL_CONJ_TRANS, qr, b));
    CALL(tfl_qr_form_q(queue, qr, create_random(fixture, m, n)));
    CALL(tfl_qr_form_r(queue, qr, r));
    CALL(tfl_qr_add_rows(queue, r, create_random(fixture, 3, n)));
    tfl_qr_free(qr);
    CALL(tfl_qr_solve(queue, TFL_NO_TRANS, create_random(fixture, m, n), b));
    CALL(tfl_qr_solve(queue, TFL_NO_TRANS, create_random(fixture, n, m), b));
    /* Zeros below the diagonal give rotations with nothing to eliminate. */
    tfl_matrix *sparse = create_random(fixture, m, n);
    CALL(tfl_matrix_fill(queue, sparse, ZERO, ONE));
    CALL(tfl_qr_solve(queue, TFL_NO_TRANS, sparse, b));
}

/* These verify their own results. */
static void call_checked_drivers(struct fixture *fixture)
{
    tfl_queue *queue = fixture->queue;
    int n = fixture->n;
    tfl_matrix *a = create_definite(fixture), *square = create_random(fixture, n, n);
    tfl_matrix *b = create_random(fixture, n, 2), *x = create_random(fixture, n, 2);
    tfl_matrix *tall = create_random(fixture, 2 * n, n), *y = create_random(fixture, 2 * n, 2);
    tfl_report report;
    tfl_factors factors;
    CALL(tfl_solve(queue, TFL_NO_TRANS, a, b, x, &report));
    CALL(tfl_inverse(queue, a, square, &report));
    CALL(tfl_solve_spd(queue, TFL_NO_TRANS, a, b, x, &report));
    CALL(tfl_factor_spd(queue, TFL_LOWER, a, square, &report));
    CALL(tfl_lstsq(queue, TFL_NO_TRANS, tall, y, x, &report));
    CALL(tfl_lstsq(queue, TFL_CONJ_TRANS, tall, b, y, &report));
    CALL(tfl_factor(queue, a, &factors, &report));
    CALL(tfl_solve_factored(queue, TFL_CONJ_TRANS, a, &factors, b, x, &report));
    tfl_solver *solvers[2];
    CALL(tfl_solver_create(queue, a, &factors, &solvers[0], &report));
    CALL(tfl_solver_create_spd(queue, a, &solvers[1], &report));
    for (int i = 0; i < 2; i++) {
        CALL(tfl_solver_solve(queue, TFL_NO_TRANS, solvers[i], b, x, &report));
        tfl_solver_free(solvers[i]);
    }
    tfl_factors_free(&factors);
}

static tfl_small_array get_array(tfl_matrix *matrix)
{
    return (tfl_small_array){tfl_matrix_data(matrix), (int)tfl_matrix_rows(matrix),
                             (int)tfl_matrix_cols(matrix), (int)tfl_matrix_ld(matrix)};
}

static void call_small_routines(struct fixture *fixture)
{
    tfl_queue *queue = fixture->queue;
    tfl_type type = fixture->type;
    int n = fixture->n, pivots[64];
    tfl_small_array a = get_array(create_definite(fixture));
    tfl_small_array b = get_array(create_random(fixture, n, n));
    tfl_small_array c = get_array(create_random(fixture, n, n));
    for (int i = 0; i < 64; i++)
        pivots[i] = i + 1;
    if (n > 64)
        return;
    CALL_SMALL(tfl_small_gemm(queue, type, TFL_NO_TRANS, TFL_TRANS, HALF, &a, &b, ONE, &c));
    CALL_SMALL(
        tfl_small_trsm(queue, type, TFL_LEFT, TFL_LOWER, TFL_NO_TRANS, TFL_NON_UNIT, HALF, &a, &c));
    CALL_SMALL(tfl_small_cholesky(queue, type, TFL_LOWER, &a, &(int){0}));
    CALL_SMALL(tfl_small_cholesky_solve(queue, type, TFL_LOWER, &a, &c));
    CALL_SMALL(tfl_small_lu(queue, type, &b, pivots, &(int){0}));
    CALL_SMALL(tfl_small_lu_solve(queue, type, TFL_NO_TRANS, &b, pivots, &c));
    CALL_SMALL(tfl_small_lu_inverse(queue, type, &b, pivots));
    CALL_SMALL(tfl_small_least_squares(queue, type, TFL_NO_TRANS, &b, &c, &(bool){false}));
}

/* Fortran passes every argument by reference, so one prototype serves all routines. */
typedef void fortran_routine(const void *, const void *, const void *, const void *, const void *,
                             const void *, const void *, const void *, const void *, const void *,
                             const void *, const void *, const void *);

static int info;

static tfl_status call_fortran(tfl_type type, const char *name, const void *const arguments[13])
{
    char symbol[16];
    (void)snprintf(symbol, sizeof symbol, "%c%s_", "sdcz"[type], name);
    auto routine = __extension__(fortran_routine *) dlsym(lapack_library, symbol);
    routine(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5],
            arguments[6], arguments[7], arguments[8], arguments[9], arguments[10], arguments[11],
            arguments[12]);
    return info == 0 ? TFL_OK : TFL_SINGULAR;
}

#define CALL_FORTRAN(name, ...)                                                                    \
    CALL(call_fortran(fixture->type, name, (const void *[13]){__VA_ARGS__}))

static void call_lapack_library(struct fixture *fixture)
{
    int n = fixture->n, work_size = n * n, *pivots = calloc((size_t)n, sizeof *pivots);
    REQUIRE(pivots);
    void *a[5], *b = tfl_matrix_data(create_random(fixture, n, n));
    void *work = tfl_matrix_data(create_random(fixture, n, n));
    int ld = (int)tfl_matrix_ld(fixture->matrices[0]);
    for (int i = 0; i < COUNT_OF(a); i++)
        a[i] = tfl_matrix_data(create_definite(fixture));
    const void *scalar = a[0];
    CALL_FORTRAN("gemm", "N", "C", &n, &n, &n, scalar, a[1], &ld, a[2], &ld, scalar, b, &ld);
    CALL_FORTRAN("trsm", "L", "U", "N", "N", &n, &n, scalar, a[1], &ld, b, &ld);
    CALL_FORTRAN("getrf", &n, &n, a[0], &ld, pivots, &info);
    CALL_FORTRAN("getrs", "T", &n, &n, a[0], &ld, pivots, b, &ld, &info);
    CALL_FORTRAN("getri", &n, a[0], &ld, pivots, work, &work_size, &info);
    CALL_FORTRAN("gesv", &n, &n, a[1], &ld, pivots, b, &ld, &info);
    CALL_FORTRAN("potrf", "U", &n, a[2], &ld, &info);
    CALL_FORTRAN("potrs", "U", &n, &n, a[2], &ld, b, &ld, &info);
    CALL_FORTRAN("posv", "L", &n, &n, a[3], &ld, b, &ld, &info);
    CALL_FORTRAN("gels", "N", &n, &n, &(int){1}, a[4], &ld, b, &ld, work, &work_size, &info);
    free(pivots);
}

static void call_file_routines(struct fixture *fixture)
{
    static const char *const paths[] = {"matrix.npy", "matrix.mtx.gz", "matrix.csv"};
    tfl_matrix *matrix = create_random(fixture, fixture->n, 2), *copy;
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        CALL(tfl_matrix_write(fixture->queue, matrix, paths[i]));
        CALL(tfl_matrix_read_as(fixture->queue, paths[i], fixture->type, &copy));
        tfl_matrix_free(copy);
        REQUIRE(remove(paths[i]) == 0);
    }
}

static void call_routines(const char *options, int n)
{
    static void (*const groups[])(struct fixture *) = {call_blas,
                                                       call_planned_products,
                                                       call_factorizations,
                                                       call_qr,
                                                       call_checked_drivers,
                                                       call_small_routines,
                                                       call_file_routines,
                                                       call_lapack_library};
    static const tfl_type types[] = {TFL_S, TFL_D, TFL_C, TFL_Z};
    struct fixture fixture = {.queue = create_queue(), .n = n};
    REQUIRE_OK(tfl_queue_configure(fixture.queue, options));
    for (int i = 0; i < 4 * COUNT_OF(groups); i++) {
        fixture.type = types[i % 4];
        groups[i / 4](&fixture);
        CALL(tfl_wait(fixture.queue));
        while (fixture.matrix_count > 0)
            tfl_matrix_free(fixture.matrices[--fixture.matrix_count]);
    }
    tfl_queue_free(fixture.queue);
}

static void *call_all_routines(void *)
{
    call_routines("", 7);
    call_routines("", 31);
    call_routines("", 210);
    call_routines("--tile 16 --sched eager", 45);
    call_routines("--kernels baseline", 70);
    return nullptr;
}

static void run_under_traps(void)
{
    REQUIRE(feclearexcept(FE_ALL_EXCEPT) == 0 && feenableexcept(TRAPS) != -1);
    expected_traps = TRAPS;
    call_all_routines(nullptr);
}

static void run_with_flags_set(void)
{
    expected_flags = FE_OVERFLOW | FE_DIVBYZERO | FE_INEXACT;
    REQUIRE(feclearexcept(FE_ALL_EXCEPT) == 0 && feraiseexcept(expected_flags) == 0);
    call_routines("", 31);
}

/* ASan's frames are several times larger. */
#ifndef __SANITIZE_ADDRESS__
static void run_on_small_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    REQUIRE(feclearexcept(FE_ALL_EXCEPT) == 0 && pthread_attr_init(&attributes) == 0);
    REQUIRE(pthread_attr_setstacksize(&attributes, 32 << 10) == 0);
    /* A large frame must not reach past the guard. */
    REQUIRE(pthread_attr_setguardsize(&attributes, 1 << 20) == 0);
    REQUIRE(pthread_create(&thread, &attributes, call_all_routines, nullptr) == 0);
    REQUIRE(pthread_join(thread, nullptr) == 0);
}
#endif

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"floating-point traps", run_under_traps},
        {"the caller's floating-point flags", run_with_flags_set},
#ifndef __SANITIZE_ADDRESS__
        {"a 32 kB stack", run_on_small_stack},
#endif
    };
    REQUIRE(argc == 2 && setenv("TILEFLOW_OPTIONS", "--take all --workers 2", 1) == 0);
    lapack_library = dlopen(argv[1], RTLD_NOW);
    REQUIRE(lapack_library);
    return run_scenarios(scenarios, sizeof scenarios / sizeof *scenarios);
}
