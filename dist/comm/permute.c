#include "dist/comm/permute.h"

#include "dist/comm/broadcast.h"
#include "dist/comm/send.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An exchange plan has two columns, for the rows to send and those to receive. Each starts with the
 * bounds of every process's group, and goes on with the local rows, group by group. Rows that stay
 * on this rank form a group too. */
enum direction { OUTGOING, INCOMING };

struct row_list {
    int64_t *bounds, *rows;
};

static struct row_list get_row_list(const struct tfl_view *plan, enum direction direction,
                                    int proc_count)
{
    int64_t *column = (int64_t *)tfl_view_at(plan, 0, direction);
    return (struct row_list){column, column + proc_count + 1};
}

struct plan_arguments {
    struct tfl_pending_swaps swaps;
    struct tfl_axis axis;
    bool separates_pivot_rows;
};

static int compare_rows(const void *a, const void *b)
{
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

/* Afterwards row targets[i] is to hold what row sources[i] held. Returns how many there are. */
static int64_t compose_swaps(struct tfl_swaps swaps, int64_t row_count, int64_t *targets,
                             int64_t *sources)
{
    /* If all rows fit the lists, none has to be searched for. */
    bool lists_all_rows = row_count <= 2 * swaps.count;
    int64_t count = lists_all_rows ? row_count : swaps.count, below = 0;
    for (int64_t i = 0; i < count; i++) {
        targets[i] = i;
        if (!lists_all_rows && tfl_swap_at(swaps, i).other >= swaps.count)
            sources[below++] = tfl_swap_at(swaps, i).other;
    }
    qsort(sources, (size_t)below, sizeof *sources, compare_rows);
    for (int64_t i = 0; i < below; i++) {
        if (i == 0 || sources[i] != sources[i - 1])
            targets[count++] = sources[i];
    }
    memcpy(sources, targets, (size_t)count * sizeof *sources);
    for (int64_t i = 0; i < swaps.count; i++) {
        struct tfl_swap swap = tfl_swap_at(swaps, i);
        const int64_t *other = lists_all_rows ? &targets[swap.other]
                                              : bsearch(&swap.other, targets, (size_t)count,
                                                        sizeof *targets, compare_rows);
        int64_t kept = sources[swap.row];
        sources[swap.row] = sources[other - targets];
        sources[other - targets] = kept;
    }
    return count;
}

/* Lists this rank's rows among `rows` that move, grouped by the owner of their partner. */
static void group_rows(const struct tfl_axis *axis, const int64_t *rows, const int64_t *partners,
                       int64_t count, struct row_list row_list)
{
    memset(row_list.bounds, 0, (size_t)(axis->proc_count + 1) * sizeof *row_list.bounds);
    for (int64_t i = 0; i < count; i++) {
        if (rows[i] != partners[i] && tfl_axis_owner(axis, rows[i]) == axis->my_coord)
            row_list.bounds[tfl_axis_owner(axis, partners[i])]++;
    }
    for (int coord = 1; coord <= axis->proc_count; coord++)
        row_list.bounds[coord] += row_list.bounds[coord - 1];
    for (int64_t i = count - 1; i >= 0; i--) {
        if (rows[i] != partners[i] && tfl_axis_owner(axis, rows[i]) == axis->my_coord)
            row_list.rows[--row_list.bounds[tfl_axis_owner(axis, partners[i])]] =
                tfl_axis_count(axis, axis->my_coord, rows[i]);
    }
}

/* Both lists group the first `count` targets by the owner of their source. The incoming one has the
 * targets, and the outgoing one this rank's sources. */
static void group_pivot_rows(const struct tfl_axis *axis, const int64_t *sources, int64_t count,
                             const struct tfl_view *plan)
{
    struct row_list incoming = get_row_list(plan, INCOMING, axis->proc_count);
    struct row_list outgoing = get_row_list(plan, OUTGOING, axis->proc_count);
    size_t bounds_bytes = (size_t)(axis->proc_count + 1) * sizeof *incoming.bounds;
    memset(incoming.bounds, 0, bounds_bytes);
    for (int64_t i = 0; i < count; i++)
        incoming.bounds[tfl_axis_owner(axis, sources[i])]++;
    for (int coord = 1; coord <= axis->proc_count; coord++)
        incoming.bounds[coord] += incoming.bounds[coord - 1];
    for (int64_t i = count - 1; i >= 0; i--) {
        int64_t index = --incoming.bounds[tfl_axis_owner(axis, sources[i])];
        incoming.rows[index] = i;
        outgoing.rows[index] = tfl_axis_count(axis, axis->my_coord, sources[i]);
    }
    memcpy(outgoing.bounds, incoming.bounds, bounds_bytes);
}

static tfl_status run_plan(const struct tfl_task *task, void *)
{
    const struct plan_arguments *plan_arguments = task->arguments;
    const struct tfl_axis *axis = &plan_arguments->axis;
    int64_t *targets = (int64_t *)task->views[2].base, *sources = targets + task->views[2].rows;
    int64_t count =
        compose_swaps(tfl_resolve_swaps(&plan_arguments->swaps), axis->length, targets, sources);
    if (plan_arguments->separates_pivot_rows) {
        int64_t pivot_count = plan_arguments->swaps.pivots.rows;
        group_pivot_rows(axis, sources, pivot_count, &task->views[3]);
        sources += pivot_count;
        targets += pivot_count;
        count -= pivot_count;
    }
    group_rows(axis, sources, targets, count,
               get_row_list(&task->views[0], OUTGOING, axis->proc_count));
    group_rows(axis, targets, sources, count,
               get_row_list(&task->views[0], INCOMING, axis->proc_count));
    return TFL_OK;
}

static struct tfl_permutation plan_permutation(struct tfl_step step, enum tfl_lifetime lifetime,
                                               struct plan_arguments plan_arguments)
{
    static const struct tfl_codelet codelet = {.name = "route",
                                               .modes = {TFL_WRITE, TFL_READ, TFL_WRITE, TFL_WRITE},
                                               .run = run_plan,
                                               .computes_message_sizes = true};
    const struct tfl_axis *rows = &plan_arguments.axis;
    struct tfl_permutation permutation = {.swaps = plan_arguments.swaps};
    int64_t pivot_count = permutation.swaps.pivots.rows, touched = 2 * pivot_count;
    if (rows->proc_count == 1 || touched == 0)
        return permutation;
    permutation.max_rows = tfl_min(touched, tfl_axis_size(rows));
    permutation.exchange_plan = tfl_allocate_workspace(
        step.graph, lifetime, TFL_D, rows->proc_count + 1 + permutation.max_rows, 2);
    if (plan_arguments.separates_pivot_rows)
        permutation.pivot_row_plan = tfl_allocate_workspace(step.graph, lifetime, TFL_D,
                                                            rows->proc_count + 1 + pivot_count, 2);
    struct tfl_view workspace = tfl_allocate_workspace(step.graph, TFL_FOR_STEP, TFL_D, touched, 2);
    tfl_submit(step,
               &(struct tfl_task){.codelet = &codelet,
                                  .views = {permutation.exchange_plan, permutation.swaps.pivots,
                                            workspace, permutation.pivot_row_plan},
                                  TFL_ARGUMENTS(plan_arguments)});
    return permutation;
}

struct tfl_permutation tfl_plan_permutation(struct tfl_step step, enum tfl_lifetime lifetime,
                                            const struct tfl_axis *rows,
                                            struct tfl_pending_swaps swaps)
{
    return plan_permutation(step, lifetime, (struct plan_arguments){swaps, *rows, false});
}

struct tfl_permutation tfl_plan_displaced_rows(struct tfl_step step, const struct tfl_axis *rows,
                                               struct tfl_pending_swaps swaps)
{
    return plan_permutation(step, TFL_FOR_STEP, (struct plan_arguments){swaps, *rows, true});
}

/* Copies listed rows to a buffer or from it. There they lie as in the array: by rows or columns. */
[[gnu::always_inline]] static inline void copy_listed(const struct tfl_view *array,
                                                      const int64_t *rows, int64_t count,
                                                      char *buffer, enum direction direction,
                                                      int64_t size)
{
    int64_t run = array->transposed ? array->cols * size : size;
    int64_t runs_per_row = array->transposed ? 1 : array->cols;
    int64_t row_bytes = tfl_row_stride(array) * size, col_bytes = tfl_col_stride(array) * size;
    for (int64_t col = 0; col < runs_per_row; col++) {
        char *column = array->base + col * col_bytes;
        for (int64_t i = 0; i < count; i++, buffer += run) {
            char *element = column + rows[i] * row_bytes;
            __builtin_prefetch(element + 2 * col_bytes);
            if (array->transposed)
                memcpy(direction == OUTGOING ? buffer : element,
                       direction == OUTGOING ? element : buffer, (size_t)run);
            else
                memcpy(direction == OUTGOING ? buffer : element,
                       direction == OUTGOING ? element : buffer, (size_t)size);
        }
    }
}

static void copy_group(const struct tfl_view *array, struct row_list row_list, int coord,
                       char *buffer, enum direction direction)
{
    const int64_t *rows = row_list.rows + row_list.bounds[coord];
    int64_t count = row_list.bounds[coord + 1] - row_list.bounds[coord];
    switch (tfl_type_size(array->type)) {
    case 4: copy_listed(array, rows, count, buffer, direction, 4); break;
    case 8: copy_listed(array, rows, count, buffer, direction, 8); break;
    default: copy_listed(array, rows, count, buffer, direction, 16); break;
    }
}

/* The views of the two tasks that fill and empty the buffers. */
enum { ARRAY, PLAN, SEND_BUFFER, RECEIVE_BUFFER };

struct copy_arguments {
    int proc_count, my_coord;
    double expected_traffic;
};

/* Copies a process's group of rows, in some of the columns, between the array and a buffer. */
static void copy_part(const struct tfl_task *task, int buffer_view, int coord,
                      struct tfl_range cols, enum direction direction)
{
    int proc_count = ((const struct copy_arguments *)task->arguments)->proc_count;
    const struct tfl_view *array = &task->views[ARRAY], *plan = &task->views[PLAN];
    const int64_t *bounds =
        get_row_list(plan, buffer_view == SEND_BUFFER ? OUTGOING : INCOMING, proc_count).bounds +
        coord;
    int64_t offset = bounds[0] * array->cols + (bounds[1] - bounds[0]) * cols.begin;
    struct tfl_view part = tfl_view_cols(*array, cols);
    copy_group(&part, get_row_list(plan, direction, proc_count), coord,
               task->views[buffer_view].base + offset * tfl_type_size(array->type), direction);
}

/* Rows that stay on this rank reach their positions at once, while their columns are in cache. */
static tfl_status run_pack_rows(const struct tfl_task *task, void *)
{
    const struct copy_arguments *group = task->arguments;
    int64_t count = task->views[ARRAY].cols, batch = task->views[ARRAY].transposed ? count : 16;
    for (int64_t col = 0; col < count; col += batch) {
        struct tfl_range cols = tfl_span(col, tfl_min(col + batch, count));
        for (int coord = 0; coord < group->proc_count; coord++)
            copy_part(task, SEND_BUFFER, coord, cols, OUTGOING);
        copy_part(task, SEND_BUFFER, group->my_coord, cols, INCOMING);
    }
    return TFL_OK;
}

static tfl_status run_unpack_rows(const struct tfl_task *task, void *)
{
    const struct copy_arguments *group = task->arguments;
    for (int coord = 0; coord < group->proc_count; coord++) {
        if (coord != group->my_coord)
            copy_part(task, RECEIVE_BUFFER, coord, tfl_span(0, task->views[ARRAY].cols), INCOMING);
    }
    return TFL_OK;
}

static double get_memory_traffic(const struct tfl_task *task)
{
    return ((const struct copy_arguments *)task->arguments)->expected_traffic;
}

/* The rows that one process sends to another. */
struct row_counts {
    int64_t max;
    double expected;
};

/* With random pivots, each top row gets any row alike, and a lower one gets each top row with the
 * same chance. */
static struct row_counts count_moved_rows(const struct tfl_permutation *permutation,
                                          const struct tfl_axis *rows, int from, int to)
{
    int64_t swaps = permutation->swaps.pivots.rows;
    int64_t top_from = tfl_axis_count(rows, from, swaps), top_to = tfl_axis_count(rows, to, swaps);
    int64_t all_from = tfl_axis_count(rows, from, rows->length);
    int64_t all_to = tfl_axis_count(rows, to, rows->length);
    double displaced = (double)(all_to - top_to) * (double)top_from / (double)rows->length;
    if (!tfl_view_empty(&permutation->pivot_row_plan))
        return (struct row_counts){tfl_min(top_from, all_to - top_to), displaced};
    return (struct row_counts){tfl_min(all_from, all_to), displaced + (double)top_to *
                                                                          (double)all_from /
                                                                          (double)rows->length};
}

static struct tfl_slice get_slice(const struct tfl_task *task, int buffer_view, int coord,
                                  double expected_units)
{
    const struct tfl_view *array = &task->views[ARRAY];
    enum direction direction = buffer_view == SEND_BUFFER ? OUTGOING : INCOMING;
    return (struct tfl_slice){task->views[buffer_view],
                              tfl_view_part(task->views[PLAN], tfl_span(coord, coord + 2),
                                            tfl_span(direction, direction + 1)),
                              array->cols * tfl_type_size(array->type), expected_units};
}

/* The top rows are adjacent. Each element of another brings a cache line. */
static double get_expected_traffic(const struct tfl_view *array, int64_t top_row_count,
                                   double scattered_row_count)
{
    return (double)(2 * top_row_count * array->cols * tfl_type_size(array->type)) +
           tfl_get_row_traffic(array, llround(scattered_row_count));
}

static void exchange_rows(struct tfl_step step, const struct tfl_permutation *permutation,
                          const struct tfl_array *array, const struct tfl_task *task)
{
    struct tfl_process_group group = tfl_get_process_column(array);
    for (int distance = 1; distance < group.proc_count; distance++) {
        int next = (group.my_coord + distance) % group.proc_count;
        int previous = (group.my_coord - distance + group.proc_count) % group.proc_count;
        struct row_counts outgoing =
            count_moved_rows(permutation, &array->rows, group.my_coord, next);
        struct row_counts incoming =
            count_moved_rows(permutation, &array->rows, previous, group.my_coord);
        if (outgoing.max > 0)
            tfl_send_slice(step, get_slice(task, SEND_BUFFER, next, outgoing.expected),
                           tfl_get_group_rank(group, next));
        if (incoming.max > 0)
            tfl_receive_slice(step, get_slice(task, RECEIVE_BUFFER, previous, incoming.expected),
                              tfl_get_group_rank(group, previous));
    }
}

void tfl_submit_distributed_laswp(struct tfl_step step, const struct tfl_permutation *permutation,
                                  const struct tfl_array *array)
{
    /* Its write of the receive buffer keeps the receives behind the last reader of a reused one. */
    static const struct tfl_codelet pack_codelet = {
        .name = "collect rows",
        .get_memory_traffic = get_memory_traffic,
        .run = run_pack_rows,
        .modes = {TFL_WRITE, TFL_READ, TFL_WRITE, TFL_WRITE}};
    static const struct tfl_codelet unpack_codelet = {
        .name = "deliver rows",
        .get_memory_traffic = get_memory_traffic,
        .run = run_unpack_rows,
        .modes = {TFL_WRITE, TFL_READ, TFL_READ, TFL_WRITE}};
    const struct tfl_axis *rows = &array->rows;
    struct tfl_view local = array->local;
    if (rows->proc_count == 1) {
        tfl_submit_laswp(step, local, permutation->swaps);
        return;
    }
    if (permutation->max_rows == 0 || local.cols == 0)
        return;
    int64_t swaps = permutation->swaps.pivots.rows;
    int64_t top_count = tfl_axis_count(rows, rows->my_coord, swaps);
    int64_t sent_count = permutation->max_rows, received_count = permutation->max_rows;
    double pack_traffic = tfl_get_row_traffic(&local, sent_count / 2),
           unpack_traffic = pack_traffic;
    if (!tfl_view_empty(&permutation->pivot_row_plan)) {
        double lower_count = (double)(local.rows - top_count) / (double)rows->length;
        sent_count = top_count;
        received_count = top_count < swaps ? swaps : 0;
        pack_traffic = get_expected_traffic(&local, top_count, lower_count * (double)top_count);
        unpack_traffic = get_expected_traffic(&local, 0, lower_count * (double)(swaps - top_count));
    }
    struct copy_arguments arguments = {rows->proc_count, rows->my_coord, pack_traffic};
    struct tfl_task task = {.codelet = &pack_codelet,
                            .views = {local, permutation->exchange_plan,
                                      tfl_allocate_workspace(step.graph, TFL_FOR_STEP, local.type,
                                                             sent_count, local.cols),
                                      tfl_allocate_workspace(step.graph, TFL_FOR_STEP, local.type,
                                                             received_count, local.cols)},
                            TFL_ARGUMENTS(arguments)};
    if (sent_count > 0)
        tfl_submit(step, &task);
    exchange_rows(step, permutation, array, &task);
    task.codelet = &unpack_codelet;
    arguments.expected_traffic = unpack_traffic;
    if (received_count > 0)
        tfl_submit(step, &task);
}

/* ---- Pivot rows ---- */

static tfl_status run_pack_pivot_rows(const struct tfl_task *task, void *)
{
    const struct copy_arguments *group = task->arguments;
    copy_part(task, SEND_BUFFER, group->my_coord, tfl_span(0, task->views[ARRAY].cols), OUTGOING);
    return TFL_OK;
}

static tfl_status run_unpack_pivot_rows(const struct tfl_task *task, void *)
{
    const struct copy_arguments *group = task->arguments;
    for (int coord = 0; coord < group->proc_count; coord++)
        copy_part(task, SEND_BUFFER, coord, tfl_span(0, task->views[ARRAY].cols), INCOMING);
    return TFL_OK;
}

static double count_expected_pivot_rows(const struct tfl_axis *rows, int64_t pivot_count, int coord)
{
    return (double)pivot_count * (double)tfl_axis_count(rows, coord, rows->length) /
           (double)rows->length;
}

void tfl_gather_pivot_rows(struct tfl_step step, const struct tfl_permutation *permutation,
                           const struct tfl_array *array, int root, struct tfl_view result)
{
    static const struct tfl_codelet pack_codelet = {.name = "collect rows",
                                                    .get_memory_traffic = get_memory_traffic,
                                                    .run = run_pack_pivot_rows,
                                                    .modes = {TFL_READ, TFL_READ, TFL_WRITE}};
    static const struct tfl_codelet unpack_codelet = {.name = "deliver rows",
                                                      .get_memory_traffic = get_memory_traffic,
                                                      .run = run_unpack_pivot_rows,
                                                      .modes = {TFL_WRITE, TFL_READ, TFL_WRITE}};
    const struct tfl_axis *rows = &array->rows;
    struct tfl_process_group group = tfl_get_process_column(array);
    bool is_root = group.my_coord == root;
    double local_count = count_expected_pivot_rows(rows, result.rows, group.my_coord);
    struct copy_arguments arguments = {group.proc_count, group.my_coord,
                                       get_expected_traffic(&array->local, 0, local_count)};
    struct tfl_view buffer = is_root ? tfl_allocate_workspace(step.graph, TFL_FOR_STEP, result.type,
                                                              result.rows, result.cols)
                                     : result;
    struct tfl_task task = {.codelet = &pack_codelet,
                            .views = {array->local, permutation->pivot_row_plan, buffer},
                            TFL_ARGUMENTS(arguments)};
    if (array->local.rows > 0)
        tfl_submit(step, &task);
    if (!is_root) {
        if (array->local.rows > 0)
            tfl_send_slice(step, get_slice(&task, SEND_BUFFER, group.my_coord, local_count),
                           tfl_get_group_rank(group, root));
        return;
    }
    for (int coord = 0; coord < group.proc_count; coord++) {
        double count = count_expected_pivot_rows(rows, result.rows, coord);
        if (coord != root && count > 0)
            tfl_receive_slice(step, get_slice(&task, SEND_BUFFER, coord, count),
                              tfl_get_group_rank(group, coord));
    }
    task.codelet = &unpack_codelet;
    task.views[ARRAY] = result;
    arguments.expected_traffic = get_expected_traffic(&result, result.rows, 0);
    tfl_submit(step, &task);
}
