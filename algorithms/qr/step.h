/* The operations of one step of QR. Each submits tasks, and the messages that they need. */
#ifndef TFL_ALGORITHMS_QR_STEP_H
#define TFL_ALGORITHMS_QR_STEP_H

#include "algorithms/qr/elimination_tree.h"
#include "codelets/givens.h"

/* Some columns, in the rows that an elimination's `triangle` and `tile` index. The two arrays
 * differ only when new rows are added to R. A zero value has no columns. */
struct tfl_qr_columns {
    struct tfl_array triangles, tiles;
};

struct tfl_qr_step {
    struct tfl_step base;
    struct tfl_qr_block_sizes sizes;
    int64_t mean_row_count;                   /* that are not finished, of a process row */
    struct tfl_qr_columns panel;              /* gathered in one process column */
    struct tfl_qr_columns lookahead;          /* the next panel */
    struct tfl_qr_columns trailing;           /* the columns after that */
    struct tfl_qr_columns updated;            /* both of those */
    struct tfl_qr_columns rhs;                /* B */
    bool has_gathered_copy;                   /* one of those arrays is workspace of this step */
    int64_t elimination_count, update_count;  /* so far: a task's row and column in a trace */
    int64_t workspace_bytes, workspace_count; /* of the rotations since the last release */
};

/* The product G of one elimination's rotations. */
struct tfl_qr_transform {
    struct tfl_qr_elimination elimination;
    struct tfl_rotations rotations;
};

struct tfl_qr_step tfl_begin_qr_step(struct tfl_graph *graph, enum tfl_phase phase, int64_t index,
                                     struct tfl_qr_block_sizes sizes, int64_t mean_row_count);

/* G [triangle; tile] = [triangle'; 0] in the panel. The tangents overwrite the tile. */
struct tfl_qr_transform tfl_eliminate_tile(struct tfl_qr_step *step,
                                           struct tfl_qr_elimination elimination);
/* One task for a GEQRT and all its updates. The rank must own the tile in every column. */
void tfl_eliminate_and_update_domain(struct tfl_qr_step *step, struct tfl_row_block domain);
/* The same for the G of an earlier GEQRT, and B. */
void tfl_recall_and_apply_domain(struct tfl_qr_step *step, tfl_op op, struct tfl_row_block domain);
/* Rebuilds the G of an earlier tfl_eliminate_tile from the tangents in the panel. */
struct tfl_qr_transform tfl_recall_transform(struct tfl_qr_step *step,
                                             struct tfl_qr_elimination elimination);
/* [triangle; tile] = op(G) [triangle; tile] in `columns`. `op` is TFL_NO_TRANS or TFL_CONJ_TRANS.
 */
void tfl_apply_transform(struct tfl_qr_step *step, enum tfl_priority priority, tfl_op op,
                         const struct tfl_qr_transform *g, const struct tfl_qr_columns *columns);
/* After the last use of a transform: later ones may reuse its workspace. */
void tfl_release_transform(struct tfl_qr_step *step, const struct tfl_qr_transform *g);

/* Returns the rows `block` of `array`, as an array that only block.proc_row owns. */
struct tfl_array tfl_get_row_block(struct tfl_array array, struct tfl_row_block block);

#endif
