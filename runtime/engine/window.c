#include "runtime/engine/window.h"

#include "runtime/engine/sequence.h"
#include "runtime/trace/buffer.h"

#include <string.h>

static struct tfl_access *get_accesses(struct tfl_node *node)
{
    return ((struct tfl_window_entry *)node)->accesses;
}

static struct tfl_node *allocate_node(struct tfl_window *window)
{
    int index = window->free_count > 0 ? window->free_indices[--window->free_count]
                                       : window->used_entry_count++;
    window->entry_indices[(window->submitted++ - window->origin) % TFL_WINDOW_CAPACITY] = index;
    if (window->free_count > 0) {
        const struct tfl_window_entry *next =
            &window->entries[window->free_indices[window->free_count - 1]];
        tfl_prefetch_node(&next->node);
        tfl_prefetch_bytes(next->accesses, sizeof next->accesses);
    }
    return &window->entries[index].node;
}

static void add_dependency(void *context, struct tfl_node *predecessor)
{
    struct tfl_window *window = context;
    if (predecessor->last_successor == window->submitted || predecessor->is_done)
        return;
    /* The store precedes the second test, so that a task which ends now sees its successor. */
    predecessor->last_successor = window->submitted;
    if (!predecessor->is_done)
        window->predecessors[window->predecessor_count++] = predecessor;
}

static void find_predecessors(struct tfl_window *window, struct tfl_node *node)
{
    window->predecessor_count = 0;
    window->access_index.classes = window->access_classes;
    for (int i = 0; i < TFL_MAX_VIEWS; i++) {
        const struct tfl_view *view = &node->task.views[i];
        if (!tfl_is_tracked(view))
            continue;
        tfl_assign_data_id(window, view->data);
        tfl_add_access(&window->access_index, &get_accesses(node)[i], node, view,
                       node->task.codelet->modes[i], add_dependency, window);
        atomic_store_explicit(&view->data->last_use, node->number, memory_order_relaxed);
    }
}

static int get_priority(const struct tfl_window *window, enum tfl_priority priority,
                        enum tfl_priority_rule rule)
{
    constexpr int first_step_priority = 1 << 30;
    int64_t step = window->ended_step_count - window->step_origin;
    switch (rule) {
    case TFL_RULE_NONE: return 0;
    case TFL_RULE_STEP: return first_step_priority - (int)(step % first_step_priority);
    default: return priority;
    }
}

/* The nodes of a sequence fail and are cancelled as their owner is. */
static void attach_sequence(struct tfl_node *owner)
{
    for (struct tfl_node *node = tfl_get_first_in_sequence(owner); node;
         node = node->next_in_sequence) {
        node->sequence_owner = owner;
        node->number = owner->number;
        node->stream = owner->stream;
        node->failure = owner->failure;
        node->trace_index = -1;
        node->worker = 0;
        owner->stream->stats.tasks += !tfl_is_message(&node->task);
    }
}

struct tfl_node *tfl_add_node(struct tfl_window *window, struct tfl_task_stream *stream,
                              const struct tfl_task *task,
                              const struct tfl_task_attributes *attributes,
                              enum tfl_priority_rule priority_rule)
{
    struct tfl_node *node = allocate_node(window);
    node->task = *task;
    node->attributes = *attributes;
    node->number = stream->last_task = window->submitted;
    node->priority = get_priority(window, attributes->priority, priority_rule);
    node->stream = stream;
    node->failure = &stream->failure;
    node->trace_index = -1;
    atomic_store_explicit(&node->is_done, false, memory_order_relaxed);
    atomic_store_explicit(&node->last_successor, 0, memory_order_relaxed);
    if (task->argument_bytes)
        node->task.arguments = memcpy(node->arguments, task->arguments, task->argument_bytes);
    stream->stats.tasks += !tfl_is_message(task);
    window->task_count += !tfl_is_message(task);
    attach_sequence(node);
    find_predecessors(window, node);
    return node;
}

