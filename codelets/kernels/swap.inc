/* Row swaps. */

/* Shorter columns are likely to be in cache. */
enum { CACHED_ROWS = 256 };

INLINE void exchange(scalar *a, scalar *b)
{
    scalar kept = *a;
    *a = *b;
    *b = kept;
}

/* The rows of a transposed view are contiguous. */
static void swap_contiguous(const struct tfl_view *view, struct tfl_swaps swaps)
{
    for (int64_t i = 0; i < swaps.count; i++) {
        struct tfl_swap swap = tfl_swap_at(swaps, i);
        scalar *a = first_of(view) + swap.row * view->ld,
               *b = first_of(view) + swap.other * view->ld;
        for (int64_t col = 0; a != b && col < view->cols; col += WIDTH) {
            part some = first_elements(tfl_min(WIDTH, view->cols - col));
            vec kept = load_part(a + col, some);
            store_part(a + col, some, load_part(b + col, some));
            store_part(b + col, some, kept);
        }
    }
}

/* Swaps in `cols` columns at once, and may fetch the lines that the next columns will need.
 * Past the last column that is harmless: a prefetch cannot fault. */
INLINE void swap_in_columns(scalar *first, int64_t ld, int cols, struct tfl_swaps swaps, bool fetch)
{
    for (int64_t i = 0; i < swaps.count; i++) {
        struct tfl_swap swap = tfl_swap_at(swaps, i);
        UNROLLED
        for (int j = 0; j < cols; j++) {
            scalar *column = first + j * ld;
            if (fetch)
                __builtin_prefetch(column + cols * ld + swap.other, 1);
            exchange(column + swap.row, column + swap.other);
        }
    }
}

static void swap_in_order(scalar *first, int64_t ld, int64_t cols, struct tfl_swaps swaps,
                          bool fetch)
{
    enum { GROUP = 4 };
    for (; fetch && cols >= GROUP; cols -= GROUP, first += GROUP * ld)
        swap_in_columns(first, ld, GROUP, swaps, true);
    for (; cols >= GROUP; cols -= GROUP, first += GROUP * ld)
        swap_in_columns(first, ld, GROUP, swaps, false);
    for (; cols > 0; cols--, first += ld)
        swap_in_columns(first, ld, 1, swaps, false);
}

/* When most rows move, each column is rewritten in order from a copy of it. */
static void swap_by_gathering(const struct tfl_view *view, struct tfl_swaps swaps, void *work)
{
    int64_t rows = view->rows;
    scalar *old = work;
    int32_t *source = (int32_t *)(old + rows);
    for (int32_t row = 0; row < rows; row++)
        source[row] = row;
    for (int64_t i = 0; i < swaps.count; i++) {
        struct tfl_swap swap = tfl_swap_at(swaps, i);
        int32_t kept = source[swap.row];
        source[swap.row] = source[swap.other];
        source[swap.other] = kept;
    }
    for (int64_t col = 0; col < view->cols; col++) {
        scalar *column = first_of(view) + col * view->ld;
        const scalar *next = col + 1 < view->cols ? column + view->ld : column;
        memcpy(old, column, (size_t)rows * sizeof *old);
        int64_t row = 0;
        for (; row + LINE_ELEMENTS <= rows; row += LINE_ELEMENTS) {
            __builtin_prefetch(next + row, 1);
            UNROLLED
            for (int i = 0; i < LINE_ELEMENTS; i++)
                column[row + i] = old[source[row + i]];
        }
        for (; row < rows; row++)
            column[row] = old[source[row]];
    }
}

static void swap_rows(const struct tfl_view *view, struct tfl_swaps swaps, void *work)
{
    bool fits = view->rows <= TFL_WORK_BYTES / (SCALAR_BYTES + 4);
    if (view->transposed)
        swap_contiguous(view, swaps);
    else if (fits && view->rows >= 24 && view->cols >= 8 && 2 * swaps.count > view->rows)
        swap_by_gathering(view, swaps, work);
    else
        swap_in_order(first_of(view), view->ld, view->cols, swaps, view->rows > CACHED_ROWS);
}
