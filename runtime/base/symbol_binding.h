/* Interposition at run time: changes what one loaded ELF object calls, or what it exports. Unlike
 * an exported definition, this works in any load order and affects no other library. */
#ifndef TFL_RUNTIME_BASE_SYMBOL_BINDING_H
#define TFL_RUNTIME_BASE_SYMBOL_BINDING_H

#include "tileflow.h"

typedef void tfl_function(void);

/* Arrays of these end with a null name. */
struct tfl_symbol_binding {
    const char *name;
    tfl_function *function;
};

#define TFL_SYMBOL_BINDING(name, function) {#name, (tfl_function *)(function)}

/* Redirects the calls of the object that contains `address`. Fails if that is this library. */
tfl_status tfl_rebind_imports(const void *address, const struct tfl_symbol_binding *bindings);
/* Redirects the calls of each loaded object that depends on a library whose name starts with
 * `library_prefix`. */
tfl_status tfl_rebind_imports_of_dependents(const char *library_prefix,
                                            const struct tfl_symbol_binding *bindings);
/* Makes future lookups of the exported function at `address` find `function` instead. Returns
 * false if the system does not allow that. */
bool tfl_rebind_export(const void *address, tfl_function *function);

#endif
