/* A strip: a few columns of a tile, transposed so that each row is STRIP_VECTORS whole vectors. */

/* The register tile is GROUP_SIZE pivot rows of a strip. With 16 registers and FMA, complex rows
 * are planar: a vector of real parts and one of imaginary parts, so products need no shuffle. */
constexpr int GROUP_SIZE = VECTOR_BYTES / 8;
constexpr int STRIP_VECTORS = VECTOR_BYTES == 32 ? 2 : 3;
constexpr int STRIP_COLS = STRIP_VECTORS * WIDTH;
constexpr bool IS_PLANAR = COMPLEX_NUMBERS && STRIP_VECTORS == 2;
/* The vectors that hold the same columns. */
constexpr int PLANE_COUNT = IS_PLANAR ? 2 : 1;

struct strip_row {
    vec vectors[STRIP_VECTORS];
};

/* Loads and stores handle whole vectors of rows, so both arrays are padded. */
struct strip {
    struct strip_row pivots[TFL_GIVENS_MAX_WIDTH + 2 * LANES];
    struct strip_row rows[TFL_GIVENS_MAX_ROWS + 2 * LANES];
    struct strip_row maxima;        /* of the magnitudes that were loaded into each lane */
    struct strip_row store_factors; /* the powers of two that undo scale_into_range */
    struct tfl_range cols;          /* of the tile */
    int vector_count;               /* that hold those columns */
};
static_assert(sizeof(struct strip) <= TFL_WORK_BYTES / 2);

static void begin_strip(struct strip *strip, struct tfl_range cols)
{
    strip->cols = cols;
    strip->vector_count = IS_PLANAR ? 2 : (int)tfl_ceil_div(tfl_length(cols), WIDTH);
    strip->maxima = (struct strip_row){};
}

/* The index among a row's reals of the real part of column `col`, and from there to the other. */
INLINE int64_t get_real_index(int64_t col)
{
    return IS_PLANAR ? col % WIDTH * 2 + col / WIDTH : col * PARTS;
}
constexpr int IMAGINARY_OFFSET = IS_PLANAR ? LANES : PARTS - 1;

INLINE scalar get_strip_element(const struct strip_row *row, int64_t col)
{
    const real *parts = (const real *)row + get_real_index(col);
    return make_scalar(parts[0], parts[IMAGINARY_OFFSET]);
}

static void clear_strip_rows(struct strip_row *rows, struct tfl_range range)
{
    for (int64_t i = range.begin; i < range.end; i++)
        rows[i] = (struct strip_row){};
}

/* Converts interleaved rows to planar ones, or back. */
INLINE void exchange_planes(vec squares[PLANE_COUNT][WIDTH])
{
    UNROLLED
    for (int i = 0; IS_PLANAR && i < WIDTH; i++) {
        vec first = squares[0][i], second = squares[PLANE_COUNT - 1][i];
        squares[0][i] = SHUFFLE(first, second, EVEN_BLOCKS, 1);
        squares[PLANE_COUNT - 1][i] = SHUFFLE(first, second, ODD_BLOCKS, 1);
    }
}

/* At most WIDTH rows and PLANE_COUNT * WIDTH columns of a tile. */
struct tile_block {
    scalar *first;
    int64_t ld, row_count, col_count;
    int64_t diagonal; /* element (i, j) is loaded as zero if i - j > diagonal */
};

/* Fills WIDTH rows from vector `v` on, with zeros where the block has no element. */
INLINE void load_block(struct strip_row *rows, int v, struct tile_block block, bool is_full,
                       vec maxima[PLANE_COUNT])
{
    vec squares[PLANE_COUNT][WIDTH];
    UNROLLED
    for (int j = 0; j < PLANE_COUNT * WIDTH; j++) {
        const scalar *column = block.first + j * block.ld;
        int64_t count = j < block.col_count ? tfl_min(block.row_count, block.diagonal + j + 1) : 0;
        squares[j / WIDTH][j % WIDTH] = is_full     ? load(column)
                                        : count > 0 ? load_part(column, first_elements(count))
                                                    : splat(0);
    }
    UNROLLED
    for (int plane = 0; plane < PLANE_COUNT; plane++)
        transpose_square(squares[plane]);
    exchange_planes(squares);
    UNROLLED
    for (int plane = 0; plane < PLANE_COUNT; plane++) {
        vec maximum = splat(0);
        UNROLLED
        for (int i = 0; i < WIDTH; i++) {
            vec x = rows[i].vectors[v + plane] = squares[plane][i];
            maximum = larger((vec)((bits)x & ~(bits)splat((real)-0.0)), maximum);
        }
        maxima[plane] = larger(maximum, maxima[plane]);
    }
}

/* Loads rows `range` of the strip's columns, and may clear WIDTH - 1 rows after them. Below the
 * diagonal of a triangular tile are the tangents of an earlier task, which are not loaded. */
