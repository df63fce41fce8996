/* GETRS: solves with the factors of P A = L U. */
#include "algorithms/arguments.h"
#include "algorithms/blas/block_sizes.h"
#include "algorithms/blas/substitution.h"
#include "algorithms/elementwise.h"
#include "algorithms/small.h"
#include "dist/pivots.h"

static void submit_getrs(struct tfl_graph *graph, tfl_op op, const struct tfl_array *lu,
                         struct tfl_view ipiv, const struct tfl_array *b)
{
    struct tfl_step step = tfl_begin_step(graph, TFL_PHASE_PERMUTE, 0);
    tfl_submit_check_pivots(step, ipiv, b->local);
    /* X = U^-1 L^-1 P B, or X = P^T op(L)^-1 op(U)^-1 B */
    if (op == TFL_NO_TRANS)
        tfl_swap_rows(step, b, (struct tfl_pending_swaps){.pivots = ipiv});
    tfl_submit_lu_substitutions(graph, lu, op, b, TFL_GENERAL_RHS, nullptr);
    if (op != TFL_NO_TRANS)
        tfl_swap_rows(tfl_begin_step(graph, TFL_PHASE_PERMUTE, 0), b,
                      (struct tfl_pending_swaps){.pivots = ipiv, .reversed = true});
}

static tfl_status check_arguments(const tfl_queue *queue, tfl_op op, tfl_matrix *lu,
                                  const tfl_pivots *pivots, tfl_matrix *b)
{
    const char *function = "tfl_lu_solve";
    TFL_TRY(tfl_check_operands(function, queue, 2, (tfl_matrix *[]){lu, b}));
    TFL_TRY(tfl_check_choice(function, "tfl_op", (int)op, TFL_CONJ_TRANS));
    TFL_TRY(tfl_check_factors(function, lu, pivots));
    TFL_TRY(tfl_check_distinct(function, b, lu));
    return tfl_check_same_rows(function, lu, b);
}

tfl_status tfl_lu_solve(tfl_queue *queue, tfl_op op, tfl_matrix *lu, tfl_pivots *pivots,
                        tfl_matrix *b)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (check_arguments(queue, op, lu, pivots, b) != TFL_OK)
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    if (tfl_try_small_lu_solve(queue, op, lu, pivots, b))
        return TFL_OK;

    struct tfl_array factors = tfl_matrix_array(lu), x = tfl_matrix_array(b);
    struct tfl_graph graph;
    TFL_TRY(tfl_open_update_graph(&graph, queue, &x, tfl_trsm_should_use_tasks(&x),
                                  tfl_array_hash(tfl_array_hash('S' + op, &factors), &x)));
    submit_getrs(&graph, op, &factors, tfl_pivots_view(pivots), &x);
    tfl_close_graph(&graph);
    return TFL_OK;
}
