/* The forward error bound of a square system. The error of the scaled solution y is at most the
 * condition number times the backward error, and that of an unknown x_i is that times its scale. */
#include "algorithms/checked/system.h"

tfl_status tfl_bound_forward_error(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x,
                                   double backward_error)
{
    const struct tfl_scaling *equations = tfl_get_equation_scaling(system);
    const struct tfl_scaling *unknowns = tfl_get_unknown_scaling(system);
    int64_t n = system->n, nrhs = tfl_matrix_cols(x);
    TFL_AUTO_FREE double *x_norms = tfl_vectors_create(system->grid, 3, nrhs);
    if (!x_norms)
        return TFL_NO_MEMORY;
    double *y_norms = system->report.scaled ? x_norms + nrhs : x_norms;
    double *b_norms = x_norms + 2 * nrhs;
    TFL_TRY(tfl_compute_column_maxima(system->queue, x, nullptr, 0, x_norms));
    if (system->report.scaled)
        TFL_TRY(
            tfl_compute_column_maxima(system->queue, x, unknowns->reciprocal_scales, 0, y_norms));
    if (b)
        TFL_TRY(tfl_compute_column_maxima(system->queue, b, nullptr, 0, b_norms));

    /* The backward error is relative to |A| |y| + |b|, which is at most 2 |A| |y|. */
    long double relative_residual =
        2 * (backward_error + tfl_bound_rounding_error(system->type, n));
    long double underflow_error = (long double)tfl_bound_underflow_error(system->type, n) *
                                  tfl_find_max(equations->scales, n) / equations->scaled_norm;
    long double max_scale = tfl_find_max(unknowns->scales, n);
    double bound = 0;
    for (int64_t j = 0; j < nrhs; j++) {
        if (b && b_norms[j] == 0 && x_norms[j] == 0)
            continue;
        long double y_norm = fmax(y_norms[j], DBL_TRUE_MIN);
        long double y_error =
            fminl(system->condition_bound * (relative_residual * y_norm + underflow_error),
                  system->refined_error * y_norm);
        long double x_error = max_scale * y_error + tfl_get_min_subnormal(system->type);
        bound = fmax(bound, (double)(x_error / x_norms[j]));
    }
    if (bound >= 1 && isfinite(bound)) {
        double measured_bound = NAN;
        TFL_TRY(tfl_measure_forward_error(system, b, x, x_norms, &measured_bound));
        bound = fmin(bound, measured_bound);
    }
    system->report.forward_error_bound = bound;
    if (bound < 1 || system->report.forced)
        return TFL_OK;
    return TFL_FAIL(TFL_CHECK_FAILED,
                    "the solution may have no correct digit: its forward error bound is %.1e; it "
                    "underflows, or its unknowns differ too much in scale",
                    bound);
}
