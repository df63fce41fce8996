/* The executor interface: what becomes of the tasks that a graph submits. */
#ifndef TFL_RUNTIME_GRAPH_EXECUTOR_H
#define TFL_RUNTIME_GRAPH_EXECUTOR_H

#include "runtime/base/arena.h"
#include "runtime/engine/engine_lock.h"
#include "runtime/graph/queue.h"
#include "runtime/sched/affinity.h"

enum tfl_workspace_reuse : uint8_t { TFL_REUSE_NONE, TFL_REUSE_PANEL, TFL_REUSE_TILE };

/* What stands behind a graph's workspace. */
enum tfl_backing : uint8_t {
    TFL_BACKING_NONE,
    TFL_BACKING_HEADER, /* a struct tfl_data, so that tasks on it are ordered */
    TFL_BACKING_MEMORY
};

/* The tasks of one call. */
struct tfl_graph {
    tfl_queue *queue;
    const struct tfl_options *options;
    const struct tfl_executor *executor;

    /* What block sizes depend on. All ranks have the same values. */
    int workers;
    int64_t l2_bytes;
    int64_t tile;  /* fixed by an option or a cache mode, or 0 */
    int64_t panel; /* likewise */

    struct tfl_placement placement; /* its tile is 0 if no phase has a cache mode */
    enum tfl_phase phase;
    bool has_open_step;
    bool must_finish_on_close;
    double open_time;
    struct tfl_engine_lock engine_lock;

    enum tfl_backing backing;
    struct tfl_arena step_arena, graph_arena;
    enum tfl_workspace_reuse reuse;
    struct tfl_buffer_set *buffer_sets, *current_buffers;
    int64_t reused_tile_count;
};

/* An implementation with state embeds this as its first member. */
struct tfl_executor {
    /* Sets the graph's workers, l2_bytes and backing; under a cache mode also its groups. */
    tfl_status (*open)(struct tfl_graph *graph);
    void (*submit)(struct tfl_graph *graph, const struct tfl_task *task,
                   const struct tfl_task_attributes *attributes);
    /* Takes over step_arena, and returns once at most `max_open_steps` steps are unfinished. */
    void (*end_step)(struct tfl_graph *graph, int max_open_steps);
    void (*close)(struct tfl_graph *graph);
    /* Whether to submit the iteration of attributes->loop that handles `cols`. nullptr for all. */
    bool (*includes_iteration)(struct tfl_graph *graph,
                               const struct tfl_task_attributes *attributes, struct tfl_range cols);
    bool runs_sequences; /* see sequence_recorder.h */

    /* An executor with a window of its own has the rest; the others leave them null. */
    bool (*is_pending)(struct tfl_executor *executor, int64_t task_number);
    void (*wait_for_all)(struct tfl_executor *executor);
    /* The calling thread passes over that many bytes, outside any task. */
    void (*add_serial_work)(struct tfl_executor *executor, double bytes);
    const struct tfl_executor *inline_executor; /* for the calls that a real run makes inline */
};

/* An executor that is set on a queue runs no task. That queue's matrices have no elements. */
static inline bool tfl_queue_has_data(const tfl_queue *queue)
{
    return !queue->executor;
}

/* An inline call is too short to gain from asking hwloc for the real size. */
constexpr int64_t TFL_INLINE_L2_BYTES = 1 << 20;

/* Runs each task at once, on the calling thread. */
extern const struct tfl_executor tfl_inline_executor;
/* Makes each task a StarPU task. */
extern const struct tfl_executor tfl_starpu_executor;

#endif
