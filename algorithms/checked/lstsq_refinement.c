/* Iterative refinement of the augmented system
 *     r + T x = b
 *     T^H r   = c
 * with residuals in doubled precision. With c = 0, x is the least-squares solution; with b = 0, r
 * is the minimum-norm solution. Corrections come from the factorization T M = G of row_basis.h. */
#include "algorithms/checked/lstsq_refinement.h"

#include "algorithms/checked/extended_residual.h"
#include "algorithms/checked/passes.h"
#include "algorithms/checked/precision.h"
#include "algorithms/checked/random.h"
#include "algorithms/checked/replicated.h"
#include "algorithms/checked/row_basis.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/error.h"

constexpr int MAX_STEPS = 40;
constexpr uint64_t PROBE_STREAM = 0x1575;

struct refinement {
    tfl_queue *queue;
    struct tfl_refined_lstsq *problem;
    struct tfl_row_basis *basis;
    tfl_matrix *column; /* n x 1 */
    int parts;
    int64_t m, n;       /* vector lengths in doubles: `parts` times T's dimensions */
    double *col_scales; /* that T was multiplied by */
    /* Replicated vectors of length m, and of length n. */
    double *b, *r, *dr, *long_work;
    double *c, *x, *dx, *y, *h, *z;
};

static double find_maximum(const double *values, int64_t count)
{
    double maximum = 0;
    for (int64_t i = 0; i < count; i++)
        maximum = isnan(values[i]) ? INFINITY : tfl_select_max(fabs(values[i]), maximum);
    return maximum;
}

/* y = the entries of `vector` in the rows of the basis */
static void select_basis_rows(const struct refinement *work, const double *vector, double *y)
{
    for (int64_t i = 0; i < work->n; i++)
        y[i] = vector[work->parts * work->basis->rows[i / work->parts] + i % work->parts];
}

static struct tfl_vector get_parts(double *interleaved)
{
    return (struct tfl_vector){interleaved, interleaved + 1};
}

/* dr = b - r - T x and dx = c - T^H r */
static tfl_status compute_residuals(const struct refinement *work)
{
    struct tfl_vector_equation equation = {.queue = work->queue,
                                           .a = work->problem->tall,
                                           .op = TFL_NO_TRANS,
                                           .alpha = {1, 0},
                                           .b = get_parts(work->b),
                                           .x = get_parts(work->x),
                                           .r = get_parts(work->r),
                                           .stride = work->parts};
    TFL_TRY(tfl_compute_extended_residual(&equation, get_parts(work->dr), nullptr));
    equation.op = TFL_CONJ_TRANS;
    equation.b = get_parts(work->c);
    equation.x = get_parts(work->r);
    equation.r = (struct tfl_vector){};
    return tfl_compute_extended_residual(&equation, get_parts(work->dx), nullptr);
}

/* Replaces the residuals in dr and dx with the corrections. */
static tfl_status solve_for_corrections(const struct refinement *work)
{
    const struct tfl_row_basis *basis = work->basis;
    /* dr -= G y zeroes the basis rows, so that no heavy row's residual enters a sum. */
    select_basis_rows(work, work->dr, work->y);
    TFL_TRY(tfl_multiply_vector(work->queue, basis->coordinates, TFL_NO_TRANS, work->y,
                                work->long_work));
    for (int64_t i = 0; i < work->m; i++)
        work->dr[i] = tfl_subtract_or_flush(work->dr[i], work->long_work[i]);
    /* G^H G z = G^H dr - M^H dx */
    TFL_TRY(tfl_multiply_vector(work->queue, basis->inverse, TFL_CONJ_TRANS, work->dx, work->h));
    TFL_TRY(
        tfl_multiply_vector(work->queue, basis->coordinates, TFL_CONJ_TRANS, work->dr, work->z));
    for (int64_t i = 0; i < work->n; i++)
        work->z[i] -= work->h[i];
    tfl_scatter_vector(work->column, 0, work->z);
    TFL_TRY(tfl_finish_queue(
        work->queue, tfl_cholesky_solve(work->queue, TFL_UPPER, basis->cholesky, work->column)));
    tfl_gather_vector(work->column, TFL_NO_TRANS, 0, work->z);
    /* dr -= G z and dx = M (y + z) */
    TFL_TRY(tfl_multiply_vector(work->queue, basis->coordinates, TFL_NO_TRANS, work->z,
                                work->long_work));
    for (int64_t i = 0; i < work->m; i++)
        work->dr[i] -= work->long_work[i];
    for (int64_t i = 0; i < work->n; i++)
        work->y[i] += work->z[i];
    TFL_TRY(tfl_multiply_vector(work->queue, basis->inverse, TFL_NO_TRANS, work->y, work->dx));
    return TFL_OK;
}

