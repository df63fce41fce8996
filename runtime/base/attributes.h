/* What schedulers and traces know about a task. No result and no message depends on it. */
#ifndef TFL_RUNTIME_BASE_ATTRIBUTES_H
#define TFL_RUNTIME_BASE_ATTRIBUTES_H

#include "runtime/base/module.h"

#include <stdint.h>

/* A part of an algorithm. Each can have its own cache mode. */
enum tfl_phase : uint8_t {
    TFL_PHASE_LU,
    TFL_PHASE_FORWARD,
    TFL_PHASE_BACKWARD,
    TFL_PHASE_GEMM,
    TFL_PHASE_GEMV,
    TFL_PHASE_QR,
    TFL_PHASE_CHOLESKY,
    TFL_PHASE_APPLY_Q,
    TFL_PHASE_IDENTITY,
    TFL_PHASE_PERMUTE,
    TFL_PHASE_SCALE,
    TFL_PHASE_COPY,
    TFL_PHASE_FILL,
    TFL_PHASE_FILE,
    TFL_PHASE_CLEAR,
    TFL_PHASE_SORT_ROWS,
    TFL_PHASE_COUNT
};

/* A part of a step. The printed names are those of the bulk-synchronous LU. */
enum tfl_activity : uint8_t {
    TFL_ACTIVITY_NONE,
    TFL_ACTIVITY_PANEL,
    TFL_ACTIVITY_LOCAL_PIVOT_SEARCH,
    TFL_ACTIVITY_GLOBAL_PIVOT_SEARCH,
    TFL_ACTIVITY_ROW_SWAP,
    TFL_ACTIVITY_COLUMN_BROADCAST,
    TFL_ACTIVITY_PANEL_UPDATE,
    TFL_ACTIVITY_LASWP,
    TFL_ACTIVITY_ROW_BROADCAST,
    TFL_ACTIVITY_TRSM,
    TFL_ACTIVITY_GEMM,
    /* Only predictions divide GEMV into these two. */
    TFL_ACTIVITY_GEMV,
    TFL_ACTIVITY_VECTOR_EXCHANGE,
    TFL_ACTIVITY_COUNT
};

enum tfl_priority : uint8_t {
    TFL_PRIORITY_TRAILING,
    TFL_PRIORITY_LOOKAHEAD, /* the next step's critical path waits for it */
    TFL_PRIORITY_CRITICAL   /* every later step waits for it */
};

/* The loops of a factorization, whose iterations a dry run may sample. */
enum tfl_loop : uint8_t { TFL_LOOP_PANELS, TFL_LOOP_COLUMNS, TFL_LOOP_LEFT_SWAPS, TFL_LOOP_COUNT };

enum tfl_cache_mode : uint8_t {
    TFL_CACHE_AUTO,
    TFL_L1S_L2S,
    TFL_L1S_L2P,
    TFL_L1P_L2S,
    TFL_L1P_L2P,
    TFL_CACHE_MODE_COUNT
};

/* The workers on which a cache mode lets a task run. Workers are numbered group by group. */
struct tfl_affinity {
    int group;    /* -1 for any */
    int position; /* within the group; -1 for any */
};

constexpr struct tfl_affinity TFL_NO_AFFINITY = {-1, -1};

struct tfl_task_attributes {
    int64_t step;
    int tile_row, tile_col; /* within the step */
    int preferred_worker;   /* from 1: its cache probably holds the operands. 0 for none */
    struct tfl_affinity affinity;
    enum tfl_phase phase;
    enum tfl_activity activity;
    enum tfl_priority priority;
    enum tfl_loop loop;
    enum tfl_cache_mode cache_mode;
    uint8_t broadcast_phase; /* 1 or 2 for a message of a two-phase broadcast, else 0 */
};

/* The released strings. The first two tables end with nullptr. TFL_ACTIVITY_NONE has none. */
TFL_MODULE_API extern const char *const tfl_phase_names[TFL_PHASE_COUNT + 1];
extern const char *const tfl_cache_mode_names[TFL_CACHE_MODE_COUNT + 1];
TFL_MODULE_API extern const char *const tfl_activity_names[TFL_ACTIVITY_COUNT];

#endif
