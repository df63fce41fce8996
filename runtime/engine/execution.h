/* Runs a queued task's codelet. */
#ifndef TFL_RUNTIME_ENGINE_EXECUTION_H
#define TFL_RUNTIME_ENGINE_EXECUTION_H

#include "runtime/sched/node.h"

/* On this thread, unless the node is cancelled. Sets its times, and records its failure. */
void tfl_execute_node(struct tfl_node *node);
/* Cancels the node for good, and waits until no other thread accesses its operands or its queue. */
void tfl_detach_node(struct tfl_node *node);

/* Allocates what this thread needs to run codelets. */
tfl_status tfl_prepare_thread(void);
tfl_status tfl_run_codelet(const struct tfl_task *task);

#endif
