#include "perf_models/simulator/rank.h"

#include "runtime/graph/wait.h"

/* ---- The caller's time ---- */

void tfl_sleep_rank_until(struct tfl_simulated_rank *rank, double time)
{
    tfl_sleep_until(&rank->caller, time);
    tfl_set_thread_executor(&rank->executor);
}

void tfl_wait_for_notification(struct tfl_simulated_rank *rank)
{
    if (!rank->is_notified)
        tfl_suspend_coroutine(&rank->caller);
    rank->is_notified = false;
    tfl_set_thread_executor(&rank->executor);
}

void tfl_notify_rank(struct tfl_simulated_rank *rank)
{
    rank->is_notified = true;
    tfl_resume_coroutine(&rank->caller);
}

/* ---- Workers ---- */

void tfl_append_simulated_message(struct tfl_message_list *list, struct tfl_simulated_node *slot)
{
    slot->next = nullptr;
    *(list->first ? &list->last->next : &list->first) = slot;
    list->last = slot;
}

void tfl_make_node_ready(struct tfl_simulated_rank *rank, struct tfl_node *node, int worker)
{
    if (tfl_is_message(&node->task)) {
        tfl_append_simulated_message(&rank->ready_messages, tfl_get_simulated_node(rank, node));
        tfl_notify_rank(rank);
        return;
    }
    rank->ready_task_count++;
    if (!TFL_ARRAY_APPEND(&rank->wake_targets,
                          tfl_get_queue_owner(node, worker, rank->window.worker_count)))
        rank->simulation->loop.is_out_of_memory = true;
    tfl_push_simulated_task(rank->simulation->policy, rank->index, worker, node);
}

void tfl_finish_simulated_node(struct tfl_simulated_rank *rank, struct tfl_node *node, int worker)
{
    struct tfl_simulated_node *slot = tfl_get_simulated_node(rank, node);
    node->end_time = tfl_get_rank_time(rank);
    node->is_done = true;
    if (!tfl_is_message(&node->task))
        tfl_end_simulated_task(rank->simulation->policy, rank->index, node);
    for (int64_t i = 0; i < slot->successors.count; i++) {
        if (--tfl_get_simulated_node(rank, slot->successors.items[i])
                  ->unfinished_predecessor_count == 0)
            tfl_make_node_ready(rank, slot->successors.items[i], worker);
    }
    if (node->number == rank->window.retired + 1)
        tfl_notify_rank(rank);
}

struct tfl_node *tfl_start_simulated_task(struct tfl_simulated_rank *rank, int worker)
{
    struct tfl_simulation *simulation = rank->simulation;
    struct tfl_node *node = rank->ready_task_count > 0
                                ? tfl_pop_simulated_task(simulation->policy, rank->index, worker)
                                : nullptr;
    if (!node)
        return nullptr;
    rank->ready_task_count--;
    node->worker = worker;
    node->start_time = tfl_get_rank_time(rank) + simulation->machine->dispatch_seconds;
    node->end_time = tfl_model_task(simulation->memory, rank->index, worker, &node->task,
                                    &node->attributes, node->start_time);
    return node;
}

static tfl_event_fn handle_task_end;

/* The worker starts a task, or becomes idle. */
static void poll_worker(struct tfl_simulated_rank *rank, int worker)
{
    struct tfl_node *node = tfl_start_simulated_task(rank, worker);
    if (node)
        tfl_schedule_event(&rank->simulation->loop, node->end_time, handle_task_end, rank, node);
    else
        tfl_add_worker(rank->idle_workers, worker);
}

/* Each new task wakes the nearest idle worker. With affinities, or under another policy, that one
 * may get no task, and then all others try. */
static void wake_workers(struct tfl_simulated_rank *rank, int64_t first_target)
{
    struct tfl_groups groups = rank->simulation->groups;
    for (int64_t i = first_target; i < rank->wake_targets.count && rank->ready_task_count > 0;
         i++) {
        int worker = tfl_take_nearest_worker(rank->idle_workers, rank->wake_targets.items[i],
                                             groups.size, groups.workers);
        if (worker < 0)
            break;
        poll_worker(rank, worker);
    }
    rank->wake_targets.count = 0;
    for (int worker = 0;
         rank->ready_task_count > 0 &&
         (worker = tfl_find_worker(rank->idle_workers, worker + 1, groups.workers)) >= 0;) {
        tfl_remove_worker(rank->idle_workers, worker);
        poll_worker(rank, worker);
    }
    if (rank->ready_task_count > 0)
        tfl_notify_rank(rank);
}

void tfl_dispatch_to_idle_workers(struct tfl_simulated_rank *rank)
{
    wake_workers(rank, 0);
}

static void handle_task_end(void *context, void *argument)
{
    struct tfl_simulated_rank *rank = context;
    struct tfl_node *node = argument;
    tfl_finish_simulated_node(rank, node, node->worker);
    poll_worker(rank, node->worker);
    wake_workers(rank, 1);
}
