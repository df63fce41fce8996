/* A matrix and its factors that are verified once, for many checked solves. The solver owns copies
 * of both, so nothing that the caller changes can invalidate the verification. */
#include "algorithms/checked/system.h"
#include "dist/comm/collective.h"
#include "dist/pivots.h"
#include "runtime/base/fp_exceptions.h"

struct tfl_solver {
    struct tfl_system system; /* owns its A */
    /* A^H has a condition number of its own. This borrows from `system`, once it is needed. */
    struct tfl_system adjoint;
    bool has_adjoint;
};

void tfl_solver_free(tfl_solver *solver)
{
    if (!solver)
        return;
    tfl_free_factorization(&solver->adjoint.factorization);
    tfl_matrix_free(solver->system.a);
    tfl_close_system(&solver->system);
    free(solver);
}

static tfl_status create_copy(const struct tfl_system *system, tfl_matrix *source,
                              tfl_matrix **copy)
{
    TFL_TRY(tfl_create_square(system, system->type, copy));
    return tfl_copy_and_wait(system->queue, TFL_NO_TRANS, source, *copy);
}

/* Replaces the borrowed LU factors by copies. */
static tfl_status copy_factors(struct tfl_system *system)
{
    struct tfl_factorization borrowed = system->factorization, *lu = &system->factorization;
    *lu = (struct tfl_factorization){.pivot_growth = borrowed.pivot_growth};
    TFL_TRY(tfl_allreduce_status(system->grid, tfl_copy_pivots(borrowed.pivots, &lu->pivots)));
    return create_copy(system, borrowed.factors, &lu->factors);
}

static tfl_status verify_system(struct tfl_system *system, const tfl_factors *factors)
{
    if (system->is_definite)
        return tfl_factor_positive_definite(system);
    if (factors)
        TFL_TRY(tfl_borrow_saved_factors(system, factors));
    TFL_TRY(factors ? tfl_verify_saved_factors(system, factors)
                    : tfl_factor_lu_with_rescaling(system));
    TFL_TRY(tfl_check_rcond_or_use_qr(system));
    return system->factorization.is_borrowed ? copy_factors(system) : TFL_OK;
}

static tfl_status create_solver(const char *caller, tfl_queue *queue, tfl_matrix *a,
                                bool is_definite, const tfl_factors *factors, tfl_solver **solver,
                                tfl_report *report)
{
    if (solver)
        *solver = nullptr;
    TFL_AUTO_SYSTEM struct tfl_system system = {
        .is_definite = is_definite, .is_reused = true, .report_output = report};
    TFL_TRY(tfl_open_system(&system, caller, queue, a));
    if (!solver)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: solver is NULL", caller);
    TFL_TRY(verify_system(&system, factors));
    TFL_AUTO_MATRIX tfl_matrix *copy = nullptr;
    TFL_TRY(create_copy(&system, a, &copy));
    TFL_AUTO_FREE tfl_solver *result = calloc(1, sizeof *result);
    TFL_TRY(tfl_allreduce_status(
        system.grid, result ? TFL_OK : TFL_FAIL(TFL_NO_MEMORY, "%s: no memory", caller)));
    result->system = system;
    result->system.a = tfl_take_pointer(&copy);
    result->system.report_output = nullptr;
    /* The solver now owns the vectors and the factors. */
    system = (struct tfl_system){.report = system.report, .report_output = report};
    *solver = tfl_take_pointer(&result);
    return TFL_OK;
}

tfl_status tfl_solver_create(tfl_queue *queue, tfl_matrix *a, const tfl_factors *factors,
                             tfl_solver **solver, tfl_report *report)
{
    TFL_HOLD_FP_EXCEPTIONS();
    return create_solver(__func__, queue, a, false, factors, solver, report);
}

tfl_status tfl_solver_create_spd(tfl_queue *queue, tfl_matrix *a, tfl_solver **solver,
                                 tfl_report *report)
{
    TFL_HOLD_FP_EXCEPTIONS();
    return create_solver(__func__, queue, a, true, nullptr, solver, report);
}

/* Returns a system that uses the vectors and the factors of `owner`. */
static struct tfl_system borrow_system(const struct tfl_system *owner, tfl_queue *queue, tfl_op op)
{
    struct tfl_system system = *owner;
    system.caller = "tfl_solver_solve";
    system.queue = queue;
    system.op = op;
    system.vectors = nullptr;
    system.factorization.is_borrowed = true;
    return system;
}

static tfl_status verify_adjoint(tfl_solver *solver, tfl_queue *queue)
{
    tfl_free_factorization(&solver->adjoint.factorization);
    solver->adjoint = borrow_system(&solver->system, queue, TFL_CONJ_TRANS);
    TFL_TRY(tfl_estimate_rcond(&solver->adjoint));
    TFL_TRY(tfl_check_rcond_or_use_qr(&solver->adjoint));
    solver->has_adjoint = true;
    return TFL_OK;
}

tfl_status tfl_solver_solve(tfl_queue *queue, tfl_op op, tfl_solver *solver, tfl_matrix *b,
                            tfl_matrix *x, tfl_report *report)
{
    TFL_HOLD_FP_EXCEPTIONS();
    TFL_AUTO_SYSTEM struct tfl_system system = {.report = tfl_make_empty_report(),
                                                .report_output = report};
    if (!queue || !solver)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: %s is NULL", __func__, queue ? "solver" : "queue");
    TFL_TRY(tfl_wait(queue));
    struct tfl_system unverified = borrow_system(&solver->system, queue, op);
    TFL_TRY(tfl_check_solve_arguments(&unverified, b, x));
    bool is_adjoint = op != TFL_NO_TRANS && !unverified.is_definite;
    if (is_adjoint && !solver->has_adjoint)
        TFL_TRY(verify_adjoint(solver, queue));
    system = borrow_system(is_adjoint ? &solver->adjoint : &solver->system, queue, op);
    system.report_output = report;
    return tfl_solve_with_fallback(&system, b, x);
}
