#include "dist/io/text_chunks.h"

#include "dist/io/chunk_source.h"
#include "dist/io/entry_buffer.h"
#include "dist/io/file_tasks.h"
#include "runtime/graph/queue.h"

#include <stdlib.h>

constexpr int64_t MIN_CHUNK_BYTES = 256 << 10;
constexpr int64_t MAX_CHUNK_BYTES = 2 << 20;
constexpr int64_t MAX_BATCH_BYTES = 256 << 20;
constexpr int64_t CHUNKS_PER_WORKER = 8;
/* Buffered entries take many times the memory of their text, so their batches are smaller. */
constexpr int64_t MIN_BUFFERED_BATCH_BYTES = 4 << 20;
constexpr int64_t BUFFERED_CHUNK_BYTES = 64 << 10;
/* A table's rows are stored across the matrix's columns, so a few would share every cache line. */
constexpr int64_t LINES_PER_CHUNK = 16;

struct slot {
    struct tfl_text_chunk chunk;
    struct tfl_range range;
    int64_t first_line; /* the one before the chunk */
    bool is_valid;
};

struct batch {
    struct tfl_input_stream *input;
    struct tfl_matrix_builder *builder;
    const struct tfl_chunk_parser *parser;
    int worker_count;
    int64_t chunk_bytes, slot_count;
    struct slot *slots;
    struct tfl_entry_buffer *buffers; /* one for each slot */
    char *states;

    /* Of the text that is not yet merged. */
    int64_t position, chunk_index, item_count;
};

int64_t tfl_choose_chunk_start(const tfl_queue *queue)
{
    if (queue->read_chunk_bytes)
        return 0;
    return tfl_get_worker_count(queue->options.workers) > 1 ? MIN_CHUNK_BYTES : INT64_MAX;
}

struct batch_size {
    int64_t chunk_bytes, slot_count;
};

static struct batch_size choose_batch_size(int worker_count, int64_t line_length,
                                           bool buffers_entries)
{
    int64_t slot_count = CHUNKS_PER_WORKER * worker_count;
    int64_t chunk_bytes = buffers_entries
                              ? tfl_max(MIN_BUFFERED_BATCH_BYTES / slot_count, BUFFERED_CHUNK_BYTES)
                              : tfl_min(tfl_max(LINES_PER_CHUNK * line_length, MIN_CHUNK_BYTES),
                                        tfl_min(MAX_CHUNK_BYTES, MAX_BATCH_BYTES / slot_count));
    if (line_length <= chunk_bytes)
        return (struct batch_size){chunk_bytes, slot_count};
    /* A chunk of a stream has at least one line. */
    return (struct batch_size){line_length, tfl_max(slot_count * chunk_bytes / line_length, 1)};
}

int64_t tfl_bound_batch_bytes(int worker_count, int64_t line_length, bool buffers_entries)
{
    /* The parser's, the one that a stream may reread, and labelled rows with their values. */
    constexpr int64_t text_copy_count = 4;
    if (worker_count == 1)
        return 0;
    /* For each byte of text: a line of two gives a symmetric matrix two entries. */
    int64_t entry_bytes = buffers_entries ? (int64_t)sizeof(struct tfl_buffered_entry) : 0;
    struct batch_size size =
        choose_batch_size(worker_count, tfl_min(line_length, MAX_CHUNK_BYTES), buffers_entries);
    return size.slot_count * size.chunk_bytes * (text_copy_count + entry_bytes);
}

/* A builder with overrides sends entries to other ranks, which only the calling thread may do. */
static bool should_buffer_entries(const struct tfl_chunk_parser *parser,
                                  const struct tfl_matrix_builder *builder)
{
    return parser->repeats_elements || builder->overrides;
}

static void run_callback(struct batch *batch, int64_t index, tfl_chunk_fn *callback,
                         int64_t first_line)
{
    struct tfl_text_chunk *chunk = &batch->slots[index].chunk;
    struct tfl_entry_buffer *buffer = &batch->buffers[index];
    chunk->input.line = first_line;
    tfl_reset_entry_buffer(buffer, &chunk->input, batch->worker_count);
    chunk->builder =
        should_buffer_entries(batch->parser, batch->builder) ? &buffer->builder : batch->builder;
    batch->slots[index].is_valid = callback(batch->parser->context, chunk) == TFL_OK;
}

static bool prepare_chunk(void *context, int64_t index)
{
    struct batch *batch = context;
    struct slot *slot = &batch->slots[index];
    slot->chunk.index = batch->chunk_index + index;
    slot->chunk.state = batch->states + (size_t)index * batch->parser->state_size;
    slot->is_valid = false;
    if (!batch->input->seekable)
        return tfl_take_chunk(batch->input, batch->chunk_bytes, &slot->range, &slot->chunk.input);
    int64_t begin = batch->position + index * batch->chunk_bytes;
    slot->range = tfl_span(begin, begin + batch->chunk_bytes);
    return begin < batch->input->size_limit;
}

