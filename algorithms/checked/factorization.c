/* The factorizations of R A C that the checked drivers use, and their solves. */
#include "algorithms/checked/sketch.h"
#include "algorithms/checked/system.h"
#include "algorithms/lu/lu.h"
#include "dist/comm/collective.h"

void tfl_free_factorization(struct tfl_factorization *factorization)
{
    if (!factorization->is_borrowed) {
        tfl_matrix_free(factorization->factors);
        tfl_pivots_free(factorization->pivots);
        tfl_matrix_free(factorization->rotations);
        tfl_qr_free(factorization->qr);
    }
    *factorization = (struct tfl_factorization){};
}

/* Scales in A's precision and rounds afterwards, since A may exceed the range of `copy`. */
static tfl_status redistribute_scaled(const struct tfl_system *system, tfl_matrix *copy)
{
    TFL_AUTO_MATRIX tfl_matrix *temporary = nullptr;
    if (tfl_matrix_type(copy) != system->type)
        TFL_TRY(tfl_create_square(system, system->type, &temporary));
    tfl_matrix *scaled = temporary ? temporary : copy;
    TFL_TRY(tfl_copy_and_wait(system->queue, TFL_NO_TRANS, system->a, scaled));
    if (system->report.scaled)
        TFL_TRY(tfl_rescale(system->queue, scaled, system->rows.scales, system->cols.scales));
    return temporary ? tfl_copy_and_wait(system->queue, TFL_NO_TRANS, temporary, copy) : TFL_OK;
}

/* Creates R A C. The first call chooses R and C in the same pass. */
static tfl_status create_scaled_copy(struct tfl_system *system, tfl_type type, tfl_matrix **copy)
{
    TFL_TRY(tfl_create_square(system, type, copy));
    bool is_aligned = tfl_are_matrices_aligned(system->a, *copy);
    if (!system->has_scales)
        TFL_TRY((system->is_definite ? tfl_equilibrate_and_check_hermitian : tfl_equilibrate)(
            system, type, is_aligned ? *copy : nullptr));
    else if (is_aligned)
        TFL_TRY(tfl_compute_scaled_norms(system, *copy));
    return is_aligned ? TFL_OK : redistribute_scaled(system, *copy);
}

static struct tfl_factorization *reset_factorization(struct tfl_system *system, tfl_method method)
{
    tfl_free_factorization(&system->factorization);
    system->report.method = method;
    return &system->factorization;
}

tfl_status tfl_factor_scaled_lu(struct tfl_system *system, tfl_type factor_type)
{
    struct tfl_factorization *lu =
        reset_factorization(system, factor_type == system->type ? TFL_BY_LU : TFL_BY_MIXED_LU);
    TFL_TRY(tfl_allreduce_status(system->grid, tfl_pivots_create(system->n, &lu->pivots)));
    TFL_TRY(create_scaled_copy(system, factor_type, &lu->factors));
    return tfl_finish_queue(system->queue,
                            tfl_lu_with_fastest_pivoting(system->queue, lu->factors, lu->pivots));
}

tfl_status tfl_factor_scaled_qr(struct tfl_system *system)
{
    struct tfl_factorization *qr = reset_factorization(system, TFL_BY_QR);
    TFL_TRY(create_scaled_copy(system, system->type, &qr->rotations));
    TFL_TRY(tfl_create_square(system, system->type, &qr->factors));
    TFL_TRY(tfl_finish_queue(system->queue, tfl_qr_factor(system->queue, qr->rotations, &qr->qr)));
    return tfl_finish_queue(system->queue, tfl_qr_form_r(system->queue, qr->qr, qr->factors));
}

tfl_status tfl_factor_scaled_cholesky(struct tfl_system *system, tfl_type factor_type)
{
    tfl_method method = factor_type == system->type ? TFL_BY_CHOLESKY : TFL_BY_MIXED_CHOLESKY;
    tfl_matrix **l = &reset_factorization(system, method)->factors;
    TFL_TRY(create_scaled_copy(system, factor_type, l));
    return tfl_finish_queue(system->queue, tfl_cholesky(system->queue, TFL_LOWER, *l));
}

/* `op` is TFL_TRANS only for LU. */
static tfl_status submit_solve(const struct tfl_system *system, tfl_op op, tfl_matrix *b)
{
    const struct tfl_factorization *factorization = &system->factorization;
    tfl_queue *queue = system->queue;
    if (factorization->pivots)
        return tfl_lu_solve(queue, op, factorization->factors, factorization->pivots, b);
    if (!factorization->qr)
        return tfl_cholesky_solve(queue, TFL_LOWER, factorization->factors, b);
    if (op == TFL_NO_TRANS)
        TFL_TRY(tfl_qr_apply(queue, TFL_CONJ_TRANS, factorization->qr, b));
    TFL_TRY(tfl_trsm(queue, TFL_LEFT, TFL_UPPER, op, TFL_NON_UNIT, (tfl_scalar){1, 0},
                     factorization->factors, b));
    return op == TFL_NO_TRANS ? TFL_OK : tfl_qr_apply(queue, TFL_NO_TRANS, factorization->qr, b);
}

tfl_status tfl_solve_scaled(const struct tfl_system *system, tfl_op op, tfl_matrix *b)
{
    if (system->factorization.pivots || op != TFL_TRANS)
        return tfl_finish_queue(system->queue, submit_solve(system, op, b));
    TFL_TRY(tfl_conjugate(system->queue, b));
    TFL_TRY(tfl_finish_queue(system->queue, submit_solve(system, TFL_CONJ_TRANS, b)));
    TFL_TRY(tfl_conjugate(system->queue, b));
    return TFL_OK;
}

tfl_status tfl_check_factorization(const struct tfl_system *system, double *residual)
{
    tfl_matrix *factors = system->factorization.factors;
    tfl_pivots *pivots = system->factorization.pivots;
    struct tfl_sketch_operand scaled = {
        .matrix = system->a, .row_scales = system->rows.scales, .col_scales = system->cols.scales};
    TFL_AUTO_SKETCH struct tfl_sketch *sketch = nullptr;
    TFL_TRY(tfl_sketch_product(system->queue, &scaled, 1, &sketch));
    return pivots ? tfl_check_lu(sketch, factors, pivots, residual)
                  : tfl_check_cholesky(sketch, TFL_LOWER, factors, residual);
}
