/* Right-looking Cholesky with look-ahead, as in LAPACK's POTRF (Golub and Van Loan, section 4.2).
 * Each step partitions the rows and columns that remain:
 *
 *     [A11  * ] = [L11  0] [I  0 ] [L11^H L21^H]
 *     [A21 A22]   [L21  I] [0 A22] [  0     I  ]
 */
#include "algorithms/cholesky/graph.h"

#include "algorithms/blas/update.h"
#include "algorithms/cholesky/block_sizes.h"
#include "algorithms/panel_iterator.h"
#include "dist/codelets/herk.h"
#include "dist/comm/gather.h"

/* A22 -= L21 L21^H, with L21 packed for this rank's rows of A22. */
struct herk_update {
    const struct tfl_array *a22;
    struct tfl_array l21;
    struct tfl_tiling tiling;
    int64_t lookahead_tile_rows;
    struct tfl_tiled_operand for_rows;
    bool is_packed_by_trsm;
    struct tfl_view transposed_l21; /* empty, or a copy that the TRSM writes too */
    int64_t tile_col_count;         /* submitted so far */
};

/* Solves conj(L11) L21^T = A21^T, in tiles of rows. With an `update`, each task also writes its
 * rows of that update's operands, while they are in its cache. */
static void submit_trsm_tiles(struct tfl_step step, const struct tfl_array *l11,
                              const struct tfl_array *l21, const struct herk_update *update)
{
    struct tfl_view t = tfl_array_conjugate(*l11).local, a21 = l21->local;
    int64_t origin = tfl_get_tile_origin(step.graph, &l21->rows);
    struct tfl_view *replicas = tfl_allocate_replica_tables(step.graph, 1);
    int64_t tile_rows = tfl_round_up(tfl_choose_cholesky_trsm_rows(step.graph, &a21),
                                     update ? update->for_rows.packing.width : 1);
    struct tfl_range rows = {};
    for (int64_t i = 0; rows.end < a21.rows && a21.cols > 0; i++) {
        rows = tfl_get_aligned_range(rows.end, tile_rows, origin, a21.rows);
        struct tfl_trsm_job job = {.b = tfl_view_transpose(tfl_view_rows(a21, rows)),
                                   .shape = {TFL_LOWER, TFL_NON_UNIT}};
        job.t = tfl_get_replica(step, replicas, t, &job.b);
        if (update) {
            struct tfl_tiled_operand tiles = tfl_retile_operand(update->for_rows, tile_rows);
            job.buffer = tfl_get_operand_tile(&tiles, i).view;
            job.packing = tiles.packing;
            job.packs_negated = true;
            if (!tfl_view_empty(&update->transposed_l21))
                job.copy = tfl_view_transpose(tfl_view_rows(update->transposed_l21, rows));
        }
        tfl_submit_trsm(tfl_with_tile_row(step, i), &job);
    }
}

/* A = L L^H for a diagonal block that one process holds, by recursive halves if it is large. */
static void submit_local_potrf(struct tfl_step step, const struct tfl_array *a, int64_t origin)
{
    int64_t order = a->local.cols;
    if (order <= TFL_MOST_CHOLESKY_ORDER) {
        tfl_submit_potrf(step, a->local, origin);
        return;
    }
    int64_t half = tfl_round_up(order / 2, 16);
    struct tfl_range first = tfl_span(0, half), second = tfl_span(half, order);
    struct tfl_array a11 = tfl_array_part(*a, first, first),
                     a22 = tfl_array_part(*a, second, second);
    struct tfl_array l21 = tfl_array_part(*a, second, first);
    submit_local_potrf(step, &a11, origin);
    submit_trsm_tiles(step, &a11, &l21, nullptr);
    struct tfl_operand minus_l21 = tfl_make_operand(l21.local, tfl_real(-1));
    for (int64_t col = 0; col < a22.local.cols; col += TFL_MIN_TILE) {
        struct tfl_range cols = tfl_get_block_range(col, TFL_MIN_TILE, a22.local.cols);
        struct tfl_view for_cols = tfl_view_rows(tfl_array_conjugate(l21).local, cols);
        tfl_submit_herk(step, &a22, tfl_span(0, a22.local.rows), cols, minus_l21,
                        tfl_make_operand(for_cols, tfl_real(1)));
    }
    submit_local_potrf(step, &a22, origin + half);
}

