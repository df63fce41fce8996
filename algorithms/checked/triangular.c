/* The componentwise bound of ?trrfs. With M x = alpha b for one solution vector, and residual r,
 * |x - exact| <= |M^-1| |r|. That does not depend on how the rows of M are scaled. */
#include "algorithms/checked/triangular.h"

#include "algorithms/checked/condition.h"
#include "algorithms/checked/extended_residual.h"
#include "algorithms/checked/passes.h"
#include "algorithms/checked/precision.h"
#include "dist/comm/collective.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/error.h"

/* The operator M^-1 diag(weights) scale. The scale is a power of two that keeps the solves in
 * range; its value does not change the operator, since the weights are divided by it. */
struct weighted_inverse {
    const struct tfl_triangular_system *system;
    int64_t n;
    bool is_transposed; /* |M| is |A|^T */
    double *weights;
    double *scales;        /* n copies of the scale */
    double central_scale;  /* the square root of the size of A; suits badly scaled equations */
    double smallest_scale; /* the smallest diagonal entry; suits badly scaled unknowns */
};

static void choose_scales(struct weighted_inverse *inverse)
{
    const struct tfl_triangular_system *system = inverse->system;
    struct tfl_element_iterator iterator =
        tfl_iterate_elements(system->a, tfl_triangle_part(TFL_LOWER, system->diagonal));
    double extremes[2] = {-DBL_MAX, -DBL_MAX}; /* of the diagonal's exponents: max and -min */
    while (tfl_advance_column(&iterator)) {
        if (!tfl_read_diagonal_chunk(&iterator))
            continue;
        double exponent = logb(fmax(fabs(iterator.re[0]), fabs(iterator.im[0])));
        extremes[0] = fmax(extremes[0], exponent);
        extremes[1] = fmax(extremes[1], -exponent);
    }
    tfl_allreduce_max(iterator.array.grid, extremes, 2);
    inverse->central_scale = exp2(round((extremes[0] - extremes[1]) / 4));
    inverse->smallest_scale =
        fmax(exp2(-extremes[1]), tfl_get_min_normal(iterator.array.local.type));
}

static void set_scale(const struct weighted_inverse *inverse, double scale)
{
    for (int64_t i = 0; i < inverse->n; i++)
        inverse->scales[i] = scale;
}

static tfl_status apply_weighted_inverse(const void *context, tfl_op op, tfl_matrix *x)
{
    const struct weighted_inverse *inverse = context;
    const struct tfl_triangular_system *system = inverse->system;
    bool is_adjoint = op != TFL_NO_TRANS;
    tfl_op a_op = is_adjoint == inverse->is_transposed ? TFL_NO_TRANS : TFL_CONJ_TRANS;
    TFL_TRY(
        tfl_rescale(system->queue, x, is_adjoint ? inverse->scales : inverse->weights, nullptr));
    TFL_TRY(tfl_finish_queue(system->queue,
                             tfl_trsm(system->queue, TFL_LEFT, system->triangle, a_op,
                                      system->diagonal, (tfl_scalar){1, 0}, system->a, x)));
    return tfl_rescale(system->queue, x, is_adjoint ? inverse->weights : inverse->scales, nullptr);
}

/* Bounds the relative error for a residual of at most `unit` times weights * scale * max |x|. */
static tfl_status estimate_error(const struct weighted_inverse *inverse, double unit, double *bound)
{
    tfl_type type = tfl_matrix_type(inverse->system->a);
    struct tfl_linear_operator matrix = {inverse->system->queue, type, inverse->n,
                                         apply_weighted_inverse, inverse};
    TFL_TRY(tfl_estimate_norm(&matrix, TFL_CONJ_TRANS, bound));
    *bound = TFL_ESTIMATE_MARGIN * unit * *bound + tfl_get_epsilon(type);
    return TFL_OK;
}

/* Substitution gives |r| <= rounding |M| |x|. One estimate serves all solution vectors, with the
 * largest |x_i| / max |x| of any of them in place of |x_i|. */
