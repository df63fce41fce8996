/* Cholesky's factorization of a diagonal block, up-looking. A micropanel of rows is first a
 * triangular solve with the rows above it, and then factors its own diagonal block. */

enum {
    TINY_ORDER = 16,
    /* The columns of a diagonal block that one register tile factors. */
    DIAGONAL_COLS = TRSM_NRHS % 4 == 0 ? 4 : 2
};
static_assert(TFL_MOST_CHOLESKY_ORDER <= (int)MAX_TRIANGLE_ORDER);

/* Factors the columns from `col` on, whose diagonal starts in lane `lane` of the micropanel. Lanes
 * above the diagonal get arbitrary values. Returns the first column that it did not finish. */
INLINE int64_t factor_diagonal_tile(int vector_count, scalar *micropanel, int64_t lane, int64_t col,
                                    struct divisor *divisors)
{
    tile sums;
    struct tile_shape shape = {.vector_count = vector_count, DIAGONAL_COLS};
    scalar *rows = micropanel + TRSM_NRHS - (ptrdiff_t)vector_count * WIDTH;
    scalar *x = rows + col * TRSM_NRHS, *diagonal = micropanel + col * TRSM_NRHS + lane;
    compute_residual_tile(
        sums, shape,
        (struct tile_operands){rows, micropanel + lane, TRSM_NRHS, TRSM_NRHS, 1, col, true}, x,
        TRSM_NRHS);
    UNROLLED
    for (int j = 0; j < DIAGONAL_COLS; j++, x += TRSM_NRHS, diagonal += TRSM_NRHS) {
        UNROLLED
        for (int v = 0; v < vector_count; v++)
            store_tile_vector(shape, x, v, sums[j][v]);
        real square = real_part(diagonal[j]);
        if (!(square > 0))
            return col + j;
        real root = real_root(square), inverse = 1 / root;
        divisors[col + j] = (struct divisor){1, inverse};
        UNROLLED
        for (int v = 0; v < vector_count; v++)
            sums[j][v] *= inverse;
        UNROLLED
        for (int later = j + 1; later < DIAGONAL_COLS; later++) {
            scalar entry = conjugate_if(true, diagonal[later]) * inverse;
            UNROLLED
            for (int v = 0; v < vector_count; v++)
                sums[later][v] = subtract_times(sums[later][v], sums[j][v], entry);
        }
        UNROLLED
        for (int v = 0; v < vector_count; v++)
            store_tile_vector(shape, x, v, sums[j][v]);
        diagonal[j] = root;
    }
    return col + DIAGONAL_COLS;
}

/* The diagonal block of `order` rows starts in column `first`, and ends at a multiple of
 * DIAGONAL_COLS with the identity. Returns the first column that it did not finish. */
static int64_t factor_diagonal_block(scalar *micropanel, int64_t first, int64_t order,
                                     struct divisor *divisors)
{
    int64_t col = first;
    for (int64_t lane = 0; lane < order && col == first + lane; lane += DIAGONAL_COLS) {
        int64_t vector_count = TRSM_VECTORS - lane / WIDTH;
        if (vector_count == 1)
            col = factor_diagonal_tile(1, micropanel, lane, col, divisors);
        else if (vector_count == 2 || TRSM_VECTORS == 2)
            col = factor_diagonal_tile(2, micropanel, lane, col, divisors);
        else
            col = factor_diagonal_tile(3, micropanel, lane, col, divisors);
    }
    return tfl_min(col, first + order);
}

/* Reads nothing above the diagonal of A. The micropanel gets zeros there, and the identity beyond
 * `order`. */
static void load_diagonal_block(scalar *to, const scalar *a, int64_t row_stride, int64_t col_stride,
                                int64_t order)
{
    for (int64_t col = 0; col < tfl_round_up(order, DIAGONAL_COLS); col++, to += TRSM_NRHS) {
        UNROLLED
        for (int v = 0; v < TRSM_VECTORS; v++)
            store(to + (ptrdiff_t)v * WIDTH, splat(0));
        to[col] = 1;
        for (int64_t row = col; row < order; row++)
            to[row] = a[row * row_stride + col * col_stride];
    }
}

static void store_diagonal_block(scalar *a, int64_t row_stride, int64_t col_stride,
                                 const scalar *from, int64_t order)
{
    for (int64_t col = 0; col < order; col++, from += TRSM_NRHS)
        for (int64_t row = col; row < order; row++)
            a[row * row_stride + col * col_stride] = from[row];
}

/* Factors `count` rows from `first` on, and appends them to the packed triangle of `system`.
 * Returns the first row that it did not finish. */
static int64_t factor_rows(const struct tfl_view *a, int64_t first, int64_t count,
                           struct system *system, struct solve_work *work)
{
    scalar *micropanel = work->micropanel, *diagonal_block = micropanel + first * TRSM_NRHS;
    int64_t row_stride = tfl_row_stride(a), col_stride = tfl_col_stride(a);
    struct rhs_block block = {element(a, first, 0), a->ld, first, count, !a->transposed};
    load_micropanel(micropanel, block);
    load_diagonal_block(diagonal_block, element(a, first, first), row_stride, col_stride, count);
    system->order = first;
    solve_micropanel(count, system, nullptr);
    int64_t end = factor_diagonal_block(micropanel, first, count, work->divisors);
    store_micropanel(block, micropanel);
    store_diagonal_block(element(a, first, first), row_stride, col_stride, diagonal_block, count);
    if (end < a->rows)
        store_micropanel((struct rhs_block){work->triangle + first * system->t_row_stride,
                                            system->t_row_stride, first + count, count, false},
                         micropanel);
    return end;
}

/* A few columns are done where they lie before the copy would be made. */
static int64_t factor_in_place(const struct tfl_view *a)
{
    int64_t order = a->rows, down = tfl_row_stride(a), right = tfl_col_stride(a);
    real inverses[TINY_ORDER];
    for (int64_t i = 0; i < order; i++) {
        scalar *row = first_of(a) + i * down, own[TINY_ORDER];
        real square = real_part(row[i * right]);
        UNROLLED
        for (int j = 0; j < TINY_ORDER - 1; j++) {
            if (j == i)
                break;
            const scalar *above = first_of(a) + j * down;
            scalar sum = row[j * right];
            UNROLLED
            for (int k = 0; k < j; k++)
                sum -= own[k] * conjugate_if(COMPLEX_NUMBERS, above[k * right]);
            row[j * right] = own[j] = sum * inverses[j];
            square -= squared_modulus(own[j]);
        }
        if (!(square > 0)) {
            row[i * right] = square;
            return i;
        }
        real root = real_root(square);
        row[i * right] = root;
        inverses[i] = 1 / root;
    }
    return order;
}

static int64_t cholesky(const struct tfl_view *a, void *memory)
{
    if (a->rows <= TINY_ORDER)
        return factor_in_place(a);
    struct solve_work *work = memory;
    struct system system = {.t = work->triangle,
                            .t_row_stride = choose_triangle_ld(a->rows),
                            .t_col_stride = 1,
                            .x = work->micropanel,
                            .x_stride = TRSM_NRHS,
                            .divisors = work->divisors,
                            .is_conjugated = COMPLEX_NUMBERS};
    /* The rows that do not fill a micropanel go first, where they need no solve. */
    int64_t end = (a->rows - 1) % TRSM_NRHS + 1, finished = factor_rows(a, 0, end, &system, work);
    for (; finished == end && end < a->rows; end += TRSM_NRHS)
        finished = factor_rows(a, end, TRSM_NRHS, &system, work);
    return finished;
}
