/* Delimited text is read twice, as UTF-8. So a pipe or UTF-16 is first copied to an unlinked
 * temporary file, which replaces it. */
#include "dist/io/input_stream.h"
#include "runtime/base/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr int CHUNK_SIZE = 1 << 14;
constexpr int64_t MAX_TABLE_LINE_LENGTH = 1 << 30;

static tfl_status report_copy_failure(void)
{
    return TFL_FAIL(errno == ENOMEM ? TFL_NO_MEMORY : TFL_IO_ERROR,
                    "cannot make a temporary copy (see TMPDIR): %s", strerror(errno));
}

static FILE *open_temporary_file(void)
{
    const char *directory = secure_getenv("TMPDIR");
    char name[PATH_MAX];
    (void)snprintf(name, sizeof name, "%s/tileflow-XXXXXX",
                   directory && *directory ? directory : "/tmp");
    int descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor < 0)
        return nullptr;
    unlink(name);
    FILE *file = fdopen(descriptor, "w");
    if (!file)
        close(descriptor);
    return file;
}

/* Consumes the buffered text, except for an incomplete character at its end. */
static tfl_status copy_chunk(struct tfl_input_stream *input, const iconv_t *decoder, FILE *copy)
{
    char decoded[CHUNK_SIZE];
    char *start = input->next;
    size_t remaining = (size_t)(input->end - input->next), size = remaining;
    if (decoder) {
        char *output = start = decoded;
        size_t capacity = sizeof decoded;
        (void)iconv(*decoder, &input->next, &remaining, &output,
                    &capacity); /* a failure consumes nothing */
        size = sizeof decoded - capacity;
    } else {
        input->next = input->end;
    }
    return fwrite(start, 1, size, copy) == size ? TFL_OK : report_copy_failure();
}

static tfl_status copy_remainder(struct tfl_input_stream *input, const iconv_t *decoder, FILE *copy)
{
    constexpr int max_character_size = 4;
    while (input->next < input->end || !input->is_at_end) {
        if (input->end - input->next < max_character_size && !input->is_at_end) {
            TFL_TRY(tfl_input_refill(input));
            continue;
        }
        const char *start = input->next;
        TFL_TRY(copy_chunk(input, decoder, copy));
        if (input->next == start)
            return TFL_FAIL(TFL_BAD_FILE, "the UTF-16 text is damaged");
    }
    return fflush(copy) == 0 ? TFL_OK : report_copy_failure();
}

static tfl_status replace_file(struct tfl_input_stream *input, FILE *copy)
{
    int64_t size = ftello(copy);
    int descriptor = fcntl(fileno(copy), F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        return report_copy_failure();
    gzFile file = lseek(descriptor, 0, SEEK_SET) == 0 ? gzdopen(descriptor, "rb") : nullptr;
    if (!file) {
        close(descriptor);
        return report_copy_failure();
    }
    gzclose(input->file);
    input->file = file;
    input->descriptor = descriptor;
    input->seekable = gzdirect(file);
    input->size_limit = input->seekable ? size : INT64_MAX;
    return tfl_input_rewind(input);
}

static tfl_status spool_input(struct tfl_input_stream *input, const iconv_t *decoder)
{
    TFL_AUTO_FCLOSE FILE *copy = open_temporary_file(); /* copy_remainder checks its flush */
    if (!copy)
        return report_copy_failure();
    TFL_TRY(copy_remainder(input, decoder, copy));
    return replace_file(input, copy);
}

tfl_status tfl_input_prepare_table(struct tfl_input_stream *input)
{
    input->max_line_length = MAX_TABLE_LINE_LENGTH;
    bool is_utf16 =
        strncmp(input->next, "\xFF\xFE", 2) == 0 || strncmp(input->next, "\xFE\xFF", 2) == 0;
    if (!is_utf16)
        return input->is_regular ? TFL_OK : spool_input(input, nullptr);
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)decoder == -1)
        return TFL_FAIL(TFL_BAD_FILE, "this system cannot decode UTF-16: save the file as UTF-8");
    tfl_status status = spool_input(input, &decoder);
    iconv_close(decoder);
    return status;
}
