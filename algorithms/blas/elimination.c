#include "algorithms/blas/elimination.h"

#include "algorithms/blas/distributed_elimination.h"
#include "dist/comm/gather.h"

static struct tfl_view replicate_block(struct tfl_step step, const struct tfl_array *block)
{
    if (!block->grid)
        return block->local;
    struct tfl_array columns = tfl_replicate_rows(step, block);
    return tfl_replicate_cols(step, &columns).local;
}

struct tfl_elimination tfl_broadcast_panel(struct tfl_step step, const struct tfl_array *t,
                                           const struct tfl_array *t11, struct tfl_shape shape,
                                           struct tfl_pending_swaps swaps,
                                           const struct tfl_array *b, int64_t lookahead_cols)
{
    if (b->cols.length == 0)
        return (struct tfl_elimination){};
    int64_t m = t->rows.length, k = t->cols.length;
    bool is_lower = shape.triangle == TFL_LOWER;
    struct tfl_elimination e = {.b = *b,
                                .b1_rows = is_lower ? tfl_span(0, k) : tfl_span(m - k, m),
                                .b2_rows = is_lower ? tfl_span(k, m) : tfl_span(0, m - k),
                                .shape = shape};
    struct tfl_array t21 = tfl_array_rows(*t, e.b2_rows);
    struct tfl_array b2 = tfl_array_rows(*b, e.b2_rows);
    struct tfl_array trailing = tfl_array_cols(b2, tfl_span(lookahead_cols, b2.cols.length));
    struct tfl_tiling tiling =
        tfl_compute_tiling(step.graph, &trailing, k, tfl_choose_pack_mode(&trailing, k));
    e.tile_cols = tiling.cols;
    e.lookahead = tfl_span(0, b2.local.cols - trailing.local.cols);
    e.trailing = tfl_span(e.lookahead.end, b2.local.cols);
    e.lookahead_tile_rows =
        tfl_choose_lookahead_tile_rows(step.graph, &b2, lookahead_cols, k, tiling);

    step = tfl_with_activity(tfl_with_priority(step, TFL_PRIORITY_CRITICAL),
                             TFL_ACTIVITY_COLUMN_BROADCAST);
    e.t11 = replicate_block(step, t11);
    e.t11_replicas = tfl_allocate_replica_tables(step.graph, 1);
    if (b2.local.cols > 0)
        e.permutation = tfl_plan_elimination_swaps(step, &b->rows, swaps);
    bool is_per_tile = b->grid && tfl_is_bulk_synchronous(step.graph);
    if (tfl_length(e.b2_rows) > 0)
        e.minus_t21 = tfl_retile_operand(
            tfl_pack_and_broadcast(step, &t21, tfl_real(-1), &b2,
                                   is_per_tile ? tiling.rows : e.lookahead_tile_rows,
                                   tiling.pack_mode),
            tiling.rows);
    return e;
}

/* X1^T as an operand for GEMM, with an empty buffer still to be packed if GEMM packs both. */
static struct tfl_tiled_operand prepare_operand(struct tfl_graph *graph,
                                                const struct tfl_elimination *e, struct tfl_view x1)
{
    if (e->minus_t21.whole.pack_mode == TFL_PACK_BOTH)
        return tfl_allocate_packed_tile(graph, x1.type, e->b.cols.dim, x1.cols, x1.rows);
    return tfl_enable_replicas(graph,
                               tfl_tile_operand(tfl_view_transpose(x1), tfl_real(1), x1.cols));
}

