#include "runtime/machine/topology.h"

#include "runtime/base/fp_exceptions.h"
#include "runtime/base/stack.h"
#include "runtime/base/symbol_binding.h"
#include "runtime/machine/launcher.h"
#include "runtime/machine/thread_limit.h"
#include "runtime/machine/topology_hwloc.h"

#include <limits.h>
#include <pthread.h>
#include <starpu_config.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    pthread_mutex_t mutex;
    _Atomic bool is_loaded;
    struct tfl_topology summary;
    hwloc_topology_t hwloc;
    hwloc_bitmap_t usable; /* nullptr if hwloc failed: then there is one worker, never bound */
    hwloc_obj_type_t core_type;
    bool is_shared; /* other ranks may run on the usable cores */
    _Atomic bool is_restricted;
    _Atomic bool is_binding_requested;
    bool lacks_own_core; /* the node has more ranks than cores */
    const char *core_count_source;
    struct tfl_thread_limit thread_limit;
} machine = {.mutex = PTHREAD_MUTEX_INITIALIZER,
             .core_count_source = "hwloc failed",
             .thread_limit.count = INT_MAX,
             .summary = {.cores = 1, .numa_nodes = 1}};

hwloc_topology_t tfl_get_hwloc_topology(void)
{
    return machine.hwloc;
}

hwloc_const_bitmap_t tfl_get_usable_cpuset(void)
{
    return machine.usable;
}

hwloc_obj_t tfl_get_next_core(hwloc_const_bitmap_t cpuset, hwloc_obj_t previous)
{
    return hwloc_get_next_obj_covering_cpuset_by_type(machine.hwloc, cpuset, machine.core_type,
                                                      previous);
}

int tfl_count_cores(hwloc_const_bitmap_t cpuset)
{
    int count = 0;
    for (hwloc_obj_t core = nullptr; (core = tfl_get_next_core(cpuset, core));)
        count++;
    return count;
}

/* Slurm may grant cores without confining the job to any. Which ones are free is then unknown. */
static void apply_slurm_grant(void)
{
    if (machine.summary.cores > tfl_cores_granted() && !getenv("SLURM_CPU_BIND_LIST")) {
        machine.summary.cores = tfl_cores_granted();
        machine.core_count_source = "SLURM_CPUS_ON_NODE";
        machine.is_shared = true;
    }
}

static void fill_summary(void)
{
    struct tfl_topology *summary = &machine.summary;
    summary->cores = tfl_count_cores(machine.usable);
    /* Until the ranks of a node have compared their masks, each takes no more than its part. */
    int cores_per_rank =
        tfl_count_cores(hwloc_topology_get_allowed_cpuset(machine.hwloc)) / tfl_ranks_on_node();
    machine.is_shared = summary->cores > cores_per_rank;
    machine.lacks_own_core = cores_per_rank == 0;
    if (machine.is_shared)
        summary->cores = cores_per_rank > 1 ? cores_per_rank : 1;
    machine.core_count_source = machine.is_shared ? tfl_get_rank_count_variable() : "affinity mask";
    apply_slurm_grant();
    summary->numa_nodes = hwloc_get_nbobjs_by_type(machine.hwloc, HWLOC_OBJ_NUMANODE);
    for (hwloc_obj_t object = tfl_get_next_core(machine.usable, nullptr); object;
         object = object->parent) {
        const char *model = hwloc_obj_get_info_by_name(object, "CPUModel");
        if (model)
            (void)snprintf(summary->cpu_model, sizeof summary->cpu_model, "%s", model);
        if (hwloc_obj_type_is_dcache(object->type) && object->attr->cache.depth <= 3)
            summary->cache_bytes[object->attr->cache.depth - 1] = (int64_t)object->attr->cache.size;
    }
}

/* A forked child often gets a mask of its own before it starts work. */
static void invalidate_after_fork(void)
{
    pthread_mutex_init(&machine.mutex, nullptr);
    machine.is_loaded = false;
}

static thread_local bool is_initializing_hwloc;

/* The process's first topology loads hwloc's plug-ins. These two bring in X11, libxml2 and ICU,
 * which take 5 ms and 40 MB. hwloc has an XML parser of its own. */
