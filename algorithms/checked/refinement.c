/* Iterative refinement, with residuals of the unscaled system in A's precision. */
#include "algorithms/checked/system.h"
#include "algorithms/checked/typical.h"

struct progress {
    bool has_solution, is_finished;
    double previous_error;
};

struct workspace {
    struct tfl_system *system;
    struct tfl_refinement *refinement;
    tfl_matrix *b, *x, *residual;
    /* The residual in the factors' type, and the estimator's columns; nullptr if that is A's. */
    tfl_matrix *single;
    double *maxima; /* three values for each column */
    struct progress *progress;
};

/* Solves for B and, unless it is nullptr, for `extra` in one pass over the factors. */
static tfl_status solve_side_by_side(const struct workspace *work, tfl_matrix *b, tfl_matrix *extra)
{
    const struct tfl_system *system = work->system;
    int64_t n = system->n, nrhs = tfl_matrix_cols(b), count = extra ? tfl_matrix_cols(extra) : 0;
    TFL_AUTO_MATRIX tfl_matrix *left = nullptr, *right = nullptr, *both = nullptr;
    TFL_TRY(tfl_matrix_part(work->single, 0, 0, n, nrhs, &left));
    TFL_TRY(tfl_matrix_part(work->single, 0, nrhs, n, count, &right));
    TFL_TRY(tfl_matrix_part(work->single, 0, 0, n, nrhs + count, &both));
    TFL_TRY(tfl_copy_and_wait(system->queue, TFL_NO_TRANS, b, left));
    if (extra)
        TFL_TRY(tfl_copy_and_wait(system->queue, TFL_NO_TRANS, extra, right));
    TFL_TRY(tfl_solve_scaled(system, system->op, both));
    if (extra)
        TFL_TRY(tfl_copy_and_wait(system->queue, TFL_NO_TRANS, right, extra));
    return tfl_copy_and_wait(system->queue, TFL_NO_TRANS, left, b);
}

/* Normalizes each column first, so that it is within the range of single precision. */
static tfl_status solve_in_single(const struct workspace *work, tfl_matrix *b, tfl_matrix *extra)
{
    const struct tfl_system *system = work->system;
    int64_t nrhs = tfl_matrix_cols(b);
    double *scales = work->maxima, *reciprocal_scales = scales + nrhs;
    TFL_TRY(tfl_compute_column_maxima(system->queue, b, nullptr, 0, scales));
    for (int64_t j = 0; j < nrhs; j++) {
        scales[j] = tfl_compute_scale(scales[j]);
        reciprocal_scales[j] = 1 / scales[j];
    }
    TFL_TRY(tfl_rescale(system->queue, b, nullptr, scales));
    TFL_TRY(solve_side_by_side(work, b, extra));
    return tfl_rescale(system->queue, b, nullptr, reciprocal_scales);
}

/* Overwrites B with op(A)^-1 B, and `extra` with op(R A C)^-1 `extra`. */
static tfl_status solve_unscaled(const struct workspace *work, tfl_matrix *b, tfl_matrix *extra)
{
    const struct tfl_system *system = work->system;
    if (system->report.scaled)
        TFL_TRY(tfl_rescale(system->queue, b, tfl_get_equation_scaling(system)->scales, nullptr));
    TFL_TRY(work->single ? solve_in_single(work, b, extra)
                         : tfl_solve_scaled(system, system->op, b));
    return system->report.scaled
               ? tfl_rescale(system->queue, b, tfl_get_unknown_scaling(system)->scales, nullptr)
               : TFL_OK;
}

/* Returns |r| / (|A| |x| + |b|), in a type whose range holds the product. */
static double compute_backward_error(double r, double a, double x, double b)
{
    if (!isfinite(r) || !isfinite(x) || !isfinite(b))
        return NAN;
    return r == 0 ? 0 : (double)(r / ((long double)a * x + b));
}

/* Raises the refinement's backward error to that of each column, in the infinity norm. */
static tfl_status accumulate_backward_errors(const struct workspace *work, bool is_scaled)
{
    struct tfl_system *system = work->system;
    const struct tfl_scaling *equations = tfl_get_equation_scaling(system);
    int64_t nrhs = tfl_matrix_cols(work->b);
    double *r = work->maxima, *x = r + nrhs, *b = x + nrhs;
    const double *equation_weights = is_scaled ? equations->scales : nullptr;
    const double *unknown_weights =
        is_scaled ? tfl_get_unknown_scaling(system)->reciprocal_scales : nullptr;
    double a = is_scaled ? equations->scaled_norm : equations->norm;
    double underflow_error = tfl_bound_underflow_error(system->type, system->n);
    TFL_TRY(tfl_compute_column_maxima(system->queue, work->residual, equation_weights,
                                      underflow_error, r));
    TFL_TRY(tfl_compute_column_maxima(system->queue, work->x, unknown_weights, 0, x));
    TFL_TRY(tfl_compute_column_maxima(system->queue, work->b, equation_weights, 0, b));
    double *max_error = &work->refinement->backward_error;
    for (int64_t j = 0; j < nrhs; j++) {
        double error = compute_backward_error(r[j], a, x[j], b[j]);
        if (isnan(error) || error > *max_error)
            *max_error = error;
        if (!is_scaled && j < nrhs - work->refinement->probe_count)
            system->report.backward_error = *max_error;
    }
    return TFL_OK;
}

/* The report gets the unscaled backward error. That alone would miss an error in an equation with
 * small coefficients, so the scaled one must meet the tolerance too. */
