#include "algorithms/qr/row_permutation.h"

#include "algorithms/block_sizes.h"
#include "algorithms/elementwise.h"
#include "algorithms/qr/step.h"
#include "dist/comm/redistribute.h"

/* P moves one block for each step, and then one for each process row. */
static struct tfl_row_block get_stored_block(const struct tfl_elimination_tree *tree, int64_t index)
{
    if (index >= tree->step_count) {
        int proc_row = (int)(index - tree->step_count);
        return (struct tfl_row_block){proc_row,
                                      tfl_get_unfinished_rows(tree, tree->step_count, proc_row)};
    }
    struct tfl_qr_panel panel = tree->panels[index];
    int64_t first = tfl_get_unfinished_rows(tree, index, panel.root_row).begin;
    return (struct tfl_row_block){panel.root_row, tfl_span(first, first + tfl_length(panel.cols))};
}

enum direction : bool { TO_SORTED, TO_STORED };

/* Unlike tfl_copy_array, this stays in one step, so that all its messages may be in flight. */
static void redistribute_block(struct tfl_step step, const struct tfl_array *to,
                               const struct tfl_array *from, const struct tfl_array *stored)
{
    /* One process row has all the rows, not its mean share of them. */
    int64_t size = tfl_ceil_div(tfl_choose_message_cols(stored), stored->rows.proc_count) *
                   stored->cols.proc_count;
    for (int64_t col = 0; col < to->cols.length; col += size) {
        struct tfl_range cols = tfl_get_block_range(col, size, to->cols.length);
        struct tfl_array target = tfl_array_cols(*to, cols), source = tfl_array_cols(*from, cols);
        tfl_redistribute(step, &target, &source);
    }
}

static void copy_blocks(struct tfl_graph *graph, const struct tfl_elimination_tree *tree,
                        int64_t block_count, enum direction direction,
                        const struct tfl_array *stored, const struct tfl_array *sorted)
{
    struct tfl_range rows = {};
    for (int64_t i = 0; i < block_count; i++) {
        struct tfl_row_block block = get_stored_block(tree, i);
        rows = tfl_span(rows.end, rows.end + tfl_length(block.rows));
        struct tfl_array stored_rows = tfl_get_row_block(*stored, block);
        struct tfl_array sorted_rows = tfl_array_rows(*sorted, rows);
        const struct tfl_array *to = direction == TO_SORTED ? &sorted_rows : &stored_rows;
        const struct tfl_array *from = direction == TO_SORTED ? &stored_rows : &sorted_rows;
        /* Consecutive panels have different roots, so one step takes a panel from each. */
        if (i >= tree->step_count || tree->rows.proc_count == 1)
            tfl_copy_array(tfl_begin_step(graph, TFL_PHASE_SORT_ROWS, i + 1), to, from);
        else if (i % tree->rows.proc_count == 0)
            redistribute_block(tfl_begin_step(graph, TFL_PHASE_SORT_ROWS, i + 1), to, from,
                               &stored_rows);
        else
            redistribute_block(tfl_extend_step(graph, TFL_PHASE_SORT_ROWS, i + 1), to, from,
                               &stored_rows);
    }
}

void tfl_sort_qr_rows(struct tfl_graph *graph, const struct tfl_elimination_tree *tree,
                      const struct tfl_array *stored, const struct tfl_array *sorted)
{
    copy_blocks(graph, tree, tree->step_count + tree->rows.proc_count, TO_SORTED, stored, sorted);
}

void tfl_unsort_qr_rows(struct tfl_graph *graph, const struct tfl_elimination_tree *tree,
                        const struct tfl_array *stored, const struct tfl_array *sorted)
{
    copy_blocks(graph, tree, tree->step_count + tree->rows.proc_count, TO_STORED, stored, sorted);
}

void tfl_copy_rows_of_r(struct tfl_graph *graph, const struct tfl_elimination_tree *tree,
                        const struct tfl_array *a, const struct tfl_array *r)
{
    copy_blocks(graph, tree, tree->step_count, TO_SORTED, a, r);
}
