/* Reading delimited text. One pass finds the table and counts its rows, and a second one stores
 * them, so that only a line, or a batch of chunks, is held beside the matrix. */
#include "dist/io/csv/aggregate.h"
#include "dist/io/csv/cell.h"
#include "dist/io/csv/pairs.h"
#include "dist/io/csv/table.h"
#include "dist/io/formats.h"
#include "dist/io/root_read.h"
#include "runtime/graph/queue.h"

#include <stdio.h>
#include <stdlib.h>

/* The use of the point, or of the comma, in the numbers so far. */
struct mark_use {
    struct tfl_excerpt first;
    bool is_decimal; /* in a number where it cannot separate thousands */
};

struct labelled_row {
    int64_t line, last_line;
    int64_t text_offset; /* of its label, which its cells follow */
};

/* A chunk's labels, which must be checked in the file's order. */
struct labelled_rows {
    TFL_DYNAMIC_ARRAY(struct labelled_row) rows;
    TFL_DYNAMIC_ARRAY(char) text;
};

struct reader {
    const struct tfl_text_options *options;
    struct tfl_matrix_builder *builder;
    struct tfl_file_metadata *metadata;
    struct tfl_records records;
    struct tfl_table table;
    tfl_type type;
    bool needs_complex;
    struct mark_use point, comma;
    int64_t counting_rows; /* whose first cell is their index */
    int64_t integer_rows;  /* whose first cell is plain digits, where that matters */
    bool has_point_zero;   /* a cell such as 2.0, in what may be a pandas Series */
    struct tfl_pairs pairs;
    struct tfl_aggregate_detector aggregates;
    int64_t complex_pair_count;          /* of cells such as (1.0,2.0) */
    struct tfl_excerpt bracketed_number; /* a pair such as (1,5), which may be -1.5 in accounts */
    TFL_DYNAMIC_ARRAY(double) values;    /* of the cells that `aggregates` has yet to get */
    struct labelled_rows *deferred;      /* nullptr unless this reads a chunk */
};

static void keep_first_excerpt(struct tfl_excerpt *excerpt, const char *text, int64_t line)
{
    if (excerpt->line)
        return;
    excerpt->line = line;
    (void)snprintf(excerpt->text, sizeof excerpt->text, "%s", text);
}

static void record_mark(struct mark_use *use, const char *cell, int64_t line)
{
    keep_first_excerpt(&use->first, cell, line);
    use->is_decimal = !tfl_cell_may_be_grouped(cell);
}

static void record_marks(struct reader *reader, const char *cell, bool row_has_comma)
{
    if (!reader->point.is_decimal && strchr(cell, '.'))
        record_mark(&reader->point, cell, reader->records.line);
    if (row_has_comma && !reader->comma.is_decimal && strchr(cell, ','))
        record_mark(&reader->comma, cell, reader->records.line);
}

static tfl_status refuse_mark(struct reader *reader, const struct mark_use *use, const char *reason)
{
    return TFL_FAIL_AT_LINE(reader->records.input, use->first.line, "'%s' %s", use->first.text,
                            reason);
}

static tfl_status check_marks(struct reader *reader)
{
    const struct mark_use *point = &reader->point, *comma = &reader->comma;
    char decimal = reader->options->decimal, delimiter = reader->records.delimiter;
    if (point->first.line && comma->first.line)
        return refuse_mark(reader, point->first.line > comma->first.line ? point : comma,
                           "is in a file with both points and commas in its numbers: use one "
                           "decimal mark, and no thousands separators");
    const struct mark_use *use = comma->first.line ? comma : point;
    if (!use->first.line || decimal == (use == comma ? ',' : '.'))
        return TFL_OK;
    if (decimal)
        return refuse_mark(reader, use,
                           "goes against --decimal: write it without thousands separators");
    if (use == comma && !reader->table.delimiter_known &&
        (delimiter == ' ' || (reader->table.cols == 1 && !tfl_table_has_labels(&reader->table))))
        return refuse_mark(reader, use,
                           "may be one number or two: give --decimal comma, or --delimiter comma");
    if (use->is_decimal || (use == comma) == (delimiter == ';'))
        return TFL_OK;
    return refuse_mark(reader, use,
                       use == comma ? "may have a decimal comma or a thousands separator: give "
                                      "--decimal comma, or remove the separators"
                                    : "may have a decimal point or a thousands separator: give "
                                      "--decimal point, or remove the separators");
}

