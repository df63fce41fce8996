#include "algorithms/qr/block_sizes.h"

#include "algorithms/block_sizes.h"
#include "codelets/givens.h"

#include <math.h>

/* A multiple of the columns that a kernel rotates at once, in double precision. */
constexpr int64_t MICROPANEL_COLS = 24;
constexpr int64_t MIN_DOMAIN_ROWS = 64;
/* A domain's rows, in panel widths. Its triangle costs about as much as one width more. */
constexpr int64_t MIN_DOMAIN_WIDTHS = 4;
/* A matrix of up to this many columns is one panel. */
constexpr int64_t MAX_SINGLE_PANEL_COLS = 64;
/* On sorted data, the rounding errors of a tile with several chains cancel only if it is one of
 * this many. */
constexpr int64_t MIN_TILE_COUNT = 32;
constexpr double MIN_FLOPS_FOR_TASKS = 1e7;

bool tfl_qr_should_use_tasks(const struct tfl_array *a, int64_t col_count)
{
    double rotation_count =
        (double)a->rows.length * (double)tfl_min(a->rows.length, a->cols.length);
    return tfl_flops(a->local.type, rotation_count * (double)(col_count + 64)) >
           MIN_FLOPS_FOR_TASKS;
}

static int64_t get_micropanel_cols(tfl_type type)
{
    return type == TFL_S ? 2 * MICROPANEL_COLS : MICROPANEL_COLS;
}

static double estimate_apply_work(tfl_type type, int64_t rotation_count, int64_t col_count)
{
    return tfl_estimate_work(type, tfl_flops(type, 2 * (double)rotation_count * (double)col_count),
                             0);
}

/* The columns that a step's panel counts as: generating a rotation takes as long as applying it to
 * GENERATION_COLS columns. */
static int64_t get_panel_cost(int64_t panel_width)
{
    constexpr int64_t GENERATION_COLS = 48;
    return GENERATION_COLS + panel_width / 2;
}

/* A step's sizes follow the workers that the submitting thread can supply with its tasks, so that
 * more workers than that change nothing. */
static int64_t count_useful_workers(const struct tfl_graph *graph, struct tfl_qr_update update)
{
    constexpr double OVERHEAD_MARGIN = 8;
    double work = estimate_apply_work(update.type, update.row_count * update.panel_width,
                                      update.col_count + get_panel_cost(update.panel_width));
    return tfl_min(graph->workers, tfl_max(tfl_get_max_task_count(work / OVERHEAD_MARGIN), 2));
}

/* The work of a task whose submission leaves the submitting thread mostly idle. */
static double get_min_task_work(int64_t worker_count)
{
    return 3 * TFL_TASK_OVERHEAD * (double)worker_count;
}

/* Each step passes over the trailing matrix, so many workers need wide panels to stay within the
 * memory bandwidth. */
static bool is_bandwidth_bound(const struct tfl_graph *graph)
{
    return graph->workers >= 4 * TFL_MANY_WORKERS;
}

/* The panel is on the critical path, so it is a fraction of the side of one worker's share. Workers
 * beyond one for each LENGTH_PER_WORKER rows and columns would gain nothing from a narrower one. */
static int64_t choose_panel_width(const struct tfl_graph *graph, const struct tfl_array *a,
                                  struct tfl_qr_update update)
{
    constexpr double LENGTH_PER_WORKER = 100;
    const struct tfl_options *options = graph->options;
    if (options->panel || options->tile)
        return tfl_min(options->panel ? options->panel : options->tile, TFL_GIVENS_MAX_WIDTH);
    if (a->cols.length <= MAX_SINGLE_PANEL_COLS)
        return MAX_SINGLE_PANEL_COLS;
    double length = sqrt((double)update.row_count * (double)update.col_count);
    double side = length / sqrt(fmin(graph->workers, fmax(length / LENGTH_PER_WORKER, 4)));
    double max_width = is_bandwidth_bound(graph) ? 240 : tfl_is_complex(update.type) ? 120 : 192;
    double width = fmin(fmin(side / 4, (double)update.col_count / 6), max_width);
    int64_t multiple = get_micropanel_cols(update.type);
    return tfl_max(llround(width / (double)multiple), 1) * multiple;
}

