/* The clock of the calling thread. */
#ifndef TFL_RUNTIME_BASE_CLOCK_H
#define TFL_RUNTIME_BASE_CLOCK_H

#include "runtime/base/module.h"

/* Seconds since some fixed moment. */
TFL_MODULE_API double tfl_get_time(void);
/* The same, even during a simulation. */
double tfl_get_real_time(void);
/* From now on this thread reads its time from `*seconds`; nullptr restores the real clock. */
void tfl_use_virtual_clock(const double *seconds);

#endif
