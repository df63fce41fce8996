#include "runtime/sched/idle_workers.h"

#include "runtime/sched/affinity.h"

static void signal_worker(struct tfl_idle_workers *idle, int worker, enum tfl_idle_state state)
{
    if (state == TFL_SPINNING) {
        atomic_store_explicit(&idle->workers[worker].is_signalled, true, memory_order_release);
        return;
    }
    idle->waking_count++;
    sem_post(&idle->workers[worker].semaphore);
}

static bool try_wake_worker(struct tfl_idle_workers *idle, const struct tfl_ready_queues *ready,
                            int preferred, enum tfl_idle_state state)
{
    int worker = tfl_take_nearest_worker(idle->sets[state], preferred, ready->group_size,
                                         ready->worker_count);
    if (worker >= 0)
        signal_worker(idle, worker, state);
    return worker >= 0;
}

void tfl_wake_nearest_worker(struct tfl_idle_workers *idle, const struct tfl_ready_queues *ready,
                             int preferred)
{
    if (!try_wake_worker(idle, ready, preferred, TFL_SPINNING) && idle->waking_count == 0)
        try_wake_worker(idle, ready, preferred, TFL_ASLEEP);
}

void tfl_propagate_wakeup(struct tfl_idle_workers *idle, const struct tfl_ready_queues *ready,
                          int worker)
{
    for (int i = 0; i < 2 && tfl_has_ready_task(ready, worker); i++)
        try_wake_worker(idle, ready, worker, TFL_ASLEEP);
}

void tfl_wake_allowed_workers(struct tfl_idle_workers *idle, const struct tfl_ready_queues *ready,
                              struct tfl_affinity affinity)
{
    for (enum tfl_idle_state state = TFL_SPINNING; state < TFL_IDLE_STATE_COUNT; state++) {
        tfl_worker_word *set = idle->sets[state];
        for (int worker = -1;
             (worker = tfl_find_worker(set, worker + 1, ready->worker_count)) >= 0;) {
            if (tfl_affinity_allows(affinity, worker, ready->group_size) &&
                tfl_remove_worker(set, worker))
                signal_worker(idle, worker, state);
        }
    }
}