static tfl_status bound_a_priori(const struct weighted_inverse *inverse, double *bound)
{
    const struct tfl_triangular_system *system = inverse->system;
    bool is_left = system->side == TFL_LEFT;
    tfl_type type = tfl_matrix_type(system->a);
    int64_t n = inverse->n,
            nrhs = is_left ? tfl_matrix_cols(system->x) : tfl_matrix_rows(system->x);
    TFL_AUTO_FREE double *x_norms = tfl_vectors_create(tfl_matrix_grid(system->a), 1, 2 * nrhs + n);
    if (!x_norms)
        return TFL_NO_MEMORY;
    double *b_norms = x_norms + nrhs, *envelope = b_norms + nrhs, min_norm = INFINITY;
    TFL_TRY(tfl_reduce_magnitudes(system->queue, system->x, TFL_PART_ALL, is_left, TFL_MAX, nullptr,
                                  x_norms));
    TFL_TRY(tfl_reduce_magnitudes(system->queue, system->b, TFL_PART_ALL, is_left, TFL_MAX, nullptr,
                                  b_norms));
    double *reciprocal_norms = x_norms;
    for (int64_t j = 0; j < nrhs; j++) {
        if (b_norms[j] > 0 && (system->alpha.re != 0 || system->alpha.im != 0))
            min_norm = fmin(min_norm, x_norms[j]);
        reciprocal_norms[j] = fmin(1 / x_norms[j], DBL_MAX);
    }
    /* Either all of X underflowed in some vector, or every vector is exactly zero. */
    *bound = min_norm == 0 ? INFINITY : 0;
    if (min_norm == 0 || isinf(min_norm))
        return TFL_OK;
    TFL_TRY(tfl_reduce_magnitudes(system->queue, system->x, TFL_PART_ALL, !is_left, TFL_MAX,
                                  reciprocal_norms, envelope));

    /* Underflow adds an absolute error to each unknown, and to each product in an equation. */
    double unit = 2 * tfl_bound_rounding_error(type, n), scale = inverse->central_scale;
    set_scale(inverse, scale);
    long double underflow = (long double)tfl_get_min_subnormal(type) / min_norm / unit;
    for (int64_t i = 0; i < n; i++)
        envelope[i] =
            fmax((double)((envelope[i] + underflow + DBL_TRUE_MIN) / scale), DBL_TRUE_MIN);
    TFL_TRY(tfl_reduce_magnitudes(system->queue, system->a,
                                  tfl_triangle_part(system->triangle, system->diagonal),
                                  inverse->is_transposed, TFL_SUM, envelope, inverse->weights));
    for (int64_t i = 0; i < n; i++)
        inverse->weights[i] += (double)(2 * (long double)n * underflow / scale);
    return estimate_error(inverse, unit, bound);
}

/* Gets column `index` of the matrix on the left side, and its row, under `row_op`, on the right. */
static tfl_status get_vector(const struct weighted_inverse *inverse, tfl_matrix *matrix,
                             int64_t index, tfl_op row_op, struct tfl_vector vector)
{
    tfl_queue *queue = inverse->system->queue;
    TFL_AUTO_MATRIX tfl_matrix *row = nullptr;
    TFL_AUTO_MATRIX tfl_matrix *column = nullptr;
    if (inverse->system->side == TFL_RIGHT) {
        TFL_TRY(tfl_matrix_part(matrix, index, 0, 1, inverse->n, &row));
        TFL_TRY(tfl_matrix_create(queue, tfl_matrix_type(matrix), inverse->n, 1, &column));
        TFL_TRY(tfl_copy_and_wait(queue, row_op, row, column));
    }
    tfl_column_get(column ? column : matrix, column ? 0 : index, vector.re, vector.im);
    return TFL_OK;
}

