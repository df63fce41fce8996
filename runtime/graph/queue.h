/* A queue: options, and the state of the work that was submitted under them. dist/queue.c creates
 * and frees it. */
#ifndef TFL_RUNTIME_GRAPH_QUEUE_H
#define TFL_RUNTIME_GRAPH_QUEUE_H

#include "runtime/engine/task_stream.h"
#include "runtime/machine/topology.h"
#include "runtime/options/options.h"

struct tfl_queue {
    struct tfl_options options;
    struct tfl_task_stream stream;
    const struct tfl_grid *grid;   /* nullptr for one process */
    struct tfl_executor *executor; /* nullptr chooses inline execution or StarPU for each call */
    const struct tfl_timing_model *timing;
    bool assumes_ill_conditioning; /* without data: single-precision factors do not suffice */

    /* What default block sizes follow, if not 0: the smallest L2 of all ranks, or the values of the
     * run that saved a checkpoint. */
    int64_t sizing_l2_bytes;
    int sizing_workers;
    struct tfl_profile *profile;
    struct tfl_options tuned_options; /* of the current call, if the profile has any for it */

    bool allows_tournament, has_chosen_tournament; /* see tfl_lu_with_fastest_pivoting */

    struct tfl_checkpoint *checkpoint; /* or nullptr */
    _Atomic bool is_stop_requested;
    bool is_stoppable; /* the result so far is saved, so a stop may cancel the remaining work */

    bool is_trace_due; /* a graph has been traced since the last trace was written */
    void *read_report; /* allocated by dist/io, for tfl_queue_skipped */
    /* For tests: if not 0, text of any length is parsed in chunks of this size. */
    int64_t read_chunk_bytes;
};

static inline int64_t tfl_get_sizing_l2_bytes(const tfl_queue *queue)
{
    return queue->grid || queue->sizing_workers ? queue->sizing_l2_bytes
                                                : tfl_get_topology()->cache_bytes[1];
}

static inline int tfl_get_sizing_workers(const tfl_queue *queue)
{
    return queue->sizing_workers ? queue->sizing_workers
                                 : tfl_get_worker_count(queue->options.workers);
}

#endif
