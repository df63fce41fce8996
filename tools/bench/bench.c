/* tileflow bench: times and checks algorithms on generated input, alone or beside their peers. */
#include "dist/comm/collective.h"
#include "runtime/machine/topology.h"
#include "runtime/graph/queue.h"
#include "tileflow_mpi.h"
#include "tools/bench/breakdown.h"
#include "tools/bench/output.h"
#include "tools/commands/commands.h"
#include "tools/cli/string_list.h"

#include <limits.h>

constexpr int MAX_ALGORITHMS = 32;
constexpr int DEFAULT_ROUNDS = 5;

/* Round sizes, with odd ones and powers of two between them. */
static const char default_sizes[] = "64,101,128,250,333,500,512,777,1000,1024,1531,2000,2048,3001,"
                                    "4000";

struct plan {
    const struct algorithm *algorithms[MAX_ALGORITHMS];
    struct problem sizes[MAX_SIZES]; /* without their algorithm */
    const char *form;
    int algorithm_count, size_count, round_count;
};

static tfl_status check_peers(const struct session *session, const struct algorithm *algorithm)
{
    bool is_distributed = session->queue->grid != nullptr;
    if (!session_option(session, "peers") ||
        algorithm->peers & (is_distributed ? HAS_SCALAPACK : HAS_LAPACK))
        return TFL_OK;
    return TFL_FAIL(TFL_BAD_ARGUMENT, "%s has %s", algorithm->name,
                    !algorithm->peers ? "no peers"
                    : is_distributed  ? "no peers across ranks"
                                      : "peers only across ranks");
}

/* Validates the algorithm at every size, before anything is timed. */
static tfl_status add_algorithm(const struct session *session, const char *name, struct plan *plan)
{
    const struct algorithm **algorithm = &plan->algorithms[plan->algorithm_count++];
    TFL_TRY(find_algorithm(name, algorithm));
    for (int i = 0; i < plan->size_count; i++) {
        struct problem problem = plan->sizes[i];
        TFL_TRY(complete_problem(&problem, *algorithm, plan->form));
    }
    return check_peers(session, *algorithm);
}

static tfl_status read_sizes(const struct session *session, struct plan *plan)
{
    int64_t ld = 0;
    TFL_TRY(get_integer_option(session, "ld", 1, INT_MAX, &ld));
    if (ld > 0 && session->queue->grid)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "--ld works only on one process");
    const char *sizes = session_option(session, "sizes");
    TFL_TRY(parse_sizes(sizes ? sizes : default_sizes, plan->sizes, &plan->size_count));
    for (int i = 0; i < plan->size_count; i++)
        plan->sizes[i].ld = (int)ld;
    return TFL_OK;
}

static tfl_status create_plan(const struct session *session, struct plan *plan)
{
    int64_t round_count = DEFAULT_ROUNDS;
    TFL_TRY(get_integer_option(session, "rounds", 1, MAX_ROUNDS, &round_count));
    *plan = (struct plan){.round_count = (int)round_count, .form = session_option(session, "form")};
    TFL_TRY(read_sizes(session, plan));
    for (int i = 0; i < session->operand_count; i++)
        TFL_TRY(add_algorithm(session, session->operands[i], plan));
    return TFL_OK;
}

static tfl_status benchmark_algorithm(struct session *session, const struct plan *plan,
                                      struct backend_set *backend_set,
                                      const struct algorithm *algorithm)
{
    struct bench_output output = start_output(session, algorithm, backend_set->count > 1);
    for (int i = 0; i < plan->size_count; i++) {
        struct bench_result result;
        struct problem problem = plan->sizes[i];
        AUTO_JSON json_t *breakdown = json_object();
        TFL_TRY(complete_problem(&problem, algorithm, plan->form));
        TFL_TRY(compare_backends(backend_set, problem, plan->round_count, &result));
        TFL_TRY(measure_breakdown(session, problem, breakdown));
        if (is_instrumented(session))
            TFL_TRY(run_instrumented_call(session, problem));
        output_result(&output, &result, breakdown);
    }
    finish_output(&output);
    return TFL_OK;
}

/* Returns whether any rank has more workers than cores of its own. */
static bool is_oversubscribed(const tfl_queue *queue, int workers)
{
    double is_any_oversubscribed = tfl_is_oversubscribed(workers);
    tfl_allreduce_max(queue->grid, &is_any_oversubscribed, 1);
    return is_any_oversubscribed > 0;
}

static tfl_status run_bench(struct session *session)
{
    struct plan plan;
    TFL_TRY(create_plan(session, &plan));
    int workers = tfl_get_worker_count(session->queue->options.workers);
    summary_text(session, "precision", precision_names[session->precision]);
    summary_integer(session, "rounds", plan.round_count);
    summary_integer(session, "workers", workers);
    summary_integer(session, "ranks", tfl_queue_ranks(session->queue));
    summary_value(session, "oversubscribed",
                  json_boolean(is_oversubscribed(session->queue, workers)));
    summary_text(session, "kernels", tfl_queue_kernels(session->queue));
    if (tfl_cache_modes_chosen(&session->queue->options.cache_modes))
        summary_cache_modes(session);
    summary_text(session, "cpu", tfl_get_topology()->cpu_model);

    [[gnu::cleanup(stop_backends)]] struct backend_set backend_set = {};
    TFL_TRY(start_backends(&backend_set, session, workers));
    for (int i = 0; i < plan.algorithm_count; i++)
        TFL_TRY(benchmark_algorithm(session, &plan, &backend_set, plan.algorithms[i]));

    return TFL_OK;
}

static const struct command_option options[] = {
    {"sizes", 'n', "N[,N...]",
     "N, MxN, or MxNxK with K columns in B (default: fifteen from 64 to 4000)"},
    {"form", 0, "LETTERS", "the routine's side, triangle, transposes and diagonal, as in RUTN"},
    {"ld", 0, "N", "give each array at least this leading dimension"},
    {"rounds", 0, "R", "samples of each size, of which the median counts (default: 5)"},
    {"breakdown", 0, nullptr, "also give the time in each activity, from one more call"},
    {"peers", 0, nullptr, "compare with OpenBLAS and MKL, or across ranks with ScaLAPACK"},
    {"api", 0, nullptr, "with --peers, run tileflow through its C API, not its LAPACK symbols"},
    {"peer-blas", 0, "NAME", "under ScaLAPACK: mkl (default, if installed) or openblas"},
    {"peers-dir", 0, "DIR", "where install-peers put them (default: $TILEFLOW_PEERS, or its own)"},
    {0},
};

const struct command bench_command = {
    .name = "bench",
    .usage = "ALGORITHM... [-n N[,N...]] [--peers]",
    .purpose = "Times and checks algorithms on generated input.",
    .details =
        "The algorithms are lu, solve, lu-solve, inverse, cholesky, solve-spd, trsm, gemm, gemv,\n"
        "gemv-t, gemv-both, lstsq, qr, qr-hessenberg, and the whole checked drivers as checked,\n"
        "checked-dsgesv, checked-unmixed, checked-fallback, checked-spd and checked-lstsq.\n"
        "checked-solver is one checked solve with factors that were verified beforehand.",
    .min_operands = 1,
    .max_operands = MAX_ALGORITHMS,
    .options = options,
    .run = run_bench,
};
