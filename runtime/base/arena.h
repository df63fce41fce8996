/* An arena allocator for workspace. Its blocks return to a process-wide pool, because page faults
 * on fresh memory would cost a small factorization more than its arithmetic. */
#ifndef TFL_RUNTIME_BASE_ARENA_H
#define TFL_RUNTIME_BASE_ARENA_H

#include <stddef.h>

/* This much after any allocation is readable, since BLIS's skx kernel reads past a micropanel. */
constexpr size_t TFL_ARENA_SLACK_BYTES = 128;

/* A zero-initialized one is empty. */
struct tfl_arena {
    struct tfl_arena_block *blocks;
    int worker_count; /* new blocks are interleaved over these workers' NUMA nodes; 0 for none */
};

/* Aligned memory, or nullptr. */
void *tfl_arena_allocate(struct tfl_arena *arena, size_t bytes);
/* Transfers all blocks of `source`, which is then empty. */
void tfl_arena_merge(struct tfl_arena *destination, struct tfl_arena *source);
/* Returns all blocks to the pool. */
void tfl_arena_release(struct tfl_arena *arena);
/* Frees what the pool holds beyond its limit. */
void tfl_trim_arena_pool(void);
void tfl_empty_arena_pool(void);

#endif
