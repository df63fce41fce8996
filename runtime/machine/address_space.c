#include "runtime/machine/address_space.h"

#include "runtime/base/arena.h"
#include "runtime/base/error.h"

#include <sys/mman.h>
#include <sys/resource.h>

static bool is_address_space_limited(void)
{
    struct rlimit total = {}, data = {};
    getrlimit(RLIMIT_AS, &total);
    getrlimit(RLIMIT_DATA, &data);
    return total.rlim_cur != RLIM_INFINITY || data.rlim_cur != RLIM_INFINITY;
}

static void *map_pages(size_t bytes)
{
    return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                -1, 0);
}

tfl_status tfl_reserve_address_space(size_t bytes, struct tfl_reservation *reservation)
{
    *reservation = (struct tfl_reservation){};
    if (bytes == 0 || !is_address_space_limited())
        return TFL_OK;
    void *start = map_pages(bytes);
    if (start == MAP_FAILED) {
        tfl_empty_arena_pool();
        start = map_pages(bytes);
    }
    if (start == MAP_FAILED)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for %zu MB of workspace", bytes >> 20);
    *reservation = (struct tfl_reservation){start, bytes};
    return TFL_OK;
}

void tfl_release_address_space(const struct tfl_reservation *reservation)
{
    if (reservation->start)
        munmap(reservation->start, reservation->bytes);
}
