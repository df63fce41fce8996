/* What libtileflow_scalapack exports: the rows of routines.inc, as pdgemm_. */
#ifndef TFL_COMPAT_SCALAPACK_SYMBOLS_H
#define TFL_COMPAT_SCALAPACK_SYMBOLS_H

#include "compat/routine_table.h"
#include "tileflow.h"

#define TFL_DECLARE_SCALAPACK(letter, type, name, ...)                                             \
    TFL_API void p##letter##name##_(TFL_PARAMETERS(tfl_fortran_parameters, __VA_ARGS__));
#define ROUTINE(name, precisions, routine_class, dimensions, ...)                                  \
    TFL_PRECISIONS_##precisions(TFL_DECLARE_SCALAPACK, name, __VA_ARGS__)
#include "compat/scalapack/routines.inc"

#endif
