/* The check of a least-squares solution, column by column. */
#include "algorithms/blas/block_sizes.h"
#include "algorithms/blas/stationary.h"
#include "algorithms/checked/passes.h"
#include "algorithms/checked/precision.h"
#include "dist/call.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/error.h"
#include "runtime/graph/workspace.h"

constexpr int64_t MAX_BLOCK_LENGTH = 2 * TFL_MAX_SAFE_SUM_LENGTH;

/* Returns workspace with alpha A B, by pairwise summation of short blocks. */
static struct tfl_view submit_block_products(struct tfl_step step, tfl_scalar alpha,
                                             struct tfl_view a, struct tfl_view b)
{
    if (a.cols <= MAX_BLOCK_LENGTH) {
        struct tfl_view product =
            tfl_allocate_workspace(step.graph, TFL_FOR_STEP, a.type, a.rows, b.cols);
        tfl_submit_local_gemm(step, alpha, a, b, tfl_real(0), product);
        return product;
    }
    struct tfl_range lower = tfl_span(0, a.cols / 2), upper = tfl_span(a.cols / 2, a.cols);
    struct tfl_view sum =
        submit_block_products(step, alpha, tfl_view_cols(a, lower), tfl_view_rows(b, lower));
    struct tfl_view term =
        submit_block_products(step, alpha, tfl_view_cols(a, upper), tfl_view_rows(b, upper));
    tfl_submit_geadd(step, sum, tfl_real(1), term);
    return sum;
}

static void submit_local_product(struct tfl_step step, tfl_scalar alpha, struct tfl_view a,
                                 struct tfl_view b, tfl_scalar beta, struct tfl_view c)
{
    if (!tfl_view_empty(&c))
        tfl_submit_geadd(step, c, beta, submit_block_products(step, alpha, a, b));
}

tfl_status tfl_multiply_pairwise(tfl_queue *queue, double sign, tfl_op op, tfl_matrix *a,
                                 tfl_matrix *b, tfl_matrix *c)
{
    constexpr int64_t COLS_PER_STEP = 64; /* bounds the workspace to an eighth of A */
    constexpr int64_t MIN_TASK_BYTES = 128 << 10;
    if (tfl_matrix_rows(b) <= MAX_BLOCK_LENGTH)
        return tfl_finish_queue(
            queue, tfl_gemm(queue, op, TFL_NO_TRANS, tfl_real(sign), a, b, tfl_real(0), c));
    struct tfl_array left = tfl_array_op(tfl_matrix_array(a), op);
    struct tfl_array right = tfl_matrix_array(b), result = tfl_matrix_array(c);
    int64_t nrhs = result.cols.length;
    int64_t block_bytes =
        TFL_MAX_SAFE_SUM_LENGTH * (left.rows.length + nrhs) * tfl_type_size(left.local.type);
    struct tfl_graph graph;
    TFL_TRY(tfl_open_graph(&graph, queue,
                           block_bytes >= MIN_TASK_BYTES &&
                               tfl_gemm_should_use_tasks(&result, left.cols.length),
                           tfl_array_hash(tfl_array_hash('p', &left), &right)));
    tfl_assign_affinity(&graph, TFL_PHASE_GEMM, (struct tfl_view){}, TFL_AFFINITY_BY_ROW);
    for (int64_t col = 0; col < nrhs; col += COLS_PER_STEP) {
        struct tfl_range cols = tfl_get_block_range(col, COLS_PER_STEP, nrhs);
        struct tfl_array b_j = tfl_array_cols(right, cols), c_j = tfl_array_cols(result, cols);
        tfl_submit_stationary_gemm(tfl_begin_step(&graph, TFL_PHASE_GEMM, col / COLS_PER_STEP),
                                   submit_local_product, tfl_real(sign), &left, &b_j, tfl_real(0),
                                   &c_j);
    }
    tfl_close_graph(&graph);
    return tfl_wait(queue);
}

