/* What Netlib's testers do not see of libtileflow_lapack. This program has no xerbla_. */
#include "compat/lapack/lapack_symbols.h"
#include "support/child.h"
#include "support/random.h"
#include "support/unit.h"

#include <complex.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

static const int zero = 0;
static const int one = 1;
static const int two = 2;

/* Runs a scenario in a process of its own, which must print one line that holds `words`. */
static int status_after_one_message(bool (*scenario)(void), const char *words)
{
    struct child child;
    child_start(&child, scenario);
    child_finish(&child);
    const char *line_end = strchr(child.output, '\n');
    if (!strstr(child.output, words) || !line_end || line_end[1] != '\0')
        fail_msg("expected one line with \"%s\", got \"%s\"", words, child.output);
    return child.status;
}

static void singular_gesv_leaves_b_alone(UNUSED void **state)
{
    double a[] = {1, 2, 2, 4};
    double b[] = {5, 7};
    int ipiv[2];
    int info;
    dgesv_(&two, &one, a, &two, ipiv, b, &two, &info);
    assert_int_equal(info, 2);
    assert_true(ipiv[0] == 2 && ipiv[1] == 2);
    assert_true(b[0] == 5 && b[1] == 7);

    /* The failure must not stick to the thread's queue. */
    double regular[] = {0, 1, 1, 0};
    dgesv_(&two, &one, regular, &two, ipiv, b, &two, &info);
    assert_int_equal(info, 0);
    assert_true(b[0] == 7 && b[1] == 5);
}

static void gesv_factors_without_right_hand_sides(UNUSED void **state)
{
    double a[] = {1, 2, 3, 4};
    int ipiv[2];
    int info;
    dgesv_(&two, &zero, a, &two, ipiv, NULL, &two, &info);
    assert_int_equal(info, 0);
    assert_true(a[0] == 2 && a[1] == 0.5 && a[2] == 4 && a[3] == 1);
}

/* The column's norm overflows, or its entries are subnormal. */
static void gels_fits_at_the_limits(UNUSED void **state)
{
    const int three = 3;
    const double sizes[] = {1.5e308, 3e-320};
    for (int i = 0; i < 2; i++) {
        double a[] = {sizes[i], sizes[i], 0}, b[] = {sizes[i], 0, 0}, work[2];
        int info;
        dgels_("N", &three, &one, &one, a, &three, b, &three, work, &two, &info);
        assert_true(info == 0 && fabs(b[0] - 0.5) < 1e-15);
        assert_true(fabs(hypot(b[1], b[2]) / sizes[i] - sqrt(0.5)) < 1e-3);
    }
}

static void gels_keeps_the_conventions(UNUSED void **state)
{
    const int four = 4, query = -1;
    double zeros[4] = {0}, singular[] = {1, 1, 0, 0}, b[] = {5, 7}, work[4];
    int info;
    dgels_("T", &two, &two, &one, NULL, &two, NULL, &two, work, &query, &info);
    assert_true(info == 0 && work[0] == 4);
    dgels_("N", &two, &two, &one, zeros, &two, b, &two, work, &four, &info);
    assert_true(info == 0 && b[0] == 0 && b[1] == 0);
    dgels_("N", &two, &two, &one, singular, &two, b, &two, work, &four, &info);
    assert_int_equal(info, 2);
}

/* Solves op(A) X = B for two right-hand sides, where op(A) is row_count x 2 with a zero row 1.
 * `value` replaces element 1 of A or B. Returns INFO, and counts the NaNs in each column of X. */
