#include "dist/comm/collective.h"

#include "runtime/base/failure.h"
#include "runtime/base/hash.h"
#include "runtime/base/view.h"

#include <math.h>
#include <string.h>

constexpr int64_t MAX_COUNT_PER_CALL = 1 << 27;
constexpr struct tfl_collective_mode AFTER_TASKS = {};

/* Of 8-byte values. */
static void allreduce(const struct tfl_grid *grid, void *values, int64_t count,
                      enum tfl_reduce_op reduction)
{
    for (int64_t done = 0; grid && done < count; done += MAX_COUNT_PER_CALL) {
        grid->communicator->allreduce(grid, (int64_t *)values + done,
                                      (int)tfl_min(MAX_COUNT_PER_CALL, count - done), reduction,
                                      AFTER_TASKS);
        grid->state->has_queued_graph = false;
    }
}

void tfl_allreduce_sum(const struct tfl_grid *grid, double *values, int64_t count)
{
    allreduce(grid, values, count, TFL_SUM_DOUBLE);
}

/* Maps doubles to integers of the same order, with a positive NaN on top. It is its own inverse. */
static void map_to_ordered_bits(double *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        int64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        bits = bits < 0 ? bits ^ INT64_MAX : bits;
        memcpy(&values[i], &bits, sizeof bits);
    }
}

void tfl_allreduce_max(const struct tfl_grid *grid, double *values, int64_t count)
{
    if (!grid)
        return;
    for (int64_t i = 0; i < count; i++)
        values[i] = isnan(values[i]) ? fabs(values[i]) : values[i];
    map_to_ordered_bits(values, count);
    allreduce(grid, values, count, TFL_MAX_INT64);
    map_to_ordered_bits(values, count);
}

void tfl_allreduce_min(const struct tfl_grid *grid, int64_t *values, int64_t count)
{
    allreduce(grid, values, count, TFL_MIN_INT64);
}

void tfl_broadcast_bytes(const struct tfl_grid *grid, int root, void *bytes, int64_t count)
{
    for (int64_t done = 0; grid && done < count; done += MAX_COUNT_PER_CALL)
        grid->communicator->broadcast(grid, root, (char *)bytes + done,
                                      (int)tfl_min(MAX_COUNT_PER_CALL, count - done), AFTER_TASKS);
}

void tfl_allgather_bytes(const struct tfl_grid *grid, const void *local, int count, void *all)
{
    if (grid)
        grid->communicator->allgather(grid, local, count, all);
    else
        memcpy(all, local, (size_t)count);
}

void tfl_send_bytes(const struct tfl_grid *grid, int destination, const void *bytes, int count)
{
    grid->communicator->send_receive(grid, bytes, count, destination, nullptr, 0, -1);
}

int tfl_receive_bytes(const struct tfl_grid *grid, int source, void *bytes, int capacity)
{
    return (int)grid->communicator->send_receive(grid, nullptr, 0, -1, bytes, capacity, source);
}

void tfl_alltoall_offsets(const struct tfl_grid *grid, const int64_t *send_offsets,
                          int64_t *receive_offsets)
{
    receive_offsets[0] = 0;
    for (int distance = 0; distance < grid->ranks; distance++) {
        int to = (grid->rank + distance) % grid->ranks;
        int from = (grid->rank - distance + grid->ranks) % grid->ranks;
        int64_t count = send_offsets[to + 1] - send_offsets[to];
        grid->communicator->send_receive(grid, &count, sizeof count, to, &receive_offsets[from + 1],
                                         sizeof count, from);
    }
    for (int rank = 0; rank < grid->ranks; rank++)
        receive_offsets[rank + 1] += receive_offsets[rank];
}

/* MPI_Alltoallv would count the offsets in int. */
void tfl_alltoallv(const struct tfl_grid *grid, const int64_t *send_offsets, const int32_t *sent,
                   const int64_t *receive_offsets, int32_t *received)
{
    constexpr int64_t size = sizeof *sent;
    for (int distance = 1; distance < grid->ranks; distance++) {
        int to = (grid->rank + distance) % grid->ranks;
        int from = (grid->rank - distance + grid->ranks) % grid->ranks;
        grid->communicator->send_receive(
            grid, sent + send_offsets[to], (send_offsets[to + 1] - send_offsets[to]) * size, to,
            received + receive_offsets[from],
            (receive_offsets[from + 1] - receive_offsets[from]) * size, from);
    }
}

/* ---- Status ---- */