static bool are_rows_joinable(const struct reader *reader)
{
    const struct tfl_table *table = &reader->table;
    return reader->pairs.joinable == table->rows && !table->has_header && !table->delimiter_known &&
           !reader->options->decimal;
}

/* Integers alone are no sign of labels: the line above may be an integer matrix's title. */
static bool may_have_index(const struct reader *reader)
{
    const struct tfl_table *table = &reader->table;
    if (table->labels != TFL_LABELS_SUSPECTED || table->rows < 2)
        return false;
    bool has_fractions = reader->point.first.line || reader->comma.first.line;
    return reader->counting_rows == table->rows ||
           (reader->integer_rows == table->rows && (has_fractions || table->lacks_one_name));
}

/* pandas writes no bare integer among floats, so a second one shows that the 0 is data. */
static bool zero_may_be_name(const struct reader *reader)
{
    return reader->table.may_be_series && reader->integer_rows == 1;
}

/* Refuses the ambiguities that only the whole table reveals. */
static tfl_status check_table(struct reader *reader)
{
    const struct tfl_table *table = &reader->table;
    reader->records.input->line = table->lines_above + 1;
    if (are_rows_joinable(reader) &&
        (table->has_one_quoted_name || tfl_pairs_look_joined(&reader->pairs)))
        return TFL_FAIL(TFL_BAD_FILE,
                        "'%s' may be two columns or one number: give --delimiter comma or "
                        "--decimal comma, or remove the thousands separators",
                        reader->pairs.first);
    if (may_have_index(reader))
        return TFL_FAIL(TFL_BAD_FILE,
                        "the first column has integers and no name of a variable, so it may "
                        "be labels: give --row-labels yes or no");
    if (zero_may_be_name(reader) && reader->has_point_zero) /* a writer of 2.0 would write 0.0 */
        return tfl_refuse_first_row(&reader->records, table->lines_above + 1,
                                    "the 0 is written unlike the numbers below");
    if (reader->bracketed_number.line &&
        (reader->complex_pair_count < table->rows * table->cols ||
         reader->records.delimiter == ';' || reader->options->decimal == ','))
        return TFL_FAIL_AT_LINE(
            reader->records.input, reader->bracketed_number.line,
            "'%s' may be a complex number or a negative one: write it as 1+2j or with a minus sign",
            reader->bracketed_number.text);
    return check_marks(reader);
}

static void record_first_cell(struct reader *reader, const char *cell)
{
    const char *mark = strpbrk(cell, ".,");
    reader->integer_rows += tfl_cell_is_digits(cell + (*cell == '-'));
    reader->has_point_zero |= mark && strcmp(mark + 1, "0") == 0;
}

static tfl_status check_detected_label(struct reader *reader, const char *label, int64_t row,
                                       bool is_repeated)
{
    if (tfl_cell_is_number(label)) {
        char hint[80] = "";
        long long first_line = reader->table.lines_above + 1;
        if (row == 1 && !reader->table.has_header)
            (void)snprintf(hint, sizeof hint, ", or give --header %lld if that line is a header",
                           first_line);
        return TFL_FAIL(TFL_BAD_FILE,
                        "this row starts with the number %.40s, but line %lld with text: start "
                        "every row with a number, or every row with a word%s",
                        label, first_line, hint);
    }
    if ((row > 0 || reader->table.rows > 2) && (!*label || tfl_cell_names_total(label)))
        return TFL_FAIL(TFL_BAD_FILE,
                        "the row %s%.40s%s may hold totals: delete it, or give --row-labels yes to "
                        "read it as data",
                        *label ? "'" : "without a label", label, *label ? "'" : "");
    if (is_repeated)
        return TFL_FAIL(
            TFL_BAD_FILE,
            "'%.40s' is repeated in the first column, so that may be a category and not "
            "row labels: encode it as numbers, or make the labels unique",
            label);
    tfl_aggregate_start_row(&reader->aggregates, label, row, reader->records.line);
    return TFL_OK;
}

static tfl_status append_label(struct reader *reader, const char *label, int64_t row)
{
    bool is_repeated;
    TFL_TRY(
        tfl_label_set_append(&reader->metadata->labels[TFL_DIMENSION_ROWS], label, &is_repeated));
    return reader->table.labels == TFL_LABELS_WORDS
               ? check_detected_label(reader, label, row, is_repeated)
               : TFL_OK;
}

