#include "dist/io/csv/records.h"

#include "dist/io/csv/cell.h"
#include "runtime/base/cleanup.h"

#include <ctype.h>
#include <stdlib.h>

constexpr int MAX_RECORD_SIZE = 1 << 30;
constexpr int LIBCSV_BLOCK_SIZE = 1 << 12;

static void init_parser(struct csv_parser *parser)
{
    (void)csv_init(parser, CSV_STRICT | CSV_EMPTY_IS_NULL); /* fails only for a nullptr parser */
    csv_set_blk_size(parser, LIBCSV_BLOCK_SIZE);
}

static void reset_parser(struct csv_parser *parser)
{
    csv_free(parser);
    init_parser(parser);
}

void tfl_records_init(struct tfl_records *records, struct tfl_input_stream *input,
                      struct tfl_matrix_builder *builder)
{
    *records = (struct tfl_records){.input = input, .builder = builder};
    init_parser(&records->parser);
}

void tfl_records_init_chunk(struct tfl_records *records, const struct tfl_records *file,
                            struct tfl_text_chunk *chunk)
{
    tfl_records_init(records, &chunk->input, chunk->builder);
    records->delimiter = file->delimiter;
    records->width = file->width;
    records->labelled_from_line = file->labelled_from_line;
}

void tfl_records_free(struct tfl_records *records)
{
    csv_free(&records->parser);
    free(records->cells.items);
    free(records->chunks.items);
}

tfl_status tfl_records_restart(struct tfl_records *records, int64_t line_count)
{
    records->blank_lines = records->comment_lines = 0;
    reset_parser(&records->parser); /* it may have stopped inside a quote */
    TFL_TRY(tfl_input_rewind(records->input));
    while (records->input->line < line_count) {
        char *line;
        TFL_TRY(tfl_input_read_line(records->input, &line));
        if (!line)
            break;
        TFL_TRY(tfl_declaration_parse_line(&records->declaration, records->input, line, &(bool){}));
    }
    return TFL_OK;
}

static bool is_comment(const char *text)
{
    bool is_label = *text == '#' && isdigit((unsigned char)text[1]);
    return (*text == '#' || *text == '%') && !is_label && !tfl_is_spreadsheet_error(text);
}

static void append_cell(struct tfl_records *records, const char *text, size_t length)
{
    int64_t size = records->cells.count + (int64_t)length + 1;
    records->is_out_of_memory |=
        size > MAX_RECORD_SIZE || !TFL_ARRAY_RESERVE(&records->cells, size);
    if (records->is_out_of_memory)
        return;
    *(char *)mempcpy(records->cells.items + records->cells.count, text, length) = '\0';
    records->cells.count = size;
    records->count_with_empty++;
    if (length > 0)
        records->count = records->count_with_empty;
}

static void clear_cells(struct tfl_records *records)
{
    records->cells.count = records->count = records->count_with_empty = 0;
}

/* The fast path: libcsv's state machine would take half of the reading time. */
static void split_unquoted_record(struct tfl_records *records, const char *line)
{
    char delimiter = records->delimiter;
    const char separators[] = {delimiter, delimiter == ' ' ? '\t' : '\0', '\0'};
    for (bool is_last = false; !is_last;) {
        while (*line == ' ' || (*line == '\t' && delimiter != '\t'))
            line++;
        size_t width = strcspn(line, separators), length = width;
        while (length > 0 && isblank((unsigned char)line[length - 1]))
            length--;
        if (length > 0 || delimiter != ' ')
            append_cell(records, line, length);
        is_last = line[width] == '\0';
        line += width + 1;
    }
}

