/* The state of a simulated rank: its calling thread, its other workers, and its task window. */
#ifndef TFL_PERF_MODELS_SIMULATOR_RANK_H
#define TFL_PERF_MODELS_SIMULATOR_RANK_H

#include "perf_models/simulator/simulation.h"
#include "runtime/engine/window.h"
#include "runtime/sched/worker_set.h"

/* What StarPU and MPI would keep for a node of the window. */
struct tfl_simulated_node {
    struct tfl_endpoint endpoint;
    struct tfl_node *node;
    struct tfl_simulated_node *next; /* in a list of messages */
    int unfinished_predecessor_count;
    TFL_DYNAMIC_ARRAY(struct tfl_node *) successors;
};

struct tfl_message_list {
    struct tfl_simulated_node *first, *last;
};

struct tfl_simulated_rank {
    struct tfl_executor executor;
    struct tfl_coroutine caller; /* the submitting thread, which is also worker 0 */
    struct tfl_simulation *simulation;
    int index;
    bool is_notified; /* an event has occurred since the caller last waited */

    tfl_worker_word *idle_workers;       /* never worker 0 */
    TFL_DYNAMIC_ARRAY(int) wake_targets; /* the queue of each task that has just become ready */
    int ready_task_count;

    int unfinished_message_count, posted_message_count;
    int synchronized_count; /* see tfl_end_sequence_message */
    double next_progress_time;
    struct tfl_message_list ready_messages, ended_messages, deferred_messages;

    struct tfl_window window;
    struct tfl_simulated_node slots[TFL_WINDOW_CAPACITY];
};

static inline struct tfl_simulated_node *tfl_get_simulated_node(struct tfl_simulated_rank *rank,
                                                                const struct tfl_node *node)
{
    return &rank->slots[tfl_get_entry_index(&rank->window, node)];
}

static inline double tfl_get_rank_time(const struct tfl_simulated_rank *rank)
{
    return rank->simulation->loop.now;
}

/* For the calling thread. The second returns after tfl_notify_rank. */
void tfl_sleep_rank_until(struct tfl_simulated_rank *rank, double time);
void tfl_wait_for_notification(struct tfl_simulated_rank *rank);
void tfl_notify_rank(struct tfl_simulated_rank *rank);

void tfl_append_simulated_message(struct tfl_message_list *list, struct tfl_simulated_node *slot);

/* Call tfl_dispatch_to_idle_workers after either. `worker` is the one that does it. */
void tfl_make_node_ready(struct tfl_simulated_rank *rank, struct tfl_node *node, int worker);
void tfl_finish_simulated_node(struct tfl_simulated_rank *rank, struct tfl_node *node, int worker);
void tfl_dispatch_to_idle_workers(struct tfl_simulated_rank *rank);
/* Returns the policy's task for `worker`, with its times, or nullptr. */
struct tfl_node *tfl_start_simulated_task(struct tfl_simulated_rank *rank, int worker);

#endif
