#include "codelets/givens.h"

#include "runtime/base/memory.h"

enum { TILE, PIVOTS, ROTATIONS };
/* A fused task has the tile's rows in other columns, instead of the last two. */
enum { TRAILING = 1, RHS };
enum generation : uint8_t { NO_GENERATION, FACTOR, RECALL };
enum application : uint8_t { NO_APPLICATION, APPLY, APPLY_INVERSE };

/* A fused task both generates and applies. */
struct arguments {
    enum tfl_givens_kernel kernel;
    int64_t width, leaf_rows;
    enum generation generation;
    enum application application;
};

static bool is_fused(const struct arguments *arguments)
{
    return arguments->generation != NO_GENERATION && arguments->application != NO_APPLICATION;
}

constexpr int64_t MAX_BLOCK_ROWS = 512;
/* A fused task keeps each sequence in the half of `work` that the kernels leave. */
constexpr int64_t FUSED_SEQUENCE_BYTES = TFL_WORK_BYTES / 2;

/* A task splits its tile into leaves, which are chains, and those into blocks, which fit the cache.
 * The rotations' buffer has a part for each leaf: the sequence of each block, and then the one that
 * eliminates the leaf's triangle. The tangents do not depend on the blocks. */
struct tile_layout {
    int64_t leaf_count, leaf_rows, leaf_bytes;
    int64_t block_count, block_rows, block_bytes; /* of one leaf */
};

/* One call of a kernel, on some of the tile's rows. */
struct kernel_call {
    enum tfl_givens_kernel kernel;
    int64_t first_pivot_row; /* in the tile, if the task's kernel is GEQRT */
    struct tfl_range rows;
    int64_t buffer_offset;
};

static struct tile_layout get_tile_layout(const struct tfl_givens_kernels *kernels,
                                          int64_t row_count, struct arguments arguments)
{
    int64_t leaf_rows = arguments.leaf_rows, width = arguments.width, max_rows = MAX_BLOCK_ROWS;
    while (is_fused(&arguments) &&
           kernels->get_sequence_bytes(max_rows, width) > FUSED_SEQUENCE_BYTES)
        max_rows -= 16;
    struct tile_layout layout = {tfl_ceil_div(row_count, leaf_rows), .leaf_rows = leaf_rows};
    /* The first block holds the triangle. */
    layout.block_rows = tfl_max(tfl_ceil_div(leaf_rows, tfl_ceil_div(leaf_rows, max_rows)),
                                tfl_min(width, leaf_rows));
    layout.block_count = tfl_ceil_div(leaf_rows, layout.block_rows);
    layout.block_bytes = kernels->get_sequence_bytes(layout.block_rows, width);
    layout.leaf_bytes = layout.block_count * layout.block_bytes +
                        (layout.leaf_count > 1 ? kernels->get_sequence_bytes(width, width) : 0);
    return layout;
}

/* The blocks of each leaf come first, and then a binary tree reduces the leaves' triangles. */
static struct kernel_call get_kernel_call(const struct arguments *arguments,
                                          struct tile_layout layout, int64_t index)
{
    int64_t triangle_index = index - layout.leaf_count * layout.block_count;
    if (triangle_index >= 0) {
        int64_t leaf = layout.leaf_count - 1 - triangle_index, first = leaf * layout.leaf_rows;
        return (struct kernel_call){TFL_GIVENS_TTQRT, tfl_get_tree_parent(leaf) * layout.leaf_rows,
                                    tfl_span(first, first + arguments->width),
                                    leaf * layout.leaf_bytes +
                                        layout.block_count * layout.block_bytes};
    }
    int64_t leaf = index / layout.block_count, block = index % layout.block_count;
    int64_t top = leaf * layout.leaf_rows, first = top + block * layout.block_rows;
    return (struct kernel_call){
        block == 0 ? arguments->kernel : TFL_GIVENS_TSQRT, top,
        tfl_span(first, tfl_min(first + layout.block_rows, top + layout.leaf_rows)),
        leaf * layout.leaf_bytes + block * layout.block_bytes};
}

static struct tfl_givens_job create_job(const struct tfl_task *task, struct kernel_call call,
                                        struct tfl_view tile, void *sequence)
{
    const struct arguments *arguments = task->arguments;
    struct tfl_range pivots =
        tfl_span(call.first_pivot_row, tfl_min(call.first_pivot_row + arguments->width, tile.rows));
    return (struct tfl_givens_job){
        call.kernel, arguments->width,
        arguments->kernel == TFL_GIVENS_GEQRT ? tfl_view_rows(tile, pivots) : task->views[PIVOTS],
        tfl_view_rows(tile, tfl_span(call.rows.begin, tfl_min(call.rows.end, tile.rows))),
        sequence};
}

