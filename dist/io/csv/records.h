/* Delimited text as a series of records, split into cells. Blank lines and comments
 * are counted and skipped. */
#ifndef TFL_DIST_IO_RECORDS_H
#define TFL_DIST_IO_RECORDS_H

#include "dist/io/csv/declaration.h"
#include "dist/io/text_chunks.h"

#include <csv.h>
#include <string.h>

struct tfl_chunk_counts {
    int64_t lines, records;
};

struct tfl_records {
    struct tfl_input_stream *input;
    struct csv_parser parser;
    struct tfl_declaration declaration;
    char delimiter; /* a space stands for any run of spaces and tabs */
    int64_t blank_lines, comment_lines;
    /* Once the table is found, a comment that may be one of its rows is refused. */
    int64_t width, first_row_line;
    int64_t labelled_from_line; /* 0 unless rows start with words */
    bool ended;                 /* there is no current record */

    int64_t line;                  /* where the current record starts */
    TFL_DYNAMIC_ARRAY(char) cells; /* one after the other, each with its NUL */
    int64_t count;                 /* without empty cells at the end */
    bool quotes_lead;              /* the first cell has quotes, and the last has none */
    bool quotes_end;               /* the last cell has quotes */
    int64_t empty_row; /* the line of a row of empty cells since the record before, or 0 */
    bool misquoted;    /* so the line is left as one cell */

    int64_t count_with_empty;
    bool closed, is_out_of_memory;

    /* The chunks that tfl_records_count merged. A later pass finds the same ones. */
    struct tfl_matrix_builder *builder;
    int64_t first_chunk_row, chunk_line_length;
    TFL_DYNAMIC_ARRAY(struct tfl_chunk_counts) chunks;
};

/* Call tfl_records_free afterwards. */
void tfl_records_init(struct tfl_records *records, struct tfl_input_stream *input,
                      struct tfl_matrix_builder *builder);
/* The same for a chunk among the rows of `file`. */
void tfl_records_init_chunk(struct tfl_records *records, const struct tfl_records *file,
                            struct tfl_text_chunk *chunk);
void tfl_records_free(struct tfl_records *records);

/* Rewinds the input, and skips `line_count` lines. */
tfl_status tfl_records_restart(struct tfl_records *records, int64_t line_count);
/* Sets the delimiter to that of the lines ahead, from among `candidates`, or else to a space. */
tfl_status tfl_records_find_delimiter(struct tfl_records *records, const char *candidates);
tfl_status tfl_records_read(struct tfl_records *records);
/* Counts the records from first_row_line on, which is faster than splitting them. */
tfl_status tfl_records_count(struct tfl_records *records, int64_t *count);

static inline const char *tfl_get_next_cell(const char *cell)
{
    return cell + strlen(cell) + 1;
}

#endif
