#include "algorithms/block_sizes.h"

#include <math.h>

double tfl_estimate_work(tfl_type type, double flops, double element_count)
{
    constexpr double work_per_byte = 2;
    return flops * (tfl_is_single(type) ? 0.5 : 1) +
           work_per_byte * element_count * (double)tfl_type_size(type);
}

int64_t tfl_scale_to_l2(const struct tfl_graph *graph, int64_t size)
{
    double megabytes = graph->l2_bytes ? (double)graph->l2_bytes / (1 << 20) : 1;
    return tfl_round_up((int64_t)(fmin(fmax(sqrt(megabytes), 0.5), 1.5) * (double)size), 16);
}

/* Each step passes over the trailing matrix, and many workers would saturate the memory with it. */
double tfl_get_panel_widening(const struct tfl_graph *graph, int min_worker_count)
{
    constexpr double max_widening = 2;
    return graph->queue->grid
               ? 1
               : fmin(fmax((double)graph->workers / min_worker_count, 1), max_widening);
}

int64_t tfl_get_max_panel_reals(const struct tfl_graph *graph)
{
    return tfl_scale_to_l2(graph, llround(256 * tfl_get_panel_widening(graph, 16)));
}

bool tfl_should_split_critical_tasks(const struct tfl_graph *graph)
{
    return !graph->tile && graph->workers > 2;
}

/* One thread submits, so n tasks take about work / n + n * TFL_TASK_OVERHEAD. */
int64_t tfl_get_max_task_count(double work)
{
    return tfl_max(llround(sqrt(work / TFL_TASK_OVERHEAD)), 1);
}

int64_t tfl_choose_critical_task_count(const struct tfl_graph *graph, double work)
{
    constexpr int64_t max_count = 48;
    return tfl_min(tfl_min(tfl_get_max_task_count(work), graph->workers), max_count);
}

int64_t tfl_choose_even_block(int64_t length, int64_t max_size, int64_t multiple)
{
    int64_t block_count = tfl_max(tfl_ceil_div(length, max_size), 1);
    return tfl_round_up(tfl_max(tfl_ceil_div(length, block_count), 1), multiple);
}

int64_t tfl_fit_panel_to_owner(const struct tfl_array *a, int64_t k, int64_t width,
                               int64_t max_width)
{
    const struct tfl_axis *axis = a->cols.proc_count > 1 ? &a->cols : &a->rows;
    int64_t owned = max_width > 0 && axis->proc_count > 1 ? tfl_axis_run_end(axis, k) - k : 0;
    if (3 * owned >= width && owned >= TFL_MIN_PACKED_SIZE)
        width = tfl_min(tfl_choose_even_block(owned, width + width / 2, 8), owned);
    return tfl_min(width, max_width);
}

int64_t tfl_get_tile_origin(const struct tfl_graph *graph, const struct tfl_axis *axis)
{
    return graph->tile ? tfl_count_preceding(axis) : 0;
}

bool tfl_pass_should_use_tasks(const struct tfl_array *array)
{
    return tfl_estimate_work(array->local.type, 0, tfl_get_element_count(array)) >
           TFL_MIN_DEPENDENT_WORK;
}

constexpr int64_t MIN_PASS_TASK_BYTES = 256 << 10;

struct tfl_tile_size tfl_choose_pass_tile(const struct tfl_view *view, int64_t max_count,
                                          int64_t col_multiple)
{
    constexpr int64_t row_multiple = 32;
    if (tfl_view_empty(view))
        return (struct tfl_tile_size){1, 1};
    int64_t count = tfl_max(tfl_min(tfl_view_bytes(view) / MIN_PASS_TASK_BYTES, max_count), 1);
    int64_t cols = tfl_round_up(tfl_ceil_div(view->cols, count), col_multiple);
    int64_t row_block_count = count / tfl_ceil_div(view->cols, cols);
    return (struct tfl_tile_size){
        tfl_round_up(tfl_ceil_div(view->rows, row_block_count), row_multiple), cols};
}

struct tfl_tile_size tfl_choose_copy_tile(const struct tfl_graph *graph,
                                          const struct tfl_view *view, bool is_transposing)
{
    if (graph->tile)
        return (struct tfl_tile_size){tfl_max(view->rows, 1), graph->tile};
    return tfl_choose_pass_tile(view, graph->workers == 1 ? 1 : 4 * graph->workers,
                                is_transposing ? 16 : 1);
}

int64_t tfl_choose_pass_cols(const struct tfl_graph *graph, const struct tfl_view *view)
{
    if (graph->tile)
        return graph->tile;
    if (graph->workers == 1)
        return tfl_max(view->cols, 1);
    int64_t task_count =
        tfl_min(tfl_view_bytes(view) / MIN_PASS_TASK_BYTES + 1, (int64_t)2 * graph->workers);
    return tfl_round_up(tfl_max(tfl_ceil_div(view->cols, task_count), 1), 16);
}

int64_t tfl_choose_message_cols(const struct tfl_array *array)
{
    constexpr int64_t message_bytes = 2 << 20;
    int64_t rows = tfl_max(tfl_get_mean_local_size(&array->rows), 1);
    return message_bytes / tfl_type_size(array->local.type) / rows + 1;
}
