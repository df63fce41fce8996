/* Handles, options and statistics, and the arguments that the API must refuse. */
#include "properties.h"
#include "support/unit.h"

#include <string.h>

static const tfl_scalar one = {1, 0};

static tfl_matrix *ones(struct trial *trial, int64_t rows, int64_t cols)
{
    return trial_operand(trial, dense_filled(rows, cols, 1))->matrix;
}

static tfl_matrix *single_ones(struct trial *trial, int64_t rows, int64_t cols)
{
    return trial_operand_of_type(trial, TFL_S, dense_filled(rows, cols, 1))->matrix;
}

/* A refusal comes at once, with a cause, and has touched nothing. */
static void refused(struct trial *trial, tfl_status status, const char *what)
{
    expect_status(trial, status, TFL_BAD_ARGUMENT, what);
    expect(trial, tfl_last_error()[0] != '\0', "%s: no cause is given", what);
    expect_ok(trial, tfl_wait(trial->queue), what);
    for (int i = 0; i < trial->operand_count; i++)
        expect_unchanged(trial, &trial->operands[i], what);
}

static void bad_options(struct trial *trial)
{
    static const char *const settings[][2] = {
        {"colour", "red"},   {"tile", "-4"},       {"tile", "12x"},
        {"tile", ""},        {"panel", "-1"},      {"panel", "99999999999999999999"},
        {"workers", "-1"},   {"workers", "many"},  {"pivot", "rook"},
        {"kernels", "neon"}, {"sched", "nonsuch"}, {"lookahead", "-2"}};
    for (int i = 0; i < COUNT_OF(settings); i++) {
        const char *option = settings[i][0];
        refused(trial, tfl_queue_set(trial->queue, option, settings[i][1]), option);
        expect(trial, strstr(tfl_last_error(), option), "\"%s\" does not name the option %s",
               tfl_last_error(), option);
    }
    refused(trial, tfl_queue_configure(trial->queue, "--tile"), "an option without its value");
    refused(trial, tfl_queue_configure(trial->queue, "tile 8"), "an option without its dashes");
    expect_ok(trial, tfl_queue_configure(trial->queue, "  --tile 8   --workers=2 "), "both forms");
}

static void bad_handles(struct trial *trial)
{
    tfl_queue *queue = trial->queue;
    double array[4] = {0};
    tfl_matrix *matrix = NULL;
    tfl_pivots *pivots = NULL;
    refused(trial, tfl_matrix_create(queue, TFL_D, -1, 2, &matrix), "negative rows");
    refused(trial, tfl_matrix_create(queue, TFL_D, 2, -1, &matrix), "negative columns");
    refused(trial, tfl_matrix_create(queue, (tfl_type)4, 2, 2, &matrix), "unknown type");
    refused(trial, tfl_matrix_wrap(queue, TFL_D, 2, 2, array, 1, &matrix), "short ld");
    refused(trial, tfl_matrix_wrap(queue, TFL_D, 2, 2, NULL, 2, &matrix), "no array");
    refused(trial, tfl_pivots_create(-1, &pivots), "negative pivot count");
    const int64_t huge = INT64_C(1) << 32;
    expect(trial, tfl_matrix_create(queue, TFL_Z, huge, huge, &matrix) != TFL_OK,
           "a size that overflows was accepted");
    tfl_matrix_free(NULL);
    tfl_queue_free(NULL);
}

