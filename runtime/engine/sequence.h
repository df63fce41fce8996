/* A sequence: short tasks and messages that take one node of the window, their owner. The calling
 * thread runs them in order, so that none waits for a scheduler or for another worker. */
#ifndef TFL_RUNTIME_ENGINE_SEQUENCE_H
#define TFL_RUNTIME_ENGINE_SEQUENCE_H

#include "runtime/sched/node.h"

/* Its nodes are linked through next_in_sequence. */
struct tfl_sequence {
    struct tfl_node *first, *next;
    int node_count, posted_count;
    /* Until this is 0, a rank that takes part may not have reached its own sequence. */
    int entry_receive_count;
    bool has_all_ranks; /* all have, and wait for this one */
};

/* nullptr for any node but an owner. */
static inline struct tfl_sequence *tfl_get_sequence(const struct tfl_node *node)
{
    return tfl_is_message(&node->task)
               ? ((const struct tfl_message *)node->task.arguments)->sequence
               : nullptr;
}

/* nullptr for any node but an owner. */
static inline struct tfl_node *tfl_get_first_in_sequence(const struct tfl_node *node)
{
    const struct tfl_sequence *sequence = tfl_get_sequence(node);
    return sequence ? sequence->first : nullptr;
}

/* Whether it is an owner, or a node of an owner's sequence. */
static inline bool tfl_belongs_to_sequence(const struct tfl_node *node)
{
    return node->sequence_owner || tfl_get_sequence(node);
}

/* For traces and counts, an owner stands for its sequence, and any other node for itself. */
static inline struct tfl_node *tfl_get_first_part(struct tfl_node *node)
{
    return tfl_get_sequence(node) ? tfl_get_sequence(node)->first : node;
}

/* Returns the node to run or post now, or nullptr. A task waits for all nodes before it, and a
 * message for the tasks. */
struct tfl_node *tfl_pop_from_sequence(struct tfl_sequence *sequence);

/* For a message of a sequence. Updates `synchronized_count`, the rank's sequences that have all
 * their ranks. While there is one, the calling thread must run no other task. */
void tfl_end_sequence_message(const struct tfl_node *message, int *synchronized_count);
/* After tfl_pop_from_sequence has returned nullptr: whether all nodes have ended. */
bool tfl_try_end_sequence(const struct tfl_sequence *sequence, int *synchronized_count);

#endif
