#include "tools/batch/request.h"

#include "runtime/base/parse.h"
#include "runtime/base/view.h"
#include "runtime/machine/topology.h"
#include "runtime/graph/queue.h"
#include "tools/batch/preflight.h"
#include "tools/batch/time_estimate.h"
#include "tools/cli/arguments.h"
#include "tools/cli/resource_estimate.h"
#include "tools/commands/commands.h"
#include "tools/sweep/plan.h"
#include "tools/sweep/results.h"

#include <ctype.h>
#include <math.h>

constexpr int MAX_COUNT = 1 << 20;
constexpr int MAX_SIGNAL_LEAD_TIME = 65535; /* the limit of sbatch --signal */

/* A conservative rate of a node's file system, in bytes per second. */
constexpr double FILE_BANDWIDTH = 2e8;
constexpr double SWEEP_FRACTION_OF_PEAK = 0.4;
constexpr double MEMORY_MARGIN = 1.15;
constexpr double OVERHEAD_BYTES_PER_RANK = 128 << 20;

/* ---- Options ---- */

/* Slurm's forms: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S. Returns 0 for anything else. */
static int64_t parse_time(const char *text)
{
    static const int64_t units[] = {DAY, HOUR, MINUTE, 1};
    const char *colon = strchr(text, ':');
    size_t unit = strchr(text, '-') ? 0 : colon != strrchr(text, ':') ? 1 : 2;
    for (int64_t seconds = 0; unit < 4 && isdigit((unsigned char)*text); unit++) {
        int64_t count;
        if (!tfl_scan_integer(&text, &count) || count > MAX_COUNT)
            return 0;
        seconds += count * units[unit];
        if (!*text)
            return seconds;
        if (*text++ != (unit == 0 ? '-' : ':'))
            return 0;
    }
    return 0;
}

static tfl_status read_time_limit(const struct session *session, int64_t *seconds)
{
    const char *text = session_option(session, "time");
    if (text && (*seconds = parse_time(text)) < MINUTE)
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "--time must be a minute or more, as 90, 1:30:00 or 2-12, got '%s'", text);
    return TFL_OK;
}

/* Schedulers have no common quoting for directives, so names must not need any. */
static tfl_status read_name(const struct session *session, const char *option, const char **name)
{
    *name = session_option(session, option);
    bool is_valid = !*name || **name;
    for (const char *c = *name; c && *c; c++)
        is_valid = is_valid && (isalnum((unsigned char)*c) || strchr("_-.,@:+", *c));
    return is_valid ? TFL_OK
                    : TFL_FAIL(TFL_BAD_ARGUMENT,
                               "--%s must consist of letters, digits and _-.,@:+, got '%s'", option,
                               *name);
}

/* A rank for each NUMA node; more where StarPU's limit would leave cores idle. */
static int64_t get_default_ranks_per_node(int64_t cores, int numa_nodes)
{
    int64_t ranks =
        tfl_max(tfl_min(numa_nodes, cores), tfl_ceil_div(cores, tfl_get_worker_limit()));
    while (cores % ranks != 0)
        ranks++;
    return ranks;
}

static tfl_status read_node_options(const struct session *session, struct batch_request *request)
{
    struct tfl_machine machine = {.cores = tfl_get_topology()->cores,
                                  .numa_nodes = tfl_get_topology()->numa_nodes};
    if (session_option(session, "machine"))
        TFL_TRY(load_batch_machine(session, &machine));
    int64_t cores = machine.cores;
    TFL_TRY(get_integer_option(session, "nodes", 1, MAX_COUNT, &request->node_count));
    TFL_TRY(get_integer_option(session, "cores-per-node", 1, MAX_COUNT, &cores));
    request->ranks_per_node = get_default_ranks_per_node(cores, machine.numa_nodes);
    TFL_TRY(get_integer_option(session, "ranks-per-node", 1, MAX_COUNT, &request->ranks_per_node));
    request->cores_per_rank = cores / request->ranks_per_node;
    if (request->cores_per_rank == 0 || request->node_count * request->ranks_per_node > INT_MAX)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "too many ranks for %lld cores; see --cores-per-node",
                        (long long)cores);
    return TFL_OK;
}

