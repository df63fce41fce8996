/* The ranks that a queue and its matrices share. Each matrix's axes arrange them in rows and
 * columns. Only dist/ looks inside. */
#ifndef TFL_DIST_GRID_H
#define TFL_DIST_GRID_H

#include "runtime/base/module.h"
#include "runtime/base/failure.h"

enum tfl_reduce_op : uint8_t { TFL_SUM_DOUBLE, TFL_MAX_INT64, TFL_MIN_INT64 };

struct tfl_collective_mode {
    bool is_in_graph; /* the caller has a graph open */
    /* Queued tasks run during the collective, rather than before it. All ranks must agree. */
    bool overlaps_tasks;
};

struct tfl_grid;

/* How the ranks communicate. A rank finishes or runs its queued tasks in each collective, because
 * another rank may need its messages to get there. */
struct tfl_communicator {
    const struct tfl_transport *transport;
    void (*allreduce)(const struct tfl_grid *grid, void *values, int count,
                      enum tfl_reduce_op reduction, struct tfl_collective_mode mode);
    void (*broadcast)(const struct tfl_grid *grid, int root, void *bytes, int count,
                      struct tfl_collective_mode mode);
    void (*allgather)(const struct tfl_grid *grid, const void *local, int bytes, void *all);
    /* A rank of -1 leaves that half out. Returns the size of the message received. */
    int64_t (*send_receive)(const struct tfl_grid *grid, const void *sent, int64_t sent_bytes,
                            int destination, void *received, int64_t received_bytes, int source);
    void (*start_allreduce_or)(const struct tfl_grid *grid, bool value);
    bool (*finish_allreduce_or)(const struct tfl_grid *grid);
    /* Returns once this thread has reserved the engine on all ranks. Only with concurrent threads.
     */
    void (*reserve_engine)(const struct tfl_grid *grid);
    void (*release)(struct tfl_grid *grid);
};

struct tfl_grid {
    const struct tfl_communicator *communicator;
    int rank, ranks;
    int max_tag;
    /* On some rank, several threads may call MPI. No message then outlasts its call, since the next
     * thread to run tasks could post it at any time. */
    bool has_several_threads;
    /* They may do so at once, and reach the engine in a different order on each rank. */
    bool has_concurrent_threads;
    struct tfl_grid_state *state;
};

struct tfl_grid_state {
    _Atomic int reference_count;
    struct tfl_error mpi_error; /* the first of a collective; it fails every later call */
    bool has_queued_graph; /* one has opened since the last collective that finished all tasks */
    /* What the next status reduction takes from the checks that were deferred to it. */
    bool defers_checks;
    uint64_t deferred_hash;
    struct tfl_error deferred_error;
    /* Between tfl_enter_call and tfl_leave_call, the most workers of any rank; otherwise 0. */
    int entered_call_workers;
    /* Both ends of a pair count its messages as they are submitted, which gives each its tag. */
    struct {
        unsigned sent, received;
    } message_counts[];
};

/* With one reference. nullptr without memory. */
TFL_MODULE_API struct tfl_grid_state *tfl_create_grid_state(int ranks);

/* Both accept nullptr. */
void tfl_retain_grid(const struct tfl_grid *grid);
void tfl_release_grid(const struct tfl_grid *grid);

#endif
