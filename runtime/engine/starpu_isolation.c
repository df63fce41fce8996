#include "runtime/engine/starpu_isolation.h"

#include "runtime/base/error.h"
#include "runtime/base/symbol_binding.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <hwloc.h>
#include <starpu.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* It does not exist, and cannot be created. */
#define MODEL_DIRECTORY "/proc/self/tileflow"

static thread_local struct {
    bool is_active;
    char topology[48];   /* in hwloc's synthetic syntax */
    char bus_config[48]; /* the counts of cores, of NUMA nodes, and of each kind of device */
} isolation;

void tfl_begin_starpu_isolation(int worker_count, int group_size)
{
    isolation.is_active = true;
    (void)snprintf(isolation.topology, sizeof isolation.topology, "l3:%d core:%d pu:1",
                   worker_count / group_size, group_size);
    (void)snprintf(isolation.bus_config, sizeof isolation.bus_config, "%d 1 0 0 0 0 0 0 0 0\n",
                   worker_count);
}

void tfl_end_starpu_isolation(void)
{
    isolation.is_active = false;
}

/* ---- Settings and hardware ---- */

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* StarPU's variables are meant for programs that let it run its own threads, and some of them would
 * crash or stall ours. Those that tune a policy are kept. So is STARPU_WORKERS_GETBIND: StarPU 1.4
 * frees a bitmap twice if it is 0 in one start and was not in an earlier one, such as the host's.
 */
static const char *get_variable(const char *name)
{
    static const char *const settings[][2] = {{"STARPU_SILENT", "1"},
                                              {"STARPU_WORKERS_NOBIND", "1"},
                                              {"STARPU_PERF_MODEL_DIR", MODEL_DIRECTORY}};
    if (!isolation.is_active || !starts_with(name, "STARPU_") ||
        starts_with(name, "STARPU_SCHED_") || strcmp(name, "STARPU_WORKERS_GETBIND") == 0)
        return getenv(name);
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
        if (strcmp(name, settings[i][0]) == 0)
            return settings[i][1];
    }
    return nullptr;
}

/* A synthetic topology runs no discovery, and its one NUMA node has no bus to calibrate. */
static int load_topology(hwloc_topology_t topology)
{
    if (isolation.is_active && (hwloc_topology_set_flags(topology, 0) != 0 ||
                                hwloc_topology_set_synthetic(topology, isolation.topology) != 0))
        return -1;
    return hwloc_topology_load(topology);
}

/* Debian's StarPU 1.4 would start PAPI, which probes devices, and later stop the host's. */
[[gnu::weak]] int PAPI_library_init(int version);
[[gnu::weak]] int PAPI_thread_init(unsigned long (*get_thread_id)(void));
[[gnu::weak]] void PAPI_shutdown(void);

static int init_papi(int version)
{
    return isolation.is_active ? version : PAPI_library_init(version);
}

static int init_papi_threads(unsigned long (*get_thread_id)(void))
{
    return isolation.is_active ? 0 : PAPI_thread_init(get_thread_id);
}

static void shut_down_papi(void)
{
    if (!isolation.is_active)
        PAPI_shutdown();
}

/* ---- Files ---- */

static const char *get_bus_file_contents(const char *path)
{
    const char *files[][2] = {{".config", isolation.bus_config},
                              {".affinity", "# GPU\tNUMA0\n"},
                              {".latency", "0\n"},
                              {".bandwidth", "0\n"}};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < sizeof files / sizeof *files; i++) {
        if (strcmp(extension, files[i][0]) == 0)
            return files[i][1];
    }
    return nullptr;
}

static bool is_model_file(const char *path)
{
    return isolation.is_active && starts_with(path, MODEL_DIRECTORY);
}

static int check_access(const char *path, int mode)
{
    return is_model_file(path) && strstr(path, "/bus/") ? 0 : access(path, mode);
}

/* What StarPU writes is discarded. */
static FILE *open_file(const char *path, const char *mode)
{
    if (is_model_file(path) && *mode != 'r')
        return fopencookie(nullptr, mode, (cookie_io_functions_t){});
    const char *contents = is_model_file(path) ? get_bus_file_contents(path) : nullptr;
    return contents ? fmemopen((char *)contents, strlen(contents), "r") : fopen(path, mode);
}

/* StarPU locks the files that it reads. A stream in memory has the descriptor -1. */
static int control_file(int descriptor, int command, void *argument)
{
    return isolation.is_active && descriptor < 0 ? 0 : fcntl(descriptor, command, argument);
}

static int create_directory(const char *path, mode_t mode)
{
    return isolation.is_active ? 0 : mkdir(path, mode);
}

