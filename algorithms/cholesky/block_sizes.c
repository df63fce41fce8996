#include "algorithms/cholesky/block_sizes.h"

/* The kernel for a diagonal block is so fast that tasks pay later than for LU. */
bool tfl_cholesky_should_use_tasks(const struct tfl_array *a)
{
    constexpr double min_work = 1.4e7;
    tfl_type type = a->local.type;
    return tfl_estimate_work(type, tfl_cholesky_flops(type, a->cols.length), 0) > min_work;
}

int64_t tfl_choose_cholesky_panel_width(const struct tfl_graph *graph, const struct tfl_array *a,
                                        int64_t k)
{
    tfl_type type = a->local.type;
    int64_t cols = a->cols.length - k;
    if (graph->panel)
        return tfl_min(graph->panel, cols);
    int64_t min_reals = tfl_is_sequential(graph) ? 160 : 96;
    if (cols <= tfl_convert_reals_to_elements(type, min_reals * 5 / 3) ||
        !tfl_cholesky_should_use_tasks(a))
        return tfl_min(cols, TFL_MOST_CHOLESKY_ORDER);
    double widening = tfl_get_panel_widening(graph, 16);
    int64_t reals =
        tfl_min(tfl_max(tfl_round_up((int64_t)((double)cols * widening / 10), 32), min_reals),
                tfl_get_max_panel_reals(graph));
    /* With few workers, a diagonal block is one task. */
    int64_t max_width =
        graph->workers < TFL_MANY_WORKERS ? tfl_min(cols, TFL_MOST_CHOLESKY_ORDER) : cols;
    return tfl_fit_panel_to_owner(a, k, tfl_convert_reals_to_elements(type, reals), max_width);
}

int64_t tfl_choose_cholesky_trsm_rows(const struct tfl_graph *graph, const struct tfl_view *a21)
{
    if (graph->tile)
        return graph->tile;
    int64_t max_rows = tfl_max(tfl_ceil_div(a21->rows, graph->workers), 96);
    return tfl_choose_even_block(a21->rows, max_rows, TFL_MIN_TILE);
}

struct tfl_tiling tfl_choose_herk_tiling(const struct tfl_graph *graph, const struct tfl_array *a22,
                                         int64_t k, int64_t lookahead_cols)
{
    struct tfl_array trailing = tfl_array_cols(*a22, tfl_span(lookahead_cols, a22->cols.length));
    /* A diagonal tile is many small products, so one operand is packed at any size. */
    enum tfl_pack_mode mode = tfl_choose_pack_mode(a22, k);
    return tfl_compute_tiling(graph, &trailing, k, k >= 4 && !mode ? TFL_PACK_A : mode);
}

/* Whole cycles of the distribution give every process column an equal part of a slice. */
int64_t tfl_choose_herk_slice_cols(const struct tfl_array *a22, int64_t cols)
{
    constexpr int64_t min_local_cols = 256;
    const struct tfl_axis *axis = &a22->cols;
    int64_t local_cols = tfl_ceil_div(tfl_ceil_div(cols, axis->proc_count), a22->rows.proc_count);
    int64_t multiple = !axis->offsets && axis->block <= 2 * min_local_cols ? axis->block : 1;
    return tfl_round_up(tfl_max(local_cols, min_local_cols), multiple) * axis->proc_count;
}