/* From the actual residual of one solution vector, in doubled precision. */
static tfl_status bound_a_posteriori(const struct weighted_inverse *inverse, int64_t index,
                                     double *bound)
{
    const struct tfl_triangular_system *system = inverse->system;
    int64_t n = inverse->n;
    TFL_AUTO_FREE double *vectors = tfl_vectors_create(tfl_matrix_grid(system->a), 7, n);
    if (!vectors)
        return TFL_NO_MEMORY;
    struct tfl_vector b = {vectors, vectors + n}, x = {vectors + 2 * n, vectors + 3 * n};
    struct tfl_vector r = {vectors + 4 * n, vectors + 5 * n};
    tfl_type type = tfl_matrix_type(system->a);
    tfl_scalar alpha = system->alpha;
    /* On the right side, x op(A) = alpha b is transposed, or conjugate-transposed for A^H. */
    tfl_op op = system->op, row_op = op == TFL_CONJ_TRANS ? TFL_CONJ_TRANS : TFL_TRANS;
    if (system->side == TFL_RIGHT) {
        alpha.im = op == TFL_CONJ_TRANS ? -alpha.im : alpha.im;
        op = op == TFL_NO_TRANS ? TFL_TRANS : TFL_NO_TRANS;
    }
    TFL_TRY(get_vector(inverse, system->b, index, row_op, b));
    TFL_TRY(get_vector(inverse, system->x, index, row_op, x));
    double x_norm = 0, b_norm = 0;
    for (int64_t i = 0; i < n; i++) {
        x_norm = fmax(x_norm, fabs(x.re[i]) + fabs(x.im[i]));
        b_norm = fmax(b_norm, fabs(b.re[i]) + fabs(b.im[i]));
    }
    *bound = b_norm == 0 ? 0 : INFINITY;
    if (x_norm == 0)
        return TFL_OK;

    double scale = inverse->central_scale, *errors = vectors + 6 * n;
    set_scale(inverse, 1 / scale);
    struct tfl_vector_equation equation = {
        .queue = system->queue,
        .a = system->a,
        .part = tfl_triangle_part(system->triangle, system->diagonal),
        .op = op,
        .row_scales = inverse->scales,
        .alpha = {alpha.re / scale, alpha.im / scale},
        .b = b,
        .x = x,
        .stride = 1};
    TFL_TRY(tfl_compute_extended_residual(&equation, r, errors));
    long double underflow = 4 * (long double)n * DBL_TRUE_MIN * (1.0L + x_norm + b_norm);
    *bound = INFINITY;
    for (int attempt = 0; attempt < 2 && isinf(*bound); attempt++) {
        set_scale(inverse, attempt == 0 ? scale : inverse->smallest_scale);
        for (int64_t i = 0; i < n; i++) {
            long double residual = (fabs(r.re[i]) + fabs(r.im[i]) + errors[i] + underflow) * scale;
            inverse->weights[i] =
                (double)(residual / inverse->scales[i] / x_norm / tfl_get_epsilon(type));
        }
        TFL_TRY(estimate_error(inverse, tfl_get_epsilon(type), bound));
    }
    return TFL_OK;
}

tfl_status tfl_bound_trsm_error(const struct tfl_triangular_system *system, double *bound)
{
    int64_t n = tfl_matrix_rows(system->a);
    TFL_AUTO_FREE double *vectors = tfl_vectors_create(tfl_matrix_grid(system->a), 2, n);
    if (!vectors)
        return TFL_NO_MEMORY;
    bool is_left = system->side == TFL_LEFT;
    struct weighted_inverse inverse = {system, n, (system->op != TFL_NO_TRANS) == is_left,
                                       .weights = vectors, .scales = vectors + n};
    choose_scales(&inverse);
    TFL_TRY(bound_a_priori(&inverse, bound));
    if (*bound < 1)
        return TFL_OK;

    /* The actual rounding errors may be much smaller, or zero. */
    double max_bound = 0;
    int64_t nrhs = is_left ? tfl_matrix_cols(system->x) : tfl_matrix_rows(system->x);
    for (int64_t j = 0; j < nrhs && max_bound < 1; j++) {
        double vector_bound = NAN;
        TFL_TRY(bound_a_posteriori(&inverse, j, &vector_bound));
        max_bound = fmax(max_bound, vector_bound);
    }
    if (max_bound < 1)
        *bound = max_bound;
    return TFL_OK;
}
