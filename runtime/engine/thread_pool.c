#include "runtime/engine/thread_pool.h"

#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/base/isa.h"
#include "runtime/base/memory.h"
#include "runtime/machine/topology.h"
#include "runtime/sched/affinity.h"

#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>

/* Waking a sleeping thread takes about this long, so a thread that spins as long for the next call
 * at most doubles the cost of a wrong guess. */
constexpr double SPIN_SECONDS = 200e-6;
constexpr unsigned POLLS_PER_YIELD = 64;

static int get_index(const struct tfl_worker *worker)
{
    return (int)(worker - worker->pool->workers);
}

static struct starpu_driver get_driver(const struct tfl_worker *worker)
{
    return (struct starpu_driver){.type = STARPU_CPU_WORKER,
                                  .id.cpu_id = (unsigned)get_index(worker)};
}

static struct tfl_worker_signals *get_signals(const struct tfl_worker *worker)
{
    return &worker->pool->scheduler->idle.workers[get_index(worker)];
}

static void wake_all_workers(struct tfl_thread_pool *pool)
{
    tfl_wake_allowed_workers(&pool->scheduler->idle, &pool->scheduler->ready, TFL_NO_AFFINITY);
}

/* A policy may give the task to any worker. */
static void note_task_ready(void *argument)
{
    struct tfl_thread_pool *pool = argument;
    pool->ready_task_count++;
    wake_all_workers(pool);
}

static void note_task_popped(void *pool)
{
    ((struct tfl_thread_pool *)pool)->workers[starpu_worker_get_id()].holds_task = true;
}

void tfl_watch_task(struct tfl_thread_pool *pool, struct starpu_task *task)
{
    task->prologue_callback_func = pool->scheduler->is_default ? nullptr : note_task_ready;
    task->prologue_callback_pop_func = note_task_popped;
    task->prologue_callback_arg = task->prologue_callback_pop_arg = pool;
}

int tfl_note_task_start(struct tfl_thread_pool *pool)
{
    int index = starpu_worker_get_id();
    struct tfl_worker *worker = &pool->workers[index];
    if (worker->has_woken)
        tfl_propagate_wakeup(&pool->scheduler->idle, &pool->scheduler->ready, index);
    worker->holds_task = worker->has_woken = false;
    worker->idle_polls = 0;
    /* Worker 0 may return to its caller instead. */
    get_signals(worker)->will_pop = index > 0;
    if (!pool->scheduler->is_default)
        pool->ready_task_count--;
    return index;
}

/* This saves polling StarPU, which takes several locks. */
static bool may_find_task(const struct tfl_worker *worker)
{
    const struct tfl_scheduler *scheduler = worker->pool->scheduler;
    return scheduler->is_default ? tfl_has_ready_task(&scheduler->ready, get_index(worker))
                                 : worker->pool->ready_task_count > 0;
}

static void pause_worker(struct tfl_worker *worker)
{
    if (++worker->idle_polls % POLLS_PER_YIELD == 0)
        sched_yield();
    else
        tfl_cpu_relax();
}

/* A task takes StarPU two calls: one to pop it and one to run it. No poll ends between them: others
 * could not take the task, and StarPU 1.4 aborts if another thread becomes this worker then. */
static void try_run_task(struct tfl_worker *worker)
{
    struct starpu_driver driver = get_driver(worker);
    starpu_driver_run_once(&driver);
    if (worker->holds_task)
        starpu_driver_run_once(&driver);
    else
        pause_worker(worker);
}

void tfl_poll_as_first_worker(struct tfl_thread_pool *pool, bool may_run_task)
{
    if (may_run_task && may_find_task(&pool->workers[0]))
        try_run_task(&pool->workers[0]);
    else
        pause_worker(&pool->workers[0]);
}

