#include "algorithms/blas/block_sizes.h"

#include <math.h>

constexpr int64_t MAX_TILE_ROWS = 4096;
/* Below this, more tasks cost more than their load balance gains. */
constexpr double SHORT_TASK_FLOPS = 4e7;
/* Packing A pays once a result has this many rows and columns of reals. Packing B too, for BLIS,
 * pays from this many elements, in double precision: in single its kernel is the slower one. */
constexpr int64_t MIN_SIZE_TO_PACK_A = 400;
constexpr int64_t MIN_SIZE_TO_PACK_BOTH = 1500;

/* ---- Tiles ---- */

struct tfl_packing tfl_get_packing(const struct tfl_graph *graph, enum tfl_pack_mode mode,
                                   tfl_type type, bool for_rows)
{
    if (mode == TFL_PACK_BOTH)
        return tfl_packing(graph->options->isa, type, for_rows);
    return (struct tfl_packing){for_rows ? tfl_kernels(graph->options->isa, type)->strip_rows : 2,
                                TFL_WHOLE_ELEMENTS};
}

/* Packing an operand pays when many rows or columns of the other one use it. */
enum tfl_pack_mode tfl_choose_pack_mode(const struct tfl_array *c, int64_t k)
{
    int64_t size = tfl_min(tfl_get_mean_local_size(&c->rows), tfl_get_mean_local_size(&c->cols));
    /* What goes to other ranks must be copied anyway. */
    int64_t min_size = c->grid ? TFL_MIN_PACKED_SIZE
                               : tfl_convert_reals_to_elements(c->local.type, MIN_SIZE_TO_PACK_A);
    if (k < 4)
        return TFL_PACK_NONE;
    if (!tfl_is_single(c->local.type) &&
        size >= (c->local.transposed ? MIN_SIZE_TO_PACK_BOTH * 2 / 3 : MIN_SIZE_TO_PACK_BOTH))
        return TFL_PACK_BOTH;
    return size >= min_size && !c->local.transposed ? TFL_PACK_A : TFL_PACK_NONE;
}

/* Cuts one dimension of C into about `tile_count` tiles, of whole register tiles. */
static int64_t choose_tile_side(const struct tfl_graph *graph, tfl_type type, bool of_stored_rows,
                                enum tfl_pack_mode mode, int64_t length, int64_t tile_count,
                                int64_t max_side)
{
    int64_t multiple =
        !mode && of_stored_rows ? 16 : tfl_get_packing(graph, mode, type, of_stored_rows).width;
    int64_t side = tfl_min(tfl_max(tfl_ceil_div(length, tile_count), TFL_MIN_TILE), max_side);
    return tfl_choose_even_block(length, side, multiple);
}

/* With many workers, full columns would be thin: each task would stream all of the packed A, and
 * the look-ahead columns and the packing, which share the cut of the rows, would be serial. */
static struct tfl_tiling compute_square_tiling(const struct tfl_graph *graph,
                                               const struct tfl_array *c, int64_t k,
                                               enum tfl_pack_mode mode)
{
    constexpr double tiles_per_worker = 10;
    constexpr double aspect_ratio = 3; /* rows to columns */
    tfl_type type = c->local.type;
    double m = (double)tfl_max(tfl_get_mean_local_size(&c->rows), 1);
    double n = (double)tfl_max(tfl_get_mean_local_size(&c->cols), 1);
    /* For each element of C. With few columns, reading A takes the time. */
    double work = tfl_estimate_work(type, tfl_flops(type, (double)k), (double)k / fmin(m, n));
    double area =
        m * n /
        fmin(tiles_per_worker * graph->workers, (double)tfl_get_max_task_count(m * n * work));
    int64_t max_cols = tfl_scale_to_l2(graph, TFL_MAX_TILE_COLS);
    double width = fmin(fmax(sqrt(area / aspect_ratio), area / m), (double)max_cols);
    double height = fmin(area / fmin(width, n), MAX_TILE_ROWS);
    bool is_transposed = c->local.transposed;
    return (struct tfl_tiling){
        choose_tile_side(graph, type, !is_transposed, mode, c->local.rows, 1,
                         llround(ceil(height))),
        choose_tile_side(graph, type, is_transposed, mode, c->local.cols, 1, llround(ceil(width))),
        mode};
}