/* ---- Estimates ---- */

static void set_memory_request(struct batch_request *request, double bytes_per_node)
{
    double bytes =
        MEMORY_MARGIN * bytes_per_node + OVERHEAD_BYTES_PER_RANK * (double)request->ranks_per_node;
    request->megabytes_per_node = (int64_t)fmin(ceil(bytes / (1 << 20)), 1e15);
}

/* A grid fixes the rank count, which is divided among the nodes unless --ranks-per-node is given.
 */
static tfl_status fit_ranks_to_grid(const struct session *session,
                                    const struct tfl_options *options,
                                    struct batch_request *request)
{
    int64_t ranks = options->by_rows && options->row_offsets
                        ? options->row_offsets->count - 1
                        : (int64_t)options->grid_rows * options->grid_cols;
    int64_t cores = request->ranks_per_node * request->cores_per_rank;
    if (ranks == 0 || ranks == request->node_count * request->ranks_per_node)
        return TFL_OK;
    if (session_option(session, "ranks-per-node") || ranks % request->node_count != 0 ||
        ranks / request->node_count > cores)
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "the command's layout has %lld ranks, which do not fit these nodes",
                        (long long)ranks);
    request->ranks_per_node = ranks / request->node_count;
    request->cores_per_rank = cores / request->ranks_per_node;
    return TFL_OK;
}

/* Cores beyond StarPU's limit would be paid for, and counted in the estimate, but stay idle. */
static void apply_worker_limit(struct batch_request *request)
{
    int limit = tfl_get_worker_limit();
    if (request->cores_per_rank <= limit)
        return;
    print_error(
        "this build of StarPU stops at %d workers, so a rank gets %d cores and not %lld; %s", limit,
        limit, (long long)request->cores_per_rank, TFL_WORKER_LIMIT_REMEDY);
    request->cores_per_rank = limit;
}

static tfl_status estimate_job(const struct session *session, const struct session *job_session,
                               struct batch_request *request)
{
    struct matrix_problem problem;
    TFL_TRY(run_preflight_checks(job_session, &problem));
    if (!job_session->command->estimate_resources)
        return TFL_OK;
    problem.rank_count = (int)(request->node_count * request->ranks_per_node);
    problem.ranks_per_node = (int)request->ranks_per_node;
    problem.workers_per_rank = (int)request->cores_per_rank;
    struct resource_estimate estimate = estimate_problem(&problem);
    double node_count = (double)request->node_count, size = (double)tfl_type_size(problem.type);
    double matrix_bytes = (double)problem.a.rows * (double)problem.a.cols * size;
    double compute_seconds;
    TFL_TRY(estimate_compute_seconds(session, &problem, estimate.flops, &compute_seconds));
    double io_pass_seconds = matrix_bytes / node_count / FILE_BANDWIDTH;
    request->estimated_seconds = 1 + compute_seconds + 3 * io_pass_seconds;
    /* The steps in flight finish before a checkpoint. The first few do this fraction of the work.
     */
    double drain_seconds = compute_seconds * fmin(4000 / fmax((double)problem.a.cols, 1), 1);
    request->signal_lead_time =
        (int64_t)fmin(MINUTE + 2 * io_pass_seconds + drain_seconds, MAX_SIGNAL_LEAD_TIME);
    set_memory_request(request, estimate.bytes + estimate.extra_bytes);
    return TFL_OK;
}

