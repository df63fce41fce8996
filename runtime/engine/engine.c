#include "runtime/engine/engine.h"

#include "runtime/base/clock.h"
#include "runtime/base/progress_hook.h"
#include "runtime/base/fp_exceptions.h"
#include "runtime/base/stack.h"
#include "runtime/engine/aliases.h"
#include "runtime/engine/execution.h"
#include "runtime/engine/starpu_isolation.h"
#include "runtime/engine/starpu_setup.h"
#include "runtime/engine/starpu_sharing.h"
#include "runtime/engine/thread_pool.h"
#include "runtime/machine/topology.h"
#include "runtime/sched/hints.h"
#include "runtime/sched/plugin_policy.h"

#include <string.h>

/* All mutable state of the engine. StarPU allows one instance in a process. */
static struct {
    pthread_once_t handlers_once;
    pthread_key_t thread_exit_key;
    _Atomic pthread_t last_caller; /* of tfl_enter_engine, or 0 */
    bool is_abandoned;
    char policy[TFL_SCHED_NAME_SIZE];
    bool are_workers_bound;
    struct tfl_starpu_setup setup;
    struct tfl_scheduler scheduler;
    struct tfl_thread_pool pool;
    struct tfl_messages messages;
    struct tfl_watchdog watchdog;
    struct tfl_alias_table aliases;
    int64_t call_start;       /* the last task before the open call */
    double finish_start_time; /* of a wait for all tasks outside any call, or 0 */
    double next_progress_time;
    /* The latest task whose predecessors StarPU has been told. */
    alignas(64) _Atomic int64_t declared;
    alignas(64) struct starpu_task *dependencies[TFL_WINDOW_CAPACITY];
    struct tfl_window window;
} engine = {.handlers_once = PTHREAD_ONCE_INIT};

/* ---- Running and retiring ---- */

static void run_node(void **, void *argument)
{
    struct tfl_node *node = argument;
    node->worker = tfl_note_task_start(&engine.pool);
    tfl_execute_node(node);
    node->is_done = true;
    /* StarPU 1.4 notifies a successor twice if it is declared while this task ends. So either the
     * window sees is_done, or this sees the successor and waits until it has been declared. */
    static thread_local int64_t known_declared;
    while (node->last_successor > known_declared &&
           node->last_successor > (known_declared = engine.declared))
        sched_yield();
}

static void retire_finished_nodes(void)
{
    while (!tfl_is_window_empty(&engine.window)) {
        struct tfl_node *node = tfl_get_node(&engine.window, engine.window.retired + 1);
        if (!node->is_done)
            break;
        tfl_prefetch_starpu_job(&node->starpu);
        if (!starpu_task_finished(&node->starpu))
            break;
        if (!tfl_is_message(&node->task))
            tfl_observe_task_time(node);
        starpu_task_clean(&node->starpu);
        /* Once its last task has retired, another thread may read or free the stream. */
        if (engine.finish_start_time != 0 && node->number == engine.window.submitted)
            node->stream->stats.elapsed_seconds += tfl_get_time() - engine.finish_start_time;
        tfl_retire_node(&engine.window);
    }
    tfl_release_retired_steps(&engine.window);
}

static void progress_messages(bool is_within_task)
{
    tfl_progress_messages(&engine.messages, is_within_task);
    engine.next_progress_time =
        tfl_get_time() + tfl_get_progress_interval(engine.messages.posted_count);
}

static bool is_progress_due(void)
{
    return engine.messages.unfinished_count > 0 &&
           (engine.messages.synchronized_count > 0 || tfl_get_time() >= engine.next_progress_time);
}

static void progress_within_task(void)
{
    if (is_progress_due())
        progress_messages(true);
}

void tfl_poll_engine(void)
{
    if (engine.messages.unfinished_count > 0)
        progress_messages(false);
    bool may_run_task =
        engine.messages.synchronized_count == 0 &&
        !tfl_should_only_poll_messages(engine.messages.unfinished_count, engine.pool.worker_count,
                                       engine.scheduler.is_default &&
                                           engine.scheduler.ready.placed_task_count == 0);
    tfl_progress_hook = engine.messages.unfinished_count > 0 ? progress_within_task : nullptr;
    tfl_poll_as_first_worker(&engine.pool, may_run_task);
    tfl_progress_hook = nullptr;
    tfl_check_for_stall(&engine.watchdog, &engine.window, &engine.messages);
    if (tfl_has_plugin_stalled(&engine.scheduler.plugin))
        tfl_abandon_plugin(&engine.scheduler.plugin, engine.window.predecessors,
                           tfl_list_unfinished_nodes(&engine.window));
}

static void run_until_retired(int64_t task_number)
{
    for (retire_finished_nodes(); engine.window.retired < task_number; retire_finished_nodes())
        tfl_poll_engine();
}

void tfl_drain_engine(void)
{
    run_until_retired(engine.window.submitted);
}

