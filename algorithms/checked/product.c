/* The recomputation splits A and B by exponent into three bands, each scaled to within 2^+-375,
 * and the inner dimension into short blocks. Each partial product is a checked tfl_gemm in double
 * that can neither overflow nor underflow; they are added up in long double. */
#include "algorithms/checked/product.h"

#include "algorithms/checked/passes.h"
#include "algorithms/checked/precision.h"
#include "algorithms/checked/tiled_pass.h"
#include "dist/comm/collective.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/error.h"
#include "tileflow_mpi.h"
#include "codelets/kernels/kernels.h"

#include <inttypes.h>
#include <stdatomic.h>

static_assert(LDBL_MAX_EXP >= 4 * DBL_MAX_EXP, "long double must hold alpha a b for any doubles");

constexpr int BAND_EXPONENT = 700;

/* Of the nonzero real and imaginary parts. */
struct magnitude_range {
    double min, max;
};

struct accumulator {
    tfl_queue *queue;
    const struct tfl_product *product;
    struct magnitude_range a_range, b_range;
    tfl_matrix *partial; /* has the shape of the block of C, in double */
    long double *sums;   /* this rank's elements of op(A) op(B), with interleaved parts */
    double residual;     /* the largest of a partial product */
};

/* Minima are negated, so that both extremes are maxima. */
static void update_extremes(const double *restrict values, double *restrict minima,
                            double *restrict maxima)
{
    for (int i = 0; i < TFL_CHUNK; i++) {
        minima[i] = tfl_select_max(values[i] != 0 ? -fabs(values[i]) : -DBL_MAX, minima[i]);
        maxima[i] = tfl_select_max(fabs(values[i]), maxima[i]);
    }
}

static void raise_atomically(_Atomic double *maximum, double value)
{
    double current = *maximum;
    while (value > current && !atomic_compare_exchange_weak(maximum, &current, value))
        continue;
}

/* The context holds the negated minimum and the maximum. */
static void find_segment_range(const struct tfl_pass *pass, struct tfl_column_summary *)
{
    struct tfl_element_iterator *iterator = pass->iterator;
    double minima[TFL_CHUNK], maxima[TFL_CHUNK] = {};
    for (int i = 0; i < TFL_CHUNK; i++)
        minima[i] = -DBL_MAX;
    while (tfl_read_chunk(iterator)) {
        update_extremes(iterator->re, minima, maxima);
        if (tfl_is_complex(iterator->array.local.type))
            update_extremes(iterator->im, minima, maxima);
    }
    _Atomic double *extremes = pass->context;
    for (int i = 0; i < tfl_min(TFL_CHUNK, iterator->array.local.rows); i++) {
        raise_atomically(&extremes[0], minima[i]);
        raise_atomically(&extremes[1], maxima[i]);
    }
}

static tfl_status find_range(tfl_queue *queue, tfl_matrix *matrix, struct magnitude_range *range)
{
    _Atomic double local[2] = {-DBL_MAX, 0};
    struct tfl_element_iterator iterator = tfl_iterate_elements(matrix, TFL_PART_ALL);
    TFL_TRY(tfl_run_pass(queue, &(struct tfl_pass){&iterator, .visit = find_segment_range,
                                                   .context = (void *)local}));
    double extremes[2] = {local[0], local[1]};
    tfl_allreduce_max(iterator.array.grid, extremes, 2);
    *range = (struct magnitude_range){-extremes[0], extremes[1]};
    return TFL_OK;
}

struct small_entries {
    double threshold, count;
};

static void count_segment_entries(const struct tfl_pass *pass, struct tfl_column_summary *summary)
{
    double threshold = ((const struct small_entries *)pass->context)->threshold;
    int64_t count = 0;
    while (tfl_read_chunk(pass->iterator))
        for (int i = 0; i < pass->iterator->count; i++)
            count += tfl_get_lane_magnitude(pass->iterator, i) < threshold;
    summary->sum = (double)count;
}

static void add_count(void *context, int64_t, const struct tfl_column_summary *summary)
{
    ((struct small_entries *)context)->count += summary->sum;
}

/* Sets `count` to 0 if no entry is below the threshold, and else to a positive number. */
static tfl_status find_small_entries(tfl_queue *queue, tfl_matrix *matrix,
                                     struct small_entries *entries)
{
    struct tfl_element_iterator iterator = tfl_iterate_elements(matrix, TFL_PART_ALL);
    TFL_TRY(tfl_run_pass(queue, &(struct tfl_pass){&iterator, .visit = count_segment_entries,
                                                   .store = add_count, .context = entries}));
    tfl_allreduce_max(iterator.array.grid, &entries->count, 1);
    return TFL_OK;
}

static int get_band(double value)
{
    return (fabs(value) >= 0x1p350) - (fabs(value) < 0x1p-350);
}

