/* Each half of the ranks solves a system of its own, on a communicator of its own.
 *
 *     mpicc communicator.c $(pkg-config --cflags --libs tileflow) -lm -o communicator
 *     mpirun -np 4 ./communicator
 */
#include <tileflow_mpi.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* MPI_Abort is the simplest way out for an example. Every rank of a queue gets the same status. */
static void check(tfl_status status)
{
    if (status == TFL_OK)
        return;
    (void)fprintf(stderr, "%s: %s\n", tfl_status_text(status), tfl_last_error());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

/* A rank fills only the elements that it owns. */
static void fill(tfl_matrix *matrix)
{
    double *local = tfl_matrix_data(matrix);
    for (int64_t col = 0; col < tfl_matrix_local_cols(matrix); col++) {
        for (int64_t row = 0; row < tfl_matrix_local_rows(matrix); row++) {
            int64_t offset =
                tfl_matrix_global_row(matrix, row) - tfl_matrix_global_col(matrix, col);
            local[row + col * tfl_matrix_ld(matrix)] = 1 / ((double)offset + 0.5);
        }
    }
}

/* B is A's first column, so X must be the first unit vector. Returns this rank's squared error. */
static double solve(MPI_Comm team, int64_t n)
{
    tfl_queue *queue = NULL;
    tfl_matrix *a = NULL;
    tfl_matrix *b = NULL;
    tfl_matrix *x = NULL;
    check(tfl_queue_create_mpi(team, &queue));
    check(tfl_matrix_create(queue, TFL_D, n, n, &a));
    check(tfl_matrix_create(queue, TFL_D, n, 1, &b));
    check(tfl_matrix_create(queue, TFL_D, n, 1, &x));
    fill(a);
    fill(b);
    check(tfl_solve(queue, TFL_NO_TRANS, a, b, x, NULL));

    double squares = 0;
    const double *local = tfl_matrix_data(x);
    for (int64_t row = 0; row < tfl_matrix_local_rows(x) * tfl_matrix_local_cols(x); row++)
        squares += pow(local[row] - (tfl_matrix_global_row(x, row) == 0), 2);
    tfl_matrix_free(x);
    tfl_matrix_free(b);
    tfl_matrix_free(a);
    tfl_queue_free(queue);
    return squares;
}

int main(int argc, char **argv)
{
    int provided = 0;
    int rank = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm team;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &team);

    int n = 300 + 100 * (rank % 2);
    double squares = solve(team, n);
    MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_DOUBLE, MPI_SUM, team);
    if (rank < 2)
        printf("team %d solved %d equations with an error of %.1e\n", rank, n, sqrt(squares));
    MPI_Comm_free(&team);
    MPI_Finalize();
    return sqrt(squares) < 1e-10 ? EXIT_SUCCESS : EXIT_FAILURE;
}
