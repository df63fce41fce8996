/* Inputs that have broken other libraries, on every kernel set, inline and as graphs. */
#include "properties.h"
#include "support/sweep.h"
#include "support/unit.h"

#include <float.h>
#include <math.h>
#include <sys/mman.h>

static const tfl_scalar zero = {0, 0};
static const tfl_scalar one = {1, 0};

static struct operand *operand_by_rows(struct trial *trial, int64_t rows, int64_t cols,
                                       const double complex *values)
{
    return trial_operand(trial, dense_by_rows(rows, cols, values));
}

static void tiny_pivot(struct trial *trial)
{
    double tiny = type_is_single(trial->type) ? 1e-40 : 1e-310;
    struct operand *a = operand_by_rows(trial, 2, 2, (double complex[]){0, tiny, tiny, 0});
    struct operand *b = trial_operand(trial, dense_filled(2, 1, tiny));
    tfl_pivots *pivots = expect_lu_of(trial, a);
    expect(trial, tfl_pivots_get(pivots, 0) == 1, "the rows were not swapped");
    expect_ok(trial, tfl_lu_solve(trial->queue, TFL_NO_TRANS, a->matrix, pivots, b->matrix),
              "solve");
    expect_equal(trial, trial_output(trial, b), dense_filled(2, 1, 1), "x = (1, 1)");
}

/* For real types, a negative pivot. */
static void pivot_without_positive_real_part(struct trial *trial)
{
    double complex pivot = type_is_complex(trial->type) ? I : -1;
    struct operand *a = operand_by_rows(trial, 2, 2, (double complex[]){0, 1, pivot, 0});
    expect(trial, tfl_pivots_first_zero(expect_lu_of(trial, a)) == -1, "taken for singular");
}

static void tied_pivots_take_the_first_row(struct trial *trial)
{
    int64_t rows = trial_size(trial) + 2;
    int64_t first = random_index(&trial->random, rows - 1);
    struct dense column = dense_filled(rows, 1, 0.5);
    for (int64_t i = first; i < rows; i++)
        column.values[i] = i % 2 ? 1 : -1;
    tfl_pivots *pivots = expect_lu_of(trial, trial_operand(trial, column));
    expect(trial, tfl_pivots_get(pivots, 0) == first, "a later row won the tie");
}

static void nan_in_pivot_search(struct trial *trial)
{
    int64_t n = trial_form(trial, 2) ? trial_size(trial) : 8;
    struct operand *a = trial_operand(trial, dense_filled(n, n, NAN));
    tfl_pivots *pivots = trial_pivots(trial, n);
    expect_ok(trial, tfl_lu(trial->queue, a->matrix, pivots), "lu");
    for (int64_t step = 0; step < n; step++) {
        int64_t row = tfl_pivots_get(pivots, step);
        expect(trial, step <= row && row < n, "a pivot is out of range");
    }
}

static void reciprocal_overflows(struct trial *trial)
{
    tfl_side side = (tfl_side)trial_form(trial, 2);
    tfl_triangle triangle = (tfl_triangle)trial_form(trial, 2);
    tfl_op op = (tfl_op)trial_form(trial, 3);
    struct dense identity = dense_identity(trial_size(trial) + 1);
    struct dense least =
        dense_scaled(type_is_single(trial->type) ? FLT_TRUE_MIN : DBL_TRUE_MIN, identity);
    struct operand *a = trial_operand(trial, least);
    struct operand *b = trial_operand(trial, least);
    expect_ok(trial,
              tfl_trsm(trial->queue, side, triangle, op, TFL_NON_UNIT, one, a->matrix, b->matrix),
              "trsm");
    expect_equal(trial, trial_output(trial, b), identity, "X = I");
}