/* A pivot row gets one rounding error from each row that is rotated into it, and on sorted or
 * constant data these errors have one sign. A chain ends with the elimination of a triangle, whose
 * relative cost grows with n, so wider matrices get longer chains. */
static int64_t choose_max_chain_length(int64_t n)
{
    return tfl_max(tfl_min(tfl_max(16 * n, 256), 512), 2 * n);
}

/* A domain's panel is a sequential chain of tasks, which must be shorter than the step. */
static int64_t choose_domain_count(struct tfl_qr_update update, int64_t worker_count)
{
    double panel_cost = (double)get_panel_cost(update.panel_width);
    double count = 2 * (double)worker_count * panel_cost / ((double)update.col_count + panel_cost);
    int64_t max_count =
        update.row_count / tfl_max(MIN_DOMAIN_WIDTHS * update.panel_width, MIN_DOMAIN_ROWS);
    return tfl_max(tfl_min(tfl_min(llround(count), worker_count), max_count), 1);
}

static int64_t choose_update_cols(const struct tfl_graph *graph, struct tfl_qr_update update,
                                  int64_t worker_count)
{
    int64_t cols = tfl_ceil_div(update.col_count, tfl_ceil_div(worker_count, update.domain_count));
    return tfl_min(tfl_max(cols, TFL_MIN_TILE), tfl_scale_to_l2(graph, TFL_MAX_TILE_COLS));
}

/* A tile is tall enough for a task's minimum work, even if that is several chains. */
static int64_t choose_tile_rows(const struct tfl_graph *graph, struct tfl_qr_update update,
                                int64_t worker_count, int64_t max_chain_length)
{
    constexpr int64_t MIN_ROWS = 512;
    constexpr int64_t ROW_MULTIPLE = 128;
    if (graph->options->tile)
        return tfl_min(graph->options->tile, TFL_GIVENS_MAX_ROWS);
    int64_t cols = update.col_count > 0
                       ? tfl_min(choose_update_cols(graph, update, worker_count), update.col_count)
                       : 0;
    double row_work = estimate_apply_work(update.type, update.panel_width,
                                          tfl_max(cols, get_panel_cost(update.panel_width)));
    int64_t rows = tfl_max(
        llround(get_min_task_work(tfl_max(worker_count, TFL_MANY_WORKERS)) / row_work), MIN_ROWS);
    int64_t max_rows = tfl_max(update.row_count / MIN_TILE_COUNT, max_chain_length);
    rows = tfl_min(tfl_round_up(tfl_min(rows, max_rows), ROW_MULTIPLE), TFL_GIVENS_MAX_ROWS);
    int64_t domain_rows = tfl_ceil_div(update.row_count, update.domain_count);
    return domain_rows > rows ? tfl_choose_even_block(domain_rows, rows, 8) : rows;
}

static int64_t choose_fused_panel_width(const struct tfl_graph *graph, struct tfl_qr_update update)
{
    if (update.col_count <= MAX_SINGLE_PANEL_COLS)
        return MAX_SINGLE_PANEL_COLS;
    int64_t multiple = get_micropanel_cols(update.type);
    int64_t max_width = tfl_min(update.row_count / (2 * MIN_DOMAIN_WIDTHS * graph->workers),
                                is_bandwidth_bound(graph) ? 144 : 96);
    return tfl_choose_even_block(
        update.col_count, tfl_max(max_width / multiple * multiple, 2 * MICROPANEL_COLS), multiple);
}

/* A tall matrix has enough rows to keep the workers busy with whole domains, whose rotations then
 * never leave a core's cache. Returns false, and changes nothing, if that does not apply. */
