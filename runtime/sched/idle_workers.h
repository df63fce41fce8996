/* The workers that have no task. Each waits on memory of its own, first spinning and then asleep,
 * and a task that becomes ready wakes one. So a graph wakes only the workers that it can use. */
#ifndef TFL_RUNTIME_SCHED_IDLE_WORKERS_H
#define TFL_RUNTIME_SCHED_IDLE_WORKERS_H

#include "runtime/sched/ready_queues.h"
#include "runtime/sched/worker_set.h"

#include <semaphore.h>

enum tfl_idle_state : uint8_t { TFL_SPINNING, TFL_ASLEEP, TFL_IDLE_STATE_COUNT };

/* A worker adds itself to a set, looks for a task once more, and then waits for its signal. Whoever
 * removes another worker from a set gives that signal. */
struct tfl_idle_workers {
    alignas(64)
        tfl_worker_word sets[TFL_IDLE_STATE_COUNT][STARPU_MAXCPUS / TFL_WORKERS_PER_WORD + 1];
    _Atomic int waking_count; /* signalled, and still asleep. Each decrements it when it wakes */
    struct tfl_worker_signals {
        alignas(64) _Atomic bool is_signalled; /* for TFL_SPINNING */
        sem_t semaphore;                       /* for TFL_ASLEEP */
        bool will_pop; /* its task is ending, and the first that this releases needs no other worker
                        */
    } workers[STARPU_MAXCPUS];
};

/* Wakes the idle worker nearest to `preferred`, and a sleeping one only if none spins.
 * That takes a system call, so it is left to a worker that is already waking, if there is one. */
void tfl_wake_nearest_worker(struct tfl_idle_workers *idle, const struct tfl_ready_queues *ready,
                             int preferred);
/* For a worker that has woken and taken a task: wakes two more if tasks remain. */
void tfl_propagate_wakeup(struct tfl_idle_workers *idle, const struct tfl_ready_queues *ready,
                          int worker);
/* Wakes all that `affinity` allows. */
void tfl_wake_allowed_workers(struct tfl_idle_workers *idle, const struct tfl_ready_queues *ready,
                              struct tfl_affinity affinity);

#endif
