/* A run is a sequence of stages, one for each factorization: all but the last were abandoned. The
 * checkpoint identifies the input of each, and holds the state of the last. Once that is a finished
 * LU, it may also hold the state of its inverse. */
#include "dist/checkpoint/checkpoint.h"

#include "codelets/codelets.h"
#include "dist/checkpoint/manifest.h"
#include "dist/checkpoint/other_version.h"
#include "dist/comm/collective.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/clock.h"
#include "runtime/base/fp_exceptions.h"
#include "tileflow_mpi.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <zlib.h>

struct tfl_checkpoint {
    struct tfl_checkpoint_directory directory;
    char manifest_path[PATH_MAX + sizeof TFL_MANIFEST_NAME]; /* absolute */
    struct tfl_manifest manifest;
    uint32_t *gathered_checksums; /* one for each rank */
    int64_t started_stage_count;
    bool has_started_lu;
    unsigned named_slots; /* a bit for each that the manifest on the disk names */
    bool created_directory;
    bool owns_files; /* they are known to be this run's */
    double interval, last_save_time;
    tfl_checkpoint_report report;
};

static tfl_status check_allocation(bool succeeded)
{
    return succeeded ? TFL_OK : TFL_FAIL(TFL_NO_MEMORY, "no memory for checkpoints");
}

/* ---- Opening and closing ---- */

static tfl_status open_directory(struct tfl_checkpoint *checkpoint)
{
    struct tfl_checkpoint_directory *directory = &checkpoint->directory;
    const char *path = directory->path;
    checkpoint->created_directory = mkdir(path, ACCESSPERMS) == 0;
    if (checkpoint->created_directory || errno == EEXIST)
        directory->descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory->descriptor < 0 || access(path, W_OK) != 0 ||
        !realpath(path, checkpoint->manifest_path))
        return TFL_FAIL(errno == ENOTDIR ? TFL_BAD_ARGUMENT : TFL_IO_ERROR,
                        "cannot keep checkpoints in %s: %s", path, strerror(errno));
    memcpy(strchr(checkpoint->manifest_path, '\0'), "/" TFL_MANIFEST_NAME,
           sizeof "/" TFL_MANIFEST_NAME);
    /* A file system without locks gives another error, and is used unlocked. */
    if (directory->rank == 0 && flock(directory->descriptor, LOCK_EX | LOCK_NB) != 0 &&
        errno == EWOULDBLOCK)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "another run keeps its checkpoints in %s", path);
    return TFL_OK;
}

static tfl_status create_checkpoint(tfl_queue *queue, const char *path, double interval)
{
    struct tfl_checkpoint *checkpoint = queue->checkpoint = calloc(1, sizeof *checkpoint);
    TFL_TRY(check_allocation(checkpoint));
    checkpoint->directory =
        (struct tfl_checkpoint_directory){-1, strdup(path), tfl_queue_rank(queue)};
    checkpoint->interval = interval;
    checkpoint->gathered_checksums = calloc((size_t)tfl_queue_ranks(queue), sizeof(uint32_t));
    TFL_TRY(check_allocation(checkpoint->directory.path && checkpoint->gathered_checksums));
    return open_directory(checkpoint);
}

static tfl_status adopt_manifest(tfl_queue *queue, const struct tfl_manifest *manifest)
{
    int64_t ranks = manifest->factors.checksums.count;
    if (ranks != tfl_queue_ranks(queue))
        return tfl_refuse_checkpoint(&queue->checkpoint->directory,
                                     "is of another layout, on %" PRId64 " rank%s", ranks,
                                     ranks == 1 ? "" : "s");
    tfl_adopt_checkpoint_settings(queue, &manifest->settings);
    /* What `--mixed auto` chooses depends on B, which may change. The first stage shows it. */
    const struct tfl_stage_input *first = &manifest->stages.items[0];
    queue->options.mixed = tfl_is_single(first->type) ? TFL_MIXED_ALWAYS : TFL_MIXED_NEVER;
    if (manifest->is_from_other_version && !tfl_has_layout_option(&queue->options))
        tfl_adopt_stage_layout(queue, first);
    return TFL_OK;
}

