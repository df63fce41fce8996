/* Reduces a tall matrix of a few columns to WIDTH triangles, without transposing it: row i belongs
 * to the chain of lane i % WIDTH, so a vector holds independent rotations.
 *
 * The rotations take no square root. A row is sqrt(w) times its stored values, and a pivot row is
 * S / sqrt(d), where d and S start at zero. For a row with x in the pivot's column and y in
 * another:
 *
 *     d' = d + w |x|^2,  w' = w d / d',  S' = S + a y,  y' = y + b S,  a = w conj(x),  b = -x / d.
 *
 * That is accurate unless an operation overflows or underflows, which the caller must check. */

/* A block of rows stays in cache for all columns. Sums are compensated from block to block. */
constexpr int64_t BLOCK_VECTORS = 32;
constexpr int CHAIN_COLS = 4;

/* Column-major arrays of whole vectors. */
struct lane_chains {
    vec *matrix;  /* `col_count` columns; the first `width` are overwritten with a */
    vec *b;       /* `width` columns, or nullptr if Q is not needed */
    vec *weights; /* w */
    int64_t length, ld, width, col_count; /* `length` is that of the rows that are loaded */
    vec *totals, *partials;               /* S: `width` x `col_count`, with d on the diagonal */
    vec *pivot_scales;                    /* 1 / sqrt(d) */
    vec *remainders;                      /* for each column from `width` on, the sum of w |y|^2 */
};

#define EVEN_LANE(lane, offset) ((lane) / 2 * 2 + (offset))
#define IS_ODD(lane, unused) ((lane) % 2)

/* sum + factor x, for each element. */
INLINE vec add_elementwise(vec sum, vec factor, vec x)
{
    if (!COMPLEX_NUMBERS)
        return sum + factor * x;
    vec imaginary = flip_signs(SHUFFLE(factor, factor, EVEN_LANE, 1), turn_signs(false));
    return sum + SHUFFLE(factor, factor, EVEN_LANE, 0) * x + imaginary * SHUFFLE(x, x, PARTNER, 1);
}

INLINE vec conjugate_elements(vec x)
{
    return COMPLEX_NUMBERS ? flip_signs(x, turn_signs(true)) : x;
}

/* sum + weight |x|^2, in each lane of an element. */
INLINE vec add_weighted_squares(vec sum, vec weight, vec x)
{
    vec square = weight * x * x;
    return sum + (COMPLEX_NUMBERS ? square + SHUFFLE(square, square, PARTNER, 1) : square);
}

/* 1 in the lanes where x is zero, and 0 in the others. */
INLINE vec indicate_zeros(vec x)
{
    return (vec)((x == 0) & (bits)splat(1));
}

static void generate_block(const struct lane_chains *chains, int64_t col, struct tfl_range block,
                           vec *restrict b)
{
    int64_t diagonal = col * chains->width + col;
    vec total = chains->totals[diagonal], partial = chains->partials[diagonal];
    vec d = total + partial, inverse = 1 / (d + indicate_zeros(d));
    vec *restrict column = chains->matrix + col * chains->ld + block.begin;
    vec *restrict weights = chains->weights + block.begin;
    for (int64_t i = 0; i < tfl_length(block); i++) {
        vec x = column[i], old_d = d;
        partial = add_weighted_squares(partial, weights[i], x);
        d = total + partial;
        column[i] = weights[i] * conjugate_elements(x);
        b[i] = -x * inverse;
        inverse = 1 / (d + indicate_zeros(d));
        weights[i] *= (old_d + indicate_zeros(d)) * inverse;
    }
    FLUSH_PARTIAL_SUM(total, partial);
    chains->totals[diagonal] = total;
    chains->partials[diagonal] = partial;
}

INLINE void rotate_block(const struct lane_chains *chains, int64_t pivot, int64_t first_col,
                         int col_count, struct tfl_range block, const vec *b)
{
    int64_t ld = chains->ld, index = first_col * chains->width + pivot;
    const vec *a = chains->matrix + pivot * ld + block.begin;
    vec *columns = chains->matrix + first_col * ld + block.begin;
    vec totals[CHAIN_COLS], partials[CHAIN_COLS];
    UNROLLED
    for (int j = 0; j < col_count; j++) {
        totals[j] = chains->totals[index + j * chains->width];
        partials[j] = chains->partials[index + j * chains->width];
    }
    for (int64_t i = 0; i < tfl_length(block); i++) {
        vec a_i = a[i], b_i = b[i];
        UNROLLED
        for (int j = 0; j < col_count; j++) {
            vec y = columns[j * ld + i];
            columns[j * ld + i] = add_elementwise(y, b_i, totals[j] + partials[j]);
            partials[j] = add_elementwise(partials[j], a_i, y);
        }
    }
    UNROLLED
    for (int j = 0; j < col_count; j++) {
        FLUSH_PARTIAL_SUM(totals[j], partials[j]);
        chains->totals[index + j * chains->width] = totals[j];
        chains->partials[index + j * chains->width] = partials[j];
    }
}

