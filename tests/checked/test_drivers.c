/* The checked drivers: right answers, and refusals with their cause. */
#include "run_rows.h"

#include <float.h>
#include <math.h>
#include <string.h>

struct attempt {
    tfl_status status;
    tfl_report report;
    struct dense x;
};

static double epsilon(const struct trial *trial)
{
    return type_is_single(trial->type) ? FLT_EPSILON : DBL_EPSILON;
}

static struct operand *output(struct trial *trial, struct dense like)
{
    return trial_operand(trial, dense_filled(like.rows, like.cols, NAN));
}

static struct attempt solve(struct trial *trial, tfl_op op, struct dense a, struct dense b)
{
    struct operand *left = trial_operand(trial, a);
    struct operand *right = trial_operand(trial, b);
    struct operand *x = output(trial, b);
    struct attempt attempt;
    attempt.status =
        tfl_solve(trial->queue, op, left->matrix, right->matrix, x->matrix, &attempt.report);
    attempt.x = guarded_values(&x->array);
    expect_unchanged(trial, left, "A");
    expect_unchanged(trial, right, "B");
    return attempt;
}

static struct attempt invert(struct trial *trial, struct dense a)
{
    struct operand *input = trial_operand(trial, a);
    struct operand *x = output(trial, a);
    struct attempt attempt;
    attempt.status = tfl_inverse(trial->queue, input->matrix, x->matrix, &attempt.report);
    attempt.x = guarded_values(&x->array);
    expect_unchanged(trial, input, "A");
    return attempt;
}

static void expect_refusal(struct trial *trial, tfl_status actual, tfl_status expected,
                           const char *cause)
{
    expect_status(trial, actual, expected, cause);
    expect(trial, strstr(tfl_last_error(), cause), "'%s' lacks '%s'", tfl_last_error(), cause);
}

/* Well conditioned, with rows reversed so that it needs pivoting. */
static struct dense benign(struct trial *trial, int64_t n)
{
    struct dense dominant = dense_dominant(&trial->random, trial->type, n, n);
    struct dense a = dense_zeros(n, n);
    for (int64_t i = 0; i < n * n; i++)
        *dense_at(a, n - 1 - i % n, i / n) = dominant.values[i];
    return a;
}

/* Powers of two that span far more than the precision. */
static struct dense grading(const struct trial *trial, int64_t n)
{
    int step = type_is_single(trial->type) ? 10 : 100;
    struct dense diagonal = dense_zeros(n, n);
    for (int64_t i = 0; i < n; i++)
        *dense_at(diagonal, i, i) = ldexp(1, step * (int)(i % 5 - 2));
    return diagonal;
}

static void solves(struct trial *trial)
{
    tfl_op op = (tfl_op)trial_form(trial, 3);
    struct dense a = benign(trial, trial_size(trial));
    struct dense b = trial_random(trial, a.rows, trial_size(trial));
    struct attempt attempt = solve(trial, op, a, b);
    expect_ok(trial, attempt.status, "solve");
    expect_product(trial, dense_op(op, a), attempt.x, b, "op(A) X = B");
    expect(trial, attempt.report.backward_error < 8 * epsilon(trial), "a large backward error");
}

static void inverts_and_estimates_the_condition(struct trial *trial)
{
    struct dense a = trial_random(trial, 12, 12);
    struct attempt attempt = invert(trial, a);
    expect_ok(trial, attempt.status, "inverse");
    expect_product(trial, a, attempt.x, dense_identity(a.rows), "A X = I");
    double excess = attempt.report.reciprocal_condition * dense_infinity_norm(a) *
                    dense_infinity_norm(attempt.x);
    expect(trial, excess > 0.7 && excess < 5, "the estimate is off by a factor of %g", excess);
}

