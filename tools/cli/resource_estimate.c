#include "tools/cli/resource_estimate.h"

#include "algorithms/block_sizes.h"
#include "dist/comm/collective.h"
#include "dist/io/file_format.h"
#include "dist/io/text_chunks.h"
#include "dist/layout.h"
#include "runtime/graph/queue.h"
#include "runtime/machine/memory_limit.h"

#include <inttypes.h>
#include <math.h>

constexpr double BYTES_PER_RANK = 12 << 20;
constexpr double BYTES_PER_WORKER = 2 << 20;
/* MPI's buffers, and the blocks of the checks and of file I/O. */
constexpr double EXTRA_BYTES_PER_RANK = 40 << 20;
/* The tasks that update a tile in the unfinished steps, and its trace records of one step. */
constexpr double TASK_BYTES_PER_TILE = 5000;
constexpr double TRACE_BYTES_PER_TILE = 700;
/* A label of up to 31 bytes, with its hash slots. */
constexpr double BYTES_PER_LABEL = 44;

static struct shape get_local_shape(const struct matrix_problem *problem, struct shape shape)
{
    tfl_reduce_to_max_local_shape(&problem->session->queue->options, problem->rank_count,
                                  &shape.rows, &shape.cols);
    return shape;
}

double count_matrix_bytes(const struct matrix_problem *problem, struct shape shape)
{
    struct shape local = get_local_shape(problem, shape);
    int64_t rows = tfl_min(tfl_max(local.rows, 1), INT32_MAX);
    double padding_factor = (double)tfl_choose_ld(problem->type, rows) / (double)rows;
    /* A thin matrix is stored on only some of the ranks. */
    double element_count = fmin((double)shape.rows * (double)shape.cols,
                                (double)local.rows * (double)local.cols * problem->ranks_per_node);
    return padding_factor * element_count * (double)tfl_type_size(problem->type);
}

double count_vector_bytes(const struct matrix_problem *problem, int count, int64_t length)
{
    return (double)length * count * sizeof(double) * problem->ranks_per_node;
}

double count_panel_bytes(const struct matrix_problem *problem, struct shape shape, double width)
{
    struct shape local = get_local_shape(problem, shape);
    return width * ((double)local.rows + (double)local.cols) *
           (double)tfl_type_size(problem->type) * problem->ranks_per_node;
}

double count_workspace_bytes(const struct matrix_problem *problem, struct shape shape, int64_t k,
                             int64_t max_width)
{
    constexpr double MIN_DEFAULT_TILE = 512;
    constexpr int64_t MIN_SIZE_TO_PACK = 200;
    const struct tfl_options *options = &problem->session->queue->options;
    double width = (double)(options->panel  ? options->panel
                            : options->tile ? options->tile
                                            : max_width);
    /* On a grid, a panel has a message buffer, a gathered and a packed copy. One rank packs no
     * thin matrix. */
    bool is_packed = options->tile || tfl_min(shape.rows, shape.cols) >= MIN_SIZE_TO_PACK;
    int copy_count = problem->rank_count > 1 ? 3 : is_packed;
    /* With many workers, a checked solve may choose it, and LU keeps one more step's workspace. */
    bool has_many_workers =
        problem->rank_count > 2 && problem->workers_per_rank >= TFL_MANY_WORKERS;
    if (options->pivot == TFL_PIVOT_TOURNAMENT || has_many_workers)
        copy_count += 3;
    /* A private cache mode gives each worker its own replicas. */
    if (tfl_cache_modes_fix_homes(&options->cache_modes))
        copy_count += problem->workers_per_rank;
    double unfinished_width = fmin((double)k, (options->lookahead + 1) * width);

    struct shape local = get_local_shape(problem, shape);
    double tile = options->tile ? (double)options->tile : MIN_DEFAULT_TILE;
    double tile_count = ceil((double)local.rows / tile) * ceil((double)local.cols / tile);
    double trace_bytes = *options->trace ? TRACE_BYTES_PER_TILE * ceil((double)k / width) : 0;
    return copy_count * count_panel_bytes(problem, shape, unfinished_width) +
           tile_count * (TASK_BYTES_PER_TILE + trace_bytes) * problem->ranks_per_node;
}