static unsigned get_named_slots(const struct tfl_manifest *manifest)
{
    unsigned slots = 0;
    for (int slot = 0; slot < TFL_SLOT_COUNT; slot++)
        if (slot == manifest->factors.slot ||
            (slot == manifest->inverse.slot && manifest->inverse.step > 0))
            slots |= 1U << slot;
    return slots;
}

static tfl_status open_checkpoint(tfl_queue *queue, const char *path, double interval)
{
    TFL_TRY(tfl_allreduce_status(queue->grid, create_checkpoint(queue, path, interval)));
    struct tfl_manifest *manifest = &queue->checkpoint->manifest;
    TFL_TRY(tfl_read_manifest(queue, &queue->checkpoint->directory, manifest));
    queue->checkpoint->named_slots = get_named_slots(manifest);
    if (manifest->stages.count > 0)
        TFL_TRY(adopt_manifest(queue, manifest));
    else
        tfl_get_checkpoint_settings(queue, &manifest->settings);
    int ranks = tfl_queue_ranks(queue);
    manifest->factors.checksums.count = manifest->inverse.checksums.count = ranks;
    return tfl_allreduce_status(
        queue->grid, check_allocation(TFL_ARRAY_RESERVE(&manifest->factors.checksums, ranks) &&
                                      TFL_ARRAY_RESERVE(&manifest->inverse.checksums, ranks)));
}

tfl_status tfl_checkpoint_open(tfl_queue *queue, const char *folder, double interval)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (!queue || !folder)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_checkpoint_open: %s is NULL",
                        queue ? "folder" : "queue");
    if (queue->checkpoint)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_checkpoint_open: queue already has %s open",
                        queue->checkpoint->directory.path);
    if (isnan(interval) || interval < 0)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_checkpoint_open: interval must be >= 0, got %g",
                        interval);
    tfl_status status = open_checkpoint(queue, folder, interval);
    if (status != TFL_OK)
        tfl_checkpoint_close(queue, 0);
    return status;
}

/* The manifest goes first, so that a kill leaves none that names a missing file. */
static void remove_files(const tfl_queue *queue, const struct tfl_checkpoint_directory *directory)
{
    tfl_remove_manifest(directory);
    (void)tfl_allreduce_status(queue->grid, TFL_OK);
    tfl_remove_data_files(directory);
    (void)tfl_allreduce_status(queue->grid, TFL_OK);
}

void tfl_checkpoint_close(tfl_queue *queue, int remove)
{
    TFL_AUTO_FREE struct tfl_checkpoint *checkpoint =
        queue ? tfl_take_pointer(&queue->checkpoint) : nullptr;
    if (!checkpoint)
        return;
    bool removes = remove && checkpoint->owns_files;
    if (removes)
        remove_files(queue, &checkpoint->directory);
    tfl_cleanup_descriptor(&checkpoint->directory.descriptor);
    if (removes || checkpoint->created_directory)
        rmdir(checkpoint->directory.path); /* only if it is empty */
    tfl_free_manifest(&checkpoint->manifest);
    free(checkpoint->gathered_checksums);
    free(checkpoint->directory.path);
    queue->is_stop_requested = queue->is_stoppable = false;
}

void tfl_checkpoint_ask_stop(tfl_queue *queue)
{
    queue->is_stop_requested = true;
}

void tfl_checkpoint_get_report(const tfl_queue *queue, tfl_checkpoint_report *report)
{
    *report = queue->checkpoint ? queue->checkpoint->report : (tfl_checkpoint_report){};
}

/* ---- Resuming ---- */

static struct tfl_stage_input describe_array(const struct tfl_checkpoint_state *state)
{
    const struct tfl_array *a = &state->array;
    return (struct tfl_stage_input){state->computation,       a->local.type,
                                    a->rows.length,           a->cols.length,
                                    tfl_hash_stage_layout(a), 0};
}

