/* The entry points of the checked drivers for square systems. */
#include "algorithms/checked/sketch.h"
#include "algorithms/checked/system.h"
#include "algorithms/elementwise.h"
#include "runtime/base/fp_exceptions.h"

static tfl_status solve_by_lu_or_qr(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x)
{
    TFL_TRY(tfl_check_rcond_or_use_qr(system));
    return tfl_solve_with_fallback(system, b, x);
}

/* Factors in single precision if that pays, and in A's own if not or if that fails a check. */
static tfl_status factor_and_solve(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x)
{
    TFL_TRY(tfl_check_solve_arguments(system, b, x));
    if (tfl_should_use_mixed_precision(system, b)) {
        tfl_status status = tfl_solve_mixed_precision(system, b, x);
        if (status != TFL_CHECK_FAILED)
            return status;
    }
    if (system->is_definite) {
        TFL_TRY(tfl_factor_positive_definite(system));
        return tfl_solve_with_fallback(system, b, x);
    }
    TFL_TRY(tfl_factor_lu_with_rescaling(system));
    return solve_by_lu_or_qr(system, b, x);
}

/* ---- General matrices ---- */

tfl_status tfl_solve(tfl_queue *queue, tfl_op op, tfl_matrix *a, tfl_matrix *b, tfl_matrix *x,
                     tfl_report *report)
{
    TFL_HOLD_FP_EXCEPTIONS();
    TFL_AUTO_SYSTEM struct tfl_system system = {.op = op, .report_output = report};
    TFL_TRY(tfl_open_system(&system, __func__, queue, a));
    return factor_and_solve(&system, b, x);
}

tfl_status tfl_solve_factored(tfl_queue *queue, tfl_op op, tfl_matrix *a,
                              const tfl_factors *factors, tfl_matrix *b, tfl_matrix *x,
                              tfl_report *report)
{
    TFL_HOLD_FP_EXCEPTIONS();
    TFL_AUTO_SYSTEM struct tfl_system system = {.op = op, .report_output = report};
    TFL_TRY(tfl_open_system(&system, __func__, queue, a));
    if (!factors)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: factors is NULL", __func__);
    /* Borrowed first, so that X is checked against the factors too. */
    TFL_TRY(tfl_borrow_saved_factors(&system, factors));
    TFL_TRY(tfl_check_solve_arguments(&system, b, x));
    TFL_TRY(tfl_verify_saved_factors(&system, factors));
    return solve_by_lu_or_qr(&system, b, x);
}

void tfl_factors_free(tfl_factors *factors)
{
    if (!factors)
        return;
    tfl_matrix_free(factors->lu);
    tfl_pivots_free(factors->pivots);
    tfl_matrix_free(factors->scales);
    *factors = (tfl_factors){};
}

/* If pivot growth makes the rcond of LU unreliable, that of QR replaces it. */
static tfl_status check_lu_factors(struct tfl_system *system)
{
    tfl_status rcond_status = tfl_check_rcond(system);
    if (rcond_status != TFL_OK && rcond_status != TFL_CHECK_FAILED)
        return rcond_status;
    TFL_TRY(tfl_check_factorization(system, &system->report.backward_error));
    tfl_status status = rcond_status == TFL_OK ? TFL_OK : tfl_fall_back_to_qr(system);
    system->report.method = TFL_BY_LU;
    return status;
}

tfl_status tfl_factor(tfl_queue *queue, tfl_matrix *a, tfl_factors *factors, tfl_report *report)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (factors)
        *factors = (tfl_factors){};
    TFL_AUTO_SYSTEM struct tfl_system system = {.report_output = report};
    TFL_TRY(tfl_open_system(&system, __func__, queue, a));
    if (!factors)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: factors is NULL", __func__);
    TFL_TRY(tfl_factor_lu_with_rescaling(&system));
    [[gnu::cleanup(tfl_factors_free)]] tfl_factors result = {.lu = system.factorization.factors,
                                                             .pivots = system.factorization.pivots};
    system.factorization.is_borrowed = true;
    TFL_TRY(tfl_matrix_create(queue, TFL_D, system.n, 2, &result.scales));
    tfl_column_set(result.scales, TFL_DIM_ROWS, system.rows.scales, nullptr);
    tfl_column_set(result.scales, TFL_DIM_COLS, system.cols.scales, nullptr);
    TFL_TRY(check_lu_factors(&system));
    *factors = (tfl_factors){tfl_take_pointer(&result.lu), tfl_take_pointer(&result.pivots),
                             tfl_take_pointer(&result.scales)};
    return TFL_OK;
}

