/* The direct product: register tiles on operands as they are stored. A is packed if that pays, and
 * B only if it is transposed, since a few of its columns are a micropanel already. */

enum {
    FEW_COLS = 3 * GEMM_NR, /* of C, for which packing A does not pay */
    FEW_DOT_COLS = 4,
    GEMM_KC = 256,
    B_BLOCK_COLS = 4 * GEMM_NR
};

/* Equal tiles down a few columns of C. */
struct tile_column {
    struct tile_operands operands;
    int64_t a_tile_stride; /* from one tile's part of A to the next tile's */
    scalar *c;
    int64_t ldc, tile_count;
    part last;
    scalar alpha;
    bool overwrites;
};

INLINE void update_tile(tile sums, struct tile_shape shape, const struct tile_column *column,
                        scalar *c, bool overwrites)
{
    scalar alpha = column->alpha;
    int64_t ldc = column->ldc;
    UNROLLED
    for (int j = 0; j < shape.scalar_count; j++, c += ldc) {
        UNROLLED
        for (int v = 0; v < shape.vector_count; v++)
            store_tile_vector(shape, c, v,
                              overwrites
                                  ? times(sums[j][v], alpha)
                                  : add_times(load_tile_vector(shape, c, v), sums[j][v], alpha));
    }
}

INLINE void multiply_tiles(int vector_count, int cols, bool is_masked,
                           const struct tile_column *column)
{
    struct tile_shape shape = {vector_count, cols, is_masked, column->last};
    struct tile_operands operands = column->operands;
    scalar *c = column->c;
    for (int64_t i = column->tile_count; i > 0; i--) {
        tile sums;
        UNROLLED
        for (int j = 0; j < cols; j++) {
            UNROLLED
            for (int row = 0; row < vector_count * WIDTH; row += LINE_ELEMENTS)
                __builtin_prefetch(c + j * column->ldc + row + (LINE_ELEMENTS - 1), 1);
        }
        compute_tile(sums, shape, operands);
        if (column->overwrites)
            update_tile(sums, shape, column, c, true);
        else
            update_tile(sums, shape, column, c, false);
        c += GEMM_MR;
        operands.a += column->a_tile_stride;
    }
}

INLINE void dispatch_cols(int vector_count, int64_t cols, bool is_masked,
                          const struct tile_column *column)
{
    switch (cols) {
    case 1: multiply_tiles(vector_count, 1, is_masked, column); break;
    case 2: multiply_tiles(vector_count, 2, is_masked, column); break;
    case 3: multiply_tiles(vector_count, 3, is_masked, column); break;
    case 4: multiply_tiles(vector_count, 4, is_masked, column); break;
    case 5: multiply_tiles(vector_count, 5, is_masked, column); break;
    default: multiply_tiles(vector_count, GEMM_NR, is_masked, column); break;
    }
}

/* Masks are free with AVX-512, so there one variant serves whole and partial tiles. */
[[gnu::noinline]] static void multiply_tile_column(int64_t rows, int64_t cols,
                                                   struct tile_column *column)
{
    int64_t vector_count = tfl_ceil_div(rows, WIDTH);
    column->last = first_elements(rows - (vector_count - 1) * WIDTH);
    if (!MANY_REGISTERS && rows == GEMM_MR)
        dispatch_cols(GEMM_VECTORS, cols, false, column);
    else if (vector_count == 1 && cols == MAX_TILE_SCALARS)
        multiply_tiles(1, MAX_TILE_SCALARS, true, column);
    else if (vector_count == 1)
        dispatch_cols(1, cols, true, column);
    else if (vector_count == 2 || GEMM_VECTORS == 2)
        dispatch_cols(2, cols, true, column);
    else if (vector_count == 3)
        dispatch_cols(3, cols, true, column);
    else
        dispatch_cols(4, cols, true, column);
}

/* Seven columns run faster as four and three than as six and one. One vector of rows needs more
 * sums to keep the multipliers busy. */
INLINE int64_t choose_tile_cols(int64_t rows, int64_t remaining_cols)
{
    if (rows <= WIDTH && remaining_cols >= MAX_TILE_SCALARS)
        return MAX_TILE_SCALARS;
    bool is_split = remaining_cols > GEMM_NR && remaining_cols <= GEMM_NR + 2;
    return is_split ? 4 : tfl_min(remaining_cols, GEMM_NR);
}

/* `column` describes the first tile of a block of C, and is overwritten. */
INLINE void multiply_block(int64_t rows, int64_t cols, struct tile_column *column)
{
    const scalar *a = column->operands.a;
    scalar *c = column->c;
    int64_t whole_count = rows / GEMM_MR, edge_rows = rows % GEMM_MR;
    for (int64_t width = 0; cols > 0; cols -= width) {
        width = choose_tile_cols(rows, cols);
        if (whole_count) {
            column->operands.a = a;
            column->c = c;
            column->tile_count = whole_count;
            multiply_tile_column(GEMM_MR, width, column);
        }
        if (edge_rows) {
            column->operands.a = a + whole_count * column->a_tile_stride;
            column->c = c + whole_count * GEMM_MR;
            column->tile_count = 1;
            multiply_tile_column(edge_rows, width, column);
        }
        column->operands.b += width * column->operands.scalar_stride;
        c += width * column->ldc;
    }
}

