#include "compat/interposer/binding.h"

#include "runtime/base/module.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Statistics ---- */

static struct tfl_interposed_symbol *_Atomic listed_symbols;

static void list_symbol(struct tfl_interposed_symbol *symbol)
{
    if (!atomic_exchange(&symbol->is_listed, true))
        symbol->next_listed = atomic_exchange(&listed_symbols, symbol);
}

/* Without Fortran's trailing underscore. */
static int get_name_length(const char *name)
{
    int length = (int)strlen(name);
    return length - (name[length - 1] == '_');
}

[[gnu::destructor]] static void print_stats(void)
{
    for (const struct tfl_interposed_symbol *symbol = listed_symbols; symbol;
         symbol = symbol->next_listed)
        (void)fprintf(stderr, "tileflow: %.*s: %" PRId64 " taken, %" PRId64 " forwarded\n",
                      get_name_length(symbol->name), symbol->name, symbol->taken_count,
                      symbol->forwarded_count);
}

/* ---- Bindings ---- */

void tfl_refuse_binding(struct tfl_binding *binding, const char *reason)
{
    const char *name = binding->symbol->name;
    binding->refusal = reason;
    if (binding->options.has_stats)
        (void)fprintf(stderr, "tileflow: %.*s is not taken: %s\n", get_name_length(name), name,
                      reason);
}

struct tfl_binding *tfl_create_binding(struct tfl_interposed_symbol *symbol, uintptr_t caller,
                                       struct tfl_binding *storage)
{
    struct tfl_binding *allocated = malloc(sizeof *allocated);
    struct tfl_binding *binding = allocated ? allocated : storage;
    *binding =
        (struct tfl_binding){.symbol = symbol,
                             .next = symbol->bindings,
                             .host = tfl_find_host(symbol->name, caller),
                             .options = tfl_read_dispatch_options(symbol->name, symbol->routine)};
    if (binding->options.has_stats)
        list_symbol(symbol);
    if (binding->host.is_ilp64)
        tfl_refuse_binding(binding, "the host library has 64-bit integers");
    else if (symbol->interposer->complete_binding)
        symbol->interposer->complete_binding(binding);
    /* Threads that race add equal bindings. No lock is held, so none is lost in a fork. */
    while (allocated && !atomic_compare_exchange_weak(&symbol->bindings, &binding->next, binding))
        continue;
    return binding;
}

bool tfl_are_host_threads_active(const struct tfl_binding *binding)
{
    const struct tfl_host *host = &binding->host;
    if (host->is_in_parallel_region && host->is_in_parallel_region())
        return true;
    /* A threaded library's workers spin between the calls that one of its routines makes. */
    return host->is_caller_internal && tfl_is_blas_class(binding->symbol->routine_class) &&
           host->get_thread_count && host->get_thread_count() > 1;
}

bool tfl_load_entry(struct tfl_binding *binding)
{
    const struct tfl_interposer *interposer = binding->symbol->interposer;
    /* A jump out of a signal handler would leave the dynamic linker inconsistent. */
    sigset_t all_signals, caller_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &caller_signals);
    void *module = tfl_load_module(interposer->module_file);
    pthread_sigmask(SIG_SETMASK, &caller_signals, nullptr);
    void *entry = module ? dlsym(module, binding->symbol->entry_name) : nullptr;
    const char *reason = nullptr;
    if (!entry) {
        const char *message = dlerror();
        reason = message ? strdup(message) : nullptr;
        reason = reason ? reason : "no memory to load the module";
    } else if (interposer->check_module) {
        reason = interposer->check_module(binding, module);
    }
    if (reason)
        tfl_refuse_binding(binding, reason);
    else
        binding->entry = __extension__(tfl_function *) entry;
    return !reason;
}

void tfl_abort_without_host(const struct tfl_binding *binding)
{
    (void)fprintf(stderr, "tileflow: cannot run %s: %s, and no other loaded library defines it\n",
                  binding->symbol->name,
                  binding->refusal ? binding->refusal : "the call is not taken");
    abort();
}
