/* Applying a sequence to other columns, a strip at a time. GEQRT is treated as the elimination of
 * the tile into a triangle of zeros, whose rows then replace the tile's first ones. */

/* The cache lines of the next strip. They are requested a few at a time during this one. */
struct prefetcher {
    const scalar *column;
    int64_t ld, row_count, col_count, row, lines_per_group;
};

static struct prefetcher create_prefetcher(const struct tfl_view *tile, struct tfl_range rows,
                                           int64_t first_col, int64_t group_count)
{
    int64_t col_count = tfl_length(rows) > 0 ? tfl_min(STRIP_COLS, tile->cols - first_col) : 0;
    if (col_count <= 0)
        return (struct prefetcher){};
    int64_t row_count = tfl_length(rows) + LINE_ELEMENTS - 1;
    return (struct prefetcher){
        element(tile, rows.begin, first_col),
        tile->ld,
        row_count,
        col_count,
        0,
        tfl_ceil_div(tfl_ceil_div(row_count, LINE_ELEMENTS) * col_count, group_count)};
}

INLINE void prefetch_lines(struct prefetcher *next)
{
    for (int64_t i = 0; i < next->lines_per_group && next->col_count > 0; i++) {
        __builtin_prefetch(next->column + next->row, 0, 2);
        next->row += LINE_ELEMENTS;
        if (next->row >= next->row_count) {
            next->row = 0;
            next->column += next->ld;
            next->col_count--;
        }
    }
}

static void multiply_by_scales(const struct strip *strip, struct strip_row *rows,
                               struct tfl_range range, const double *scales)
{
    for (int64_t i = range.begin; i < range.end; i++) {
        for (int v = 0; v < strip->vector_count; v++)
            rows[i].vectors[v] *= (real)scales[i];
    }
}

/* Where a job's pivot rows are stored, and the rows of its tile that are not among them. */
struct job_rows {
    const struct tfl_view *triangle;
    struct tfl_range pivots, others;
    bool is_geqrt;
};

static struct job_rows get_job_rows(const struct tfl_givens_job *job, struct tfl_range rows)
{
    bool is_geqrt = job->kernel == TFL_GIVENS_GEQRT;
    const struct tfl_view *triangle = is_geqrt ? &job->rows : &job->pivots;
    int64_t pivot_count = tfl_min(job->width, triangle->rows);
    return (struct job_rows){triangle, tfl_span(0, pivot_count),
                             tfl_span(is_geqrt ? pivot_count : rows.begin, rows.end), is_geqrt};
}

static void apply_to_strip(const struct tfl_givens_job *job, const struct sequence *sequence,
                           struct strip *strip)
{
    struct tfl_range rows = *sequence->rows;
    struct job_rows parts = get_job_rows(job, rows);
    struct tfl_range loaded = tfl_span(0, parts.is_geqrt ? 0 : parts.pivots.end);
    int64_t group_count = sequence->group_count;
    load_strip(strip, strip->pivots, parts.triangle, loaded, false);
    clear_strip_rows(strip->pivots, tfl_span(loaded.end, group_count * GROUP_SIZE));
    load_strip(strip, strip->rows, &job->rows, rows, false);
    scale_into_range(strip, loaded.end, rows);

    struct prefetcher next_rows = create_prefetcher(&job->rows, rows, strip->cols.end, group_count);
    struct prefetcher next_pivots =
        create_prefetcher(parts.triangle, loaded, strip->cols.end, group_count);
    for (int64_t index = 0; index < group_count; index++) {
        prefetch_lines(&next_pivots);
        prefetch_lines(&next_rows);
        apply_group(sequence, index, strip);
    }
    store_strip(strip, strip->pivots, parts.triangle, parts.pivots, sequence->pivot_scales);
    store_strip(strip, strip->rows, &job->rows, parts.others, sequence->row_scales);
}

static void apply_inverse_to_strip(const struct tfl_givens_job *job,
                                   const struct sequence *sequence, struct strip *strip)
{
    struct tfl_range rows = *sequence->rows;
    struct job_rows parts = get_job_rows(job, rows);
    int64_t group_count = sequence->group_count;
    load_strip(strip, strip->pivots, parts.triangle, parts.pivots, false);
    clear_strip_rows(strip->pivots, tfl_span(parts.pivots.end, group_count * GROUP_SIZE));
    clear_strip_rows(strip->rows, tfl_span(rows.begin, parts.others.begin));
    load_strip(strip, strip->rows, &job->rows, parts.others, false);
    scale_into_range(strip, parts.pivots.end, rows);
    multiply_by_scales(strip, strip->pivots, parts.pivots, sequence->pivot_scales);
    multiply_by_scales(strip, strip->rows, parts.others, sequence->row_scales);

    struct prefetcher next_rows = create_prefetcher(&job->rows, rows, strip->cols.end, group_count);
    for (int64_t index = group_count - 1; index >= 0; index--) {
        prefetch_lines(&next_rows);
        apply_group_inverse(sequence, index, strip);
    }
    if (!parts.is_geqrt)
        store_strip(strip, strip->pivots, parts.triangle, parts.pivots, nullptr);
    store_strip(strip, strip->rows, &job->rows, rows, nullptr);
}

static void apply_sequence(const struct tfl_givens_job *job, bool is_inverse, void *work)
{
    struct sequence sequence = get_sequence(job->sequence, job->rows.rows, job->width);
    int64_t col_count = tfl_length(*sequence.rows) > 0 ? job->rows.cols : 0;
    for (int64_t col = 0; col < col_count; col += STRIP_COLS) {
        begin_strip(work, tfl_span(col, tfl_min(col + STRIP_COLS, col_count)));
        if (is_inverse)
            apply_inverse_to_strip(job, &sequence, work);
        else
            apply_to_strip(job, &sequence, work);
    }
}
