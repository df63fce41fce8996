/* The product on the row distribution. A rank takes the block of the rank before it, then of the
 * one before that, and so on round. For A x each block waits for its part of x. For A^T z each
 * gives a partial sum, and those are added at the owner. Tasks that add to one vector are ordered
 * as they are submitted, so arrival never decides a sum. */
#include "algorithms/blas/gemv/plan.h"
#include "algorithms/block_sizes.h"
#include "dist/comm/send.h"

#include <math.h>

struct product {
    struct tfl_step step;
    const tfl_gemv_plan *plan;
    struct tfl_matvec local; /* this rank's parts of the vectors */
    bool for_y, for_w, ring;
};

/* The rank at that cyclic distance. */
static int get_rank_at(const struct product *p, int distance)
{
    const struct tfl_axis *rows = &p->plan->rows;
    return (rows->my_coord + distance + rows->proc_count) % rows->proc_count;
}

/* Workspace for what this rank uses of a part. A ring takes whole parts past every rank. */
static struct tfl_view allocate_part(const struct product *p, int user, int owner)
{
    const tfl_gemv_plan *plan = p->plan;
    int64_t size = p->ring ? tfl_part_size(&plan->cols, owner)
                           : tfl_length(plan->format->get_selection(plan, user, owner).range);
    return tfl_allocate_workspace(p->step.graph, TFL_FOR_STEP, plan->type, size, 1);
}

struct tiling {
    int64_t rows, cols;
};

/* Tasks share A x by rows and A^T z by columns, so that each has results of its own. */
static struct tiling compute_tiling(const struct product *p, int owner, int64_t rows, int64_t cols)
{
    constexpr int64_t min_task_bytes = 256 << 10;
    constexpr int64_t vector_multiple = 16;
    const tfl_gemv_plan *plan = p->plan;
    int64_t tile = p->step.graph->tile;
    int64_t bytes = (plan->format->dense ? rows * cols : plan->entries) * tfl_type_size(plan->type);
    int64_t tasks = tfl_min(bytes / min_task_bytes + 1, p->step.graph->workers);
    double work =
        tfl_estimate_work(plan->type, 0, (double)bytes / (double)tfl_type_size(plan->type));
    /* Both products take tasks^2 tiles, whose submission would soon outlast the arithmetic. */
    tasks = tfl_min(tasks, p->for_y && p->for_w && plan->format->dense
                               ? tfl_max(llround(cbrt(work / TFL_TASK_OVERHEAD / 2)), 2)
                               : tfl_get_max_task_count(work));
    struct tiling tiling = {tile ? tile : tfl_round_up(tfl_ceil_div(rows, tasks), vector_multiple),
                            tile ? tile : tfl_round_up(tfl_ceil_div(cols, tasks), vector_multiple)};
    if (!plan->format->dense)
        tiling.cols = owner == plan->cols.my_coord ? plan->block_cols : cols;
    else if (!p->for_w)
        tiling.cols = cols;
    if (!p->for_y)
        tiling.rows = rows;
    return tiling;
}

/* Tiles go by diagonals, along which they have neither rows nor columns in common. */
static void submit_tiles(const struct product *p, int owner, const struct tfl_scaled_matvec *block,
                         int64_t rows, int64_t cols)
{
    struct tiling tiling = compute_tiling(p, owner, rows, cols);
    int64_t down = tfl_ceil_div(rows, tiling.rows), across = tfl_ceil_div(cols, tiling.cols);
    for (int64_t diagonal = 0; diagonal < across; diagonal++) {
        for (int64_t i = 0; i < down; i++) {
            int64_t j = (i + diagonal) % across;
            bool opens_cols = j == i + diagonal && (diagonal == 0 || i == down - 1);
            struct tfl_block_tile tile = {
                .owner = owner,
                .rows = tfl_get_block_range(i * tiling.rows, tiling.rows, rows),
                .cols = tfl_get_block_range(j * tiling.cols, tiling.cols, cols)};
            tile.scaled = (struct tfl_scaled_matvec){
                .job = tfl_matvec_part(&block->job, tile.rows, tile.cols),
                .y_beta = diagonal == 0 ? block->y_beta : tfl_real(1),
                .w_beta = opens_cols ? block->w_beta : tfl_real(1)};
            p->plan->format->submit(tfl_with_tile_col(tfl_with_tile_row(p->step, i), j), p->plan,
                                    &tile);
        }
    }
}

