#include "dist/io/matrix_builder.h"

#include "dist/comm/collective.h"
#include "dist/io/element.h"
#include "runtime/machine/memory_limit.h"
#include "runtime/graph/queue.h"
#include "tileflow_mpi.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { PREFETCH_COLUMNS = 8, CACHE_LINE = 64 };

static tfl_status check_memory(int ranks, tfl_type type, int64_t rows, int64_t cols)
{
    char what[80];
    (void)snprintf(what, sizeof what, "a dense %lld x %lld matrix", (long long)rows,
                   (long long)cols);
    return tfl_check_memory(what, (double)rows * (double)cols * (double)tfl_type_size(type), ranks);
}

tfl_status tfl_builder_create_matrix(struct tfl_matrix_builder *builder, tfl_type type,
                                     int64_t rows, int64_t cols)
{
    if (builder->overrides)
        return builder->overrides->begin(builder, type, rows, cols);
    if (builder->requested_type && tfl_is_complex(type) &&
        !tfl_is_complex(*builder->requested_type))
        return TFL_FAIL(TFL_BAD_ARGUMENT, "the matrix is complex, and needs precision c or z");
    if (builder->requested_type)
        type = *builder->requested_type;
    tfl_matrix_free(builder->matrix);
    builder->matrix = nullptr;
    if (builder->underflow)
        tfl_underflow_reset(builder->underflow, rows, cols);
    TFL_TRY(tfl_allreduce_status(builder->queue->grid,
                                 check_memory(tfl_queue_ranks(builder->queue), type, rows, cols)));
    TFL_TRY(tfl_matrix_create(builder->queue, type, rows, cols, &builder->matrix));
    builder->array = tfl_matrix_array(builder->matrix);
    return TFL_OK;
}

static bool overflows_float(double value)
{
    return isinf((float)value) && isfinite(value);
}

static bool underflows_float(double value)
{
    return fabs(value) < FLT_MIN && value != 0;
}

static double measure_underflow(double value)
{
    return underflows_float(value) ? fabs(value - (float)value) : 0;
}

static bool is_finite(tfl_scalar value)
{
    return isfinite(value.re) && isfinite(value.im);
}

[[gnu::cold]] static tfl_status refuse_overflow(int64_t row, int64_t col, tfl_scalar value)
{
    return TFL_FAIL(TFL_BAD_FILE, "%g in row %lld, column %lld overflows single precision",
                    overflows_float(value.re) ? value.re : value.im, (long long)row + 1,
                    (long long)col + 1);
}

static inline tfl_status store_element(struct tfl_matrix_builder *builder,
                                       const struct tfl_slab *slab, int64_t row, int64_t col,
                                       tfl_scalar value)
{
    tfl_element_set(&slab->elements, row - slab->row, col - slab->col, value);
    if (!tfl_is_single(slab->elements.type))
        return TFL_OK;
    if (overflows_float(value.re) || overflows_float(value.im))
        return refuse_overflow(row, col, value);
    if ((underflows_float(value.re) || underflows_float(value.im)) && builder->underflow)
        return tfl_underflow_record(builder->underflow, row, col,
                                    fmax(measure_underflow(value.re), measure_underflow(value.im)));
    return TFL_OK;
}

static tfl_status add_to_element(struct tfl_matrix_builder *builder, const struct tfl_slab *slab,
                                 int64_t row, int64_t col, tfl_scalar value)
{
    tfl_scalar old = tfl_element_get(&slab->elements, row - slab->row, col - slab->col);
    tfl_scalar sum = {old.re + value.re, old.im + value.im};
    if (!is_finite(sum) && is_finite(old) && is_finite(value))
        return TFL_FAIL(TFL_BAD_FILE, "the sum of the entries in row %lld, column %lld overflows",
                        (long long)row + 1, (long long)col + 1);
    return store_element(builder, slab, row, col, sum);
}

static bool is_local(const struct tfl_axis *axis, int64_t index)
{
    return axis->proc_count == 1 || tfl_axis_owner(axis, index) == axis->my_coord;
}

/* Counts the indices below `index`, a local one, that belong to other ranks. */
static int64_t count_remote_indices(const struct tfl_axis *axis, int64_t index)
{
    return axis->proc_count == 1 ? 0 : index - tfl_axis_local(axis, tfl_span(0, index)).end;
}

