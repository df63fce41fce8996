#include "dist/pivots.h"

#include "codelets/kernels/kernels.h"
#include "runtime/graph/wait.h"
#include "runtime/base/error.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct tfl_pivots {
    struct tfl_data data;
    int64_t count;
    int64_t row_bound; /* all rows are below it */
    int64_t rows[];
};

tfl_status tfl_pivots_create(int64_t count, tfl_pivots **pivots)
{
    if (!pivots)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_pivots_create: pivots is NULL");
    if (count < 0)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_pivots_create: count must be >= 0, got %" PRId64,
                        count);
    tfl_pivots *created = *pivots =
        count <= INT32_MAX ? malloc(sizeof *created + (size_t)count * sizeof *created->rows)
                           : nullptr;
    if (!created)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for %" PRId64 " pivots", count);
    created->data = (struct tfl_data){.base = (char *)created->rows};
    created->count = created->row_bound = count;
    for (int64_t step = 0; step < count; step++)
        created->rows[step] = step;
    return TFL_OK;
}

void tfl_pivots_free(tfl_pivots *pivots)
{
    if (pivots)
        tfl_wait_for_data(&pivots->data);
    free(pivots);
}

int64_t tfl_pivots_count(const tfl_pivots *pivots)
{
    return pivots->count;
}

int64_t tfl_pivots_get(tfl_pivots *pivots, int64_t step)
{
    if (step < 0 || step >= pivots->count)
        return -1;
    tfl_wait_for_data(&pivots->data);
    return tfl_pivot_row(pivots->rows[step]);
}

tfl_status tfl_pivots_set(tfl_pivots *pivots, int64_t step, int64_t row)
{
    if (!pivots || step < 0 || step >= pivots->count || row < 0 || row >= INT32_MAX)
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "tfl_pivots_set: step %" PRId64 " cannot swap with row %" PRId64, step,
                        row);
    tfl_wait_for_data(&pivots->data);
    pivots->rows[step] = row;
    pivots->row_bound = tfl_max(pivots->row_bound, row + 1);
    return TFL_OK;
}

int64_t tfl_pivots_first_zero(tfl_pivots *pivots)
{
    tfl_wait_for_data(&pivots->data);
    for (int64_t step = 0; step < pivots->count; step++) {
        if (tfl_pivot_is_zero(pivots->rows[step]))
            return step;
    }
    return -1;
}

struct tfl_view tfl_pivots_view(tfl_pivots *pivots)
{
    return (struct tfl_view){.base = (char *)pivots->rows,
                             .rows = pivots->count,
                             .cols = 1,
                             .ld = tfl_max(pivots->count, 1),
                             .data = &pivots->data,
                             .type = TFL_D};
}

tfl_status tfl_copy_pivots(tfl_pivots *source, tfl_pivots **copy)
{
    TFL_TRY(tfl_pivots_create(source->count, copy));
    tfl_wait_for_data(&source->data);
    memcpy((*copy)->rows, source->rows, (size_t)source->count * sizeof *source->rows);
    (*copy)->row_bound = source->row_bound;
    return TFL_OK;
}

void tfl_pivots_set_row_count(tfl_pivots *pivots, int64_t rows)
{
    pivots->row_bound = tfl_max(pivots->row_bound, rows);
}

tfl_status tfl_pivots_check(const tfl_pivots *pivots, int64_t rows)
{
    if (pivots->count != rows)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "there are %" PRId64 " pivots for %" PRId64 " rows",
                        pivots->count, rows);
    if (pivots->row_bound <= rows)
        return TFL_OK;
    tfl_wait_for_data(&pivots->data);
    for (int64_t step = 0; step < rows; step++) {
        if (tfl_pivot_row(pivots->rows[step]) >= rows)
            return TFL_FAIL(TFL_BAD_ARGUMENT, "pivot %" PRId64 " names row %" PRId64 " of %" PRId64,
                            step + 1, tfl_pivot_row(pivots->rows[step]) + 1, rows);
    }
    return TFL_OK;
}
