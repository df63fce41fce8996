/* Properties of QR, of its update, and of least squares. */
#include "properties.h"
#include "support/unit.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static int64_t shorter_side(struct dense a)
{
    return a.rows < a.cols ? a.rows : a.cols;
}

/* Past one panel, but small enough for the reference's products. */
static int64_t any_size(struct trial *trial)
{
    enum { MOST = 150 };
    int64_t size = trial_size(trial);
    return size > MOST ? MOST + size % 40 : size;
}

static struct dense adjoint(struct dense a)
{
    return dense_op(TFL_CONJ_TRANS, a);
}

static struct dense upper(struct dense a)
{
    return dense_triangle(a, TFL_UPPER, TFL_NON_UNIT, 1, 0);
}

/* What a row's rotations may add up to, relative to a column's norm. */
static double rounding(const struct trial *trial, struct dense a)
{
    return 3 * sqrt((double)(a.rows + a.cols + 4)) *
           (type_is_single(trial->type) ? FLT_EPSILON : DBL_EPSILON);
}

static double column_norm(struct dense a, int64_t col)
{
    double norm = 0;
    for (int64_t i = 0; i < a.rows; i++)
        norm = hypot(norm, cabs(*dense_at(a, i, col)));
    return norm;
}

/* Divides each column by the norm of the model's, so that a small one counts as much as any. */
static struct dense relative_to(struct dense model, struct dense a)
{
    struct dense result = dense_corner(a, a.rows, a.cols);
    for (int64_t j = 0; j < a.cols; j++) {
        double norm = column_norm(model, j);
        for (int64_t i = 0; i < a.rows && norm > 0; i++)
            *dense_at(result, i, j) /= norm;
    }
    return result;
}

static void choose_order(struct trial *trial)
{
    static const char *const orders[] = {"auto", "adjacent", "flat", "tree"};
    expect_ok(trial, tfl_queue_set(trial->queue, "order", orders[trial_form(trial, 4)]), "--order");
}

void expect_qr_of(struct trial *trial, struct dense values)
{
    tfl_queue *queue = trial->queue;
    int64_t m = values.rows, inner = random_index(&trial->random, 2) ? m : shorter_side(values);
    tfl_matrix *a = trial_operand(trial, values)->matrix;
    struct operand *q = trial_operand(trial, dense_filled(m, inner, NAN));
    struct operand *r = trial_operand(trial, dense_filled(inner, values.cols, NAN));
    struct dense sides = trial_random(trial, m, random_index(&trial->random, 30));
    struct operand *b = trial_operand(trial, sides);
    tfl_qr *qr = NULL;
    expect_ok(trial, tfl_qr_factor(queue, a, &qr), "qr");
    expect_ok(trial, tfl_qr_form_q(queue, qr, q->matrix), "form Q");
    expect_ok(trial, tfl_qr_form_r(queue, qr, r->matrix), "form R");
    expect_ok(trial, tfl_qr_apply(queue, TFL_CONJ_TRANS, qr, b->matrix), "apply Q^H");

    double tolerance = rounding(trial, values);
    struct dense formed = trial_output(trial, q),
                 triangle = relative_to(values, trial_output(trial, r));
    expect_equal(trial, triangle, upper(triangle), "R below its diagonal");
    expect_within(trial, dense_product(formed, triangle), relative_to(values, values), tolerance,
                  "Q R = A");
    expect_within(trial, dense_product(adjoint(formed), formed), dense_identity(inner),
                  3 * tolerance, "Q^H Q = I");
    tolerance *= sqrt((double)m);
    expect_within(trial, dense_corner(trial_output(trial, b), inner, sides.cols),
                  dense_product(adjoint(formed), sides), tolerance, "Q^H B");
    expect_ok(trial, tfl_qr_apply(queue, TFL_NO_TRANS, qr, b->matrix), "apply Q");
    expect_within(trial, trial_output(trial, b), sides, tolerance, "Q Q^H B = B");
    tfl_qr_free(qr);
}

enum kind {
    DENSE,
    HESSENBERG,
    BANDED,
    SPARSE,
    GRADED_DOWN,
    GRADED_UP,
    GRADED_COLUMNS,
    HUGE_ENTRIES,
    TINY_ENTRIES,
    KINDS
};

