/* Waiting for queued work, outside any graph. Each wait that is needed finishes all of it. */
#ifndef TFL_RUNTIME_GRAPH_WAIT_H
#define TFL_RUNTIME_GRAPH_WAIT_H

#include "runtime/base/module.h"
#include "runtime/engine/engine.h"
#include "runtime/graph/executor.h"

static inline bool tfl_has_pending_tasks(const tfl_queue *queue)
{
    return queue->stream.last_task && tfl_is_task_pending(queue->stream.last_task);
}

TFL_MODULE_API void tfl_wait_for_all_tasks(void);
void tfl_wait_for_queue(const tfl_queue *queue);
void tfl_wait_for_data(const struct tfl_data *data);

/* Matrices and pivots name no queue, so a thread says which window their tasks are in: that of
 * `executor`, or with nullptr the engine's. */
void tfl_set_thread_executor(struct tfl_executor *executor);
/* Reports a pass of the calling thread over `bytes` of elements that it does not have. */
void tfl_report_serial_work(double bytes);

#endif
