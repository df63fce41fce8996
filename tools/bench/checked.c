/* The whole checked solve, with one right-hand side. X goes to the operand C. */
#include "algorithms/checked/element_iterator.h"
#include "runtime/graph/executor.h"
#include "tools/bench/algorithms.h"

#include <stdlib.h>
#include <string.h>

/* Every entry comes near 1, which no scaling undoes. */
static void make_nearly_singular(tfl_matrix *a)
{
    const double spread = 1e-5;
    struct tfl_element_iterator iterator = tfl_iterate_elements(a, TFL_PART_ALL);
    while (tfl_advance_column(&iterator)) {
        while (tfl_read_chunk(&iterator)) {
            for (int i = 0; i < TFL_CHUNK; i++) {
                iterator.re[i] = 1 + spread * iterator.re[i];
                iterator.im[i] *= spread;
            }
            tfl_write_chunk(&iterator);
        }
    }
}

static double count_flops(const struct problem *problem)
{
    return bench_lu.flops(problem);
}

static tfl_status set_up_checked(struct workload *workload)
{
    TFL_TRY(add_linear_system(workload));
    for (enum operand vector = OPERAND_C; vector <= OPERAND_E; vector++)
        TFL_TRY(add_operand(workload, vector, workload->problem.n, 1));
    return TFL_OK;
}

static tfl_status run_checked(struct workload *workload)
{
    return tfl_solve(workload->queue, TFL_NO_TRANS, workload->matrix[OPERAND_A],
                     workload->matrix[OPERAND_B], workload->matrix[OPERAND_C], nullptr);
}

static tfl_status run_unmixed(struct workload *workload)
{
    enum tfl_mixing saved_mode = workload->queue->options.mixed;
    workload->queue->options.mixed = TFL_MIXED_NEVER;
    tfl_status status = run_checked(workload);
    workload->queue->options.mixed = saved_mode;
    return status;
}

static bool is_peer(const struct workload *workload)
{
    return workload->lapack && !workload->lapack->is_tileflow;
}

/* LAPACK solves in place. */
static void copy_rhs_to_solution(struct workload *workload)
{
    memcpy(workload->array[OPERAND_C], workload->array[OPERAND_B],
           (size_t)(workload->problem.n * tfl_type_size(workload->type)));
}

static tfl_status run_or_gesv(struct workload *workload)
{
    if (!is_peer(workload))
        return run_checked(workload);
    const int *n = &workload->problem.n, nrhs = 1;
    int info = 0;
    copy_rhs_to_solution(workload);
    workload->lapack->gesv(n, &nrhs, LAPACK_ARGS(OPERAND_A), workload->lapack_pivots,
                           LAPACK_ARGS(OPERAND_C), &info);
    return check_info("gesv", info);
}

/* D and E serve as WORK and RWORK. SWORK is kept from call to call, to the peer's advantage. */
static tfl_status run_or_mixed_gesv(struct workload *workload)
{
    const struct lapack *lapack = workload->lapack;
    if (!is_peer(workload))
        return run_checked(workload);
    if (!lapack->dsgesv && !lapack->zcgesv)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "there is no mixed-precision driver for this precision");
    const int *n = &workload->problem.n, nrhs = 1;
    if (!workload->work)
        workload->work =
            calloc((size_t)*n * ((size_t)*n + 1), (size_t)tfl_type_size(workload->type) / 2);
    if (!workload->work)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for the work space");
    int steps = 0, info = 0;
    if (lapack->dsgesv)
        lapack->dsgesv(n, &nrhs, LAPACK_ARGS(OPERAND_A), workload->lapack_pivots,
                       LAPACK_ARGS(OPERAND_B), LAPACK_ARGS(OPERAND_C), workload->array[OPERAND_D],
                       workload->work, &steps, &info);
    else
        lapack->zcgesv(n, &nrhs, LAPACK_ARGS(OPERAND_A), workload->lapack_pivots,
                       LAPACK_ARGS(OPERAND_B), LAPACK_ARGS(OPERAND_C), workload->array[OPERAND_D],
                       workload->work, workload->array[OPERAND_E], &steps, &info);
    return check_info("the mixed-precision gesv", info);
}

static double count_spd_flops(const struct problem *problem)
{
    return bench_cholesky.flops(problem);
}

/* The form's letter chooses the triangle that a peer factors. */
static tfl_status run_spd_or_posv(struct workload *workload)
{
    if (!is_peer(workload))
        return tfl_solve_spd(workload->queue, TFL_NO_TRANS, workload->matrix[OPERAND_A],
                             workload->matrix[OPERAND_B], workload->matrix[OPERAND_C], nullptr);
    const int nrhs = 1;
    int info = 0;
    copy_rhs_to_solution(workload);
    workload->lapack->posv(workload->problem.form, &workload->problem.n, &nrhs,
                           LAPACK_ARGS(OPERAND_A), LAPACK_ARGS(OPERAND_C), &info, 1);
    return check_info("posv", info);
}

static double count_solver_flops(const struct problem *problem)
{
    return 2.0 * problem->n * problem->n;
}

static tfl_status set_up_solver(struct workload *workload)
{
    TFL_TRY(set_up_checked(workload));
    return tfl_solver_create(workload->queue, workload->matrix[OPERAND_A], nullptr,
                             &workload->solver, nullptr);
}

static tfl_status run_solver(struct workload *workload)
{
    return tfl_solver_solve(workload->queue, TFL_NO_TRANS, workload->solver,
                            workload->matrix[OPERAND_B], workload->matrix[OPERAND_C], nullptr);
}

static tfl_status set_up_fallback(struct workload *workload)
{
    workload->queue->assumes_ill_conditioning = !tfl_queue_has_data(workload->queue);
    return set_up_checked(workload);
}

/* This restores A too. */
static tfl_status check_solution(struct workload *workload, double *residual)
{
    return check_linear_system(workload, OPERAND_C, residual);
}

const struct algorithm bench_checked = {"checked",          count_flops,    set_up_checked,
                                        run_or_gesv,        check_solution, WRITES_C,
                                        .peers = HAS_LAPACK};
const struct algorithm bench_checked_dsgesv = {"checked-dsgesv",   count_flops,    set_up_checked,
                                               run_or_mixed_gesv,  check_solution, WRITES_C,
                                               .peers = HAS_LAPACK};
const struct algorithm bench_checked_unmixed = {"checked-unmixed", count_flops,
                                                set_up_checked,    run_unmixed,
                                                check_solution,    .overwritten = WRITES_C};
const struct algorithm bench_checked_fallback = {
    "checked-fallback", count_flops, set_up_fallback, run_or_gesv,
    check_solution,     WRITES_C,    HAS_LAPACK,      .shape_input = make_nearly_singular};
const struct algorithm bench_checked_spd = {
    "checked-spd",   count_spd_flops,   set_up_checked,
    run_spd_or_posv, check_solution,    WRITES_C,
    HAS_LAPACK,      .letters = {"LU"}, .shape_input = make_definite};
const struct algorithm bench_checked_solver = {"checked-solver", count_solver_flops,
                                               set_up_solver,    run_solver,
                                               check_solution,   .overwritten = WRITES_C};
