/* A complex column is handled as a real one of twice the length, in one real product for each part
 * of the other factor. */
#include "algorithms/checked/widened_product.h"

#include "algorithms/checked/tiled_pass.h"
#include "algorithms/checked/vectors.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/error.h"

constexpr int LANE_COUNT = 8; /* a fixed length, for the vectorizer */

struct job {
    struct tfl_widened_product product;
    int parts;
    /* For each part: without transposition the products with that part of x, and otherwise the
     * factors that give that part of y. They are as long as a real column. */
    double *columns[2];
};

static void add_multiple(double *restrict y, const float *restrict a, double x, int64_t length)
{
    int64_t i = 0;
    for (; i + LANE_COUNT <= length; i += LANE_COUNT)
#pragma GCC unroll 8
        for (int lane = 0; lane < LANE_COUNT; lane++)
            y[i + lane] += a[i + lane] * x;
    for (; i < length; i++)
        y[i] += a[i] * x;
}

static double compute_dot_product(const float *a, const double *x, int64_t length)
{
    double lanes[LANE_COUNT] = {};
    int64_t i = 0;
    for (; i + LANE_COUNT <= length; i += LANE_COUNT)
#pragma GCC unroll 8
        for (int lane = 0; lane < LANE_COUNT; lane++)
            lanes[lane] += a[i + lane] * x[i + lane];
    for (; i < length; i++)
        lanes[0] += a[i] * x[i];
    return tfl_sum_values(lanes, LANE_COUNT);
}

static void multiply_segment(const struct tfl_pass *pass, struct tfl_column_summary *)
{
    const struct job *job = pass->context;
    const struct tfl_widened_product *product = &job->product;
    const struct tfl_element_iterator *iterator = pass->iterator;
    struct tfl_range rows = iterator->remaining_rows;
    int64_t col = iterator->col, first = job->parts * rows.begin;
    int64_t length = job->parts * tfl_length(rows);
    const float *a = (const float *)tfl_view_at(&iterator->array.local, rows.begin, col);
    double scale = product->col_scales ? -product->col_scales[iterator->global_col] : -1;
    for (int part = 0; part < job->parts && length > 0; part++) {
        double *column = job->columns[part] + first;
        if (product->op == TFL_NO_TRANS)
            add_multiple(column, a, scale * (part ? product->x.im : product->x.re)[col], length);
        else
            (part ? product->y.im : product->y.re)[col] =
                scale * compute_dot_product(a, column, length);
    }
}

static void load_factors(const struct job *job, int64_t row_count)
{
    const struct tfl_widened_product *product = &job->product;
    double sign = product->op == TFL_CONJ_TRANS ? -1 : 1;
    for (int64_t i = 0; i < row_count; i++) {
        double re = product->row_scales[i] * product->x.re[i];
        job->columns[0][job->parts * i] = re;
        if (job->parts == 1)
            continue;
        double im = product->row_scales[i] * product->x.im[i];
        job->columns[0][2 * i + 1] = -sign * im;
        job->columns[1][2 * i] = im;
        job->columns[1][2 * i + 1] = sign * re;
    }
}

static void store_products(const struct job *job, int64_t row_count)
{
    const struct tfl_widened_product *product = &job->product;
    const double *with_re = job->columns[0], *with_im = job->columns[1];
    for (int64_t i = 0; i < row_count; i++) {
        double scale = product->row_scales[i];
        if (job->parts == 1) {
            product->y.re[i] = scale * with_re[i];
        } else {
            product->y.re[i] = scale * (with_re[2 * i] - with_im[2 * i + 1]);
            product->y.im[i] = scale * (with_re[2 * i + 1] + with_im[2 * i]);
        }
    }
}

tfl_status tfl_compute_widened_product(tfl_queue *queue, const struct tfl_widened_product *product)
{
    struct tfl_element_iterator iterator = tfl_iterate_elements(product->a, TFL_PART_ALL);
    int parts = tfl_is_complex(iterator.array.local.type) ? 2 : 1;
    int64_t row_count = iterator.array.local.rows;
    TFL_AUTO_FREE double *columns =
        tfl_vectors_create(iterator.array.grid, parts, parts * row_count);
    if (!columns)
        return TFL_NO_MEMORY;
    struct job job = {*product, parts, {columns, columns + 2 * row_count * (parts - 1)}};
    bool is_transposed = product->op != TFL_NO_TRANS;
    if (is_transposed)
        load_factors(&job, row_count);
    TFL_TRY(tfl_run_pass(
        queue, &(struct tfl_pass){&iterator,
                                  .constraint = is_transposed ? TFL_WHOLE_COLUMNS : TFL_WHOLE_ROWS,
                                  .visit = multiply_segment, .context = &job}));
    if (!is_transposed)
        store_products(&job, row_count);
    return TFL_OK;
}
