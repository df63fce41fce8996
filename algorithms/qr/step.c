#include "algorithms/qr/step.h"

#include "algorithms/block_sizes.h"
#include "dist/comm/gather.h"

struct tfl_array tfl_get_row_block(struct tfl_array array, struct tfl_row_block block)
{
    array.local = tfl_view_rows(
        array.local, block.proc_row == array.rows.my_coord ? block.rows : tfl_span(0, 0));
    array.rows = tfl_axis_at(array.rows, tfl_length(block.rows), block.proc_row);
    return array;
}

static struct tfl_step get_task_step(const struct tfl_qr_step *step, enum tfl_priority priority)
{
    return tfl_with_tile_col(
        tfl_with_tile_row(tfl_with_priority(step->base, priority), step->elimination_count),
        step->update_count);
}

struct tfl_qr_step tfl_begin_qr_step(struct tfl_graph *graph, enum tfl_phase phase, int64_t index,
                                     struct tfl_qr_block_sizes sizes, int64_t mean_row_count)
{
    return (struct tfl_qr_step){
        .base = tfl_with_priority(tfl_begin_step(graph, phase, index), TFL_PRIORITY_CRITICAL),
        .sizes = sizes,
        .mean_row_count = mean_row_count};
}

/* Returns the step of the tasks that compute the transform. */
static struct tfl_step begin_transform(struct tfl_qr_step *step)
{
    tfl_set_workspace_reuse(step->base.graph, TFL_REUSE_TILE);
    step->update_count = 0;
    return get_task_step(step, TFL_PRIORITY_CRITICAL);
}

/* Workspace is freed when a step ends, and a very tall matrix may have only one. So a step that has
 * no other workspace ends and starts again whenever its rotations have taken much memory. */
void tfl_release_transform(struct tfl_qr_step *step, const struct tfl_qr_transform *g)
{
    constexpr int64_t MAX_BYTES = 16 << 20;
    constexpr int64_t MIN_COUNT = 64; /* of transforms in flight, to keep the workers busy */
    tfl_set_workspace_reuse(step->base.graph, TFL_REUSE_NONE);
    step->elimination_count++;
    step->workspace_count++;
    step->workspace_bytes += tfl_view_bytes(&g->rotations.buffer);
    if (step->has_gathered_copy || step->workspace_bytes < MAX_BYTES ||
        step->workspace_count < MIN_COUNT)
        return;
    tfl_restart_step(step->base);
    step->workspace_bytes = step->workspace_count = 0;
}

/* Broadcasts the tangents along their process row, where they are half the size of the rotations.
 * Returns those that this rank needs: none, if it has no columns to update. */
static struct tfl_view broadcast_tangents(const struct tfl_qr_step *step,
                                          const struct tfl_array *tile)
{
    struct tfl_view tangents =
        tfl_replicate_cols(get_task_step(step, TFL_PRIORITY_CRITICAL), tile).local;
    int64_t col_count = step->lookahead.tiles.local.cols + step->trailing.tiles.local.cols +
                        step->rhs.tiles.local.cols;
    return col_count > 0 ? tangents : (struct tfl_view){};
}

static struct tfl_rotations submit_elimination(const struct tfl_qr_step *step,
                                               enum tfl_givens_kernel kernel,
                                               struct tfl_view triangle, struct tfl_view tile)
{
    struct tfl_step critical = get_task_step(step, TFL_PRIORITY_CRITICAL);
    switch (kernel) {
    case TFL_GIVENS_GEQRT: /* G A_i = [R_i; 0] */
        return tfl_submit_givens_geqrt(critical, tile, step->sizes.max_chain_length);
    case TFL_GIVENS_TSQRT: /* G [R_i; A_j] = [R_i'; 0] */
        return tfl_submit_givens_tsqrt(critical, triangle, tile);
    default: /* G [R_i; R_j] = [R_i'; 0] */
        return tfl_submit_givens_ttqrt(critical, triangle, tile);
    }
}

/* A tile of another process row is sent to the triangle's, and back. */
struct tfl_qr_transform tfl_eliminate_tile(struct tfl_qr_step *step,
                                           struct tfl_qr_elimination elimination)
{
    struct tfl_step critical = begin_transform(step);
    struct tfl_qr_transform g = {.elimination = elimination};
    struct tfl_array triangle = tfl_get_row_block(step->panel.triangles, elimination.triangle);
    struct tfl_array tile = tfl_get_row_block(step->panel.tiles, elimination.tile);
    struct tfl_array gathered = tfl_gather_rows(critical, &tile, elimination.triangle.proc_row);
    bool is_root = !tfl_view_empty(&gathered.local);
    if (is_root)
        g.rotations = submit_elimination(step, elimination.kernel, triangle.local, gathered.local);
    struct tfl_view tangents = broadcast_tangents(step, &gathered);
    if (!is_root && !tfl_view_empty(&tangents))
        g.rotations = tfl_submit_givens_recall(critical, elimination.kernel, tangents,
                                               step->sizes.max_chain_length);
    tfl_scatter(critical, &tile, &gathered);
    return g;
}