double count_solver_workspace_bytes(const struct matrix_problem *problem, struct shape x)
{
    int64_t k = tfl_min(problem->a.rows, problem->a.cols);
    int64_t factorization_width = tfl_min(tfl_max(problem->a.cols / 8, 48), 384);
    /* Scales, pivots and the vectors of the condition estimate and of refinement. */
    return count_vector_bytes(problem, 32, k) +
           fmax(count_workspace_bytes(problem, problem->a, k, factorization_width),
                count_workspace_bytes(problem, x, k, MAX_GEMM_PANEL_WIDTH));
}

/* A file without a known suffix may have any format. */
static bool may_have_format(const char *name, enum tfl_format_family family)
{
    if (!name || is_random_operand(name))
        return false;
    const struct tfl_file_format *format = tfl_find_file_format(name);
    return !format || format->family == family;
}

static double count_label_bytes(const char *name, struct shape shape)
{
    return may_have_format(name, TFL_FORMAT_DELIMITED)
               ? BYTES_PER_LABEL * ((double)shape.rows + (double)shape.cols)
               : 0;
}

/* Only rank 0 parses text. */
static double count_parser_bytes(const struct matrix_problem *problem, const char *name,
                                 struct shape shape)
{
    constexpr int64_t max_cell_bytes = 32;
    bool may_repeat_elements = may_have_format(name, TFL_FORMAT_MARKET);
    if (!may_repeat_elements && !may_have_format(name, TFL_FORMAT_DELIMITED))
        return 0;
    return (double)tfl_bound_batch_bytes(problem->workers_per_rank,
                                         max_cell_bytes * tfl_min(shape.cols, INT32_MAX),
                                         may_repeat_elements || problem->rank_count > 1);
}

struct resource_estimate estimate_problem(const struct matrix_problem *problem)
{
    struct resource_estimate estimate = problem->session->command->estimate_resources(problem);
    if (problem->has_conversion) {
        /* The old copy of A has at most half the size; that of B may be its transpose. */
        double load_bytes = 1.5 * count_matrix_bytes(problem, problem->a) +
                            count_matrix_bytes(problem, problem->b) +
                            count_matrix_bytes(problem, get_op_shape(TFL_TRANS, problem->b));
        estimate.extra_bytes = fmax(estimate.extra_bytes, load_bytes - estimate.bytes);
    }
    estimate.bytes +=
        (BYTES_PER_RANK + BYTES_PER_WORKER * problem->workers_per_rank) * problem->ranks_per_node;
    estimate.extra_bytes +=
        EXTRA_BYTES_PER_RANK * problem->ranks_per_node +
        count_label_bytes(problem->a_name, problem->a) +
        count_label_bytes(problem->b_name, problem->b) +
        fmax(count_parser_bytes(problem, problem->has_saved_factors ? nullptr : problem->a_name,
                                problem->a),
             count_parser_bytes(problem, problem->b_name, problem->b));
    return estimate;
}

tfl_status check_available_memory(const struct matrix_problem *problem)
{
    const tfl_queue *queue = problem->session->queue;
    struct matrix_problem probe = *problem;
    double bytes = 0;
    if (tfl_queue_rank(queue) == 0 && read_problem_shapes(&probe, false) == TFL_OK)
        bytes = estimate_problem(&probe).bytes;
    tfl_broadcast_bytes(queue->grid, 0, &bytes, sizeof bytes);
    tfl_broadcast_bytes(queue->grid, 0, &probe.a, sizeof probe.a);
    char subject[TFL_MESSAGE_SIZE / 2];
    (void)snprintf(subject, sizeof subject, "%s: %s with a dense %" PRId64 " x %" PRId64 " matrix",
                   probe.a_name, probe.session->command->name, probe.a.rows, probe.a.cols);
    return tfl_allreduce_status(queue->grid, tfl_check_memory(subject, bytes, probe.rank_count));
}