static void multiply_block(const struct product *p, int owner,
                           const struct tfl_scaled_matvec *block)
{
    const struct tfl_matvec *job = &block->job;
    int64_t rows = tfl_axis_size(&p->plan->rows), cols = tfl_max(job->x.rows, job->w.rows);
    bool empty = rows == 0 || cols == 0;
    if (empty || !p->plan->format->dense) {
        tfl_submit_lascl(p->step, job->y, block->y_beta);
        tfl_submit_lascl(p->step, job->w, block->w_beta);
    }
    if (!empty)
        submit_tiles(p, owner, block, rows, cols);
}

/* Sends another rank what it uses of this rank's x. */
static void send_part(const struct product *p, int user)
{
    int my_rank = get_rank_at(p, 0);
    struct tfl_selection used = p->plan->format->get_selection(p->plan, user, my_rank);
    struct tfl_view message =
        used.list ? allocate_part(p, user, my_rank) : tfl_view_rows(p->local.x, used.range);
    if (used.list)
        tfl_submit_gather(p->step, message, p->local.x, used.list);
    tfl_send(p->step, message, user);
}

/* The part of x from that far back. In a ring, `previous` moves on as it comes. */
static struct tfl_view fetch_part(const struct product *p, int distance, struct tfl_view previous)
{
    struct tfl_view part = allocate_part(p, get_rank_at(p, 0), get_rank_at(p, -distance));
    if (p->ring)
        tfl_send(p->step, previous, get_rank_at(p, 1));
    else
        send_part(p, get_rank_at(p, distance));
    tfl_receive(p->step, part, get_rank_at(p, p->ring ? -1 : -distance));
    return part;
}

/* Sends on the partial sum for the owner that far back, and returns the one that comes in exchange.
 * In a ring, that is the sum so far for the next block, and `previous` is the one for this. */
static struct tfl_view exchange_partial_sum(const struct product *p, int distance,
                                            struct tfl_view partial_sum, struct tfl_view previous)
{
    if (p->ring && distance > 1)
        tfl_submit_geadd(p->step, partial_sum, tfl_real(1), previous);
    tfl_send(p->step, partial_sum, get_rank_at(p, p->ring ? 1 : -distance));
    int sender = get_rank_at(p, p->ring ? -1 : distance);
    struct tfl_view arrival = allocate_part(p, sender, get_rank_at(p, p->ring ? -distance - 1 : 0));
    tfl_receive(p->step, arrival, sender);
    return arrival;
}

/* Adds the partial sum that came at that distance to this rank's w, if it is meant for it. */
static void add_partial_sum(const struct product *p, int distance, struct tfl_view partial_sum)
{
    if (p->ring) {
        if (distance == p->plan->rows.proc_count - 1)
            tfl_submit_geadd(p->step, p->local.w, tfl_real(1), partial_sum);
        return;
    }
    struct tfl_selection used =
        p->plan->format->get_selection(p->plan, get_rank_at(p, distance), get_rank_at(p, 0));
    if (used.list)
        tfl_submit_scatter_add(p->step, p->local.w, partial_sum, used.list);
    else
        tfl_submit_geadd(p->step, tfl_view_rows(p->local.w, used.range), tfl_real(1), partial_sum);
}

void tfl_submit_row_distributed_gemv(struct tfl_step step, const tfl_gemv_plan *plan,
                                     const struct tfl_matvec *job, tfl_scalar beta, bool for_y,
                                     bool for_w)
{
    bool ring = plan->format->dense && step.graph->options->exchange == TFL_EXCHANGE_RING;
    struct product p = {step, plan, *job, for_y, for_w, ring};
    int my_rank = plan->rows.my_coord;
    /* The rank's own block fills the time that messages take, so any other ready task goes first.
     */
    multiply_block(&p, my_rank, &(struct tfl_scaled_matvec){*job, beta, beta});
    p.step = tfl_with_priority(step, TFL_PRIORITY_LOOKAHEAD);
    struct tfl_scaled_matvec block = {*job, tfl_real(1), tfl_real(0)};
    struct tfl_view arrival = {0};
    for (int distance = 1; distance < plan->rows.proc_count; distance++) {
        int owner = get_rank_at(&p, -distance);
        if (for_y)
            block.job.x = fetch_part(&p, distance, block.job.x);
        if (for_w)
            block.job.w = allocate_part(&p, my_rank, owner);
        multiply_block(&p, owner, &block);
        if (for_w) {
            arrival = exchange_partial_sum(&p, distance, block.job.w, arrival);
            add_partial_sum(&p, distance, arrival);
        }
    }
}
