/* The task window: the unfinished tasks in order of submission, with their dependencies and the
 * workspace of their steps. It is bounded, so memory does not grow with the graph. One thread uses
 * it at a time. It makes no StarPU call. */
#ifndef TFL_RUNTIME_ENGINE_WINDOW_H
#define TFL_RUNTIME_ENGINE_WINDOW_H

#include "runtime/base/arena.h"
#include "runtime/engine/access.h"
#include "runtime/engine/task_stream.h"
#include "runtime/options/options.h"
#include "runtime/sched/node.h"

/* Look-ahead needs a whole step in the window. Memory is touched only for the nodes in use. */
constexpr int TFL_WINDOW_CAPACITY = 32768;
constexpr int TFL_MAX_OPEN_STEPS = TFL_MAX_LOOKAHEAD + 2;

struct tfl_window_entry {
    struct tfl_node node;
    struct tfl_access accesses[TFL_MAX_VIEWS];
};

/* A zero-initialized one is empty. It holds the tasks numbered retired + 1 to submitted. */
struct tfl_window {
    _Atomic int64_t retired;
    int64_t submitted;
    int64_t origin; /* an empty window restarts at the beginning of `entry_indices` */
    int64_t array_count;
    int worker_count;
    int task_count; /* of its nodes, those that are not messages */

    struct {
        int64_t last_task;
        struct tfl_arena workspace;
    } steps[TFL_MAX_OPEN_STEPS];
    int64_t ended_step_count, retired_step_count;
    int64_t step_origin; /* ended_step_count when the window was last empty */

    /* Of the latest task: those that were unfinished when it was added. */
    struct tfl_node *predecessors[TFL_WINDOW_CAPACITY];
    int predecessor_count;

    struct tfl_access_index access_index;
    struct tfl_access_class access_classes[TFL_WINDOW_CAPACITY * TFL_MAX_VIEWS];

    int entry_indices[TFL_WINDOW_CAPACITY]; /* a ring buffer, by task number */
    int free_indices[TFL_WINDOW_CAPACITY];  /* a stack, whose top is still in cache */
    int free_count, used_entry_count;
    struct tfl_window_entry entries[TFL_WINDOW_CAPACITY];
};

static inline bool tfl_is_window_empty(const struct tfl_window *window)
{
    return window->retired == window->submitted;
}

/* A step's tasks grow with the workers. Beyond that, more of them would only miss the cache. */
static inline bool tfl_is_window_full(const struct tfl_window *window)
{
    return window->submitted - window->retired == TFL_WINDOW_CAPACITY ||
           window->task_count >= tfl_max(2048, INT64_C(512) * window->worker_count);
}

static inline struct tfl_node *tfl_get_node(struct tfl_window *window, int64_t number)
{
    uint64_t position = (uint64_t)(number - window->origin - 1) % TFL_WINDOW_CAPACITY;
    return &window->entries[window->entry_indices[position]].node;
}

/* Below used_entry_count, and unique among the window's nodes. */
static inline int tfl_get_entry_index(const struct tfl_window *window, const struct tfl_node *node)
{
    return (int)((const struct tfl_window_entry *)node - window->entries);
}

static inline void tfl_assign_data_id(struct tfl_window *window, struct tfl_data *data)
{
    if (!data->id)
        data->id = ++window->array_count;
}

/* Adds a task to a window that is not full, and finds its predecessors. */
struct tfl_node *tfl_add_node(struct tfl_window *window, struct tfl_task_stream *stream,
                              const struct tfl_task *task,
                              const struct tfl_task_attributes *attributes,
                              enum tfl_priority_rule priority_rule);
/* Appends the node to its stream's trace buffer, which is not nullptr. */
void tfl_trace_node(const struct tfl_window *window, struct tfl_node *node, double time);
/* Removes the oldest node, which has finished, and accounts for it in its stream. */
void tfl_retire_node(struct tfl_window *window);

/* Takes over the step's workspace until its tasks have retired. Returns the number of the task that
 * must retire so that at most `max_open_steps` are unfinished. */
int64_t tfl_end_window_step(struct tfl_window *window, struct tfl_arena *workspace,
                            int max_open_steps);
void tfl_release_retired_steps(struct tfl_window *window);
/* For an empty window. */
void tfl_rewind_window(struct tfl_window *window);

/* Lists the unfinished nodes, oldest first, in `predecessors`. Returns their count. */
int tfl_list_unfinished_nodes(struct tfl_window *window);

#endif
