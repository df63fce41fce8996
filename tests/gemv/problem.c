#include "problem.h"

#include "support/scratch.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t current_seed;

void note_seed(uint64_t seed)
{
    current_seed = seed;
}

void require(bool holds, const char *text, const char *file, int line)
{
    if (holds)
        return;
    (void)fprintf(stderr, "%s:%d: seed %" PRIu64 ": not %s (last error: %s)\n", file, line,
                  current_seed, text, tfl_last_error());
    _Exit(1);
}

struct dense own_share(const tfl_matrix *matrix, struct dense whole)
{
    struct dense share = dense_zeros(tfl_matrix_local_rows(matrix), tfl_matrix_local_cols(matrix));
    for (int64_t col = 0; col < share.cols; col++) {
        for (int64_t row = 0; row < share.rows; row++)
            *dense_at(share, row, col) = *dense_at(whole, tfl_matrix_global_row(matrix, row),
                                                   tfl_matrix_global_col(matrix, col));
    }
    return share;
}

struct operand operand_create(tfl_queue *queue, const tfl_layout *layout, tfl_type type,
                              struct dense values)
{
    tfl_matrix *model = NULL;
    REQUIRE(!tfl_matrix_create_in(queue, layout, type, values.rows, values.cols, &model));
    struct operand made = {.local =
                               guarded_create(type, own_share(model, values), 1 + values.cols % 3)};
    tfl_matrix_free(model);
    REQUIRE(!tfl_matrix_wrap_in(queue, layout, type, values.rows, values.cols, made.local.data,
                                made.local.ld, &made.matrix));
    return made;
}

const int64_t *random_offsets(struct random *random, int ranks, int64_t length)
{
    int64_t *offsets = scratch_allocate((ranks + 1) * (int64_t)sizeof *offsets);
    for (int rank = 1; rank < ranks; rank++) {
        int64_t size = random_index(random, 5) ? random_between(random, 0, 2 * length / ranks) : 0;
        offsets[rank] = offsets[rank - 1] + size < length ? offsets[rank - 1] + size : length;
    }
    offsets[ranks] = length;
    return offsets;
}

tfl_layout random_layout(struct random *random, int ranks, int64_t rows)
{
    if (random_index(random, 3) == 0)
        return (tfl_layout){.row_offsets = random_offsets(random, ranks, rows)};
    tfl_layout layout = {.grid_rows = ranks};
    if (random_index(random, 2))
        layout.grid_rows = (int)random_between(random, 1, ranks);
    while (ranks % layout.grid_rows)
        layout.grid_rows--;
    layout.grid_cols = ranks / layout.grid_rows;
    layout.row_block = random_between(random, 1, 20);
    layout.col_block = random_between(random, 1, 20);
    layout.first_row = (int)random_index(random, layout.grid_rows);
    layout.first_col = (int)random_index(random, layout.grid_cols);
    return layout;
}

void plan_banded(tfl_queue *queue, tfl_type type, int64_t below, int64_t above,
                 struct problem *problem)
{
    struct dense a = problem->a, diagonals = dense_filled(a.rows, below + above + 1, NAN);
    for (int64_t row = 0; row < a.rows; row++) {
        for (int64_t col = 0; col < a.cols; col++) {
            if (col >= row - below && col <= row + above)
                *dense_at(diagonals, row, col - row + below) = *dense_at(a, row, col);
            else
                *dense_at(a, row, col) = 0;
        }
    }
    tfl_layout layout = {.row_offsets = problem->row_offsets};
    problem->stored = operand_create(queue, &layout, type, diagonals).matrix;
    REQUIRE(!tfl_gemv_plan_banded(queue, problem->stored, a.cols, below, problem->col_offsets,
                                  &problem->plan));
}

/* Columns fall, and every third one comes as two halves. */
void plan_csr(tfl_queue *queue, tfl_type type, struct problem *problem)
{
    struct dense a = problem->a;
    int64_t first = problem->row_offsets[tfl_queue_rank(queue)], count = 1;
    int64_t rows = problem->row_offsets[tfl_queue_rank(queue) + 1] - first;
    struct dense values = dense_zeros(2 * rows * a.cols + 1, 1);
    int64_t *starts = scratch_allocate((rows + 1) * (int64_t)sizeof *starts);
    int64_t *columns = scratch_allocate(values.rows * (int64_t)sizeof *columns);
    starts[0] = count;
    for (int64_t row = 0; row < rows; starts[++row] = count) {
        for (int64_t col = a.cols - 1; col >= 0; col--) {
            double complex value = *dense_at(a, first + row, col);
            int pieces = col % 3 ? 1 : 2;
            for (int piece = 0; value != 0 && piece < pieces; piece++) {
                columns[count] = col;
                values.values[count++] = value / pieces;
            }
        }
    }
    tfl_csr csr = {type,
                   a.rows,
                   a.cols,
                   problem->row_offsets,
                   starts,
                   columns,
                   guarded_create(type, values, 0).data};
    REQUIRE(!tfl_gemv_plan_csr(queue, &csr, problem->col_offsets, &problem->plan));
}

struct problem problem_create(tfl_queue *queue, struct random *random, enum format format,
                              tfl_type type, int64_t rows, int64_t cols)
{
    int ranks = tfl_queue_ranks(queue);
    struct problem problem = {.a = dense_random(random, type, rows, cols)};
    problem.row_offsets = random_offsets(random, ranks, rows);
    problem.col_offsets = random_index(random, 3) ? random_offsets(random, ranks, cols) : NULL;
    int64_t reach = random_index(random, 2) ? 4 : 60;
    if (format == DENSE) {
        tfl_layout layout = random_index(random, 2)
                                ? random_layout(random, ranks, rows)
                                : (tfl_layout){.row_offsets = problem.row_offsets};
        problem.stored = operand_create(queue, &layout, type, problem.a).matrix;
        REQUIRE(!tfl_gemv_plan_dense(queue, problem.stored, &problem.plan));
    } else if (format == BANDED) {
        int64_t below = random_index(random, reach);
        plan_banded(queue, type, below, random_index(random, reach), &problem);
    } else {
        for (int64_t i = 0; i < rows * cols; i++)
            problem.a.values[i] *= random_index(random, reach) == 0;
        plan_csr(queue, type, &problem);
    }
    return problem;
}

void problem_free(struct problem *problem)
{
    tfl_gemv_plan_free(problem->plan);
    tfl_matrix_free(problem->stored);
}
