/* Refinement of many columns, with extra-precise residuals from tfl_gemm in double precision. That
 * suffices for a single-precision A. Otherwise A and Y are split into high parts, whose product has
 * no rounding error, and small low parts (Ozaki et al., Numer. Algorithms 59, 2012). */
#include "algorithms/checked/product.h"
#include "algorithms/checked/system.h"
#include "codelets/kernels/kernels.h"

/* The columns of X, and the rows of op(A), that are converted at once. */
constexpr int64_t BLOCK_SIZE = 256;
/* The relative correction at which refinement stops, since a step costs several solves. */
constexpr double TOLERANCE = 0x1p-8;
/* The high part of an entry is a multiple of this times the norm of its operand. */
constexpr double SPLIT_UNIT = 0x1p-25;

/* Some columns of the scaled system, in double precision, with norms of Y below 1. */
struct block {
    const struct tfl_system *system;
    tfl_matrix *b, *y, *residual;
    tfl_matrix *y_high, *y_low, *low_product; /* nullptr for a single-precision A */
    tfl_matrix *correction;                   /* in A's precision */
};

static void free_block(struct block *block)
{
    tfl_matrix *matrices[] = {block->b,     block->y,           block->residual,  block->y_high,
                              block->y_low, block->low_product, block->correction};
    for (size_t i = 0; i < sizeof matrices / sizeof *matrices; i++)
        tfl_matrix_free(matrices[i]);
}

static tfl_status create_double(const struct tfl_system *system, int64_t rows, int64_t cols,
                                tfl_matrix **matrix)
{
    return tfl_matrix_create(system->queue, tfl_is_complex(system->type) ? TFL_Z : TFL_D, rows,
                             cols, matrix);
}

static tfl_status create_block(struct block *block, int64_t col_count)
{
    const struct tfl_system *system = block->system;
    tfl_matrix **matrices[] = {&block->b,      &block->y,     &block->residual,
                               &block->y_high, &block->y_low, &block->low_product};
    for (int i = 0; i < (tfl_is_single(system->type) ? 3 : 6); i++)
        TFL_TRY(create_double(system, system->n, col_count, matrices[i]));
    return tfl_matrix_create(system->queue, system->type, system->n, col_count, &block->correction);
}

/* Moves the high part of each entry of `low` to `high`. `norm` is a power of two. */
static void split_matrix(tfl_matrix *low, double norm, tfl_matrix *high)
{
    double shift = 0x1.8p52 * SPLIT_UNIT * norm;
    struct tfl_element_iterator lows = tfl_iterate_elements(low, TFL_PART_ALL);
    struct tfl_element_iterator highs = tfl_iterate_elements(high, TFL_PART_ALL);
    while (tfl_advance_column(&lows) && tfl_advance_column(&highs)) {
        while (tfl_read_chunk(&lows) && tfl_advance_chunk(&highs)) {
            for (int i = 0; i < TFL_CHUNK; i++) {
                lows.re[i] -= highs.re[i] = (lows.re[i] + shift) - shift;
                lows.im[i] -= highs.im[i] = (lows.im[i] + shift) - shift;
            }
            tfl_write_chunk(&lows);
            tfl_write_chunk(&highs);
        }
    }
}

/* Sets rows of `product` from `first` on to beta times themselves, minus op(panel) y. */
static tfl_status subtract_product(const struct tfl_system *system, tfl_matrix *panel,
                                   tfl_matrix *y, double beta, tfl_matrix *product, int64_t first)
{
    TFL_AUTO_MATRIX tfl_matrix *rows = nullptr;
    TFL_TRY(tfl_select_rows(product, false, first, tfl_min(BLOCK_SIZE, system->n - first), &rows));
    return tfl_finish_queue(system->queue, tfl_gemm(system->queue, system->op, TFL_NO_TRANS,
                                                    tfl_real(-1), panel, y, tfl_real(beta), rows));
}