static tfl_status check_comment(struct tfl_records *records, const char *text)
{
    records->comment_lines++;
    if (!records->width)
        return TFL_OK;
    char delimiter = records->delimiter;
    bool ends_as_row = isdigit((unsigned char)text[strlen(text) - 1]) && strchr(text, delimiter);
    clear_cells(records);
    split_unquoted_record(records, text);
    if (records->count == records->width &&
        tfl_may_be_spreadsheet_error(records->cells.items, ends_as_row && delimiter != ' '))
        return TFL_FAIL(TFL_BAD_FILE,
                        "this may be a comment, or a row that starts with a spreadsheet's error: "
                        "write a number there, or start a comment with '# '");
    if (ends_as_row && records->labelled_from_line &&
        records->input->line >= records->labelled_from_line)
        return TFL_FAIL(TFL_BAD_FILE, "this may be a comment or a labelled row: put its label in "
                                      "quotes if it is a row, or else delete the line");
    return TFL_OK;
}

static void record_blank_line(struct tfl_records *records, const char *line)
{
    const char cell_markers[] = {'"', (char)(records->delimiter == ' ' ? '\0' : records->delimiter),
                                 '\0'};
    records->blank_lines++;
    if (strpbrk(line, cell_markers))
        records->empty_row = records->input->line;
}

/* Its commas would be taken for delimiters, and a wide matrix is printed in pieces. */
static bool is_printed_by_r(const struct tfl_records *records, const char *text)
{
    return *text == '[' &&
           (strncmp(text, "[,1]", strlen("[,1]")) == 0 ||
            (strncmp(text, "[1,]", strlen("[1,]")) == 0 && records->delimiter != ' '));
}

/* A spreadsheet's empty row is a line of delimiters. Ctrl-Z ends some DOS files. */
static tfl_status read_content_line(struct tfl_records *records, char **line)
{
    const char filler[] = {' ', '\t', '"', '\x1A', records->delimiter, '\0'};
    records->empty_row = 0;
    for (;;) {
        TFL_TRY(tfl_input_read_line(records->input, line));
        records->ended = *line == nullptr;
        if (!*line || isdigit((unsigned char)**line)) /* the usual row */
            return TFL_OK;
        const char *text = *line + strspn(*line, " \t");
        bool is_header;
        TFL_TRY(
            tfl_declaration_parse_line(&records->declaration, records->input, text, &is_header));
        if (is_header)
            continue;
        if (text[strspn(text, filler)] == '\0') {
            record_blank_line(records, *line);
        } else if (is_comment(text)) {
            TFL_TRY(check_comment(records, text));
        } else if (is_printed_by_r(records, text)) {
            return TFL_FAIL(
                TFL_BAD_FILE,
                "this is a matrix as R prints it, with rounded numbers: save it with write.csv");
        } else {
            return TFL_OK;
        }
    }
}

/* Returns the first candidate outside quotes. A tab at either end or after a delimiter is padding,
 * and a comma in parentheses belongs to a complex number. */
static char detect_delimiter(const char *line, const char *candidates, bool is_quoted)
{
    size_t best = strlen(candidates);
    const char *end = line + strlen(line), *last_parenthesis = strrchr(line, ')');
    while (end > line && isblank((unsigned char)end[-1]))
        end--;
    bool is_enclosed = false;
    for (const char *at = line + strspn(line, " \t"); at < end; at++) {
        is_quoted ^= *at == '"';
        is_enclosed =
            *at == '(' ? last_parenthesis && at < last_parenthesis : is_enclosed && *at != ')';
        bool is_ignored =
            is_quoted || (*at == ',' && is_enclosed) || (*at == '\t' && strchr(",;\t", at[-1]));
        const char *found = is_ignored ? nullptr : strchr(candidates, *at);
        if (found && (size_t)(found - candidates) < best)
            best = (size_t)(found - candidates);
    }
    return (char)(candidates[best] ? candidates[best] : ' ');
}

