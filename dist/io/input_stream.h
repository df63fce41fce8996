/* A file being read, gzipped or not, as bytes or as lines. */
#ifndef TFL_DIST_IO_INPUT_STREAM_H
#define TFL_DIST_IO_INPUT_STREAM_H

#include "runtime/base/dynamic_array.h"
#include "runtime/base/failure.h"

#include <zlib.h>

struct tfl_input_stream {
    const char *path;
    gzFile file;
    int descriptor;                 /* of `file` */
    int64_t offset;                 /* of `end`, in the uncompressed text */
    int64_t size_limit;             /* an upper bound on the uncompressed size, in bytes */
    int64_t line;                   /* the number of the last line returned */
    TFL_DYNAMIC_ARRAY(char) buffer; /* holds the text from `next` to `end`, then a NUL */
    char *next, *end;
    int64_t max_line_length;
    bool is_at_end;
    bool is_regular;
    bool seekable; /* a regular file that is not compressed */

    /* Lines that chunks took from an input that is not seekable. While they are read again, the
     * buffer is suspended, and so is a failure to refill it. */
    TFL_DYNAMIC_ARRAY(char) taken_text;
    struct {
        char *next, *end; /* nullptr unless the buffer is suspended */
        bool is_at_end;
        struct tfl_error error;
    } suspended;
};

/* Close the stream even if this fails, for example with TFL_AUTO_INPUT_CLOSE. */
tfl_status tfl_input_open(struct tfl_input_stream *input, const char *path);
void tfl_input_close(struct tfl_input_stream *input);
#define TFL_AUTO_INPUT_CLOSE [[gnu::cleanup(tfl_input_close)]]

/* Returns the next byte without consuming it, or -1. */
int tfl_input_peek_byte(struct tfl_input_stream *input);
/* `*read_size` is less than `size` only at the end of the file. Do not mix with reading lines. */
tfl_status tfl_input_read_bytes(struct tfl_input_stream *input, void *bytes, size_t size,
                                size_t *read_size);
/* Reads a line without its LF, CRLF or CR, or nullptr at the end. It is valid until the next call.
 */
tfl_status tfl_input_read_line(struct tfl_input_stream *input, char **line);

/* Moves the unread text to the buffer's start, and reads more behind it. */
tfl_status tfl_input_refill(struct tfl_input_stream *input);
/* After a first refill: allows long lines, decodes UTF-16, and lets even a pipe be rewound. */
tfl_status tfl_input_prepare_table(struct tfl_input_stream *input);
tfl_status tfl_input_rewind(struct tfl_input_stream *input);
/* Does not change the line number. */
tfl_status tfl_input_seek(struct tfl_input_stream *input, int64_t offset);

/* Puts the file's name, and the line if there is one, before the message of a failure. */
void tfl_input_locate_error(const struct tfl_input_stream *input);

/* Fails with TFL_BAD_FILE, and a message that names an earlier line in place of the current one. */
#define TFL_FAIL_AT_LINE(input, line_number, ...)                                                  \
    ((input)->line = (line_number), TFL_FAIL(TFL_BAD_FILE, __VA_ARGS__))

#endif