static double weight_of(struct trial *trial, enum kind kind, struct dense a, int64_t i, int64_t j)
{
    bool single = type_is_single(trial->type);
    double largest = single ? FLT_MAX : DBL_MAX, span = sqrt(largest) / 16;
    switch (kind) {
    case HESSENBERG: return i <= j + 1;
    case BANDED: return i <= j + 3 && j <= i + 5;
    case SPARSE: return random_index(&trial->random, 8) == 0;
    case GRADED_DOWN: return pow(span, 1 - 2 * (double)i / (double)a.rows);
    case GRADED_UP: return pow(span, 2 * (double)i / (double)a.rows - 1);
    case GRADED_COLUMNS: return pow(span, 1.5 - 3 * (double)j / (double)a.cols);
    case HUGE_ENTRIES: return largest / 4 / sqrt((double)a.rows);
    case TINY_ENTRIES: return 64 * (single ? FLT_MIN : DBL_MIN);
    default: return 1;
    }
}

void qr_multiplies_back(struct trial *trial)
{
    choose_order(trial);
    enum kind kind = (enum kind)trial_form(trial, KINDS);
    int64_t rows = any_size(trial);
    struct dense values = trial_random(trial, rows, any_size(trial));
    for (int64_t j = 0; j < values.cols; j++)
        for (int64_t i = 0; i < rows; i++)
            *dense_at(values, i, j) *= weight_of(trial, kind, values, i, j);
    expect_qr_of(trial, dense_rounded(trial->type, values));
}

/* R has more columns than rows in some trials. The rows that it lacks then do not count. */
void added_rows_update_r(struct trial *trial)
{
    int64_t n = any_size(trial), cols = n + (int64_t)3 * trial_form(trial, 2);
    struct dense old =
        trial_form(trial, 3) < 2 ? upper(trial_random(trial, n, cols)) : dense_zeros(n, cols);
    struct dense added = trial_random(trial, any_size(trial), cols);
    struct operand *r = trial_operand(trial, old);
    expect_ok(trial, tfl_qr_add_rows(trial->queue, r->matrix, trial_operand(trial, added)->matrix),
              "add rows");
    struct dense updated = trial_output(trial, r);
    struct dense gram =
        dense_sum(dense_product(adjoint(old), old), dense_product(adjoint(added), added));
    expect_equal(trial, updated, upper(updated), "R below its diagonal");
    expect_within(trial, dense_product(adjoint(dense_corner(updated, n, n)), updated),
                  dense_corner(gram, n, cols), rounding(trial, added) * dense_max(gram), "R^H R");
}

/* A well-conditioned op(A) X = B, and its solution. */
struct problem {
    struct dense a, b, x, residual;
};

/* Takes out of each column of V what lies along the columns of a tall A, by descent. */
static struct dense orthogonal_part(struct dense a, struct dense v)
{
    struct dense transposed = adjoint(a);
    for (int step = 0; step < 120; step++)
        v = dense_sum(v, dense_scaled(-0.15, dense_product(a, dense_product(transposed, v))));
    return v;
}

static struct problem any_problem(struct trial *trial, tfl_op op)
{
    int64_t m = any_size(trial), n = any_size(trial), sides = random_index(&trial->random, 4);
    struct dense matrix = dense_dominant(&trial->random, trial->type, m, n);
    struct problem problem = {.a = dense_op(op, matrix), .residual = dense_zeros(m, sides)};
    problem.x = trial_random(trial, n, sides);
    if (m < n)
        problem.x = dense_product(adjoint(matrix), trial_random(trial, m, sides));
    if (m > n)
        problem.residual = orthogonal_part(matrix, trial_random(trial, m, sides));
    problem.b =
        dense_rounded(trial->type, dense_sum(dense_product(matrix, problem.x), problem.residual));
    return problem;
}

static double solution_tolerance(const struct trial *trial, struct problem problem)
{
    return 4 * rounding(trial, problem.a) * (1 + dense_max(problem.b) + dense_max(problem.x));
}

/* A and B are both given times `scale`, a power of two. */
static void expect_fit(struct trial *trial, tfl_op op, double scale)
{
    struct problem problem = any_problem(trial, op);
    int64_t steps = shorter_side(problem.a), height = problem.a.rows + problem.a.cols - steps;
    struct dense sides = dense_filled(height, problem.b.cols, NAN);
    for (int64_t j = 0; j < sides.cols; j++)
        for (int64_t i = 0; i < problem.b.rows; i++)
            *dense_at(sides, i, j) = scale * *dense_at(problem.b, i, j);
    struct operand *a = trial_operand(trial, dense_scaled(scale, problem.a)),
                   *b = trial_operand(trial, sides);
    expect_ok(trial, tfl_qr_solve(trial->queue, op, a->matrix, b->matrix), "qr_solve");

    double tolerance = solution_tolerance(trial, problem);
    struct dense result = trial_output(trial, b),
                 square =
                     dense_scaled(1 / scale, dense_corner(trial_output(trial, a), steps, steps));
    expect_within(trial, dense_corner(result, problem.x.rows, result.cols), problem.x, tolerance,
                  "X");
    for (int64_t j = 0; j < result.cols; j++) {
        memset(dense_at(result, 0, j), 0, (size_t)problem.x.rows * sizeof *result.values);
        expect(trial,
               fabs(column_norm(dense_scaled(1 / scale, result), j) -
                    column_norm(problem.residual, j)) <= tolerance,
               "the rows below X lack the residual's norm");
    }
    bool wide = problem.a.rows < problem.a.cols;
    struct dense r = upper(wide ? adjoint(square) : square),
                 tall = wide ? adjoint(problem.a) : problem.a;
    expect_within(trial, dense_product(adjoint(r), r), dense_product(adjoint(tall), tall),
                  8 * rounding(trial, tall), "R, as A is left with it");
}

