#include "runtime/sched/ready_queues.h"

#include "runtime/base/memory.h"
#include "runtime/sched/task_queue.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Any worker may take tasks from the first two kinds. */
enum queue_kind : uint8_t {
    NEAR_WORKER,
    NEAR_GROUP,
    ONLY_WORKER,
    ONLY_GROUP,
    ONLY_POSITION,
    QUEUE_KIND_COUNT
};

/* The queues of a few neighbouring workers are a shard, with one lock and one published priority.
 * So a pop compares the shards, and then the queues of one. Any other queue has its own lock. */
struct tfl_spin_lock {
    alignas(64) _Atomic bool is_locked;
};

static void *allocate_zeroed(size_t bytes)
{
    void *memory = tfl_allocate(bytes);
    return memory ? memset(memory, 0, bytes) : nullptr;
}

tfl_status tfl_init_ready_queues(struct tfl_ready_queues *ready, int worker_count)
{
    size_t count = (size_t)worker_count * QUEUE_KIND_COUNT;
    *ready = (struct tfl_ready_queues){
        .worker_count = worker_count,
        .queues = allocate_zeroed(count * sizeof *ready->queues),
        .locks = allocate_zeroed(count * sizeof *ready->locks),
        .queue_priorities = tfl_allocate(count * sizeof *ready->queue_priorities),
        .shard_priorities = tfl_allocate((size_t)worker_count * sizeof *ready->shard_priorities)};
    if (!ready->queues || !ready->locks || !ready->queue_priorities || !ready->shard_priorities)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for the ready queues of %d workers",
                        worker_count);
    for (size_t i = 0; i < count; i++)
        ready->queue_priorities[i] = TFL_EMPTY_PRIORITY;
    for (int i = 0; i < worker_count; i++)
        ready->shard_priorities[i] = TFL_EMPTY_PRIORITY;
    tfl_set_ready_group_size(ready, worker_count);
    return TFL_OK;
}

void tfl_free_ready_queues(struct tfl_ready_queues *ready)
{
    for (int i = 0; ready->queues && i < ready->worker_count * QUEUE_KIND_COUNT; i++)
        tfl_free_task_queue(&ready->queues[i]);
    free(ready->queues);
    free(ready->locks);
    free((void *)ready->queue_priorities);
    free((void *)ready->shard_priorities);
    *ready = (struct tfl_ready_queues){};
}

/* A shard is a part of a group, or several whole groups, unless the group's size is a large prime.
 */
void tfl_set_ready_group_size(struct tfl_ready_queues *ready, int group_size)
{
    constexpr int min_size = 5;
    constexpr int typical_size = 8;
    constexpr int max_size = 16;
    int size = group_size < min_size ? typical_size / group_size * group_size : max_size;
    while (group_size >= min_size && size >= min_size && group_size % size != 0)
        size--;
    ready->shard_size = size < min_size ? typical_size : size;
    ready->group_size = group_size;
}

static void acquire_lock(struct tfl_spin_lock *lock)
{
    constexpr unsigned spins_per_yield = 64;
    unsigned spin_count = 0;
    while (atomic_exchange_explicit(&lock->is_locked, true, memory_order_acquire)) {
        while (atomic_load_explicit(&lock->is_locked, memory_order_relaxed)) {
            if (++spin_count % spins_per_yield == 0)
                sched_yield();
            tfl_cpu_relax();
        }
    }
}

static void release_lock(struct tfl_spin_lock *lock)
{
    atomic_store_explicit(&lock->is_locked, false, memory_order_release);
}

/* ---- Priorities ---- */

struct candidate {
    int index, priority;
};

constexpr struct candidate NO_CANDIDATE = {-1, TFL_EMPTY_PRIORITY};

/* Of equal priorities, the first one stays. */
static void consider_range(struct candidate *best, const _Atomic int *priorities, int begin,
                           int end)
{
    for (int index = begin; index < end; index++) {
        int priority = priorities[index];
        if (priority > best->priority)
            *best = (struct candidate){index, priority};
    }
}

struct index_range {
    int begin, end;
};

/* Prefers `own`, then the rest of `group` cyclically, then the rest of `all` cyclically. Each
 * contains the one before. */
static struct candidate find_nearest_best(const _Atomic int *priorities, int own,
                                          struct index_range group, struct index_range all)
{
    struct candidate best = NO_CANDIDATE;
    consider_range(&best, priorities, own, group.end);
    consider_range(&best, priorities, group.begin, own);
    consider_range(&best, priorities, group.end, all.end);
    consider_range(&best, priorities, all.begin, group.begin);
    return best;
}

/* Of the consecutive blocks of `size` indices within `all`, the one that has `index`. */
static struct index_range get_block(int index, int size, struct index_range all)
{
    int begin = index - index % size;
    return (struct index_range){(int)tfl_max(begin, all.begin),
                                (int)tfl_min(begin + size, all.end)};
}

static struct index_range get_shard_workers(const struct tfl_ready_queues *ready, int shard)
{
    int size = ready->shard_size;
    return (struct index_range){shard * size,
                                (int)tfl_min(shard * size + size, ready->worker_count)};
}

