/* The entry points of a stored factorization. A rank that refuses a call must still take part in
 * its status reduction, so every failed check goes through tfl_skip_graph. */
#include "algorithms/arguments.h"
#include "algorithms/elementwise.h"
#include "algorithms/qr/graph.h"
#include "algorithms/qr/row_permutation.h"
#include "runtime/base/cleanup.h"

struct tfl_qr {
    tfl_matrix *a;
    struct tfl_elimination_tree tree;
};

tfl_status tfl_qr_check_op(const char *function, tfl_op op, tfl_type type)
{
    if (op == TFL_TRANS && tfl_is_complex(type))
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "%s: op is TFL_TRANS, but a complex matrix needs TFL_CONJ_TRANS", function);
    return tfl_check_choice(function, "tfl_op", (int)op, TFL_CONJ_TRANS);
}

void tfl_qr_free(tfl_qr *qr)
{
    if (qr)
        tfl_free_elimination_tree(&qr->tree);
    free(qr);
}

static void cleanup_qr(tfl_qr **qr)
{
    tfl_qr_free(*qr);
}

tfl_status tfl_qr_factor(tfl_queue *queue, tfl_matrix *a, tfl_qr **qr)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (!qr)
        return tfl_skip_graph(queue, TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_qr_factor: qr is NULL"));
    *qr = nullptr;
    if (tfl_check_operands(__func__, queue, 1, &a))
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    [[gnu::cleanup(cleanup_qr)]] tfl_qr *result = calloc(1, sizeof *result);
    if (!result)
        return tfl_skip_graph(queue,
                              TFL_FAIL(TFL_NO_MEMORY, "tfl_qr_factor: no memory for the handle"));
    result->a = a;
    struct tfl_array array = tfl_matrix_array(a);
    TFL_TRY(tfl_allocate_elimination_tree(&result->tree, queue, &array));
    struct tfl_graph graph;
    TFL_TRY(tfl_open_graph(&graph, queue, tfl_qr_should_use_tasks(&array, array.cols.length),
                           tfl_array_hash('Q', &array)));
    tfl_submit_qr_factor(&graph, &result->tree, &array, nullptr);
    tfl_close_graph(&graph);
    *qr = tfl_take_pointer(&result);
    return TFL_OK;
}

static tfl_status check_operands(const char *function, const tfl_queue *queue, const tfl_qr *qr,
                                 tfl_matrix *output)
{
    if (!qr)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: qr is NULL", function);
    TFL_TRY(tfl_check_operands(function, queue, 2, (tfl_matrix *[]){qr->a, output}));
    return tfl_check_distinct(function, output, qr->a);
}

/* Opens a graph in which the rotations of `a` update `output`. */
static tfl_status open_graph(struct tfl_graph *graph, tfl_queue *queue, uint64_t call_id,
                             const struct tfl_array *a, const struct tfl_array *output)
{
    return tfl_open_graph(graph, queue, tfl_qr_should_use_tasks(a, output->cols.length),
                          tfl_array_hash(tfl_array_hash(call_id, a), output));
}

tfl_status tfl_qr_apply(tfl_queue *queue, tfl_op op, tfl_qr *qr, tfl_matrix *b)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (check_operands(__func__, queue, qr, b) || tfl_qr_check_op(__func__, op, tfl_matrix_type(b)))
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    struct tfl_array a = tfl_matrix_array(qr->a), rhs = tfl_matrix_array(b);
    if (rhs.rows.length != a.rows.length)
        return tfl_skip_graph(queue, tfl_refuse_shapes(__func__, "A", &a, "B", &rhs));
    struct tfl_graph graph;
    TFL_TRY(open_graph(&graph, queue, 'A' + op, &a, &rhs));
    if (op == TFL_NO_TRANS)
        tfl_submit_apply_q(&graph, &qr->tree, &a, &rhs);
    else
        tfl_submit_apply_qh(&graph, &qr->tree, &a, &rhs);
    tfl_close_graph(&graph);
    return TFL_OK;
}

tfl_status tfl_qr_form_q(tfl_queue *queue, tfl_qr *qr, tfl_matrix *q)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (check_operands(__func__, queue, qr, q))
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    struct tfl_array a = tfl_matrix_array(qr->a), output = tfl_matrix_array(q);
    if (output.rows.length != a.rows.length || output.cols.length > a.rows.length)
        return tfl_skip_graph(queue, tfl_refuse_shapes(__func__, "A", &a, "Q", &output));
    TFL_TRY(tfl_matrix_fill(queue, q, tfl_real(0), tfl_real(1)));
    return tfl_qr_apply(queue, TFL_NO_TRANS, qr, q);
}

tfl_status tfl_qr_form_r(tfl_queue *queue, tfl_qr *qr, tfl_matrix *r)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (check_operands(__func__, queue, qr, r))
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    struct tfl_array a = tfl_matrix_array(qr->a), output = tfl_matrix_array(r);
    int64_t m = a.rows.length, n = a.cols.length, row_count = output.rows.length;
    if (output.cols.length != n || row_count < tfl_min(m, n) || row_count > m)
        return tfl_skip_graph(queue, tfl_refuse_shapes(__func__, "A", &a, "R", &output));
    struct tfl_graph graph;
    TFL_TRY(open_graph(&graph, queue, 'R', &a, &output));
    tfl_copy_rows_of_r(&graph, &qr->tree, &a, &output);
    struct tfl_step step = tfl_begin_step(&graph, TFL_PHASE_CLEAR, 0);
    tfl_clear_below_diagonal(step, &output);
    tfl_close_graph(&graph);
    return TFL_OK;
}

tfl_status tfl_qr_add_rows(tfl_queue *queue, tfl_matrix *r, tfl_matrix *rows)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (tfl_check_operands(__func__, queue, 2, (tfl_matrix *[]){r, rows}) ||
        tfl_check_distinct(__func__, r, rows))
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    struct tfl_array added = tfl_matrix_array(rows), output = tfl_matrix_array(r);
    if (added.cols.length != output.cols.length || output.rows.length > output.cols.length)
        return tfl_skip_graph(queue, tfl_refuse_shapes(__func__, "R", &output, "rows", &added));
    struct tfl_graph graph;
    TFL_TRY(open_graph(&graph, queue, '+', &added, &output));
    tfl_submit_qr_add_rows(&graph, &output, &added);
    tfl_close_graph(&graph);
    return TFL_OK;
}
