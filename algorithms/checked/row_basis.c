#include "algorithms/checked/row_basis.h"

#include "algorithms/checked/passes.h"
#include "algorithms/checked/replicated.h"
#include "algorithms/checked/tiled_pass.h"
#include "dist/comm/collective.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/error.h"
#include "codelets/kernels/kernels.h"

#include <complex.h>
#include <inttypes.h>

/* Replicated vectors. */
struct elimination {
    double *pivot_row, *multipliers;
    double *maxima; /* each column's largest magnitude */
    int64_t pivot_col;
};

static int64_t find_largest(const double *values, int64_t count)
{
    int64_t index = 0;
    for (int64_t i = 1; i < count; i++)
        if (fabs(values[i]) > fabs(values[index]))
            index = i;
    return index;
}

/* column -= multipliers * factor. Returns the largest part that remains. */
static double update_column(double *restrict column, const double *restrict multipliers,
                            const double *restrict factor, int64_t length, int parts)
{
    double maximum = 0;
    for (int64_t i = 0; parts == 1 && i < length; i++) {
        column[i] = tfl_subtract_or_flush(column[i], multipliers[i] * factor[0]);
        maximum = tfl_select_max(fabs(column[i]), maximum);
    }
    for (int64_t i = 0; parts == 2 && i < 2 * length; i += 2) {
        double re = multipliers[i], im = multipliers[i + 1];
        column[i] = tfl_subtract_or_flush(column[i], re * factor[0] - im * factor[1]);
        column[i + 1] = tfl_subtract_or_flush(column[i + 1], re * factor[1] + im * factor[0]);
        maximum = tfl_select_max(tfl_select_max(fabs(column[i]), fabs(column[i + 1])), maximum);
    }
    return maximum;
}

static void update_segment(const struct tfl_pass *pass, struct tfl_column_summary *summary)
{
    const struct elimination *work = pass->context;
    const struct tfl_element_iterator *iterator = pass->iterator;
    struct tfl_range rows = iterator->remaining_rows;
    int parts = tfl_is_complex(iterator->array.local.type) ? 2 : 1;
    if (iterator->global_col != work->pivot_col)
        summary->maximum =
            update_column((double *)tfl_view_at(&iterator->array.local, rows.begin, iterator->col),
                          work->multipliers + parts * rows.begin,
                          work->pivot_row + parts * iterator->global_col, tfl_length(rows), parts);
}

static void store_maximum(void *context, int64_t col, const struct tfl_column_summary *summary)
{
    ((struct elimination *)context)->maxima[col] = summary->maximum;
}

/* Divides column `col`, which is in `multipliers`, by the pivot, and subtracts it times the pivot
 * row from the other columns. */
static tfl_status eliminate_column(tfl_queue *queue, struct elimination *work, tfl_matrix *matrix,
                                   int64_t col)
{
    struct tfl_array array = tfl_matrix_array(matrix);
    int parts = tfl_count_parts(matrix);
    double *multipliers = work->multipliers;
    const double *pivot = work->pivot_row + parts * col;
    for (int64_t i = 0; parts == 1 && i < array.rows.length; i++)
        multipliers[i] /= pivot[0];
    for (int64_t i = 0; parts == 2 && i < 2 * array.rows.length; i += 2) {
        /* Complex division is inexact even for equal operands. */
        double complex entry = multipliers[i] + multipliers[i + 1] * I;
        double complex divisor = pivot[0] + pivot[1] * I;
        double complex quotient = entry == divisor ? 1 : entry / divisor;
        multipliers[i] = creal(quotient);
        multipliers[i + 1] = cimag(quotient);
    }
    tfl_scatter_vector(matrix, col, multipliers);
    for (int64_t i = 0; array.rows.proc_count > 1 && i < array.local.rows; i++)
        memmove(multipliers + parts * i, multipliers + parts * tfl_get_global_index(&array.rows, i),
                (size_t)parts * sizeof *multipliers);
    memset(work->maxima, 0, (size_t)array.cols.length * sizeof *work->maxima);
    work->pivot_col = col;
    struct tfl_element_iterator iterator = tfl_iterate_elements(matrix, TFL_PART_ALL);
    return tfl_run_pass(queue,
                        &(struct tfl_pass){&iterator, .is_writing = true, .visit = update_segment,
                                           .store = store_maximum, .context = work});
}

