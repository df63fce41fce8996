#include "algorithms/blas/update.h"

#include "dist/comm/gather.h"

int64_t tfl_count_tiles(const struct tfl_tiled_operand *operand)
{
    int64_t size = operand->whole.size;
    return size > 0 ? tfl_ceil_div(operand->offset + size, operand->tile) : 0;
}

struct tfl_range tfl_get_tile_range(const struct tfl_tiled_operand *operand, int64_t index)
{
    return tfl_get_aligned_range(tfl_max(index * operand->tile - operand->offset, 0), operand->tile,
                                 operand->offset, operand->whole.size);
}

/* Each tile starts a micropanel, so that any tile size works with any micro-kernel. */
static int64_t get_padded_size(const struct tfl_tiled_operand *operand, int64_t size)
{
    int64_t width = operand->packing.width, first = tfl_min(size, operand->tile - operand->offset);
    int64_t rest = size - first;
    return tfl_round_up(first, width) + rest / operand->tile * tfl_round_up(operand->tile, width) +
           tfl_round_up(rest % operand->tile, width);
}

struct tfl_operand tfl_get_operand_tile(const struct tfl_tiled_operand *operand, int64_t index)
{
    struct tfl_operand tile = operand->whole;
    struct tfl_range range = tfl_get_tile_range(operand, index);
    tile.size = tfl_length(range);
    tile.view = tile.pack_mode
                    ? tfl_view_cols(tile.view, tfl_span(get_padded_size(operand, range.begin),
                                                        get_padded_size(operand, range.end)))
                    : tfl_view_rows(tile.view, range);
    if (tile.replicas)
        tile.replicas += index * operand->replicas_per_tile;
    return tile;
}

struct tfl_tiled_operand tfl_enable_replicas(struct tfl_graph *graph,
                                             struct tfl_tiled_operand operand)
{
    operand.whole.replicas = tfl_allocate_replica_tables(graph, tfl_count_tiles(&operand));
    operand.replicas_per_tile = tfl_get_replica_count(&graph->placement);
    return operand;
}

static struct tfl_tiled_operand allocate_packed(struct tfl_graph *graph, enum tfl_pack_mode mode,
                                                tfl_type type, enum tfl_dim dim, int64_t size,
                                                int64_t k, int64_t tile, int64_t offset)
{
    struct tfl_tiled_operand operand = {
        .whole = {.size = size, .k = k, .alpha = tfl_real(1), .pack_mode = mode},
        .packing = tfl_get_packing(graph, mode, type, dim == TFL_DIM_ROWS),
        .tile = tile,
        .offset = offset};
    operand.whole.view =
        tfl_allocate_workspace(graph, TFL_FOR_STEP, type, k * tfl_packing_growth(operand.packing),
                               get_padded_size(&operand, size));
    return tfl_enable_replicas(graph, operand);
}

struct tfl_tiled_operand tfl_allocate_packed_tile(struct tfl_graph *graph, tfl_type type,
                                                  enum tfl_dim dim, int64_t size, int64_t k)
{
    return allocate_packed(graph, TFL_PACK_BOTH, type, dim, size, k, size, 0);
}

struct tfl_tiled_operand tfl_allocate_packed_rows(struct tfl_graph *graph, const struct tfl_view *c,
                                                  int64_t k, struct tfl_tiling tiling)
{
    return allocate_packed(graph, tiling.pack_mode, c->type, TFL_DIM_ROWS, c->rows, k, tiling.rows,
                           0);
}

struct tfl_view tfl_allocate_transposed_operand(struct tfl_graph *graph, tfl_type type,
                                                int64_t size, int64_t k)
{
    struct tfl_view workspace =
        tfl_allocate_workspace(graph, TFL_FOR_STEP, type, tfl_choose_ld(type, k), size);
    return tfl_view_transpose(tfl_view_rows(workspace, tfl_span(0, k)));
}

/* The process column of C that gathers the source, packs it and broadcasts it. */
static int choose_packing_root(const struct tfl_array *source, const struct tfl_array *c,
                               int64_t rotation)
{
    bool is_same_dimension =
        source->cols.dim == c->cols.dim && source->cols.proc_count == c->cols.proc_count;
    bool prefers_source = is_same_dimension && !tfl_axis_has_one_owner(&c->cols);
    return tfl_choose_root_coord(prefers_source ? &source->cols : &c->cols, rotation);
}

