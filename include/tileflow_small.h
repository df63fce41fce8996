/* Small problems on plain column-major arrays, for bindings such as the LAPACK library. Handles and
 * a graph would cost an 8 x 8 call several times its arithmetic.
 *
 * Each returns true if it has done the work, on the calling thread. It returns false, and changes
 * nothing, if the problem is empty or not small, or the queue has options or work that the call of
 * tileflow.h must see to. Arguments are as in LAPACK, with pivots counted from 1, and must be
 * valid. */
#ifndef TILEFLOW_SMALL_H
#define TILEFLOW_SMALL_H

#include "tileflow.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    void *data;
    int rows, cols, ld; /* as stored */
} tfl_small_array;

TFL_API bool tfl_small_gemm(tfl_queue *queue, tfl_type type, tfl_op op_a, tfl_op op_b,
                            tfl_scalar alpha, const tfl_small_array *a, const tfl_small_array *b,
                            tfl_scalar beta, const tfl_small_array *c);
TFL_API bool tfl_small_trsm(tfl_queue *queue, tfl_type type, tfl_side side, tfl_triangle triangle,
                            tfl_op op, tfl_diagonal diagonal, tfl_scalar alpha,
                            const tfl_small_array *a, const tfl_small_array *b);
/* `first_zero` is counted from 1, and is 0 if no pivot was zero. */
TFL_API bool tfl_small_lu(tfl_queue *queue, tfl_type type, const tfl_small_array *a, int *pivots,
                          int *first_zero);
/* These two return false for a pivot that is out of range too. The second solves X A = I in place.
 */
TFL_API bool tfl_small_lu_solve(tfl_queue *queue, tfl_type type, tfl_op op,
                                const tfl_small_array *lu, const int *pivots,
                                const tfl_small_array *b);
TFL_API bool tfl_small_lu_inverse(tfl_queue *queue, tfl_type type, const tfl_small_array *lu,
                                  const int *pivots);
/* `indefinite` is the column whose pivot was not positive, from 1, or else 0. */
TFL_API bool tfl_small_cholesky(tfl_queue *queue, tfl_type type, tfl_triangle triangle,
                                const tfl_small_array *a, int *indefinite);
TFL_API bool tfl_small_cholesky_solve(tfl_queue *queue, tfl_type type, tfl_triangle triangle,
                                      const tfl_small_array *factor, const tfl_small_array *b);
/* As tfl_qr_solve. `singular` tells of a zero on R's diagonal. */
TFL_API bool tfl_small_least_squares(tfl_queue *queue, tfl_type type, tfl_op op,
                                     const tfl_small_array *a, const tfl_small_array *b,
                                     bool *singular);

#ifdef __cplusplus
}
#endif

#endif
