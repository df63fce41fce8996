#include "algorithms/checked/random.h"

#include "algorithms/checked/tiled_pass.h"
#include "runtime/base/error.h"
#include "runtime/base/fp_exceptions.h"

static void generate_chunk(const struct tfl_element_iterator *iterator, uint64_t stream,
                           double *values)
{
    for (int i = 0; i < iterator->count; i++)
        values[i] = tfl_random_real(stream, tfl_get_lane_row(iterator, i));
}

static void generate_segment(const struct tfl_pass *pass, struct tfl_column_summary *)
{
    struct tfl_element_iterator *iterator = pass->iterator;
    uint64_t columns = tfl_random_bits(*(uint64_t *)pass->context, 0);
    uint64_t re_stream = tfl_random_bits(columns, 2 * (uint64_t)iterator->global_col);
    uint64_t im_stream = tfl_random_bits(columns, 2 * (uint64_t)iterator->global_col + 1);
    while (tfl_advance_chunk(iterator)) {
        generate_chunk(iterator, re_stream, iterator->re);
        if (tfl_is_complex(iterator->array.local.type))
            generate_chunk(iterator, im_stream, iterator->im);
        tfl_write_chunk(iterator);
    }
}

tfl_status tfl_matrix_fill_random(tfl_queue *queue, tfl_matrix *matrix, uint64_t seed)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (!queue || !matrix)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s: %s is NULL", __func__, queue ? "matrix" : "queue");
    struct tfl_element_iterator iterator = tfl_iterate_elements(matrix, TFL_PART_ALL);
    return tfl_run_pass(queue, &(struct tfl_pass){&iterator, .is_writing = true,
                                                  .visit = generate_segment, .context = &seed});
}

static void generate_definite_segment(const struct tfl_pass *pass, struct tfl_column_summary *)
{
    struct tfl_element_iterator *iterator = pass->iterator;
    uint64_t stream = tfl_random_bits(*(uint64_t *)pass->context, 1);
    while (tfl_advance_chunk(iterator)) {
        for (int i = 0; i < iterator->count; i++) {
            int64_t row = tfl_get_lane_row(iterator, i), col = iterator->global_col;
            int64_t max_index = tfl_max(row, col);
            int64_t pair = max_index * (max_index + 1) + 2 * tfl_min(row, col);
            iterator->re[i] = row == col ? 1.5 * (double)iterator->array.rows.length
                                         : tfl_random_real(stream, pair);
            iterator->im[i] = ((row > col) - (row < col)) * tfl_random_real(stream, pair + 1);
        }
        tfl_write_chunk(iterator);
    }
}

tfl_status tfl_fill_random_definite(tfl_queue *queue, tfl_matrix *matrix, uint64_t seed)
{
    struct tfl_element_iterator iterator = tfl_iterate_elements(matrix, TFL_PART_ALL);
    return tfl_run_pass(queue,
                        &(struct tfl_pass){&iterator, .is_writing = true,
                                           .visit = generate_definite_segment, .context = &seed});
}
