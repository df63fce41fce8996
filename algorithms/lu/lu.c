/* The entry point of LU. */
#include "algorithms/lu/lu.h"

#include "algorithms/arguments.h"
#include "algorithms/lu/block_sizes.h"
#include "algorithms/lu/graph.h"
#include "algorithms/small.h"
#include "dist/pivots.h"

#include <inttypes.h>

static tfl_status check_arguments(const tfl_queue *queue, tfl_matrix *a, const tfl_pivots *pivots)
{
    TFL_TRY(tfl_check_operands("tfl_lu", queue, 1, &a));
    int64_t m = tfl_matrix_rows(a), n = tfl_matrix_cols(a);
    if (!pivots || tfl_pivots_count(pivots) != tfl_min(m, n))
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "tfl_lu: a %" PRId64 " x %" PRId64 " matrix needs %" PRId64 " pivots", m, n,
                        tfl_min(m, n));
    if (m > INT32_MAX && n > 0)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_lu: A has %" PRId64 " rows, and the limit is %d", m,
                        INT32_MAX);
    return TFL_OK;
}

tfl_status tfl_lu(tfl_queue *queue, tfl_matrix *a, tfl_pivots *pivots)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (check_arguments(queue, a, pivots) != TFL_OK)
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    struct tfl_checkpoint_state state = {.array = tfl_matrix_array(a),
                                         .pivots = tfl_pivots_view(pivots)};
    const struct tfl_array *array = &state.array;
    if (tfl_array_empty(array))
        return tfl_skip_graph(queue, TFL_OK);
    tfl_pivots_set_row_count(pivots, array->rows.length);
    if (tfl_try_small_lu(queue, a, pivots))
        return TFL_OK;

    TFL_TRY(tfl_checkpoint_resume(queue, &state));
    while (!tfl_is_finished(&state)) {
        struct tfl_graph graph;
        TFL_TRY(tfl_open_tuned_graph(&graph, queue, "lu", array, tfl_lu_should_use_tasks(array),
                                     tfl_array_hash('L', array)));
        tfl_submit_lu(&graph, &state);
        tfl_close_graph(&graph);
        TFL_TRY(tfl_checkpoint_save(queue, &state));
    }
    return TFL_OK;
}

tfl_status tfl_lu_with_fastest_pivoting(tfl_queue *queue, tfl_matrix *a, tfl_pivots *pivots)
{
    queue->allows_tournament = true;
    queue->has_chosen_tournament = false;
    tfl_status status = tfl_lu(queue, a, pivots);
    queue->allows_tournament = false;
    return status;
}