/* A run generates, warms up, times and checks: a few times the costliest algorithm's flops. */
static void estimate_points(const struct sweep_plan *plan, double node_flops,
                            struct batch_request *request)
{
    double seconds = 0, max_elements = 0;
    for (int64_t i = 0; i < plan->points.count; i++) {
        const char *const *values = plan->points.items[i].values, *size = values[SETTING_SIZE];
        int64_t m = 0, n = 0;
        bool has_two_dimensions =
            tfl_scan_integer(&size, &m) && *size++ == 'x' && tfl_scan_integer(&size, &n);
        double rows = fmax((double)m, 1000), cols = has_two_dimensions ? (double)n : rows;
        bool is_cubic = strncmp(values[SETTING_ALGORITHM], "gemv", strlen("gemv")) != 0;
        seconds += 2 + 8 * rows * cols * (is_cubic ? fmin(rows, cols) : 100) / node_flops;
        max_elements = fmax(max_elements, rows * cols);
    }
    request->estimated_seconds =
        seconds * (double)plan->repeat_count / (double)request->shard_count;
    set_memory_request(request, 4 * max_elements * (double)tfl_type_size(TFL_Z));
}

static void warn_if_oversubscribed(const struct sweep_plan *plan,
                                   const struct batch_request *request)
{
    long long max_rank_count = 0;
    for (int64_t i = 0; i < plan->points.count; i++)
        max_rank_count = tfl_max(max_rank_count, plan->points.items[i].rank_count);
    if (max_rank_count > request->ranks_per_node)
        print_error(
            "points with %lld ranks will be oversubscribed: a share has one node, with %lld "
            "cores; see --cores-per-node",
            max_rank_count, (long long)request->ranks_per_node);
}

static tfl_status estimate_sweep(const struct session *session, const struct session *job_session,
                                 struct batch_request *request)
{
    if (session_option(job_session, "share") || session_option(job_session, "merge") ||
        session_option(job_session, "list"))
        return TFL_FAIL(TFL_BAD_ARGUMENT, "a sweep in a job takes no --share, --merge or --list");
    AUTO_SWEEP_PLAN struct sweep_plan plan = {};
    TFL_TRY(create_sweep_plan(job_session, &plan));
    TFL_TRY(check_merge_output(plan.table_path));
    (void)snprintf(request->table_path, sizeof request->table_path, "%s", plan.table_path);
    request->shard_count = tfl_max(tfl_min(request->node_count, plan.points.count), 1);
    /* The sweep starts its own ranks, and mpirun counts the job's tasks as its slots. */
    request->ranks_per_node *= request->cores_per_rank;
    request->node_count = request->cores_per_rank = 1;
    struct tfl_machine machine;
    TFL_TRY(load_batch_machine(session, &machine));
    estimate_points(&plan,
                    SWEEP_FRACTION_OF_PEAK * machine.peak_flops * (double)request->ranks_per_node,
                    request);
    warn_if_oversubscribed(&plan, request);
    return TFL_OK;
}

/* The name depends on the command alone, so that submitting it again resumes too. */
static void choose_checkpoint_path(const struct session *job_session, struct batch_request *request)
{
    const char *given_path = session_option(job_session, "checkpoint"),
               *output = session_option(job_session, "output");
    request->adds_checkpoint_option = !given_path;
    uint64_t hash = 0;
    for (int i = 0; i < request->argc; i++)
        hash = tfl_hash_text(hash, request->argv[i]);
    int length = output ? (int)strlen(output) : 0;
    while (length > 0 && output[length - 1] == '/')
        length--;
    if (given_path)
        (void)snprintf(request->checkpoint_path, PATH_MAX, "%s", given_path);
    else if (output)
        (void)snprintf(request->checkpoint_path, PATH_MAX, "%.*s.checkpoint", length, output);
    else
        (void)snprintf(request->checkpoint_path, PATH_MAX, "tileflow-%08x.checkpoint",
                       (unsigned)hash);
}