static tfl_status defer_label(struct reader *reader, const char *label)
{
    const struct tfl_records *records = &reader->records;
    auto text = &reader->deferred->text;
    int64_t size = records->cells.items + records->cells.count - label;
    struct labelled_row row = {records->line, records->input->line, text->count};
    if (!TFL_ARRAY_RESERVE(text, text->count + size) ||
        !TFL_ARRAY_APPEND(&reader->deferred->rows, row))
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for the labels of a chunk");
    memcpy(text->items + text->count, label, (size_t)size);
    text->count += size;
    return TFL_OK;
}

static tfl_status check_label(struct reader *reader, const char *cell, int64_t row)
{
    const struct tfl_table *table = &reader->table;
    bool counts = (table->labels == TFL_LABELS_INDEX || table->labels == TFL_LABELS_SUSPECTED) &&
                  tfl_cell_get_index(cell) == table->first_index + row;
    reader->counting_rows += counts;
    if (table->labels == TFL_LABELS_INDEX && !counts)
        return TFL_FAIL(TFL_BAD_FILE,
                        "the first column has no name, but '%.40s' does not count the rows: give "
                        "--row-labels yes or no",
                        cell);
    if (table->labels != TFL_LABELS_WORDS && table->labels != TFL_LABELS_DECLARED)
        return TFL_OK;
    return reader->deferred ? defer_label(reader, cell) : append_label(reader, cell, row);
}

static tfl_status check_width(const struct reader *reader, int64_t row)
{
    const struct tfl_records *records = &reader->records;
    const struct tfl_table *table = &reader->table;
    long long width = table->margin + tfl_table_has_labels(table) + table->cols;
    long long first_line = table->lines_above + 1;
    if (records->misquoted)
        return TFL_FAIL(TFL_BAD_FILE, "a quote stands inside a cell in '%.40s': quote whole cells",
                        records->cells.items);
    if (records->count == width)
        return TFL_OK;
    if (records->count < width && records->count_with_empty >= width && row > 1)
        return TFL_FAIL(TFL_BAD_FILE, "column %lld: the cell is empty: write a number in it",
                        width);
    char hint[80] = "";
    if (row == 1 && table->cols == 1)
        (void)snprintf(hint, sizeof hint, ", or give --header %lld if that is a title", first_line);
    return TFL_FAIL(TFL_BAD_FILE,
                    "the row that starts '%.40s' has %lld cell%s, but line %lld has %lld: fill the "
                    "gaps, start notes with #, check --delimiter and --decimal%s",
                    records->cells.items, (long long)records->count, records->count == 1 ? "" : "s",
                    first_line, width, hint);
}

/* Adds the column to the message. An option is suggested only if it would skip no measurement. */
static tfl_status locate_cell(const struct reader *reader, const char *cell, int64_t row,
                              int64_t col)
{
    const struct tfl_table *table = &reader->table;
    long long column = table->margin + tfl_table_has_labels(table) + col + 1;
    bool may_be_name =
        row == 0 && (tfl_cell_is_identifier(cell) || tfl_cell_classify(cell) == TFL_CELL_WORDS);
    bool may_be_label = column == 1 && table->cols > 1 && may_be_name;
    char hint[80] = "";
    if (may_be_name && table->may_start_with_header)
        (void)snprintf(hint, sizeof hint, "; if the line is a header, give --header %lld",
                       (long long)reader->records.line);
    return TFL_FAIL(TFL_BAD_FILE, "column %lld: %s%s%s", column, tfl_last_error(), hint,
                    may_be_label ? "; if the column has labels, give --row-labels yes" : "");
}

static tfl_status store_cells(struct reader *reader, const char *cell, int64_t row)
{
    bool has_comma =
        memchr(reader->records.cells.items, ',', (size_t)reader->records.cells.count) != nullptr;
    for (int64_t col = 0; col < reader->table.cols; col++, cell = tfl_get_next_cell(cell)) {
        struct tfl_number number;
        if (tfl_cell_parse(cell, &number) != TFL_OK)
            return locate_cell(reader, cell, row, col);
        reader->needs_complex = number.is_complex && reader->type != TFL_Z;
        if (reader->needs_complex)
            return TFL_OK;
        record_marks(reader, cell, has_comma && !number.is_pair);
        reader->complex_pair_count += number.is_pair;
        if (number.is_pair && strchr(cell, '.') == strrchr(cell, '.'))
            keep_first_excerpt(&reader->bracketed_number, cell, reader->records.line);
        if (reader->table.labels == TFL_LABELS_WORDS)
            reader->values.items[reader->values.count++] = number.value.re + number.value.im;
        TFL_TRY(tfl_builder_put_entry(
            reader->builder,
            &(struct tfl_entry){row, col, number.value, .underflows = number.underflows}));
    }
    return TFL_OK;
}

