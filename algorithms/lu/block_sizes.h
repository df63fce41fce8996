/* The default block sizes of LU. */
#ifndef TFL_ALGORITHMS_LU_BLOCK_SIZES_H
#define TFL_ALGORITHMS_LU_BLOCK_SIZES_H

#include "algorithms/block_sizes.h"

bool tfl_lu_should_use_tasks(const struct tfl_array *a);
/* Of the panel that starts at column k. */
int64_t tfl_choose_lu_panel_width(const struct tfl_graph *graph, const struct tfl_array *a,
                                  int64_t k);
/* The option's rule; but the default gathers only a small panel, which TFL_PIVOT_PARTIAL means. */
enum tfl_pivoting tfl_choose_pivoting(const struct tfl_graph *graph, const struct tfl_array *panel);
/* For TFL_PIVOT_EXCHANGE, as powers of 2: the columns that stay in cache, and those that the
 * calling thread factors by itself. */
int64_t tfl_choose_exchange_strip_cols(const struct tfl_graph *graph,
                                       const struct tfl_array *panel);
int64_t tfl_choose_exchange_leaf_width(const struct tfl_graph *graph,
                                       const struct tfl_array *panel);
/* The rows of a task in a distributed panel's update or solve that reads the local columns `l`. */
int64_t tfl_choose_panel_task_rows(const struct tfl_graph *graph, const struct tfl_view *l);
/* The rows that a task updates inside a panel; 0 if the panel is to be one task. */
int64_t tfl_choose_panel_tile_rows(const struct tfl_graph *graph, const struct tfl_view *panel);
/* The columns of A in a task that applies `swap_count` swaps inside a panel. */
int64_t tfl_choose_panel_laswp_cols(const struct tfl_graph *graph, const struct tfl_view *a,
                                    int64_t swap_count);
/* Whether a step's trailing update is submitted after the next panel. */
bool tfl_should_defer_trailing_update(const struct tfl_graph *graph, const struct tfl_array *a);

#endif
