/* A fast sufficient test that a matrix on one process is Hermitian. It reads A once, in place. */
#include "algorithms/block_sizes.h"
#include "algorithms/checked/system.h"
#include "dist/call.h"

/* The differences in a column of a block are added up, so a taller one would overstate them more.
 */
constexpr int64_t BLOCK_SIZE = 64;
static_assert(BLOCK_SIZE * BLOCK_SIZE * 2 * sizeof(double) <= TFL_WORK_BYTES);

struct arguments {
    const double *row_weights, *col_weights;
    bool is_diagonal; /* so the blocks above the diagonal are skipped */
    double tolerance;
    _Atomic bool *has_failed;
};

static bool have_same_bits(const struct tfl_view *a, const struct tfl_view *b)
{
    size_t column_bytes = (size_t)(a->rows * tfl_type_size(a->type));
    for (int64_t j = 0; j < a->cols; j++)
        if (memcmp(tfl_view_at(a, 0, j), tfl_view_at(b, 0, j), column_bytes) != 0)
            return false;
    return true;
}

static bool is_block_hermitian(const struct tfl_task *task, struct tfl_range rows,
                               struct tfl_range cols, void *work)
{
    const struct arguments *arguments = task->arguments;
    const struct tfl_kernels *kernels = tfl_task_kernels(task);
    struct tfl_view block = tfl_view_part(task->views[0], rows, cols);
    struct tfl_view adjoint = tfl_view_part(task->views[1], rows, cols);
    struct tfl_view difference = {
        .base = work, .type = block.type, .rows = block.rows, .cols = block.cols, .ld = BLOCK_SIZE};
    double row_sums[BLOCK_SIZE] = {}, col_sums[BLOCK_SIZE];
    kernels->copy(&difference, tfl_real(1), &adjoint);
    if (have_same_bits(&difference, &block))
        return true;
    kernels->add(&difference, tfl_real(-1), &block);
    kernels->survey(&difference, &(struct tfl_view){},
                    &(struct tfl_survey){arguments->row_weights + rows.begin,
                                         arguments->col_weights + cols.begin, row_sums, col_sums});
    for (int64_t j = 0; j < block.cols; j++)
        if (!(col_sums[j] <= arguments->tolerance))
            return false;
    return true;
}

static tfl_status run_screen(const struct tfl_task *task, void *work)
{
    const struct arguments *arguments = task->arguments;
    int64_t m = task->views[0].rows, n = task->views[0].cols;
    for (int64_t col = 0; col < n; col += BLOCK_SIZE) {
        for (int64_t row = arguments->is_diagonal ? col : 0; row < m; row += BLOCK_SIZE)
            if (!is_block_hermitian(task, tfl_get_block_range(row, BLOCK_SIZE, m),
                                    tfl_get_block_range(col, BLOCK_SIZE, n), work))
                *arguments->has_failed = true;
    }
    return TFL_OK;
}

static const struct tfl_codelet codelet = {
    .name = "symmetry", .modes = {TFL_READ, TFL_READ}, .run = run_screen};

static void submit_tiles(struct tfl_step step, const struct tfl_array *a, struct arguments whole)
{
    constexpr int64_t MIN_TILE_SIZE = 2 * BLOCK_SIZE;
    constexpr int64_t MAX_TILES_PER_SIDE = 32;
    int64_t n = a->rows.length;
    int64_t size =
        tfl_max(tfl_round_up(tfl_ceil_div(n, MAX_TILES_PER_SIDE), BLOCK_SIZE), MIN_TILE_SIZE);
    struct tfl_view adjoint = tfl_array_op(*a, TFL_CONJ_TRANS).local;
    for (int64_t col = 0; col < n; col += size) {
        for (int64_t row = col; row < n; row += size) {
            struct tfl_range rows = tfl_get_block_range(row, size, n);
            struct tfl_range cols = tfl_get_block_range(col, size, n);
            struct arguments arguments = {whole.row_weights + row, whole.col_weights + col,
                                          row == col, whole.tolerance, whole.has_failed};
            tfl_submit(step, &(struct tfl_task){.codelet = &codelet,
                                                .views = {tfl_view_part(a->local, rows, cols),
                                                          tfl_view_part(adjoint, rows, cols)},
                                                TFL_ARGUMENTS(arguments)});
        }
    }
}

tfl_status tfl_screen_hermitian(const struct tfl_system *system, const double *diagonal_roots,
                                double tolerance, bool *is_hermitian)
{
    TFL_AUTO_FREE double *weights = tfl_vectors_create(nullptr, 1, system->n);
    if (!weights)
        return TFL_NO_MEMORY;
    for (int64_t i = 0; i < system->n; i++)
        weights[i] = diagonal_roots[i] > 0 ? 1 / diagonal_roots[i] : NAN;
    struct tfl_array a = tfl_matrix_array(system->a);
    _Atomic bool has_failed = false;
    struct tfl_graph graph;
    TFL_TRY(tfl_open_graph(&graph, system->queue, tfl_pass_should_use_tasks(&a), 0));
    submit_tiles(tfl_begin_step(&graph, TFL_PHASE_COPY, 0), &a,
                 (struct arguments){weights, weights, true, tolerance, &has_failed});
    tfl_close_graph(&graph);
    tfl_status status = tfl_wait(system->queue);
    *is_hermitian = !has_failed;
    return status;
}