static void scan_chunk(void *context, int64_t index)
{
    struct batch *batch = context;
    struct slot *slot = &batch->slots[index];
    if (!batch->input->seekable || tfl_pread_chunk(batch->input, &slot->range, &slot->chunk.input))
        run_callback(batch, index, batch->parser->scan, batch->input->line);
}

static void parse_chunk(void *context, int64_t index)
{
    struct batch *batch = context;
    run_callback(batch, index, batch->parser->parse, batch->slots[index].first_line);
}

/* Numbers the lines and items of the leading valid chunks, and returns their count. */
static int64_t number_chunks(struct batch *batch, int64_t count)
{
    int64_t line = batch->input->line, item = batch->item_count, index = 0;
    for (; index < count && batch->slots[index].is_valid; index++) {
        struct slot *slot = &batch->slots[index];
        batch->buffers[index].first_line = slot->first_line = line;
        slot->chunk.first_item = item;
        line += slot->chunk.line_count;
        item += slot->chunk.item_count;
    }
    return index;
}

static tfl_status merge_chunk(struct batch *batch, int64_t index)
{
    struct slot *slot = &batch->slots[index];
    struct tfl_input_stream *input = batch->input;
    tfl_status status =
        slot->is_valid ? batch->parser->merge(batch->parser->context, &slot->chunk) : TFL_STOPPED;
    if (status == TFL_STOPPED)
        return status;
    int64_t line = status == TFL_OK ? slot->first_line + slot->chunk.line_count : input->line;
    /* The refusal of an earlier entry takes precedence over that of the merge. */
    if (batch->builder->overrides)
        TFL_TRY(tfl_store_entries(&batch->buffers[index], status == TFL_OK ? INT64_MAX : line,
                                  batch->builder, &input->line));
    input->line = line;
    if (tfl_length(slot->range) > 0) /* an empty chunk lies inside a line */
        batch->position = slot->range.end;
    batch->item_count += slot->chunk.item_count;
    batch->chunk_index++;
    return status;
}

/* TFL_STOPPED if the sequential parser is to read on. */
static tfl_status parse_batch(struct batch *batch)
{
    tfl_queue *queue = batch->builder->queue;
    if (!batch->input->seekable)
        batch->position = batch->input->taken_text.count = 0;
    struct tfl_file_tasks tasks = {batch->slot_count, batch, prepare_chunk, scan_chunk};
    int64_t count = number_chunks(batch, tfl_run_file_tasks(queue, &tasks));
    if (batch->parser->parse)
        (void)tfl_run_file_tasks(queue,
                                 &(struct tfl_file_tasks){count, batch, nullptr, parse_chunk});
    int64_t merged_count = 0;
    for (; merged_count < count; merged_count++) {
        tfl_status status = merge_chunk(batch, merged_count);
        if (status == TFL_STOPPED)
            break;
        TFL_TRY(status);
    }
    if (batch->parser->repeats_elements && !batch->builder->overrides)
        TFL_TRY(
            tfl_store_buckets(batch->buffers, merged_count, batch->builder, &batch->input->line));
    return merged_count == batch->slot_count ? TFL_OK : TFL_STOPPED;
}

static void free_batch(struct batch *batch)
{
    for (int64_t i = 0; batch->slots && batch->buffers && i < batch->slot_count; i++) {
        struct tfl_text_chunk *chunk = &batch->slots[i].chunk;
        if (chunk->state && batch->parser->free_state)
            batch->parser->free_state(chunk->state);
        free(chunk->input.buffer.items);
        free(batch->buffers[i].entries.items);
    }
    free(batch->slots);
    free(batch->buffers);
    free(batch->states);
}

tfl_status tfl_parse_chunks(struct tfl_input_stream *input, struct tfl_matrix_builder *builder,
                            const struct tfl_chunk_parser *parser, int64_t *item_count)
{
    const tfl_queue *queue = builder->queue;
    int worker_count = tfl_get_worker_count(queue->options.workers);
    struct batch_size size = choose_batch_size(worker_count, parser->line_length,
                                               should_buffer_entries(parser, builder));
    int64_t slot_count = size.slot_count;
    [[gnu::cleanup(free_batch)]] struct batch batch = {
        .input = input,
        .builder = builder,
        .parser = parser,
        .worker_count = worker_count,
        .chunk_bytes = queue->read_chunk_bytes ? queue->read_chunk_bytes : size.chunk_bytes,
        .slot_count = slot_count,
        .slots = calloc((size_t)slot_count, sizeof *batch.slots),
        .buffers = calloc((size_t)slot_count, sizeof *batch.buffers),
        .states = calloc((size_t)slot_count * parser->state_size + 1, 1),
        .position = input->offset - (input->end - input->next),
        .item_count = *item_count};
    if (!batch.slots || !batch.buffers || !batch.states)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for %lld chunks of text", (long long)slot_count);
    tfl_status status = TFL_OK;
    while (status == TFL_OK)
        status = parse_batch(&batch);
    *item_count = batch.item_count;
    return status == TFL_STOPPED ? tfl_resume_input(input, batch.position) : status;
}
