/* What the host program's settings say about the threads and processors that it may use. */
#ifndef TFL_RUNTIME_MACHINE_THREAD_LIMIT_H
#define TFL_RUNTIME_MACHINE_THREAD_LIMIT_H

#include <hwloc.h>

struct tfl_thread_limit {
    int count;          /* INT_MAX if there is no limit */
    const char *source; /* a variable's name, or a short phrase */
};

/* The first of two equal limits wins. */
static inline struct tfl_thread_limit tfl_get_lower_limit(struct tfl_thread_limit a,
                                                          struct tfl_thread_limit b)
{
    return b.count < a.count ? b : a;
}

/* The variables that set a BLAS's thread count; the last is OMP_NUM_THREADS. Ends with nullptr. */
extern const char *const tfl_thread_count_variables[];

/* From those variables, OMP_THREAD_LIMIT, and this rank's part of the cgroup's CPU quota. */
struct tfl_thread_limit tfl_read_thread_limit(void);

/* An OpenMP runtime that binds its threads confines the main one to a single place. Adds the
 * processors of all its places to `cpuset`. */
void tfl_add_openmp_places(hwloc_bitmap_t cpuset);

#endif
