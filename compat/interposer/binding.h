/* An exported symbol's two destinations: tileflow's module, and the host's routine. */
#ifndef TFL_COMPAT_INTERPOSER_BINDING_H
#define TFL_COMPAT_INTERPOSER_BINDING_H

#include "compat/dispatch_options.h"
#include "compat/interposer/dispatch_rule.h"
#include "compat/interposer/host.h"
#include "compat/routine_table.h"
#include "tileflow.h"

/* The BLACS of a ScaLAPACK host. */
struct tfl_blacs {
    void (*get_grid_info)(int context, int *row_count, int *col_count, int *row, int *col);
    void (*get_value)(const int *context, const int *what, int *value);
    void (*reduce_min)(int context, const char *scope, const char *topology, int row_count,
                       int col_count, int *values, int ld, int *owner_rows, int *owner_cols,
                       int owners_ld, int destination_row, int destination_col);
};

struct tfl_binding;

/* What the two libraries do differently. */
struct tfl_interposer {
    const char *module_file;
    /* Optional. The first adds to a new binding that has a host. The second returns why `module`
     * cannot serve that host, or nullptr. */
    void (*complete_binding)(struct tfl_binding *binding);
    const char *(*check_module)(const struct tfl_binding *binding, void *module);
};

struct tfl_interposed_symbol {
    const struct tfl_interposer *interposer;
    const char *name, *routine, *entry_name; /* such as dgemm_, gemm and tfl_invoke_gemm */
    tfl_type type;
    enum tfl_routine_class routine_class;
    struct tfl_binding *_Atomic bindings;
    /* For --stats. */
    _Atomic int64_t taken_count, forwarded_count;
    _Atomic bool is_listed;
    struct tfl_interposed_symbol *next_listed;
};

/* A symbol as one shared object calls it. Two objects of a process may have different hosts. */
struct tfl_binding {
    struct tfl_interposed_symbol *symbol;
    struct tfl_binding *next;
    struct tfl_host host;
    struct tfl_blacs blacs;
    struct tfl_dispatch_options options;
    tfl_function *_Atomic entry; /* in the module, once that is loaded */
    const char *_Atomic refusal; /* why no call can be taken, or nullptr */
};

/* Without memory for the cache, the binding is built in `storage`. */
[[gnu::cold]] struct tfl_binding *tfl_create_binding(struct tfl_interposed_symbol *symbol,
                                                     uintptr_t caller, struct tfl_binding *storage);

static inline struct tfl_binding *tfl_get_binding(struct tfl_interposed_symbol *symbol,
                                                  uintptr_t caller, struct tfl_binding *storage)
{
    for (struct tfl_binding *binding = symbol->bindings; binding; binding = binding->next) {
        if (tfl_contains_address(binding->host.caller_range, caller) &&
            (!binding->host.caller_path || tfl_is_same_caller(&binding->host, caller)))
            return binding;
    }
    return tfl_create_binding(symbol, caller, storage);
}

/* Whether the cores are in use by the threads of the host or of an OpenMP parallel region. */
bool tfl_are_host_threads_active(const struct tfl_binding *binding);

/* Sets binding->entry, or else binding->refusal. */
[[gnu::cold]] bool tfl_load_entry(struct tfl_binding *binding);
[[gnu::cold]] void tfl_refuse_binding(struct tfl_binding *binding, const char *reason);
[[noreturn]] void tfl_abort_without_host(const struct tfl_binding *binding);

/* Defines the exported function `name`. It passes the call to `entry_name` in the module if the
 * expression `should_take` holds, which may use `binding`, `size` and the parameters. If not, or if
 * the entry returns false, it calls the host, with a length of 1 for each of up to four letters. */
#define TFL_DEFINE_SYMBOL(interposer, should_take, name, routine_name, entry_name, type,           \
                          routine_class, types, ...)                                               \
    void name(TFL_PARAMETERS(types, __VA_ARGS__))                                                  \
    {                                                                                              \
        typedef void host_function(TFL_PARAMETERS(types, __VA_ARGS__), size_t, size_t, size_t,     \
                                   size_t);                                                        \
        static struct tfl_interposed_symbol symbol = {&(interposer),      #name, #routine_name,    \
                                                      #entry_name,        type,  routine_class,    \
                                                      .bindings = nullptr};                        \
        struct tfl_binding storage;                                                                \
        struct tfl_binding *binding =                                                              \
            tfl_get_binding(&symbol, (uintptr_t)__builtin_return_address(0), &storage);            \
        struct tfl_call_size size = entry_name##_get_size(TFL_VALUES(__VA_ARGS__));                \
        bool is_taken = (should_take) &&                                                           \
                        ((typeof(entry_name) *)binding->entry)(binding, TFL_VALUES(__VA_ARGS__));  \
        if (binding->options.has_stats)                                                            \
            ++*(is_taken ? &symbol.taken_count : &symbol.forwarded_count);                         \
        if (is_taken)                                                                              \
            return;                                                                                \
        if (!binding->host.routine)                                                                \
            tfl_abort_without_host(binding);                                                       \
        ((host_function *)binding->host.routine)(__VA_ARGS__, 1, 1, 1, 1);                         \
    }

/* Defines the function that evaluates a row's (m, n, k). It precedes TFL_DEFINE_SYMBOL. */
#define TFL_DEFINE_SIZE(entry_name, dimensions, types, ...)                                        \
    static inline struct tfl_call_size entry_name##_get_size(                                      \
        TFL_VALUE_PARAMETERS(types, __VA_ARGS__))                                                  \
    {                                                                                              \
        return (struct tfl_call_size){TFL_UNWRAP dimensions};                                      \
    }

#endif
