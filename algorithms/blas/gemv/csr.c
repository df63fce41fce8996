/* CSR matrices: a rank uses the elements of x in whose columns it has entries. The plan sorts the
 * entries into blocks, one for each other rank's block and several for its own, and tells each
 * owner once which elements it is to send. */
#include "algorithms/arguments.h"
#include "algorithms/blas/gemv/plan.h"
#include "dist/comm/collective.h"
#include "runtime/base/cleanup.h"

#include <inttypes.h>

/* A list of elements for each rank, end to end. */
struct lists {
    int64_t *starts;
    int32_t *elements;
};

struct tfl_csr_blocks {
    struct lists to_receive, to_send;
    /* Block p is rank p's block, and this rank's own blocks follow the last rank's. */
    int64_t blocks, *first_lines;
    int64_t *rows, *starts;
    int32_t *columns;
    char *values;
};

/* How many values of a rising list are below `value`. */
static int64_t count_below(const int64_t *values, int64_t count, int64_t value)
{
    int64_t low = 0;
    while (low < count) {
        int64_t middle = low + (count - low) / 2;
        if (values[middle] < value)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static struct tfl_selection get_rank_list(const struct lists *lists, int rank)
{
    return (struct tfl_selection){tfl_span(0, lists->starts[rank + 1] - lists->starts[rank]),
                                  lists->elements + lists->starts[rank]};
}

static struct tfl_selection get_selection(const tfl_gemv_plan *plan, int user, int owner)
{
    return user == plan->rows.my_coord ? get_rank_list(&plan->csr->to_receive, owner)
                                       : get_rank_list(&plan->csr->to_send, user);
}

static void submit_tile(struct tfl_step step, const tfl_gemv_plan *plan,
                        const struct tfl_block_tile *tile)
{
    const struct tfl_csr_blocks *csr = plan->csr;
    int64_t block = tile->owner == plan->cols.my_coord
                        ? plan->cols.proc_count + tile->cols.begin / plan->block_cols
                        : tile->owner;
    int64_t first = csr->first_lines[block], lines = csr->first_lines[block + 1] - first;
    int64_t begin = first + count_below(csr->rows + first, lines, tile->rows.begin);
    int64_t end = first + count_below(csr->rows + first, lines, tile->rows.end);
    struct tfl_sparse_rows a = {csr->rows + begin, csr->starts + begin, csr->columns,
                                csr->values,       end - begin,         tile->rows.begin};
    tfl_submit_csrmv(step, plan->type, a, &tile->scaled.job);
}

static void free_blocks(tfl_gemv_plan *plan)
{
    struct tfl_csr_blocks *csr = plan->csr;
    if (!csr)
        return;
    void *arrays[] = {csr->to_receive.starts,
                      csr->to_receive.elements,
                      csr->to_send.starts,
                      csr->to_send.elements,
                      csr->first_lines,
                      csr->rows,
                      csr->starts,
                      csr->columns,
                      csr->values,
                      csr};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}

/* Zeros, with one to spare: for the end of a list of starts, and so that only failure is nullptr.
 */
static void *allocate_array(int64_t count, size_t size)
{
    return calloc((size_t)count + 1, size);
}

static tfl_status fail_without_memory(void)
{
    return TFL_FAIL(TFL_NO_MEMORY, "no memory for the plan of a CSR matrix");
}

static tfl_status check_entries(const tfl_csr *a, int64_t rows)
{
    if (rows == 0)
        return TFL_OK;
    if (!a->starts || a->starts[0] < 0)
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "tfl_gemv_plan_csr: starts is NULL, or starts[0] is negative");
    for (int64_t row = 0; row < rows; row++) {
        if (a->starts[row + 1] < a->starts[row])
            return TFL_FAIL(TFL_BAD_ARGUMENT,
                            "tfl_gemv_plan_csr: starts[%" PRId64 "] = %" PRId64
                            " is less than starts[%" PRId64 "] = %" PRId64,
                            row + 1, a->starts[row + 1], row, a->starts[row]);
    }
    if (a->starts[rows] > a->starts[0] && (!a->columns || !a->values))
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_gemv_plan_csr: the columns or the values are NULL");
    for (int64_t i = a->starts[0]; i < a->starts[rows]; i++) {
        if (a->columns[i] < 0 || a->columns[i] >= a->cols)
            return TFL_FAIL(TFL_BAD_ARGUMENT,
                            "tfl_gemv_plan_csr: an entry is in column %" PRId64
                            ", but A has %" PRId64,
                            a->columns[i], a->cols);
    }
    return TFL_OK;
}

/* The caller's rows, while they are sorted. */
struct source {
    const tfl_gemv_plan *plan;
    const tfl_csr *a;
    int64_t rows;
    int64_t *remote_cols, remote_count; /* the other ranks' columns that have entries, rising */
};

static int compare_columns(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static void find_remote_cols(struct source *source)
{
    const struct tfl_axis *cols = &source->plan->cols;
    int64_t *found = source->remote_cols, count = 0;
    for (int64_t i = 0; i < source->plan->entries; i++) {
        int64_t col = source->a->columns[source->a->starts[0] + i];
        if (tfl_axis_owner(cols, col) != cols->my_coord)
            found[count++] = col;
    }
    qsort(found, (size_t)count, sizeof *found, compare_columns);
    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || found[i] != found[i - 1])
            found[source->remote_count++] = found[i];
    }
}

