#include "dist/matrix.h"

#include "dist/comm/collective.h"
#include "dist/layout.h"
#include "runtime/graph/wait.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/memory.h"
#include "runtime/machine/pages.h"

#include <inttypes.h>
#include <stdckdint.h>

struct tfl_matrix {
    struct tfl_array array;
    struct tfl_data data; /* a part uses its whole's instead, and its offsets too */
    void *owned;
    bool has_data;
    int64_t offsets[];
};

int64_t tfl_choose_ld(tfl_type type, int64_t rows)
{
    int64_t line = TFL_ALIGNMENT / tfl_type_size(type), lines = tfl_ceil_div(rows, line);
    if (lines < 8)
        return tfl_max(rows, 1);
    return (lines % 8 == 0 ? lines + 1 : lines) * line;
}

static bool is_addressable(tfl_type type, int64_t ld, int64_t cols)
{
    /* The factor 2 leaves a margin for rounding sizes up. */
    int64_t size;
    return !ckd_mul(&size, ld, tfl_max(cols, 1)) && !ckd_mul(&size, size, 2 * tfl_type_size(type));
}

static tfl_status check_shape(const char *function, tfl_type type, int64_t rows, int64_t cols)
{
    if ((unsigned)type > TFL_Z)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: type = %d is not a tfl_type", function, (int)type);
    if (rows < 0 || cols < 0)
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "%s: rows and cols must be >= 0, got %" PRId64 " x %" PRId64, function,
                        rows, cols);
    return TFL_OK;
}

static tfl_status allocate_elements(tfl_matrix *matrix)
{
    struct tfl_view *local = &matrix->array.local;
    if (is_addressable(local->type, local->rows, local->cols)) {
        local->ld = tfl_choose_ld(local->type, local->rows);
        local->base = tfl_allocate_zeroed(
            (size_t)(local->ld * local->cols * tfl_type_size(local->type)), &matrix->owned);
    }
    if (matrix->owned)
        return TFL_OK;
    return TFL_FAIL(TFL_NO_MEMORY, "no memory for a %" PRId64 " x %" PRId64 " matrix (%.3g GB%s)",
                    matrix->array.rows.length, matrix->array.cols.length,
                    1e-9 * (double)local->rows * (double)local->cols *
                        (double)tfl_type_size(local->type),
                    matrix->array.grid ? " on one rank" : "");
}

/* The address is unique and outside the address space, so that any access faults. */
static void assign_placeholder(tfl_matrix *matrix)
{
    struct tfl_view *local = &matrix->array.local;
    local->ld = tfl_choose_ld(local->type, local->rows);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    local->base = (char *)((uintptr_t)matrix | UINT64_C(1) << 55);
}

static tfl_status adopt_elements(struct tfl_view *local)
{
    static const max_align_t no_elements;
    if (local->ld < tfl_max(local->rows, 1) || !is_addressable(local->type, local->ld, local->cols))
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "tfl_matrix_wrap: ld = %" PRId64 " is no leading dimension for %" PRId64
                        " rows and %" PRId64 " columns",
                        local->ld, local->rows, local->cols);
    if (!local->base && !tfl_view_empty(local))
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_matrix_wrap: data is NULL");
    local->base = local->base ? local->base : (char *)&no_elements;
    return TFL_OK;
}

/* `global` has the global size, and the caller's array if that is wrapped. */
static tfl_status init_matrix(tfl_matrix *matrix, const char *function, const tfl_queue *queue,
                              const tfl_layout *layout, struct tfl_view global, bool is_wrapped)
{
    if (!matrix)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for a matrix");
    struct tfl_array *array = &matrix->array;
    TFL_TRY(check_shape(function, global.type, global.rows, global.cols));
    TFL_TRY(tfl_apply_layout(queue, layout, global.rows, global.cols, matrix->offsets, array));
    array->local = global;
    array->local.rows = tfl_axis_size(&array->rows);
    array->local.cols = tfl_axis_size(&array->cols);
    array->local.data = &matrix->data;
    matrix->has_data = tfl_queue_has_data(queue);
    if (matrix->has_data)
        TFL_TRY(is_wrapped ? adopt_elements(&array->local) : allocate_elements(matrix));
    else
        assign_placeholder(matrix);
    matrix->data = (struct tfl_data){.base = array->local.base,
                                     .aliasable_bytes = tfl_get_view_extent(&array->local)};
    return TFL_OK;
}

