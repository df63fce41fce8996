/* Triangular solves. A micropanel of right-hand sides is laid out with each unknown's values side
 * by side, so that every lane solves its own system. Strides then turn all sides, triangles and
 * transposes into one forward substitution. */

enum { MAX_TRIANGLE_ORDER = 256 };

struct solve_work {
    scalar micropanel[MAX_TRIANGLE_ORDER * TRSM_NRHS];
    struct divisor divisors[MAX_TRIANGLE_ORDER];
    alignas(64) scalar triangle[MAX_TRIANGLE_ORDER * (MAX_TRIANGLE_ORDER + 2 * LINE_ELEMENTS)];
};
static_assert(sizeof(struct solve_work) <= SOLVE_WORK_BYTES);

/* A lower triangular system, in the order of its solution. */
struct system {
    const scalar *t;
    int64_t t_row_stride, t_col_stride;
    scalar *x;
    int64_t x_stride;
    const struct divisor *divisors; /* nullptr for a unit diagonal */
    int64_t order;
    bool is_conjugated;
    bool needs_rescaling; /* for some divisor */
};

/* Solves for `rows` unknowns from `first` on. Only a single row may need rescaling. */
INLINE void solve_tile(int vector_count, int rows, struct system s, int64_t first)
{
    tile sums;
    const scalar *t = s.t + first * s.t_row_stride;
    scalar *x = s.x + first * s.x_stride;
    compute_residual_tile(sums, (struct tile_shape){.vector_count = vector_count, rows},
                          (struct tile_operands){s.x, t, s.x_stride, s.t_col_stride, s.t_row_stride,
                                                 first, s.is_conjugated},
                          x, s.x_stride);
    t += first * s.t_col_stride;
    UNROLLED
    for (int r = 0; r < rows; r++, t += s.t_col_stride, x += s.x_stride) {
        if (s.divisors) {
            struct divisor divisor = s.divisors[first + r];
            UNROLLED
            for (int v = 0; v < vector_count; v++)
                sums[r][v] = times(rows == 1 && s.needs_rescaling ? sums[r][v] * divisor.rescale
                                                                  : sums[r][v],
                                   divisor.inverse);
        }
        UNROLLED
        for (int below = r + 1; below < rows; below++) {
            scalar entry = conjugate_if(s.is_conjugated, t[below * s.t_row_stride]);
            UNROLLED
            for (int v = 0; v < vector_count; v++)
                sums[below][v] = subtract_times(sums[below][v], sums[r][v], entry);
        }
        UNROLLED
        for (int v = 0; v < vector_count; v++)
            store(x + (ptrdiff_t)v * WIDTH, sums[r][v]);
    }
}

/* What a solve fetches, a little for each tile: the next micropanel's part of B with its swapped
 * rows, and the memory that this one's solution is packed to. Those lines are scattered, or in
 * another core's cache. */
struct prefetch {
    const scalar *b;
    int64_t ld;
    bool is_transposed;
    struct tfl_swaps swaps;
    const scalar *packed, *copy; /* either may be nullptr */
};

INLINE void prefetch_row(const struct prefetch *next, int64_t row)
{
    const scalar *address = next->b + row;
#pragma GCC unroll 8
    for (int j = 0; j < TRSM_NRHS; j++, address += next->ld)
        __builtin_prefetch(address, 1);
}

/* TRSM_ROWS runs of TRSM_NRHS elements. Each run's first line came with an earlier run. */
INLINE void prefetch_runs(const scalar *address, int64_t stride)
{
    UNROLLED
    for (int r = 0; r < TRSM_ROWS; r++, address += stride) {
        UNROLLED
        for (int i = TRSM_NRHS - 1; i >= 0; i -= LINE_ELEMENTS)
            __builtin_prefetch(address + i, 1);
    }
}

INLINE void prefetch_tile(const struct prefetch *next, int64_t first)
{
    if (next->packed)
        prefetch_runs(next->packed + first * TRSM_NRHS, TRSM_NRHS);
    if (next->copy)
        prefetch_runs(next->copy + first * TRSM_NRHS, TRSM_NRHS);
    if (next->is_transposed) {
        prefetch_runs(next->b + first * next->ld, next->ld);
        return;
    }
    prefetch_row(next, first);
    for (int64_t i = first; i < tfl_min(first + TRSM_ROWS, next->swaps.count); i++)
        prefetch_row(next, tfl_swap_at(next->swaps, i).other);
}

/* The rows that do not fill a tile go first, where the sums are short. */
INLINE void solve_tiles(int vector_count, struct system s, const struct prefetch *next)
{
    int64_t row = 0;
    for (int64_t end = s.needs_rescaling ? s.order : s.order % TRSM_EDGE_ROWS; row < end; row++)
        solve_tile(vector_count, 1, s, row);
    for (; row < s.order % TRSM_ROWS; row += TRSM_EDGE_ROWS)
        solve_tile(vector_count, TRSM_EDGE_ROWS, s, row);
    for (; row < s.order; row += TRSM_ROWS) {
        if (vector_count == TRSM_VECTORS && next)
            prefetch_tile(next, row);
        solve_tile(vector_count, TRSM_ROWS, s, row);
    }
}