static tfl_status list_elements_to_receive(const struct source *source, struct lists *to_receive)
{
    const struct tfl_axis *cols = &source->plan->cols;
    to_receive->starts = allocate_array(cols->proc_count, sizeof *to_receive->starts);
    to_receive->elements = allocate_array(source->remote_count, sizeof *to_receive->elements);
    if (!to_receive->starts || !to_receive->elements)
        return fail_without_memory();
    for (int rank = 0; rank < cols->proc_count; rank++) {
        int64_t end =
            count_below(source->remote_cols, source->remote_count, cols->offsets[rank + 1]);
        for (int64_t i = to_receive->starts[rank]; i < end; i++)
            to_receive->elements[i] = (int32_t)(source->remote_cols[i] - cols->offsets[rank]);
        to_receive->starts[rank + 1] = end;
    }
    return TFL_OK;
}

struct position {
    int64_t block, col;
};

static struct position locate_column(const struct source *source, int64_t col)
{
    const tfl_gemv_plan *plan = source->plan;
    int owner = tfl_axis_owner(&plan->cols, col);
    if (owner != plan->cols.my_coord)
        return (struct position){owner,
                                 count_below(source->remote_cols, source->remote_count, col) -
                                     plan->csr->to_receive.starts[owner]};
    col -= plan->cols.offsets[owner];
    return (struct position){plan->cols.proc_count + col / plan->block_cols,
                             col % plan->block_cols};
}

/* Where a block's next line and entry go, and one past the row of its last line. */
struct cursor {
    int64_t line, entry, rows_seen;
};

/* Moves the cursors past every entry, and stores the entries if `stores` is set. */
static void distribute_entries(const struct source *source, struct cursor *cursors, bool stores)
{
    const tfl_csr *a = source->a;
    struct tfl_csr_blocks *csr = source->plan->csr;
    int64_t size = tfl_type_size(a->type);
    for (int64_t row = 0; row < source->rows; row++) {
        for (int64_t i = a->starts[row]; i < a->starts[row + 1]; i++) {
            struct position position = locate_column(source, a->columns[i]);
            struct cursor *at = &cursors[position.block];
            at->line += at->rows_seen <= row;
            at->rows_seen = row + 1;
            if (stores) {
                csr->rows[at->line - 1] = row;
                csr->starts[at->line] = at->entry + 1;
                csr->columns[at->entry] = (int32_t)position.col;
                memcpy(csr->values + at->entry * size, (const char *)a->values + i * size,
                       (size_t)size);
            }
            at->entry++;
        }
    }
}

static tfl_status sort_entries(const struct source *source, struct cursor *cursors)
{
    struct tfl_csr_blocks *csr = source->plan->csr;
    distribute_entries(source, cursors, false);
    struct cursor total = {0};
    for (int64_t block = 0; block < csr->blocks; block++) {
        struct cursor size = cursors[block];
        cursors[block] = total;
        total.line += size.line;
        total.entry += size.entry;
        csr->first_lines[block + 1] = total.line;
    }
    csr->rows = allocate_array(total.line, sizeof *csr->rows);
    csr->starts = allocate_array(total.line, sizeof *csr->starts);
    csr->columns = allocate_array(total.entry, sizeof *csr->columns);
    csr->values = allocate_array(total.entry, (size_t)tfl_type_size(source->a->type));
    if (!csr->rows || !csr->starts || !csr->columns || !csr->values)
        return fail_without_memory();
    distribute_entries(source, cursors, true);
    return TFL_OK;
}

