/* A problem's operands, in the form that the library which is timed takes them. */
#ifndef TFL_TOOLS_BENCH_WORKLOAD_H
#define TFL_TOOLS_BENCH_WORKLOAD_H

#include "algorithms/checks.h"
#include "runtime/base/error.h"
#include "tools/bench/lapack.h"
#include "tools/bench/problem.h"
#include "tools/bench/scalapack.h"
#include "tools/cli/session.h"

enum operand : int { OPERAND_A, OPERAND_B, OPERAND_C, OPERAND_D, OPERAND_E, OPERAND_COUNT };

struct workload {
    struct problem problem;
    tfl_queue *queue;
    /* With neither library it runs through the C API. */
    const struct lapack *lapack;
    const struct scalapack *scalapack;
    tfl_type type;
    uint64_t seed;
    tfl_gemv_plan *plan;
    tfl_matrix *matrix[OPERAND_COUNT];
    tfl_pivots *pivots;
    tfl_qr *qr;
    tfl_solver *solver;
    struct tfl_sketch *sketch; /* of the input that the run overwrites */
    /* What a LAPACK caller holds. The matrices wrap these arrays. */
    void *array[OPERAND_COUNT];
    int ld[OPERAND_COUNT];
    int *lapack_pivots;
    void *work;
    int work_length;
    /* What a ScaLAPACK caller holds besides. The matrices own these arrays. */
    void *local[OPERAND_COUNT];
    int descriptor[OPERAND_COUNT][DESCRIPTOR_LENGTH];
    int *integer_work;
    int integer_work_length;
};

/* The arguments that name an operand of `workload` to LAPACK, and to ScaLAPACK. */
#define LAPACK_ARGS(operand) workload->array[operand], &workload->ld[operand]
#define SCALAPACK_ARGS(operand)                                                                    \
    workload->local[operand], &(int){1}, &(int){1}, workload->descriptor[operand]

/* Returns a workload without operands, for the session's queue, precision and seed. */
struct workload create_workload(const struct session *session);
/* Sets up the operands. Of an earlier workload only the queue, library, type and seed remain. */
tfl_status prepare_workload(struct workload *workload, struct problem problem);
void release_workload(struct workload *workload);

#define AUTO_WORKLOAD [[gnu::cleanup(release_workload)]]

/* The first creates an operand with random entries; the second regenerates the same entries. */
tfl_status add_operand(struct workload *workload, enum operand operand, int rows, int cols);
tfl_status generate_operand(struct workload *workload, enum operand operand);
/* Keeps what a check needs of an operand that the run overwrites. */
tfl_status sketch_operand(struct workload *workload, enum operand operand);
/* A square A, and the problem's right-hand sides as B, whose sketch is kept. */
tfl_status add_linear_system(struct workload *workload);
/* A alone, and its sketch: so one matrix is all that a factorization holds. */
tfl_status add_sketched_matrix(struct workload *workload);
/* Checks that an operand solves that system, whose A may have been overwritten. */
tfl_status check_linear_system(struct workload *workload, enum operand x, double *residual);

/* These decode the letter of the form at index `letter`. */
tfl_op get_form_op(const struct workload *workload, int letter);
tfl_triangle get_form_triangle(const struct workload *workload, int letter);

/* What a workspace query leaves in WORK. */
union work_size {
    float single[2];
    double full[2];
};

tfl_status allocate_work_array(struct workload *workload, union work_size size);
/* Fails on all ranks if `memory` is nullptr on any. */
tfl_status check_allocation_on_all_ranks(const struct workload *workload, const void *memory,
                                         const char *purpose);
/* Waits for the queue, and returns `status` or else the queue's. */
tfl_status wait_for_workload(struct workload *workload, tfl_status status);
/* The status for a LAPACK routine's INFO. */
tfl_status check_info(const char *routine, int info);

#endif
