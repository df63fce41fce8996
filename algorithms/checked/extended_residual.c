/* The compensated dot product of Ogita, Rump and Oishi (SIAM J. Sci. Comput. 26, 2005). */
#include "algorithms/checked/extended_residual.h"

#include "algorithms/checked/tiled_pass.h"
#include "algorithms/checked/two_sum.h"
#include "algorithms/checked/vectors.h"
#include "algorithms/checked/widened_product.h"
#include "dist/comm/collective.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/error.h"

#include <float.h>

/* An array of sums is high + low. `low_magnitude` adds up the magnitudes of the terms of `low`. */
struct sums {
    double *high, *low, *low_magnitude;
};

struct complex_sums {
    struct sums re, im;
};

constexpr int SUM_ARRAY_COUNT = 6;

struct product {
    const struct tfl_vector_equation *equation;
    const double *row_scales;
    struct tfl_vector x; /* with local indices, like `row_scales` and `sums` */
    struct complex_sums sums;
};

static struct complex_sums get_sums(double *arrays, int64_t stride)
{
    return (struct complex_sums){{arrays, arrays + stride, arrays + 2 * stride},
                                 {arrays + 3 * stride, arrays + 4 * stride, arrays + 5 * stride}};
}

static inline void add_product(struct sums sums, int64_t i, double a, double x)
{
    double product = a * x, product_error = fma(a, x, -product);
    double sum_error = 0;
    tfl_add_compensated(&sums.high[i], &sum_error, product);
    sums.low[i] += product_error + sum_error;
    sums.low_magnitude[i] += fabs(product_error) + fabs(sum_error);
}

static void add_sum(struct sums to, int64_t i, struct sums from, int64_t j)
{
    add_product(to, i, from.high[j], 1);
    to.low[i] += from.low[j];
    to.low_magnitude[i] += from.low_magnitude[j];
}

/* Adds factor * a[i] * row_scales[i] * x[i] to sum `offset + i`, for the iterator's chunk. The sums
 * after a partial chunk may belong to another task. */
static void add_products(const struct product *product, const struct tfl_element_iterator *iterator,
                         struct sums sums, int64_t offset, double factor, const double *a,
                         const double *x)
{
    const double *row_scales = product->row_scales + iterator->row;
    for (int i = 0; i < iterator->count; i++)
        add_product(sums, offset + i, a[i] * row_scales[i] * factor, x[i]);
}

static void subtract_chunk(const struct product *product, struct tfl_element_iterator *iterator,
                           struct tfl_vector x, struct complex_sums sums, int64_t offset)
{
    const double *col_scales = product->equation->col_scales;
    double scale = col_scales ? col_scales[iterator->global_col] : 1;
    add_products(product, iterator, sums.re, offset, -scale, iterator->re, x.re);
    if (!tfl_is_complex(iterator->array.local.type))
        return;
    add_products(product, iterator, sums.im, offset, -scale, iterator->re, x.im);
    scale = product->equation->op == TFL_CONJ_TRANS ? -scale : scale;
    add_products(product, iterator, sums.re, offset, scale, iterator->im, x.im);
    add_products(product, iterator, sums.im, offset, -scale, iterator->im, x.re);
}

static void subtract_scaled_column(const struct tfl_pass *pass, struct tfl_column_summary *)
{
    const struct product *product = pass->context;
    struct tfl_element_iterator *iterator = pass->iterator;
    double re[TFL_CHUNK], im[TFL_CHUNK];
    for (int i = 0; i < TFL_CHUNK; i++) {
        re[i] = product->x.re[iterator->col];
        im[i] = product->x.im[iterator->col];
    }
    while (tfl_read_chunk(iterator))
        subtract_chunk(product, iterator, (struct tfl_vector){re, im}, product->sums,
                       iterator->row);
}

static void subtract_dot_product(const struct tfl_pass *pass, struct tfl_column_summary *)
{
    const struct product *product = pass->context;
    struct tfl_element_iterator *iterator = pass->iterator;
    double arrays[SUM_ARRAY_COUNT * TFL_CHUNK] = {};
    struct complex_sums lanes = get_sums(arrays, TFL_CHUNK);
    while (tfl_read_chunk(iterator)) {
        struct tfl_vector x = {product->x.re + iterator->row, product->x.im + iterator->row};
        subtract_chunk(product, iterator, x, lanes, 0);
    }
    for (int i = 0; i < tfl_min(TFL_CHUNK, iterator->array.local.rows); i++) {
        add_sum(product->sums.re, iterator->col, lanes.re, i);
        if (tfl_is_complex(iterator->array.local.type))
            add_sum(product->sums.im, iterator->col, lanes.im, i);
    }
}

static tfl_status subtract_local_product(struct product *product,
                                         struct tfl_element_iterator *iterator, bool needs_errors)
{
    const struct tfl_vector_equation *equation = product->equation;
    /* Plain double precision suffices for a single-precision A. */
    if (!needs_errors && equation->part == TFL_PART_ALL &&
        tfl_is_single(iterator->array.local.type))
        return tfl_compute_widened_product(
            equation->queue,
            &(struct tfl_widened_product){equation->a, equation->op, product->row_scales,
                                          equation->col_scales, product->x,
                                          .y = {product->sums.re.high, product->sums.im.high}});
    bool is_transposed = equation->op != TFL_NO_TRANS;
    return tfl_run_pass(
        equation->queue,
        &(struct tfl_pass){iterator,
                           .constraint = is_transposed ? TFL_WHOLE_COLUMNS : TFL_WHOLE_ROWS,
                           .visit = is_transposed ? subtract_dot_product : subtract_scaled_column,
                           .context = product});
}