static void bad_copy_and_gemm(struct trial *trial)
{
    const tfl_op plain = TFL_NO_TRANS;
    tfl_queue *queue = trial->queue;
    tfl_matrix *a = ones(trial, 2, 3);
    tfl_matrix *b = ones(trial, 3, 4);
    tfl_matrix *c = ones(trial, 2, 4);
    tfl_matrix *square = ones(trial, 2, 2);
    refused(trial, tfl_copy(queue, plain, a, c), "copy to another shape");
    refused(trial, tfl_copy(queue, TFL_TRANS, a, ones(trial, 2, 3)), "copy to an unturned shape");
    refused(trial, tfl_gemm(queue, TFL_TRANS, plain, one, a, b, one, c), "inner sizes");
    refused(trial, tfl_gemm(queue, plain, plain, one, a, b, one, square), "the shape of C");
    refused(trial, tfl_gemm(queue, plain, plain, one, a, b, one, single_ones(trial, 2, 4)),
            "mixed types");
    refused(trial, tfl_gemm(queue, plain, plain, (tfl_scalar){1, 1}, a, b, one, c),
            "a complex alpha for real matrices");
    refused(trial, tfl_gemm(queue, plain, plain, one, a, b, (tfl_scalar){1, 1}, c),
            "a complex beta for real matrices");
    refused(trial, tfl_gemm(queue, plain, plain, one, square, c, one, c), "C is also B");
}

static tfl_status lower_solve(struct trial *trial, tfl_side side, tfl_matrix *a, tfl_matrix *b)
{
    return tfl_trsm(trial->queue, side, TFL_LOWER, TFL_NO_TRANS, TFL_UNIT, one, a, b);
}

static void bad_trsm(struct trial *trial)
{
    tfl_matrix *a = ones(trial, 2, 2);
    tfl_matrix *wide = ones(trial, 2, 3);
    refused(trial, lower_solve(trial, TFL_LEFT, wide, a), "A is not square");
    refused(trial, lower_solve(trial, TFL_RIGHT, a, wide), "B fits the other side");
    refused(trial, lower_solve(trial, TFL_LEFT, a, single_ones(trial, 2, 1)), "mixed types");
    refused(trial, lower_solve(trial, TFL_LEFT, a, a), "B is also A");
}

static void bad_lu(struct trial *trial)
{
    const tfl_op plain = TFL_NO_TRANS;
    tfl_queue *queue = trial->queue;
    tfl_matrix *a = ones(trial, 3, 3);
    tfl_matrix *tall = ones(trial, 3, 2);
    tfl_matrix *single = single_ones(trial, 3, 3);
    tfl_pivots *three = trial_pivots(trial, 3);
    tfl_pivots *two = trial_pivots(trial, 2);
    refused(trial, tfl_lu(queue, a, two), "too few pivots");
    refused(trial, tfl_lu_solve(queue, plain, a, two, tall), "solve with too few pivots");
    refused(trial, tfl_lu_solve(queue, plain, tall, two, a), "solve with tall factors");
    refused(trial, tfl_lu_solve(queue, plain, a, three, ones(trial, 2, 1)), "the rows of B");
    refused(trial, tfl_lu_solve(queue, plain, a, three, single), "solve with mixed types");
    refused(trial, tfl_lu_inverse(queue, TFL_LEFT, tall, two, tall), "invert tall factors");
    refused(trial, tfl_lu_inverse(queue, TFL_LEFT, a, three, tall), "the shape of X");
    refused(trial, tfl_lu_inverse(queue, TFL_RIGHT, a, three, single), "invert with mixed types");
}

static void pivots_hold_swaps(struct trial *trial)
{
    tfl_pivots *pivots = trial_pivots(trial, 3);
    expect(trial, tfl_pivots_count(pivots) == 3, "the count");
    expect(trial, tfl_pivots_get(pivots, 1) == 1, "new pivots swap rows");
    expect(trial, tfl_pivots_first_zero(pivots) == -1, "new pivots record a zero");
    expect_ok(trial, tfl_pivots_set(pivots, 1, 2), "set");
    expect(trial, tfl_pivots_get(pivots, 1) == 2, "a swap was lost");
    expect(trial, tfl_pivots_get(pivots, -1) == -1 && tfl_pivots_get(pivots, 3) == -1,
           "reading outside the count");
    refused(trial, tfl_pivots_set(pivots, 3, 3), "a step outside the count");
    refused(trial, tfl_pivots_set(pivots, 0, -1), "a negative row");
}

