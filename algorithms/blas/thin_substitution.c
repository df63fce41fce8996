/* Substitution with a few right-hand sides on one process. It is as fast as T can be read, so tiles
 * are long in the direction in which T is stored, and only those at the diagonal are square. No
 * task has workspace, so all steps are open at once, and the trailing tiles may lag far behind. */
#include "algorithms/blas/substitution.h"
#include "algorithms/blas/update.h"

/* Indices count the unknowns in the order in which they are solved for. */
struct thin_substitution {
    struct tfl_view t, b;
    struct tfl_shape shape;
    struct tfl_thin_tiling tiling;
};

/* Returns the rows of B of those unknowns. */
static struct tfl_range get_rows(const struct thin_substitution *job, struct tfl_range unknowns)
{
    int64_t m = job->t.rows;
    return job->shape.triangle == TFL_LOWER ? unknowns
                                            : tfl_span(m - unknowns.end, m - unknowns.begin);
}

/* B2 -= T21 X1 */
static void submit_update(struct tfl_step step, const struct thin_substitution *job,
                          struct tfl_range unsolved, struct tfl_range solved)
{
    struct tfl_range rows = get_rows(job, unsolved), cols = get_rows(job, solved);
    tfl_submit_gemm(tfl_with_activity(step, TFL_ACTIVITY_GEMM), tfl_view_rows(job->b, rows),
                    tfl_make_operand(tfl_view_part(job->t, rows, cols), tfl_real(-1)),
                    tfl_make_operand(tfl_view_transpose(tfl_view_rows(job->b, cols)), tfl_real(1)),
                    tfl_real(1));
}

/* Updates the unknowns from `first` on, in tiles that end at multiples of `tile_rows`. */
static void submit_trailing_updates(struct tfl_step step, const struct thin_substitution *job,
                                    int64_t first, int64_t tile_rows, struct tfl_range solved)
{
    for (struct tfl_range tile = {.end = first}; tile.end < job->t.rows;) {
        tile = tfl_get_aligned_range(tile.end, tile_rows, 0, job->t.rows);
        submit_update(tfl_with_tile_row(step, tile.begin / tile_rows), job, tile, solved);
    }
}

static void submit_step(struct tfl_step step, const struct thin_substitution *job,
                        struct tfl_range block)
{
    int64_t width = job->tiling.width, length = job->tiling.length;
    struct tfl_step critical = tfl_with_priority(step, TFL_PRIORITY_CRITICAL);

    /* X1 = T11^-1 B1 */
    struct tfl_range rows = get_rows(job, block);
    tfl_submit_trsm(tfl_with_activity(critical, TFL_ACTIVITY_TRSM),
                    &(struct tfl_trsm_job){.t = tfl_view_part(job->t, rows, rows),
                                           .b = tfl_view_rows(job->b, rows),
                                           .shape = job->shape});

    /* The next block is updated first. For a transposed T, the others wait until a tile's length of
     * unknowns is solved for. */
    struct tfl_range next = tfl_span(block.end, tfl_min(block.end + width, job->t.rows));
    struct tfl_range solved =
        job->t.transposed ? tfl_span(block.begin / length * length, block.end) : block;
    submit_update(critical, job, next, solved);
    if (!job->t.transposed || tfl_length(solved) == length)
        submit_trailing_updates(step, job, next.end, job->t.transposed ? width : length, solved);
}

void tfl_submit_thin_substitution(struct tfl_graph *graph, struct tfl_view t,
                                  struct tfl_shape shape, struct tfl_view b)
{
    enum tfl_phase phase = shape.triangle == TFL_LOWER ? TFL_PHASE_FORWARD : TFL_PHASE_BACKWARD;
    struct thin_substitution job = {t, b, shape, tfl_choose_thin_tiling(graph, &t, b.cols)};
    tfl_assign_affinity(graph, phase, b, TFL_AFFINITY_BY_ROW);
    for (int64_t k = 0; k * job.tiling.width < t.rows; k++)
        submit_step((k == 0 ? tfl_begin_step : tfl_extend_step)(graph, phase, k), &job,
                    tfl_get_block_range(k * job.tiling.width, job.tiling.width, t.rows));
}
