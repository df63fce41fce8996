/* The checked driver of least squares. It works on T, which is op(A), or op(A)^H if that is the
 * tall one. Scaling T's columns changes neither a least-squares nor a minimum-norm solution. */
#include "algorithms/arguments.h"
#include "algorithms/checked/lstsq_mixed.h"
#include "algorithms/checked/lstsq_refinement.h"
#include "algorithms/checked/r_condition.h"
#include "algorithms/checked/system.h"
#include "dist/comm/collective.h"
#include "runtime/base/cleanup.h"
#include "runtime/graph/graph.h"

constexpr char FUNCTION_NAME[] = "lstsq";

/* Powers of two, one for each column of a matrix. Null means ones. */
struct scales {
    double *factors, *reciprocals;
};

struct fit {
    tfl_queue *queue;
    tfl_op op;
    tfl_matrix *a, *b, *x;
    tfl_type type;
    int64_t m, n, nrhs; /* T is m x n */
    bool is_minimum_norm;
    bool has_solution; /* X is set, though perhaps not trustworthy */
    struct scales tall_scales, rhs_scales;
    struct scales equation_scales, unknown_scales; /* one of them is tall_scales */
    double *norms;                                 /* of the scaled T's columns */
    double amplification; /* of a backward error in X, without the residual's term */
    tfl_report report;
};

static tfl_status check_arguments(const struct fit *fit)
{
    const char *name = FUNCTION_NAME;
    TFL_TRY(tfl_check_operands(name, fit->queue, 3, (tfl_matrix *[]){fit->a, fit->b, fit->x}));
    TFL_TRY(tfl_check_choice(name, "tfl_op", (int)fit->op, TFL_CONJ_TRANS));
    TFL_TRY(tfl_check_distinct(name, fit->x, fit->a));
    TFL_TRY(tfl_check_distinct(name, fit->x, fit->b));
    struct tfl_array a = tfl_array_op(tfl_matrix_array(fit->a), fit->op);
    struct tfl_array b = tfl_matrix_array(fit->b), x = tfl_matrix_array(fit->x);
    if (a.rows.length != b.rows.length)
        return tfl_refuse_shapes(name, "op(A)", &a, "B", &b);
    if (a.cols.length != x.rows.length)
        return tfl_refuse_shapes(name, "op(A)", &a, "X", &x);
    return b.cols.length == x.cols.length ? TFL_OK : tfl_refuse_shapes(name, "B", &b, "X", &x);
}

static tfl_status check_input(const struct fit *fit)
{
    TFL_TRY(tfl_skip_graph(fit->queue, check_arguments(fit)));
    uint64_t hash = fit->op;
    for (int i = 0; i < 3; i++) {
        struct tfl_array array = tfl_matrix_array((tfl_matrix *[]){fit->a, fit->b, fit->x}[i]);
        hash = tfl_array_hash(hash, &array);
    }
    TFL_TRY(tfl_allreduce_status_and_hash(fit->queue->grid, TFL_OK, hash, "the call's arguments"));
    TFL_TRY(tfl_wait(fit->queue));
    TFL_TRY(tfl_check_finite(fit->queue, fit->a, TFL_PART_ALL, "A"));
    return tfl_check_finite(fit->queue, fit->b, TFL_PART_ALL, "B");
}

static tfl_status choose_scales(const struct fit *fit, tfl_matrix *matrix, const double *row_scales,
                                struct scales scales)
{
    TFL_TRY(tfl_compute_column_maxima(fit->queue, matrix, row_scales, 0, scales.factors));
    for (int64_t j = 0; j < tfl_matrix_cols(matrix); j++) {
        scales.factors[j] = tfl_compute_scale(scales.factors[j]);
        scales.reciprocals[j] = 1 / scales.factors[j];
    }
    return TFL_OK;
}

static tfl_status create_copy(const struct fit *fit, tfl_type type, tfl_matrix *source,
                              tfl_matrix **copy)
{
    TFL_TRY(tfl_matrix_create(fit->queue, type, tfl_matrix_rows(source), fit->nrhs, copy));
    return tfl_copy_and_wait(fit->queue, TFL_NO_TRANS, source, *copy);
}

