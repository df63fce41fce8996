/* P?GETRF, P?GETRS, P?GESV and P?GETRI. IPIV has an entry for each local row of the whole array,
 * the same in every column of the grid, and names rows of the whole array from 1. */
#include "compat/scalapack/routines.h"
#include "runtime/base/cleanup.h"

#include <limits.h>

/* Writes IPIV, and returns INFO. */
static int export_pivots(tfl_pivots *pivots, const struct tfl_extent *rows, int *ipiv)
{
    for (int64_t step = 0; step < tfl_pivots_count(pivots); step++) {
        int64_t local = tfl_extent_local(rows, step);
        if (local >= 0)
            ipiv[local] = (int)(rows->start + tfl_pivots_get(pivots, step) + 1);
    }
    return (int)tfl_pivots_first_zero(pivots) + 1;
}

/* Enters the call, and gives every process all the pivots of `lu`. Declines the call if one lies
 * outside that operand. */
static tfl_status enter_with_pivots(struct tfl_grid_call *call, const struct tfl_distributed *lu,
                                    const int *ipiv, const struct tfl_distributed *copied)
{
    int count = call->is_query || call->status != TFL_OK ? 0 : (int)lu->rows.length;
    TFL_AUTO_FREE int *gathered = malloc(((size_t)count + 1) * sizeof *gathered);
    tfl_require_condition(call, gathered != nullptr);
    tfl_add_pivots(call, count);
    TFL_TRY(tfl_enter_grid_call(call, copied));
    for (int step = 0; gathered && step < count; step++) {
        int64_t local = tfl_extent_local(&lu->rows, step);
        gathered[step] = local >= 0 ? ipiv[local] : INT_MAX;
    }
    tfl_blacs_allreduce_min(&call->grid, gathered, count);
    for (int step = 0; gathered && step < count; step++) {
        int64_t row = gathered[step] - lu->rows.start - 1;
        call->is_declined |= row >= count || tfl_pivots_set(call->pivots, step, row) != TFL_OK;
    }
    return TFL_OK;
}

tfl_status tfl_run_pgetrf(struct tfl_grid_call *call, int m, int n, void *a, int ia, int ja,
                          const void *desca, int *ipiv, int *info)
{
    struct tfl_distributed *lu = tfl_add_operand(call, TFL_SUBMATRIX(a), TFL_NO_TRANS, m, n);
    tfl_add_pivots(call, m < n ? m : n);
    TFL_TRY(tfl_enter_grid_call(call, nullptr));
    TFL_TRY(tfl_lu(call->queue, lu->matrix, call->pivots));
    *info = export_pivots(call->pivots, &lu->rows, ipiv);
    return TFL_OK;
}

tfl_status tfl_run_pgetrs(struct tfl_grid_call *call, char trans, int n, int nrhs, void *a, int ia,
                          int ja, const void *desca, int *ipiv, void *b, int ib, int jb,
                          const void *descb, int *info)
{
    tfl_op op;
    tfl_require_condition(call, tfl_decode_op(trans, &op));
    struct tfl_distributed *lu = tfl_add_operand(call, TFL_SUBMATRIX(a), TFL_NO_TRANS, n, n);
    struct tfl_distributed *rhs = tfl_add_operand(call, TFL_SUBMATRIX(b), TFL_NO_TRANS, n, nrhs);
    TFL_TRY(enter_with_pivots(call, lu, ipiv, nullptr));
    if (call->is_declined)
        return TFL_OK;
    *info = 0;
    return tfl_lu_solve(call->queue, op, lu->matrix, call->pivots, rhs->matrix);
}

tfl_status tfl_run_pgesv(struct tfl_grid_call *call, int n, int nrhs, void *a, int ia, int ja,
                         const void *desca, int *ipiv, void *b, int ib, int jb, const void *descb,
                         int *info)
{
    struct tfl_distributed *lu = tfl_add_operand(call, TFL_SUBMATRIX(a), TFL_NO_TRANS, n, n);
    struct tfl_distributed *rhs = tfl_add_operand(call, TFL_SUBMATRIX(b), TFL_NO_TRANS, n, nrhs);
    tfl_add_pivots(call, n);
    TFL_TRY(tfl_enter_grid_call(call, nullptr));
    /* No wait separates the two graphs, so they overlap. After a zero pivot B stays as it was. */
    TFL_TRY(tfl_lu(call->queue, lu->matrix, call->pivots));
    TFL_TRY(tfl_lu_solve(call->queue, TFL_NO_TRANS, lu->matrix, call->pivots, rhs->matrix));
    *info = export_pivots(call->pivots, &lu->rows, ipiv);
    /* This gives TFL_SINGULAR to the processes that only saw another one fail. */
    return tfl_wait(call->queue);
}

/* ---- The inverse. It uses no workspace, but asks for ScaLAPACK's minimum, so that a caller works
 * with either library. ---- */

static int64_t get_min_lwork(const struct tfl_distributed *a)
{
    const struct tfl_extent *rows = &a->rows;
    return a->cols.block * (tfl_extent_owned(rows, rows->start + rows->length) -
                            tfl_extent_owned(rows, rows->start));
}

/* lcm(grid_rows, grid_cols) / grid_rows */
static int64_t get_lcm_factor(int grid_rows, int grid_cols)
{
    int64_t factor = 1;
    while (factor * grid_rows % grid_cols != 0)
        factor++;
    return factor;
}

/* Enough to transpose IPIV. */
static int64_t get_min_liwork(const struct tfl_distributed *a)
{
    const struct tfl_extent *rows = &a->rows, *cols = &a->cols;
    if (rows->proc_count == cols->proc_count)
        return tfl_extent_owned(cols, cols->whole) + cols->block;
    int64_t length = rows->whole + rows->block * rows->proc_count;
    int64_t blocks = tfl_ceil_div(tfl_extent_owned(rows, length), rows->block);
    int64_t batch_blocks = tfl_ceil_div(blocks, get_lcm_factor(rows->proc_count, cols->proc_count));
    return tfl_extent_owned(cols, length) + tfl_max(batch_blocks * rows->block, cols->block);
}

tfl_status tfl_run_pgetri(struct tfl_grid_call *call, int n, void *a, int ia, int ja,
                          const void *desca, int *ipiv, void *work, int lwork, int *iwork,
                          int liwork, int *info)
{
    struct tfl_distributed *lu = tfl_add_operand(call, TFL_SUBMATRIX(a), TFL_NO_TRANS, n, n);
    call->is_query = lwork == -1 || liwork == -1;
    if (call->status == TFL_OK && !call->is_query)
        tfl_require_condition(call, lwork >= get_min_lwork(lu) && liwork >= get_min_liwork(lu));
    bool reads_a = call->status == TFL_OK && !call->is_query;
    call->minima[0] = reads_a ? tfl_find_local_diagonal_zero(call->type, lu) : TFL_NO_ZERO;
    TFL_TRY(enter_with_pivots(call, lu, ipiv, lu));
    if (call->is_declined)
        return TFL_OK;
    tfl_store_work_size(call->type, work, (int)tfl_min(get_min_lwork(lu), INT_MAX));
    iwork[0] = (int)tfl_min(get_min_liwork(lu), INT_MAX);
    *info = call->minima[0] == TFL_NO_ZERO ? 0 : (int)call->minima[0];
    if (call->is_query || *info != 0)
        return TFL_OK;
    /* ScaLAPACK guarantees a small X A - I, not a small A X - I. */
    return tfl_lu_inverse(call->queue, TFL_RIGHT, lu->matrix, call->pivots, lu->matrix);
}
