/* Making a sequence: by eliminating a tile into a triangle, or from the tangents that this left. */

/* The rows of the tile that have a tangent in column `col`. */
INLINE struct tfl_range get_tangent_rows(const struct tfl_givens_job *job, int64_t col)
{
    int64_t row_count = job->rows.rows, below = tfl_min(col + 1, row_count);
    return tfl_span(job->kernel == TFL_GIVENS_GEQRT ? below : 0,
                    job->kernel == TFL_GIVENS_TTQRT ? below : row_count);
}

/* The columns before this one start with an exchange on the diagonal. */
INLINE int64_t get_diagonal_end(const struct tfl_givens_job *job)
{
    return job->kernel == TFL_GIVENS_GEQRT ? tfl_min(job->width, job->rows.rows) : 0;
}

/* From the first to the last row that is exchanged or nonzero in those columns of the tile. */
static struct tfl_range find_nonzero_rows(const struct tfl_givens_job *job, struct tfl_range cols)
{
    int64_t diagonal_end = tfl_min(cols.end, get_diagonal_end(job));
    struct tfl_range found = cols.begin < diagonal_end ? tfl_span(cols.begin, diagonal_end)
                                                       : tfl_span(job->rows.rows, 0);
    for (int64_t col = cols.begin; col < cols.end; col++) {
        struct tfl_range rows = get_tangent_rows(job, col);
        const scalar *column = element(&job->rows, 0, col);
        for (int64_t stop = tfl_max(rows.begin, found.end); rows.end > stop; rows.end--) {
            if (column[rows.end - 1] != 0) {
                found.end = rows.end;
                break;
            }
        }
        for (; rows.begin < tfl_min(rows.end, found.begin); rows.begin++) {
            if (column[rows.begin] != 0)
                found.begin = rows.begin;
        }
    }
    return found.begin < found.end ? found : tfl_span(0, 0);
}

static struct sequence begin_sequence(const struct tfl_givens_job *job)
{
    struct sequence sequence = get_sequence(job->sequence, job->rows.rows, job->width);
    struct tfl_range rows = *sequence.rows = find_nonzero_rows(job, tfl_span(0, job->width));
    for (int64_t row = rows.begin; row < rows.end + DOUBLE_LANES; row++)
        sequence.row_scales[row] = 1;
    return sequence;
}

static void clear_tangents(scalar *column, int64_t begin, int64_t end)
{
    for (int64_t row = begin; row < end; row++)
        column[row] = 0;
}

/* Generates the rotations of a column from `strip`, or if that is nullptr from its tangents. */
static void generate_column(const struct tfl_givens_job *job, const struct sequence *sequence,
                            int64_t col, const struct strip *strip)
{
    struct rotation_writer writer = {get_group(sequence, col / GROUP_SIZE),
                                     (int)(col % GROUP_SIZE),
                                     sequence->row_scales,
                                     .square = 1,
                                     .root = 1,
                                     .pivot_scale = 1};
    struct tfl_range all = writer.group.extent->rows, stored = get_tangent_rows(job, col);
    if (col >= job->width) {
        write_zero_rotations(&writer, all);
        return;
    }
    int64_t begin = tfl_min(tfl_max(stored.begin, all.begin), all.end);
    struct tfl_range rows = tfl_span(begin, tfl_max(tfl_min(stored.end, all.end), begin));
    writer.tangents = element(&job->rows, 0, col);
    if (strip) {
        writer.rows = strip->rows;
        writer.strip_col = col - strip->cols.begin;
        writer.pivot = get_strip_element(&strip->pivots[col], writer.strip_col);
        /* Earlier rotations may have cleared rows that the tile still has values for. */
        clear_tangents(writer.tangents, tfl_max(stored.begin, sequence->rows->begin),
                       tfl_min(stored.end, rows.begin));
        clear_tangents(writer.tangents, tfl_max(stored.begin, rows.end),
                       tfl_min(stored.end, sequence->rows->end));
    }
    write_zero_rotations(&writer, tfl_span(all.begin, rows.begin));
    if (col < get_diagonal_end(job))
        write_exchange(&writer, col);
    write_rotations(&writer, rows);
    write_zero_rotations(&writer, tfl_span(rows.end, all.end));
    sequence->pivot_scales[col] = writer.pivot_scale;
}

/* Generates the group from column `first_col` on, for `rows`, and applies it to `strip` if any. */
static void generate_group(const struct tfl_givens_job *job, const struct sequence *sequence,
                           int64_t first_col, struct tfl_range rows, struct strip *strip)
{
    struct group group = get_group(sequence, first_col / GROUP_SIZE);
    *group.extent = (struct group_extent){rows, 0};
    memset(group.is_general + rows.begin, 0, (size_t)tfl_length(rows));
    for (int64_t col = first_col; col < first_col + GROUP_SIZE; col++) {
        generate_column(job, sequence, col, strip);
        if (strip && col < job->width)
            apply_pivot(sequence, col, strip);
    }
}

