#include "dist/checkpoint/data_file.h"

#include "runtime/base/atomic_file.h"
#include "runtime/base/cleanup.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <zlib.h>

constexpr int BUFFER_BYTES = 256 << 10;
constexpr size_t WRITEBACK_BYTES = 8 << 20;

tfl_status tfl_refuse_checkpoint(const struct tfl_checkpoint_directory *directory,
                                 const char *format, ...)
{
    char reason[TFL_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return TFL_FAIL(
        TFL_BAD_FILE,
        "cannot resume from %s: it %s; remove it, or name another directory, to start anew",
        directory->path, reason);
}

struct file_name {
    char text[32];
};

static struct file_name get_file_name(const struct tfl_checkpoint_directory *directory, int slot)
{
    struct file_name name;
    (void)snprintf(name.text, sizeof name.text, "rank-%d.%d.data", directory->rank, slot);
    return name;
}

static FILE *open_file(const struct tfl_checkpoint_directory *directory, int slot, int flags)
{
    int descriptor = openat(directory->descriptor, get_file_name(directory, slot).text,
                            flags | O_CLOEXEC, DEFFILEMODE);
    FILE *file = descriptor < 0 ? nullptr : fdopen(descriptor, flags == O_RDONLY ? "rb" : "wb");
    if (!file)
        tfl_cleanup_descriptor(&descriptor);
    return file;
}

/* A data file is a sequence of segments: one for each local column, and one for the pivots. */
struct segment {
    char *bytes;
    size_t size;
};

static int64_t count_segments(const struct tfl_checkpoint_state *state)
{
    return state->array.local.cols + 1;
}

static struct segment get_segment(const struct tfl_checkpoint_state *state, int64_t index)
{
    const struct tfl_array *a = &state->array;
    if (index == a->local.cols)
        return (struct segment){state->pivots.base, (size_t)tfl_view_bytes(&state->pivots)};
    int64_t col = tfl_axis_global(&a->cols, a->cols.my_coord, index);
    struct tfl_range rows = tfl_axis_local(
        &a->rows,
        tfl_span(state->computation == TFL_COMPUTES_LOWER_CHOLESKY ? col : 0,
                 state->computation == TFL_COMPUTES_UPPER_CHOLESKY ? col + 1 : a->rows.length));
    return (struct segment){tfl_view_at(&a->local, rows.begin, index),
                            (size_t)(tfl_length(rows) * tfl_type_size(a->local.type))};
}

/* ---- Checksums ---- */

static uint32_t add_segment(uint32_t checksum, struct segment segment)
{
    return segment.size ? (uint32_t)crc32_z(checksum, (const Bytef *)segment.bytes, segment.size)
                        : checksum;
}

uint32_t tfl_compute_state_checksum(const struct tfl_checkpoint_state *state)
{
    uint32_t checksum = 0;
    for (int64_t i = 0; i < count_segments(state); i++)
        checksum = add_segment(checksum, get_segment(state, i));
    return checksum;
}

struct checksum_job {
    const struct tfl_checkpoint_state *state;
    uint32_t checksum;
};

static void *run_checksum_job(void *argument)
{
    struct checksum_job *job = argument;
    job->checksum = tfl_compute_state_checksum(job->state);
    return nullptr;
}

/* The thread inherits a mask of all signals, so that the host program's threads receive them. */
static bool start_checksum_thread(pthread_t *thread, struct checksum_job *job)
{
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(thread, nullptr, run_checksum_job, job);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return error == 0;
}

/* ---- Writing ---- */

static bool write_segments(FILE *file, const struct tfl_checkpoint_state *state)
{
    size_t dirty_bytes = 0;
    for (int64_t i = 0; i < count_segments(state); i++) {
        struct segment segment = get_segment(state, i);
        if (segment.size && fwrite(segment.bytes, segment.size, 1, file) != 1)
            return false;
        dirty_bytes += segment.size;
        /* The disk then works while the next columns are copied. */
        if (dirty_bytes >= WRITEBACK_BYTES) {
            off_t end = ftello(file) / BUFFER_BYTES * BUFFER_BYTES - BUFFER_BYTES;
            (void)sync_file_range(fileno(file), 0, end, SYNC_FILE_RANGE_WRITE);
            dirty_bytes = 0;
        }
    }
    return true;
}

/* Returns 0 or an errno value. */
static int write_and_sync(const struct tfl_checkpoint_directory *directory, int slot,
                          const struct tfl_checkpoint_state *state)
{
    TFL_AUTO_FREE char *buffer = malloc(BUFFER_BYTES);
    /* After fsync, fclose has no failure left to report. */
    TFL_AUTO_FCLOSE FILE *file = open_file(directory, slot, O_WRONLY | O_CREAT);
    if (!file)
        return errno;
    (void)setvbuf(file, buffer, _IOFBF, BUFFER_BYTES);
    bool is_written = write_segments(file, state) && fflush(file) == 0 &&
                      ftruncate(fileno(file), ftello(file)) == 0 && fsync(fileno(file)) == 0;
    return is_written ? tfl_sync_directory(directory->descriptor) : errno;
}

tfl_status tfl_write_data_file(const struct tfl_checkpoint_directory *directory, int slot,
                               const struct tfl_checkpoint_state *state, uint32_t *checksum)
{
    /* The checksum takes as long as writing to a fast disk, and the workers' cores are idle. */
    struct checksum_job job = {state, 0};
    pthread_t thread;
    bool has_thread = start_checksum_thread(&thread, &job);
    int error = write_and_sync(directory, slot, state);
    if (has_thread)
        pthread_join(thread, nullptr);
    else
        run_checksum_job(&job);
    *checksum = job.checksum;
    if (!error)
        return TFL_OK;
    struct file_name name = get_file_name(directory, slot);
    unlinkat(directory->descriptor, name.text, 0);
    return TFL_FAIL(TFL_IO_ERROR, "cannot write %s/%s: %s", directory->path, name.text,
                    strerror(error));
}

void tfl_remove_data_files(const struct tfl_checkpoint_directory *directory)
{
    for (int slot = 0; slot < TFL_SLOT_COUNT; slot++)
        unlinkat(directory->descriptor, get_file_name(directory, slot).text, 0);
}

/* ---- Reading ---- */

static bool read_segments(FILE *file, const struct tfl_checkpoint_state *state, uint32_t *checksum)
{
    for (int64_t i = 0; i < count_segments(state); i++) {
        struct segment segment = get_segment(state, i);
        if (segment.size && fread(segment.bytes, segment.size, 1, file) != 1)
            return false;
        *checksum = add_segment(*checksum, segment);
    }
    return true;
}

tfl_status tfl_read_data_file(const struct tfl_checkpoint_directory *directory, int slot,
                              const struct tfl_checkpoint_state *state, uint32_t expected_checksum)
{
    struct file_name name = get_file_name(directory, slot);
    TFL_AUTO_FCLOSE FILE *file = open_file(directory, slot, O_RDONLY);
    if (!file)
        return tfl_refuse_checkpoint(directory, "is damaged (%s: %s)", name.text, strerror(errno));
    uint32_t checksum = 0;
    bool has_expected_length = read_segments(file, state, &checksum) && fgetc(file) == EOF;
    if (has_expected_length && checksum == expected_checksum)
        return TFL_OK;
    return tfl_refuse_checkpoint(directory, "is damaged (%s has the wrong %s)", name.text,
                                 has_expected_length ? "checksum" : "length");
}
