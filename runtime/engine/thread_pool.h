/* The threads that drive StarPU's workers. The calling thread is worker 0; the others sleep until
 * a task needs them. The engine's mutex guards all but the last two functions. */
#ifndef TFL_RUNTIME_ENGINE_THREAD_POOL_H
#define TFL_RUNTIME_ENGINE_THREAD_POOL_H

#include "runtime/sched/scheduler.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <starpu.h>

struct tfl_thread_pool {
    struct tfl_scheduler *scheduler;
    int worker_count;      /* 0 while StarPU is stopped */
    int thread_count;      /* running, without the caller */
    unsigned generation;   /* counts the starts of StarPU */
    bool has_migrated;     /* the caller was bound to worker 0's core */
    cpu_set_t caller_mask; /* from before that */
    sem_t thread_started;
    alignas(64) _Atomic bool is_caller_inside, is_stopping;
    alignas(64) _Atomic int ready_task_count; /* under any policy but the default */
    struct tfl_worker {
        alignas(64) struct tfl_thread_pool *pool;
        pthread_t thread;
        bool has_workspace;
        bool holds_task; /* popped, and not yet started */
        bool has_woken;  /* from sleep, and has started no task since */
        unsigned idle_polls;
    } workers[STARPU_MAXCPUS];
};

/* After StarPU has started. */
void tfl_init_thread_pool(struct tfl_thread_pool *pool, struct tfl_scheduler *scheduler,
                          int worker_count);
/* Starts the threads that are not running. */
tfl_status tfl_start_worker_threads(struct tfl_thread_pool *pool);
/* No task may be unfinished. */
void tfl_stop_worker_threads(struct tfl_thread_pool *pool);
/* Tells them to exit, without waiting: one may be blocked in StarPU. The pool is then unusable. */
void tfl_abandon_worker_threads(struct tfl_thread_pool *pool);

/* The calling thread becomes worker 0, and no thread falls asleep until it leaves. */
void tfl_enter_thread_pool(struct tfl_thread_pool *pool);
void tfl_leave_thread_pool(struct tfl_thread_pool *pool);
/* Runs a task as worker 0, or pauses briefly if there is none or `may_run_task` is false. */
void tfl_poll_as_first_worker(struct tfl_thread_pool *pool, bool may_run_task);

/* Makes a task report when it is popped and, if its policy wakes no worker, when it becomes ready.
 */
void tfl_watch_task(struct tfl_thread_pool *pool, struct starpu_task *task);
/* A watched task calls this first. Returns its worker. */
int tfl_note_task_start(struct tfl_thread_pool *pool);

#endif
