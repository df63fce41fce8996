/* LU for callers that verify their answer. */
#ifndef TFL_ALGORITHMS_LU_LU_H
#define TFL_ALGORITHMS_LU_LU_H

#include "tileflow.h"

/* tfl_lu, but the default rule becomes tournament pivoting where that is faster, so a multiplier
 * may exceed 1. The queue's has_chosen_tournament then says so, on every rank. */
tfl_status tfl_lu_with_fastest_pivoting(tfl_queue *queue, tfl_matrix *a, tfl_pivots *pivots);

#endif