static tfl_status create_blocks(tfl_gemv_plan *plan, const tfl_csr *a)
{
    struct tfl_csr_blocks *csr = plan->csr = calloc(1, sizeof *csr);
    if (!csr)
        return fail_without_memory();
    struct source source = {.plan = plan, .a = a, .rows = tfl_axis_size(&plan->rows)};
    plan->entries = source.rows > 0 ? a->starts[source.rows] - a->starts[0] : 0;
    csr->blocks =
        plan->cols.proc_count + tfl_ceil_div(tfl_axis_size(&plan->cols), plan->block_cols);
    csr->first_lines = allocate_array(csr->blocks, sizeof *csr->first_lines);
    csr->to_send.starts = allocate_array(plan->cols.proc_count, sizeof *csr->to_send.starts);
    TFL_AUTO_FREE int64_t *remote_cols = source.remote_cols =
        allocate_array(plan->entries, sizeof *remote_cols);
    TFL_AUTO_FREE struct cursor *cursors = allocate_array(csr->blocks, sizeof *cursors);
    if (!csr->first_lines || !csr->to_send.starts || !remote_cols || !cursors)
        return fail_without_memory();
    find_remote_cols(&source);
    TFL_TRY(list_elements_to_receive(&source, &csr->to_receive));
    return sort_entries(&source, cursors);
}

static tfl_status init_plan(tfl_gemv_plan *plan, const tfl_csr *a, const int64_t *col_offsets)
{
    if (!a || (!a->row_offsets && tfl_queue_ranks(plan->queue) > 1))
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "tfl_gemv_plan_csr: the matrix, or its row offsets, are NULL");
    struct tfl_sparse_shape shape = {a->type, a->rows, a->cols, a->row_offsets, col_offsets};
    TFL_TRY(tfl_check_choice("tfl_gemv_plan_csr", "tfl_type", (int)a->type, TFL_Z));
    TFL_TRY(tfl_plan_apply_layout(plan, &shape));
    if (tfl_axis_size(&plan->cols) > INT32_MAX)
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "tfl_gemv_plan_csr: a rank's part of x must be below 2^31, got %" PRId64,
                        tfl_axis_size(&plan->cols));
    TFL_TRY(check_entries(a, tfl_axis_size(&plan->rows)));
    return create_blocks(plan, a);
}

/* Each rank learns which of its elements the others receive. */
static tfl_status list_elements_to_send(const tfl_gemv_plan *plan)
{
    const struct tfl_grid *grid = plan->queue->grid;
    const struct lists *to_receive = &plan->csr->to_receive;
    struct lists *to_send = &plan->csr->to_send;
    tfl_alltoall_offsets(grid, to_receive->starts, to_send->starts);
    to_send->elements =
        allocate_array(to_send->starts[plan->cols.proc_count], sizeof *to_send->elements);
    TFL_TRY(tfl_allreduce_status(grid, to_send->elements ? TFL_OK : fail_without_memory()));
    tfl_alltoallv(grid, to_receive->starts, to_receive->elements, to_send->starts,
                  to_send->elements);
    return TFL_OK;
}

static tfl_status init_and_exchange(tfl_gemv_plan *plan, const tfl_csr *a,
                                    const int64_t *col_offsets)
{
    tfl_status status = init_plan(plan, a, col_offsets);
    TFL_TRY(tfl_allreduce_status_and_hash(plan->queue->grid, status, plan->hash,
                                          "the matrix of a plan"));
    return plan->csr && plan->queue->grid ? list_elements_to_send(plan) : TFL_OK;
}

tfl_status tfl_gemv_plan_csr(tfl_queue *queue, const tfl_csr *a, const int64_t *col_offsets,
                             tfl_gemv_plan **plan)
{
    TFL_HOLD_FP_EXCEPTIONS();
    static const struct tfl_gemv_format format = {
        .get_selection = get_selection, .submit = submit_tile, .release = free_blocks};
    TFL_TRY(tfl_plan_begin(queue, 0, nullptr, plan));
    tfl_gemv_plan local = {.format = &format, .queue = queue, .hash = 'S'};
    return tfl_plan_finish(&local, init_and_exchange(&local, a, col_offsets), plan);
}
