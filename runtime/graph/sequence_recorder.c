#include "runtime/graph/sequence_recorder.h"

#include "runtime/engine/sequence.h"

#include <string.h>

/* The peers still expect every message, so what has been recorded is submitted node by node. */
static void abandon_sequence(struct tfl_sequence_recorder *recorder, struct tfl_graph *graph)
{
    tfl_fail_graph(graph, TFL_FAIL(TFL_NO_MEMORY, "no memory for a sequence of tasks"));
    graph->executor = recorder->outer_executor;
    for (const struct tfl_node *node = recorder->sequence ? recorder->sequence->first : nullptr;
         node; node = node->next_in_sequence)
        graph->executor->submit(graph, &node->task, &node->attributes);
    recorder->sequence = nullptr;
}

static void record_task(struct tfl_graph *graph, const struct tfl_task *task,
                        const struct tfl_task_attributes *attributes)
{
    struct tfl_sequence_recorder *recorder = (struct tfl_sequence_recorder *)graph->executor;
    struct tfl_node *node = tfl_arena_allocate(&graph->step_arena, sizeof *node);
    if (!node) {
        abandon_sequence(recorder, graph);
        graph->executor->submit(graph, task, attributes);
        return;
    }
    node->task = *task;
    if (task->argument_bytes)
        node->task.arguments = memcpy(node->arguments, task->arguments, task->argument_bytes);
    node->attributes = *attributes;
    node->attributes.affinity = TFL_NO_AFFINITY;
    node->next_in_sequence = nullptr;
    recorder->sequence->node_count++;
    *recorder->link = node;
    recorder->link = &node->next_in_sequence;
    if (tfl_is_message(task))
        recorder->message = *(const struct tfl_message *)task->arguments;
}

void tfl_begin_sequence(struct tfl_sequence_recorder *recorder, struct tfl_graph *graph,
                        int entry_receive_count)
{
    *recorder = (struct tfl_sequence_recorder){.executor = {.submit = record_task},
                                               .outer_executor = graph->executor};
    if (!graph->executor->runs_sequences || entry_receive_count == 0)
        return;
    recorder->sequence = tfl_arena_allocate(&graph->step_arena, sizeof *recorder->sequence);
    if (!recorder->sequence) {
        abandon_sequence(recorder, graph);
        return;
    }
    *recorder->sequence = (struct tfl_sequence){.entry_receive_count = entry_receive_count};
    recorder->link = &recorder->sequence->first;
    graph->executor = &recorder->executor;
}

void tfl_end_sequence(struct tfl_sequence_recorder *recorder, struct tfl_step step,
                      const struct tfl_view views[static TFL_MAX_VIEWS])
{
    static const struct tfl_codelet codelet = {
        .name = "sequence", .modes = {TFL_WRITE, TFL_WRITE, TFL_WRITE, TFL_WRITE, TFL_WRITE}};
    if (!recorder->sequence)
        return;
    step.graph->executor = recorder->outer_executor;
    recorder->sequence->next = recorder->sequence->first;
    recorder->message.sequence = recorder->sequence;
    struct tfl_task owner = {.codelet = &codelet, TFL_ARGUMENTS(recorder->message)};
    memcpy(owner.views, views, sizeof owner.views);
    tfl_submit(step, &owner);
}
