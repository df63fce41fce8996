/* Refinement of the scaled system with residuals in doubled precision, like ?gerfsx (Demmel et al.,
 * ACM TOMS 32, 2006). Each correction measures the error of the solution that it corrects. */
#include "algorithms/checked/random.h"
#include "algorithms/checked/system.h"

/* The ratio of successive corrections above which refinement counts as divergent. */
constexpr double MAX_CONTRACTION = 0.75;
constexpr uint64_t PROBE_SEED = 0xbb67ae8584caa73b;

struct workspace {
    double *vectors;
    tfl_matrix *column;
    struct tfl_vector b, y, correction;
};

static void free_workspace(struct workspace *work)
{
    tfl_matrix_free(work->column);
    free(work->vectors);
}

static tfl_status create_workspace(const struct tfl_system *system, struct workspace *work)
{
    int64_t n = system->n;
    double *vectors = work->vectors = tfl_vectors_create(system->grid, 6, n);
    if (!vectors)
        return TFL_NO_MEMORY;
    work->b = (struct tfl_vector){vectors, vectors + n};
    work->y = (struct tfl_vector){vectors + 2 * n, vectors + 3 * n};
    work->correction = (struct tfl_vector){vectors + 4 * n, vectors + 5 * n};
    return tfl_matrix_create(system->queue, system->type, n, 1, &work->column);
}

tfl_status tfl_compute_scaled_residual(const struct tfl_system *system, struct tfl_vector b,
                                       struct tfl_vector y, struct tfl_vector residual,
                                       double *errors)
{
    struct tfl_vector_equation equation = {.queue = system->queue,
                                           .a = system->a,
                                           .op = system->op,
                                           .row_scales = system->rows.scales,
                                           .col_scales = system->cols.scales,
                                           .alpha = {1, 0},
                                           .b = b,
                                           .x = y,
                                           .stride = 1};
    return tfl_compute_extended_residual(&equation, residual, errors);
}

tfl_status tfl_solve_scaled_vector(const struct tfl_system *system, tfl_matrix *column,
                                   struct tfl_vector b, struct tfl_vector y)
{
    tfl_column_set(column, 0, b.re, b.im);
    TFL_TRY(tfl_solve_scaled(system, system->op, column));
    tfl_column_get(column, 0, y.re, y.im);
    return TFL_OK;
}

long double tfl_compute_vector_norm(struct tfl_vector x, const double *scales, int64_t n)
{
    long double norm = 0;
    for (int64_t i = 0; i < n; i++) {
        long double magnitude = (fabsl(x.re[i]) + fabsl(x.im[i])) * (scales ? scales[i] : 1);
        if (isnan(magnitude) || magnitude > norm)
            norm = magnitude;
    }
    return norm;
}

/* x = factor diag(scales) x. long double has the range for the intermediate products. */
static void scale_vector(struct tfl_vector x, long double factor, const double *scales, int64_t n)
{
    for (int64_t i = 0; i < n; i++) {
        x.re[i] = (double)(factor * scales[i] * x.re[i]);
        x.im[i] = (double)(factor * scales[i] * x.im[i]);
    }
}

/* Refines y until a correction is at rounding level. `contraction` gets the largest ratio of
 * successive corrections, or infinity on divergence; the first is compared with `previous_norm`. */
static tfl_status refine_vector(const struct tfl_system *system, const struct workspace *work,
                                long double previous_norm, double *contraction, int *steps)
{
    int64_t n = system->n;
    *contraction = 0;
    for (*steps = 1;; ++*steps) {
        TFL_TRY(tfl_compute_scaled_residual(system, work->b, work->y, work->correction, nullptr));
        TFL_TRY(tfl_solve_scaled_vector(system, work->column, work->correction, work->correction));
        long double norm = tfl_compute_vector_norm(work->correction, nullptr, n);
        bool has_converged = norm <= tfl_bound_rounding_error(system->type, n) *
                                         tfl_compute_vector_norm(work->y, nullptr, n);
        if (!has_converged && !(norm / previous_norm <= MAX_CONTRACTION)) {
            *contraction = INFINITY;
            return TFL_OK;
        }
        for (int64_t i = 0; i < n; i++) {
            work->y.re[i] += work->correction.re[i];
            work->y.im[i] += work->correction.im[i];
        }
        if (has_converged)
            return TFL_OK;
        *contraction = fmax(*contraction, (double)(norm / previous_norm));
        previous_norm = norm;
    }
}

tfl_status tfl_measure_contraction(const struct tfl_system *system, double *contraction)
{
    [[gnu::cleanup(free_workspace)]] struct workspace work = {};
    TFL_TRY(create_workspace(system, &work));
    for (int64_t i = 0; i < system->n; i++)
        work.b.re[i] = tfl_random_real(PROBE_SEED, i);
    TFL_TRY(tfl_solve_scaled_vector(system, work.column, work.b, work.y));
    return refine_vector(system, &work, tfl_compute_vector_norm(work.y, nullptr, system->n),
                         contraction, &(int){0});
}

bool tfl_should_refine_extended(const struct tfl_system *system, int64_t nrhs)
{
    /* Each column takes several passes over A of its own, which must not outweigh the solve. */
    constexpr int MAX_COLUMN_COUNT = 4;
    constexpr double MAX_ENTRY_COUNT = 0x1p20;
    double entry_count = (double)system->n * (double)system->n * (double)nrhs;
    return (system->is_nearly_singular || system->needs_extra_precision) &&
           (nrhs <= MAX_COLUMN_COUNT || entry_count <= MAX_ENTRY_COUNT);
}

tfl_status tfl_refine_extended(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x)
{
    [[gnu::cleanup(free_workspace)]] struct workspace work = {};
    TFL_TRY(create_workspace(system, &work));
    const struct tfl_scaling *unknowns = tfl_get_unknown_scaling(system);
    int64_t n = system->n;
    double max_contraction = system->contraction;
    int max_steps = 0;
    for (int64_t j = 0; j < tfl_matrix_cols(x); j++) {
        tfl_column_get(b, j, work.b.re, work.b.im);
        tfl_column_get(x, j, work.y.re, work.y.im);
        /* With a norm of y near 1, no residual leaves the range of A's type. */
        int exponent = 0;
        (void)frexpl(tfl_compute_vector_norm(work.y, unknowns->reciprocal_scales, n), &exponent);
        scale_vector(work.b, ldexpl(1, -exponent), tfl_get_equation_scaling(system)->scales, n);
        scale_vector(work.y, ldexpl(1, -exponent), unknowns->reciprocal_scales, n);
        double contraction = NAN;
        int steps = 0;
        TFL_TRY(refine_vector(system, &work, INFINITY, &contraction, &steps));
        max_contraction = fmax(max_contraction, contraction);
        max_steps = steps > max_steps ? steps : max_steps;
        scale_vector(work.y, ldexpl(1, exponent), unknowns->scales, n);
        if (isfinite(contraction))
            tfl_column_set(x, j, work.y.re, work.y.im);
    }
    system->report.refinement_steps += max_steps;
    /* The corrections that were not made form a geometric series. */
    system->refined_error =
        tfl_bound_condition(1, max_contraction) * tfl_bound_rounding_error(system->type, n);
    return TFL_OK;
}