void tfl_end_engine_step(struct tfl_arena *workspace, int max_open_steps)
{
    run_until_retired(tfl_end_window_step(&engine.window, workspace, max_open_steps));
}

/* ---- Submitting ---- */

/* At a call's first access to a matrix, waits for earlier calls on other handles of its memory. */
static void order_after_aliases(const struct tfl_task *task)
{
    for (int i = 0; i < TFL_MAX_VIEWS; i++) {
        struct tfl_data *data = task->views[i].data;
        if (!data || !data->aliasable_bytes || data->last_use > engine.call_start)
            continue;
        tfl_assign_data_id(&engine.window, data);
        run_until_retired(tfl_find_last_alias_use(&engine.aliases, data));
        while (!tfl_register_alias(&engine.aliases, data, engine.window.retired))
            tfl_drain_engine();
    }
}

static void create_starpu_task(struct tfl_node *node)
{
    tfl_init_starpu_task(&node->starpu, node);
    if (tfl_is_message(&node->task)) {
        tfl_add_message(&engine.messages, node);
        return;
    }
    node->scheduler = &engine.scheduler;
    fegetmode(&node->floating_point_mode);
    tfl_describe_to_policy(node, run_node);
    tfl_watch_task(&engine.pool, &node->starpu);
}

void tfl_submit_to_engine(struct tfl_task_stream *stream, const struct tfl_task *task,
                          const struct tfl_task_attributes *attributes,
                          enum tfl_priority_rule priority_rule)
{
    struct tfl_window *window = &engine.window;
    order_after_aliases(task);
    while (tfl_is_window_full(window) ||
           (window->task_count >= TFL_RESERVED_TASK_COUNT && tfl_is_starpu_memory_short()))
        run_until_retired(window->retired + 1);
    struct tfl_node *node = tfl_add_node(window, stream, task, attributes, priority_rule);
    if (stream->trace)
        tfl_trace_node(window, node, tfl_get_time());
    create_starpu_task(node);
    for (int i = 0; i < window->predecessor_count; i++)
        engine.dependencies[i] = &window->predecessors[i]->starpu;
    if (window->predecessor_count)
        starpu_task_declare_deps_array(&node->starpu, (unsigned)window->predecessor_count,
                                       engine.dependencies);
    atomic_store_explicit(&engine.declared, node->number, memory_order_release);
    tfl_submit_to_starpu(&node->starpu);
    if (is_progress_due())
        progress_messages(false);
}

/* ---- Entering and leaving ---- */

/* The mutex is held, and the caller is not in the thread pool. */
static void finish_all_tasks(void)
{
    if (!tfl_is_window_empty(&engine.window)) {
        engine.finish_start_time = tfl_get_time();
        tfl_enter_thread_pool(&engine.pool);
        tfl_drain_engine();
        tfl_leave_thread_pool(&engine.pool);
        engine.finish_start_time = 0;
    }
    tfl_rewind_window(&engine.window);
    tfl_trim_arena_pool();
}

/* A signal handler has jumped out of a call, perhaps from within StarPU or the window's update. So
 * neither is used again. No task may go on writing the caller's memory. */
static void abandon_engine(void)
{
    tfl_set_error("a signal handler jumped out of a call, so the queued work was dropped");
    for (int64_t number = engine.window.retired + 1; number <= engine.declared; number++) {
        struct tfl_node *node = tfl_get_node(&engine.window, number);
        tfl_record_failure(node->failure, 0, TFL_RUNTIME_ERROR);
        tfl_detach_node(node);
    }
    engine.declared = engine.window.retired = engine.window.submitted;
    engine.is_abandoned = true;
    tfl_progress_hook = nullptr;
    tfl_abandon_worker_threads(&engine.pool);
}

static void run_locked(void (*function)(void))
{
    TFL_HOLD_FP_EXCEPTIONS();
    struct tfl_engine_lock lock;
    if (!tfl_lock_engine(&lock, abandon_engine))
        return;
    if (!engine.is_abandoned)
        function();
    tfl_unlock_engine(&lock);
}

static void stop_threads(void)
{
    finish_all_tasks();
    tfl_stop_worker_threads(&engine.pool);
    engine.last_caller = 0;
}

/* Threads do not survive in a child, so both processes start them again when they need to. */
static void prepare_fork(void)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (tfl_lock_engine_for_fork() && !engine.is_abandoned)
        stop_threads();
}

/* After pthread_exit from main, sleeping workers would keep the process alive. */
static void handle_thread_exit(void *)
{
    if (engine.last_caller == pthread_self())
        run_locked(stop_threads);
}

static void register_handlers(void)
{
    pthread_atfork(prepare_fork, tfl_unlock_engine_after_fork, tfl_unlock_engine_after_fork);
    if (pthread_key_create(&engine.thread_exit_key, handle_thread_exit) != 0)
        engine.thread_exit_key = (pthread_key_t)-1;
}

static tfl_status stop_starpu(void *)
{
    tfl_stop_starpu(&engine.scheduler);
    engine.pool.worker_count = 0;
    return TFL_OK;
}

