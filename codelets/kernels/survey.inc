/* One pass that weighs a matrix's entries, sums their magnitudes, and copies them. */

enum copy_kind { NO_COPY, SAME_COPY, SINGLE_COPY };

INLINE void keep(void *column, int64_t index, double value, enum copy_kind kind)
{
    if (kind == SAME_COPY)
        ((real *)column)[index] = (real)value;
    else if (kind == SINGLE_COPY)
        ((float *)column)[index] = (float)value;
}

INLINE void survey_columns(const struct tfl_view *a, const struct tfl_view *to,
                           const struct tfl_survey *job, enum copy_kind kind)
{
    const double *row_weights = job->row_weights;
    double *row_sums = job->row_sums;
    int64_t rows = a->rows;
    for (int64_t col = 0; col < a->cols; col++) {
        const real *from = (const real *)element(a, 0, col);
        void *column = kind == NO_COPY ? NULL : tfl_view_at(to, 0, col);
        double col_weight = job->col_weights[col], sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t i = 0; i < rows; i++) {
            double re = from[PARTS * i] * row_weights[i] * col_weight, magnitude = fabs(re);
            keep(column, PARTS * i, re, kind);
            if (COMPLEX_NUMBERS) {
                double im = from[2 * i + 1] * row_weights[i] * col_weight;
                keep(column, 2 * i + 1, im, kind);
                magnitude += fabs(im);
            }
            row_sums[i] += magnitude;
            sum += magnitude;
        }
        job->col_sums[col] = sum;
    }
}

static void survey(const struct tfl_view *a, const struct tfl_view *to,
                   const struct tfl_survey *job)
{
    if (tfl_view_empty(to))
        survey_columns(a, to, job, NO_COPY);
    else if (DOUBLE_PRECISION && to->type != TYPE)
        survey_columns(a, to, job, SINGLE_COPY);
    else
        survey_columns(a, to, job, SAME_COPY);
}
