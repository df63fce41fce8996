/* The entries of a chunk of text, kept until they can be stored in the file's order. */
#ifndef TFL_DIST_IO_ENTRY_BUFFER_H
#define TFL_DIST_IO_ENTRY_BUFFER_H

#include "dist/io/input_stream.h"
#include "dist/io/matrix_builder.h"

/* The matrix is partitioned into buckets, so that the entries of one element share a bucket. */
constexpr int TFL_MAX_BUCKETS = 128;

struct tfl_buffered_entry {
    struct tfl_entry entry;
    int32_t line; /* after the buffer's first_line */
    int32_t next; /* 1 + the index of the bucket's next entry, or 0 */
};

struct tfl_entry_buffer {
    struct tfl_matrix_builder builder;    /* appends to the buffer; first, so that it casts to it */
    const struct tfl_input_stream *input; /* gives each entry its line */
    int64_t first_line;
    int bucket_count;
    TFL_DYNAMIC_ARRAY(struct tfl_buffered_entry) entries; /* the caller frees the items */
    struct {
        int32_t first, last; /* 1 + an index, or 0 */
    } buckets[TFL_MAX_BUCKETS];
};

/* Empties the buffer, and prepares it for the lines that `input` has yet to return. */
void tfl_reset_entry_buffer(struct tfl_entry_buffer *buffer, const struct tfl_input_stream *input,
                            int worker_count);

/* After a failure of these two, `*line` is that of the first entry that was refused. */

/* Stores the entries of the lines before `end_line`, one after the other. */
tfl_status tfl_store_entries(const struct tfl_entry_buffer *buffer, int64_t end_line,
                             struct tfl_matrix_builder *builder, int64_t *line);
/* Stores consecutive buffers with a task for each bucket. `builder` has no overrides. */
tfl_status tfl_store_buckets(const struct tfl_entry_buffer *buffers, int64_t count,
                             struct tfl_matrix_builder *builder, int64_t *line);

#endif
