/* P?GELS. It uses no workspace, and asks for one element. */
#include "compat/gels.h"
#include "compat/scalapack/routines.h"

/* This process's part of the operand's first rows or columns, in indices of its whole array. */
static struct tfl_range get_local_range(const struct tfl_extent *extent, int64_t count)
{
    return tfl_span(tfl_extent_owned(extent, extent->start),
                    tfl_extent_owned(extent, extent->start + count));
}

static struct tfl_view get_local_view(tfl_type type, const struct tfl_distributed *operand)
{
    struct tfl_range rows = get_local_range(&operand->rows, operand->rows.length);
    struct tfl_range cols = get_local_range(&operand->cols, operand->cols.length);
    struct tfl_view array = {.base = (char *)operand->array,
                             .rows = rows.end,
                             .cols = cols.end,
                             .ld = operand->ld,
                             .type = type};
    return tfl_view_part(array, rows, cols);
}

static struct tfl_gels describe_problem(const struct tfl_grid_call *call, tfl_op op,
                                        const struct tfl_distributed *a,
                                        const struct tfl_distributed *b)
{
    int64_t equation_count = op == TFL_NO_TRANS ? a->rows.length : a->cols.length;
    int64_t unknown_count = op == TFL_NO_TRANS ? a->cols.length : a->rows.length;
    return (struct tfl_gels){.queue = call->queue,
                             .op = op,
                             .a = a->matrix,
                             .b = b->matrix,
                             .own_a = get_local_view(call->type, a),
                             .own_b = get_local_view(call->type, b),
                             .given_rows = tfl_length(get_local_range(&b->rows, equation_count)),
                             .solution_rows = tfl_length(get_local_range(&b->rows, unknown_count)),
                             .allreduce_column_min = tfl_blacs_allreduce_column_min,
                             .grid = &call->grid};
}

static tfl_status solve_least_squares(const struct tfl_grid_call *call, tfl_op op,
                                      const struct tfl_distributed *a,
                                      const struct tfl_distributed *b, int *info)
{
    struct tfl_gels gels = describe_problem(call, op, a, b);
    tfl_status status = tfl_gels_solve(&gels, (int[]){(int)call->minima[0], (int)call->minima[1]});
    if (status != TFL_SINGULAR)
        return status;
    int zero = tfl_find_local_diagonal_zero(call->type, a);
    tfl_blacs_allreduce_min(&call->grid, &zero, 1);
    *info = zero == TFL_NO_ZERO ? 0 : zero;
    return status;
}

tfl_status tfl_run_pgels(struct tfl_grid_call *call, char trans, int m, int n, int nrhs, void *a,
                         int ia, int ja, const void *desca, void *b, int ib, int jb,
                         const void *descb, void *work, int lwork, int *info)
{
    tfl_op op;
    call->is_query = lwork == -1;
    tfl_require_condition(call, tfl_gels_decode_op(call->type, trans, &op));
    tfl_require_condition(call, call->is_query || lwork >= 1);
    struct tfl_distributed *sub_a = tfl_add_operand(call, TFL_SUBMATRIX(a), TFL_NO_TRANS, m, n);
    struct tfl_distributed *sub_b =
        tfl_add_operand(call, TFL_SUBMATRIX(b), TFL_NO_TRANS, m < n ? n : m, nrhs);
    if (call->status == TFL_OK && !call->is_query && nrhs > 0) {
        struct tfl_gels gels = describe_problem(call, op, sub_a, sub_b);
        int smallness[2];
        tfl_gels_measure(&gels, smallness);
        call->minima[0] = smallness[0];
        call->minima[1] = smallness[1];
    }
    TFL_TRY(tfl_enter_grid_call(call, sub_a));
    tfl_store_work_size(call->type, work, 1);
    *info = 0;
    if (call->is_query || nrhs == 0)
        return TFL_OK;
    return solve_least_squares(call, op, sub_a, sub_b, info);
}
