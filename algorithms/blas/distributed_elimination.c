/* The columns go through the process column in a few blocks, so that the messages of one overlap
 * the update of another. A block's rows are exchanged once, whatever its tiles. Each process solves
 * for a slice of the block's columns, and all gather the slices. */
#include "algorithms/blas/distributed_elimination.h"

#include "dist/comm/gather.h"
#include "dist/comm/redistribute.h"

struct tfl_permutation tfl_plan_elimination_swaps(struct tfl_step step, const struct tfl_axis *rows,
                                                  struct tfl_pending_swaps swaps)
{
    step = tfl_with_activity(step, TFL_ACTIVITY_LASWP);
    return tfl_is_bulk_synchronous(step.graph)
               ? tfl_plan_permutation(step, TFL_FOR_STEP, rows, swaps)
               : tfl_plan_displaced_rows(step, rows, swaps);
}

/* X1 = T11^-1 P B1. Returns this rank's copy. */
static struct tfl_view solve_on_root(struct tfl_step step, const struct tfl_elimination *e,
                                     const struct tfl_array *b)
{
    struct tfl_array b1 = tfl_array_rows(*b, e->b1_rows);
    int root = tfl_choose_root_coord(&b1.rows, step.index + e->tile_col_count);
    tfl_submit_distributed_laswp(tfl_with_activity(step, TFL_ACTIVITY_LASWP), &e->permutation, b);

    step = tfl_with_activity(step, TFL_ACTIVITY_TRSM);
    struct tfl_array x1 = tfl_gather_rows(step, &b1, root);
    tfl_submit_trsm(step, &(struct tfl_trsm_job){.t = e->t11, .b = x1.local, .shape = e->shape});

    step = tfl_with_activity(step, TFL_ACTIVITY_ROW_BROADCAST);
    x1 = tfl_replicate_rows(step, &x1);
    if (!tfl_axis_has_one_owner(&b1.rows))
        tfl_redistribute(step, &b1, &x1);
    return x1.local;
}

/* Process `solver` solves for the columns of B, and all get them in the replicated X1. */
static void solve_slice(struct tfl_step step, const struct tfl_elimination *e, int solver,
                        const struct tfl_array *b, const struct tfl_array *x1)
{
    struct tfl_array b1 = tfl_array_rows(*b, e->b1_rows);
    bool is_contiguous = tfl_view_contiguous(&x1->local), is_solver = b->rows.my_coord == solver;
    struct tfl_view slice = is_contiguous
                                ? x1->local
                                : tfl_allocate_step_array(step.graph, b, x1->rows, x1->cols).local;
    struct tfl_array on_solver = {tfl_axis_at(b1.rows, slice.rows, solver), b1.cols,
                                  tfl_view_rows(slice, tfl_span(0, is_solver ? slice.rows : 0)),
                                  b->grid};
    step = tfl_with_activity(step, TFL_ACTIVITY_TRSM);
    if (tfl_view_empty(&e->permutation.swaps.pivots))
        tfl_redistribute(step, &on_solver, &b1);
    else
        tfl_gather_pivot_rows(tfl_with_activity(step, TFL_ACTIVITY_LASWP), &e->permutation, b,
                              solver, slice);
    tfl_submit_trsm(step,
                    &(struct tfl_trsm_job){.t = e->t11, .b = on_solver.local, .shape = e->shape});

    step = tfl_with_activity(step, TFL_ACTIVITY_ROW_BROADCAST);
    tfl_broadcast(step, tfl_get_process_column(b), solver, slice);
    if (!is_contiguous)
        tfl_submit_lacpy(step, x1->local, slice);
}

/* X1 = T11^-1 P B1. Returns this rank's copy. */
static struct tfl_view solve_in_slices(struct tfl_step step, const struct tfl_elimination *e,
                                       const struct tfl_array *b)
{
    constexpr int64_t min_slice_cols = 64;
    constexpr int64_t multiple = 16;
    struct tfl_array b1 = tfl_array_rows(*b, e->b1_rows);
    struct tfl_array x1 = tfl_allocate_step_array(
        step.graph, b, tfl_axis_replicated(b1.rows, b1.rows.length), b->cols);
    int proc_count = b->rows.proc_count;
    int64_t cols = b->local.cols;
    int64_t width = tfl_round_up(tfl_max(tfl_ceil_div(cols, proc_count), min_slice_cols), multiple);
    step.avoids_forwarding = tfl_should_avoid_forwarding(proc_count, tfl_ceil_div(cols, width));
    int first_solver = tfl_choose_root_coord(&b1.rows, step.index);
    for (int64_t i = 0; i * width < cols; i++) {
        struct tfl_range slice = tfl_get_block_range(i * width, width, cols);
        struct tfl_array b_slice = tfl_array_local_cols(*b, slice),
                         x_slice = tfl_array_local_cols(x1, slice);
        solve_slice(step, e, (int)((first_solver + i) % proc_count), &b_slice, &x_slice);
    }
    tfl_submit_distributed_laswp(tfl_with_activity(step, TFL_ACTIVITY_LASWP), &e->permutation, b);
    return x1.local;
}

/* X1^T as an operand for GEMM. */
static struct tfl_operand submit_operand(struct tfl_step step, const struct tfl_elimination *e,
                                         struct tfl_view x1)
{
    struct tfl_view source = tfl_view_transpose(x1);
    if (e->minus_t21.whole.pack_mode != TFL_PACK_BOTH)
        return tfl_enable_replicas(step.graph, tfl_tile_operand(source, tfl_real(1), x1.cols))
            .whole;
    struct tfl_tiled_operand operand =
        tfl_allocate_packed_tile(step.graph, x1.type, e->b.cols.dim, x1.cols, x1.rows);
    tfl_submit_pack(step, operand.whole.view, operand.packing, tfl_real(1), source);
    return operand.whole;
}

