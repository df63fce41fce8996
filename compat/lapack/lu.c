/* ?GETRF, ?GETRS, ?GESV and its mixed-precision forms, and ?GETRI. LAPACK counts from 1, and
 * tileflow from 0. */
#include "compat/lapack/routines.h"
#include "tileflow_small.h"

/* Reads IPIV, the argument at `position`, into the call's pivots. The reference would swap rows
 * that lie outside the array; here such a row makes the argument invalid. */
static bool import_pivots(struct tfl_call *call, int position, const int *ipiv, int *info)
{
    int64_t count = tfl_pivots_count(call->pivots);
    for (int64_t step = 0; step < count; step++)
        tfl_check_argument(call, position,
                           ipiv[step] <= count &&
                               tfl_pivots_set(call->pivots, step, ipiv[step] - INT64_C(1)) ==
                                   TFL_OK);
    return tfl_are_arguments_valid(call, info);
}

/* Writes IPIV, and INFO for a zero pivot. */
static void export_pivots(const struct tfl_call *call, int *ipiv, int *info)
{
    int64_t count = tfl_pivots_count(call->pivots);
    for (int64_t step = 0; step < count; step++)
        ipiv[step] = (int)tfl_pivots_get(call->pivots, step) + 1;
    *info = (int)tfl_pivots_first_zero(call->pivots) + 1;
}

tfl_status tfl_run_getrf(struct tfl_call *call, int m, int n, void *a, int lda, int *ipiv,
                         int *info)
{
    tfl_check_argument(call, 1, m >= 0);
    tfl_check_argument(call, 2, n >= 0);
    tfl_check_argument(call, 4, tfl_is_valid_ld(lda, m));
    if (!tfl_are_arguments_valid(call, info) || m == 0 || n == 0 ||
        tfl_small_lu(call->queue, call->type, &(tfl_small_array){a, m, n, lda}, ipiv, info))
        return TFL_OK;
    tfl_matrix *lu = tfl_wrap_array(call, m, n, a, lda);
    tfl_pivots *pivots = tfl_create_call_pivots(call, m < n ? m : n);
    TFL_TRY(tfl_prepare_call(call, nullptr));
    TFL_TRY(tfl_lu(call->queue, lu, pivots));
    export_pivots(call, ipiv, info);
    return TFL_OK;
}

tfl_status tfl_run_getrs(struct tfl_call *call, char trans, int n, int nrhs, void *a, int lda,
                         int *ipiv, void *b, int ldb, int *info)
{
    tfl_op op;
    tfl_check_argument(call, 1, tfl_decode_op(trans, &op));
    tfl_check_argument(call, 2, n >= 0);
    tfl_check_argument(call, 3, nrhs >= 0);
    tfl_check_argument(call, 5, tfl_is_valid_ld(lda, n));
    tfl_check_argument(call, 8, tfl_is_valid_ld(ldb, n));
    if (!tfl_are_arguments_valid(call, info) || n == 0 || nrhs == 0 ||
        tfl_small_lu_solve(call->queue, call->type, op, &(tfl_small_array){a, n, n, lda}, ipiv,
                           &(tfl_small_array){b, n, nrhs, ldb}))
        return TFL_OK;
    tfl_matrix *lu = tfl_wrap_array(call, n, n, a, lda);
    tfl_matrix *rhs = tfl_wrap_array(call, n, nrhs, b, ldb);
    tfl_pivots *pivots = tfl_create_call_pivots(call, n);
    TFL_TRY(tfl_prepare_call(call, nullptr));
    if (!import_pivots(call, 6, ipiv, info))
        return TFL_OK;
    return tfl_lu_solve(call->queue, op, lu, pivots, rhs);
}

/* No wait separates the two graphs, so they overlap. After a zero pivot B stays as it was. */
static tfl_status factor_and_solve(struct tfl_call *call, tfl_matrix *a, tfl_matrix *b, int *ipiv,
                                   int *info)
{
    TFL_TRY(tfl_lu(call->queue, a, call->pivots));
    call->has_changed_operands = true;
    TFL_TRY(tfl_lu_solve(call->queue, TFL_NO_TRANS, a, call->pivots, b));
    export_pivots(call, ipiv, info);
    return TFL_OK;
}

static void check_system(struct tfl_call *call, int n, int nrhs, int lda, int ldb)
{
    tfl_check_argument(call, 1, n >= 0);
    tfl_check_argument(call, 2, nrhs >= 0);
    tfl_check_argument(call, 4, tfl_is_valid_ld(lda, n));
    tfl_check_argument(call, 7, tfl_is_valid_ld(ldb, n));
}

