#include "runtime/engine/messages.h"

#include "runtime/base/cleanup.h"
#include "runtime/base/clock.h"
#include "runtime/engine/execution.h"
#include "runtime/engine/sequence.h"

/* Runs on the worker that finished the last predecessor. */
static void mark_ready(void *argument)
{
    struct tfl_node *node = argument;
    struct tfl_messages *messages = node->starpu.cl_arg;
    node->next = messages->ready;
    while (!atomic_compare_exchange_weak(&messages->ready, &node->next, node))
        continue;
}

void tfl_add_message(struct tfl_messages *messages, struct tfl_node *node)
{
    messages->transport = ((const struct tfl_message *)node->task.arguments)->transport;
    messages->unfinished_count++;
    for (struct tfl_node *item = tfl_get_first_in_sequence(node); item;
         item = item->next_in_sequence)
        fegetmode(&item->floating_point_mode);
    node->starpu.cl_arg = messages;
    node->starpu.prologue_callback_func = mark_ready;
    node->starpu.prologue_callback_arg = node;
    starpu_task_end_dep_add(&node->starpu, 1);
}

static void finish_message(struct tfl_messages *messages, struct tfl_node *node)
{
    node->end_time = tfl_get_time();
    node->is_done = true;
    messages->unfinished_count--;
    starpu_task_end_dep_release(&node->starpu);
}

/* False if the message has ended already. */
static bool post_message(struct tfl_messages *messages, struct tfl_node *node)
{
    bool is_posted = messages->transport->post(node);
    messages->posted_count += is_posted;
    return is_posted;
}

static void continue_sequence(struct tfl_messages *messages, struct tfl_node *owner)
{
    struct tfl_sequence *sequence = tfl_get_sequence(owner);
    for (struct tfl_node *node = tfl_pop_from_sequence(sequence); node;
         node = tfl_pop_from_sequence(sequence)) {
        if (!tfl_is_message(&node->task)) {
            tfl_execute_node(node);
            continue;
        }
        node->start_time = node->end_time = tfl_get_time();
        if (!post_message(messages, node))
            tfl_end_sequence_message(node, &messages->synchronized_count);
    }
    if (tfl_try_end_sequence(sequence, &messages->synchronized_count))
        finish_message(messages, owner);
}

static void end_posted_message(struct tfl_messages *messages, struct tfl_node *node)
{
    messages->posted_count--;
    if (!node->sequence_owner) {
        finish_message(messages, node);
        return;
    }
    node->end_time = tfl_get_time();
    tfl_end_sequence_message(node, &messages->synchronized_count);
    continue_sequence(messages, node->sequence_owner);
}

static void start_message(struct tfl_messages *messages, struct tfl_node *node)
{
    node->start_time = tfl_get_time();
    if (tfl_get_sequence(node))
        continue_sequence(messages, node);
    else if (!post_message(messages, node))
        finish_message(messages, node);
}

static struct tfl_node *reverse_list(struct tfl_node *list)
{
    struct tfl_node *reversed = nullptr;
    for (struct tfl_node *node = list, *next; node; node = next) {
        next = node->next;
        node->next = reversed;
        reversed = node;
    }
    return reversed;
}

static void handle_list(struct tfl_messages *messages, struct tfl_node *list, bool is_within_task,
                        void (*handle)(struct tfl_messages *messages, struct tfl_node *node))
{
    for (struct tfl_node *node = list, *next; node; node = next) {
        next = node->next;
        if (is_within_task && tfl_belongs_to_sequence(node)) {
            node->next = messages->deferred;
            messages->deferred = node;
        } else {
            handle(messages, node);
        }
    }
}

static void resume_deferred(struct tfl_messages *messages, struct tfl_node *node)
{
    (node->sequence_owner ? end_posted_message : start_message)(messages, node);
}

void tfl_progress_messages(struct tfl_messages *messages, bool is_within_task)
{
    if (!is_within_task)
        handle_list(messages, reverse_list(tfl_take_pointer(&messages->deferred)), false,
                    resume_deferred);
    /* A message that arrives may have to be forwarded before the next task. */
    do {
        if (messages->ready)
            handle_list(messages, reverse_list(atomic_exchange(&messages->ready, nullptr)),
                        is_within_task, start_message);
        handle_list(messages, messages->transport->test(), is_within_task, end_posted_message);
    } while (messages->ready);
}
