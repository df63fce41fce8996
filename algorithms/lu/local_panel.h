/* GETRF of a panel that one process holds. */
#ifndef TFL_ALGORITHMS_LU_LOCAL_PANEL_H
#define TFL_ALGORITHMS_LU_LOCAL_PANEL_H

#include "codelets/codelets.h"

/* P A = L U with the arguments of tfl_submit_getrf, on several workers if `a` is large. */
void tfl_submit_local_panel_getrf(struct tfl_step step, struct tfl_view a, struct tfl_view pivots,
                                  int64_t origin);

#endif
