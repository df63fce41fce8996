/* The product of a single-precision matrix and a vector, in double precision. */
#ifndef TFL_ALGORITHMS_CHECKED_WIDENED_PRODUCT_H
#define TFL_ALGORITHMS_CHECKED_WIDENED_PRODUCT_H

#include "algorithms/checked/extended_residual.h"

/* y = -op(diag(row_scales) A diag(col_scales)) x, with this rank's elements of A only. `col_scales`
 * has global indices, or is nullptr for ones. The other vectors have local indices. */
struct tfl_widened_product {
    tfl_matrix *a;
    tfl_op op;
    const double *row_scales, *col_scales;
    struct tfl_vector x, y;
};

/* Collective. y is zero on entry. */
tfl_status tfl_compute_widened_product(tfl_queue *queue, const struct tfl_widened_product *product);

#endif
