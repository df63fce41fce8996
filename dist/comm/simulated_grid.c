#include "dist/comm/simulated_grid.h"

#include <stdlib.h>
#include <string.h>

/* A rank's part in the collective or the exchange that it is waiting in. */
struct participant {
    struct tfl_grid grid;
    struct tfl_simulated_grids *all;
    const void *sent;
    void *received;
    bool has_ended;

    int destination, source; /* of a send_receive; -1 once that half is done */
    int64_t sent_bytes, received_bytes;
};

struct tfl_simulated_grids {
    struct tfl_simulation *simulation;
    int arrival_count;
    struct participant participants[];
};

/* Returns true on the last rank to arrive, which then performs the collective for all. */
static bool arrive(struct participant *self, const void *sent, void *received,
                   struct tfl_collective_mode mode)
{
    struct tfl_simulation *simulation = self->all->simulation;
    struct tfl_executor *executor = tfl_get_rank_executor(simulation, self->grid.rank);
    if (!mode.is_in_graph)
        executor->wait_for_all(executor);
    else if (!mode.overlaps_tasks)
        tfl_drain_rank(simulation, self->grid.rank);
    self->sent = sent;
    self->received = received;
    self->has_ended = false;
    return ++self->all->arrival_count == self->grid.ranks;
}

static void leave(struct participant *self, bool is_last, double bytes,
                  struct tfl_collective_mode mode)
{
    struct tfl_simulation *simulation = self->all->simulation;
    int ranks = self->grid.ranks;
    if (is_last) {
        double end_time =
            simulation->loop.now + tfl_get_collective_seconds(&simulation->network, ranks, bytes);
        self->all->arrival_count = 0;
        for (int rank = 0; rank < ranks; rank++)
            tfl_signal_rank(simulation, rank, &self->all->participants[rank].has_ended, end_time);
    }
    tfl_block_rank(simulation, self->grid.rank, &self->has_ended, mode.is_in_graph);
}

static void copy_to_others(const struct tfl_simulated_grids *all, int root, size_t bytes)
{
    for (int rank = 0; rank < all->simulation->ranks; rank++) {
        if (rank != root)
            memcpy(all->participants[rank].received, all->participants[root].received, bytes);
    }
}

static void combine(void *result, const void *term, int count, enum tfl_reduce_op operation)
{
    for (int i = 0; i < count; i++) {
        if (operation == TFL_SUM_DOUBLE) {
            ((double *)result)[i] += ((const double *)term)[i];
            continue;
        }
        /* The values may be the bits of doubles. */
        int64_t a, b;
        memcpy(&a, (char *)result + (size_t)i * sizeof a, sizeof a);
        memcpy(&b, (const char *)term + (size_t)i * sizeof b, sizeof b);
        a = operation == TFL_MAX_INT64 ? tfl_max(a, b) : tfl_min(a, b);
        memcpy((char *)result + (size_t)i * sizeof a, &a, sizeof a);
    }
}

static void allreduce(const struct tfl_grid *grid, void *values, int count,
                      enum tfl_reduce_op operation, struct tfl_collective_mode mode)
{
    struct participant *self = (struct participant *)grid, *participants = self->all->participants;
    size_t bytes = (size_t)count * sizeof(int64_t);
    bool is_last = arrive(self, values, values, mode);
    for (int rank = 1; is_last && rank < grid->ranks; rank++)
        combine(participants[0].received, participants[rank].sent, count, operation);
    if (is_last)
        copy_to_others(self->all, 0, bytes);
    leave(self, is_last, (double)bytes, mode);
}

static void broadcast(const struct tfl_grid *grid, int root, void *bytes, int count,
                      struct tfl_collective_mode mode)
{
    struct participant *self = (struct participant *)grid;
    bool is_last = arrive(self, bytes, bytes, mode);
    if (is_last)
        copy_to_others(self->all, root, (size_t)count);
    leave(self, is_last, count, mode);
}

static void allgather(const struct tfl_grid *grid, const void *local, int bytes, void *all)
{
    struct participant *self = (struct participant *)grid;
    bool is_last = arrive(self, local, all, (struct tfl_collective_mode){});
    for (int rank = 0; is_last && rank < grid->ranks; rank++)
        memcpy((char *)all + (int64_t)rank * bytes, self->all->participants[rank].sent,
               (size_t)bytes);
    if (is_last)
        copy_to_others(self->all, grid->rank, (size_t)grid->ranks * (size_t)bytes);
    leave(self, is_last, bytes, (struct tfl_collective_mode){});
}

static void signal_if_done(struct participant *participant)
{
    struct tfl_simulation *simulation = participant->all->simulation;
    if (participant->destination < 0 && participant->source < 0)
        tfl_signal_rank(simulation, participant->grid.rank, &participant->has_ended,
                        simulation->loop.now);
}

static void match_exchange(struct participant *sender, struct participant *receiver)
{
    if (sender->destination != receiver->grid.rank || receiver->source != sender->grid.rank)
        return;
    if (sender->sent_bytes > 0)
        memcpy(receiver->received, sender->sent, (size_t)sender->sent_bytes);
    receiver->received_bytes = sender->sent_bytes;
    sender->destination = receiver->source = -1;
    signal_if_done(sender);
    if (receiver != sender)
        signal_if_done(receiver);
}

/* Only traces and the set-up of plans use it, so it takes no time. */
static int64_t send_receive(const struct tfl_grid *grid, const void *sent, int64_t sent_bytes,
                            int destination, void *received, int64_t, int source)
{
    struct participant *self = (struct participant *)grid, *participants = self->all->participants;
    tfl_drain_rank(self->all->simulation, grid->rank);
    *self = (struct participant){self->grid,  self->all, sent,       received, false,
                                 destination, source,    sent_bytes, 0};
    if (destination >= 0)
        match_exchange(self, &participants[destination]);
    if (source >= 0)
        match_exchange(&participants[source], self);
    tfl_block_rank(self->all->simulation, grid->rank, &self->has_ended, false);
    return self->received_bytes;
}

/* A simulated queue has no checkpoint, which alone needs the nonblocking OR. The grids keep a
 * reference to themselves, so none is released. */
static const struct tfl_communicator communicator = {.allreduce = allreduce,
                                                     .broadcast = broadcast,
                                                     .allgather = allgather,
                                                     .send_receive = send_receive};

struct tfl_simulated_grids *tfl_create_simulated_grids(struct tfl_simulation *simulation)
{
    int ranks = simulation->ranks;
    struct tfl_simulated_grids *grids =
        calloc(1, sizeof *grids + (size_t)ranks * sizeof *grids->participants);
    if (!grids)
        return nullptr;
    grids->simulation = simulation;
    for (int rank = 0; rank < ranks; rank++) {
        grids->participants[rank] =
            (struct participant){.grid = {.communicator = &communicator,
                                          .rank = rank,
                                          .ranks = ranks,
                                          .max_tag = INT32_MAX,
                                          .state = tfl_create_grid_state(ranks)},
                                 .all = grids,
                                 .destination = -1,
                                 .source = -1};
        if (!grids->participants[rank].grid.state) {
            tfl_free_simulated_grids(grids);
            return nullptr;
        }
    }
    return grids;
}

void tfl_free_simulated_grids(struct tfl_simulated_grids *grids)
{
    for (int rank = 0; grids && rank < grids->simulation->ranks; rank++)
        free(grids->participants[rank].grid.state);
    free(grids);
}

const struct tfl_grid *tfl_get_simulated_grid(const struct tfl_simulated_grids *grids, int rank)
{
    return &grids->participants[rank].grid;
}
