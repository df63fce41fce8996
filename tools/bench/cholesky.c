/* Cholesky's factorization, alone and with a solve. */
#include "algorithms/checked/random.h"
#include "codelets/codelets.h"
#include "tools/bench/algorithms.h"

/* The entries do not affect the time, so the seed is fixed. */
void make_definite(tfl_matrix *a)
{
    (void)tfl_fill_random_definite(nullptr, a, 0); /* only tasks can fail */
}

static double count_flops(const struct problem *problem)
{
    return tfl_cholesky_flops(TFL_D, problem->n) + 2.0 * problem->n * problem->n * problem->k;
}

static tfl_status run_cholesky(struct workload *workload)
{
    const struct problem *p = &workload->problem;
    int info = 0;
    if (workload->scalapack)
        workload->scalapack->potrf(p->form, &p->n, SCALAPACK_ARGS(OPERAND_A), &info, 1);
    else if (workload->lapack)
        workload->lapack->potrf(p->form, &p->n, LAPACK_ARGS(OPERAND_A), &info, 1);
    else
        return tfl_cholesky(workload->queue, get_form_triangle(workload, 0),
                            workload->matrix[OPERAND_A]);
    return check_info("potrf", info);
}

static tfl_status check_cholesky(struct workload *workload, double *residual)
{
    return tfl_check_cholesky(workload->sketch, get_form_triangle(workload, 0),
                              workload->matrix[OPERAND_A], residual);
}

const struct algorithm bench_cholesky = {
    "cholesky",   count_flops,       add_sketched_matrix,
    run_cholesky, check_cholesky,    WRITES_A,
    HAS_BOTH,     .letters = {"LU"}, .shape_input = make_definite};

static tfl_status run_solve(struct workload *workload)
{
    const struct problem *p = &workload->problem;
    int info = 0;
    if (workload->scalapack)
        workload->scalapack->posv(p->form, &p->n, &p->k, SCALAPACK_ARGS(OPERAND_A),
                                  SCALAPACK_ARGS(OPERAND_B), &info, 1);
    else if (workload->lapack)
        workload->lapack->posv(p->form, &p->n, &p->k, LAPACK_ARGS(OPERAND_A),
                               LAPACK_ARGS(OPERAND_B), &info, 1);
    if (workload->scalapack || workload->lapack)
        return check_info("posv", info);
    TFL_TRY(run_cholesky(workload));
    return tfl_cholesky_solve(workload->queue, get_form_triangle(workload, 0),
                              workload->matrix[OPERAND_A], workload->matrix[OPERAND_B]);
}

static tfl_status check_solve(struct workload *workload, double *residual)
{
    return check_linear_system(workload, OPERAND_B, residual);
}

const struct algorithm bench_solve_spd = {"solve-spd",       count_flops,
                                          add_linear_system, run_solve,
                                          check_solve,       WRITES_A | WRITES_B,
                                          HAS_BOTH,          ONE_RHS,
                                          .letters = {"LU"}, .shape_input = make_definite};