static void run_kernel(const struct tfl_task *task, const struct tfl_givens_kernels *kernels,
                       struct kernel_call call, char *work)
{
    const struct arguments *arguments = task->arguments;
    void *sequence = is_fused(arguments) ? work + TFL_WORK_BYTES - FUSED_SEQUENCE_BYTES
                                         : task->views[ROTATIONS].base + call.buffer_offset;
    bool is_inverse = arguments->application == APPLY_INVERSE;
    struct tfl_givens_job job = create_job(task, call, task->views[TILE], sequence);
    if (arguments->generation == FACTOR)
        kernels->factor(&job, work);
    else if (arguments->generation == RECALL)
        kernels->recall(&job);
    else
        kernels->apply(&job, is_inverse, work);
    for (int i = TRAILING; is_fused(arguments) && i <= RHS; i++) {
        if (tfl_view_empty(&task->views[i]))
            continue;
        job = create_job(task, call, task->views[i], sequence);
        kernels->apply(&job, is_inverse, work);
    }
}

static tfl_status run_task(const struct tfl_task *task, void *work)
{
    const struct arguments *arguments = task->arguments;
    const struct tfl_view *tile = &task->views[TILE];
    const struct tfl_givens_kernels *kernels = tfl_get_givens_kernels(task->isa, tile->type);
    struct tile_layout layout = get_tile_layout(kernels, tile->rows, *arguments);
    for (int64_t i = 0, last = layout.leaf_count * (layout.block_count + 1) - 2; i <= last; i++) {
        struct kernel_call call = get_kernel_call(
            arguments, layout, arguments->application == APPLY_INVERSE ? last - i : i);
        if (call.rows.begin < tile->rows)
            run_kernel(task, kernels, call, work);
    }
    return TFL_OK;
}

/* Counts the pairs of elements that G rotates in a dense tile: in one other column, or if
 * `in_panel`, in the panel's own columns. */
static double count_pairs(const struct tfl_rotations *g, int64_t row_count, bool in_panel)
{
    double count = 0;
    for (int64_t col = 0; col < g->width; col++) {
        int64_t above = tfl_min(col + 1, row_count);
        int64_t eliminated = g->kernel == TFL_GIVENS_TSQRT   ? row_count
                             : g->kernel == TFL_GIVENS_GEQRT ? row_count - above
                                                             : above;
        count += (double)(eliminated * (in_panel ? g->width - col : 1));
    }
    return count;
}

/* The names are the task kinds in traces. */
static const struct tfl_codelet factor_codelet = {
    .name = "merge", .run = run_task, .modes = {TFL_WRITE, TFL_WRITE, TFL_WRITE}};
static const struct tfl_codelet recall_codelet = {
    .name = "recall", .run = run_task, .modes = {TFL_READ, TFL_UNUSED, TFL_WRITE}};
static const struct tfl_codelet apply_codelet = {
    .name = "rotate", .run = run_task, .modes = {TFL_WRITE, TFL_WRITE, TFL_READ}};
static const struct tfl_codelet fused_factor_codelet = {
    .name = "merge domain", .run = run_task, .modes = {TFL_WRITE, TFL_WRITE, TFL_WRITE}};
static const struct tfl_codelet fused_recall_codelet = {
    .name = "rotate domain", .run = run_task, .modes = {TFL_READ, TFL_UNUSED, TFL_WRITE}};

static enum application get_application(tfl_op op)
{
    return op == TFL_NO_TRANS ? APPLY : APPLY_INVERSE;
}

static void submit_task(struct tfl_step step, const struct tfl_codelet *codelet,
                        enum generation generation, enum application application,
                        const struct tfl_rotations *g, struct tfl_view pivots, struct tfl_view tile,
                        double pair_count)
{
    struct arguments arguments = {g->kernel, g->width, g->leaf_rows, generation, application};
    if (g->kernel == TFL_GIVENS_GEQRT)
        pivots = (struct tfl_view){};
    struct tfl_view buffer = codelet->modes[ROTATIONS] == TFL_READ
                                 ? tfl_get_replica(step, g->replicas, g->buffer, &tile)
                                 : g->buffer;
    tfl_submit(step, &(struct tfl_task){.codelet = codelet,
                                        .views = {tile, pivots, buffer},
                                        .flops = tfl_flops(tile.type, 2 * pair_count),
                                        .variant = g->kernel,
                                        TFL_ARGUMENTS(arguments)});
}

static int64_t choose_leaf_rows(enum tfl_givens_kernel kernel, int64_t row_count,
                                int64_t max_chain_length)
{
    int64_t leaf_count = kernel == TFL_GIVENS_GEQRT ? tfl_ceil_div(row_count, max_chain_length) : 1;
    return tfl_ceil_div(row_count, leaf_count);
}

