/* A scheduling policy: one shared list, from which a worker takes the most urgent task, and of
 * equally urgent ones the leftmost. docs/schedulers.md says how to build and run it. */
#include <pthread.h>
#include <stdbool.h>
#include <tileflow_sched.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct starpu_task_list ready;

static bool runs_before(const tfl_task_facts *a, const tfl_task_facts *b)
{
    if (a->priority != b->priority)
        return a->priority > b->priority;
    if (a->col != b->col)
        return a->col < b->col;
    return a->number < b->number;
}

static void start(unsigned context)
{
    (void)context;
    starpu_task_list_init(&ready);
}

/* Called when a task's inputs are ready, on any worker. */
static int push(struct starpu_task *task)
{
    pthread_mutex_lock(&lock);
    starpu_task_list_push_back(&ready, task);
    starpu_push_task_end(task);
    pthread_mutex_unlock(&lock);
    return 0;
}

/* Idle workers keep calling this while any task is ready, so none needs waking. */
static struct starpu_task *pop(unsigned context)
{
    (void)context;
    unsigned worker = (unsigned)starpu_worker_get_id();
    struct starpu_task *best = NULL;
    pthread_mutex_lock(&lock);
    for (struct starpu_task *task = starpu_task_list_begin(&ready); task;
         task = starpu_task_list_next(task)) {
        /* A cache mode may tie the task to other workers. */
        if (starpu_worker_can_execute_task(worker, task, 0) &&
            (!best || runs_before(tfl_facts_of(task), tfl_facts_of(best))))
            best = task;
    }
    if (best)
        starpu_task_list_erase(&ready, best);
    pthread_mutex_unlock(&lock);
    return best;
}

struct starpu_sched_policy tileflow_policy = {
    .init_sched = start,
    .push_task = push,
    .pop_task = pop,
    .policy_name = "leftmost",
    .policy_description = "priorities first, then columns from the left",
    .worker_type = STARPU_WORKER_LIST,
};
