/* Failures that INFO cannot express, such as no memory. */
#ifndef TFL_COMPAT_FAILURE_H
#define TFL_COMPAT_FAILURE_H

#include "tileflow.h"

static inline bool tfl_is_failure(tfl_status status)
{
    return status != TFL_OK && status != TFL_SINGULAR;
}

/* Each operation reserves address space for its own panels, but a routine cannot be forwarded once
 * its first operation has run. So this checks beforehand that the whole routine's workspace fits,
 * for this rank's part of the matrices. `copied` is one that a graph duplicates, or nullptr. */
tfl_status tfl_probe_workspace(const tfl_queue *queue, int matrix_count,
                               tfl_matrix *const matrices[], const tfl_matrix *copied);

/* Prints the cause and aborts: a return would present a half-written array as the result. */
[[noreturn, gnu::cold]] void tfl_abort_routine(const char *symbol, tfl_status status);

#endif
