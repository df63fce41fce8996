/* A sequence of Givens rotations, in the form that is fast to apply.
 *
 * The rotation of a pivot row P and a row X is P' = c P + s X, X' = c X - conj(s) P, with c real.
 * Rows are held as P = dp p and X = dx x, which leaves two multiply-adds for each pair of elements
 * (Gentleman, J. Inst. Maths Applics 12 (1973), 329-336):
 *
 *     p' = p + a x,  x' = x + b p,  dp' = c dp,  dx' = c dx.
 *
 * A rotation that would take a scale below MIN_ROW_SCALE is `general`: it also multiplies p and x
 * by factors of their own, and resets both scales to 1.
 *
 * So the product of the rotations is D M, with the final scales in D, and its inverse is M^H D.
 * A group of pivot rows stays in registers while the other rows stream past. */

constexpr double MIN_ROW_SCALE = 0x1p-12;
/* Rotations are generated in double precision, for this many rows at once. */
constexpr int DOUBLE_LANES = VECTOR_BYTES / 8;

/* A compensated sum is held as total + partial. After SUM_BLOCK_LENGTH terms the partial sum moves
 * into the total and keeps only the rounding error of that addition (Dekker's Fast2Sum), so the
 * error of the sum does not grow with the number of terms. */
constexpr int64_t SUM_BLOCK_LENGTH = 16;

#define FLUSH_PARTIAL_SUM(total, partial)                                                          \
    do {                                                                                           \
        typeof(total) previous_total = (total);                                                    \
        (total) += (partial);                                                                      \
        (partial) -= (total) - previous_total;                                                     \
    } while (false)

struct rotation {
    scalar a, b;
};

/* Of one row with each pivot row of a group. */
struct row_rotations {
    struct rotation by_pivot[GROUP_SIZE];
};

struct row_factors {
    real p[GROUP_SIZE], x[GROUP_SIZE];
};

struct group_extent {
    struct tfl_range rows; /* that the group rotates; the others held zeros */
    int64_t general_end;   /* no later row has a general rotation */
};

/* The arrays of a group. They are indexed by row, and `factors` is set only where `is_general`. */
struct group {
    struct group_extent *extent;
    struct row_rotations *rotations;
    struct row_factors *factors;
    bool *is_general;
};

/* The parts of a job's buffer. */
struct sequence {
    struct tfl_range *rows; /* of all groups */
    double *pivot_scales, *row_scales;
    struct group first_group;
    int64_t group_count, group_stride, bytes;
};

INLINE void *reserve_bytes(char *buffer, int64_t *offset, int64_t bytes)
{
    int64_t start = *offset;
    *offset += tfl_round_up(bytes, TFL_ALIGNMENT);
    return buffer ? buffer + start : nullptr;
}

static struct sequence get_sequence(void *buffer, int64_t row_count, int64_t width)
{
    struct sequence s = {.group_count = tfl_ceil_div(width, GROUP_SIZE),
                         .group_stride = row_count + DOUBLE_LANES};
    struct group *group = &s.first_group;
    int64_t length = s.group_count * s.group_stride;
#define RESERVE(array, count)                                                                      \
    (array) = reserve_bytes(buffer, &s.bytes, (count) * (int64_t)sizeof *(array))
    RESERVE(s.rows, 1);
    RESERVE(s.pivot_scales, width);
    RESERVE(s.row_scales, s.group_stride);
    RESERVE(group->extent, s.group_count);
    RESERVE(group->is_general, length);
    RESERVE(group->rotations, length);
    RESERVE(group->factors, length);
#undef RESERVE
    return s;
}

static int64_t get_sequence_bytes(int64_t row_count, int64_t width)
{
    return get_sequence(nullptr, row_count, width).bytes;
}

INLINE struct group get_group(const struct sequence *sequence, int64_t index)
{
    struct group first = sequence->first_group;
    int64_t offset = index * sequence->group_stride;
    return (struct group){first.extent + index, first.rotations + offset, first.factors + offset,
                          first.is_general + offset};
}

/* ---- Applying rotations to a strip ---- */

