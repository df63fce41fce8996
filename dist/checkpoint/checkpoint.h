/* What LU, Cholesky and the inverse do about checkpoints. These calls do nothing on a queue without
 * a checkpoint directory. The public calls are in tileflow.h. */
#ifndef TFL_DIST_CHECKPOINT_H
#define TFL_DIST_CHECKPOINT_H

#include "dist/checkpoint/state.h"

/* Collective. Begins a computation from its input, and moves the state on to the saved step. */
tfl_status tfl_checkpoint_resume(tfl_queue *queue, struct tfl_checkpoint_state *state);
/* The same for an inverse, which is saved only if `lu` is the finished LU of the checkpoint.
 * A rank passes nullptr if it cannot save the inverse. */
tfl_status tfl_checkpoint_resume_inverse(tfl_queue *queue, const struct tfl_checkpoint_state *lu,
                                         struct tfl_checkpoint_state *state);
/* Returns the end of the panel at `column` if it has been factored, and otherwise 0. Another
 * version may have chosen that panel, and the postponed swaps must follow its choice. */
int64_t tfl_checkpoint_find_panel_end(const tfl_queue *queue, int64_t column);
/* Collective, inside the graph, after every step, which ends at `column`. Advances the state, and
 * pauses it if the graph is to be closed for a save. */
void tfl_checkpoint_advance(tfl_queue *queue, struct tfl_checkpoint_state *state, int64_t column);
/* Collective, after the graph is closed. Gives TFL_STOPPED if any rank was asked to stop. */
tfl_status tfl_checkpoint_save(tfl_queue *queue, struct tfl_checkpoint_state *state);

#endif
