/* The entry points of Cholesky: POTRF and POTRS. */
#include "algorithms/arguments.h"
#include "algorithms/blas/substitution.h"
#include "algorithms/cholesky/block_sizes.h"
#include "algorithms/cholesky/graph.h"
#include "algorithms/small.h"
#include "dist/checkpoint/checkpoint.h"

static tfl_status check_factor(const char *function, const tfl_queue *queue, tfl_triangle triangle,
                               tfl_matrix *a)
{
    TFL_TRY(tfl_check_operands(function, queue, 1, &a));
    TFL_TRY(tfl_check_choice(function, "tfl_triangle", (int)triangle, TFL_UPPER));
    return tfl_check_square(function, a);
}

tfl_status tfl_cholesky(tfl_queue *queue, tfl_triangle triangle, tfl_matrix *a)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (check_factor("tfl_cholesky", queue, triangle, a) != TFL_OK)
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    struct tfl_array l =
        tfl_array_op(tfl_matrix_array(a), triangle == TFL_LOWER ? TFL_NO_TRANS : TFL_TRANS);
    if (tfl_array_empty(&l))
        return tfl_skip_graph(queue, TFL_OK);

    struct tfl_checkpoint_state state = {triangle == TFL_LOWER ? TFL_COMPUTES_LOWER_CHOLESKY
                                                               : TFL_COMPUTES_UPPER_CHOLESKY,
                                         .array = tfl_matrix_array(a)};
    TFL_TRY(tfl_checkpoint_resume(queue, &state));
    while (!tfl_is_finished(&state)) {
        struct tfl_graph graph;
        TFL_TRY(tfl_open_update_graph(&graph, queue, &l, tfl_cholesky_should_use_tasks(&l),
                                      tfl_array_hash('C', &l)));
        tfl_submit_cholesky_graph(&graph, &l, &state);
        tfl_close_graph(&graph);
        TFL_TRY(tfl_checkpoint_save(queue, &state));
    }
    return TFL_OK;
}

tfl_status tfl_cholesky_wait(tfl_queue *queue, int64_t *column)
{
    tfl_status status = tfl_wait(queue);
    if (column)
        *column = status == TFL_SINGULAR ? tfl_get_error_index() : -1;
    return status;
}

static tfl_status check_solve_arguments(const tfl_queue *queue, tfl_triangle triangle,
                                        tfl_matrix *factor, tfl_matrix *b)
{
    const char *function = "tfl_cholesky_solve";
    TFL_TRY(check_factor(function, queue, triangle, factor));
    TFL_TRY(tfl_check_operands(function, queue, 2, (tfl_matrix *[]){factor, b}));
    TFL_TRY(tfl_check_outside_triangle(function, b, factor, triangle, TFL_NON_UNIT));
    return tfl_check_same_rows(function, factor, b);
}

tfl_status tfl_cholesky_solve(tfl_queue *queue, tfl_triangle triangle, tfl_matrix *factor,
                              tfl_matrix *b)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (check_solve_arguments(queue, triangle, factor, b) != TFL_OK)
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    struct tfl_array l = tfl_array_op(tfl_matrix_array(factor),
                                      triangle == TFL_LOWER ? TFL_NO_TRANS : TFL_CONJ_TRANS);
    struct tfl_array u = tfl_array_op(l, TFL_CONJ_TRANS), x = tfl_matrix_array(b);
    if (tfl_array_empty(&x))
        return tfl_skip_graph(queue, TFL_OK);
    tfl_small_array small[2];
    if (l.rows.length <= TFL_SMALL_ORDER &&
        tfl_get_small_arrays(queue, 2, (tfl_matrix *[]){factor, b}, small) &&
        tfl_small_cholesky_solve(queue, x.local.type, triangle, small, small + 1))
        return TFL_OK;

    struct tfl_graph graph;
    TFL_TRY(tfl_open_update_graph(&graph, queue, &x, tfl_trsm_should_use_tasks(&x),
                                  tfl_array_hash(tfl_array_hash('P', &l), &x)));
    /* X = L^-H L^-1 B */
    tfl_submit_substitution(&graph, &l, (struct tfl_shape){TFL_LOWER, TFL_NON_UNIT}, &x,
                            TFL_GENERAL_RHS);
    tfl_submit_substitution(&graph, &u, (struct tfl_shape){TFL_UPPER, TFL_NON_UNIT}, &x,
                            TFL_GENERAL_RHS);
    tfl_close_graph(&graph);
    return TFL_OK;
}
