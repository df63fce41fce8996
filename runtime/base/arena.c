#include "runtime/base/arena.h"

#include "runtime/base/memory.h"
#include "runtime/base/view.h"
#include "runtime/machine/pages.h"

#include <pthread.h>
#include <stdlib.h>

constexpr size_t POOL_LIMIT_BYTES = 64 << 20;

struct tfl_arena_block {
    struct tfl_arena_block *next;
    size_t size, used;
};

static struct {
    pthread_mutex_t mutex;
    struct tfl_arena arena;
} pool = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void lock_pool(void)
{
    pthread_mutex_lock(&pool.mutex);
}

static void unlock_pool(void)
{
    pthread_mutex_unlock(&pool.mutex);
}

/* Registered before the engine's handler, which therefore runs first and may use the pool. */
[[gnu::constructor]] static void register_fork_handlers(void)
{
    pthread_atfork(lock_pool, unlock_pool, unlock_pool);
}

/* The smallest block that is large enough, unless most of it would be wasted. */
static struct tfl_arena_block *take_from_pool(size_t size)
{
    lock_pool();
    struct tfl_arena_block **best = nullptr;
    for (struct tfl_arena_block **link = &pool.arena.blocks; *link; link = &(*link)->next) {
        size_t available = (*link)->size;
        if (available >= size && available / 4 <= size && (!best || available < (*best)->size))
            best = link;
    }
    struct tfl_arena_block *block = best ? *best : nullptr;
    if (block)
        *best = block->next;
    unlock_pool();
    return block;
}

static struct tfl_arena_block *add_block(struct tfl_arena *arena, size_t bytes)
{
    size_t size = (size_t)tfl_round_up((int64_t)(bytes + TFL_ALIGNMENT + TFL_ARENA_SLACK_BYTES),
                                       TFL_HUGE_PAGE_BYTES);
    struct tfl_arena_block *block = take_from_pool(size);
    if (!block) {
        tfl_trim_arena_pool();
        block = tfl_allocate(size);
        if (!block)
            return nullptr;
        tfl_interleave_allocation(block, size, arena->worker_count);
        block->size = size;
    }
    block->used = TFL_ALIGNMENT;
    block->next = arena->blocks;
    return arena->blocks = block;
}

void *tfl_arena_allocate(struct tfl_arena *arena, size_t bytes)
{
    /* Sizes are rounded up to huge pages, so the newest few blocks may have much capacity left. */
    constexpr int max_searched_blocks = 16;
    bytes = (size_t)tfl_round_up((int64_t)bytes, TFL_ALIGNMENT);
    struct tfl_arena_block *block = arena->blocks;
    for (int searched = 1; block && block->size - block->used < bytes + TFL_ARENA_SLACK_BYTES;
         searched++)
        block = searched < max_searched_blocks ? block->next : nullptr;
    if (!block)
        block = add_block(arena, bytes);
    if (!block)
        return nullptr;
    block->used += bytes;
    return (char *)block + block->used - bytes;
}

void tfl_arena_merge(struct tfl_arena *destination, struct tfl_arena *source)
{
    while (source->blocks) {
        struct tfl_arena_block *block = source->blocks;
        source->blocks = block->next;
        block->next = destination->blocks;
        destination->blocks = block;
    }
}

void tfl_arena_release(struct tfl_arena *arena)
{
    if (!arena->blocks)
        return;
    lock_pool();
    tfl_arena_merge(&pool.arena, arena);
    unlock_pool();
}

static void trim_pool(size_t max_bytes)
{
    lock_pool();
    size_t kept_bytes = 0;
    for (struct tfl_arena_block **link = &pool.arena.blocks; *link;) {
        struct tfl_arena_block *block = *link;
        if (kept_bytes + block->size <= max_bytes) {
            kept_bytes += block->size;
            link = &block->next;
        } else {
            *link = block->next;
            tfl_reset_allocation_policy(block);
            free(block);
        }
    }
    unlock_pool();
}

void tfl_trim_arena_pool(void)
{
    trim_pool(POOL_LIMIT_BYTES);
}

void tfl_empty_arena_pool(void)
{
    trim_pool(0);
}
