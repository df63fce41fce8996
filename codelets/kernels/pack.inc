/* Packing operands into micropanels. */

/* A source is read down this many of its stored columns at a time, which prefetchers can follow. */
enum { PACKED_STREAMS = 8 };

/* The whole micropanels of an untransposed source, for the direct product. */
INLINE void copy_whole_micropanels(scalar *to, const struct tfl_view *from, struct filter filter)
{
    int64_t k = from->cols, ld = from->ld, end = from->rows - from->rows % GEMM_MR;
    const scalar *source = first_of(from);
    for (int64_t col = 0; col < k; col += PACKED_STREAMS) {
        int64_t cols = tfl_min(PACKED_STREAMS, k - col);
        for (int64_t row = 0; row < end; row += GEMM_MR)
            copy_columns((struct transfer){to + row * k + col * GEMM_MR, source + row + col * ld,
                                           GEMM_MR, ld, GEMM_MR, cols},
                         filter);
    }
}

/* Copies `from` into micropanels of `width` rows, whose columns are `stride` elements apart. */
static void copy_to_panels(scalar *to, int64_t width, int64_t stride, struct filter filter,
                           const struct tfl_view *from)
{
    int64_t first_row = 0, batch = from->transposed ? from->cols : PACKED_STREAMS;
    if (width == GEMM_MR && stride == GEMM_MR && !from->transposed) {
        if (filter.changes)
            copy_whole_micropanels(to, from, filter);
        else
            copy_whole_micropanels(to, from, (struct filter){});
        first_row = from->rows - from->rows % GEMM_MR;
        to += first_row * from->cols;
        batch = from->cols;
    }
    for (int64_t col = 0; col < from->cols; col += batch) {
        for (int64_t row = first_row, panel = 0; row < from->rows; row += width, panel++) {
            struct transfer t = {to + (panel * from->cols + col) * stride,
                                 element(from, row, col),
                                 stride,
                                 from->ld,
                                 tfl_min(width, from->rows - row),
                                 tfl_min(batch, from->cols - col)};
            copy_elements(t, from->transposed, filter);
        }
    }
}

static void append_turned(scalar *panel, int64_t width, int64_t lines, int64_t depth)
{
    for (int64_t k = 0; k < depth; k++, panel += 2 * width) {
        for (int64_t line = 0; line < lines; line += WIDTH) {
            part some = first_elements(tfl_min(WIDTH, lines - line));
            store_part(panel + width + line, some,
                       turn(load_part(panel + line, some), turn_signs(false)));
        }
    }
}

static void split_parts(scalar *panel, int64_t width, int64_t lines, int64_t depth)
{
    enum { WIDEST_PANEL = 64 };
    for (int64_t k = 0; k < depth; k++, panel += width) {
        real *parts = (real *)panel, imaginary[WIDEST_PANEL];
        for (int64_t line = 0; line < lines; line++) {
            imaginary[line] = parts[2 * line + 1];
            parts[line] = parts[2 * line];
        }
        for (int64_t line = 0; line < lines; line += LANES) {
            /* Whole elements hold two reals, so an odd last one is moved by itself. */
            int64_t count = tfl_min(LANES, lines - line);
            part pairs = first_elements(count / 2);
            store_part((scalar *)(parts + width + line), pairs,
                       load_part((scalar *)(imaginary + line), pairs));
            parts[width + line + count - 1] = imaginary[line + count - 1];
        }
    }
}

static void pack(void *to, struct tfl_packing packing, tfl_scalar factor,
                 const struct tfl_view *from)
{
    struct filter filter = make_filter(factor, from->conjugated);
    int64_t width = packing.width, step = width * tfl_packing_growth(packing);
    if (!COMPLEX_NUMBERS || packing.form == TFL_WHOLE_ELEMENTS) {
        copy_to_panels(to, width, step, filter, from);
        return;
    }
    scalar *panel = to;
    for (int64_t row = 0; row < from->rows; row += width, panel += step * from->cols) {
        struct tfl_view lines =
            tfl_view_rows(*from, tfl_span(row, tfl_min(row + width, from->rows)));
        copy_to_panels(panel, width, step, filter, &lines);
        (packing.form == TFL_DOUBLED ? append_turned : split_parts)(panel, width, lines.rows,
                                                                    from->cols);
    }
}
