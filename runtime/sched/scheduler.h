/* The state of the scheduling policy for one run of StarPU. */
#ifndef TFL_RUNTIME_SCHED_SCHEDULER_H
#define TFL_RUNTIME_SCHED_SCHEDULER_H

#include "runtime/sched/idle_workers.h"
#include "runtime/sched/write_log.h"

constexpr int TFL_MAX_CODELETS = 128;

/* All that a task's time is taken to depend on. */
struct tfl_work {
    int codelet; /* below TFL_MAX_CODELETS */
    tfl_type type;
    double flops, bytes;
};

/* perf_models/ supplies the functions. */
struct tfl_timing_model {
    /* Seconds, or NaN for a kind of task that has not been observed. Any worker may call it. */
    double (*predict)(const struct tfl_work *work);
    /* The engine's mutex is held. */
    void (*observe)(const struct tfl_work *work, double seconds);
};

/* A policy from a shared object, behind a proxy that detects lost tasks. */
struct tfl_plugin {
    void *library; /* nullptr unless one is loaded */
    const struct starpu_sched_policy *policy;
    _Atomic bool is_abandoned, needs_restart;
    _Atomic int64_t pushed_count, started_count, ended_count;
    int64_t polled_ended_count;
    double last_poll_time, idle_start_time;
    struct tfl_write_log *write_log;
};

struct tfl_scheduler {
    struct starpu_sched_policy policy; /* the default policy, or a plug-in's proxy */
    bool is_default;
    bool has_priority_buckets; /* heteroprio: a priority indexes a bucket, and 0 runs first */
    struct tfl_ready_queues ready;
    struct tfl_plugin plugin;
    tfl_topology_facts topology;
    const struct tfl_timing_model *timing;
    /* A hash table by codelet. It outlasts a restart, as the timing model's fits do. */
    struct tfl_codelet_entry {
        struct starpu_codelet starpu;
        struct starpu_perfmodel model;
        const struct tfl_codelet *codelet;
    } codelets[TFL_MAX_CODELETS];
    struct tfl_idle_workers idle;
};

static inline void tfl_set_group_size(struct tfl_scheduler *scheduler, int group_size)
{
    scheduler->topology.workers_per_group = group_size;
    tfl_set_ready_group_size(&scheduler->ready, group_size);
}

static inline struct tfl_scheduler *tfl_get_context_scheduler(unsigned context)
{
    return starpu_sched_ctx_get_user_data(context);
}

#endif