static void recall_sequence(const struct tfl_givens_job *job)
{
    struct sequence sequence = begin_sequence(job);
    for (int64_t col = 0; col < job->width && tfl_length(*sequence.rows) > 0; col += GROUP_SIZE) {
        struct tfl_range cols = tfl_span(col, tfl_min(col + GROUP_SIZE, job->width));
        generate_group(job, &sequence, col, find_nonzero_rows(job, cols), nullptr);
    }
}

static bool is_row_rotated(const struct tfl_givens_job *job, const struct strip *strip, int64_t row,
                           struct tfl_range cols)
{
    bool is_rotated = row >= cols.begin && row < tfl_min(cols.end, get_diagonal_end(job));
    for (int64_t col = cols.begin; col < cols.end && !is_rotated; col++)
        is_rotated = get_strip_element(&strip->rows[row], col - strip->cols.begin) != 0;
    return is_rotated;
}

/* Of `rows`, those that the group from column `first_col` on must rotate. */
static struct tfl_range find_group_rows(const struct tfl_givens_job *job, const struct strip *strip,
                                        int64_t first_col, struct tfl_range rows)
{
    struct tfl_range cols = tfl_span(first_col, tfl_min(first_col + GROUP_SIZE, job->width));
    rows.begin = tfl_max(rows.begin, tfl_min(first_col, get_diagonal_end(job)));
    if (job->kernel == TFL_GIVENS_TTQRT)
        rows.end = tfl_max(tfl_min(rows.end, cols.end), rows.begin);
    while (rows.begin < rows.end && !is_row_rotated(job, strip, rows.begin, cols))
        rows.begin++;
    while (rows.begin < rows.end && !is_row_rotated(job, strip, rows.end - 1, cols))
        rows.end--;
    return rows;
}

/* Stores the strip's part of the triangle, and leaves what is below the diagonal. */
static void store_triangle(const struct strip *strip, const struct tfl_view *triangle,
                           int64_t pivot_count, const double *scales)
{
    struct tfl_range cols = strip->cols;
    store_strip(strip, strip->pivots, triangle, tfl_span(0, tfl_min(cols.begin, pivot_count)),
                scales);
    for (int64_t j = 0; j < tfl_length(cols); j++) {
        real factor = real_part(get_strip_element(&strip->store_factors, j));
        scalar *column = element(triangle, 0, cols.begin + j);
        for (int64_t i = cols.begin; i < tfl_min(cols.begin + j + 1, pivot_count); i++)
            column[i] = get_strip_element(&strip->pivots[i], j) * (real)scales[i] * factor;
    }
}

static void factor_strip(const struct tfl_givens_job *job, const struct sequence *sequence,
                         struct strip *strip)
{
    struct tfl_range rows = *sequence->rows, cols = strip->cols;
    struct job_rows parts = get_job_rows(job, rows);
    int64_t pivot_count = tfl_min(cols.end, parts.pivots.end);
    int64_t loaded_count = parts.is_geqrt ? 0 : pivot_count;
    bool is_triangular = job->kernel == TFL_GIVENS_TTQRT;
    if (is_triangular)
        rows.end = tfl_max(tfl_min(rows.end, cols.end), rows.begin);
    load_strip(strip, strip->pivots, parts.triangle, tfl_span(0, loaded_count), true);
    clear_strip_rows(strip->pivots, tfl_span(loaded_count, tfl_round_up(cols.end, GROUP_SIZE)));
    load_strip(strip, strip->rows, &job->rows, rows, is_triangular);
    scale_into_range(strip, loaded_count, rows);

    struct prefetcher next_rows =
        create_prefetcher(&job->rows, rows, cols.end, tfl_ceil_div(cols.end, GROUP_SIZE));
    for (int64_t col = 0; col < cols.end; col += GROUP_SIZE) {
        prefetch_lines(&next_rows);
        if (col < cols.begin)
            apply_group(sequence, col / GROUP_SIZE, strip);
        else
            generate_group(job, sequence, col, find_group_rows(job, strip, col, rows), strip);
    }
    store_triangle(strip, parts.triangle, pivot_count, sequence->pivot_scales);
}

/* Left-looking: a strip gets the rotations of the strips before it, and then generates its own. */
static void factor_tile(const struct tfl_givens_job *job, void *work)
{
    constexpr int64_t FACTORED_COLS = STRIP_COLS - STRIP_COLS % GROUP_SIZE;
    struct sequence sequence = begin_sequence(job);
    int64_t col_count = tfl_length(*sequence.rows) > 0 ? job->width : 0;
    for (int64_t col = 0; col < col_count; col += FACTORED_COLS) {
        begin_strip(work, tfl_span(col, tfl_min(col + FACTORED_COLS, col_count)));
        factor_strip(job, &sequence, work);
    }
}
