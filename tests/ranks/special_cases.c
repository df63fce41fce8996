/* Inputs that have broken other libraries, the traffic of broadcasts, and the limits of MPI. */
#include "dist/call.h"
#include "cases.h"
#include "dist/comm/broadcast.h"
#include "properties.h"

#include <math.h>

static const tfl_scalar zero = {0, 0}, one = {1, 0};

static void transposed_product_of_three_rows(struct trial *trial)
{
    struct operand *a =
        trial_operand(trial, dense_by_rows(3, 2, (double complex[]){1, 2, 3, 4, 5, 6}));
    struct operand *x = trial_operand(trial, dense_filled(3, 1, 1));
    struct operand *y = trial_operand(trial, dense_filled(2, 1, NAN));
    expect_ok(
        trial,
        tfl_gemm(trial->queue, TFL_TRANS, TFL_NO_TRANS, one, a->matrix, x->matrix, zero, y->matrix),
        "gemm");
    expect_equal(trial, trial_output(trial, y), dense_by_rows(2, 1, (double complex[]){9, 12}),
                 "A^T x");
}

static void tiny_pivots_are_used(struct trial *trial)
{
    const double tiny = 1e-310;
    tfl_matrix *a =
        trial_operand(trial, dense_by_rows(2, 2, (double complex[]){0, tiny, tiny, 0}))->matrix;
    struct operand *b = trial_operand(trial, dense_filled(2, 1, tiny));
    tfl_pivots *pivots = trial_pivots(trial, 2);
    expect_ok(trial, tfl_lu(trial->queue, a, pivots), "lu");
    expect_ok(trial, tfl_lu_solve(trial->queue, TFL_NO_TRANS, a, pivots, b->matrix), "solve");
    expect_within(trial, trial_output(trial, b), dense_filled(2, 1, 1), 1e-15, "x");
}

static void imaginary_pivots_are_used(struct trial *trial)
{
    expect_lu_of(trial, trial_operand(trial, dense_by_rows(2, 2, (double complex[]){0, 1, I, 0})));
}

static void nans_keep_pivots_in_range(struct trial *trial)
{
    enum { N = 8 };
    tfl_pivots *pivots = trial_pivots(trial, N);
    tfl_matrix *a = trial_operand(trial, dense_filled(N, N, NAN))->matrix;
    expect_ok(trial, tfl_lu(trial->queue, a, pivots), "lu");
    for (int step = 0; step < N; step++)
        expect(trial, tfl_pivots_get(pivots, step) >= step && tfl_pivots_get(pivots, step) < N,
               "pivot %d is out of range", step);
}

/* Every candidate of every column ties. */
static void ties_go_to_the_first_row(struct trial *trial)
{
    enum { N = 12 };
    struct dense values = dense_triangle(dense_filled(N, N, -1), TFL_LOWER, TFL_UNIT, 1, 0);
    tfl_pivots *pivots = expect_lu_of(trial, trial_operand(trial, values));
    for (int step = 0; step < N; step++)
        expect(trial, tfl_pivots_get(pivots, step) == step, "step %d swaps rows", step);
}

static bool hard_cases_hold_with(const char *rule, bool is_exact)
{
    static trial_property *const properties[] = {
        transposed_product_of_three_rows, tiny_pivots_are_used,     imaginary_pivots_are_used,
        nans_keep_pivots_in_range,        solve_has_small_residual, inverse_has_small_residual};
    struct trial_setup setup = {
        .stage = &fixed_layout, .type = TFL_Z, .least_size = 3, .most_size = 3};
    add_options(&setup, "--pivot %s", rule);
    bool passed = !is_exact || passes(ties_go_to_the_first_row, &setup);
    for (int i = 0; i < COUNT_OF(properties); i++)
        passed &= passes(properties[i], &setup);
    return passed;
}

/* On every grid, cyclic and with a block that is larger than the matrix. */
bool hard_cases_hold(void)
{
    bool passed = true;
    for (int ranks = stage_ranks(), rows = 1; rows <= ranks; rows++) {
        for (int64_t block = 1; block <= 64 && ranks % rows == 0; block *= 64) {
            stage_layout = (tfl_layout){.grid_rows = rows,
                                        .grid_cols = ranks / rows,
                                        .row_block = block,
                                        .col_block = block};
            passed &= hard_cases_hold_with("partial", true);
            passed &= hard_cases_hold_with("column", true);
            passed &= hard_cases_hold_with("exchange", true);
            passed &= hard_cases_hold_with("tournament", false);
        }
    }
    return passed;
}

/* Ranks leave a call at different times, and those behind need messages from those ahead. */
static void second_queue_starts_behind_queued_work(struct trial *trial)
{
    enum { N = 60 };
    struct dense system = trial_random(trial, N, N), rhs = trial_random(trial, N, N);
    tfl_matrix *a = trial_operand(trial, system)->matrix;
    struct operand *b = trial_operand(trial, rhs);
    tfl_pivots *pivots = trial_pivots(trial, N);
    tfl_queue *second = NULL;
    tfl_matrix *c = NULL;
    expect_ok(trial, tfl_queue_set(trial->queue, "lookahead", stage_rank() ? "0" : "30"), "option");
    expect_ok(trial, tfl_lu(trial->queue, a, pivots), "lu");
    expect_ok(trial, tfl_queue_create_mpi(stage_comm, &second), "a second queue");
    expect_ok(trial, tfl_matrix_create(second, trial->type, N, N, &c), "its matrix");
    expect_ok(trial, tfl_lu_solve(trial->queue, TFL_NO_TRANS, a, pivots, b->matrix), "solve");
    expect_ok(trial, tfl_matrix_fill(second, c, zero, one), "fill");
    expect_product(trial, system, trial_output(trial, b), rhs, "A X = B");
    tfl_matrix_free(c);
    tfl_queue_free(second);
}

