/* Generating the rotations of one column, from its elements or from their stored tangents.
 *
 * A rotation is stored as its tangent t = x / p, in place of the x that it eliminates. Then
 * c = 1 / sqrt(1 + |t|^2) and s = conj(t) c both keep their relative accuracy.
 *
 * Since the last general rotation, the pivot has kept its phase and grown by a factor r(i), with
 *
 *     r(i)^2 = r(i - 1)^2 + |x(i) / p|^2 = r(i - 1)^2 (1 + |t(i)|^2),
 *
 * so c(i) = r(i - 1) / r(i), and its scale is 1 / r(i). With a prefix sum or product, the square
 * roots and divisions of different rows are independent, and take one lane each. */

/* A tangent this large stands for c = 0. */
constexpr double EXCHANGE_TANGENT = (double)REAL_MAX / 4;

typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t double_mask __attribute__((vector_size(VECTOR_BYTES)));
typedef real lane_reals __attribute__((vector_size(DOUBLE_LANES * sizeof(real))));

typedef real real_pair __attribute__((vector_size(2 * sizeof(real)), aligned(4), may_alias));

/* A real or complex number in each lane. */
struct numbers {
    doubles re, im;
};

#if VECTOR_BYTES == 64
#define LIST_LANES(f, x) FOUR_LANES(f, x, 0), FOUR_LANES(f, x, 4)
#define SQRT_LANES(x) _mm512_sqrt_pd(x)
#define GET_LANE_BITS(mask) _mm512_movepi64_mask((__m512i)(mask))
#elif VECTOR_BYTES == 32
#define LIST_LANES(f, x) FOUR_LANES(f, x, 0)
#define SQRT_LANES(x) _mm256_sqrt_pd(x)
#define GET_LANE_BITS(mask) (unsigned)_mm256_movemask_pd((doubles)(mask))
#else
#define LIST_LANES(f, x) f(0, x), f(1, x)
#define SQRT_LANES(x) ((doubles){sqrt((x)[0]), sqrt((x)[1])})
#define GET_LANE_BITS(mask) (unsigned)(((mask)[0] & 1) | ((mask)[1] & 2))
#endif

#define ADD_OFFSET(lane, offset) ((lane) + (offset))
/* Moves x up by `distance` lanes, and fills the first lanes with the last ones of `previous`. */
#define SHIFT_LANES(previous, x, distance)                                                         \
    __builtin_shufflevector(previous, x,                                                           \
                            LIST_LANES(ADD_OFFSET, DOUBLE_LANES - (distance) % DOUBLE_LANES))

INLINE doubles broadcast(double x)
{
    return (doubles){LIST_LANES(SAME, x)};
}

INLINE doubles select_lanes(double_mask condition, doubles if_true, doubles if_false)
{
    return (doubles)((condition & (double_mask)if_true) | (~condition & (double_mask)if_false));
}

INLINE doubles combine_lanes(doubles a, doubles b, bool is_product)
{
    return is_product ? a * b : a + b;
}

/* Lane i gets the sum, or the product, of lanes 0 to i. */
INLINE doubles scan_lanes(doubles x, bool is_product)
{
    doubles identity = broadcast(is_product);
    x = combine_lanes(x, SHIFT_LANES(identity, x, 1), is_product);
    if (DOUBLE_LANES > 2)
        x = combine_lanes(x, SHIFT_LANES(identity, x, 2), is_product);
    if (DOUBLE_LANES > 4)
        x = combine_lanes(x, SHIFT_LANES(identity, x, 4), is_product);
    return x;
}

INLINE doubles square_moduli(struct numbers x)
{
    return COMPLEX_NUMBERS ? x.re * x.re + x.im * x.im : x.re * x.re;
}

INLINE struct numbers scale_numbers(struct numbers x, doubles factor)
{
    return (struct numbers){x.re * factor, COMPLEX_NUMBERS ? x.im * factor : x.im};
}

#define LOAD_LANE(lane, first) (first)[(lane) * stride]

/* Loads `count` numbers whose real parts are `stride` reals apart; the other lanes are zero. */
INLINE struct numbers load_numbers(const real *first, int64_t stride, int imaginary_offset,
                                   int64_t count)
{
    struct numbers x = {};
    if (count >= DOUBLE_LANES) {
        x.re = __builtin_convertvector((lane_reals){LIST_LANES(LOAD_LANE, first)}, doubles);
        if (COMPLEX_NUMBERS)
            x.im = __builtin_convertvector(
                (lane_reals){LIST_LANES(LOAD_LANE, first + imaginary_offset)}, doubles);
        return x;
    }
    for (int64_t lane = 0; lane < count; lane++) {
        double_mask is_lane = (double_mask){LIST_LANES(ADD_OFFSET, 0)} == lane;
        x.re = select_lanes(is_lane, broadcast(first[lane * stride]), x.re);
        if (COMPLEX_NUMBERS)
            x.im = select_lanes(is_lane, broadcast(first[lane * stride + imaginary_offset]), x.im);
    }
    return x;
}

