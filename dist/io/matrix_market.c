/* Matrix Market files: a banner, a line of sizes, then an entry on each line. */
#include "dist/io/element.h"
#include "dist/io/formats.h"
#include "dist/io/number.h"
#include "dist/io/root_read.h"
#include "dist/io/text_chunks.h"

#include <string.h>
#include <strings.h>

enum object { MATRIX, VECTOR };
enum layout { ARRAY, COORDINATE };
enum field { REAL, DOUBLE, INTEGER, UNSIGNED, COMPLEX, PATTERN };
enum symmetry { GENERAL, SYMMETRIC, SKEW, HERMITIAN };
enum { OBJECT, LAYOUT, FIELD, SYMMETRY, QUALIFIERS };
enum { MAX_WORDS = 1 + QUALIFIERS, MAX_CHOICES = 6 };

/* The banner's words, in the order of the enums. */
static const struct qualifier {
    const char *name, *expected;
    const char *choices[MAX_CHOICES];
} qualifiers[QUALIFIERS] = {
    {"object", "matrix or vector", {"matrix", "vector"}},
    {"format", "array or coordinate", {"array", "coordinate"}},
    {"field",
     "real, integer, complex or pattern",
     {"real", "double", "integer", "unsigned-integer", "complex", "pattern"}},
    {"symmetry",
     "general, symmetric, skew-symmetric or hermitian",
     {"general", "symmetric", "skew-symmetric", "hermitian"}},
};

struct reader {
    struct tfl_input_stream *input;
    struct tfl_matrix_builder *builder;
    enum layout layout;
    enum symmetry symmetry;
    int dimensions;              /* 1 for a vector, else 2 */
    int index_words, part_words; /* in an entry */
    int64_t rows, cols, entries;
    int64_t row, col;             /* of the current entry, from 0 */
    bool triangle_seen[2];        /* by tfl_triangle */
    const char *words[MAX_WORDS]; /* the first ones of the current line */
    int word_count;
};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

static void append_word(struct reader *reader, const char *word)
{
    if (reader->word_count < MAX_WORDS)
        reader->words[reader->word_count] = word;
    reader->word_count++;
}

static void split_words(struct reader *reader, char *text)
{
    reader->word_count = 0;
    for (;;) {
        while (is_blank(*text))
            text++;
        if (*text == '\0' || *text == '%')
            return;
        append_word(reader, text);
        text += strcspn(text, " \t\f\v");
        if (*text != '\0')
            *text++ = '\0';
    }
}

/* Advances to the next line that has words; there are none at the end of the file. The banner looks
 * like a comment, so its leading percent signs are skipped. */
static tfl_status read_words(struct reader *reader, bool is_banner)
{
    reader->word_count = 0;
    while (reader->word_count == 0) {
        char *line;
        TFL_TRY(tfl_input_read_line(reader->input, &line));
        if (!line)
            break;
        split_words(reader, is_banner ? line + strspn(line, " \t%") : line);
    }
    return TFL_OK;
}

/* Replaces each word r*c of Fortran's list-directed output with r words c. */
static void expand_repeat_counts(struct reader *reader)
{
    const char *words[MAX_WORDS];
    int word_count = reader->word_count;
    memcpy(words, reader->words, sizeof words);
    reader->word_count = 0;
    for (int i = 0; i < word_count; i++)
        for (int64_t copies = tfl_scan_repeat_count(&words[i]); copies > 0; copies--)
            append_word(reader, words[i]);
}

static tfl_status check_word_count(struct reader *reader, const char *what, int count)
{
    if (reader->word_count < count)
        expand_repeat_counts(reader);
    if (reader->word_count == count)
        return TFL_OK;
    return TFL_FAIL(TFL_BAD_FILE, "%s needs %d number%s, separated by spaces, but has %d", what,
                    count, count == 1 ? "" : "s", reader->word_count);
}

