/* Runs a table of properties as cmocka tests: in every precision, inline and as graphs. */
#ifndef TESTS_CHECKED_RUN_ROWS_H
#define TESTS_CHECKED_RUN_ROWS_H

#include "support/sweep.h"
#include "support/unit.h"

static inline void row_holds(void **state)
{
    const struct sweep_row *row = *state;
    assert_true(sweep(row->property, SWEEP_INLINE, row->rounds));
    assert_true(sweep(row->property, SWEEP_GRAPH, row->rounds));
}

static inline int run_rows(const struct sweep_row *rows, int count)
{
    int failures = 0;
    for (int i = 0; i < count; i++) {
        const struct CMUnitTest test[] = {table_test(rows[i].name, row_holds, &rows[i])};
        failures += cmocka_run_group_tests_name(rows[i].name, test, NULL, NULL);
    }
    return failures > 0;
}

#endif