static struct tfl_step begin_domain(struct tfl_qr_step *step)
{
    step->update_count = 0;
    struct tfl_step domain = get_task_step(step, TFL_PRIORITY_TRAILING);
    step->elimination_count++;
    return domain;
}

static struct tfl_view get_domain(const struct tfl_qr_columns *columns, struct tfl_row_block domain)
{
    return columns->tiles.local.cols > 0 ? tfl_view_rows(columns->tiles.local, domain.rows)
                                         : (struct tfl_view){};
}

void tfl_eliminate_and_update_domain(struct tfl_qr_step *step, struct tfl_row_block domain)
{
    tfl_submit_givens_geqrt_and_apply(begin_domain(step), get_domain(&step->panel, domain),
                                      get_domain(&step->updated, domain),
                                      get_domain(&step->rhs, domain), step->sizes.max_chain_length);
}

void tfl_recall_and_apply_domain(struct tfl_qr_step *step, tfl_op op, struct tfl_row_block domain)
{
    if (step->rhs.tiles.local.cols > 0)
        tfl_submit_givens_recall_and_apply(begin_domain(step), op, get_domain(&step->panel, domain),
                                           get_domain(&step->rhs, domain),
                                           step->sizes.max_chain_length);
}

struct tfl_qr_transform tfl_recall_transform(struct tfl_qr_step *step,
                                             struct tfl_qr_elimination elimination)
{
    struct tfl_step critical = begin_transform(step);
    struct tfl_qr_transform g = {.elimination = elimination};
    struct tfl_array tile = tfl_get_row_block(step->panel.tiles, elimination.tile);
    struct tfl_array gathered = tfl_gather_rows(critical, &tile, elimination.triangle.proc_row);
    struct tfl_view tangents = broadcast_tangents(step, &gathered);
    if (!tfl_view_empty(&tangents))
        g.rotations = tfl_submit_givens_recall(critical, elimination.kernel, tangents,
                                               step->sizes.max_chain_length);
    return g;
}

/* Both ends of a message get the same result. */
static int64_t choose_tile_cols(const struct tfl_qr_step *step, enum tfl_priority priority,
                                struct tfl_qr_elimination elimination, const struct tfl_view *tiles)
{
    if (priority == TFL_PRIORITY_LOOKAHEAD && !step->base.graph->tile && !step->sizes.fuses_domains)
        return tiles->cols;
    int64_t width = step->panel.tiles.cols.length;
    struct tfl_qr_update update = {tiles->type, step->mean_row_count, tiles->cols, width,
                                   tfl_max(step->sizes.min_domain_count, 1)};
    int64_t row_count = elimination.kernel == TFL_GIVENS_TTQRT ? width / 2 : step->sizes.tile_rows;
    return tfl_choose_qr_tile_cols(step->base.graph, update, row_count * width);
}

void tfl_apply_transform(struct tfl_qr_step *step, enum tfl_priority priority, tfl_op op,
                         const struct tfl_qr_transform *g, const struct tfl_qr_columns *columns)
{
    struct tfl_graph *graph = step->base.graph;
    int64_t col_count = columns->tiles.local.cols;
    if (col_count == 0)
        return;
    struct tfl_array triangles = tfl_get_row_block(columns->triangles, g->elimination.triangle);
    struct tfl_array tiles = tfl_get_row_block(columns->tiles, g->elimination.tile);
    int64_t tile_cols = choose_tile_cols(step, priority, g->elimination, &tiles.local);
    int64_t origin = tfl_get_tile_origin(graph, &tiles.cols);
    for (struct tfl_range cols = {}; cols.end < col_count;) {
        cols = tfl_get_aligned_range(cols.end, tile_cols, origin, col_count);
        step->update_count++;
        struct tfl_step update = get_task_step(step, priority);
        struct tfl_array tile = tfl_array_local_cols(tiles, cols);
        struct tfl_array gathered =
            tfl_gather_rows(update, &tile, g->elimination.triangle.proc_row);
        if (gathered.local.rows > 0)
            tfl_submit_givens_apply(update, op, &g->rotations, tfl_view_cols(triangles.local, cols),
                                    gathered.local);
        tfl_scatter(update, &tile, &gathered);
    }
}
