#include "runtime/base/clock.h"
#include "runtime/engine/engine.h"
#include "runtime/graph/executor.h"

static tfl_status open_graph(struct tfl_graph *graph)
{
    tfl_queue *queue = graph->queue;
    int worker_count = tfl_get_worker_count(graph->options->workers);
    if (tfl_cache_modes_chosen(&graph->options->cache_modes)) {
        graph->placement.groups = tfl_get_groups(graph->options);
        graph->placement.spans_numa_nodes = tfl_workers_span_numa_nodes(worker_count);
    } else {
        graph->step_arena.worker_count = graph->graph_arena.worker_count = worker_count;
    }
    struct tfl_engine_config config = {.worker_count = worker_count,
                                       .group_size = graph->placement.groups.size,
                                       .is_distributed = queue->grid != nullptr,
                                       .policy = graph->options->sched,
                                       .timing = queue->timing};
    TFL_TRY(tfl_enter_engine(&config, &graph->engine_lock));
    graph->workers = tfl_get_sizing_workers(queue);
    graph->l2_bytes = tfl_get_sizing_l2_bytes(queue);
    graph->backing = TFL_BACKING_MEMORY;
    graph->open_time = tfl_get_time();
    queue->stream.stats.workers = (int)tfl_max(queue->stream.stats.workers, worker_count);
    return TFL_OK;
}

static void submit_task(struct tfl_graph *graph, const struct tfl_task *task,
                        const struct tfl_task_attributes *attributes)
{
    tfl_submit_to_engine(&graph->queue->stream, task, attributes, graph->options->priority);
}

static void end_step(struct tfl_graph *graph, int max_open_steps)
{
    tfl_end_engine_step(&graph->step_arena, max_open_steps);
}

static void close_graph(struct tfl_graph *graph)
{
    graph->queue->stream.stats.elapsed_seconds += tfl_get_time() - graph->open_time;
    tfl_leave_engine(&graph->engine_lock);
}

const struct tfl_executor tfl_starpu_executor = {.open = open_graph,
                                                 .submit = submit_task,
                                                 .end_step = end_step,
                                                 .close = close_graph,
                                                 .runs_sequences = true};
