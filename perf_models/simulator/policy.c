#include "perf_models/simulator/policy.h"

#include "perf_models/timing.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/memory.h"
#include "runtime/engine/engine.h"
#include "runtime/engine/starpu_setup.h"
#include "runtime/machine/topology.h"
#include "runtime/options/policy_name.h"
#include "runtime/sched/hints.h"

#include <string.h>
#include <sys/prctl.h>

struct tfl_simulated_policy {
    int ranks;
    struct tfl_groups groups;

    /* One StarPU has the workers of all ranks, and this thread plays each in turn. */
    bool uses_starpu;
    struct tfl_starpu_setup setup;
    struct tfl_scheduler scheduler;
    void (*post_exec_hook)(struct starpu_task *task, unsigned context);
    int current_worker;
    struct tfl_node *popped;
    char thread_name[16];

    struct tfl_ready_queues ready[]; /* of the default policy, by rank */
};

static struct starpu_driver become_worker(struct tfl_simulated_policy *policy, int rank, int worker)
{
    int index = rank * policy->groups.workers + worker;
    struct starpu_driver driver = {.type = STARPU_CPU_WORKER, .id.cpu_id = (unsigned)index};
    if (policy->current_worker != index)
        starpu_driver_init(&driver);
    policy->current_worker = index;
    return driver;
}

static tfl_status start_starpu(struct tfl_simulated_policy *policy, const char *name,
                               const struct tfl_machine *machine)
{
    int worker_count = policy->ranks * policy->groups.workers;
    if (worker_count > tfl_get_worker_limit())
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "--sched %s runs inside StarPU, so it needs %d workers, and this build of "
                        "StarPU stops at %d; %s",
                        name, worker_count, tfl_get_worker_limit(), TFL_WORKER_LIMIT_REMEDY);
    if (policy->ranks > 1 && tfl_check_policy_restricts_workers(name) != TFL_OK)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "the policy cannot keep simulated ranks apart: %s",
                        tfl_last_error());
    tfl_stop_engine();
    policy->scheduler.timing = &tfl_fitted_timing;
    TFL_TRY(tfl_start_starpu(&policy->setup, &policy->scheduler, worker_count, name));
    policy->scheduler.topology =
        (tfl_topology_facts){.workers = policy->groups.workers,
                             .workers_per_numa_node = machine->cores / machine->numa_nodes,
                             .core_cache_bytes = machine->core_cache.bytes,
                             .group_cache_bytes = machine->group_cache.bytes};
    tfl_set_group_size(&policy->scheduler, policy->groups.size);
    starpu_srand48(1); /* for the random policies */
    policy->uses_starpu = true;
    policy->current_worker = -1;
    prctl(PR_GET_NAME, policy->thread_name);
    /* A task ends for StarPU as soon as it starts, so the policy hears of its end from us. */
    struct starpu_sched_policy *running = starpu_sched_ctx_get_sched_policy(0);
    policy->post_exec_hook = running->post_exec_hook;
    running->post_exec_hook = nullptr;
    return TFL_OK;
}

tfl_status tfl_start_simulated_policy(const char *name, const struct tfl_machine *machine,
                                      int ranks, struct tfl_groups groups,
                                      struct tfl_simulated_policy **policy)
{
    size_t bytes = sizeof **policy + (size_t)ranks * sizeof *(*policy)->ready;
    struct tfl_simulated_policy *created = *policy = tfl_allocate(bytes);
    if (!created)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for the simulated policy");
    memset(created, 0, bytes);
    created->ranks = ranks;
    created->groups = groups;
    if (!tfl_is_default_policy(name))
        return start_starpu(created, name, machine);
    for (int rank = 0; rank < ranks; rank++) {
        TFL_TRY(tfl_init_ready_queues(&created->ready[rank], groups.workers));
        tfl_set_ready_group_size(&created->ready[rank], groups.size);
    }
    return TFL_OK;
}

void tfl_stop_simulated_policy(struct tfl_simulated_policy *policy)
{
    if (!policy)
        return;
    if (policy->uses_starpu) {
        tfl_stop_starpu(&policy->scheduler);
        prctl(PR_SET_NAME, policy->thread_name);
    }
    for (int rank = 0; rank < policy->ranks; rank++)
        tfl_free_ready_queues(&policy->ready[rank]);
    free(policy);
}

static void run_nothing(void **, void *)
{
}

static void note_popped(void *argument)
{
    struct tfl_node *node = argument;
    struct tfl_simulated_policy *policy = node->starpu.prologue_callback_arg;
    policy->popped = node;
}

void tfl_push_simulated_task(struct tfl_simulated_policy *policy, int rank, int worker,
                             struct tfl_node *node)
{
    if (!policy->uses_starpu) {
        tfl_push_ready_task(&policy->ready[rank], node, worker);
        return;
    }
    become_worker(policy, rank, worker);
    tfl_init_starpu_task(&node->starpu, node);
    node->scheduler = &policy->scheduler;
    node->starpu.prologue_callback_arg = policy;
    tfl_describe_to_policy(node, run_nothing);
    if (policy->ranks > 1)
        tfl_restrict_to_workers(node, rank * policy->groups.workers, policy->groups.workers);
    node->starpu.prologue_callback_pop_func = note_popped;
    node->starpu.prologue_callback_pop_arg = node;
    tfl_submit_to_starpu(&node->starpu);
}

struct tfl_node *tfl_pop_simulated_task(struct tfl_simulated_policy *policy, int rank, int worker)
{
    if (!policy->uses_starpu)
        return tfl_pop_ready_task(&policy->ready[rank], worker);
    struct starpu_driver driver = become_worker(policy, rank, worker);
    policy->popped = nullptr;
    /* In a modular policy, a request may only move a task towards the worker. */
    constexpr int max_attempts = 3;
    for (int attempt = 0; attempt < max_attempts && !policy->popped; attempt++)
        starpu_driver_run_once(&driver);
    while (policy->popped && !starpu_task_finished(&policy->popped->starpu))
        starpu_driver_run_once(&driver);
    return policy->popped;
}

void tfl_end_simulated_task(struct tfl_simulated_policy *policy, int rank, struct tfl_node *node)
{
    if (!policy->uses_starpu)
        return;
    become_worker(policy, rank, node->worker);
    if (policy->post_exec_hook)
        policy->post_exec_hook(&node->starpu, 0);
    tfl_observe_task_time(node);
    starpu_task_clean(&node->starpu);
}
