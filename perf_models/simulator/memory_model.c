/* docs/memory-model.md states the model. */
#include "perf_models/simulator/memory_model.h"

#include "perf_models/cache_hierarchy.h"
#include "perf_models/lru.h"
#include "runtime/base/hash.h"
#include "runtime/machine/pages.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A core cache of more lines is modelled by whole operands, in 1 / BLOCKS_PER_CACHE of its size. */
constexpr int64_t MAX_TRACKED_LINES = 256;
constexpr int64_t BLOCKS_PER_CACHE = 64;
constexpr int PAGE_BITS = 21;
/* A NUMA node forgets its least recently used pages beyond these, which are freed workspace. */
constexpr int64_t PAGES_PER_NUMA_NODE = 1 << 18;
constexpr int64_t PAGES_PER_NODE = 1 << 22;

struct numa_node {
    double busy_until;
    double pending_bytes; /* of the current task */
};

struct tfl_memory_model {
    const struct tfl_machine *machine;
    int ranks, ranks_per_node, worker_count;
    struct tfl_cache_hierarchy *hierarchies; /* of each rank */
    struct numa_node *numa_nodes;            /* of each node in turn */
    struct tfl_lru *pages; /* with a cache for each of a node's NUMA nodes; nullptr for only one */
    double joules;
    bool interleaves_arrays;
    bool is_out_of_memory;
};

/* A task, or a serial pass, and where it runs. */
struct execution {
    struct tfl_memory_model *model;
    int rank;
    int numa_node, first_numa_node, last_numa_node; /* the worker's, and the rank's range */
    struct numa_node *numa_nodes;                   /* of its node */
    struct tfl_cache_client client;
    double served_bytes[TFL_LEVEL_MEMORY + 1]; /* by the level that had them */
    double memory_bytes;                       /* read and written back */
    bool swaps_rows;                           /* then memory_bytes counts only their lines */
};

/* ---- Life cycle ---- */

static bool tracks_lines(const struct tfl_machine *machine)
{
    return machine->core_cache.bytes > 0 &&
           machine->core_cache.bytes <= MAX_TRACKED_LINES * machine->line_bytes;
}

static struct tfl_cache_sizes get_cache_sizes(const struct tfl_machine *machine, int ranks_per_node,
                                              struct tfl_groups groups)
{
    /* Ranks that share a group cache divide it, and so do groups smaller than the machine's. */
    int64_t rank_cores = tfl_min(machine->cores / ranks_per_node, machine->group_size);
    int64_t rank_bytes = machine->group_cache.bytes * rank_cores / machine->group_size;
    int64_t group_bytes = rank_bytes * groups.size / tfl_min(groups.workers, machine->group_size);
    int64_t block_bytes =
        (machine->core_cache.bytes ? machine->core_cache.bytes : group_bytes) / BLOCKS_PER_CACHE;
    return (struct tfl_cache_sizes){
        machine->core_cache.bytes, group_bytes,
        tracks_lines(machine) ? machine->line_bytes : tfl_max(block_bytes, machine->line_bytes)};
}

struct tfl_memory_model *tfl_create_memory_model(const struct tfl_machine *machine, int ranks,
                                                 int ranks_per_node, struct tfl_groups groups)
{
    struct tfl_memory_model *model = malloc(sizeof *model);
    if (!model)
        return nullptr;
    size_t numa_node_count = (size_t)(tfl_ceil_div(ranks, ranks_per_node) * machine->numa_nodes);
    bool has_pages = machine->numa_nodes > 1;
    int64_t page_count = tfl_min(PAGES_PER_NUMA_NODE, PAGES_PER_NODE / machine->numa_nodes);
    *model = (struct tfl_memory_model){
        .machine = machine,
        .ranks = ranks,
        .ranks_per_node = ranks_per_node,
        .worker_count = groups.workers,
        .hierarchies = calloc((size_t)ranks, sizeof *model->hierarchies),
        .numa_nodes = calloc(numa_node_count, sizeof *model->numa_nodes),
        .pages = has_pages ? tfl_create_lru(machine->numa_nodes, page_count) : nullptr};
    if (!model->hierarchies || !model->numa_nodes || (has_pages && !model->pages)) {
        tfl_free_memory_model(model);
        return nullptr;
    }
    for (int rank = 0; rank < ranks; rank++)
        model->hierarchies[rank] =
            (struct tfl_cache_hierarchy){.sizes = get_cache_sizes(machine, ranks_per_node, groups),
                                         .worker_count = groups.workers,
                                         .group_size = groups.size};
    return model;
}

void tfl_interleave_modelled_arrays(struct tfl_memory_model *model)
{
    model->interleaves_arrays = true;
}

