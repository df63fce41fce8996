#include "dist/io/entry_buffer.h"

#include "dist/io/file_tasks.h"

#include <string.h>

/* Blocks of 256 x 256 elements, so that rows, columns and bands all cycle through the buckets. */
static int choose_bucket(const struct tfl_entry_buffer *buffer, const struct tfl_entry *entry)
{
    return (int)(((entry->row >> 8) * 3 - (entry->col >> 8) * 2) & (buffer->bucket_count - 1));
}

/* The entries move between the caches of two workers, which takes as long as parsing a few. */
constexpr int PREFETCH_DISTANCE = 24;

#ifdef __x86_64__
[[gnu::target("prfchw")]] /* else a prefetch for writing would leave the cache line shared */
#endif
static tfl_status append_entry(struct tfl_matrix_builder *builder, const struct tfl_entry *entry)
{
    struct tfl_entry_buffer *buffer = (struct tfl_entry_buffer *)builder;
    int64_t count = buffer->entries.count;
    if (count == INT32_MAX || !TFL_ARRAY_RESERVE(&buffer->entries, count + PREFETCH_DISTANCE + 1))
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for the entries of a chunk");
    struct tfl_buffered_entry *entries = buffer->entries.items;
    __builtin_prefetch(&entries[count + PREFETCH_DISTANCE], 1);
    /* Volatile keeps the loads as narrow as the parser's stores. Wider ones would wait for them. */
    const volatile struct tfl_entry *source = entry;
    struct tfl_entry copy = {source->row,
                             source->col,
                             {source->value.re, source->value.im},
                             source->adds,
                             source->underflows};
    entries[count] = (struct tfl_buffered_entry){
        copy, .line = (int32_t)(buffer->input->line - buffer->first_line)};
    buffer->entries.count = ++count;
    auto bucket = &buffer->buckets[choose_bucket(buffer, &copy)];
    *(bucket->last ? &entries[bucket->last - 1].next : &bucket->first) = (int32_t)count;
    bucket->last = (int32_t)count;
    return TFL_OK;
}

void tfl_reset_entry_buffer(struct tfl_entry_buffer *buffer, const struct tfl_input_stream *input,
                            int worker_count)
{
    static const struct tfl_builder_overrides overrides = {.put = append_entry};
    buffer->builder.overrides = &overrides;
    buffer->input = input;
    buffer->first_line = input->line;
    buffer->entries.count = 0;
    memset(buffer->buckets, 0, sizeof buffer->buckets);
    buffer->bucket_count = 1;
    while (buffer->bucket_count < tfl_min(worker_count, TFL_MAX_BUCKETS))
        buffer->bucket_count *= 2;
}

tfl_status tfl_store_entries(const struct tfl_entry_buffer *buffer, int64_t end_line,
                             struct tfl_matrix_builder *builder, int64_t *line)
{
    for (int64_t i = 0; i < buffer->entries.count; i++) {
        const struct tfl_buffered_entry *buffered = &buffer->entries.items[i];
        if (buffer->first_line + buffered->line >= end_line)
            break;
        *line = buffer->first_line + buffered->line;
        TFL_TRY(tfl_builder_put_entry(builder, &buffered->entry));
    }
    return TFL_OK;
}

struct bucket_pass {
    const struct tfl_entry_buffer *buffers;
    int64_t count;
    struct tfl_matrix_builder *builder;
    struct tfl_failure failure; /* numbered by the position of the entry, so the first one stays */
};

constexpr int BUFFER_SHIFT = 32;

static void store_bucket(void *context, int64_t bucket)
{
    struct bucket_pass *pass = context;
    for (int64_t k = 0; k < pass->count; k++) {
        const struct tfl_buffered_entry *entries = pass->buffers[k].entries.items;
        for (int32_t i = pass->buffers[k].buckets[bucket].first; i; i = entries[i - 1].next) {
            __builtin_prefetch(&entries[i - 1 + PREFETCH_DISTANCE]);
            tfl_status status = tfl_builder_put_entry(pass->builder, &entries[i - 1].entry);
            if (status == TFL_OK)
                continue;
            tfl_set_error_index(pass->buffers[k].first_line + entries[i - 1].line);
            tfl_record_failure(&pass->failure, (k << BUFFER_SHIFT) + i, status);
            return;
        }
    }
}

tfl_status tfl_store_buckets(const struct tfl_entry_buffer *buffers, int64_t count,
                             struct tfl_matrix_builder *builder, int64_t *line)
{
    struct bucket_pass pass = {buffers, count, builder, {}};
    (void)tfl_run_file_tasks(builder->queue,
                             &(struct tfl_file_tasks){.count = count ? buffers->bucket_count : 0,
                                                      .context = &pass,
                                                      .run = store_bucket});
    tfl_status status = tfl_take_failure(&pass.failure);
    if (status != TFL_OK)
        *line = tfl_get_error_index();
    return status;
}