/* A packed A is aligned, and free of the cache conflicts that a large stride brings. */
static bool should_pack_a(const struct tfl_view *a, int64_t c_cols)
{
    enum { L1_BYTES = 32 << 10 };
    if (a->transposed || (COMPLEX_NUMBERS && a->conjugated))
        return true;
    bool is_compact = a->ld <= GEMM_MR || a->ld * a->cols * SCALAR_BYTES <= L1_BYTES;
    return !is_compact && c_cols > FEW_COLS;
}

/* The rows of A that stay in L2 while B streams past. */
INLINE int64_t choose_mc(int64_t rows, int64_t k)
{
    if (rows * k * SCALAR_BYTES <= TFL_MIN_A_BLOCK_BYTES)
        return rows;
    int64_t block_count = tfl_ceil_div(rows * k * SCALAR_BYTES, tfl_get_a_block_bytes());
    return tfl_round_up(tfl_ceil_div(rows, block_count), GEMM_MR);
}

/* For k rows of B from `first_row` on, and a packed A unless the caller changes the strides. */
INLINE struct tile_column make_tile_column(const scalar *a, const struct tfl_view *b,
                                           int64_t first_row, int64_t k, scalar *c, int64_t ldc)
{
    return (struct tile_column){.operands = {.a = a,
                                             .b = element(b, first_row, 0),
                                             .a_stride = GEMM_MR,
                                             .b_stride = tfl_row_stride(b),
                                             .scalar_stride = tfl_col_stride(b),
                                             .k = k,
                                             .is_b_conjugated = b->conjugated},
                                .a_tile_stride = GEMM_MR * k,
                                .c = c,
                                .ldc = ldc,
                                .alpha = 1};
}

/* As multiply_block. Each row of a transposed B has cache lines and a page of its own, so a few
 * columns at a time are first copied to `buffer`. */
static void multiply_any_b(int64_t rows, int64_t cols, struct tile_column *column, scalar *buffer)
{
    enum { MIN_ROWS = 6 * GEMM_MR, MIN_K = 32, MIN_STRIDE = 112 };
    const struct tile_operands *in = &column->operands;
    if (in->b_stride < MIN_STRIDE || rows < MIN_ROWS || in->k < MIN_K || in->k > GEMM_KC) {
        multiply_block(rows, cols, column);
        return;
    }
    for (int64_t col = 0; col < cols; col += B_BLOCK_COLS) {
        struct tile_column block = *column;
        int64_t width = tfl_min(B_BLOCK_COLS, cols - col), ld = GEMM_KC + LINE_ELEMENTS;
        copy_across((struct transfer){buffer, in->b + col, ld, in->b_stride, in->k, width},
                    (struct filter){});
        block.operands.b = buffer;
        block.operands.b_stride = 1;
        block.operands.scalar_stride = ld;
        block.c += col * block.ldc;
        multiply_block(rows, width, &block);
    }
}

struct gemm_work {
    scalar b[B_BLOCK_COLS * (GEMM_KC + LINE_ELEMENTS)];
    scalar a[TFL_MAX_A_BLOCK_BYTES / SCALAR_BYTES + (int64_t)(GEMM_MR + 1) * GEMM_KC];
};
static_assert(sizeof(struct gemm_work) <= TFL_WORK_BYTES);

static void multiply_packed_a(const void *a, const struct tfl_view *b, tfl_scalar beta,
                              const struct tfl_view *c, void *work)
{
    int64_t k = b->rows, mc = choose_mc(c->rows, k);
    bool overwrites = tfl_scalar_is(beta, 0);
    if (!overwrites)
        scale(c, beta);
    for (int64_t row = 0; row < c->rows; row += mc) {
        struct tile_column column =
            make_tile_column((const scalar *)a + row * k, b, 0, k, first_of(c) + row, c->ld);
        column.overwrites = overwrites;
        multiply_any_b(tfl_min(mc, c->rows - row), c->cols, &column, work);
    }
}

static int64_t choose_kc(const struct tfl_view *a, int64_t c_cols)
{
    enum { CACHED_BYTES = 8 << 20 };
    if (a->transposed || c_cols > FEW_COLS || a->rows <= (int64_t)8 * GEMM_MR)
        return a->cols <= GEMM_KC ? GEMM_KC : tfl_ceil_div(a->cols, tfl_ceil_div(a->cols, GEMM_KC));
    /* An A that is read in place streams best a few columns at a time. More of them save passes
     * over C. */
    if (c_cols <= MAX_TILE_SCALARS)
        return PACKED_STREAMS;
    return (a->rows * a->cols * SCALAR_BYTES > CACHED_BYTES ? 2 : 3) * (int64_t)PACKED_STREAMS;
}

