#include "dist/comm/mpi_module.h"
#include "runtime/base/error.h"

#include <dlfcn.h>
#include <stdio.h>

static const struct tfl_mpi_module *_Atomic module;

tfl_status tfl_create_mpi_grid(MPI_Comm comm, const struct tfl_grid **grid)
{
    if (!module) {
        void *handle = tfl_load_module("libtileflow_mpi_module.so." TFL_VERSION);
        const struct tfl_mpi_module *loaded = handle ? dlsym(handle, "tfl_mpi_module") : nullptr;
        if (!loaded) {
            const char *cause = dlerror();
            return TFL_FAIL(TFL_RUNTIME_ERROR, "tfl_queue_create_mpi: cannot load the module: %s",
                            cause ? cause : "no memory");
        }
        module = loaded;
    }
    return module->create_grid(comm, grid);
}

void tfl_get_mpi_version(char text[MPI_MAX_LIBRARY_VERSION_STRING])
{
    if (module)
        module->get_version(text);
    else
        (void)snprintf(text, MPI_MAX_LIBRARY_VERSION_STRING, "not loaded");
}

bool tfl_is_mpi_finalized(void)
{
    return module && module->is_finalized();
}
