/* Finds a row of totals, means or other statistics in a labelled table, by its arithmetic. */
#ifndef TFL_DIST_IO_CSV_AGGREGATE_H
#define TFL_DIST_IO_CSV_AGGREGATE_H

#include "dist/io/metadata.h"

struct tfl_aggregate_detector {
    int64_t rows, cols;
    struct tfl_column_statistics *columns; /* the caller frees it */
    uint64_t label_pattern;                /* of the previous row */
    int64_t series_length; /* of the consecutive labels with that pattern, such as r1, r2 */
    struct tfl_aggregate_row first, current, best;
};

/* Frees any earlier state. */
tfl_status tfl_aggregate_reset(struct tfl_aggregate_detector *detector, int64_t rows, int64_t cols);
void tfl_aggregate_start_row(struct tfl_aggregate_detector *detector, const char *label,
                             int64_t row, int64_t line);
/* Adds the row's cells, each with its NUL, and their values. Of a complex cell, the value is the
 * sum of its parts, which preserves sums and means. */
void tfl_aggregate_add_cells(struct tfl_aggregate_detector *detector, const char *cells,
                             const double *values);
/* After the last row: returns the row with the highest odds. */
struct tfl_aggregate_row tfl_aggregate_find_row(struct tfl_aggregate_detector *detector);

#endif
