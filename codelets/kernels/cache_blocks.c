/* The kernels' cache blocks, from the host's cache sizes. */
#include "codelets/kernels/kernels.h"

#include "runtime/machine/topology.h"

int64_t tfl_get_a_block_bytes(void)
{
    int64_t l2_bytes = tfl_get_topology()->cache_bytes[1];
    int64_t bytes = l2_bytes <= 512 << 10 ? l2_bytes / 2 : l2_bytes / 5 * 2;
    return tfl_min(tfl_max(bytes, TFL_MIN_A_BLOCK_BYTES), TFL_MAX_A_BLOCK_BYTES);
}
