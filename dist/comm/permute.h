/* Row swaps in an array whose rows are spread over ranks. They become one permutation, and the rows
 * that go from one rank to another travel in one message. */
#ifndef TFL_DIST_COMM_PERMUTE_H
#define TFL_DIST_COMM_PERMUTE_H

#include "codelets/codelets.h"
#include "dist/matrix.h"

struct tfl_permutation {
    struct tfl_pending_swaps swaps;
    struct tfl_view exchange_plan;  /* the rows to send and receive, which a task computes */
    int64_t max_rows;               /* to send, and to receive */
    struct tfl_view pivot_row_plan; /* empty, except from tfl_plan_displaced_rows */
};

/* For arrays whose rows lie along that axis. */
struct tfl_permutation tfl_plan_permutation(struct tfl_step step, enum tfl_lifetime lifetime,
                                            const struct tfl_axis *rows,
                                            struct tfl_pending_swaps swaps);
void tfl_submit_distributed_laswp(struct tfl_step step, const struct tfl_permutation *permutation,
                                  const struct tfl_array *array);

/* For the swaps of one LU step, in two halves. tfl_submit_distributed_laswp then moves only the top
 * rows that the pivot rows displace, and leaves the top stale. */
struct tfl_permutation tfl_plan_displaced_rows(struct tfl_step step, const struct tfl_axis *rows,
                                               struct tfl_pending_swaps swaps);
/* The other half, which must be submitted first: process `root` gets the top rows of P A in the
 * contiguous `result`, which the others use as a buffer. Neither may be transposed or reused. */
void tfl_gather_pivot_rows(struct tfl_step step, const struct tfl_permutation *permutation,
                           const struct tfl_array *array, int root, struct tfl_view result);

#endif
