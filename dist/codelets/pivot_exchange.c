#include "dist/codelets/pivot_exchange.h"

#include "codelets/codelets.h"
#include "dist/comm/broadcast.h"
#include "dist/comm/send.h"

#include <complex.h>
#include <math.h>
#include <string.h>

/* A column of the candidates starts with this, and goes on with the row's elements. */
struct candidate {
    double magnitude; /* -1 if the rank has no row */
    int64_t row;      /* from the top of the panel */
};

enum { BEST, RECEIVED, CANDIDATE_COUNT };
/* The views of the tasks that access the panel; all but the candidates are the strip's part. A swap
 * also writes the other columns, which only the enclosing sequence declares. So the tasks need a
 * sequence, and with it two or more process rows. */
enum { A21_STRIP, A11_STRIP, CANDIDATES, PIVOTS };

struct arguments {
    struct tfl_view a11, a21;
    struct tfl_axis a21_rows;
    struct tfl_range strip;
    int64_t col, origin;
};

struct tfl_panel_update tfl_describe_panel_update(struct tfl_view a11, struct tfl_view a21,
                                                  int64_t factored_count)
{
    int64_t width = factored_count & -factored_count;
    struct tfl_range factored = tfl_span(factored_count - width, factored_count);
    struct tfl_range updated = tfl_get_block_range(factored_count, width, a11.cols);
    struct tfl_range below = tfl_span(factored_count, a11.rows);
    return (struct tfl_panel_update){
        tfl_view_part(a11, factored, factored),
        tfl_view_part(a11, factored, updated),
        {tfl_view_part(a11, below, factored), tfl_view_part(a11, below, updated)},
        {tfl_view_cols(a21, factored), tfl_view_cols(a21, updated)}};
}

static bool ends_strip(const struct arguments *arguments)
{
    return arguments->col + 1 == arguments->strip.end;
}

struct tfl_view tfl_allocate_pivot_candidates(struct tfl_graph *graph, tfl_type type,
                                              int64_t panel_width)
{
    int64_t bytes =
        tfl_round_up((int64_t)sizeof(struct candidate) + panel_width * tfl_type_size(type),
                     alignof(struct candidate));
    return tfl_allocate_workspace(graph, TFL_FOR_STEP, type, bytes / tfl_type_size(type),
                                  CANDIDATE_COUNT);
}

static struct candidate *get_candidate(const struct tfl_view *candidates, int index)
{
    return (struct candidate *)tfl_view_at(candidates, 0, index);
}

static struct tfl_view get_row(const struct tfl_view *view, int64_t row)
{
    return tfl_view_rows(*view, tfl_span(row, row + 1));
}

static struct tfl_view get_best_row(const struct tfl_task *task)
{
    return (struct tfl_view){.base = (char *)(get_candidate(&task->views[CANDIDATES], BEST) + 1),
                             .rows = 1,
                             .cols = ((const struct arguments *)task->arguments)->a11.cols,
                             .ld = 1,
                             .type = task->views[CANDIDATES].type};
}

[[gnu::always_inline]] static inline void copy_strided(struct tfl_view to, struct tfl_view from,
                                                       int64_t size)
{
    for (int64_t col = 0; col < to.cols; col++)
        memcpy(to.base + col * to.ld * size, from.base + col * from.ld * size, (size_t)size);
}

static void copy_row(struct tfl_view to, struct tfl_view from)
{
    switch (tfl_type_size(to.type)) {
    case 4: copy_strided(to, from, 4); break;
    case 8: copy_strided(to, from, 8); break;
    default: copy_strided(to, from, 16); break;
    }
}

static tfl_scalar read_element(const struct tfl_view *view, int64_t row, int64_t col)
{
    const void *element = tfl_view_at(view, row, col);
    bool is_complex = tfl_is_complex(view->type);
    if (tfl_is_single(view->type))
        return (tfl_scalar){((const float *)element)[0],
                            is_complex ? ((const float *)element)[1] : 0};
    return (tfl_scalar){((const double *)element)[0],
                        is_complex ? ((const double *)element)[1] : 0};
}

/* As the kernels compare elements: in their own precision, and NaN never wins. */
static double get_magnitude(tfl_scalar value, tfl_type type)
{
    double magnitude = fabs(value.re) + fabs(value.im);
    return isnan(magnitude) ? 0 : tfl_is_single(type) ? (float)magnitude : magnitude;
}

/* ---- The search ---- */

