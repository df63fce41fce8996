/* The graph's messages, on MPI. After a failure every message is still matched, but is empty and
 * so propagates the failure. */
#ifndef TFL_DIST_COMM_MPI_TRANSPORT_H
#define TFL_DIST_COMM_MPI_TRANSPORT_H

#include "runtime/engine/messages.h"

#include <mpi.h>

extern const struct tfl_transport tfl_mpi_transport;

/* Records "`subject` failed" and MPI's text for `error`, and returns TFL_RUNTIME_ERROR. */
tfl_status tfl_fail_with_mpi_error(const char *subject, int error);

/* Any number of bytes, in MPI's terms. */
struct tfl_mpi_buffer {
    void *start;
    int count;
    MPI_Datatype type;
};

struct tfl_mpi_buffer tfl_describe_mpi_buffer(void *start, int64_t bytes);
/* Frees the description. An operation that has started on it goes on. */
void tfl_free_mpi_buffer(struct tfl_mpi_buffer *buffer);

#endif
