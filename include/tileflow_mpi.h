/* tileflow across MPI ranks. docs/distributions.md is the guide to this header.
 *
 * With a queue from tfl_queue_create_mpi, the calls of tileflow.h work on matrices that are spread
 * over its ranks. Creating a matrix, each operation, tfl_wait and freeing are then collective, and
 * give every rank the same status. */
#ifndef TILEFLOW_MPI_H
#define TILEFLOW_MPI_H

#include "tileflow.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Works on a duplicate of the communicator. If the program has not started MPI, this starts it,
 * and ends it at exit. The calling thread makes every MPI call. */
TFL_API tfl_status tfl_queue_create_mpi(MPI_Comm comm, tfl_queue **queue);
/* These give 0 and 1 for a queue without a communicator. */
TFL_API int tfl_queue_rank(const tfl_queue *queue);
TFL_API int tfl_queue_ranks(const tfl_queue *queue);

/* Who owns which element. Rank r stands at row r / grid_cols and column r % grid_cols of the grid,
 * and keeps its elements in one column-major array, as in ScaLAPACK. */
typedef struct {
    int grid_rows, grid_cols;     /* their product is the number of ranks */
    int64_t row_block, col_block; /* dealt in turn; 1 is the pure cyclic layout */
    int first_row, first_col;     /* the place in the grid that owns element (0, 0) */
    /* If not NULL, the rest is ignored: rank r owns all of rows row_offsets[r] to
     * row_offsets[r + 1] - 1. They run from 0 to the number of rows, and are copied. */
    const int64_t *row_offsets;
} tfl_layout;

/* As tfl_matrix_create and tfl_matrix_wrap, which take the layout from the queue's options.
 * `rows` and `cols` are global; `data` and `ld` are this rank's. */
TFL_API tfl_status tfl_matrix_create_in(tfl_queue *queue, const tfl_layout *layout, tfl_type type,
                                        int64_t rows, int64_t cols, tfl_matrix **matrix);
TFL_API tfl_status tfl_matrix_wrap_in(tfl_queue *queue, const tfl_layout *layout, tfl_type type,
                                      int64_t rows, int64_t cols, void *data, int64_t ld,
                                      tfl_matrix **matrix);

/* For handles that are made for one operation. Until the queue's next other collective call,
 * tfl_matrix_wrap, tfl_matrix_wrap_in and tfl_matrix_part send no message, and return this rank's
 * status only. Make that next call even after a failure, with the NULL handle: it compares the
 * handles, and gives every rank the first failure. All ranks call this, but it sends no message. */
TFL_API void tfl_defer_handle_checks(tfl_queue *queue);

/* The size of this rank's array, and the global index of one of its rows or columns. */
TFL_API int64_t tfl_matrix_local_rows(const tfl_matrix *matrix);
TFL_API int64_t tfl_matrix_local_cols(const tfl_matrix *matrix);
TFL_API int64_t tfl_matrix_global_row(const tfl_matrix *matrix, int64_t local_row);
TFL_API int64_t tfl_matrix_global_col(const tfl_matrix *matrix, int64_t local_col);

#ifdef __cplusplus
}
#endif

#endif
