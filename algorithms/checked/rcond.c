/* The reciprocal condition number, and the decision whether A is singular to working precision. */
#include "algorithms/checked/system.h"
#include "runtime/graph/queue.h"

#include <inttypes.h>

constexpr double MAX_USUAL_GROWTH = 8;

static int64_t find_zero_pivot(const struct tfl_system *system)
{
    tfl_pivots *pivots = system->factorization.pivots;
    return pivots ? tfl_pivots_first_zero(pivots) : -1;
}

static tfl_status apply_inverse(const void *system, tfl_op op, tfl_matrix *x)
{
    return tfl_solve_scaled(system, op, x);
}

tfl_status tfl_estimate_rcond(struct tfl_system *system)
{
    return tfl_estimate_rcond_with(
        system, (struct tfl_linear_operator){.apply = apply_inverse, .context = system});
}

tfl_status tfl_estimate_rcond_with(struct tfl_system *system, struct tfl_linear_operator inverse)
{
    double *rcond = &system->report.reciprocal_condition;
    if (system->n == 0 || find_zero_pivot(system) >= 0) {
        *rcond = system->n == 0;
        return TFL_OK;
    }
    inverse.queue = system->queue;
    inverse.type = tfl_matrix_type(system->factorization.factors);
    inverse.n = system->n;
    /* The infinity norm of a matrix is the 1-norm of its adjoint. */
    tfl_op adjoint = system->op == TFL_NO_TRANS ? TFL_CONJ_TRANS : TFL_NO_TRANS;
    double inverse_norm = NAN;
    /* Only factors in A's precision decide whether it is singular. */
    TFL_TRY((inverse.type == system->type ? tfl_estimate_norm : tfl_estimate_norm_roughly)(
        &inverse, adjoint, &inverse_norm));
    *rcond = fmax(1 / (tfl_get_equation_scaling(system)->scaled_norm * inverse_norm), 0);
    return TFL_OK;
}

/* L U differs from R A C by about pivot_growth * epsilon. If a singular matrix is about as close to
 * L U, then rcond says nothing about A. */
static tfl_status check_pivot_growth(struct tfl_system *system)
{
    constexpr double SAFETY_FACTOR = 4;
    struct tfl_factorization *lu = &system->factorization;
    if (!lu->pivots || system->rows.scaled_norm == 0)
        return TFL_OK;
    double rcond = system->report.reciprocal_condition;
    double upper_maximum = NAN;
    TFL_TRY(tfl_compute_upper_maximum(system->queue, lu->factors, &upper_maximum));
    double growth = upper_maximum / tfl_get_equation_scaling(system)->scaled_norm;
    /* Only pivoting bounds L, and saved factors may have been computed without it. */
    if (system->queue->options.pivot == TFL_PIVOT_NONE || lu->is_borrowed) {
        TFL_AUTO_FREE double *maxima = tfl_vectors_create(system->grid, 1, system->n);
        if (!maxima)
            return TFL_NO_MEMORY;
        TFL_TRY(tfl_reduce_magnitudes(system->queue, lu->factors, TFL_PART_UNIT_LOWER, true,
                                      TFL_MAX, nullptr, maxima));
        growth *= tfl_find_max(maxima, system->n);
    }
    lu->pivot_growth = growth;
    if (growth <= MAX_USUAL_GROWTH ||
        rcond >= SAFETY_FACTOR * growth * tfl_get_epsilon(system->type))
        return TFL_OK;
    return TFL_FAIL(TFL_CHECK_FAILED, "pivot growth %.1e is too large for rcond %.1e", growth,
                    rcond);
}

/* The factors are those of a matrix that rounding errors have moved, so the rcond of an exactly
 * singular A may be well above epsilon. In that range, refinement decides: a random right-hand side
 * is not in the range of a singular A, so its corrections do not shrink. Refinement alone would not
 * do, since for a smaller rcond a correction may vanish by rounding. */
static tfl_status check_nonsingular(struct tfl_system *system)
{
    constexpr double SAFETY_FACTOR = 16;
    double rcond = system->report.reciprocal_condition, epsilon = tfl_get_epsilon(system->type);
    double unit_roundoff = epsilon / 2; /* the threshold of ?gesvx */
    if (rcond < unit_roundoff)
        return TFL_FAIL(TFL_SINGULAR,
                        "A is singular to working precision: its reciprocal condition number is "
                        "%.1e after scaling, below %.1e",
                        rcond, unit_roundoff);
    double growth = system->factorization.pivot_growth;
    double perturbation = fmax(tfl_bound_rounding_error(system->type, system->n), growth * epsilon);
    if (rcond >= fmax(TFL_NEARLY_SINGULAR_EPSILONS * epsilon, SAFETY_FACTOR * perturbation)) {
        system->condition_bound = tfl_bound_condition(rcond, perturbation);
        return TFL_OK;
    }
    TFL_TRY(tfl_measure_contraction(system, &system->contraction));
    if (isinf(system->contraction))
        return TFL_FAIL(growth > MAX_USUAL_GROWTH ? TFL_CHECK_FAILED : TFL_SINGULAR,
                        "A is singular to working precision: its reciprocal condition number is "
                        "%.1e after scaling, and refinement in doubled precision diverges",
                        rcond);
    /* With factors F and G = I - F^-1 A, A^-1 = (I - G)^-1 F^-1. */
    system->condition_bound = tfl_bound_condition(1, system->contraction) / rcond;
    system->is_nearly_singular = true;
    return TFL_OK;
}

tfl_status tfl_check_rcond(struct tfl_system *system)
{
    const struct tfl_options *options = &system->queue->options;
    int64_t zero_pivot = find_zero_pivot(system);
    if (zero_pivot >= 0 && options->pivot == TFL_PIVOT_NONE)
        return TFL_FAIL(TFL_SINGULAR,
                        "the pivot in column %" PRId64
                        " is zero, and rows may not be swapped: use --pivot partial",
                        zero_pivot + 1);
    TFL_TRY(check_pivot_growth(system));
    if (zero_pivot >= 0)
        return TFL_FAIL(TFL_SINGULAR, "A is singular: column %" PRId64 " has no pivot",
                        zero_pivot + 1);
    system->condition_bound = INFINITY;
    system->is_nearly_singular = false;
    system->contraction = 0;
    tfl_status status = check_nonsingular(system);
    system->report.forced = status == TFL_SINGULAR && options->force;
    return system->report.forced ? TFL_OK : status;
}
