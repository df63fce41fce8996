#include "algorithms/lu/block_sizes.h"

#include "dist/codelets/pivot_exchange.h"

#include <math.h>

bool tfl_lu_should_use_tasks(const struct tfl_array *a)
{
    return tfl_lu_flops(a->local.type, a->rows.length, a->cols.length) > TFL_MIN_DEPENDENT_WORK;
}

/* Wide panels mean fewer passes over memory, but more work on the critical path. So they narrow
 * as the trailing matrix shrinks. */
int64_t tfl_choose_lu_panel_width(const struct tfl_graph *graph, const struct tfl_array *a,
                                  int64_t k)
{
    tfl_type type = a->local.type;
    int64_t cols = a->cols.length - k, max_width = tfl_min(a->rows.length - k, cols);
    if (graph->panel)
        return tfl_min(graph->panel, max_width);
    int64_t min_reals = tfl_is_sequential(graph) ? 160 : 48;
    if (cols <= tfl_convert_reals_to_elements(type, min_reals * 5 / 3) ||
        !tfl_lu_should_use_tasks(a))
        return max_width;
    constexpr double cols_per_width = 12;
    /* A small matrix stays in the shared caches, and the critical path limits it for longer. */
    constexpr double max_cached_bytes = 64e6;
    bool is_cached = tfl_get_element_count(a) * (double)tfl_type_size(type) < max_cached_bytes;
    auto scaled_cols = (int64_t)((double)cols * tfl_get_panel_widening(graph, is_cached ? 16 : 8) /
                                 cols_per_width);
    int64_t reals =
        tfl_min(tfl_max(tfl_round_up(scaled_cols, 16), min_reals), tfl_get_max_panel_reals(graph));
    return tfl_fit_panel_to_owner(a, k, tfl_convert_reals_to_elements(type, reals), max_width);
}

/* Gathering costs each column a time that grows with the panel's elements, and the exchange costs
 * it a latency for each round. */
enum tfl_pivoting tfl_choose_pivoting(const struct tfl_graph *graph, const struct tfl_array *panel)
{
    constexpr double min_exchanged_bytes = 3 << 20;
    constexpr double bytes_per_round = 512 << 10;
    enum tfl_pivoting option = graph->options->pivot;
    int proc_count = panel->rows.proc_count;
    if (option == TFL_PIVOT_EXCHANGE && proc_count == 1)
        return TFL_PIVOT_PARTIAL;
    if (option != TFL_PIVOT_PARTIAL || proc_count == 1)
        return option;
    double bytes = tfl_get_element_count(panel) * (double)tfl_type_size(panel->local.type);
    if (bytes <= min_exchanged_bytes + bytes_per_round * tfl_count_exchange_rounds(proc_count))
        return TFL_PIVOT_PARTIAL;
    /* A tournament does twice the arithmetic in few messages. Fixed tiles promise the same bits on
     * any number of workers. */
    bool is_latency_bound = proc_count > 2 && graph->workers >= TFL_MANY_WORKERS;
    return graph->queue->allows_tournament && is_latency_bound && !graph->tile
               ? TFL_PIVOT_TOURNAMENT
               : TFL_PIVOT_EXCHANGE;
}

/* A panel of little work is a leaf: its tasks would wait longer for workers than they would run. */
static int64_t split_panel_update(const struct tfl_graph *graph, const struct tfl_view *panel)
{
    constexpr double min_limit = 7e6;
    constexpr double max_limit = 2e7;
    constexpr double limit_per_row = 2500;
    double max_leaf_work = fmin(fmax(limit_per_row * (double)panel->rows, min_limit), max_limit);
    tfl_type type = panel->type;
    double work = tfl_estimate_work(type, tfl_lu_flops(type, panel->rows, panel->cols), 0);
    if (work < max_leaf_work)
        return 0;
    /* The top level of the recursion has half of the work. */
    return tfl_round_up(tfl_ceil_div(panel->rows, tfl_choose_critical_task_count(graph, work / 2)),
                        32);
}

/* With two workers, the updates of the previous step hide a panel unless it is very tall. */
int64_t tfl_choose_panel_tile_rows(const struct tfl_graph *graph, const struct tfl_view *panel)
{
    constexpr int64_t min_rows = 1024;
    int64_t tile = graph->tile, workers = graph->workers;
    if (panel->cols <= TFL_MIN_PACKED_SIZE)
        return 0;
    if (tfl_should_split_critical_tasks(graph))
        return split_panel_update(graph, panel);
    if (panel->rows < (tile ? 16 * tile : 2 * min_rows))
        return 0;
    if (tile || workers == 1 || panel->rows < 128 * panel->cols)
        return tile;
    int64_t max_rows = tfl_max(tfl_ceil_div(panel->rows, workers), min_rows);
    return tfl_choose_even_block(panel->rows, max_rows, 32);
}

constexpr int64_t MAX_STRIP_COLS = 16;

int64_t tfl_choose_exchange_strip_cols(const struct tfl_graph *graph, const struct tfl_array *panel)
{
    int64_t column_bytes = tfl_get_mean_local_size(&panel->rows) * tfl_type_size(panel->local.type);
    bool fits_l2 = MAX_STRIP_COLS * column_bytes <= graph->l2_bytes / 8 * 7;
    return fits_l2 && !graph->tile ? MAX_STRIP_COLS : MAX_STRIP_COLS / 2;
}

/* Between leaves, a rank with one worker would start a long update while the others wait. */
int64_t tfl_choose_exchange_leaf_width(const struct tfl_graph *graph, const struct tfl_array *panel)
{
    constexpr int64_t max_leaf_bytes = 1 << 20;
    int64_t column_bytes = tfl_get_mean_local_size(&panel->rows) * tfl_type_size(panel->local.type);
    bool is_one_leaf = graph->workers == 1 && !graph->tile;
    int64_t width = MAX_STRIP_COLS;
    while (width < panel->cols.length &&
           (is_one_leaf || 2 * width * column_bytes <= max_leaf_bytes))
        width *= 2;
    return width;
}

int64_t tfl_choose_panel_task_rows(const struct tfl_graph *graph, const struct tfl_view *l)
{
    constexpr int64_t min_multiply_adds = 1 << 20;
    if (graph->tile)
        return graph->tile;
    int64_t min_rows = tfl_max(min_multiply_adds / (l->cols * l->cols), 128);
    return tfl_choose_even_block(l->rows, tfl_max(tfl_ceil_div(l->rows, graph->workers), min_rows),
                                 32);
}

int64_t tfl_choose_panel_laswp_cols(const struct tfl_graph *graph, const struct tfl_view *a,
                                    int64_t swap_count)
{
    if (!tfl_should_split_critical_tasks(graph))
        return graph->tile ? graph->tile : a->cols;
    double work = TFL_SWAP_WORK * (double)swap_count * (double)a->cols;
    return tfl_round_up(tfl_ceil_div(a->cols, tfl_choose_critical_task_count(graph, work)), 4);
}

/* With few workers, a panel's tasks take their turn between the updates at little cost. */
bool tfl_should_defer_trailing_update(const struct tfl_graph *graph, const struct tfl_array *a)
{
    return a->rows.proc_count > 1 && a->cols.proc_count > 1 && graph->workers >= TFL_MANY_WORKERS &&
           graph->options->lookahead > 0 && graph->options->pivot != TFL_PIVOT_COLUMN;
}
