/* Properties of LU, and of the solve and the inverse from its factors. */
#include "properties.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static int64_t step_count(struct dense a)
{
    return a.rows < a.cols ? a.rows : a.cols;
}

static struct dense lower_factor(struct dense lu)
{
    return dense_triangle(dense_corner(lu, lu.rows, step_count(lu)), TFL_LOWER, TFL_UNIT, 1, 0);
}

static struct dense upper_factor(struct dense lu)
{
    return dense_triangle(dense_corner(lu, step_count(lu), lu.cols), TFL_UPPER, TFL_NON_UNIT, 1, 0);
}

static void apply_swaps(struct trial *trial, tfl_pivots *pivots, struct dense a)
{
    for (int64_t step = 0; step < step_count(a); step++) {
        int64_t row = tfl_pivots_get(pivots, step);
        if (!expect(trial, step <= row && row < a.rows, "step %" PRId64 " swaps with row %" PRId64,
                    step, row))
            return;
        for (int64_t j = 0; j < a.cols; j++) {
            double complex held = *dense_at(a, step, j);
            *dense_at(a, step, j) = *dense_at(a, row, j);
            *dense_at(a, row, j) = held;
        }
    }
}

tfl_pivots *expect_lu_of(struct trial *trial, const struct operand *a)
{
    struct dense permuted = guarded_values(&a->array);
    tfl_pivots *pivots = trial_pivots(trial, step_count(permuted));
    expect_ok(trial, tfl_lu(trial->queue, a->matrix, pivots), "lu");
    struct dense lu = trial_output(trial, a);
    apply_swaps(trial, pivots, permuted);
    expect_product(trial, lower_factor(lu), upper_factor(lu), permuted, "L U = P A");
    return pivots;
}

/* The second form is the unblocked algorithm: rank-1 updates of the whole matrix. */
static void choose_panel(struct trial *trial)
{
    bool small = trial->setup->least_size == 0;
    if (trial_form(trial, 2) == 1 && small)
        expect_ok(trial, tfl_queue_set(trial->queue, "panel", "1"), "--panel 1");
}

void lu_multiplies_back(struct trial *trial)
{
    choose_panel(trial);
    int64_t rows = trial_size(trial);
    int64_t cols = trial_form(trial, 2) ? rows : trial_size(trial);
    struct operand *a = trial_operand(trial, trial_random(trial, rows, cols));
    tfl_pivots *pivots = expect_lu_of(trial, a);
    expect(trial, tfl_pivots_first_zero(pivots) == -1, "a random matrix has a zero pivot");

    /* Complex pivots are compared by |re| + |im|, as in LAPACK. */
    double bound = (type_is_complex(trial->type) ? sqrt(2) : 1) * (1 + 1e-6);
    double largest = dense_max(lower_factor(guarded_values(&a->array)));
    expect(trial, largest <= bound, "a multiplier of %g: a pivot was not the largest", largest);
}

void lu_without_pivoting_multiplies_back(struct trial *trial)
{
    choose_panel(trial);
    expect_ok(trial, tfl_queue_set(trial->queue, "pivot", "none"), "--pivot none");
    int64_t rows = trial_size(trial);
    struct dense values = dense_dominant(&trial->random, trial->type, rows, trial_size(trial));
    /* Partial pivoting would take the last row first. */
    if (rows > 1 && values.cols > 0)
        *dense_at(values, rows - 1, 0) = 4;
    tfl_pivots *pivots = expect_lu_of(trial, trial_operand(trial, values));
    for (int64_t step = 0; step < step_count(values); step++)
        expect(trial, tfl_pivots_get(pivots, step) == step, "step %" PRId64 " swaps rows", step);
}

static void expect_refused_as_singular(struct trial *trial, tfl_status queued,
                                       const struct operand *output, const char *what)
{
    expect_ok(trial, queued, what);
    expect_status(trial, tfl_wait(trial->queue), TFL_SINGULAR, what);
    expect_unchanged(trial, output, what);
    expect_ok(trial, tfl_wait(trial->queue), "the wait after a failed one");
}

void zero_pivot_is_recorded(struct trial *trial)
{
    int64_t n = trial_size(trial) + 1;
    int64_t first = random_index(&trial->random, n);
    int64_t later = random_between(&trial->random, first, n - 1);
    struct dense values = trial_random(trial, n, n);
    for (int64_t i = 0; i < n; i++)
        *dense_at(values, i, first) = *dense_at(values, i, later) = 0;
    struct operand *a = trial_operand(trial, values);
    tfl_pivots *pivots = expect_lu_of(trial, a);
    int64_t found = tfl_pivots_first_zero(pivots);
    expect(trial, found == first, "first zero pivot %" PRId64 ", not %" PRId64, found, first);

    struct operand *b = trial_operand(trial, trial_random(trial, n, n));
    tfl_op op = (tfl_op)trial_form(trial, 3);
    tfl_side side = (tfl_side)trial_form(trial, 2);
    expect_refused_as_singular(trial, tfl_lu_solve(trial->queue, op, a->matrix, pivots, b->matrix),
                               b, "B of a singular solve");
    expect_refused_as_singular(trial,
                               tfl_lu_inverse(trial->queue, side, a->matrix, pivots, b->matrix), b,
                               "X of a singular inverse");
}

