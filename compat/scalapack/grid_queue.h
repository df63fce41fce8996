/* The queue of a BLACS grid. */
#ifndef TFL_COMPAT_SCALAPACK_GRID_QUEUE_H
#define TFL_COMPAT_SCALAPACK_GRID_QUEUE_H

#include "compat/scalapack/blacs.h"

/* The queue lasts as long as the context. The first call is collective. */
tfl_status tfl_get_grid_queue(const struct tfl_blacs_grid *grid, tfl_queue **queue);

/* Exported by the module. A grid that has a queue has one on all its processes, and then this
 * returns true: the call's entry reduction makes the decision to take it. A process that cannot
 * take the call has joined that reduction on return, and forwards the call, as the others will. */
[[gnu::visibility("default")]] bool tfl_defer_decision(const struct tfl_blacs_grid *grid,
                                                       bool can_take);

#endif
