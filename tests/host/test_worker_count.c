/* What sets the default worker count. */
#include "host/support.h"
#include "runtime/machine/topology.h"
#include "support/child.h"
#include "support/unit.h"

#include <dlfcn.h>
#include <string.h>

constexpr int MAX_SETTINGS = 4;

/* Each runs on a synthetic node of four cores. A setting is NAME=VALUE for a variable, or
 * PATH=CONTENTS for a mock file. */
static const struct row {
    int expected_count;
    const char *expected_source;
    const char *settings[MAX_SETTINGS];
} rows[] = {
    {4, "affinity mask", {}},
    {1, "OMP_NUM_THREADS", {"OMP_NUM_THREADS=1"}},
    {3, "OMP_NUM_THREADS", {"OMP_NUM_THREADS= 3,1"}},
    {4, "affinity mask", {"OMP_NUM_THREADS=64"}},
    {4, "affinity mask", {"OMP_NUM_THREADS=", "MKL_NUM_THREADS=0", "BLIS_NUM_THREADS=-1"}},
    {2, "OPENBLAS_NUM_THREADS", {"OPENBLAS_NUM_THREADS=2"}},
    {2, "GOTO_NUM_THREADS", {"GOTO_NUM_THREADS=2"}},
    {3, "MKL_NUM_THREADS", {"MKL_NUM_THREADS=3", "OMP_NUM_THREADS=1"}},
    {1, "BLIS_NUM_THREADS", {"MKL_NUM_THREADS=3", "BLIS_NUM_THREADS=1"}},
    {2, "OMP_THREAD_LIMIT", {"OMP_NUM_THREADS=3", "OMP_THREAD_LIMIT=2"}},
    {2, "OMPI_COMM_WORLD_LOCAL_SIZE", {"OMPI_COMM_WORLD_LOCAL_SIZE=2"}},
    {1, "MPI_LOCALNRANKS", {"MPI_LOCALNRANKS=4"}},
    {2, "MPI_LOCALNRANKS", {"MPI_LOCALNRANKS=2", "PMI_RANK=0", "SLURM_STEP_TASKS_PER_NODE=1"}},
    {2, "MV2_COMM_WORLD_LOCAL_SIZE", {"MV2_COMM_WORLD_LOCAL_SIZE=2"}},
    {1, "PALS_LOCAL_SIZE", {"PALS_LOCAL_SIZE=8"}},
    {2, "SLURM_STEP_TASKS_PER_NODE", {"PMIX_RANK=0", "SLURM_STEP_TASKS_PER_NODE=2(x3)"}},
    {3, "SLURM_CPUS_ON_NODE", {"SLURM_CPUS_ON_NODE=3"}},
    {2,
     "cgroup CPU quota",
     {"/proc/self/cgroup=0::/job/step\n", "/sys/fs/cgroup/job/cpu.max=75000 50000\n",
      "/sys/fs/cgroup/job/step/cpu.max=max 100000\n"}},
    {1, "cgroup CPU quota", {"/proc/self/cgroup=0::/\n", "/sys/fs/cgroup/cpu.max=10000 100000\n"}},
    {1,
     "cgroup CPU quota",
     {"/proc/self/cgroup=0::/\n", "/sys/fs/cgroup/cpu.max=200000 100000\n", "MPI_LOCALNRANKS=2"}},
    {3,
     "cgroup CPU quota",
     {"/proc/self/cgroup=3:cpuset:/\n2:cpuacct,cpu:/container/id\n",
      "/sys/fs/cgroup/cpu/cpu.cfs_quota_us=300000\n",
      "/sys/fs/cgroup/cpu/cpu.cfs_period_us=100000\n"}},
    {4,
     "affinity mask",
     {"/proc/self/cgroup=2:cpu:/\n", "/sys/fs/cgroup/cpu/cpu.cfs_quota_us=-1\n",
      "/sys/fs/cgroup/cpu/cpu.cfs_period_us=100000\n"}},
};

static const struct row *current_row = rows;

/* The linker's --wrap sends the library's calls here. The machine's own cgroups are hidden. */
FILE *open_mock_file(const char *path, const char *mode) __asm__("__wrap_fopen64");

FILE *open_mock_file(const char *path, const char *mode)
{
    char normalized[256] = "";
    size_t length = 0;
    for (; *path && length + 2 < sizeof normalized; path++) {
        if (path[0] != '/' || path[1] != '/')
            normalized[length++] = *path;
    }
    normalized[length++] = '=';
    for (int i = 0; i < MAX_SETTINGS && current_row->settings[i]; i++) {
        char *setting = (char *)current_row->settings[i];
        if (strncmp(setting, normalized, length) == 0)
            return fmemopen(setting + length, strlen(setting + length), mode);
    }
    return nullptr;
}

static bool check_current_row(void)
{
    REQUIRE(clearenv() == 0 && setenv("HWLOC_SYNTHETIC", "core:4 pu:2", 1) == 0);
    for (int i = 0; i < MAX_SETTINGS && current_row->settings[i]; i++)
        REQUIRE(putenv((char *)current_row->settings[i]) == 0);
    REQUIRE(tfl_get_worker_count(0) == current_row->expected_count);
    REQUIRE(strcmp(tfl_get_worker_count_source(0), current_row->expected_source) == 0);
    REQUIRE(tfl_get_worker_count(4) == 4);
    REQUIRE(strcmp(tfl_get_worker_count_source(4), "--workers") == 0);
    return true;
}

static void test_row(void **state)
{
    current_row = *state;
    assert_true(passes_silently_in_child(check_current_row));
}

static bool print_core_count(void)
{
    (void)fprintf(stderr, "%d", tfl_get_topology()->cores);
    return true;
}

/* libgomp binds the main thread when it is loaded. */
static bool print_core_count_under_openmp(void)
{
    REQUIRE(setenv("OMP_PROC_BIND", "true", 1) == 0);
    REQUIRE(dlopen("libgomp.so.1", RTLD_NOW | RTLD_LOCAL));
    cpu_set_t mask;
    REQUIRE(sched_getaffinity(0, sizeof mask, &mask) == 0 && CPU_COUNT(&mask) == 1);
    return print_core_count();
}

static void test_openmp_binding(void **)
{
    struct child plain, bound;
    child_start(&plain, print_core_count);
    child_start(&bound, print_core_count_under_openmp);
    child_finish(&plain);
    child_finish(&bound);
    assert_int_equal(bound.status, 0);
    assert_string_equal(bound.output, plain.output);
}

int main(void)
{
    constexpr size_t row_count = sizeof rows / sizeof *rows;
    struct CMUnitTest tests[row_count + 1] = {cmocka_unit_test(test_openmp_binding)};
    for (size_t i = 0; i < row_count; i++)
        tests[i + 1] = table_test(rows[i].expected_source, test_row, &rows[i]);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
