#include "perf_models/simulator/simulation.h"

#include "perf_models/simulator/executor.h"
#include "perf_models/simulator/messages.h"
#include "runtime/base/clock.h"
#include "runtime/graph/wait.h"

#include <stdlib.h>
#include <sys/mman.h>

/* ---- For collectives ---- */

struct tfl_executor *tfl_get_rank_executor(struct tfl_simulation *simulation, int rank)
{
    return &simulation->rank_states[rank].executor;
}

void tfl_drain_rank(struct tfl_simulation *simulation, int rank)
{
    tfl_drain_simulated_rank(&simulation->rank_states[rank]);
}

void tfl_block_rank(struct tfl_simulation *simulation, int rank, const bool *condition,
                    bool runs_tasks)
{
    struct tfl_simulated_rank *state = &simulation->rank_states[rank];
    while (!*condition) {
        if (runs_tasks)
            tfl_poll_simulated_rank(state);
        else
            tfl_wait_for_notification(state);
    }
}

static void set_condition(void *rank, void *condition)
{
    *(bool *)condition = true;
    tfl_notify_rank(rank);
}

void tfl_signal_rank(struct tfl_simulation *simulation, int rank, bool *condition, double time)
{
    tfl_schedule_event(&simulation->loop, time, set_condition, &simulation->rank_states[rank],
                       condition);
}

/* ---- Life cycle ---- */

static void run_caller(struct tfl_coroutine *caller)
{
    struct tfl_simulated_rank *rank =
        (void *)((char *)caller - offsetof(struct tfl_simulated_rank, caller));
    tfl_set_thread_executor(&rank->executor);
    rank->simulation->run_rank(rank->simulation, rank->index);
}

static bool start_rank(struct tfl_simulation *simulation, int index)
{
    struct tfl_simulated_rank *rank = &simulation->rank_states[index];
    int worker_count = simulation->groups.workers;
    rank->executor = tfl_simulated_executor;
    rank->simulation = simulation;
    rank->index = index;
    rank->window.worker_count = worker_count;
    rank->window.array_count = (int64_t)index << 40; /* one policy sees the arrays of all ranks */
    rank->idle_workers = calloc((size_t)tfl_ceil_div(worker_count, TFL_WORKERS_PER_WORD),
                                sizeof *rank->idle_workers);
    for (int worker = 1; rank->idle_workers && worker < worker_count; worker++)
        tfl_add_worker(rank->idle_workers, worker);
    return rank->idle_workers && tfl_start_coroutine(&rank->caller, &simulation->loop, run_caller);
}

static size_t get_state_bytes(const struct tfl_simulation *simulation)
{
    return (size_t)simulation->ranks * sizeof *simulation->rank_states;
}

/* Zeroed and aligned. A run touches only scattered parts, so huge pages would waste memory. */
static struct tfl_simulated_rank *map_rank_states(const struct tfl_simulation *simulation)
{
    void *states = mmap(nullptr, get_state_bytes(simulation), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (states == MAP_FAILED)
        return nullptr;
    madvise(states, get_state_bytes(simulation), MADV_NOHUGEPAGE);
    return states;
}

static tfl_status run_ranks(struct tfl_simulation *simulation)
{
    TFL_TRY(tfl_start_simulated_policy(simulation->options->sched, simulation->machine,
                                       simulation->ranks, simulation->groups, &simulation->policy));
    simulation->network = (struct tfl_network){.machine = simulation->machine,
                                               .loop = &simulation->loop,
                                               .ranks_per_node = simulation->ranks_per_node,
                                               .on_end = tfl_handle_message_end,
                                               .context = simulation};
    simulation->memory = tfl_create_memory_model(simulation->machine, simulation->ranks,
                                                 simulation->ranks_per_node, simulation->groups);
    if (simulation->memory && !tfl_cache_modes_chosen(&simulation->options->cache_modes))
        tfl_interleave_modelled_arrays(simulation->memory);
    simulation->rank_states = map_rank_states(simulation);
    bool has_memory = simulation->memory && simulation->rank_states &&
                      tfl_init_network(&simulation->network, simulation->ranks);
    for (int rank = 0; has_memory && rank < simulation->ranks; rank++)
        has_memory = start_rank(simulation, rank);
    if (has_memory)
        tfl_run_event_loop(&simulation->loop);
    if (!has_memory || simulation->loop.is_out_of_memory ||
        tfl_is_memory_model_out_of_memory(simulation->memory))
        return TFL_FAIL(TFL_NO_MEMORY, "no memory to simulate %d ranks", simulation->ranks);
    for (int rank = 0; rank < simulation->ranks; rank++) {
        const struct tfl_simulated_rank *state = &simulation->rank_states[rank];
        if (state->caller.has_finished)
            continue;
        /* StarPU would wait for the lost tasks at its shutdown. */
        simulation->policy = nullptr;
        return TFL_FAIL(TFL_RUNTIME_ERROR,
                        "the simulation has stalled: rank %d waits while its policy holds %d ready "
                        "tasks",
                        rank, state->ready_task_count);
    }
    return TFL_OK;
}

static void free_simulation(struct tfl_simulation *simulation)
{
    tfl_stop_simulated_policy(simulation->policy);
    for (int index = 0; simulation->rank_states && index < simulation->ranks; index++) {
        struct tfl_simulated_rank *rank = &simulation->rank_states[index];
        for (int i = 0; i < rank->window.used_entry_count; i++)
            free((void *)rank->slots[i].successors.items);
        free((void *)rank->idle_workers);
        free(rank->wake_targets.items);
        tfl_free_coroutine(&rank->caller);
    }
    if (simulation->rank_states)
        munmap(simulation->rank_states, get_state_bytes(simulation));
    tfl_free_memory_model(simulation->memory);
    tfl_free_network(&simulation->network);
    free(simulation->loop.heap.items);
}

tfl_status tfl_run_simulation(struct tfl_simulation *simulation)
{
    tfl_wait_for_all_tasks();
    tfl_use_virtual_clock(&simulation->loop.now);
    tfl_status status = run_ranks(simulation);
    tfl_set_thread_executor(nullptr);
    free_simulation(simulation);
    tfl_use_virtual_clock(nullptr);
    return status;
}
