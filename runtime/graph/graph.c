#include "runtime/graph/graph.h"

#include "runtime/graph/wait.h"
#include "runtime/options/policy_name.h"

#include <math.h>

static tfl_status check_policy_respects_affinity(const struct tfl_options *options)
{
    if (!options->sched[0] || !tfl_cache_modes_fix_homes(&options->cache_modes) ||
        tfl_check_policy_restricts_workers(options->sched) == TFL_OK)
        return TFL_OK;
    return TFL_FAIL(TFL_BAD_ARGUMENT,
                    "the policy cannot respect a private cache mode: %s; --cache-mode auto and "
                    "L1S,L2S accept every policy",
                    tfl_last_error());
}

/* An update's three tiles of doubles fit a core's cache. Ranks must agree, whatever their CPUs. */
static int64_t choose_cache_mode_tile(const struct tfl_graph *graph)
{
    constexpr int64_t multiple = 48;
    constexpr int64_t min_tile = 96;
    constexpr int64_t max_tile = 384;
    int64_t cache_bytes = graph->queue->grid ? 1 << 20 : graph->l2_bytes;
    int64_t side = (int64_t)sqrt((double)cache_bytes / (3 * sizeof(double)));
    return tfl_min(tfl_max(side / multiple * multiple, min_tile), max_tile);
}

static tfl_status open_executor(struct tfl_graph *graph, const struct tfl_executor *executor)
{
    graph->executor = executor;
    TFL_TRY(check_policy_respects_affinity(graph->options));
    TFL_TRY(executor->open(graph));
    graph->tile = graph->options->tile;
    /* Affinities last only if every step cuts the same tiles. */
    if (tfl_cache_modes_chosen(&graph->options->cache_modes))
        graph->placement.tile = graph->tile =
            graph->tile ? graph->tile : choose_cache_mode_tile(graph);
    graph->panel = graph->options->panel ? graph->options->panel : graph->tile;
    return TFL_OK;
}

tfl_status tfl_begin_graph(struct tfl_graph *graph, tfl_queue *queue,
                           const struct tfl_options *options, bool should_use_tasks)
{
    *graph = (struct tfl_graph){.queue = queue, .options = options, .phase = TFL_PHASE_COUNT};
    bool must_use_tasks = queue->grid || queue->stream.trace ||
                          tfl_options_require_tasks(options) ||
                          (should_use_tasks && options->sched[0]);
    struct tfl_executor *executor = queue->executor;
    if (executor) {
        bool is_inline = executor->inline_executor && !must_use_tasks && !should_use_tasks &&
                         !executor->is_pending(executor, queue->stream.last_task);
        return open_executor(graph, is_inline ? executor->inline_executor : executor);
    }
    if (must_use_tasks || should_use_tasks || tfl_has_pending_tasks(queue)) {
        tfl_status status = open_executor(graph, &tfl_starpu_executor);
        bool is_refused = must_use_tasks && status == TFL_BAD_ARGUMENT;
        if (status == TFL_OK || is_refused || queue->grid || queue->stream.trace)
            return status;
        /* If StarPU cannot start, the answer is still right on one core. */
        graph->step_arena = graph->graph_arena = (struct tfl_arena){};
        graph->placement.groups = tfl_make_groups(options, 1, 1);
    }
    return open_executor(graph, &tfl_inline_executor);
}

void tfl_close_graph(struct tfl_graph *graph)
{
    tfl_arena_merge(&graph->step_arena, &graph->graph_arena);
    graph->executor->end_step(graph,
                              graph->must_finish_on_close ? 0 : graph->options->lookahead + 1);
    graph->executor->close(graph);
}

void tfl_fail_graph(struct tfl_graph *graph, tfl_status status)
{
    struct tfl_task_stream *stream = &graph->queue->stream;
    tfl_record_failure(&stream->failure, stream->last_task, status);
}

/* Tasks that are already queued keep their affinities, so a change of mode waits for nothing. */
struct tfl_step tfl_extend_step(struct tfl_graph *graph, enum tfl_phase phase, int64_t index)
{
    struct tfl_placement *placement = &graph->placement;
    if (placement->tile && phase != graph->phase) {
        placement->mode = graph->options->cache_modes.of_phase[phase];
        placement->rule = TFL_AFFINITY_BY_COLUMN;
        placement->array = (struct tfl_view){};
    }
    graph->phase = phase;
    return (struct tfl_step){
        graph, index, .attributes = {.step = index, .phase = phase, .cache_mode = placement->mode}};
}

struct tfl_step tfl_begin_step(struct tfl_graph *graph, enum tfl_phase phase, int64_t index)
{
    if (graph->queue->is_stoppable && graph->queue->is_stop_requested)
        tfl_fail_graph(graph, TFL_FAIL(TFL_STOPPED, "stopped after the last step that is saved"));
    if (graph->has_open_step)
        graph->executor->end_step(graph, graph->options->lookahead);
    graph->has_open_step = true;
    return tfl_extend_step(graph, phase, index);
}

struct tfl_step tfl_begin_next_step(struct tfl_step step)
{
    return tfl_begin_step(step.graph, step.attributes.phase, step.index + 1);
}

void tfl_restart_step(struct tfl_step step)
{
    step.graph->executor->end_step(step.graph, step.graph->options->lookahead);
}

void tfl_finish_step(struct tfl_step step)
{
    step.graph->executor->end_step(step.graph, 0);
}

bool tfl_enter_iteration(struct tfl_step *step, enum tfl_loop loop, struct tfl_range cols)
{
    const struct tfl_executor *executor = step->graph->executor;
    step->attributes.loop = loop;
    return !executor->includes_iteration ||
           executor->includes_iteration(step->graph, &step->attributes, cols);
}

void tfl_submit_with_affinity(struct tfl_step step, struct tfl_affinity affinity,
                              struct tfl_task *task)
{
    step.attributes.affinity = affinity;
    task->isa = step.graph->options->isa;
    step.graph->executor->submit(step.graph, task, &step.attributes);
}

/* The first view that the task writes; or its first, if it only reads. */
static const struct tfl_view *get_output_view(const struct tfl_task *task)
{
    for (int i = 0; i < TFL_MAX_VIEWS; i++) {
        if (task->codelet->modes[i] == TFL_WRITE && !tfl_view_empty(&task->views[i]))
            return &task->views[i];
    }
    return &task->views[0];
}

void tfl_submit(struct tfl_step step, struct tfl_task *task)
{
    const struct tfl_placement *placement = &step.graph->placement;
    bool is_placed = placement->mode != TFL_CACHE_AUTO && !tfl_is_message(task);
    tfl_submit_with_affinity(
        step, is_placed ? tfl_get_affinity(placement, get_output_view(task)) : TFL_NO_AFFINITY,
        task);
}