static void created_matrix_is_zero_and_data_waits(struct trial *trial)
{
    struct dense values = trial_random(trial, 37, 21);
    tfl_matrix *matrix = NULL;
    expect_ok(trial, tfl_queue_set(trial->queue, "tile", "8"), "--tile");
    if (!expect_ok(trial, tfl_matrix_create(trial->queue, TFL_Z, 37, 21, &matrix), "create"))
        return;
    int64_t ld = tfl_matrix_ld(matrix);
    expect(trial,
           tfl_matrix_type(matrix) == TFL_Z && tfl_matrix_rows(matrix) == 37 &&
               tfl_matrix_cols(matrix) == 21 && ld >= 37,
           "the type or the shape");
    expect_equal(trial, array_values(TFL_Z, 37, 21, tfl_matrix_data(matrix), ld),
                 dense_zeros(37, 21), "a new matrix");
    tfl_matrix *source = trial_operand(trial, values)->matrix;
    expect_ok(trial, tfl_copy(trial->queue, TFL_NO_TRANS, source, matrix), "copy");
    expect_equal(trial, array_values(TFL_Z, 37, 21, tfl_matrix_data(matrix), ld), values,
                 "the data of a queued copy");

    /* Freeing must wait for the copy that reads it. */
    struct operand *turned =
        trial_operand_of_type(trial, TFL_Z, dense_zeros(values.cols, values.rows));
    expect_ok(trial, tfl_copy(trial->queue, TFL_TRANS, matrix, turned->matrix), "copy");
    tfl_matrix_free(matrix);
    expect_equal(trial, trial_output(trial, turned), dense_op(TFL_TRANS, values), "the last copy");
}

static tfl_stats stats_of_small_lu(struct trial *trial, const char *options)
{
    tfl_stats stats;
    expect_ok(trial, tfl_queue_configure(trial->queue, options), options);
    tfl_queue_reset_stats(trial->queue);
    expect_lu_of(trial, trial_operand(trial, trial_random(trial, 8, 8)));
    tfl_queue_stats(trial->queue, &stats);
    return stats;
}

static void small_work_is_inline_until_a_tile_is_set(struct trial *trial)
{
    expect(trial, stats_of_small_lu(trial, "").tasks == 0, "an 8 x 8 LU made tasks");
    tfl_stats stats = stats_of_small_lu(trial, "--tile 2 --panel 2 --workers 3");
    expect(trial, stats.tasks >= 4, "--tile made no graph");
    expect(trial, stats.workers == 3, "%d workers, not 3", stats.workers);
    tfl_queue_reset_stats(trial->queue);
    tfl_queue_stats(trial->queue, &stats);
    expect(trial, stats.tasks == 0, "the reset kept the tasks");
}

static void a_scheduler_makes_a_graph(struct trial *trial)
{
    expect(trial, stats_of_small_lu(trial, "--sched eager").tasks > 0, "--sched made no graph");
}

struct row {
    const char *name;
    trial_property *property;
};

static void holds(void **state)
{
    const struct row *row = *state;
    assert_true(trial_run(row->property, &(struct trial_setup){.type = TFL_D}).passed);
}

int main(void)
{
    static const struct row rows[] = {
        {"bad options", bad_options},
        {"bad handles", bad_handles},
        {"bad copy and gemm", bad_copy_and_gemm},
        {"bad trsm", bad_trsm},
        {"bad lu, solve and inverse", bad_lu},
        {"pivots", pivots_hold_swaps},
        {"created matrices", created_matrix_is_zero_and_data_waits},
        {"inline until a tile is set", small_work_is_inline_until_a_tile_is_set},
        {"a scheduler makes a graph", a_scheduler_makes_a_graph},
    };
    struct CMUnitTest tests[COUNT_OF(rows)];
    for (int i = 0; i < COUNT_OF(rows); i++)
        tests[i] = table_test(rows[i].name, holds, &rows[i]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