/* Even when silent, StarPU 1.4 warns if it cannot open its directory of sample models. It reads no
 * entry. */
static DIR *open_directory(const char *path)
{
    return isolation.is_active ? (DIR *)&isolation : opendir(path);
}

static int close_directory(DIR *directory)
{
    return directory == (DIR *)&isolation ? 0 : closedir(directory);
}

/* ---- Memory ---- */

/* Enough for StarPU's start, and for the records of TFL_RESERVED_TASK_COUNT tasks. A chunk is
 * smaller than a block of workspace, so the graph cannot take what StarPU leaves of one. */
constexpr int RESERVE_CHUNK_COUNT = 8;
constexpr size_t RESERVE_CHUNK_BYTES = 3 << 19;
static void *_Atomic reserve[RESERVE_CHUNK_COUNT];

tfl_status tfl_reserve_starpu_memory(void)
{
    for (int i = 0; i < RESERVE_CHUNK_COUNT; i++) {
        if (reserve[i])
            continue;
        void *chunk = mmap(nullptr, RESERVE_CHUNK_BYTES, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (chunk == MAP_FAILED)
            return TFL_FAIL(TFL_NO_MEMORY, "no memory for StarPU: %s", strerror(errno));
        reserve[i] = chunk;
    }
    return TFL_OK;
}

bool tfl_is_starpu_memory_short(void)
{
    return !reserve[0];
}

static bool release_reserve_chunk(void)
{
    for (int i = 0; i < RESERVE_CHUNK_COUNT; i++) {
        void *chunk = atomic_exchange(&reserve[i], nullptr);
        if (chunk)
            return munmap(chunk, RESERVE_CHUNK_BYTES) == 0;
    }
    return false;
}

/* The process's allocator, as StarPU would find it: it frees the blocks itself, and a link option
 * may have wrapped this library's functions. */
static struct {
    typeof(malloc) *_Atomic malloc;
    typeof(calloc) *_Atomic calloc;
    typeof(realloc) *_Atomic realloc;
} allocator;

static void *allocate(size_t bytes)
{
    void *memory;
    while (!(memory = allocator.malloc(bytes)) && release_reserve_chunk())
        continue;
    return memory;
}

static void *allocate_zeroed(size_t count, size_t size)
{
    void *memory;
    while (!(memory = allocator.calloc(count, size)) && release_reserve_chunk())
        continue;
    return memory;
}

static void *reallocate(void *old_memory, size_t bytes)
{
    void *memory;
    while (!(memory = allocator.realloc(old_memory, bytes)) && bytes && release_reserve_chunk())
        continue;
    return memory;
}

/* ---- Installation ---- */

const void *tfl_get_starpu_address(void)
{
    /* The address of a function could be that of a stub in the executable. */
    return starpu_sched_get_predefined_policies();
}

tfl_status tfl_install_starpu_hooks(void)
{
    static const struct tfl_symbol_binding hooks[] = {
        TFL_SYMBOL_BINDING(getenv, get_variable),
        TFL_SYMBOL_BINDING(hwloc_topology_load, load_topology),
        TFL_SYMBOL_BINDING(PAPI_library_init, init_papi),
        TFL_SYMBOL_BINDING(PAPI_thread_init, init_papi_threads),
        TFL_SYMBOL_BINDING(PAPI_shutdown, shut_down_papi),
        TFL_SYMBOL_BINDING(access, check_access),
        TFL_SYMBOL_BINDING(fopen, open_file),
        TFL_SYMBOL_BINDING(fopen64, open_file),
        TFL_SYMBOL_BINDING(fcntl, control_file),
        TFL_SYMBOL_BINDING(fcntl64, control_file),
        TFL_SYMBOL_BINDING(mkdir, create_directory),
        TFL_SYMBOL_BINDING(opendir, open_directory),
        TFL_SYMBOL_BINDING(closedir, close_directory),
        TFL_SYMBOL_BINDING(malloc, allocate),
        TFL_SYMBOL_BINDING(calloc, allocate_zeroed),
        TFL_SYMBOL_BINDING(realloc, reallocate),
        {}};
    allocator.malloc = __extension__(typeof(malloc) *) dlsym(RTLD_DEFAULT, "malloc");
    allocator.calloc = __extension__(typeof(calloc) *) dlsym(RTLD_DEFAULT, "calloc");
    allocator.realloc = __extension__(typeof(realloc) *) dlsym(RTLD_DEFAULT, "realloc");
    return tfl_rebind_imports(tfl_get_starpu_address(), hooks);
}
