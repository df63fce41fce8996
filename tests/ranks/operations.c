/* The properties that hold in one process, on random grids and layouts. */
#include "cases.h"
#include "properties.h"
#include "runtime/graph/queue.h"

#include <stdio.h>

enum { MOST_FORMS = 720 };

static const char *const broadcasts[] = {"auto", "one-phase", "two-phase", "ring", "tree"};
static const char *const pivot_rules[] = {"partial", "column", "exchange", "tournament"};

/* The values are in double precision, where a near tie is too unlikely to meet. */
static void pivots_are_those_of_one_rank(struct trial *trial)
{
    trial->type = type_is_complex(trial->type) ? TFL_Z : TFL_D;
    expect_ok(trial, tfl_queue_set(trial->queue, "pivot", pivot_rules[trial_form(trial, 3)]),
              "--pivot");
    int64_t rows = trial_size(trial);
    struct dense values = trial_random(trial, rows, trial_size(trial));
    tfl_pivots *pivots = expect_lu_of(trial, trial_operand(trial, values));

    struct guarded array = guarded_create(trial->type, values, 0);
    tfl_pivots *expected = trial_pivots(trial, tfl_pivots_count(pivots));
    tfl_queue *alone = NULL;
    tfl_matrix *a = NULL;
    expect_ok(trial, tfl_queue_create(&alone), "a queue without ranks");
    expect_ok(trial, tfl_queue_configure(alone, trial->setup->options), "its options");
    expect_ok(trial, tfl_queue_set(alone, "pivot", "partial"), "its pivot rule");
    expect_ok(trial, tfl_matrix_wrap(alone, array.type, rows, array.cols, array.data, array.ld, &a),
              "wrap");
    expect_ok(trial, tfl_lu(alone, a, expected), "lu on one rank");
    for (int64_t step = 0; step < tfl_pivots_count(pivots); step++)
        expect(trial, tfl_pivots_get(pivots, step) == tfl_pivots_get(expected, step),
               "pivot %d is not that of one rank", (int)step);
    tfl_matrix_free(a);
    tfl_queue_free(alone);
}

/* A tournament does not bound the multipliers by 1. */
static void any_rule_multiplies_back(struct trial *trial)
{
    int64_t rows = trial_size(trial);
    expect_lu_of(trial, trial_operand(trial, trial_random(trial, rows, trial_size(trial))));
}

static trial_property *const properties[] = {copy_is_exact,
                                             gemm_matches_reference,
                                             trsm_solves,
                                             pivots_are_those_of_one_rank,
                                             any_rule_multiplies_back,
                                             lu_without_pivoting_multiplies_back,
                                             zero_pivot_is_recorded,
                                             solve_has_small_residual,
                                             inverse_has_small_residual,
                                             queued_calls_equal_waited_ones};

struct plan {
    trial_property *property;
    struct trial_setup setup;
};

/* Consecutive numbers take the properties in turn. */
static struct plan any_plan(struct random *random, int number)
{
    struct plan plan = {.property = properties[number % COUNT_OF(properties)]};
    plan.setup.stage =
        plan.property == queued_calls_equal_waited_ones ? &one_random_layout : &random_layouts;
    plan.setup.seed = random_bits(random);
    plan.setup.type = (tfl_type)random_index(random, 4);
    plan.setup.form = (int)random_index(random, MOST_FORMS);
    add_options(&plan.setup, "--pivot %s", pivot_rules[random_index(random, 4)]);
    add_options(&plan.setup, " --broadcast %s", broadcasts[random_index(random, 5)]);
    add_options(&plan.setup, " --lookahead %d", (int)random_index(random, 4));
    plan.setup.sizing_workers = random_index(random, 2) ? 32 : 0;
    return plan;
}

static struct random random_for(int number)
{
    return (struct random){(uint64_t)number * 64 + (uint64_t)stage_ranks()};
}

static struct plan small_plan(int number)
{
    static const int tiles[] = {0, 0, 2, 3, 5, 8, 16, 17, 24};
    struct random random = random_for(number);
    struct plan plan = any_plan(&random, number);
    int tile = tiles[random_index(&random, COUNT_OF(tiles))];
    plan.setup.most_size = tile ? 4 * tile + 6 : 70;
    if (tile)
        add_options(&plan.setup, " --tile %d", tile);
    if (random_index(&random, 3) != 0)
        add_options(&plan.setup, " --panel %d", (int)random_between(&random, 1 + tile / 4, 40));
    return plan;
}

static struct plan large_plan(int number)
{
    struct random random = random_for(number);
    /* Every second property, and the others on the next number of ranks. */
    struct plan plan = any_plan(&random, 2 * number + stage_ranks());
    plan.setup.least_size = 270;
    plan.setup.most_size = 300;
    /* Tiles and panels of more than 256 KB, which reuse their buffers. */
    plan.setup.type = TFL_Z;
    add_options(&plan.setup, " --tile 130 --panel 130");
    return plan;
}

static bool plans_pass(struct plan (*plan_of)(int number), int first, int count)
{
    bool passed = true;
    for (int number = first; number < first + count; number++) {
        struct plan plan = plan_of(number);
        if (!passes(plan.property, &plan.setup)) {
            (void)fprintf(stderr, "plan %d failed\n", number);
            passed = false;
        }
    }
    return passed;
}

