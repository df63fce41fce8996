/* The JSON object that a command prints when it succeeds. */
#include "runtime/machine/topology.h"
#include "runtime/graph/queue.h"
#include "tools/cli/session.h"
#include "runtime/sched/affinity.h"

/* JSON cannot represent NaN, or a file name that is not UTF-8: they become null. */
void summary_value(struct session *session, const char *key, json_t *value)
{
    json_object_set_new(session->summary, key, value ? value : json_null());
}

void summary_text(struct session *session, const char *key, const char *text)
{
    summary_value(session, key, json_string(text));
}

void summary_integer(struct session *session, const char *key, int64_t value)
{
    summary_value(session, key, json_integer(value));
}

void summary_real(struct session *session, const char *key, double value)
{
    summary_value(session, key, json_real(value));
}

void summary_worker_limit(struct session *session)
{
    int cores = tfl_get_topology()->cores;
    int limit = tfl_get_worker_limit();
    if (tfl_is_limited_by_starpu() && session->queue->options.workers == 0)
        summary_value(session, "notice",
                      json_sprintf("this build of StarPU stops at %d workers, of %d cores; %s",
                                   limit, cores, TFL_WORKER_LIMIT_REMEDY));
}

void discard_summary(struct session *session)
{
    json_decref(session->summary);
    session->summary = nullptr;
}

void summary_cache_modes(struct session *session)
{
    const struct tfl_options *options = &session->queue->options;
    struct tfl_groups groups = tfl_get_groups(options);
    char text[TFL_CACHE_MODES_TEXT_SIZE];
    tfl_cache_modes_text(&options->cache_modes, text);
    summary_text(session, "cache_mode", text);
    summary_integer(session, "groups", groups.count);
    summary_integer(session, "group_size", groups.size);
    if (tfl_describe_coinciding_modes(groups))
        summary_text(session, "same_modes", tfl_describe_coinciding_modes(groups));
    summary_text(session, "modes_place",
                 !tfl_are_workers_bound(groups.workers)
                     ? "tasks on workers, which are not bound to cores"
                 : tfl_workers_span_numa_nodes(groups.workers)
                     ? "tasks on cores, and pages on NUMA nodes"
                     : "tasks on cores; all pages are on one NUMA node");
}