/* C is not transposed. */
static void multiply_stored(scalar alpha, const struct tfl_view *a, const struct tfl_view *b,
                            bool overwrites, const struct tfl_view *c, struct gemm_work *work)
{
    bool is_packed = should_pack_a(a, c->cols);
    int64_t kc = choose_kc(a, c->cols);
    for (int64_t p = 0; p < a->cols; p += kc) {
        int64_t k = tfl_min(kc, a->cols - p), mc = choose_mc(c->rows, k);
        for (int64_t row = 0; row < c->rows; row += mc) {
            int64_t rows = tfl_min(mc, c->rows - row);
            struct tile_column column =
                make_tile_column(work->a, b, p, k, first_of(c) + row, c->ld);
            column.alpha = alpha;
            column.overwrites = overwrites && p == 0;
            if (is_packed) {
                struct tfl_view block =
                    tfl_view_part(*a, tfl_span(row, row + rows), tfl_span(p, p + k));
                copy_to_panels(work->a, GEMM_MR, GEMM_MR, make_filter(tfl_real(1), a->conjugated),
                               &block);
            } else {
                column.operands.a = element(a, row, p);
                column.operands.a_stride = a->ld;
                column.a_tile_stride = GEMM_MR;
            }
            multiply_any_b(rows, c->cols, &column, work->b);
        }
    }
}

/* For a few columns, packing a transposed A does not pay. Each column takes dot products with a
 * part of A that stays in cache. */
static void multiply_by_dots(tfl_scalar alpha, const struct tfl_view *a, const struct tfl_view *b,
                             const struct tfl_view *c, void *work)
{
    int64_t height = tfl_round_up(TFL_MIN_A_BLOCK_BYTES / 2 / SCALAR_BYTES / (a->cols + 1) + 1,
                                  (int64_t)2 * SWEEP_COLS);
    for (int64_t row = 0; row < c->rows; row += height) {
        struct tfl_range rows = tfl_span(row, tfl_min(row + height, c->rows));
        for (int64_t col = 0; col < c->cols; col++) {
            struct tfl_range cols = tfl_span(col, col + 1);
            multiply_column(alpha, tfl_view_rows(*a, rows), tfl_view_cols(*b, cols),
                            tfl_view_part(*c, rows, cols), work);
        }
    }
}

[[gnu::noinline]] static void multiply_any(tfl_scalar alpha, const struct tfl_view *a,
                                           const struct tfl_view *b, tfl_scalar beta,
                                           const struct tfl_view *c, void *work)
{
    bool is_vector = c->rows == 1 || c->cols == 1;
    bool uses_dots =
        a->transposed && !c->transposed && c->cols <= FEW_DOT_COLS && a->cols >= (int64_t)8 * WIDTH;
    bool overwrites = tfl_scalar_is(beta, 0) && a->cols > 0 && !is_vector && !uses_dots;
    if (!overwrites && !tfl_scalar_is(beta, 1))
        scale(c, beta);
    if (tfl_view_empty(c))
        return;
    if (!is_vector && !uses_dots && !c->transposed) {
        multiply_stored(narrow(alpha), a, b, overwrites, c, work);
        return;
    }
    struct tfl_view at = tfl_view_transpose(*a), bt = tfl_view_transpose(*b);
    struct tfl_view ct = tfl_view_transpose(*c);
    /* A single element is best found as a dot product along a stored column. */
    if (c->cols == 1 && (c->rows > 1 || a->transposed))
        multiply_column(alpha, *a, *b, *c, work);
    else if (is_vector)
        multiply_column(alpha, bt, at, ct, work);
    else if (uses_dots)
        multiply_by_dots(alpha, a, b, c, work);
    else
        multiply_stored(narrow(alpha), &bt, &at, overwrites, &ct, work);
}

/* A single row of tiles skips the blocking, whose set-up would outlast its arithmetic. */
static void multiply(tfl_scalar alpha, const struct tfl_view *a, const struct tfl_view *b,
                     tfl_scalar beta, const struct tfl_view *c, void *work)
{
    bool overwrites = tfl_scalar_is(beta, 0);
    if (c->rows < 2 || c->rows > GEMM_MR || c->cols < 2 || c->cols > FEW_COLS || a->cols < 1 ||
        a->cols > GEMM_KC || c->transposed || a->transposed || a->conjugated ||
        !(overwrites || tfl_scalar_is(beta, 1))) {
        multiply_any(alpha, a, b, beta, c, work);
        return;
    }
    struct tile_column column = make_tile_column(first_of(a), b, 0, a->cols, first_of(c), c->ld);
    column.operands.a_stride = a->ld;
    column.alpha = narrow(alpha);
    column.overwrites = overwrites;
    multiply_block(c->rows, c->cols, &column);
}
