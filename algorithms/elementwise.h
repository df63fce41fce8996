/* Passes over a whole array, a task for each block of columns. Those that send messages begin
 * further steps. */
#ifndef TFL_ALGORITHMS_ELEMENTWISE_H
#define TFL_ALGORITHMS_ELEMENTWISE_H

#include "codelets/codelets.h"
#include "dist/matrix.h"

void tfl_copy_array(struct tfl_step step, const struct tfl_array *to, const struct tfl_array *from);
void tfl_fill_array(struct tfl_step step, const struct tfl_array *array, tfl_scalar off_diagonal,
                    tfl_scalar diagonal);
void tfl_scale_array(struct tfl_step step, const struct tfl_array *array, tfl_scalar scale);
void tfl_swap_rows(struct tfl_step step, const struct tfl_array *array,
                   struct tfl_pending_swaps swaps);

void tfl_clear_below_diagonal(struct tfl_step step, const struct tfl_array *array);
/* Clears above the diagonal, in a graph of its own, which it finishes. */
tfl_status tfl_keep_lower(tfl_queue *queue, tfl_matrix *matrix);

/* An untransposed array of another's type, that lives as long as the graph. */
struct tfl_array tfl_allocate_graph_array(struct tfl_graph *graph, const struct tfl_array *like,
                                          struct tfl_axis rows, struct tfl_axis cols);

#endif