/* Returns the best of the view's rows from `first_row` on. */
static struct candidate search_column(const struct tfl_task *task, const struct tfl_view *view,
                                      int64_t first_row, int64_t col)
{
    if (first_row >= view->rows)
        return (struct candidate){.magnitude = -1};
    struct tfl_view column =
        tfl_view_part(*view, tfl_span(first_row, view->rows), tfl_span(col, col + 1));
    int64_t row = first_row + tfl_task_kernels(task)->find_pivot(&column);
    return (struct candidate){get_magnitude(read_element(view, row, col), view->type), row};
}

/* Only one rank proposes rows of A11, so that no row has two candidates. */
static void propose_row(const struct tfl_task *task, int64_t col)
{
    const struct arguments *arguments = task->arguments;
    const struct tfl_axis *rows = &arguments->a21_rows;
    const struct tfl_view *a11 = &arguments->a11, *a21 = &arguments->a21;
    struct candidate upper = search_column(task, a11, rows->my_coord == 0 ? col : a11->rows, col);
    struct candidate lower = search_column(task, a21, 0, col);
    struct candidate *best = get_candidate(&task->views[CANDIDATES], BEST);
    if (lower.magnitude > upper.magnitude) {
        *best = (struct candidate){lower.magnitude,
                                   a11->rows + tfl_axis_global(rows, rows->my_coord, lower.row)};
        copy_row(get_best_row(task), get_row(a21, lower.row));
    } else {
        *best = upper;
        copy_row(get_best_row(task), get_row(a11, upper.row));
    }
}

static tfl_status run_proposal(const struct tfl_task *task, void *)
{
    propose_row(task, ((const struct arguments *)task->arguments)->col);
    return TFL_OK;
}

/* A pass over the column, and a cache line for each element of the row. */
static double get_search_traffic(const struct tfl_task *task)
{
    const struct tfl_view *a21 = &((const struct arguments *)task->arguments)->a21;
    return (double)(a21->rows * tfl_type_size(a21->type)) + tfl_get_row_traffic(a21, 1);
}

static void keep_better_candidate(const struct tfl_view *candidates)
{
    struct candidate *best = get_candidate(candidates, BEST);
    const struct candidate *received = get_candidate(candidates, RECEIVED);
    if (received->magnitude > best->magnitude ||
        (received->magnitude == best->magnitude && received->row < best->row))
        memcpy(best, received, (size_t)(tfl_view_bytes(candidates) / CANDIDATE_COUNT));
}

static tfl_status run_choice(const struct tfl_task *task, void *)
{
    keep_better_candidate(&task->views[0]);
    return TFL_OK;
}

/* ---- The elimination ---- */

/* column /= pivot, a 1 x 1 view that is not zero. */
static void divide_by_pivot(const struct tfl_task *task, struct tfl_view column,
                            struct tfl_view pivot, void *work)
{
    constexpr double max_invertible = 0x1p60;
    tfl_scalar value = read_element(&pivot, 0, 0);
    double magnitude = get_magnitude(value, pivot.type);
    if (column.rows == 0)
        return;
    if (magnitude > 1 / max_invertible && magnitude < max_invertible) {
        double complex inverse = value.im == 0 ? 1 / value.re : 1 / CMPLX(value.re, value.im);
        tfl_task_kernels(task)->scale(&column, (tfl_scalar){creal(inverse), cimag(inverse)});
        return;
    }
    /* This kernel is slower, but rescales a divisor whose reciprocal would overflow. */
    tfl_task_kernels(task)->solve(&(struct tfl_substitution){.t = pivot,
                                                             .b = tfl_view_transpose(column),
                                                             .shape = {TFL_LOWER, TFL_NON_UNIT}},
                                  work);
}

static void swap_and_divide(const struct tfl_task *task, void *work)
{
    const struct arguments *arguments = task->arguments;
    const struct tfl_axis *rows = &arguments->a21_rows;
    const struct tfl_view *a11 = &arguments->a11, *a21 = &arguments->a21;
    int64_t col = arguments->col, row = get_candidate(&task->views[CANDIDATES], BEST)->row;
    int64_t a21_row = row - a11->rows;
    if (a21_row < 0 && row != col)
        copy_row(get_row(a11, row), get_row(a11, col));
    else if (a21_row >= 0 && tfl_axis_owner(rows, a21_row) == rows->my_coord)
        copy_row(get_row(a21, tfl_axis_count(rows, rows->my_coord, a21_row)), get_row(a11, col));
    copy_row(get_row(a11, col), get_best_row(task));

    struct tfl_range diagonal = tfl_span(col, col + 1);
    struct tfl_view pivot = tfl_view_part(*a11, diagonal, diagonal);
    bool is_zero = tfl_scalar_is(read_element(&pivot, 0, 0), 0);
    ((int64_t *)task->views[PIVOTS].base)[col - arguments->strip.begin] =
        tfl_pivot(arguments->origin + row, is_zero);
    if (is_zero)
        return;
    divide_by_pivot(task, tfl_view_part(*a11, tfl_span(col + 1, a11->rows), diagonal), pivot, work);
    divide_by_pivot(task, tfl_view_cols(*a21, diagonal), pivot, work);
}

