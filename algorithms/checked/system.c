/* The life cycle of a checked driver's state, and the checks of its arguments. */
#include "algorithms/checked/system.h"

#include "algorithms/arguments.h"
#include "dist/comm/collective.h"

#include <inttypes.h>

void tfl_close_system(struct tfl_system *system)
{
    tfl_free_factorization(&system->factorization);
    free(system->vectors);
    if (system->report_output)
        *system->report_output = system->report;
}

tfl_status tfl_open_system(struct tfl_system *system, const char *caller, tfl_queue *queue,
                           tfl_matrix *a)
{
    system->report = tfl_make_empty_report();
    if (!queue || !a)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: %s is NULL", caller, queue ? "A" : "queue");
    TFL_TRY(tfl_check_square(caller, a));
    system->caller = caller;
    system->refined_error = INFINITY;
    system->queue = queue;
    system->a = a;
    system->n = tfl_matrix_rows(a);
    system->type = tfl_matrix_type(a);
    system->grid = tfl_matrix_grid(a);
    double *vectors = system->vectors = tfl_vectors_create(system->grid, 6, system->n);
    if (!vectors)
        return TFL_NO_MEMORY;
    int64_t stride = tfl_pad_length(system->n);
    for (int i = 0; i < 2; i++, vectors += 3 * stride)
        *(i == 0 ? &system->rows : &system->cols) = (struct tfl_scaling){
            .scales = vectors, .reciprocal_scales = vectors + stride, .sums = vectors + 2 * stride};
    return tfl_wait(queue);
}

/* ---- Arguments ---- */

/* Checks that the matrix is n x cols, and of that type. */
static tfl_status check_shape(const struct tfl_system *system, const char *name,
                              const tfl_matrix *matrix, tfl_type type, int64_t cols)
{
    if (!matrix)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: %s is NULL", system->caller, name);
    if (tfl_matrix_type(matrix) != type)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: %s has precision %c, but must have %c",
                        system->caller, name, "sdcz"[tfl_matrix_type(matrix)], "sdcz"[type]);
    if (tfl_matrix_rows(matrix) == system->n && tfl_matrix_cols(matrix) == cols)
        return TFL_OK;
    return TFL_FAIL(
        TFL_BAD_ARGUMENT, "%s: %s is %" PRId64 " x %" PRId64 ", but must be %" PRId64 " x %" PRId64,
        system->caller, name, tfl_matrix_rows(matrix), tfl_matrix_cols(matrix), system->n, cols);
}

static tfl_status check_output_is_distinct(const struct tfl_system *system, const tfl_matrix *b,
                                           const tfl_matrix *x)
{
    TFL_TRY(tfl_check_distinct(system->caller, x, system->a));
    TFL_TRY(tfl_check_distinct(system->caller, x, b));
    return tfl_check_distinct(system->caller, x, system->factorization.factors);
}

tfl_status tfl_check_system_shapes(const struct tfl_system *system, const tfl_matrix *b,
                                   const tfl_matrix *x)
{
    TFL_TRY(check_shape(system, "B", b, system->type, b ? tfl_matrix_cols(b) : 0));
    TFL_TRY(check_shape(system, "X", x, system->type, tfl_matrix_cols(b)));
    /* Matrices may overlap on some ranks only. */
    return tfl_allreduce_status(system->grid, check_output_is_distinct(system, b, x));
}

tfl_status tfl_check_solve_arguments(const struct tfl_system *system, tfl_matrix *b,
                                     const tfl_matrix *x)
{
    TFL_TRY(tfl_check_choice(system->caller, "tfl_op", (int)system->op, TFL_CONJ_TRANS));
    TFL_TRY(tfl_check_system_shapes(system, b, x));
    return tfl_check_finite(system->queue, b, TFL_PART_ALL, "B");
}

tfl_status tfl_borrow_lu(struct tfl_system *system, const char *name, tfl_matrix *lu,
                         tfl_pivots *pivots, tfl_type type)
{
    if (!pivots || tfl_pivots_count(pivots) != system->n)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: %s must have %" PRId64 " pivots, got %" PRId64,
                        system->caller, name, system->n, pivots ? tfl_pivots_count(pivots) : 0);
    system->factorization = (struct tfl_factorization){lu, pivots, .is_borrowed = true};
    return check_shape(system, name, lu, type, system->n);
}

tfl_status tfl_borrow_saved_factors(struct tfl_system *system, const tfl_factors *factors)
{
    TFL_TRY(tfl_borrow_lu(system, "LU", factors->lu, factors->pivots, system->type));
    return check_shape(system, "the matrix of scales", factors->scales, TFL_D, 2);
}

tfl_status tfl_verify_saved_factors(struct tfl_system *system, const tfl_factors *factors)
{
    TFL_TRY(tfl_load_scales(system, factors->scales));
    /* rcond is estimated from the factors, so they must be those of A. */
    TFL_TRY(tfl_check_factorization(system, &(double){0}));
    return tfl_estimate_rcond(system);
}