static tfl_status create_tall(const struct fit *fit, tfl_type type, tfl_matrix **tall)
{
    tfl_op adjoint = fit->op == TFL_NO_TRANS ? TFL_CONJ_TRANS : TFL_NO_TRANS;
    TFL_TRY(tfl_matrix_create(fit->queue, type, fit->m, fit->n, tall));
    TFL_TRY(tfl_copy_and_wait(fit->queue, fit->is_minimum_norm ? adjoint : fit->op, fit->a, *tall));
    if (fit->is_minimum_norm && fit->op == TFL_TRANS)
        TFL_TRY(tfl_conjugate(fit->queue, *tall));
    return TFL_OK;
}

static tfl_op get_tall_op(const struct fit *fit)
{
    return fit->is_minimum_norm ? TFL_CONJ_TRANS : TFL_NO_TRANS;
}

/* Chooses the scales, and creates the scaled T and `work`, whose first rows are the scaled B. */
static tfl_status create_scaled_problem(struct fit *fit, tfl_matrix **tall, tfl_matrix **work)
{
    TFL_AUTO_MATRIX tfl_matrix *rhs = nullptr;
    TFL_TRY(create_tall(fit, fit->type, tall));
    TFL_TRY(choose_scales(fit, *tall, nullptr, fit->tall_scales));
    TFL_TRY(choose_scales(fit, fit->b, fit->equation_scales.factors, fit->rhs_scales));
    TFL_TRY(tfl_rescale(fit->queue, *tall, nullptr, fit->tall_scales.factors));
    TFL_TRY(tfl_matrix_create(fit->queue, fit->type, fit->m, fit->nrhs, work));
    TFL_TRY(tfl_matrix_part(*work, 0, 0, tfl_matrix_rows(fit->b), fit->nrhs, &rhs));
    TFL_TRY(tfl_copy_and_wait(fit->queue, TFL_NO_TRANS, fit->b, rhs));
    fit->report.scaled = 1;
    return tfl_rescale(fit->queue, rhs, fit->equation_scales.factors, fit->rhs_scales.factors);
}

/* Sets X to the scaled problem's `solution`, which is overwritten. */
static tfl_status store_solution(const struct fit *fit, tfl_matrix *solution)
{
    TFL_TRY(tfl_rescale_exactly(fit->queue, solution, fit->unknown_scales.factors,
                                fit->rhs_scales.reciprocals));
    return tfl_copy_and_wait(fit->queue, TFL_NO_TRANS, solution, fit->x);
}

/* Sets X and estimates rcond, or else sets mixed_failed. `tall` and `rhs` do not change. */
static tfl_status try_mixed_precision(struct fit *fit, tfl_matrix *tall, tfl_matrix *rhs)
{
    TFL_AUTO_MATRIX tfl_matrix *solution = nullptr;
    TFL_TRY(tfl_matrix_create(fit->queue, fit->type, fit->n, fit->nrhs, &solution));
    tfl_report report = fit->report;
    tfl_status status = tfl_solve_mixed_lstsq(fit->queue, tall, rhs, solution, fit->norms, &report);
    fit->report.mixed_failed = status == TFL_CHECK_FAILED || status == TFL_NO_MEMORY;
    if (status != TFL_OK)
        return fit->report.mixed_failed ? TFL_OK : status;
    fit->report = report;
    fit->report.method = TFL_BY_MIXED_QR;
    fit->has_solution = true;
    return store_solution(fit, solution);
}

/* Sets X unless R has an exact zero on its diagonal, and estimates rcond. */
static tfl_status solve_by_qr(struct fit *fit)
{
    TFL_AUTO_MATRIX tfl_matrix *tall = nullptr, *work = nullptr, *solution = nullptr;
    TFL_TRY(create_scaled_problem(fit, &tall, &work));
    if (!fit->is_minimum_norm &&
        tfl_should_use_mixed_lstsq(fit->queue, fit->type, fit->m, fit->n, fit->nrhs)) {
        TFL_TRY(try_mixed_precision(fit, tall, work));
        if (fit->has_solution)
            return TFL_OK;
    }
    TFL_TRY(tfl_matrix_part(work, 0, 0, tfl_matrix_rows(fit->x), fit->nrhs, &solution));
    tfl_status status =
        tfl_finish_queue(fit->queue, tfl_qr_solve(fit->queue, get_tall_op(fit), tall, work));
    fit->has_solution = status == TFL_OK;
    if (status != TFL_SINGULAR)
        TFL_TRY(status);
    TFL_TRY(store_solution(fit, solution));
    return tfl_estimate_r_rcond(fit->queue, tall, fit->norms, &fit->report.reciprocal_condition);
}