/* The sample's last line with a digit decides, as the one least likely to be a title. */
tfl_status tfl_records_find_delimiter(struct tfl_records *records, const char *candidates)
{
    constexpr int min_line_count = 3;
    constexpr int max_line_count = 100;
    constexpr int sample_size = 1 << 16;
    char found = '\0';
    bool has_digits = false, has_open_quote = false;
    size_t bytes = 0;
    for (int i = 0; i < max_line_count && (i < min_line_count || bytes < sample_size); i++) {
        char *line;
        TFL_TRY(read_content_line(records, &line));
        if (!line)
            break;
        bytes += strlen(line);
        bool has_odd_quote = false; /* a quoted cell may have a line break */
        for (const char *quote = line; (quote = strchr(quote, '"')); quote++)
            has_odd_quote = !has_odd_quote;
        bool line_has_digits = strpbrk(line, "0123456789") != nullptr;
        if (line_has_digits || (!has_digits && isalpha((unsigned char)line[strlen(line) - 1])))
            found = detect_delimiter(line, candidates, has_open_quote && has_odd_quote);
        has_open_quote ^= has_odd_quote;
        has_digits |= line_has_digits;
    }
    records->delimiter = (char)(found ? found : ' ');
    return TFL_OK;
}

/* The callback of libcsv, whose `text` is nullptr for an empty cell without quotes. */
static void handle_cell(void *text, size_t length, void *user)
{
    struct tfl_records *records = user;
    for (char *at = text; at && at < (char *)text + length; at++) /* a message has one line */
        if (*at == '\n')
            *at = ' ';
    if (text || records->delimiter != ' ')
        append_cell(records, text ? text : "", length);
}

static void handle_record_end(int terminator, void *user)
{
    (void)terminator;
    ((struct tfl_records *)user)->closed = true;
}

/* Returns libcsv's error. */
static int feed_parser(struct tfl_records *records, char *line)
{
    if (records->delimiter == ' ')
        for (char *tab = strchr(line, '\t'); tab; tab = strchr(tab, '\t'))
            *tab = ' ';
    size_t length = strlen(line);
    if (csv_parse(&records->parser, line, length, handle_cell, handle_record_end, records) ==
        length)
        (void)csv_parse(&records->parser, "\n", 1, handle_cell, handle_record_end, records);
    return csv_error(&records->parser);
}

/* Extends `cell` over the following cells if the delimiter has split a complex number, as in
 * (1.0,2.0) or 1.0 + 2.0im. */
static void join_complex_parts(char *cell, const char *end, char delimiter)
{
    constexpr int max_joint_count = 4;
    char *joints[max_joint_count], *joint = cell + strlen(cell);
    bool precedes_sign = delimiter == ' ' && joint + 2 < end && strchr("+-", joint[1]) && !joint[2];
    if (!precedes_sign && (!strchr(cell, '(') || strchr(cell, ')')))
        return;
    int joint_count = 0;
    for (; joint_count < max_joint_count && joint + 1 < end; joint += strlen(joint)) {
        joints[joint_count++] = joint;
        *joint = delimiter;
        const char *constant = cell;
        (void)tfl_scan_repeat_count(&constant);
        if (tfl_convert_number(constant, &(struct tfl_number){}))
            return;
    }
    while (joint_count > 0)
        *joints[--joint_count] = '\0';
}

/* Gives each number one cell: joins the parts of complex numbers, and expands Fortran's r*c. */
static void normalize_cells(struct tfl_records *records)
{
    TFL_AUTO_FREE char *cells = records->cells.items;
    const char *end = cells + records->cells.count;
    records->cells = (typeof(records->cells)){};
    clear_cells(records);
    for (char *cell = cells; cell < end; cell += strlen(cell) + 1) {
        join_complex_parts(cell, end, records->delimiter);
        const char *constant = cell;
        int64_t copy_count = tfl_scan_repeat_count(&constant);
        while (copy_count-- > 0 && !records->is_out_of_memory)
            append_cell(records, constant, strlen(constant));
    }
}