static bool choose_fused_domains(const struct tfl_graph *graph, const struct tfl_array *a,
                                 struct tfl_qr_update update, struct tfl_qr_block_sizes *sizes)
{
    constexpr int64_t MIN_ASPECT_RATIO = 4;
    constexpr int64_t MAX_DOMAINS_PER_WORKER = 3;
    const struct tfl_options *options = graph->options;
    int64_t m = update.row_count;
    if (graph->tile || options->order != TFL_ORDER_AUTO || a->cols.proc_count > 1 ||
        m < MIN_ASPECT_RATIO * a->cols.length)
        return false;
    int64_t panel_width =
        options->panel ? sizes->panel_width : choose_fused_panel_width(graph, update);
    int64_t width = update.panel_width = tfl_max(tfl_min(panel_width, update.col_count), 1);
    update.col_count -= width;
    int64_t worker_count = count_useful_workers(graph, update);
    if (m < MIN_DOMAIN_WIDTHS * width * worker_count ||
        !tfl_can_fuse_givens_tasks(options->isa, update.type, width))
        return false;
    /* More domains than workers overlap the tree of triangles with other work. */
    int64_t per_worker =
        tfl_min(m / ((MIN_DOMAIN_WIDTHS + 1) * width * worker_count), MAX_DOMAINS_PER_WORKER);
    sizes->fuses_domains = true;
    sizes->panel_width = panel_width;
    sizes->min_domain_count = worker_count * (worker_count > 2 ? tfl_max(per_worker, 1) : 1);
    sizes->tile_rows = tfl_max(tfl_min(tfl_ceil_div(m, MIN_TILE_COUNT), tfl_max(2048, m / 1024)),
                               sizes->max_chain_length);
    return true;
}

struct tfl_qr_block_sizes tfl_choose_qr_block_sizes(const struct tfl_graph *graph,
                                                    const struct tfl_array *a,
                                                    int64_t finished_count)
{
    const struct tfl_options *options = graph->options;
    int64_t m = a->rows.length, n = a->cols.length;
    struct tfl_qr_update update = {
        a->local.type, tfl_ceil_div(m - finished_count, a->rows.proc_count),
        .col_count = tfl_ceil_div(n - finished_count, a->cols.proc_count)};
    struct tfl_qr_block_sizes sizes = {.order = TFL_ORDER_TREE,
                                       .panel_width = choose_panel_width(graph, a, update),
                                       .max_chain_length = choose_max_chain_length(n),
                                       .min_domain_rows =
                                           tfl_get_min_qr_block_sizes(options).min_domain_rows};
    if (choose_fused_domains(graph, a, update, &sizes))
        return sizes;
    update.panel_width = tfl_max(tfl_min(sizes.panel_width, n), 1);
    update.col_count = tfl_max(update.col_count - update.panel_width / a->cols.proc_count, 0);
    int64_t worker_count = count_useful_workers(graph, update);
    int64_t count = update.domain_count = choose_domain_count(update, worker_count);
    sizes.tile_rows = choose_tile_rows(graph, update, worker_count, sizes.max_chain_length);
    if (options->order == TFL_ORDER_FLAT || options->order == TFL_ORDER_ADJACENT) {
        sizes.order = options->order;
        sizes.max_chain_length = INT32_MAX;
        sizes.min_domain_count = options->order == TFL_ORDER_FLAT ? 1 : 0;
    } else if (!options->tile) {
        sizes.min_domain_count = options->order == TFL_ORDER_TREE && count == 1 ? 0 : count;
    } else if (options->order == TFL_ORDER_AUTO && m < 16 * n) {
        sizes.order = m <= sizes.max_chain_length ? TFL_ORDER_FLAT : TFL_ORDER_TREE;
        sizes.min_domain_count = 1;
    }
    return sizes;
}

struct tfl_qr_block_sizes tfl_get_min_qr_block_sizes(const struct tfl_options *options)
{
    int64_t width = options->panel ? options->panel : options->tile;
    return (struct tfl_qr_block_sizes){
        .panel_width = width ? tfl_min(width, TFL_GIVENS_MAX_WIDTH) : MICROPANEL_COLS,
        .min_domain_rows =
            options->tile ? tfl_min(options->tile, MIN_DOMAIN_ROWS) : MIN_DOMAIN_ROWS};
}

int64_t tfl_choose_qr_tile_cols(const struct tfl_graph *graph, struct tfl_qr_update update,
                                int64_t rotation_count)
{
    if (graph->tile)
        return graph->tile;
    int64_t worker_count = count_useful_workers(graph, update);
    int64_t cols =
        tfl_choose_even_block(update.col_count, choose_update_cols(graph, update, worker_count),
                              get_micropanel_cols(update.type));
    /* A triangle is little work, so one task takes its part of several tiles. */
    double tile_work = estimate_apply_work(update.type, tfl_max(rotation_count, 1), cols);
    return cols * tfl_max(llround(get_min_task_work(worker_count) / 2 / tile_work), 1);
}