tfl_status tfl_run_gesv(struct tfl_call *call, int n, int nrhs, void *a, int lda, int *ipiv,
                        void *b, int ldb, int *info)
{
    check_system(call, n, nrhs, lda, ldb);
    if (!tfl_are_arguments_valid(call, info) || n == 0)
        return TFL_OK;
    /* A larger B could fail after the small path has overwritten A. */
    if (nrhs <= n &&
        tfl_small_lu(call->queue, call->type, &(tfl_small_array){a, n, n, lda}, ipiv, info)) {
        call->has_changed_operands = true;
        return *info ? TFL_OK : tfl_run_getrs(call, 'N', n, nrhs, a, lda, ipiv, b, ldb, info);
    }
    tfl_matrix *lu = tfl_wrap_array(call, n, n, a, lda);
    tfl_matrix *rhs = tfl_wrap_array(call, n, nrhs, b, ldb);
    tfl_create_call_pivots(call, n);
    TFL_TRY(tfl_prepare_call(call, nullptr));
    return factor_and_solve(call, lu, rhs, ipiv, info);
}

/* DSGESV, and ZCGESV too. WORK is not used. */
tfl_status tfl_run_sgesv(struct tfl_call *call, int n, int nrhs, void *a, int lda, int *ipiv,
                         void *b, int ldb, void *x, int ldx, void *, void *swork, int *iter,
                         int *info)
{
    *iter = 0;
    check_system(call, n, nrhs, lda, ldb);
    tfl_check_argument(call, 9, tfl_is_valid_ld(ldx, n));
    if (!tfl_are_arguments_valid(call, info) || n == 0)
        return TFL_OK;
    tfl_matrix *a_matrix = tfl_wrap_array(call, n, n, a, lda);
    tfl_matrix *rhs = tfl_wrap_array(call, n, nrhs, b, ldb);
    tfl_matrix *solution = tfl_wrap_array(call, n, nrhs, x, ldx);
    tfl_matrix *single =
        tfl_wrap_array_as(call, call->type == TFL_D ? TFL_S : TFL_C, n, n, swork, n);
    tfl_pivots *pivots = tfl_create_call_pivots(call, n);
    TFL_TRY(tfl_prepare_call(call, nullptr));
    TFL_TRY(tfl_lu_solve_mixed(call->queue, a_matrix, single, pivots, rhs, solution, iter));
    if (*iter >= 0) {
        export_pivots(call, ipiv, info);
        return TFL_OK;
    }
    TFL_TRY(tfl_copy(call->queue, TFL_NO_TRANS, rhs, solution));
    return factor_and_solve(call, a_matrix, solution, ipiv, info);
}

tfl_status tfl_run_cgesv(struct tfl_call *call, int n, int nrhs, void *a, int lda, int *ipiv,
                         void *b, int ldb, void *x, int ldx, void *work, void *swork, void *,
                         int *iter, int *info)
{
    return tfl_run_sgesv(call, n, nrhs, a, lda, ipiv, b, ldb, x, ldx, work, swork, iter, info);
}

tfl_status tfl_run_getri(struct tfl_call *call, int n, void *a, int lda, int *ipiv, void *work,
                         int lwork, int *info)
{
    /* WORK is not used. With the reference's minimum, the call can be forwarded. */
    int min_lwork = n > 1 ? n : 1;
    tfl_check_argument(call, 1, n >= 0);
    tfl_check_argument(call, 3, tfl_is_valid_ld(lda, n));
    tfl_check_argument(call, 6, lwork == -1 || lwork >= min_lwork);
    if (!tfl_are_arguments_valid(call, info))
        return TFL_OK;
    tfl_store_work_size(call->type, work, min_lwork);
    if (lwork == -1 || n == 0)
        return TFL_OK;
    *info = tfl_find_zero_on_diagonal(call->type, n, a, lda);
    if (*info != 0 ||
        tfl_small_lu_inverse(call->queue, call->type, &(tfl_small_array){a, n, n, lda}, ipiv))
        return TFL_OK;
    tfl_matrix *lu = tfl_wrap_array(call, n, n, a, lda);
    tfl_pivots *pivots = tfl_create_call_pivots(call, n);
    TFL_TRY(tfl_prepare_call(call, lu));
    if (!import_pivots(call, 4, ipiv, info))
        return TFL_OK;
    /* LAPACK guarantees a small X A - I, not a small A X - I. */
    return tfl_lu_inverse(call->queue, TFL_RIGHT, lu, pivots, lu);
}
