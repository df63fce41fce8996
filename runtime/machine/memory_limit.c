#include "runtime/machine/memory_limit.h"

#include "runtime/machine/cgroup.h"
#include "runtime/machine/launcher.h"

#include <math.h>
#include <unistd.h>

tfl_status tfl_check_memory(const char *what, double bytes, int ranks)
{
    const struct {
        double bytes;
        const char *source;
    } limits[] = {
        {(double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE), "there is"},
        {tfl_read_cgroup_memory_limit(TFL_CGROUP_LIST, TFL_CGROUP_MOUNT), "the cgroup's limit is"},
        {tfl_job_memory_on_node(), "the Slurm job's limit is"}};
    size_t least = 0;
    for (size_t i = 1; i < sizeof limits / sizeof *limits; i++)
        least = limits[i].bytes > 0 && limits[i].bytes < limits[least].bytes ? i : least;
    double needed = bytes * fmin((double)tfl_ranks_on_node() / ranks, 1);
    if (limits[least].bytes <= 0 || needed <= limits[least].bytes)
        return TFL_OK;
    return TFL_FAIL(TFL_NO_MEMORY, "%s needs %.2f GB of memory%s, and %s %.2f GB", what,
                    1e-9 * needed, ranks > 1 ? " on one node" : "", limits[least].source,
                    1e-9 * limits[least].bytes);
}