/* Wedin's first-order bound, for T with columns of norm 1. Overwrites the scaled `solution`. */
static tfl_status bound_forward_error(struct fit *fit, tfl_matrix *solution, tfl_matrix *residual)
{
    int64_t nrhs = fit->nrhs;
    TFL_AUTO_FREE double *sums = tfl_vectors_create(fit->queue->grid, 4, nrhs);
    if (!sums)
        return TFL_NO_MEMORY;
    double *norms = sums + nrhs, *residual_norms = norms + nrhs, *x_maxima = residual_norms + nrhs;
    if (!fit->is_minimum_norm)
        TFL_TRY(tfl_rescale(fit->queue, solution, fit->norms, nullptr));
    TFL_TRY(tfl_compute_column_maxima(fit->queue, fit->x, nullptr, 0, x_maxima));
    TFL_TRY(tfl_compute_column_norms(fit->queue, solution, TFL_PART_ALL, sums, norms));
    TFL_TRY(tfl_compute_column_norms(fit->queue, residual, TFL_PART_ALL, nullptr, residual_norms));

    double rounding = tfl_bound_rounding_error(fit->type, fit->m), root_n = sqrt((double)fit->n),
           bound = 0;
    double condition = tfl_bound_condition(fit->report.reciprocal_condition, rounding);
    long double max_scale = fit->is_minimum_norm;
    for (int64_t i = 0; !fit->is_minimum_norm && i < fit->n; i++)
        max_scale = fmaxl(max_scale, (long double)fit->tall_scales.factors[i] / fit->norms[i]);
    for (int64_t j = 0; fit->n > 0 && j < nrhs; j++) {
        if (sums[j] == 0 && residual_norms[j] == 0)
            continue;
        long double factor = max_scale * condition * fit->rhs_scales.reciprocals[j] / x_maxima[j];
        double terms = fit->is_minimum_norm
                           ? 3 * root_n * norms[j]
                           : 2 * sums[j] + (1 + condition * root_n) * residual_norms[j];
        long double error = factor * terms * (fit->report.backward_error + rounding);
        bound = fmax(bound, (double)(error + tfl_get_min_subnormal(fit->type) / x_maxima[j]));
        fit->amplification = fmax(fit->amplification,
                                  fit->is_minimum_norm ? condition : (double)(factor * norms[j]));
    }
    fit->report.forward_error_bound = bound;
    return TFL_OK;
}

/* Checks X as it is stored, so that an overflow or underflow in it is detected too. */
static tfl_status check_solution(struct fit *fit)
{
    TFL_AUTO_MATRIX tfl_matrix *tall = nullptr, *residual = nullptr, *solution = nullptr;
    TFL_TRY(create_tall(fit, fit->type, &tall));
    TFL_TRY(tfl_rescale(fit->queue, tall, nullptr, fit->tall_scales.factors));
    TFL_TRY(create_copy(fit, fit->type, fit->b, &residual));
    TFL_TRY(
        tfl_rescale(fit->queue, residual, fit->equation_scales.factors, fit->rhs_scales.factors));
    TFL_TRY(create_copy(fit, fit->type, fit->x, &solution));
    TFL_TRY(tfl_rescale_exactly(fit->queue, solution, fit->unknown_scales.reciprocals,
                                fit->rhs_scales.factors));
    tfl_status status = tfl_check_lstsq(fit->queue, get_tall_op(fit), tall, residual, solution,
                                        &fit->report.backward_error);
    if (isnan(fit->report.backward_error))
        return status;
    tfl_matrix_free(tfl_take_pointer(&tall));
    TFL_TRY(bound_forward_error(fit, solution, residual));
    TFL_AUTO_FREE double *norms = tfl_vectors_create(fit->queue->grid, 1, fit->nrhs);
    if (!norms)
        return TFL_NO_MEMORY;
    TFL_TRY(tfl_rescale_exactly(fit->queue, residual, fit->equation_scales.reciprocals,
                                fit->rhs_scales.reciprocals));
    TFL_TRY(tfl_compute_column_norms(fit->queue, residual, TFL_PART_ALL, nullptr, norms));
    fit->report.residual_norm = tfl_find_max(norms, fit->nrhs);
    return status;
}

/* Stores the powers of two that equilibrate T's rows, and the ratio of the largest to the
 * smallest. A zero row counts as the lightest of the others. */