static tfl_status parse_qualifier(const struct qualifier *qualifier, const char *word, int *choice)
{
    for (*choice = 0; *choice < MAX_CHOICES && qualifier->choices[*choice]; ++*choice)
        if (strcasecmp(word, qualifier->choices[*choice]) == 0)
            return TFL_OK;
    return TFL_FAIL(TFL_BAD_FILE, "the %s '%.40s' is not %s", qualifier->name, word,
                    qualifier->expected);
}

static tfl_status read_qualifiers(struct reader *reader, int chosen[QUALIFIERS])
{
    TFL_TRY(read_words(reader, true));
    if (reader->word_count == 0)
        return TFL_FAIL(TFL_BAD_FILE, "the file is empty");
    if (strstr(reader->words[0], "\xC2\xA0"))
        return TFL_FAIL(TFL_BAD_FILE, "replace the no-break spaces (U+00A0) with plain ones");
    if (strcasecmp(reader->words[0], "MatrixMarket") != 0)
        return TFL_FAIL(TFL_BAD_FILE, "the file starts with neither the %%%%MatrixMarket banner "
                                      "nor a .npy header");
    if (reader->word_count != MAX_WORDS)
        return TFL_FAIL(TFL_BAD_FILE, "the banner needs four words after %%%%MatrixMarket: "
                                      "object, format, field and symmetry");
    for (int i = 0; i < QUALIFIERS; i++)
        TFL_TRY(parse_qualifier(&qualifiers[i], reader->words[1 + i], &chosen[i]));
    return TFL_OK;
}

static tfl_status read_banner(struct reader *reader)
{
    int chosen[QUALIFIERS];
    TFL_TRY(read_qualifiers(reader, chosen));
    reader->layout = (enum layout)chosen[LAYOUT];
    reader->symmetry = (enum symmetry)chosen[SYMMETRY];
    reader->dimensions = chosen[OBJECT] == VECTOR ? 1 : 2;
    reader->index_words = reader->layout == COORDINATE ? reader->dimensions : 0;
    reader->part_words = chosen[FIELD] == PATTERN ? 0 : chosen[FIELD] == COMPLEX ? 2 : 1;
    if (reader->layout == ARRAY && chosen[FIELD] == PATTERN)
        return TFL_FAIL(TFL_BAD_FILE, "a pattern needs the coordinate format");
    return TFL_OK;
}

/* An array with a symmetry holds only its lower triangle, and a skew one no diagonal. */
static int64_t get_first_stored_row(const struct reader *reader, int64_t col)
{
    return reader->symmetry == GENERAL ? 0 : col + (reader->symmetry == SKEW);
}

/* A double, because the sizes are not yet validated. */
static double count_stored_entries(const struct reader *reader)
{
    if (reader->layout == COORDINATE)
        return (double)reader->entries;
    double longest_column = (double)(reader->rows - get_first_stored_row(reader, 0));
    return reader->symmetry == GENERAL ? longest_column * (double)reader->cols
                                       : longest_column * (longest_column + 1) / 2;
}

static tfl_status check_sizes(struct reader *reader)
{
    if (reader->symmetry != GENERAL && reader->rows != reader->cols)
        return TFL_FAIL(TFL_BAD_FILE, "a %s matrix must be square, not %lld x %lld",
                        qualifiers[SYMMETRY].choices[reader->symmetry], (long long)reader->rows,
                        (long long)reader->cols);
    double entries = count_stored_entries(reader);
    double min_size = entries * 2 * (reader->index_words + reader->part_words);
    if (min_size > (double)reader->input->size_limit)
        return TFL_FAIL(TFL_BAD_FILE,
                        "the header claims %.0f entries, which need at least %.0f bytes: "
                        "more than the file holds",
                        entries, min_size);
    reader->entries = (int64_t)entries;
    return TFL_OK;
}

