/* Starts StarPU without letting it print, bind threads, take signals, probe devices or use
 * files. It launches no thread of its own: the thread pool drives every worker. */
#ifndef TFL_RUNTIME_ENGINE_STARPU_SETUP_H
#define TFL_RUNTIME_ENGINE_STARPU_SETUP_H

#include "runtime/sched/scheduler.h"

/* What StarPU may still read after the start. */
struct tfl_starpu_setup {
    struct starpu_driver drivers[STARPU_MAXCPUS];
};

tfl_status tfl_start_starpu(struct tfl_starpu_setup *setup, struct tfl_scheduler *scheduler,
                            int worker_count, const char *policy);
void tfl_stop_starpu(struct tfl_scheduler *scheduler);

#endif
