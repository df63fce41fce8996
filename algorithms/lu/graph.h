/* The task graph of LU. */
#ifndef TFL_ALGORITHMS_LU_GRAPH_H
#define TFL_ALGORITHMS_LU_GRAPH_H

#include "dist/checkpoint/checkpoint.h"
#include "runtime/graph/graph.h"

/* Submits the steps from `state` to the end, or to the next checkpoint, and advances `state`. */
void tfl_submit_lu(struct tfl_graph *graph, struct tfl_checkpoint_state *state);

#endif