/* Sums over the ranks. Each `high` is first rounded to a multiple of a unit that all ranks share,
 * and that is large enough for their sum to be exact. The remainder moves to `low`. */
static void allreduce_sums(const struct tfl_array *a, const struct tfl_axis *axis, struct sums sums)
{
    constexpr int64_t BATCH_SIZE = 1024;
    if (!a->grid)
        return;
    double *arrays[] = {sums.high, sums.low, sums.low_magnitude};
    for (int i = 0; i < 3; i++)
        tfl_to_global(axis, arrays[i]);
    double maxima[BATCH_SIZE], rank_count = a->rows.proc_count * a->cols.proc_count;
    for (int64_t first = 0; first < axis->length; first += BATCH_SIZE) {
        int64_t count = tfl_min(BATCH_SIZE, axis->length - first);
        for (int64_t i = 0; i < count; i++)
            maxima[i] = fabs(sums.high[first + i]);
        tfl_allreduce_max(a->grid, maxima, count);
        for (int64_t i = first; i < first + count; i++) {
            double shift = 4 * rank_count * maxima[i - first];
            double rounded = (shift + sums.high[i]) - shift;
            sums.low[i] += sums.high[i] - rounded;
            sums.low_magnitude[i] += fabs(sums.high[i] - rounded);
            sums.high[i] = rounded;
        }
    }
    for (int i = 0; i < 3; i++)
        tfl_allreduce_sum(a->grid, arrays[i], axis->length);
}

/* Copies the entries of `global` at this rank's indices of `axis` to `local`. */
static void copy_to_local(const struct tfl_axis *axis, const double *global, int64_t stride,
                          double *local)
{
    for (int64_t i = 0; i < axis->length; i++)
        local[i] = global[i * stride];
    tfl_to_local(axis, local);
}

/* Adds alpha b - r to entry i of `sums`, and stores the rounded result. */
static void finish_entry(const struct tfl_vector_equation *equation, bool is_complex,
                         struct complex_sums sums, int64_t i, struct tfl_vector residual)
{
    int64_t index = i * equation->stride;
    add_product(sums.re, i, equation->alpha.re, equation->b.re[index]);
    if (equation->r.re)
        add_product(sums.re, i, -1, equation->r.re[index]);
    if (is_complex) {
        add_product(sums.re, i, -equation->alpha.im, equation->b.im[index]);
        add_product(sums.im, i, equation->alpha.re, equation->b.im[index]);
        add_product(sums.im, i, equation->alpha.im, equation->b.re[index]);
        if (equation->r.re)
            add_product(sums.im, i, -1, equation->r.im[index]);
        residual.im[index] = sums.im.high[i] + sums.im.low[i];
    }
    residual.re[index] = sums.re.high[i] + sums.re.low[i];
}

tfl_status tfl_compute_extended_residual(const struct tfl_vector_equation *equation,
                                         struct tfl_vector residual, double *errors)
{
    struct tfl_element_iterator iterator = tfl_iterate_elements(equation->a, equation->part);
    const struct tfl_array *a = &iterator.array;
    bool is_transposed = equation->op != TFL_NO_TRANS, is_complex = tfl_is_complex(a->local.type);
    const struct tfl_axis *equations = is_transposed ? &a->cols : &a->rows;
    const struct tfl_axis *unknowns = is_transposed ? &a->rows : &a->cols;
    TFL_AUTO_FREE double *x = tfl_vectors_create(a->grid, 2, unknowns->length);
    TFL_AUTO_FREE double *row_scales = tfl_create_local_row_weights(a, equation->row_scales);
    TFL_AUTO_FREE double *arrays = tfl_vectors_create(a->grid, SUM_ARRAY_COUNT, equations->length);
    if (!x || !row_scales || !arrays)
        return TFL_NO_MEMORY;

    struct complex_sums sums = get_sums(arrays, tfl_pad_length(equations->length));
    struct product product = {
        equation, row_scales, {x, x + tfl_pad_length(unknowns->length)}, sums};
    copy_to_local(unknowns, equation->x.re, equation->stride, product.x.re);
    if (is_complex)
        copy_to_local(unknowns, equation->x.im, equation->stride, product.x.im);
    TFL_TRY(subtract_local_product(&product, &iterator, errors != nullptr));
    allreduce_sums(a, equations, sums.re);
    if (is_complex)
        allreduce_sums(a, equations, sums.im);
    for (int64_t i = 0; i < equations->length; i++) {
        finish_entry(equation, is_complex, sums, i, residual);
        if (errors)
            errors[i] = 2 * (double)(unknowns->length + 2) * DBL_EPSILON *
                        (sums.re.low_magnitude[i] + sums.im.low_magnitude[i]);
    }
    return TFL_OK;
}
