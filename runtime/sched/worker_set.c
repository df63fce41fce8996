#include "runtime/sched/worker_set.h"

#include "runtime/base/view.h"

static uint64_t get_bit(int worker)
{
    return UINT64_C(1) << worker % TFL_WORKERS_PER_WORD;
}

void tfl_add_worker(tfl_worker_word *set, int worker)
{
    set[worker / TFL_WORKERS_PER_WORD] |= get_bit(worker);
}

bool tfl_remove_worker(tfl_worker_word *set, int worker)
{
    tfl_worker_word *word = &set[worker / TFL_WORKERS_PER_WORD];
    uint64_t bit = get_bit(worker);
    return (*word & bit) && (atomic_fetch_and(word, ~bit) & bit);
}

int tfl_find_worker(const tfl_worker_word *set, int begin, int end)
{
    for (; begin < end; begin += TFL_WORKERS_PER_WORD - begin % TFL_WORKERS_PER_WORD) {
        uint64_t bits = set[begin / TFL_WORKERS_PER_WORD] >> begin % TFL_WORKERS_PER_WORD;
        if (bits)
            return begin + __builtin_ctzll(bits) < end ? begin + __builtin_ctzll(bits) : -1;
    }
    return -1;
}

static int take_worker(tfl_worker_word *set, int begin, int end)
{
    int worker = tfl_find_worker(set, begin, end);
    while (worker >= 0 && !tfl_remove_worker(set, worker))
        worker = tfl_find_worker(set, worker + 1, end);
    return worker;
}

int tfl_take_nearest_worker(tfl_worker_word *set, int preferred, int group_size, int worker_count)
{
    if (tfl_find_worker(set, 0, worker_count) < 0)
        return -1;
    if (tfl_remove_worker(set, preferred))
        return preferred;
    int first = preferred - preferred % group_size;
    int worker = take_worker(set, first, (int)tfl_min(first + group_size, worker_count));
    return worker >= 0 ? worker : take_worker(set, 0, worker_count);
}
