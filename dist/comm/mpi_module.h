/* libtileflow links no MPI. The files that call MPI form a module, and mpi_loader.c forwards the
 * functions of mpi_grid.h to it. The command links those files directly. */
#ifndef TFL_DIST_COMM_MPI_MODULE_H
#define TFL_DIST_COMM_MPI_MODULE_H

#include "dist/comm/mpi_grid.h"
#include "runtime/base/module.h"

struct tfl_mpi_module {
    typeof(tfl_create_mpi_grid) *create_grid;
    typeof(tfl_get_mpi_version) *get_version;
    typeof(tfl_is_mpi_finalized) *is_finalized;
};

TFL_MODULE_API extern const struct tfl_mpi_module tfl_mpi_module;

#endif