static tfl_status store_row(struct reader *reader, int64_t row)
{
    if (row > 0 && reader->records.empty_row)
        return TFL_FAIL_AT_LINE(reader->records.input, reader->records.empty_row,
                                "the row has only empty cells: fill them, or delete the line");
    TFL_TRY(check_width(reader, row));
    const char *cell = reader->records.cells.items;
    for (int64_t i = 0; i < reader->table.margin; i++, cell++)
        if (*cell)
            return TFL_FAIL(TFL_BAD_FILE,
                            "column %lld holds '%.40s', but is empty in the first rows: fill it",
                            (long long)i + 1, cell);
    if (reader->records.count == 2 && reader->records.delimiter == ',' &&
        reader->pairs.joinable == row)
        tfl_pairs_add(&reader->pairs, reader->records.cells.items,
                      tfl_get_next_cell(reader->records.cells.items));
    if (reader->table.may_be_series || reader->table.labels == TFL_LABELS_SUSPECTED)
        record_first_cell(reader, cell);
    TFL_TRY(check_label(reader, cell, row));
    if (tfl_table_has_labels(&reader->table))
        cell = tfl_get_next_cell(cell);
    if (reader->table.labels != TFL_LABELS_WORDS)
        return store_cells(reader, cell, row);
    if (!reader->deferred)
        reader->values.count = 0;
    if (!TFL_ARRAY_RESERVE(&reader->values, reader->values.count + reader->table.cols))
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for a row of text");
    TFL_TRY(store_cells(reader, cell, row));
    if (!reader->deferred && !reader->needs_complex)
        tfl_aggregate_add_cells(&reader->aggregates, cell, reader->values.items);
    return TFL_OK;
}

/* ---- Chunks. Each has a reader of its own, which counts from zero. ---- */

struct chunk_state {
    struct reader reader;
    struct labelled_rows labelled;
};

static void free_chunk_state(void *state)
{
    struct chunk_state *chunk = state;
    free(chunk->reader.values.items);
    free(chunk->labelled.rows.items);
    free(chunk->labelled.text.items);
}

static tfl_status look_up_chunk(void *context, struct tfl_text_chunk *chunk)
{
    const struct tfl_records *records = &((const struct reader *)context)->records;
    if (chunk->index >= records->chunks.count)
        return TFL_STOPPED;
    chunk->line_count = records->chunks.items[chunk->index].lines;
    chunk->item_count = records->chunks.items[chunk->index].records;
    return TFL_OK;
}

static tfl_status store_chunk_rows(struct reader *reader, const struct tfl_text_chunk *chunk)
{
    int64_t last_line = chunk->input.line + chunk->line_count;
    for (int64_t i = 0; i <= chunk->item_count; i++) {
        TFL_TRY(tfl_records_read(&reader->records));
        if (reader->records.ended != (i == chunk->item_count))
            return TFL_STOPPED;
        if (!reader->records.ended)
            TFL_TRY(store_row(reader, chunk->first_item + i));
        if (reader->needs_complex)
            return TFL_STOPPED;
    }
    return chunk->input.line == last_line ? TFL_OK : TFL_STOPPED;
}

static tfl_status parse_chunk(void *context, struct tfl_text_chunk *chunk)
{
    const struct reader *file = context;
    struct chunk_state *state = chunk->state;
    struct labelled_rows labelled = state->labelled;
    /* On the stack, so that no other worker writes to its cache lines. */
    struct reader reader = {.options = file->options,
                            .builder = chunk->builder,
                            .table = file->table,
                            .type = file->type,
                            .point = file->point,
                            .comma = file->comma,
                            .pairs.joinable = chunk->first_item,
                            .values = state->reader.values,
                            .deferred = &labelled};
    reader.values.count = labelled.rows.count = labelled.text.count = 0;
    tfl_records_init_chunk(&reader.records, &file->records, chunk);
    tfl_status status = store_chunk_rows(&reader, chunk);
    tfl_records_free(&reader.records);
    reader.deferred = nullptr;
    *state = (struct chunk_state){reader, labelled};
    return status;
}

