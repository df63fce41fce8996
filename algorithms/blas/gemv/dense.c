/* Dense matrices: a rank with any rows uses all of x. */
#include "algorithms/arguments.h"
#include "algorithms/blas/gemv/plan.h"

static struct tfl_selection get_selection(const tfl_gemv_plan *plan, int user, int owner)
{
    bool has_rows = tfl_part_size(&plan->rows, user) > 0;
    return (struct tfl_selection){
        .range = tfl_span(0, has_rows ? tfl_part_size(&plan->cols, owner) : 0)};
}

/* The columns that match a block-cyclic part of x lie in runs. */
static void submit_tile(struct tfl_step step, const tfl_gemv_plan *plan,
                        const struct tfl_block_tile *tile)
{
    const struct tfl_axis *axis = &plan->cols;
    struct tfl_range cols = tfl_span(tfl_axis_global(axis, tile->owner, tile->cols.begin),
                                     tfl_axis_global(axis, tile->owner, tile->cols.end - 1) + 1);
    struct tfl_runs runs = {.first = tfl_axis_run_end(axis, cols.begin) - cols.begin};
    if (runs.first < tfl_length(cols)) {
        runs.gap = (axis->proc_count - 1) * axis->block;
        runs.length = axis->block;
    }
    tfl_submit_gemv(step, tfl_view_part(tfl_matrix_array(plan->matrix).local, tile->rows, cols),
                    runs, &tile->scaled);
}

tfl_gemv_plan tfl_dense_plan(tfl_queue *queue, tfl_matrix *a)
{
    static const struct tfl_gemv_format format = {
        .get_selection = get_selection, .submit = submit_tile, .dense = true};
    struct tfl_array array = tfl_matrix_array(a);
    struct tfl_axis parts = tfl_axis_at(array.rows, array.cols.length, 0);
    parts.block = tfl_max(tfl_ceil_div(parts.length, parts.proc_count), 1);
    return (tfl_gemv_plan){.format = &format,
                           .queue = queue,
                           .type = array.local.type,
                           .rows = array.rows,
                           .cols = parts,
                           .entries = array.local.rows * array.local.cols,
                           .hash = tfl_array_hash('D', &array),
                           .matrix = a};
}

tfl_status tfl_gemv_plan_dense(tfl_queue *queue, tfl_matrix *a, tfl_gemv_plan **plan)
{
    TFL_HOLD_FP_EXCEPTIONS();
    TFL_TRY(tfl_plan_begin(queue, 1, &a, plan));
    tfl_gemv_plan local = tfl_dense_plan(queue, a);
    return tfl_plan_finish(&local, TFL_OK, plan);
}
