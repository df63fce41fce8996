/* A step of block elimination (elimination.h) when the rows of B are on several ranks. */
#ifndef TFL_ALGORITHMS_BLAS_DISTRIBUTED_ELIMINATION_H
#define TFL_ALGORITHMS_BLAS_DISTRIBUTED_ELIMINATION_H

#include "algorithms/blas/elimination.h"

/* The permutation as the next function needs it. On one process it is just the swaps. */
struct tfl_permutation tfl_plan_elimination_swaps(struct tfl_step step, const struct tfl_axis *rows,
                                                  struct tfl_pending_swaps swaps);
/* tfl_submit_laswp_trsm_gemm, collective over a process column. */
void tfl_eliminate_distributed(struct tfl_step step, enum tfl_priority priority,
                               struct tfl_elimination *e, struct tfl_range cols);
/* This rank's columns that are submitted from now on wait until `awaited` has been written. Has no
 * effect without swaps between ranks. */
void tfl_delay_elimination(struct tfl_step step, const struct tfl_elimination *e,
                           struct tfl_view awaited);

#endif
