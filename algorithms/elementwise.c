#include "algorithms/elementwise.h"

#include "algorithms/arguments.h"
#include "algorithms/block_sizes.h"
#include "dist/codelets/laset.h"
#include "dist/comm/redistribute.h"
#include "dist/comm/permute.h"

static void redistribute_in_steps(struct tfl_step step, const struct tfl_array *to,
                                  const struct tfl_array *from)
{
    int64_t size = tfl_min(tfl_choose_message_cols(to) * to->cols.proc_count,
                           tfl_choose_message_cols(from) * from->cols.proc_count);
    for (int64_t col = 0; col < to->cols.length; col += size) {
        struct tfl_range cols = tfl_get_block_range(col, size, to->cols.length);
        struct tfl_array target = tfl_array_cols(*to, cols), source = tfl_array_cols(*from, cols);
        tfl_redistribute(step, &target, &source);
        step = tfl_begin_next_step(step);
    }
}

void tfl_copy_array(struct tfl_step step, const struct tfl_array *to, const struct tfl_array *from)
{
    if (!tfl_have_same_distribution(to, from)) {
        redistribute_in_steps(step, to, from);
        return;
    }
    struct tfl_view target = tfl_view_stored(to->local);
    struct tfl_view source = to->local.transposed ? tfl_view_transpose(from->local) : from->local;
    struct tfl_tile_size size = tfl_choose_copy_tile(step.graph, &target, source.transposed);
    for (int64_t col = 0; col < target.cols; col += size.cols) {
        struct tfl_range cols = tfl_get_block_range(col, size.cols, target.cols);
        for (int64_t row = 0; row < target.rows; row += size.rows) {
            struct tfl_range rows = tfl_get_block_range(row, size.rows, target.rows);
            tfl_submit_lacpy(step, tfl_view_part(target, rows, cols),
                             tfl_view_part(source, rows, cols));
        }
    }
}

void tfl_fill_array(struct tfl_step step, const struct tfl_array *array, tfl_scalar off_diagonal,
                    tfl_scalar diagonal)
{
    struct tfl_array stored = array->local.transposed ? tfl_array_transpose(*array) : *array;
    struct tfl_view view = stored.local;
    for (int64_t col = 0, size = tfl_choose_pass_cols(step.graph, &view); col < view.cols;
         col += size)
        tfl_submit_laset(step, &stored, tfl_get_block_range(col, size, view.cols), off_diagonal,
                         diagonal);
}

void tfl_scale_array(struct tfl_step step, const struct tfl_array *array, tfl_scalar scale)
{
    if (tfl_scalar_is(scale, 1))
        return;
    struct tfl_view view = tfl_view_stored(array->local);
    for (int64_t col = 0, size = tfl_choose_pass_cols(step.graph, &view); col < view.cols;
         col += size)
        tfl_submit_lascl(step, tfl_view_cols(view, tfl_get_block_range(col, size, view.cols)),
                         scale);
}

void tfl_swap_rows(struct tfl_step step, const struct tfl_array *array,
                   struct tfl_pending_swaps swaps)
{
    bool is_distributed = array->rows.proc_count > 1;
    int64_t cols = array->local.cols, size = is_distributed
                                                 ? tfl_choose_message_cols(array)
                                                 : tfl_choose_pass_cols(step.graph, &array->local);
    if (cols == 0)
        return;
    struct tfl_permutation permutation =
        tfl_plan_permutation(step, TFL_FOR_GRAPH, &array->rows, swaps);
    for (int64_t col = 0; col < cols; col += size) {
        struct tfl_array part = tfl_array_local_cols(*array, tfl_get_block_range(col, size, cols));
        tfl_submit_distributed_laswp(step, &permutation, &part);
        if (is_distributed)
            step = tfl_begin_next_step(step);
    }
}

void tfl_clear_below_diagonal(struct tfl_step step, const struct tfl_array *array)
{
    struct tfl_view view = array->local;
    for (int64_t col = 0, size = tfl_choose_pass_cols(step.graph, &view); col < view.cols;
         col += size)
        tfl_submit_clear_below(step, array, tfl_get_block_range(col, size, view.cols));
}

