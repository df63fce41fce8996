/* Reading NumPy's .npy files. The elements lie in lines: columns in Fortran order, rows in C order.
 * A slab is read a block of lines at a time, by tasks if the file is seekable. */
#include "dist/comm/collective.h"
#include "dist/io/file_tasks.h"
#include "dist/io/formats.h"
#include "dist/io/npy_header.h"
#include "dist/io/shared_file.h"
#include "runtime/base/cleanup.h"
#include "runtime/graph/queue.h"

#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_ELEMENTS = 1 << 15, /* stays in the cache */
    BAND_ROWS = 32,           /* so that transposing fills whole cache lines */
    ELEMENTS_LIMIT = 1 << 21  /* bounds the buffer where rows are very long */
};

/* What the first rank learns from the file's start, and tells the others. */
struct contents {
    struct tfl_npy_header header;
    int64_t start; /* of the elements */
    bool seekable;
};

struct reader {
    struct contents contents;
    struct tfl_input_stream *input;
    struct tfl_matrix_builder *builder;
    int descriptor; /* for pread; if -1, rank 0 reads the stream */
    bool by_rows;
    char *buffer;
};

/* Whether the elements already are of a tileflow type. The others are widened to double. */
static bool is_native(const struct tfl_npy_header *header)
{
    return header->kind == 'c' || (header->kind == 'f' && header->size > 2);
}

static tfl_type get_file_precision(const struct tfl_npy_header *header)
{
    if (header->kind == 'c')
        return header->size == 8 ? TFL_C : TFL_Z;
    return header->kind == 'f' && header->size < 8 ? TFL_S : TFL_D;
}

static tfl_type get_buffer_type(const struct tfl_npy_header *header)
{
    return is_native(header) ? get_file_precision(header) : TFL_D;
}

static void swap_bytes(const struct tfl_npy_header *header, char *bytes, int64_t count)
{
    int64_t part = header->kind == 'c' ? header->size / 2 : header->size;
    for (char *at = bytes; at < bytes + count * header->size; at += part)
        for (int64_t i = 0; i < part / 2; i++) {
            char byte = at[i];
            at[i] = at[part - 1 - i];
            at[part - 1 - i] = byte;
        }
}

static double widen(const struct tfl_npy_header *header, const char *bytes)
{
    union {
        int8_t i8;
        int16_t i16;
        int32_t i32;
        int64_t i64;
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        _Float16 f16;
    } raw;
    memcpy(&raw, bytes, sizeof raw); /* within the buffer: see widen_all */
    bool is_signed = header->kind == 'i';
    if (header->kind == 'f')
        return (double)raw.f16;
    if (header->kind == 'b')
        return raw.u8 != 0;
    switch (header->size) {
    case 1: return is_signed ? (double)raw.i8 : (double)raw.u8;
    case 2: return is_signed ? (double)raw.i16 : (double)raw.u16;
    case 4: return is_signed ? (double)raw.i32 : (double)raw.u32;
    default: return is_signed ? (double)raw.i64 : (double)raw.u64;
    }
}

/* In place, in a buffer of `count` doubles, and so from the end. */
static void widen_all(const struct tfl_npy_header *header, char *bytes, int64_t count)
{
    for (int64_t i = count - 1; i >= 0; i--) {
        double value = widen(header, bytes + i * header->size);
        memcpy(bytes + i * (int64_t)sizeof value, &value, sizeof value);
    }
}

/* From the stream, blocks come in the file's order. */
static tfl_status read_elements(const struct reader *reader, int64_t first, int64_t count)
{
    const struct tfl_npy_header *header = &reader->contents.header;
    int64_t size = count * header->size;
    if (reader->descriptor >= 0)
        return tfl_read_at(reader->descriptor, reader->contents.start + first * header->size,
                           reader->buffer, size);
    size_t read_size;
    TFL_TRY(tfl_input_read_bytes(reader->input, reader->buffer, (size_t)size, &read_size));
    if (read_size < (size_t)size)
        return TFL_FAIL(TFL_BAD_FILE, "the file ends before its %lld x %lld elements do",
                        (long long)header->rows, (long long)header->cols);
    return TFL_OK;
}

/* Reads a part of one line, or several whole lines. */
static tfl_status read_block(const struct reader *reader, const struct tfl_slab *slab,
                             struct tfl_range lines, struct tfl_range part)
{
    const struct tfl_npy_header *header = &reader->contents.header;
    int64_t count = tfl_length(lines) * tfl_length(part);
    int64_t line_length = reader->by_rows ? header->cols : header->rows;
    TFL_TRY(read_elements(reader, lines.begin * line_length + part.begin, count));
    if (header->swapped)
        swap_bytes(header, reader->buffer, count);
    if (!is_native(header))
        widen_all(header, reader->buffer, count);

    struct tfl_view block = {.base = reader->buffer,
                             .rows = tfl_length(part),
                             .cols = tfl_length(lines),
                             .ld = tfl_length(part),
                             .type = get_buffer_type(header)};
    if (!reader->by_rows)
        return tfl_slab_set_block(reader->builder, slab, part.begin, lines.begin, &block);
    block = tfl_view_transpose(block);
    return tfl_slab_set_block(reader->builder, slab, lines.begin, part.begin, &block);
}

/* A slab's blocks, in the file's order. Each task reads consecutive ones. */
struct slab_blocks {
    const struct reader *reader;
    const struct tfl_slab *slab;
    struct tfl_range lines, along;
    int64_t capacity, lines_per_block, blocks_per_line;
    int64_t count, task_count;
    struct tfl_failure failure; /* of the first task that has one */
};

