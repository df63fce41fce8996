/* Under mpirun: with fixed sizes, no cache mode, policy or number of workers may change a bit. */
#include "../ranks/stage.h"
#include "properties.h"

#include <stdio.h>
#include <stdlib.h>

static void least_squares_solves(struct trial *trial)
{
    int64_t cols = trial_size(trial), rows = cols + trial_size(trial);
    struct dense a = dense_dominant(&trial->random, trial->type, rows, cols);
    struct dense b = dense_rounded(trial->type, dense_product(a, trial_random(trial, cols, 3)));
    struct operand *factors = trial_operand(trial, a), *x = trial_operand(trial, b);
    expect_ok(trial, tfl_qr_solve(trial->queue, TFL_NO_TRANS, factors->matrix, x->matrix), "lstsq");
    expect_product(trial, a, dense_corner(trial_output(trial, x), cols, 3), b, "A X");
}

static void gemv_matches_reference(struct trial *trial)
{
    tfl_op op = (tfl_op)trial_form(trial, 3);
    int64_t rows = trial_size(trial), cols = trial_size(trial);
    struct dense stored = trial_random(trial, rows, cols), a = dense_op(op, stored);
    struct dense x = trial_random(trial, a.cols, 1);
    struct operand *matrix = trial_operand(trial, stored), *vector = trial_operand(trial, x),
                   *y = trial_operand(trial, dense_zeros(a.rows, 1));
    expect_ok(trial,
              tfl_gemv(trial->queue, op, as_scalar(1), matrix->matrix, vector->matrix, as_scalar(0),
                       y->matrix),
              "gemv");
    expect_product(trial, a, x, trial_output(trial, y), "A x");
}

static trial_property *const properties[] = {cholesky_multiplies_back,
                                             gemm_matches_reference,
                                             trsm_solves,
                                             lu_multiplies_back,
                                             lu_without_pivoting_multiplies_back,
                                             solve_has_small_residual,
                                             inverse_has_small_residual,
                                             qr_multiplies_back,
                                             least_squares_solves,
                                             gemv_matches_reference};

/* Plain operands, packed ones, a panel that is wider than a tile, and unblocked steps. */
static const char *const blockings[] = {"--tile 12 --panel 5", "--tile 16 --panel 16",
                                        "--tile 17 --panel 24", "--tile 20 --panel 1"};

/* All but the first two fix homes. */
static const char *const modes[] = {"auto",    "L1S,L2S",
                                    "L1S,L2P", "L1P,L2S",
                                    "L1P,L2P", "L1P,L2S:lu=L1S,L2P:forward=L1P,L2P:backward=auto"};

static const struct {
    const char *name;
    bool respects_homes;
} policies[] = {{"auto", true}, {"eager", true},   {"prio", true},  {"ws", false},
                {"lws", true},  {"random", false}, {"dmda", false}, {"dmdas", true}};

enum { MOST_WORKERS = 4, VARIANTS = 13 };

static uint64_t digest_of(int property, int variant, const char *mode, const char *policy,
                          int workers)
{
    int number = variant * (int)COUNT_OF(properties) + property;
    struct trial_setup setup = {.stage = stage_ranks() > 1 ? &random_layouts : NULL,
                                .type = (tfl_type)((variant / 4 + property) % 4),
                                .seed = (uint64_t)number + 1,
                                .form = 7 * number,
                                .least_size = 20,
                                .most_size = 56};
    add_options(&setup, "%s --cache-mode %s --sched %s --workers %d --group-size 2",
                blockings[variant % COUNT_OF(blockings)], mode, policy, workers);
    struct trial_result result = trial_run(properties[property], &setup);
    return on_all_ranks(result.passed) ? result.digest | 1 : 0;
}

static uint64_t expected[VARIANTS][COUNT_OF(properties)];

static bool keeps_bits(int variant, const char *mode, const char *policy, int workers)
{
    bool kept = true;
    for (int property = 0; property < COUNT_OF(properties); property++) {
        uint64_t digest = digest_of(property, variant, mode, policy, workers);
        if (digest != 0 && digest == expected[variant][property])
            continue;
        (void)fprintf(stderr, "%s under %s on %d workers changed property %d, variant %d\n", mode,
                      policy, workers, property, variant);
        kept = false;
    }
    return kept;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    stage_comm = MPI_COMM_WORLD;
    int stride = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    int variants = stride > 1 ? COUNT_OF(blockings) : VARIANTS;
    for (int variant = 0; variant < variants; variant++)
        for (int property = 0; property < COUNT_OF(properties); property++)
            expected[variant][property] = digest_of(property, variant, "auto", "auto", 1);

    int ran = 0, failures = 0;
    for (int i = 0; i < COUNT_OF(modes) * COUNT_OF(policies) * MOST_WORKERS; i += stride) {
        int64_t mode = i % COUNT_OF(modes), policy = i / COUNT_OF(modes) % COUNT_OF(policies);
        int workers = 1 + (int)(i / COUNT_OF(modes) / COUNT_OF(policies));
        if (mode < 2 || policies[policy].respects_homes)
            failures += !keeps_bits(ran++ % variants, modes[mode], policies[policy].name, workers);
    }
    if (stage_rank() == 0)
        (void)fprintf(stderr, "%d of %d combinations failed\n", failures, ran);
    MPI_Finalize();
    return failures > 0 || ran == 0;
}
