/* The model's messages and bytes equal those that real runs count, on every grid of the ranks. */
#include "algorithms/predict.h"
#include "dist/comm/collective.h"
#include "tileflow_mpi.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct run {
    enum tfl_predicted algorithm;
    tfl_type type;
    tfl_op op;
    int64_t n;
    const char *options;
};

static const struct run runs[] = {
    {TFL_PREDICT_LU, TFL_D, TFL_NO_TRANS, 700, ""},
    {TFL_PREDICT_LU, TFL_Z, TFL_NO_TRANS, 131, "--dist-block 7 --panel 20 --broadcast ring"},
    {TFL_PREDICT_LU, TFL_S, TFL_NO_TRANS, 150, "--tile 32 --broadcast tree"},
    {TFL_PREDICT_LU, TFL_D, TFL_NO_TRANS, 90, "--pivot tournament --dist-block 8 --panel 16"},
    {TFL_PREDICT_LU, TFL_S, TFL_NO_TRANS, 90, "--pivot exchange --dist-block 8 --panel 21"},
    {TFL_PREDICT_LU, TFL_D, TFL_NO_TRANS, 45,
     "--pivot column --dist-block 1 --panel 8 --broadcast one-phase"},
    {TFL_PREDICT_LU, TFL_C, TFL_NO_TRANS, 45,
     "--pivot column --dist-block 1 --panel 16 --broadcast two-phase"},
    {TFL_PREDICT_GEMV, TFL_D, TFL_NO_TRANS, 301, ""},
    {TFL_PREDICT_GEMV, TFL_Z, TFL_TRANS, 301, ""},
    {TFL_PREDICT_GEMV, TFL_S, TFL_NO_TRANS, 301, "--topology ring"},
    {TFL_PREDICT_GEMV, TFL_S, TFL_TRANS, 301, "--topology ring"},
};

static void must(tfl_status status)
{
    if (status == TFL_OK)
        return;
    (void)fprintf(stderr, "%s\n", tfl_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static tfl_matrix *random_matrix(tfl_queue *queue, const struct run *run, int64_t cols)
{
    tfl_matrix *matrix = NULL;
    must(tfl_matrix_create(queue, run->type, run->n, cols, &matrix));
    must(tfl_matrix_fill_random(queue, matrix, 1));
    return matrix;
}

/* Messages and bytes, over all ranks. */
static void count_run(tfl_queue *queue, const struct run *run, tfl_pivots *pivots, double sent[2])
{
    tfl_matrix *a = random_matrix(queue, run, run->n);
    tfl_matrix *x = random_matrix(queue, run, 1), *y = random_matrix(queue, run, 1);
    must(tfl_wait(queue));
    tfl_queue_reset_stats(queue);
    must(run->algorithm == TFL_PREDICT_LU
             ? tfl_lu(queue, a, pivots)
             : tfl_gemv(queue, run->op, (tfl_scalar){1, 0}, a, x, (tfl_scalar){0, 0}, y));
    must(tfl_wait(queue));
    tfl_stats stats;
    tfl_queue_stats(queue, &stats);
    sent[0] = (double)stats.messages;
    sent[1] = (double)stats.bytes;
    tfl_allreduce_sum(queue->grid, sent, 2);
    tfl_matrix_free(a);
    tfl_matrix_free(x);
    tfl_matrix_free(y);
}

static bool model_agrees(const tfl_queue *queue, const struct run *run, tfl_pivots *pivots,
                         const double sent[2])
{
    enum { ENOUGH_ROWS_TO_AVERAGE = 500 };
    struct tfl_prediction_request request = {.algorithm = run->algorithm,
                                             .type = run->type,
                                             .op = run->op,
                                             .n = run->n,
                                             .ranks = tfl_queue_ranks(queue),
                                             .options = queue->options,
                                             .machine = {.r = 1}};
    struct tfl_prediction expected, known;
    must(tfl_predict(queue, &request, &expected));
    request.pivots = pivots;
    must(tfl_predict(queue, &request, &known));
    printf("%dx%d n %d '%s': %.0f messages, model %.0f; %.0f bytes, model %.0f, expected %.0f\n",
           known.grid_rows, known.grid_cols, (int)run->n, run->options, sent[0], known.messages,
           sent[1], known.bytes, expected.bytes);
    double fixed_bytes = known.bytes - known.swap_bytes;
    return sent[0] > 0 && known.messages == sent[0] && known.bytes == sent[1] &&
           expected.messages == sent[0] &&
           fabs(expected.bytes - expected.swap_bytes - fixed_bytes) < 0.5 &&
           (run->n < ENOUGH_ROWS_TO_AVERAGE ||
            fabs(expected.swap_bytes - known.swap_bytes) <= 0.15 * known.swap_bytes);
}

static bool check(const struct run *run, const char *layout)
{
    tfl_queue *queue = NULL;
    tfl_pivots *pivots = NULL;
    must(tfl_queue_create_mpi(MPI_COMM_WORLD, &queue));
    must(tfl_queue_set(queue, "workers", "1"));
    must(tfl_queue_configure(queue, layout));
    must(tfl_queue_configure(queue, run->options));
    must(tfl_pivots_create(run->n, &pivots));
    double sent[2];
    count_run(queue, run, pivots, sent);
    bool agrees = tfl_queue_rank(queue) != 0 || model_agrees(queue, run, pivots, sent);
    if (!agrees)
        printf("FAILED with %s\n", layout);
    tfl_pivots_free(pivots);
    tfl_queue_free(queue);
    return agrees;
}

int main(int argc, char **argv)
{
    int ranks = 0, failures = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        failures += !check(&runs[i], "--rows even");
        for (int rows = 1; rows <= ranks; rows++) {
            char grid[64];
            (void)snprintf(grid, sizeof grid, "--grid %dx%d", rows, ranks / rows);
            failures += ranks % rows == 0 && !check(&runs[i], grid);
        }
    }
    MPI_Finalize();
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