static void eliminate_block(const struct lane_chains *chains, struct tfl_range block)
{
    vec temporary_b[BLOCK_VECTORS];
    for (int64_t pivot = 0; pivot < chains->width; pivot++) {
        vec *b = chains->b ? chains->b + pivot * chains->ld + block.begin : temporary_b;
        generate_block(chains, pivot, block, b);
        for (int64_t col = pivot + 1; col < chains->col_count; col += CHAIN_COLS) {
            UNROLLED
            for (int count = 1; count <= CHAIN_COLS; count++) {
                if (count == tfl_min(chains->col_count - col, CHAIN_COLS))
                    rotate_block(chains, pivot, col, count, block, b);
            }
        }
    }
}

static void begin_lane_chains(const struct lane_chains *chains)
{
    for (int64_t i = 0; i < chains->width * chains->col_count; i++)
        chains->totals[i] = chains->partials[i] = splat(0);
    for (int64_t col = chains->width; col < chains->col_count; col++)
        chains->remainders[col] = splat(0);
}

static void eliminate_loaded_rows(const struct lane_chains *chains)
{
    for (int64_t i = 0; i < chains->length; i++)
        chains->weights[i] = splat(1);
    for (int64_t i = 0; i < chains->length; i += BLOCK_VECTORS)
        eliminate_block(chains, tfl_span(i, tfl_min(i + BLOCK_VECTORS, chains->length)));
    for (int64_t col = chains->width; col < chains->col_count; col++) {
        vec sum = splat(0);
        for (int64_t i = 0; i < chains->length; i++)
            sum =
                add_weighted_squares(sum, chains->weights[i], chains->matrix[col * chains->ld + i]);
        chains->remainders[col] += sum;
    }
}

/* Leaves the triangles in `totals`, as a matrix whose row j * WIDTH + lane is row j of a lane's. */
static void finish_lane_chains(const struct lane_chains *chains)
{
    int64_t width = chains->width;
    for (int64_t row = 0; row < width; row++) {
        vec d = chains->totals[row * width + row], scale;
        d += indicate_zeros(d);
        for (int lane = 0; lane < LANES; lane++)
            scale[lane] = 1 / real_root(d[lane]);
        chains->pivot_scales[row] = scale;
        if (COMPLEX_NUMBERS) /* d is in the imaginary parts too */
            chains->totals[row * width + row] *= indicate_zeros((vec){EACH_LANE(IS_ODD, 0)});
        for (int64_t col = row; col < chains->col_count; col++)
            chains->totals[col * width + row] *= scale;
    }
}

/* The norm of what the triangles left in column `col`. */
static real compute_remainder_norm(const struct lane_chains *chains, int64_t col)
{
    real sum = 0;
    for (int lane = 0; lane < LANES; lane += PARTS)
        sum += chains->remainders[col][lane] / WIDTH;
    return real_root(sum) * real_root(WIDTH);
}

/* x = Q [pivots; 0], for one column: the conjugate transposes of the rotations, in reverse. */
static void expand_lane_chains(const struct lane_chains *chains, const vec *pivots, vec *x)
{
    memset(x, 0, (size_t)chains->length * sizeof *x);
    for (int64_t col = chains->width - 1; col >= 0; col--) {
        const vec *a = chains->matrix + col * chains->ld, *b = chains->b + col * chains->ld;
        vec total = pivots[col] * chains->pivot_scales[col], partial = splat(0);
        for (int64_t i = chains->length - 1; i >= 0; i--) {
            vec old_x = x[i];
            x[i] = add_elementwise(old_x, conjugate_elements(a[i]), total + partial);
            partial = add_elementwise(partial, conjugate_elements(b[i]), old_x);
            if (i % BLOCK_VECTORS == 0)
                FLUSH_PARTIAL_SUM(total, partial);
        }
    }
}
