/* The steps from factors to an accepted solution, and their fallbacks. */
#include "algorithms/checked/system.h"
#include "runtime/graph/queue.h"

static tfl_status check_backward_error(struct tfl_system *system, double error)
{
    double limit = 4 * tfl_bound_rounding_error(system->type, system->n);
    if (error <= limit)
        return TFL_OK;
    if (isnan(error))
        return TFL_FAIL(TFL_CHECK_FAILED, "the solution or its residual overflows");
    /* LU falls back to QR, so only QR's result is forced. */
    if (system->queue->options.force && system->report.method == TFL_BY_QR) {
        system->report.forced = 1;
        return TFL_OK;
    }
    return TFL_FAIL(TFL_CHECK_FAILED,
                    "the backward error is %.1e after %d refinement steps, above the limit of %.1e",
                    error, system->report.refinement_steps, limit);
}

static tfl_status solve_and_check(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x,
                                  double *backward_error)
{
    struct tfl_refinement refinement = {b, x, .tolerance = tfl_get_refinement_tolerance(system)};
    TFL_TRY(tfl_solve_and_refine(system, &refinement));
    *backward_error = refinement.backward_error;
    return check_backward_error(system, refinement.backward_error);
}

/* Solves again, with residuals in doubled precision, if X has no provably correct digit. */
static tfl_status solve_and_bound(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x)
{
    tfl_status status = TFL_CHECK_FAILED;
    for (int attempt = 0; attempt < 2 && status == TFL_CHECK_FAILED; attempt++) {
        system->needs_extra_precision = attempt > 0;
        double backward_error = NAN;
        TFL_TRY(solve_and_check(system, b, x, &backward_error));
        status = tfl_bound_forward_error(system, b, x, backward_error);
    }
    if (status != TFL_CHECK_FAILED || !system->queue->options.force)
        return status;
    system->report.forced = 1;
    return TFL_OK;
}

tfl_status tfl_fall_back_to_qr(struct tfl_system *system)
{
    TFL_TRY(tfl_factor_scaled_qr(system));
    TFL_TRY(tfl_estimate_rcond(system));
    return tfl_check_rcond(system);
}

tfl_status tfl_check_rcond_or_use_qr(struct tfl_system *system)
{
    tfl_status status = tfl_check_rcond(system);
    return status == TFL_CHECK_FAILED ? tfl_fall_back_to_qr(system) : status;
}

tfl_status tfl_solve_with_fallback(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x)
{
    tfl_status status = solve_and_bound(system, b, x);
    if (status != TFL_CHECK_FAILED || system->report.method != TFL_BY_LU)
        return status;
    TFL_TRY(tfl_fall_back_to_qr(system));
    return solve_and_bound(system, b, x);
}

tfl_status tfl_factor_positive_definite(struct tfl_system *system)
{
    TFL_TRY(tfl_factor_scaled_cholesky(system, system->type));
    TFL_TRY(tfl_estimate_rcond(system));
    return tfl_check_rcond(system);
}
