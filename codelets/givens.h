/* The tasks of tile QR, named after LAPACK's and PLASMA's Householder kernels. Each factorization
 * overwrites the elements that it eliminates with tangents, and returns its transform G. */
#ifndef TFL_CODELETS_GIVENS_H
#define TFL_CODELETS_GIVENS_H

#include "codelets/codelets.h"
#include "codelets/kernels/givens/givens_kernels.h"

/* The rotations of G in the form that is fast to apply. They are workspace of the current step. */
struct tfl_rotations {
    enum tfl_givens_kernel kernel;
    int64_t width, leaf_rows;
    struct tfl_view buffer;
    struct tfl_view *replicas;
};

/* G tile = [R; 0]. A tile of more than `max_chain_length` rows is split into leaves, whose
 * triangles are reduced by a binary tree within the task. */
struct tfl_rotations tfl_submit_givens_geqrt(struct tfl_step step, struct tfl_view tile,
                                             int64_t max_chain_length);
/* The same, and [trailing, rhs] = G [trailing, rhs], in one task whose rotations stay in its
 * worker's cache. The tile's width must pass tfl_can_fuse_givens_tasks. */
void tfl_submit_givens_geqrt_and_apply(struct tfl_step step, struct tfl_view tile,
                                       struct tfl_view trailing, struct tfl_view rhs,
                                       int64_t max_chain_length);
/* rhs = op(G) rhs, in one such task, for the G of a GEQRT. */
void tfl_submit_givens_recall_and_apply(struct tfl_step step, tfl_op op, struct tfl_view tangents,
                                        struct tfl_view rhs, int64_t max_chain_length);
bool tfl_can_fuse_givens_tasks(enum tfl_isa isa, tfl_type type, int64_t width);
/* G [triangle; tile] = [R; 0], for a full tile. R overwrites `triangle`. */
struct tfl_rotations tfl_submit_givens_tsqrt(struct tfl_step step, struct tfl_view triangle,
                                             struct tfl_view tile);
/* The same, for an upper triangular tile. */
struct tfl_rotations tfl_submit_givens_ttqrt(struct tfl_step step, struct tfl_view triangle,
                                             struct tfl_view tile);
/* Rebuilds G from the tangents that `kernel` left in a tile. */
struct tfl_rotations tfl_submit_givens_recall(struct tfl_step step, enum tfl_givens_kernel kernel,
                                              struct tfl_view tangents, int64_t max_chain_length);
/* [pivots; tile] = op(G) [pivots; tile]. After GEQRT, `pivots` is ignored. */
void tfl_submit_givens_apply(struct tfl_step step, tfl_op op, const struct tfl_rotations *g,
                             struct tfl_view pivots, struct tfl_view tile);

/* The binary tree that reduces triangles: triangle `index` > 0 is eliminated into this one, in
 * decreasing order of `index`. Each subtree samples the rows with a constant stride, so its
 * rounding errors are not correlated with a trend in sorted data. */
static inline int64_t tfl_get_tree_parent(int64_t index)
{
    return index - ((int64_t)1 << (63 - __builtin_clzll((uint64_t)index)));
}

#endif
