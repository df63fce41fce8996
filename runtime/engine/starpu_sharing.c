#include "runtime/engine/starpu_sharing.h"

#include "runtime/base/error.h"
#include "runtime/base/symbol_binding.h"
#include "runtime/engine/starpu_isolation.h"

#include <dlfcn.h>

static struct {
    /* StarPU's definitions. */
    typeof(starpu_initialize) *initialize;
    typeof(starpu_is_initialized) *is_initialized;

    void (*_Atomic stop)(void);
    _Atomic bool is_own_instance;
    _Atomic int host_start_count; /* the host's calls of starpu_init that are in progress */
} sharing;

static int initialize_for_host(struct starpu_conf *conf, int *argc, char ***argv)
{
    sharing.host_start_count++;
    sharing.stop();
    /* After a jump out of a call, tileflow's instance cannot be stopped. */
    int error = sharing.is_own_instance ? -EBUSY : sharing.initialize(conf, argc, argv);
    sharing.host_start_count--;
    return error;
}

static int init_for_host(struct starpu_conf *conf)
{
    return initialize_for_host(conf, nullptr, nullptr);
}

static int is_initialized_for_host(void)
{
    return sharing.is_initialized() && !sharing.is_own_instance;
}

static const struct tfl_symbol_binding host_bindings[] = {
    TFL_SYMBOL_BINDING(starpu_init, init_for_host),
    TFL_SYMBOL_BINDING(starpu_initialize, initialize_for_host),
    TFL_SYMBOL_BINDING(starpu_is_initialized, is_initialized_for_host),
    {}};

static void *open_starpu_library(void)
{
    Dl_info object;
    return dladdr(tfl_get_starpu_address(), &object)
               ? dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
               : nullptr;
}

/* Where the system forbids this, only the libraries that are loaded already are intercepted. */
static void rebind_exports(void *library)
{
    for (const struct tfl_symbol_binding *binding = host_bindings; binding->name; binding++)
        tfl_rebind_export(dlsym(library, binding->name), binding->function);
}

tfl_status tfl_intercept_host_starpu(void (*stop)(void))
{
    if (sharing.stop)
        return TFL_OK;
    void *library = open_starpu_library();
    if (!library || !dlsym(library, "starpu_initialize"))
        return TFL_FAIL(TFL_RUNTIME_ERROR, "StarPU must be linked as a shared library");
    sharing.initialize =
        __extension__(typeof(starpu_initialize) *) dlsym(library, "starpu_initialize");
    sharing.is_initialized =
        __extension__(typeof(starpu_is_initialized) *) dlsym(library, "starpu_is_initialized");
    sharing.stop = stop;
    /* StarPU's own calls are pinned first, since they may be bound lazily. Its starpu_init calls
     * starpu_initialize, which intercepts a pointer that the host has looked up earlier. */
    const struct tfl_symbol_binding own_bindings[] = {
        TFL_SYMBOL_BINDING(starpu_initialize, initialize_for_host),
        TFL_SYMBOL_BINDING(starpu_is_initialized, sharing.is_initialized),
        {}};
    TFL_TRY(tfl_rebind_imports(tfl_get_starpu_address(), own_bindings));
    rebind_exports(library);
    return tfl_rebind_imports_of_dependents("libstarpu-", host_bindings);
}

bool tfl_is_host_using_starpu(void)
{
    /* After the interception, this call is itself redirected. */
    return sharing.host_start_count > 0 ||
           (sharing.is_initialized ? sharing.is_initialized() : starpu_is_initialized());
}

int tfl_init_own_starpu(struct starpu_conf *conf)
{
    sharing.is_own_instance = true;
    int error = sharing.initialize ? sharing.initialize(conf, nullptr, nullptr) : starpu_init(conf);
    sharing.is_own_instance = error == 0;
    return error;
}

void tfl_shut_down_own_starpu(void)
{
    starpu_shutdown();
    sharing.is_own_instance = false;
}
