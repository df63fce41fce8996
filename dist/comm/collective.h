/* Blocking collectives over the ranks of a grid. A null grid is one process. Each first finishes
 * the queued tasks, so that no rank blocks while another waits for its messages. */
#ifndef TFL_DIST_COMM_COLLECTIVE_H
#define TFL_DIST_COMM_COLLECTIVE_H

#include "runtime/base/module.h"
#include "dist/grid.h"

void tfl_allreduce_sum(const struct tfl_grid *grid, double *values, int64_t count);
/* NaN is the largest. */
void tfl_allreduce_max(const struct tfl_grid *grid, double *values, int64_t count);
void tfl_allreduce_min(const struct tfl_grid *grid, int64_t *values, int64_t count);
void tfl_broadcast_bytes(const struct tfl_grid *grid, int root, void *bytes, int64_t count);
/* `all` gets `count` bytes from each rank, in order. */
void tfl_allgather_bytes(const struct tfl_grid *grid, const void *local, int count, void *all);

/* Between two ranks of a grid that is not null. The second returns the message's size. */
void tfl_send_bytes(const struct tfl_grid *grid, int destination, const void *bytes, int count);
int tfl_receive_bytes(const struct tfl_grid *grid, int source, void *bytes, int capacity);

/* Every rank has a list for each other one: that for rank r is the elements offsets[r] to
 * offsets[r + 1] - 1. The first call computes the offsets of the incoming lists, and the second
 * exchanges the lists. The grid is not null. */
void tfl_alltoall_offsets(const struct tfl_grid *grid, const int64_t *send_offsets,
                          int64_t *receive_offsets);
void tfl_alltoallv(const struct tfl_grid *grid, const int64_t *send_offsets, const int32_t *sent,
                   const int64_t *receive_offsets, int32_t *received);

/* The failure of the lowest rank that has one, with its message. */
TFL_MODULE_API tfl_status tfl_allreduce_status(const struct tfl_grid *grid, tfl_status status);
/* The same, and a failure too if the ranks' hashes differ. `subject` names what was hashed. */
tfl_status tfl_allreduce_status_and_hash(const struct tfl_grid *grid, tfl_status status,
                                         uint64_t hash, const char *subject);
/* Adds a status and a hash to the next of these status reductions. Returns `status`. */
tfl_status tfl_defer_check(const struct tfl_grid *grid, tfl_status status, uint64_t hash);

constexpr int TFL_CALL_MINIMA = 4;

/* A status reduction at the start of a call, while queued tasks go on. `workers` becomes the
 * maximum over the ranks; it is nullptr on a rank that has no graph open. `minima` is nullptr, or
 * TFL_CALL_MINIMA values that become their minima over the ranks. */
tfl_status tfl_allreduce_call(const struct tfl_grid *grid, tfl_status status, uint64_t hash,
                              int *workers, int64_t *minima);

/* Inside a graph, without finishing queued tasks. The second returns false if none was started.
 * It must precede the graph's end. */
void tfl_start_allreduce_or(const struct tfl_grid *grid, bool value);
bool tfl_finish_allreduce_or(const struct tfl_grid *grid);

#endif