/* Columns are cut first: a column of tiles shares one LASWP, TRSM and packed operand. */
struct tfl_tiling tfl_compute_tiling(const struct tfl_graph *graph, const struct tfl_array *c,
                                     int64_t k, enum tfl_pack_mode mode)
{
    tfl_type type = c->local.type;
    int64_t m = tfl_get_mean_local_size(&c->rows), n = tfl_get_mean_local_size(&c->cols);
    if (graph->tile) {
        bool is_thin = tfl_min(graph->tile, tfl_min(m, n)) < TFL_MIN_PACKED_SIZE;
        return (struct tfl_tiling){graph->tile, graph->tile,
                                   is_thin ? TFL_PACK_NONE : TFL_PACK_BOTH};
    }
    if (graph->workers >= TFL_MANY_WORKERS)
        return compute_square_tiling(graph, c, k, mode);
    /* Messages are polled between tasks, so one worker needs several tasks too. */
    int64_t task_count = c->grid ? graph->workers + 1 : graph->workers;
    if (task_count == 1 && mode != TFL_PACK_BOTH)
        return (struct tfl_tiling){tfl_max(m, 1), tfl_max(n, 1), mode};
    double flops = tfl_flops(type, (double)m * (double)n * (double)k);
    if (task_count > 1 && flops > 2 * SHORT_TASK_FLOPS * (double)task_count)
        task_count *= 2;
    bool is_transposed = c->local.transposed;
    int64_t cols = choose_tile_side(graph, type, is_transposed, mode, c->local.cols, task_count,
                                    tfl_scale_to_l2(graph, TFL_MAX_TILE_COLS));
    task_count = tfl_ceil_div(task_count, tfl_max(tfl_ceil_div(n, TFL_MIN_TILE), 1));
    int64_t rows = choose_tile_side(graph, type, !is_transposed, mode, c->local.rows, task_count,
                                    MAX_TILE_ROWS);
    return (struct tfl_tiling){rows, cols, mode};
}

int64_t tfl_choose_lookahead_tile_rows(const struct tfl_graph *graph, const struct tfl_array *c,
                                       int64_t lookahead_cols, int64_t k, struct tfl_tiling tiling)
{
    if (!tfl_should_split_critical_tasks(graph) || lookahead_cols == 0)
        return tiling.rows;
    tfl_type type = c->local.type;
    double flops = tfl_flops(type, (double)c->local.rows * (double)lookahead_cols * (double)k);
    int64_t task_count = tfl_choose_critical_task_count(graph, tfl_estimate_work(type, flops, 0));
    return choose_tile_side(graph, type, !c->local.transposed, tiling.pack_mode, c->local.rows,
                            task_count, tiling.rows);
}

int64_t tfl_choose_trsm_task_cols(const struct tfl_graph *graph, const struct tfl_view *b,
                                  int64_t order)
{
    if (!tfl_should_split_critical_tasks(graph))
        return graph->tile ? graph->tile : b->cols;
    /* Twice the solve's multiply-adds, as the weight that it has beside the swaps. */
    double element_count = (double)order * (double)b->cols;
    double work = tfl_estimate_work(b->type, tfl_flops(b->type, element_count * (double)order), 0);
    int64_t task_count =
        tfl_choose_critical_task_count(graph, work + TFL_SWAP_WORK * element_count);
    return tfl_round_up(tfl_ceil_div(b->cols, task_count), TFL_TRSM_STRIP_COLS);
}

/* Swaps in long columns wait for memory, and the solve that follows them does not. */
bool tfl_should_swap_separately(const struct tfl_graph *graph, const struct tfl_view *b)
{
    constexpr int64_t max_fused_rows = 1024;
    return tfl_should_split_critical_tasks(graph) && b->rows > max_fused_rows;
}

/* ---- GEMM ---- */

bool tfl_gemm_should_use_tasks(const struct tfl_array *c, int64_t k)
{
    tfl_type type = c->local.type;
    double area = tfl_get_element_count(c);
    double element_count = area + (double)k * (double)(c->rows.length + c->cols.length);
    return tfl_estimate_work(type, tfl_flops(type, area * (double)k), element_count) >
           TFL_MIN_INDEPENDENT_WORK;
}

int64_t tfl_choose_gemm_panel_width(const struct tfl_graph *graph, const struct tfl_array *c,
                                    int64_t k)
{
    if (graph->panel)
        return graph->panel;
    if (!c->grid && !tfl_choose_pack_mode(c, k))
        return k;
    int64_t max_width = tfl_convert_reals_to_elements(c->local.type, tfl_scale_to_l2(graph, 384));
    return tfl_choose_even_block(k, max_width, 1);
}

