#include "dist/io/file.h"

#include "dist/comm/collective.h"
#include "dist/io/element.h"
#include "dist/io/file_format.h"
#include "dist/io/foreign.h"
#include "dist/io/formats.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/fp_exceptions.h"
#include "runtime/graph/queue.h"
#include "tileflow_mpi.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The content takes precedence over the name, which a pipe does not have. */
static tfl_status open_input(struct tfl_input_stream *input, enum tfl_format_family *family)
{
    TFL_TRY(tfl_input_open(input, input->path));
    int first_byte = tfl_input_peek_byte(input);
    const struct tfl_file_format *named = tfl_find_file_format(input->path);
    *family = named ? named->family : TFL_FORMAT_DELIMITED;
    if (first_byte == TFL_NPY_FIRST_BYTE || (first_byte != '%' && *family == TFL_FORMAT_NPY)) {
        *family = TFL_FORMAT_NPY;
        return TFL_OK;
    }
    TFL_TRY(tfl_input_refill(input));
    if (*family == TFL_FORMAT_NPY || strcasestr(input->next, "%MatrixMarket") ||
        tfl_is_market_banner(input->next))
        *family = TFL_FORMAT_MARKET;
    return tfl_check_signature(input->next, (size_t)(input->end - input->next));
}

static tfl_status parse_input(struct tfl_input_stream *input, struct tfl_matrix_builder *builder)
{
    const struct tfl_grid *grid = builder->queue->grid;
    const char *path = input->path;
    enum tfl_format_family family = TFL_FORMAT_MARKET;
    tfl_status status = tfl_queue_rank(builder->queue) == 0 ? open_input(input, &family) : TFL_OK;
    uint64_t call = tfl_hash(tfl_hash_text(0, path),
                             builder->requested_type ? (int64_t)*builder->requested_type : -1);
    TFL_TRY(tfl_allreduce_status_and_hash(grid, status, call, "the file or the precision to read"));
    tfl_broadcast_bytes(grid, 0, &family, sizeof family);
    if (family == TFL_FORMAT_DELIMITED)
        return tfl_delimited_read(input, builder);
    return family == TFL_FORMAT_NPY ? tfl_npy_read(input, builder)
                                    : tfl_market_read(input, builder);
}

static tfl_status read_matrix(struct tfl_input_stream *input, struct tfl_matrix_builder *builder)
{
    const struct tfl_grid *grid = builder->queue->grid;
    TFL_TRY(parse_input(input, builder));
    builder->metadata->is_vector = builder->is_vector;
    tfl_broadcast_bytes(grid, 0, builder->metadata->skipped, sizeof builder->metadata->skipped);
    input->line = 0; /* an underflow has no single line */
    return tfl_underflow_check(builder->underflow, grid, &builder->array);
}

tfl_status tfl_file_read_operand(tfl_queue *queue, const char *path, const tfl_type *type,
                                 tfl_matrix **matrix, struct tfl_file_metadata *metadata)
{
    *metadata = (struct tfl_file_metadata){.path = path};
    TFL_AUTO_UNDERFLOW_FREE struct tfl_underflow underflow = {};
    struct tfl_matrix_builder builder = {
        .queue = queue, .requested_type = type, .underflow = &underflow, .metadata = metadata};
    TFL_AUTO_INPUT_CLOSE struct tfl_input_stream input = {.path = path};
    locale_t locale = tfl_enter_c_locale();
    tfl_status status = read_matrix(&input, &builder);
    tfl_leave_c_locale(locale);
    if (status != TFL_OK) {
        tfl_broadcast_bytes(queue->grid, 0, &input.line, sizeof input.line);
        tfl_input_locate_error(&input);
        tfl_matrix_free(tfl_take_pointer(&builder.matrix));
    }
    *matrix = builder.matrix;
    return status;
}

/* Checks the metadata of a file that is read by itself, and keeps the text of tfl_queue_skipped. */
static tfl_status accept_metadata(tfl_queue *queue, const struct tfl_file_metadata *metadata)
{
    TFL_TRY(tfl_metadata_check(metadata, &(struct tfl_file_metadata){}));
    queue->read_report = strdup(metadata->skipped);
    return queue->read_report
               ? TFL_OK
               : TFL_FAIL(TFL_NO_MEMORY, "%s: no memory for the read report", metadata->path);
}

tfl_status tfl_file_read(tfl_queue *queue, const char *path, const tfl_type *type,
                         tfl_matrix **matrix, bool *is_vector)
{
    if (!queue || !path || !matrix)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_matrix_read: %s must not be NULL",
                        !queue  ? "queue"
                        : !path ? "path"
                                : "matrix");
    free(tfl_take_pointer(&queue->read_report));
    [[gnu::cleanup(tfl_metadata_free)]] struct tfl_file_metadata metadata = {};
    TFL_TRY(tfl_file_read_operand(queue, path, type, matrix, &metadata));
    *is_vector = metadata.is_vector;
    tfl_status status = tfl_allreduce_status(queue->grid, accept_metadata(queue, &metadata));
    if (status != TFL_OK)
        tfl_matrix_free(tfl_take_pointer(matrix));
    return status;
}

struct shape_builder {
    struct tfl_matrix_builder builder; /* first, so that its address is that of the whole */
    struct tfl_file_shape *shape;
};

static tfl_status record_shape(struct tfl_matrix_builder *builder, tfl_type type, int64_t rows,
                               int64_t cols)
{
    *((struct shape_builder *)builder)->shape = (struct tfl_file_shape){type, rows, cols};
    return TFL_STOPPED;
}

tfl_status tfl_file_read_shape(const tfl_queue *queue, const char *path, bool scans_tables,
                               struct tfl_file_shape *shape)
{
    static const struct tfl_builder_overrides overrides = {.begin = record_shape};
    struct stat file_status;
    const struct tfl_file_format *named = tfl_find_file_format(path);
    if ((stat(path, &file_status) == 0 && !S_ISREG(file_status.st_mode)) ||
        (!scans_tables && (!named || named->family == TFL_FORMAT_DELIMITED)))
        return TFL_FAIL(TFL_BAD_FILE, "%s: its size is unknown until it is read", path);
    tfl_queue local_queue = {.options = queue->options, .timing = queue->timing};
    local_queue.options.trace[0] = '\0';
    struct shape_builder builder = {{.queue = &local_queue, .overrides = &overrides}, shape};
    TFL_AUTO_INPUT_CLOSE struct tfl_input_stream input = {.path = path};
    locale_t locale = tfl_enter_c_locale();
    tfl_status status = parse_input(&input, &builder.builder);
    if (status != TFL_STOPPED)
        tfl_input_locate_error(&input);
    tfl_leave_c_locale(locale);
    return status == TFL_STOPPED ? TFL_OK : status;
}

tfl_status tfl_matrix_read(tfl_queue *queue, const char *path, tfl_matrix **matrix)
{
    TFL_HOLD_FP_EXCEPTIONS();
    return tfl_file_read(queue, path, nullptr, matrix, &(bool){false});
}

tfl_status tfl_matrix_read_as(tfl_queue *queue, const char *path, tfl_type type,
                              tfl_matrix **matrix)
{
    TFL_HOLD_FP_EXCEPTIONS();
    return tfl_file_read(queue, path, &type, matrix, &(bool){false});
}

const char *tfl_queue_skipped(const tfl_queue *queue)
{
    return queue && queue->read_report ? queue->read_report : "";
}
