/* OpenBLAS's idle threads spin for 2^28 cycles after each call, and for that long take a third of
 * the cores from the next call that tileflow runs. OpenBLAS reads the exponent through this
 * function, which it calls through the dynamic linker when it starts its threads. */
#include "tileflow.h"

#include <stdlib.h>

TFL_API unsigned openblas_thread_timeout(void);

/* About 1 ms, which is long beside the time to wake a thread. */
constexpr unsigned SPIN_EXPONENT = 21;

/* 0 selects OpenBLAS's default. */
unsigned openblas_thread_timeout(void)
{
    const char *setting = getenv("OPENBLAS_THREAD_TIMEOUT");
    if (!setting)
        return SPIN_EXPONENT;
    long exponent = strtol(setting, nullptr, 10);
    return exponent > 0 ? (unsigned)exponent : 0;
}