static tfl_status update_residual(const struct workspace *work)
{
    struct tfl_system *system = work->system;
    tfl_queue *queue = system->queue;
    TFL_TRY(tfl_copy_and_wait(queue, TFL_NO_TRANS, work->b, work->residual));
    TFL_TRY(
        tfl_finish_queue(queue, tfl_gemm(queue, system->op, TFL_NO_TRANS, (tfl_scalar){-1, 0},
                                         system->a, work->x, (tfl_scalar){1, 0}, work->residual)));
    system->report.backward_error = work->refinement->backward_error = 0;
    TFL_TRY(accumulate_backward_errors(work, false));
    return system->report.scaled ? accumulate_backward_errors(work, true) : TFL_OK;
}

static bool is_finished(const struct workspace *work)
{
    /* Single-precision factors must converge faster, since double-precision ones are a fallback. */
    int max_steps = work->single ? 15 : 10, steps = work->system->report.refinement_steps;
    double min_reduction = work->single ? 4 : 2, error = work->refinement->backward_error;
    if (!tfl_matrix_has_data(work->x))
        return !work->single || steps == tfl_get_typical_mixed_steps(work->system->is_definite);
    return !(error > work->refinement->tolerance) ||
           error > work->progress->previous_error / min_reduction || steps == max_steps;
}

/* Solves for X, or corrects it, and computes its residual. `extra` is as in solve_unscaled. */
static tfl_status take_step(const struct workspace *work, tfl_matrix *extra)
{
    struct progress *progress = work->progress;
    tfl_report *report = &work->system->report;
    TFL_TRY(solve_unscaled(work, progress->has_solution ? work->residual : work->x, extra));
    if (progress->has_solution)
        TFL_TRY(tfl_add(work->system->queue, work->x, work->residual));
    report->refinement_steps = progress->has_solution ? report->refinement_steps + 1 : 0;
    TFL_TRY(update_residual(work));
    if (!tfl_matrix_has_data(work->x))
        report->backward_error = work->refinement->backward_error = 0;
    *progress = (struct progress){true, is_finished(work), work->refinement->backward_error};
    return TFL_OK;
}

/* A solve is as fast as the factors are read, so one that the estimator needs takes a step too. */
static tfl_status apply_inverse_and_refine(const void *context, tfl_op op, tfl_matrix *x)
{
    const struct workspace *work = context;
    const struct tfl_system *system = work->system;
    bool is_same_solve =
        system->op == TFL_TRANS && tfl_is_complex(system->type)
            ? false
            : system->is_definite || (op == TFL_NO_TRANS) == (system->op == TFL_NO_TRANS);
    return is_same_solve && !work->progress->is_finished ? take_step(work, x)
                                                         : tfl_solve_scaled(system, op, x);
}

static tfl_status refine_solution(const struct workspace *work)
{
    double min_rcond = work->refinement->min_rcond;
    if (min_rcond > 0) {
        struct tfl_linear_operator inverse = {.apply = apply_inverse_and_refine, .context = work};
        TFL_TRY(tfl_estimate_rcond_with(work->system, inverse));
        if (!(work->system->report.reciprocal_condition >= min_rcond))
            return TFL_CHECK_FAILED;
    }
    while (!work->progress->is_finished)
        TFL_TRY(take_step(work, nullptr));
    return TFL_OK;
}

tfl_status tfl_solve_and_refine(struct tfl_system *system, struct tfl_refinement *refinement)
{
    tfl_queue *queue = system->queue;
    int64_t n = system->n, nrhs = tfl_matrix_cols(refinement->b);
    tfl_type factor_type = tfl_matrix_type(system->factorization.factors);
    TFL_AUTO_FREE double *maxima = tfl_vectors_create(system->grid, 3, nrhs);
    if (!maxima)
        return TFL_NO_MEMORY;
    TFL_AUTO_MATRIX tfl_matrix *residual = nullptr, *single = nullptr, *aligned_x = nullptr;
    TFL_TRY(tfl_matrix_create(queue, system->type, n, nrhs, &residual));
    if (factor_type != system->type)
        TFL_TRY(tfl_matrix_create(queue, factor_type, n, nrhs + TFL_MAX_ESTIMATOR_COLS, &single));
    /* Corrections are added locally, so X needs the distribution of the residual. */
    if (!tfl_are_matrices_aligned(refinement->x, residual))
        TFL_TRY(tfl_matrix_create(queue, system->type, n, nrhs, &aligned_x));
    tfl_matrix *x = aligned_x ? aligned_x : refinement->x;
    struct progress progress = {.previous_error = INFINITY};
    struct workspace work = {system,   refinement, refinement->b, x,
                             residual, single,     maxima,        &progress};
    TFL_TRY(tfl_copy_and_wait(queue, TFL_NO_TRANS, work.b, x));
    TFL_TRY(refine_solution(&work));
    system->refined_error = INFINITY;
    if (tfl_should_refine_extended(system, nrhs)) {
        TFL_TRY(tfl_refine_extended(system, work.b, x));
        TFL_TRY(update_residual(&work));
    } else if (tfl_should_refine_blocked(system)) {
        TFL_TRY(tfl_refine_blocked(system, work.b, x));
        TFL_TRY(update_residual(&work));
    }
    return aligned_x ? tfl_copy_and_wait(queue, TFL_NO_TRANS, x, refinement->x) : TFL_OK;
}

double tfl_get_refinement_tolerance(const struct tfl_system *system)
{
    /* The forward error bound allows for this much anyway, so a step would at most halve it. */
    if (system->is_reused)
        return tfl_bound_rounding_error(system->type, system->n);
    return fmin(2 + sqrt((double)system->n) / 4, 32) * tfl_get_epsilon(system->type);
}