void tfl_free_memory_model(struct tfl_memory_model *model)
{
    if (!model)
        return;
    for (int rank = 0; model->hierarchies && rank < model->ranks; rank++)
        tfl_free_caches(&model->hierarchies[rank]);
    free(model->hierarchies);
    free(model->numa_nodes);
    free(model->pages);
    free(model);
}

bool tfl_is_memory_model_out_of_memory(const struct tfl_memory_model *model)
{
    return model->is_out_of_memory;
}

/* ---- NUMA nodes and pages ---- */

static int get_numa_node(const struct tfl_memory_model *model, int rank, int worker)
{
    return tfl_get_simulated_numa_node(model->machine, model->ranks_per_node, rank, worker);
}

static struct execution begin_execution(struct tfl_memory_model *model, int rank, int worker)
{
    int64_t node = rank / model->ranks_per_node;
    return (struct execution){.model = model,
                              .rank = rank,
                              .numa_node = get_numa_node(model, rank, worker),
                              .first_numa_node = get_numa_node(model, rank, 0),
                              .last_numa_node = get_numa_node(model, rank, model->worker_count - 1),
                              .numa_nodes = &model->numa_nodes[node * model->machine->numa_nodes]};
}

static void add_memory_traffic(struct execution *execution, int numa_node, double bytes)
{
    execution->numa_nodes[numa_node].pending_bytes += bytes;
    execution->memory_bytes += bytes;
}

static uint64_t get_array_key(const struct execution *execution, const struct tfl_view *view)
{
    return tfl_hash(tfl_hash(1, execution->rank), view->data->id);
}

static struct tfl_range get_page_range(const struct tfl_view *view)
{
    int64_t offset = view->base - view->data->base;
    return tfl_span(offset >> PAGE_BITS,
                    ((offset + tfl_get_view_extent(view) - 1) >> PAGE_BITS) + 1);
}

/* A page without a NUMA node gets `first_touch_node`. */
static int touch_page(struct tfl_lru *pages, uint64_t key, int first_touch_node)
{
    int numa_node = tfl_find_lru_cache(pages, key);
    if (numa_node == TFL_NO_CACHE)
        numa_node = first_touch_node;
    tfl_touch_lru_key(pages, numa_node, key, 1);
    return numa_node;
}

/* Workspace of any size is part of an interleaved block. */
static bool is_interleaved(const struct tfl_memory_model *model, const struct tfl_data *data)
{
    return model->interleaves_arrays &&
           (data->aliasable_bytes == 0 || data->aliasable_bytes >= TFL_MIN_INTERLEAVED_BYTES);
}

/* An array's first page is on a pseudorandom node. */
static void access_interleaved_pages(struct execution *execution, uint64_t first_page,
                                     int64_t page_count, double page_bytes)
{
    int node_count = execution->last_numa_node - execution->first_numa_node + 1;
    for (int i = 0; i < node_count && i < page_count; i++) {
        int node = (int)((first_page + (uint64_t)i) % (uint64_t)node_count);
        add_memory_traffic(execution, execution->first_numa_node + node,
                           page_bytes * (double)tfl_ceil_div(page_count - i, node_count));
    }
}

/* Spreads `bytes` of traffic evenly over the view's pages. */
static void access_pages(struct execution *execution, const struct tfl_view *view, double bytes,
                         int first_touch_node)
{
    if (execution->first_numa_node == execution->last_numa_node) {
        add_memory_traffic(execution, execution->numa_node, bytes);
        return;
    }
    struct tfl_range pages = get_page_range(view);
    uint64_t array_key = get_array_key(execution, view);
    double page_bytes = bytes / (double)tfl_length(pages);
    if (is_interleaved(execution->model, view->data)) {
        access_interleaved_pages(execution, (array_key >> 32) + (uint64_t)pages.begin,
                                 tfl_length(pages), page_bytes);
        return;
    }
    for (int64_t page = pages.begin; page < pages.end; page++)
        add_memory_traffic(
            execution,
            touch_page(execution->model->pages, array_key + (uint64_t)page, first_touch_node),
            page_bytes);
}

/* Binds the view's pages to the worker's NUMA node, or interleaves them over the rank's. */
static void move_pages(struct execution *execution, const struct tfl_view *view,
                       bool should_interleave)
{
    struct tfl_lru *page_table = execution->model->pages;
    struct tfl_range pages = get_page_range(view);
    double page_bytes = (double)tfl_view_bytes(view) / (double)tfl_length(pages);
    int first = execution->first_numa_node, count = execution->last_numa_node - first + 1;
    for (int64_t page = pages.begin; count > 1 && page < pages.end; page++) {
        uint64_t key = get_array_key(execution, view) + (uint64_t)page;
        int source = touch_page(page_table, key, first);
        int target = should_interleave ? first + (int)(page % count) : execution->numa_node;
        if (source == target)
            continue;
        tfl_invalidate_lru_key(page_table, TFL_NO_CACHE, key);
        tfl_touch_lru_key(page_table, target, key, 1);
        add_memory_traffic(execution, source, page_bytes);
        add_memory_traffic(execution, target, page_bytes);
    }
}