/* Stores the first `count` lanes. */
INLINE void store_numbers(scalar *first, struct numbers x, int64_t count)
{
    lane_reals re = __builtin_convertvector(x.re, lane_reals);
    lane_reals im = __builtin_convertvector(x.im, lane_reals);
    if (!COMPLEX_NUMBERS && count == DOUBLE_LANES) {
        memcpy(first, &re, sizeof re);
        return;
    }
    UNROLLED
    for (int lane = 0; lane < DOUBLE_LANES; lane++) {
        if (lane < count)
            first[lane] = make_scalar(re[lane], im[lane]);
    }
}

/* ---- One rotation at a time, at any magnitude ---- */

#if COMPLEX_NUMBERS
typedef double complex wide_scalar;
#else
typedef double wide_scalar;
#endif

INLINE wide_scalar conjugate(wide_scalar x)
{
    return (wide_scalar)conj(x);
}

INLINE double get_largest_part(wide_scalar x)
{
    return fabs(creal(x)) < fabs(cimag(x)) ? fabs(cimag(x)) : fabs(creal(x));
}

/* x / p, for an x that is not 0. Zero pivots are ordinary, so nothing is divided by one: the
 * caller may trap that exception. */
static wide_scalar compute_tangent(wide_scalar p, wide_scalar x)
{
    double p_size = get_largest_part(p), x_size = get_largest_part(x);
    if (p_size == 0)
        return x / x_size * EXCHANGE_TANGENT;
    double ratio = x_size / p_size;
    wide_scalar direction = (x / x_size) / (p / p_size);
    if (ratio < EXCHANGE_TANGENT / 2)
        return direction * ratio;
    return direction / get_largest_part(direction) * EXCHANGE_TANGENT;
}

struct cosine_and_sine {
    double c;
    wide_scalar s;
};

static struct cosine_and_sine compute_cosine_and_sine(wide_scalar t)
{
    double size = get_largest_part(t);
    double secant = size < 0x1p400 ? sqrt(1 + creal(t * conjugate(t))) : hypot(creal(t), cimag(t));
    /* As conj(t) c, a sine near 1 would be rounded down more often than up. */
    return (struct cosine_and_sine){size >= EXCHANGE_TANGENT * 0.99 ? 0 : 1 / secant,
                                    conjugate(t) / secant};
}

/* ---- A column ---- */

/* Writes the rotations of pivot row `pivot_index` of a group. */
struct rotation_writer {
    struct group group;
    int pivot_index;
    double *row_scales;
    scalar *tangents;             /* the tile's column */
    const struct strip_row *rows; /* nullptr if the tangents are the input */
    int64_t strip_col;
    wide_scalar pivot;                /* after the last general rotation */
    double square, root, pivot_scale; /* r^2, r and 1 / r, after the rows so far */
};

static void write_general_rotation(struct rotation_writer *writer, int64_t row,
                                   struct cosine_and_sine rotation)
{
    struct group group = writer->group;
    struct row_factors *factors = &group.factors[row];
    if (!group.is_general[row]) {
        for (int j = 0; j < GROUP_SIZE; j++)
            factors->p[j] = factors->x[j] = 1;
        group.is_general[row] = true;
        group.extent->general_end = tfl_max(group.extent->general_end, row + 1);
    }
    double dp = writer->pivot_scale, dx = writer->row_scales[row];
    group.rotations[row].by_pivot[writer->pivot_index] =
        (struct rotation){(scalar)(rotation.s * dx), (scalar)(-conjugate(rotation.s) * dp)};
    factors->p[writer->pivot_index] = (real)(rotation.c * dp);
    factors->x[writer->pivot_index] = (real)(rotation.c * dx);
    writer->row_scales[row] = writer->square = writer->root = writer->pivot_scale = 1;
}

INLINE wide_scalar get_true_element(const struct rotation_writer *writer, int64_t row)
{
    return get_strip_element(writer->rows + row, writer->strip_col) * writer->row_scales[row];
}

/* In GEQRT, the row on the diagonal replaces a pivot row of zeros. That needs no stored tangent. */
static void write_exchange(struct rotation_writer *writer, int64_t row)
{
    if (writer->rows)
        writer->pivot = get_true_element(writer, row);
    write_general_rotation(writer, row, (struct cosine_and_sine){0, 1});
}

static void write_zero_rotations(const struct rotation_writer *writer, struct tfl_range rows)
{
    for (int64_t row = rows.begin; row < rows.end; row++)
        writer->group.rotations[row].by_pivot[writer->pivot_index] = (struct rotation){};
}

