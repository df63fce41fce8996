/* What the environment of a batch job says. The argument is a folder of made-up cgroup files. */
#include "runtime/machine/cgroup.h"
#include "runtime/machine/launcher.h"
#include "runtime/machine/memory_limit.h"
#include "tests/support/unit.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static int forget_launchers(void **state)
{
    (void)state;
    return clearenv();
}

static void cgroups_of_both_versions(void **state)
{
    (void)state;
    assert_true(tfl_read_cgroup_memory_limit("version1", ".") == 5000);
    assert_true(tfl_read_cgroup_memory_limit("version2", ".") == 3000);
    assert_true(isinf(tfl_read_cgroup_memory_limit("version2", "missing")));
    assert_true(isinf(tfl_read_cgroup_memory_limit("missing", ".")));
}

static void ranks_cores_and_memory_of_a_step(void **state)
{
    (void)state;
    assert_int_equal(tfl_cores_granted(), INT_MAX);
    setenv("PMIX_RANK", "0", 1);
    setenv("SLURM_STEP_TASKS_PER_NODE", "4(x2),3", 1);
    setenv("SLURM_JOB_CPUS_PER_NODE", "16,8(x2)", 1);
    setenv("SLURM_CPUS_ON_NODE", "8", 1);
    setenv("SLURM_MEM_PER_CPU", "100", 1);
    setenv("SLURM_NODEID", "1", 1);
    assert_int_equal(tfl_ranks_on_node(), 4);
    assert_int_equal(tfl_cores_granted(), 2);
    assert_true(tfl_job_memory_on_node() == 800.0 * (1 << 20));
    assert_int_equal(tfl_check_memory("it", 2e9, 11), TFL_OK);
    assert_int_equal(tfl_check_memory("it", 3e9, 11), TFL_NO_MEMORY);
    setenv("SLURM_NODEID", "2", 1);
    assert_int_equal(tfl_ranks_on_node(), 3);
}

static void a_binding_stays_inside_the_job(void **state)
{
    (void)state;
    setenv("OMPI_MCA_orte_bound_at_launch", "1", 1);
    assert_true(tfl_may_widen_binding(8));
    setenv("SLURM_JOB_ID", "7", 1);
    setenv("SLURM_CPUS_ON_NODE", "8", 1);
    assert_false(tfl_may_widen_binding(8));
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "2", 1);
    assert_true(tfl_may_widen_binding(8));
    assert_false(tfl_may_widen_binding(16));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cgroups_of_both_versions),
        cmocka_unit_test_setup(ranks_cores_and_memory_of_a_step, forget_launchers),
        cmocka_unit_test_setup(a_binding_stays_inside_the_job, forget_launchers)};
    return argc != 2 || chdir(argv[1]) != 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
