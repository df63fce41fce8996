/* checkpoint.json, which docs/checkpoints.md describes. */
#ifndef TFL_DIST_CHECKPOINT_MANIFEST_H
#define TFL_DIST_CHECKPOINT_MANIFEST_H

#include "dist/checkpoint/data_file.h"
#include "dist/checkpoint/settings.h"
#include "dist/matrix.h"
#include "runtime/base/dynamic_array.h"

#define TFL_MANIFEST_NAME "checkpoint.json"

/* Identifies the matrix that a computation started from. */
struct tfl_stage_input {
    enum tfl_computation computation;
    tfl_type type;
    int64_t rows, cols;
    uint64_t layout_hash;
    uint32_t checksum;
};

/* One set of data files. */
struct tfl_snapshot {
    int64_t step, column; /* the next ones; both are 0 if there is no such set */
    int slot;
    TFL_DYNAMIC_ARRAY(uint32_t) checksums; /* by rank */
};

struct tfl_manifest {
    bool is_from_other_version;
    struct tfl_checkpoint_settings settings;
    TFL_DYNAMIC_ARRAY(struct tfl_stage_input) stages;
    TFL_DYNAMIC_ARRAY(int64_t) panel_ends; /* by step; version 0.1.0 stores none */
    struct tfl_snapshot factors;           /* of the last stage */
    struct tfl_snapshot inverse;           /* from those factors */
    struct tfl_stage_input inverse_output; /* its side and layout, without a checksum */
};

/* Part of the file format, so it must never change. */
uint64_t tfl_hash_stage_layout(const struct tfl_array *array);

/* Collective: every rank parses rank 0's file. Without one, `*manifest` keeps no stages. */
tfl_status tfl_read_manifest(const tfl_queue *queue,
                             const struct tfl_checkpoint_directory *directory,
                             struct tfl_manifest *manifest);
tfl_status tfl_write_manifest(const char *path, const struct tfl_manifest *manifest);
void tfl_remove_manifest(const struct tfl_checkpoint_directory *directory);
void tfl_free_manifest(struct tfl_manifest *manifest);

#endif