static tfl_status refine_once(const struct refinement *work)
{
    TFL_TRY(compute_residuals(work));
    TFL_TRY(solve_for_corrections(work));
    for (int64_t i = 0; i < work->m; i++)
        work->r[i] += work->dr[i];
    for (int64_t i = 0; i < work->n; i++)
        work->x[i] += work->dx[i];
    return TFL_OK;
}

/* Within a relative distance d of a singular matrix, entry by entry, rho(|B^-1| |B|) >= 1 / d. No
 * scaling of rows or columns changes rho, and each step of the power method bounds it above. */
static tfl_status estimate_basis_rcond(const struct refinement *work)
{
    double condition = INFINITY;
    for (int64_t i = 0; i < work->n; i++)
        work->x[i] = 1;
    for (int step = 0; step < 4 && !(condition < 100); step++) {
        TFL_TRY(tfl_multiply_magnitudes(work->queue, work->problem->tall, TFL_NO_TRANS, work->x,
                                        work->long_work));
        select_basis_rows(work, work->long_work, work->y);
        TFL_TRY(tfl_multiply_magnitudes(work->queue, work->basis->inverse, TFL_NO_TRANS, work->y,
                                        work->z));
        double maximum = find_maximum(work->z, work->n);
        for (int64_t i = 0; i < work->n; i++) {
            work->h[i] = work->z[i] / work->x[i];
            work->x[i] = work->z[i] / maximum;
        }
        condition = fmin(condition, find_maximum(work->h, work->n));
    }
    work->problem->rcond = 1 / condition;
    return TFL_OK;
}

/* With b = c = 0, refinement takes a random x to 0, except for a component in T's null space. */
static tfl_status check_convergence(const struct refinement *work)
{
    for (int64_t i = 0; i < work->n; i++)
        work->x[i] = tfl_random_real(PROBE_STREAM, i);
    for (int step = 0; step < MAX_STEPS; step++) {
        TFL_TRY(refine_once(work));
        if (find_maximum(work->x, work->n) < 0x1p-36)
            return TFL_OK;
    }
    return TFL_FAIL(TFL_SINGULAR, "A is rank deficient to working precision: refinement does not "
                                  "converge on a random solution");
}

/* The largest magnitude in the solution's part of the pair (r, x), with T's scaling undone. */
static long double measure_solution(const struct refinement *work, const double *r, const double *x)
{
    if (work->problem->is_minimum_norm)
        return find_maximum(r, work->m);
    long double maximum = 0;
    for (int64_t i = 0; i < work->n; i++)
        maximum =
            fmaxl(maximum, find_maximum(&x[i], 1) * (long double)work->col_scales[i / work->parts]);
    return maximum;
}