static tfl_status run_elimination(const struct tfl_task *task, void *work)
{
    const struct arguments *arguments = task->arguments;
    const struct tfl_kernels *kernels = tfl_task_kernels(task);
    if (arguments->a21_rows.proc_count > 1)
        keep_better_candidate(&task->views[CANDIDATES]);
    swap_and_divide(task, work);
    if (ends_strip(arguments))
        return TFL_OK;
    auto update = tfl_describe_panel_update(arguments->a11, arguments->a21, arguments->col + 1);
    if (update.t.rows > 1)
        kernels->solve(&(struct tfl_substitution){.t = update.t,
                                                  .b = update.u,
                                                  .shape = {TFL_LOWER, TFL_UNIT}},
                       work);
    kernels->multiply(tfl_real(-1), &update.a11.l, &update.u, tfl_real(1), &update.a11.c, work);
    if (update.a21.c.rows > 0)
        kernels->multiply(tfl_real(-1), &update.a21.l, &update.u, tfl_real(1), &update.a21.c, work);
    propose_row(task, arguments->col + 1);
    return TFL_OK;
}

static double count_elimination_flops(const struct arguments *arguments)
{
    int64_t row_count = arguments->a11.rows - arguments->col - 1 + arguments->a21.rows;
    auto update = tfl_describe_panel_update(arguments->a11, arguments->a21, arguments->col + 1);
    double update_size = ends_strip(arguments) ? 0 : (double)(update.u.rows * update.u.cols);
    return tfl_flops(arguments->a11.type, (double)row_count * (update_size + 0.5));
}

/* A maximum may include a candidate twice, so dissemination serves any count of ranks. */
static void exchange_candidates(struct tfl_step step, struct tfl_process_group group,
                                struct tfl_view candidates)
{
    static const struct tfl_codelet codelet = {
        .name = "choose row", .modes = {TFL_WRITE}, .run = run_choice};
    struct tfl_forwarding forwarding = {.hops = tfl_count_exchange_rounds(group.proc_count)};
    for (int distance = 1; distance < group.proc_count; distance *= 2) {
        if (distance > 1)
            tfl_submit(step, &(struct tfl_task){.codelet = &codelet, .views = {candidates}});
        tfl_submit_forwarded(step, tfl_view_cols(candidates, tfl_span(BEST, BEST + 1)),
                             tfl_get_group_rank(group, group.my_coord + distance), true,
                             forwarding);
        tfl_submit_forwarded(step, tfl_view_cols(candidates, tfl_span(RECEIVED, RECEIVED + 1)),
                             tfl_get_group_rank(group, group.my_coord - distance), false,
                             forwarding);
    }
}

void tfl_submit_pivot_exchange(struct tfl_step step, const struct tfl_split_panel *panel,
                               int64_t col)
{
    static const struct tfl_codelet proposal_codelet = {.name = "propose row",
                                                        .modes = {TFL_READ, TFL_READ, TFL_WRITE},
                                                        .get_memory_traffic = get_search_traffic,
                                                        .run = run_proposal};
    static const struct tfl_codelet elimination_codelet = {
        .name = "eliminate",
        .modes = {TFL_WRITE, TFL_WRITE, TFL_WRITE, TFL_WRITE},
        .get_memory_traffic = get_search_traffic,
        .run = run_elimination};
    struct tfl_range strip =
        tfl_get_block_range(col - col % panel->strip_cols, panel->strip_cols, panel->a11.cols);
    struct arguments arguments = {panel->a11, panel->a21.local, panel->a21.rows, strip,
                                  col,        panel->origin};
    struct tfl_task task = {.codelet = &proposal_codelet,
                            .views = {tfl_view_cols(arguments.a21, strip),
                                      tfl_view_cols(arguments.a11, strip), panel->candidates},
                            TFL_ARGUMENTS(arguments)};
    /* Within a strip, the elimination of the previous column has made the proposal. */
    if (col == strip.begin)
        tfl_submit(step, &task);
    exchange_candidates(step, tfl_get_process_column(&panel->a21), panel->candidates);
    task.codelet = &elimination_codelet;
    task.views[PIVOTS] = tfl_view_rows(panel->pivots, strip);
    task.flops = count_elimination_flops(&arguments);
    tfl_submit(step, &task);
}