static void stop_engine(void)
{
    if (engine.pool.worker_count == 0)
        return;
    finish_all_tasks();
    tfl_stop_worker_threads(&engine.pool);
    (void)tfl_call_uninterrupted(stop_starpu, nullptr);
}

static tfl_status start_starpu(void *argument)
{
    const struct tfl_engine_config *config = argument;
    TFL_TRY(tfl_intercept_host_starpu(tfl_stop_engine));
    return tfl_start_starpu(&engine.setup, &engine.scheduler, config->worker_count, config->policy);
}

static tfl_status apply_config(const struct tfl_engine_config *config)
{
    bool are_workers_bound = tfl_are_workers_bound(config->worker_count);
    if (engine.pool.worker_count != config->worker_count ||
        engine.are_workers_bound != are_workers_bound ||
        strcmp(engine.policy, config->policy) != 0 || engine.scheduler.plugin.needs_restart)
        stop_engine();
    if (engine.pool.worker_count == 0) {
        TFL_TRY(tfl_call_uninterrupted(start_starpu, (void *)config));
        (void)snprintf(engine.policy, sizeof engine.policy, "%s", config->policy);
        engine.are_workers_bound = are_workers_bound;
        engine.window.worker_count = config->worker_count;
        tfl_init_thread_pool(&engine.pool, &engine.scheduler, config->worker_count);
    }
    TFL_TRY(tfl_start_worker_threads(&engine.pool));
    int group_size = config->group_size ? config->group_size : engine.scheduler.ready.group_size;
    if (group_size != engine.scheduler.ready.group_size ||
        config->timing != engine.scheduler.timing) {
        finish_all_tasks();
        tfl_set_group_size(&engine.scheduler, group_size);
        engine.scheduler.timing = config->timing;
    }
    return TFL_OK;
}

/* Only the thread that queued messages may have the right to call MPI. So a thread with a local
 * queue never has tasks in the window together with another thread's messages. */
static tfl_status change_caller(bool is_distributed)
{
    if (engine.messages.unfinished_count > 0 && !is_distributed)
        return TFL_FAIL(TFL_RUNTIME_ERROR, "the workers hold another thread's MPI messages");
    finish_all_tasks();
    engine.last_caller = pthread_self();
    pthread_setspecific(engine.thread_exit_key, &engine);
    return TFL_OK;
}

static tfl_status prepare_call(const struct tfl_engine_config *config)
{
    if (engine.is_abandoned)
        return TFL_FAIL(TFL_RUNTIME_ERROR, "a signal handler has jumped out of an earlier call");
    if (engine.last_caller != pthread_self())
        TFL_TRY(change_caller(config->is_distributed));
    TFL_TRY(tfl_reserve_starpu_memory());
    return apply_config(config);
}

tfl_status tfl_enter_engine(const struct tfl_engine_config *config, struct tfl_engine_lock *lock)
{
    pthread_once(&engine.handlers_once, register_handlers);
    TFL_TRY(tfl_prepare_thread());
    if (!tfl_lock_engine(lock, abandon_engine))
        return TFL_FAIL(TFL_RUNTIME_ERROR, "a call from a signal handler cannot use the workers");
    tfl_status status = prepare_call(config);
    if (status != TFL_OK) {
        tfl_unlock_engine(lock);
        return status;
    }
    engine.call_start = engine.window.submitted;
    tfl_enter_thread_pool(&engine.pool);
    return TFL_OK;
}

void tfl_leave_engine(struct tfl_engine_lock *lock)
{
    tfl_end_alias_call(&engine.aliases, engine.window.submitted);
    tfl_leave_thread_pool(&engine.pool);
    tfl_unlock_engine(lock);
}

bool tfl_is_task_pending(int64_t task_number)
{
    return task_number > engine.window.retired;
}

bool tfl_is_data_pending(const struct tfl_data *data)
{
    if (tfl_is_task_pending(data->last_use))
        return true;
    return data->aliasable_bytes && tfl_is_task_pending(engine.aliases.last_task) &&
           tfl_is_task_pending(tfl_find_last_alias_use(&engine.aliases, data));
}

void tfl_finish_engine_tasks(void)
{
    run_locked(finish_all_tasks);
}

void tfl_stop_engine(void)
{
    run_locked(stop_engine);
}

void tfl_note_failure_reported(void)
{
    if (engine.scheduler.plugin.is_abandoned)
        engine.scheduler.plugin.needs_restart = true;
}

tfl_status tfl_start_watchdog(double period, tfl_watchdog_fn *callback, void *user)
{
    return tfl_start_watchdog_thread(&engine.watchdog, period, callback, user);
}

void tfl_note_blocking_call(const char *awaited)
{
    atomic_fetch_add_explicit(&engine.watchdog.blocking_call_count, 1, memory_order_relaxed);
    atomic_store_explicit(&engine.watchdog.awaited, awaited, memory_order_release);
}
