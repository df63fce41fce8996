/* The calling thread may have as little as 32 kB of stack. Code with large or unknown frames
 * (kernels, StarPU's start, hwloc) then runs on an alternate stack. */
#ifndef TFL_RUNTIME_BASE_STACK_H
#define TFL_RUNTIME_BASE_STACK_H

#include "tileflow.h"

/* What such code may use. */
constexpr size_t TFL_STACK_BYTES = 256 << 10;

/* Whether that much is free below the caller's frame. */
bool tfl_has_enough_stack(void);
/* Allocates this thread's alternate stack, if the caller would need it. Returns false without
 * memory. */
bool tfl_reserve_stack(void);
/* Returns function(argument), or TFL_NO_MEMORY if it needs an alternate stack and there is none. */
tfl_status tfl_call_with_enough_stack(tfl_status (*function)(void *), void *argument);
/* The same, with signals blocked and cancellation disabled: for a short initialization that a jump
 * or a cancellation would leave with the dynamic linker's or hwloc's locks held. */
tfl_status tfl_call_uninterrupted(tfl_status (*function)(void *), void *argument);

#endif
