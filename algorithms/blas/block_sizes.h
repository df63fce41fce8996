/* The default block sizes of GEMM and TRSM, and the tiles of every rank-k update. */
#ifndef TFL_ALGORITHMS_BLAS_BLOCK_SIZES_H
#define TFL_ALGORITHMS_BLAS_BLOCK_SIZES_H

#include "algorithms/block_sizes.h"

/* The TRSM kernel solves for this many columns at a time, or for a divisor of them. */
constexpr int64_t TFL_TRSM_STRIP_COLS = 24;

/* How the update of a local array is cut into tasks. */
struct tfl_tiling {
    int64_t rows, cols;
    enum tfl_pack_mode pack_mode;
};

/* Whether a worker keeps its rows of an update from step to step, or else its columns. */
static inline bool tfl_has_row_bands(const struct tfl_graph *graph)
{
    return !graph->tile && graph->workers >= TFL_MANY_WORKERS;
}

/* For the operand of C's stored rows, or else of its stored columns. */
struct tfl_packing tfl_get_packing(const struct tfl_graph *graph, enum tfl_pack_mode mode,
                                   tfl_type type, bool for_rows);
enum tfl_pack_mode tfl_choose_pack_mode(const struct tfl_array *c, int64_t k);
struct tfl_tiling tfl_compute_tiling(const struct tfl_graph *graph, const struct tfl_array *c,
                                     int64_t k, enum tfl_pack_mode mode);

/* The rows of a tile of the first `lookahead_cols` columns of C. The packed operand can be cut at
 * its multiples. */
int64_t tfl_choose_lookahead_tile_rows(const struct tfl_graph *graph, const struct tfl_array *c,
                                       int64_t lookahead_cols, int64_t k, struct tfl_tiling tiling);
/* The columns of B in a TRSM task that updates wait for, with a triangle of that `order`. */
int64_t tfl_choose_trsm_task_cols(const struct tfl_graph *graph, const struct tfl_view *b,
                                  int64_t order);
/* Whether B's row swaps are tasks of their own, or else part of its TRSM tasks. */
bool tfl_should_swap_separately(const struct tfl_graph *graph, const struct tfl_view *b);

bool tfl_gemm_should_use_tasks(const struct tfl_array *c, int64_t k);
/* The part of k that one step adds. */
int64_t tfl_choose_gemm_panel_width(const struct tfl_graph *graph, const struct tfl_array *c,
                                    int64_t k);

bool tfl_trsm_should_use_tasks(const struct tfl_array *b);
int64_t tfl_choose_trsm_panel_width(const struct tfl_graph *graph, const struct tfl_array *b,
                                    bool skips_zeros);

/* Whether B is on one process, and has so few columns that reading T takes the time. */
bool tfl_is_thin_substitution(const struct tfl_array *b);

/* The order of T's diagonal blocks, and a multiple of it: the length of the other tiles. */
struct tfl_thin_tiling {
    int64_t width, length;
};

struct tfl_thin_tiling tfl_choose_thin_tiling(const struct tfl_graph *graph,
                                              const struct tfl_view *t, int64_t nrhs);

/* Whether a result has so few columns that, across ranks, the large operand should stay put. */
bool tfl_prefers_stationary_a(const struct tfl_array *c);
int64_t tfl_choose_stationary_panel_width(const struct tfl_graph *graph, const struct tfl_array *t);
int64_t tfl_choose_stationary_tile_rows(const struct tfl_graph *graph, const struct tfl_view *a);

#endif
