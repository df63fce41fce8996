/* The rank-k update that GEMM, TRSM and the factorizations share: operands are packed once, as data
 * in the graph, and every tile of the result is a task that reads them. */
#ifndef TFL_ALGORITHMS_BLAS_UPDATE_H
#define TFL_ALGORITHMS_BLAS_UPDATE_H

#include "algorithms/blas/block_sizes.h"

/* An operand for all of a rank's rows or columns of C, cut into tiles. */
struct tfl_tiled_operand {
    struct tfl_operand whole;
    struct tfl_packing packing;
    int64_t tile;
    int64_t offset; /* by which the first tile is short */
    int replicas_per_tile;
};

/* The bulk-synchronous LU has messages for each row and column of tiles, and solves on a root. */
static inline bool tfl_is_bulk_synchronous(const struct tfl_graph *graph)
{
    return graph->options->pivot == TFL_PIVOT_COLUMN;
}

/* alpha times an unpacked view. */
static inline struct tfl_operand tfl_make_operand(struct tfl_view view, tfl_scalar alpha)
{
    return (struct tfl_operand){.view = view, .size = view.rows, .k = view.cols, .alpha = alpha};
}

static inline struct tfl_tiled_operand tfl_tile_operand(struct tfl_view view, tfl_scalar alpha,
                                                        int64_t tile)
{
    return (struct tfl_tiled_operand){.whole = tfl_make_operand(view, alpha), .tile = tile};
}

/* The same operand in tiles of another size, which like its own is a multiple of the packing's
 * width. Not for fixed tiles, which have offsets and replicas. */
static inline struct tfl_tiled_operand tfl_retile_operand(struct tfl_tiled_operand operand,
                                                          int64_t tile)
{
    operand.tile = tile;
    return operand;
}

int64_t tfl_count_tiles(const struct tfl_tiled_operand *operand);
/* The local rows or columns of C that a tile serves. */
struct tfl_range tfl_get_tile_range(const struct tfl_tiled_operand *operand, int64_t index);
struct tfl_operand tfl_get_operand_tile(const struct tfl_tiled_operand *operand, int64_t index);

/* The same operand, of which each private cache gets a copy. It must not change in this step. */
struct tfl_tiled_operand tfl_enable_replicas(struct tfl_graph *graph,
                                             struct tfl_tiled_operand operand);
/* Workspace for one tile that is packed for BLIS, along that dimension of the stored C. */
struct tfl_tiled_operand tfl_allocate_packed_tile(struct tfl_graph *graph, tfl_type type,
                                                  enum tfl_dim dim, int64_t size, int64_t k);

/* Workspace for the operand of C's stored rows, in tiles that are a multiple of the packing's
 * width. The task that computes the operand packs it there. */
struct tfl_tiled_operand tfl_allocate_packed_rows(struct tfl_graph *graph, const struct tfl_view *c,
                                                  int64_t k, struct tfl_tiling tiling);
/* Workspace for a size x k operand of C's stored columns, with each of its rows contiguous. */
struct tfl_view tfl_allocate_transposed_operand(struct tfl_graph *graph, tfl_type type,
                                                int64_t size, int64_t k);

/* alpha * source as an operand, on every rank that has those rows of C. */
struct tfl_tiled_operand tfl_pack_and_broadcast(struct tfl_step step,
                                                const struct tfl_array *source, tfl_scalar alpha,
                                                const struct tfl_array *c, int64_t tile,
                                                enum tfl_pack_mode mode);
/* The same with alpha = 1, for the operand of C's stored columns, which `c` has as its rows. */
struct tfl_tiled_operand tfl_broadcast_for_cols(struct tfl_step step,
                                                const struct tfl_array *source,
                                                const struct tfl_array *c, int64_t tile,
                                                enum tfl_pack_mode mode);

/* The step for the task on A's tile `index`. With many workers, a trailing update's rows choose its
 * worker, so that each cache group reads one band of the packed A. */
[[nodiscard]] struct tfl_step
tfl_with_operand_tile(struct tfl_step step, const struct tfl_tiled_operand *a, int64_t index);

/* C = A B^T + beta C, for one column of tiles, or for all. */
void tfl_submit_gemm_column(struct tfl_step step, struct tfl_view c,
                            const struct tfl_tiled_operand *a, struct tfl_operand b,
                            tfl_scalar beta);
void tfl_submit_gemm_tiles(struct tfl_step step, struct tfl_view c,
                           const struct tfl_tiled_operand *a, const struct tfl_tiled_operand *b,
                           tfl_scalar beta);

#endif