/* op(A) is graded by rows or by columns, and its condition number is far beyond 1 / epsilon. */
static void solves_badly_scaled(struct trial *trial)
{
    tfl_op op = (tfl_op)trial_form(trial, 3);
    bool by_rows = trial_form(trial, 2);
    int64_t n = trial_size(trial) + 5;
    struct dense core = benign(trial, n);
    struct dense x = trial_random(trial, n, 2);
    struct dense b = dense_product(core, x);
    struct dense scales = grading(trial, n);
    struct dense a = by_rows ? dense_product(scales, core) : dense_product(core, scales);
    struct attempt attempt =
        solve(trial, op, dense_op(op, a), by_rows ? dense_product(scales, b) : b);
    expect_ok(trial, attempt.status, "solve");
    expect(trial, attempt.report.scaled, "nothing was scaled");
    expect_within(trial, by_rows ? attempt.x : dense_product(scales, attempt.x), x,
                  1e3 * epsilon(trial), "X");
}

static void inverts_badly_scaled(struct trial *trial)
{
    int64_t n = trial_size(trial) + 5;
    struct dense core = benign(trial, n);
    struct dense scales = grading(trial, n);
    struct attempt attempt = invert(trial, dense_product(scales, core));
    expect_ok(trial, attempt.status, "inverse");
    expect_product(trial, core, dense_product(attempt.x, scales), dense_identity(n), "A X = I");
}

static void solves_at_the_ends_of_the_range(struct trial *trial)
{
    static const double sizes[2][2] = {{1e-310, 1e308}, {1e-40, 3e38}};
    double size = sizes[type_is_single(trial->type)][trial_form(trial, 2)];
    struct dense a = dense_by_rows(2, 2, (double complex[]){0, size, size, 0});
    struct attempt attempt = solve(trial, TFL_NO_TRANS, a, dense_filled(2, 1, size));
    expect_ok(trial, attempt.status, "solve");
    expect_within(trial, attempt.x, dense_filled(2, 1, 1), 2 * epsilon(trial), "x = (1, 1)");
}

static void refuses_a_solution_out_of_range(struct trial *trial)
{
    double large = type_is_single(trial->type) ? 1e30 : 1e200;
    double a = trial_form(trial, 2) ? large : 1 / large;
    struct attempt attempt =
        solve(trial, TFL_NO_TRANS, dense_filled(1, 1, a), dense_filled(1, 1, 1 / a));
    expect_status(trial, attempt.status, TFL_CHECK_FAILED, "solve");
}

static void refuses_singular(struct trial *trial)
{
    struct dense a = trial_form(trial, 2)
                         ? dense_by_rows(3, 3, (double complex[]){1, 2, 1, -2, -3, 1, 3, 5, 0})
                         : dense_zeros(3, 3);
    struct attempt attempt = solve(trial, TFL_NO_TRANS, a, dense_filled(3, 1, 1));
    expect_refusal(trial, attempt.status, TFL_SINGULAR, "singular");
    expect(trial, attempt.report.reciprocal_condition < epsilon(trial), "the condition is unset");
    expect_refusal(trial, invert(trial, a).status, TFL_SINGULAR, "singular");
}

static void names_an_entry_that_is_not_finite(struct trial *trial)
{
    struct dense a = benign(trial, 40);
    struct dense b = trial_random(trial, 40, 3);
    *dense_at(b, 39, 2) = INFINITY;
    expect_refusal(trial, solve(trial, TFL_NO_TRANS, a, b).status, TFL_BAD_ARGUMENT,
                   "B has Inf in row 40, column 3");
    expect_ok(trial, invert(trial, a).status, "inverse");
    *dense_at(a, 33, 6) = *dense_at(a, 2, 7) = NAN;
    expect_refusal(trial, invert(trial, a).status, TFL_BAD_ARGUMENT,
                   "A has NaN in row 34, column 7");
}

static void expect_solver_solves(struct trial *trial, tfl_solver *solver, struct dense a)
{
    for (int op = TFL_CONJ_TRANS; op >= TFL_NO_TRANS; op--) {
        struct dense b = trial_random(trial, a.rows, 1 + op);
        struct operand *x = output(trial, b);
        tfl_report report;
        expect_ok(trial,
                  tfl_solver_solve(trial->queue, (tfl_op)op, solver,
                                   trial_operand(trial, b)->matrix, x->matrix, &report),
                  "tfl_solver_solve");
        expect_product(trial, dense_op((tfl_op)op, a), trial_output(trial, x), b, "op(A) X = B");
        expect(trial, report.forward_error_bound < 1, "the bound is %g",
               report.forward_error_bound);
    }
}

