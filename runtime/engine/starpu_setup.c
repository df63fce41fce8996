#include "runtime/engine/starpu_setup.h"

#include "runtime/engine/starpu_isolation.h"
#include "runtime/engine/starpu_sharing.h"
#include "runtime/machine/topology.h"
#include "runtime/options/policy_name.h"
#include "runtime/sched/default_policy.h"
#include "runtime/sched/plugin_policy.h"

#include <string.h>

static void configure_workers(struct tfl_starpu_setup *setup, struct starpu_conf *conf,
                              int worker_count)
{
    for (int worker = 0; worker < worker_count; worker++)
        setup->drivers[worker] =
            (struct starpu_driver){.type = STARPU_CPU_WORKER, .id.cpu_id = (unsigned)worker};
    starpu_conf_init(conf);
    conf->precedence_over_environment_variables = 1;
    conf->ncpus = worker_count;
    conf->reserve_ncpus = 0;
    conf->ncuda = 0;
    conf->nopencl = 0;
    conf->catch_signals = 0;
    conf->not_launched_drivers = setup->drivers;
    conf->n_not_launched_drivers = (unsigned)worker_count;
}

static tfl_status configure_policy(struct tfl_scheduler *scheduler, struct starpu_conf *conf,
                                   const char *policy)
{
    scheduler->policy = tfl_default_policy;
    scheduler->is_default = tfl_is_default_policy(policy);
    scheduler->has_priority_buckets = strcmp(policy, "heteroprio") == 0;
    conf->sched_policy = &scheduler->policy;
    conf->sched_policy_name = nullptr;
    if (scheduler->is_default)
        return TFL_OK;
    if (tfl_is_policy_plugin(policy))
        return tfl_load_plugin(scheduler, policy);
    /* Only a name from the environment has not been checked yet. */
    if (tfl_check_policy_name(policy) != TFL_OK)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "STARPU_SCHED: %s", tfl_last_error());
    conf->sched_policy = nullptr;
    conf->sched_policy_name = policy;
    if (scheduler->has_priority_buckets) {
        conf->global_sched_ctx_min_priority = TFL_PRIORITY_TRAILING;
        conf->global_sched_ctx_max_priority = TFL_PRIORITY_CRITICAL;
    }
    return TFL_OK;
}

static void describe_topology(struct tfl_scheduler *scheduler, int worker_count)
{
    const struct tfl_topology *host = tfl_get_topology();
    int numa_nodes = tfl_workers_span_numa_nodes(worker_count) ? host->numa_nodes : 1;
    scheduler->topology =
        (tfl_topology_facts){.workers = worker_count,
                             .workers_per_numa_node = (int)tfl_ceil_div(worker_count, numa_nodes),
                             .core_cache_bytes = host->cache_bytes[1],
                             .group_cache_bytes = host->cache_bytes[2]};
    tfl_set_group_size(scheduler, tfl_get_natural_group_size(worker_count));
}

static tfl_status init_starpu(struct tfl_starpu_setup *setup, struct tfl_scheduler *scheduler,
                              int worker_count, const char *policy)
{
    struct starpu_conf conf;
    configure_workers(setup, &conf, worker_count);
    TFL_TRY(tfl_init_ready_queues(&scheduler->ready, worker_count));
    describe_topology(scheduler, worker_count);
    TFL_TRY(configure_policy(scheduler, &conf, policy));
    int error = tfl_init_own_starpu(&conf);
    if (error)
        return TFL_FAIL(TFL_RUNTIME_ERROR, "StarPU did not start: %s", strerror(-error));
    starpu_sched_ctx_set_user_data(0, scheduler);
    if (scheduler->plugin.library && !starpu_sched_ctx_max_priority_is_set(0))
        tfl_default_policy.init_sched(0); /* which widens the range of priorities */
    /* graph_test holds all tasks back until it has been told to begin. */
    starpu_do_schedule();
    return TFL_OK;
}

static void release_scheduler(struct tfl_scheduler *scheduler)
{
    tfl_unload_plugin(&scheduler->plugin);
    tfl_free_ready_queues(&scheduler->ready);
}

tfl_status tfl_start_starpu(struct tfl_starpu_setup *setup, struct tfl_scheduler *scheduler,
                            int worker_count, const char *policy)
{
    if (tfl_is_host_using_starpu())
        return TFL_FAIL(TFL_RUNTIME_ERROR, "the program has started StarPU itself");
    TFL_TRY(tfl_install_starpu_hooks());
    TFL_TRY(tfl_reserve_starpu_memory());
    tfl_begin_starpu_isolation(worker_count, tfl_get_natural_group_size(worker_count));
    tfl_status status = init_starpu(setup, scheduler, worker_count, policy);
    tfl_end_starpu_isolation();
    if (status != TFL_OK)
        release_scheduler(scheduler);
    return status;
}

void tfl_stop_starpu(struct tfl_scheduler *scheduler)
{
    tfl_begin_starpu_isolation(1, 1);
    tfl_shut_down_own_starpu();
    tfl_end_starpu_isolation();
    release_scheduler(scheduler);
}