static tfl_status read_blocks(const struct slab_blocks *blocks, struct tfl_range indices)
{
    struct reader reader = *blocks->reader;
    tfl_type type = get_buffer_type(&reader.contents.header);
    TFL_AUTO_FREE char *buffer = reader.buffer =
        calloc((size_t)blocks->capacity, (size_t)tfl_type_size(type));
    if (!buffer)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for a read buffer");
    for (int64_t i = indices.begin; i < indices.end; i++) {
        int64_t line = blocks->lines.begin + i / blocks->blocks_per_line * blocks->lines_per_block;
        int64_t offset = blocks->along.begin + i % blocks->blocks_per_line * blocks->capacity;
        TFL_TRY(read_block(&reader, blocks->slab,
                           tfl_get_block_range(line, blocks->lines_per_block, blocks->lines.end),
                           tfl_get_block_range(offset, blocks->capacity, blocks->along.end)));
    }
    return TFL_OK;
}

static void run_block_task(void *context, int64_t index)
{
    struct slab_blocks *blocks = context;
    tfl_status status =
        read_blocks(blocks, tfl_span(index * blocks->count / blocks->task_count,
                                     (index + 1) * blocks->count / blocks->task_count));
    if (status != TFL_OK)
        tfl_record_failure(&blocks->failure, index + 1, status);
}

static int64_t choose_task_count(const struct reader *reader, const struct tfl_slab *slab)
{
    constexpr int64_t min_task_bytes = 1 << 20;
    constexpr int64_t tasks_per_worker = 8;
    int workers = tfl_get_worker_count(reader->builder->queue->options.workers);
    if (reader->descriptor < 0 || workers == 1)
        return 1;
    return tfl_min(tfl_max(tfl_view_bytes(&slab->elements) / min_task_bytes, 1),
                   tasks_per_worker * workers);
}

static tfl_status read_slab(void *user, const struct tfl_slab *slab)
{
    const struct reader *reader = user;
    struct tfl_range rows = tfl_span(slab->row, slab->row + slab->elements.rows);
    struct tfl_range cols = tfl_span(slab->col, slab->col + slab->elements.cols);
    struct slab_blocks blocks = {reader, slab, .lines = reader->by_rows ? rows : cols,
                                 .along = reader->by_rows ? cols : rows,
                                 .capacity = BLOCK_ELEMENTS};
    int64_t length = tfl_length(blocks.along);
    if (reader->by_rows)
        blocks.capacity = tfl_min(tfl_max(BLOCK_ELEMENTS, BAND_ROWS * length), ELEMENTS_LIMIT);
    blocks.lines_per_block = tfl_max(blocks.capacity / length, 1);
    blocks.blocks_per_line = tfl_ceil_div(length, blocks.capacity);
    blocks.count =
        tfl_ceil_div(tfl_length(blocks.lines), blocks.lines_per_block) * blocks.blocks_per_line;
    blocks.task_count = tfl_min(choose_task_count(reader, slab), blocks.count);
    struct tfl_file_tasks tasks = {blocks.task_count, &blocks, nullptr, run_block_task};
    (void)tfl_run_file_tasks(reader->builder->queue, &tasks);
    return tfl_take_failure(&blocks.failure);
}

static tfl_status refuse_more_data(void)
{
    return TFL_FAIL(TFL_BAD_FILE, "more data follows the array: save one array in a file");
}

/* Reaching the end also has zlib verify its checksum. */
static tfl_status expect_end(struct tfl_input_stream *input)
{
    char byte;
    size_t read_size;
    TFL_TRY(tfl_input_read_bytes(input, &byte, 1, &read_size));
    return read_size > 0 ? refuse_more_data() : TFL_OK;
}

static tfl_status read_contents(struct tfl_input_stream *input, struct contents *contents)
{
    const struct tfl_npy_header *header = &contents->header;
    TFL_TRY(tfl_npy_header_read(input, &contents->header, &contents->start));
    contents->seekable = input->seekable;
    double bytes = (double)header->rows * (double)header->cols * (double)header->size;
    double available = (double)(input->size_limit - contents->start);
    if (bytes > available)
        return TFL_FAIL(TFL_BAD_FILE,
                        "the header claims %lld x %lld elements, which need %.0f bytes: "
                        "more than the file holds",
                        (long long)header->rows, (long long)header->cols, bytes);
    return input->seekable && bytes < available ? refuse_more_data() : TFL_OK;
}

tfl_status tfl_npy_read(struct tfl_input_stream *input, struct tfl_matrix_builder *builder)
{
    const struct tfl_grid *grid = builder->queue->grid;
    struct contents contents = {};
    TFL_TRY(tfl_allreduce_status(grid, input->file ? read_contents(input, &contents) : TFL_OK));
    tfl_broadcast_bytes(grid, 0, &contents, sizeof contents);
    bool is_parallel = grid && contents.seekable;
    TFL_AUTO_CLOSE int descriptor = -1;
    if (is_parallel)
        TFL_TRY(tfl_open_on_all_ranks(builder->queue, input->path, &descriptor));

    const struct tfl_npy_header *header = &contents.header;
    builder->is_vector = header->dimensions == 1;
    TFL_TRY(
        tfl_builder_create_matrix(builder, get_file_precision(header), header->rows, header->cols));
    bool by_rows = !header->fortran_order && header->cols > 1;
    struct reader reader = {contents, input, builder, descriptor, by_rows, nullptr};
    if (!grid && contents.seekable)
        reader.descriptor = input->descriptor;
    struct tfl_slab_pass pass = {.fills_matrix = true,
                                 .by_rows = by_rows,
                                 .first_rank_only = !is_parallel,
                                 .visit = read_slab,
                                 .user = &reader};
    TFL_TRY(tfl_pass_slabs(builder->queue, builder->matrix, &pass));
    return tfl_allreduce_status(grid,
                                !contents.seekable && input->file ? expect_end(input) : TFL_OK);
}
