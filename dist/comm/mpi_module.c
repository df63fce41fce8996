#include "dist/comm/mpi_module.h"

const struct tfl_mpi_module tfl_mpi_module = {.create_grid = tfl_create_mpi_grid,
                                              .get_version = tfl_get_mpi_version,
                                              .is_finalized = tfl_is_mpi_finalized};
