/* A random matrix in one of the formats, and random vectors in any distribution. Every rank draws
 * the same numbers, and keeps the whole of each as the reference. */
#ifndef TESTS_GEMV_PROBLEM_H
#define TESTS_GEMV_PROBLEM_H

#include "support/guarded.h"
#include "tileflow_mpi.h"

enum { MOST_RANKS = 6 };

/* Ends all ranks unless the condition holds. */
#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)
void require(bool holds, const char *text, const char *file, int line);
/* The seed that a failure reports. */
void note_seed(uint64_t seed);

/* A matrix on an array of the test's, between guards. */
struct operand {
    tfl_matrix *matrix;
    struct guarded local;
};

/* The caller frees the matrix. */
struct operand operand_create(tfl_queue *queue, const tfl_layout *layout, tfl_type type,
                              struct dense values);
/* The elements of `whole` that this rank has of the matrix. */
struct dense own_share(const tfl_matrix *matrix, struct dense whole);

/* Uneven, and often with empty ranks. In scratch memory. */
const int64_t *random_offsets(struct random *random, int ranks, int64_t length);
tfl_layout random_layout(struct random *random, int ranks, int64_t rows);

enum format { DENSE, BANDED, CSR, FORMATS };

struct problem {
    struct dense a;
    const int64_t *row_offsets, *col_offsets;
    tfl_matrix *stored; /* NULL for CSR */
    tfl_gemv_plan *plan;
};

struct problem problem_create(tfl_queue *queue, struct random *random, enum format format,
                              tfl_type type, int64_t rows, int64_t cols);
void problem_free(struct problem *problem);
/* Plans for the nonzero entries of problem->a. */
void plan_banded(tfl_queue *queue, tfl_type type, int64_t below, int64_t above,
                 struct problem *problem);
void plan_csr(tfl_queue *queue, tfl_type type, struct problem *problem);

#endif