static void merge_mark(struct mark_use *use, const struct mark_use *later)
{
    keep_first_excerpt(&use->first, later->first.text, later->first.line);
    use->is_decimal |= later->is_decimal;
}

static tfl_status merge_chunk(void *context, struct tfl_text_chunk *chunk)
{
    struct reader *reader = context;
    const struct chunk_state *state = chunk->state;
    const struct reader *later = &state->reader;
    merge_mark(&reader->point, &later->point);
    merge_mark(&reader->comma, &later->comma);
    keep_first_excerpt(&reader->bracketed_number, later->bracketed_number.text,
                       later->bracketed_number.line);
    tfl_pairs_merge(&reader->pairs, &later->pairs, chunk->first_item);
    reader->counting_rows += later->counting_rows;
    reader->integer_rows += later->integer_rows;
    reader->complex_pair_count += later->complex_pair_count;
    reader->has_point_zero |= later->has_point_zero;
    reader->records.blank_lines += later->records.blank_lines;
    reader->records.comment_lines += later->records.comment_lines;
    for (int64_t i = 0; i < state->labelled.rows.count; i++) {
        struct labelled_row row = state->labelled.rows.items[i];
        const char *label = state->labelled.text.items + row.text_offset;
        reader->records.line = row.line;
        reader->records.input->line = row.last_line;
        TFL_TRY(append_label(reader, label, chunk->first_item + i));
        if (reader->table.labels == TFL_LABELS_WORDS)
            tfl_aggregate_add_cells(&reader->aggregates, tfl_get_next_cell(label),
                                    later->values.items + i * reader->table.cols);
    }
    return TFL_OK;
}

static tfl_status store_chunks(struct reader *reader, int64_t *row)
{
    struct tfl_chunk_parser parser = {.context = reader,
                                      .scan = look_up_chunk,
                                      .parse = parse_chunk,
                                      .merge = merge_chunk,
                                      .state_size = sizeof(struct chunk_state),
                                      .free_state = free_chunk_state,
                                      .line_length = reader->records.chunk_line_length};
    return tfl_parse_chunks(reader->records.input, reader->builder, &parser, row);
}

/* ---- The file ---- */

/* Stops early at the first complex number, if the type is real. */
static tfl_status store_rows(struct reader *reader, tfl_type type)
{
    const struct tfl_table *table = &reader->table;
    reader->type = type;
    reader->needs_complex = false;
    reader->counting_rows = reader->integer_rows = 0;
    reader->pairs = (struct tfl_pairs){0};
    TFL_TRY(tfl_builder_create_matrix(reader->builder, type, table->rows, table->cols));
    if (tfl_table_has_labels(table))
        TFL_TRY(tfl_label_set_reset(&reader->metadata->labels[TFL_DIMENSION_ROWS],
                                    TFL_LABEL_ROW_NAMES, table->rows));
    if (table->labels == TFL_LABELS_WORDS)
        TFL_TRY(tfl_aggregate_reset(&reader->aggregates, table->rows, table->cols));
    TFL_TRY(tfl_records_restart(&reader->records, table->lines_above));
    for (int64_t row = 0; row <= table->rows && !reader->needs_complex; row++) {
        if (reader->records.chunks.count > 0 && row == reader->records.first_chunk_row)
            TFL_TRY(store_chunks(reader, &row));
        TFL_TRY(tfl_records_read(&reader->records));
        if (reader->records.ended != (row == table->rows))
            return TFL_FAIL(TFL_BAD_FILE, "the file changed while it was being read");
        if (!reader->records.ended)
            TFL_TRY(store_row(reader, row));
    }
    return TFL_OK;
}

static void append_skipped(char *list, int64_t count, const char *noun, const char *qualifier)
{
    size_t used = strlen(list);
    if (count > 0)
        (void)snprintf(list + used, TFL_SKIPPED_SIZE - used, "%s%lld %s%s%s", used ? ", " : "",
                       (long long)count, noun, count == 1 ? "" : "s", qualifier);
}

