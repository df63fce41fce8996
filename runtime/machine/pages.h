/* The placement of pages on NUMA nodes. No function overrides a memory policy that the program has
 * set on the range or on the calling thread. */
#ifndef TFL_RUNTIME_MACHINE_PAGES_H
#define TFL_RUNTIME_MACHINE_PAGES_H

#include "runtime/base/memory.h"

/* A smaller allocation stays on the node that first touches it. */
constexpr int TFL_MIN_INTERLEAVED_BYTES = TFL_HUGE_PAGE_BYTES;

/* If the workers run on several NUMA nodes, the untouched pages of `memory` will be interleaved
 * over those, whichever thread touches them. */
void tfl_interleave_allocation(void *memory, size_t bytes, int worker_count);
/* Call this before freeing any `memory` of the above, or malloc would pass the policy on. */
void tfl_reset_allocation_policy(void *memory);

/* Move the whole pages of a range to a bound worker's NUMA node, or distribute them cyclically over
 * the nodes of all workers. No policy stays on the range. */
void tfl_move_pages(const char *begin, const char *end, int worker, int worker_count);
void tfl_interleave_pages(const char *begin, const char *end, int worker_count);

#endif
