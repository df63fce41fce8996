/* What the engine keeps for each queue: the state of the tasks that were submitted under it. */
#ifndef TFL_RUNTIME_ENGINE_TASK_STREAM_H
#define TFL_RUNTIME_ENGINE_TASK_STREAM_H

#include "runtime/base/failure.h"
#include "runtime/base/task.h"

/* Runs on the calling thread, between tasks, with the flops done since it was set. */
typedef void tfl_progress_fn(void *user, double flops_done);

struct tfl_progress {
    tfl_progress_fn *callback; /* or nullptr */
    void *user;
    double flops_done;
};

/* Runs on the calling thread for each task that has finished, in order of submission. */
struct tfl_task_observer {
    void (*callback)(void *user, const struct tfl_task *task, double seconds); /* or nullptr */
    void *user;
};

/* A zero-initialized one has no tasks. */
struct tfl_task_stream {
    struct tfl_failure failure;     /* workers read its start, which no busy member may be near */
    int64_t last_task;              /* the number of its latest task in the window */
    struct tfl_trace_buffer *trace; /* nullptr unless the run is traced */
    tfl_stats stats;
    double busy_seconds; /* in tasks, divided by the worker count */
    struct tfl_progress progress;
    struct tfl_task_observer observer;
};

static inline void tfl_report_progress(struct tfl_progress *progress, double flops)
{
    if (progress->callback)
        progress->callback(progress->user, progress->flops_done += flops);
}

#endif
