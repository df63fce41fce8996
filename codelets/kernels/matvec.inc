/* Dense matrix-vector products. A is read once, a few columns side by side. No sum depends on where
 * A lies in memory. */

enum {
    SWEEP_COLS = COMPLEX_NUMBERS ? 4 : 8,
    SWEEP_ROWS = (64 << 10) / SCALAR_BYTES, /* so that y and z stay in cache */
    SWEEP_AHEAD = 512 / SCALAR_BYTES
};

/* Complex sums are kept in two vectors, and put together at the end. */
struct halves {
    vec first, second;
};

/* A few columns of A on their way down, with contiguous y and z. */
struct descent {
    const scalar *a, *z;
    scalar *y;
    int64_t ld;
    vec conjugation; /* the signs to flip in A for y */
    scalar factors[SWEEP_COLS];
    struct halves dots[SWEEP_COLS];
};

INLINE vec conjugation_signs(bool conjugated)
{
    return COMPLEX_NUMBERS && conjugated ? turn_signs(true) : splat(0);
}

INLINE scalar value_at(const struct tfl_view *column, int64_t row)
{
    return conjugate_if(column->conjugated, *element(column, row, 0));
}

/* The sum of a vector's elements. */
INLINE scalar sum_of(vec x)
{
    if (LANES > 8)
        x += SHUFFLE(x, x, PARTNER, 8);
    if (LANES > 4)
        x += SHUFFLE(x, x, PARTNER, 4);
    if (LANES > 2)
        x += SHUFFLE(x, x, PARTNER, 2);
    return COMPLEX_NUMBERS ? make_scalar(x[0], x[1]) : x[0] + x[1];
}

/* The halves hold A's parts times z's parts, and times z's parts exchanged. */
INLINE scalar finish_dot(struct halves dot, bool conjugated)
{
    if (!COMPLEX_NUMBERS)
        return sum_of(dot.first);
    scalar alike = conjugate_if(conjugated, sum_of(dot.first));
    scalar mixed = conjugate_if(conjugated, sum_of(dot.second));
    return make_scalar(real_part(alike) - imaginary_part(alike),
                       real_part(mixed) + imaginary_part(mixed));
}

/* What one build of the sweep does. All are constants where it is inlined. */
struct sweep_kind {
    int cols;
    bool for_y, for_w;
};

INLINE vec load_rows(const scalar *from, int64_t count)
{
    return count == WIDTH ? load(from) : load_part(from, first_elements(count));
}

INLINE void store_rows(scalar *to, int64_t count, vec x)
{
    if (count == WIDTH)
        store(to, x);
    else
        store_part(to, first_elements(count), x);
}

constexpr int64_t NO_PREFETCH = INT64_MIN;

/* `count` rows from `row`, at most a vector. The row `ahead` is fetched meanwhile. */
INLINE void sweep_rows(struct descent *descent, struct sweep_kind kind, int64_t row, int64_t count,
                       int64_t ahead)
{
    vec z = kind.for_w ? load_rows(descent->z + row, count) : splat(0);
    struct halves sum = {splat(0), splat(0)};
    UNROLLED
    for (int j = 0; j < kind.cols; j++) {
        const scalar *column = descent->a + j * descent->ld;
        vec a = load_rows(column + row, count);
        if (ahead != NO_PREFETCH)
            __builtin_prefetch(column + ahead);
        if (kind.for_y) {
            sum.first += a * real_part(descent->factors[j]);
            sum.second += a * imaginary_part(descent->factors[j]);
        }
        if (kind.for_w) {
            descent->dots[j].first += a * z;
            descent->dots[j].second += a * SHUFFLE(z, z, PARTNER, 1);
        }
    }
    if (!kind.for_y)
        return;
    if (COMPLEX_NUMBERS)
        sum.first = flip_signs(sum.first, descent->conjugation) +
                    turn(flip_signs(sum.second, descent->conjugation), turn_signs(false));
    store_rows(descent->y + row, count, load_rows(descent->y + row, count) + sum.first);
}

/* One cache line of each column, with one prefetch for it. */
INLINE void sweep_line(struct descent *descent, struct sweep_kind kind, int64_t row,
                       int64_t distance)
{
    UNROLLED
    for (int i = 0; i < LINE_ELEMENTS; i += WIDTH)
        sweep_rows(descent, kind, row + i, WIDTH, i == 0 ? row + distance : NO_PREFETCH);
}

