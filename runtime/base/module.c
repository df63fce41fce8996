#include "runtime/base/module.h"

#include "runtime/base/cleanup.h"

#include <dlfcn.h>
#include <limits.h>

/* dli_fname may be relative to an earlier working directory, and may be a symbolic link. */
static char *get_library_path(void)
{
    static const char anchor;
    Dl_info library;
    void *link_map = nullptr;
    TFL_AUTO_FREE char *origin = malloc(PATH_MAX);
    TFL_AUTO_FREE char *path = nullptr;
    if (!origin || !dladdr1(&anchor, &library, &link_map, RTLD_DL_LINKMAP) ||
        dlinfo(link_map, RTLD_DI_ORIGIN, origin) != 0 ||
        asprintf(&path, "%s/%s", origin, basename(library.dli_fname)) < 0)
        return nullptr;
    return realpath(path, nullptr);
}

void *tfl_load_module(const char *file_name)
{
    TFL_AUTO_FREE char *library_path = get_library_path();
    TFL_AUTO_FREE char *path = nullptr;
    if (!library_path || asprintf(&path, "%.*s%s", (int)(basename(library_path) - library_path),
                                  library_path, file_name) < 0)
        return nullptr;
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}
