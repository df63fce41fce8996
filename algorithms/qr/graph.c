/* Tile QR (Buttari, Langou, Kurzak and Dongarra, Parallel Computing 35 (2009), 38-53) with Givens
 * rotations. Each elimination has a unitary transform G, and Q^H = P G_last ... G_2 G_1. */
#include "algorithms/qr/graph.h"

#include "algorithms/elementwise.h"
#include "algorithms/qr/row_permutation.h"
#include "algorithms/qr/step.h"
#include "algorithms/block_sizes.h"
#include "dist/comm/gather.h"

/* ---- The partition of step k: [ panel | lookahead | trailing ] and B, in the unfinished rows ----
 */

/* Returns this rank's local rows from `first` on, as an array that is private to its process row.
 */
static struct tfl_array get_local_rows(struct tfl_array array, int64_t first)
{
    array.local = tfl_view_rows(array.local, tfl_span(first, array.local.rows));
    array.rows = tfl_axis_replicated(array.rows, array.local.rows);
    return array;
}

static struct tfl_qr_columns get_active_part(const struct tfl_elimination_tree *tree, int64_t k,
                                             const struct tfl_array *array)
{
    struct tfl_array rows =
        get_local_rows(*array, tfl_get_unfinished_rows(tree, k, tree->rows.my_coord).begin);
    return (struct tfl_qr_columns){rows, rows};
}

static struct tfl_qr_columns get_columns(struct tfl_qr_columns active, struct tfl_range cols)
{
    return (struct tfl_qr_columns){tfl_array_cols(active.triangles, cols),
                                   tfl_array_cols(active.tiles, cols)};
}

static void partition_update(struct tfl_qr_step *step, struct tfl_qr_columns active,
                             struct tfl_range next_panel)
{
    step->updated = get_columns(active, tfl_span(next_panel.begin, active.tiles.cols.length));
    step->lookahead = get_columns(active, next_panel);
    step->trailing = get_columns(active, tfl_span(next_panel.end, active.tiles.cols.length));
}

static struct tfl_array gather_cols(struct tfl_qr_step *step, const struct tfl_array *array,
                                    int root_col)
{
    struct tfl_array gathered = tfl_gather_cols(step->base, array, root_col);
    step->has_gathered_copy |= gathered.local.data != array->local.data;
    return gathered;
}

/* Starts step k, and gathers its panel in one process column. `b` may be nullptr. */
static struct tfl_qr_step begin_step(struct tfl_graph *graph, enum tfl_phase phase,
                                     const struct tfl_elimination_tree *tree, int64_t k,
                                     const struct tfl_array *a, const struct tfl_array *b)
{
    struct tfl_qr_step step = tfl_begin_qr_step(
        graph, phase, k, tree->panels[k].sizes,
        tfl_ceil_div(a->rows.length - tree->panels[k].cols.begin, a->rows.proc_count));
    struct tfl_array panel = get_columns(get_active_part(tree, k, a), tree->panels[k].cols).tiles;
    step.panel.triangles = step.panel.tiles =
        gather_cols(&step, &panel, tfl_choose_root_coord(&panel.cols, k));
    if (b)
        step.rhs = get_active_part(tree, k, b);
    return step;
}

/* ---- The loops ---- */

static void eliminate_and_update(struct tfl_qr_step *step, struct tfl_qr_elimination elimination)
{
    if (step->sizes.fuses_domains && elimination.kernel == TFL_GIVENS_GEQRT) {
        tfl_eliminate_and_update_domain(step, elimination.tile);
        return;
    }
    /* G [R_ik; A_jk] = [R_ik'; 0], by givens_geqrt, givens_tsqrt or givens_ttqrt */
    struct tfl_qr_transform g = tfl_eliminate_tile(step, elimination);
    /* [A_in; A_jn] = G [A_in; A_jn] for n > k, by givens_apply; the next panel goes first, or with
     * fused domains, the next step needs all columns */
    if (step->sizes.fuses_domains) {
        tfl_apply_transform(step, TFL_PRIORITY_LOOKAHEAD, TFL_NO_TRANS, &g, &step->updated);
    } else {
        tfl_apply_transform(step, TFL_PRIORITY_LOOKAHEAD, TFL_NO_TRANS, &g, &step->lookahead);
        tfl_apply_transform(step, TFL_PRIORITY_TRAILING, TFL_NO_TRANS, &g, &step->trailing);
    }
    /* [B_i; B_j] = G [B_i; B_j] */
    tfl_apply_transform(step, TFL_PRIORITY_TRAILING, TFL_NO_TRANS, &g, &step->rhs);
    tfl_release_transform(step, &g);
}

