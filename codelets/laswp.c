#include "codelets/codelets.h"

static tfl_status run_laswp(const struct tfl_task *task, void *work)
{
    tfl_task_kernels(task)->swap_rows(&task->views[0], tfl_resolve_swaps(task->arguments), work);
    return TFL_OK;
}

static double get_memory_traffic(const struct tfl_task *task)
{
    return tfl_get_row_traffic(&task->views[0], task->views[1].rows);
}

static const struct tfl_codelet codelet = {.name = "swap",
                                           .modes = {TFL_WRITE, TFL_READ},
                                           .pivot_view = 1,
                                           .get_memory_traffic = get_memory_traffic,
                                           .run = run_laswp};

void tfl_submit_laswp(struct tfl_step step, struct tfl_view a, struct tfl_pending_swaps swaps)
{
    if (!tfl_view_empty(&a) && !tfl_view_empty(&swaps.pivots))
        tfl_submit(step, &(struct tfl_task){.codelet = &codelet,
                                            .views = {a, swaps.pivots},
                                            TFL_ARGUMENTS(swaps)});
}