static tfl_status eliminate_columns(tfl_queue *queue, struct tfl_row_basis *basis)
{
    tfl_matrix *g = basis->coordinates;
    const struct tfl_grid *grid = tfl_matrix_grid(g);
    int64_t m = tfl_matrix_rows(g), n = tfl_matrix_cols(g);
    int parts = tfl_count_parts(g);
    TFL_AUTO_FREE double *vectors = tfl_vectors_create(grid, 1, parts * (m + n) + 2 * n);
    if (!vectors)
        return TFL_NO_MEMORY;
    struct elimination work = {vectors, vectors + parts * n, .maxima = vectors + parts * (m + n)};
    struct elimination inverse_work = {work.pivot_row, work.multipliers, .maxima = work.maxima + n};
    TFL_TRY(tfl_compute_column_maxima(queue, g, nullptr, 0, work.maxima));
    for (int64_t j = 0; j < n; j++)
        basis->rows[j] = -1;
    basis->min_pivot = INFINITY;
    for (int64_t step = 0; step < n; step++) {
        for (int64_t j = 0; j < n; j++)
            work.maxima[j] = basis->rows[j] < 0 ? work.maxima[j] : 0;
        int64_t col = find_largest(work.maxima, n);
        if (!(work.maxima[col] > 0))
            return TFL_FAIL(TFL_SINGULAR, "A is rank deficient: its rank is %" PRId64, step);
        basis->min_pivot = fmin(basis->min_pivot, work.maxima[col]);
        tfl_gather_vector(g, TFL_NO_TRANS, col, work.multipliers);
        basis->rows[col] = find_largest(work.multipliers, parts * m) / parts;
        tfl_gather_vector(g, TFL_TRANS, basis->rows[col], work.pivot_row);
        TFL_TRY(eliminate_column(queue, &work, g, col));
        tfl_allreduce_max(grid, work.maxima, n);
        tfl_gather_vector(basis->inverse, TFL_NO_TRANS, col, work.multipliers);
        TFL_TRY(eliminate_column(queue, &inverse_work, basis->inverse, col));
    }
    return TFL_OK;
}

tfl_status tfl_factor_row_basis(tfl_queue *queue, tfl_matrix *tall, struct tfl_row_basis *basis)
{
    tfl_type type = tfl_matrix_type(tall);
    int64_t m = tfl_matrix_rows(tall), n = tfl_matrix_cols(tall);
    basis->rows = (int64_t *)tfl_vectors_create(tfl_matrix_grid(tall), 1, n);
    if (!basis->rows)
        return TFL_NO_MEMORY;
    TFL_TRY(tfl_matrix_create(queue, type, m, n, &basis->coordinates));
    TFL_TRY(tfl_matrix_create(queue, type, n, n, &basis->inverse));
    TFL_TRY(tfl_matrix_create(queue, type, n, n, &basis->cholesky));
    TFL_TRY(tfl_matrix_fill(queue, basis->inverse, tfl_real(0), tfl_real(1)));
    tfl_matrix *g = basis->coordinates;
    TFL_TRY(tfl_copy_and_wait(queue, TFL_NO_TRANS, tall, g));
    TFL_TRY(eliminate_columns(queue, basis));
    TFL_TRY(tfl_gemm(queue, TFL_CONJ_TRANS, TFL_NO_TRANS, tfl_real(1), g, g, tfl_real(0),
                     basis->cholesky));
    return tfl_finish_queue(queue, tfl_cholesky(queue, TFL_UPPER, basis->cholesky));
}

void tfl_free_row_basis(struct tfl_row_basis *basis)
{
    tfl_matrix_free(basis->coordinates);
    tfl_matrix_free(basis->inverse);
    tfl_matrix_free(basis->cholesky);
    free(basis->rows);
}
