/* The scaling of Curtis and Reid (J. Inst. Maths Applics 10, 1972). Unlike scaling by sums, it
 * gives the same R A C for every diagonal scaling of A, and no single entry dominates it. */
#include "algorithms/checked/system.h"
#include "algorithms/checked/tiled_pass.h"
#include "dist/comm/collective.h"

struct exponent_fit {
    const struct tfl_system *system;
    double *rows, *cols;   /* the exponent of each row and column */
    double *sums, *counts; /* over the nonzeros of each row or column */
    bool by_rows;
};

static void accumulate_segment(const struct tfl_pass *pass, struct tfl_column_summary *)
{
    const struct exponent_fit *fit = pass->context;
    struct tfl_element_iterator *iterator = pass->iterator;
    while (tfl_read_chunk(iterator)) {
        for (int i = 0; i < iterator->count; i++) {
            double size = tfl_select_max(fabs(iterator->re[i]), fabs(iterator->im[i]));
            if (size == 0)
                continue;
            int64_t row = tfl_get_lane_row(iterator, i), col = iterator->global_col;
            int64_t index = fit->by_rows ? row : col;
            fit->sums[index] += ilogb(size) - (fit->by_rows ? fit->cols[col] : fit->rows[row]);
            fit->counts[index]++;
        }
    }
}

/* Half of a Gauss-Seidel sweep: updates the row or column exponents, and stores the largest change.
 * One task adds up each sum in order, so the scales do not depend on the tiles. */
static tfl_status update_exponents(struct exponent_fit *fit, bool by_rows, double *change)
{
    int64_t n = fit->system->n;
    memset(fit->sums, 0, (size_t)n * sizeof(double));
    memset(fit->counts, 0, (size_t)n * sizeof(double));
    fit->by_rows = by_rows;
    struct tfl_element_iterator iterator = tfl_iterate_elements(fit->system->a, TFL_PART_ALL);
    TFL_TRY(tfl_run_pass(
        fit->system->queue,
        &(struct tfl_pass){&iterator, .constraint = by_rows ? TFL_WHOLE_ROWS : TFL_WHOLE_COLUMNS,
                           .visit = accumulate_segment, .context = fit}));
    tfl_allreduce_sum(fit->system->grid, fit->sums, n);
    tfl_allreduce_sum(fit->system->grid, fit->counts, n);
    double *exponents = by_rows ? fit->rows : fit->cols;
    *change = 0;
    for (int64_t i = 0; i < n; i++) {
        double mean = fit->sums[i] / fmax(fit->counts[i], 1);
        *change = fmax(*change, fabs(mean - exponents[i]));
        exponents[i] = mean;
    }
    return TFL_OK;
}

tfl_status tfl_compute_curtis_reid_scales(struct tfl_system *system)
{
    /* A matrix without zeros converges in one sweep; a sparse one may need many. */
    constexpr int MAX_SWEEPS = 64;
    constexpr double EXPONENT_TOLERANCE = 0.125;
    int64_t stride = tfl_pad_length(system->n);
    TFL_AUTO_FREE double *vectors = tfl_vectors_create(system->grid, 4, system->n);
    if (!vectors)
        return TFL_NO_MEMORY;
    struct exponent_fit fit = {system, vectors, vectors + stride, vectors + 2 * stride,
                               .counts = vectors + 3 * stride};
    double change = INFINITY;
    for (int sweep = 0; sweep < MAX_SWEEPS && change >= EXPONENT_TOLERANCE; sweep++) {
        TFL_TRY(update_exponents(&fit, true, &change));
        TFL_TRY(update_exponents(&fit, false, &change));
    }
    for (int64_t i = 0; i < system->n; i++) {
        system->rows.scales[i] = tfl_compute_scale(exp2(fit.rows[i]));
        system->cols.scales[i] = tfl_compute_scale(exp2(fit.cols[i]));
    }
    return TFL_OK;
}
