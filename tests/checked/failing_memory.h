/* The library's allocator, as the linker's --wrap replaces it: one that fails on request, and knows
 * what is not yet freed. The pools that the library keeps on purpose are not counted. */
#ifndef TESTS_CHECKED_FAILING_MEMORY_H
#define TESTS_CHECKED_FAILING_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* Makes that allocation from now fail, counted from 1. With 0 none does. */
void memory_fail_at(int64_t number);
/* Whether the failure that was last asked for has happened. */
bool memory_ran_out(void);
int memory_in_use(void);

#endif