void tfl_trace_node(const struct tfl_window *window, struct tfl_node *node, double time)
{
    struct tfl_trace_buffer *trace = node->stream->trace;
    trace->workers = (int)tfl_max(trace->workers, window->worker_count);
    for (struct tfl_node *part = tfl_get_first_part(node); part; part = part->next_in_sequence)
        part->trace_index = tfl_append_traced_task(trace, &part->task, &part->attributes, time);
}

static void complete_traced_task(const struct tfl_node *node)
{
    struct tfl_trace_buffer *trace = node->stream->trace;
    if (node->trace_index < 0 || trace->has_overflowed)
        return;
    struct tfl_traced_task *traced = &trace->tasks.items[node->trace_index];
    traced->start = node->start_time;
    traced->end = node->end_time;
    if (tfl_is_message(&node->task))
        traced->bytes = node->message_bytes;
    else
        traced->worker = node->worker;
}

static void account_for_node(const struct tfl_window *window, const struct tfl_node *node)
{
    struct tfl_task_stream *stream = node->stream;
    if (!tfl_is_message(&node->task)) {
        stream->busy_seconds += (node->end_time - node->start_time) / window->worker_count;
        if (stream->observer.callback)
            stream->observer.callback(stream->observer.user, &node->task,
                                      node->end_time - node->start_time);
    } else if (((const struct tfl_message *)node->task.arguments)->is_send) {
        stream->stats.messages++;
        stream->stats.bytes += node->message_bytes;
    }
    complete_traced_task(node);
    tfl_report_progress(&stream->progress, node->task.flops);
}

void tfl_retire_node(struct tfl_window *window)
{
    struct tfl_node *node = tfl_get_node(window, window->retired + 1);
    for (int i = 0; i < TFL_MAX_VIEWS; i++)
        tfl_remove_access(&window->access_index, &get_accesses(node)[i]);
    for (const struct tfl_node *part = tfl_get_first_part(node); part;
         part = part->next_in_sequence)
        account_for_node(window, part);
    window->task_count -= !tfl_is_message(&node->task);
    window->free_indices[window->free_count++] = tfl_get_entry_index(window, node);
    if (node->number < window->submitted)
        tfl_prefetch_bytes(get_accesses(tfl_get_node(window, node->number + 1)),
                           sizeof(struct tfl_access[TFL_MAX_VIEWS]));
    atomic_store_explicit(&window->retired, node->number, memory_order_release);
}

int64_t tfl_end_window_step(struct tfl_window *window, struct tfl_arena *workspace,
                            int max_open_steps)
{
    int64_t index = window->ended_step_count++ % TFL_MAX_OPEN_STEPS;
    window->steps[index].last_task = window->submitted;
    tfl_arena_merge(&window->steps[index].workspace, workspace);
    tfl_release_retired_steps(window);
    int64_t must_retire = window->ended_step_count - max_open_steps;
    if (must_retire <= window->retired_step_count)
        return 0;
    return window->steps[(must_retire - 1) % TFL_MAX_OPEN_STEPS].last_task;
}

void tfl_release_retired_steps(struct tfl_window *window)
{
    for (; window->retired_step_count < window->ended_step_count; window->retired_step_count++) {
        int64_t index = window->retired_step_count % TFL_MAX_OPEN_STEPS;
        if (window->steps[index].last_task > window->retired)
            return;
        tfl_arena_release(&window->steps[index].workspace);
    }
}

void tfl_rewind_window(struct tfl_window *window)
{
    window->origin = window->submitted;
    window->step_origin = window->ended_step_count;
}

int tfl_list_unfinished_nodes(struct tfl_window *window)
{
    int count = 0;
    for (int64_t number = window->retired + 1; number <= window->submitted; number++) {
        if (!tfl_get_node(window, number)->is_done)
            window->predecessors[count++] = tfl_get_node(window, number);
    }
    return count;
}