static void factor_panels(struct tfl_graph *graph, struct tfl_elimination_tree *tree,
                          const struct tfl_array *a, const struct tfl_array *b)
{
    for (int64_t k = 0; k < tree->step_count; k++) {
        struct tfl_range cols = tree->panels[k].cols;
        struct tfl_qr_columns active = get_active_part(tree, k, a);
        struct tfl_qr_step step = begin_step(graph, TFL_PHASE_QR, tree, k, a, b);
        partition_update(&step, active,
                         k + 1 < tree->step_count ? tree->panels[k + 1].cols
                                                  : tfl_span(cols.end, cols.end));

        struct tfl_elimination_list eliminations = tfl_list_eliminations(tree, k);
        for (int64_t i = 0; i < eliminations.count; i++)
            eliminate_and_update(&step, eliminations.items[i]);

        struct tfl_array panel = get_columns(active, cols).tiles;
        tfl_scatter(step.base, &panel, &step.panel.tiles);
    }
}

/* [B_i; B_j] = op(G) [B_i; B_j], with G from the tangents in A_jk */
static void recall_and_apply(struct tfl_qr_step *step, tfl_op op,
                             struct tfl_qr_elimination elimination)
{
    if (step->sizes.fuses_domains && elimination.kernel == TFL_GIVENS_GEQRT) {
        tfl_recall_and_apply_domain(step, op, elimination.tile);
        return;
    }
    struct tfl_qr_transform g = tfl_recall_transform(step, elimination);
    tfl_apply_transform(step, TFL_PRIORITY_TRAILING, op, &g, &step->rhs);
    tfl_release_transform(step, &g);
}

/* B = G_last ... G_1 B */
static void apply_transforms(struct tfl_graph *graph, struct tfl_elimination_tree *tree,
                             const struct tfl_array *a, const struct tfl_array *b)
{
    for (int64_t k = 0; k < tree->step_count; k++) {
        struct tfl_qr_step step = begin_step(graph, TFL_PHASE_APPLY_Q, tree, k, a, b);
        struct tfl_elimination_list eliminations = tfl_list_eliminations(tree, k);
        for (int64_t i = 0; i < eliminations.count; i++)
            recall_and_apply(&step, TFL_NO_TRANS, eliminations.items[i]);
    }
}

/* B = G_1^H ... G_last^H B */
static void apply_inverse_transforms(struct tfl_graph *graph, struct tfl_elimination_tree *tree,
                                     const struct tfl_array *a, const struct tfl_array *b)
{
    for (int64_t k = tree->step_count - 1; k >= 0; k--) {
        struct tfl_qr_step step = begin_step(graph, TFL_PHASE_APPLY_Q, tree, k, a, b);
        struct tfl_elimination_list eliminations = tfl_list_eliminations(tree, k);
        for (int64_t i = eliminations.count - 1; i >= 0; i--)
            recall_and_apply(&step, TFL_CONJ_TRANS, eliminations.items[i]);
    }
}

/* ---- Around the loops: with several process rows, they work on a copy of B distributed as A ----
 */

static bool needs_aligned_copy(const struct tfl_array *a, const struct tfl_array *b)
{
    return a->rows.proc_count > 1 || b->rows.proc_count > 1;
}