/* Returns L11, on the root. */
static struct tfl_array submit_diagonal_potrf(struct tfl_step step, struct tfl_process root,
                                              const struct tfl_array *a11, int64_t origin)
{
    struct tfl_array l11 = tfl_gather_block(step, a11, root);
    if (!tfl_view_empty(&l11.local))
        submit_local_potrf(step, &l11, origin);
    tfl_scatter_lower(step, a11, &l11);
    return l11;
}

/* Returns L21 = A21 L11^-H, with whole rows in the root's process column. */
static struct tfl_array submit_panel_trsm(struct tfl_step step, struct tfl_process root,
                                          const struct tfl_array *l11, const struct tfl_array *a21,
                                          const struct herk_update *update)
{
    struct tfl_array t = tfl_replicate_rows(step, l11);
    struct tfl_array l21 = tfl_gather_cols(step, a21, root.col);
    submit_trsm_tiles(step, &t, &l21, update->is_packed_by_trsm ? update : nullptr);
    return l21;
}

/* L as the operand for the rows of C. Of the two factors of -L L^H, the one for C's stored rows
 * takes the sign, since it is packed if either is. */
static struct tfl_tiled_operand broadcast_factor(struct tfl_step step, const struct tfl_array *l,
                                                 const struct tfl_array *c, int64_t tile,
                                                 enum tfl_pack_mode mode)
{
    step = tfl_with_activity(step, TFL_ACTIVITY_GEMM);
    return c->local.transposed ? tfl_broadcast_for_cols(step, l, c, tile, mode)
                               : tfl_pack_and_broadcast(step, l, tfl_real(-1), c, tile, mode);
}

static struct herk_update plan_update(struct tfl_graph *graph, const struct tfl_array *a22,
                                      int64_t k, int64_t lookahead_cols)
{
    struct tfl_tiling tiling = tfl_choose_herk_tiling(graph, a22, k, lookahead_cols);
    struct herk_update update = {.a22 = a22,
                                 .tiling = tiling,
                                 .lookahead_tile_rows = tfl_choose_lookahead_tile_rows(
                                     graph, a22, lookahead_cols, k, tiling),
                                 .is_packed_by_trsm = tiling.pack_mode && !a22->grid &&
                                                      !graph->tile && !a22->local.transposed};
    if (!update.is_packed_by_trsm)
        return update;
    update.for_rows = tfl_allocate_packed_rows(graph, &a22->local, k, tiling);
    if (tiling.pack_mode == TFL_PACK_A)
        update.transposed_l21 =
            tfl_allocate_transposed_operand(graph, a22->local.type, a22->local.rows, k);
    return update;
}

static void broadcast_l21(struct tfl_step step, const struct tfl_array *l21,
                          struct herk_update *update)
{
    const struct tfl_array *a22 = update->a22;
    update->l21 = *l21;
    if (!tfl_view_empty(&update->transposed_l21))
        update->l21.local = update->transposed_l21;
    if (!update->is_packed_by_trsm)
        update->for_rows =
            broadcast_factor(step, l21, a22, update->lookahead_tile_rows, update->tiling.pack_mode);
}

