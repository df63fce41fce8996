#include "dist/io/chunk_source.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Bounds a chunk's memory, and leaves the refusal of a long line to the input stream. */
static int64_t get_max_line_length(const struct tfl_input_stream *input)
{
    return tfl_min(input->max_line_length / 4, 16 << 20);
}

/* Whether a line starts at `text`. The bytes before it and at it must have been read. */
static bool is_line_start(const char *text)
{
    return text[-1] == '\n' || (text[-1] == '\r' && *text != '\n');
}

/* Returns the first line start in `range` of `text`, or the end of the range. */
static int64_t find_line_start(const char *text, struct tfl_range range)
{
    while (range.begin < range.end && !is_line_start(text + range.begin))
        range.begin += 1 + (int64_t)strcspn(text + range.begin, "\r\n");
    return tfl_min(range.begin, range.end);
}

static void open_text(struct tfl_input_stream *text, struct tfl_range range)
{
    text->next = text->buffer.items + range.begin;
    text->end = text->buffer.items + range.end;
    *text->end = '\0';
    text->is_at_end = true;
}

/* Extends the buffer, which holds the file from `origin` on, to `size` bytes or the file's end. */
static bool extend_buffer(int descriptor, int64_t origin, int64_t size,
                          struct tfl_input_stream *text)
{
    auto buffer = &text->buffer;
    if (!TFL_ARRAY_RESERVE(buffer, size + 1))
        return false;
    for (ssize_t count = 1; count > 0 && buffer->count < size; buffer->count += count) {
        count = TEMP_FAILURE_RETRY(pread(descriptor, buffer->items + buffer->count,
                                         (size_t)(size - buffer->count), origin + buffer->count));
        if (count < 0)
            return false;
    }
    buffer->items[buffer->count] = '\0';
    return true;
}

bool tfl_pread_chunk(const struct tfl_input_stream *input, struct tfl_range *range,
                     struct tfl_input_stream *text)
{
    /* The buffer starts one byte early, which tells whether a line starts with the range. */
    int64_t origin = range->begin - 1, nominal_end = range->end - origin;
    text->buffer.count = 0;
    for (int64_t margin = 1 << 10; margin <= get_max_line_length(input); margin *= 2) {
        if (!extend_buffer(input->descriptor, origin, nominal_end + margin, text) ||
            text->buffer.count <= 1)
            return false;
        const char *bytes = text->buffer.items;
        int64_t size = text->buffer.count, last = tfl_min(nominal_end, size);
        int64_t begin = find_line_start(bytes, tfl_span(1, last));
        int64_t end = begin == last ? last : find_line_start(bytes, tfl_span(last, size));
        if (end < nominal_end + margin) {
            open_text(text, tfl_span(begin, end));
            *range = tfl_span(origin + begin, origin + end);
            return true;
        }
    }
    return false;
}

/* Returns the size of the whole lines at the start of the input's buffer, up to about `size`. As in
 * tfl_input_read_line, a line is whole once the byte after its first terminator has been read. */
static int64_t measure_whole_lines(const struct tfl_input_stream *input, int64_t size)
{
    const char *text = input->next;
    int64_t length = input->end - text;
    int64_t end = find_line_start(text, tfl_span(tfl_min(size, length), length));
    if (end == length && length >= 2 && text[end - 2] == '\r' && text[end - 1] == '\n')
        return end;
    while (end > 0 && (end == length || !is_line_start(text + end)))
        end--;
    return end;
}

/* Refills exactly when reading line by line would, so that damage is found at the same line. */
static bool refill_for_line(struct tfl_input_stream *input)
{
    int64_t length = input->end - input->next;
    if (input->is_at_end || length > get_max_line_length(input) ||
        memchr(input->next, '\0', (size_t)length))
        return false;
    tfl_status status = tfl_input_refill(input);
    if (status != TFL_OK)
        tfl_capture_error(&input->suspended.error, status);
    return status == TFL_OK;
}

bool tfl_take_chunk(struct tfl_input_stream *input, int64_t size, struct tfl_range *range,
                    struct tfl_input_stream *text)
{
    auto taken = &input->taken_text;
    *range = tfl_span(taken->count, taken->count);
    while (tfl_length(*range) < size && input->suspended.error.status == TFL_OK) {
        int64_t length = measure_whole_lines(input, size - tfl_length(*range));
        if (!TFL_ARRAY_RESERVE(taken, taken->count + length + 1) ||
            (length == 0 && !refill_for_line(input)))
            break;
        memcpy(taken->items + taken->count, input->next, (size_t)length);
        input->next += length;
        range->end = taken->count += length;
    }
    /* The parser overwrites its copy, and the input may have to read the text again. */
    if (tfl_length(*range) == 0 || !TFL_ARRAY_RESERVE(&text->buffer, tfl_length(*range) + 1))
        return false;
    memcpy(text->buffer.items, taken->items + range->begin, (size_t)tfl_length(*range));
    open_text(text, tfl_span(0, tfl_length(*range)));
    return true;
}

tfl_status tfl_resume_input(struct tfl_input_stream *input, int64_t position)
{
    if (input->seekable)
        return tfl_input_seek(input, position);
    if (!input->taken_text.items)
        return TFL_OK;
    input->suspended.next = input->next;
    input->suspended.end = input->end;
    input->suspended.is_at_end = input->is_at_end;
    input->next = input->taken_text.items + position;
    input->end = input->taken_text.items + input->taken_text.count;
    *input->end = '\0';
    input->is_at_end = true;
    return TFL_OK;
}
