#include "dist/io/input_stream.h"

#include "runtime/base/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr int64_t INITIAL_CAPACITY = 1 << 16;
constexpr int64_t DEFAULT_MAX_LINE_LENGTH = 1 << 20;
constexpr int ZLIB_BUFFER_SIZE = 1 << 15; /* larger reads go straight to the caller's memory */
constexpr int DEFLATE_MAX_RATIO = 1032;

static const char byte_order_mark[] = "\xEF\xBB\xBF";

tfl_status tfl_input_open(struct tfl_input_stream *input, const char *path)
{
    *input = (struct tfl_input_stream){.path = path,
                                       .size_limit = INT64_MAX,

                                       .max_line_length = DEFAULT_MAX_LINE_LENGTH};
    struct stat file_status;
    if (stat(path, &file_status) != 0)
        return TFL_FAIL(TFL_BAD_FILE, "%s", strerror(errno));
    if (S_ISDIR(file_status.st_mode))
        return TFL_FAIL(TFL_BAD_FILE, "this is a directory, not a matrix file");
    input->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (input->descriptor < 0)
        return TFL_FAIL(errno == ENOMEM ? TFL_NO_MEMORY : TFL_BAD_FILE, "%s", strerror(errno));
    input->file = gzdopen(input->descriptor, "rb");
    if (!input->file)
        close(input->descriptor);
    if (!input->file || !TFL_ARRAY_RESERVE(&input->buffer, INITIAL_CAPACITY))
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for a read buffer");
    input->next = input->end = input->buffer.items;
    *input->end = '\0';
    gzbuffer(input->file, ZLIB_BUFFER_SIZE);
    input->is_regular = S_ISREG(file_status.st_mode);
    input->seekable = input->is_regular && gzdirect(input->file);
    if (input->is_regular)
        input->size_limit = file_status.st_size * (input->seekable ? 1 : DEFLATE_MAX_RATIO);
    return TFL_OK;
}

void tfl_input_close(struct tfl_input_stream *input)
{
    if (input->file)
        gzclose(input->file);
    free(input->buffer.items);
    free(input->taken_text.items);
}

int tfl_input_peek_byte(struct tfl_input_stream *input)
{
    return gzungetc(gzgetc(input->file), input->file);
}

tfl_status tfl_input_read_bytes(struct tfl_input_stream *input, void *bytes, size_t size,
                                size_t *read_size)
{
    *read_size = gzfread(bytes, 1, size, input->file);
    int code;
    gzerror(input->file, &code);
    switch (code) {
    case Z_OK: return TFL_OK;
    case Z_ERRNO: return TFL_FAIL(TFL_IO_ERROR, "cannot read: %s", strerror(errno));
    case Z_MEM_ERROR: return TFL_FAIL(TFL_NO_MEMORY, "no memory to decompress");
    case Z_BUF_ERROR: return TFL_FAIL(TFL_BAD_FILE, "the gzip data is truncated");
    default: return TFL_FAIL(TFL_BAD_FILE, "the gzip data is damaged");
    }
}

tfl_status tfl_input_refill(struct tfl_input_stream *input)
{
    int64_t length = input->end - input->next;
    if (length >= input->max_line_length - 1) {
        input->line++;
        return TFL_FAIL(TFL_BAD_FILE, "the line is longer than %lld bytes",
                        (long long)input->max_line_length);
    }
    memmove(input->buffer.items, input->next, (size_t)length);
    if (!TFL_ARRAY_RESERVE(&input->buffer, length + 2)) /* one more byte, and the NUL */
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for a line of over %lld bytes",
                        (long long)length);
    input->next = input->buffer.items;
    size_t read_size;
    tfl_status status = tfl_input_read_bytes(
        input, input->next + length, (size_t)(input->buffer.capacity - length - 1), &read_size);
    input->end = input->next + length + read_size;
    *input->end = '\0';
    input->offset += (int64_t)read_size;
    input->is_at_end = read_size == 0;
    return status;
}

tfl_status tfl_input_seek(struct tfl_input_stream *input, int64_t offset)
{
    input->next = input->end = input->buffer.items;
    *input->end = '\0';
    input->is_at_end = false;
    input->offset = offset;
    input->suspended.next = nullptr;
    input->suspended.error.status = TFL_OK;
    if (offset == 0 ? gzrewind(input->file) != 0 : gzseek(input->file, offset, SEEK_SET) != offset)
        return TFL_FAIL(TFL_IO_ERROR, "cannot seek to offset %lld: %s", (long long)offset,
                        strerror(errno));
    return TFL_OK;
}

tfl_status tfl_input_rewind(struct tfl_input_stream *input)
{
    input->line = 0;
    return tfl_input_seek(input, 0);
}

[[gnu::cold]] static tfl_status resume_buffer(struct tfl_input_stream *input)
{
    input->next = tfl_take_pointer(&input->suspended.next);
    input->end = input->suspended.end;
    input->is_at_end = input->suspended.is_at_end;
    const struct tfl_error *error = &input->suspended.error;
    return error->status == TFL_OK ? TFL_OK : tfl_restore_error(error);
}

tfl_status tfl_input_read_line(struct tfl_input_stream *input, char **line)
{
    *line = nullptr;
    if (input->next == input->end && input->suspended.next)
        TFL_TRY(resume_buffer(input));
    char *line_end = input->next + strcspn(input->next, "\r\n");
    /* One byte past the line_end tells CR from CRLF. */
    while (input->end - line_end < 2 && !input->is_at_end) {
        TFL_TRY(tfl_input_refill(input));
        line_end = input->next + strcspn(input->next, "\r\n");
    }
    if (input->next == input->end)
        return TFL_OK;
    input->line++;
    if (line_end < input->end && *line_end == '\0')
        return TFL_FAIL(TFL_BAD_FILE, "a NUL byte: this is binary data or UTF-16, not UTF-8 text");

    *line = input->next;
    input->next = line_end + (line_end == input->end                       ? 0
                              : line_end[0] == '\r' && line_end[1] == '\n' ? 2
                                                                           : 1);
    *line_end = '\0';
    if (input->line == 1 && strncmp(*line, byte_order_mark, strlen(byte_order_mark)) == 0)
        *line += strlen(byte_order_mark);
    return TFL_OK;
}

void tfl_input_locate_error(const struct tfl_input_stream *input)
{
    char cause[TFL_MESSAGE_SIZE];
    (void)snprintf(cause, sizeof cause, "%s", tfl_last_error());
    if (input->line > 0)
        tfl_set_error("%s: line %lld: %s", input->path, (long long)input->line, cause);
    else
        tfl_set_error("%s: %s", input->path, cause);
}
