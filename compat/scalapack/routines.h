/* The functions of the ScaLAPACK module for each row of routines.inc.
 *
 * tfl_invoke_pNAME is generated. It returns false, on all processes, if it has changed no operand
 * and the host must run the call. tfl_run_pNAME implements the routine, as grid_call.h describes.
 */
#ifndef TFL_COMPAT_SCALAPACK_ROUTINES_H
#define TFL_COMPAT_SCALAPACK_ROUTINES_H

#include "compat/scalapack/grid_call.h"
#include "runtime/base/module.h"

#define ROUTINE(name, precisions, routine_class, dimensions, ...)                                  \
    TFL_MODULE_API bool tfl_invoke_p##name(                                                        \
        const struct tfl_binding *binding,                                                         \
        TFL_VALUE_PARAMETERS(tfl_fortran_parameters, __VA_ARGS__));                                \
    tfl_status tfl_run_p##name(struct tfl_grid_call *call,                                         \
                               TFL_VALUE_PARAMETERS(tfl_fortran_parameters, __VA_ARGS__));
#include "compat/scalapack/routines.inc"

#endif