static void write_one_rotation(struct rotation_writer *writer, int64_t row)
{
    wide_scalar p = writer->pivot * writer->root;
    wide_scalar x = writer->rows ? get_true_element(writer, row) : 0;
    wide_scalar t = !writer->rows ? writer->tangents[row] : x == 0 ? 0 : compute_tangent(p, x);
    if (writer->rows)
        writer->tangents[row] = (scalar)t;
    if (t == 0) {
        write_zero_rotations(writer, tfl_span(row, row + 1));
        return;
    }
    struct cosine_and_sine rotation = compute_cosine_and_sine(t);
    writer->pivot = rotation.c * p + rotation.s * x;
    write_general_rotation(writer, row, rotation);
}

/* One loop from elements to rotations would be too long a chain of dependent instructions for the
 * processor to overlap its iterations. So a batch of rows takes two loops, and this is passed from
 * the first to the second. */
constexpr int BATCH_VECTORS = 16;
struct batch {
    struct numbers inputs[BATCH_VECTORS]; /* t, or x / pivot */
    doubles squares[BATCH_VECTORS];
    /* r and 1 / r, from index DOUBLE_LANES on. Before that is their value before the batch. */
    alignas(doubles) double roots[(BATCH_VECTORS + 1) * DOUBLE_LANES];
    alignas(doubles) double inverses[(BATCH_VECTORS + 1) * DOUBLE_LANES];
};

INLINE doubles load_doubles(const double *first)
{
    doubles x;
    memcpy(&x, first, sizeof x);
    return x;
}

INLINE void store_doubles(double *first, doubles x)
{
    memcpy(first, &x, sizeof x);
}

INLINE struct numbers load_inputs(const struct rotation_writer *writer, bool from_tangents,
                                  int64_t row, int64_t count, wide_scalar inverse_pivot)
{
    constexpr int64_t ROW_REALS = sizeof(struct strip_row) / sizeof(real);
    if (from_tangents)
        return load_numbers((const real *)(writer->tangents + row), PARTS, 1, count);
    const real *first = (const real *)(writer->rows + row) + get_real_index(writer->strip_col);
    struct numbers x = load_numbers(first, ROW_REALS, IMAGINARY_OFFSET, count);
    struct numbers u = scale_numbers(x, broadcast(creal(inverse_pivot)));
    return COMPLEX_NUMBERS ? (struct numbers){u.re - x.im * cimag(inverse_pivot),
                                              u.im + x.re * cimag(inverse_pivot)}
                           : u;
}

INLINE void compute_growth(const struct rotation_writer *writer, bool from_tangents,
                           struct tfl_range rows, wide_scalar inverse_pivot, struct batch *batch)
{
    doubles carry = broadcast(writer->square);
    batch->roots[DOUBLE_LANES - 1] = writer->root;
    batch->inverses[DOUBLE_LANES - 1] = writer->pivot_scale;
    for (int64_t k = 0, row = rows.begin; row < rows.end; k++, row += DOUBLE_LANES) {
        struct numbers x = load_inputs(writer, from_tangents, row, rows.end - row, inverse_pivot);
        batch->inputs[k].re = x.re;
        if (COMPLEX_NUMBERS)
            batch->inputs[k].im = x.im;
        doubles dx = load_doubles(writer->row_scales + row);
        doubles square = batch->squares[k] =
            from_tangents ? carry * scan_lanes(1 + square_moduli(x), true)
                          : carry + scan_lanes(square_moduli(scale_numbers(x, dx)), false);
        carry = broadcast(square[DOUBLE_LANES - 1]);
        doubles root = SQRT_LANES(square);
        store_doubles(batch->roots + (k + 1) * DOUBLE_LANES, root);
        store_doubles(batch->inverses + (k + 1) * DOUBLE_LANES, 1 / root);
    }
}

#define INTERLEAVE(lane, odd) ((lane) / 2 * 2 + (odd) + (lane) % 2 * DOUBLE_LANES)

/* Stores a pair of reals from each lane, `stride` reals apart. */
INLINE void store_pairs(real *first, int64_t stride, doubles left, doubles right)
{
    lane_reals pairs[] = {
        __builtin_convertvector(__builtin_shufflevector(left, right, LIST_LANES(INTERLEAVE, 0)),
                                lane_reals),
        __builtin_convertvector(__builtin_shufflevector(left, right, LIST_LANES(INTERLEAVE, 1)),
                                lane_reals)};
    UNROLLED
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        *(real_pair *)(first + lane * stride) =
            (real_pair){pairs[lane % 2][lane / 2 * 2], pairs[lane % 2][lane / 2 * 2 + 1]};
}

