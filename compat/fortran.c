#include "compat/fortran.h"

#include <math.h>

void tfl_store_work_size(tfl_type type, void *work, int size)
{
    float *floats = work;
    double *doubles = work;
    if (tfl_is_single(type)) {
        /* Above 2^24 the nearest float may be smaller than `size`, and would be refused. */
        float rounded = (float)size;
        floats[0] = (int64_t)rounded < size ? nextafterf(rounded, INFINITY) : rounded;
    } else {
        doubles[0] = size;
    }
    if (type == TFL_C)
        floats[1] = 0;
    if (type == TFL_Z)
        doubles[1] = 0;
}
