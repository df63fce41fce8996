#include "algorithms/panel_iterator.h"

struct tfl_panel_iterator tfl_iterate_panels(struct tfl_graph *graph, enum tfl_phase phase,
                                             const struct tfl_array *a,
                                             tfl_panel_width_fn *choose_width,
                                             struct tfl_checkpoint_state *state)
{
    int64_t first_col = state ? state->column : 0;
    return (struct tfl_panel_iterator){.step = {graph, .index = (state ? state->step : 0) - 1},
                                       .cols = {first_col, first_col},
                                       .lookahead_cols = choose_width(graph, a, first_col),
                                       .a = a,
                                       .choose_width = choose_width,
                                       .end = tfl_min(a->rows.length, a->cols.length),
                                       .phase = phase,
                                       .state = state};
}

static bool should_pause(const struct tfl_panel_iterator *iterator)
{
    struct tfl_checkpoint_state *state = iterator->state;
    if (!state || tfl_length(iterator->cols) == 0)
        return false;
    tfl_checkpoint_advance(iterator->step.graph->queue, state, iterator->cols.end);
    return state->is_paused;
}

bool tfl_next_panel(struct tfl_panel_iterator *iterator)
{
    struct tfl_graph *graph = iterator->step.graph;
    do {
        if (should_pause(iterator) || iterator->cols.end == iterator->end)
            return false;
        int64_t begin = iterator->cols.end, end = begin + iterator->lookahead_cols;
        iterator->cols = tfl_span(begin, end);
        iterator->lookahead_cols = iterator->choose_width(graph, iterator->a, end);
        if (!iterator->stays_in_step)
            iterator->step = tfl_begin_step(graph, iterator->phase, iterator->step.index + 1);
    } while (!tfl_enter_iteration(&iterator->step, iterator->loop, iterator->cols));
    return true;
}

bool tfl_next_block(struct tfl_block_iterator *iterator)
{
    struct tfl_graph *graph = iterator->step.graph;
    struct tfl_checkpoint_state *state = iterator->state;
    int64_t length = iterator->length, width = iterator->width;
    int64_t first_column = iterator->is_forward ? 0 : length;
    if (state && tfl_length(iterator->rows) > 0)
        tfl_checkpoint_advance(graph->queue, state, first_column + iterator->solved_count);
    if (state)
        iterator->solved_count = state->column - first_column;
    if (iterator->solved_count >= length || (state && state->is_paused))
        return false;
    /* A block ends at a multiple of the width, even if a checkpoint had another width. */
    int64_t row =
        iterator->is_forward ? iterator->solved_count : length - 1 - iterator->solved_count;
    int64_t block = row / width;
    iterator->rows = iterator->is_forward ? tfl_span(row, tfl_min((block + 1) * width, length))
                                          : tfl_span(block * width, row + 1);
    iterator->solved_count += tfl_length(iterator->rows);
    iterator->step =
        tfl_begin_step(graph, iterator->is_forward ? TFL_PHASE_FORWARD : TFL_PHASE_BACKWARD,
                       iterator->is_forward ? block : (length - 1) / width - block);
    return true;
}

bool tfl_next_column(struct tfl_column_iterator *iterator)
{
    while (tfl_length(iterator->remaining) > 0) {
        iterator->col = iterator->remaining.begin++;
        if (tfl_enter_iteration(&iterator->step, TFL_LOOP_COLUMNS,
                                tfl_span(iterator->col, iterator->col + 1)))
            return true;
    }
    return false;
}
