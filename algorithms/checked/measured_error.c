/* A statistical bound on the forward error, for a solution whose normwise bound proves nothing.
 *
 * With E = X - op(A)^-1 B and random weights w, E w follows from one residual in doubled precision
 * and one solve. If an entry of E is e, that row of E w is below e / MARGIN with a probability of
 * at most 1 / MARGIN.
 *
 * Rounding may absorb a term that is negligible in the scaled system, but decides an unknown with a
 * large scale. So if the unknowns' scales differ, further solves add the effect of random
 * perturbations as large as the rounding errors of each equation. */
#include "algorithms/checked/random.h"
#include "algorithms/checked/system.h"

constexpr int SAMPLE_COUNT = 6;
constexpr double MARGIN = 8;
constexpr uint64_t WEIGHT_SEED = 0x3c6ef372fe94f82b;
constexpr uint64_t PERTURBATION_SEED = 0xa54ff53a5f1d36f1;

enum vector_index : int { ZERO, WEIGHTS, Y_HIGH, Y_LOW, B_HIGH, B_LOW, VECTOR_COUNT };

struct sampler {
    const struct tfl_system *system;
    tfl_matrix *b, *x, *column;
    const double *col_scales; /* bring the norm of each column of X near 1 */
    struct tfl_vector vectors[VECTOR_COUNT];
    /* Bounds on each equation's rounding errors: in one pass, and in the whole sample. Both are
     * nullptr if the unknowns have one scale. */
    double *pass_errors, *rounding_errors;
};

/* For a single-precision A, a second part only tells whether the first is exact. */
static int count_parts(const struct sampler *sampler)
{
    return tfl_is_single(sampler->system->type) && !sampler->rounding_errors ? 1 : 2;
}

/* Adds the errors of the last pass, and those of rounding its `result` to double. */
static void add_pass_errors(const struct sampler *sampler, struct tfl_vector result)
{
    for (int64_t i = 0; sampler->rounding_errors && i < sampler->system->n; i++)
        sampler->rounding_errors[i] +=
            sampler->pass_errors[i] + DBL_EPSILON * (fabs(result.re[i]) + fabs(result.im[i]));
}

/* Sets parts[0] + parts[1] to minus the weighted sum of the matrix's scaled columns. A null matrix
 * stands for I. `errors` is as in tfl_compute_extended_residual. */
static tfl_status combine_columns(const struct sampler *sampler, tfl_matrix *matrix,
                                  const double *row_scales, const struct tfl_vector *parts,
                                  double *errors)
{
    struct tfl_vector weights = sampler->vectors[WEIGHTS];
    if (!matrix) {
        for (int64_t i = 0; i < sampler->system->n; i++) {
            parts[0].re[i] = -row_scales[i] * sampler->col_scales[i] * weights.re[i];
            parts[0].im[i] = parts[1].re[i] = parts[1].im[i] = 0;
        }
        return TFL_OK;
    }
    struct tfl_vector_equation equation = {.queue = sampler->system->queue,
                                           .a = matrix,
                                           .row_scales = row_scales,
                                           .col_scales = sampler->col_scales,
                                           .b = sampler->vectors[ZERO],
                                           .x = weights,
                                           .stride = 1};
    for (int part = 0; part < count_parts(sampler); part++) {
        TFL_TRY(tfl_compute_extended_residual(&equation, parts[part], errors));
        equation.r = parts[part];
    }
    return TFL_OK;
}

/* Overwrites the vector B_HIGH with the residual of the weighted sums, in the scaled system. */
static tfl_status compute_residual(const struct sampler *sampler)
{
    const struct tfl_system *system = sampler->system;
    const struct tfl_vector *y = &sampler->vectors[Y_HIGH], *b = &sampler->vectors[B_HIGH];
    TFL_TRY(combine_columns(sampler, sampler->x, tfl_get_unknown_scaling(system)->reciprocal_scales,
                            y, nullptr));
    TFL_TRY(combine_columns(sampler, sampler->b, tfl_get_equation_scaling(system)->scales, b,
                            sampler->pass_errors));
    if (sampler->rounding_errors)
        memset(sampler->rounding_errors, 0, (size_t)system->n * sizeof(double));
    if (sampler->b)
        add_pass_errors(sampler, b[1]);
    for (int part = 0; part < count_parts(sampler); part++) {
        TFL_TRY(
            tfl_compute_scaled_residual(system, b[part], y[part], b[part], sampler->pass_errors));
        add_pass_errors(sampler, b[part]);
    }
    for (int64_t i = 0; i < system->n; i++) {
        b[0].re[i] += b[1].re[i];
        b[0].im[i] += b[1].im[i];
    }
    return TFL_OK;
}

/* Multiplies `r` by `scale`, a power of two that this chooses, and solves for it into Y_HIGH.
 * Stores the infinity norm of the unscaled solution, or infinity, with an allowance for underflow.
 */
static tfl_status measure_solution(const struct sampler *sampler, struct tfl_vector r,
                                   double *scale, long double *norm)
{
    const struct tfl_system *system = sampler->system;
    const double *unknown_scales = tfl_get_unknown_scaling(system)->scales;
    struct tfl_vector solution = sampler->vectors[Y_HIGH];
    int64_t n = system->n;
    long double r_norm = tfl_compute_vector_norm(r, nullptr, n);
    *scale = tfl_compute_scale((double)r_norm);
    for (int64_t i = 0; i < n; i++) {
        r.re[i] *= *scale;
        r.im[i] *= *scale;
    }
    TFL_TRY(tfl_solve_scaled_vector(system, sampler->column, r, solution));
    *norm = tfl_compute_vector_norm(solution, unknown_scales, n) / *scale +
            r_norm * tfl_bound_unknown_error(system, 2 * tfl_bound_underflow_error(
                                                             tfl_matrix_type(sampler->column), n));
    *norm = isnan(*norm) ? INFINITY : *norm;
    return TFL_OK;
}