/* ---- TRSM ---- */

bool tfl_trsm_should_use_tasks(const struct tfl_array *b)
{
    tfl_type type = b->local.type;
    double m = (double)b->rows.length;
    double flops = tfl_flops(type, tfl_get_element_count(b) * m / 2);
    return tfl_estimate_work(type, flops, m * m / 4) >
           (b->cols.length > TFL_MIN_TILE ? TFL_MIN_INDEPENDENT_WORK : TFL_MIN_DEPENDENT_WORK);
}

/* The solve for a few columns is one task, during which the other workers wait. */
static int64_t get_max_trsm_panel_width(const struct tfl_graph *graph, const struct tfl_array *b)
{
    if (b->cols.length < TFL_MIN_PACKED_SIZE && !b->grid)
        return 128;
    /* Only a large B is short of memory bandwidth. */
    int64_t reals = tfl_max(b->rows.length / 8, tfl_scale_to_l2(graph, 256));
    return tfl_convert_reals_to_elements(b->local.type,
                                         tfl_min(reals, tfl_get_max_panel_reals(graph)));
}

int64_t tfl_choose_trsm_panel_width(const struct tfl_graph *graph, const struct tfl_array *b,
                                    bool skips_zeros)
{
    if (graph->panel)
        return graph->panel;
    int64_t m = b->rows.length;
    int64_t max_width = get_max_trsm_panel_width(graph, b);
    /* Zeros inside a step's own block are not skipped. */
    if (skips_zeros)
        max_width = tfl_min(max_width, tfl_max(m / 6, 32));
    /* As in LU, a panel need not be gathered if it is one distribution block. */
    if (b->grid && !b->rows.offsets && b->rows.block <= max_width && 2 * b->rows.block >= max_width)
        return b->rows.block;
    return tfl_choose_even_block(m, max_width, 16);
}

bool tfl_is_thin_substitution(const struct tfl_array *b)
{
    constexpr int64_t max_nrhs = 8;
    return !b->grid && b->cols.length <= max_nrhs;
}

struct tfl_thin_tiling tfl_choose_thin_tiling(const struct tfl_graph *graph,
                                              const struct tfl_view *t, int64_t nrhs)
{
    /* What a core reads in the time that it takes to submit a task. */
    constexpr double bytes_per_submission = 25e3;
    constexpr int64_t min_width = 128;
    int64_t m = tfl_max(t->rows, 1);
    /* Steps serve only to parallelize one column's work: its kernel takes any order. That is the
     * faster kernel, so they need enough bytes of T and other workers. */
    constexpr double min_parallel_bytes = 34e6;
    if (nrhs == 1 && !graph->panel &&
        (double)tfl_view_bytes(t) * (graph->workers - 1) < min_parallel_bytes)
        return (struct tfl_thin_tiling){m, m};
    int64_t length = graph->tile ? graph->tile : tfl_max(m / (graph->workers + 1), 1);
    /* The critical path reads 1.5 m width elements, while m^2 / (2 width length) tasks are
     * submitted. Those times are equal for this width^2 length, where length >= width. */
    double volume = (double)m * bytes_per_submission / (3 * (double)tfl_type_size(t->type));
    int64_t balanced = llround(fmin(cbrt(volume), sqrt(volume / (double)length)));
    int64_t width = graph->panel ? graph->panel : tfl_round_up(tfl_max(balanced, min_width), 16);
    return (struct tfl_thin_tiling){width, tfl_max(length / width, 1) * width};
}

/* ---- A stationary A ---- */

bool tfl_prefers_stationary_a(const struct tfl_array *c)
{
    return c->grid && c->cols.length <= 8;
}

/* A triangle that is one distribution block need not be gathered, but each step costs messages. */
int64_t tfl_choose_stationary_panel_width(const struct tfl_graph *graph, const struct tfl_array *t)
{
    constexpr int64_t min_block = 64;
    constexpr int64_t max_block = 512;
    constexpr int64_t gathered_width = 128;
    if (graph->panel)
        return graph->panel;
    int64_t block = t->rows.proc_count > 1 ? t->rows.block : t->cols.block;
    return block >= min_block && block <= max_block ? block : gathered_width;
}

int64_t tfl_choose_stationary_tile_rows(const struct tfl_graph *graph, const struct tfl_view *a)
{
    if (graph->tile)
        return graph->tile;
    return tfl_round_up(tfl_max(tfl_ceil_div(a->rows, graph->workers), 256), 32);
}
