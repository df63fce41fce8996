#include "compat/scalapack/operand.h"

#include "runtime/base/view.h"
#include "runtime/base/error.h"
#include "tileflow_mpi.h"

enum { PLAIN_DESCRIPTOR = 1, FIRST_BLOCK_DESCRIPTOR = 2, REPLICATED = -1 };

/* Blocks are numbered from 0, and only block 0 may have a size of its own. */
static int64_t block_of(const struct tfl_extent *extent, int64_t index)
{
    return index < extent->first_block ? 0 : 1 + (index - extent->first_block) / extent->block;
}

static int64_t block_end(const struct tfl_extent *extent, int64_t block)
{
    return extent->first_block + block * extent->block;
}

static int owner_of(const struct tfl_extent *extent, int64_t block)
{
    return (int)((extent->source + block) % extent->proc_count);
}

int64_t tfl_extent_owned(const struct tfl_extent *extent, int64_t end)
{
    int64_t last = block_of(extent, end);
    int turn = (extent->my_coord - extent->source + extent->proc_count) % extent->proc_count;
    int64_t owned = (last + extent->proc_count - turn) / extent->proc_count * extent->block;
    if (turn == 0)
        owned += extent->first_block - extent->block;
    return owner_of(extent, last) == extent->my_coord ? owned - (block_end(extent, last) - end)
                                                      : owned;
}

int64_t tfl_extent_local(const struct tfl_extent *extent, int64_t index)
{
    int64_t before = tfl_extent_owned(extent, extent->start + index);
    return tfl_extent_owned(extent, extent->start + index + 1) > before ? before : -1;
}

/* How far before the operand a regular block-cyclic layout must begin. Negative if none fits. */
static int64_t lead_of(const struct tfl_extent *extent)
{
    int64_t end = block_end(extent, block_of(extent, extent->start));
    bool one_owner =
        extent->proc_count == 1 || extent->length <= tfl_min(end - extent->start, extent->block);
    if (one_owner)
        return 0;
    return end < extent->block ? -1 : extent->start - (end - extent->block);
}

static bool is_usable(const struct tfl_extent *extent, bool empty)
{
    return extent->whole >= 0 && extent->first_block >= 1 && extent->block >= 1 &&
           extent->source >= 0 && extent->source < extent->proc_count && extent->start >= 0 &&
           extent->length >= 0 &&
           (empty || (extent->start + extent->length <= extent->whole && lead_of(extent) >= 0));
}

/* `dim` is 0 for rows and 1 for columns: a descriptor lists such entries in pairs. */
static struct tfl_extent read_extent(const int *descriptor, int dim, int places, int here)
{
    const int *pairs = descriptor + TFL_DESC_ROWS + dim;
    const int *regular = pairs + (descriptor[TFL_DESC_TYPE] == PLAIN_DESCRIPTOR ? 2 : 4);
    int source = places == 1 && regular[2] == REPLICATED ? 0 : regular[2];
    return (struct tfl_extent){.whole = pairs[0],
                               .first_block = pairs[2],
                               .block = regular[0],
                               .source = source,
                               .proc_count = places,
                               .my_coord = here};
}

/* A process without columns may give any positive leading dimension. */
static bool settle_ld(struct tfl_distributed *operand, bool empty)
{
    int64_t rows = tfl_extent_owned(&operand->rows, operand->rows.whole);
    bool unused = empty || tfl_extent_owned(&operand->cols, operand->cols.whole) == 0;
    bool valid = operand->ld >= 1 && (unused || operand->ld >= rows);
    operand->ld = tfl_max(operand->ld, empty ? operand->rows.length : rows);
    return valid;
}

bool tfl_distributed_read(struct tfl_distributed *operand, const struct tfl_blacs_grid *grid,
                          struct tfl_submatrix given, int rows, int cols)
{
    const int *descriptor = given.descriptor;
    int form = descriptor[TFL_DESC_TYPE];
    if ((form != PLAIN_DESCRIPTOR && form != FIRST_BLOCK_DESCRIPTOR) || grid->rows < 1 ||
        descriptor[TFL_DESC_CONTEXT] != grid->context)
        return false;
    *operand = (struct tfl_distributed){.rows = read_extent(descriptor, 0, grid->rows, grid->row),
                                        .cols = read_extent(descriptor, 1, grid->cols, grid->col),
                                        .array = given.array,
                                        .ld = descriptor[form == PLAIN_DESCRIPTOR ? 8 : 10]};
    operand->rows.start = (int64_t)given.row - 1;
    operand->rows.length = rows;
    operand->cols.start = (int64_t)given.col - 1;
    operand->cols.length = cols;
    bool empty = rows == 0 || cols == 0;
    return is_usable(&operand->rows, empty) && is_usable(&operand->cols, empty) &&
           settle_ld(operand, empty);
}

/* Only the blocks that the operand touches are wrapped, so one that starts on a block boundary
 * needs no part. */
tfl_status tfl_distributed_wrap(struct tfl_distributed *operand, tfl_queue *queue, tfl_type type)
{
    const struct tfl_extent *rows = &operand->rows, *cols = &operand->cols;
    bool empty = rows->length == 0 || cols->length == 0;
    int64_t above = empty ? 0 : lead_of(rows), left = empty ? 0 : lead_of(cols);
    tfl_layout layout = {.grid_rows = rows->proc_count,
                         .grid_cols = cols->proc_count,
                         .row_block = rows->block,
                         .col_block = cols->block,
                         .first_row = owner_of(rows, block_of(rows, rows->start)),
                         .first_col = owner_of(cols, block_of(cols, cols->start))};
    int64_t offset = tfl_extent_owned(rows, rows->start - above) +
                     tfl_extent_owned(cols, cols->start - left) * operand->ld;
    /* Handles know no const; an operation writes only to its output. */
    char *corner = operand->array ? (char *)operand->array + offset * tfl_type_size(type) : NULL;
    TFL_TRY(tfl_matrix_wrap_in(queue, &layout, type, above + rows->length, left + cols->length,
                               corner, operand->ld, &operand->wrapped));
    operand->matrix = operand->wrapped;
    if (above + left == 0)
        return TFL_OK;
    return tfl_matrix_part(operand->wrapped, above, left, rows->length, cols->length,
                           &operand->matrix);
}

void tfl_distributed_free(struct tfl_distributed *operand)
{
    if (operand->matrix != operand->wrapped)
        tfl_matrix_free(operand->matrix);
    tfl_matrix_free(operand->wrapped);
    operand->matrix = operand->wrapped = NULL;
}
