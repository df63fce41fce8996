/* Modules: private shared objects that a library loads on first use, so that a program that does
 * not need one does not load its dependencies. */
#ifndef TFL_RUNTIME_BASE_MODULE_H
#define TFL_RUNTIME_BASE_MODULE_H

/* Exports a symbol between a library and a module of the same build. It is not public API. */
#define TFL_MODULE_API __attribute__((visibility("default")))

/* Loads `file_name` with RTLD_LOCAL from the directory of the library that this file is linked
 * into. Returns a handle for dlsym, or nullptr. */
void *tfl_load_module(const char *file_name);

#endif
