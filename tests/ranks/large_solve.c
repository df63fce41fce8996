/* A checked solve that is large enough for the default LU to leave its panels distributed. */
#include "cases.h"
#include "dist/matrix.h"
#include "runtime/graph/queue.h"

#include <math.h>
#include <stdio.h>

constexpr int64_t ORDER = 5000;

static double get_max_difference(tfl_matrix *x, tfl_matrix *expected)
{
    const double *values = tfl_matrix_data(x), *expected_values = tfl_matrix_data(expected);
    double difference = 0;
    for (int64_t i = 0; i < tfl_matrix_local_rows(x) * tfl_matrix_local_cols(x); i++)
        difference =
            isnan(values[i]) ? INFINITY : fmax(difference, fabs(values[i] - expected_values[i]));
    return difference;
}

/* Solves A X = A Y for a random Y, and returns this rank's largest error. */
static tfl_status solve_for_known_solution(tfl_queue *queue, double *error)
{
    TFL_AUTO_MATRIX tfl_matrix *a = nullptr, *b = nullptr, *x = nullptr, *y = nullptr;
    TFL_TRY(tfl_matrix_create(queue, TFL_D, ORDER, ORDER, &a));
    TFL_TRY(tfl_matrix_create(queue, TFL_D, ORDER, 1, &b));
    TFL_TRY(tfl_matrix_create(queue, TFL_D, ORDER, 1, &x));
    TFL_TRY(tfl_matrix_create(queue, TFL_D, ORDER, 1, &y));
    TFL_TRY(tfl_matrix_fill_random(queue, a, 1));
    TFL_TRY(tfl_matrix_fill_random(queue, y, 2));
    TFL_TRY(
        tfl_gemm(queue, TFL_NO_TRANS, TFL_NO_TRANS, (tfl_scalar){1, 0}, a, y, (tfl_scalar){}, b));
    TFL_TRY(tfl_solve(queue, TFL_NO_TRANS, a, b, x, &(tfl_report){}));
    TFL_TRY(tfl_wait(queue));
    *error = get_max_difference(x, y);
    return TFL_OK;
}

static bool check_solve(const char *pivot_rule, bool expects_tournament)
{
    char options[64];
    (void)snprintf(options, sizeof options, "--grid 4x%d --pivot %s", stage_ranks() / 4,
                   pivot_rule);
    tfl_queue *queue = nullptr;
    if (tfl_queue_create_mpi(stage_comm, &queue) != TFL_OK)
        return false;
    queue->sizing_workers = 32;
    double error = INFINITY;
    bool passed = tfl_queue_configure(queue, options) == TFL_OK &&
                  solve_for_known_solution(queue, &error) == TFL_OK && error < 1e-8 &&
                  queue->has_chosen_tournament == expects_tournament;
    if (!passed)
        (void)fprintf(stderr, "%s: error = %g, has_chosen_tournament = %d, %s\n", options, error,
                      queue->has_chosen_tournament, tfl_last_error());
    tfl_queue_free(queue);
    return on_all_ranks(passed);
}

/* On a multiple of 4 ranks. */
bool check_large_solves(void)
{
    return check_solve("partial", true) && check_solve("exchange", false);
}
