/* The task graph of Cholesky. */
#ifndef TFL_ALGORITHMS_CHOLESKY_GRAPH_H
#define TFL_ALGORITHMS_CHOLESKY_GRAPH_H

#include "dist/checkpoint/state.h"
#include "runtime/graph/graph.h"

/* A = L L^H in the lower triangle. A = U^H U is the same on the transposed array, with L = U^T.
 * Submits the steps from `state` to the end, or to the next checkpoint, and advances `state`. */
void tfl_submit_cholesky_graph(struct tfl_graph *graph, const struct tfl_array *a,
                               struct tfl_checkpoint_state *state);

#endif