static tfl_status choose_row_scales(const struct fit *fit, double *scales, double *ratio)
{
    bool is_transposed = fit->is_minimum_norm == (fit->op == TFL_NO_TRANS);
    TFL_TRY(tfl_reduce_magnitudes(fit->queue, fit->a, TFL_PART_ALL, is_transposed, TFL_MAX, nullptr,
                                  scales));
    double max_row = tfl_find_max(scales, fit->m), min_row = max_row;
    for (int64_t i = 0; i < fit->m; i++)
        min_row = scales[i] > 0 && scales[i] < min_row ? scales[i] : min_row;
    for (int64_t i = 0; i < fit->m; i++)
        scales[i] = tfl_compute_scale(tfl_select_max(scales[i], min_row));
    *ratio = max_row / min_row;
    return TFL_OK;
}

/* TFL_SINGULAR if T is close to rank deficient with equilibrated rows too. That is final only if
 * `rcond`, the estimate for that matrix, is below epsilon. */
static tfl_status check_equilibrated_rank(const struct fit *fit, const double *row_scales,
                                          double *rcond)
{
    TFL_AUTO_MATRIX tfl_matrix *tall = nullptr, *no_rhs = nullptr;
    TFL_TRY(create_tall(fit, fit->type, &tall));
    TFL_TRY(tfl_rescale(fit->queue, tall, row_scales, nullptr));
    TFL_TRY(tfl_matrix_create(fit->queue, fit->type, fit->m, 0, &no_rhs));
    tfl_status status =
        tfl_finish_queue(fit->queue, tfl_qr_solve(fit->queue, TFL_NO_TRANS, tall, no_rhs));
    if (status != TFL_SINGULAR)
        TFL_TRY(status);
    TFL_TRY(tfl_estimate_r_rcond(fit->queue, tall, nullptr, rcond));
    double min_rcond = tfl_bound_rounding_error(fit->type, fit->m);
    const char *name = fit->is_minimum_norm == (fit->op == TFL_NO_TRANS) ? "row" : "column";
    return *rcond > min_rcond
               ? TFL_OK
               : tfl_report_dependent_column(fit->queue, tall, name, *rcond, min_rcond);
}

/* Replaces X with a refined solution whose bound is below `max_bound`, or leaves it. */
static tfl_status compute_refined_solution(const struct fit *fit, double max_bound,
                                           struct tfl_refined_lstsq *problem)
{
    tfl_type type = tfl_is_complex(fit->type) ? TFL_Z : TFL_D;
    TFL_AUTO_MATRIX tfl_matrix *tall = nullptr, *b = nullptr, *x = nullptr;
    TFL_TRY(create_tall(fit, type, &tall));
    TFL_TRY(create_copy(fit, type, fit->b, &b));
    TFL_TRY(tfl_matrix_create(fit->queue, type, tfl_matrix_rows(fit->x), fit->nrhs, &x));
    problem->tall = tall;
    problem->b = b;
    problem->x = x;
    TFL_TRY(tfl_solve_refined_lstsq(fit->queue, problem));
    if (!(problem->error_bound < max_bound))
        return TFL_FAIL(TFL_CHECK_FAILED,
                        "the fit is too ill-conditioned, or out of range: its forward error bound "
                        "is %.1e after refinement",
                        problem->error_bound);
    return tfl_copy_and_wait(fit->queue, TFL_NO_TRANS, x, fit->x);
}

static tfl_status solve_by_refinement(struct fit *fit, double *row_scales, double max_bound)
{
    struct tfl_refined_lstsq problem = {
        .is_minimum_norm = fit->is_minimum_norm, .data_type = fit->type, .row_scales = row_scales};
    TFL_TRY(compute_refined_solution(fit, max_bound, &problem));
    fit->has_solution = true;
    fit->report.method = TFL_BY_LU;
    TFL_TRY(check_solution(fit));
    fit->report.reciprocal_condition = problem.rcond;
    fit->report.forward_error_bound = problem.error_bound;
    fit->report.refinement_steps = problem.refinement_steps;
    return TFL_OK;
}

static bool is_refusal(tfl_status status)
{
    return status == TFL_SINGULAR || status == TFL_CHECK_FAILED;
}

/* For a T whose R is nearly singular, which may be due to the weights of its rows alone. */
static tfl_status solve_nearly_singular(struct fit *fit, double *row_scales)
{
    double rcond = NAN;
    tfl_status rank_status = check_equilibrated_rank(fit, row_scales, &rcond);
    if (rank_status != TFL_SINGULAR)
        TFL_TRY(rank_status);
    if (fmax(rcond, fit->report.reciprocal_condition) < tfl_get_epsilon(fit->type))
        return rank_status;
    char rank_message[TFL_MESSAGE_SIZE];
    (void)snprintf(rank_message, sizeof rank_message, "%s", tfl_last_error());
    tfl_status status = solve_by_refinement(fit, row_scales, 0.5);
    return is_refusal(status) && rank_status != TFL_OK ? TFL_FAIL(rank_status, "%s", rank_message)
                                                       : status;
}