static tfl_status split_quoted_record(struct tfl_records *records, char *line)
{
    records->closed = false;
    csv_set_delim(&records->parser, (unsigned char)records->delimiter);
    int error = feed_parser(records, line);
    records->misquoted = error == CSV_EPARSE;
    if (records->misquoted) { /* a title may use quotes as it likes */
        reset_parser(&records->parser);
        clear_cells(records);
        append_cell(records, line, strlen(line));
    }
    while (!error && !records->closed && line) { /* a quoted cell has a line break */
        TFL_TRY(tfl_input_read_line(records->input, &line));
        error = line ? feed_parser(records, line) : CSV_EPARSE;
    }
    records->is_out_of_memory |= error && error != CSV_EPARSE;
    if (error != CSV_EPARSE || records->misquoted)
        return TFL_OK;
    return TFL_FAIL_AT_LINE(records->input, records->line, "a quote is opened and not closed");
}

static tfl_status split_record(struct tfl_records *records, char *line)
{
    clear_cells(records);
    records->misquoted = false;
    records->line = records->input->line;
    records->quotes_end = line[strlen(line) - 1] == '"';
    records->quotes_lead = line[0] == '"' && !records->quotes_end;
    bool may_need_normalizing = strpbrk(line, records->delimiter == ' ' ? "(*ij" : "(*");
    if (strchr(line, '"'))
        TFL_TRY(split_quoted_record(records, line));
    else
        split_unquoted_record(records, line);
    if (may_need_normalizing)
        normalize_cells(records);
    return records->is_out_of_memory ? TFL_FAIL(TFL_NO_MEMORY, "no memory for a row of text")
                                     : TFL_OK;
}

tfl_status tfl_records_read(struct tfl_records *records)
{
    char *line;
    TFL_TRY(read_content_line(records, &line));
    return line ? split_record(records, line) : TFL_OK;
}

/* Counts on, up to the end or to the first row that ends after the offset `stop`. */
static tfl_status count_records(struct tfl_records *records, int64_t stop, int64_t *count)
{
    do {
        char *line;
        TFL_TRY(read_content_line(records, &line));
        if (!line)
            return TFL_OK;
        *count += records->input->line >= records->first_row_line;
        records->chunk_line_length = records->input->next - line;
        if (strchr(line, '"'))
            TFL_TRY(split_record(records, line));
    } while (*count == 0 || records->input->offset <= stop);
    return TFL_OK;
}

/* A chunk stands alone unless it declares a size, or ends in a quote or with an empty row. */
static tfl_status count_chunk(void *context, struct tfl_text_chunk *chunk)
{
    [[gnu::cleanup(tfl_records_free)]] struct tfl_records records;
    tfl_records_init_chunk(&records, context, chunk);
    int64_t first_line = chunk->input.line;
    chunk->item_count = 0;
    TFL_TRY(count_records(&records, INT64_MAX, &chunk->item_count));
    chunk->line_count = chunk->input.line - first_line;
    const struct tfl_declaration *declared = &records.declaration;
    bool has_declaration = declared->rows.line || declared->cols.line || declared->name_line;
    return has_declaration || records.empty_row ? TFL_STOPPED : TFL_OK;
}

static tfl_status record_chunk(void *context, struct tfl_text_chunk *chunk)
{
    struct tfl_records *records = context;
    struct tfl_chunk_counts counts = {chunk->line_count, chunk->item_count};
    return TFL_ARRAY_APPEND(&records->chunks, counts) ? TFL_OK : TFL_STOPPED;
}

tfl_status tfl_records_count(struct tfl_records *records, int64_t *count)
{
    *count = 0;
    TFL_TRY(count_records(records, tfl_choose_chunk_start(records->builder->queue), count));
    if (records->ended)
        return TFL_OK;
    struct tfl_chunk_parser parser = {.context = records,
                                      .scan = count_chunk,
                                      .merge = record_chunk,
                                      .line_length = records->chunk_line_length};
    records->first_chunk_row = *count;
    TFL_TRY(tfl_parse_chunks(records->input, records->builder, &parser, count));
    TFL_TRY(count_records(records, INT64_MAX, count));
    records->chunk_line_length = parser.line_length;
    return TFL_OK;
}