/* sum += factor x, in the PLANE_COUNT vectors of some columns. */
INLINE void add_multiple(vec *sum, const vec *x, scalar factor)
{
    if (IS_PLANAR) {
        sum[0] += x[0] * real_part(factor);
        sum[PLANE_COUNT - 1] += x[0] * imaginary_part(factor);
        sum[0] -= x[PLANE_COUNT - 1] * imaginary_part(factor);
        sum[PLANE_COUNT - 1] += x[PLANE_COUNT - 1] * real_part(factor);
    } else {
        *sum = add_times(*sum, *x, factor);
    }
}

/* p' = p_factor p + a x and x' = x_factor x + b p, or the conjugate transpose of that. */
INLINE void rotate_pair(vec *p, vec *x, int vector_count, struct rotation rotation, real p_factor,
                        real x_factor, bool is_inverse)
{
    scalar a = is_inverse ? conjugate_if(COMPLEX_NUMBERS, rotation.b) : rotation.a;
    scalar b = is_inverse ? conjugate_if(COMPLEX_NUMBERS, rotation.a) : rotation.b;
    vec old_x[STRIP_VECTORS];
    UNROLLED
    for (int v = 0; v < vector_count; v++) {
        old_x[v] = x[v];
        x[v] *= x_factor;
    }
    UNROLLED
    for (int v = 0; v < vector_count; v += PLANE_COUNT)
        add_multiple(&x[v], &p[v], b);
    UNROLLED
    for (int v = 0; v < vector_count; v++)
        p[v] *= p_factor;
    UNROLLED
    for (int v = 0; v < vector_count; v += PLANE_COUNT)
        add_multiple(&p[v], &old_x[v], a);
}

/* The constants that a loop over rows is compiled for. */
struct loop_shape {
    int pivot_count; /* 1 or GROUP_SIZE */
    bool is_inverse;
    /* The first pivot row of a panel absorbs what the columns have in common, such as a large mean.
     * It is then much larger than the rows that remain, and its rounding errors would dominate. */
    bool is_compensated;
    bool is_general;
    int vector_count;
};

/* Consecutive rows that are all general or all not, with the pivots from `first_pivot` on. */
struct row_run {
    struct strip_row *pivots, *rows; /* of the group, and of the strip */
    struct group group;
    struct tfl_range range;
    int first_pivot;
};

/* If the shape is compensated, pivot row 0 is total + p[0]. */
INLINE void rotate_row(struct loop_shape shape, const struct row_run *run, int64_t i,
                       vec p[GROUP_SIZE][STRIP_VECTORS], const vec *total)
{
    const struct rotation *rotations = run->group.rotations[i].by_pivot + run->first_pivot;
    const struct row_factors *factors = &run->group.factors[i];
    vec x[STRIP_VECTORS];
    UNROLLED
    for (int v = 0; v < shape.vector_count; v++)
        x[v] = run->rows[i].vectors[v];
    UNROLLED
    for (int k = 0; k < shape.pivot_count; k++) {
        int j = shape.is_inverse ? shape.pivot_count - 1 - k : k;
        rotate_pair(p[j], x, shape.vector_count, rotations[j],
                    shape.is_general ? factors->p[run->first_pivot + j] : 1,
                    shape.is_general ? factors->x[run->first_pivot + j] : 1, shape.is_inverse);
        UNROLLED
        for (int v = 0; shape.is_compensated && j == 0 && v < shape.vector_count; v += PLANE_COUNT)
            add_multiple(&x[v], &total[v], rotations[0].b);
    }
    UNROLLED
    for (int v = 0; v < shape.vector_count; v++)
        run->rows[i].vectors[v] = x[v];
}