static int solve_with_value(int row_count, bool transposed, bool in_a, double value,
                            int nan_counts[2])
{
    double *a = test_calloc(2 * (size_t)row_count, sizeof *a);
    double *b = test_calloc(2 * (size_t)row_count, sizeof *b), work[4];
    for (int i = 0; i < row_count; i++) {
        a[transposed ? 2 * i : i] = i != 1;
        a[transposed ? 2 * i + 1 : i + row_count] = i != 1 ? i : 0;
        b[i] = b[i + row_count] = i % 3;
    }
    *(in_a ? &a[transposed ? 3 : 1 + row_count] : &b[1]) = value;
    int m = transposed ? 2 : row_count, n = transposed ? row_count : 2, info;
    dgels_(transposed ? "T" : "N", &m, &n, &two, a, &m, b, &row_count, work, &(int){4}, &info);
    nan_counts[0] = !!isnan(b[0]) + !!isnan(b[1]);
    nan_counts[1] = !!isnan(b[row_count]) + !!isnan(b[row_count + 1]);
    test_free(a);
    test_free(b);
    return info;
}

/* The expected values are those of the reference LAPACK 3.11. */
static void gels_propagates_nan_and_infinity(UNUSED void **state)
{
    for (int form = 0; form < 4; form++) {
        int row_count = form / 2 ? 20000 : 5, nan_counts[2];
        bool transposed = form % 2;
        assert_int_equal(solve_with_value(row_count, transposed, false, NAN, nan_counts), 0);
        assert_true(nan_counts[0] == 2 && nan_counts[1] == 0);
        assert_int_equal(solve_with_value(row_count, transposed, false, INFINITY, nan_counts), 0);
        assert_true(nan_counts[0] == 2 && nan_counts[1] == 2);
        assert_int_equal(solve_with_value(row_count, transposed, true, NAN, nan_counts), 0);
        assert_true(nan_counts[0] == 2 && nan_counts[1] == 2);
        assert_int_equal(solve_with_value(row_count, transposed, true, INFINITY, nan_counts), 1);
    }
}

/* B = A (1, 2, 3) holds exactly. The tolerance is four times OpenBLAS's error on such data. */
static void gels_is_accurate_on_ten_million_rows(UNUSED void **state)
{
    const int m = 10'000'000, n = 3;
    float *a = calloc((size_t)m * (size_t)n, sizeof *a), *b = calloc((size_t)m, sizeof *b), work[6];
    assert_true(a && b);
    struct random random = {1};
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < m; i++) {
            a[i + j * m] = (float)random_index(&random, 1 << 16) / (1 << 16);
            b[i] += (float)(j + 1) * a[i + j * m];
        }
    }
    int info;
    sgels_("N", &m, &n, &one, a, &m, b, &m, work, &(int){6}, &info);
    assert_int_equal(info, 0);
    for (int j = 0; j < n; j++)
        assert_true(fabs(b[j] - (j + 1.0)) < 3 * 2.8e-6);
    free(a);
    free(b);
}

/* Runs `check` in a thread with a new queue for each kernel set that the CPU has. */
static void check_on_each_kernel_set(void *(*check)(void *passed))
{
    static const char *const options[] = {"--kernels baseline --workers 1",
                                          "--kernels avx2 --workers 1",
                                          "--kernels avx512 --workers 1"};
    for (int i = 0; i < COUNT_OF(options); i++) {
        tfl_queue *queue = nullptr;
        assert_int_equal(tfl_queue_create(&queue), TFL_OK);
        bool supported = tfl_queue_configure(queue, options[i]) == TFL_OK, passed = false;
        tfl_queue_free(queue);
        assert_true(supported || i > 0);
        if (!supported)
            continue;
        pthread_t thread;
        assert_int_equal(setenv("TILEFLOW_OPTIONS", options[i], 1), 0);
        assert_int_equal(pthread_create(&thread, nullptr, check, &passed), 0);
        assert_int_equal(pthread_join(thread, nullptr), 0);
        assert_int_equal(unsetenv("TILEFLOW_OPTIONS"), 0);
        if (!passed)
            fail_msg("failed with %s", options[i]);
    }
}