static struct tfl_rotations allocate_rotations(struct tfl_step step, enum tfl_givens_kernel kernel,
                                               struct tfl_view tile, int64_t max_chain_length)
{
    const struct tfl_givens_kernels *kernels =
        tfl_get_givens_kernels(step.graph->options->isa, tile.type);
    int64_t leaf_rows = choose_leaf_rows(kernel, tile.rows, max_chain_length);
    struct tile_layout layout =
        get_tile_layout(kernels, tile.rows,
                        (struct arguments){kernel, tile.cols, leaf_rows, FACTOR, NO_APPLICATION});
    int64_t bytes = layout.leaf_count * layout.leaf_bytes;
    return (struct tfl_rotations){
        kernel, tile.cols, leaf_rows,
        tfl_allocate_workspace(step.graph, TFL_FOR_STEP, TFL_D, bytes / 8, 1),
        tfl_allocate_replica_tables(step.graph, 1)};
}

static struct tfl_rotations submit_factorization(struct tfl_step step,
                                                 enum tfl_givens_kernel kernel,
                                                 struct tfl_view triangle, struct tfl_view tile,
                                                 int64_t max_chain_length)
{
    struct tfl_rotations g = allocate_rotations(step, kernel, tile, max_chain_length);
    submit_task(step, &factor_codelet, FACTOR, NO_APPLICATION, &g, triangle, tile,
                count_pairs(&g, tile.rows, true));
    return g;
}

struct tfl_rotations tfl_submit_givens_geqrt(struct tfl_step step, struct tfl_view tile,
                                             int64_t max_chain_length)
{
    return submit_factorization(step, TFL_GIVENS_GEQRT, (struct tfl_view){}, tile,
                                max_chain_length);
}

static void submit_fused_task(struct tfl_step step, enum generation generation, tfl_op op,
                              const struct tfl_view views[3], int64_t max_chain_length)
{
    struct tfl_view tile = views[TILE];
    struct tfl_rotations g = {.kernel = TFL_GIVENS_GEQRT, .width = tile.cols};
    struct arguments arguments = {g.kernel, g.width,
                                  choose_leaf_rows(g.kernel, tile.rows, max_chain_length),
                                  generation, get_application(op)};
    double pair_count =
        (generation == FACTOR ? count_pairs(&g, tile.rows, true) : 0) +
        count_pairs(&g, tile.rows, false) * (double)(views[TRAILING].cols + views[RHS].cols);
    tfl_submit(step, &(struct tfl_task){.codelet = generation == FACTOR ? &fused_factor_codelet
                                                                        : &fused_recall_codelet,
                                        .views = {tile, views[TRAILING], views[RHS]},
                                        .flops = tfl_flops(tile.type, 2 * pair_count),
                                        TFL_ARGUMENTS(arguments)});
}

void tfl_submit_givens_geqrt_and_apply(struct tfl_step step, struct tfl_view tile,
                                       struct tfl_view trailing, struct tfl_view rhs,
                                       int64_t max_chain_length)
{
    submit_fused_task(step, FACTOR, TFL_NO_TRANS, (struct tfl_view[]){tile, trailing, rhs},
                      max_chain_length);
}

void tfl_submit_givens_recall_and_apply(struct tfl_step step, tfl_op op, struct tfl_view tangents,
                                        struct tfl_view rhs, int64_t max_chain_length)
{
    submit_fused_task(step, RECALL, op, (struct tfl_view[]){tangents, {}, rhs}, max_chain_length);
}

bool tfl_can_fuse_givens_tasks(enum tfl_isa isa, tfl_type type, int64_t width)
{
    return tfl_get_givens_kernels(isa, type)->get_sequence_bytes(width, width) <=
           FUSED_SEQUENCE_BYTES;
}

struct tfl_rotations tfl_submit_givens_tsqrt(struct tfl_step step, struct tfl_view triangle,
                                             struct tfl_view tile)
{
    return submit_factorization(step, TFL_GIVENS_TSQRT, triangle, tile, tile.rows);
}

struct tfl_rotations tfl_submit_givens_ttqrt(struct tfl_step step, struct tfl_view triangle,
                                             struct tfl_view tile)
{
    return submit_factorization(step, TFL_GIVENS_TTQRT, triangle, tile, tile.rows);
}

struct tfl_rotations tfl_submit_givens_recall(struct tfl_step step, enum tfl_givens_kernel kernel,
                                              struct tfl_view tangents, int64_t max_chain_length)
{
    struct tfl_rotations g = allocate_rotations(step, kernel, tangents, max_chain_length);
    submit_task(step, &recall_codelet, RECALL, NO_APPLICATION, &g, (struct tfl_view){}, tangents,
                0);
    return g;
}

void tfl_submit_givens_apply(struct tfl_step step, tfl_op op, const struct tfl_rotations *g,
                             struct tfl_view pivots, struct tfl_view tile)
{
    submit_task(step, &apply_codelet, NO_GENERATION, get_application(op), g, pivots, tile,
                count_pairs(g, tile.rows, false) * (double)tile.cols);
}
