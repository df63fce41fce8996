/* What the ScaLAPACK module exports. */
#include "compat/scalapack/routines.h"

/* An option letter in upper case, or 0 for any other parameter. */
#define GET_LETTER(context, x) _Generic(x, char: tfl_to_upper(*(const char *)&(x)), default: 0)

#define ROUTINE(name, precisions, routine_class, dimensions, ...)                                  \
    bool tfl_invoke_p##name(const struct tfl_binding *binding,                                     \
                            TFL_VALUE_PARAMETERS(tfl_fortran_parameters, __VA_ARGS__))             \
    {                                                                                              \
        const char letters[] = {TFL_MAP(GET_LETTER, , __VA_ARGS__)};                               \
        struct tfl_grid_call call;                                                                 \
        return tfl_begin_grid_call(&call, binding, tfl_get_context(desca), letters,                \
                                   sizeof letters) &&                                              \
               tfl_finish_grid_call(&call, tfl_run_p##name(&call, __VA_ARGS__));                   \
    }
#include "compat/scalapack/routines.inc"