static void *check_exception_flags(void *passed)
{
    const int n = 200, lwork = 2 * n, count = n * n;
    static double complex z[200 * 201];
    static float complex c[200 * 201];
    static double d[200 * 201];
    static float s[200 * 201];
    double complex work[1];
    struct random random = {2};
    for (int i = 0; i < count + n; i++) {
        d[i] = s[i] = (float)random_index(&random, 100) - 50;
        z[i] = c[i] = s[i] + (float)random_index(&random, 9) * I;
    }
    int info[4];
    feclearexcept(FE_ALL_EXCEPT);
    sgels_("N", &n, &n, &one, s, &n, s + count, &n, work, &lwork, &info[0]);
    dgels_("N", &n, &n, &one, d, &n, d + count, &n, work, &lwork, &info[1]);
    cgels_("C", &n, &n, &one, c, &n, c + count, &n, work, &lwork, &info[2]);
    zgels_("N", &n, &n, &one, z, &n, z + count, &n, work, &lwork, &info[3]);
    *(bool *)passed = !fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) &&
                      (info[0] | info[1] | info[2] | info[3]) == 0;
    return nullptr;
}

static void gels_raises_no_exception_on_ordinary_data(UNUSED void **state)
{
    check_on_each_kernel_set(check_exception_flags);
}

/* Of the 209 singular matrices of the digits 1 to 9, the reference LAPACK finds no zero pivot in 4
 * in single precision, and in 6 in double. */
static void *check_singular_digit_matrices(void *passed)
{
    int singular_count = 0, missed[5] = {};
    for (int code = 0; code < 9 * 9 * 9 * 9; code++) {
        int digits[] = {code % 9 + 1, code / 9 % 9 + 1, code / 81 % 9 + 1, code / 729 + 1};
        if (digits[0] * digits[3] != digits[1] * digits[2])
            continue;
        float s[4];
        float complex c[4];
        double d[4], system[4];
        double complex z[4];
        for (int i = 0; i < 4; i++)
            z[i] = d[i] = system[i] = crealf(c[i] = s[i] = (float)digits[i]);
        int ipiv[2], info[5];
        sgetrf_(&two, &two, s, &two, ipiv, &info[0]);
        cgetrf_(&two, &two, c, &two, ipiv, &info[1]);
        dgetrf_(&two, &two, d, &two, ipiv, &info[2]);
        zgetrf_(&two, &two, z, &two, ipiv, &info[3]);
        dgesv_(&two, &one, system, &two, ipiv, (double[]){1, 2}, &two, &info[4]);
        singular_count++;
        for (int i = 0; i < 5; i++)
            missed[i] += info[i] != 2;
    }
    *(bool *)passed = singular_count == 209 && missed[0] <= 4 && missed[1] <= 4 && missed[2] <= 6 &&
                      missed[3] <= 6 && missed[4] <= 6;
    return nullptr;
}

static void getrf_finds_zero_pivots_at_order_two(UNUSED void **state)
{
    check_on_each_kernel_set(check_singular_digit_matrices);
}

static void getri_answers_a_workspace_query(UNUSED void **state)
{
    const int n = 50;
    const int query = -1;
    float complex single = I;
    double real = 0;
    int info;
    cgetri_(&n, NULL, &n, NULL, &single, &query, &info);
    assert_true(info == 0 && single == 50);
    dgetri_(&zero, NULL, &one, NULL, &real, &query, &info);
    assert_true(info == 0 && real == 1);
}

static void getri_names_a_zero_on_the_diagonal(UNUSED void **state)
{
    double complex lu[] = {I, 2, 3, 0};
    double complex work[2];
    int info;
    zgetri_(&two, lu, &two, (int[]){1, 2}, work, &two, &info);
    assert_int_equal(info, 2);
    assert_true(lu[0] == I && lu[1] == 2 && lu[2] == 3 && lu[3] == 0);
}

