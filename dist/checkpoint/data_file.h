/* A rank's data files, one for each slot. A save overwrites, in place, a slot that the manifest
 * does not name. Only an inverse, which keeps its LU, needs the third. Nothing here is collective.
 */
#ifndef TFL_DIST_CHECKPOINT_DATA_FILE_H
#define TFL_DIST_CHECKPOINT_DATA_FILE_H

#include "dist/checkpoint/state.h"
#include "runtime/base/error.h"

constexpr int TFL_SLOT_COUNT = 3;

struct tfl_checkpoint_directory {
    int descriptor;
    char *path; /* as the caller gave it, for messages */
    int rank;
};

/* Fails with TFL_BAD_FILE. The formatted reason follows "it" in the message. */
[[gnu::format(printf, 2, 3)]] tfl_status
tfl_refuse_checkpoint(const struct tfl_checkpoint_directory *directory, const char *format, ...);

/* Of what a data file holds: the local array, or Cholesky's triangle of it, and any pivots. */
uint32_t tfl_compute_state_checksum(const struct tfl_checkpoint_state *state);

/* The data is on the disk when the write returns. */
tfl_status tfl_write_data_file(const struct tfl_checkpoint_directory *directory, int slot,
                               const struct tfl_checkpoint_state *state, uint32_t *checksum);
tfl_status tfl_read_data_file(const struct tfl_checkpoint_directory *directory, int slot,
                              const struct tfl_checkpoint_state *state, uint32_t expected_checksum);
void tfl_remove_data_files(const struct tfl_checkpoint_directory *directory);

#endif