bool queues_interleave(void)
{
    struct trial_setup setup = {.stage = &random_layouts, .type = TFL_D, .options = "--panel 8"};
    bool passed = true;
    for (; setup.seed < 4; setup.seed++)
        passed &= passes(second_queue_starts_behind_queued_work, &setup);
    return passed;
}

enum { COLUMN_LENGTH = 60000 };

/* Each rank has one column. Returns what this rank sent to spread the root's. */
static tfl_stats broadcast_column(struct trial *trial, const char *rule, int root)
{
    struct dense values = trial_random(trial, COLUMN_LENGTH, stage_ranks());
    struct operand *columns = trial_operand(trial, values);
    struct tfl_array array = tfl_matrix_array(columns->matrix);
    struct tfl_graph graph;
    tfl_stats stats = {0};
    expect_ok(trial, tfl_queue_set(trial->queue, "broadcast", rule), rule);
    tfl_queue_reset_stats(trial->queue);
    if (!expect_ok(trial, tfl_open_graph(&graph, trial->queue, true, 0), "a graph"))
        return stats;
    struct tfl_step step = tfl_begin_step(&graph, TFL_PHASE_COPY, 0);
    tfl_broadcast(step, tfl_get_process_row(&array), root, array.local);
    tfl_close_graph(&graph);

    struct dense pick = dense_zeros(values.cols, values.cols);
    for (int64_t j = 0; j < pick.cols; j++)
        *dense_at(pick, root, j) = 1;
    expect_equal(trial, trial_output(trial, columns), dense_product(values, pick), rule);
    tfl_queue_stats(trial->queue, &stats);
    return stats;
}

static void expect_sent(struct trial *trial, tfl_stats stats, int64_t messages, int64_t bytes_each)
{
    expect(trial, stats.messages == messages && stats.bytes == messages * bytes_each,
           "rank %d sent %d bytes in %d messages, not %d of %d", stage_rank(), (int)stats.bytes,
           (int)stats.messages, (int)messages, (int)bytes_each);
}

static void traffic_is_as_planned(struct trial *trial)
{
    int64_t ranks = stage_ranks(), bytes = COLUMN_LENGTH * (int64_t)sizeof(double);
    int root = stage_ranks() / 2;
    bool is_root = stage_rank() == root, is_last = (stage_rank() + 1) % ranks == root;
    expect_sent(trial, broadcast_column(trial, "one-phase", root), is_root ? ranks - 1 : 0, bytes);
    expect_sent(trial, broadcast_column(trial, "two-phase", root),
                is_root ? 2 * (ranks - 1) : ranks - 2, bytes / ranks);
    expect(trial, broadcast_column(trial, "ring", root).bytes == (is_last ? 0 : bytes),
           "a ring passes everything on once");
    tfl_stats tree = broadcast_column(trial, "tree", root);
    if (is_root)
        expect_sent(trial, tree, (int64_t)ceil(log2((double)ranks)), bytes);
}

bool broadcasts_send_what_they_should(void)
{
    stage_layout =
        (tfl_layout){.grid_rows = 1, .grid_cols = stage_ranks(), .row_block = 1, .col_block = 1};
    return passes(traffic_is_as_planned,
                  &(struct trial_setup){.stage = &fixed_layout, .type = TFL_D});
}

/* A vector of more than 2^31 elements, from the first rank to the last. */
static void huge_vector_moves(struct trial *trial)
{
    const int64_t length = (INT64_C(1) << 31) + 5, stride = (INT64_C(1) << 27) + 1;
    int last = stage_ranks() - 1;
    tfl_layout layout = {
        .grid_rows = last + 1, .grid_cols = 1, .row_block = length, .col_block = 1};
    tfl_matrix *from = NULL, *to = NULL;
    expect_ok(trial, tfl_matrix_create_in(trial->queue, &layout, TFL_S, length, 1, &from), "from");
    layout.first_row = last;
    expect_ok(trial, tfl_matrix_create_in(trial->queue, &layout, TFL_S, length, 1, &to), "to");
    if (from && to) {
        float *source = tfl_matrix_data(from), *target = tfl_matrix_data(to);
        for (int64_t i = length - 1; i >= 0 && stage_rank() == 0; i -= stride)
            source[i] = (float)(1 + i % 1000);
        expect_ok(trial, tfl_copy(trial->queue, TFL_NO_TRANS, from, to), "copy");
        expect_ok(trial, tfl_wait(trial->queue), "wait");
        for (int64_t i = length - 1; i >= 0 && stage_rank() == last; i -= stride)
            expect(trial, target[i] == (float)(1 + i % 1000), "an element did not arrive");
        tfl_stats stats;
        tfl_queue_stats(trial->queue, &stats);
        expect_sent(trial, stats, stage_rank() == 0, length * (int64_t)sizeof(float));
    }
    tfl_matrix_free(from);
    tfl_matrix_free(to);
}

bool huge_message_arrives(void)
{
    return passes(huge_vector_moves, &(struct trial_setup){.stage = &fixed_layout});
}
