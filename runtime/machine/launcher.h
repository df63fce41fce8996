/* What mpirun or srun says about this process, in its environment. */
#ifndef TFL_RUNTIME_LAUNCHER_H
#define TFL_RUNTIME_LAUNCHER_H

#include <stdbool.h>

/* Whether an MPI launcher started this process. */
bool tfl_launched(void);
/* The count at the start of an environment variable; 0 if it has no positive one. */
int tfl_read_count_variable(const char *name);
/* The name of the variable that tfl_ranks_on_node reads. */
const char *tfl_get_rank_count_variable(void);
/* The ranks of the job on this node; 1 without a launcher. */
int tfl_ranks_on_node(void);
/* This process's even part of the CPUs that Slurm gave to its step; INT_MAX outside Slurm. */
int tfl_cores_granted(void);
/* The bytes that Slurm allows the job on this node; 0 if it names no limit. */
double tfl_job_memory_on_node(void);
/* Whether mpirun bound this rank without being asked to, and all the node's `processors` are the
 * job's. It gives up to two ranks one core each, however many the node has. */
bool tfl_may_widen_binding(int processors);

#endif
