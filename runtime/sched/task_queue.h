/* A priority queue of tasks: by descending priority, then in order of submission. */
#ifndef TFL_RUNTIME_SCHED_TASK_QUEUE_H
#define TFL_RUNTIME_SCHED_TASK_QUEUE_H

#include "runtime/base/dynamic_array.h"
#include "runtime/sched/node.h"

constexpr int TFL_EMPTY_PRIORITY = -1;

/* It has the node's sort keys, so that sorting touches no node. */
struct tfl_queue_entry {
    struct tfl_node *node;
    int64_t number;
    int priority;
};

/* A zero-initialized one is empty. Most tasks arrive in order, and join a sorted array. The others
 * join a binary heap, whose operations move more cache lines between cores. */
struct tfl_task_queue {
    alignas(64) TFL_DYNAMIC_ARRAY(struct tfl_queue_entry) sorted, heap;
    int64_t first_sorted;      /* the entries before it have been popped */
    struct tfl_node *overflow; /* an unsorted list of those for which there was no memory */
};

void tfl_free_task_queue(struct tfl_task_queue *queue);
void tfl_push_to_queue(struct tfl_task_queue *queue, struct tfl_node *node);
/* nullptr if it is empty. */
struct tfl_node *tfl_pop_from_queue(struct tfl_task_queue *queue);
/* Of the task that the next pop returns, or TFL_EMPTY_PRIORITY. */
int tfl_get_top_priority(const struct tfl_task_queue *queue);

#endif
