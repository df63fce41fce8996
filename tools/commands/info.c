#include "codelets/kernels/kernels.h"
#include "dist/comm/mpi_grid.h"
#include "runtime/graph/queue.h"
#include "runtime/machine/topology.h"
#include "tools/commands/commands.h"
#include "tools/cli/ranks.h"

#include <hwloc.h>
#include <limits.h>
#include <starpu.h>
#include <unistd.h>
#include <zlib.h>

static json_t *caches(const struct tfl_topology *topology)
{
    const int64_t *bytes = topology->cache_bytes;
    return json_pack("{s:I, s:I, s:I}", "L1", (json_int_t)bytes[0], "L2", (json_int_t)bytes[1],
                     "L3", (json_int_t)bytes[2]);
}

static json_t *bindings(int workers)
{
    json_t *lists = json_array();
    for (int worker = 0; worker < workers; worker++) {
        char processors[256];
        tfl_format_worker_binding(worker, workers, processors, sizeof processors);
        json_array_append_new(lists, json_string(processors));
    }
    return lists;
}

static json_t *placement(int workers)
{
    char host[HOST_NAME_MAX + 1] = "";
    (void)gethostname(host, HOST_NAME_MAX);
    return json_pack("{s:o?, s:i, s:o}", "host", json_string(host), "workers", workers, "bindings",
                     bindings(workers));
}

static json_t *kernel_sets(void)
{
    json_t *names = json_array();
    for (int isa = (int)tfl_isa_best(); isa >= 0; isa--)
        json_array_append_new(names, json_string(tfl_isa_names[isa]));
    return names;
}

static json_t *versions(void)
{
    int major;
    int minor;
    int release;
    starpu_get_version(&major, &minor, &release);
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    tfl_get_mpi_version(mpi);
    return json_pack("{s:s, s:o, s:s, s:s, s:s, s:s, s:s}", "tileflow", tfl_version(), "starpu",
                     json_sprintf("%d.%d.%d", major, minor, release), "blis", tfl_blis_version(),
                     "mpi", mpi, "hwloc", HWLOC_VERSION, "zlib", zlibVersion(), "jansson",
                     jansson_version_str());
}

static tfl_status run(struct session *session)
{
    const struct tfl_topology *topology = tfl_get_topology();
    int workers = tfl_get_worker_count(session->queue->options.workers);
    summary_text(session, "cpu", topology->cpu_model);
    summary_integer(session, "cores", topology->cores);
    summary_integer(session, "numa_nodes", topology->numa_nodes);
    summary_value(session, "cache_bytes", caches(topology));
    summary_integer(session, "ranks", tfl_queue_ranks(session->queue));
    summary_integer(session, "workers", workers);
    summary_text(session, "workers_set_by",
                 tfl_get_worker_count_source(session->queue->options.workers));
    summary_integer(session, "worker_limit", tfl_get_worker_limit());
    summary_worker_limit(session);
    summary_value(session, "bindings", bindings(workers));
    summary_cache_modes(session);
    summary_text(session, "kernels", tfl_queue_kernels(session->queue));
    summary_text(session, "blis_configuration",
                 tfl_blis_configuration(session->queue->options.isa));
    summary_value(session, "usable_kernels", kernel_sets());
    summary_text(session, "profile", tfl_queue_profile(session->queue));
    summary_value(session, "versions", versions());
    return summary_by_rank(session, "placement", placement(workers));
}

const struct command info_command = {
    .name = "info",
    .usage = "[--json]",
    .purpose = "Shows the cores, caches, bindings, kernels and library versions.",
    .run = run,
};
