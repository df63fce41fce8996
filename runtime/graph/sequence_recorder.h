/* Records what graph code submits as a sequence (runtime/engine/sequence.h). The result is that of
 * submitting each task and message by itself, as an executor without sequences does. */
#ifndef TFL_RUNTIME_GRAPH_SEQUENCE_RECORDER_H
#define TFL_RUNTIME_GRAPH_SEQUENCE_RECORDER_H

#include "runtime/graph/graph.h"

struct tfl_sequence_recorder {
    struct tfl_executor executor;
    const struct tfl_executor *outer_executor;
    struct tfl_sequence *sequence; /* nullptr if nothing is recorded */
    struct tfl_node **link;        /* for the next node */
    struct tfl_message message;    /* any of the sequence's */
};

/* Until tfl_end_sequence, graph code must submit at most two messages in a row, and must not end
 * the step. After `entry_receive_count` receives, this rank has heard from all that take part,
 * perhaps indirectly. With 0 it is alone, and nothing is recorded.
 */
void tfl_begin_sequence(struct tfl_sequence_recorder *recorder, struct tfl_graph *graph,
                        int entry_receive_count);
/* `views` must cover all that the sequence accesses. They count as written. */
void tfl_end_sequence(struct tfl_sequence_recorder *recorder, struct tfl_step step,
                      const struct tfl_view views[static TFL_MAX_VIEWS]);

#endif
