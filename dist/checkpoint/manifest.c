#include "dist/checkpoint/manifest.h"

#include "dist/comm/collective.h"
#include "dist/io/shared_file.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/json.h"
#include "runtime/base/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <zlib.h>

constexpr int LATEST_FORMAT = 2;
static const char temporary_name[] = TFL_MANIFEST_NAME ".new";
static const char precision_letters[] = "sdcz";
static const char *const computation_names[TFL_COMPUTATION_COUNT + 1] = {
    "lu", "lower-cholesky", "upper-cholesky", "left-inverse", "right-inverse"};

#define SNAPSHOT_FORMAT "{s:I, s:I, s:i, s:o}"
#define TUNING_FORMAT "{s:s, s:i, s:i, s:i, s:I, s:s, s:s, s:s}"

static uint64_t mix_hash(uint64_t hash, int64_t value)
{
    hash = (hash ^ (uint64_t)value) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

static uint64_t hash_axis(uint64_t hash, const struct tfl_axis *axis)
{
    const int64_t fields[] = {axis->length,     axis->start,        axis->block,
                              axis->proc_count, axis->source_coord, axis->dim};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        hash = mix_hash(hash, fields[i]);
    for (int i = 0; axis->offsets && i < axis->proc_count; i++)
        hash = mix_hash(hash, axis->offsets[i]);
    return hash;
}

uint64_t tfl_hash_stage_layout(const struct tfl_array *array)
{
    uint64_t seed = 2 * (uint64_t)array->local.type + array->local.conjugated;
    return array->grid ? hash_axis(hash_axis(seed, &array->rows), &array->cols) : 0;
}

static int add_text(const char *text, size_t size, void *user)
{
    uint32_t *checksum = user;
    *checksum = (uint32_t)crc32_z(*checksum, (const Bytef *)text, size);
    return 0;
}

static json_int_t compute_checksum(const json_t *root)
{
    uint32_t checksum = 0;
    json_dump_callback(root, add_text, &checksum, JSON_COMPACT | JSON_SORT_KEYS);
    return checksum;
}

/* ---- Writing ---- */

/* Takes both references. A failure, for lack of memory, gives nullptr, which fails json_pack. */
static json_t *append_item(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return nullptr;
}

static json_t *encode_settings(const struct tfl_checkpoint_settings *settings)
{
    json_t *options = json_object(), *tunings = json_array();
    for (int i = 0; i < TFL_SAVED_OPTION_COUNT; i++)
        json_object_set_new(options, tfl_saved_option_names[i],
                            json_string(settings->options.values[i]));
    /* A tuned scheduler changes no bits, and is left out. */
    for (int i = 0; i < settings->profile.count; i++) {
        const struct tfl_tuning *tuning = &settings->profile.tunings[i];
        const struct tfl_case *tuned = &tuning->tuned;
        tunings = append_item(
            tunings,
            json_pack(TUNING_FORMAT, "algorithm", tuned->algorithm, "type", (int)tuned->type,
                      "ranks", tuned->ranks, "workers", tuned->workers, "n", (json_int_t)tuned->n,
                      "panel", tuning->values[TFL_KNOB_PANEL], "tile",
                      tuning->values[TFL_KNOB_TILE], "cache-mode", tuning->values[TFL_KNOB_MODE]));
    }
    return json_pack("{s:i, s:I, s:o, s:o}", "workers", settings->workers, "l2_bytes",
                     (json_int_t)settings->l2_bytes, "options", options, "tunings", tunings);
}

static json_t *encode_stage(const struct tfl_stage_input *stage)
{
    bool is_lu = stage->computation == TFL_COMPUTES_LU;
    return json_pack("{s:s*, s:s#, s:I, s:I, s:o, s:I}", "computation",
                     is_lu ? nullptr : computation_names[stage->computation], "precision",
                     &precision_letters[stage->type], 1, "rows", (json_int_t)stage->rows, "columns",
                     (json_int_t)stage->cols, "layout",
                     json_sprintf("%016" PRIx64, stage->layout_hash), "input_crc32",
                     (json_int_t)stage->checksum);
}

/* Adds the snapshot's members to `object`, whose reference it takes. */
static json_t *encode_snapshot(json_t *object, const struct tfl_snapshot *snapshot)
{
    json_t *checksums = json_array();
    for (int64_t i = 0; i < snapshot->checksums.count; i++)
        checksums = append_item(checksums, json_integer(snapshot->checksums.items[i]));
    json_t *members =
        json_pack(SNAPSHOT_FORMAT, "step", (json_int_t)snapshot->step, "column",
                  (json_int_t)snapshot->column, "slot", snapshot->slot, "data_crc32", checksums);
    if (json_object_update_new(object, members) == 0)
        return object;
    json_decref(object);
    return nullptr;
}

/* The oldest format that can hold it, so that an older tileflow resumes what it can. */
static int choose_format(const struct tfl_manifest *manifest)
{
    for (int64_t i = 0; i < manifest->stages.count; i++)
        if (manifest->stages.items[i].computation != TFL_COMPUTES_LU)
            return 2;
    return manifest->inverse.step > 0 || manifest->factors.slot > 1 ? 2 : 1;
}

tfl_status tfl_write_manifest(const char *path, const struct tfl_manifest *manifest)
{
    json_t *stages = json_array(), *panel_ends = json_array();
    for (int64_t i = 0; i < manifest->stages.count; i++)
        stages = append_item(stages, encode_stage(&manifest->stages.items[i]));
    for (int64_t i = 0; i < manifest->panel_ends.count; i++)
        panel_ends = append_item(panel_ends, json_integer(manifest->panel_ends.items[i]));
    json_auto_t *root =
        encode_snapshot(json_pack("{s:i, s:s, s:o, s:o, s:o}", "format", choose_format(manifest),
                                  "tileflow", tfl_version(), "stages", stages, "sizes",
                                  encode_settings(&manifest->settings), "panel_ends", panel_ends),
                        &manifest->factors);
    if (manifest->inverse.step > 0 &&
        json_object_set_new(
            root, "inverse",
            encode_snapshot(encode_stage(&manifest->inverse_output), &manifest->inverse)) != 0)
        return tfl_fail_to_write(path, ENOMEM);
    if (!root || json_object_set_new(root, "crc32", json_integer(compute_checksum(root))) != 0)
        return tfl_fail_to_write(path, ENOMEM);

    TFL_AUTO_ATOMIC_FILE struct tfl_atomic_file *file = nullptr;
    TFL_TRY(tfl_atomic_file_open(
        path, (struct tfl_atomic_options){.temporary_name = temporary_name}, &file));
    TFL_TRY(tfl_write_json(file, root));
    return tfl_atomic_files_commit(&file, 1);
}

/* ---- Reading ---- */

static bool decode_tuning(json_t *object, struct tfl_profile *profile)
{
    struct tfl_case tuned = {};
    const char *algorithm = nullptr, *values[TFL_KNOB_COUNT] = {[TFL_KNOB_SCHED] = ""};
    int type = 0;
    json_int_t n = 0;
    if (json_unpack(object, TUNING_FORMAT, "algorithm", &algorithm, "type", &type, "ranks",
                    &tuned.ranks, "workers", &tuned.workers, "n", &n, "panel",
                    &values[TFL_KNOB_PANEL], "tile", &values[TFL_KNOB_TILE], "cache-mode",
                    &values[TFL_KNOB_MODE]) != 0)
        return false;
    (void)snprintf(tuned.algorithm, sizeof tuned.algorithm, "%s", algorithm);
    tuned.type = (tfl_type)type;
    tuned.n = n;
    struct tfl_tuning *tuning = tfl_profile_entry(profile, &tuned);
    for (int knob = 0; tuning && knob < TFL_KNOB_COUNT; knob++)
        (void)snprintf(tuning->values[knob], TFL_KNOB_SIZE, "%s", values[knob]);
    return tuning != nullptr;
}

static bool decode_settings(json_t *object, struct tfl_checkpoint_settings *settings)
{
    json_int_t l2_bytes = 0;
    json_t *options = nullptr, *tunings = nullptr;
    if (json_unpack(object, "{s:i, s:I, s:o, s:o}", "workers", &settings->workers, "l2_bytes",
                    &l2_bytes, "options", &options, "tunings", &tunings) != 0)
        return false;
    settings->l2_bytes = l2_bytes;
    for (int i = 0; i < TFL_SAVED_OPTION_COUNT; i++) {
        const char *value = json_string_value(json_object_get(options, tfl_saved_option_names[i]));
        if (!value)
            return false;
        (void)snprintf(settings->options.values[i], sizeof *settings->options.values, "%s", value);
    }
    for (size_t i = 0; i < json_array_size(tunings); i++)
        if (!decode_tuning(json_array_get(tunings, i), &settings->profile))
            return false;
    return settings->workers > 0;
}

static bool decode_stage(json_t *object, struct tfl_stage_input *stage)
{
    const char *name = computation_names[TFL_COMPUTES_LU], *precision = nullptr, *layout = nullptr;
    json_int_t rows = 0, cols = 0, checksum = 0;
    int computation = 0;
    if (json_unpack(object, "{s?s, s:s, s:I, s:I, s:s, s:I}", "computation", &name, "precision",
                    &precision, "rows", &rows, "columns", &cols, "layout", &layout, "input_crc32",
                    &checksum) != 0 ||
        tfl_parse_choice(name, computation_names, &computation) != TFL_OK)
        return false;
    *stage = (struct tfl_stage_input){(enum tfl_computation)computation,
                                      (tfl_type)strcspn(precision_letters, precision),
                                      rows,
                                      cols,
                                      strtoull(layout, nullptr, 16),
                                      (uint32_t)checksum};
    return stage->type <= TFL_Z;
}

static bool decode_snapshot(json_t *object, struct tfl_snapshot *snapshot)
{
    json_int_t step = 0, column = 0;
    json_t *checksums = nullptr;
    if (json_unpack(object, SNAPSHOT_FORMAT, "step", &step, "column", &column, "slot",
                    &snapshot->slot, "data_crc32", &checksums) != 0)
        return false;
    snapshot->step = step;
    snapshot->column = column;
    for (size_t i = 0; i < json_array_size(checksums); i++)
        if (!TFL_ARRAY_APPEND(&snapshot->checksums,
                              (uint32_t)json_integer_value(json_array_get(checksums, i))))
            return false;
    return step >= 1 && column >= step;
}

static bool decode_inverse(json_t *object, struct tfl_manifest *manifest)
{
    return !object || (decode_stage(object, &manifest->inverse_output) &&
                       decode_snapshot(object, &manifest->inverse) &&
                       manifest->inverse.checksums.count == manifest->factors.checksums.count);
}

/* They must rise to the saved column, one for each step, unless there are none. */
static bool decode_panel_ends(const json_t *array, struct tfl_manifest *manifest)
{
    int64_t previous = 0;
    for (size_t i = 0; i < json_array_size(array); i++) {
        int64_t end = json_integer_value(json_array_get(array, i));
        if (end <= previous || !TFL_ARRAY_APPEND(&manifest->panel_ends, end))
            return false;
        previous = end;
    }
    return !array || (manifest->panel_ends.count == manifest->factors.step &&
                      previous == manifest->factors.column);
}

static bool decode_manifest(json_t *root, struct tfl_manifest *manifest)
{
    const char *version = nullptr;
    json_t *stages = nullptr, *settings = nullptr;
    if (json_unpack(root, "{s:s, s:o, s:o}", "tileflow", &version, "stages", &stages, "sizes",
                    &settings) != 0)
        return false;
    for (size_t i = 0; i < json_array_size(stages); i++) {
        struct tfl_stage_input stage;
        if (!decode_stage(json_array_get(stages, i), &stage) ||
            !TFL_ARRAY_APPEND(&manifest->stages, stage))
            return false;
    }
    json_t *panel_ends = json_object_get(root, "panel_ends");
    manifest->is_from_other_version = strcmp(version, tfl_version()) != 0 || !panel_ends;
    return manifest->stages.count > 0 && decode_snapshot(root, &manifest->factors) &&
           decode_inverse(json_object_get(root, "inverse"), manifest) &&
           decode_settings(settings, &manifest->settings) &&
           decode_panel_ends(panel_ends, manifest);
}

static tfl_status parse_manifest(const struct tfl_checkpoint_directory *directory, const char *text,
                                 size_t size, struct tfl_manifest *manifest)
{
    json_auto_t *root = json_loadb(text, size, 0, nullptr);
    json_int_t format = 0, checksum = 0;
    if (json_unpack(root, "{s:I}", "format", &format) == 0 &&
        (format < 1 || format > LATEST_FORMAT))
        return TFL_FAIL(TFL_BAD_FILE,
                        "cannot resume from %s: it has format version %lld, and tileflow %s reads "
                        "versions 1 to %d; resume with the tileflow that saved it, or a later one",
                        directory->path, format, tfl_version(), LATEST_FORMAT);
    if (json_unpack(root, "{s:I}", "crc32", &checksum) != 0 ||
        json_object_del(root, "crc32") != 0 || checksum != compute_checksum(root))
        return tfl_refuse_checkpoint(directory, "is damaged (%s fails its check)",
                                     TFL_MANIFEST_NAME);
    if (!decode_manifest(root, manifest))
        return tfl_refuse_checkpoint(directory, "is damaged (%s is incomplete)", TFL_MANIFEST_NAME);
    return TFL_OK;
}

/* `*size` is that of rank 0's file, or -1 if it has none. Other ranks only allocate `*text`. */
static tfl_status read_on_root(const tfl_queue *queue,
                               const struct tfl_checkpoint_directory *directory, char **text,
                               int64_t *size)
{
    TFL_AUTO_CLOSE int file =
        openat(directory->descriptor, TFL_MANIFEST_NAME, O_RDONLY | O_CLOEXEC);
    struct stat attributes = {.st_size = -1};
    int error = file >= 0 && fstat(file, &attributes) == 0 ? 0 : errno;
    *size = attributes.st_size;
    tfl_broadcast_bytes(queue->grid, 0, size, sizeof *size);
    if (error && error != ENOENT)
        return TFL_FAIL(TFL_BAD_FILE, "cannot read %s/%s: %s", directory->path, TFL_MANIFEST_NAME,
                        strerror(error));
    if (*size < 0)
        return error ? TFL_OK
                     : tfl_refuse_checkpoint(directory,
                                             "holds a checkpoint on rank %d, but none "
                                             "on rank 0",
                                             directory->rank);
    *text = malloc((size_t)*size + 1);
    if (!*text)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory to read %s", directory->path);
    return directory->rank == 0 ? tfl_read_at(file, 0, *text, *size) : TFL_OK;
}

tfl_status tfl_read_manifest(const tfl_queue *queue,
                             const struct tfl_checkpoint_directory *directory,
                             struct tfl_manifest *manifest)
{
    TFL_AUTO_FREE char *text = nullptr;
    int64_t size = 0;
    TFL_TRY(tfl_allreduce_status(queue->grid, read_on_root(queue, directory, &text, &size)));
    if (size < 0)
        return TFL_OK;
    tfl_broadcast_bytes(queue->grid, 0, text, size);
    return tfl_allreduce_status(queue->grid,
                                parse_manifest(directory, text, (size_t)size, manifest));
}

void tfl_remove_manifest(const struct tfl_checkpoint_directory *directory)
{
    unlinkat(directory->descriptor, TFL_MANIFEST_NAME, 0);
    unlinkat(directory->descriptor, temporary_name, 0);
    (void)tfl_sync_directory(directory->descriptor);
}

void tfl_free_manifest(struct tfl_manifest *manifest)
{
    free(manifest->stages.items);
    free(manifest->panel_ends.items);
    free(manifest->factors.checksums.items);
    free(manifest->inverse.checksums.items);
}
