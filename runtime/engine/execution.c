#include "runtime/engine/execution.h"

#include "runtime/base/clock.h"
#include "runtime/base/memory.h"
#include "runtime/base/stack.h"

#include <sched.h>

static tfl_status run_codelet(void *argument)
{
    const struct tfl_task *task = argument;
    void *work = tfl_get_thread_workspace();
    return work ? task->codelet->run(task, work)
                : TFL_FAIL(TFL_NO_MEMORY, "no memory for a worker's workspace");
}

tfl_status tfl_prepare_thread(void)
{
    return tfl_get_thread_workspace() && tfl_reserve_stack()
               ? TFL_OK
               : TFL_FAIL(TFL_NO_MEMORY, "no memory for the calling thread's workspace");
}

tfl_status tfl_run_codelet(const struct tfl_task *task)
{
    return tfl_call_with_enough_stack(run_codelet, (void *)task);
}

static void execute_task(struct tfl_node *node)
{
    femode_t worker_mode;
    fegetmode(&worker_mode);
    fesetmode(&node->floating_point_mode);
    tfl_status status = tfl_run_codelet(&node->task);
    fesetmode(&worker_mode);
    if (status != TFL_OK)
        tfl_record_failure(node->failure, node->number, status);
}

void tfl_execute_node(struct tfl_node *node)
{
    node->start_time = tfl_get_time();
    node->is_running = true;
    if (!tfl_is_node_cancelled(node))
        execute_task(node);
    atomic_store_explicit(&node->is_running, false, memory_order_release);
    node->end_time = tfl_get_time();
}

void tfl_detach_node(struct tfl_node *node)
{
    static struct tfl_failure cancels_all = {.first_cancelled_task = 1};
    node->failure = &cancels_all;
    /* Either a worker sees that store, or this sees that it has started. */
    atomic_thread_fence(memory_order_seq_cst);
    while (node->is_running && node->worker != 0)
        sched_yield();
}