/* A22 -= L21 L21^H in the columns `cols` of A22, on and below the diagonal. */
static void submit_herk_columns(struct tfl_step step, enum tfl_priority priority,
                                struct herk_update *update, struct tfl_range cols)
{
    if (tfl_length(cols) == 0)
        return;
    const struct tfl_array *c = update->a22;
    struct tfl_array source = tfl_array_conjugate(tfl_array_rows(update->l21, cols));
    struct tfl_array target = tfl_array_transpose(tfl_array_cols(*c, cols));
    bool is_one_tile = priority == TFL_PRIORITY_LOOKAHEAD && !step.graph->tile;
    /* A forwarded message would queue behind those of the trailing columns. */
    step.avoids_forwarding |=
        priority == TFL_PRIORITY_LOOKAHEAD && tfl_should_avoid_forwarding(c->rows.proc_count, 1);
    enum tfl_priority raised =
        priority == TFL_PRIORITY_LOOKAHEAD ? TFL_PRIORITY_CRITICAL : TFL_PRIORITY_LOOKAHEAD;
    /* Other ranks wait for this one's part of the operand. */
    struct tfl_tiled_operand for_cols = broadcast_factor(
        tfl_with_priority(step, c->grid ? raised : priority), &source, &target,
        is_one_tile ? tfl_length(cols) : update->tiling.cols, update->tiling.pack_mode);
    step = tfl_with_activity(tfl_with_priority(step, priority), TFL_ACTIVITY_GEMM);
    struct tfl_tiled_operand for_rows = tfl_retile_operand(
        update->for_rows,
        priority == TFL_PRIORITY_LOOKAHEAD ? update->lookahead_tile_rows : update->tiling.rows);
    int64_t first = tfl_axis_local(&c->cols, cols).begin;
    for (int64_t j = 0; j < tfl_count_tiles(&for_cols); j++) {
        struct tfl_range tile_cols = tfl_get_tile_range(&for_cols, j);
        step = tfl_with_tile_col(step, update->tile_col_count++);
        for (int64_t i = 0; i < tfl_count_tiles(&for_rows); i++)
            tfl_submit_herk(tfl_with_operand_tile(step, &for_rows, i), c,
                            tfl_get_tile_range(&for_rows, i),
                            tfl_span(first + tile_cols.begin, first + tile_cols.end),
                            tfl_get_operand_tile(&for_rows, i), tfl_get_operand_tile(&for_cols, j));
    }
}

/* Across process rows, each of them gathers, packs and broadcasts a slice of the columns' operand.
 */
static void submit_trailing_herk(struct tfl_step step, struct herk_update *update,
                                 struct tfl_range cols)
{
    int64_t width = tfl_choose_herk_slice_cols(update->a22, tfl_length(cols));
    step.avoids_forwarding =
        2 * tfl_ceil_div(tfl_length(cols), width) > update->a22->rows.proc_count;
    for (int64_t col = cols.begin; col < cols.end; col += width, step.index++)
        submit_herk_columns(step, TFL_PRIORITY_TRAILING, update,
                            tfl_get_block_range(col, width, cols.end));
}

void tfl_submit_cholesky_graph(struct tfl_graph *graph, const struct tfl_array *a,
                               struct tfl_checkpoint_state *state)
{
    tfl_assign_affinity(graph, TFL_PHASE_CHOLESKY, a->local, TFL_AFFINITY_BY_TILE);
    for (auto k = tfl_iterate_panels(graph, TFL_PHASE_CHOLESKY, a, tfl_choose_cholesky_panel_width,
                                     state);
         tfl_next_panel(&k);) {
        struct tfl_range rest = tfl_span(k.cols.end, a->rows.length);
        struct tfl_array a11 = tfl_array_part(*a, k.cols, k.cols);
        struct tfl_array a21 = tfl_array_part(*a, rest, k.cols);
        struct tfl_array a22 = tfl_array_part(*a, rest, rest);
        struct tfl_process root = tfl_choose_root(&a11, k.step.index);
        struct tfl_step panel =
            tfl_with_activity(tfl_with_priority(k.step, TFL_PRIORITY_CRITICAL), TFL_ACTIVITY_PANEL);

        /* A11 = L11 L11^H */
        struct tfl_array l11 = submit_diagonal_potrf(panel, root, &a11, k.cols.begin);
        if (tfl_length(rest) == 0)
            continue;

        /* L21 = A21 L11^-H */
        struct herk_update update = plan_update(graph, &a22, a21.cols.length, k.lookahead_cols);
        struct tfl_array l21 = submit_panel_trsm(panel, root, &l11, &a21, &update);

        /* A22 -= L21 L21^H, first in the columns of the next panel. */
        broadcast_l21(panel, &l21, &update);
        submit_herk_columns(k.step, TFL_PRIORITY_LOOKAHEAD, &update, tfl_span(0, k.lookahead_cols));
        submit_trailing_herk(k.step, &update, tfl_span(k.lookahead_cols, a22.cols.length));

        /* If L21 was gathered, its owners get it back. */
        tfl_scatter(tfl_with_priority(panel, TFL_PRIORITY_LOOKAHEAD), &a21, &l21);
    }
}