void qr_solve_fits(struct trial *trial)
{
    tfl_op op = trial_form(trial, 2) ? TFL_CONJ_TRANS : TFL_NO_TRANS;
    choose_order(trial);
    expect_fit(trial, op, 1);
}

/* Without an order, a small problem has a kernel of its own, which must decline extreme entries. */
void qr_solve_fits_at_any_scale(struct trial *trial)
{
    tfl_op op = trial_form(trial, 2) ? TFL_CONJ_TRANS : TFL_NO_TRANS;
    const int singles[] = {0, 60, -60, 122, -110}, doubles[] = {0, 900, -900, 1018, -1000};
    int form = trial_form(trial, COUNT_OF(singles));
    expect_fit(trial, op, ldexp(1, type_is_single(trial->type) ? singles[form] : doubles[form]));
}

/* Very tall matrices have kernels of their own, which must handle zero rows, and must not use the
 * squares of rows whose weights span the type's range. The equations are consistent. */
void narrow_qr_solve_fits(struct trial *trial)
{
    bool is_least_norm = trial_form(trial, 2);
    const enum kind kinds[] = {DENSE, SPARSE, GRADED_UP, GRADED_DOWN, TINY_ENTRIES};
    enum kind kind = kinds[trial_form(trial, COUNT_OF(kinds))];
    int64_t n = random_between(&trial->random, 1, 9), m = random_between(&trial->random, 400, 900);
    struct dense tall = trial_random(trial, m, n);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < m; i++)
            *dense_at(tall, i, j) *= kind == GRADED_UP || kind == GRADED_DOWN
                                         ? (i < m / 2) == (kind == GRADED_UP) ? 1e-25 : 1
                                         : weight_of(trial, kind, tall, i, j);
    tall = dense_rounded(trial->type, tall);
    double scale = 1 / dense_max(tall);
    struct dense expected = trial_random(trial, n, 2), rhs = dense_zeros(m, 2);
    if (is_least_norm)
        expected = dense_product(dense_scaled(scale, tall), expected);
    struct dense product = dense_product(is_least_norm ? adjoint(tall) : tall, expected);
    for (int64_t j = 0; j < 2; j++)
        for (int64_t i = 0; i < product.rows; i++)
            *dense_at(rhs, i, j) = *dense_at(product, i, j);
    struct operand *b = trial_operand(trial, dense_rounded(trial->type, rhs));
    expect_ok(trial,
              tfl_qr_solve(trial->queue, is_least_norm ? TFL_CONJ_TRANS : TFL_NO_TRANS,
                           trial_operand(trial, tall)->matrix, b->matrix),
              "tfl_qr_solve");
    expect_within(trial, dense_corner(trial_output(trial, b), expected.rows, 2), expected,
                  rounding(trial, tall) * dense_max(expected), "X");
}

void qr_solve_refuses_a_zero_column(struct trial *trial)
{
    int64_t n = any_size(trial) + 1, m = n + any_size(trial);
    struct dense tall = trial_random(trial, m, n);
    memset(dense_at(tall, 0, random_index(&trial->random, n)), 0, (size_t)m * sizeof *tall.values);
    tfl_matrix *a = trial_operand(trial, tall)->matrix;
    tfl_matrix *b = trial_operand(trial, trial_random(trial, m, 1))->matrix;
    tfl_op op = trial_form(trial, 2) ? TFL_CONJ_TRANS : TFL_NO_TRANS;
    expect_ok(trial, tfl_qr_solve(trial->queue, op, a, b), "qr_solve");
    expect_status(trial, tfl_wait(trial->queue), TFL_SINGULAR, "the wait");
}

