/* Refinement by the seminormal equations, which need no Q:
 *
 *     r = b - T x,  z = R^-H T^H r,  x += R^-1 z.
 *
 * R is that of a matrix within single-precision rounding of T, so the columns of T R^-1 are nearly
 * orthonormal. Each step therefore shrinks |z| by about epsilon times the condition number, and |z|
 * is the norm of the part of r in T's range: a perturbation of b that makes x exact. */
#include "algorithms/checked/lstsq_mixed.h"

#include "algorithms/checked/passes.h"
#include "algorithms/checked/precision.h"
#include "algorithms/checked/r_condition.h"
#include "algorithms/checked/typical.h"
#include "algorithms/checks.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/error.h"
#include "runtime/graph/queue.h"

struct refinement {
    tfl_queue *queue;
    tfl_matrix *tall, *b, *x;
    tfl_matrix *r; /* of T with its columns multiplied by `scales` */
    tfl_matrix *residual, *correction;
    double *scales, *b_norms, *correction_norms;
};

bool tfl_should_use_mixed_lstsq(const tfl_queue *queue, tfl_type type, int64_t m, int64_t n,
                                int64_t nrhs)
{
    /* With a smaller matrix or more right-hand sides, refinement costs what the QR saves. A nearly
     * square matrix is seldom well-conditioned enough. */
    constexpr int MIN_COLS = 600;
    constexpr int MIN_ROWS = 2000;
    constexpr int MIN_COLS_PER_RHS = 50;
    constexpr int MIN_ASPECT_RATIO = 2;
    enum tfl_mixing choice = queue->options.mixed;
    if (tfl_is_single(type) || n == 0 || choice == TFL_MIXED_NEVER)
        return false;
    return choice == TFL_MIXED_ALWAYS || (n >= MIN_COLS && nrhs <= n / MIN_COLS_PER_RHS &&
                                          m >= tfl_max(MIN_ASPECT_RATIO * n, MIN_ROWS));
}

/* Sets `r` to the R of T with columns of norm 1, if its condition allows refinement. */
static tfl_status factor_in_single(tfl_queue *queue, tfl_matrix *tall, double *norms, double *rcond,
                                   tfl_matrix **r)
{
    int64_t m = tfl_matrix_rows(tall), n = tfl_matrix_cols(tall);
    tfl_type type = tfl_matrix_type(tall), single = tfl_get_single_type(type);
    TFL_AUTO_MATRIX tfl_matrix *factored = nullptr, *no_rhs = nullptr, *triangle = nullptr;
    TFL_TRY(tfl_matrix_create(queue, single, m, n, &factored));
    TFL_TRY(tfl_matrix_create(queue, single, m, 0, &no_rhs));
    TFL_TRY(tfl_copy_and_wait(queue, TFL_NO_TRANS, tall, factored));
    tfl_status status =
        tfl_finish_queue(queue, tfl_qr_solve(queue, TFL_NO_TRANS, factored, no_rhs));
    TFL_TRY(status == TFL_SINGULAR ? TFL_CHECK_FAILED : status);
    TFL_TRY(tfl_estimate_r_rcond(queue, factored, norms, rcond));
    double perturbation = tfl_bound_rounding_error(single, m);
    if (!(*rcond > TFL_ESTIMATE_MARGIN * perturbation))
        return TFL_CHECK_FAILED;
    *rcond -= perturbation;
    TFL_TRY(tfl_matrix_part(factored, 0, 0, n, n, &triangle));
    TFL_TRY(tfl_matrix_create(queue, type, n, n, r));
    return tfl_copy_and_wait(queue, TFL_NO_TRANS, triangle, *r);
}

static tfl_status solve_with_r(const struct refinement *work, tfl_op op)
{
    return tfl_finish_queue(work->queue,
                            tfl_trsm(work->queue, TFL_LEFT, TFL_UPPER, op, TFL_NON_UNIT,
                                     (tfl_scalar){1, 0}, work->r, work->correction));
}

