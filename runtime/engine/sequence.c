#include "runtime/engine/sequence.h"

struct tfl_node *tfl_pop_from_sequence(struct tfl_sequence *sequence)
{
    struct tfl_node *node = sequence->next;
    if (!node || (sequence->posted_count > 0 && !tfl_is_message(&node->task)))
        return nullptr;
    sequence->posted_count += tfl_is_message(&node->task);
    sequence->next = node->next_in_sequence;
    return node;
}

void tfl_end_sequence_message(const struct tfl_node *message, int *synchronized_count)
{
    struct tfl_sequence *sequence = tfl_get_sequence(message->sequence_owner);
    sequence->posted_count--;
    if (((const struct tfl_message *)message->task.arguments)->is_send ||
        --sequence->entry_receive_count != 0)
        return;
    /* A failed rank may have no sequence, and wait for a task of this one between its messages. */
    sequence->has_all_ranks = !tfl_is_node_cancelled(message);
    *synchronized_count += sequence->has_all_ranks;
}

bool tfl_try_end_sequence(const struct tfl_sequence *sequence, int *synchronized_count)
{
    if (sequence->posted_count > 0)
        return false;
    *synchronized_count -= sequence->has_all_ranks;
    return true;
}
