/* Tournament pivoting (Grigori, Demmel and Xiang, 2011): each process proposes pivot rows, and a
 * binomial tree reduces the proposals by partial pivoting. */
#include "algorithms/lu/block_sizes.h"
#include "algorithms/lu/local_panel.h"
#include "algorithms/lu/panel.h"
#include "algorithms/lu/panel_steps.h"
#include "dist/codelets/pivot_search.h"
#include "dist/comm/redistribute.h"
#include "dist/comm/send.h"

struct pivot_candidates {
    struct tfl_view rows, indices; /* unfactored; after a reduction, the best come first */
    struct tfl_view factors;       /* of the rows */
};

static struct tfl_view copy_to_workspace(struct tfl_step step, struct tfl_view view)
{
    struct tfl_view copy =
        tfl_allocate_workspace(step.graph, TFL_FOR_STEP, view.type, view.rows, view.cols);
    int64_t tile_rows = tfl_choose_panel_task_rows(step.graph, &view);
    for (int64_t row = 0; row < view.rows; row += tile_rows) {
        struct tfl_range rows = tfl_get_block_range(row, tile_rows, view.rows);
        tfl_submit_lacpy(step, tfl_view_rows(copy, rows), tfl_view_rows(view, rows));
    }
    return copy;
}

/* Keeps the rows that partial pivoting selects. `pivots` serves as workspace. */
static void reduce_candidates(struct tfl_step step, struct pivot_candidates *candidates,
                              struct tfl_view pivots)
{
    struct tfl_range best = tfl_span(0, tfl_min(candidates->rows.rows, pivots.rows));
    struct tfl_pending_swaps swaps = {.pivots = tfl_view_rows(pivots, best)};
    struct tfl_view factors = copy_to_workspace(step, candidates->rows);
    (factors.rows < factors.cols ? tfl_submit_getrf
                                 : tfl_submit_local_panel_getrf)(step, factors, swaps.pivots, 0);
    tfl_submit_laswp(step, candidates->rows, swaps);
    tfl_submit_laswp(step, candidates->indices, swaps);
    *candidates = (struct pivot_candidates){tfl_view_rows(candidates->rows, best),
                                            tfl_view_rows(candidates->indices, best),
                                            tfl_view_rows(factors, best)};
}

/* Returns `local` stacked on `row_count` rows from another rank. */
static struct tfl_view append_remote_rows(struct tfl_step step, struct tfl_view local,
                                          int64_t row_count, int rank)
{
    struct tfl_view remote =
        tfl_allocate_workspace(step.graph, TFL_FOR_STEP, local.type, row_count, local.cols);
    struct tfl_view stack = tfl_allocate_workspace(step.graph, TFL_FOR_STEP, local.type,
                                                   local.rows + row_count, local.cols);
    tfl_receive(step, remote, rank);
    tfl_submit_lacpy(step, tfl_view_rows(stack, tfl_span(0, local.rows)), local);
    tfl_submit_lacpy(step, tfl_view_rows(stack, tfl_span(local.rows, stack.rows)), remote);
    return stack;
}

static int64_t count_rows(const struct tfl_axis *rows, int first_coord, int proc_count)
{
    int64_t count = 0;
    for (int i = 0; i < proc_count; i++)
        count += tfl_axis_count(rows, (first_coord + i) % rows->proc_count, rows->length);
    return count;
}

/* The root's result is the pivot rows. */
static struct pivot_candidates select_pivot_rows(struct tfl_step step, int root,
                                                 const struct tfl_panel *panel)
{
    const struct tfl_array *a = &panel->array;
    struct tfl_process_group group = tfl_get_process_column(a);
    struct pivot_candidates candidates = {.rows = copy_to_workspace(step, a->local),
                                          .indices = tfl_submit_row_indices(step, &a->rows)};
    reduce_candidates(step, &candidates, panel->pivots);
    int my_index = (group.my_coord - root + group.proc_count) % group.proc_count, distance = 1;
    for (; !(my_index & distance) && distance < group.proc_count; distance *= 2) {
        int partner_count = (int)tfl_min(distance, group.proc_count - my_index - distance);
        int child = group.my_coord + distance, rank = tfl_get_group_rank(group, child);
        int64_t row_count = tfl_min(count_rows(&a->rows, child, partner_count), panel->pivots.rows);
        if (row_count == 0)
            continue;
        candidates.rows = append_remote_rows(step, candidates.rows, row_count, rank);
        candidates.indices = append_remote_rows(step, candidates.indices, row_count, rank);
        reduce_candidates(step, &candidates, panel->pivots);
    }
    if (my_index != 0) {
        int parent = tfl_get_group_rank(group, group.my_coord - distance);
        tfl_send(step, copy_to_workspace(step, candidates.rows), parent);
        tfl_send(step, candidates.indices, parent);
    }
    return candidates;
}

void tfl_factor_by_tournament(struct tfl_step step, int root_row, const struct tfl_panel *panel,
                              const struct tfl_array *lu11)
{
    const struct tfl_array *a = &panel->array;
    int64_t width = a->cols.length;
    struct pivot_candidates selected = select_pivot_rows(step, root_row, panel);
    struct tfl_array a11 = tfl_array_rows(*a, tfl_span(0, width));
    if (a->rows.my_coord == root_row) {
        tfl_submit_tournament_pivots(step, panel->pivots, selected.indices, panel->origin);
        tfl_submit_lacpy(step, lu11->local, selected.factors);
    }
    tfl_broadcast(step, tfl_get_process_column(a), root_row, panel->pivots);
    tfl_broadcast(step, tfl_get_process_column(a), root_row, lu11->local);
    tfl_swap_panel_rows(step, a, panel->pivots, panel->origin);
    tfl_redistribute(step, &a11, lu11);
    tfl_submit_skip_zero_pivots(step, lu11->local, panel->pivots);
    struct tfl_view a21 = tfl_array_rows(*a, tfl_span(width, a->rows.length)).local;
    int64_t tile_rows = tfl_choose_panel_task_rows(step.graph, &a21);
    for (int64_t row = 0; row < a21.rows; row += tile_rows)
        tfl_solve_for_l21(step, tfl_view_rows(a21, tfl_get_block_range(row, tile_rows, a21.rows)),
                          lu11->local);
}
