#include "tools/simulate/probes.h"

#include "perf_models/kernel_fit.h"
#include "perf_models/profile.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/clock.h"
#include "runtime/graph/tracing.h"
#include "tools/bench/algorithms.h"
#include "tools/cli/string_list.h"

#include <math.h>

constexpr int KERNEL_TRIAL_COUNT = 2;
constexpr int OVERHEAD_TRIAL_COUNT = 9;
/* Gives a complex problem the flops of the real one. */
constexpr double COMPLEX_SCALE = 0.63;

struct probe {
    const struct algorithm *algorithm;
    int m, n, k;
    int tile;           /* 0 for the default block sizes */
    int sizing_workers; /* the worker count that those follow; 0 for 1 */
    const char *form;
    enum tfl_pivoting pivot;
    bool is_double_only;
};

/* For each kind of task: tiny tiles, every pack mode, thin shapes, and matrices beyond the cache.
 */
static const struct probe probes[] = {
    {&bench_lu, 96, 96, .tile = 8},
    {&bench_lu, 384, 384, .tile = 32},
    {&bench_lu, 768, 768, .tile = 96},
    {&bench_lu, .m = 300, .n = 300},
    {&bench_lu, .m = 1000, .n = 1000},
    {&bench_lu, 1900, 1900, .sizing_workers = 2},
    {&bench_lu, .m = 8000, .n = 384},
    {&bench_lu, 4000, 900, .sizing_workers = 16},
    {&bench_lu, 400, 400, .pivot = TFL_PIVOT_EXCHANGE},
    {&bench_lu, 3000, 64, .pivot = TFL_PIVOT_EXCHANGE},
    {&bench_lu, 12000, 256, .tile = 256, .pivot = TFL_PIVOT_EXCHANGE},
    {&bench_cholesky, 96, 96, .tile = 8},
    {&bench_cholesky, 384, 384, .tile = 32},
    {&bench_cholesky, 768, 768, .tile = 96},
    {&bench_cholesky, 2400, 2400, .sizing_workers = 2},
    {&bench_gemm, 4096, 256, .k = 2400},
    {&bench_gemm, 2600, 32, .k = 2600},
    {&bench_gemm, 2600, 2600, .k = 8},
    {&bench_gemm, 600, 200, 600, .form = "TN"},
    {&bench_gemm, 20000, 100, .k = 1},
    {&bench_gemm, 100, 20000, 1, .form = "TN"},
    {&bench_trsm, 128, 128, .tile = 8},
    {&bench_trsm, 800, 800, .sizing_workers = 16},
    {&bench_trsm, 600, 600, .form = "RLTN"},
    {&bench_trsm, 256, 256, 1, .tile = 16},
    {&bench_trsm, 256, 256, 1, .tile = 16, .form = "LUCN"},
    {&bench_trsm, 800, 800, 1, .tile = 200},
    {&bench_trsm, 2600, 2600, .k = 1},
    {&bench_trsm, 2600, 2600, 1, .sizing_workers = 16, .form = "LUCN"},
    {&bench_gemv, .m = 200, .n = 200},
    {&bench_gemv, .m = 3000, .n = 3000},
    {&bench_gemv_t, .m = 200, .n = 200},
    {&bench_gemv_t, .m = 3000, .n = 3000},
    {&bench_gemv_both, .m = 200, .n = 200},
    {&bench_gemv_both, .m = 2000, .n = 2000},
    {&bench_qr, 96, 96, .tile = 8},
    {&bench_qr, 384, 384, .tile = 32},
    {&bench_qr, .m = 1200, .n = 1200},
    {&bench_qr, .m = 6000, .n = 300},
    {&bench_lstsq, 12000, 100, .sizing_workers = 16},
    {&bench_lstsq, 1500, 500, .sizing_workers = 16},
    {&bench_lstsq, 100, 3000, .sizing_workers = 4},
    {&bench_inverse, .m = 400, .n = 400},
    {&bench_checked, .m = 200, .n = 200},
    {&bench_checked, .m = 1200, .n = 1200},
    /* Its copy in single precision is large enough to get fresh pages from malloc. */
    {&bench_checked, 3300, 3300, .is_double_only = true},
};

