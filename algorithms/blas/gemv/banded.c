/* Banded matrices: a rank uses the one run of x that its rows reach. */
#include "algorithms/arguments.h"
#include "algorithms/blas/gemv/plan.h"
#include "runtime/base/cleanup.h"

#include <inttypes.h>

static struct tfl_range clamp_range(struct tfl_range range, struct tfl_range bounds)
{
    int64_t begin = tfl_min(tfl_max(range.begin, bounds.begin), bounds.end);
    return tfl_span(begin, tfl_max(begin, tfl_min(range.end, bounds.end)));
}

static struct tfl_selection get_selection(const tfl_gemv_plan *plan, int user, int owner)
{
    int64_t rows = tfl_part_size(&plan->rows, user), width = tfl_matrix_cols(plan->matrix);
    int64_t first = plan->rows.offsets[user] - plan->below - plan->cols.offsets[owner];
    struct tfl_range reached = tfl_span(first, rows > 0 ? first + rows + width - 1 : first);
    return (struct tfl_selection){
        .range = clamp_range(reached, tfl_span(0, tfl_part_size(&plan->cols, owner)))};
}

static void submit_tile(struct tfl_step step, const tfl_gemv_plan *plan,
                        const struct tfl_block_tile *tile)
{
    int my_rank = plan->rows.my_coord;
    int64_t skipped =
        tile->owner == my_rank ? 0 : get_selection(plan, my_rank, tile->owner).range.begin;
    struct tfl_view diagonals = tfl_view_rows(tfl_matrix_array(plan->matrix).local, tile->rows);
    /* The column, counted from the tile's first, where its first row's band starts. */
    int64_t first = plan->rows.offsets[my_rank] + tile->rows.begin - plan->below -
                    (plan->cols.offsets[tile->owner] + skipped + tile->cols.begin);
    int64_t width = tfl_length(tile->cols);
    struct tfl_range rows = clamp_range(tfl_span(1 - diagonals.cols - first, width - first),
                                        tfl_span(0, diagonals.rows));
    if (tfl_length(rows) == 0)
        return;
    struct tfl_range cols = clamp_range(
        tfl_span(first + rows.begin, first + rows.end + diagonals.cols - 1), tfl_span(0, width));
    struct tfl_matvec job = tfl_matvec_part(&tile->scaled.job, rows, cols);
    tfl_submit_gbmv(step, tfl_view_rows(diagonals, rows), first + rows.begin - cols.begin, &job);
}

/* False unless each rank has one run of whole rows, in the order of the ranks. */
static bool find_offsets(const struct tfl_array *array, int64_t *offsets)
{
    const struct tfl_axis *rows = &array->rows;
    for (int rank = 0; rank < rows->proc_count; rank++) {
        int64_t size = tfl_part_size(rows, rank);
        offsets[rank + 1] = offsets[rank] + size;
        if (tfl_axis_count(rows, rank, offsets[rank + 1]) != size)
            return false;
    }
    return array->cols.proc_count == 1;
}

static tfl_status init_plan(tfl_gemv_plan *plan, int64_t cols, const int64_t *col_offsets)
{
    struct tfl_array array = tfl_matrix_array(plan->matrix);
    if (plan->below < 0 || plan->below >= array.cols.length)
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "tfl_gemv_plan_banded: below = %" PRId64
                        " puts the main diagonal outside the band's %" PRId64 " columns",
                        plan->below, array.cols.length);
    TFL_AUTO_FREE int64_t *offsets =
        calloc((size_t)tfl_queue_ranks(plan->queue) + 1, sizeof *offsets);
    if (!offsets)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for a plan");
    struct tfl_sparse_shape shape = {array.local.type, array.rows.length, cols, offsets,
                                     col_offsets};
    plan->entries = array.local.rows * array.local.cols;
    plan->hash = tfl_hash(tfl_hash('B', plan->below), array.cols.length);
    if (!find_offsets(&array, offsets))
        return TFL_FAIL(
            TFL_BAD_ARGUMENT,
            "tfl_gemv_plan_banded: each rank must own one run of the rows of diagonals");
    return tfl_plan_apply_layout(plan, &shape);
}

tfl_status tfl_gemv_plan_banded(tfl_queue *queue, tfl_matrix *diagonals, int64_t cols,
                                int64_t below, const int64_t *col_offsets, tfl_gemv_plan **plan)
{
    TFL_HOLD_FP_EXCEPTIONS();
    static const struct tfl_gemv_format format = {.get_selection = get_selection,
                                                  .submit = submit_tile};
    TFL_TRY(tfl_plan_begin(queue, 1, &diagonals, plan));
    tfl_gemv_plan local = {.format = &format, .queue = queue, .matrix = diagonals, .below = below};
    return tfl_plan_finish(&local, init_plan(&local, cols, col_offsets), plan);
}