/* A bound of 1 or more guarantees no digit. In single precision even large random matrices have
 * one, so there the refinement, which is serial, must be cheap. */
static bool should_refine_for_bound(const struct fit *fit, double bound)
{
    constexpr double MAX_SINGLE_OPERATION_COUNT = 0x1p24;
    constexpr int PASSES_PER_COLUMN = 32;
    double operation_count =
        (double)fit->m * (double)fit->n * (double)(fit->n + PASSES_PER_COLUMN * fit->nrhs);
    return isinf(bound) || (bound >= 1 && (!tfl_is_single(fit->type) ||
                                           operation_count <= MAX_SINGLE_OPERATION_COUNT));
}

static tfl_status solve_and_check(struct fit *fit)
{
    TFL_TRY(solve_by_qr(fit));
    bool has_full_rank = fit->has_solution && fit->report.reciprocal_condition >
                                                  tfl_bound_rounding_error(fit->type, fit->m);
    tfl_status status = has_full_rank ? check_solution(fit) : TFL_SINGULAR;
    if (!is_refusal(status))
        TFL_TRY(status);
    double bound = status == TFL_OK ? fit->report.forward_error_bound : INFINITY;
    bool needs_refinement = should_refine_for_bound(fit, bound);
    if (!needs_refinement && fit->amplification < 1 / sqrt(tfl_get_epsilon(fit->type)))
        return TFL_OK;

    TFL_AUTO_FREE double *row_scales = tfl_vectors_create(fit->queue->grid, 1, fit->m);
    if (!row_scales)
        return TFL_NO_MEMORY;
    double weight_ratio = NAN;
    TFL_TRY(choose_row_scales(fit, row_scales, &weight_ratio));
    bool is_weighted = weight_ratio > 0x1p8;
    if (!has_full_rank)
        return solve_nearly_singular(fit, row_scales);
    if (!needs_refinement && !is_weighted)
        return TFL_OK;
    status = solve_by_refinement(fit, row_scales, bound);
    bool keeps_qr_solution = isfinite(bound) && fit->report.method != TFL_BY_LU;
    return is_refusal(status) && keeps_qr_solution ? TFL_OK : status;
}

static tfl_status run_driver(struct fit *fit)
{
    TFL_TRY(check_input(fit));
    int64_t equation_count = tfl_matrix_rows(fit->b), unknown_count = tfl_matrix_rows(fit->x);
    fit->type = tfl_matrix_type(fit->a);
    fit->is_minimum_norm = equation_count < unknown_count;
    fit->m = tfl_max(equation_count, unknown_count);
    int64_t n = fit->n = tfl_min(equation_count, unknown_count);
    int64_t nrhs = fit->nrhs = tfl_matrix_cols(fit->b);
    TFL_AUTO_FREE double *vectors = tfl_vectors_create(fit->queue->grid, 1, 3 * n + 2 * nrhs);
    if (!vectors)
        return TFL_NO_MEMORY;
    fit->norms = vectors;
    fit->tall_scales = (struct scales){vectors + n, vectors + 2 * n};
    fit->rhs_scales = (struct scales){vectors + 3 * n, vectors + 3 * n + nrhs};
    *(fit->is_minimum_norm ? &fit->equation_scales : &fit->unknown_scales) = fit->tall_scales;

    tfl_status status = solve_and_check(fit);
    if (!is_refusal(status) || !fit->queue->options.force || !fit->has_solution)
        return status;
    status = check_solution(fit);
    fit->report.forced = !isnan(fit->report.backward_error);
    return fit->report.forced && is_refusal(status) ? TFL_OK : status;
}

tfl_status tfl_lstsq(tfl_queue *queue, tfl_op op, tfl_matrix *a, tfl_matrix *b, tfl_matrix *x,
                     tfl_report *report)
{
    TFL_HOLD_FP_EXCEPTIONS();
    struct fit fit = {queue, op, a, b, x, .report = tfl_make_empty_report()};
    fit.report.method = TFL_BY_QR;
    tfl_status status = run_driver(&fit);
    if (report)
        *report = fit.report;
    return status;
}
