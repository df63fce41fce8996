#include "runtime/engine/engine.h"
#include "runtime/engine/execution.h"
#include "runtime/graph/executor.h"

static tfl_status open_graph(struct tfl_graph *graph)
{
    graph->l2_bytes = TFL_INLINE_L2_BYTES;
    graph->workers = 1;
    graph->backing = TFL_BACKING_MEMORY;
    tfl_stats *stats = &graph->queue->stream.stats;
    stats->workers = (int)tfl_max(stats->workers, 1);
    return tfl_prepare_thread();
}

static void run_task(struct tfl_graph *graph, const struct tfl_task *task,
                     const struct tfl_task_attributes *)
{
    struct tfl_task_stream *stream = &graph->queue->stream;
    for (int i = 0; i < TFL_MAX_VIEWS; i++) {
        if (task->views[i].data && tfl_is_data_pending(task->views[i].data))
            tfl_finish_engine_tasks();
    }
    if (tfl_has_failed(&stream->failure))
        return;
    tfl_status status = tfl_run_codelet(task);
    if (status != TFL_OK)
        tfl_record_failure(&stream->failure, stream->last_task, status);
    tfl_report_progress(&stream->progress, task->flops);
}

static void end_step(struct tfl_graph *graph, int)
{
    tfl_arena_release(&graph->step_arena);
}

static void close_graph(struct tfl_graph *)
{
}

const struct tfl_executor tfl_inline_executor = {
    .open = open_graph, .submit = run_task, .end_step = end_step, .close = close_graph};
