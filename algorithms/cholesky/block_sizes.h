/* The default block sizes of Cholesky. */
#ifndef TFL_ALGORITHMS_CHOLESKY_BLOCK_SIZES_H
#define TFL_ALGORITHMS_CHOLESKY_BLOCK_SIZES_H

#include "algorithms/blas/block_sizes.h"

bool tfl_cholesky_should_use_tasks(const struct tfl_array *a);
/* Of the panel that starts at column k. */
int64_t tfl_choose_cholesky_panel_width(const struct tfl_graph *graph, const struct tfl_array *a,
                                        int64_t k);
/* The rows of A21 that one TRSM task solves for. */
int64_t tfl_choose_cholesky_trsm_rows(const struct tfl_graph *graph, const struct tfl_view *a21);
/* For the columns of A22 that follow its look-ahead ones. */
struct tfl_tiling tfl_choose_herk_tiling(const struct tfl_graph *graph, const struct tfl_array *a22,
                                         int64_t k, int64_t lookahead_cols);
/* How many of the `cols` trailing columns of A22 share one broadcast of their operand. */
int64_t tfl_choose_herk_slice_cols(const struct tfl_array *a22, int64_t cols);

#endif
