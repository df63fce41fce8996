#include "algorithms/checked/replicated.h"

#include "algorithms/checked/tiled_pass.h"
#include "dist/comm/collective.h"
#include "runtime/base/error.h"

#include <math.h>
#include <string.h>

static void copy_vector(tfl_matrix *matrix, tfl_op op, int64_t index, const double *source,
                        double *destination)
{
    (void)tfl_matrix_data(matrix);
    struct tfl_array column =
        tfl_array_cols(tfl_array_op(tfl_matrix_array(matrix), op), tfl_span(index, index + 1));
    int parts = tfl_count_parts(matrix);
    for (int64_t i = 0; column.local.cols > 0 && i < column.local.rows; i++) {
        double *element = (double *)tfl_view_at(&column.local, i, 0);
        int64_t offset = parts * tfl_get_global_index(&column.rows, i);
        for (int part = 0; part < parts; part++)
            if (source)
                element[part] = source[offset + part];
            else if (destination)
                destination[offset + part] = element[part];
    }
}

static int64_t clear_result(const tfl_matrix *matrix, tfl_op op, double *vector)
{
    int64_t length =
        tfl_count_parts(matrix) * tfl_array_op(tfl_matrix_array(matrix), op).rows.length;
    memset(vector, 0, (size_t)length * sizeof *vector);
    return length;
}

void tfl_gather_vector(tfl_matrix *matrix, tfl_op op, int64_t index, double *vector)
{
    int64_t length = clear_result(matrix, op, vector);
    copy_vector(matrix, op, index, nullptr, vector);
    tfl_allreduce_sum(tfl_matrix_grid(matrix), vector, length);
}

void tfl_scatter_vector(tfl_matrix *matrix, int64_t index, const double *vector)
{
    copy_vector(matrix, TFL_NO_TRANS, index, vector, nullptr);
}

struct product {
    bool takes_magnitudes, is_adjoint;
    const double *x;
    double *y;
};

static inline void add_term(struct product product, double a, int64_t x_index, int64_t y_index)
{
    double term = a * product.x[x_index];
    product.y[y_index] += product.takes_magnitudes ? fabs(term) : term;
}

static void multiply_segment(const struct tfl_pass *pass, struct tfl_column_summary *)
{
    const struct product product = *(const struct product *)pass->context;
    struct tfl_element_iterator *iterator = pass->iterator;
    int64_t parts = tfl_is_complex(iterator->array.local.type) ? 2 : 1;
    int64_t col = parts * iterator->global_col;
    while (tfl_read_chunk(iterator)) {
        for (int i = 0; i < iterator->count; i++) {
            int64_t row = parts * tfl_get_lane_row(iterator, i);
            int64_t from = product.is_adjoint ? row : col, to = product.is_adjoint ? col : row;
            add_term(product, iterator->re[i], from, to);
            if (parts == 1)
                continue;
            double imaginary = product.is_adjoint ? -iterator->im[i] : iterator->im[i];
            add_term(product, -imaginary, from + 1, to);
            add_term(product, iterator->re[i], from + 1, to + 1);
            add_term(product, imaginary, from, to + 1);
        }
    }
}

static tfl_status run_product(tfl_queue *queue, tfl_matrix *a, tfl_op op, struct product product)
{
    int64_t length = clear_result(a, op, product.y);
    product.is_adjoint = op != TFL_NO_TRANS;
    struct tfl_element_iterator iterator = tfl_iterate_elements(a, TFL_PART_ALL);
    TFL_TRY(tfl_run_pass(
        queue, &(struct tfl_pass){
                   &iterator, .constraint = product.is_adjoint ? TFL_WHOLE_COLUMNS : TFL_WHOLE_ROWS,
                   .visit = multiply_segment, .context = &product}));
    tfl_allreduce_sum(tfl_matrix_grid(a), product.y, length);
    return TFL_OK;
}

tfl_status tfl_multiply_vector(tfl_queue *queue, tfl_matrix *a, tfl_op op, const double *x,
                               double *y)
{
    return run_product(queue, a, op, (struct product){.x = x, .y = y});
}

tfl_status tfl_multiply_magnitudes(tfl_queue *queue, tfl_matrix *a, tfl_op op, const double *x,
                                   double *y)
{
    return run_product(queue, a, op, (struct product){.takes_magnitudes = true, .x = x, .y = y});
}