/* Creates a copy of `source` in `type` that has only the values of `band`, scaled towards 1. */
static tfl_status extract_band(tfl_queue *queue, tfl_matrix *source, tfl_type type, int band,
                               tfl_matrix **copy)
{
    TFL_TRY(tfl_matrix_create(queue, type, tfl_matrix_rows(source), tfl_matrix_cols(source), copy));
    TFL_TRY(tfl_copy_and_wait(queue, TFL_NO_TRANS, source, *copy));
    double scale = ldexp(1, -band * BAND_EXPONENT);
    struct tfl_element_iterator iterator = tfl_iterate_elements(*copy, TFL_PART_ALL);
    while (tfl_advance_column(&iterator)) {
        while (tfl_read_chunk(&iterator)) {
            for (int i = 0; i < iterator.count; i++) {
                iterator.re[i] *= get_band(iterator.re[i]) == band ? scale : 0;
                iterator.im[i] *= get_band(iterator.im[i]) == band ? scale : 0;
            }
            tfl_write_chunk(&iterator);
        }
    }
    return TFL_OK;
}

/* sums += 2^exponent op(a) op(b) */
static tfl_status add_partial_product(struct accumulator *accumulator, tfl_matrix *a, tfl_matrix *b,
                                      int exponent)
{
    tfl_queue *queue = accumulator->queue;
    tfl_op op_a = accumulator->product->op_a, op_b = accumulator->product->op_b;
    tfl_matrix *partial = accumulator->partial;
    TFL_TRY(tfl_finish_queue(queue,
                             tfl_gemm(queue, op_a, op_b, tfl_real(1), a, b, tfl_real(0), partial)));
    double residual = 0;
    TFL_TRY(tfl_check_gemm(queue, op_a, op_b, tfl_real(1), a, b, partial, &residual));
    accumulator->residual = fmax(accumulator->residual, residual);
    long double scale = ldexpl(1, exponent), *sum = accumulator->sums;
    struct tfl_element_iterator iterator = tfl_iterate_elements(partial, TFL_PART_ALL);
    while (tfl_advance_column(&iterator)) {
        while (tfl_read_chunk(&iterator)) {
            for (int i = 0; i < iterator.count; i++, sum += 2) {
                sum[0] += scale * iterator.re[i];
                sum[1] += scale * iterator.im[i];
            }
        }
    }
    return TFL_OK;
}

/* Adds the terms `first` to `first + count - 1` of every sum. */
static tfl_status add_block(struct accumulator *accumulator, int64_t first, int64_t count)
{
    const struct tfl_product *product = accumulator->product;
    tfl_type type = tfl_matrix_type(accumulator->partial);
    TFL_AUTO_MATRIX tfl_matrix *a = nullptr, *b = nullptr;
    TFL_TRY(tfl_select_rows(product->a, product->op_a == TFL_NO_TRANS, first, count, &a));
    TFL_TRY(tfl_select_rows(product->b, product->op_b != TFL_NO_TRANS, first, count, &b));
    struct magnitude_range a_range = accumulator->a_range, b_range = accumulator->b_range;
    for (int i = get_band(a_range.min); i <= get_band(a_range.max); i++) {
        TFL_AUTO_MATRIX tfl_matrix *a_band = nullptr;
        TFL_TRY(extract_band(accumulator->queue, a, type, i, &a_band));
        for (int j = get_band(b_range.min); j <= get_band(b_range.max); j++) {
            TFL_AUTO_MATRIX tfl_matrix *b_band = nullptr;
            TFL_TRY(extract_band(accumulator->queue, b, type, j, &b_band));
            TFL_TRY(add_partial_product(accumulator, a_band, b_band, (i + j) * BAND_EXPONENT));
        }
    }
    return TFL_OK;
}

static void store_scaled_sums(tfl_scalar alpha, const long double *sum, tfl_matrix *c)
{
    struct tfl_element_iterator iterator = tfl_iterate_elements(c, TFL_PART_ALL);
    while (tfl_advance_column(&iterator)) {
        while (tfl_advance_chunk(&iterator)) {
            for (int i = 0; i < iterator.count; i++, sum += 2) {
                iterator.re[i] = (double)(alpha.re * sum[0] - alpha.im * sum[1]);
                iterator.im[i] = (double)(alpha.re * sum[1] + alpha.im * sum[0]);
            }
            tfl_write_chunk(&iterator);
        }
    }
}

