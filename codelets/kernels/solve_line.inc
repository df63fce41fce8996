/* A triangular solve for one right-hand side, which is as quick as T can be read. A few unknowns
 * are found at a time, and T's stored columns for them are swept once. */

enum { LONGEST_LINE = TFL_WORK_BYTES / SCALAR_BYTES };

/* T's corner at an unknown, and the steps from there in the order of the solution. */
struct corner {
    const scalar *t;
    int64_t down, right, way;
    bool unit;
};

INLINE void solve_unknowns(struct corner at, scalar *x, int64_t count)
{
    scalar known[SWEEP_COLS];
    UNROLLED
    for (int i = 0; i < SWEEP_COLS; i++, at.t += at.down, x += at.way) {
        if (i == count)
            break;
        scalar sum = *x;
        UNROLLED
        for (int k = 0; k < i; k++)
            sum -= at.t[k * at.right] * known[k];
        if (!at.unit) {
            struct divisor divisor = make_divisor(at.t[i * at.right]);
            if (__builtin_expect(divisor.rescale != 1, 0))
                sum *= divisor.rescale;
            sum *= divisor.inverse;
        }
        *x = known[i] = sum;
    }
}

/* A stored column either takes its unknown out of the later rows, or, if T is transposed, is a row
 * that takes the earlier unknowns out of its own. `done` unknowns come before these. */
INLINE void sweep_unknowns(const struct tfl_view *t, bool transposed, int64_t way, scalar *x,
                           int64_t done)
{
    int64_t order = t->rows, first = way > 0 ? done : order - 1 - done;
    int64_t rows = transposed ? done : order - done - SWEEP_COLS;
    int64_t top = transposed == (way > 0) ? 0 : order - rows;
    struct tfl_view columns =
        private_view(first_of(t) + top + first * t->ld, rows, order - done, way * t->ld);
    struct tfl_view own = tfl_view_transpose(private_view(x + first, 1, SWEEP_COLS, way));
    struct tfl_view others = private_view(x + top, rows, 1, rows);
    struct tfl_matvec job = {.x = own, .w = own, .y = others, .z = others, .alpha = {-1, 0}};
    sweep_columns(&columns, &job, 0, (struct sweep_kind){SWEEP_COLS, !transposed, transposed});
}

/* The odd unknowns go where there is nothing to sweep. */
static void solve_contiguous_line(const struct tfl_view *t, struct tfl_shape shape, scalar *x)
{
    int64_t order = t->rows, way = shape.triangle == TFL_LOWER ? 1 : -1;
    struct corner at = {NULL, way * tfl_row_stride(t), way * tfl_col_stride(t), way,
                        shape.diagonal == TFL_UNIT};
    int64_t count = t->transposed ? (order - 1) % SWEEP_COLS + 1 : SWEEP_COLS;
    for (int64_t done = 0; done < order; done += count, count = SWEEP_COLS) {
        int64_t first = way > 0 ? done : order - 1 - done;
        at.t = first_of(t) + first * (t->ld + 1);
        if (t->transposed && done > 0)
            sweep_unknowns(t, true, way, x, done);
        solve_unknowns(at, x + first, tfl_min(count, order - done));
        if (!t->transposed && done + SWEEP_COLS < order)
            sweep_unknowns(t, false, way, x, done);
    }
}

/* conj(T) x = b is T conj(x) = conj(b). */
static void solve_line(const struct tfl_view *t, struct tfl_shape shape, scalar *b, int64_t stride,
                       scalar *room)
{
    bool conjugated = COMPLEX_NUMBERS && t->conjugated, copied = conjugated || stride != 1;
    for (int64_t i = 0; copied && i < t->rows; i++)
        room[i] = conjugate_if(conjugated, b[i * stride]);
    solve_contiguous_line(t, shape, copied ? room : b);
    for (int64_t i = 0; copied && i < t->rows; i++)
        b[i * stride] = conjugate_if(conjugated, room[i]);
}