static void load_strip(struct strip *strip, struct strip_row *rows, const struct tfl_view *tile,
                       struct tfl_range range, bool is_triangular)
{
    for (int v = 0; v < strip->vector_count; v += PLANE_COUNT) {
        int64_t col = strip->cols.begin + (int64_t)v * WIDTH, row = range.begin;
        int64_t diagonal = is_triangular ? col : range.end;
        struct tile_block block = {first_of(tile) + row + col * tile->ld, tile->ld, WIDTH,
                                   strip->cols.end - col, 0};
        int64_t full_end =
            block.col_count < (int64_t)PLANE_COUNT * WIDTH ? 0 : tfl_min(range.end, diagonal + 1);
        vec maxima[PLANE_COUNT];
        memcpy(maxima, &strip->maxima.vectors[v], sizeof maxima);
        for (; row + WIDTH <= full_end; row += WIDTH, block.first += WIDTH)
            load_block(rows + row, v, block, true, maxima);
        for (; row < range.end; row += WIDTH, block.first += WIDTH) {
            block.row_count = tfl_min(WIDTH, range.end - row);
            block.diagonal = diagonal - row;
            load_block(rows + row, v, block, false, maxima);
        }
        memcpy(&strip->maxima.vectors[v], maxima, sizeof maxima);
    }
}

INLINE void store_block(const struct strip_row *rows, int v, struct tile_block block, bool is_full,
                        const double *scales, const vec factors[PLANE_COUNT])
{
    vec squares[PLANE_COUNT][WIDTH];
    UNROLLED
    for (int i = 0; i < WIDTH; i++) {
        real scale = !is_full && i >= block.row_count ? 0 : scales ? (real)scales[i] : 1;
        UNROLLED
        for (int plane = 0; plane < PLANE_COUNT; plane++)
            squares[plane][i] = is_full || i < block.row_count
                                    ? rows[i].vectors[v + plane] * scale * factors[plane]
                                    : splat(0);
    }
    exchange_planes(squares);
    UNROLLED
    for (int plane = 0; plane < PLANE_COUNT; plane++)
        transpose_square(squares[plane]);
    UNROLLED
    for (int j = 0; j < PLANE_COUNT * WIDTH; j++) {
        scalar *column = block.first + j * block.ld;
        vec x = squares[j / WIDTH][j % WIDTH];
        if (is_full)
            store(column, x);
        else if (j < block.col_count)
            store_part(column, first_elements(block.row_count), x);
    }
}

/* Stores rows `range`, each multiplied by its entry of `scales` unless that is nullptr. */
static void store_strip(const struct strip *strip, const struct strip_row *rows,
                        const struct tfl_view *tile, struct tfl_range range, const double *scales)
{
    for (int v = 0; v < strip->vector_count; v += PLANE_COUNT) {
        int64_t col = strip->cols.begin + (int64_t)v * WIDTH, row = range.begin;
        struct tile_block block = {first_of(tile) + row + col * tile->ld, tile->ld, WIDTH,
                                   strip->cols.end - col, 0};
        int64_t full_end = block.col_count < (int64_t)PLANE_COUNT * WIDTH ? 0 : range.end;
        vec factors[PLANE_COUNT];
        memcpy(factors, &strip->store_factors.vectors[v], sizeof factors);
        for (; row + WIDTH <= full_end; row += WIDTH, block.first += WIDTH)
            store_block(rows + row, v, block, true, scales ? scales + row : nullptr, factors);
        for (; row < range.end; row += WIDTH, block.first += WIDTH) {
            block.row_count = tfl_min(WIDTH, range.end - row);
            store_block(rows + row, v, block, false, scales ? scales + row : nullptr, factors);
        }
    }
}

/* The factor by which the values in a column must be able to grow and to shrink. */
constexpr real RANGE_MARGIN = 0x1p24F / REAL_EPSILON;

/* For each lane, the power of two that gives numbers of that magnitude the margin. */
INLINE vec choose_range_factors(vec maxima)
{
    bits is_tiny = (maxima < REAL_MIN * RANGE_MARGIN) & (maxima > 0);
    bits is_huge = maxima > REAL_MAX / RANGE_MARGIN;
    return (vec)choose(is_tiny, (bits)splat(RANGE_MARGIN),
                       choose(is_huge, (bits)splat(1 / RANGE_MARGIN), (bits)splat(1)));
}

INLINE bool is_all_ones(vec x)
{
    return equal_lanes(x, splat(1)) == (1U << LANES) - 1;
}

/* Scaled rows are larger or smaller than the true ones. Columns that lack the margin for that are
 * multiplied by a power of two, which does not change the rotations. */
static void scale_into_range(struct strip *strip, int64_t pivot_count, struct tfl_range rows)
{
    for (int v = 0; v < strip->vector_count; v++) {
        vec maxima = strip->maxima.vectors[v];
        if (COMPLEX_NUMBERS)
            maxima = larger(maxima, IS_PLANAR ? strip->maxima.vectors[1 - v]
                                              : SHUFFLE(maxima, maxima, PARTNER, 1));
        vec factors = strip->store_factors.vectors[v] = choose_range_factors(maxima);
        if (is_all_ones(factors))
            continue;
        strip->store_factors.vectors[v] = 1 / factors;
        for (int64_t i = 0; i < pivot_count; i++)
            strip->pivots[i].vectors[v] *= factors;
        for (int64_t i = rows.begin; i < rows.end; i++)
            strip->rows[i].vectors[v] *= factors;
    }
}
