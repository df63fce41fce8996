#include "perf_models/simulator/executor.h"

#include "perf_models/simulator/messages.h"
#include "runtime/base/hash.h"
#include "runtime/engine/engine.h"
#include "runtime/engine/sequence.h"
#include "runtime/trace/buffer.h"

#include <math.h>

static void notify_rank(void *rank, void *)
{
    tfl_notify_rank(rank);
}

/* A poll comes half an interval after an event, on average. The task pauses for it. */
static void progress_within_task(struct tfl_simulated_rank *rank, struct tfl_node *node)
{
    double scheduled_time = 0;
    while (tfl_get_rank_time(rank) < node->end_time) {
        if (!rank->ready_messages.first && !rank->ended_messages.first) {
            if (scheduled_time <= tfl_get_rank_time(rank))
                tfl_schedule_event(&rank->simulation->loop, scheduled_time = node->end_time,
                                   notify_rank, rank, nullptr);
            tfl_wait_for_notification(rank);
            continue;
        }
        double poll_time = fmax(rank->next_progress_time,
                                tfl_get_rank_time(rank) +
                                    tfl_get_progress_interval(rank->posted_message_count) / 2);
        if (poll_time >= node->end_time)
            return;
        tfl_sleep_rank_until(rank, poll_time);
        tfl_progress_simulated_messages(rank, true);
        node->end_time += tfl_get_rank_time(rank) - poll_time;
    }
}

void tfl_poll_simulated_rank(struct tfl_simulated_rank *rank)
{
    const struct tfl_options *options = rank->simulation->options;
    tfl_progress_simulated_messages(rank, false);
    bool may_run_task = rank->synchronized_count == 0 &&
                        !tfl_should_only_poll_messages(
                            rank->unfinished_message_count, rank->window.worker_count,
                            !options->sched[0] && !tfl_cache_modes_chosen(&options->cache_modes));
    struct tfl_node *node = may_run_task ? tfl_start_simulated_task(rank, 0) : nullptr;
    if (!node) {
        tfl_wait_for_notification(rank);
        return;
    }
    if (node->task.has_progress_points && rank->unfinished_message_count > 0)
        progress_within_task(rank, node);
    tfl_sleep_rank_until(rank, node->end_time);
    tfl_finish_simulated_node(rank, node, 0);
    tfl_dispatch_to_idle_workers(rank);
}

static void run_until_retired(struct tfl_simulated_rank *rank, int64_t task_number)
{
    struct tfl_window *window = &rank->window;
    for (;;) {
        while (!tfl_is_window_empty(window) && tfl_get_node(window, window->retired + 1)->is_done)
            tfl_retire_node(window);
        tfl_release_retired_steps(window);
        if (window->retired >= task_number)
            return;
        tfl_poll_simulated_rank(rank);
    }
}

void tfl_drain_simulated_rank(struct tfl_simulated_rank *rank)
{
    run_until_retired(rank, rank->window.submitted);
}

static struct tfl_simulated_rank *get_rank(const struct tfl_graph *graph)
{
    return (struct tfl_simulated_rank *)graph->queue->executor;
}

static tfl_status open_graph(struct tfl_graph *graph)
{
    const struct tfl_simulation *simulation = get_rank(graph)->simulation;
    const struct tfl_machine *machine = simulation->machine;
    graph->workers = graph->queue->stream.stats.workers = simulation->groups.workers;
    graph->l2_bytes = tfl_get_sizing_l2_bytes(graph->queue);
    graph->backing = TFL_BACKING_HEADER;
    graph->placement.groups = simulation->groups;
    graph->placement.spans_numa_nodes = graph->workers > machine->cores / machine->numa_nodes;
    graph->open_time = simulation->loop.now;
    return TFL_OK;
}

/* An array without elements has the address of its header, which varies between runs and lies
 * inside the extent of other arrays. The cache model needs addresses that do neither. */
static void assign_traced_addresses(struct tfl_trace_buffer *trace, const struct tfl_node *node)
{
    constexpr uint64_t base_mask = (UINT64_C(1) << 62) - 4096;
    int64_t access_index = trace->tasks.items[node->trace_index].first_access;
    for (int i = 0; i < TFL_MAX_VIEWS; i++) {
        const struct tfl_view *view = &node->task.views[i];
        if (tfl_is_tracked(view))
            trace->accesses.items[access_index++].address =
                (tfl_hash(1, view->data->id) & base_mask) +
                (uint64_t)(view->base - view->data->base);
    }
}

/* Recording a sequence's node copies it, but involves neither the access index nor StarPU. */
static double get_submit_seconds(const struct tfl_machine *machine, const struct tfl_task *task)
{
    constexpr double recording_fraction = 0.25;
    const struct tfl_message *message = tfl_is_message(task) ? task->arguments : nullptr;
    int recorded_count = message && message->sequence ? message->sequence->node_count : 0;
    return machine->submit_seconds * (1 + recording_fraction * recorded_count);
}