/* Compares a new handle across ranks: at once, or in the next status reduction. */
static tfl_status compare_handle(const struct tfl_grid *grid, tfl_status status, uint64_t hash,
                                 const char *subject, bool is_deferrable)
{
    if (is_deferrable && grid && grid->state->defers_checks)
        return tfl_defer_check(grid, status, hash);
    return tfl_allreduce_status_and_hash(grid, status, hash, subject);
}

/* A cache mode places the pages itself. */
static void interleave_elements(const tfl_queue *queue, const tfl_matrix *matrix)
{
    int64_t bytes = matrix->data.aliasable_bytes;
    if (matrix->owned && bytes >= TFL_MIN_INTERLEAVED_BYTES &&
        !tfl_cache_modes_chosen(&queue->options.cache_modes))
        tfl_interleave_allocation(matrix->array.local.base, (size_t)bytes,
                                  tfl_get_worker_count(queue->options.workers));
}

static tfl_status create_matrix(tfl_queue *queue, const tfl_layout *layout, struct tfl_view global,
                                bool is_wrapped, tfl_matrix **matrix)
{
    const char *function = is_wrapped ? "tfl_matrix_wrap" : "tfl_matrix_create";
    if (!queue || !matrix)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: %s is NULL", function, queue ? "matrix" : "queue");
    *matrix = nullptr;
    TFL_AUTO_FREE tfl_matrix *created =
        calloc(1, sizeof *created + ((size_t)tfl_queue_ranks(queue) + 1) * sizeof(int64_t));
    tfl_status status = init_matrix(created, function, queue, layout, global, is_wrapped);
    TFL_AUTO_FREE void *elements = created ? tfl_take_pointer(&created->owned) : nullptr;
    TFL_TRY(compare_handle(queue->grid, status,
                           status == TFL_OK ? tfl_array_hash(0, &created->array) : 0,
                           "a matrix's size, type or distribution", is_wrapped));
    if (created) {
        created->owned = tfl_take_pointer(&elements);
        interleave_elements(queue, created);
    }
    tfl_retain_grid(queue->grid);
    *matrix = tfl_take_pointer(&created);
    return TFL_OK;
}

tfl_status tfl_matrix_create_in(tfl_queue *queue, const tfl_layout *layout, tfl_type type,
                                int64_t rows, int64_t cols, tfl_matrix **matrix)
{
    return create_matrix(queue, layout, (struct tfl_view){.rows = rows, .cols = cols, .type = type},
                         false, matrix);
}

tfl_status tfl_matrix_wrap_in(tfl_queue *queue, const tfl_layout *layout, tfl_type type,
                              int64_t rows, int64_t cols, void *data, int64_t ld,
                              tfl_matrix **matrix)
{
    struct tfl_view global = {.base = data, .rows = rows, .cols = cols, .ld = ld, .type = type};
    return create_matrix(queue, layout, global, true, matrix);
}

tfl_status tfl_matrix_create(tfl_queue *queue, tfl_type type, int64_t rows, int64_t cols,
                             tfl_matrix **matrix)
{
    return tfl_matrix_create_in(queue, nullptr, type, rows, cols, matrix);
}

tfl_status tfl_matrix_wrap(tfl_queue *queue, tfl_type type, int64_t rows, int64_t cols, void *data,
                           int64_t ld, tfl_matrix **matrix)
{
    return tfl_matrix_wrap_in(queue, nullptr, type, rows, cols, data, ld, matrix);
}

static tfl_status check_part_range(const char *dimension, int64_t first, int64_t count,
                                   int64_t length)
{
    if (first < 0 || count < 0)
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "tfl_matrix_part: %s and %ss must be >= 0, got %" PRId64 " and %" PRId64,
                        dimension, dimension, first, count);
    if (count > length - first)
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "tfl_matrix_part: %s %" PRId64 " + %ss %" PRId64
                        " exceeds the matrix's %" PRId64 " %ss",
                        dimension, first, dimension, count, length, dimension);
    return TFL_OK;
}

