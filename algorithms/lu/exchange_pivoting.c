/* Exact partial pivoting in a panel that stays distributed over its process column. The columns of
 * a leaf are one sequence, and all workers share the updates between leaves. */
#include "algorithms/blas/update.h"
#include "algorithms/lu/block_sizes.h"
#include "algorithms/lu/panel.h"
#include "algorithms/panel_iterator.h"
#include "dist/codelets/pivot_exchange.h"
#include "dist/comm/redistribute.h"
#include "runtime/graph/sequence_recorder.h"

static void update_rows(struct tfl_step step, const struct tfl_panel_update *update,
                        int64_t tile_rows)
{
    struct tfl_operand u = tfl_make_operand(tfl_view_transpose(update->u), tfl_real(1));
    tfl_submit_gemm(step, update->a11.c, tfl_make_operand(update->a11.l, tfl_real(-1)), u,
                    tfl_real(1));
    struct tfl_tiled_operand minus_l = tfl_tile_operand(update->a21.l, tfl_real(-1), tile_rows);
    if (!tfl_view_empty(&update->a21.c))
        tfl_submit_gemm_column(step, update->a21.c, &minus_l, u, tfl_real(1));
}

/* Leaves the update of the rows below U that follows its last column. */
static void factor_leaf(struct tfl_step step, const struct tfl_split_panel *panel,
                        struct tfl_range leaf)
{
    struct tfl_sequence_recorder recorder;
    tfl_begin_sequence(&recorder, step.graph,
                       tfl_count_exchange_rounds(panel->a21.rows.proc_count));
    for (int64_t begin = leaf.begin; begin < leaf.end; begin += panel->strip_cols) {
        int64_t end = tfl_min(begin + panel->strip_cols, leaf.end);
        struct tfl_column_iterator j = {step,
                                        .remaining = {panel->origin + begin, panel->origin + end}};
        while (tfl_next_column(&j))
            tfl_submit_pivot_exchange(j.step, panel, j.col - panel->origin);
        auto update = tfl_describe_panel_update(panel->a11, panel->a21.local, end);
        tfl_submit_trsm(step, &(struct tfl_trsm_job){
                                  .t = update.t, .b = update.u, .shape = {TFL_LOWER, TFL_UNIT}});
        if (end < leaf.end)
            update_rows(step, &update, tfl_max(panel->a21.local.rows, 1));
    }
    tfl_end_sequence(&recorder, step,
                     (struct tfl_view[TFL_MAX_VIEWS]){panel->a11, panel->a21.local,
                                                      panel->candidates,
                                                      tfl_view_rows(panel->pivots, leaf)});
}

void tfl_factor_by_exchange(struct tfl_step step, int root_row, const struct tfl_panel *panel,
                            const struct tfl_array *lu11)
{
    const struct tfl_array *a = &panel->array;
    int64_t width = a->cols.length, leaf_width = tfl_choose_exchange_leaf_width(step.graph, a);
    struct tfl_array a11 = tfl_array_rows(*a, tfl_span(0, width));
    struct tfl_array gathered = tfl_gather_rows(step, &a11, root_row);
    if (a->rows.my_coord == root_row)
        tfl_submit_lacpy(step, lu11->local, gathered.local);
    tfl_broadcast(step, tfl_get_process_column(a), root_row, lu11->local);

    struct tfl_split_panel split = {
        lu11->local,
        tfl_array_rows(*a, tfl_span(width, a->rows.length)),
        panel->pivots,
        panel->origin,
        tfl_choose_exchange_strip_cols(step.graph, a),
        tfl_allocate_pivot_candidates(step.graph, a->local.type, width)};
    for (int64_t col = 0; col < width; col += leaf_width) {
        struct tfl_range leaf = tfl_get_block_range(col, leaf_width, width);
        factor_leaf(step, &split, leaf);
        auto update = tfl_describe_panel_update(split.a11, split.a21.local, leaf.end);
        update_rows(step, &update, tfl_choose_panel_task_rows(step.graph, &update.a21.l));
    }
    tfl_redistribute(step, &a11, lu11);
}
