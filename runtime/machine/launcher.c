#include "runtime/machine/launcher.h"

#include "runtime/base/parse.h"
#include "runtime/machine/pmix_binding.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

bool tfl_launched(void)
{
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK");
}

int tfl_read_count_variable(const char *name)
{
    const char *text = getenv(name);
    text = text ? text + strspn(text, " \t") : nullptr;
    int64_t count;
    return text && tfl_scan_integer(&text, &count) && count > 0 && count < INT_MAX ? (int)count : 0;
}

static bool under_mpirun(void)
{
    return getenv("OMPI_COMM_WORLD_LOCAL_SIZE") || getenv("MPI_LOCALNRANKS");
}

/* A node's entry in a list such as "4(x3),2". */
static long entry_for_node(const char *list, long node)
{
    for (int64_t entry; list && tfl_scan_integer(&list, &entry);) {
        int64_t repeats = 1;
        if (strncmp(list, "(x", 2) == 0 && !tfl_scan_integer(&(const char *){list + 2}, &repeats))
            return entry;
        if (repeats < 1 || node < repeats)
            return entry;
        node -= repeats;
        list = strchr(list, ',');
        list = list ? list + 1 : NULL;
    }
    return 0;
}

const char *tfl_get_rank_count_variable(void)
{
    /* Open MPI, Hydra (MPICH and Intel MPI), MVAPICH, HPE's PALS and PMI, jsrun, and torchrun. They
     * precede Slurm's, since the step that it describes to their ranks is that of their daemons. */
    static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE",
                                        "MPI_LOCALNRANKS",
                                        "MV2_COMM_WORLD_LOCAL_SIZE",
                                        "PALS_LOCAL_SIZE",
                                        "PMI_LOCAL_SIZE",
                                        "JSM_NAMESPACE_LOCAL_SIZE",
                                        "LOCAL_WORLD_SIZE"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (getenv(names[i]))
            return names[i];
    }
    return "SLURM_STEP_TASKS_PER_NODE";
}

int tfl_ranks_on_node(void)
{
    const char *name = tfl_get_rank_count_variable();
    long ranks = tfl_read_count_variable(name);
    if (strcmp(name, "SLURM_STEP_TASKS_PER_NODE") == 0)
        ranks = tfl_launched()
                    ? entry_for_node(getenv(name), tfl_read_count_variable("SLURM_NODEID"))
                    : 1;
    return ranks > 1 && ranks < 1 << 20 ? (int)ranks : 1;
}

int tfl_cores_granted(void)
{
    int cpus = tfl_read_count_variable("SLURM_CPUS_ON_NODE");
    return cpus && !under_mpirun() ? (cpus - 1) / tfl_ranks_on_node() + 1 : INT_MAX;
}

double tfl_job_memory_on_node(void)
{
    double megabytes = tfl_read_count_variable("SLURM_MEM_PER_NODE");
    if (megabytes == 0)
        megabytes = (double)tfl_read_count_variable("SLURM_MEM_PER_CPU") *
                    (double)entry_for_node(getenv("SLURM_JOB_CPUS_PER_NODE"),
                                           tfl_read_count_variable("SLURM_NODEID"));
    return megabytes * (1 << 20);
}

bool tfl_may_widen_binding(int processors)
{
    /* The rest of the node is other jobs', or srun has made the binding. */
    if (getenv("SLURM_JOB_ID") &&
        (!under_mpirun() || tfl_read_count_variable("SLURM_CPUS_ON_NODE") < processors))
        return false;
    if (tfl_pmix_bound_by_default())
        return true;
    /* Open MPI 4's mpirun hands its own options on in these. */
    static const char *const requests[] = {"OMPI_MCA_hwloc_base_binding_policy",
                                           "OMPI_MCA_hwloc_base_cpu_list",
                                           "OMPI_MCA_hwloc_base_cpu_set",
                                           "OMPI_MCA_hwloc_base_bind_to_core",
                                           "OMPI_MCA_orte_rankfile",
                                           "OMPI_MCA_rmaps_rank_file_path",
                                           "OMPI_MCA_rmaps_base_cpus_per_rank"};
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        if (getenv(requests[i]))
            return false;
    }
    const char *mapping = getenv("OMPI_MCA_rmaps_base_mapping_policy");
    return getenv("OMPI_MCA_orte_bound_at_launch") && !(mapping && strcasestr(mapping, "pe="));
}
