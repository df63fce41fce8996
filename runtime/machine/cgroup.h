/* The limits of this process's control groups, in version 1 or 2. */
#ifndef TFL_RUNTIME_MACHINE_CGROUP_H
#define TFL_RUNTIME_MACHINE_CGROUP_H

#define TFL_CGROUP_LIST "/proc/self/cgroup"
#define TFL_CGROUP_MOUNT "/sys/fs/cgroup"

/* These return the tightest limit of the groups that the file `list` names, and of their ancestors
 * under `mount`. It is infinite if there is none. */
double tfl_read_cgroup_memory_limit(const char *list, const char *mount);
/* In CPUs: the quota divided by its period. */
double tfl_read_cgroup_cpu_limit(const char *list, const char *mount);

#endif
