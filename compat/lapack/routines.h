/* The functions of the LAPACK module for each row of routines.inc.
 *
 * tfl_invoke_NAME is generated. It returns false if it has changed no operand and the host must run
 * the call. tfl_run_NAME implements the routine, as call.h describes. */
#ifndef TFL_COMPAT_LAPACK_ROUTINES_H
#define TFL_COMPAT_LAPACK_ROUTINES_H

#include "compat/lapack/call.h"
#include "runtime/base/module.h"

/* The first value of each of cblas.h's enumerations. */
enum : int {
    TFL_CBLAS_ROW_MAJOR = 101,
    TFL_CBLAS_NO_TRANS = 111,
    TFL_CBLAS_UPPER = 121,
    TFL_CBLAS_NON_UNIT = 131,
    TFL_CBLAS_LEFT = 141
};

#define TFL_DECLARE_ROUTINE(name, types, ...)                                                      \
    TFL_MODULE_API bool tfl_invoke_##name(const struct tfl_binding *binding,                       \
                                          TFL_VALUE_PARAMETERS(types, __VA_ARGS__));               \
    tfl_status tfl_run_##name(struct tfl_call *call, TFL_VALUE_PARAMETERS(types, __VA_ARGS__));
#define ROUTINE(name, precisions, routine_class, dimensions, ...)                                  \
    TFL_DECLARE_ROUTINE(name, tfl_fortran_parameters, __VA_ARGS__)
#define CBLAS_ROUTINE(name, precisions, routine_class, dimensions, ...)                            \
    TFL_DECLARE_ROUTINE(cblas_##name, tfl_cblas_parameters_z, __VA_ARGS__)
#include "compat/lapack/routines.inc"

#endif
