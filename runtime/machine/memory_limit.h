/* The memory that the ranks of this node may use together. */
#ifndef TFL_RUNTIME_MEMORY_LIMIT_H
#define TFL_RUNTIME_MEMORY_LIMIT_H

#include "runtime/base/error.h"

/* Refuses work that needs more than is installed, or than the control group or Slurm allows. An
 * allocation alone proves nothing, since the system may promise more than it has. `bytes` is the
 * need of all `ranks` together, and `what` the subject of the message. */
tfl_status tfl_check_memory(const char *what, double bytes, int ranks);

#endif