/* Stores the largest change of the unknowns by random right-hand sides within `rounding_errors`. */
static tfl_status measure_perturbations(const struct sampler *sampler, long double *max_norm)
{
    struct tfl_vector r = sampler->vectors[B_HIGH];
    *max_norm = 0;
    for (int sample = 0; sample < SAMPLE_COUNT; sample++) {
        for (int64_t i = 0; i < sampler->system->n; i++) {
            r.re[i] = sampler->rounding_errors[i] *
                      tfl_random_real(PERTURBATION_SEED, i * SAMPLE_COUNT + sample);
            r.im[i] = 0;
        }
        long double norm = NAN;
        TFL_TRY(measure_solution(sampler, r, &(double){0}, &norm));
        *max_norm = fmaxl(*max_norm, norm);
    }
    return TFL_OK;
}

/* Stores the infinity norm of E w, or infinity. */
static tfl_status measure_sample(const struct sampler *sampler, long double *error)
{
    const struct tfl_system *system = sampler->system;
    struct tfl_vector r = sampler->vectors[B_HIGH];
    double scale = NAN;
    TFL_TRY(compute_residual(sampler));
    TFL_TRY(measure_solution(sampler, r, &scale, error));
    if (!sampler->rounding_errors)
        return TFL_OK;
    /* The errors of that solve are its residual. */
    TFL_TRY(
        tfl_compute_scaled_residual(system, r, sampler->vectors[Y_HIGH], r, sampler->pass_errors));
    for (int64_t i = 0; i < system->n; i++)
        sampler->rounding_errors[i] +=
            (fabs(r.re[i]) + fabs(r.im[i]) + sampler->pass_errors[i]) / scale;
    long double hidden_error = NAN;
    TFL_TRY(measure_perturbations(sampler, &hidden_error));
    *error += hidden_error;
    return TFL_OK;
}

/* Weights with few digits keep the residual of an exact solution zero. Its rounding errors are zero
 * too if each sample is one column, times a power of two. */
static void choose_weights(const struct sampler *sampler, int sample, bool is_one_column,
                           const double *x_norms)
{
    double *weights = sampler->vectors[WEIGHTS].re;
    for (int64_t j = 0; j < tfl_matrix_cols(sampler->x); j++) {
        double norm = x_norms[j] * sampler->col_scales[j];
        if (norm == 0)
            weights[j] = 0;
        else if (is_one_column)
            weights[j] = j == sample ? 2 * tfl_compute_scale(norm) : 0;
        else
            weights[j] = (float)(tfl_random_real(WEIGHT_SEED, j * SAMPLE_COUNT + sample) / norm);
    }
}

static bool has_unequal_unknown_scales(const struct tfl_system *system)
{
    const double *scales = tfl_get_unknown_scaling(system)->scales;
    for (int64_t i = 1; i < system->n; i++)
        if (scales[i] != scales[0])
            return true;
    return false;
}

tfl_status tfl_measure_forward_error(const struct tfl_system *system, tfl_matrix *b, tfl_matrix *x,
                                     const double *x_norms, double *bound)
{
    int64_t nrhs = tfl_matrix_cols(x), length = tfl_max(system->n, nrhs);
    TFL_AUTO_FREE double *col_scales =
        tfl_vectors_create(system->grid, 2 * VECTOR_COUNT + 3, length);
    if (!col_scales)
        return TFL_NO_MEMORY;
    TFL_AUTO_MATRIX tfl_matrix *column = nullptr;
    TFL_TRY(tfl_matrix_create(system->queue, tfl_matrix_type(system->factorization.factors),
                              system->n, 1, &column));
    struct sampler sampler = {system, b, x, column, .col_scales = col_scales};
    for (int64_t i = 0; i < VECTOR_COUNT; i++)
        sampler.vectors[i] = (struct tfl_vector){col_scales + (2 * i + 1) * length,
                                                 col_scales + (2 * i + 2) * length};
    if (has_unequal_unknown_scales(system)) {
        sampler.pass_errors = col_scales + (2 * VECTOR_COUNT + 1) * length;
        sampler.rounding_errors = sampler.pass_errors + length;
    }
    for (int64_t j = 0; j < nrhs; j++)
        col_scales[j] = tfl_compute_scale(x_norms[j]);

    long double max_error = 0;
    bool is_one_column = sampler.rounding_errors && nrhs <= SAMPLE_COUNT;
    for (int sample = 0; sample < (is_one_column ? nrhs : SAMPLE_COUNT); sample++) {
        choose_weights(&sampler, sample, is_one_column, x_norms);
        long double error = NAN;
        TFL_TRY(measure_sample(&sampler, &error));
        max_error = fmaxl(max_error, error);
    }
    long double underflow_error = (long double)tfl_bound_underflow_error(TFL_D, length) *
                                  (1 + tfl_find_max(col_scales, nrhs));
    *bound = (double)(MARGIN * max_error / (1 - system->contraction) +
                      tfl_bound_unknown_error(system, underflow_error)) +
             tfl_get_epsilon(system->type);
    return TFL_OK;
}