static void submit_task(struct tfl_graph *graph, const struct tfl_task *task,
                        const struct tfl_task_attributes *attributes)
{
    struct tfl_simulated_rank *rank = get_rank(graph);
    struct tfl_window *window = &rank->window;
    struct tfl_task_stream *stream = &graph->queue->stream;
    while (tfl_is_window_full(window))
        run_until_retired(rank, window->retired + 1);
    tfl_sleep_rank_until(rank, tfl_get_rank_time(rank) +
                                   get_submit_seconds(rank->simulation->machine, task));
    struct tfl_node *node =
        tfl_add_node(window, stream, task, attributes, graph->options->priority);
    if (stream->trace) {
        tfl_trace_node(window, node, tfl_get_rank_time(rank));
        for (const struct tfl_node *part = tfl_get_first_part(node);
             part && !stream->trace->has_overflowed; part = part->next_in_sequence)
            assign_traced_addresses(stream->trace, part);
    }
    struct tfl_simulated_node *slot = tfl_get_simulated_node(rank, node);
    slot->node = node;
    slot->successors.count = 0;
    slot->unfinished_predecessor_count = window->predecessor_count;
    for (int i = 0; i < window->predecessor_count; i++) {
        if (!TFL_ARRAY_APPEND(&tfl_get_simulated_node(rank, window->predecessors[i])->successors,
                              node))
            rank->simulation->loop.is_out_of_memory = true;
    }
    rank->unfinished_message_count += tfl_is_message(task);
    if (window->predecessor_count == 0) {
        tfl_make_node_ready(rank, node, 0);
        tfl_dispatch_to_idle_workers(rank);
    }
    if (rank->synchronized_count > 0 || tfl_get_rank_time(rank) >= rank->next_progress_time)
        tfl_progress_simulated_messages(rank, false);
}

static void end_step(struct tfl_graph *graph, int max_open_steps)
{
    struct tfl_simulated_rank *rank = get_rank(graph);
    run_until_retired(rank, tfl_end_window_step(&rank->window, &graph->step_arena, max_open_steps));
}

static void close_graph(struct tfl_graph *graph)
{
    graph->queue->stream.stats.elapsed_seconds +=
        tfl_get_rank_time(get_rank(graph)) - graph->open_time;
}

static bool is_pending(struct tfl_executor *executor, int64_t task_number)
{
    return task_number > ((struct tfl_simulated_rank *)executor)->window.retired;
}

static void wait_for_all(struct tfl_executor *executor)
{
    struct tfl_simulated_rank *rank = (struct tfl_simulated_rank *)executor;
    struct tfl_window *window = &rank->window;
    if (!tfl_is_window_empty(window)) {
        struct tfl_task_stream *stream = tfl_get_node(window, window->submitted)->stream;
        double start_time = tfl_get_rank_time(rank);
        run_until_retired(rank, window->submitted);
        stream->stats.elapsed_seconds += tfl_get_rank_time(rank) - start_time;
    }
    tfl_rewind_window(window);
}

static void add_serial_work(struct tfl_executor *executor, double bytes)
{
    struct tfl_simulated_rank *rank = (struct tfl_simulated_rank *)executor;
    tfl_sleep_rank_until(rank, tfl_model_serial_pass(rank->simulation->memory, rank->index, bytes,
                                                     tfl_get_rank_time(rank)));
}

static tfl_status open_inline_graph(struct tfl_graph *graph)
{
    graph->workers = 1;
    graph->l2_bytes = TFL_INLINE_L2_BYTES;
    graph->backing = TFL_BACKING_HEADER;
    return TFL_OK;
}

static void run_inline_task(struct tfl_graph *graph, const struct tfl_task *task,
                            const struct tfl_task_attributes *attributes)
{
    struct tfl_simulated_rank *rank = get_rank(graph);
    for (int i = 0; i < TFL_MAX_VIEWS; i++) {
        if (tfl_is_tracked(&task->views[i]))
            tfl_assign_data_id(&rank->window, task->views[i].data);
    }
    tfl_sleep_rank_until(rank, tfl_model_task(rank->simulation->memory, rank->index, 0, task,
                                              attributes, tfl_get_rank_time(rank)));
}

static void end_inline_step(struct tfl_graph *graph, int)
{
    tfl_arena_release(&graph->step_arena);
}

static void close_inline_graph(struct tfl_graph *)
{
}

static const struct tfl_executor inline_executor = {.open = open_inline_graph,
                                                    .submit = run_inline_task,
                                                    .end_step = end_inline_step,
                                                    .close = close_inline_graph};

const struct tfl_executor tfl_simulated_executor = {.open = open_graph,
                                                    .submit = submit_task,
                                                    .end_step = end_step,
                                                    .close = close_graph,
                                                    .runs_sequences = true,
                                                    .is_pending = is_pending,
                                                    .wait_for_all = wait_for_all,
                                                    .add_serial_work = add_serial_work,
                                                    .inline_executor = &inline_executor};