static struct candidate find_best_shard(const struct tfl_ready_queues *ready, int worker)
{
    int size = ready->shard_size, own = worker / size;
    struct index_range all = {0, (ready->worker_count + size - 1) / size};
    return find_nearest_best(ready->shard_priorities, own,
                             get_block(own, (int)tfl_max(ready->group_size / size, 1), all), all);
}

/* Thieves from other shards start at different queues. */
static struct candidate find_best_in_shard(const struct tfl_ready_queues *ready, int shard,
                                           int worker)
{
    struct index_range all = get_shard_workers(ready, shard);
    int own = all.begin + worker % ready->shard_size % (all.end - all.begin);
    return find_nearest_best(ready->queue_priorities, own, get_block(own, ready->group_size, all),
                             all);
}

static int get_queue_index(const struct tfl_ready_queues *ready, enum queue_kind kind, int index)
{
    return kind * ready->worker_count + index;
}

static struct candidate find_best_placed(const struct tfl_ready_queues *ready, int worker)
{
    struct candidate best = NO_CANDIDATE;
    if (ready->placed_task_count == 0)
        return best;
    int size = ready->group_size, near = get_queue_index(ready, NEAR_GROUP, 0);
    const int exclusive[] = {get_queue_index(ready, ONLY_WORKER, worker),
                             get_queue_index(ready, ONLY_GROUP, worker / size),
                             get_queue_index(ready, ONLY_POSITION, worker % size)};
    for (size_t i = 0; i < sizeof exclusive / sizeof *exclusive; i++)
        consider_range(&best, ready->queue_priorities, exclusive[i], exclusive[i] + 1);
    consider_range(&best, ready->queue_priorities, near + worker / size,
                   near + (int)tfl_ceil_div(ready->worker_count, size));
    consider_range(&best, ready->queue_priorities, near, near + worker / size);
    return best;
}

/* Other workers read these, so they are written only when they change. */
static bool update_priority(_Atomic int *published, int priority)
{
    if (atomic_load_explicit(published, memory_order_relaxed) == priority)
        return false;
    *published = priority;
    return true;
}

/* The queue's lock is held. */
static void publish_priority(const struct tfl_ready_queues *ready, int queue)
{
    int priority = tfl_get_top_priority(&ready->queues[queue]);
    if (!update_priority(&ready->queue_priorities[queue], priority) || queue >= ready->worker_count)
        return;
    int shard = queue / ready->shard_size;
    struct index_range workers = get_shard_workers(ready, shard);
    struct candidate best = NO_CANDIDATE;
    consider_range(&best, ready->queue_priorities, workers.begin, workers.end);
    update_priority(&ready->shard_priorities[shard], best.priority);
}

/* ---- Pushing and popping ---- */

static bool has_cache_mode(const struct tfl_node *node)
{
    return node->attributes.cache_mode != TFL_CACHE_AUTO;
}

static int choose_queue(const struct tfl_ready_queues *ready, const struct tfl_node *node,
                        int worker)
{
    if (!has_cache_mode(node))
        return get_queue_index(ready, NEAR_WORKER,
                               tfl_get_queue_owner(node, worker, ready->worker_count));
    struct tfl_affinity affinity = node->attributes.affinity;
    if (affinity.group >= 0 && affinity.position >= 0)
        return get_queue_index(ready, ONLY_WORKER,
                               affinity.group * ready->group_size + affinity.position);
    if (affinity.group >= 0)
        return get_queue_index(ready, ONLY_GROUP, affinity.group);
    if (affinity.position >= 0)
        return get_queue_index(ready, ONLY_POSITION, affinity.position);
    return get_queue_index(ready, NEAR_GROUP, worker / ready->group_size);
}

void tfl_push_ready_task(struct tfl_ready_queues *ready, struct tfl_node *node, int worker)
{
    int queue = choose_queue(ready, node, worker);
    bool is_placed = has_cache_mode(node);
    struct tfl_spin_lock *lock = &ready->locks[is_placed ? queue : queue / ready->shard_size];
    if (is_placed)
        ready->placed_task_count++;
    acquire_lock(lock);
    tfl_push_to_queue(&ready->queues[queue], node);
    publish_priority(ready, queue);
    release_lock(lock);
}

struct tfl_node *tfl_pop_ready_task(struct tfl_ready_queues *ready, int worker)
{
    struct candidate placed = find_best_placed(ready, worker);
    struct candidate shard = find_best_shard(ready, worker);
    bool is_placed = placed.priority >= shard.priority;
    if (is_placed && placed.index < 0)
        return nullptr;
    struct tfl_spin_lock *lock = &ready->locks[is_placed ? placed.index : shard.index];
    acquire_lock(lock);
    int queue = is_placed ? placed.index : find_best_in_shard(ready, shard.index, worker).index;
    struct tfl_node *node = queue >= 0 ? tfl_pop_from_queue(&ready->queues[queue]) : nullptr;
    if (node)
        publish_priority(ready, queue);
    release_lock(lock);
    if (node && is_placed)
        ready->placed_task_count--;
    return node;
}

bool tfl_has_ready_task(const struct tfl_ready_queues *ready, int worker)
{
    return find_best_shard(ready, worker).index >= 0 || find_best_placed(ready, worker).index >= 0;
}