void lstsq_fits(struct trial *trial)
{
    tfl_op op = (tfl_op)trial_form(trial, 3);
    struct problem problem = any_problem(trial, op);
    double scale = ldexp(1, (trial_form(trial, 3) - 1) * (type_is_single(trial->type) ? 100 : 990));
    struct operand *a = trial_operand(trial, dense_scaled(scale, problem.a));
    struct operand *b = trial_operand(trial, dense_scaled(scale, problem.b));
    struct operand *x = trial_operand(trial, dense_filled(problem.x.rows, problem.x.cols, NAN));
    tfl_report report;
    expect_ok(trial, tfl_lstsq(trial->queue, op, a->matrix, b->matrix, x->matrix, &report),
              "lstsq");
    double tolerance = solution_tolerance(trial, problem), largest = 0;
    expect_within(trial, trial_output(trial, x), problem.x, tolerance, "X");
    for (int64_t j = 0; j < problem.b.cols; j++)
        largest = fmax(largest, column_norm(problem.residual, j));
    expect(trial, fabs(report.residual_norm / scale - largest) <= 4 * tolerance,
           "a residual norm of %g, not %g", report.residual_norm / scale, largest);
    expect_unchanged(trial, a, "A");
    expect_unchanged(trial, b, "B");
}

/* Column `line` of a tall matrix is zero, a repeat, or a rounded sum of earlier ones. */
void dependent_line_is_named(struct trial *trial)
{
    bool wide = trial_form(trial, 2), transposed = trial_form(trial, 2);
    int64_t n = any_size(trial) + 2, m = n + 1 + any_size(trial),
            line = random_between(&trial->random, 1, n - 1);
    struct dense tall = dense_dominant(&trial->random, trial->type, m, n);
    double first = (double)random_index(&trial->random, 2),
           previous = first * (double)random_index(&trial->random, 2) / 3;
    for (int64_t i = 0; i < m; i++)
        *dense_at(tall, i, line) =
            first * *dense_at(tall, i, 0) + previous * *dense_at(tall, i, line - 1);
    tfl_matrix *a = trial_operand(trial, wide ? adjoint(tall) : tall)->matrix;
    tfl_matrix *b =
        trial_operand(trial, trial_random(trial, wide == transposed ? m : n, 1))->matrix;
    tfl_matrix *x = trial_operand(trial, dense_zeros(wide == transposed ? n : m, 1))->matrix;
    expect_status(trial,
                  tfl_lstsq(trial->queue, transposed ? TFL_TRANS : TFL_NO_TRANS, a, b, x, NULL),
                  TFL_SINGULAR, "lstsq");
    char words[32];
    (void)snprintf(words, sizeof words, "%s %d ", wide ? "row" : "column", (int)line + 1);
    expect(trial, strstr(tfl_last_error(), words), "\"%s\" lacks \"%s\"", tfl_last_error(), words);
}

/* Rotates neighbouring rows from the bottom of each column up, and leaves the tangents behind. */
static void rotate_neighbours(struct dense a)
{
    for (int64_t col = 0; col < a.cols; col++) {
        for (int64_t row = a.rows - 1; row > col; row--) {
            double complex tangent = *dense_at(a, row, col) / *dense_at(a, row - 1, col);
            double cosine = 1 / hypot(1, cabs(tangent));
            for (int64_t j = col; j < a.cols; j++) {
                double complex above = *dense_at(a, row - 1, j), below = *dense_at(a, row, j);
                *dense_at(a, row - 1, j) = cosine * (above + conj(tangent) * below);
                *dense_at(a, row, j) = cosine * (below - tangent * above);
            }
            *dense_at(a, row, col) = tangent;
        }
    }
}

/* A rotation from a small pair is ill-determined, so this works in double precision. */
void adjacent_order_is_the_plain_loop(struct trial *trial)
{
    trial->type = type_is_complex(trial->type) ? TFL_Z : TFL_D;
    expect_ok(trial, tfl_queue_configure(trial->queue, "--order adjacent --tile 1"), "options");
    int64_t rows = any_size(trial) % 17;
    struct dense expected = trial_random(trial, rows, any_size(trial) % 17);
    struct operand *a = trial_operand(trial, expected);
    tfl_qr *qr = NULL;
    expect_ok(trial, tfl_qr_factor(trial->queue, a->matrix, &qr), "qr");
    struct dense stored = trial_output(trial, a);
    tfl_qr_free(qr);
    rotate_neighbours(expected);
    for (int64_t i = 0; i < rows * expected.cols; i++)
        expect(trial,
               cabs(stored.values[i] - expected.values[i]) <=
                   1e-10 * (1 + pow(cabs(expected.values[i]), 2)),
               "element %d differs", (int)i);
}