/* Sets one block of rows of `residual` + `low_product` to -op(R A C) Y. */
static tfl_status multiply_panel(const struct block *block, int64_t first)
{
    const struct tfl_system *system = block->system;
    bool is_transposed = system->op != TFL_NO_TRANS;
    TFL_AUTO_MATRIX tfl_matrix *source = nullptr, *panel = nullptr, *high = nullptr;
    TFL_TRY(tfl_select_rows(system->a, is_transposed, first, tfl_min(BLOCK_SIZE, system->n - first),
                            &source));
    int64_t rows = tfl_matrix_rows(source), cols = tfl_matrix_cols(source);
    TFL_TRY(create_double(system, rows, cols, &panel));
    TFL_TRY(tfl_copy_and_wait(system->queue, TFL_NO_TRANS, source, panel));
    if (system->report.scaled)
        TFL_TRY(tfl_rescale(system->queue, panel, system->rows.scales + (is_transposed ? 0 : first),
                            system->cols.scales + (is_transposed ? first : 0)));
    if (!block->low_product)
        return subtract_product(system, panel, block->y, 0, block->residual, first);
    TFL_TRY(create_double(system, rows, cols, &high));
    split_matrix(panel, 1 / tfl_compute_scale(tfl_get_equation_scaling(system)->scaled_norm), high);
    TFL_TRY(subtract_product(system, high, block->y_high, 0, block->residual, first));
    TFL_TRY(subtract_product(system, high, block->y_low, 0, block->low_product, first));
    return subtract_product(system, panel, block->y, 1, block->low_product, first);
}

static tfl_status compute_residual(const struct block *block)
{
    if (block->low_product) {
        TFL_TRY(tfl_copy_and_wait(block->system->queue, TFL_NO_TRANS, block->y, block->y_low));
        split_matrix(block->y_low, 1, block->y_high);
    }
    for (int64_t first = 0; first < block->system->n; first += BLOCK_SIZE)
        TFL_TRY(multiply_panel(block, first));
    TFL_TRY(tfl_add(block->system->queue, block->residual, block->b));
    if (block->low_product)
        TFL_TRY(tfl_add(block->system->queue, block->residual, block->low_product));
    return TFL_OK;
}

/* Corrects Y. `error` gets the largest norm of a correction, or infinity if one is not finite. */
static tfl_status correct_block(const struct block *block, double *error)
{
    const struct tfl_system *system = block->system;
    TFL_TRY(compute_residual(block));
    TFL_TRY(tfl_copy_and_wait(system->queue, TFL_NO_TRANS, block->residual, block->correction));
    TFL_TRY(tfl_solve_scaled(system, system->op, block->correction));
    TFL_TRY(tfl_copy_and_wait(system->queue, TFL_NO_TRANS, block->correction, block->residual));
    TFL_TRY(tfl_add(block->system->queue, block->y, block->residual));
    double norms[BLOCK_SIZE];
    TFL_TRY(tfl_compute_column_maxima(block->system->queue, block->residual, nullptr, 0, norms));
    *error = 0;
    for (int64_t j = 0; j < tfl_matrix_cols(block->y); j++)
        *error = isnan(norms[j]) ? INFINITY : fmax(*error, norms[j]);
    return TFL_OK;
}

/* Scales each column of Y, which is in the `unknown_scales`, to a norm in [1/2, 1), and B with it.
 * The columns of Y times `y_norms` are then the solutions. Null scales are ones. */
static tfl_status normalize_block(const struct block *block, const double *equation_scales,
                                  const double *unknown_scales, double *y_norms)
{
    double scales[BLOCK_SIZE];
    TFL_TRY(tfl_compute_column_maxima(block->system->queue, block->y, unknown_scales, 0, scales));
    for (int64_t j = 0; j < tfl_matrix_cols(block->y); j++) {
        scales[j] = tfl_compute_scale(scales[j]);
        y_norms[j] /= scales[j];
    }
    TFL_TRY(tfl_rescale_exactly(block->system->queue, block->y, unknown_scales, scales));
    TFL_TRY(tfl_rescale_exactly(block->system->queue, block->b, equation_scales, scales));
    return TFL_OK;
}