/* Each NUMA node serves its requests in order of arrival. `seconds` is the time without
 * contention, in which one core cannot move more than core_bandwidth allows: a short task does not
 * touch all of a large operand. */
static double finish_execution(struct execution *execution, double start_time, double seconds)
{
    const struct tfl_machine *machine = execution->model->machine;
    double end_time = start_time + seconds;
    if (execution->memory_bytes == 0)
        return end_time;
    double fraction = execution->swaps_rows
                          ? 1
                          : fmin(1, seconds * machine->core_bandwidth / execution->memory_bytes);
    for (int i = execution->first_numa_node; i <= execution->last_numa_node; i++) {
        struct numa_node *node = &execution->numa_nodes[i];
        if (node->pending_bytes == 0)
            continue;
        node->busy_until = fmax(node->busy_until, start_time) +
                           fraction * node->pending_bytes / machine->numa_bandwidth;
        node->pending_bytes = 0;
        end_time = fmax(end_time, node->busy_until);
    }
    execution->model->joules +=
        fraction * execution->memory_bytes / machine->line_bytes * machine->memory_energy;
    return end_time;
}

/* ---- Caches ---- */

/* Adds to served_bytes, and returns the bytes that came from memory. */
static double access_caches(struct execution *execution, const struct tfl_view *view, bool is_write)
{
    struct tfl_cache_client *client = &execution->client;
    const struct tfl_cache_sizes *sizes = &client->hierarchy->sizes;
    struct tfl_view stored = tfl_view_stored(*view);
    int64_t offset = stored.base - stored.data->base, bytes = tfl_view_bytes(view);
    uint64_t array_key = get_array_key(execution, view);
    /* An operand that exceeds any pooled cache misses on every line, and evicts every other. */
    int64_t total_bytes = (sizes->l1 + sizes->l2) * execution->model->worker_count;
    if (!tracks_lines(execution->model->machine) || bytes > total_bytes) {
        uint64_t key = tfl_hash(tfl_hash(tfl_hash(array_key, offset), stored.rows), stored.cols);
        auto level = tfl_access_block(client, key, tfl_ceil_div(bytes, sizes->line), is_write);
        execution->served_bytes[level] += (double)bytes;
        return level == TFL_LEVEL_MEMORY ? (double)bytes : 0;
    }
    /* Each array starts at a line, at a pseudorandom address that cannot overflow. */
    uint64_t address = (array_key >> 1) / (uint64_t)sizes->line * (uint64_t)sizes->line;
    int64_t element_bytes = tfl_type_size(stored.type);
    memset(client->served_lines, 0, sizeof client->served_lines);
    tfl_access_lines(client,
                     (struct tfl_strided_bytes){address + (uint64_t)offset,
                                                stored.rows * element_bytes,
                                                stored.ld * element_bytes, stored.cols},
                     is_write);
    for (int level = TFL_LEVEL_L1; level <= TFL_LEVEL_MEMORY; level++)
        execution->served_bytes[level] += (double)(client->served_lines[level] * sizes->line);
    return (double)(client->served_lines[TFL_LEVEL_MEMORY] * sizes->line);
}

static bool initializes_output(enum tfl_phase phase)
{
    return phase == TFL_PHASE_FILL || phase == TFL_PHASE_COPY || phase == TFL_PHASE_IDENTITY ||
           phase == TFL_PHASE_FILE;
}

static void access_operands(struct execution *execution, const struct tfl_task *task,
                            enum tfl_phase phase)
{
    int pivot_view = task->codelet->pivot_view;
    execution->swaps_rows = pivot_view != 0 && !tfl_view_empty(&task->views[pivot_view]);
    for (int i = 0; i < TFL_MAX_VIEWS; i++) {
        const struct tfl_view *view = &task->views[i];
        if (!tfl_is_tracked(view))
            continue;
        bool is_write = task->codelet->modes[i] == TFL_WRITE;
        /* A matrix that is updated in place was initialized by the calling thread. */
        bool is_first_touch =
            is_write && (!view->data->aliasable_bytes || initializes_output(phase));
        double bytes = access_caches(execution, view, is_write);
        if (i == 0 && execution->swaps_rows)
            bytes = fmin(bytes, task->codelet->get_memory_traffic(task));
        access_pages(execution, view, bytes * (is_write ? 2 : 1),
                     is_first_touch ? execution->numa_node : execution->first_numa_node);
    }
}