static tfl_status read_sizes(struct reader *reader)
{
    TFL_TRY(read_words(reader, false));
    if (reader->word_count == 0)
        return TFL_FAIL(TFL_BAD_FILE, "the file ends before the line of sizes");
    bool has_entry_count = reader->layout == COORDINATE;
    reader->cols = 1;
    TFL_TRY(check_word_count(reader, "the line of sizes", reader->dimensions + has_entry_count));
    TFL_TRY(tfl_parse_integral(reader->words[0], "row count", 0, INT64_MAX, &reader->rows));
    if (reader->dimensions == 2)
        TFL_TRY(tfl_parse_integral(reader->words[1], "column count", 0, INT64_MAX, &reader->cols));
    if (has_entry_count)
        TFL_TRY(tfl_parse_integral(reader->words[reader->dimensions], "entry count", 0, INT64_MAX,
                                   &reader->entries));
    return check_sizes(reader);
}

static tfl_status parse_position(struct reader *reader)
{
    int64_t row, col = 1;
    TFL_TRY(tfl_parse_integral(reader->words[0], "row index", 1, reader->rows, &row));
    if (reader->dimensions == 2)
        TFL_TRY(tfl_parse_integral(reader->words[1], "column index", 1, reader->cols, &col));
    reader->row = row - 1;
    reader->col = col - 1;
    return TFL_OK;
}

static tfl_status parse_part(const char *word, double *part, bool *underflows)
{
    struct tfl_number number;
    TFL_TRY(tfl_parse_number(word, &number));
    if (number.is_complex)
        return TFL_FAIL(TFL_BAD_FILE,
                        "'%.40s' is not a real number: use the field 'complex', "
                        "with a space between the two parts",
                        word);
    *part = number.value.re;
    *underflows |= number.underflows;
    return TFL_OK;
}

static tfl_status check_diagonal(enum symmetry symmetry, tfl_scalar value)
{
    if (symmetry == SKEW && (value.re != 0 || value.im != 0))
        return TFL_FAIL(TFL_BAD_FILE, "the diagonal of a skew-symmetric matrix must be zero");
    if (symmetry == HERMITIAN && value.im != 0)
        return TFL_FAIL(TFL_BAD_FILE, "the diagonal of a Hermitian matrix must be real");
    return TFL_OK;
}

static tfl_status put_mirrored_entry(struct reader *reader, struct tfl_entry entry)
{
    if (reader->row == reader->col)
        return check_diagonal(reader->symmetry, entry.value);
    /* A file that lists both triangles would have each entry doubled. */
    reader->triangle_seen[reader->row > reader->col ? TFL_LOWER : TFL_UPPER] = true;
    if (reader->triangle_seen[TFL_LOWER] && reader->triangle_seen[TFL_UPPER])
        return TFL_FAIL(TFL_BAD_FILE,
                        "entries lie on both sides of the diagonal: list one triangle, or "
                        "change '%s' to 'general'",
                        qualifiers[SYMMETRY].choices[reader->symmetry]);
    if (reader->symmetry == SKEW)
        entry.value.re = -entry.value.re;
    if (reader->symmetry != SYMMETRIC && reader->part_words == 2)
        entry.value.im = -entry.value.im;
    entry.row = reader->col;
    entry.col = reader->row;
    return tfl_builder_put_entry(reader->builder, &entry);
}

static tfl_status parse_entry(struct reader *reader)
{
    TFL_TRY(check_word_count(reader, "an entry", reader->index_words + reader->part_words));
    if (reader->layout == COORDINATE)
        TFL_TRY(parse_position(reader));
    /* Repeated coordinates add up, as in an assembled finite-element matrix. */
    struct tfl_entry entry = {reader->row,
                              reader->col,
                              {1, 0},
                              .adds = reader->layout == COORDINATE && reader->part_words > 0};
    const char *const *parts = reader->words + reader->index_words;
    if (reader->part_words > 0)
        TFL_TRY(parse_part(parts[0], &entry.value.re, &entry.underflows));
    if (reader->part_words > 1)
        TFL_TRY(parse_part(parts[1], &entry.value.im, &entry.underflows));
    TFL_TRY(tfl_builder_put_entry(reader->builder, &entry));
    if (reader->symmetry != GENERAL)
        TFL_TRY(put_mirrored_entry(reader, entry));
    if (reader->layout == ARRAY && ++reader->row == reader->rows)
        reader->row = get_first_stored_row(reader, ++reader->col);
    return TFL_OK;
}

