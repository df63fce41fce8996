#include "runtime/machine/thread_limit.h"

#include "runtime/base/cleanup.h"
#include "runtime/machine/cgroup.h"
#include "runtime/machine/launcher.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <math.h>

const char *const tfl_thread_count_variables[] = {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS",
                                                  "MKL_NUM_THREADS",      "BLIS_NUM_THREADS",
                                                  "OMP_NUM_THREADS",      nullptr};

/* Of a list such as "4,2", the first count is that of the outermost parallel region. */
static struct tfl_thread_limit read_variable(const char *name)
{
    int count = tfl_read_count_variable(name);
    return (struct tfl_thread_limit){count ? count : INT_MAX, name};
}

struct tfl_thread_limit tfl_read_thread_limit(void)
{
    /* As in each of those libraries, its own variable overrides OMP_NUM_THREADS. */
    struct tfl_thread_limit limit = {.count = INT_MAX};
    const char *const *name = tfl_thread_count_variables;
    for (; name[1]; name++)
        limit = tfl_get_lower_limit(limit, read_variable(*name));
    if (limit.count == INT_MAX)
        limit = read_variable(*name);
    limit = tfl_get_lower_limit(limit, read_variable("OMP_THREAD_LIMIT"));
    double cpus = ceil(tfl_read_cgroup_cpu_limit(TFL_CGROUP_LIST, TFL_CGROUP_MOUNT));
    int quota = (int)fmin(fmax(cpus / tfl_ranks_on_node(), 1), INT_MAX);
    return tfl_get_lower_limit(limit, (struct tfl_thread_limit){quota, "cgroup CPU quota"});
}

/* ---- OpenMP's places ---- */

constexpr int MAX_RUNTIME_COUNT = 8;

struct runtime_list {
    int count;
    const char *paths[MAX_RUNTIME_COUNT];
};

/* By file name, because Python loads a runtime with RTLD_LOCAL, and wheels add a suffix. */
static int append_if_openmp_runtime(struct dl_phdr_info *object, size_t, void *argument)
{
    struct runtime_list *list = argument;
    const char *name = basename(object->dlpi_name);
    if (strstr(name, "libgomp") || strstr(name, "libomp") || strstr(name, "libiomp"))
        list->paths[list->count++] = object->dlpi_name;
    return list->count == MAX_RUNTIME_COUNT;
}

static void add_places(void *runtime, hwloc_bitmap_t cpuset)
{
    auto count_places = __extension__(int (*)(void)) dlsym(runtime, "omp_get_num_places");
    auto count_processors = __extension__(int (*)(int)) dlsym(runtime, "omp_get_place_num_procs");
    auto get_processors =
        __extension__(void (*)(int, int *)) dlsym(runtime, "omp_get_place_proc_ids");
    int place_count = count_places && count_processors && get_processors ? count_places() : 0;
    for (int index = 0; index < place_count; index++) {
        int count = count_processors(index);
        TFL_AUTO_FREE int *processors = calloc((size_t)count + 1, sizeof *processors);
        if (!processors)
            return;
        get_processors(index, processors);
        for (int i = 0; i < count; i++)
            hwloc_bitmap_set(cpuset, (unsigned)processors[i]);
    }
}

void tfl_add_openmp_places(hwloc_bitmap_t cpuset)
{
    /* The query would start LLVM's runtime, so it is made only if binding was requested. */
    if (!getenv("OMP_PROC_BIND") && !getenv("OMP_PLACES") && !getenv("GOMP_CPU_AFFINITY") &&
        !getenv("KMP_AFFINITY"))
        return;
    struct runtime_list list = {};
    dl_iterate_phdr(append_if_openmp_runtime, &list);
    for (int i = 0; i < list.count; i++) {
        void *runtime = dlopen(list.paths[i], RTLD_LAZY | RTLD_NOLOAD);
        if (runtime) {
            add_places(runtime, cpuset);
            dlclose(runtime);
        }
    }
}
