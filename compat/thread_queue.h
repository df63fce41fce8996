/* The queue behind calls whose interface has no place for one, or for a status. */
#ifndef TFL_COMPAT_THREAD_QUEUE_H
#define TFL_COMPAT_THREAD_QUEUE_H

#include "tileflow.h"

/* This thread's queue, with the options of TILEFLOW_OPTIONS. It is freed when the thread exits. */
tfl_status tfl_get_thread_queue(tfl_queue **queue);
/* Sets the options of TILEFLOW_OPTIONS, or warns once that they are wrong. */
void tfl_configure_from_environment(tfl_queue *queue);
/* Before a queue is freed, so that a failure is printed. Accepts NULL. */
void tfl_write_due_trace(tfl_queue *queue);

#endif
