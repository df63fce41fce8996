/* ?GEMM and ?TRSM, and their CBLAS forms. */
#include "compat/lapack/routines.h"
#include "tileflow_small.h"

#include <string.h>

/* The stored array of an operand whose op() has the given shape. */
static tfl_small_array get_stored_array(tfl_op op, int op_rows, int op_cols, void *array, int ld)
{
    return op == TFL_NO_TRANS ? (tfl_small_array){array, op_rows, op_cols, ld}
                              : (tfl_small_array){array, op_cols, op_rows, ld};
}

tfl_status tfl_run_gemm(struct tfl_call *call, char transa, char transb, int m, int n, int k,
                        const void *alpha, void *a, int lda, void *b, int ldb, const void *beta,
                        void *c, int ldc)
{
    tfl_op op_a, op_b;
    tfl_check_argument(call, 1, tfl_decode_op(transa, &op_a));
    tfl_check_argument(call, 2, tfl_decode_op(transb, &op_b));
    tfl_check_argument(call, 3, m >= 0);
    tfl_check_argument(call, 4, n >= 0);
    tfl_check_argument(call, 5, k >= 0);
    tfl_check_argument(call, 8, tfl_is_valid_ld(lda, op_a == TFL_NO_TRANS ? m : k));
    tfl_check_argument(call, 10, tfl_is_valid_ld(ldb, op_b == TFL_NO_TRANS ? k : n));
    tfl_check_argument(call, 13, tfl_is_valid_ld(ldc, m));
    if (!tfl_are_arguments_valid(call, nullptr) || m == 0 || n == 0)
        return TFL_OK;

    tfl_scalar alpha_value = tfl_load_scalar(call->type, alpha, 0);
    tfl_scalar beta_value = tfl_load_scalar(call->type, beta, 0);
    /* With alpha = 0, A and B need not exist. */
    k = tfl_scalar_is(alpha_value, 0) ? 0 : k;
    if (k == 0 && tfl_scalar_is(beta_value, 1))
        return TFL_OK;
    tfl_small_array a_array = get_stored_array(op_a, m, k, a, lda);
    tfl_small_array b_array = get_stored_array(op_b, k, n, b, ldb);
    if (tfl_small_gemm(call->queue, call->type, op_a, op_b, alpha_value, &a_array, &b_array,
                       beta_value, &(tfl_small_array){c, m, n, ldc}))
        return TFL_OK;
    tfl_matrix *a_matrix = tfl_wrap_array(call, a_array.rows, a_array.cols, a, lda);
    tfl_matrix *b_matrix = tfl_wrap_array(call, b_array.rows, b_array.cols, b, ldb);
    tfl_matrix *c_matrix = tfl_wrap_array(call, m, n, c, ldc);
    TFL_TRY(tfl_prepare_call(call, nullptr));
    return tfl_gemm(call->queue, op_a, op_b, alpha_value, a_matrix, b_matrix, beta_value, c_matrix);
}

tfl_status tfl_run_trsm(struct tfl_call *call, char side, char uplo, char transa, char diag, int m,
                        int n, const void *alpha, void *a, int lda, void *b, int ldb)
{
    tfl_side a_side;
    tfl_triangle triangle;
    tfl_op op;
    tfl_diagonal diagonal;
    tfl_check_argument(call, 1, tfl_decode_side(side, &a_side));
    tfl_check_argument(call, 2, tfl_decode_triangle(uplo, &triangle));
    tfl_check_argument(call, 3, tfl_decode_op(transa, &op));
    tfl_check_argument(call, 4, tfl_decode_diagonal(diag, &diagonal));
    tfl_check_argument(call, 5, m >= 0);
    tfl_check_argument(call, 6, n >= 0);
    int order = a_side == TFL_LEFT ? m : n;
    tfl_check_argument(call, 9, tfl_is_valid_ld(lda, order));
    tfl_check_argument(call, 11, tfl_is_valid_ld(ldb, m));
    if (!tfl_are_arguments_valid(call, nullptr) || m == 0 || n == 0)
        return TFL_OK;

    tfl_scalar alpha_value = tfl_load_scalar(call->type, alpha, 0);
    if (tfl_small_trsm(call->queue, call->type, a_side, triangle, op, diagonal, alpha_value,
                       &(tfl_small_array){a, order, order, lda}, &(tfl_small_array){b, m, n, ldb}))
        return TFL_OK;
    /* With alpha = 0, A is not read and may be NULL, but a handle needs an address. */
    tfl_matrix *a_matrix =
        tfl_wrap_array(call, order, order, tfl_scalar_is(alpha_value, 0) ? b : a, lda);
    tfl_matrix *b_matrix = tfl_wrap_array(call, m, n, b, ldb);
    TFL_TRY(tfl_prepare_call(call, nullptr));
    return tfl_trsm(call->queue, a_side, triangle, op, diagonal, alpha_value, a_matrix, b_matrix);
}

/* ---- CBLAS. A row-major array is the column-major array of the transpose. ---- */

/* The letter of an enumeration's value, or an invalid letter. */
static char get_letter(int value, int first_value, const char *letters)
{
    int64_t index = (int64_t)value - first_value;
    return (char)(index >= 0 && index < (int64_t)strlen(letters) ? letters[index] : '?');
}

static bool is_row_major(struct tfl_call *call, int layout)
{
    char letter = get_letter(layout, TFL_CBLAS_ROW_MAJOR, "RC");
    tfl_check_argument(call, 1, letter != '?');
    return letter == 'R';
}

tfl_status tfl_run_cblas_gemm(struct tfl_call *call, int layout, int transa, int transb, int m,
                              int n, int k, const void *alpha, void *a, int lda, void *b, int ldb,
                              const void *beta, void *c, int ldc)
{
    char op_a = get_letter(transa, TFL_CBLAS_NO_TRANS, "NTC");
    char op_b = get_letter(transb, TFL_CBLAS_NO_TRANS, "NTC");
    if (is_row_major(call, layout))
        return tfl_run_gemm(call, op_b, op_a, n, m, k, alpha, b, ldb, a, lda, beta, c, ldc);
    return tfl_run_gemm(call, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

tfl_status tfl_run_cblas_trsm(struct tfl_call *call, int layout, int side, int uplo, int transa,
                              int diag, int m, int n, const void *alpha, void *a, int lda, void *b,
                              int ldb)
{
    bool is_transposed = is_row_major(call, layout);
    return tfl_run_trsm(call, get_letter(side, TFL_CBLAS_LEFT, is_transposed ? "RL" : "LR"),
                        get_letter(uplo, TFL_CBLAS_UPPER, is_transposed ? "LU" : "UL"),
                        get_letter(transa, TFL_CBLAS_NO_TRANS, "NTC"),
                        get_letter(diag, TFL_CBLAS_NON_UNIT, "NU"), is_transposed ? n : m,
                        is_transposed ? m : n, alpha, a, lda, b, ldb);
}