static void wait_on_semaphore(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static bool is_needed(const struct tfl_worker *worker)
{
    return worker->pool->is_stopping || may_find_task(worker);
}

/* Returns false after SPIN_SECONDS outside any call. */
static bool spin_until_signalled(struct tfl_worker *worker)
{
    double start_time = 0;
    while (!get_signals(worker)->is_signalled) {
        pause_worker(worker);
        if (worker->pool->is_caller_inside)
            start_time = 0;
        else if (start_time == 0)
            start_time = tfl_get_time();
        else if (tfl_get_time() - start_time > SPIN_SECONDS)
            return false;
    }
    return true;
}

static void wait_until_needed(struct tfl_worker *worker)
{
    auto sets = worker->pool->scheduler->idle.sets;
    int index = get_index(worker);
    get_signals(worker)->is_signalled = false;
    tfl_add_worker(sets[TFL_SPINNING], index);
    bool has_timed_out = !is_needed(worker) && !spin_until_signalled(worker);
    if (!tfl_remove_worker(sets[TFL_SPINNING], index) || !has_timed_out)
        return;
    tfl_add_worker(sets[TFL_ASLEEP], index);
    /* If another thread has removed it, the semaphore will be posted. */
    if (is_needed(worker) && tfl_remove_worker(sets[TFL_ASLEEP], index))
        return;
    wait_on_semaphore(&get_signals(worker)->semaphore);
    worker->pool->scheduler->idle.waking_count--;
    worker->has_woken = true;
}

static void run_until_stopped(struct tfl_worker *worker)
{
    while (!worker->pool->is_stopping) {
        if (may_find_task(worker))
            try_run_task(worker);
        else
            wait_until_needed(worker);
    }
}

static void *run_worker_thread(void *argument)
{
    struct tfl_worker *worker = argument;
    struct starpu_driver driver = get_driver(worker);
    tfl_bind_worker(get_index(worker), worker->pool->worker_count);
    starpu_driver_init(&driver);
    bool has_workspace = worker->has_workspace = tfl_get_thread_workspace() != nullptr;
    sem_post(&worker->pool->thread_started);
    if (has_workspace)
        run_until_stopped(worker);
    return nullptr;
}

static tfl_status start_worker_thread(struct tfl_worker *worker)
{
    sem_init(&get_signals(worker)->semaphore, 0, 0);
    /* The program's signals are for its own threads. */
    sigset_t all_signals, caller_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &caller_signals);
    int error = pthread_create(&worker->thread, nullptr, run_worker_thread, worker);
    pthread_sigmask(SIG_SETMASK, &caller_signals, nullptr);
    if (error)
        return TFL_FAIL(TFL_RUNTIME_ERROR, "cannot start the thread of worker %d: %s",
                        get_index(worker), strerror(error));
    wait_on_semaphore(&worker->pool->thread_started);
    if (worker->has_workspace)
        return TFL_OK;
    pthread_join(worker->thread, nullptr);
    return TFL_FAIL(TFL_NO_MEMORY, "no memory for the workspace of worker %d", get_index(worker));
}

void tfl_init_thread_pool(struct tfl_thread_pool *pool, struct tfl_scheduler *scheduler,
                          int worker_count)
{
    pool->scheduler = scheduler;
    pool->worker_count = worker_count;
    pool->generation++;
    sem_init(&pool->thread_started, 0, 0);
    for (int index = 0; index < worker_count; index++)
        pool->workers[index].pool = pool;
}

tfl_status tfl_start_worker_threads(struct tfl_thread_pool *pool)
{
    for (; pool->thread_count + 1 < pool->worker_count; pool->thread_count++)
        TFL_TRY(start_worker_thread(&pool->workers[pool->thread_count + 1]));
    return TFL_OK;
}

void tfl_stop_worker_threads(struct tfl_thread_pool *pool)
{
    pool->is_stopping = true;
    wake_all_workers(pool);
    for (; pool->thread_count > 0; pool->thread_count--)
        pthread_join(pool->workers[pool->thread_count].thread, nullptr);
    pool->is_stopping = false;
}

void tfl_abandon_worker_threads(struct tfl_thread_pool *pool)
{
    pool->is_stopping = true;
    wake_all_workers(pool);
    if (pool->is_caller_inside)
        tfl_leave_thread_pool(pool);
}

/* Any number of threads can be worker 0, one at a time. StarPU would rename each. */
static void attach_caller(struct tfl_thread_pool *pool)
{
    static thread_local unsigned attached_generation;
    if (attached_generation == pool->generation)
        return;
    char name[16] = "";
    struct starpu_driver driver = get_driver(&pool->workers[0]);
    prctl(PR_GET_NAME, name);
    starpu_driver_init(&driver);
    prctl(PR_SET_NAME, name);
    attached_generation = pool->generation;
}

void tfl_enter_thread_pool(struct tfl_thread_pool *pool)
{
    attach_caller(pool);
    pool->has_migrated = tfl_migrate_to_first_core(pool->worker_count, &pool->caller_mask);
    pool->is_caller_inside = true;
}

void tfl_leave_thread_pool(struct tfl_thread_pool *pool)
{
    pool->is_caller_inside = false;
    if (pool->has_migrated)
        sched_setaffinity(0, sizeof pool->caller_mask, &pool->caller_mask);
}