/* The error that rounding in the residuals may hide from the corrections. Overwrites dr and dx. */
static tfl_status bound_residual_noise(const struct refinement *work, long double *noise)
{
    tfl_matrix *tall = work->problem->tall, *inverse = work->basis->inverse;
    TFL_TRY(tfl_multiply_magnitudes(work->queue, tall, TFL_CONJ_TRANS, work->r, work->y));
    TFL_TRY(tfl_multiply_magnitudes(work->queue, inverse, TFL_CONJ_TRANS, work->y, work->h));
    TFL_TRY(tfl_multiply_magnitudes(work->queue, tall, TFL_NO_TRANS, work->x, work->dr));
    if (work->problem->is_minimum_norm) {
        for (int64_t i = 0; i < work->n; i++)
            work->dr[work->parts * work->basis->rows[i / work->parts] + i % work->parts] =
                work->h[i];
    } else {
        select_basis_rows(work, work->dr, work->y);
        for (int64_t i = 0; i < work->n; i++)
            work->h[i] += work->y[i];
        TFL_TRY(tfl_multiply_magnitudes(work->queue, inverse, TFL_NO_TRANS, work->h, work->dx));
    }
    *noise = 4 * DBL_EPSILON * DBL_EPSILON * measure_solution(work, work->dr, work->dx);
    return TFL_OK;
}

/* The binary exponent of the scale of entry i of a right-hand side, and of a solution. */
static int get_rhs_exponent(const struct refinement *work, int64_t i)
{
    return work->problem->is_minimum_norm ? ilogb(work->col_scales[i / work->parts]) : 0;
}

static int get_solution_exponent(const struct refinement *work, int64_t i)
{
    return work->problem->is_minimum_norm ? 0 : ilogb(work->col_scales[i / work->parts]);
}

/* Loads column `col` of B, divided by 2^exponent so that the solution is of order 1. */
static int load_rhs(const struct refinement *work, int64_t col)
{
    const struct tfl_refined_lstsq *problem = work->problem;
    double *rhs = problem->is_minimum_norm ? work->c : work->b;
    int64_t length = problem->is_minimum_norm ? work->n : work->m;
    tfl_gather_vector(problem->b, TFL_NO_TRANS, col, rhs);
    long double maximum = 0;
    for (int64_t i = 0; i < length; i++) {
        long double scale =
            (problem->is_minimum_norm ? work->col_scales : problem->row_scales)[i / work->parts];
        long double magnitude = scale * fabs(rhs[i]);
        maximum = magnitude > maximum ? magnitude : maximum;
    }
    int exponent = maximum > 0 ? ilogbl(maximum) : 0;
    for (int64_t i = 0; i < length; i++)
        rhs[i] = ldexp(rhs[i], get_rhs_exponent(work, i) - exponent);
    memset(work->r, 0, (size_t)work->m * sizeof *work->r);
    memset(work->x, 0, (size_t)work->n * sizeof *work->x);
    return exponent;
}

static tfl_status solve_column(const struct refinement *work, int64_t col)
{
    struct tfl_refined_lstsq *problem = work->problem;
    double epsilon = tfl_get_epsilon(problem->data_type);
    int exponent = load_rhs(work, col), step = 0;
    /* One correction may be small by chance, so `error` is the larger of the last two. */
    long double correction = INFINITY, error = INFINITY, older_error = INFINITY, norm = 0;
    for (; step < MAX_STEPS && !(error <= epsilon * norm); step++) {
        TFL_TRY(refine_once(work));
        long double previous = correction;
        correction = measure_solution(work, work->dr, work->dx);
        error = fmaxl(correction, previous);
        norm = measure_solution(work, work->r, work->x);
        if (step > 4 && step % 2 && !(error < older_error / 2))
            break;
        older_error = step % 2 ? error : older_error;
    }
    long double noise = NAN;
    TFL_TRY(bound_residual_noise(work, &noise));
    error = 8 * error + noise;
    if (norm > 0)
        error += 2 * epsilon * norm + ldexpl(tfl_get_min_subnormal(problem->data_type), -exponent);
    /* An exact 0 that needs no correction has no relative error. */
    double bound = norm == 0 && correction == 0 ? 0 : (double)(error / norm);
    problem->error_bound = fmax(problem->error_bound, isnan(bound) ? INFINITY : bound);
    problem->refinement_steps = (int)tfl_max(problem->refinement_steps, step - 1);

    double *solution = problem->is_minimum_norm ? work->r : work->x;
    for (int64_t i = 0; i < (problem->is_minimum_norm ? work->m : work->n); i++)
        solution[i] = ldexp(solution[i], get_solution_exponent(work, i) + exponent);
    tfl_scatter_vector(problem->x, col, solution);
    return TFL_OK;
}

