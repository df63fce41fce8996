/* Least squares with a QR in single precision, for a problem in double. */
#ifndef TFL_ALGORITHMS_CHECKED_LSTSQ_MIXED_H
#define TFL_ALGORITHMS_CHECKED_LSTSQ_MIXED_H

#include "tileflow.h"

/* For an m x n matrix with m >= n. */
bool tfl_should_use_mixed_lstsq(const tfl_queue *queue, tfl_type type, int64_t m, int64_t n,
                                int64_t nrhs);
/* Minimizes |B - T X|, for columns of T and B that are scaled to a largest entry near 1. Stores the
 * norms of T's columns in `norms`, and sets the report's reciprocal_condition and refinement_steps.
 * TFL_CHECK_FAILED if T is too ill-conditioned for single precision, or refinement stalls. */
tfl_status tfl_solve_mixed_lstsq(tfl_queue *queue, tfl_matrix *tall, tfl_matrix *b, tfl_matrix *x,
                                 double *norms, tfl_report *report);

#endif
