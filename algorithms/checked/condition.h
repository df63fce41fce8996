/* The 1-norm estimator behind every condition number and error bound, like LAPACK's ?lacn2. */
#ifndef TFL_ALGORITHMS_CHECKED_CONDITION_H
#define TFL_ALGORITHMS_CHECKED_CONDITION_H

#include "tileflow.h"

constexpr int TFL_MAX_ESTIMATOR_COLS = 2; /* of the `x` below */

/* An n x n matrix M that is known only by its products: usually an inverse, applied by a solve. */
struct tfl_linear_operator {
    tfl_queue *queue;
    tfl_type type;
    int64_t n;
    /* Overwrites the n-row matrix `x` with op(M) x. `op` is TFL_NO_TRANS or TFL_CONJ_TRANS. It may
     * return with work queued. */
    tfl_status (*apply)(const void *context, tfl_op op, tfl_matrix *x);
    const void *context;
};

/* Stores a lower bound on the 1-norm of op(M) in `norm`; infinity if a product is not finite.
 * TFL_CONJ_TRANS gives the infinity norm of M. Collective and deterministic. */
tfl_status tfl_estimate_norm(const struct tfl_linear_operator *matrix, tfl_op op, double *norm);
/* The same, usually from three products: it takes the first gradient at the signs of the start
 * vectors, and stops sooner. */
tfl_status tfl_estimate_norm_roughly(const struct tfl_linear_operator *matrix, tfl_op op,
                                     double *norm);

#endif
