/* The default scheduling policy, apart from StarPU. A task joins the queue of its preferred worker,
 * or of the worker that made it ready, whose cache holds its input. A worker takes a task of the
 * highest priority anywhere: its own oldest, or else one from its cache group, or else any. Under a
 * cache mode a task joins the queue of its affinity instead, and no other worker takes it. */
#ifndef TFL_RUNTIME_SCHED_READY_QUEUES_H
#define TFL_RUNTIME_SCHED_READY_QUEUES_H

#include "runtime/sched/node.h"

struct tfl_ready_queues {
    int worker_count;
    _Atomic int group_size, shard_size;
    _Atomic int placed_task_count; /* ready tasks that have a cache mode */
    struct tfl_task_queue *queues;
    struct tfl_spin_lock *locks;
    /* The highest priority in each queue, and in each shard of the workers' queues. */
    _Atomic int *queue_priorities, *shard_priorities;
};

tfl_status tfl_init_ready_queues(struct tfl_ready_queues *ready, int worker_count);
void tfl_free_ready_queues(struct tfl_ready_queues *ready);
/* No task may be queued. */
void tfl_set_ready_group_size(struct tfl_ready_queues *ready, int group_size);

/* Any thread may call the rest. `worker` is the caller's index. */

/* The worker whose queue a task without a cache mode joins. */
static inline int tfl_get_queue_owner(const struct tfl_node *node, int worker, int worker_count)
{
    int preferred = node->attributes.preferred_worker;
    return preferred ? (preferred - 1) % worker_count : worker;
}

void tfl_push_ready_task(struct tfl_ready_queues *ready, struct tfl_node *node, int worker);
/* nullptr if there is no task for `worker`, or another worker was faster. */
struct tfl_node *tfl_pop_ready_task(struct tfl_ready_queues *ready, int worker);
/* It is sequentially consistent with a push. */
bool tfl_has_ready_task(const struct tfl_ready_queues *ready, int worker);

#endif