static void describe_skipped(const struct reader *reader, char *list)
{
    const struct tfl_table *table = &reader->table;
    append_skipped(list, table->lines_above, "line", " of title or header");
    append_skipped(list, table->margin, "empty column", "");
    append_skipped(list, tfl_table_has_labels(table), "column", " of row labels");
    append_skipped(list, reader->records.comment_lines, "comment line", "");
    append_skipped(list, reader->records.blank_lines, "blank line", "");
    size_t used = strlen(list);
    if (zero_may_be_name(reader))
        (void)snprintf(list + used, TFL_SKIPPED_SIZE - used,
                       "%s, but the first 0 may be pandas's header: --header %lld skips it",
                       used ? "" : "nothing", (long long)table->lines_above + 1);
}

/* An option that fixes one file may change how another is read, without a refusal. */
static tfl_status qualify_advice(tfl_status status)
{
    if (status != TFL_BAD_FILE || !strstr(tfl_last_error(), " --"))
        return status;
    return TFL_FAIL(status,
                    "%s. An option holds for every input of the command: to apply it to this "
                    "file alone, use `tileflow convert` first",
                    tfl_last_error());
}

static tfl_status read_column_names(struct reader *reader)
{
    const struct tfl_table *table = &reader->table;
    struct tfl_records *records = &reader->records;
    struct tfl_label_set *names = &reader->metadata->labels[TFL_DIMENSION_COLUMNS];
    bool may_be_title = records->delimiter == ' ' && !tfl_table_has_labels(table);
    TFL_TRY(tfl_label_set_reset(
        names, may_be_title ? TFL_LABEL_TITLE_WORDS : TFL_LABEL_COLUMN_NAMES, table->cols));
    TFL_TRY(tfl_records_restart(records, table->names_line - 1));
    TFL_TRY(tfl_records_read(records));
    const char *cell = records->cells.items;
    for (int64_t i = 0; i < records->count; i++, cell = tfl_get_next_cell(cell))
        if (i >= records->count - table->cols)
            TFL_TRY(tfl_label_set_append(names, cell, &(bool){}));
    return TFL_OK;
}

/* Keeps the evidence that the other operand of a command may confirm or refute. */
static void describe_decimal_marks(const struct reader *reader, struct tfl_file_metadata *metadata)
{
    const struct mark_use *use = reader->comma.first.line ? &reader->comma : &reader->point;
    char delimiter = reader->records.delimiter;
    if (reader->options->decimal)
        return;
    if (reader->point.first.line)
        metadata->decimal_mark = '.';
    else if (reader->comma.first.line || delimiter == ';')
        metadata->decimal_mark = ',';
    metadata->allows_decimal_comma = metadata->decimal_mark ? metadata->decimal_mark == ','
                                                            : strchr("\t|", delimiter) != nullptr;
    if (!use->is_decimal && delimiter != ',')
        metadata->grouped_number = use->first;
    if (are_rows_joinable(reader))
        keep_first_excerpt(&metadata->split_number, reader->pairs.first,
                           reader->table.lines_above + 1);
}

static tfl_status read_table(struct reader *reader)
{
    TFL_TRY(tfl_input_prepare_table(reader->records.input));
    TFL_TRY(tfl_table_find(&reader->records, reader->options, &reader->table));
    TFL_TRY(store_rows(reader, TFL_D));
    if (reader->needs_complex)
        TFL_TRY(store_rows(reader, TFL_Z));
    TFL_TRY(check_table(reader));
    describe_skipped(reader, reader->metadata->skipped);
    describe_decimal_marks(reader, reader->metadata);
    reader->metadata->aggregate_row = tfl_aggregate_find_row(&reader->aggregates);
    return reader->table.names_line ? read_column_names(reader) : TFL_OK;
}

static void free_reader(struct reader *reader)
{
    tfl_records_free(&reader->records);
    free(reader->aggregates.columns);
    free(reader->values.items);
}

static tfl_status parse_file(struct tfl_input_stream *input, struct tfl_matrix_builder *builder)
{
    [[gnu::cleanup(free_reader)]] struct reader reader = {.options = &builder->queue->options.text,
                                                          .builder = builder,
                                                          .metadata = builder->metadata};
    tfl_records_init(&reader.records, input, builder);
    return qualify_advice(read_table(&reader));
}

tfl_status tfl_delimited_read(struct tfl_input_stream *input, struct tfl_matrix_builder *builder)
{
    return tfl_read_on_root(input, builder, parse_file);
}