tfl_status tfl_builder_put_entry(struct tfl_matrix_builder *builder, const struct tfl_entry *entry)
{
    if (builder->overrides)
        return builder->overrides->put(builder, entry);
    const struct tfl_array *array = &builder->array;
    if (entry->underflows && builder->underflow)
        TFL_TRY(tfl_underflow_record(builder->underflow, entry->row, entry->col, DBL_TRUE_MIN));
    /* The fast path: one rank, in double precision. */
    if (array->local.type == TFL_D && !array->grid) {
        double *element = (double *)tfl_view_at(&array->local, entry->row, entry->col);
        double value = entry->adds ? *element + entry->value.re : entry->value.re;
        if (isfinite(value)) {
            *element = value;
            return TFL_OK;
        }
    }
    if (!is_local(&array->cols, entry->col) || !is_local(&array->rows, entry->row))
        return TFL_OK;
    /* Around the entry, the local array is a slab. */
    struct tfl_slab slab = {count_remote_indices(&array->rows, entry->row),
                            count_remote_indices(&array->cols, entry->col), array->local};
    return entry->adds ? add_to_element(builder, &slab, entry->row, entry->col, entry->value)
                       : store_element(builder, &slab, entry->row, entry->col, entry->value);
}

/* Inlined for each element size, so that its memcpy is one move. */
static inline void gather_elements(char *to, const char *from, int64_t count, int64_t stride,
                                   int64_t size)
{
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * size, from + i * stride * size, (size_t)size);
}

static void copy_column(char *to, const struct tfl_view *block, int64_t col)
{
    const char *from = tfl_view_at(block, 0, col);
    int64_t size = tfl_type_size(block->type);
    if (!block->transposed)
        memcpy(to, from, (size_t)(block->rows * size));
    else if (size == 4)
        gather_elements(to, from, block->rows, block->ld, 4);
    else if (size == 8)
        gather_elements(to, from, block->rows, block->ld, 8);
    else
        gather_elements(to, from, block->rows, block->ld, 16);
}

/* A band of rows is short in each column, too short for the CPU to fetch ahead by itself.
 * Unless this is inlined, GCC takes it for a function without effect, and drops it. */
[[gnu::always_inline]] static inline void prefetch_column(const struct tfl_view *band, int64_t col)
{
    const char *start = tfl_view_at(band, 0, col);
    for (int64_t at = 0; at < band->rows * tfl_type_size(band->type); at += CACHE_LINE)
        __builtin_prefetch(start + at, 1);
}

/* Flattened, and with the views by value, so that their strides stay in registers. */
[[gnu::flatten]] static tfl_status convert_block(struct tfl_matrix_builder *builder,
                                                 struct tfl_slab slab, int64_t row, int64_t col,
                                                 struct tfl_view block)
{
    for (int64_t j = 0; j < block.cols; j++)
        for (int64_t i = 0; i < block.rows; i++)
            TFL_TRY(store_element(builder, &slab, row + i, col + j, tfl_element_get(&block, i, j)));
    return TFL_OK;
}

tfl_status tfl_slab_set_block(struct tfl_matrix_builder *builder, const struct tfl_slab *slab,
                              int64_t row, int64_t col, const struct tfl_view *block)
{
    if (block->type != slab->elements.type)
        return convert_block(builder, *slab, row, col, *block);
    int64_t top = row - slab->row;
    int64_t left = col - slab->col;
    struct tfl_view destination = tfl_view_part(slab->elements, tfl_span(top, top + block->rows),
                                                tfl_span(left, left + block->cols));
    for (int64_t j = 0; j < block->cols; j++) {
        if (block->transposed && j + PREFETCH_COLUMNS < block->cols)
            prefetch_column(&destination, j + PREFETCH_COLUMNS);
        copy_column(tfl_view_at(&destination, 0, j), block, j);
    }
    return TFL_OK;
}

static tfl_status put_local_elements(struct tfl_matrix_builder *builder, const tfl_matrix *matrix)
{
    struct tfl_view local = tfl_matrix_array(matrix).local;
    for (int64_t j = 0; j < local.cols; j++)
        for (int64_t i = 0; i < local.rows; i++) {
            struct tfl_entry entry = {.row = tfl_matrix_global_row(matrix, i),
                                      .col = tfl_matrix_global_col(matrix, j),
                                      .value = tfl_element_get(&local, i, j)};
            TFL_TRY(tfl_builder_put_entry(builder, &entry));
        }
    return TFL_OK;
}

tfl_status tfl_round_matrix(tfl_queue *queue, const tfl_matrix *matrix, tfl_type type,
                            tfl_matrix **result)
{
    TFL_AUTO_UNDERFLOW_FREE struct tfl_underflow underflow = {};
    struct tfl_matrix_builder builder = {
        .queue = queue, .requested_type = &type, .underflow = &underflow};
    TFL_TRY(tfl_builder_create_matrix(&builder, tfl_matrix_type(matrix), tfl_matrix_rows(matrix),
                                      tfl_matrix_cols(matrix)));
    *result = builder.matrix;
    TFL_TRY(tfl_allreduce_status(queue->grid, put_local_elements(&builder, matrix)));
    return tfl_underflow_check(&underflow, queue->grid, &builder.array);
}