bool small_operations_hold(void)
{
    return plans_pass(small_plan, 0, 150);
}

/* Too large for a reference product, so A X is checked on a random vector. */
static void inverse_times_matrix_is_identity(struct trial *trial)
{
    int64_t n = trial_size(trial);
    struct dense system = trial_random(trial, n, n), vector = trial_random(trial, n, 1);
    tfl_matrix *a = trial_operand(trial, system)->matrix, *x = trial_operand(trial, system)->matrix;
    struct operand *product = trial_operand(trial, system);
    tfl_pivots *pivots = trial_pivots(trial, n);
    expect_ok(trial, tfl_lu(trial->queue, x, pivots), "lu");
    expect_ok(trial, tfl_lu_inverse(trial->queue, TFL_LEFT, x, pivots, x), "inverse");
    expect_ok(trial,
              tfl_gemm(trial->queue, TFL_NO_TRANS, TFL_NO_TRANS, as_scalar(1), a, x, as_scalar(0),
                       product->matrix),
              "gemm");
    expect_within(trial, dense_product(trial_output(trial, product), vector), vector, 1e-8,
                  "A X v");
}

/* With the default tiles, which ranks with unequal shares must agree on, and packed operands. */
static struct plan default_sizes_plan(int number)
{
    return (struct plan){inverse_times_matrix_is_identity,
                         {.stage = &random_layouts,
                          .type = TFL_Z,
                          .seed = random_for(number).state,
                          .least_size = 800,
                          .most_size = 900,
                          .sizing_workers = stage_ranks() % 4 == 0 ? 32 : 0}};
}

/* By default, panels this tall are pivoted by exchange, or by tournament if the caller allows it.
 */
static void check_default_pivoting_of_tall_matrix(struct trial *trial)
{
    constexpr int64_t rows = 11000;
    constexpr int64_t cols = 32;
    trial->queue->allows_tournament = trial->form;
    expect_lu_of(trial, trial_operand(trial, trial_random(trial, rows, cols)));
    expect(trial, trial->queue->has_chosen_tournament == (trial->form && stage_ranks() > 2),
           "has_chosen_tournament = %d", trial->queue->has_chosen_tournament);
}

static struct plan create_tall_plan(int number)
{
    stage_layout =
        (tfl_layout){.grid_rows = stage_ranks(), .grid_cols = 1, .row_block = 48, .col_block = 48};
    return (struct plan){check_default_pivoting_of_tall_matrix,
                         {.stage = &fixed_layout,
                          .type = TFL_Z,
                          .seed = 1,
                          .form = number,
                          .sizing_workers = 32,
                          .options = "--panel 32"}};
}

bool large_operations_hold(void)
{
    return plans_pass(large_plan, 0, COUNT_OF(properties) / 2) &&
           plans_pass(default_sizes_plan, 0, 1) && plans_pass(create_tall_plan, 0, 2);
}

/* Two groups work at once, with their ranks in reverse order. */
bool subcommunicators_work(void)
{
    MPI_Comm all = stage_comm;
    int group = stage_rank() % 3 == 0;
    MPI_Comm_split(all, group, -stage_rank(), &stage_comm);
    bool passed = plans_pass(small_plan, 1000 * (1 + group), COUNT_OF(properties));
    MPI_Comm_free(&stage_comm);
    stage_comm = all;
    return on_all_ranks(passed);
}

/* A digest of the results of some plans, or 0 if one failed. */
static uint64_t digest_with(const char *schedule, int first, int count)
{
    uint64_t digest = 1;
    for (int number = first; number < first + count && digest; number++) {
        struct plan plan = small_plan(number);
        plan.setup.least_size = 20;
        plan.setup.most_size = 60;
        add_options(&plan.setup, " --tile %d --panel %d %s", number % 3 ? 16 : 7, 5 + number % 13,
                    schedule);
        struct trial_result result = trial_run(plan.property, &plan.setup);
        digest = on_all_ranks(result.passed) ? digest * 31 + result.digest : 0;
    }
    return digest;
}

static bool keeps_digest(uint64_t expected, const char *schedule, int first, int count)
{
    bool kept = digest_with(schedule, first, count) == expected && expected != 0;
    if (!kept)
        (void)fprintf(stderr, "\"%s\" changed the bits, from plan %d on\n", schedule, first);
    return on_all_ranks(kept);
}

bool schedules_keep_the_bits(void)
{
    const char *const schedules[] = {
        "--broadcast two-phase --sched eager", "--broadcast ring --workers 2 --sched lws",
        "--broadcast tree --sched dmda", stage_rank() % 2 ? "--workers 1" : "--workers 2"};
    /* All but the long chain of calls. */
    int count = COUNT_OF(properties) - 1;
    uint64_t expected = digest_with("--broadcast one-phase --workers 1", 0, count);
    bool passed = true;
    for (int i = 0; i < COUNT_OF(schedules); i++)
        passed &= keeps_digest(expected, schedules[i], 0, count);
    return passed;
}

bool delays_keep_the_bits(void)
{
    enum { FIRST = 5000, RUNS = 200 };
    bool passed = true;
    for (int number = FIRST; number < FIRST + RUNS; number++) {
        uint64_t expected = digest_with("", number, 1);
        delay_messages((uint64_t)number);
        passed &= keeps_digest(expected, "", number, 1);
        delay_messages(0);
    }
    return passed;
}