/* X A^H = u B, where u is i for complex types and 1 for real ones. */
static void right_side_conjugate_transpose(struct trial *trial)
{
    double complex u = type_is_complex(trial->type) ? I : 1;
    struct operand *a = operand_by_rows(trial, 2, 2, (double complex[]){1, u, 0, 2});
    struct operand *b = operand_by_rows(trial, 1, 2, (double complex[]){2, 2 * u});
    expect_ok(trial,
              tfl_trsm(trial->queue, TFL_RIGHT, TFL_UPPER, TFL_CONJ_TRANS, TFL_NON_UNIT,
                       as_scalar(u), a->matrix, b->matrix),
              "trsm");
    expect_equal(trial, trial_output(trial, b), dense_by_rows(1, 2, (double complex[]){u, u * u}),
                 "X = [u u^2]");
}

/* Queues C = A times a matrix of ones, over a C of NaNs, and gives C. */
static struct dense times_ones(struct trial *trial, tfl_matrix *a, int64_t cols)
{
    struct operand *ones = trial_operand(trial, dense_filled(tfl_matrix_cols(a), cols, 1));
    struct operand *c = trial_operand(trial, dense_filled(tfl_matrix_rows(a), cols, NAN));
    expect_ok(
        trial,
        tfl_gemm(trial->queue, TFL_NO_TRANS, TFL_NO_TRANS, one, a, ones->matrix, zero, c->matrix),
        "gemm");
    return trial_output(trial, c);
}

static void beta_zero_does_not_read_c(struct trial *trial)
{
    int64_t n = trial_size(trial) + 1;
    int64_t depth = trial_form(trial, 2) ? 0 : trial_size(trial);
    struct operand *a = trial_operand(trial, dense_filled(n, depth, 1));
    expect_equal(trial, times_ones(trial, a->matrix, n), dense_filled(n, n, (double)depth),
                 "C = A B");
}

static void use_far_columns(struct trial *trial, void *array, int64_t ld)
{
    array_store(trial->type, dense_by_rows(2, 3, (double complex[]){1, 2, 3, 4, 5, 6}), array, ld);
    tfl_matrix *a = NULL;
    if (!expect_ok(trial, tfl_matrix_wrap(trial->queue, trial->type, 2, 3, array, ld, &a), "wrap"))
        return;
    expect_equal(trial, times_ones(trial, a, 1), dense_by_rows(2, 1, (double complex[]){6, 15}),
                 "A times ones");
    expect_ok(trial, tfl_lu(trial->queue, a, trial_pivots(trial, 2)), "lu");
    expect_equal(trial, array_values(trial->type, 2, 3, tfl_matrix_data(a), ld),
                 dense_by_rows(2, 3, (double complex[]){4, 5, 6, 0.25, 0.75, 1.5}), "the factors");
    tfl_matrix_free(a);
}

static void offsets_beyond_32_bits(struct trial *trial)
{
    const int64_t ld = INT64_C(1) << 30;
    size_t bytes = (size_t)(2 * ld + 2) * sizeof(double complex);
    void *array = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!expect(trial, array != MAP_FAILED, "cannot map %zu bytes lazily", bytes))
        return;
    use_far_columns(trial, array, ld);
    munmap(array, bytes);
}

static void holds(void **state)
{
    const struct sweep_row *row = *state;
    assert_true(sweep(row->property, SWEEP_INLINE, row->rounds));
    assert_true(sweep(row->property, SWEEP_GRAPH, row->rounds));
}

int main(void)
{
    static const struct sweep_row rows[] = {
        {"tiny pivot", tiny_pivot, 2},
        {"pivot without a positive real part", pivot_without_positive_real_part, 2},
        {"tied pivots", tied_pivots_take_the_first_row, 8},
        {"NaN in the pivot search", nan_in_pivot_search, 4},
        {"reciprocal overflows", reciprocal_overflows, 12},
        {"right side, conjugate transpose", right_side_conjugate_transpose, 2},
        {"beta = 0", beta_zero_does_not_read_c, 4},
        {"offsets beyond 32 bits", offsets_beyond_32_bits, 2},
    };
    struct CMUnitTest tests[COUNT_OF(rows)];
    for (int i = 0; i < COUNT_OF(rows); i++)
        tests[i] = table_test(rows[i].name, holds, &rows[i]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
