/* The inner loop of products and solves: a tile of sums that stays in registers. */

enum { MAX_TILE_VECTORS = 4, MAX_TILE_SCALARS = 8 };

typedef vec tile[MAX_TILE_SCALARS][MAX_TILE_VECTORS];

/* The counts and `is_masked` must be constants. If it is set, only the part `last` of the last
 * vector exists. */
struct tile_shape {
    int vector_count, scalar_count;
    bool is_masked;
    part last;
};

/* For each summed index below k, contiguous vectors of A and a few scalars of B. */
struct tile_operands {
    const scalar *a, *b;
    int64_t a_stride, b_stride; /* from one summed index to the next */
    int64_t scalar_stride;      /* from one scalar of B to the next */
    int64_t k;
    bool is_b_conjugated;
};

INLINE vec load_tile_vector(struct tile_shape shape, const scalar *column, int v)
{
    const scalar *from = column + (ptrdiff_t)v * WIDTH;
    return shape.is_masked && v == shape.vector_count - 1 ? load_part(from, shape.last)
                                                          : load(from);
}

INLINE void store_tile_vector(struct tile_shape shape, scalar *column, int v, vec x)
{
    if (shape.is_masked && v == shape.vector_count - 1)
        store_part(column + (ptrdiff_t)v * WIDTH, shape.last, x);
    else
        store(column + (ptrdiff_t)v * WIDTH, x);
}

/* sums[j] += A times the real (0) or imaginary (1) parts of B's scalars j. */
INLINE void add_real_products(tile sums, struct tile_shape shape, struct tile_operands in,
                              int part_index)
{
    for (int64_t k = in.k; k > 0; k--, in.a += in.a_stride, in.b += in.b_stride) {
        vec a[MAX_TILE_VECTORS];
        UNROLLED
        for (int v = 0; v < shape.vector_count; v++)
            a[v] = load_tile_vector(shape, in.a, v);
        UNROLLED
        for (int j = 0; j < shape.scalar_count; j++) {
            vec factor = splat(((const real *)(in.b + j * in.scalar_stride))[part_index]);
            UNROLLED
            for (int v = 0; v < shape.vector_count; v++)
                sums[j][v] += a[v] * factor;
        }
    }
}

/* sums[j] = A times B's scalars j. B's imaginary parts have a pass of their own, so that the loop
 * needs no shuffle, and no register for one. */
INLINE void compute_tile(tile sums, struct tile_shape shape, struct tile_operands in)
{
    UNROLLED
    for (int j = 0; j < shape.scalar_count; j++) {
        UNROLLED
        for (int v = 0; v < shape.vector_count; v++)
            sums[j][v] = splat(0);
    }
    if (COMPLEX_NUMBERS) {
        add_real_products(sums, shape, in, 1);
        UNROLLED
        for (int j = 0; j < shape.scalar_count; j++) {
            UNROLLED
            for (int v = 0; v < shape.vector_count; v++)
                sums[j][v] = turn(sums[j][v], turn_signs(in.is_b_conjugated));
        }
    }
    add_real_products(sums, shape, in, 0);
}

/* sums[j] = C's column j - A times B's scalars j. */
INLINE void compute_residual_tile(tile sums, struct tile_shape shape, struct tile_operands in,
                                  const scalar *c, int64_t ldc)
{
    compute_tile(sums, shape, in);
    UNROLLED
    for (int j = 0; j < shape.scalar_count; j++, c += ldc) {
        UNROLLED
        for (int v = 0; v < shape.vector_count; v++)
            sums[j][v] = load_tile_vector(shape, c, v) - sums[j][v];
    }
}