static struct tfl_stage_input identify_input(const tfl_queue *queue,
                                             struct tfl_checkpoint_state state)
{
    state.pivots = (struct tfl_view){};
    struct tfl_stage_input input = describe_array(&state);
    uint32_t local = tfl_compute_state_checksum(&state);
    uint32_t *all = queue->checkpoint->gathered_checksums;
    tfl_allgather_bytes(queue->grid, &local, sizeof local, all);
    input.checksum =
        (uint32_t)crc32_z(0, (const Bytef *)all, (size_t)tfl_queue_ranks(queue) * sizeof local);
    return input;
}

/* Refuses the checkpoint of another problem. Another version may have another default layout, or
 * prepare a later stage differently: the saved stages from `index` on then start anew. */
static tfl_status match_saved_stage(const tfl_queue *queue, const struct tfl_stage_input *input,
                                    int64_t index)
{
    const struct tfl_checkpoint_directory *directory = &queue->checkpoint->directory;
    struct tfl_manifest *manifest = &queue->checkpoint->manifest;
    const struct tfl_stage_input *saved = &manifest->stages.items[index];
    if (saved->rows != input->rows || saved->cols != input->cols)
        return tfl_refuse_checkpoint(directory, "is of another input, of another size");
    if (saved->computation != input->computation)
        return tfl_refuse_checkpoint(directory, "is of another kind of factorization");
    if (saved->type != input->type)
        return tfl_refuse_checkpoint(directory, "is of a factorization in another precision");
    bool is_same_layout = saved->layout_hash == input->layout_hash;
    if (is_same_layout && saved->checksum == input->checksum)
        return TFL_OK;
    if (!is_same_layout &&
        (!manifest->is_from_other_version || tfl_has_layout_option(&queue->options)))
        return tfl_refuse_checkpoint(directory, "is of another layout");
    if (is_same_layout && (!manifest->is_from_other_version || index == 0))
        return tfl_refuse_checkpoint(directory, "is of another input");
    manifest->stages.count = index;
    return TFL_OK;
}

static double count_finished_flops(const struct tfl_checkpoint_state *state)
{
    tfl_type type = state->array.local.type;
    int64_t rows = state->array.rows.length, cols = state->array.cols.length, done = state->column;
    if (!tfl_is_inverse(state->computation))
        return (tfl_lu_flops(type, rows, cols) - tfl_lu_flops(type, rows - done, cols - done)) /
               (state->computation == TFL_COMPUTES_LU ? 1 : 2);
    /* Row k updates n - k rows: of k columns going forward, and of n columns going backward. */
    double n = (double)rows, forward = fmin((double)done, n), backward = (double)done - forward;
    return tfl_flops(type,
                     forward * forward * (n / 2 - forward / 3) + n * backward * (n - backward / 2));
}

static tfl_status refuse_step(const struct tfl_checkpoint *checkpoint)
{
    return tfl_refuse_checkpoint(&checkpoint->directory,
                                 "is damaged (its step is not in the matrix)");
}

static tfl_status load_state(struct tfl_checkpoint *checkpoint, const struct tfl_snapshot *snapshot,
                             struct tfl_checkpoint_state *state)
{
    if (snapshot->column > tfl_get_end_column(state))
        return refuse_step(checkpoint);
    state->step = snapshot->step;
    state->column = snapshot->column;
    checkpoint->report.resumed_step += state->step;
    checkpoint->report.resumed_flops += count_finished_flops(state);
    return tfl_read_data_file(&checkpoint->directory, snapshot->slot, state,
                              snapshot->checksums.items[checkpoint->directory.rank]);
}