/* Where a process has all rows of B, a task swaps, solves and packs up to `max_task_cols`. */
static struct tfl_operand solve_locally(struct tfl_step step, const struct tfl_elimination *e,
                                        struct tfl_range cols, int64_t max_task_cols)
{
    step = tfl_with_activity(step, TFL_ACTIVITY_TRSM);
    struct tfl_view b = tfl_view_cols(e->b.local, cols), x1 = tfl_view_rows(b, e->b1_rows);
    struct tfl_tiled_operand operand = prepare_operand(step.graph, e, x1);
    bool is_packed = operand.whole.pack_mode != TFL_PACK_NONE;
    if (max_task_cols < x1.cols) {
        int64_t task_cols = tfl_choose_even_block(x1.cols, max_task_cols, TFL_TRSM_STRIP_COLS);
        operand = tfl_retile_operand(
            operand, tfl_round_up(task_cols, is_packed ? operand.packing.width : 1));
    }
    struct tfl_pending_swaps swaps = e->permutation.swaps;
    bool is_fused = !tfl_view_empty(&swaps.pivots) && !tfl_should_swap_separately(step.graph, &b);
    struct tfl_trsm_job job = {.t = tfl_get_replica(step, e->t11_replicas, e->t11, &x1),
                               .shape = e->shape,
                               .swaps = is_fused ? swaps : (struct tfl_pending_swaps){},
                               .packing = operand.packing};
    for (int64_t i = 0; i < tfl_count_tiles(&operand); i++) {
        struct tfl_range task_cols = tfl_get_tile_range(&operand, i);
        if (!is_fused)
            tfl_submit_laswp(step, tfl_view_cols(b, task_cols), swaps);
        job.b = tfl_view_cols(is_fused ? b : x1, task_cols);
        if (is_packed)
            job.buffer = tfl_get_operand_tile(&operand, i).view;
        tfl_submit_trsm(step, &job);
    }
    tfl_register_replica(step, operand.whole.replicas, job.buffer, &job.b);
    return operand.whole;
}

void tfl_submit_laswp_trsm_gemm(struct tfl_step step, enum tfl_priority priority,
                                struct tfl_elimination *elimination, struct tfl_range cols)
{
    struct tfl_elimination *e = elimination;
    if (tfl_length(cols) == 0)
        return;
    if (e->b.rows.proc_count > 1) {
        tfl_eliminate_distributed(step, priority, e, cols);
        return;
    }
    struct tfl_graph *graph = step.graph;
    bool is_trailing = priority == TFL_PRIORITY_TRAILING;
    struct tfl_range b2_rows = tfl_axis_local(&e->b.rows, e->b2_rows);
    int64_t tile_cols = is_trailing || graph->tile ? e->tile_cols : tfl_length(cols);
    int64_t origin = graph->tile ? tfl_get_tile_origin(graph, &e->b.cols) : -cols.begin;
    struct tfl_tiled_operand minus_t21 =
        is_trailing ? e->minus_t21 : tfl_retile_operand(e->minus_t21, e->lookahead_tile_rows);
    struct tfl_view b = tfl_view_cols(e->b.local, cols);
    int64_t trsm_cols = tfl_choose_trsm_task_cols(graph, &b, tfl_length(e->b1_rows));
    step = tfl_with_priority(step, priority);
    for (struct tfl_range tile = {.end = cols.begin}; tile.end < cols.end; e->tile_col_count++) {
        tile = tfl_get_aligned_range(tile.end, tile_cols, origin, cols.end);
        step = tfl_with_tile_col(step, e->tile_col_count);
        if (!tfl_has_row_bands(graph))
            step = tfl_with_preferred_worker(step, tile, cols);
        tfl_set_workspace_reuse(graph, is_trailing ? TFL_REUSE_TILE : TFL_REUSE_NONE);

        /* LASWP and TRSM: X1 = T11^-1 P B1 */
        struct tfl_operand x1 = solve_locally(step, e, tile, trsm_cols);

        /* GEMM: B2 -= T21 X1 */
        tfl_submit_gemm_column(tfl_with_activity(step, TFL_ACTIVITY_GEMM),
                               tfl_view_part(e->b.local, b2_rows, tile), &minus_t21, x1,
                               tfl_real(1));
    }
    tfl_set_workspace_reuse(graph, TFL_REUSE_NONE);
}