/* Loads B, or for a null `b`, the columns of the identity from `first` on. */
static tfl_status load_rhs(const struct block *block, tfl_matrix *b, int64_t first)
{
    tfl_queue *queue = block->system->queue;
    int64_t count = tfl_matrix_cols(block->b);
    TFL_AUTO_MATRIX tfl_matrix *part = nullptr;
    TFL_TRY(tfl_select_rows(b ? b : block->b, b != nullptr, first, count, &part));
    if (b)
        return tfl_copy_and_wait(queue, TFL_NO_TRANS, part, block->b);
    TFL_TRY(tfl_matrix_fill(queue, block->b, tfl_real(0), tfl_real(0)));
    return tfl_finish_queue(queue, tfl_matrix_fill(queue, part, tfl_real(0), tfl_real(1)));
}

/* Refines one block of columns. `error` gets the last correction, or infinity on divergence. */
static tfl_status refine_block(const struct tfl_system *system, tfl_matrix *b, tfl_matrix *x,
                               int64_t first, double *error, int *steps)
{
    int64_t count = tfl_min(BLOCK_SIZE, tfl_matrix_cols(x) - first);
    [[gnu::cleanup(free_block)]] struct block block = {.system = system};
    TFL_TRY(create_block(&block, count));
    TFL_AUTO_MATRIX tfl_matrix *columns = nullptr;
    TFL_TRY(tfl_select_rows(x, true, first, count, &columns));
    TFL_TRY(tfl_copy_and_wait(system->queue, TFL_NO_TRANS, columns, block.y));
    TFL_TRY(load_rhs(&block, b, first));
    double y_norms[BLOCK_SIZE];
    for (int64_t j = 0; j < count; j++)
        y_norms[j] = 1;
    const struct tfl_scaling *unknowns = tfl_get_unknown_scaling(system);
    TFL_TRY(normalize_block(&block, tfl_get_equation_scaling(system)->scales,
                            unknowns->reciprocal_scales, y_norms));
    double previous_error = INFINITY;
    for (*steps = 1;; ++*steps) {
        TFL_TRY(correct_block(&block, error));
        if (*error <= TOLERANCE)
            break;
        /* Normalization may double the error from one step to the next. */
        if (*steps % 4 == 0 && !(*error < previous_error / 2)) {
            *error = INFINITY;
            return TFL_OK;
        }
        previous_error = *steps % 4 == 0 ? *error : previous_error;
        TFL_TRY(normalize_block(&block, nullptr, nullptr, y_norms));
    }
    TFL_TRY(tfl_rescale_exactly(system->queue, block.y, unknowns->scales, y_norms));
    return tfl_copy_and_wait(system->queue, TFL_NO_TRANS, block.y, columns);
}

bool tfl_should_refine_blocked(const struct tfl_system *system)
{
    /* Large random matrices are nearly singular in single precision, yet solved to some digits. So
     * there the test takes epsilon, not the larger rounding error that the bound allows for. */
    double error = tfl_is_single(system->type)
                       ? tfl_get_epsilon(system->type)
                       : 2 * tfl_bound_rounding_error(system->type, system->n);
    return system->needs_extra_precision ||
           (system->is_nearly_singular && system->condition_bound * error > 0.5);
}

tfl_status tfl_refine_blocked(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x)
{
    double max_error = 0;
    int max_steps = 0;
    for (int64_t first = 0; first < tfl_matrix_cols(x); first += BLOCK_SIZE) {
        double error = NAN;
        int steps = 0;
        TFL_TRY(refine_block(system, b, x, first, &error, &steps));
        max_error = fmax(max_error, error);
        max_steps = (int)tfl_max(max_steps, steps);
    }
    system->report.refinement_steps += max_steps;
    /* Relative to the norms of A and Y, only the low parts' products have rounding errors. */
    double low_norm = tfl_is_single(system->type) ? 2 : (double)(system->n + 4) * SPLIT_UNIT;
    double noise = system->condition_bound * low_norm * tfl_bound_rounding_error(TFL_D, system->n);
    system->refined_error = 2 * max_error * tfl_bound_condition(1, system->contraction) + noise +
                            tfl_get_epsilon(system->type);
    return TFL_OK;
}
