/* Parses text as tasks, a batch of chunks at a time. The chunks of a batch are scanned in parallel,
 * numbered, parsed in parallel, and merged in the file's order. A chunk that fails or cannot stand
 * alone ends this: the caller's sequential parser reads on from its start. So that parser gives
 * every message, and nothing depends on the number of workers or on the chunks' boundaries. */
#ifndef TFL_DIST_IO_TEXT_CHUNKS_H
#define TFL_DIST_IO_TEXT_CHUNKS_H

#include "dist/io/input_stream.h"
#include "dist/io/matrix_builder.h"

/* Whole lines. An item is what the parser counts: an entry, or a row. */
struct tfl_text_chunk {
    struct tfl_input_stream input;      /* in memory */
    struct tfl_matrix_builder *builder; /* for its entries */
    int64_t index;                      /* from 0, in one call of tfl_parse_chunks */
    int64_t line_count, item_count;
    int64_t first_item;
    void *state; /* the parser's; initially zero, and reused by later chunks */
};

typedef tfl_status tfl_chunk_fn(void *context, struct tfl_text_chunk *chunk);

struct tfl_chunk_parser {
    void *context; /* tasks only read it */
    /* A task that sets line_count and item_count. input.line is only a lower bound. */
    tfl_chunk_fn *scan;
    /* An optional second task, which knows first_item and input.line. */
    tfl_chunk_fn *parse;
    /* On the calling thread. TFL_STOPPED leaves the chunk to the sequential parser, and must have
     * changed nothing. Any other failure is final, and has set the line of the file's input. */
    tfl_chunk_fn *merge;
    size_t state_size;
    void (*free_state)(void *state); /* optional */
    int64_t line_length;             /* a typical one, or 0 */
    bool repeats_elements;           /* so the entries must be stored in order */
};

/* The input's offset from which on tasks should parse it. */
int64_t tfl_choose_chunk_start(const tfl_queue *queue);
/* The memory that a batch may take. Entries are buffered if they repeat, or go to other ranks. */
int64_t tfl_bound_batch_bytes(int worker_count, int64_t line_length, bool buffers_entries);
/* Consumes lines of `input`, and adds their items to `*item_count`. For one file, line and
 * line_length, the chunks are the same in each call. */
tfl_status tfl_parse_chunks(struct tfl_input_stream *input, struct tfl_matrix_builder *builder,
                            const struct tfl_chunk_parser *parser, int64_t *item_count);

#endif
