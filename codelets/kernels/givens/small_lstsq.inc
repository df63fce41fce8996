/* Least squares and least norm without a graph: one GEQRT, after lane chains if A is very tall. */
#include <fenv.h>

/* Longer chains of rotations lose accuracy. */
constexpr int64_t MAX_SMALL_CHAIN_LENGTH = 512;
/* Beyond this, the register tile of a sequence gains more than the lanes do. */
constexpr int64_t MAX_LANE_CHAIN_COLS = 64;

/* The kernels that are called here use only the first bytes of `work`. */
constexpr int64_t KERNEL_WORK_BYTES = SOLVE_WORK_BYTES > (int64_t)sizeof(struct strip)
                                          ? SOLVE_WORK_BYTES
                                          : sizeof(struct strip);

struct small_problem {
    const struct tfl_kernels *kernels;
    struct tfl_view tall, b;
    bool is_least_norm;
    char *work;
    int64_t used_bytes; /* of `work`; more than TFL_WORK_BYTES if the arrays do not fit */
};

static void *allocate_bytes(struct small_problem *problem, int64_t bytes)
{
    bool fits = problem->used_bytes + bytes <= TFL_WORK_BYTES;
    return reserve_bytes(fits ? problem->work : nullptr, &problem->used_bytes, bytes);
}

static void copy_view(const struct small_problem *problem, struct tfl_view to, struct tfl_view from)
{
    problem->kernels->copy(&to, tfl_real(1), &from);
}

/* Solves with `a`, which is `tall` or what stands for it, and leaves R in `tall`. */
static void solve_by_sequence(const struct small_problem *problem, struct tfl_view a,
                              struct tfl_view b, void *sequence)
{
    struct tfl_range top = tfl_span(0, a.cols);
    struct tfl_givens_job job = {TFL_GIVENS_GEQRT, a.cols, .rows = a, .sequence = sequence};
    struct tfl_substitution substitution = {
        .t = tfl_view_rows(a, top), .b = tfl_view_rows(b, top), .shape = {TFL_UPPER, TFL_NON_UNIT}};
    factor_tile(&job, problem->work);
    if (a.base != problem->tall.base)
        copy_view(problem, tfl_view_rows(problem->tall, top), substitution.t);
    job.rows = b;
    if (!problem->is_least_norm) {
        /* X = R^-1 Q^H B */
        apply_sequence(&job, false, problem->work);
        problem->kernels->solve(&substitution, problem->work);
        return;
    }
    /* X = Q [R^-H B; 0] */
    substitution.t = tfl_view_transpose(substitution.t);
    substitution.t.conjugated = COMPLEX_NUMBERS;
    substitution.shape.triangle = TFL_LOWER;
    problem->kernels->solve(&substitution, problem->work);
    struct tfl_view rest = tfl_view_rows(b, tfl_span(a.cols, b.rows));
    problem->kernels->fill(&rest, tfl_real(0));
    apply_sequence(&job, true, problem->work);
}

static bool solve_directly(struct small_problem problem)
{
    struct tfl_view a = problem.tall;
    void *sequence = allocate_bytes(&problem, get_sequence_bytes(a.rows, a.cols));
    if (a.transposed)
        a = private_view(allocate_bytes(&problem, tfl_view_bytes(&a)), a.rows, a.cols, a.rows);
    if (a.rows > MAX_SMALL_CHAIN_LENGTH || problem.used_bytes > TFL_WORK_BYTES)
        return false;
    if (problem.tall.transposed)
        copy_view(&problem, a, problem.tall);
    solve_by_sequence(&problem, a, problem.b, sequence);
    return true;
}

