#include "dist/codelets/laset.h"

#include "codelets/codelets.h"
#include "dist/io/element.h"

#include <inttypes.h>

struct arguments {
    struct tfl_axis rows, cols;
    int64_t first_col;
    tfl_scalar off_diagonal, diagonal;
};

static int64_t get_global_col(const struct tfl_task *task, int64_t col)
{
    const struct arguments *arguments = task->arguments;
    return tfl_axis_global(&arguments->cols, arguments->cols.my_coord, arguments->first_col + col);
}

/* This rank's part of a column: the element on the diagonal if it has that, or else those below. */
static struct tfl_view get_column_part(const struct tfl_task *task, int64_t col, bool below)
{
    const struct tfl_axis *rows = &((const struct arguments *)task->arguments)->rows;
    int64_t index = tfl_min(get_global_col(task, col), rows->length),
            next = tfl_min(index + 1, rows->length);
    struct tfl_range global = below ? tfl_span(next, rows->length) : tfl_span(index, next);
    return tfl_view_part(task->views[0], tfl_axis_local(rows, global), tfl_span(col, col + 1));
}

static void fill_columns(const struct tfl_task *task, bool below, tfl_scalar value)
{
    for (int64_t col = 0; col < task->views[0].cols; col++) {
        struct tfl_view part = get_column_part(task, col, below);
        tfl_task_kernels(task)->fill(&part, value);
    }
}

static tfl_status run_laset(const struct tfl_task *task, void *)
{
    const struct arguments *fill = task->arguments;
    tfl_task_kernels(task)->fill(&task->views[0], fill->off_diagonal);
    fill_columns(task, false, fill->diagonal);
    return TFL_OK;
}

static tfl_status run_clear(const struct tfl_task *task, void *)
{
    fill_columns(task, true, tfl_real(0));
    return TFL_OK;
}

static tfl_status run_clear_above(const struct tfl_task *task, void *)
{
    const struct tfl_axis *axis = &((const struct arguments *)task->arguments)->rows;
    for (int64_t col = 0; col < task->views[0].cols; col++) {
        struct tfl_range rows = tfl_span(0, tfl_min(get_global_col(task, col), axis->length));
        struct tfl_view part =
            tfl_view_part(task->views[0], tfl_axis_local(axis, rows), tfl_span(col, col + 1));
        tfl_task_kernels(task)->fill(&part, tfl_real(0));
    }
    return TFL_OK;
}

static tfl_status run_check_diagonal(const struct tfl_task *task, void *)
{
    for (int64_t col = 0; col < task->views[0].cols; col++) {
        struct tfl_view entry = get_column_part(task, col, false);
        if (!tfl_view_empty(&entry) && tfl_scalar_is(tfl_element_get(&entry, 0, 0), 0))
            return TFL_FAIL(TFL_SINGULAR,
                            "the matrix does not have full rank: entry %" PRId64
                            " of R's diagonal is exactly zero",
                            get_global_col(task, col) + 1);
    }
    return TFL_OK;
}

static void submit_on_columns(struct tfl_step step, const struct tfl_codelet *codelet,
                              const struct tfl_array *array, struct tfl_range cols,
                              struct arguments arguments)
{
    arguments.rows = array->rows;
    arguments.cols = array->cols;
    arguments.first_col = cols.begin;
    struct tfl_view view = tfl_view_cols(array->local, cols);
    if (!tfl_view_empty(&view))
        tfl_submit(step, &(struct tfl_task){
                             .codelet = codelet, .views = {view}, TFL_ARGUMENTS(arguments)});
}

void tfl_submit_laset(struct tfl_step step, const struct tfl_array *array,
                      struct tfl_range local_cols, tfl_scalar off_diagonal, tfl_scalar diagonal)
{
    static const struct tfl_codelet codelet = {
        .name = "fill", .run = run_laset, .modes = {TFL_WRITE}};
    submit_on_columns(step, &codelet, array, local_cols,
                      (struct arguments){.off_diagonal = off_diagonal, .diagonal = diagonal});
}

void tfl_submit_clear_below(struct tfl_step step, const struct tfl_array *array,
                            struct tfl_range local_cols)
{
    static const struct tfl_codelet codelet = {
        .name = "clear", .run = run_clear, .modes = {TFL_WRITE}};
    submit_on_columns(step, &codelet, array, local_cols, (struct arguments){0});
}

void tfl_submit_clear_above(struct tfl_step step, const struct tfl_array *array,
                            struct tfl_range local_cols)
{
    static const struct tfl_codelet codelet = {
        .name = "clear", .run = run_clear_above, .modes = {TFL_WRITE}};
    submit_on_columns(step, &codelet, array, local_cols, (struct arguments){});
}

void tfl_submit_check_diagonal(struct tfl_step step, const struct tfl_array *array)
{
    static const struct tfl_codelet codelet = {
        .name = "diagonal guard", .run = run_check_diagonal, .modes = {TFL_READ}};
    submit_on_columns(step, &codelet, array, tfl_span(0, array->local.cols), (struct arguments){0});
}
