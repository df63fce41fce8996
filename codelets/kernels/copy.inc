/* Copying, with transposition, conjugation, scaling and a change of type. */

/* What happens to elements on their way. Unless `changes` is set, they keep their bits. */
struct filter {
    bool changes, conjugates, scales;
    scalar factor;
};

INLINE struct filter make_filter(tfl_scalar factor, bool conjugated)
{
    bool conjugates = COMPLEX_NUMBERS && conjugated, scales = !tfl_scalar_is(factor, 1);
    return (struct filter){conjugates || scales, conjugates, scales, narrow(factor)};
}

INLINE vec filtered(vec x, struct filter filter)
{
    if (!filter.changes)
        return x;
    if (COMPLEX_NUMBERS && filter.conjugates)
        x = flip_signs(x, turn_signs(true));
    if (COMPLEX_NUMBERS && imaginary_part(filter.factor) != 0)
        return times(x, filter.factor);
    return x * real_part(filter.factor);
}

/* Two column-major arrays, and the size of the one that is written. */
struct transfer {
    scalar *to;
    const scalar *from;
    int64_t to_ld, from_ld, rows, cols;
};

INLINE void copy_columns(struct transfer t, struct filter filter)
{
    int64_t whole = t.rows - t.rows % WIDTH;
    part rest = first_elements(t.rows - whole);
    for (int64_t col = 0; col < t.cols; col++, t.to += t.to_ld, t.from += t.from_ld) {
#pragma GCC unroll 4
        for (int64_t row = 0; row < whole; row += WIDTH)
            store(t.to + row, filtered(load(t.from + row), filter));
        if (whole < t.rows)
            store_part(t.to + whole, rest, filtered(load_part(t.from + whole, rest), filter));
    }
}

static void copy_straight(struct transfer t, struct filter filter)
{
    if (filter.changes)
        copy_columns(t, filter);
    else
        copy_columns(t, (struct filter){});
}

INLINE void copy_square(struct transfer t, struct filter filter, bool whole)
{
    vec square[WIDTH];
    part in = first_elements(t.cols), out = first_elements(t.rows);
    UNROLLED
    for (int i = 0; i < WIDTH; i++) {
        const scalar *from = t.from + i * t.from_ld;
        square[i] = whole ? load(from) : i < t.rows ? load_part(from, in) : splat(0);
    }
    transpose_square(square);
    if (filter.changes) {
        UNROLLED
        for (int i = 0; i < WIDTH; i++)
            square[i] = filtered(square[i], filter);
    }
    UNROLLED
    for (int i = 0; i < WIDTH; i++) {
        if (whole)
            store(t.to + i * t.to_ld, square[i]);
        else if (i < t.cols)
            store_part(t.to + i * t.to_ld, out, square[i]);
    }
}

INLINE struct transfer get_transposed_part(struct transfer t, int64_t row, int64_t col,
                                           int64_t rows, int64_t cols)
{
    return (struct transfer){
        t.to + row + col * t.to_ld, t.from + col + row * t.from_ld, t.to_ld, t.from_ld, rows, cols};
}

/* Leaves out the last rows and columns that do not fill a vector. */
INLINE void transpose_squares(struct transfer t, struct filter filter)
{
    for (int64_t col = 0; col + WIDTH <= t.cols; col += WIDTH)
        for (int64_t row = 0; row + WIDTH <= t.rows; row += WIDTH)
            copy_square(get_transposed_part(t, row, col, WIDTH, WIDTH), filter, true);
}

/* Transposes what transpose_squares leaves out. */
[[gnu::noinline]] static void transpose_edges(struct transfer t, struct filter filter)
{
    int64_t whole_rows = t.rows - t.rows % WIDTH;
    for (int64_t col = 0; col < t.cols; col += WIDTH) {
        int64_t cols = tfl_min(WIDTH, t.cols - col);
        for (int64_t row = cols < WIDTH ? 0 : whole_rows; row < t.rows; row += WIDTH)
            copy_square(get_transposed_part(t, row, col, tfl_min(WIDTH, t.rows - row), cols),
                        filter, false);
    }
}

INLINE void transpose_block(struct transfer t, struct filter filter)
{
    transpose_squares(t, filter);
    if (t.rows % WIDTH || t.cols % WIDTH)
        transpose_edges(t, filter);
}