/* A^-1 = C (R A C)^-1 R. TFL_CHECK_FAILED if X needs tfl_solve_and_refine. */
static tfl_status invert_by_lu(struct tfl_system *system, tfl_matrix *x)
{
    const struct tfl_factorization *lu = &system->factorization;
    tfl_queue *queue = system->queue;
    TFL_TRY(tfl_check_rcond(system));
    if (tfl_should_refine_extended(system, system->n))
        return TFL_CHECK_FAILED;
    TFL_TRY(tfl_finish_queue(queue, tfl_lu_inverse(queue, TFL_LEFT, lu->factors, lu->pivots, x)));
    if (system->report.scaled)
        TFL_TRY(tfl_rescale(system->queue, x, system->cols.scales, system->rows.scales));
    if (tfl_should_refine_blocked(system))
        TFL_TRY(tfl_refine_blocked(system, nullptr, x));
    /* R A X R^-1 = I, in which all rows have the same weight. */
    const struct tfl_sketch_operand product[2] = {
        {.matrix = system->a, .row_scales = system->rows.scales},
        {.matrix = x, .col_scales = system->rows.reciprocal_scales}};
    TFL_TRY(tfl_check_identity(queue, product, &system->report.backward_error));
    /* That check mixes the columns, so the bound allows for the effect of pivot growth on one. */
    double growth_error = lu->pivot_growth * tfl_bound_rounding_error(system->type, system->n);
    return tfl_bound_forward_error(system, nullptr, x,
                                   system->report.backward_error + growth_error);
}

tfl_status tfl_inverse(tfl_queue *queue, tfl_matrix *a, tfl_matrix *x, tfl_report *report)
{
    TFL_HOLD_FP_EXCEPTIONS();
    TFL_AUTO_SYSTEM struct tfl_system system = {.report_output = report};
    TFL_TRY(tfl_open_system(&system, __func__, queue, a));
    TFL_TRY(tfl_check_system_shapes(&system, a, x));
    TFL_TRY(tfl_factor_lu_with_rescaling(&system));
    tfl_status status = invert_by_lu(&system, x);
    if (status != TFL_CHECK_FAILED)
        return status;
    TFL_AUTO_MATRIX tfl_matrix *identity = nullptr;
    TFL_TRY(tfl_create_square(&system, system.type, &identity));
    TFL_TRY(tfl_finish_queue(
        queue, tfl_matrix_fill(queue, identity, (tfl_scalar){0, 0}, (tfl_scalar){1, 0})));
    return solve_by_lu_or_qr(&system, identity, x);
}

tfl_status tfl_lu_solve_mixed(tfl_queue *queue, tfl_matrix *a, tfl_matrix *single,
                              tfl_pivots *pivots, tfl_matrix *b, tfl_matrix *x, int *steps)
{
    TFL_HOLD_FP_EXCEPTIONS();
    TFL_AUTO_SYSTEM struct tfl_system system = {};
    TFL_TRY(tfl_open_system(&system, __func__, queue, a));
    if (tfl_is_single(system.type))
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: A must be in double precision", __func__);
    if (!steps)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: steps is NULL", __func__);
    TFL_TRY(tfl_borrow_lu(&system, "`single`", single, pivots, tfl_get_single_type(system.type)));
    if (!tfl_are_matrices_aligned(a, single))
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: `single` must have the distribution of A", __func__);
    TFL_TRY(tfl_check_system_shapes(&system, b, x));
    return tfl_refine_like_dsgesv(&system, b, x, steps);
}

/* ---- Positive definite matrices ---- */

tfl_status tfl_solve_spd(tfl_queue *queue, tfl_op op, tfl_matrix *a, tfl_matrix *b, tfl_matrix *x,
                         tfl_report *report)
{
    TFL_HOLD_FP_EXCEPTIONS();
    TFL_AUTO_SYSTEM struct tfl_system system = {
        .op = op, .is_definite = true, .report_output = report};
    TFL_TRY(tfl_open_system(&system, __func__, queue, a));
    return factor_and_solve(&system, b, x);
}

tfl_status tfl_factor_spd(tfl_queue *queue, tfl_triangle triangle, tfl_matrix *a,
                          tfl_matrix *factor, tfl_report *report)
{
    TFL_HOLD_FP_EXCEPTIONS();
    TFL_AUTO_SYSTEM struct tfl_system system = {.is_definite = true, .report_output = report};
    TFL_TRY(tfl_open_system(&system, __func__, queue, a));
    if (triangle != TFL_LOWER && triangle != TFL_UPPER)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: %d is not a tfl_triangle", __func__, (int)triangle);
    TFL_TRY(tfl_check_system_shapes(&system, a, factor));
    TFL_TRY(tfl_factor_positive_definite(&system));
    TFL_TRY(tfl_check_factorization(&system, &system.report.backward_error));
    /* R A R = L L^H, so the factor of A is R^-1 L. */
    tfl_matrix *l = system.factorization.factors;
    TFL_TRY(tfl_keep_lower(queue, l));
    if (system.report.scaled)
        TFL_TRY(tfl_rescale(queue, l, system.rows.reciprocal_scales, nullptr));
    return tfl_copy_and_wait(queue, triangle == TFL_LOWER ? TFL_NO_TRANS : TFL_CONJ_TRANS, l,
                             factor);
}
