#include "dist/io/underflow.h"

#include "dist/comm/collective.h"
#include "dist/io/element.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/error.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

void tfl_underflow_reset(struct tfl_underflow *underflow, int64_t rows, int64_t cols)
{
    free(underflow->losses);
    *underflow = (struct tfl_underflow){rows, cols, nullptr, PTHREAD_MUTEX_INITIALIZER};
}

/* Allocates a zero for each row and column, unless `*maxima` exists. */
static tfl_status allocate_maxima(const struct tfl_underflow *underflow, double **maxima)
{
    if (!*maxima)
        *maxima = calloc((size_t)(underflow->rows + underflow->cols), sizeof **maxima);
    return *maxima ? TFL_OK : TFL_FAIL(TFL_NO_MEMORY, "no memory to check for underflow");
}

static void update_maxima(const struct tfl_underflow *underflow, double *maxima, int64_t row,
                          int64_t col, double size)
{
    maxima[row] = fmax(maxima[row], size);
    maxima[underflow->rows + col] = fmax(maxima[underflow->rows + col], size);
}

tfl_status tfl_underflow_record(struct tfl_underflow *underflow, int64_t row, int64_t col,
                                double loss)
{
    pthread_mutex_lock(&underflow->mutex);
    tfl_status status = allocate_maxima(underflow, &underflow->losses);
    if (status == TFL_OK)
        update_maxima(underflow, underflow->losses, row, col, loss);
    pthread_mutex_unlock(&underflow->mutex);
    return status;
}

static int64_t get_global_index(const struct tfl_axis *axis, int64_t local)
{
    return axis->proc_count == 1 ? local : tfl_axis_global(axis, axis->my_coord, local);
}

static void find_largest(const struct tfl_underflow *underflow, const struct tfl_array *array,
                         double *largest)
{
    for (int64_t j = 0; j < array->local.cols; j++) {
        int64_t col = get_global_index(&array->cols, j);
        for (int64_t i = 0; i < array->local.rows; i++) {
            tfl_scalar value = tfl_element_get(&array->local, i, j);
            update_maxima(underflow, largest, get_global_index(&array->rows, i), col,
                          fmax(fabs(value.re), fabs(value.im)));
        }
    }
}

/* A vector is checked as a whole: its single entries do not count as rows or columns. */
static tfl_status check_losses(const struct tfl_underflow *underflow, const double *largest,
                               bool is_single)
{
    int64_t rows = underflow->rows, cols = underflow->cols;
    int64_t end = rows == 1 && cols > 1 ? rows : rows + cols;
    for (int64_t i = cols == 1 ? rows : 0; i < end; i++)
        if (underflow->losses[i] / (is_single ? FLT_EPSILON : DBL_EPSILON) > largest[i])
            return TFL_FAIL(TFL_BAD_FILE,
                            "%s %lld underflows %s precision, as none of its entries reaches "
                            "%.2g: %sscale it",
                            i < rows ? "row" : "column", (long long)(i < rows ? i : i - rows) + 1,
                            is_single ? "single" : "double", is_single ? FLT_MIN : DBL_MIN,
                            is_single ? "use precision d or z, or " : "");
    return TFL_OK;
}

tfl_status tfl_underflow_check(struct tfl_underflow *underflow, const struct tfl_grid *grid,
                               const struct tfl_array *array)
{
    double has_losses = underflow->losses != nullptr;
    tfl_allreduce_max(grid, &has_losses, 1);
    if (has_losses == 0)
        return TFL_OK;
    TFL_AUTO_FREE double *largest = nullptr;
    TFL_TRY(tfl_allreduce_status(grid, allocate_maxima(underflow, &underflow->losses)));
    TFL_TRY(tfl_allreduce_status(grid, allocate_maxima(underflow, &largest)));
    find_largest(underflow, array, largest);
    tfl_allreduce_max(grid, largest, underflow->rows + underflow->cols);
    tfl_allreduce_max(grid, underflow->losses, underflow->rows + underflow->cols);
    return check_losses(underflow, largest, tfl_is_single(array->local.type));
}
