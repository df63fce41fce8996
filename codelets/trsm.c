#include "codelets/codelets.h"

static tfl_status run_trsm(const struct tfl_task *task, void *work)
{
    const struct tfl_trsm_job *job = task->arguments;
    struct tfl_substitution substitution = {
        .t = job->t,
        .b = job->b,
        .shape = job->shape,
        .swaps = tfl_resolve_swaps(&job->swaps),
        .packed = tfl_view_empty(&job->buffer) ? nullptr : job->buffer.base,
        .packing = job->packing,
        .packs_negated = job->packs_negated,
        .copy = job->copy};
    tfl_task_kernels(task)->solve(&substitution, work);
    return TFL_OK;
}

/* X's rows are contiguous, eight to a cache line. Each swap brings another line. */
static double get_memory_traffic(const struct tfl_task *task)
{
    const struct tfl_trsm_job *job = task->arguments;
    return tfl_get_row_traffic(&job->b, job->t.rows / 8 + 1 + job->swaps.pivots.rows);
}

static const struct tfl_codelet codelet = {
    .name = "solve",
    .modes = {TFL_WRITE, TFL_READ, TFL_READ, TFL_WRITE, TFL_WRITE},
    .pivot_view = 2,
    .get_memory_traffic = get_memory_traffic,
    .run = run_trsm};

void tfl_submit_trsm(struct tfl_step step, const struct tfl_trsm_job *job)
{
    if (tfl_view_empty(&job->b))
        return;
    double m = (double)job->t.rows;
    tfl_submit(step, &(struct tfl_task){
                         .codelet = &codelet,
                         .views = {job->b, job->t, job->swaps.pivots, job->buffer, job->copy},
                         .flops = tfl_flops(job->b.type, m * m / 2 * (double)job->b.cols),
                         .variant = job->b.cols == 1,
                         TFL_ARGUMENTS(*job)});
}
