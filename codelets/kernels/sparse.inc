/* Matrix-vector products with banded and compressed matrices. All vectors are contiguous. */

#define REAL_LANE(lane, unused) ((lane) & ~1)
#define IMAGINARY_LANE(lane, unused) ((lane) | 1)

/* Element by element. */
INLINE vec product_of(vec a, vec b)
{
    if (!COMPLEX_NUMBERS)
        return a * b;
    return a * SHUFFLE(b, b, REAL_LANE, 0) +
           turn(a, turn_signs(false)) * SHUFFLE(b, b, IMAGINARY_LANE, 0);
}

/* to += alpha * diagonal * from, element by element. */
static void add_diagonal(scalar *to, scalar alpha, const scalar *diagonal, bool conjugated,
                         const scalar *from, int64_t count)
{
    vec signs = conjugation_signs(conjugated);
    for (int64_t i = 0; i < count; i += WIDTH) {
        int64_t some = tfl_min(WIDTH, count - i);
        vec term =
            product_of(flip_signs(load_rows(diagonal + i, some), signs), load_rows(from + i, some));
        store_rows(to + i, some, add_times(load_rows(to + i, some), term, alpha));
    }
}

static void matvec_banded(const struct tfl_view *diagonals, int64_t first_col,
                          const struct tfl_matvec *job)
{
    enum { RUN = (8 << 10) / SCALAR_BYTES }; /* rows whose vectors stay in the first cache */
    int64_t cols = tfl_max(job->x.rows, job->w.rows);
    scalar alpha = narrow(job->alpha);
    for (int64_t row = 0; row < diagonals->rows; row += RUN) {
        for (int64_t d = 0; d < diagonals->cols; d++) {
            int64_t shift = first_col + d, begin = tfl_max(row, -shift);
            int64_t count = tfl_min(tfl_min(row + RUN, diagonals->rows), cols - shift) - begin;
            if (count <= 0)
                continue;
            const scalar *diagonal = element(diagonals, begin, d);
            if (!tfl_view_empty(&job->y))
                add_diagonal(first_of(&job->y) + begin, alpha, diagonal, false,
                             first_of(&job->x) + (begin + shift), count);
            if (!tfl_view_empty(&job->w))
                add_diagonal(first_of(&job->w) + (begin + shift), alpha, diagonal, job->adjoint,
                             first_of(&job->z) + begin, count);
        }
    }
}

INLINE void sweep_lines(const struct tfl_sparse_rows *a, const struct tfl_matvec *job, bool for_y,
                        bool for_w)
{
    const scalar *values = a->values, *x = first_of(&job->x), *z = first_of(&job->z);
    scalar *y = first_of(&job->y), *w = first_of(&job->w), alpha = narrow(job->alpha);
    for (int64_t line = 0; line < a->lines; line++) {
        int64_t row = a->rows[line] - a->origin;
        scalar sum = 0, factor = for_w ? alpha * z[row] : 0;
        for (int64_t i = a->starts[line]; i < a->starts[line + 1]; i++) {
            scalar value = values[i];
            if (for_y)
                sum += value * x[a->columns[i]];
            if (for_w)
                w[a->columns[i]] += conjugate_if(job->adjoint, value) * factor;
        }
        if (for_y)
            y[row] += alpha * sum;
    }
}

static void matvec_sparse(const struct tfl_sparse_rows *a, const struct tfl_matvec *job)
{
    if (tfl_view_empty(&job->w))
        sweep_lines(a, job, true, false);
    else if (tfl_view_empty(&job->y))
        sweep_lines(a, job, false, true);
    else
        sweep_lines(a, job, true, true);
}

static void pick(const struct tfl_view *to, const struct tfl_view *from, const int32_t *rows)
{
    for (int64_t i = 0; i < to->rows; i++)
        first_of(to)[i] = first_of(from)[rows[i]];
}

static void add_at(const struct tfl_view *to, const struct tfl_view *from, const int32_t *rows)
{
    for (int64_t i = 0; i < from->rows; i++)
        first_of(to)[rows[i]] += first_of(from)[i];
}
