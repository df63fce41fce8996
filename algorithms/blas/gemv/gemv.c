/* The entry points of matrix-vector products: they bring the vectors to the distribution that the
 * graph needs, and the results back. */
#include "algorithms/arguments.h"
#include "algorithms/elementwise.h"
#include "algorithms/blas/gemv/plan.h"
#include "algorithms/blas/stationary.h"
#include "dist/comm/redistribute.h"
#include "dist/comm/gather.h"

#include <inttypes.h>

/* One of the two products: out = alpha op(A) in + beta out. */
struct side {
    bool is_requested;
    tfl_op op;
    struct tfl_array in, out; /* as columns */
};

struct request {
    struct side plain, transposed;
    tfl_scalar alpha, beta;
};

static tfl_status get_column(const tfl_gemv_plan *plan, tfl_matrix *vector, const char *name,
                             int64_t length, struct tfl_array *column)
{
    TFL_TRY(tfl_check_operands("tfl_gemv", plan->queue, 1, &vector));
    if (tfl_matrix_type(vector) != plan->type)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_gemv: A and %s differ in type", name);
    *column = tfl_matrix_array(vector);
    if (column->cols.length != 1)
        *column = tfl_array_transpose(*column);
    if (column->cols.length == 1 && column->rows.length == length)
        return TFL_OK;
    return TFL_FAIL(TFL_BAD_ARGUMENT,
                    "tfl_gemv: the shapes do not fit: %s is %" PRId64 " x %" PRId64
                    ", but must be a vector of %" PRId64,
                    name, tfl_matrix_rows(vector), tfl_matrix_cols(vector), length);
}

static tfl_status add_side(struct request *request, const tfl_gemv_plan *plan, tfl_op op,
                           tfl_matrix *in, tfl_matrix *out)
{
    bool plain = op == TFL_NO_TRANS;
    int64_t rows = plan->rows.length, cols = plan->cols.length;
    struct side *side = plain ? &request->plain : &request->transposed;
    *side = (struct side){.is_requested = true, .op = op};
    if (tfl_check_choice("tfl_gemv", "tfl_op", (int)op, TFL_CONJ_TRANS) ||
        get_column(plan, in, "the operand", plain ? cols : rows, &side->in) ||
        get_column(plan, out, "the result", plain ? rows : cols, &side->out))
        return TFL_BAD_ARGUMENT;
    if (tfl_scalar_is(request->alpha, 0)) /* A and the operand are not read */
        return TFL_OK;
    TFL_TRY(tfl_check_distinct("tfl_gemv", out, in));
    return tfl_check_distinct("tfl_gemv", out, plan->matrix);
}

/* The second axis of a vector whose parts the ranks own. */
static const struct tfl_axis one_column = {
    .length = 1, .block = TFL_ONE_OWNER, .proc_count = 1, .dim = TFL_DIM_COLS};

static bool is_in_place(const struct tfl_array *vector, const struct tfl_axis *parts)
{
    return tfl_axes_match(&vector->rows, parts) && !vector->local.transposed;
}

/* The vector in contiguous parts. Unless it `is_read`, its values may be left behind. */
static struct tfl_array distribute_vector(struct tfl_step step, const struct tfl_array *vector,
                                          const struct tfl_axis *parts, bool is_read)
{
    if (is_in_place(vector, parts))
        return *vector;
    struct tfl_array copy = tfl_allocate_step_array(step.graph, vector, *parts, one_column);
    if (is_read)
        tfl_redistribute(step, &copy, vector);
    return copy;
}

static void multiply_parts(struct tfl_step step, const tfl_gemv_plan *plan,
                           const struct request *request)
{
    const struct side *plain = &request->plain, *transposed = &request->transposed;
    bool adds = !tfl_scalar_is(request->beta, 0);
    struct tfl_matvec job = {.alpha = request->alpha, .adjoint = transposed->op == TFL_CONJ_TRANS};
    struct tfl_array y = {0}, w = {0};
    if (plain->is_requested) {
        job.x = distribute_vector(step, &plain->in, &plan->cols, true).local;
        y = distribute_vector(step, &plain->out, &plan->rows, adds);
    }
    if (transposed->is_requested) {
        job.z = distribute_vector(step, &transposed->in, &plan->rows, true).local;
        w = distribute_vector(step, &transposed->out, &plan->cols, adds);
    }
    job.y = y.local;
    job.w = w.local;
    tfl_submit_row_distributed_gemv(step, plan, &job, request->beta, plain->is_requested,
                                    transposed->is_requested);
    if (plain->is_requested && !is_in_place(&plain->out, &plan->rows))
        tfl_redistribute(step, &plain->out, &y);
    if (transposed->is_requested && !is_in_place(&transposed->out, &plan->cols))
        tfl_redistribute(step, &transposed->out, &w);
}

/* A dense A can be cut into blocks anywhere, so it follows the vector, unless that would leave only
 * a few columns side by side. */
static tfl_gemv_plan fit_plan_to_vector(const tfl_gemv_plan *plan, const struct tfl_axis *vector)
{
    enum { LEAST_RUN = 8 };
    tfl_gemv_plan fitted = *plan;
    if (plan->format->dense && vector->dim == TFL_DIM_ROWS &&
        vector->proc_count == plan->rows.proc_count && vector->block >= LEAST_RUN)
        fitted.cols = *vector;
    return fitted;
}

