/* A queued task or message. */
#ifndef TFL_RUNTIME_SCHED_NODE_H
#define TFL_RUNTIME_SCHED_NODE_H

#include "runtime/base/failure.h"
#include "runtime/base/task.h"
#include "tileflow_sched.h"

#include <fenv.h>

/* The members that every task uses are adjacent, from `task` to the start of `arguments`. */
struct tfl_node {
    tfl_task_facts facts; /* first, where a plug-in looks; filled only for one */
    struct tfl_task task;
    struct tfl_task_attributes attributes;
    int64_t number; /* in order of submission, from 1 */
    int priority;   /* under the "priority" option's rule */
    struct tfl_task_stream *stream;
    struct tfl_failure *failure; /* the stream's */
    struct tfl_scheduler *scheduler;
    struct tfl_node *next;                              /* in a list of ready nodes */
    struct tfl_node *sequence_owner, *next_in_sequence; /* nullptr for a node of the window */
    femode_t floating_point_mode; /* the submitter's rounding and flush-to-zero modes */
    int64_t trace_index;          /* in the stream's trace buffer, or -1 */
    struct starpu_task starpu;    /* a task's cl_arg points at the node */

    /* The worker writes these, or reads them when the task ends. */
    alignas(64) _Atomic bool is_done;
    _Atomic bool is_running;
    _Atomic bool is_held_by_plugin;
    int worker;
    double start_time, end_time;
    int64_t message_bytes;
    _Atomic int64_t last_successor; /* the number of the latest task that waits for this one */

    alignas(64) char arguments[TFL_MAX_ARGUMENT_BYTES];
    uint32_t allowed_workers[(STARPU_MAXCPUS + 31) / 32];
    tfl_operand_facts operands[TFL_MAX_VIEWS]; /* filled only for a plug-in */
};

/* A window exceeds a core's cache, and misses one at a time would be half of a task's overhead. */
static inline void tfl_prefetch_bytes(const void *begin, size_t bytes)
{
#pragma GCC unroll 32
    for (size_t offset = 0; offset < bytes; offset += 64)
        __builtin_prefetch((const char *)begin + offset);
}

static inline void tfl_prefetch_node(const struct tfl_node *node)
{
    tfl_prefetch_bytes(&node->task, offsetof(struct tfl_node, arguments) + 128 -
                                        offsetof(struct tfl_node, task));
}

/* StarPU's private half of a submitted task, which has about this size. */
static inline void tfl_prefetch_starpu_job(const struct starpu_task *task)
{
    tfl_prefetch_bytes(task->starpu_private, 832);
}

static inline bool tfl_is_node_cancelled(const struct tfl_node *node)
{
    return tfl_is_cancelled(node->failure, node->number);
}

static inline void tfl_init_starpu_task(struct starpu_task *task, struct tfl_node *node)
{
    starpu_task_init(task);
    task->cl_arg = node;
    task->sequential_consistency = 0;
    task->detach = 0;
}

/* Submission fails only where no worker can run the codelet, and every worker can. */
static inline void tfl_submit_to_starpu(struct starpu_task *task)
{
    [[maybe_unused]] int error = starpu_task_submit(task);
}

#endif