/* Of an array: the entries in the columns before `col`. */
static int64_t count_entries_before(const struct reader *reader, int64_t col)
{
    int64_t longest_column = reader->rows - get_first_stored_row(reader, 0);
    return col * longest_column - (reader->symmetry == GENERAL ? 0 : col * (col - 1) / 2);
}

/* Sets the position to that of an array's entry `index`. */
static void seek_entry(struct reader *reader, int64_t index)
{
    struct tfl_range cols = tfl_span(0, reader->layout == ARRAY ? reader->cols : 0);
    while (tfl_length(cols) > 1) {
        int64_t middle = cols.begin + tfl_length(cols) / 2;
        *(count_entries_before(reader, middle) <= index ? &cols.begin : &cols.end) = middle;
    }
    reader->col = cols.begin;
    reader->row =
        get_first_stored_row(reader, cols.begin) + index - count_entries_before(reader, cols.begin);
}

/* ---- Chunks. Their state is the reader's triangle_seen. ---- */

static tfl_status parse_chunk(void *context, struct tfl_text_chunk *chunk)
{
    struct reader reader = *(const struct reader *)context;
    reader.input = &chunk->input;
    reader.builder = chunk->builder;
    int64_t first_line = chunk->input.line, count = 0;
    int64_t first_entry = reader.layout == ARRAY ? chunk->first_item : 0;
    seek_entry(&reader, first_entry);
    for (;; count++) {
        TFL_TRY(read_words(&reader, false));
        if (reader.word_count == 0)
            break;
        if (first_entry + count >= reader.entries)
            return TFL_STOPPED;
        TFL_TRY(parse_entry(&reader));
    }
    memcpy(chunk->state, reader.triangle_seen, sizeof reader.triangle_seen);
    chunk->line_count = chunk->input.line - first_line;
    chunk->item_count = count;
    return TFL_OK;
}

/* Counts the lines and words of a chunk. The inner loop has 8-bit sums, so that it vectorizes. */
static void count_lines_and_words(const unsigned char *text, int64_t size, int64_t *line_count,
                                  int64_t *word_count)
{
    constexpr int64_t block_size = 240;
    *line_count = size > 0 && text[size - 1] != '\n' && text[size - 1] != '\r';
    *word_count = 0;
    for (int64_t begin = 0; begin < size; begin += block_size) {
        uint8_t lines = 0, words = 0;
        for (int64_t i = begin, end = tfl_min(begin + block_size, size); i < end; i++) {
            lines += (uint8_t)((text[i] == '\n') | ((text[i] == '\r') & (text[i + 1] != '\n')));
            words += (text[i] > ' ') & (text[i + 1] <= ' ');
        }
        *line_count += lines;
        *word_count += words;
    }
}

static int64_t count_entry_lines(const char *text, const char *end)
{
    int64_t count = 0;
    for (; text < end; text += strcspn(text, "\r\n") + 1)
        count += !strchr("\r\n%", text[strspn(text, " \t\f\v")]);
    return count;
}

/* An array's entries have no indices, so they are counted first. The count need only be right for
 * a chunk that can be parsed. */
static tfl_status count_chunk(void *context, struct tfl_text_chunk *chunk)
{
    const struct reader *reader = context;
    const char *text = chunk->input.next, *end = chunk->input.end;
    int64_t word_count;
    count_lines_and_words((const unsigned char *)text, end - text, &chunk->line_count, &word_count);
    bool has_only_numbers = !strchr(text, '%') && !strchr(text, '*');
    chunk->item_count =
        has_only_numbers ? word_count / reader->part_words : count_entry_lines(text, end);
    return TFL_OK;
}

static tfl_status merge_chunk(void *context, struct tfl_text_chunk *chunk)
{
    struct reader *reader = context;
    const bool *triangle_seen = chunk->state;
    bool has_lower = reader->triangle_seen[TFL_LOWER] || triangle_seen[TFL_LOWER];
    bool has_upper = reader->triangle_seen[TFL_UPPER] || triangle_seen[TFL_UPPER];
    if ((has_lower && has_upper) || chunk->first_item + chunk->item_count > reader->entries)
        return TFL_STOPPED;
    reader->triangle_seen[TFL_LOWER] = has_lower;
    reader->triangle_seen[TFL_UPPER] = has_upper;
    return TFL_OK;
}