/* Partial pivoting doubles the last column at every step. */
static void solves_under_growth(struct trial *trial)
{
    static const int64_t orders[] = {20, 45, 100};
    int64_t n = orders[trial_form(trial, 3)];
    /* The sweep's smallest tiles would make millions of tasks at these orders. */
    expect_ok(trial, tfl_queue_configure(trial->queue, "--tile 24 --panel 16"), "options");
    struct dense a = dense_triangle(dense_filled(n, n, -1), TFL_LOWER, TFL_UNIT, 1, 0);
    for (int64_t i = 0; i < n; i++)
        *dense_at(a, i, n - 1) = 1;
    struct dense b = trial_random(trial, n, 1);
    struct attempt attempt = solve(trial, TFL_NO_TRANS, a, b);
    if (n == 20)
        expect(trial, attempt.status == TFL_OK && attempt.report.refinement_steps > 0,
               "refinement should mend this much growth");
    if (expect_ok(trial, attempt.status, "solve"))
        expect_product(trial, a, attempt.x, b, "A x = b");
    attempt = invert(trial, a);
    if (expect_ok(trial, attempt.status, "inverse"))
        expect_product(trial, a, attempt.x, dense_identity(n), "A X = I");
    tfl_solver *solver = nullptr;
    if (expect_ok(trial,
                  tfl_solver_create(trial->queue, trial_operand(trial, a)->matrix, nullptr, &solver,
                                    nullptr),
                  "tfl_solver_create"))
        expect_solver_solves(trial, solver, a);
    tfl_solver_free(solver);
}

static void trusts_no_saved_factors(struct trial *trial)
{
    int64_t n = trial_size(trial) + 5;
    struct dense values = dense_product(grading(trial, n), benign(trial, n));
    struct dense ones = dense_filled(n, 1, 1);
    struct operand *a = trial_operand(trial, values);
    struct operand *other = trial_operand(trial, dense_scaled(1.5, values));
    tfl_matrix *b = trial_operand(trial, dense_product(values, ones))->matrix;
    struct operand *x = output(trial, ones);
    tfl_queue *queue = trial->queue;
    tfl_factors factors;
    if (!expect_ok(trial, tfl_factor(queue, a->matrix, &factors, NULL), "factor"))
        return;
    expect_ok(trial,
              tfl_solve_factored(queue, TFL_NO_TRANS, a->matrix, &factors, b, x->matrix, NULL),
              "solve");
    expect_within(trial, trial_output(trial, x), ones, 1e3 * epsilon(trial), "x");
    expect_refusal(
        trial, tfl_solve_factored(queue, TFL_NO_TRANS, other->matrix, &factors, b, x->matrix, NULL),
        TFL_CHECK_FAILED, "factors");
    *(double *)tfl_matrix_data(factors.scales) = 3;
    expect_refusal(trial,
                   tfl_solve_factored(queue, TFL_NO_TRANS, a->matrix, &factors, b, x->matrix, NULL),
                   TFL_BAD_ARGUMENT, "power of two");
    tfl_factors_free(&factors);
}

static void solver_ignores_later_changes(struct trial *trial)
{
    enum source : int {
        FROM_MATRIX,
        FROM_FACTORS,
        FROM_DEFINITE
    } source = (enum source)trial_form(trial, 3);
    tfl_queue *queue = trial->queue;
    struct dense values = benign(trial, trial_size(trial) + 1);
    if (source == FROM_DEFINITE)
        values = dense_product(dense_op(TFL_CONJ_TRANS, values), values);
    tfl_matrix *a = trial_operand(trial, values)->matrix;
    [[gnu::cleanup(tfl_factors_free)]] tfl_factors factors = {};
    tfl_solver *solver = nullptr;
    expect_ok(trial, tfl_factor(queue, a, &factors, nullptr), "tfl_factor");
    tfl_status status =
        source == FROM_DEFINITE
            ? tfl_solver_create_spd(queue, a, &solver, nullptr)
            : tfl_solver_create(queue, a, source == FROM_FACTORS ? &factors : nullptr, &solver,
                                nullptr);
    if (!expect_ok(trial, status, "creating the solver"))
        return;
    const tfl_scalar one = {1, 0};
    expect_ok(trial, tfl_matrix_fill(queue, a, one, one), "overwriting A");
    expect_ok(trial, tfl_matrix_fill(queue, factors.lu, one, one), "overwriting LU");
    expect_refusal(trial, tfl_solver_solve(queue, TFL_NO_TRANS, solver, a, a, nullptr),
                   TFL_BAD_ARGUMENT, "inputs");
    expect_solver_solves(trial, solver, values);
    tfl_solver_free(solver);
}

