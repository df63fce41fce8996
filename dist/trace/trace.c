#include "dist/trace/trace.h"

#include "dist/comm/collective.h"
#include "dist/comm/mpi_grid.h"
#include "dist/trace/formats.h"
#include "dist/trace/ordered_write.h"
#include "runtime/base/atomic_file.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/fp_exceptions.h"
#include "runtime/graph/queue.h"
#include "tileflow_mpi.h"

#include <stdlib.h>
#include <string.h>

/* A drawing of more is too slow to lay out, and too large to read. */
enum { MOST_DOT_NODES = 2000 };

tfl_status tfl_trace_check_writable(const tfl_queue *queue, const char *path)
{
    return tfl_allreduce_status(queue->grid,
                                tfl_queue_rank(queue) == 0 ? tfl_check_writable(path) : TFL_OK);
}

static tfl_status check_dot_size(const tfl_queue *queue, const struct tfl_trace_buffer *record,
                                 const char *path)
{
    double nodes = (double)record->tasks.count;
    tfl_allreduce_sum(queue->grid, &nodes, 1);
    if (nodes <= MOST_DOT_NODES)
        return TFL_OK;
    return TFL_FAIL(TFL_BAD_ARGUMENT,
                    "%s would have %.0f tasks and messages, and a drawing takes at most %d: use a "
                    "smaller matrix, larger tiles, or a .json trace",
                    path, nodes, MOST_DOT_NODES);
}

tfl_status tfl_trace_write(const tfl_queue *queue, struct tfl_trace_buffer *record,
                           const char *path, json_t *summary)
{
    struct tfl_trace_part part = {.record = record,
                                  .options = &queue->options,
                                  .summary = summary,
                                  .rank = tfl_queue_rank(queue),
                                  .ranks = tfl_queue_ranks(queue)};
    bool dot = tfl_trace_is_dot(path);
    TFL_TRY(tfl_allreduce_status_and_hash(queue->grid, tfl_check_trace_buffer(record),
                                          tfl_hash(1, dot), "the format of their trace"));
    if (dot)
        TFL_TRY(check_dot_size(queue, record, path));
    TFL_TRY(tfl_align_clocks(queue->grid, record, &part.alignment));
    TFL_AUTO_FREE void *counters = part.messages_seen =
        calloc(2 * (size_t)part.ranks, sizeof *part.messages_seen);
    tfl_status status = counters ? tfl_find_dependencies(record, &part.dependencies)
                                 : TFL_FAIL(TFL_NO_MEMORY, "no memory to write %s", path);
    [[maybe_unused]] TFL_AUTO_FREE void *dependencies = part.dependencies.items;
    TFL_TRY(tfl_allreduce_status(queue->grid, status));
    return tfl_write_ordered(queue, path, dot ? tfl_print_dot : tfl_print_events, &part);
}

tfl_status tfl_write_trace(tfl_queue *queue)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (!queue || !queue->options.trace[0])
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_write_trace needs a queue with the trace option");
    if (queue->grid && tfl_is_mpi_finalized())
        return TFL_FAIL(TFL_RUNTIME_ERROR, "MPI was finalized before the trace was written");
    if (!queue->stream.trace)
        (void)tfl_start_tracing(queue); /* the writer reports a missing record */
    struct tfl_trace_buffer *record = tfl_stop_tracing(queue);
    queue->is_trace_due = false;
    tfl_status status = tfl_trace_write(queue, record, queue->options.trace, NULL);
    tfl_free_trace_buffer(record);
    return status;
}