static tfl_status init_part(tfl_matrix *part, const tfl_matrix *whole, int64_t row, int64_t col,
                            int64_t rows, int64_t cols)
{
    TFL_TRY(check_part_range("row", row, rows, tfl_matrix_rows(whole)));
    TFL_TRY(check_part_range("col", col, cols, tfl_matrix_cols(whole)));
    if (!part)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for a matrix");
    part->has_data = whole->has_data;
    part->array =
        tfl_array_part(whole->array, tfl_span(row, row + rows), tfl_span(col, col + cols));
    return TFL_OK;
}

tfl_status tfl_matrix_part(tfl_matrix *whole, int64_t row, int64_t col, int64_t rows, int64_t cols,
                           tfl_matrix **part)
{
    if (!whole || !part)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_matrix_part: %s is NULL", whole ? "part" : "whole");
    *part = nullptr;
    TFL_AUTO_FREE tfl_matrix *created = calloc(1, sizeof *created);
    uint64_t hash = tfl_hash(tfl_hash(tfl_hash(tfl_hash(1, row), col), rows), cols);
    TFL_TRY(compare_handle(whole->array.grid, init_part(created, whole, row, col, rows, cols), hash,
                           "the bounds of a part", true));
    tfl_retain_grid(whole->array.grid);
    *part = tfl_take_pointer(&created);
    return TFL_OK;
}

/* Across ranks, a rank's own tasks may be done while others still need its messages. */
static void wait_for_matrix(const tfl_matrix *matrix)
{
    if (matrix->array.grid)
        tfl_wait_for_all_tasks();
    else
        tfl_wait_for_data(matrix->array.local.data);
}

void tfl_matrix_free(tfl_matrix *matrix)
{
    if (!matrix)
        return;
    wait_for_matrix(matrix);
    tfl_release_grid(matrix->array.grid);
    if (matrix->owned && matrix->data.aliasable_bytes >= TFL_MIN_INTERLEAVED_BYTES)
        tfl_reset_allocation_policy(matrix->array.local.base);
    free(matrix->owned);
    free(matrix);
}

tfl_type tfl_matrix_type(const tfl_matrix *matrix)
{
    return matrix->array.local.type;
}

int64_t tfl_matrix_rows(const tfl_matrix *matrix)
{
    return matrix->array.rows.length;
}

int64_t tfl_matrix_cols(const tfl_matrix *matrix)
{
    return matrix->array.cols.length;
}

void *tfl_matrix_data(tfl_matrix *matrix)
{
    wait_for_matrix(matrix);
    return matrix->array.local.base;
}

int64_t tfl_matrix_ld(const tfl_matrix *matrix)
{
    return matrix->array.local.ld;
}

struct tfl_array tfl_matrix_array(const tfl_matrix *matrix)
{
    return matrix->array;
}

bool tfl_matrix_has_data(const tfl_matrix *matrix)
{
    return matrix->has_data;
}

bool tfl_may_matrices_overlap(const tfl_matrix *a, const tfl_matrix *b)
{
    const struct tfl_data *first = a->array.local.data, *second = b->array.local.data;
    int64_t offset = (intptr_t)second->base - (intptr_t)first->base;
    return a->has_data && offset < first->aliasable_bytes && -offset < second->aliasable_bytes;
}

const struct tfl_view *tfl_get_local_view(const tfl_matrix *matrix)
{
    return &matrix->array.local;
}

int64_t tfl_matrix_local_rows(const tfl_matrix *matrix)
{
    return matrix->array.local.rows;
}

int64_t tfl_matrix_local_cols(const tfl_matrix *matrix)
{
    return matrix->array.local.cols;
}

int64_t tfl_matrix_global_row(const tfl_matrix *matrix, int64_t local_row)
{
    return tfl_axis_global(&matrix->array.rows, matrix->array.rows.my_coord, local_row);
}

int64_t tfl_matrix_global_col(const tfl_matrix *matrix, int64_t local_col)
{
    return tfl_axis_global(&matrix->array.cols, matrix->array.cols.my_coord, local_col);
}

const struct tfl_grid *tfl_matrix_grid(const tfl_matrix *matrix)
{
    return matrix->array.grid;
}