/* Scales T's columns as if its rows were equilibrated, and factors it. The smallest pivot is then
 * scaled to 1, which centres the range from a heavy row's entries to its residual. */
static tfl_status scale_and_factor(const struct refinement *work)
{
    tfl_matrix *tall = work->problem->tall;
    int64_t m = tfl_matrix_rows(tall), n = tfl_matrix_cols(tall);
    double *row_scales = work->problem->row_scales, *col_scales = work->col_scales;
    TFL_TRY(tfl_compute_column_maxima(work->queue, tall, row_scales, 0, col_scales));
    double min_row_scale = INFINITY;
    for (int64_t i = 0; i < m; i++)
        min_row_scale = fmin(min_row_scale, row_scales[i]);
    /* The heaviest row goes to 2^500, or as near as the scales' range allows. */
    double factor = fmin(0x1p500 * min_row_scale, 0x1p1000);
    for (int64_t j = 0; j < n; j++)
        col_scales[j] = fmin(tfl_compute_scale(col_scales[j]) * factor, 0x1p1022);
    TFL_TRY(tfl_rescale(work->queue, tall, nullptr, col_scales));
    TFL_TRY(tfl_factor_row_basis(work->queue, tall, work->basis));

    double shift = fmin(fmin(tfl_compute_scale(work->basis->min_pivot), 0x1p500),
                        0x1p1022 / tfl_find_max(col_scales, n));
    shift = fmax(shift, DBL_MIN / factor);
    for (int64_t j = 0; j < n; j++) {
        col_scales[j] *= shift;
        work->y[j] = shift;
        work->z[j] = 1 / shift;
    }
    /* From here on, the reciprocal magnitudes of the scaled rows, with light ones counted as 1. */
    for (int64_t i = 0; i < m; i++)
        row_scales[i] = fmin(row_scales[i] / (factor * shift), 1);
    TFL_TRY(tfl_rescale(work->queue, tall, nullptr, work->y));
    return tfl_rescale(work->queue, work->basis->inverse, nullptr, work->z);
}

tfl_status tfl_solve_refined_lstsq(tfl_queue *queue, struct tfl_refined_lstsq *problem)
{
    tfl_matrix *tall = problem->tall;
    int parts = tfl_count_parts(tall);
    int64_t order = tfl_matrix_cols(tall), m = parts * tfl_matrix_rows(tall), n = parts * order;
    TFL_AUTO_MATRIX tfl_matrix *column = nullptr;
    TFL_TRY(tfl_matrix_create(queue, tfl_matrix_type(tall), order, 1, &column));
    TFL_AUTO_FREE double *vectors = tfl_vectors_create(tfl_matrix_grid(tall), 1, 4 * m + 7 * n);
    if (!vectors)
        return TFL_NO_MEMORY;
    TFL_AUTO_ROW_BASIS struct tfl_row_basis basis = {};
    struct refinement work = {queue, problem, &basis, column, parts, m, n, .col_scales = vectors};
    double **members[] = {&work.c, &work.x, &work.dx, &work.y,  &work.h,
                          &work.z, &work.b, &work.r,  &work.dr, &work.long_work};
    for (int i = 0; i < 10; i++)
        *members[i] = vectors + (i < 6 ? (i + 1) * n : 7 * n + (i - 6) * m);

    TFL_TRY(scale_and_factor(&work));
    TFL_TRY(estimate_basis_rcond(&work));
    double min_rcond = tfl_bound_rounding_error(problem->data_type, order);
    if (problem->rcond < min_rcond)
        return TFL_FAIL(TFL_SINGULAR,
                        "A is rank deficient to working precision: its componentwise reciprocal "
                        "condition number is %.1e, below %.1e",
                        problem->rcond, min_rcond);
    TFL_TRY(check_convergence(&work));
    for (int64_t col = 0; col < tfl_matrix_cols(problem->b); col++)
        TFL_TRY(solve_column(&work, col));
    return TFL_OK;
}