static struct tfl_array allocate_aligned(struct tfl_graph *graph, const struct tfl_array *a,
                                         const struct tfl_array *b)
{
    return tfl_allocate_graph_array(graph, b, a->rows, tfl_axis_like(&a->cols, b->cols.length));
}

/* Returns B, with the row distribution of A. */
static struct tfl_array align_rows(struct tfl_graph *graph, const struct tfl_array *a,
                                   const struct tfl_array *b)
{
    if (!needs_aligned_copy(a, b))
        return *b;
    struct tfl_array aligned = allocate_aligned(graph, a, b);
    tfl_copy_array(tfl_begin_step(graph, TFL_PHASE_SORT_ROWS, 0), &aligned, b);
    return aligned;
}

void tfl_submit_qr_factor(struct tfl_graph *graph, struct tfl_elimination_tree *tree,
                          const struct tfl_array *a, const struct tfl_array *b)
{
    tfl_plan_elimination_tree(tree, graph, a);
    struct tfl_array aligned = {};
    if (b) {
        aligned = align_rows(graph, a, b);
        tfl_assign_affinity(graph, TFL_PHASE_QR, aligned.local, TFL_AFFINITY_BY_COLUMN);
    }
    tfl_assign_affinity(graph, TFL_PHASE_QR, a->local, TFL_AFFINITY_BY_COLUMN);
    factor_panels(graph, tree, a, b ? &aligned : nullptr);
    if (b && needs_aligned_copy(a, b))
        tfl_sort_qr_rows(graph, tree, &aligned, b); /* B = P B */
}

void tfl_submit_apply_qh(struct tfl_graph *graph, struct tfl_elimination_tree *tree,
                         const struct tfl_array *a, const struct tfl_array *b)
{
    struct tfl_array aligned = align_rows(graph, a, b);
    tfl_assign_affinity(graph, TFL_PHASE_APPLY_Q, aligned.local, TFL_AFFINITY_BY_COLUMN);
    apply_transforms(graph, tree, a, &aligned);
    if (needs_aligned_copy(a, b))
        tfl_sort_qr_rows(graph, tree, &aligned, b); /* B = P B */
}

void tfl_submit_apply_q(struct tfl_graph *graph, struct tfl_elimination_tree *tree,
                        const struct tfl_array *a, const struct tfl_array *b)
{
    struct tfl_array aligned = *b;
    if (needs_aligned_copy(a, b)) {
        aligned = allocate_aligned(graph, a, b);
        tfl_unsort_qr_rows(graph, tree, &aligned, b); /* B = P^T B */
    }
    tfl_assign_affinity(graph, TFL_PHASE_APPLY_Q, aligned.local, TFL_AFFINITY_BY_COLUMN);
    apply_inverse_transforms(graph, tree, a, &aligned);
    if (needs_aligned_copy(a, b))
        tfl_copy_array(tfl_begin_step(graph, TFL_PHASE_SORT_ROWS, 0), b, &aligned);
}

/* ---- Adding rows: the new rows are the tiles, and R's diagonal blocks are the triangles ---- */

static struct tfl_row_block get_block(int proc_row, int64_t first, int64_t count, int64_t end)
{
    return (struct tfl_row_block){proc_row, tfl_get_block_range(first, count, end)};
}

/* Reduces this process row's new rows to one triangle, by GEQRT and a binary tree of TTQRT. */
static void triangularize_new_rows(struct tfl_qr_step step, int64_t tile_rows)
{
    step.panel.triangles = step.panel.tiles;
    step.lookahead.triangles = step.lookahead.tiles;
    step.trailing.triangles = step.trailing.tiles;
    step.updated.triangles = step.updated.tiles;
    int my_row = step.panel.tiles.rows.my_coord;
    int64_t m = step.panel.tiles.rows.length, width = step.panel.tiles.cols.length;
    tile_rows = tfl_max(tile_rows, width);
    for (int64_t row = 0; row < m - 1; row += tile_rows) /* one last row is a triangle already */
        eliminate_and_update(
            &step, (struct tfl_qr_elimination){TFL_GIVENS_GEQRT, get_block(my_row, row, width, m),
                                               get_block(my_row, row, tile_rows, m)});
    for (int64_t i = tfl_ceil_div(m, tile_rows) - 1; i > 0; i--)
        eliminate_and_update(&step,
                             (struct tfl_qr_elimination){
                                 TFL_GIVENS_TTQRT,
                                 get_block(my_row, tfl_get_tree_parent(i) * tile_rows, width, m),
                                 get_block(my_row, i * tile_rows, width, m)});
}

