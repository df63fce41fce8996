#include "dist/queue.h"

#include "dist/comm/collective.h"
#include "dist/comm/mpi_grid.h"
#include "perf_models/profile.h"
#include "perf_models/timing.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/stack.h"
#include "runtime/graph/tracing.h"
#include "tileflow_mpi.h"

static tfl_status create_queue(void *argument)
{
    tfl_queue **queue = argument;
    TFL_AUTO_FREE tfl_queue *created = malloc(sizeof *created);
    TFL_AUTO_FREE struct tfl_profile *profile = malloc(sizeof *profile);
    if (!created || !profile)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for a queue");
    memset(profile, 0, offsetof(struct tfl_profile, tunings));
    *created = (tfl_queue){.options = tfl_default_options(),
                           .timing = &tfl_fitted_timing,
                           .profile = tfl_take_pointer(&profile)};
    *queue = tfl_take_pointer(&created);
    return TFL_OK;
}

tfl_status tfl_queue_create(tfl_queue **queue)
{
    if (!queue)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_queue_create: queue is NULL");
    *queue = nullptr;
    return tfl_call_with_enough_stack(create_queue, queue);
}

tfl_status tfl_create_queue_like(const tfl_queue *model, const struct tfl_options *options,
                                 const struct tfl_grid *grid, struct tfl_executor *executor,
                                 tfl_queue **queue)
{
    TFL_TRY(tfl_queue_create(queue));
    tfl_queue *created = *queue;
    created->options = *options;
    created->options.offset_lists = nullptr;
    created->options.trace[0] = '\0';
    const struct tfl_profile *profile = tfl_profile_of((tfl_queue *)model);
    memcpy(created->profile, profile,
           (size_t)((char *)&profile->tunings[profile->count] - (char *)profile));
    created->sizing_l2_bytes = tfl_get_sizing_l2_bytes(model);
    created->executor = executor;
    created->grid = grid;
    tfl_retain_grid(grid);
    return TFL_OK;
}

/* Packed operands travel as they are, and block sizes shape the messages. So all ranks take the
 * same kernels, cache size and tuned profile. */
static void synchronize_settings(tfl_queue *queue)
{
    int64_t settings[] = {queue->options.isa, tfl_get_topology()->cache_bytes[1]};
    tfl_allreduce_min(queue->grid, settings, 2);
    queue->options.isa = (enum tfl_isa)settings[0];
    queue->sizing_l2_bytes = settings[1];
    struct tfl_profile *profile = queue->grid->rank == 0 ? tfl_profile_of(queue) : queue->profile;
    tfl_broadcast_bytes(queue->grid, 0, profile, offsetof(struct tfl_profile, tunings));
    tfl_broadcast_bytes(queue->grid, 0, profile->tunings,
                        profile->count * (int64_t)sizeof *profile->tunings);
}

tfl_status tfl_queue_create_mpi(MPI_Comm comm, tfl_queue **queue)
{
    if (!queue)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_queue_create_mpi: queue is NULL");
    *queue = nullptr;
    const struct tfl_grid *grid = nullptr;
    TFL_TRY(tfl_create_mpi_grid(comm, &grid));
    tfl_status status = tfl_allreduce_status(grid, tfl_queue_create(queue));
    if (status != TFL_OK)
        tfl_queue_free(tfl_take_pointer(queue));
    /* One rank is the 1 x 1 grid, which needs no MPI. */
    if (!*queue || grid->ranks == 1) {
        tfl_release_grid(grid);
        return status;
    }
    (*queue)->grid = grid;
    synchronize_settings(*queue);
    return TFL_OK;
}

void tfl_queue_free(tfl_queue *queue)
{
    if (!queue)
        return;
    if (queue->is_trace_due)
        (void)tfl_write_trace(queue);
    tfl_checkpoint_close(queue, 0);
    tfl_free_trace_buffer(tfl_stop_tracing(queue));
    tfl_release_grid(queue->grid);
    tfl_options_free(&queue->options);
    free(queue->read_report);
    free(queue->profile);
    free(queue);
}
