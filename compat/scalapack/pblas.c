/* P?GEMM, P?GEMV and P?TRSM. */
#include "compat/scalapack/routines.h"

tfl_status tfl_run_pgemm(struct tfl_grid_call *call, char transa, char transb, int m, int n, int k,
                         const void *alpha, void *a, int ia, int ja, const void *desca, void *b,
                         int ib, int jb, const void *descb, const void *beta, void *c, int ic,
                         int jc, const void *descc)
{
    tfl_op op_a, op_b;
    tfl_require_condition(call, tfl_decode_op(transa, &op_a));
    tfl_require_condition(call, tfl_decode_op(transb, &op_b));
    struct tfl_distributed *sub_a = tfl_add_operand(call, TFL_SUBMATRIX(a), op_a, m, k);
    struct tfl_distributed *sub_b = tfl_add_operand(call, TFL_SUBMATRIX(b), op_b, k, n);
    struct tfl_distributed *sub_c = tfl_add_operand(call, TFL_SUBMATRIX(c), TFL_NO_TRANS, m, n);
    tfl_scalar alpha_value = tfl_add_scalar(call, alpha), beta_value = tfl_add_scalar(call, beta);
    TFL_TRY(tfl_enter_grid_call(call, nullptr));
    return tfl_gemm(call->queue, op_a, op_b, alpha_value, sub_a->matrix, sub_b->matrix, beta_value,
                    sub_c->matrix);
}

/* The increment distinguishes a row of the global array from a column. */
static struct tfl_distributed *add_vector(struct tfl_grid_call *call, struct tfl_submatrix vector,
                                          int increment, int length)
{
    bool is_row = increment == vector.descriptor[TFL_DESC_ROWS];
    tfl_require_condition(call, is_row || increment == 1);
    return tfl_add_operand(call, vector, is_row ? TFL_TRANS : TFL_NO_TRANS, length, 1);
}

tfl_status tfl_run_pgemv(struct tfl_grid_call *call, char trans, int m, int n, const void *alpha,
                         void *a, int ia, int ja, const void *desca, void *x, int ix, int jx,
                         const void *descx, int incx, const void *beta, void *y, int iy, int jy,
                         const void *descy, int incy)
{
    tfl_op op;
    tfl_require_condition(call, tfl_decode_op(trans, &op));
    struct tfl_distributed *sub_a = tfl_add_operand(call, TFL_SUBMATRIX(a), TFL_NO_TRANS, m, n);
    struct tfl_distributed *sub_x =
        add_vector(call, TFL_SUBMATRIX(x), incx, op == TFL_NO_TRANS ? n : m);
    struct tfl_distributed *sub_y =
        add_vector(call, TFL_SUBMATRIX(y), incy, op == TFL_NO_TRANS ? m : n);
    tfl_scalar alpha_value = tfl_add_scalar(call, alpha), beta_value = tfl_add_scalar(call, beta);
    TFL_TRY(tfl_enter_grid_call(call, nullptr));
    return tfl_gemv(call->queue, op, alpha_value, sub_a->matrix, sub_x->matrix, beta_value,
                    sub_y->matrix);
}

tfl_status tfl_run_ptrsm(struct tfl_grid_call *call, char side, char uplo, char transa, char diag,
                         int m, int n, const void *alpha, void *a, int ia, int ja,
                         const void *desca, void *b, int ib, int jb, const void *descb)
{
    tfl_side a_side;
    tfl_triangle triangle;
    tfl_op op;
    tfl_diagonal diagonal;
    tfl_require_condition(call, tfl_decode_side(side, &a_side));
    tfl_require_condition(call, tfl_decode_triangle(uplo, &triangle));
    tfl_require_condition(call, tfl_decode_op(transa, &op));
    tfl_require_condition(call, tfl_decode_diagonal(diag, &diagonal));
    int order = a_side == TFL_LEFT ? m : n;
    struct tfl_distributed *sub_a =
        tfl_add_operand(call, TFL_SUBMATRIX(a), TFL_NO_TRANS, order, order);
    struct tfl_distributed *sub_b = tfl_add_operand(call, TFL_SUBMATRIX(b), TFL_NO_TRANS, m, n);
    tfl_scalar alpha_value = tfl_add_scalar(call, alpha);
    TFL_TRY(tfl_enter_grid_call(call, nullptr));
    return tfl_trsm(call->queue, a_side, triangle, op, diagonal, alpha_value, sub_a->matrix,
                    sub_b->matrix);
}
