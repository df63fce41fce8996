/* Tasks that find an array's diagonal from its axes. Each takes some of this rank's columns. */
#ifndef TFL_DIST_CODELETS_LASET_H
#define TFL_DIST_CODELETS_LASET_H

#include "dist/matrix.h"
#include "runtime/graph/graph.h"

void tfl_submit_laset(struct tfl_step step, const struct tfl_array *array,
                      struct tfl_range local_cols, tfl_scalar off_diagonal, tfl_scalar diagonal);
void tfl_submit_clear_below(struct tfl_step step, const struct tfl_array *array,
                            struct tfl_range local_cols);
void tfl_submit_clear_above(struct tfl_step step, const struct tfl_array *array,
                            struct tfl_range local_cols);
/* Fails the queue for a zero on the diagonal. */
void tfl_submit_check_diagonal(struct tfl_step step, const struct tfl_array *array);

#endif
