/* Solves A x = b on arrays of the caller's. With tileflow installed:
 *
 *     cc solve.c $(pkg-config --cflags --libs tileflow) -lm -o solve
 */
#include <tileflow.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 500 };

/* Overwrites the column-major `a` with its factors, and `b` with the solution. */
static tfl_status solve(tfl_queue *queue, int64_t n, double *a, double *b)
{
    tfl_matrix *matrix = NULL;
    tfl_matrix *rhs = NULL;
    tfl_pivots *pivots = NULL;
    tfl_status status = tfl_matrix_wrap(queue, TFL_D, n, n, a, n, &matrix);
    if (status == TFL_OK)
        status = tfl_matrix_wrap(queue, TFL_D, n, 1, b, n, &rhs);
    if (status == TFL_OK)
        status = tfl_pivots_create(n, &pivots);

    /* Both calls only queue their tasks, so the solve can start before the LU has ended. */
    if (status == TFL_OK)
        status = tfl_lu(queue, matrix, pivots);
    if (status == TFL_OK)
        status = tfl_lu_solve(queue, TFL_NO_TRANS, matrix, pivots, rhs);
    if (status == TFL_OK)
        status = tfl_wait(queue);

    tfl_pivots_free(pivots);
    tfl_matrix_free(rhs);
    tfl_matrix_free(matrix);
    return status;
}

int main(void)
{
    /* b holds the row sums of A, so the solution is all ones. */
    static double a[N * N];
    static double b[N];
    for (int col = 0; col < N; col++) {
        for (int row = 0; row < N; row++) {
            a[row + col * N] = 1 / (row - col + 0.5);
            b[row] += a[row + col * N];
        }
    }

    tfl_queue *queue = NULL;
    tfl_status status = tfl_queue_create(&queue);
    if (status == TFL_OK)
        status = solve(queue, N, a, b);
    tfl_queue_free(queue);
    if (status != TFL_OK) {
        (void)fprintf(stderr, "%s: %s\n", tfl_status_text(status), tfl_last_error());
        return EXIT_FAILURE;
    }

    double squares = 0;
    for (int row = 0; row < N; row++)
        squares += (b[row] - 1) * (b[row] - 1);
    double error = sqrt(squares / N);
    printf("solved %d equations with an error of %.1e\n", N, error);
    return error < 1e-10 ? EXIT_SUCCESS : EXIT_FAILURE;
}
