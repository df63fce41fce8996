/* With the tile and the panel fixed, neither the workers nor the scheduler may change a bit. */
#include "properties.h"
#include "support/unit.h"

#include <stdio.h>

static trial_property *const properties[] = {
    cholesky_multiplies_back, gemm_matches_reference,     trsm_solves,   lu_multiplies_back,
    solve_has_small_residual, inverse_has_small_residual, qr_solve_fits, added_rows_update_r};

static const struct {
    const char *options;
    int64_t least_size, most_size;
    trial_property *only_property; /* if set, it alone runs, and only in TFL_Z */
} blockings[] = {{"--tile 12 --panel 5", 30, 60, nullptr},
                 {"--tile 48 --panel 32", 100, 150, nullptr},
                 /* Panels and diagonal blocks that are factored recursively, in tasks. */
                 {"--tile 8 --panel 40", 140, 160, lu_multiplies_back},
                 {"--tile 48 --panel 260", 261, 270, cholesky_multiplies_back}};

/* A digest of the results of all properties, in all precisions. */
static uint64_t digest_with(const char *schedule)
{
    uint64_t digest = 0;
    uint64_t seed = 0;
    for (int b = 0; b < COUNT_OF(blockings); b++) {
        struct trial_setup setup = {.least_size = blockings[b].least_size,
                                    .most_size = blockings[b].most_size};
        (void)snprintf(setup.options, sizeof setup.options, "%s %s", blockings[b].options,
                       schedule);
        for (int p = 0; p < COUNT_OF(properties); p++) {
            trial_property *only_property = blockings[b].only_property;
            if (only_property && properties[p] != only_property)
                continue;
            for (setup.type = only_property ? TFL_Z : TFL_S; setup.type <= TFL_Z; setup.type++) {
                setup.seed = ++seed;
                setup.form = (int)seed;
                struct trial_result result = trial_run(properties[p], &setup);
                assert_true(result.passed);
                assert_true(result.stats.tasks > 0);
                digest = digest * 31 + result.digest;
            }
        }
    }
    return digest;
}

static uint64_t serial_digest;

static int compute_serial_digest(UNUSED void **state)
{
    serial_digest = digest_with("--workers 1");
    return 0;
}

static void gives_the_serial_bits(void **state)
{
    assert_int_equal(digest_with(*state), serial_digest);
}

int main(void)
{
    static const char *const schedules[] = {
        "--workers 2",
        "--workers 3 --lookahead 0",
        "--workers 4 --lookahead 3",
        "--workers 1 --sched eager",
        "--workers 2 --sched eager",
        "--workers 2 --sched prio",
        "--workers 3 --sched lws",
        "--workers 2 --sched ws",
        "--workers 3 --sched random --priority none",
        "--workers 2 --priority step",
        "--workers 2 --sched dmda",
        "--workers 4 --sched dmdas",
    };
    struct CMUnitTest tests[COUNT_OF(schedules)];
    for (int i = 0; i < COUNT_OF(schedules); i++)
        tests[i] = table_test(schedules[i], gives_the_serial_bits, schedules[i]);
    return cmocka_run_group_tests(tests, compute_serial_digest, NULL);
}
