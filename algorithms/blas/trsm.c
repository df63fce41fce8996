/* The entry point of TRSM. */
#include "algorithms/arguments.h"
#include "algorithms/blas/block_sizes.h"
#include "algorithms/blas/substitution.h"
#include "algorithms/elementwise.h"
#include "algorithms/small.h"

static tfl_status check_arguments(const tfl_queue *queue, tfl_side side, tfl_triangle triangle,
                                  tfl_op op, tfl_diagonal diagonal, tfl_scalar alpha, tfl_matrix *a,
                                  tfl_matrix *b)
{
    const char *function = "tfl_trsm";
    TFL_TRY(tfl_check_operands(function, queue, 2, (tfl_matrix *[]){a, b}));
    TFL_TRY(tfl_check_choice(function, "tfl_side", (int)side, TFL_RIGHT));
    TFL_TRY(tfl_check_choice(function, "tfl_triangle", (int)triangle, TFL_UPPER));
    TFL_TRY(tfl_check_choice(function, "tfl_op", (int)op, TFL_CONJ_TRANS));
    TFL_TRY(tfl_check_choice(function, "tfl_diagonal", (int)diagonal, TFL_UNIT));
    TFL_TRY(tfl_check_scalar(function, "alpha", alpha, tfl_matrix_type(b)));
    TFL_TRY(tfl_check_square(function, a));
    if (tfl_scalar_is(alpha, 0)) /* A is not read */
        return TFL_OK;
    return tfl_check_outside_triangle(function, b, a, triangle, diagonal);
}

tfl_status tfl_trsm(tfl_queue *queue, tfl_side side, tfl_triangle triangle, tfl_op op,
                    tfl_diagonal diagonal, tfl_scalar alpha, tfl_matrix *a, tfl_matrix *b)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (check_arguments(queue, side, triangle, op, diagonal, alpha, a, b) != TFL_OK)
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    struct tfl_array t = tfl_array_op(tfl_matrix_array(a), op), x = tfl_matrix_array(b);
    if (t.rows.length != (side == TFL_LEFT ? x.rows.length : x.cols.length))
        return tfl_skip_graph(queue, tfl_refuse_shapes("tfl_trsm", "A", &t, "B", &x));
    if (tfl_array_empty(&x))
        return tfl_skip_graph(queue, TFL_OK);
    tfl_small_array small[2];
    if (t.rows.length <= TFL_SMALL_ORDER &&
        tfl_get_small_arrays(queue, 2, (tfl_matrix *[]){a, b}, small) &&
        tfl_small_trsm(queue, x.local.type, side, triangle, op, diagonal, alpha, small, small + 1))
        return TFL_OK;
    /* X T = B is T^T X^T = B^T. */
    if (side == TFL_RIGHT) {
        t = tfl_array_transpose(t);
        x = tfl_array_transpose(x);
    }
    bool is_lower = (triangle == TFL_LOWER) != t.local.transposed;

    uint64_t hash = tfl_scalar_hash('T' + 2U * is_lower + diagonal, alpha);
    struct tfl_graph graph;
    TFL_TRY(tfl_open_tuned_graph(&graph, queue, "trsm", &x, tfl_trsm_should_use_tasks(&x),
                                 tfl_array_hash(tfl_array_hash(hash, &t), &x)));
    tfl_scale_array(tfl_begin_step(&graph, TFL_PHASE_SCALE, 0), &x, alpha);
    if (!tfl_scalar_is(alpha, 0))
        tfl_submit_substitution(&graph, &t,
                                (struct tfl_shape){is_lower ? TFL_LOWER : TFL_UPPER, diagonal}, &x,
                                TFL_GENERAL_RHS);
    tfl_close_graph(&graph);
    return TFL_OK;
}
