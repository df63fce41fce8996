#include "dist/call.h"

#include "perf_models/profile.h"
#include "runtime/base/memory.h"
#include "runtime/graph/tracing.h"
#include "runtime/graph/wait.h"
#include "runtime/machine/address_space.h"
#include "tileflow_mpi.h"

tfl_status tfl_skip_graph(tfl_queue *queue, tfl_status status)
{
    return queue && queue->grid ? tfl_allreduce_call(queue->grid, status, 0, nullptr, nullptr)
                                : status;
}

/* An upper bound on the address space for a graph that updates `array`, which may be nullptr. */
static size_t bound_workspace_bytes(const struct tfl_options *options,
                                    const struct tfl_array *array)
{
    constexpr int64_t max_default_panel_width = 384;
    constexpr int64_t min_packed_size = 200;
    /* Each unfinished step, and the graph itself, have an arena whose blocks are aligned. */
    int64_t bytes = (int64_t)TFL_HUGE_PAGE_BYTES * 2 * (options->lookahead + 2);
    int64_t size = array ? tfl_min(array->rows.length, array->cols.length) : 0;
    if (size >= min_packed_size) {
        int64_t width =
            tfl_max(options->panel ? options->panel : options->tile, max_default_panel_width);
        bytes += tfl_min(size, (options->lookahead + 1) * width) *
                 (array->local.rows + array->local.cols) * tfl_type_size(array->local.type);
    }
    return (size_t)bytes;
}

/* What opens a graph. */
struct call {
    const struct tfl_options *options;
    const struct tfl_array *array; /* that it updates, or nullptr */
    bool should_use_tasks;
    uint64_t hash;
    int64_t *minima;
};

/* The workspace stays reserved while StarPU and its threads start, so they cannot take it. */
static tfl_status begin_local_graph(struct tfl_graph *graph, tfl_queue *queue, struct call call)
{
    if (call.options->trace[0] && !queue->stream.trace)
        TFL_TRY(tfl_start_tracing(queue));
    bool can_refuse = !queue->grid || queue->grid->state->entered_call_workers == 0;
    size_t bytes = can_refuse && tfl_queue_has_data(queue) && (call.array || call.should_use_tasks)
                       ? bound_workspace_bytes(call.options, call.array)
                       : 0;
    struct tfl_reservation reservation;
    if (tfl_reserve_address_space(bytes, &reservation) != TFL_OK) {
        tfl_wait_for_queue(queue); /* which releases the workspace of its queued work */
        TFL_TRY(tfl_reserve_address_space(bytes, &reservation));
    }
    tfl_status status = tfl_begin_graph(graph, queue, call.options, call.should_use_tasks);
    tfl_release_address_space(&reservation);
    return status;
}

static tfl_status open_call(struct tfl_graph *graph, tfl_queue *queue, struct call call)
{
    const struct tfl_grid *grid = queue->grid;
    uint64_t hash = grid ? call.hash ^ tfl_options_hash(call.options) : 0;
    if (grid && grid->has_concurrent_threads) {
        /* The reduction matches that of a rank which skips the graph. */
        TFL_TRY(tfl_allreduce_call(grid, TFL_OK, hash, nullptr, nullptr));
        grid->communicator->reserve_engine(grid);
    }
    tfl_status status = begin_local_graph(graph, queue, call);
    tfl_cancel_engine_reservation();
    if (status != TFL_OK)
        return tfl_skip_graph(queue, status);
    if (grid) {
        graph->must_finish_on_close = grid->has_several_threads;
        status = tfl_allreduce_call(grid, TFL_OK, hash, &graph->workers, call.minima);
    }
    if (status != TFL_OK) {
        tfl_close_graph(graph);
        return status;
    }
    queue->is_trace_due |= call.options->trace[0] != '\0';
    return TFL_OK;
}

tfl_status tfl_open_graph(struct tfl_graph *graph, tfl_queue *queue, bool should_use_tasks,
                          uint64_t hash)
{
    return tfl_open_update_graph(graph, queue, nullptr, should_use_tasks, hash);
}

tfl_status tfl_open_update_graph(struct tfl_graph *graph, tfl_queue *queue,
                                 const struct tfl_array *array, bool should_use_tasks,
                                 uint64_t hash)
{
    return open_call(graph, queue,
                     (struct call){&queue->options, array, should_use_tasks, hash, nullptr});
}

tfl_status tfl_open_tuned_graph(struct tfl_graph *graph, tfl_queue *queue, const char *algorithm,
                                const struct tfl_array *array, bool should_use_tasks, uint64_t hash)
{
    int64_t m = array->rows.length, n = array->cols.length;
    const struct tfl_options *options = &queue->options;
    if (should_use_tasks && tfl_max(m, n) <= 2 * tfl_min(m, n))
        options = tfl_tuned_options(queue, algorithm, array->local.type, (m + n) / 2,
                                    tfl_queue_ranks(queue));
    return open_call(graph, queue, (struct call){options, array, should_use_tasks, hash, nullptr});
}

static tfl_status wait_for_local_tasks(tfl_queue *queue)
{
    tfl_wait_for_queue(queue);
    tfl_status status = tfl_take_failure(&queue->stream.failure);
    if (status != TFL_OK)
        tfl_note_failure_reported();
    return status;
}

tfl_status tfl_wait(tfl_queue *queue)
{
    if (!queue)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_wait: queue is NULL");
    return tfl_allreduce_status(queue->grid, wait_for_local_tasks(queue));
}

void tfl_defer_handle_checks(tfl_queue *queue)
{
    if (queue && queue->grid)
        queue->grid->state->defers_checks = true;
}

/* The empty graph starts the workers and the trace, so a failure to do so is reduced too. */
tfl_status tfl_enter_call(tfl_queue *queue, tfl_status status, uint64_t hash, int64_t *minima)
{
    if (status != TFL_OK || !queue->grid)
        return tfl_skip_graph(queue, status);
    struct tfl_graph graph = {};
    TFL_TRY(open_call(&graph, queue,
                      (struct call){&queue->options, nullptr, true, tfl_hash(hash, 'E'), minima}));
    queue->grid->state->entered_call_workers = graph.workers;
    tfl_close_graph(&graph);
    return TFL_OK;
}

tfl_status tfl_leave_call(tfl_queue *queue)
{
    tfl_status status = wait_for_local_tasks(queue);
    if (queue->grid) {
        queue->grid->state->entered_call_workers = 0;
        queue->grid->state->has_queued_graph = false;
    }
    return status == TFL_FAILED_ELSEWHERE ? TFL_RUNTIME_ERROR : status;
}
