/* One step of block elimination, which TRSM and LU share. With T's block column [T11; T21]:
 *
 *     X1 = T11^-1 P B1,   B2 -= T21 X1
 *
 * For an upper triangle the diagonal block is the last rows instead of the first. */
#ifndef TFL_ALGORITHMS_BLAS_ELIMINATION_H
#define TFL_ALGORITHMS_BLAS_ELIMINATION_H

#include "algorithms/blas/update.h"
#include "dist/comm/permute.h"

struct tfl_elimination {
    /* This rank's columns of B: those that the next step waits for, and the others. */
    struct tfl_range lookahead, trailing;

    struct tfl_array b;
    struct tfl_range b1_rows, b2_rows;
    struct tfl_shape shape;
    struct tfl_view t11, *t11_replicas;
    struct tfl_permutation permutation;
    struct tfl_tiled_operand minus_t21;
    int64_t tile_cols, lookahead_tile_rows;
    int64_t tile_col_count; /* submitted so far */
};

/* Gives each process T11, the permutation and its packed rows of T21, at critical priority.
 * `t11` is that part of `t`, or a copy in any distribution. The first `lookahead_cols` columns of B
 * become the look-ahead ones. */
struct tfl_elimination tfl_broadcast_panel(struct tfl_step step, const struct tfl_array *t,
                                           const struct tfl_array *t11, struct tfl_shape shape,
                                           struct tfl_pending_swaps swaps,
                                           const struct tfl_array *b, int64_t lookahead_cols);

/* X1 = T11^-1 P B1 and B2 -= T21 X1, in the local columns `cols` of B. X1 overwrites B1. */
void tfl_submit_laswp_trsm_gemm(struct tfl_step step, enum tfl_priority priority,
                                struct tfl_elimination *elimination, struct tfl_range cols);

#endif
