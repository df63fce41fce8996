/* Small integers often add up by accident, so a match is weighed by the odds against that: roughly
 * the number of values that the cell could have had. The odds of a row are their product. */
#include "dist/io/csv/aggregate.h"

#include "runtime/base/error.h"
#include "runtime/options/options.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr double BROKEN_SERIES_ODDS = 40; /* as of another label after x, y, z */
constexpr double FIRST_ROW_ODDS = 0.25;   /* relative to the last row */

struct tfl_column_statistics {
    double first, first_resolution;
    double sum, sum_of_squares, min, max; /* without the first row */
};

tfl_status tfl_aggregate_reset(struct tfl_aggregate_detector *detector, int64_t rows, int64_t cols)
{
    free(detector->columns);
    *detector = (struct tfl_aggregate_detector){
        .rows = rows, .cols = cols, .columns = calloc((size_t)cols, sizeof *detector->columns)};
    return detector->columns
               ? TFL_OK
               : TFL_FAIL(TFL_NO_MEMORY, "no memory for the sums of %lld columns", (long long)cols);
}

static struct tfl_column_statistics add_value(struct tfl_column_statistics column, double value)
{
    column.sum += value;
    column.sum_of_squares += value * value;
    column.min = value < column.min ? value : column.min;
    column.max = value > column.max ? value : column.max;
    return column;
}

/* Returns the value of a 1 in the last digit of `cell`. */
static double get_resolution(const char *cell)
{
    const char *mark = strpbrk(cell, ".,"), *exponent = strpbrk(cell, "eEdD");
    return pow(10, (exponent ? (double)strtol(exponent + 1, nullptr, 10) : 0) -
                       (mark ? (double)strspn(mark + 1, "0123456789") : 0));
}

/* Returns the odds that `value` is a statistic of the column's `count` values: at least 1, or 0 if
 * it matches none. */
static double compute_odds(struct tfl_column_statistics column, double count, double value,
                           double resolution)
{
    double step = value == round(value) ? fmax(resolution, 1) : resolution;
    double magnitude = fmax(-column.min, column.max), mean = column.sum / count;
    double noise = count * DBL_EPSILON * (magnitude + fabs(value));
    double value_count = (column.max - column.min) / step + 1;
    bool is_progression = count == 2 && fabs(fabs(value) - 1.5 * magnitude) <= noise; /* k 2k 3k */
    const struct {
        double value, tolerance, odds; /* the tolerance is in units of the resolution */
    } statistics[] = {
        {column.sum, sqrt(count),
         is_progression            ? 2
         : fabs(value) > magnitude ? (fabs(value) / step + 1) * count * count
                                   : value_count / 2},
        {mean, 1, value_count / 2},
        {sqrt(fabs(column.sum_of_squares - column.sum * mean) / (count - 1)), 1, value_count / 4},
        {value < mean ? column.min : column.max, 0, fmin(count, value_count / count) / 2}};
    double odds = 0;
    for (size_t i = 0; isfinite(noise) && i < sizeof statistics / sizeof *statistics; i++) {
        double error = fabs(value - statistics[i].value), tolerance = statistics[i].tolerance;
        if (error <= noise)
            odds = fmax(odds, value == 0 ? 1 : fmax(statistics[i].odds, 1));
        else if (error <= tolerance * resolution) /* a rounded match is ten times weaker */
            odds = fmax(odds, fmax(statistics[i].odds / (10 * tolerance), resolution < 1));
    }
    return odds < 1 ? 0 : odds;
}

/* Labels have one pattern if they differ only in digits, or are single letters of one case. */
static uint64_t hash_label_pattern(const char *label)
{
    if (isalpha((unsigned char)*label) && label[1] == '\0')
        label = isupper((unsigned char)*label) ? "\nA" : "\na";
    uint64_t hash = 1;
    for (; *label; label++)
        hash = isdigit((unsigned char)*label) ? hash : tfl_hash(hash, *label);
    return hash;
}

void tfl_aggregate_start_row(struct tfl_aggregate_detector *detector, const char *label,
                             int64_t row, int64_t line)
{
    uint64_t pattern = hash_label_pattern(label);
    bool continues_series = row > 0 && pattern == detector->label_pattern;
    struct tfl_aggregate_row *current = &detector->current;
    *current = (struct tfl_aggregate_row){{.line = line}, row, 0, detector->cols == 1};
    memccpy(current->label.text, label, '\0', sizeof current->label.text - 1);
    if (row >= 2 && !continues_series) /* each inner row is one more chance of an accident */
        current->odds = (detector->series_length == row ? BROKEN_SERIES_ODDS : 1) /
                        (row + 1 < detector->rows ? 10 * (double)detector->rows : 1);
    if (row == 0)
        detector->first = *current;
    if (row == 1)
        detector->first.odds = !continues_series && detector->rows >= 3;
    detector->series_length = continues_series ? detector->series_length + 1 : 1;
    detector->label_pattern = pattern;
}

void tfl_aggregate_add_cells(struct tfl_aggregate_detector *detector, const char *cells,
                             const double *values)
{
    struct tfl_column_statistics *columns = detector->columns;
    struct tfl_aggregate_row *row = &detector->current;
    for (int64_t col = 0; col < detector->cols && (row->odds > 0 || row->index == 0); col++) {
        if (row->index == 0)
            columns[col] = (struct tfl_column_statistics){values[col], get_resolution(cells),
                                                          .min = INFINITY, .max = -INFINITY};
        else
            row->odds *= compute_odds(add_value(columns[col], columns[col].first),
                                      (double)row->index, values[col], get_resolution(cells));
        cells += strlen(cells) + 1;
    }
    if (row->odds > detector->best.odds)
        detector->best = *row;
    for (int64_t col = 0; row->index > 0 && col < detector->cols; col++)
        columns[col] = add_value(columns[col], values[col]);
}

struct tfl_aggregate_row tfl_aggregate_find_row(struct tfl_aggregate_detector *detector)
{
    struct tfl_aggregate_row first = detector->first;
    int64_t count = detector->rows - 1;
    first.odds *= detector->series_length == count ? BROKEN_SERIES_ODDS : FIRST_ROW_ODDS;
    for (int64_t col = 0; first.odds > 0 && col < detector->cols; col++) {
        struct tfl_column_statistics column = detector->columns[col];
        first.odds *= compute_odds(column, (double)count, column.first, column.first_resolution);
    }
    return first.odds > detector->best.odds ? first : detector->best;
}