void solve_has_small_residual(struct trial *trial)
{
    tfl_op op = (tfl_op)trial_form(trial, 3);
    int64_t n = trial_size(trial);
    int64_t rhs_count = trial_form(trial, 3) == 1 ? 1 : trial_size(trial);
    struct dense system = trial_random(trial, n, n);
    struct dense rhs = trial_random(trial, n, rhs_count);
    struct operand *a = trial_operand(trial, system);
    struct operand *b = trial_operand(trial, rhs);
    tfl_pivots *pivots = trial_pivots(trial, n);

    expect_ok(trial, tfl_lu(trial->queue, a->matrix, pivots), "lu");
    expect_ok(trial, tfl_lu_solve(trial->queue, op, a->matrix, pivots, b->matrix), "solve");
    expect_product(trial, dense_op(op, system), trial_output(trial, b), rhs, "op(A) X = B");
}

/* Ill conditioned, so that the residual is small only on the side that was solved for. */
static struct dense graded_matrix(struct trial *trial, int64_t n)
{
    double smallest = type_is_single(trial->type) ? 1e-2 : 1e-9;
    struct dense graded = trial_random(trial, n, n);
    for (int64_t j = 0; j < n; j++) {
        double scale = pow(smallest, (double)j / (double)n);
        for (int64_t i = 0; i < n; i++)
            *dense_at(graded, i, j) *= scale;
    }
    return dense_rounded(trial->type, dense_product(graded, trial_random(trial, n, n)));
}

void inverse_has_small_residual(struct trial *trial)
{
    tfl_side side = (tfl_side)trial_form(trial, 2);
    bool in_place = trial_form(trial, 2);
    int64_t n = trial_size(trial);
    bool graded = trial_form(trial, 2) && trial->setup->least_size == 0;
    struct dense system = graded ? graded_matrix(trial, n) : trial_random(trial, n, n);
    struct operand *a = trial_operand(trial, system);
    struct operand *x = in_place ? a : trial_operand(trial, dense_filled(n, n, NAN));
    tfl_pivots *pivots = trial_pivots(trial, n);

    expect_ok(trial, tfl_lu(trial->queue, a->matrix, pivots), "lu");
    struct dense factors = trial_output(trial, a);
    expect_ok(trial, tfl_lu_inverse(trial->queue, side, a->matrix, pivots, x->matrix), "inverse");
    struct dense inverse = trial_output(trial, x);
    if (side == TFL_LEFT)
        expect_product(trial, system, inverse, dense_identity(n), "A X = I");
    else
        expect_product(trial, inverse, system, dense_identity(n), "X A = I");
    if (!in_place)
        expect_equal(trial, guarded_values(&a->array), factors, "the factors after the inverse");
}

static void queued(struct trial *trial, bool wait, tfl_status status)
{
    expect_ok(trial, status, "a call of the chain");
    if (wait)
        expect_ok(trial, tfl_wait(trial->queue), "a wait in the chain");
}

/* Each call reads what an earlier one writes, or overwrites what an earlier one reads. */
static struct dense run_chain(struct trial *trial, struct dense system, struct dense rhs, bool wait)
{
    const tfl_scalar one = {1, 0};
    tfl_queue *queue = trial->queue;
    tfl_matrix *a = trial_operand(trial, system)->matrix;
    tfl_matrix *lu = trial_operand(trial, dense_zeros(system.rows, system.cols))->matrix;
    tfl_matrix *b = trial_operand(trial, rhs)->matrix;
    struct operand *c = trial_operand(trial, rhs);
    tfl_pivots *pivots = trial_pivots(trial, system.rows);

    queued(trial, wait, tfl_copy(queue, TFL_NO_TRANS, a, lu));
    queued(trial, wait, tfl_lu(queue, lu, pivots));
    queued(trial, wait, tfl_lu_solve(queue, TFL_NO_TRANS, lu, pivots, b));
    queued(trial, wait, tfl_lu_inverse(queue, TFL_RIGHT, lu, pivots, lu));
    queued(trial, wait, tfl_gemm(queue, TFL_TRANS, TFL_NO_TRANS, one, lu, b, one, c->matrix));
    queued(trial, wait, tfl_copy(queue, TFL_CONJ_TRANS, a, lu));
    queued(trial, wait, tfl_lu(queue, lu, pivots));
    queued(trial, wait, tfl_trsm(queue, TFL_LEFT, TFL_LOWER, TFL_NO_TRANS, TFL_UNIT, one, lu, b));
    queued(trial, wait, tfl_lu_solve(queue, TFL_TRANS, lu, pivots, c->matrix));
    queued(trial, wait, tfl_lu_inverse(queue, TFL_LEFT, lu, pivots, a));
    queued(trial, wait, tfl_gemm(queue, TFL_NO_TRANS, TFL_NO_TRANS, one, a, b, one, c->matrix));
    return trial_output(trial, c);
}

/* Well conditioned, and its LU swaps every row. */
static struct dense rotated_dominant(struct trial *trial, int64_t n)
{
    struct dense dominant = dense_dominant(&trial->random, trial->type, n, n);
    struct dense rotated = dense_zeros(n, n);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            *dense_at(rotated, (i + 1) % n, j) = *dense_at(dominant, i, j);
    return rotated;
}

void queued_calls_equal_waited_ones(struct trial *trial)
{
    int64_t n = trial_size(trial);
    struct dense system = rotated_dominant(trial, n);
    struct dense rhs = trial_random(trial, n, trial_size(trial));
    struct dense waited = run_chain(trial, system, rhs, true);
    /* Bits are promised for given sizes only: a call that would run inline on an idle queue joins
     * the graph on a busy one, where the default panel is another. */
    bool same_sizes = strstr(trial->setup->options, "--tile") != NULL;
    double tolerance = same_sizes ? 0 : dense_tolerance(trial->type, system, waited, rhs);
    expect_within(trial, run_chain(trial, system, rhs, false), waited, tolerance,
                  "the chain without waits");
}
