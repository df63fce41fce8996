/* A graph allocates its workspace step by step. Under a limit on the address space, it would fail
 * with its operands half overwritten, so the space is reserved before the graph starts. */
#ifndef TFL_RUNTIME_MACHINE_ADDRESS_SPACE_H
#define TFL_RUNTIME_MACHINE_ADDRESS_SPACE_H

#include "runtime/base/module.h"
#include "tileflow.h"

struct tfl_reservation {
    void *start;
    size_t bytes;
};

/* Does nothing if the process has no such limit, or if `bytes` is 0. */
TFL_MODULE_API tfl_status tfl_reserve_address_space(size_t bytes,
                                                    struct tfl_reservation *reservation);
/* Makes the space available to the allocator. */
TFL_MODULE_API void tfl_release_address_space(const struct tfl_reservation *reservation);

#endif
