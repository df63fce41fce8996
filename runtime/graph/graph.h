/* What an algorithm uses to submit its tasks. It does not know which executor takes them. */
#ifndef TFL_RUNTIME_GRAPH_GRAPH_H
#define TFL_RUNTIME_GRAPH_GRAPH_H

#include "runtime/graph/executor.h"

/* One iteration of an algorithm's loop. It is passed by value, so a priority or an activity that a
 * function adds holds for its callees alone. */
struct tfl_step {
    struct tfl_graph *graph;
    int64_t index;                         /* the same on all ranks; roots rotate with it */
    struct tfl_task_attributes attributes; /* graph code sets them, and never reads them */
    bool avoids_forwarding; /* by default, its broadcasts go straight from the root to each rank */
};

/* This rank's part of tfl_open_graph. `options` must outlast the graph. */
tfl_status tfl_begin_graph(struct tfl_graph *graph, tfl_queue *queue,
                           const struct tfl_options *options, bool should_use_tasks);
void tfl_close_graph(struct tfl_graph *graph);
/* Fails the queue with tfl_last_error, from the next task on. */
void tfl_fail_graph(struct tfl_graph *graph, tfl_status status);

/* Ends the previous step. Only `lookahead` of them stay unfinished, which bounds the workspace. */
struct tfl_step tfl_begin_step(struct tfl_graph *graph, enum tfl_phase phase, int64_t index);
/* The same with the phase of `step`, and the next index. */
struct tfl_step tfl_begin_next_step(struct tfl_step step);
/* Ends the step and begins it again, so that its workspace so far can be released. */
void tfl_restart_step(struct tfl_step step);
/* The same, and returns when all tasks so far have run. */
void tfl_finish_step(struct tfl_step step);
/* Like tfl_begin_step, but the tasks and the workspace join the step that is open. */
struct tfl_step tfl_extend_step(struct tfl_graph *graph, enum tfl_phase phase, int64_t index);

/* For iterators: marks the step as the iteration of `loop` that handles `cols`, and returns false
 * if a dry run leaves it out. */
bool tfl_enter_iteration(struct tfl_step *step, enum tfl_loop loop, struct tfl_range cols);

/* Every task goes through here. Under a cache mode it gets the affinity of the data it writes. */
void tfl_submit(struct tfl_step step, struct tfl_task *task);
void tfl_submit_with_affinity(struct tfl_step step, struct tfl_affinity affinity,
                              struct tfl_task *task);

[[nodiscard]] static inline struct tfl_step tfl_with_priority(struct tfl_step step,
                                                              enum tfl_priority priority)
{
    step.attributes.priority = priority;
    return step;
}

[[nodiscard]] static inline struct tfl_step tfl_with_activity(struct tfl_step step,
                                                              enum tfl_activity activity)
{
    step.attributes.activity = activity;
    return step;
}

[[nodiscard]] static inline struct tfl_step tfl_with_tile_row(struct tfl_step step, int64_t row)
{
    step.attributes.tile_row = (int)row;
    return step;
}

[[nodiscard]] static inline struct tfl_step tfl_with_tile_col(struct tfl_step step, int64_t col)
{
    step.attributes.tile_col = (int)col;
    return step;
}

/* A worker that keeps the same fraction of `all` from step to step finds most of its data in its
 * cache. Worker 0, which also submits, gets the fraction farthest from the panel. A small matrix
 * stays with the first workers, which share caches. */
[[nodiscard]] static inline struct tfl_step
tfl_with_preferred_worker(struct tfl_step step, struct tfl_range tile, struct tfl_range all)
{
    constexpr int64_t min_length_per_worker = 16;
    int workers =
        (int)tfl_min(step.graph->workers, tfl_ceil_div(tfl_length(all), min_length_per_worker));
    int64_t middle = (tile.begin + tile.end) / 2 - all.begin;
    bool is_trailing = step.attributes.priority == TFL_PRIORITY_TRAILING;
    step.attributes.preferred_worker =
        workers - (is_trailing ? (int)(middle * workers / tfl_length(all)) : 0);
    return step;
}

#endif
