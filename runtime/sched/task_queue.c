#include "runtime/sched/task_queue.h"

#include <stdlib.h>
#include <string.h>

void tfl_free_task_queue(struct tfl_task_queue *queue)
{
    free(queue->sorted.items);
    free(queue->heap.items);
}

static bool runs_before(const struct tfl_queue_entry *a, const struct tfl_queue_entry *b)
{
    return a->priority != b->priority ? a->priority > b->priority : a->number < b->number;
}

static void sift_up(struct tfl_queue_entry *heap, int64_t index, struct tfl_queue_entry entry)
{
    for (; index > 0 && runs_before(&entry, &heap[(index - 1) / 2]); index = (index - 1) / 2)
        heap[index] = heap[(index - 1) / 2];
    heap[index] = entry;
}

void tfl_push_to_queue(struct tfl_task_queue *queue, struct tfl_node *node)
{
    struct tfl_queue_entry entry = {node, node->number, node->priority};
    int64_t count = queue->sorted.count;
    if ((count == 0 || runs_before(&queue->sorted.items[count - 1], &entry)) &&
        TFL_ARRAY_APPEND(&queue->sorted, entry))
        return;
    if (TFL_ARRAY_APPEND(&queue->heap, entry)) {
        sift_up(queue->heap.items, queue->heap.count - 1, entry);
        return;
    }
    node->next = queue->overflow;
    queue->overflow = node;
}

/* The last entry usually belongs near the bottom, so the hole sinks all the way first. */
static void remove_heap_root(struct tfl_task_queue *queue)
{
    struct tfl_queue_entry *heap = queue->heap.items;
    int64_t count = --queue->heap.count, hole = 0;
    for (int64_t child = 1; child < count; hole = child, child = 2 * child + 1) {
        child += child + 1 < count && runs_before(&heap[child + 1], &heap[child]);
        heap[hole] = heap[child];
    }
    sift_up(heap, hole, heap[count]);
}

static void remove_first_sorted(struct tfl_task_queue *queue)
{
    int64_t remaining_count = queue->sorted.count - ++queue->first_sorted;
    if (remaining_count > queue->first_sorted / 4)
        return;
    memmove(queue->sorted.items, queue->sorted.items + queue->first_sorted,
            (size_t)remaining_count * sizeof *queue->sorted.items);
    queue->sorted.count = remaining_count;
    queue->first_sorted = 0;
}

/* nullptr if both arrays are empty. */
static const struct tfl_queue_entry *get_top_entry(const struct tfl_task_queue *queue)
{
    const struct tfl_queue_entry *root = queue->heap.count > 0 ? queue->heap.items : nullptr;
    if (queue->sorted.count == 0)
        return root;
    const struct tfl_queue_entry *first = &queue->sorted.items[queue->first_sorted];
    return root && runs_before(root, first) ? root : first;
}

struct tfl_node *tfl_pop_from_queue(struct tfl_task_queue *queue)
{
    struct tfl_node *node = queue->overflow;
    const struct tfl_queue_entry *top = get_top_entry(queue);
    if (node)
        queue->overflow = node->next;
    if (node || !top)
        return node;
    node = top->node;
    if (top == queue->heap.items)
        remove_heap_root(queue);
    else
        remove_first_sorted(queue);
    top = get_top_entry(queue);
    if (top)
        tfl_prefetch_node(top->node);
    return node;
}

int tfl_get_top_priority(const struct tfl_task_queue *queue)
{
    if (queue->overflow)
        return queue->overflow->priority;
    const struct tfl_queue_entry *top = get_top_entry(queue);
    return top ? top->priority : TFL_EMPTY_PRIORITY;
}