/* Adds the energy of `count` accesses, and returns their time. */
static double charge_level(struct execution *execution, enum tfl_memory_level level, double count)
{
    const struct tfl_machine *machine = execution->model->machine;
    const struct tfl_cache_level *cache =
        level == TFL_LEVEL_L1 ? &machine->core_cache : &machine->group_cache;
    bool is_shared = execution->client.is_shared[level];
    execution->model->joules += count * (is_shared ? cache->shared_energy : cache->private_energy);
    return count * (is_shared ? cache->shared_latency : cache->private_latency);
}

/* The core loads an element for each flop, and at least each element once. A kernel whose operands
 * exceed its core's bank works on blocks of b x b, three of which fit, and fetches flops / b
 * elements from the next level. */
static double charge_accesses(struct execution *execution, const struct tfl_task *task)
{
    const struct tfl_machine *machine = execution->model->machine;
    double element_bytes = (double)tfl_type_size(task->views[0].type), operand_bytes = 0;
    for (int i = 0; i < TFL_MAX_VIEWS; i++)
        operand_bytes +=
            tfl_is_tracked(&task->views[i]) ? (double)tfl_view_bytes(&task->views[i]) : 0;
    double memory_bytes = execution->served_bytes[TFL_LEVEL_MEMORY];
    double l1_miss_bytes = execution->served_bytes[TFL_LEVEL_L2] + memory_bytes;
    double bank_bytes = (double)machine->core_cache.bytes;
    if (bank_bytes > 0 && operand_bytes > bank_bytes)
        l1_miss_bytes = fmax(l1_miss_bytes,
                             task->flops / sqrt(bank_bytes / (3 * element_bytes)) * element_bytes);
    double load_count = fmax(task->flops, operand_bytes / element_bytes);
    execution->model->joules += task->flops * machine->flop_energy;
    return charge_level(execution, TFL_LEVEL_L1, load_count) +
           charge_level(execution, TFL_LEVEL_L2, l1_miss_bytes / machine->line_bytes) +
           memory_bytes / machine->line_bytes * machine->memory_latency;
}

/* ---- Tasks ---- */

/* The time for one core to read the missed operands, which bounds a thin product. A task that
 * touches part of an operand reads at most one element for each multiply-add. */
static double get_min_read_seconds(const struct execution *execution, const struct tfl_task *task)
{
    double max_bytes = task->flops / 2 * (double)tfl_type_size(task->views[0].type);
    return fmin(execution->served_bytes[TFL_LEVEL_MEMORY], max_bytes) /
           execution->model->machine->core_bandwidth;
}

double tfl_model_task(struct tfl_memory_model *model, int rank, int worker,
                      const struct tfl_task *task, const struct tfl_task_attributes *attributes,
                      double start_time)
{
    const struct tfl_machine *machine = model->machine;
    struct execution execution = begin_execution(model, rank, worker);
    bool should_interleave = strcmp(task->codelet->name, "interleave pages") == 0;
    if (should_interleave || strcmp(task->codelet->name, "bind pages") == 0) {
        if (tfl_is_tracked(&task->views[0]))
            move_pages(&execution, &task->views[0], should_interleave);
        return finish_execution(&execution, start_time,
                                execution.memory_bytes / machine->core_bandwidth);
    }
    struct tfl_cache_client *client = &execution.client;
    *client = tfl_make_cache_client(&model->hierarchies[rank], worker, attributes->cache_mode);
    client->is_shared[TFL_LEVEL_L1] &= machine->core_cache.shared_latency > 0;
    client->is_shared[TFL_LEVEL_L2] &= machine->group_cache.shared_latency > 0;
    model->is_out_of_memory = model->is_out_of_memory || !tfl_prepare_caches(client);
    if (model->is_out_of_memory)
        return start_time;
    access_operands(&execution, task, attributes->phase);
    double seconds = tfl_get_kernel_seconds(machine, task) + charge_accesses(&execution, task);
    return finish_execution(&execution, start_time,
                            fmax(seconds, get_min_read_seconds(&execution, task)));
}

double tfl_model_serial_pass(struct tfl_memory_model *model, int rank, double bytes,
                             double start_time)
{
    const struct tfl_machine *machine = model->machine;
    struct execution execution = begin_execution(model, rank, 0);
    add_memory_traffic(&execution, execution.numa_node, bytes);
    return finish_execution(&execution, start_time,
                            bytes / machine->core_bandwidth +
                                bytes / machine->line_bytes * machine->memory_latency);
}

double tfl_take_modelled_joules(struct tfl_memory_model *model, double seconds)
{
    double core_count = (double)model->ranks * model->worker_count;
    double joules = model->joules + core_count * model->machine->core_watts * seconds;
    model->joules = 0;
    return joules > 0 ? joules : NAN;
}
