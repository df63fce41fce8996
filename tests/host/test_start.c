/* StarPU's start has no side effects, survives tight limits, and yields to the host's StarPU. */
#include "host/support.h"
#include "support/child.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <hwloc.h>
#include <linux/seccomp.h>
#include <starpu.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* ---- Side effects ---- */

static struct {
    char **environment;
    FILE *error_stream;
    int load_count, numa_node_count;
} mock;

/* Every start passes through here, as it would through a device driver that calls setenv. */
int hwloc_topology_load(hwloc_topology_t topology)
{
    auto load = __extension__(typeof(hwloc_topology_load) *) dlsym(RTLD_NEXT, __func__);
    if (!mock.environment)
        return load(topology);
    REQUIRE(environ == mock.environment && stderr == mock.error_stream);
    REQUIRE(setenv(mock.load_count++ ? "SET_IN_LATER_LOAD" : "SET_IN_FIRST_LOAD", "1", 1) == 0);
    mock.environment = environ;
    int error = load(topology);
    REQUIRE(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PCI_DEVICE) == 0);
    REQUIRE(hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_OS_DEVICE) == 0);
    mock.numa_node_count = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE);
    return error;
}

static void filter_file_creation(unsigned action)
{
#ifdef SYS_mkdir
    filter_system_call(SYS_mkdir, 0, action);
#endif
    filter_system_call(SYS_mkdirat, 0, action);
    filter_system_call(SYS_openat, O_CREAT | O_WRONLY | O_RDWR, action);
}

static void start_without_side_effects(void)
{
    mock.environment = environ;
    mock.error_stream = stderr;
    filter_file_creation(SECCOMP_RET_KILL_PROCESS);
    REQUIRE(solve_on_new_queue() > 0);
    /* Each other policy stops StarPU and starts it again. */
    static const char *const policies[] = {"dmdas", "heteroprio", "lws"};
    for (size_t i = 0; i < sizeof policies / sizeof *policies; i++) {
        tfl_queue *queue = create_queue();
        REQUIRE_OK(tfl_queue_set(queue, "sched", policies[i]));
        REQUIRE(solve_and_count_tasks(queue) > 0);
        tfl_queue_free(queue);
    }
    REQUIRE(getenv("SET_IN_FIRST_LOAD") && getenv("SET_IN_LATER_LOAD"));
    /* StarPU calibrates the bus between each pair of the nodes that it sees. */
    REQUIRE(mock.numa_node_count == 1);
}

static void start_on_eight_numa_nodes(void)
{
    REQUIRE(setenv("HWLOC_SYNTHETIC", "numa:8 core:2 pu:1", 1) == 0);
    REQUIRE(setenv("STARPU_USE_NUMA", "1", 1) == 0 && setenv("STARPU_BUS_CALIBRATE", "1", 1) == 0);
    start_without_side_effects();
}

/* ---- Limits ---- */

/* Returns the previous soft limit. */
static rlim_t set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    REQUIRE(getrlimit((__rlimit_resource_t)resource, &limit) == 0);
    struct rlimit lowered = {value, limit.rlim_max};
    REQUIRE(setrlimit((__rlimit_resource_t)resource, &lowered) == 0);
    return limit.rlim_cur;
}

static void start_with_full_file_systems(void)
{
    filter_file_creation(SECCOMP_RET_ERRNO | ENOSPC);
    REQUIRE(solve_on_new_queue() > 0);
}

static void start_with_zero_file_size(void)
{
    set_limit(RLIMIT_FSIZE, 0);
    REQUIRE(solve_on_new_queue() > 0);
}

static void start_with_descriptors(int free_count)
{
    int first_free = dup(STDOUT_FILENO);
    REQUIRE(first_free >= 0 && close(first_free) == 0);
    rlim_t previous = set_limit(RLIMIT_NOFILE, (rlim_t)first_free + (rlim_t)free_count);
    REQUIRE(solve_on_new_queue() > 0);
    set_limit(RLIMIT_NOFILE, previous);
}

static void start_with_one_descriptor(void)
{
    start_with_descriptors(1);
}

static void start_with_no_descriptor(void)
{
    start_with_descriptors(0);
}

static void start_without_threads(void)
{
    filter_system_call(SYS_clone, 0, SECCOMP_RET_ERRNO | EAGAIN);
    filter_system_call(SYS_clone3, 0, SECCOMP_RET_ERRNO | EAGAIN);
    REQUIRE(solve_on_new_queue() == 0);
    REQUIRE(solve_on_new_queue() == 0);
    _exit(EXIT_SUCCESS); /* LeakSanitizer would need a thread */
}

#ifndef __SANITIZE_ADDRESS__
static rlim_t free_megabytes;