INLINE void rotate_run_as(struct loop_shape shape, struct row_run run)
{
    struct strip_row *pivots = run.pivots + run.first_pivot;
    vec p[GROUP_SIZE][STRIP_VECTORS], total[STRIP_VECTORS];
    UNROLLED
    for (int v = 0; v < shape.vector_count; v++) {
        UNROLLED
        for (int j = 0; j < shape.pivot_count; j++)
            p[j][v] = pivots[j].vectors[v];
        total[v] = p[0][v];
        p[0][v] = shape.is_compensated ? splat(0) : p[0][v];
    }
    for (int64_t i = run.range.end - 1; shape.is_inverse && i >= run.range.begin; i--)
        rotate_row(shape, &run, i, p, total);
    for (int64_t i = run.range.begin; !shape.is_inverse && i < run.range.end;) {
        int64_t end =
            shape.is_compensated ? tfl_min(i + SUM_BLOCK_LENGTH, run.range.end) : run.range.end;
        for (; i < end; i++)
            rotate_row(shape, &run, i, p, total);
        UNROLLED
        for (int v = 0; shape.is_compensated && v < shape.vector_count; v++)
            FLUSH_PARTIAL_SUM(total[v], p[0][v]);
    }
    UNROLLED
    for (int v = 0; v < shape.vector_count; v++) {
        p[0][v] = shape.is_compensated ? total[v] + p[0][v] : p[0][v];
        UNROLLED
        for (int j = 0; j < shape.pivot_count; j++)
            pivots[j].vectors[v] = p[j][v];
    }
}

INLINE void rotate_run(struct loop_shape shape, int vector_count, const struct row_run *run)
{
    UNROLLED
    for (int count = PLANE_COUNT; count <= STRIP_VECTORS; count += PLANE_COUNT) {
        shape.vector_count = count;
        if (count == vector_count)
            rotate_run_as(shape, *run);
    }
}

/* Returns the first rows of `remaining`, or the last, up to where `is_general` changes. */
INLINE struct tfl_range find_run(struct group group, struct tfl_range remaining, bool from_end)
{
    int64_t general_end = tfl_max(group.extent->general_end, remaining.begin);
    if (general_end < remaining.end && (from_end || general_end == remaining.begin))
        return tfl_span(general_end, remaining.end);
    int64_t i = from_end ? remaining.end - 1 : remaining.begin;
    struct tfl_range run = tfl_span(i, i + 1);
    while (from_end && run.begin > remaining.begin &&
           group.is_general[run.begin - 1] == group.is_general[i])
        run.begin--;
    while (!from_end && run.end < remaining.end && group.is_general[run.end] == group.is_general[i])
        run.end++;
    return run;
}

/* Applies the rotations of `pivot_count` pivot rows of one group, from pivot row `first` on. */
INLINE void rotate_rows(int pivot_count, bool is_inverse, const struct sequence *sequence,
                        int64_t first, struct strip *strip)
{
    int first_pivot = pivot_count == GROUP_SIZE ? 0 : (int)(first % GROUP_SIZE);
    struct row_run run = {strip->pivots + first - first_pivot, strip->rows,
                          get_group(sequence, first / GROUP_SIZE), .first_pivot = first_pivot};
    for (struct tfl_range remaining = run.group.extent->rows; remaining.begin < remaining.end;) {
        run.range = find_run(run.group, remaining, is_inverse);
        remaining = is_inverse ? tfl_span(remaining.begin, run.range.begin)
                               : tfl_span(run.range.end, remaining.end);
        if (run.group.is_general[run.range.begin])
            rotate_run((struct loop_shape){pivot_count, is_inverse, .is_general = true},
                       strip->vector_count, &run);
        else if (!is_inverse && first == 0)
            rotate_run((struct loop_shape){pivot_count, .is_compensated = true},
                       strip->vector_count, &run);
        else
            rotate_run((struct loop_shape){pivot_count, .is_inverse = is_inverse},
                       strip->vector_count, &run);
    }
}

[[gnu::noinline]] static void apply_pivot(const struct sequence *sequence, int64_t col,
                                          struct strip *strip)
{
    rotate_rows(1, false, sequence, col, strip);
}

[[gnu::noinline]] static void apply_group(const struct sequence *sequence, int64_t index,
                                          struct strip *strip)
{
    rotate_rows(GROUP_SIZE, false, sequence, index * GROUP_SIZE, strip);
}

[[gnu::noinline]] static void apply_group_inverse(const struct sequence *sequence, int64_t index,
                                                  struct strip *strip)
{
    rotate_rows(GROUP_SIZE, true, sequence, index * GROUP_SIZE, strip);
}
