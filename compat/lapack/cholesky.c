/* ?POTRF, ?POTRS and ?POSV. */
#include "compat/lapack/routines.h"
#include "tileflow_small.h"

/* Sets INFO for a matrix that is not positive definite. */
static tfl_status factor_matrix(struct tfl_call *call, tfl_triangle triangle, tfl_matrix *a,
                                int *info)
{
    int64_t column = -1;
    TFL_TRY(tfl_cholesky(call->queue, triangle, a));
    call->has_changed_operands = true;
    tfl_status status = tfl_cholesky_wait(call->queue, &column);
    *info = (int)column + 1;
    return status;
}

tfl_status tfl_run_potrf(struct tfl_call *call, char uplo, int n, void *a, int lda, int *info)
{
    tfl_triangle triangle;
    tfl_check_argument(call, 1, tfl_decode_triangle(uplo, &triangle));
    tfl_check_argument(call, 2, n >= 0);
    tfl_check_argument(call, 4, tfl_is_valid_ld(lda, n));
    if (!tfl_are_arguments_valid(call, info) || n == 0 ||
        tfl_small_cholesky(call->queue, call->type, triangle, &(tfl_small_array){a, n, n, lda},
                           info))
        return TFL_OK;
    tfl_matrix *a_matrix = tfl_wrap_array(call, n, n, a, lda);
    TFL_TRY(tfl_prepare_call(call, nullptr));
    return factor_matrix(call, triangle, a_matrix, info);
}

static tfl_status solve_system(struct tfl_call *call, bool is_factored, char uplo, int n, int nrhs,
                               void *a, int lda, void *b, int ldb, int *info)
{
    tfl_triangle triangle;
    tfl_check_argument(call, 1, tfl_decode_triangle(uplo, &triangle));
    tfl_check_argument(call, 2, n >= 0);
    tfl_check_argument(call, 3, nrhs >= 0);
    tfl_check_argument(call, 5, tfl_is_valid_ld(lda, n));
    tfl_check_argument(call, 7, tfl_is_valid_ld(ldb, n));
    if (!tfl_are_arguments_valid(call, info) || n == 0)
        return TFL_OK;

    tfl_small_array a_array = {a, n, n, lda}, b_array = {b, n, nrhs, ldb};
    /* A larger B could fail after the small path has overwritten A. */
    if (!is_factored && nrhs <= n &&
        tfl_small_cholesky(call->queue, call->type, triangle, &a_array, info))
        is_factored = call->has_changed_operands = true;
    if (is_factored && (*info != 0 || tfl_small_cholesky_solve(call->queue, call->type, triangle,
                                                               &a_array, &b_array)))
        return TFL_OK;
    tfl_matrix *a_matrix = tfl_wrap_array(call, n, n, a, lda);
    tfl_matrix *b_matrix = tfl_wrap_array(call, n, nrhs, b, ldb);
    TFL_TRY(tfl_prepare_call(call, nullptr));
    if (!is_factored)
        TFL_TRY(factor_matrix(call, triangle, a_matrix, info));
    return tfl_cholesky_solve(call->queue, triangle, a_matrix, b_matrix);
}

tfl_status tfl_run_potrs(struct tfl_call *call, char uplo, int n, int nrhs, void *a, int lda,
                         void *b, int ldb, int *info)
{
    return solve_system(call, true, uplo, n, nrhs, a, lda, b, ldb, info);
}

tfl_status tfl_run_posv(struct tfl_call *call, char uplo, int n, int nrhs, void *a, int lda,
                        void *b, int ldb, int *info)
{
    return solve_system(call, false, uplo, n, nrhs, a, lda, b, ldb, info);
}