static rlim_t get_mapped_bytes(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "re");
    REQUIRE(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    return strtoul(line, nullptr, 10) * (rlim_t)getpagesize();
}

static bool solve_in_small_address_space(void)
{
    struct linear_system system = create_system(700);
    tfl_queue *queue = create_queue();
    set_limit(RLIMIT_AS, get_mapped_bytes() + (free_megabytes << 20));
    for (int attempt = 0; attempt < 2; attempt++) {
        tfl_status status = solve_system(queue, &system);
        if (status == TFL_OK)
            return is_solved(&system);
        REQUIRE(status == TFL_NO_MEMORY && is_unchanged(&system));
    }
    return free_megabytes < 64;
}

static void start_in_small_address_spaces(void)
{
    const char *step = getenv("TEST_MEGABYTE_STEP");
    for (; free_megabytes <= 160; free_megabytes += step ? 1 : 1 + free_megabytes / 8) {
        if (!passes_silently_in_child(solve_in_small_address_space))
            (void)fprintf(stderr, "with %lu MB of free address space\n", free_megabytes);
    }
}
#endif

/* ---- The host's StarPU ---- */

static void increment(void **, void *counter)
{
    ++*(int *)counter;
}

static void run_host_task(void)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {increment}};
    int counter = 0;
    struct starpu_task *task = starpu_task_create();
    task->cl = &codelet;
    task->cl_arg = &counter;
    task->synchronous = 1;
    REQUIRE(starpu_task_submit(task) == 0 && counter == 1);
    REQUIRE(starpu_worker_get_count() == 1);
}

static void configure_host_starpu(void)
{
    static const char *const settings[][2] = {{"HWLOC_SYNTHETIC", "core:2 pu:1"},
                                              {"STARPU_NCPU", "1"},
                                              {"STARPU_NCUDA", "0"},
                                              {"STARPU_NOPENCL", "0"},
                                              {"STARPU_SILENT", "1"},
                                              {"STARPU_WORKERS_NOBIND", "1"},
                                              {"STARPU_PERF_MODEL_DIR", "models"}};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        REQUIRE(setenv(settings[i][0], settings[i][1], 1) == 0);
}

static void use_host_starpu(typeof(starpu_init) *init)
{
    /* StarPU 1.4 prints a warning if its installation has no sample models. */
    FILE *error_stream = stderr;
    REQUIRE((stderr = fopen("/dev/null", "we")) != nullptr);
    int error = init(nullptr);
    (void)fclose(stderr);
    stderr = error_stream;
    REQUIRE(error == 0 && starpu_is_initialized());
    run_host_task();
    REQUIRE(solve_on_new_queue() == 0);
    run_host_task();
    starpu_shutdown();
}

static void start_host_starpu_first(void)
{
    configure_host_starpu();
    use_host_starpu(starpu_init);
    REQUIRE(solve_on_new_queue() > 0);
}

static void start_host_starpu_later(void)
{
    configure_host_starpu();
    for (int round = 0; round < 2; round++) {
        REQUIRE(solve_on_new_queue() > 0);
        REQUIRE(!starpu_is_initialized());
        use_host_starpu(starpu_init);
    }
}

/* As a library does that is loaded after tileflow's first call. */
static void look_up_host_starpu_later(void)
{
    configure_host_starpu();
    REQUIRE(solve_on_new_queue() > 0);
    auto is_initialized =
        __extension__(typeof(starpu_is_initialized) *) dlsym(RTLD_DEFAULT, "starpu_is_initialized");
    REQUIRE(!is_initialized());
    use_host_starpu(__extension__(typeof(starpu_init) *) dlsym(RTLD_DEFAULT, "starpu_init"));
    REQUIRE(solve_on_new_queue() > 0);
}

int main(void)
{
    static const struct scenario scenarios[] = {
        {"no side effects", start_without_side_effects},
        {"eight NUMA nodes", start_on_eight_numa_nodes},
        {"full file systems", start_with_full_file_systems},
        {"a file size limit of 0", start_with_zero_file_size},
        {"one free descriptor", start_with_one_descriptor},
        {"no free descriptor", start_with_no_descriptor},
        {"no threads", start_without_threads},
#ifndef __SANITIZE_ADDRESS__
        {"small address spaces", start_in_small_address_spaces},
#endif
        {"the host's StarPU first", start_host_starpu_first},
        {"the host's StarPU later", start_host_starpu_later},
        {"the host's StarPU, looked up later", look_up_host_starpu_later},
    };
    /* A probe of a display ends its scenario before it can connect. */
    filter_system_call(SYS_socket, 0, SECCOMP_RET_KILL_PROCESS);
    return run_scenarios(scenarios, sizeof scenarios / sizeof *scenarios);
}