/* A probe's workload, with a queue of its own. */
static void free_probe_workload(struct workload *workload)
{
    release_workload(workload);
    tfl_queue_free(workload->queue);
}

#define AUTO_PROBE_WORKLOAD [[gnu::cleanup(free_probe_workload)]]

static int scale_dimension(int size, tfl_type type)
{
    return tfl_is_complex(type) ? (int)ceil(size * COMPLEX_SCALE) : size;
}

static tfl_status prepare_probe(const struct probe *probe, enum tfl_isa isa, int worker_count,
                                struct workload *workload)
{
    TFL_TRY(tfl_queue_create(&workload->queue));
    tfl_queue *queue = workload->queue;
    queue->profile->state = TFL_PROFILE_ABSENT;
    queue->options.isa = isa;
    queue->options.workers = worker_count;
    queue->options.tile = probe->tile;
    queue->options.pivot = probe->pivot;
    queue->sizing_workers = (int)tfl_max(probe->sizing_workers, 1);
    queue->sizing_l2_bytes = tfl_get_topology()->cache_bytes[1];
    struct problem problem = {.m = scale_dimension(probe->m, workload->type),
                              .n = scale_dimension(probe->n, workload->type),
                              .k = scale_dimension(probe->k, workload->type)};
    TFL_TRY(complete_problem(&problem, probe->algorithm, probe->form));
    return wait_for_workload(workload, prepare_workload(workload, problem));
}

/* ---- Kernels ---- */

struct sampler {
    const struct tfl_kernel_model *model;
    TFL_DYNAMIC_ARRAY(struct tfl_kernel_sample) samples;
    int64_t next_index;
    bool is_out_of_memory;
};

static void free_sampler(struct sampler *sampler)
{
    free(sampler->samples.items);
}

/* Every trial submits the same tasks. Each keeps its shortest time, since noise only adds. */
static void record_sample(void *user, const struct tfl_task *task, double seconds)
{
    struct sampler *sampler = user;
    if (sampler->next_index < sampler->samples.count) {
        struct tfl_kernel_sample *sample = &sampler->samples.items[sampler->next_index];
        sample->seconds = fmin(sample->seconds, seconds);
    } else {
        struct tfl_kernel_sample sample = {.key = tfl_get_kernel_key(task), .seconds = seconds};
        tfl_get_task_features(sampler->model, task, sample.features);
        if (!TFL_ARRAY_APPEND(&sampler->samples, sample))
            sampler->is_out_of_memory = true;
    }
    sampler->next_index++;
}

static double get_sample_size(const struct tfl_kernel_sample *sample)
{
    constexpr double flops_per_task = 1e4;
    constexpr double flops_per_byte = 4;
    const double *features = sample->features;
    return flops_per_task + features[TFL_FEATURE_FLOPS] +
           flops_per_byte * (features[TFL_FEATURE_FIRST_BYTES] + features[TFL_FEATURE_OTHER_BYTES]);
}

/* One probe's samples of a key share a weight of 1, in proportion to their sizes. So thousands of
 * tiny tiles count as much as a few large ones. */
static void assign_weights(struct tfl_kernel_sample *samples, int64_t count)
{
    qsort(samples, (size_t)count, sizeof *samples, tfl_compare_kernel_keys);
    for (int64_t begin = 0, end = 0; begin < count; begin = end) {
        double total_size = 0;
        for (; end < count && tfl_compare_kernel_keys(&samples[begin], &samples[end]) == 0; end++)
            total_size += get_sample_size(&samples[end]);
        for (int64_t i = begin; i < end; i++)
            samples[i].weight = get_sample_size(&samples[i]) / total_size;
    }
}

static tfl_status sample_probe(const struct probe *probe, enum tfl_isa isa, tfl_type type,
                               struct sampler *sampler)
{
    if (probe->is_double_only && tfl_is_single(type))
        return TFL_OK;
    AUTO_PROBE_WORKLOAD struct workload workload = {.type = type, .seed = 1};
    TFL_TRY(prepare_probe(probe, isa, 1, &workload));
    TFL_TRY(tfl_start_tracing(workload.queue)); /* so that no call runs inline */
    workload.queue->stream.observer = (struct tfl_task_observer){record_sample, sampler};
    TFL_TRY(wait_for_workload(&workload, probe->algorithm->run(&workload)));
    if (sampler->is_out_of_memory)
        return TFL_FAIL(TFL_NO_MEMORY, "no memory for the calibration's samples");
    return TFL_OK;
}

