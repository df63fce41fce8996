/* libtileflow_lapack: the exported symbols, and the decision to take a call. */
#include "compat/lapack/lapack_symbols.h"

#include "compat/lapack/routines.h"

static const struct tfl_interposer interposer = {.module_file =
                                                     "libtileflow_lapack_module.so." TFL_VERSION};

static bool is_preferred(const struct tfl_binding *binding, const struct tfl_call_size *size)
{
    if (!binding->host.routine)
        return true;
    if (binding->options.mode != TFL_DISPATCH_BY_RULE)
        return binding->options.mode == TFL_ALWAYS_TAKE;
    return binding->host.kind == TFL_REFERENCE_HOST ||
           (tfl_is_faster_in_process(binding->symbol->routine_class, size, binding->host.kind) &&
            !tfl_are_host_threads_active(binding));
}

static bool should_take(struct tfl_binding *binding, const struct tfl_call_size *size)
{
    return !binding->refusal && is_preferred(binding, size) &&
           (binding->entry || tfl_load_entry(binding));
}

#define DEFINE_FORTRAN(letter, type, name, routine_class, ...)                                     \
    TFL_DEFINE_SYMBOL(interposer, should_take(binding, &size), letter##name##_, name,              \
                      tfl_invoke_##name, type, routine_class, tfl_fortran_parameters, __VA_ARGS__)
#define DEFINE_CBLAS(letter, type, name, routine_class, ...)                                       \
    TFL_DEFINE_SYMBOL(interposer, should_take(binding, &size), cblas_##letter##name, name,         \
                      tfl_invoke_cblas_##name, type, routine_class, tfl_cblas_parameters_##letter, \
                      __VA_ARGS__)
#define ROUTINE(name, precisions, routine_class, dimensions, ...)                                  \
    TFL_DEFINE_SIZE(tfl_invoke_##name, dimensions, tfl_fortran_parameters, __VA_ARGS__)            \
    TFL_PRECISIONS_##precisions(DEFINE_FORTRAN, name, routine_class, __VA_ARGS__)
#define CBLAS_ROUTINE(name, precisions, routine_class, dimensions, ...)                            \
    TFL_DEFINE_SIZE(tfl_invoke_cblas_##name, dimensions, tfl_cblas_parameters_z, __VA_ARGS__)      \
    TFL_PRECISIONS_##precisions(DEFINE_CBLAS, name, routine_class, __VA_ARGS__)
#include "compat/lapack/routines.inc"
