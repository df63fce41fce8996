/* What libtileflow_lapack exports: the rows of routines.inc, as dgemm_ and cblas_dgemm. */
#ifndef TFL_COMPAT_LAPACK_SYMBOLS_H
#define TFL_COMPAT_LAPACK_SYMBOLS_H

#include "compat/routine_table.h"
#include "tileflow.h"

#define TFL_DECLARE_FORTRAN(letter, type, name, ...)                                               \
    TFL_API void letter##name##_(TFL_PARAMETERS(tfl_fortran_parameters, __VA_ARGS__));
#define TFL_DECLARE_CBLAS(letter, type, name, ...)                                                 \
    TFL_API void cblas_##letter##name(TFL_PARAMETERS(tfl_cblas_parameters_##letter, __VA_ARGS__));
#define ROUTINE(name, precisions, routine_class, dimensions, ...)                                  \
    TFL_PRECISIONS_##precisions(TFL_DECLARE_FORTRAN, name, __VA_ARGS__)
#define CBLAS_ROUTINE(name, precisions, routine_class, dimensions, ...)                            \
    TFL_PRECISIONS_##precisions(TFL_DECLARE_CBLAS, name, __VA_ARGS__)
#include "compat/lapack/routines.inc"

#endif