/* The ranks take the minimum of each member. */
struct call_summary {
    int64_t failed_rank, hash, minus_hash, minus_workers, minima[TFL_CALL_MINIMA];
};

static tfl_status broadcast_error(const struct tfl_grid *grid, int root, tfl_status status,
                                  struct tfl_collective_mode mode)
{
    struct tfl_error error;
    tfl_capture_error(&error, status == TFL_FAILED_ELSEWHERE ? TFL_RUNTIME_ERROR : status);
    grid->communicator->broadcast(grid, root, &error, sizeof error, mode);
    return tfl_restore_error(&error);
}

tfl_status tfl_defer_check(const struct tfl_grid *grid, tfl_status status, uint64_t hash)
{
    if (!grid)
        return status;
    struct tfl_grid_state *state = grid->state;
    state->deferred_hash = tfl_hash(state->deferred_hash + 1, (int64_t)hash);
    if (status != TFL_OK && state->deferred_error.status == TFL_OK)
        tfl_capture_error(&state->deferred_error, status);
    return status;
}

/* A deferred failure precedes `status`, which is often its consequence. */
static tfl_status take_deferred_checks(struct tfl_grid_state *state, tfl_status status,
                                       uint64_t *hash)
{
    if (state->deferred_error.status != TFL_OK)
        status = tfl_restore_error(&state->deferred_error);
    *hash ^= state->deferred_hash;
    state->defers_checks = false;
    state->deferred_hash = 0;
    state->deferred_error.status = TFL_OK;
    return status;
}

static tfl_status reduce_status(const struct tfl_grid *grid, tfl_status status, uint64_t hash,
                                const char *subject, int *workers, int64_t *minima,
                                bool overlaps_tasks)
{
    status = take_deferred_checks(grid->state, status, &hash);
    if (grid->state->mpi_error.status != TFL_OK)
        status = tfl_restore_error(&grid->state->mpi_error);
    /* A rank that only learned of a failure cannot name its cause, so it ranks last. */
    struct call_summary summary = {.failed_rank = status == TFL_OK ? INT64_MAX
                                                  : status == TFL_FAILED_ELSEWHERE
                                                      ? grid->ranks + grid->rank
                                                      : grid->rank,
                                   .hash = (int64_t)(hash >> 1),
                                   .minus_hash = -(int64_t)(hash >> 1),
                                   .minus_workers = workers ? -*workers : 0};
    if (minima)
        memcpy(summary.minima, minima, sizeof summary.minima);
    struct tfl_collective_mode mode = {workers != nullptr, overlaps_tasks};
    grid->communicator->allreduce(grid, &summary, sizeof summary / sizeof(int64_t), TFL_MIN_INT64,
                                  mode);
    if (grid->state->mpi_error.status != TFL_OK && summary.failed_rank == INT64_MAX)
        return tfl_restore_error(&grid->state->mpi_error);
    if (workers)
        *workers = (int)-summary.minus_workers;
    if (minima)
        memcpy(minima, summary.minima, sizeof summary.minima);
    if (summary.failed_rank != INT64_MAX)
        return broadcast_error(grid, (int)(summary.failed_rank % grid->ranks), status, mode);
    if (summary.hash != -summary.minus_hash)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "the ranks differ in %s", subject);
    return TFL_OK;
}

tfl_status tfl_allreduce_status_and_hash(const struct tfl_grid *grid, tfl_status status,
                                         uint64_t hash, const char *subject)
{
    if (!grid)
        return status;
    grid->state->has_queued_graph = false;
    return reduce_status(grid, status, hash, subject, nullptr, nullptr, false);
}

tfl_status tfl_allreduce_status(const struct tfl_grid *grid, tfl_status status)
{
    return tfl_allreduce_status_and_hash(grid, status, 0, "the calls that they made");
}

tfl_status tfl_allreduce_call(const struct tfl_grid *grid, tfl_status status, uint64_t hash,
                              int *workers, int64_t *minima)
{
    struct tfl_grid_state *state = grid->state;
    if (state->entered_call_workers == 0)
        status = reduce_status(grid, status, hash, "their options, or in the call's arguments",
                               workers, minima, state->has_queued_graph);
    else if (workers)
        *workers = state->entered_call_workers;
    TFL_TRY(status);
    state->has_queued_graph = true;
    return TFL_OK;
}

void tfl_start_allreduce_or(const struct tfl_grid *grid, bool value)
{
    grid->communicator->start_allreduce_or(grid, value);
}

bool tfl_finish_allreduce_or(const struct tfl_grid *grid)
{
    return grid->communicator->finish_allreduce_or(grid);
}
