#include "tools/bench/workload.h"

#include "algorithms/checked/precision.h"
#include "compat/fortran.h"
#include "dist/comm/collective.h"
#include "runtime/graph/executor.h"
#include "runtime/base/view.h"
#include "tileflow_mpi.h"
#include "tools/bench/algorithms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <stdckdint.h>

constexpr int CACHE_LINE = 64;

struct workload create_workload(const struct session *session)
{
    return (struct workload){
        .queue = session->queue, .type = session->precision, .seed = session->seed};
}

tfl_status generate_operand(struct workload *workload, enum operand operand)
{
    TFL_TRY(tfl_matrix_fill_random(workload->queue, workload->matrix[operand],
                                   workload->seed + (uint64_t)operand));
    if (operand == OPERAND_A && workload->problem.algorithm->shape_input &&
        tfl_queue_has_data(workload->queue))
        workload->problem.algorithm->shape_input(workload->matrix[operand]);
    return TFL_OK;
}

/* An ordinary array, aligned as every library asks for its best speed. */
static tfl_status wrap_new_array(struct workload *workload, enum operand operand, int rows,
                                 int cols)
{
    size_t bytes = 0;
    int ld = workload->ld[operand] = (int)tfl_max(rows, workload->problem.ld);
    if (ckd_mul(&bytes, (int64_t)ld * cols, tfl_type_size(workload->type)) ||
        posix_memalign(&workload->array[operand], CACHE_LINE, bytes) != 0)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for a %d x %d matrix", rows, cols);
    return tfl_matrix_wrap(workload->queue, workload->type, rows, cols, workload->array[operand],
                           ld, &workload->matrix[operand]);
}

static tfl_status create_block_cyclic(struct workload *workload, enum operand operand, int rows,
                                      int cols)
{
    const struct scalapack *library = workload->scalapack;
    tfl_layout layout = {.grid_rows = library->grid_rows,
                         .grid_cols = library->grid_cols,
                         .row_block = workload->problem.block,
                         .col_block = workload->problem.block};
    tfl_matrix **matrix = &workload->matrix[operand];
    TFL_TRY(tfl_matrix_create_in(workload->queue, &layout, workload->type, rows, cols, matrix));
    const int descriptor[DESCRIPTOR_LENGTH] = {1,
                                               library->context,
                                               rows,
                                               cols,
                                               workload->problem.block,
                                               workload->problem.block,
                                               0,
                                               0,
                                               (int)tfl_matrix_ld(*matrix)};
    memcpy(workload->descriptor[operand], descriptor, sizeof descriptor);
    workload->local[operand] = tfl_matrix_data(*matrix);
    return TFL_OK;
}

static tfl_status create_operand(struct workload *workload, enum operand operand, int rows,
                                 int cols)
{
    if (workload->lapack || workload->problem.ld > 0)
        return wrap_new_array(workload, operand, rows, cols);
    if (workload->scalapack)
        return create_block_cyclic(workload, operand, rows, cols);
    return tfl_matrix_create(workload->queue, workload->type, rows, cols,
                             &workload->matrix[operand]);
}

tfl_status add_operand(struct workload *workload, enum operand operand, int rows, int cols)
{
    TFL_TRY(create_operand(workload, operand, rows, cols));
    return generate_operand(workload, operand);
}

tfl_status sketch_operand(struct workload *workload, enum operand operand)
{
    if (!tfl_queue_has_data(workload->queue))
        return TFL_OK;
    return tfl_sketch_create(workload->queue, workload->matrix[operand], &workload->sketch);
}

tfl_status add_linear_system(struct workload *workload)
{
    int n = workload->problem.n;
    TFL_TRY(add_operand(workload, OPERAND_A, n, n));
    TFL_TRY(add_operand(workload, OPERAND_B, n, (int)tfl_max(workload->problem.k, 1)));
    return sketch_operand(workload, OPERAND_B);
}

tfl_status add_sketched_matrix(struct workload *workload)
{
    TFL_TRY(add_operand(workload, OPERAND_A, workload->problem.m, workload->problem.n));
    return sketch_operand(workload, OPERAND_A);
}

tfl_status check_linear_system(struct workload *workload, enum operand x, double *residual)
{
    TFL_TRY(generate_operand(workload, OPERAND_A));
    return tfl_check_solve(workload->matrix[OPERAND_A], workload->sketch, workload->matrix[x],
                           residual);
}

tfl_op get_form_op(const struct workload *workload, int letter)
{
    tfl_op op;
    (void)tfl_decode_op(workload->problem.form[letter], &op);
    return op;
}

tfl_triangle get_form_triangle(const struct workload *workload, int letter)
{
    tfl_triangle triangle;
    (void)tfl_decode_triangle(workload->problem.form[letter], &triangle);
    return triangle;
}

tfl_status check_allocation_on_all_ranks(const struct workload *workload, const void *memory,
                                         const char *purpose)
{
    return tfl_allreduce_status(workload->queue->grid,
                                memory ? TFL_OK
                                       : TFL_FAIL(TFL_NO_MEMORY, "no memory for %s", purpose));
}

tfl_status allocate_work_array(struct workload *workload, union work_size size)
{
    /* A float may have rounded the size down. */
    double length =
        tfl_is_single(workload->type) ? size.single[0] * (1 + FLT_EPSILON) : size.full[0];
    workload->work_length = (int)fmax(length, workload->problem.n);
    workload->work = calloc((size_t)workload->work_length, (size_t)tfl_type_size(workload->type));
    return check_allocation_on_all_ranks(workload, workload->work, "the work space");
}

tfl_status wait_for_workload(struct workload *workload, tfl_status status)
{
    tfl_status queue_status = tfl_wait(workload->queue);
    return status == TFL_OK ? queue_status : status;
}

tfl_status check_info(const char *routine, int info)
{
    if (info == 0)
        return TFL_OK;
    return TFL_FAIL(TFL_CHECK_FAILED, "%s returned info = %d", routine, info);
}

void release_workload(struct workload *workload)
{
    tfl_qr_free(workload->qr);
    tfl_solver_free(workload->solver);
    tfl_gemv_plan_free(workload->plan);
    for (int i = 0; i < OPERAND_COUNT; i++) {
        tfl_matrix_free(workload->matrix[i]);
        free(workload->array[i]);
    }
    tfl_pivots_free(workload->pivots);
    tfl_sketch_free(workload->sketch);
    free(workload->lapack_pivots);
    free(workload->work);
    free(workload->integer_work);
    *workload = (struct workload){.queue = workload->queue,
                                  .lapack = workload->lapack,
                                  .scalapack = workload->scalapack,
                                  .type = workload->type,
                                  .seed = workload->seed};
}

tfl_status prepare_workload(struct workload *workload, struct problem problem)
{
    release_workload(workload);
    workload->problem = problem;
    workload->lapack_pivots = calloc((size_t)problem.m + (size_t)problem.block, sizeof(int));
    TFL_TRY(check_allocation_on_all_ranks(workload, workload->lapack_pivots, "the pivots"));
    TFL_TRY(
        tfl_allreduce_status(workload->queue->grid,
                             tfl_pivots_create(tfl_min(problem.m, problem.n), &workload->pivots)));
    return problem.algorithm->set_up(workload);
}
