/* libtileflow_scalapack: the exported symbols, and the decision to take a call. */
#include "compat/scalapack/symbols.h"

#include "compat/scalapack/grid_queue.h"
#include "compat/scalapack/routines.h"

#include <dlfcn.h>

/* nullptr until the module is loaded. */
static typeof(tfl_defer_decision) *_Atomic defer_decision;

static void find_blacs(struct tfl_binding *binding)
{
    void *host = binding->host.library;
    struct tfl_blacs blacs = {
        (typeof(blacs.get_grid_info))tfl_find_function(host, RTLD_DEFAULT, "Cblacs_gridinfo"),
        (typeof(blacs.get_value))tfl_find_function(host, RTLD_DEFAULT, "blacs_get_"),
        (typeof(blacs.reduce_min))tfl_find_function(host, RTLD_DEFAULT, "Cigamn2d")};
    if (binding->host.routine && blacs.get_grid_info && blacs.get_value && blacs.reduce_min)
        binding->blacs = blacs;
    else
        tfl_refuse_binding(binding, "no shared ScaLAPACK with its BLACS is loaded");
}

/* The module's MPI must be the very library that the host calls: that of the global scope, or that
 * of its own dependencies. */
static const char *check_mpi(const struct tfl_binding *binding, void *module)
{
    static const char symbol[] = "PMPI_Comm_dup";
    tfl_function *expected = tfl_find_function(module, module, symbol);
    if (tfl_find_function(RTLD_DEFAULT, binding->host.library, symbol) != expected ||
        tfl_find_function(binding->host.library, RTLD_DEFAULT, symbol) != expected)
        return "the host's ScaLAPACK uses another MPI than tileflow was built with";
    defer_decision =
        __extension__(typeof(tfl_defer_decision) *) dlsym(module, "tfl_defer_decision");
    return nullptr;
}

static const struct tfl_interposer interposer = {.module_file =
                                                     "libtileflow_scalapack_module.so." TFL_VERSION,
                                                 .complete_binding = find_blacs,
                                                 .check_module = check_mpi};

/* The same on all processes of the grid. A PBLAS call that the thresholds reject sends no message.
 * ScaLAPACK's other routines report dimensions that differ between processes, which could lie on
 * both sides of a threshold, so they always reduce the decision. */
static bool should_take(struct tfl_binding *binding, const struct tfl_call_size *size, int context)
{
    enum tfl_routine_class routine_class = binding->symbol->routine_class;
    bool is_forced = binding->options.mode == TFL_ALWAYS_TAKE;
    if (!binding->blacs.get_grid_info || binding->options.mode == TFL_ALWAYS_LEAVE)
        return false;
    struct tfl_blacs_grid grid = tfl_get_blacs_grid(&binding->blacs, context);
    if (grid.rows < 1)
        return false;
    bool is_preferred =
        is_forced || tfl_is_faster_on_grid(routine_class, size, grid.rows * grid.cols);
    bool is_empty = size->m < 1 || size->n < 1 || size->k < 1;
    if (tfl_is_blas_class(routine_class) && (!is_preferred || is_empty))
        return false;
    bool is_requested = is_preferred && (is_forced || !tfl_are_host_threads_active(binding));
    bool has_entry = (is_requested || defer_decision) && !binding->refusal &&
                     (binding->entry || tfl_load_entry(binding));
    int can_take = is_requested && has_entry;
    if (!has_entry || !defer_decision(&grid, can_take))
        tfl_blacs_allreduce_min(&grid, &can_take, 1);
    return can_take;
}

#define DEFINE_SCALAPACK(letter, type, name, routine_class, ...)                                   \
    TFL_DEFINE_SYMBOL(interposer, should_take(binding, &size, tfl_get_context(desca)),             \
                      p##letter##name##_, name, tfl_invoke_p##name, type, routine_class,           \
                      tfl_fortran_parameters, __VA_ARGS__)
#define ROUTINE(name, precisions, routine_class, dimensions, ...)                                  \
    TFL_DEFINE_SIZE(tfl_invoke_p##name, dimensions, tfl_fortran_parameters, __VA_ARGS__)           \
    TFL_PRECISIONS_##precisions(DEFINE_SCALAPACK, name, routine_class, __VA_ARGS__)
#include "compat/scalapack/routines.inc"
