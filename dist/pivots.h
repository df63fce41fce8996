/* Pivots: every rank holds all of them. */
#ifndef TFL_DIST_PIVOTS_H
#define TFL_DIST_PIVOTS_H

#include "runtime/base/view.h"
#include "tileflow.h"

/* One column of int64_t, which tasks order like any other array. */
struct tfl_view tfl_pivots_view(tfl_pivots *pivots);
/* Local to this rank. Keeps the marks of zero pivots. */
tfl_status tfl_copy_pivots(tfl_pivots *source, tfl_pivots **copy);
/* Refuses pivots that are not those of a square matrix with that many rows. */
tfl_status tfl_pivots_check(const tfl_pivots *pivots, int64_t rows);
/* Notes that an LU of a matrix with that many rows will write them. */
void tfl_pivots_set_row_count(tfl_pivots *pivots, int64_t rows);

#endif
