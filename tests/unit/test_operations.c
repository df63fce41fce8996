/* Every property of every operation, inline, as a graph of small tiles, and at a real size. */
#include "properties.h"
#include "support/sweep.h"
#include "support/unit.h"

static const struct sweep_row rows[] = {
    {"copy", copy_is_exact, 24},
    {"gemm", gemm_matches_reference, 36},
    {"trsm", trsm_solves, 72},
    {"lu", lu_multiplies_back, 24},
    {"lu without pivoting", lu_without_pivoting_multiplies_back, 12},
    {"zero pivot", zero_pivot_is_recorded, 12},
    {"solve", solve_has_small_residual, 18},
    {"inverse", inverse_has_small_residual, 16},
    {"cholesky", cholesky_multiplies_back, 24},
    {"indefinite column", indefinite_column_is_named, 12},
    {"spd drivers", spd_drivers_answer_or_refuse, 6},
    {"qr", qr_multiplies_back, 36},
    {"added rows", added_rows_update_r, 12},
    {"qr solve", qr_solve_fits, 16},
    {"narrow qr solve", narrow_qr_solve_fits, 12},
    {"qr solve at any scale", qr_solve_fits_at_any_scale, 10},
    {"qr solve with a zero column", qr_solve_refuses_a_zero_column, 2},
    {"lstsq", lstsq_fits, 9},
    {"dependent line", dependent_line_is_named, 4},
    {"queued calls", queued_calls_equal_waited_ones, 8},
};

static void holds_inline(void **state)
{
    const struct sweep_row *row = *state;
    assert_true(sweep(row->property, SWEEP_INLINE, 2 * row->rounds));
}

static void holds_as_graph(void **state)
{
    const struct sweep_row *row = *state;
    assert_true(sweep(row->property, SWEEP_GRAPH, row->rounds));
}

static void holds_when_large(void **state)
{
    const struct sweep_row *row = *state;
    assert_true(sweep(row->property, SWEEP_LARGE, 1));
}

static int run_rows(const char *path, CMUnitTestFunction function)
{
    struct CMUnitTest tests[COUNT_OF(rows)];
    for (int i = 0; i < COUNT_OF(rows); i++)
        tests[i] = table_test(rows[i].name, function, &rows[i]);
    return cmocka_run_group_tests_name(path, tests, NULL, NULL);
}

int main(void)
{
    int failures = run_rows("inline", holds_inline);
    failures += run_rows("graph", holds_as_graph);
    failures += run_rows("large", holds_when_large);
    return failures;
}