static const char *get_hwloc_variable(const char *name)
{
    const char *value = getenv(name);
    return !value && is_initializing_hwloc && strcmp(name, "HWLOC_PLUGINS_BLACKLIST") == 0
               ? "hwloc_gl,hwloc_xml_libxml"
               : value;
}

static bool load_hwloc_topology(void)
{
    static const struct tfl_symbol_binding hooks[] = {
        TFL_SYMBOL_BINDING(getenv, get_hwloc_variable), {}};
    (void)tfl_rebind_imports(hwloc_obj_type_string(HWLOC_OBJ_PU), hooks);
    is_initializing_hwloc = true;
    int error = hwloc_topology_init(&machine.hwloc);
    is_initializing_hwloc = false;
    if (error)
        return false;
    /* This component would run the calling thread on every processor, to learn what Linux says. */
    hwloc_topology_set_components(machine.hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    return hwloc_topology_load(machine.hwloc) == 0 && (machine.usable = hwloc_bitmap_alloc());
}

static void load_topology(void)
{
    if (!machine.usable) {
        if (!load_hwloc_topology())
            return;
        pthread_atfork(nullptr, nullptr, invalidate_after_fork);
    }
    hwloc_const_bitmap_t allowed = hwloc_topology_get_allowed_cpuset(machine.hwloc);
    if (hwloc_get_cpubind(machine.hwloc, machine.usable, HWLOC_CPUBIND_PROCESS) != 0 ||
        !hwloc_bitmap_intersects(machine.usable, allowed))
        hwloc_bitmap_copy(machine.usable, allowed);
    tfl_add_openmp_places(machine.usable);
    hwloc_bitmap_and(machine.usable, machine.usable, allowed);
    machine.thread_limit = tfl_read_thread_limit();
    machine.core_type =
        hwloc_get_nbobjs_by_type(machine.hwloc, HWLOC_OBJ_CORE) ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU;
    fill_summary();
}

static tfl_status load_topology_once(void *)
{
    TFL_HOLD_FP_EXCEPTIONS();
    pthread_mutex_lock(&machine.mutex);
    if (!machine.is_loaded)
        load_topology();
    machine.is_loaded = true;
    pthread_mutex_unlock(&machine.mutex);
    return TFL_OK;
}

const struct tfl_topology *tfl_get_topology(void)
{
    if (!machine.is_loaded)
        (void)tfl_call_uninterrupted(load_topology_once, nullptr);
    return &machine.summary;
}

void tfl_restrict_cpuset(hwloc_const_bitmap_t cpuset)
{
    if (atomic_exchange(&machine.is_restricted, true))
        return;
    machine.is_shared = machine.lacks_own_core = !cpuset || hwloc_bitmap_iszero(cpuset);
    if (!machine.is_shared)
        hwloc_bitmap_copy(machine.usable, cpuset);
    int cores = machine.is_shared ? 1 : tfl_count_cores(machine.usable);
    if (cores != machine.summary.cores)
        machine.core_count_source = "share of the node's cores";
    machine.summary.cores = cores;
    apply_slurm_grant();
}

int tfl_get_worker_limit(void)
{
    return STARPU_MAXCPUS;
}

static struct tfl_thread_limit get_default_worker_count(void)
{
    int cores = tfl_get_topology()->cores;
    struct tfl_thread_limit limit = tfl_get_lower_limit(
        (struct tfl_thread_limit){cores, machine.core_count_source}, machine.thread_limit);
    return tfl_get_lower_limit(limit, (struct tfl_thread_limit){STARPU_MAXCPUS, "StarPU's limit"});
}

const char *tfl_get_worker_count_source(int option)
{
    return option ? "--workers" : get_default_worker_count().source;
}

bool tfl_is_limited_by_starpu(void)
{
    return tfl_get_topology()->cores > STARPU_MAXCPUS &&
           machine.thread_limit.count > STARPU_MAXCPUS;
}

int tfl_get_worker_count(int option)
{
    return option ? option : get_default_worker_count().count;
}

void tfl_request_binding(void)
{
    machine.is_binding_requested = true;
}

/* By default workers get a core each only when they fill the mask. With fewer, other processes may
 * be using the same mask, and all of them would choose its first cores. */
bool tfl_are_workers_bound(int worker_count)
{
    int cores = tfl_get_topology()->cores;
    return (worker_count == cores || (worker_count < cores && machine.is_binding_requested)) &&
           machine.usable && !machine.is_shared;
}

hwloc_obj_t tfl_get_worker_core(int worker, int worker_count)
{
    if (!tfl_are_workers_bound(worker_count))
        return nullptr;
    hwloc_obj_t core = nullptr;
    for (int i = 0; i <= worker; i++)
        core = tfl_get_next_core(machine.usable, core);
    return core;
}

bool tfl_is_oversubscribed(int worker_count)
{
    return worker_count > tfl_get_topology()->cores || machine.lacks_own_core;
}

int tfl_get_worker_numa_node(int worker, int worker_count)
{
    hwloc_obj_t core = tfl_get_worker_core(worker, worker_count);
    if (!core)
        return machine.summary.numa_nodes > 1 ? -1 : 0;
    hwloc_obj_t node = hwloc_get_numanode_obj_by_os_index(
        machine.hwloc, (unsigned)hwloc_bitmap_first(core->nodeset));
    return node ? (int)node->logical_index : -1;
}

static hwloc_obj_t get_last_level_cache(hwloc_obj_t core)
{
    hwloc_obj_t cache = nullptr;
    for (hwloc_obj_t object = core; object; object = object->parent)
        cache = hwloc_obj_type_is_dcache(object->type) ? object : cache;
    return cache;
}

static bool are_in_same_cluster(hwloc_obj_t a, hwloc_obj_t b)
{
    return get_last_level_cache(a) == get_last_level_cache(b) &&
           hwloc_bitmap_isequal(a->nodeset, b->nodeset);
}

/* Clusters may be uneven: this is the largest size at which no group straddles two. */
int tfl_get_natural_group_size(int worker_count)
{
    int size = worker_count;
    hwloc_obj_t core = tfl_get_worker_core(0, worker_count);
    for (int worker = 1; core && worker < worker_count; worker++) {
        hwloc_obj_t previous = core;
        core = tfl_get_next_core(machine.usable, core);
        if (are_in_same_cluster(previous, core))
            continue;
        while (worker % size != 0 || worker_count % size != 0)
            size--;
    }
    return size;
}

bool tfl_workers_span_numa_nodes(int worker_count)
{
    return tfl_are_workers_bound(worker_count) && machine.summary.numa_nodes > 1 &&
           !hwloc_bitmap_isequal(tfl_get_worker_core(0, worker_count)->nodeset,
                                 tfl_get_worker_core(worker_count - 1, worker_count)->nodeset);
}

/* The caller frees the result, which may be nullptr. */
static hwloc_bitmap_t create_worker_cpuset(int worker, int worker_count)
{
    hwloc_obj_t core = tfl_get_worker_core(worker, worker_count);
    hwloc_bitmap_t cpuset = hwloc_bitmap_dup(machine.usable);
    if (cpuset && core)
        hwloc_bitmap_and(cpuset, cpuset, core->cpuset);
    return cpuset;
}

void tfl_format_worker_binding(int worker, int worker_count, char *list, size_t size)
{
    hwloc_bitmap_t cpuset = create_worker_cpuset(worker, worker_count);
    (void)snprintf(list, size, "any");
    if (cpuset)
        hwloc_bitmap_list_snprintf(list, size, cpuset);
    hwloc_bitmap_free(cpuset);
}

void tfl_bind_worker(int worker, int worker_count)
{
    hwloc_bitmap_t cpuset = create_worker_cpuset(worker, worker_count);
    if (cpuset)
        hwloc_set_cpubind(machine.hwloc, cpuset, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(cpuset);
}

bool tfl_migrate_to_first_core(int worker_count, cpu_set_t *saved_mask)
{
    hwloc_obj_t core = tfl_get_worker_core(0, worker_count);
    int cpu = sched_getcpu();
    if (!core || cpu < 0 || hwloc_bitmap_isset(core->cpuset, (unsigned)cpu) ||
        !hwloc_topology_is_thissystem(machine.hwloc) ||
        sched_getaffinity(0, sizeof *saved_mask, saved_mask) != 0)
        return false;
    tfl_bind_worker(0, worker_count);
    return true;
}
