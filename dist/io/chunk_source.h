/* Cuts the unread text of an input stream into chunks of whole lines. */
#ifndef TFL_DIST_IO_CHUNK_SOURCE_H
#define TFL_DIST_IO_CHUNK_SOURCE_H

#include "dist/io/input_stream.h"
#include "runtime/base/view.h"

/* Both make `text` a stream in memory, whose buffer they reuse, and set `range` to its position.
 * They return false at the end of the file, after a failure, and at a line of several megabytes:
 * `input` itself then reads on, and reports any failure. */

/* For a seekable input, on any thread: the lines that start in `range` of the file, if any. */
bool tfl_pread_chunk(const struct tfl_input_stream *input, struct tfl_range *range,
                     struct tfl_input_stream *text);
/* For any other: moves about `size` bytes from the input to the end of input->taken_text. */
bool tfl_take_chunk(struct tfl_input_stream *input, int64_t size, struct tfl_range *range,
                    struct tfl_input_stream *text);

/* Makes the input read on from a position that one of the above has given. */
tfl_status tfl_resume_input(struct tfl_input_stream *input, int64_t position);

#endif
