/* Residuals in doubled precision, for systems that are too ill-conditioned for ordinary ones. */
#ifndef TFL_ALGORITHMS_CHECKED_EXTENDED_RESIDUAL_H
#define TFL_ALGORITHMS_CHECKED_EXTENDED_RESIDUAL_H

#include "algorithms/checks.h"

/* A replicated vector. For a real A, `im` is not accessed. */
struct tfl_vector {
    double *re, *im;
};

/* op(diag(row_scales) A diag(col_scales)) x + r = alpha b, for that part of A. The scales are
 * powers of two. They and `r.re` may be nullptr. */
struct tfl_vector_equation {
    tfl_queue *queue; /* whose tasks read A; with nullptr, the calling thread does */
    tfl_matrix *a;
    enum tfl_part part;
    tfl_op op;
    const double *row_scales, *col_scales;
    tfl_scalar alpha;
    struct tfl_vector b, x, r;
    int64_t stride; /* between the entries of those vectors, and of the residual */
};

/* Computes the right side minus the left in at least twice A's precision, and rounds it to double.
 * Unless it is nullptr, `errors` gets a bound on each entry's error before that rounding, apart
 * from underflow; it is 0 where every operation was exact. Collective. */
tfl_status tfl_compute_extended_residual(const struct tfl_vector_equation *equation,
                                         struct tfl_vector residual, double *errors);

#endif
