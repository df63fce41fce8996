/* The caller's BLACS grids, through the host's BLACS. */
#ifndef TFL_COMPAT_SCALAPACK_BLACS_H
#define TFL_COMPAT_SCALAPACK_BLACS_H

#include "compat/interposer/binding.h"

struct tfl_blacs_grid {
    const struct tfl_blacs *blacs;
    int context;
    int rows, cols; /* -1 if this process is in no such grid */
    int row, col;   /* this process's coordinates */
};

struct tfl_blacs_grid tfl_get_blacs_grid(const struct tfl_blacs *blacs, int context);
/* The Fortran handle of the grid's communicator. Its ranks run along the grid's rows. */
int tfl_get_blacs_communicator(const struct tfl_blacs_grid *grid);
/* Gives every process, at each index, the value of smallest magnitude. */
void tfl_blacs_allreduce_min(const struct tfl_blacs_grid *grid, int *values, int count);
/* The same for one value, within each process column. */
void tfl_blacs_allreduce_column_min(const struct tfl_blacs_grid *grid, int *value);

#endif
