#include "perf_models/simulator/messages.h"

#include "runtime/engine/messages.h"
#include "runtime/engine/sequence.h"

#include <math.h>

void tfl_handle_message_end(void *context, void *argument)
{
    struct tfl_simulated_node *slot = argument;
    struct tfl_simulated_rank *rank =
        &((struct tfl_simulation *)context)->rank_states[slot->endpoint.rank];
    rank->posted_message_count--;
    tfl_append_simulated_message(&rank->ended_messages, slot);
    tfl_notify_rank(rank);
}

static void post_message(struct tfl_simulated_rank *rank, struct tfl_simulated_node *slot)
{
    struct tfl_network *network = &rank->simulation->network;
    const struct tfl_message *message = slot->node->task.arguments;
    slot->node->start_time = tfl_get_rank_time(rank);
    slot->endpoint = (struct tfl_endpoint){.rank = rank->index,
                                           .peer = message->peer,
                                           .tag = message->tag,
                                           .is_send = message->is_send,
                                           .bytes = tfl_get_expected_bytes(&slot->node->task)};
    tfl_sleep_rank_until(rank, tfl_get_rank_time(rank) +
                                   tfl_get_link(network, rank->index, message->peer)->overhead);
    rank->posted_message_count++;
    tfl_post_endpoint(network, &slot->endpoint);
}

static void finish_message(struct tfl_simulated_rank *rank, struct tfl_node *node)
{
    rank->unfinished_message_count--;
    tfl_finish_simulated_node(rank, node, 0);
    tfl_dispatch_to_idle_workers(rank);
}

static void continue_sequence(struct tfl_simulated_rank *rank, struct tfl_node *owner)
{
    struct tfl_sequence *sequence = tfl_get_sequence(owner);
    double time = tfl_get_rank_time(rank);
    for (struct tfl_node *node = tfl_pop_from_sequence(sequence); node;
         node = tfl_pop_from_sequence(sequence)) {
        if (!tfl_is_message(&node->task)) {
            node->start_time = time;
            time = node->end_time = tfl_model_task(rank->simulation->memory, rank->index, 0,
                                                   &node->task, &node->attributes, time);
            continue;
        }
        if (time > tfl_get_rank_time(rank))
            tfl_sleep_rank_until(rank, time);
        /* The node's StarPU task is unused. */
        static_assert(sizeof(struct tfl_simulated_node) <= sizeof node->starpu);
        struct tfl_simulated_node *slot = (void *)&node->starpu;
        slot->node = node;
        post_message(rank, slot);
        time = tfl_get_rank_time(rank);
    }
    if (time > tfl_get_rank_time(rank))
        tfl_sleep_rank_until(rank, time);
    if (tfl_try_end_sequence(sequence, &rank->synchronized_count))
        finish_message(rank, owner);
}

static void start_message(struct tfl_simulated_rank *rank, struct tfl_simulated_node *slot)
{
    if (tfl_get_sequence(slot->node))
        continue_sequence(rank, slot->node);
    else
        post_message(rank, slot);
}

static void complete_message(struct tfl_simulated_rank *rank, struct tfl_simulated_node *slot)
{
    if (slot->endpoint.copy_seconds > 0)
        tfl_sleep_rank_until(rank, tfl_get_rank_time(rank) + slot->endpoint.copy_seconds);
    tfl_finish_copy(&rank->simulation->network, &slot->endpoint);
    slot->node->message_bytes = llround(slot->endpoint.bytes);
    if (!slot->node->sequence_owner) {
        finish_message(rank, slot->node);
        return;
    }
    slot->node->end_time = tfl_get_rank_time(rank);
    tfl_end_sequence_message(slot->node, &rank->synchronized_count);
    continue_sequence(rank, slot->node->sequence_owner);
}

static struct tfl_simulated_node *pop_message(struct tfl_message_list *list)
{
    struct tfl_simulated_node *slot = list->first;
    if (slot)
        list->first = slot->next;
    return slot;
}

void tfl_progress_simulated_messages(struct tfl_simulated_rank *rank, bool is_within_task)
{
    for (struct tfl_simulated_node *slot;
         !is_within_task && (slot = pop_message(&rank->deferred_messages));)
        (slot->node->sequence_owner ? complete_message : start_message)(rank, slot);
    while (rank->ready_messages.first || rank->ended_messages.first) {
        bool is_start = rank->ready_messages.first != nullptr;
        auto slot = pop_message(is_start ? &rank->ready_messages : &rank->ended_messages);
        if (is_within_task && tfl_belongs_to_sequence(slot->node))
            tfl_append_simulated_message(&rank->deferred_messages, slot);
        else
            (is_start ? start_message : complete_message)(rank, slot);
    }
    rank->next_progress_time =
        tfl_get_rank_time(rank) + tfl_get_progress_interval(rank->posted_message_count);
}
