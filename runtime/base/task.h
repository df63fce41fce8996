/* A task or a message, as graph code describes it to tfl_submit. */
#ifndef TFL_RUNTIME_BASE_TASK_H
#define TFL_RUNTIME_BASE_TASK_H

#include "runtime/base/attributes.h"
#include "runtime/base/isa.h"
#include "runtime/base/view.h"
#include "tileflow.h"

constexpr int TFL_MAX_VIEWS = 5;
constexpr size_t TFL_MAX_ARGUMENT_BYTES = 320;

enum tfl_access_mode : uint8_t { TFL_UNUSED, TFL_READ, TFL_WRITE };

/* An array whose tasks are ordered. Views point at it. */
struct tfl_data {
    const char *base;
    /* The extent of a matrix, which other handles may alias. 0 for private memory. */
    int64_t aliasable_bytes;
    bool is_reshaped; /* it holds arrays of several shapes in turn, so accesses are byte ranges */

    /* The task window maintains the rest. */
    struct tfl_access_class *access_classes;
    int64_t id;               /* unique among arrays; 0 before the first task */
    _Atomic int64_t last_use; /* the number of the latest task that accesses it */
};

struct tfl_task;

/* A kind of task. */
struct tfl_codelet {
    const char *name; /* in traces */
    enum tfl_access_mode modes[TFL_MAX_VIEWS];
    /* If not 0, the view with the pivots of swaps, which touch only get_memory_traffic of view 0.
     */
    uint8_t pivot_view;
    /* The cost model, beside the task's flops: the bytes of memory traffic that its arithmetic does
     * not hide. nullptr stands for a copy. */
    double (*get_memory_traffic)(const struct tfl_task *task);
    /* The CPU implementation. `work` is TFL_WORK_BYTES of private memory. A failure cancels the
     * queue's later tasks. nullptr for a message, whose arguments are a struct tfl_message. */
    tfl_status (*run)(const struct tfl_task *task, void *work);
    bool computes_message_sizes; /* so a dry run with real pivots executes it */
};

struct tfl_task {
    const struct tfl_codelet *codelet;
    struct tfl_view views[TFL_MAX_VIEWS]; /* empty ones are ignored */
    const void *arguments;                /* copied when the task is queued */
    size_t argument_bytes;
    double flops;
    enum tfl_isa isa;         /* tfl_submit sets it */
    uint8_t variant;          /* for time models: distinguishes a codelet's kernels */
    bool has_progress_points; /* its kernel calls tfl_run_progress_hook every few microseconds */
};

/* Initializes a task's arguments from a variable. */
#define TFL_ARGUMENTS(variable) .arguments = &(variable), .argument_bytes = sizeof(variable)

/* For cost models: the collective that forwards a message. All zero for a direct one. */
struct tfl_forwarding {
    int hops; /* on the longest path */
    bool is_along_process_row;
    double pipeline_factor; /* the time of a pipeline, over that of one link's messages */
};

/* View 0 of a message is its buffer. If `unit_bytes` is not 0, view 1 holds two int64_t that a task
 * computes, and the message is the buffer's units from the first to before the second. */
struct tfl_message {
    const struct tfl_transport *transport;
    const struct tfl_grid *grid;
    int peer, tag;
    bool is_send;
    int64_t unit_bytes;
    double expected_units; /* for cost models */
    struct tfl_forwarding forwarding;
    struct tfl_sequence *sequence; /* if set, the node stands for that, and is not posted itself */
};

static inline bool tfl_is_message(const struct tfl_task *task)
{
    return !task->codelet->run;
}

static inline double tfl_get_memory_traffic(const struct tfl_task *task)
{
    if (task->codelet->get_memory_traffic)
        return task->codelet->get_memory_traffic(task);
    const struct tfl_view *source = &task->views[tfl_view_empty(&task->views[1]) ? 0 : 1];
    return 2 * (double)tfl_min(tfl_view_bytes(&task->views[0]), tfl_view_bytes(source));
}

/* The bytes of the buffer that a message covers, once its predecessors have run. */
static inline struct tfl_range tfl_get_message_range(const struct tfl_task *task)
{
    const struct tfl_message *message = task->arguments;
    if (!message->unit_bytes)
        return tfl_span(0, tfl_view_bytes(&task->views[0]));
    const int64_t *bounds = (const int64_t *)task->views[1].base;
    return tfl_span(bounds[0] * message->unit_bytes, bounds[1] * message->unit_bytes);
}

/* For cost models: a message's length, without running the task that computes its bounds. */
static inline double tfl_get_expected_bytes(const struct tfl_task *task)
{
    const struct tfl_message *message = task->arguments;
    return message->unit_bytes ? (double)message->unit_bytes * message->expected_units
                               : (double)tfl_view_bytes(&task->views[0]);
}

/* Whether a view takes part in the dependencies. */
static inline bool tfl_is_tracked(const struct tfl_view *view)
{
    return view->data && !tfl_view_empty(view);
}

struct tfl_rectangle {
    struct tfl_range rows, cols;
};

/* The position of a tracked view in its stored array. */
static inline struct tfl_rectangle tfl_get_rectangle(const struct tfl_view *view)
{
    struct tfl_view stored = tfl_view_stored(*view);
    int64_t offset = (stored.base - view->data->base) / tfl_type_size(stored.type);
    int64_t row = offset % stored.ld, col = offset / stored.ld;
    return (struct tfl_rectangle){{row, row + stored.rows}, {col, col + stored.cols}};
}

#endif
