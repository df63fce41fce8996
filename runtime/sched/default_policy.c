#include "runtime/sched/default_policy.h"

#include "runtime/options/policy_name.h"
#include "runtime/sched/affinity.h"
#include "runtime/sched/scheduler.h"

#include <limits.h>

/* StarPU 1.4 clamps priorities to the policy's range, which is otherwise 0 to 1. */
static void widen_priority_range(unsigned context)
{
    starpu_sched_ctx_set_min_priority(context, 0);
    starpu_sched_ctx_set_max_priority(context, INT_MAX);
}

static int push_task(struct starpu_task *task)
{
    /* Once it is queued, the node may run and be reused at any time. */
    struct tfl_node *node = task->cl_arg;
    struct tfl_scheduler *scheduler = node->scheduler;
    int worker = (int)starpu_worker_get_id_check();
    int owner = tfl_get_queue_owner(node, worker, scheduler->ready.worker_count);
    struct tfl_affinity affinity = node->attributes.affinity;
    starpu_push_task_end(task);
    tfl_push_ready_task(&scheduler->ready, node, worker);
    if (tfl_has_affinity(affinity))
        tfl_wake_allowed_workers(&scheduler->idle, &scheduler->ready, affinity);
    else if (scheduler->idle.workers[worker].will_pop)
        scheduler->idle.workers[worker].will_pop = false;
    else
        tfl_wake_nearest_worker(&scheduler->idle, &scheduler->ready, owner);
    return 0;
}

static struct starpu_task *pop_task(unsigned context)
{
    struct tfl_node *node =
        tfl_pop_ready_task(&tfl_get_context_scheduler(context)->ready, starpu_worker_get_id());
    if (!node)
        return nullptr;
    tfl_prefetch_starpu_job(&node->starpu);
    return &node->starpu;
}

const struct starpu_sched_policy tfl_default_policy = {
    .init_sched = widen_priority_range,
    .push_task = push_task,
    .pop_task = pop_task,
    .policy_name = TFL_DEFAULT_POLICY_NAME,
    .policy_description = "priorities first, then the cache that holds the input",
    .worker_type = STARPU_WORKER_LIST,
};
