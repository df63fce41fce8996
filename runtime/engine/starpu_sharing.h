/* A process has one StarPU, and the host program has priority: when it calls starpu_init, tileflow
 * first stops its own instance. */
#ifndef TFL_RUNTIME_ENGINE_STARPU_SHARING_H
#define TFL_RUNTIME_ENGINE_STARPU_SHARING_H

#include "tileflow.h"

#include <starpu.h>

/* From now on the host's starpu_init calls `stop` first, and its starpu_is_initialized ignores
 * tileflow's instance. `stop` must wait for a start that is in progress. */
tfl_status tfl_intercept_host_starpu(void (*stop)(void));
bool tfl_is_host_using_starpu(void);

/* starpu_init and starpu_shutdown, for tileflow's instance. */
int tfl_init_own_starpu(struct starpu_conf *conf);
void tfl_shut_down_own_starpu(void);

#endif