static struct lane_chains allocate_lane_chains(struct small_problem *problem)
{
    int64_t n = problem->tall.cols, length = tfl_ceil_div(problem->tall.rows, WIDTH);
    if (!problem->is_least_norm) /* the rotations are not kept */
        length = tfl_min(length, BLOCK_VECTORS);
    struct lane_chains chains = {.length = length,
                                 .ld = length | 1, /* so that columns fall in different sets */
                                 .width = n,
                                 .col_count = n + (problem->is_least_norm ? 0 : problem->b.cols)};
    chains.matrix = allocate_bytes(problem, chains.ld * chains.col_count * VECTOR_BYTES);
    if (problem->is_least_norm)
        chains.b = allocate_bytes(problem, chains.ld * n * VECTOR_BYTES);
    chains.weights = allocate_bytes(problem, length * VECTOR_BYTES);
    chains.totals = allocate_bytes(problem, n * (n + problem->b.cols) * VECTOR_BYTES);
    chains.partials = allocate_bytes(problem, n * chains.col_count * VECTOR_BYTES);
    chains.pivot_scales = allocate_bytes(problem, n * VECTOR_BYTES);
    chains.remainders = allocate_bytes(problem, chains.col_count * VECTOR_BYTES);
    return chains;
}

[[gnu::noinline]] static void reduce_rows(const struct small_problem *problem,
                                          struct lane_chains chains)
{
    int64_t m = problem->tall.rows, n = chains.width, capacity = chains.length * WIDTH;
    begin_lane_chains(&chains);
    for (int64_t row = 0; row < m; row += capacity) {
        struct tfl_range rows = tfl_span(row, tfl_min(row + capacity, m));
        struct tfl_view copy =
            private_view(chains.matrix, tfl_length(rows), chains.col_count, chains.ld * WIDTH);
        chains.length = tfl_ceil_div(copy.rows, WIDTH);
        for (int64_t col = 0; col < chains.col_count; col++)
            chains.matrix[col * chains.ld + chains.length - 1] = splat(0);
        copy_view(problem, tfl_view_cols(copy, tfl_span(0, n)), tfl_view_rows(problem->tall, rows));
        copy_view(problem, tfl_view_cols(copy, tfl_span(n, copy.cols)),
                  tfl_view_rows(problem->b, rows));
        eliminate_loaded_rows(&chains);
    }
    finish_lane_chains(&chains);
}

/* Returns false if an operation left the range of the type. The caller's flags and traps stay. */
static bool reduce_in_range(const struct small_problem *problem, const struct lane_chains *chains)
{
    fenv_t environment;
    (void)feholdexcept(&environment);
    reduce_rows(problem, *chains);
    bool is_in_range = !fetestexcept(FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID);
    (void)fesetenv(&environment);
    return is_in_range;
}

static bool solve_by_lane_chains(struct small_problem problem)
{
    struct tfl_view b = problem.b;
    int64_t n = problem.tall.cols, row_count = n * WIDTH; /* of the triangles */
    if (n > MAX_LANE_CHAIN_COLS || b.rows < 2 * row_count + SUM_BLOCK_LENGTH)
        return false;
    struct lane_chains chains = allocate_lane_chains(&problem);
    void *sequence = allocate_bytes(&problem, get_sequence_bytes(row_count, n));
    if (problem.used_bytes > TFL_WORK_BYTES || !reduce_in_range(&problem, &chains))
        return false;
    struct tfl_view short_a = private_view(chains.totals, row_count, n, row_count);
    struct tfl_view short_b = private_view(chains.totals + n * n, row_count, b.cols, row_count);
    if (problem.is_least_norm)
        copy_view(&problem, tfl_view_rows(short_b, tfl_span(0, n)), b);
    solve_by_sequence(&problem, short_a, short_b, sequence);
    for (int64_t col = 0; col < b.cols; col++) {
        const vec *short_column = chains.totals + (n + col) * n;
        scalar *column = element(&b, 0, col);
        if (problem.is_least_norm) {
            expand_lane_chains(&chains, short_column, chains.weights);
            memcpy(column, chains.weights, (size_t)b.rows * sizeof *column);
        } else { /* the rows below X need only have the residual's norm */
            memcpy(column, short_column, (size_t)row_count * sizeof *column);
            memset(column + row_count, 0, (size_t)(b.rows - row_count) * sizeof *column);
            column[row_count] = compute_remainder_norm(&chains, n + col);
        }
    }
    return true;
}

static bool solve_small(const struct tfl_kernels *kernels, const struct tfl_view *tall,
                        const struct tfl_view *b, bool is_least_norm, void *work)
{
    struct small_problem problem = {
        kernels, *tall, *b, is_least_norm, work, tfl_round_up(KERNEL_WORK_BYTES, TFL_ALIGNMENT)};
    return solve_by_lane_chains(problem) || solve_directly(problem);
}
