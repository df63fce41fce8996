/* The rounding errors of entries below the normal range of the matrix's precision. A tiny entry
 * beside larger ones is harmless, so the check needs the whole matrix. */
#ifndef TFL_DIST_IO_UNDERFLOW_H
#define TFL_DIST_IO_UNDERFLOW_H

#include "dist/matrix.h"

#include <pthread.h>
#include <stdlib.h>

struct tfl_underflow {
    int64_t rows, cols;
    double *losses; /* the largest in each row, then in each column; nullptr until there is one */
    pthread_mutex_t mutex;
};

static inline void tfl_underflow_free(struct tfl_underflow *underflow)
{
    free(underflow->losses);
}

#define TFL_AUTO_UNDERFLOW_FREE [[gnu::cleanup(tfl_underflow_free)]]

/* Frees the losses, and starts on a matrix of that size. */
void tfl_underflow_reset(struct tfl_underflow *underflow, int64_t rows, int64_t cols);
/* `loss` is the absolute rounding error of an element. Any rank or thread may record any element.
 */
[[gnu::cold]] tfl_status tfl_underflow_record(struct tfl_underflow *underflow, int64_t row,
                                              int64_t col, double loss);
/* Collective. Refuses a row or column that lost more than a rounding of its largest entry. */
tfl_status tfl_underflow_check(struct tfl_underflow *underflow, const struct tfl_grid *grid,
                               const struct tfl_array *array);

#endif