[[gnu::noinline]] static void solve_micropanel(int64_t nrhs, const struct system *system,
                                               const struct prefetch *next)
{
    if (nrhs <= WIDTH)
        solve_tiles(1, *system, next);
    else if (nrhs <= (int64_t)2 * WIDTH || TRSM_VECTORS == 2)
        solve_tiles(2, *system, next);
    else
        solve_tiles(3, *system, next);
}

/* An odd number of cache lines, so that rows use all cache sets. */
INLINE int64_t choose_triangle_ld(int64_t order)
{
    return (tfl_ceil_div(order, LINE_ELEMENTS) | 1) * LINE_ELEMENTS;
}

/* A copy of the triangle with contiguous rows, which is how the tiles read it. */
static struct tfl_view pack_triangle(const struct tfl_view *t, bool is_lower, scalar *buffer)
{
    enum { BAND = 16 };
    int64_t order = t->rows, ld = choose_triangle_ld(order);
    for (int64_t row = 0; row < order; row += BAND) {
        int64_t end = tfl_min(row + BAND, order), col = is_lower ? 0 : row;
        copy_elements((struct transfer){buffer + col + row * ld, element(t, row, col), ld, t->ld,
                                        (is_lower ? end : order) - col, end - row},
                      !t->transposed, (struct filter){});
    }
    struct tfl_view packed = tfl_view_transpose(private_view(buffer, order, order, ld));
    packed.conjugated = t->conjugated;
    return packed;
}

INLINE struct system make_system(const struct tfl_view *t, struct tfl_shape shape,
                                 struct solve_work *work)
{
    int64_t direction = shape.triangle == TFL_LOWER ? 1 : -1;
    int64_t start = direction > 0 ? 0 : t->rows - 1;
    struct system s = {.t = element(t, start, start),
                       .t_row_stride = direction * tfl_row_stride(t),
                       .t_col_stride = direction * tfl_col_stride(t),
                       .x = work->micropanel + start * TRSM_NRHS,
                       .x_stride = direction * TRSM_NRHS,
                       .order = t->rows,
                       .is_conjugated = COMPLEX_NUMBERS && t->conjugated};
    if (shape.diagonal == TFL_UNIT)
        return s;
    for (int64_t i = 0; i < s.order; i++) {
        struct divisor divisor =
            make_divisor(conjugate_if(s.is_conjugated, s.t[i * (s.t_row_stride + s.t_col_stride)]));
        s.needs_rescaling |= divisor.rescale != 1;
        work->divisors[i] = divisor;
    }
    s.divisors = work->divisors;
    return s;
}

/* `rows` unknowns of up to TRSM_NRHS right-hand sides. They are contiguous in B if it is
 * transposed, as they are in a micropanel. */
struct rhs_block {
    scalar *b;
    int64_t ld, rows, nrhs;
    bool is_transposed;
};

INLINE void load_micropanel(scalar *micropanel, struct rhs_block block)
{
    struct transfer whole = {micropanel, block.b, TRSM_NRHS, block.ld, TRSM_NRHS, block.rows};
    if (block.nrhs == TRSM_NRHS) {
        if (block.is_transposed)
            copy_columns(whole, (struct filter){});
        else
            transpose_block(whole, (struct filter){});
        return;
    }
    /* Stale values in unused lanes could be subnormal, which is slow. */
    for (int64_t row = 0; block.nrhs % WIDTH && row < block.rows; row++)
        store(micropanel + row * TRSM_NRHS + block.nrhs / WIDTH * WIDTH, splat(0));
    whole.rows = block.nrhs;
    copy_elements(whole, !block.is_transposed, (struct filter){});
}

INLINE void store_micropanel(struct rhs_block block, const scalar *micropanel)
{
    struct filter none = {};
    scalar *b = block.b;
    int64_t ld = block.ld, rows = block.rows;
    if (block.nrhs < TRSM_NRHS && block.is_transposed)
        copy_straight((struct transfer){b, micropanel, ld, TRSM_NRHS, block.nrhs, rows}, none);
    else if (block.nrhs < TRSM_NRHS)
        copy_across((struct transfer){b, micropanel, ld, TRSM_NRHS, rows, block.nrhs}, none);
    else if (block.is_transposed)
        copy_columns((struct transfer){b, micropanel, ld, TRSM_NRHS, TRSM_NRHS, rows}, none);
    else
        transpose_block((struct transfer){b, micropanel, ld, TRSM_NRHS, rows, TRSM_NRHS}, none);
}