static void gemm_with_zero_alpha_needs_no_operands(UNUSED void **state)
{
    float c[] = {1, 2};
    sgemm_("n", "t", &two, &one, &two, &(float){0}, NULL, &two, NULL, &one, &(float){3}, c, &two);
    assert_true(c[0] == 3 && c[1] == 6);
}

static bool passes_short_lda(void)
{
    int info;
    dgetrf_(&two, &two, NULL, &one, NULL, &info);
    return info == -4;
}

static bool passes_pivot_outside_matrix(void)
{
    double b[] = {5, 7};
    int info;
    dgetrs_("N", &two, &one, (double[]){1, 0, 0, 1}, &two, (int[]){3, 2}, b, &two, &info);
    return info == -6 && b[0] == 5 && b[1] == 7;
}

static void invalid_arguments_are_reported_without_xerbla(UNUSED void **state)
{
    assert_int_equal(status_after_one_message(passes_short_lda, "argument 4 of DGETRF"), 0);
    assert_int_equal(status_after_one_message(passes_pivot_outside_matrix, "argument 6 of DGETRS"),
                     0);
}

static void *find_first_pivot(void *pivot)
{
    int ipiv[2];
    int info;
    dgetrf_(&two, &two, (double[]){1, 2, 3, 4}, &two, ipiv, &info);
    *(int *)pivot = info == 0 ? ipiv[0] : 0;
    return NULL;
}

/* A new thread makes a new queue, and LeakSanitizer sees if its exit does not free it. */
static int first_pivot_with(const char *options)
{
    int pivot = 0;
    pthread_t thread;
    if (setenv("TILEFLOW_OPTIONS", options, 1) == 0 &&
        pthread_create(&thread, NULL, find_first_pivot, &pivot) == 0)
        pthread_join(thread, NULL);
    return pivot;
}

static bool sets_good_options(void)
{
    return first_pivot_with("--pivot none") == 1 && first_pivot_with("") == 2;
}

static bool sets_bad_options(void)
{
    return first_pivot_with("--pivot none --tile many") == 2 && first_pivot_with("--colour") == 2;
}

static void options_come_from_the_environment(UNUSED void **state)
{
    assert_true(passes_silently_in_child(sets_good_options));
    assert_int_equal(status_after_one_message(sets_bad_options, "TILEFLOW_OPTIONS"), 0);
}

/* The pivots alone need more memory than the process may have, so the matrix is never read. */
static bool runs_out_of_memory(void)
{
    const int n = 1 << 28;
    double matrix = 0;
    int info;
    if (setrlimit(RLIMIT_AS, &(struct rlimit){1 << 29, 1 << 29}) == 0)
        dgetrf_(&n, &n, &matrix, &n, NULL, &info);
    return false;
}

static void running_out_of_memory_is_loud(UNUSED void **state)
{
#ifdef __SANITIZE_ADDRESS__
    skip(); /* the sanitizer itself cannot live under the limit */
#endif
    int status = status_after_one_message(runs_out_of_memory, "cannot run dgetrf_: out of memory");
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(singular_gesv_leaves_b_alone),
        cmocka_unit_test(gesv_factors_without_right_hand_sides),
        cmocka_unit_test(gels_fits_at_the_limits),
        cmocka_unit_test(gels_keeps_the_conventions),
        cmocka_unit_test(gels_propagates_nan_and_infinity),
        cmocka_unit_test(gels_is_accurate_on_ten_million_rows),
        cmocka_unit_test(gels_raises_no_exception_on_ordinary_data),
        cmocka_unit_test(getrf_finds_zero_pivots_at_order_two),
        cmocka_unit_test(getri_answers_a_workspace_query),
        cmocka_unit_test(getri_names_a_zero_on_the_diagonal),
        cmocka_unit_test(gemm_with_zero_alpha_needs_no_operands),
        cmocka_unit_test(invalid_arguments_are_reported_without_xerbla),
        cmocka_unit_test(options_come_from_the_environment),
        cmocka_unit_test(running_out_of_memory_is_loud),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
