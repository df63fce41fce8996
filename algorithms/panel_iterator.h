/* Iterates over the panels of a factorization. It begins each step, and keeps checkpoints and the
 * sampling of a dry run out of the loop's body. */
#ifndef TFL_ALGORITHMS_PANEL_ITERATOR_H
#define TFL_ALGORITHMS_PANEL_ITERATOR_H

#include "dist/checkpoint/checkpoint.h"
#include "runtime/graph/graph.h"

typedef int64_t tfl_panel_width_fn(const struct tfl_graph *graph, const struct tfl_array *a,
                                   int64_t k);

struct tfl_panel_iterator {
    /* The current iteration. */
    struct tfl_step step;
    struct tfl_range cols;
    int64_t lookahead_cols; /* the width of the next panel */

    const struct tfl_array *a;
    tfl_panel_width_fn *choose_width;
    int64_t end;
    enum tfl_phase phase;
    enum tfl_loop loop;
    bool stays_in_step; /* all iterations belong to `step` */
    /* If not nullptr, the iteration resumes from it, updates it, and ends when a checkpoint is due.
     */
    struct tfl_checkpoint_state *state;
};

/* For `for (auto k = tfl_iterate_panels(...); tfl_next_panel(&k);)`. */
struct tfl_panel_iterator tfl_iterate_panels(struct tfl_graph *graph, enum tfl_phase phase,
                                             const struct tfl_array *a,
                                             tfl_panel_width_fn *choose_width,
                                             struct tfl_checkpoint_state *state);
bool tfl_next_panel(struct tfl_panel_iterator *iterator);

/* Iterates over the blocks of rows of a substitution, and begins a step for each. */
struct tfl_block_iterator {
    struct tfl_step step; /* initially, only its graph is set */
    int64_t length, width;
    bool is_forward;
    /* As above, for an inverse, whose forward substitution comes first. */
    struct tfl_checkpoint_state *state;

    struct tfl_range rows; /* of the current iteration */
    int64_t solved_count;
};

bool tfl_next_block(struct tfl_block_iterator *iterator);

/* Iterates over the columns of one panel, within its step. */
struct tfl_column_iterator {
    struct tfl_step step;
    struct tfl_range remaining;
    int64_t col;
};

bool tfl_next_column(struct tfl_column_iterator *iterator);

#endif
