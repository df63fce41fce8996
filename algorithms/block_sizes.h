/* What the algorithms' default block sizes share. An option overrides each size. The constants were
 * found by timing their neighbours side by side. */
#ifndef TFL_ALGORITHMS_BLOCK_SIZES_H
#define TFL_ALGORITHMS_BLOCK_SIZES_H

#include "codelets/codelets.h"
#include "dist/matrix.h"
#include "runtime/graph/queue.h"

/* The work, in double-precision flops, from which tasks outweigh their overhead. Independent tasks
 * do so sooner than steps that wait for each other. */
constexpr double TFL_MIN_INDEPENDENT_WORK = 1.8e6;
constexpr double TFL_MIN_DEPENDENT_WORK = 5e6;

/* The work that takes as long as submitting a task. */
constexpr double TFL_TASK_OVERHEAD = 1e5;
/* The work of swapping two elements of a column, which brings a cache line. */
constexpr double TFL_SWAP_WORK = 2 * TFL_ALIGNMENT;

/* From here the critical path limits a graph more than its kernels' rates do. */
constexpr int TFL_MANY_WORKERS = 6;

constexpr int64_t TFL_MIN_TILE = 48;
constexpr int64_t TFL_MAX_TILE_COLS = 672;
/* Fewer rows or columns than this do not fill a register tile. */
constexpr int64_t TFL_MIN_PACKED_SIZE = 16;

static inline double tfl_get_element_count(const struct tfl_array *array)
{
    return (double)array->rows.length * (double)array->cols.length;
}

/* The mean over the ranks. Choices that ranks must share use this instead of their own size. */
static inline int64_t tfl_get_mean_local_size(const struct tfl_axis *axis)
{
    return axis->proc_count == 1 ? axis->length : tfl_ceil_div(axis->length, axis->proc_count);
}

/* A complex row or column does the work of two real ones. */
static inline int64_t tfl_convert_reals_to_elements(tfl_type type, int64_t reals)
{
    return tfl_is_complex(type) ? reals / 2 : reals;
}

/* Without a second worker or rank, a wide panel delays nothing. */
static inline bool tfl_is_sequential(const struct tfl_graph *graph)
{
    return graph->workers == 1 && !graph->queue->grid;
}

/* In double-precision flops, with the elements that come from memory. */
double tfl_estimate_work(tfl_type type, double flops, double element_count);
/* A panel's width and a tile's columns are the sides of the packed block that stays in L2. `size`
 * suits 1 MB. */
int64_t tfl_scale_to_l2(const struct tfl_graph *graph, int64_t size);
/* The factor on a panel's width that lets memory keep up with the workers. It is 1 up to
 * `min_worker_count`, and then grows to 2. */
double tfl_get_panel_widening(const struct tfl_graph *graph, int min_worker_count);
/* The widest panel of LU, Cholesky and TRSM. */
int64_t tfl_get_max_panel_reals(const struct tfl_graph *graph);
/* Whether to cut the tasks that the next panel waits for more finely than the others. */
bool tfl_should_split_critical_tasks(const struct tfl_graph *graph);
/* More parallel tasks than this would not finish `work` sooner, on any number of workers. */
int64_t tfl_get_max_task_count(double work);
/* The number of parallel tasks for `work` on the critical path. */
int64_t tfl_choose_critical_task_count(const struct tfl_graph *graph, double work);
/* The size of equal blocks of `length`, each at most about `max_size`. */
int64_t tfl_choose_even_block(int64_t length, int64_t max_size, int64_t multiple);
/* A panel that one process owns need not be gathered, which is worth a less than ideal width. */
int64_t tfl_fit_panel_to_owner(const struct tfl_array *a, int64_t k, int64_t width,
                               int64_t max_width);
/* Where an axis starts in this rank's array, if tiles are fixed; else 0. Fixed tiles lie on one
 * grid in every step, so that they can have affinities. */
int64_t tfl_get_tile_origin(const struct tfl_graph *graph, const struct tfl_axis *axis);

/* For a pass over memory. */
bool tfl_pass_should_use_tasks(const struct tfl_array *array);
struct tfl_tile_size {
    int64_t rows, cols;
};

/* Cuts a view into at most `max_count` tiles of a minimum size. Columns are cut first, in multiples
 * of `col_multiple`, so that a task touches its own pages. */
struct tfl_tile_size tfl_choose_pass_tile(const struct tfl_view *view, int64_t max_count,
                                          int64_t col_multiple);
struct tfl_tile_size tfl_choose_copy_tile(const struct tfl_graph *graph,
                                          const struct tfl_view *view, bool is_transposing);
int64_t tfl_choose_pass_cols(const struct tfl_graph *graph, const struct tfl_view *view);
/* The columns of one step in a pass through message buffers. */
int64_t tfl_choose_message_cols(const struct tfl_array *array);

#endif
