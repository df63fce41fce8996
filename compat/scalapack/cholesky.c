/* P?POTRF, P?POTRS and P?POSV. */
#include "compat/scalapack/routines.h"

static tfl_status factor_matrix(const struct tfl_grid_call *call, tfl_triangle triangle,
                                tfl_matrix *a, int *info)
{
    int64_t column = -1;
    TFL_TRY(tfl_cholesky(call->queue, triangle, a));
    tfl_status status = tfl_cholesky_wait(call->queue, &column);
    *info = (int)column + 1;
    return status;
}

tfl_status tfl_run_ppotrf(struct tfl_grid_call *call, char uplo, int n, void *a, int ia, int ja,
                          const void *desca, int *info)
{
    tfl_triangle triangle;
    tfl_require_condition(call, tfl_decode_triangle(uplo, &triangle));
    struct tfl_distributed *sub_a = tfl_add_operand(call, TFL_SUBMATRIX(a), TFL_NO_TRANS, n, n);
    TFL_TRY(tfl_enter_grid_call(call, nullptr));
    return factor_matrix(call, triangle, sub_a->matrix, info);
}

static tfl_status solve_system(struct tfl_grid_call *call, bool is_factored, char uplo, int n,
                               int nrhs, struct tfl_submatrix a, struct tfl_submatrix b, int *info)
{
    tfl_triangle triangle;
    tfl_require_condition(call, tfl_decode_triangle(uplo, &triangle));
    struct tfl_distributed *sub_a = tfl_add_operand(call, a, TFL_NO_TRANS, n, n);
    struct tfl_distributed *sub_b = tfl_add_operand(call, b, TFL_NO_TRANS, n, nrhs);
    TFL_TRY(tfl_enter_grid_call(call, nullptr));
    *info = 0;
    if (!is_factored)
        TFL_TRY(factor_matrix(call, triangle, sub_a->matrix, info));
    return tfl_cholesky_solve(call->queue, triangle, sub_a->matrix, sub_b->matrix);
}

tfl_status tfl_run_ppotrs(struct tfl_grid_call *call, char uplo, int n, int nrhs, void *a, int ia,
                          int ja, const void *desca, void *b, int ib, int jb, const void *descb,
                          int *info)
{
    return solve_system(call, true, uplo, n, nrhs, TFL_SUBMATRIX(a), TFL_SUBMATRIX(b), info);
}

tfl_status tfl_run_pposv(struct tfl_grid_call *call, char uplo, int n, int nrhs, void *a, int ia,
                         int ja, const void *desca, void *b, int ib, int jb, const void *descb,
                         int *info)
{
    return solve_system(call, false, uplo, n, nrhs, TFL_SUBMATRIX(a), TFL_SUBMATRIX(b), info);
}
