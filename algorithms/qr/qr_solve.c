/* Least squares and least norm. Both factor whichever of A and A^H is tall. */
#include "algorithms/arguments.h"
#include "algorithms/blas/substitution.h"
#include "algorithms/elementwise.h"
#include "algorithms/qr/row_permutation.h"
#include "algorithms/qr/graph.h"
#include "algorithms/small.h"
#include "dist/codelets/laset.h"

static struct tfl_array get_leading_square(struct tfl_array array)
{
    struct tfl_range leading = tfl_span(0, tfl_min(array.rows.length, array.cols.length));
    return tfl_array_part(array, leading, leading);
}

/* Returns R, with its rows in order. */
static struct tfl_array extract_r(struct tfl_graph *graph, const struct tfl_elimination_tree *tree,
                                  const struct tfl_array *tall)
{
    struct tfl_array r = get_leading_square(*tall);
    if (tall->rows.proc_count > 1) {
        /* With A's own distribution, store_r sends no message. */
        bool is_balanced = !r.rows.offsets && r.rows.block * r.rows.proc_count <= r.rows.length;
        r = tfl_allocate_graph_array(
            graph, tall, is_balanced ? r.rows : tfl_axis_like(&tall->rows, r.rows.length), r.cols);
        tfl_copy_rows_of_r(graph, tree, tall, &r);
    }
    return r;
}

/* As ?gels, leaves R in a tall A, and L = R^H in a wide one. */
static void store_r(struct tfl_graph *graph, const struct tfl_array *a, const struct tfl_array *r)
{
    bool is_wide = a->rows.length < a->cols.length;
    struct tfl_array square = get_leading_square(*a);
    struct tfl_array source = tfl_array_op(*r, is_wide ? TFL_CONJ_TRANS : TFL_NO_TRANS);
    struct tfl_step step = tfl_begin_step(graph, TFL_PHASE_COPY, 0);
    if (is_wide || a->rows.proc_count > 1)
        tfl_copy_array(step, &square, &source);
}

/* Minimizes ||tall X - B||. Returns R. */
static struct tfl_array solve_least_squares(struct tfl_graph *graph,
                                            struct tfl_elimination_tree *tree,
                                            const struct tfl_array *a, const struct tfl_array *tall,
                                            const struct tfl_array *b)
{
    struct tfl_array b1 = tfl_array_rows(*b, tfl_span(0, tall->cols.length));
    /* tall = Q [R; 0], and [B1; B2] = Q^H B */
    tfl_submit_qr_factor(graph, tree, tall, b);
    struct tfl_array r = extract_r(graph, tree, tall);
    store_r(graph, a, &r);
    /* X = R^-1 B1 */
    tfl_submit_substitution(graph, &r, (struct tfl_shape){TFL_UPPER, TFL_NON_UNIT}, &b1,
                            TFL_GENERAL_RHS);
    return r;
}

/* Minimizes ||X|| subject to tall^H X = B1. Returns R. */
static struct tfl_array solve_least_norm(struct tfl_graph *graph, struct tfl_elimination_tree *tree,
                                         const struct tfl_array *a, const struct tfl_array *tall,
                                         const struct tfl_array *b)
{
    struct tfl_array b1 = tfl_array_rows(*b, tfl_span(0, tall->cols.length));
    struct tfl_array b2 = tfl_array_rows(*b, tfl_span(tall->cols.length, b->rows.length));
    /* tall = Q [R; 0] */
    tfl_submit_qr_factor(graph, tree, tall, nullptr);
    struct tfl_array r = extract_r(graph, tree, tall), rh = tfl_array_op(r, TFL_CONJ_TRANS);
    /* X = Q [R^-H B1; 0] */
    tfl_submit_substitution(graph, &rh, (struct tfl_shape){TFL_LOWER, TFL_NON_UNIT}, &b1,
                            TFL_GENERAL_RHS);
    tfl_scale_array(tfl_extend_step(graph, TFL_PHASE_FORWARD, 0), &b2, tfl_real(0));
    tfl_submit_apply_q(graph, tree, tall, b);
    store_r(graph, a, &r);
    return r;
}

/* After the small path: the failure is reported as from the graph, by the next wait. */
static tfl_status report_singular(tfl_queue *queue, const struct tfl_array *a)
{
    struct tfl_graph graph;
    struct tfl_array r = get_leading_square(*a);
    TFL_TRY(tfl_open_graph(&graph, queue, false, 0));
    tfl_submit_check_diagonal(tfl_extend_step(&graph, TFL_PHASE_COPY, 0), &r);
    tfl_close_graph(&graph);
    return TFL_OK;
}

static tfl_status solve_by_graph(tfl_queue *queue, tfl_op op, const struct tfl_array *a,
                                 const struct tfl_array *b)
{
    struct tfl_array tall = *a;
    bool is_wide = a->rows.length < a->cols.length;
    if (is_wide) {
        tall.rows = tfl_axis_like(&a->rows, a->cols.length);
        tall.cols = tfl_axis_like(&a->cols, a->rows.length);
    }
    TFL_AUTO_FREE_TREE struct tfl_elimination_tree tree = {};
    TFL_TRY(tfl_allocate_elimination_tree(&tree, queue, &tall));
    struct tfl_graph graph;
    TFL_TRY(tfl_open_graph(&graph, queue,
                           tfl_qr_should_use_tasks(&tall, tall.cols.length + b->cols.length),
                           tfl_array_hash(tfl_array_hash('q' + op, a), b)));
    struct tfl_step step = tfl_begin_step(&graph, TFL_PHASE_COPY, 0);
    if (is_wide) {
        struct tfl_array adjoint = tfl_array_op(*a, TFL_CONJ_TRANS);
        tall = tfl_allocate_graph_array(&graph, a, tall.rows, tall.cols);
        tfl_copy_array(step, &tall, &adjoint);
    }
    struct tfl_array r = is_wide == (op == TFL_NO_TRANS)
                             ? solve_least_norm(&graph, &tree, a, &tall, b)
                             : solve_least_squares(&graph, &tree, a, &tall, b);
    /* Last, so that a failure on one rank stops no other from finishing R. */
    tfl_submit_check_diagonal(tfl_extend_step(&graph, TFL_PHASE_COPY, 0), &r);
    tfl_close_graph(&graph);
    return TFL_OK;
}

tfl_status tfl_qr_solve(tfl_queue *queue, tfl_op op, tfl_matrix *a, tfl_matrix *b)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (tfl_check_operands(__func__, queue, 2, (tfl_matrix *[]){a, b}) ||
        tfl_check_distinct(__func__, b, a) || tfl_qr_check_op(__func__, op, tfl_matrix_type(a)))
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    struct tfl_array matrix = tfl_matrix_array(a), rhs = tfl_matrix_array(b);
    if (rhs.rows.length != tfl_max(matrix.rows.length, matrix.cols.length))
        return tfl_skip_graph(queue, tfl_refuse_shapes(__func__, "A", &matrix, "B", &rhs));
    tfl_small_array small[2];
    bool is_singular = false;
    if (tfl_get_small_arrays(queue, 2, (tfl_matrix *[]){a, b}, small) &&
        tfl_small_least_squares(queue, rhs.local.type, op, small, small + 1, &is_singular))
        return is_singular ? report_singular(queue, &matrix) : TFL_OK;
    return solve_by_graph(queue, op, &matrix, &rhs);
}
