/* A grid whose ranks communicate through MPI. */
#ifndef TFL_DIST_COMM_MPI_GRID_H
#define TFL_DIST_COMM_MPI_GRID_H

#include "dist/comm/mpi_session.h"
#include "dist/grid.h"

#include <mpi.h>

struct tfl_mpi_grid {
    struct tfl_grid grid;
    MPI_Comm comm;
    MPI_Request or_request;
    int or_value;
    bool has_exit_watch;
    struct tfl_exit_watch exit_watch;
};

static inline MPI_Comm tfl_get_mpi_comm(const struct tfl_grid *grid)
{
    return ((const struct tfl_mpi_grid *)grid)->comm;
}

/* Collective. Starts MPI if need be, duplicates `comm`, and divides each node's cores among its
 * ranks. */
tfl_status tfl_create_mpi_grid(MPI_Comm comm, const struct tfl_grid **grid);

/* The MPI library's name and version. This does not start MPI. */
void tfl_get_mpi_version(char text[MPI_MAX_LIBRARY_VERSION_STRING]);
bool tfl_is_mpi_finalized(void);

#endif
