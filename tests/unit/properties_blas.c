/* Properties of copy, GEMM and TRSM. What an operation must not read is NaN. */
#include "properties.h"

#include <math.h>

void copy_is_exact(struct trial *trial)
{
    tfl_op op = (tfl_op)trial_form(trial, 3);
    tfl_type target = (tfl_type)trial_form(trial, 4);
    int64_t rows = trial_size(trial);
    struct dense values = trial_random(trial, rows, trial_size(trial));
    struct dense expected = dense_rounded(target, dense_op(op, values));
    struct operand *a = trial_operand(trial, values);
    struct operand *b =
        trial_operand_of_type(trial, target, dense_filled(expected.rows, expected.cols, NAN));

    tfl_status status = tfl_copy(trial->queue, op, a->matrix, b->matrix);
    if (type_is_complex(trial->type) && !type_is_complex(target)) {
        expect_status(trial, status, TFL_BAD_ARGUMENT, "copy from complex to real");
        expect_unchanged(trial, b, "B");
    } else if (expect_ok(trial, status, "copy")) {
        expect_equal(trial, trial_output(trial, b), expected, "B = op(A)");
    }
    expect_unchanged(trial, a, "A");
}

/* An operand whose op() is `values`, or all NaN if its scale of 0 says that it is not read. */
static struct operand *scaled_operand(struct trial *trial, double complex scale, tfl_op op,
                                      struct dense values)
{
    struct dense seen = scale == 0 ? dense_filled(values.rows, values.cols, NAN) : values;
    return trial_operand(trial, dense_op(op, seen));
}

void gemm_matches_reference(struct trial *trial)
{
    tfl_op op_a = (tfl_op)trial_form(trial, 3);
    tfl_op op_b = (tfl_op)trial_form(trial, 3);
    int64_t m = trial_size(trial);
    int64_t n = trial_size(trial);
    int64_t k = trial_size(trial);
    double complex alpha = trial_scalar(trial);
    double complex beta = trial_scalar(trial);
    struct dense left = trial_random(trial, m, k);
    struct dense right = trial_random(trial, k, n);
    struct dense addend = trial_random(trial, m, n);
    struct operand *a = scaled_operand(trial, alpha, op_a, left);
    struct operand *b = scaled_operand(trial, alpha, op_b, right);
    struct operand *c = scaled_operand(trial, beta, TFL_NO_TRANS, addend);

    expect_ok(trial,
              tfl_gemm(trial->queue, op_a, op_b, as_scalar(alpha), a->matrix, b->matrix,
                       as_scalar(beta), c->matrix),
              "gemm");
    left = dense_scaled(alpha, left);
    addend = dense_scaled(beta, addend);
    expect_within(trial, trial_output(trial, c), dense_sum(dense_product(left, right), addend),
                  dense_tolerance(trial->type, left, right, addend), "C = alpha A B + beta C");
    expect_unchanged(trial, a, "A");
    expect_unchanged(trial, b, "B");
}

void trsm_solves(struct trial *trial)
{
    tfl_side side = (tfl_side)trial_form(trial, 2);
    tfl_triangle triangle = (tfl_triangle)trial_form(trial, 2);
    tfl_op op = (tfl_op)trial_form(trial, 3);
    tfl_diagonal diagonal = (tfl_diagonal)trial_form(trial, 2);
    int64_t m = trial_size(trial);
    int64_t n = trial_size(trial);
    int64_t order = side == TFL_LEFT ? m : n;
    double complex alpha = trial_scalar(trial);
    struct dense square = dense_dominant(&trial->random, trial->type, order, order);
    struct dense rhs = trial_random(trial, m, n);
    struct operand *a = scaled_operand(trial, alpha, TFL_NO_TRANS,
                                       dense_triangle(square, triangle, diagonal, NAN, NAN));
    struct operand *b = scaled_operand(trial, alpha, TFL_NO_TRANS, rhs);

    expect_ok(trial,
              tfl_trsm(trial->queue, side, triangle, op, diagonal, as_scalar(alpha), a->matrix,
                       b->matrix),
              "trsm");
    struct dense x = trial_output(trial, b);
    struct dense system = dense_op(op, dense_triangle(square, triangle, diagonal, 1, 0));
    if (side == TFL_LEFT)
        expect_product(trial, system, x, dense_scaled(alpha, rhs), "op(A) X = alpha B");
    else
        expect_product(trial, x, system, dense_scaled(alpha, rhs), "X op(A) = alpha B");
    expect_unchanged(trial, a, "A");
}