/* Corrects X, and stores the largest |z| / |b| that it had in `error`. */
static tfl_status refine_once(const struct refinement *work, bool is_x_zero, double *error)
{
    tfl_queue *queue = work->queue;
    TFL_TRY(tfl_copy_and_wait(queue, TFL_NO_TRANS, work->b, work->residual));
    if (!is_x_zero)
        TFL_TRY(tfl_finish_queue(queue, tfl_gemm(queue, TFL_NO_TRANS, TFL_NO_TRANS,
                                                 (tfl_scalar){-1, 0}, work->tall, work->x,
                                                 (tfl_scalar){1, 0}, work->residual)));
    TFL_TRY(tfl_multiply_pairwise(queue, 1, TFL_CONJ_TRANS, work->tall, work->residual,
                                  work->correction));
    TFL_TRY(tfl_rescale(queue, work->correction, work->scales, nullptr));
    TFL_TRY(solve_with_r(work, TFL_CONJ_TRANS));
    TFL_TRY(tfl_compute_column_norms(queue, work->correction, TFL_PART_ALL, nullptr,
                                     work->correction_norms));
    *error = 0;
    for (int64_t j = 0; j < tfl_matrix_cols(work->b); j++) {
        if (work->correction_norms[j] != 0)
            *error = tfl_select_max(work->correction_norms[j] / work->b_norms[j], *error);
    }
    TFL_TRY(solve_with_r(work, TFL_NO_TRANS));
    TFL_TRY(tfl_rescale(queue, work->correction, work->scales, nullptr));
    return tfl_add(queue, work->x, work->correction);
}

static tfl_status refine_until_converged(const struct refinement *work, int *step_count)
{
    constexpr double MIN_REDUCTION = 16; /* of the error, in each step */
    double tolerance =
        tfl_bound_rounding_error(tfl_matrix_type(work->tall), tfl_matrix_rows(work->tall)) / 2;
    double error = INFINITY;
    for (*step_count = 0;; ++*step_count) {
        double previous_error = error;
        TFL_TRY(refine_once(work, *step_count == 0, &error));
        bool has_data = tfl_matrix_has_data(work->tall);
        if (has_data ? error <= tolerance : *step_count == tfl_get_typical_mixed_steps(false))
            return TFL_OK;
        if (has_data && !(error < previous_error / MIN_REDUCTION))
            return TFL_CHECK_FAILED;
    }
}

tfl_status tfl_solve_mixed_lstsq(tfl_queue *queue, tfl_matrix *tall, tfl_matrix *b, tfl_matrix *x,
                                 double *norms, tfl_report *report)
{
    int64_t m = tfl_matrix_rows(tall), n = tfl_matrix_cols(tall), nrhs = tfl_matrix_cols(b);
    TFL_AUTO_MATRIX tfl_matrix *r = nullptr, *residual = nullptr, *correction = nullptr;
    TFL_TRY(factor_in_single(queue, tall, norms, &report->reciprocal_condition, &r));
    TFL_TRY(tfl_matrix_create(queue, tfl_matrix_type(tall), m, nrhs, &residual));
    TFL_TRY(tfl_matrix_create(queue, tfl_matrix_type(tall), n, nrhs, &correction));
    TFL_AUTO_FREE double *scales = tfl_vectors_create(queue->grid, 1, n + 2 * nrhs);
    if (!scales)
        return TFL_NO_MEMORY;
    for (int64_t j = 0; j < n; j++)
        scales[j] = 1 / norms[j];
    struct refinement work = {queue,    tall,       b,      x,          r,
                              residual, correction, scales, scales + n, scales + n + nrhs};
    TFL_TRY(tfl_compute_column_norms(queue, b, TFL_PART_ALL, nullptr, work.b_norms));
    TFL_TRY(tfl_finish_queue(queue, tfl_matrix_fill(queue, x, (tfl_scalar){}, (tfl_scalar){})));
    return refine_until_converged(&work, &report->refinement_steps);
}
