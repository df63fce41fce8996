/* StarPU has no setting that turns off its bus calibration, its model files or its device
 * discovery, and it aborts if a file operation or an allocation fails. So its calls of the C
 * library and of hwloc are redirected. It then sees settings, files and a topology that exist only
 * in memory. */
#ifndef TFL_RUNTIME_ENGINE_STARPU_ISOLATION_H
#define TFL_RUNTIME_ENGINE_STARPU_ISOLATION_H

#include "tileflow.h"

/* An address within StarPU's shared library. */
const void *tfl_get_starpu_address(void);

/* Redirects the calls. A call on a thread that is not isolated has its usual effect. */
tfl_status tfl_install_starpu_hooks(void);

/* Isolates this thread's StarPU calls, until tfl_end_starpu_isolation. StarPU sees `worker_count`
 * cores, of which each `group_size` share a cache. */
void tfl_begin_starpu_isolation(int worker_count, int group_size);
void tfl_end_starpu_isolation(void);

/* Fills the reserve of address space on which StarPU's allocations fall back. */
tfl_status tfl_reserve_starpu_memory(void);
/* Whether they have begun to. The window must then not grow beyond TFL_RESERVED_TASK_COUNT. */
bool tfl_is_starpu_memory_short(void);
constexpr int TFL_RESERVED_TASK_COUNT = 2048;

#endif