static void copy_across(struct transfer t, struct filter filter)
{
    /* Bands of this many rows keep both arrays' lines and pages in use while they are cached. */
    enum { BAND = 32 };
    for (int64_t row = 0; row < t.rows; row += BAND) {
        struct transfer band = get_transposed_part(t, row, 0, tfl_min(BAND, t.rows - row), t.cols);
        if (filter.changes)
            transpose_block(band, filter);
        else
            transpose_block(band, (struct filter){});
    }
}

INLINE void copy_elements(struct transfer t, bool across, struct filter filter)
{
    if (across)
        copy_across(t, filter);
    else
        copy_straight(t, filter);
}

/* `reals` says whether the source has one part to an element, or as many as the target. */
INLINE void convert_run(scalar *to, const char *from, int64_t stride, int64_t count, bool doubles,
                        bool reals)
{
    const double *as_double = (const double *)from;
    const float *as_float = (const float *)from;
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        int64_t at = i * stride * (reals ? 1 : 2);
        real *parts = (real *)(to + i);
        parts[0] = doubles ? (real)as_double[at] : (real)as_float[at];
        if (COMPLEX_NUMBERS)
            parts[1] = reals ? 0 : doubles ? (real)as_double[at + 1] : (real)as_float[at + 1];
    }
}

/* `to` is not transposed. */
static void convert(const struct tfl_view *to, const struct tfl_view *from)
{
    bool doubles = from->type == TFL_D || from->type == TFL_Z, reals = !tfl_is_complex(from->type);
    for (int64_t col = 0; col < to->cols; col++) {
        const char *source = tfl_view_at(from, 0, col);
        if (!from->transposed && reals != COMPLEX_NUMBERS)
            convert_run(element(to, 0, col), source, 1, to->rows, !DOUBLE_PRECISION,
                        !COMPLEX_NUMBERS);
        else
            convert_run(element(to, 0, col), source, tfl_row_stride(from), to->rows, doubles,
                        reals);
    }
}

static void copy(const struct tfl_view *to, tfl_scalar factor, const struct tfl_view *from)
{
    struct filter filter = make_filter(factor, from->conjugated != to->conjugated);
    bool across = to->transposed != from->transposed;
    struct transfer t = {first_of(to),
                         first_of(from),
                         to->ld,
                         from->ld,
                         to->transposed ? to->cols : to->rows,
                         to->transposed ? to->rows : to->cols};
    if (from->type != TYPE) {
        struct tfl_view target = tfl_view_stored(*to);
        struct tfl_view source = to->transposed ? tfl_view_transpose(*from) : *from;
        convert(&target, &source);
        if (!filter.changes)
            return;
        t.from = t.to;
        t.from_ld = t.to_ld;
        across = false;
    }
    copy_elements(t, across, filter);
}

static void fill(const struct tfl_view *to, tfl_scalar value)
{
    struct tfl_view stored = tfl_view_stored(*to);
    vec x;
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = (real)(lane % PARTS ? value.im : value.re);
    for (int64_t col = 0; col < stored.cols; col++) {
        scalar *column = first_of(&stored) + col * stored.ld;
        for (int64_t row = 0; row < stored.rows; row += WIDTH)
            store_part(column + row, first_elements(tfl_min(WIDTH, stored.rows - row)), x);
    }
}

static void scale(const struct tfl_view *view, tfl_scalar factor)
{
    if (tfl_scalar_is(factor, 0))
        fill(view, factor);
    else if (!tfl_scalar_is(factor, 1))
        copy(view, factor, view);
}

static void add(const struct tfl_view *to, tfl_scalar beta, const struct tfl_view *from)
{
    if (tfl_scalar_is(beta, 0)) {
        copy(to, tfl_real(1), from);
        return;
    }
    struct tfl_view stored = tfl_view_stored(*to);
    struct filter filter = make_filter(beta, false);
    for (int64_t col = 0; col < stored.cols; col++) {
        scalar *sum = first_of(to) + col * to->ld;
        const scalar *term = first_of(from) + col * from->ld;
        for (int64_t row = 0; row < stored.rows; row += WIDTH) {
            part some = first_elements(tfl_min(WIDTH, stored.rows - row));
            store_part(sum + row, some,
                       filtered(load_part(sum + row, some), filter) + load_part(term + row, some));
        }
    }
}
