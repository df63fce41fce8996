/* The task graphs of QR by Givens rotations. docs/qr.md describes the method. */
#ifndef TFL_ALGORITHMS_QR_GRAPH_H
#define TFL_ALGORITHMS_QR_GRAPH_H

#include "algorithms/qr/elimination_tree.h"

/* A = Q R, and B = Q^H B unless `b` is nullptr. Plans the allocated `tree`. */
void tfl_submit_qr_factor(struct tfl_graph *graph, struct tfl_elimination_tree *tree,
                          const struct tfl_array *a, const struct tfl_array *b);
/* B = Q^H B, for a factored A. */
void tfl_submit_apply_qh(struct tfl_graph *graph, struct tfl_elimination_tree *tree,
                         const struct tfl_array *a, const struct tfl_array *b);
/* B = Q B, for a factored A. */
void tfl_submit_apply_q(struct tfl_graph *graph, struct tfl_elimination_tree *tree,
                        const struct tfl_array *a, const struct tfl_array *b);
/* [R; rows] = Q [R'; 0]. R' overwrites R, and `rows` is overwritten. */
void tfl_submit_qr_add_rows(struct tfl_graph *graph, const struct tfl_array *r,
                            const struct tfl_array *rows);

/* For real types the plain transpose is the conjugate one; for complex types it is refused. */
tfl_status tfl_qr_check_op(const char *function, tfl_op op, tfl_type type);

#endif