/* The caller reduces the status over the ranks. */
static tfl_status start_stage(tfl_queue *queue, struct tfl_checkpoint_state *state)
{
    struct tfl_checkpoint *checkpoint = queue->checkpoint;
    struct tfl_manifest *manifest = &checkpoint->manifest;
    struct tfl_stage_input input = identify_input(queue, *state);
    int64_t index = checkpoint->started_stage_count++;
    if (index < manifest->stages.count)
        TFL_TRY(match_saved_stage(queue, &input, index));
    state->is_saved = index + 1 >= manifest->stages.count;
    /* An LU does not replace a Cholesky factor, which the caller may still need. */
    if (!state->is_saved && state->computation != TFL_COMPUTES_LU &&
        manifest->stages.items[manifest->stages.count - 1].computation == TFL_COMPUTES_LU)
        return TFL_OK;
    if (!state->is_saved)
        return TFL_FAIL(TFL_CHECK_FAILED, "the run that saved %s gave this factorization up",
                        checkpoint->directory.path);
    TFL_TRY(check_allocation(TFL_ARRAY_RESERVE(&manifest->panel_ends, tfl_get_end_column(state))));
    if (index < manifest->stages.count)
        return manifest->panel_ends.count ||
                       tfl_reconstruct_panel_ends(queue, &state->array, manifest)
                   ? load_state(checkpoint, &manifest->factors, state)
                   : refuse_step(checkpoint);
    manifest->panel_ends.count = manifest->factors.column = manifest->inverse.step = 0;
    return check_allocation(TFL_ARRAY_APPEND(&manifest->stages, input));
}

/* A stop may cancel the work after a computation, but not the computation's own. */
static void note_state_saved(tfl_queue *queue, const struct tfl_checkpoint_state *state)
{
    queue->checkpoint->last_save_time = tfl_get_time();
    queue->is_stoppable = tfl_is_finished(state) || !state->is_saved;
}

tfl_status tfl_checkpoint_resume(tfl_queue *queue, struct tfl_checkpoint_state *state)
{
    struct tfl_checkpoint *checkpoint = queue->checkpoint;
    bool is_lu = state->computation == TFL_COMPUTES_LU;
    /* A later stage would mark the LU as abandoned. */
    if (!checkpoint || (checkpoint->has_started_lu && !is_lu))
        return TFL_OK;
    checkpoint->has_started_lu = is_lu;
    queue->is_stoppable = false;
    TFL_TRY(tfl_wait(queue));
    TFL_TRY(tfl_allreduce_status(queue->grid, start_stage(queue, state)));
    checkpoint->owns_files = true;
    note_state_saved(queue, state);
    return TFL_OK;
}

/* An inverse of another side or layout starts anew. */
static tfl_status start_inverse(struct tfl_checkpoint *checkpoint,
                                struct tfl_checkpoint_state *state)
{
    struct tfl_manifest *manifest = &checkpoint->manifest;
    struct tfl_stage_input output = describe_array(state), *saved = &manifest->inverse_output;
    if (manifest->inverse.step > 0 && saved->computation == output.computation &&
        saved->layout_hash == output.layout_hash)
        return load_state(checkpoint, &manifest->inverse, state);
    manifest->inverse.step = 0;
    *saved = output;
    return TFL_OK;
}

tfl_status tfl_checkpoint_resume_inverse(tfl_queue *queue, const struct tfl_checkpoint_state *lu,
                                         struct tfl_checkpoint_state *state)
{
    struct tfl_checkpoint *checkpoint = queue->checkpoint;
    if (!checkpoint || !checkpoint->has_started_lu || !checkpoint->owns_files ||
        checkpoint->manifest.factors.column != state->array.rows.length)
        return TFL_OK;
    TFL_TRY(tfl_wait(queue));
    const uint32_t *checksums = checkpoint->manifest.factors.checksums.items;
    int64_t is_saved_lu =
        lu && tfl_compute_state_checksum(lu) == checksums[checkpoint->directory.rank];
    tfl_allreduce_min(queue->grid, &is_saved_lu, 1);
    state->is_saved = is_saved_lu;
    if (!state->is_saved)
        return TFL_OK;
    TFL_TRY(tfl_allreduce_status(queue->grid, start_inverse(checkpoint, state)));
    note_state_saved(queue, state);
    return TFL_OK;
}