constexpr int TYPE_COUNT = TFL_Z + 1;
constexpr int RUN_COUNT = TYPE_COUNT * ARRAY_LENGTH(probes);

/* The trials of a probe are seconds apart, so that a burst of noise biases only one. */
static tfl_status sample_all_probes(enum tfl_isa isa, struct sampler *sampler,
                                    int64_t sample_offsets[RUN_COUNT + 1])
{
    [[gnu::cleanup(clear_progress)]] struct progress progress = {.flops = KERNEL_TRIAL_COUNT *
                                                                          RUN_COUNT};
    double start_time = tfl_get_time();
    for (int i = 0; i < KERNEL_TRIAL_COUNT * RUN_COUNT; i++) {
        int run = i % RUN_COUNT;
        sampler->next_index = sample_offsets[run];
        TFL_TRY(sample_probe(&probes[run % ARRAY_LENGTH(probes)], isa,
                             (tfl_type)(run / ARRAY_LENGTH(probes)), sampler));
        if (i < RUN_COUNT)
            sample_offsets[run + 1] = sampler->next_index;
        print_progress(&progress, i + 1, tfl_get_time() - start_time);
    }
    return TFL_OK;
}

tfl_status measure_kernels(enum tfl_isa isa, struct tfl_kernel_model *model)
{
    [[gnu::cleanup(free_sampler)]] struct sampler sampler = {.model = model};
    int64_t sample_offsets[RUN_COUNT + 1] = {};
    TFL_TRY(sample_all_probes(isa, &sampler, sample_offsets));
    for (int run = 0; run < RUN_COUNT; run++)
        assign_weights(sampler.samples.items + sample_offsets[run],
                       sample_offsets[run + 1] - sample_offsets[run]);
    return tfl_fit_kernel_model(sampler.samples.items, sample_offsets[RUN_COUNT], model);
}

/* ---- The runtime ---- */

struct task_totals {
    double count, seconds;
};

static void add_task_to_totals(void *user, const struct tfl_task *, double seconds)
{
    struct task_totals *totals = user;
    totals->count++;
    totals->seconds += seconds;
}

/* Seconds for each task, in the best trial. */
struct overheads {
    double call;  /* until the algorithm's call returns */
    double total; /* until all tasks have finished, less their own time */
};

static tfl_status time_overheads(const struct probe *probe, enum tfl_isa isa, int worker_count,
                                 struct overheads *overheads)
{
    *overheads = (struct overheads){INFINITY, INFINITY};
    for (int trial = 0; trial < OVERHEAD_TRIAL_COUNT; trial++) {
        struct task_totals totals = {};
        AUTO_PROBE_WORKLOAD struct workload workload = {.type = TFL_D, .seed = 1};
        TFL_TRY(prepare_probe(probe, isa, worker_count, &workload));
        workload.queue->stream.observer = (struct tfl_task_observer){add_task_to_totals, &totals};
        double start_time = tfl_get_time();
        tfl_status status = probe->algorithm->run(&workload);
        double call_seconds = tfl_get_time() - start_time;
        TFL_TRY(wait_for_workload(&workload, status));
        double total_seconds = tfl_get_time() - start_time - totals.seconds;
        overheads->call = fmin(overheads->call, call_seconds / totals.count);
        overheads->total = fmin(overheads->total, total_seconds / totals.count);
    }
    return TFL_OK;
}

tfl_status measure_task_overheads(enum tfl_isa isa, double *submit_seconds,
                                  double *dispatch_seconds)
{
    /* One step that fits the task window, so the call only submits. */
    static const struct probe product = {&bench_gemm, 1280, 32, 1280, .tile = 32};
    struct overheads serial, concurrent;
    TFL_TRY(time_overheads(&product, isa, 1, &serial));
    /* A second worker contends for the scheduler's queues, as in any parallel run. */
    TFL_TRY(time_overheads(&product, isa, (int)tfl_min(tfl_get_topology()->cores, 2), &concurrent));
    *submit_seconds = concurrent.call;
    *dispatch_seconds = fmax(serial.total - serial.call, 0);
    return TFL_OK;
}
