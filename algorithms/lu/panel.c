#include "algorithms/lu/panel.h"

#include "algorithms/lu/local_panel.h"

/* Exact partial pivoting on one process, with no message for each column. */
static void factor_on_root(struct tfl_step step, int root_row, const struct tfl_panel *panel)
{
    tfl_set_workspace_reuse(step.graph, TFL_REUSE_PANEL);
    struct tfl_array gathered = tfl_gather_rows(step, &panel->array, root_row);
    tfl_submit_local_panel_getrf(step, gathered.local, panel->pivots, panel->origin);
    tfl_broadcast(step, tfl_get_process_column(&panel->array), root_row, panel->pivots);
    tfl_scatter(step, &panel->array, &gathered);
    tfl_set_workspace_reuse(step.graph, TFL_REUSE_NONE);
}

struct tfl_panel_factors tfl_submit_panel_getrf(struct tfl_step step, struct tfl_process root,
                                                enum tfl_pivoting pivoting,
                                                const struct tfl_panel *panel)
{
    struct tfl_range top = tfl_axis_all(&panel->array.cols);
    step = tfl_with_priority(step, TFL_PRIORITY_CRITICAL);
    if (pivoting == TFL_PIVOT_COLUMN) {
        struct tfl_array l = tfl_factor_by_columns(step, panel);
        return (struct tfl_panel_factors){l, tfl_array_rows(l, top)};
    }
    step = tfl_with_activity(step, TFL_ACTIVITY_PANEL);
    struct tfl_panel gathered = *panel;
    gathered.array = tfl_gather_cols(step, &panel->array, root.col);
    const struct tfl_array *l = &gathered.array;
    struct tfl_array l11 = tfl_array_rows(*l, top);
    bool is_owner = l->cols.my_coord == root.col;
    if (pivoting == TFL_PIVOT_TOURNAMENT || pivoting == TFL_PIVOT_EXCHANGE) {
        l11 =
            tfl_allocate_step_array(step.graph, l, tfl_axis_replicated(l->rows, top.end), l->cols);
        if (is_owner)
            (pivoting == TFL_PIVOT_TOURNAMENT ? tfl_factor_by_tournament : tfl_factor_by_exchange)(
                step, root.row, &gathered, &l11);
    } else if (is_owner) {
        factor_on_root(step, root.row, &gathered);
    }
    tfl_broadcast(tfl_with_activity(step, TFL_ACTIVITY_COLUMN_BROADCAST),
                  tfl_get_process_row(&panel->array), root.col, panel->pivots);
    return (struct tfl_panel_factors){*l, l11};
}

void tfl_store_panel(struct tfl_step step, const struct tfl_panel *panel, const struct tfl_array *l)
{
    step = tfl_with_activity(tfl_with_priority(step, TFL_PRIORITY_LOOKAHEAD), TFL_ACTIVITY_PANEL);
    if (!l->cols.is_replicated)
        tfl_scatter(step, &panel->array, l);
}
