/* Properties of Cholesky. What it must ignore is NaN. */
#include "properties.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static struct dense random_definite(struct trial *trial, int64_t n)
{
    struct dense a = trial_random(trial, n, n);
    a = dense_sum(a, dense_op(TFL_CONJ_TRANS, a));
    for (int64_t i = 0; i < n; i++)
        *dense_at(a, i, i) += 3 * (double)n;
    return dense_rounded(trial->type, a);
}

static bool is_outside(tfl_triangle triangle, int64_t row, int64_t col)
{
    return triangle == TFL_LOWER ? row < col : row > col;
}

static void expect_factor_of(struct trial *trial, struct dense a, tfl_triangle triangle,
                             struct dense factor)
{
    struct dense l = dense_op(triangle == TFL_LOWER ? TFL_NO_TRANS : TFL_CONJ_TRANS, factor);
    expect_product(trial, l, dense_op(TFL_CONJ_TRANS, l), a, "A = L L^H");
    for (int64_t i = 0; i < a.rows; i++)
        expect(trial, creal(*dense_at(l, i, i)) > 0 && cimag(*dense_at(l, i, i)) == 0,
               "the diagonal is positive");
}

void cholesky_multiplies_back(struct trial *trial)
{
    tfl_triangle triangle = (tfl_triangle)trial_form(trial, 2);
    /* NaN shows what is read, and a number what is written. */
    double outside = trial_form(trial, 2) ? NAN : 7;
    int64_t n = trial_size(trial);
    struct dense a = random_definite(trial, n), rhs = trial_random(trial, n, trial_size(trial));
    struct dense given = dense_triangle(a, triangle, TFL_NON_UNIT, 0, outside);
    for (int64_t i = 0; i < n; i++)
        *dense_at(given, i, i) = type_round(trial->type, CMPLX(creal(*dense_at(a, i, i)), outside));
    struct operand *factor = trial_operand(trial, given), *b = trial_operand(trial, rhs);

    expect_ok(trial, tfl_cholesky(trial->queue, triangle, factor->matrix), "cholesky");
    expect_ok(trial, tfl_cholesky_solve(trial->queue, triangle, factor->matrix, b->matrix),
              "solve");
    struct dense result = trial_output(trial, factor);
    expect_factor_of(trial, a, triangle, dense_triangle(result, triangle, TFL_NON_UNIT, 0, 0));
    expect_product(trial, a, trial_output(trial, b), rhs, "A X = B");
    int64_t written = 0;
    for (int64_t i = 0; i < n * n; i++)
        written += is_outside(triangle, i % n, i / n) && result.values[i] != outside &&
                   !(isnan(outside) && isnan(creal(result.values[i])));
    expect(trial, written == 0, "the other triangle is as it was");
}

static void expect_message(struct trial *trial, const char *noun, int64_t index)
{
    char words[40];
    (void)snprintf(words, sizeof words, "%s %d", noun, (int)index + 1);
    expect(trial, strstr(tfl_last_error(), words) != NULL, "'%s' names %s", tfl_last_error(),
           words);
}

void indefinite_column_is_named(struct trial *trial)
{
    tfl_triangle triangle = (tfl_triangle)trial_form(trial, 2);
    int64_t n = trial_size(trial) + 1, bad = random_index(&trial->random, n), column = -2;
    struct dense a = random_definite(trial, n);
    struct operand *good = trial_operand(trial, a);
    *dense_at(a, n - 1, n - 1) = -1;
    *dense_at(a, bad, bad) = (double[]){0, -1, NAN}[trial_form(trial, 3)];

    expect_ok(trial, tfl_cholesky(trial->queue, triangle, trial_operand(trial, a)->matrix), "bad");
    expect_status(trial, tfl_cholesky_wait(trial->queue, &column), TFL_SINGULAR, "the wait");
    expect(trial, column == bad, "column %d is %d", (int)column, (int)bad);
    expect_message(trial, "column", bad);
    expect_ok(trial, tfl_cholesky(trial->queue, triangle, good->matrix), "good");
    expect_ok(trial, tfl_cholesky_wait(trial->queue, &column), "the next wait");
    expect(trial, column == -1, "the failure is forgotten");
}

void spd_drivers_answer_or_refuse(struct trial *trial)
{
    tfl_triangle triangle = (tfl_triangle)trial_form(trial, 2);
    tfl_op op = (tfl_op)trial_form(trial, 3);
    int64_t n = trial_size(trial) + 2;
    struct dense values = random_definite(trial, n), rhs = trial_random(trial, n, 2);
    struct operand *a = trial_operand(trial, values), *b = trial_operand(trial, rhs);
    struct operand *factor = trial_operand(trial, dense_filled(n, n, NAN));
    struct operand *x = trial_operand(trial, dense_filled(n, 2, NAN));

    expect_ok(trial, tfl_factor_spd(trial->queue, triangle, a->matrix, factor->matrix, NULL), "L");
    expect_factor_of(trial, values, triangle, trial_output(trial, factor));
    expect_ok(trial, tfl_solve_spd(trial->queue, op, a->matrix, b->matrix, x->matrix, NULL), "X");
    expect_product(trial, dense_op(op, values), trial_output(trial, x), rhs, "op(A) X = B");
    expect_unchanged(trial, a, "A");

    int64_t row = 1 + random_index(&trial->random, n - 1);
    *dense_at(values, random_index(&trial->random, row), row) = 3;
    tfl_matrix *lopsided = trial_operand(trial, values)->matrix;
    expect_status(trial, tfl_solve_spd(trial->queue, op, lopsided, b->matrix, x->matrix, NULL),
                  TFL_BAD_ARGUMENT, "an A that is not Hermitian");
    expect_message(trial, "entry in row", row);
}
