/* ?GELS. What it shares with P?GELS is in gels.c. */
#include "compat/gels.h"
#include "compat/lapack/routines.h"

#include <limits.h>

tfl_status tfl_run_gels(struct tfl_call *call, char trans, int m, int n, int nrhs, void *a, int lda,
                        void *b, int ldb, void *work, int lwork, int *info)
{
    int min_mn = m < n ? m : n, max_mn = m < n ? n : m;
    /* As in ?GETRI, WORK is not used. */
    int min_lwork = (int)tfl_min(tfl_max(1, min_mn + tfl_max(min_mn, nrhs)), INT_MAX);
    tfl_op op;
    tfl_check_argument(call, 1, tfl_gels_decode_op(call->type, trans, &op));
    tfl_check_argument(call, 2, m >= 0);
    tfl_check_argument(call, 3, n >= 0);
    tfl_check_argument(call, 4, nrhs >= 0);
    tfl_check_argument(call, 6, tfl_is_valid_ld(lda, m));
    tfl_check_argument(call, 8, tfl_is_valid_ld(ldb, max_mn));
    if (call->invalid_position == 0)
        tfl_store_work_size(call->type, work, min_lwork);
    tfl_check_argument(call, 10, lwork == -1 || lwork >= min_lwork);
    if (!tfl_are_arguments_valid(call, info) || lwork == -1 || nrhs == 0)
        return TFL_OK;

    struct tfl_gels gels = {
        .queue = call->queue,
        .op = op,
        .own_a = {.base = a, .rows = m, .cols = n, .ld = lda, .type = call->type},
        .own_b = {.base = b, .rows = max_mn, .cols = nrhs, .ld = ldb, .type = call->type},
        .given_rows = op == TFL_NO_TRANS ? m : n,
        .solution_rows = op == TFL_NO_TRANS ? n : m};
    gels.a = tfl_wrap_array(call, m, n, a, lda);
    gels.b = tfl_wrap_array(call, max_mn, nrhs, b, ldb);
    TFL_TRY(tfl_prepare_call(call, gels.a));
    int smallness[2];
    tfl_gels_measure(&gels, smallness);
    call->has_changed_operands = true;
    tfl_status status = tfl_gels_solve(&gels, smallness);
    if (status == TFL_SINGULAR)
        *info = tfl_find_zero_on_diagonal(call->type, min_mn, a, lda);
    return status;
}