struct tfl_tiled_operand tfl_pack_and_broadcast(struct tfl_step step,
                                                const struct tfl_array *source, tfl_scalar alpha,
                                                const struct tfl_array *c, int64_t tile,
                                                enum tfl_pack_mode mode)
{
    int64_t k = source->cols.length;
    bool needs_gather = c->grid && !source->cols.is_replicated;
    bool needs_broadcast = needs_gather && !tfl_axis_has_one_owner(&c->cols);
    int root = needs_gather ? choose_packing_root(source, c, step.index) : c->cols.my_coord;
    struct tfl_array gathered =
        needs_gather ? tfl_gather(step, source, c->rows, tfl_axis_at(c->cols, k, root)) : *source;
    int64_t offset = tfl_get_tile_origin(step.graph, &c->rows) % tile;
    if (!mode || (!needs_broadcast && c->local.cols == 0)) {
        struct tfl_tiled_operand unpacked = tfl_tile_operand(
            needs_broadcast ? tfl_replicate_cols(step, &gathered).local : gathered.local, alpha,
            tile);
        unpacked.offset = offset;
        return tfl_enable_replicas(step.graph, unpacked);
    }

    struct tfl_tiled_operand operand = allocate_packed(step.graph, mode, c->local.type, c->rows.dim,
                                                       c->local.rows, k, tile, offset);
    /* With a broadcast for each tile, more workers would mean more messages. */
    bool is_per_tile = tfl_is_bulk_synchronous(step.graph);
    for (int64_t i = 0; i < tfl_count_tiles(&operand); i++) {
        struct tfl_view buffer = tfl_get_operand_tile(&operand, i).view;
        step = tfl_with_tile_row(step, i);
        if (c->cols.my_coord == root)
            tfl_submit_pack(step, buffer, operand.packing, alpha,
                            tfl_view_rows(gathered.local, tfl_get_tile_range(&operand, i)));
        if (needs_broadcast && is_per_tile)
            tfl_broadcast(step, tfl_get_process_row(c), root, buffer);
    }
    if (needs_broadcast && !is_per_tile)
        tfl_broadcast(tfl_with_tile_row(step, 0), tfl_get_process_row(c), root, operand.whole.view);
    return operand;
}

struct tfl_tiled_operand tfl_broadcast_for_cols(struct tfl_step step,
                                                const struct tfl_array *source,
                                                const struct tfl_array *c, int64_t tile,
                                                enum tfl_pack_mode mode)
{
    struct tfl_tiled_operand operand = tfl_pack_and_broadcast(
        step, source, tfl_real(1), c, tile, mode == TFL_PACK_BOTH ? mode : TFL_PACK_NONE);
    struct tfl_view b = operand.whole.view;
    if (mode != TFL_PACK_A || b.transposed || c->local.cols == 0)
        return operand;
    /* Read across its stored columns, each term would take cache lines and a page of its own. */
    operand.whole.view = tfl_allocate_transposed_operand(step.graph, b.type, b.rows, b.cols);
    for (int64_t i = 0; i < tfl_count_tiles(&operand); i++)
        tfl_submit_lacpy(step, tfl_get_operand_tile(&operand, i).view,
                         tfl_view_rows(b, tfl_get_tile_range(&operand, i)));
    return operand;
}

struct tfl_step tfl_with_operand_tile(struct tfl_step step, const struct tfl_tiled_operand *a,
                                      int64_t index)
{
    if (tfl_has_row_bands(step.graph) && step.attributes.priority == TFL_PRIORITY_TRAILING &&
        tfl_count_tiles(a) > 1)
        step = tfl_with_preferred_worker(step, tfl_get_tile_range(a, index),
                                         tfl_span(0, a->whole.size));
    return tfl_with_tile_row(step, index);
}

void tfl_submit_gemm_column(struct tfl_step step, struct tfl_view c,
                            const struct tfl_tiled_operand *a, struct tfl_operand b,
                            tfl_scalar beta)
{
    for (int64_t i = 0; i < tfl_count_tiles(a) && c.rows > 0; i++)
        tfl_submit_gemm(tfl_with_operand_tile(step, a, i),
                        tfl_view_rows(c, tfl_get_tile_range(a, i)), tfl_get_operand_tile(a, i), b,
                        beta);
}

void tfl_submit_gemm_tiles(struct tfl_step step, struct tfl_view c,
                           const struct tfl_tiled_operand *a, const struct tfl_tiled_operand *b,
                           tfl_scalar beta)
{
    for (int64_t j = 0; j < tfl_count_tiles(b) && !tfl_view_empty(&c); j++)
        tfl_submit_gemm_column(tfl_with_tile_col(step, j),
                               tfl_view_cols(c, tfl_get_tile_range(b, j)), a,
                               tfl_get_operand_tile(b, j), beta);
}
