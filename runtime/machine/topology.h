/* The cores and caches that this process may use, from hwloc, and the workers' binding to them. */
#ifndef TFL_RUNTIME_MACHINE_TOPOLOGY_H
#define TFL_RUNTIME_MACHINE_TOPOLOGY_H

#include "runtime/base/module.h"

#include <sched.h>
#include <stddef.h>
#include <stdint.h>

struct tfl_topology {
    char cpu_model[128];
    int cores; /* in this process's affinity mask at the first query, or its share of them */
    int numa_nodes;
    int64_t cache_bytes[3]; /* L1 data, L2 and L3 above the first core; 0 if there is none */
};

const struct tfl_topology *tfl_get_topology(void);

/* The most workers that this build of StarPU allows, and the advice to a user who needs more. */
int tfl_get_worker_limit(void);
#define TFL_WORKER_LIMIT_REMEDY "to lift that, run tools/build-starpu and rebuild (docs/install.md)"

/* The worker count that a value of the "workers" option stands for. */
TFL_MODULE_API int tfl_get_worker_count(int option);
/* From now on, fewer workers than cores are bound too, to the first cores. */
void tfl_request_binding(void);
/* Names what set that count: the option, an environment variable, or a limit. */
const char *tfl_get_worker_count_source(int option);
/* Whether the default count would be higher without StarPU's limit. */
bool tfl_is_limited_by_starpu(void);
/* Whether each of `worker_count` workers has a core of its own. */
bool tfl_are_workers_bound(int worker_count);
/* Whether the workers outnumber this process's cores, or other ranks took all of its cores. */
bool tfl_is_oversubscribed(int worker_count);
/* The logical index of a worker's NUMA node; -1 if it is unbound on a machine with several. */
int tfl_get_worker_numa_node(int worker, int worker_count);
/* Whether the workers are bound, and to more than one NUMA node. */
bool tfl_workers_span_numa_nodes(int worker_count);
/* How many consecutive workers share a last-level cache and a NUMA node. All, if unbound. */
int tfl_get_natural_group_size(int worker_count);

/* Writes the processors that a worker may run on, as a list such as "0-3". */
void tfl_format_worker_binding(int worker, int worker_count, char *list, size_t size);
/* Binds the calling thread to a worker's processors. */
void tfl_bind_worker(int worker, int worker_count);
/* If the calling thread runs off worker 0's core, saves its mask, binds it, and returns true. */
bool tfl_migrate_to_first_core(int worker_count, cpu_set_t *saved_mask);

#endif
