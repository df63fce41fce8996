/* The start of a call, at which the ranks compare their arguments. Every path of an entry point
 * either opens a graph or calls tfl_skip_graph. */
#ifndef TFL_DIST_CALL_H
#define TFL_DIST_CALL_H

#include "runtime/base/fp_exceptions.h"
#include "runtime/base/module.h"
#include "dist/comm/collective.h"
#include "dist/matrix.h"
#include "runtime/graph/graph.h"

/* `should_use_tasks` says that the work outweighs the overhead of tasks. `hash` is that of the
 * arguments. After a success, call tfl_close_graph. */
tfl_status tfl_open_graph(struct tfl_graph *graph, tfl_queue *queue, bool should_use_tasks,
                          uint64_t hash);
/* The same for a blocked algorithm that updates `array`. It is refused if a limit on the address
 * space leaves too little for the panels. */
tfl_status tfl_open_update_graph(struct tfl_graph *graph, tfl_queue *queue,
                                 const struct tfl_array *array, bool should_use_tasks,
                                 uint64_t hash);
/* The same, with the tuned profile's options for `algorithm` if `array` is nearly square, as the
 * tuned problems were. */
tfl_status tfl_open_tuned_graph(struct tfl_graph *graph, tfl_queue *queue, const char *algorithm,
                                const struct tfl_array *array, bool should_use_tasks,
                                uint64_t hash);
/* For a call that is refused or has nothing to do: other ranks may have been given other arguments,
 * and would wait for this one. `queue` may be nullptr. */
tfl_status tfl_skip_graph(tfl_queue *queue, tfl_status status);

/* One entry reduction for a call that consists of handles and of any number of operations:
 *
 *     tfl_defer_handle_checks(queue);           wrapping and taking parts become local
 *     status = ...;                             tfl_matrix_wrap_in, and the caller's own checks
 *     if (tfl_enter_call(queue, status, hash, nullptr) != TFL_OK)
 *         ...;                                  on all ranks; no operand has changed
 *     tfl_lu(...); tfl_lu_solve(...);           no reduction
 *     tfl_wait(queue);                          the second reduction
 *     tfl_leave_call(queue);
 *
 * It succeeds on all ranks or on none, and starts no task. It fails if `status` or a deferred
 * handle check is a failure on any rank, if a rank cannot start its workers, or if the ranks differ
 * in `hash`, in the handles or in the queue's options. `minima` is nullptr, or TFL_CALL_MINIMA
 * values that a success replaces by their minima over the ranks.
 *
 * Up to tfl_leave_call, operations do not compare their arguments. So `hash` must cover the routine
 * and every argument that is not a handle, and `status` every condition that can fail on one rank
 * only, such as tfl_check_distinct. An operation that still fails does so on this rank alone, and
 * the caller must end the job. A failure inside a graph is reported as usual. */
TFL_MODULE_API tfl_status tfl_enter_call(tfl_queue *queue, tfl_status status, uint64_t hash,
                                         int64_t *minima);
/* After a successful tfl_enter_call. Finishes this rank's tasks without a reduction, and returns
 * this rank's failure since the last tfl_wait. After TFL_OK this rank's results are valid, so a
 * caller that ends the job on any failure needs no tfl_wait. */
TFL_MODULE_API tfl_status tfl_leave_call(tfl_queue *queue);

#endif
