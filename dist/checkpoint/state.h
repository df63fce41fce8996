/* A computation at a step boundary. */
#ifndef TFL_DIST_CHECKPOINT_STATE_H
#define TFL_DIST_CHECKPOINT_STATE_H

#include "dist/matrix.h"

enum tfl_computation : uint8_t {
    TFL_COMPUTES_LU, /* the swaps left of the panels are made only after the last step */
    TFL_COMPUTES_LOWER_CHOLESKY,
    TFL_COMPUTES_UPPER_CHOLESKY,
    TFL_COMPUTES_LEFT_INVERSE,
    TFL_COMPUTES_RIGHT_INVERSE,
    TFL_COMPUTATION_COUNT
};

struct tfl_checkpoint_state {
    enum tfl_computation computation;
    struct tfl_array array; /* as stored */
    struct tfl_view pivots; /* of LU */
    /* The next ones. An inverse's `column` counts the solved rows of both substitutions. */
    int64_t step, column;
    bool is_saved;  /* the queue's checkpoint follows this computation */
    bool is_paused; /* a save is due */
};

static inline bool tfl_is_inverse(enum tfl_computation computation)
{
    return computation >= TFL_COMPUTES_LEFT_INVERSE;
}

static inline int64_t tfl_get_end_column(const struct tfl_checkpoint_state *state)
{
    return tfl_min(state->array.rows.length, state->array.cols.length) *
           (tfl_is_inverse(state->computation) ? 2 : 1);
}

static inline bool tfl_is_finished(const struct tfl_checkpoint_state *state)
{
    return state->column == tfl_get_end_column(state);
}

#endif