struct tfl_array tfl_allocate_graph_array(struct tfl_graph *graph, const struct tfl_array *like,
                                          struct tfl_axis rows, struct tfl_axis cols)
{
    tfl_type type = like->local.type;
    int64_t height = tfl_axis_size(&rows);
    struct tfl_view space = tfl_allocate_workspace(
        graph, TFL_FOR_GRAPH, type, tfl_choose_ld(type, height), tfl_axis_size(&cols));
    return (struct tfl_array){rows, cols, tfl_view_rows(space, tfl_span(0, height)), like->grid};
}

static tfl_status check_copy_arguments(const tfl_queue *queue, tfl_op op, tfl_matrix *a,
                                       tfl_matrix *b)
{
    const char *function = "tfl_copy";
    TFL_TRY(tfl_check_operands(function, queue, 1, &a));
    TFL_TRY(tfl_check_operands(function, queue, 1, &b));
    TFL_TRY(tfl_check_choice(function, "tfl_op", (int)op, TFL_CONJ_TRANS));
    TFL_TRY(tfl_check_distinct(function, b, a));
    struct tfl_array from = tfl_array_op(tfl_matrix_array(a), op), to = tfl_matrix_array(b);
    if (from.rows.length != to.rows.length || from.cols.length != to.cols.length)
        return tfl_refuse_shapes(function, "op(A)", &from, "B", &to);
    if (tfl_is_complex(from.local.type) && !tfl_is_complex(to.local.type))
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: a real B cannot hold a complex A", function);
    return TFL_OK;
}

static tfl_status open_pass(struct tfl_graph *graph, tfl_queue *queue,
                            const struct tfl_array *array, uint64_t hash)
{
    return tfl_open_graph(graph, queue, tfl_pass_should_use_tasks(array),
                          tfl_array_hash(hash, array));
}

tfl_status tfl_copy(tfl_queue *queue, tfl_op op, tfl_matrix *a, tfl_matrix *b)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (check_copy_arguments(queue, op, a, b) != TFL_OK)
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    struct tfl_array from = tfl_array_op(tfl_matrix_array(a), op), to = tfl_matrix_array(b);
    struct tfl_graph graph;
    TFL_TRY(open_pass(&graph, queue, &to, tfl_array_hash('C', &from)));
    tfl_copy_array(tfl_begin_step(&graph, TFL_PHASE_COPY, 0), &to, &from);
    tfl_close_graph(&graph);
    return TFL_OK;
}

tfl_status tfl_matrix_fill(tfl_queue *queue, tfl_matrix *matrix, tfl_scalar off_diagonal,
                           tfl_scalar diagonal)
{
    TFL_HOLD_FP_EXCEPTIONS();
    const char *function = "tfl_matrix_fill";
    if (tfl_check_operands(function, queue, 1, &matrix) ||
        tfl_check_scalar(function, "off_diagonal", off_diagonal, tfl_matrix_type(matrix)) ||
        tfl_check_scalar(function, "diagonal", diagonal, tfl_matrix_type(matrix)))
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    struct tfl_array array = tfl_matrix_array(matrix);
    struct tfl_graph graph;
    TFL_TRY(open_pass(&graph, queue, &array,
                      tfl_scalar_hash(tfl_scalar_hash('F', off_diagonal), diagonal)));
    tfl_fill_array(tfl_begin_step(&graph, TFL_PHASE_FILL, 0), &array, off_diagonal, diagonal);
    tfl_close_graph(&graph);
    return TFL_OK;
}

tfl_status tfl_keep_lower(tfl_queue *queue, tfl_matrix *matrix)
{
    struct tfl_array array = tfl_matrix_array(matrix);
    struct tfl_graph graph;
    TFL_TRY(open_pass(&graph, queue, &array, 'Z'));
    struct tfl_step step = tfl_begin_step(&graph, TFL_PHASE_CLEAR, 0);
    int64_t n = array.local.cols, size = tfl_choose_pass_cols(&graph, &array.local);
    for (int64_t col = 0; col < n; col += size)
        tfl_submit_clear_above(step, &array, tfl_get_block_range(col, size, n));
    tfl_close_graph(&graph);
    return tfl_wait(queue);
}