/* `accumulator` has the queue, the ranges and the residual so far. */
static tfl_status recompute_block(struct accumulator *accumulator,
                                  const struct tfl_product *product, int64_t k)
{
    tfl_queue *queue = accumulator->queue;
    TFL_AUTO_MATRIX tfl_matrix *partial = nullptr;
    TFL_TRY(tfl_matrix_create(queue, tfl_is_complex(tfl_matrix_type(product->c)) ? TFL_Z : TFL_D,
                              tfl_matrix_rows(product->c), tfl_matrix_cols(product->c), &partial));
    struct tfl_array c = tfl_matrix_array(partial);
    TFL_AUTO_FREE long double *sums = (long double *)tfl_vectors_create(
        c.grid, 2 * sizeof *sums / sizeof(double), c.local.rows * c.local.cols);
    if (!sums)
        return TFL_NO_MEMORY;
    accumulator->product = product;
    accumulator->partial = partial;
    accumulator->sums = sums;
    for (int64_t first = 0; first < k; first += TFL_MAX_SAFE_SUM_LENGTH)
        TFL_TRY(add_block(accumulator, first, tfl_min(TFL_MAX_SAFE_SUM_LENGTH, k - first)));
    store_scaled_sums(product->alpha, sums, partial);
    return tfl_copy_and_wait(queue, TFL_NO_TRANS, partial, product->c);
}

/* Works on one block of C at a time, so that a rank's memory does not grow with the matrices. */
static tfl_status recompute_product(tfl_queue *queue, const struct tfl_product *product, int64_t k,
                                    double *residual)
{
    int64_t m = tfl_matrix_rows(product->c), n = tfl_matrix_cols(product->c);
    int64_t side = (int64_t)(384 * sqrt(tfl_queue_ranks(queue)));
    int64_t block_rows = side * side / tfl_min(side, tfl_max(tfl_max(n, k), 1));
    int64_t block_cols = side * side / tfl_min(side, tfl_max(tfl_max(m, k), 1));
    struct accumulator accumulator = {.queue = queue};
    TFL_TRY(find_range(queue, product->a, &accumulator.a_range));
    TFL_TRY(find_range(queue, product->b, &accumulator.b_range));
    for (int64_t j = 0; j < n; j += block_cols) {
        for (int64_t i = 0; i < m; i += block_rows) {
            int64_t rows = tfl_min(block_rows, m - i), cols = tfl_min(block_cols, n - j);
            TFL_AUTO_MATRIX tfl_matrix *a = nullptr, *b = nullptr, *c = nullptr;
            TFL_TRY(tfl_select_rows(product->a, product->op_a != TFL_NO_TRANS, i, rows, &a));
            TFL_TRY(tfl_select_rows(product->b, product->op_b == TFL_NO_TRANS, j, cols, &b));
            TFL_TRY(tfl_matrix_part(product->c, i, j, rows, cols, &c));
            struct tfl_product block = {product->op_a, product->op_b, product->alpha, a, b, c};
            TFL_TRY(recompute_block(&accumulator, &block, k));
        }
    }
    *residual = accumulator.residual;
    tfl_status status = tfl_check_finite(queue, product->c, TFL_PART_ALL, "C");
    if (status == TFL_BAD_ARGUMENT)
        return TFL_FAIL(TFL_CHECK_FAILED, "the check of the product failed: an entry overflows");
    return status;
}

/* The residual check compares whole rows, so it cannot detect an underflow in one small entry. */
static tfl_status detect_underflow(tfl_queue *queue, const struct tfl_product *product, int64_t k,
                                   bool *may_have_underflowed)
{
    double min_normal = tfl_get_min_normal(tfl_matrix_type(product->c));
    double alpha = fmax(fabs(product->alpha.re), fabs(product->alpha.im));
    struct small_entries entries = {.threshold = alpha * min_normal * (double)k};
    *may_have_underflowed = false;
    if (alpha >= 1)
        TFL_TRY(find_small_entries(queue, product->c, &entries));
    if (alpha == 0 || (alpha >= 1 && entries.count == 0))
        return TFL_OK;
    struct magnitude_range a_range = {}, b_range = {};
    TFL_TRY(find_range(queue, product->a, &a_range));
    TFL_TRY(find_range(queue, product->b, &b_range));
    /* The kernels may multiply the three factors of a term in any order. */
    *may_have_underflowed =
        fmin(alpha, 1) * fmin(a_range.min, 1) * fmin(b_range.min, 1) < min_normal;
    return TFL_OK;
}

tfl_status tfl_verify_product(tfl_queue *queue, const struct tfl_product *product, double *residual,
                              bool *is_recomputed)
{
    tfl_status status = tfl_check_gemm(queue, product->op_a, product->op_b, product->alpha,
                                       product->a, product->b, product->c, residual);
    if (status != TFL_OK && status != TFL_CHECK_FAILED)
        return status;
    int64_t k = tfl_array_op(tfl_matrix_array(product->a), product->op_a).cols.length;
    double max_residual =
        TFL_MAX_SAFE_SUM_LENGTH / 4.0 * tfl_get_epsilon(tfl_matrix_type(product->c));
    *is_recomputed = status != TFL_OK || *residual > max_residual;
    if (!*is_recomputed)
        TFL_TRY(detect_underflow(queue, product, k, is_recomputed));
    return *is_recomputed ? recompute_product(queue, product, k, residual) : TFL_OK;
}