INLINE void sweep_columns(const struct tfl_view *a, const struct tfl_matvec *job, int64_t col,
                          struct sweep_kind kind)
{
    scalar alpha = narrow(job->alpha);
    struct descent descent = {.a = element(a, 0, col),
                              .z = first_of(&job->z),
                              .y = first_of(&job->y),
                              .ld = a->ld,
                              .conjugation = conjugation_signs(a->conjugated)};
    UNROLLED
    for (int j = 0; j < kind.cols; j++)
        descent.factors[j] = kind.for_y ? alpha * value_at(&job->x, col + j) : 0;
    /* Near the end of these columns, the fetching moves on to the next ones. */
    int64_t rows = a->rows, row = 0, distance = tfl_min(SWEEP_AHEAD, rows);
    int64_t onward = col + (int64_t)2 * kind.cols <= a->cols ? kind.cols * a->ld - rows : -rows;
    for (; row + distance + LINE_ELEMENTS <= rows; row += LINE_ELEMENTS)
        sweep_line(&descent, kind, row, distance);
    for (; row + WIDTH <= rows; row += WIDTH)
        sweep_rows(&descent, kind, row, WIDTH, row + distance + onward);
    if (row < rows)
        sweep_rows(&descent, kind, row, rows - row, row);
    if (!kind.for_w)
        return;
    UNROLLED
    for (int j = 0; j < kind.cols; j++)
        *element(&job->w, col + j, 0) +=
            alpha * finish_dot(descent.dots[j], a->conjugated != job->adjoint);
}

INLINE void sweep_all(const struct tfl_view *a, const struct tfl_matvec *job, bool for_y,
                      bool for_w)
{
    int64_t col = 0;
    for (; col + SWEEP_COLS <= a->cols; col += SWEEP_COLS)
        sweep_columns(a, job, col, (struct sweep_kind){SWEEP_COLS, for_y, for_w});
    for (; col < a->cols; col++)
        sweep_columns(a, job, col, (struct sweep_kind){1, for_y, for_w});
}

static __attribute__((noinline)) void sweep_block(const struct tfl_view *a,
                                                  const struct tfl_matvec *job)
{
    if (tfl_view_empty(&job->w))
        sweep_all(a, job, true, false);
    else if (tfl_view_empty(&job->y))
        sweep_all(a, job, false, true);
    else
        sweep_all(a, job, true, true);
}

/* The column itself if vectors can be loaded from it, and else a copy in `room`. */
static struct tfl_view plain_column(const struct tfl_view *column, scalar *room)
{
    if (tfl_view_empty(column) || (tfl_row_stride(column) == 1 && !column->conjugated))
        return *column;
    for (int64_t row = 0; row < column->rows; row++)
        room[row] = value_at(column, row);
    return private_view(room, column->rows, 1, column->rows);
}

static void matvec(const struct tfl_view *a, const struct tfl_matvec *job, void *work)
{
    for (int64_t row = 0; row < a->rows && a->cols > 0; row += SWEEP_ROWS) {
        struct tfl_range rows = tfl_span(row, tfl_min(row + SWEEP_ROWS, a->rows));
        struct tfl_view block = tfl_view_rows(*a, rows);
        struct tfl_matvec share = tfl_matvec_part(job, rows, tfl_span(0, a->cols));
        struct tfl_view y = share.y;
        share.y = plain_column(&y, work);
        share.z = plain_column(&share.z, (scalar *)work + SWEEP_ROWS);
        sweep_block(&block, &share);
        for (int64_t i = 0; share.y.base != y.base && i < y.rows; i++)
            *element(&y, i, 0) = first_of(&share.y)[i];
    }
}

/* c += alpha A b, for columns b and c and an A that lies either way. */
static void multiply_column(tfl_scalar alpha, struct tfl_view a, struct tfl_view b,
                            struct tfl_view c, void *work)
{
    struct tfl_view stored = tfl_view_stored(a);
    struct tfl_matvec job = a.transposed ? (struct tfl_matvec){.z = b, .w = c, .alpha = alpha}
                                         : (struct tfl_matvec){.x = b, .y = c, .alpha = alpha};
    matvec(&stored, &job, work);
}