/* B -= op(A) X. Stores the column norms of that R, or of op(A)^H R if op(A) is tall. */
static tfl_status compute_residual_norms(tfl_queue *queue, tfl_op op, tfl_matrix *a, tfl_matrix *b,
                                         tfl_matrix *x, double *norms)
{
    int64_t m = tfl_matrix_rows(b), n = tfl_matrix_rows(x);
    TFL_AUTO_MATRIX tfl_matrix *product = nullptr;
    TFL_TRY(
        tfl_matrix_create(queue, tfl_matrix_type(b), tfl_min(m, n), tfl_matrix_cols(b), &product));
    if (m > n) {
        TFL_TRY(tfl_gemm(queue, op, TFL_NO_TRANS, tfl_real(-1), a, x, tfl_real(1), b));
        TFL_TRY(tfl_multiply_pairwise(queue, 1, op == TFL_NO_TRANS ? TFL_CONJ_TRANS : TFL_NO_TRANS,
                                      a, b, product));
    } else {
        TFL_AUTO_MATRIX tfl_matrix *aligned_b = nullptr;
        TFL_TRY(tfl_matrix_create(queue, tfl_matrix_type(b), m, tfl_matrix_cols(b), &aligned_b));
        TFL_TRY(tfl_copy(queue, TFL_NO_TRANS, b, aligned_b));
        TFL_TRY(tfl_multiply_pairwise(queue, -1, op, a, x, product));
        TFL_TRY(tfl_add(queue, product, aligned_b));
        TFL_TRY(tfl_copy_and_wait(queue, TFL_NO_TRANS, product, b));
    }
    return tfl_compute_column_norms(queue, product, TFL_PART_ALL, nullptr, norms);
}

tfl_status tfl_check_lstsq(tfl_queue *queue, tfl_op op, tfl_matrix *a, tfl_matrix *b, tfl_matrix *x,
                           double *residual)
{
    int64_t m = tfl_matrix_rows(b), n = tfl_matrix_rows(x);
    int64_t length = tfl_max(tfl_matrix_cols(a), tfl_matrix_cols(b));
    *residual = NAN;
    TFL_AUTO_FREE double *b_norms = tfl_vectors_create(tfl_matrix_grid(a), 3, length);
    if (!b_norms)
        return TFL_NO_MEMORY;
    double *x_norms = b_norms + length, *norms = x_norms + length, a_norm = 0;
    TFL_TRY(tfl_compute_column_norms(queue, a, TFL_PART_ALL, nullptr, norms));
    for (int64_t j = 0; j < tfl_matrix_cols(a); j++)
        a_norm = hypot(a_norm, norms[j]);
    TFL_TRY(tfl_compute_column_norms(queue, b, TFL_PART_ALL, nullptr, b_norms));
    TFL_TRY(tfl_compute_column_norms(queue, x, TFL_PART_ALL, nullptr, x_norms));
    TFL_TRY(compute_residual_norms(queue, op, a, b, x, norms));

    double max_residual = 0,
           tolerance = 4 * tfl_bound_rounding_error(tfl_matrix_type(a), tfl_max(m, n));
    for (int64_t j = 0; j < tfl_matrix_cols(b); j++) {
        double magnitude = (m > n ? a_norm : 1) * (a_norm * x_norms[j] + b_norms[j]);
        if (!isfinite(magnitude) || isnan(norms[j]))
            return TFL_FAIL(TFL_CHECK_FAILED, "the fit or its residual overflows");
        max_residual = fmax(max_residual, norms[j] == 0 ? 0 : norms[j] / magnitude);
    }
    *residual = max_residual;
    if (max_residual <= tolerance)
        return TFL_OK;
    return TFL_FAIL(TFL_CHECK_FAILED, "the check of the fit failed: residual %.1e, tolerance %.1e",
                    max_residual, tolerance);
}
