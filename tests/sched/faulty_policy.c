/* A first-in first-out policy that heeds no home. It writes each task's facts to the file that
 * FACTS names, and loses the panels of the step that LOSE_STEP names. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tileflow_sched.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct starpu_task_list ready;

static void write_facts(const tfl_task_facts *facts)
{
    const char *path = getenv("FACTS");
    FILE *file = path ? fopen(path, "ae") : NULL;
    if (!file)
        return;
    (void)fprintf(file, "%s,%s,%" PRId64 ",%" PRId64 ",%" PRId64 ",%g,%g,%d\n", facts->kind,
                  facts->phase, facts->step, facts->row, facts->col, facts->flops, facts->bytes,
                  facts->priority);
    (void)fclose(file);
}

static int push(struct starpu_task *task)
{
    const tfl_task_facts *facts = tfl_facts_of(task);
    const char *lost = getenv("LOSE_STEP");
    if (lost && facts->step == strtol(lost, NULL, 10) && strcmp(facts->kind, "panel") == 0)
        return 0;
    pthread_mutex_lock(&lock);
    write_facts(facts);
    starpu_task_list_push_back(&ready, task);
    pthread_mutex_unlock(&lock);
    return 0;
}

static struct starpu_task *pop(unsigned context)
{
    (void)context;
    pthread_mutex_lock(&lock);
    struct starpu_task *task =
        starpu_task_list_empty(&ready) ? NULL : starpu_task_list_pop_front(&ready);
    pthread_mutex_unlock(&lock);
    return task;
}

struct starpu_sched_policy tileflow_policy = {
    .push_task = push, .pop_task = pop, .policy_name = "faulty", .worker_type = STARPU_WORKER_LIST};