static void multiply_on_grid(struct tfl_step step, const tfl_gemv_plan *plan,
                             const struct request *request, const struct side *side)
{
    struct tfl_array a = tfl_array_op(tfl_matrix_array(plan->matrix), side->op);
    tfl_submit_stationary_gemm(step, tfl_submit_local_gemm, request->alpha, &a, &side->in,
                               request->beta, &side->out);
}

static void multiply(struct tfl_step step, const tfl_gemv_plan *plan, const struct request *request)
{
    const struct side *sides[] = {&request->plain, &request->transposed};
    bool only_scales =
        tfl_scalar_is(request->alpha, 0) || plan->rows.length == 0 || plan->cols.length == 0;
    if (!only_scales && plan->rows.proc_count == tfl_queue_ranks(plan->queue)) {
        tfl_gemv_plan fitted = fit_plan_to_vector(
            plan, sides[0]->is_requested ? &sides[0]->in.rows : &sides[1]->out.rows);
        multiply_parts(step, &fitted, request);
        return;
    }
    for (int i = 0; i < 2; i++) {
        if (sides[i]->is_requested && only_scales)
            tfl_scale_array(step, &sides[i]->out, request->beta);
        else if (sides[i]->is_requested)
            multiply_on_grid(step, plan, request, sides[i]);
    }
}

static uint64_t hash_side(uint64_t hash, const struct side *side)
{
    if (!side->is_requested)
        return hash;
    return tfl_array_hash(tfl_array_hash(tfl_hash(hash, side->op), &side->in), &side->out);
}

static tfl_status submit_request(const tfl_gemv_plan *plan, const struct request *request)
{
    constexpr int64_t min_bytes_for_tasks = 2 << 20; /* of A */
    if (tfl_check_scalar("tfl_gemv", "alpha", request->alpha, plan->type) ||
        tfl_check_scalar("tfl_gemv", "beta", request->beta, plan->type))
        return tfl_skip_graph(plan->queue, TFL_BAD_ARGUMENT);
    uint64_t hash = tfl_scalar_hash(tfl_scalar_hash(plan->hash, request->alpha), request->beta);
    hash = hash_side(hash_side(hash, &request->plain), &request->transposed);
    struct tfl_graph graph;
    TFL_TRY(tfl_open_graph(&graph, plan->queue,
                           plan->entries * tfl_type_size(plan->type) > min_bytes_for_tasks, hash));
    tfl_assign_affinity(&graph, TFL_PHASE_GEMV, (struct tfl_view){}, TFL_AFFINITY_BY_VECTOR_BLOCK);
    multiply(tfl_begin_step(&graph, TFL_PHASE_GEMV, 0), plan, request);
    tfl_close_graph(&graph);
    return TFL_OK;
}

static tfl_status check_plan(const tfl_gemv_plan *plan)
{
    return plan ? TFL_OK : TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_gemv: the plan is NULL");
}

tfl_status tfl_gemv_planned(tfl_gemv_plan *plan, tfl_op op, tfl_scalar alpha, tfl_matrix *x,
                            tfl_scalar beta, tfl_matrix *y)
{
    TFL_HOLD_FP_EXCEPTIONS();
    struct request request = {.alpha = alpha, .beta = beta};
    TFL_TRY(check_plan(plan));
    if (add_side(&request, plan, op, x, y))
        return tfl_skip_graph(plan->queue, TFL_BAD_ARGUMENT);
    return submit_request(plan, &request);
}

tfl_status tfl_gemv_both(tfl_gemv_plan *plan, tfl_op op, tfl_scalar alpha, tfl_matrix *x,
                         tfl_matrix *z, tfl_scalar beta, tfl_matrix *y, tfl_matrix *w)
{
    TFL_HOLD_FP_EXCEPTIONS();
    TFL_TRY(check_plan(plan));
    if (op == TFL_NO_TRANS)
        return tfl_skip_graph(
            plan->queue,
            TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_gemv: the second product must be a transposed one"));
    struct request request = {.alpha = alpha, .beta = beta};
    if (add_side(&request, plan, TFL_NO_TRANS, x, y) || add_side(&request, plan, op, z, w) ||
        tfl_check_distinct("tfl_gemv", y, z) || tfl_check_distinct("tfl_gemv", w, x))
        return tfl_skip_graph(plan->queue, TFL_BAD_ARGUMENT);
    if (tfl_check_distinct("tfl_gemv", y, w))
        return tfl_skip_graph(
            plan->queue,
            TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_gemv: the two results cannot be one vector"));
    return submit_request(plan, &request);
}

tfl_status tfl_gemv(tfl_queue *queue, tfl_op op, tfl_scalar alpha, tfl_matrix *a, tfl_matrix *x,
                    tfl_scalar beta, tfl_matrix *y)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (tfl_check_operands("tfl_gemv", queue, 1, &a) != TFL_OK)
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    tfl_gemv_plan plan = tfl_dense_plan(queue, a);
    return tfl_gemv_planned(&plan, op, alpha, x, beta, y);
}