int64_t tfl_checkpoint_find_panel_end(const tfl_queue *queue, int64_t column)
{
    if (!queue->checkpoint)
        return 0;
    const int64_t *ends = queue->checkpoint->manifest.panel_ends.items;
    int64_t count = queue->checkpoint->manifest.panel_ends.count, low = 0, high = count;
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (ends[middle] > column)
            high = middle;
        else
            low = middle + 1;
    }
    return low < count ? ends[low] : 0;
}

/* ---- Saving ---- */

static bool is_save_due(const tfl_queue *queue, const struct tfl_checkpoint_state *state)
{
    const struct tfl_checkpoint *checkpoint = queue->checkpoint;
    bool is_due_locally = queue->is_stop_requested ||
                          tfl_get_time() - checkpoint->last_save_time >= checkpoint->interval;
    if (!queue->grid)
        return is_due_locally;
    /* The reduction of the previous step has had that step's time to complete. */
    bool is_due = tfl_finish_allreduce_or(queue->grid);
    if (!is_due && !tfl_is_finished(state))
        tfl_start_allreduce_or(queue->grid, is_due_locally);
    return is_due;
}

void tfl_checkpoint_advance(tfl_queue *queue, struct tfl_checkpoint_state *state, int64_t column)
{
    state->step++;
    state->column = column;
    if (!state->is_saved)
        return;
    if (!tfl_is_inverse(state->computation)) {
        queue->checkpoint->manifest.panel_ends.items[state->step - 1] = column;
        queue->checkpoint->manifest.panel_ends.count = state->step;
    }
    state->is_paused = is_save_due(queue, state);
}

static tfl_status write_files(const tfl_queue *queue, const struct tfl_checkpoint_state *state)
{
    struct tfl_checkpoint *checkpoint = queue->checkpoint;
    struct tfl_manifest *manifest = &checkpoint->manifest;
    int slot = __builtin_ctz(~checkpoint->named_slots);
    uint32_t checksum = 0;
    TFL_TRY(tfl_allreduce_status(
        queue->grid, tfl_write_data_file(&checkpoint->directory, slot, state, &checksum)));
    struct tfl_snapshot *snapshot =
        tfl_is_inverse(state->computation) ? &manifest->inverse : &manifest->factors;
    tfl_allgather_bytes(queue->grid, &checksum, sizeof checksum, snapshot->checksums.items);
    snapshot->step = state->step;
    snapshot->column = state->column;
    snapshot->slot = slot;
    bool is_root = checkpoint->directory.rank == 0;
    tfl_status status = tfl_allreduce_status(
        queue->grid, is_root ? tfl_write_manifest(checkpoint->manifest_path, manifest) : TFL_OK);
    if (status == TFL_OK)
        checkpoint->named_slots = get_named_slots(manifest);
    else /* the older manifest still holds, and the slot will be overwritten */
        snapshot->step = snapshot->column = 0;
    return status;
}

tfl_status tfl_checkpoint_save(tfl_queue *queue, struct tfl_checkpoint_state *state)
{
    struct tfl_checkpoint *checkpoint = queue->checkpoint;
    if (!state->is_saved)
        return TFL_OK;
    state->is_paused = false;
    tfl_status status = tfl_wait(queue);
    if (status == TFL_SINGULAR) {
        /* As without checkpoints, the caller's wait reports this. */
        tfl_record_failure(&queue->stream.failure, queue->stream.last_task, status);
        state->column = tfl_get_end_column(state);
        return TFL_OK;
    }
    TFL_TRY(status);
    double start_time = tfl_get_time();
    TFL_TRY(write_files(queue, state));
    note_state_saved(queue, state);
    checkpoint->report.saves++;
    checkpoint->report.save_seconds += checkpoint->last_save_time - start_time;
    if (queue->is_stop_requested)
        status = TFL_FAIL(TFL_STOPPED, "stopped after step %" PRId64 "%s, which is saved in %s",
                          state->step, tfl_is_inverse(state->computation) ? " of the inverse" : "",
                          checkpoint->directory.path);
    return tfl_allreduce_status(queue->grid, status);
}