/* Packs and copies the solution in those of B's columns, of which the first starts a micropanel. */
static void pack_solution(const struct tfl_substitution *job, struct tfl_range cols)
{
    int64_t k = job->t.rows;
    struct tfl_view xt = tfl_view_transpose(tfl_view_part(job->b, tfl_span(0, k), cols));
    pack((scalar *)job->packed + cols.begin * k * tfl_packing_growth(job->packing), job->packing,
         tfl_real(job->packs_negated ? -1 : 1), &xt);
    if (tfl_view_empty(&job->copy))
        return;
    struct tfl_view x = tfl_view_transpose(xt), to = tfl_view_cols(job->copy, cols);
    copy(&to, tfl_real(1), &x);
}

/* A micropanel would leave most lanes empty, or take longer to fill than to solve. */
static bool should_solve_by_columns(const struct tfl_substitution *job)
{
    int64_t order = job->t.rows, nrhs = job->b.cols;
    bool is_narrow = nrhs == 1 || (nrhs <= (WIDTH > 4 ? 4 : 2) && order >= 16 * nrhs &&
                                   order <= MAX_TRIANGLE_ORDER);
    return is_narrow && order <= LONGEST_LINE && !job->packed;
}

static void solve_by_columns(const struct tfl_substitution *job, void *work)
{
    const struct tfl_view *b = &job->b;
    if (job->swaps.count)
        swap_in_order(first_of(b), b->ld, b->cols, job->swaps, false);
    for (int64_t col = 0; col < b->cols; col++)
        solve_line(&job->t, job->shape, element(b, 0, col), tfl_row_stride(b), work);
}

INLINE struct prefetch plan_prefetch(const struct tfl_substitution *job, int64_t col)
{
    const struct tfl_view *b = &job->b;
    struct prefetch next = {.b = element(b, 0, col + TRSM_NRHS), b->ld, b->transposed, job->swaps};
    if (!job->packed)
        return next;
    next.packed = (scalar *)job->packed + col * job->t.rows * tfl_packing_growth(job->packing);
    next.copy = tfl_view_empty(&job->copy) ? nullptr : element(&job->copy, 0, col);
    return next;
}

static void solve_by_micropanels(const struct tfl_substitution *job, struct solve_work *work)
{
    const struct tfl_view *t = &job->t, *b = &job->b;
    bool should_pack = t->rows > 16 && t->ld > 64 && b->cols > (int64_t)2 * TRSM_NRHS;
    struct tfl_view packed_t;
    if (should_pack)
        packed_t = pack_triangle(t, job->shape.triangle == TFL_LOWER, work->triangle);
    struct system system = make_system(should_pack ? &packed_t : t, job->shape, work);
    bool should_prefetch = b->ld > 128 && t->rows > 32;
    for (int64_t col = 0, packed_cols = 0; col < b->cols; col += TRSM_NRHS) {
        int64_t end = tfl_min(col + TRSM_NRHS, b->cols);
        struct rhs_block block = {element(b, 0, col), b->ld, t->rows, end - col, b->transposed};
        if (job->swaps.count)
            swap_in_order(block.b, b->ld, block.nrhs, job->swaps, false);
        load_micropanel(work->micropanel, block);
        if (should_prefetch && end < b->cols) {
            struct prefetch next = plan_prefetch(job, col);
            solve_micropanel(block.nrhs, &system, &next);
        } else {
            solve_micropanel(block.nrhs, &system, nullptr);
        }
        store_micropanel(block, work->micropanel);
        if (job->packed) {
            int64_t complete_cols = end == b->cols ? end : end - end % job->packing.width;
            pack_solution(job, tfl_span(packed_cols, complete_cols));
            packed_cols = complete_cols;
        }
    }
}

static void solve(const struct tfl_substitution *job, void *work);

static void solve_by_halves(const struct tfl_substitution *job, void *work)
{
    int64_t order = job->t.rows, half = tfl_round_up(order / 2, GEMM_MR);
    if (job->swaps.count)
        swap_rows(&job->b, job->swaps, work);
    bool is_lower = job->shape.triangle == TFL_LOWER;
    struct tfl_range top = tfl_span(0, half), bottom = tfl_span(half, order);
    struct tfl_range first = is_lower ? top : bottom, second = is_lower ? bottom : top;
    struct tfl_substitution halves[] = {{.t = tfl_view_part(job->t, first, first),
                                         .b = tfl_view_rows(job->b, first),
                                         .shape = job->shape},
                                        {.t = tfl_view_part(job->t, second, second),
                                         .b = tfl_view_rows(job->b, second),
                                         .shape = job->shape}};
    struct tfl_view t21 = tfl_view_part(job->t, second, first);
    solve(&halves[0], work);
    multiply(tfl_real(-1), &t21, &halves[0].b, tfl_real(1), &halves[1].b, work);
    solve(&halves[1], work);
    if (job->packed)
        pack_solution(job, tfl_span(0, job->b.cols));
}

static void solve(const struct tfl_substitution *job, void *work)
{
    if (should_solve_by_columns(job))
        solve_by_columns(job, work);
    else if (job->t.rows <= MAX_TRIANGLE_ORDER)
        solve_by_micropanels(job, work);
    else
        solve_by_halves(job, work);
}