static tfl_status estimate_command(const struct session *session, struct session *job_session,
                                   struct batch_request *request)
{
    const struct tfl_options *options = &job_session->queue->options;
    if (session_option(job_session, "help"))
        return TFL_FAIL(TFL_BAD_ARGUMENT, "--help needs no batch job");
    TFL_TRY(fit_ranks_to_grid(session, options, request));
    if (options->workers)
        request->cores_per_rank = tfl_min(request->cores_per_rank, options->workers);
    if (job_session->command != &sweep_command)
        apply_worker_limit(request);
    if (job_session->command->resumable)
        choose_checkpoint_path(job_session, request);
    if (request->adds_checkpoint_option) /* so that the checks see the command as the job will */
        set_option_value(&job_session->options, "checkpoint", request->checkpoint_path);
    return job_session->command == &sweep_command ? estimate_sweep(session, job_session, request)
                                                  : estimate_job(session, job_session, request);
}

/* ---- The job's command ---- */

struct parsed_command {
    struct session session;
    string_list argv; /* a copy, since getopt permutes it */
};

static void free_parsed_command(struct parsed_command *parsed)
{
    tfl_queue_free(parsed->session.queue);
    free_string_list(&parsed->argv);
}

#define AUTO_PARSED_COMMAND [[gnu::cleanup(free_parsed_command)]]

/* Parses `argv`, followed by `extra_argument` unless that is nullptr. */
static tfl_status parse_command(struct parsed_command *parsed, char *const *argv, int argc,
                                const char *extra_argument)
{
    for (int i = 0; i < argc; i++)
        append_string(&parsed->argv, "%s", argv[i]);
    if (extra_argument)
        append_string(&parsed->argv, "%s", extra_argument);
    TFL_TRY(tfl_queue_create(&parsed->session.queue));
    return parse_arguments(&parsed->session, (int)parsed->argv.count, parsed->argv.items);
}

/* A "--" may be an option's value. It is not, if --help at the same index parses as an option. */
static bool is_options_end(const struct command *command, char *const *argv, int index)
{
    AUTO_PARSED_COMMAND struct parsed_command trial = {.session.command = command};
    return strcmp(argv[index], "--") == 0 &&
           parse_command(&trial, argv, index, "--help") == TFL_OK &&
           session_option(&trial.session, "help");
}

static tfl_status choose_time_limit(struct batch_request *request)
{
    if (!request->time_limit && request->estimated_seconds <= 0)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "there is no estimate for %s: give --time",
                        request->argv[0]);
    double default_limit =
        fmin(2 * request->estimated_seconds + (double)request->signal_lead_time + 5 * MINUTE,
             365.0 * DAY);
    if (!request->time_limit)
        request->time_limit = tfl_round_up((int64_t)default_limit, MINUTE);
    request->signal_lead_time = tfl_min(request->signal_lead_time, request->time_limit / 2);
    return TFL_OK;
}

tfl_status create_batch_request(const struct session *session, struct batch_request *request)
{
    *request = (struct batch_request){
        .argv = session->operands, .argc = session->operand_count, .node_count = 1};
    const struct command *command = find_command(session->command_table, request->argv[0]);
    if (!command || command == session->command)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "'%s' is not a command for a job", request->argv[0]);
    TFL_TRY(read_node_options(session, request));
    TFL_TRY(read_time_limit(session, &request->time_limit));
    TFL_TRY(read_name(session, "partition", &request->partition));
    TFL_TRY(read_name(session, "account", &request->account));
    while (request->options_end < request->argc &&
           !is_options_end(command, request->argv, request->options_end))
        request->options_end++;

    /* Parsing the command as the job will reports a usage error before the wait in the queue. */
    AUTO_PARSED_COMMAND struct parsed_command parsed = {.session.command = command};
    TFL_TRY(parse_command(&parsed, request->argv, request->argc, nullptr));
    TFL_TRY(estimate_command(session, &parsed.session, request));
    return choose_time_limit(request);
}
