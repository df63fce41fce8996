/* The elimination tree: which tile each step of QR eliminates into which triangle, in what order.
 *
 * Each process row splits its unfinished rows into domains. A domain's first tile becomes a
 * triangle (GEQRT), and its other tiles are eliminated into that (TSQRT). Then the domains'
 * triangles are reduced to one, and then those of the process rows (TTQRT). The last triangle is in
 * the step's root process row. Its rows are finished rows of R, and stay where they are stored.
 *
 * This is the hierarchical tree of Dongarra et al., Parallel Computing 39 (2013), 212-232. */
#ifndef TFL_ALGORITHMS_QR_ELIMINATION_TREE_H
#define TFL_ALGORITHMS_QR_ELIMINATION_TREE_H

#include "algorithms/qr/block_sizes.h"
#include "codelets/kernels/givens/givens_kernels.h"

/* Local rows of one process row, counted from its first unfinished row. */
struct tfl_row_block {
    int proc_row;
    struct tfl_range rows;
};

/* Rotates the rows of `tile` into the pivot rows of `triangle`. */
struct tfl_qr_elimination {
    enum tfl_givens_kernel kernel;
    struct tfl_row_block triangle, tile;
};

struct tfl_elimination_list {
    struct tfl_qr_elimination *items;
    int64_t count;
};

struct tfl_qr_panel {
    struct tfl_range cols;
    int root_row; /* the process row that gets these rows of R */
    struct tfl_qr_block_sizes sizes;
};

struct tfl_elimination_tree {
    struct tfl_axis rows; /* of A */
    int64_t step_count;
    struct tfl_qr_panel *panels;  /* for each step */
    int64_t *finished_row_counts; /* for each step, and after the last, for each process row */
    int *proc_rows;               /* workspace of tfl_list_eliminations */
    struct tfl_qr_elimination *eliminations; /* the same */
};

/* Precedes tfl_open_graph, which a failure replaces. The tree must be freed even after one. */
tfl_status tfl_allocate_elimination_tree(struct tfl_elimination_tree *tree, tfl_queue *queue,
                                         const struct tfl_array *a);
/* Chooses the steps, for the worker count on which the graph's ranks agreed. */
void tfl_plan_elimination_tree(struct tfl_elimination_tree *tree, const struct tfl_graph *graph,
                               const struct tfl_array *a);
void tfl_free_elimination_tree(struct tfl_elimination_tree *tree);
#define TFL_AUTO_FREE_TREE [[gnu::cleanup(tfl_free_elimination_tree)]]

/* The local rows of `proc_row` that no step before step k has finished. k may be step_count. */
struct tfl_range tfl_get_unfinished_rows(const struct tfl_elimination_tree *tree, int64_t k,
                                         int proc_row);
/* The eliminations of step k that involve this process row. The list lasts until the next call. */
struct tfl_elimination_list tfl_list_eliminations(struct tfl_elimination_tree *tree, int64_t k);

#endif