/* Stores a whole vector. The rows after the last valid lane are written again later. */
INLINE void store_rotations(const struct rotation_writer *writer, int64_t row,
                            struct numbers conjugate_a, struct numbers b)
{
    constexpr int64_t STRIDE = sizeof(struct row_rotations) / sizeof(real);
    real *first = (real *)&writer->group.rotations[row].by_pivot[writer->pivot_index];
    store_pairs(first, STRIDE, conjugate_a.re, COMPLEX_NUMBERS ? -conjugate_a.im : b.re);
    if (COMPLEX_NUMBERS)
        store_pairs(first + PARTS, STRIDE, b.re, b.im);
}

/* Writes the rotations of vector `k` of the batch, which has `count` rows from `row` on, up to the
 * first one that must be general. Returns how many it wrote. */
INLINE int64_t write_vector(const struct rotation_writer *writer, bool from_tangents,
                            const struct batch *batch, int64_t k, int64_t row, int64_t count)
{
    const double *roots = batch->roots + (k + 1) * DOUBLE_LANES;
    const double *inverses = batch->inverses + (k + 1) * DOUBLE_LANES;
    doubles old_root = load_doubles(roots - 1), old_inverse = load_doubles(inverses - 1);
    doubles inverse = load_doubles(inverses), dx = load_doubles(writer->row_scales + row);
    doubles new_dx = select_lanes(inverse == old_inverse, dx, dx * (old_root * inverse));
    double_mask is_plain = (inverse >= MIN_ROW_SCALE) & (new_dx >= MIN_ROW_SCALE);
    unsigned plain_lanes = GET_LANE_BITS(is_plain);
    if (__builtin_expect(plain_lanes != (1U << DOUBLE_LANES) - 1, 0)) {
        count = tfl_min(count, __builtin_ctz(~plain_lanes));
        new_dx = select_lanes((double_mask){LIST_LANES(ADD_OFFSET, 0)} < count, new_dx, dx);
    }
    struct numbers x = {batch->inputs[k].re, COMPLEX_NUMBERS ? batch->inputs[k].im : broadcast(0)};
    if (from_tangents) {
        store_rotations(writer, row, scale_numbers(x, old_root * dx),
                        scale_numbers(x, -old_inverse / dx));
    } else {
        struct numbers true_x = scale_numbers(x, dx);
        store_rotations(writer, row, scale_numbers(true_x, dx),
                        scale_numbers(x, -old_inverse * old_inverse));
        store_numbers(writer->tangents + row, scale_numbers(true_x, old_inverse), count);
    }
    store_doubles(writer->row_scales + row, new_dx);
    return count;
}

/* Writes the rotations of a batch of rows, and returns the first row that it could not handle. */
INLINE int64_t write_batch(struct rotation_writer *state, bool from_tangents, struct tfl_range rows,
                           wide_scalar inverse_pivot)
{
    const struct rotation_writer writer = *state;
    struct batch batch;
    compute_growth(&writer, from_tangents, rows, inverse_pivot, &batch);
    int64_t row = rows.begin, count = DOUBLE_LANES;
    for (int64_t k = 0; row < rows.end && count == DOUBLE_LANES; k++, row += count)
        count = row + DOUBLE_LANES <= rows.end
                    ? write_vector(&writer, from_tangents, &batch, k, row, DOUBLE_LANES)
                    : write_vector(&writer, from_tangents, &batch, k, row, rows.end - row);
    int64_t last = row - rows.begin - 1;
    if (last >= 0) {
        state->square = batch.squares[last / DOUBLE_LANES][last % DOUBLE_LANES];
        state->root = batch.roots[last + DOUBLE_LANES];
        state->pivot_scale = batch.inverses[last + DOUBLE_LANES];
    }
    return row;
}

/* Writes rotations up to the first one that must be general, and returns its row. */
INLINE int64_t write_plain_rotations(struct rotation_writer *writer, bool from_tangents,
                                     struct tfl_range rows)
{
    double size = from_tangents ? 1 : get_largest_part(writer->pivot);
    if (!(size > 0x1p-1000 && size < 0x1p1000))
        return rows.begin;
    wide_scalar inverse_pivot = from_tangents     ? 1
                                : COMPLEX_NUMBERS ? 1 / (writer->pivot / size) / size
                                                  : 1 / writer->pivot;
    int64_t row = rows.begin;
    for (int64_t end = row; row == end && row < rows.end;) {
        end = tfl_min(row + (int64_t)BATCH_VECTORS * DOUBLE_LANES, rows.end);
        row = write_batch(writer, from_tangents, tfl_span(row, end), inverse_pivot);
    }
    return row;
}

static void write_rotations(struct rotation_writer *writer, struct tfl_range rows)
{
    while (rows.begin < rows.end) {
        rows.begin = writer->rows ? write_plain_rotations(writer, false, rows)
                                  : write_plain_rotations(writer, true, rows);
        if (rows.begin < rows.end)
            write_one_rotation(writer, rows.begin++);
    }
}
