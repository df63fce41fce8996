/* Messages as nodes of the graph. StarPU reports when one may start, the calling thread posts and
 * tests it, and its completion releases the tasks that wait for it. */
#ifndef TFL_RUNTIME_ENGINE_MESSAGES_H
#define TFL_RUNTIME_ENGINE_MESSAGES_H

#include "runtime/sched/node.h"

/* dist/comm/ implements it, and records a message's failure in its node's. */
struct tfl_transport {
    /* Sets message_bytes. Returns false if the message has ended already. The data of a cancelled
     * node must not be touched. */
    bool (*post)(struct tfl_node *node);
    /* Returns the posted nodes that have ended, linked through `next`. */
    struct tfl_node *(*test)(void);
    /* Names the posted messages, if there are any. */
    bool (*describe)(char *text, size_t size);
};

struct tfl_messages {
    const struct tfl_transport *transport;
    struct tfl_node *_Atomic ready; /* newest first */
    struct tfl_node *deferred;      /* nodes of sequences, which wait for the end of a task */
    int unfinished_count, posted_count;
    int synchronized_count; /* see tfl_end_sequence_message */
};

/* Makes the node's StarPU task hand it to `messages` when it is ready, and end when it has. */
void tfl_add_message(struct tfl_messages *messages, struct tfl_node *node);
/* Posts the ready messages and tests the posted ones. Within a task, sequences do not advance,
 * since they would run other tasks. */
void tfl_progress_messages(struct tfl_messages *messages, bool is_within_task);

/* The seconds between two of those while the calling thread submits or computes. A test takes time
 * for each posted message, and this keeps its share to a few percent. */
static inline double tfl_get_progress_interval(int posted_count)
{
    return 50e-6 + 0.1e-6 * posted_count;
}

#endif
