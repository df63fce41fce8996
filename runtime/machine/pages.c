#include "runtime/machine/pages.h"

#include "runtime/base/cleanup.h"
#include "runtime/machine/topology.h"
#include "runtime/machine/topology_hwloc.h"

#include <pthread.h>
#include <unistd.h>

struct page_range {
    const char *begin, *end;
};

/* The mutex also keeps one thread from taking another's temporary policy for the program's. */
static struct {
    pthread_mutex_t mutex;
    struct allocation {
        struct allocation *next;
        const void *memory;
        struct page_range pages;
    } *allocations;
} interleaved = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static void lock_allocations(void)
{
    pthread_mutex_lock(&interleaved.mutex);
}

static void unlock_allocations(void)
{
    pthread_mutex_unlock(&interleaved.mutex);
}

/* Registered before the arena pool's handler, so that a fork locks the mutexes in the usual order.
 */
[[gnu::constructor(101)]] static void register_fork_handlers(void)
{
    pthread_atfork(lock_allocations, unlock_allocations, unlock_allocations);
}

static void free_bitmap(hwloc_bitmap_t *bitmap)
{
    hwloc_bitmap_free(*bitmap);
}

#define AUTO_BITMAP [[gnu::cleanup(free_bitmap)]] hwloc_bitmap_t

static struct page_range get_whole_pages(const char *begin, const char *end)
{
    uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
    return (struct page_range){begin + -(uintptr_t)begin % page_bytes,
                               end - (uintptr_t)end % page_bytes};
}

static bool is_in_interleaved_allocation(const char *page)
{
    for (const struct allocation *entry = interleaved.allocations; entry; entry = entry->next) {
        if ((uintptr_t)entry->pages.begin <= (uintptr_t)page &&
            (uintptr_t)page < (uintptr_t)entry->pages.end)
            return true;
    }
    return false;
}

static bool is_default_policy(hwloc_membind_policy_t policy)
{
    return policy == HWLOC_MEMBIND_DEFAULT || policy == HWLOC_MEMBIND_FIRSTTOUCH;
}

/* Threads inherit their policy, from numactl for example. */
static bool has_program_policy(const char *page)
{
    hwloc_topology_t topology = tfl_get_hwloc_topology();
    hwloc_membind_policy_t of_thread = HWLOC_MEMBIND_DEFAULT, of_page = HWLOC_MEMBIND_DEFAULT;
    AUTO_BITMAP nodes = hwloc_bitmap_alloc();
    if (!nodes)
        return true;
    hwloc_get_membind(topology, nodes, &of_thread, HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET);
    hwloc_get_area_membind(topology, page, 1, nodes, &of_page, HWLOC_MEMBIND_BYNODESET);
    if (of_page == HWLOC_MEMBIND_INTERLEAVE && is_in_interleaved_allocation(page))
        of_page = HWLOC_MEMBIND_DEFAULT;
    return !is_default_policy(of_thread) || !is_default_policy(of_page);
}

static bool set_policy(struct page_range pages, hwloc_const_nodeset_t nodes,
                       hwloc_membind_policy_t policy, int flags)
{
    return hwloc_set_area_membind(tfl_get_hwloc_topology(), pages.begin,
                                  (size_t)(pages.end - pages.begin), nodes, policy,
                                  HWLOC_MEMBIND_BYNODESET | flags) == 0;
}

static void reset_policy(struct page_range pages)
{
    set_policy(pages, hwloc_topology_get_complete_nodeset(tfl_get_hwloc_topology()),
               HWLOC_MEMBIND_DEFAULT, 0);
}

/* A core may have several local nodes, such as a slower tier of memory; the first is its DRAM. */
static void add_first_node(hwloc_nodeset_t nodes, hwloc_obj_t core)
{
    if (!hwloc_bitmap_iszero(core->nodeset))
        hwloc_bitmap_set(nodes, (unsigned)hwloc_bitmap_first(core->nodeset));
}

/* False if the workers fit one node. Otherwise unbound workers may run on any usable core. */
static bool find_worker_nodes(int worker_count, hwloc_nodeset_t nodes)
{
    hwloc_const_bitmap_t usable = tfl_get_usable_cpuset();
    hwloc_obj_t core = tfl_get_next_core(usable, nullptr);
    for (int worker = 0; core && worker < worker_count; worker++) {
        add_first_node(nodes, core);
        core = tfl_get_next_core(usable, core);
    }
    if (hwloc_bitmap_weight(nodes) < 2)
        return false;
    for (; core && !tfl_are_workers_bound(worker_count); core = tfl_get_next_core(usable, core))
        add_first_node(nodes, core);
    return true;
}

void tfl_interleave_allocation(void *memory, size_t bytes, int worker_count)
{
    if (worker_count < 2 || bytes < TFL_MIN_INTERLEAVED_BYTES || tfl_get_topology()->numa_nodes < 2)
        return;
    AUTO_BITMAP nodes = hwloc_bitmap_alloc();
    TFL_AUTO_FREE struct allocation *entry = malloc(sizeof *entry);
    if (!nodes || !entry || !find_worker_nodes(worker_count, nodes))
        return;
    struct page_range pages = get_whole_pages(memory, (char *)memory + bytes);
    lock_allocations();
    if (!has_program_policy(pages.begin) && set_policy(pages, nodes, HWLOC_MEMBIND_INTERLEAVE, 0)) {
        *entry = (struct allocation){interleaved.allocations, memory, pages};
        interleaved.allocations = tfl_take_pointer(&entry);
    }
    unlock_allocations();
}

void tfl_reset_allocation_policy(void *memory)
{
    lock_allocations();
    struct allocation **link = &interleaved.allocations;
    while (*link && (*link)->memory != memory)
        link = &(*link)->next;
    TFL_AUTO_FREE struct allocation *entry = *link;
    if (entry) {
        *link = entry->next;
        reset_policy(entry->pages);
    }
    unlock_allocations();
}

void tfl_move_pages(const char *begin, const char *end, int worker, int worker_count)
{
    struct page_range pages = get_whole_pages(begin, end);
    hwloc_obj_t core = tfl_get_worker_core(worker, worker_count);
    if (!core || pages.begin >= pages.end)
        return;
    lock_allocations();
    if (!has_program_policy(pages.begin)) {
        set_policy(pages, core->nodeset, HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_MIGRATE);
        reset_policy(pages);
    }
    unlock_allocations();
}

/* The kernel's own interleaving would leave pages that are on any of the nodes where they are. */
void tfl_interleave_pages(const char *begin, const char *end, int worker_count)
{
    int group_size = tfl_get_natural_group_size(worker_count);
    for (const char *next; begin < end; begin = next) {
        uintptr_t huge_page = (uintptr_t)begin / TFL_HUGE_PAGE_BYTES;
        next = begin + (TFL_HUGE_PAGE_BYTES - (uintptr_t)begin % TFL_HUGE_PAGE_BYTES);
        int group = (int)(huge_page % (uintptr_t)(worker_count / group_size));
        tfl_move_pages(begin, next < end ? next : end, group * group_size, worker_count);
    }
}
