/* A plug-in that calls the BLAS and LAPACK, as a Python extension does. It is built for 32-bit and
 * for 64-bit integers. Each function returns whether the result is right. */
#include <stdint.h>

typedef INTEGER integer;

void dgesv_(const integer *n, const integer *nrhs, double *a, const integer *lda, integer *ipiv,
            double *b, const integer *ldb, integer *info);
void cblas_dgemm(int layout, int transa, int transb, integer m, integer n, integer k, double alpha,
                 const double *a, integer lda, const double *b, integer ldb, double beta, double *c,
                 integer ldc);

bool solve_system(void);
bool multiply_matrices(void);

constexpr int ORDER = 40;

/* A is twice the reversal permutation, so step j of the first half swaps in row ORDER - 1 - j. */
bool solve_system(void)
{
    double a[ORDER * ORDER] = {}, b[ORDER];
    integer ipiv[ORDER], info = -1, n = ORDER;
    for (int i = 0; i < ORDER; i++) {
        a[i + (ORDER - 1 - i) * ORDER] = 2;
        b[i] = 2 * (ORDER - 1 - i);
        ipiv[i] = -1;
    }
    dgesv_(&n, &(integer){1}, a, &n, ipiv, b, &n, &info);
    bool is_correct = info == 0;
    for (int i = 0; i < ORDER; i++)
        is_correct &= b[i] == i && ipiv[i] == (i < ORDER / 2 ? ORDER - i : i + 1);
    return is_correct;
}

bool multiply_matrices(void)
{
    constexpr int row_major = 101;
    constexpr int no_transpose = 111;
    /* A single row may have any leading dimension. This one needs all bits of the integer. */
    constexpr integer lda = (integer)1 << (8 * sizeof(integer) - 2);
    double c[] = {1, 1};
    cblas_dgemm(row_major, no_transpose, no_transpose, 1, 2, 2, 2, (double[]){1, 2}, lda,
                (double[]){3, 4, 5, 6}, 2, 3, c, 2);
    return c[0] == 29 && c[1] == 35;
}
