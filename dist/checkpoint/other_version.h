/* Resuming what another version of tileflow has saved, whose defaults may have been others. */
#ifndef TFL_DIST_CHECKPOINT_OTHER_VERSION_H
#define TFL_DIST_CHECKPOINT_OTHER_VERSION_H

#include "dist/checkpoint/manifest.h"

bool tfl_has_layout_option(const struct tfl_options *options);
/* Sets the queue's grid and distribution block to those that `stage` was saved in, if there are
 * such. */
void tfl_adopt_stage_layout(tfl_queue *queue, const struct tfl_stage_input *stage);

/* Fills manifest->panel_ends, which has the capacity, with the panels that version 0.1.0 chose for
 * `a`. Returns false if they do not end at the saved column. */
bool tfl_reconstruct_panel_ends(tfl_queue *queue, const struct tfl_array *a,
                                struct tfl_manifest *manifest);

#endif