static tfl_status read_chunks(struct reader *reader, int64_t *count)
{
    bool is_array = reader->layout == ARRAY;
    struct tfl_chunk_parser parser = {.context = reader,
                                      .scan = is_array ? count_chunk : parse_chunk,
                                      .parse = is_array ? parse_chunk : nullptr,
                                      .merge = merge_chunk,
                                      .state_size = sizeof reader->triangle_seen,
                                      .repeats_elements = !is_array};
    TFL_TRY(tfl_parse_chunks(reader->input, reader->builder, &parser, count));
    seek_entry(reader, *count);
    return TFL_OK;
}

/* ---- The file ---- */

static tfl_status read_entries(struct reader *reader)
{
    int64_t chunk_start = tfl_choose_chunk_start(reader->builder->queue);
    reader->row = get_first_stored_row(reader, 0);
    for (int64_t count = 0; count < reader->entries; count++) {
        if (reader->input->offset > chunk_start) {
            chunk_start = INT64_MAX;
            TFL_TRY(read_chunks(reader, &count));
            if (count == reader->entries)
                break;
        }
        TFL_TRY(read_words(reader, false));
        if (reader->word_count == 0)
            return TFL_FAIL(TFL_BAD_FILE, "the file ends after %lld of its %lld entries",
                            (long long)count, (long long)reader->entries);
        TFL_TRY(parse_entry(reader));
    }
    TFL_TRY(read_words(reader, false));
    if (reader->word_count > 0)
        return TFL_FAIL(TFL_BAD_FILE, "more entries than the %lld that the header declares",
                        (long long)reader->entries);
    return TFL_OK;
}

static tfl_status parse_file(struct tfl_input_stream *input, struct tfl_matrix_builder *builder)
{
    struct reader reader = {.input = input, .builder = builder};
    TFL_TRY(read_banner(&reader));
    TFL_TRY(read_sizes(&reader));
    builder->is_vector = reader.dimensions == 1;
    TFL_TRY(tfl_builder_create_matrix(builder, reader.part_words == 2 ? TFL_Z : TFL_D, reader.rows,
                                      reader.cols));
    return read_entries(&reader);
}

tfl_status tfl_market_read(struct tfl_input_stream *input, struct tfl_matrix_builder *builder)
{
    return tfl_read_on_root(input, builder, parse_file);
}

/* Floats get 17 digits too, since readers take text as double. */
static tfl_status print_slab(void *user, const struct tfl_slab *slab)
{
    struct tfl_atomic_file *file = user;
    for (int64_t j = 0; j < slab->elements.cols && tfl_atomic_file_get_status(file) == TFL_OK; j++)
        for (int64_t i = 0; i < slab->elements.rows; i++) {
            tfl_scalar value = tfl_element_get(&slab->elements, i, j);
            if (tfl_is_complex(slab->elements.type))
                tfl_atomic_file_print(file, "%.17g %.17g\n", value.re, value.im);
            else
                tfl_atomic_file_print(file, "%.17g\n", value.re);
        }
    return tfl_atomic_file_get_status(file);
}

/* A vector becomes a matrix too, since few programs read the vector object. */
tfl_status tfl_market_write(tfl_queue *queue, struct tfl_atomic_file *file, tfl_matrix *matrix)
{
    if (file)
        tfl_atomic_file_print(file, "%%%%MatrixMarket matrix array %s general\n%lld %lld\n",
                              tfl_is_complex(tfl_matrix_type(matrix)) ? "complex" : "real",
                              (long long)tfl_matrix_rows(matrix),
                              (long long)tfl_matrix_cols(matrix));
    struct tfl_slab_pass pass = {.first_rank_only = true, .visit = print_slab, .user = file};
    return tfl_pass_slabs(queue, matrix, &pass);
}
