/* On the queue of a simulation, matrices have no elements. The checked drivers then submit the
 * graphs that they would for a typical well-conditioned random matrix:
 *   - An element iterator yields no chunk, and reports the bytes as serial work. So no entry is NaN
 *     or asymmetric, no pivot is zero, there is no pivot growth, and every check passes.
 *   - Each row and column has a maximum and a sum of TFL_TYPICAL_NORM, so nothing is equilibrated.
 *   - The norm estimator stops after its minimum of two iterations, with TFL_TYPICAL_NORM.
 *   - Refinement takes tfl_get_typical_mixed_steps with single-precision factors, and else none.
 */
#ifndef TFL_ALGORITHMS_CHECKED_TYPICAL_H
#define TFL_ALGORITHMS_CHECKED_TYPICAL_H

#include "dist/matrix.h"

constexpr double TFL_TYPICAL_NORM = 1;

/* The median for orders from 1000 to 4500. A random definite matrix is diagonally dominant. */
static inline int tfl_get_typical_mixed_steps(bool is_definite)
{
    return is_definite ? 2 : 3;
}

/* Overwrites `norms`, which are computed from `matrix`, if that has no elements. */
static inline void tfl_assume_typical_norms(const tfl_matrix *matrix, double *norms, int64_t count)
{
    for (int64_t i = tfl_matrix_has_data(matrix) ? count : 0; i < count; i++)
        norms[i] = TFL_TYPICAL_NORM;
}

#endif