/* Eliminates the new rows of each process row into `triangle`: a few rows directly, and many
 * through a triangle of their own. */
static void eliminate_new_rows(struct tfl_qr_step *step, const struct tfl_axis *rows,
                               struct tfl_row_block triangle, int64_t tile_rows)
{
    for (int proc_row = 0; proc_row < rows->proc_count; proc_row++) {
        int64_t m = tfl_axis_count(rows, proc_row, rows->length);
        if (m <= step->sizes.max_chain_length) {
            for (int64_t row = 0; row < m; row += tile_rows)
                eliminate_and_update(
                    step, (struct tfl_qr_elimination){TFL_GIVENS_TSQRT, triangle,
                                                      get_block(proc_row, row, tile_rows, m)});
            continue;
        }
        if (proc_row == rows->my_coord)
            triangularize_new_rows(*step, tile_rows);
        eliminate_and_update(step, (struct tfl_qr_elimination){
                                       TFL_GIVENS_TTQRT, triangle, {proc_row, triangle.rows}});
    }
}

void tfl_submit_qr_add_rows(struct tfl_graph *graph, const struct tfl_array *r,
                            const struct tfl_array *rows)
{
    struct tfl_array added = *rows;
    if (!tfl_axes_match(&rows->cols, &r->cols)) {
        struct tfl_step step = tfl_begin_step(graph, TFL_PHASE_COPY, 0);
        added = tfl_allocate_graph_array(graph, rows, tfl_axis_like(&r->rows, rows->rows.length),
                                         r->cols);
        tfl_copy_array(step, &added, rows);
    }
    struct tfl_qr_block_sizes sizes = tfl_choose_qr_block_sizes(graph, &added, 0);
    for (int64_t k = 0; k * sizes.panel_width < r->rows.length; k++) {
        struct tfl_range block =
            tfl_get_block_range(k * sizes.panel_width, sizes.panel_width, r->rows.length);
        struct tfl_range active_cols = tfl_span(block.begin, r->cols.length),
                         panel_cols = tfl_span(0, tfl_length(block));
        struct tfl_qr_step step =
            tfl_begin_qr_step(graph, TFL_PHASE_QR, k, sizes, tfl_get_mean_local_size(&added.rows));

        /* Block row k of R is gathered in one process row, and the panel in one process column. */
        struct tfl_array r_rows = tfl_array_part(*r, block, active_cols);
        int root_row = tfl_choose_root_coord(&r_rows.rows, k);
        struct tfl_qr_columns active = {tfl_gather_rows(step.base, &r_rows, root_row),
                                        get_local_rows(tfl_array_cols(added, active_cols), 0)};
        struct tfl_qr_columns panel = get_columns(active, panel_cols);
        int root_col = tfl_choose_root_coord(&panel.tiles.cols, k);
        step.has_gathered_copy = active.triangles.local.data != r_rows.local.data;
        step.panel.triangles = gather_cols(&step, &panel.triangles, root_col);
        step.panel.tiles = gather_cols(&step, &panel.tiles, root_col);
        partition_update(
            &step, active,
            tfl_get_block_range(panel_cols.end, panel_cols.end, tfl_length(active_cols)));

        eliminate_new_rows(&step, &added.rows, (struct tfl_row_block){root_row, panel_cols},
                           sizes.tile_rows);

        tfl_scatter(step.base, &panel.triangles, &step.panel.triangles);
        tfl_scatter(step.base, &r_rows, &active.triangles);
    }
}
