/* The message behind tfl_last_error, and the macros that return a failure. */
#ifndef TFL_RUNTIME_BASE_ERROR_H
#define TFL_RUNTIME_BASE_ERROR_H

#include "runtime/base/module.h"
#include "tileflow.h"

constexpr int TFL_MESSAGE_SIZE = 1024;

[[gnu::format(printf, 1, 2), gnu::cold]] TFL_MODULE_API void tfl_set_error(const char *format, ...);

/* The row or column, from 0, that this thread's last error names. tfl_set_error resets it to -1. */
void tfl_set_error_index(int64_t index);
int64_t tfl_get_error_index(void);

/* Records the cause for this thread, and has the value `status`. A macro, so that the compiler
 * and the analyser see that value. */
#define TFL_FAIL(status, ...) (tfl_set_error(__VA_ARGS__), (tfl_status)(status))

/* Returns the status of `call` from the enclosing function unless it is TFL_OK. On a collective
 * path, use it only for a status that all ranks share, or leave the reduction to the caller. */
#define TFL_TRY(call)                                                                              \
    do {                                                                                           \
        tfl_status tfl_try_status = (call);                                                        \
        if (tfl_try_status != TFL_OK)                                                              \
            return tfl_try_status;                                                                 \
    } while (0)

#endif
