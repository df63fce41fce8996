/* Products of a TFL_D or TFL_Z matrix with vectors of which every rank has a copy. A complex
 * vector interleaves its real and imaginary parts. */
#ifndef TFL_ALGORITHMS_CHECKED_REPLICATED_H
#define TFL_ALGORITHMS_CHECKED_REPLICATED_H

#include "dist/matrix.h"

static inline int64_t tfl_get_global_index(const struct tfl_axis *axis, int64_t local)
{
    return axis->proc_count == 1 ? local : tfl_axis_global(axis, axis->my_coord, local);
}

/* The number of doubles in an element. */
static inline int tfl_count_parts(const tfl_matrix *matrix)
{
    return tfl_is_complex(tfl_matrix_type(matrix)) ? 2 : 1;
}

/* Copy between a vector and column `index` of op(matrix), without conjugation. */
void tfl_gather_vector(tfl_matrix *matrix, tfl_op op, int64_t index, double *vector);
void tfl_scatter_vector(tfl_matrix *matrix, int64_t index, const double *vector);

/* In these, `op` is TFL_NO_TRANS or TFL_CONJ_TRANS. */

/* y = op(A) x */
tfl_status tfl_multiply_vector(tfl_queue *queue, tfl_matrix *a, tfl_op op, const double *x,
                               double *y);
/* y = |op(A)| |x|, where a complex entry is a real 2 x 2 block. */
tfl_status tfl_multiply_magnitudes(tfl_queue *queue, tfl_matrix *a, tfl_op op, const double *x,
                                   double *y);

#endif
