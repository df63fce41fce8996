/* Hager's 1-norm estimator. As in Higham and Tisseur (SIAM J. Matrix Anal. Appl. 21, 2000), its
 * first iteration takes a block of start vectors, which costs less than their separate solves. */
#include "algorithms/checked/condition.h"

#include "algorithms/checked/passes.h"
#include "algorithms/checked/random.h"
#include "algorithms/checked/typical.h"
#include "runtime/base/cleanup.h"
#include "runtime/graph/queue.h"

constexpr int MAX_ITERATIONS = 5;
constexpr uint64_t START_SEED = 0x6a09e667f3bcc908;

/* A null vector such as e_i - e_j is orthogonal to the constant vector and to most sign vectors
 * that follow from it, but not to a random one. */
enum start_vector : int { START_CONSTANT, START_RANDOM, BLOCK_WIDTH };
static_assert(BLOCK_WIDTH == TFL_MAX_ESTIMATOR_COLS);

struct estimator {
    const struct tfl_linear_operator *matrix;
    tfl_matrix *block;
    double *re, *im; /* one column of the block, replicated */
};

static double get_modulus(const struct estimator *estimator, int64_t i)
{
    double re = estimator->re[i], im = estimator->im[i];
    return im == 0 ? fabs(re) : hypot(re, im);
}

static tfl_status multiply_block(const struct estimator *estimator, tfl_op op)
{
    const struct tfl_linear_operator *matrix = estimator->matrix;
    return tfl_finish_queue(matrix->queue, matrix->apply(matrix->context, op, estimator->block));
}

/* Each start vector has a 1-norm of 1. */
static void set_start_vectors(const struct estimator *estimator)
{
    int64_t n = estimator->matrix->n;
    for (int col = 0; col < BLOCK_WIDTH; col++) {
        double norm = 0;
        for (int64_t i = 0; i < n; i++) {
            estimator->re[i] = col == START_RANDOM ? tfl_random_real(START_SEED, i) : 1;
            norm += fabs(estimator->re[i]);
        }
        for (int64_t i = 0; i < n; i++)
            estimator->re[i] /= norm;
        tfl_column_set(estimator->block, col, estimator->re, nullptr);
    }
}

/* Replaces each entry of the block by its sign. Returns the largest 1-norm that a column had. */
static double replace_by_signs(const struct estimator *estimator)
{
    double max_norm = 0;
    for (int col = 0; col < tfl_matrix_cols(estimator->block); col++) {
        tfl_column_get(estimator->block, col, estimator->re, estimator->im);
        double norm = 0;
        for (int64_t i = 0; i < estimator->matrix->n; i++) {
            double modulus = get_modulus(estimator, i);
            norm += modulus;
            estimator->re[i] = modulus > 0 ? estimator->re[i] / modulus : 1;
            estimator->im[i] = modulus > 0 ? estimator->im[i] / modulus : 0;
        }
        tfl_column_set(estimator->block, col, estimator->re, estimator->im);
        max_norm = isnan(norm) ? INFINITY : fmax(max_norm, norm);
    }
    return max_norm;
}

/* Returns the largest modulus in the block of gradients, which is a lower bound on the norm of
 * column `max_index` of op(M). */
static double find_max_gradient(const struct estimator *estimator, int64_t *max_index)
{
    double max_modulus = 0;
    for (int col = 0; col < tfl_matrix_cols(estimator->block); col++) {
        tfl_column_get(estimator->block, col, estimator->re, estimator->im);
        for (int64_t i = 0; i < estimator->matrix->n; i++) {
            double modulus = get_modulus(estimator, i);
            if (isnan(modulus))
                return INFINITY;
            if (modulus > max_modulus) {
                max_modulus = modulus;
                *max_index = i;
            }
        }
    }
    return max_modulus;
}

static tfl_status estimate_norm(const struct tfl_linear_operator *matrix, tfl_op op, bool is_rough,
                                double *norm)
{
    /* A smaller increase does not justify two more products. */
    double min_gain = is_rough ? 1.5 : 1.01;
    *norm = 0;
    if (matrix->n == 0)
        return TFL_OK;
    TFL_AUTO_FREE double *column = tfl_vectors_create(matrix->queue->grid, 2, matrix->n);
    if (!column)
        return TFL_NO_MEMORY;
    TFL_AUTO_MATRIX tfl_matrix *block = nullptr;
    TFL_TRY(tfl_matrix_create(matrix->queue, matrix->type, matrix->n, BLOCK_WIDTH, &block));
    TFL_AUTO_MATRIX tfl_matrix *unit_vector = nullptr;
    TFL_TRY(tfl_matrix_create(matrix->queue, matrix->type, matrix->n, 1, &unit_vector));
    struct estimator estimator = {matrix, block, column, column + tfl_pad_length(matrix->n)};
    set_start_vectors(&estimator);
    for (int iteration = 0; iteration <= MAX_ITERATIONS; iteration++) {
        bool is_multiplied = iteration > 0 || !is_rough;
        if (is_multiplied)
            TFL_TRY(multiply_block(&estimator, op));
        double column_norm = replace_by_signs(&estimator);
        *norm = fmax(*norm, is_multiplied ? column_norm : 0);
        TFL_TRY(multiply_block(&estimator, op == TFL_NO_TRANS ? TFL_CONJ_TRANS : TFL_NO_TRANS));
        int64_t max_index = 0;
        double gradient = find_max_gradient(&estimator, &max_index);
        bool is_local_maximum = iteration > 0 && gradient <= min_gain * *norm;
        *norm = fmax(*norm, gradient);
        if (is_local_maximum || isinf(*norm))
            break;
        for (int64_t i = 0; i < matrix->n; i++)
            estimator.re[i] = i == max_index;
        estimator.block = unit_vector;
        tfl_column_set(unit_vector, 0, estimator.re, nullptr);
    }
    tfl_assume_typical_norms(block, norm, 1);
    return TFL_OK;
}

tfl_status tfl_estimate_norm(const struct tfl_linear_operator *matrix, tfl_op op, double *norm)
{
    return estimate_norm(matrix, op, false, norm);
}

tfl_status tfl_estimate_norm_roughly(const struct tfl_linear_operator *matrix, tfl_op op,
                                     double *norm)
{
    return estimate_norm(matrix, op, true, norm);
}