/* B1 = X1 and B2 -= T21 X1, in the local columns `block`. */
static void update_block(struct tfl_step step, enum tfl_priority priority,
                         struct tfl_elimination *e, struct tfl_range block, struct tfl_view x1)
{
    struct tfl_graph *graph = step.graph;
    struct tfl_tiled_operand minus_t21 =
        priority == TFL_PRIORITY_TRAILING
            ? e->minus_t21
            : tfl_retile_operand(e->minus_t21, e->lookahead_tile_rows);
    struct tfl_range b2_rows = tfl_axis_local(&e->b.rows, e->b2_rows);
    int64_t origin = graph->tile ? tfl_get_tile_origin(graph, &e->b.cols) : -block.begin;
    int64_t tile_cols = graph->tile ? e->tile_cols
                        : tfl_is_bulk_synchronous(graph)
                            ? tfl_length(block)
                            : tfl_choose_even_block(tfl_length(block), e->tile_cols, 24);
    for (struct tfl_range tile = {.end = block.begin}; tile.end < block.end; e->tile_col_count++) {
        tile = tfl_get_aligned_range(tile.end, tile_cols, origin, block.end);
        step = tfl_with_activity(tfl_with_tile_col(step, e->tile_col_count),
                                 TFL_ACTIVITY_ROW_BROADCAST);
        struct tfl_view x =
            tfl_view_cols(x1, tfl_span(tile.begin - block.begin, tile.end - block.begin));
        struct tfl_operand operand = submit_operand(step, e, x);
        struct tfl_step update = tfl_with_priority(step, priority);
        tfl_submit_gemm_column(tfl_with_activity(update, TFL_ACTIVITY_GEMM),
                               tfl_view_part(e->b.local, b2_rows, tile), &minus_t21, operand,
                               tfl_real(1));
        if (tfl_is_bulk_synchronous(graph))
            continue;
        struct tfl_array b1 = tfl_array_rows(tfl_array_local_cols(e->b, tile), e->b1_rows);
        struct tfl_array copy = {tfl_axis_replicated(b1.rows, x.rows), b1.cols, x, b1.grid};
        tfl_redistribute(step, &b1, &copy);
    }
}

/* Blocks end at the multiples of `width` in the rank's array. */
struct block_grid {
    int64_t width, origin;
};

/* A step's blocks lie within those of the previous step, and so wait for only one of them. */
static struct block_grid choose_blocks(const struct tfl_graph *graph, enum tfl_priority priority,
                                       const struct tfl_elimination *e, struct tfl_range cols)
{
    constexpr int64_t min_width = 192;
    bool is_trailing = priority == TFL_PRIORITY_TRAILING;
    if (tfl_is_bulk_synchronous(graph) && graph->tile)
        return (struct block_grid){e->tile_cols, tfl_get_tile_origin(graph, &e->b.cols)};
    if (tfl_is_bulk_synchronous(graph) && is_trailing)
        return (struct block_grid){e->tile_cols, -cols.begin};
    int64_t width = graph->tile ? tfl_round_up(min_width, graph->tile) : min_width;
    if (!is_trailing || tfl_length(cols) < 2 * width)
        return (struct block_grid){tfl_length(cols), -cols.begin};
    while (4 * width <= tfl_length(cols))
        width *= 2;
    return (struct block_grid){width, tfl_count_preceding(&e->b.cols)};
}

static tfl_status run_nothing(const struct tfl_task *, void *)
{
    return TFL_OK;
}

/* Every exchange of rows reads the plan. */
void tfl_delay_elimination(struct tfl_step step, const struct tfl_elimination *e,
                           struct tfl_view awaited)
{
    static const struct tfl_codelet codelet = {
        .name = "await panel", .modes = {TFL_WRITE, TFL_READ}, .run = run_nothing};
    step = tfl_with_activity(tfl_with_priority(step, TFL_PRIORITY_LOOKAHEAD), TFL_ACTIVITY_LASWP);
    if (!tfl_view_empty(&e->permutation.pivot_row_plan))
        tfl_submit(step, &(struct tfl_task){.codelet = &codelet,
                                            .views = {e->permutation.pivot_row_plan, awaited}});
}

void tfl_eliminate_distributed(struct tfl_step step, enum tfl_priority priority,
                               struct tfl_elimination *e, struct tfl_range cols)
{
    struct tfl_graph *graph = step.graph;
    bool is_trailing = priority == TFL_PRIORITY_TRAILING;
    struct block_grid blocks = choose_blocks(graph, priority, e, cols);
    /* Other ranks wait for this one's part in a solve. */
    step = tfl_with_priority(step, is_trailing ? TFL_PRIORITY_LOOKAHEAD : TFL_PRIORITY_CRITICAL);
    for (struct tfl_range block = {.end = cols.begin}; block.end < cols.end;) {
        block = tfl_get_aligned_range(block.end, blocks.width, blocks.origin, cols.end);
        struct tfl_array b = tfl_array_local_cols(e->b, block);
        step = tfl_with_tile_col(step, e->tile_col_count);
        tfl_set_workspace_reuse(
            graph, is_trailing && tfl_is_bulk_synchronous(graph) ? TFL_REUSE_TILE : TFL_REUSE_NONE);
        struct tfl_view x1 =
            (tfl_is_bulk_synchronous(graph) ? solve_on_root : solve_in_slices)(step, e, &b);
        update_block(step, priority, e, block, x1);
    }
    tfl_set_workspace_reuse(graph, TFL_REUSE_NONE);
}
