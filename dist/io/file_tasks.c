#include "dist/io/file_tasks.h"

#include "dist/call.h"
#include "dist/io/file_format.h"
#include "runtime/graph/wait.h"

struct arguments {
    const struct tfl_file_tasks *tasks;
    int64_t index;
};

static tfl_status run_task(const struct tfl_task *task, void *)
{
    const struct arguments *arguments = task->arguments;
    locale_t locale = tfl_enter_c_locale();
    arguments->tasks->run(arguments->tasks->context, arguments->index);
    tfl_leave_c_locale(locale);
    return TFL_OK;
}

static const struct tfl_codelet codelet = {.name = "read", .run = run_task};

/* A failure that tfl_wait has yet to report would cancel the tasks. */
static bool open_local_graph(struct tfl_graph *graph, tfl_queue *queue)
{
    tfl_wait_for_queue(queue);
    if (tfl_has_failed(&queue->stream.failure))
        return false;
    return (queue->grid ? tfl_begin_graph(graph, queue, &queue->options, true)
                        : tfl_open_graph(graph, queue, true, 0)) == TFL_OK;
}

int64_t tfl_run_file_tasks(tfl_queue *queue, const struct tfl_file_tasks *tasks)
{
    struct tfl_graph graph;
    bool has_graph = tasks->count > 1 && open_local_graph(&graph, queue);
    struct tfl_step step =
        has_graph ? tfl_extend_step(&graph, TFL_PHASE_FILE, 0) : (struct tfl_step){};
    int64_t index = 0;
    for (; index < tasks->count && (!tasks->prepare || tasks->prepare(tasks->context, index));
         index++) {
        struct arguments arguments = {tasks, index};
        struct tfl_task task = {.codelet = &codelet, TFL_ARGUMENTS(arguments)};
        if (has_graph)
            tfl_submit_with_affinity(step, TFL_NO_AFFINITY, &task);
        else
            (void)run_task(&task, nullptr);
    }
    if (has_graph) {
        tfl_finish_step(step);
        tfl_close_graph(&graph);
    }
    return index;
}
