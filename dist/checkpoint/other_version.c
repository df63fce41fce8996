#include "dist/checkpoint/other_version.h"

#include "codelets/codelets.h"
#include "tileflow_mpi.h"

#include <math.h>

bool tfl_has_layout_option(const struct tfl_options *options)
{
    return options->grid_rows || options->dist_block || options->by_rows;
}

/* The manifest has only the layout's hash, so this searches the layouts that a default can be. */
void tfl_adopt_stage_layout(tfl_queue *queue, const struct tfl_stage_input *stage)
{
    constexpr int64_t max_block = 4096;
    int ranks = tfl_queue_ranks(queue);
    struct tfl_array array = {.grid = queue->grid,
                              .local.type = stage->type,
                              .rows = {.length = stage->rows, .dim = TFL_DIM_ROWS},
                              .cols = {.length = stage->cols, .dim = TFL_DIM_COLS}};
    for (int grid_rows = 1; queue->grid && grid_rows <= ranks; grid_rows++)
        for (int64_t block = 1; ranks % grid_rows == 0 && block <= max_block; block++) {
            array.rows.proc_count = grid_rows;
            array.cols.proc_count = ranks / grid_rows;
            array.rows.block = array.cols.block = block;
            if (tfl_hash_stage_layout(&array) == stage->layout_hash) {
                queue->options.grid_rows = grid_rows;
                queue->options.grid_cols = ranks / grid_rows;
                queue->options.dist_block = block;
                return;
            }
        }
}

/* The default of version 0.1.0. It gives the meaning of stored data, so it must never change. */
static int64_t get_default_panel_width(const struct tfl_array *a, int64_t column, int64_t l2_bytes)
{
    int64_t reals_per_element = tfl_is_complex(a->local.type) ? 2 : 1;
    int64_t cols = a->cols.length - column;
    if (cols * reals_per_element <= 80)
        return cols;
    double scale = l2_bytes ? fmin(fmax(sqrt((double)l2_bytes / (1 << 20)), 0.5), 1.5) : 1;
    int64_t max_reals = tfl_round_up((int64_t)(scale * 256), 16);
    int64_t width =
        tfl_min(tfl_max(tfl_round_up(cols / 12, 16), 48), max_reals) / reals_per_element;
    const struct tfl_axis *axis = a->cols.proc_count > 1 ? &a->cols : &a->rows;
    int64_t owned = axis->proc_count > 1 ? tfl_axis_run_end(axis, column) - column : 0;
    if (3 * owned < width || owned < 16)
        return width;
    int64_t panel_count = tfl_ceil_div(owned, width + width / 2);
    return tfl_min(tfl_round_up(tfl_ceil_div(owned, panel_count), 8), owned);
}

bool tfl_reconstruct_panel_ends(tfl_queue *queue, const struct tfl_array *a,
                                struct tfl_manifest *manifest)
{
    int64_t rows = a->rows.length, cols = a->cols.length, last_end = tfl_min(rows, cols);
    bool is_large = tfl_lu_flops(a->local.type, rows, cols) > 5e6;
    const struct tfl_options *options =
        is_large && tfl_max(rows, cols) <= 2 * last_end
            ? tfl_tuned_options(queue, "lu", a->local.type, (rows + cols) / 2,
                                tfl_queue_ranks(queue))
            : &queue->options;
    int64_t fixed_width = options->panel ? options->panel : options->tile, column = 0;
    while (column < last_end && manifest->panel_ends.count < manifest->factors.step) {
        int64_t width = fixed_width ? fixed_width
                        : is_large ? get_default_panel_width(a, column, manifest->settings.l2_bytes)
                                   : last_end;
        column += tfl_min(width, last_end - column);
        manifest->panel_ends.items[manifest->panel_ends.count++] = column;
    }
    return manifest->panel_ends.count == manifest->factors.step &&
           column == manifest->factors.column;
}