static void solver_refuses_invalid_input(struct trial *trial)
{
    tfl_queue *queue = trial->queue;
    tfl_matrix *identity = trial_operand(trial, dense_identity(3))->matrix;
    tfl_matrix *singular = trial_operand(trial, dense_filled(3, 3, 1))->matrix;
    tfl_matrix *asymmetric = trial_operand(trial, benign(trial, 3))->matrix;
    [[gnu::cleanup(tfl_factors_free)]] tfl_factors factors = {};
    tfl_solver *solver = nullptr;
    expect_ok(trial, tfl_factor(queue, identity, &factors, nullptr), "tfl_factor");
    expect_refusal(trial, tfl_solver_create(queue, singular, nullptr, &solver, nullptr),
                   TFL_SINGULAR, "singular");
    expect_refusal(trial, tfl_solver_create(queue, asymmetric, &factors, &solver, nullptr),
                   TFL_CHECK_FAILED, "factors");
    expect_refusal(trial, tfl_solver_create_spd(queue, asymmetric, &solver, nullptr),
                   TFL_BAD_ARGUMENT, "A is not");
    expect_refusal(trial,
                   tfl_solver_solve(queue, TFL_NO_TRANS, solver, identity, singular, nullptr),
                   TFL_BAD_ARGUMENT, "solver is NULL");
}

static void refuses_what_does_not_fit(struct trial *trial)
{
    tfl_queue *queue = trial->queue;
    tfl_matrix *a = trial_operand(trial, dense_identity(3))->matrix;
    tfl_matrix *b = trial_operand(trial, dense_zeros(3, 2))->matrix;
    tfl_matrix *x = trial_operand(trial, dense_zeros(3, 2))->matrix;
    expect_ok(trial, tfl_solve(queue, TFL_NO_TRANS, a, b, x, NULL), "a B of zeros");
    expect_refusal(trial, tfl_solve(queue, TFL_NO_TRANS, b, b, x, NULL), TFL_BAD_ARGUMENT,
                   "square");
    expect_refusal(trial, tfl_solve(queue, TFL_NO_TRANS, a, b, b, NULL), TFL_BAD_ARGUMENT,
                   "inputs");
    expect_refusal(trial, tfl_solve(queue, TFL_NO_TRANS, a, NULL, x, NULL), TFL_BAD_ARGUMENT,
                   "NULL");
    expect_refusal(trial, tfl_inverse(queue, a, x, NULL), TFL_BAD_ARGUMENT, "must be 3 x 3");
}

int main(void)
{
    static const struct sweep_row rows[] = {
        {"solve", solves, 24},
        {"inverse and condition", inverts_and_estimates_the_condition, 8},
        {"badly scaled solve", solves_badly_scaled, 12},
        {"badly scaled inverse", inverts_badly_scaled, 4},
        {"ends of the range", solves_at_the_ends_of_the_range, 2},
        {"solution out of range", refuses_a_solution_out_of_range, 2},
        {"singular", refuses_singular, 2},
        {"NaN and Inf", names_an_entry_that_is_not_finite, 1},
        {"growth", solves_under_growth, 3},
        {"saved factors", trusts_no_saved_factors, 4},
        {"solver", solver_ignores_later_changes, 6},
        {"refusals of a solver", solver_refuses_invalid_input, 1},
        {"arguments", refuses_what_does_not_fit, 1},
    };
    return run_rows(rows, COUNT_OF(rows));
}
