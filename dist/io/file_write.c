/* The writing half of file.h. */
#include "dist/comm/collective.h"
#include "dist/io/file.h"
#include "dist/io/file_format.h"
#include "dist/io/formats.h"
#include "dist/io/shared_file.h"
#include "runtime/base/fp_exceptions.h"
#include "runtime/graph/queue.h"

static tfl_status open_output(const tfl_queue *queue, const char *path,
                              struct tfl_atomic_file **file)
{
    const struct tfl_file_format *format = tfl_find_file_format(path);
    TFL_TRY(tfl_allreduce_status_and_hash(queue->grid, TFL_OK, tfl_hash_text(0, path),
                                          "the file to write"));
    if (!format)
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "cannot write %s: the name must end in .npy, .mtx, .csv, .tsv or .txt; all "
                        "but .npy may add .gz",
                        path);
    return tfl_open_on_root(queue, path, nullptr, format->gzip, file);
}

tfl_status tfl_file_check_writable(const tfl_queue *queue, const char *path)
{
    TFL_AUTO_ATOMIC_FILE struct tfl_atomic_file *file = nullptr;
    return open_output(queue, path, &file);
}

static tfl_status write_content(tfl_queue *queue, struct tfl_atomic_file *file,
                                struct tfl_output output, bool as_vector)
{
    const struct tfl_file_format *format = tfl_find_file_format(output.path);
    if (format->family == TFL_FORMAT_NPY)
        return tfl_npy_write(queue, file, output.path, nullptr, output.matrix, as_vector);
    if (format->family == TFL_FORMAT_MARKET)
        return tfl_market_write(queue, file, output.matrix);
    return tfl_delimited_write(queue, file, output.matrix, format->delimiter);
}

/* Leaves rank 0 with a file to commit, unless output.path is nullptr. */
static tfl_status write_temporary_file(tfl_queue *queue, struct tfl_output output, bool as_vector,
                                       struct tfl_atomic_file **file)
{
    if (!output.path)
        return TFL_OK;
    TFL_TRY(tfl_wait(queue));
    TFL_TRY(open_output(queue, output.path, file));
    locale_t locale = tfl_enter_c_locale();
    tfl_status status = write_content(queue, *file, output, as_vector);
    tfl_leave_c_locale(locale);
    /* The message of an I/O error has the path already. */
    if (status == TFL_OK || status == TFL_IO_ERROR)
        return status;
    return TFL_FAIL(status, "cannot write %s: %s", output.path, tfl_last_error());
}

tfl_status tfl_file_write(tfl_queue *queue, tfl_matrix *matrix, const char *path, bool as_vector)
{
    if (!queue || !matrix || !path)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_matrix_write: %s is NULL",
                        !queue    ? "queue"
                        : !matrix ? "matrix"
                                  : "path");
    if (tfl_matrix_grid(matrix) != queue->grid)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_matrix_write: matrix is not on the queue's ranks");
    TFL_AUTO_ATOMIC_FILE struct tfl_atomic_file *file = nullptr;
    TFL_TRY(write_temporary_file(queue, (struct tfl_output){path, matrix},
                                 as_vector && tfl_matrix_cols(matrix) == 1, &file));
    return tfl_allreduce_status(queue->grid, tfl_atomic_files_commit(&file, 1));
}

tfl_status tfl_matrix_write(tfl_queue *queue, tfl_matrix *matrix, const char *path)
{
    TFL_HOLD_FP_EXCEPTIONS();
    return tfl_file_write(queue, matrix, path, false);
}

tfl_status tfl_file_check_pair(const tfl_queue *queue, const struct tfl_output outputs[2])
{
    TFL_AUTO_ATOMIC_FILE struct tfl_atomic_file *first = nullptr, *second = nullptr;
    if (outputs[0].path)
        TFL_TRY(open_output(queue, outputs[0].path, &first));
    if (outputs[1].path)
        TFL_TRY(open_output(queue, outputs[1].path, &second));
    bool is_same = first && second && tfl_atomic_files_have_same_destination(first, second);
    return tfl_allreduce_status(
        queue->grid,
        is_same ? TFL_FAIL(TFL_BAD_ARGUMENT, "cannot write two matrices to %s", outputs[1].path)
                : TFL_OK);
}

tfl_status tfl_file_write_pair(tfl_queue *queue, const struct tfl_output outputs[2])
{
    TFL_AUTO_ATOMIC_FILE struct tfl_atomic_file *first = nullptr, *second = nullptr;
    TFL_TRY(write_temporary_file(queue, outputs[0], false, &first));
    TFL_TRY(write_temporary_file(queue, outputs[1], false, &second));
    return tfl_allreduce_status(
        queue->grid, tfl_atomic_files_commit((struct tfl_atomic_file *[]){first, second}, 2));
}
