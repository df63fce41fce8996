/* Mixed precision, like dsgesv: factors in single precision, and residuals in double. */
#include "algorithms/checked/system.h"
#include "runtime/graph/queue.h"

/* Unlike any seed that a user would give to A, since a column of A is in its range. */
constexpr uint64_t PROBE_SEED = 0xd1b54a32d192ed03;

bool tfl_should_use_mixed_precision(const struct tfl_system *system, const tfl_matrix *b)
{
    /* Below this order, or with more right-hand sides, refinement costs what the factors save. */
    constexpr int MIN_ORDER = 1000;
    constexpr int MIN_ORDER_PER_RHS = 100;
    enum tfl_mixing choice = system->queue->options.mixed;
    if (tfl_is_single(system->type) || system->n == 0 || choice == TFL_MIXED_NEVER)
        return false;
    return choice == TFL_MIXED_ALWAYS ||
           (system->n >= MIN_ORDER && tfl_matrix_cols(b) <= system->n / MIN_ORDER_PER_RHS);
}

/* Copies the leading columns that the two matrices have in common. */
static tfl_status copy_leading_columns(const struct tfl_system *system, tfl_matrix *from,
                                       tfl_matrix *to)
{
    int64_t cols = tfl_min(tfl_matrix_cols(from), tfl_matrix_cols(to));
    TFL_AUTO_MATRIX tfl_matrix *from_part = nullptr, *to_part = nullptr;
    TFL_TRY(tfl_matrix_part(from, 0, 0, system->n, cols, &from_part));
    TFL_TRY(tfl_matrix_part(to, 0, 0, system->n, cols, &to_part));
    return tfl_copy_and_wait(system->queue, TFL_NO_TRANS, from_part, to_part);
}

static tfl_status factor_in_single(struct tfl_system *system)
{
    tfl_type type = tfl_get_single_type(system->type);
    if (!system->is_definite)
        return tfl_factor_scaled_lu(system, type);
    /* Rounding to single precision may make a positive definite A indefinite. */
    tfl_status status = tfl_factor_scaled_cholesky(system, type);
    return status == TFL_SINGULAR ? TFL_CHECK_FAILED : status;
}

static tfl_status solve_from_single(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x)
{
    constexpr double MIN_RCOND = 1e-9; /* single-precision factors cannot confirm a smaller one */
    TFL_TRY(factor_in_single(system));

    /* Rounding to single precision makes a singular A regular, and refinement still converges for
     * a B in the range of A. It does not for the probe: one more column, random after scaling. */
    int64_t cols = tfl_matrix_cols(b) + 1;
    TFL_AUTO_MATRIX tfl_matrix *augmented_b = nullptr, *augmented_x = nullptr;
    TFL_TRY(tfl_matrix_create(system->queue, system->type, system->n, cols, &augmented_b));
    TFL_TRY(tfl_matrix_create(system->queue, system->type, system->n, cols, &augmented_x));
    TFL_TRY(tfl_matrix_fill_random(system->queue, augmented_b, PROBE_SEED));
    if (system->report.scaled)
        TFL_TRY(tfl_rescale(system->queue, augmented_b,
                            tfl_get_equation_scaling(system)->reciprocal_scales, nullptr));
    TFL_TRY(copy_leading_columns(system, b, augmented_b));

    struct tfl_refinement refinement = {
        augmented_b, augmented_x, tfl_get_refinement_tolerance(system), .probe_count = 1,
        .min_rcond = system->queue->assumes_ill_conditioning ? INFINITY : MIN_RCOND};
    TFL_TRY(tfl_solve_and_refine(system, &refinement));
    if (!(refinement.backward_error <= refinement.tolerance))
        return TFL_CHECK_FAILED;
    TFL_TRY(copy_leading_columns(system, augmented_x, x));
    system->condition_bound = tfl_bound_condition(
        system->report.reciprocal_condition, tfl_bound_rounding_error(system->type, system->n));
    return tfl_bound_forward_error(system, b, x, refinement.backward_error);
}

tfl_status tfl_solve_mixed_precision(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x)
{
    tfl_status status = solve_from_single(system, b, x);
    if (status == TFL_CHECK_FAILED) {
        int scaled = system->report.scaled;
        system->report = tfl_make_empty_report();
        system->report.scaled = scaled;
        system->report.mixed_failed = 1;
    }
    return status;
}

tfl_status tfl_refine_like_dsgesv(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x,
                                  int *steps)
{
    constexpr int ITER_OVERFLOW = -2;
    constexpr int ITER_ZERO_PIVOT = -3;
    constexpr int ITER_NOT_CONVERGED = -31;
    const struct tfl_factorization *lu = &system->factorization;
    *steps = ITER_OVERFLOW;
    TFL_TRY(tfl_compute_unscaled_norms(system, lu->factors));
    if (system->rows.norm > FLT_MAX)
        return TFL_OK;
    *steps = ITER_ZERO_PIVOT;
    TFL_TRY(tfl_finish_queue(system->queue, tfl_lu(system->queue, lu->factors, lu->pivots)));
    if (tfl_pivots_first_zero(lu->pivots) >= 0)
        return TFL_OK;
    /* LAPACK requires |r| < sqrt(n) u |A| |x|. The backward error here has up to twice that
     * denominator, and the complex norm here is up to 1.42 times LAPACK's. */
    double divisor = tfl_is_complex(system->type) ? 6 : 4.1;
    struct tfl_refinement refinement = {
        b, x, .tolerance = sqrt((double)system->n) * DBL_EPSILON / divisor};
    *steps = ITER_NOT_CONVERGED;
    TFL_TRY(tfl_solve_and_refine(system, &refinement));
    if (refinement.backward_error <= refinement.tolerance)
        *steps = system->report.refinement_steps;
    return TFL_OK;
}
