/* tileflow: dense linear algebra as task graphs. docs/api.md is the guide to this header. */
#ifndef TILEFLOW_H
#define TILEFLOW_H

#include "tileflow_types.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TFL_API __attribute__((visibility("default")))

/* ---- Status ---- */

/* tileflow's own code may not ignore a status. */
#ifdef TFL_INTERNAL_BUILD
#define TFL_NODISCARD [[nodiscard]]
#else
#define TFL_NODISCARD
#endif

typedef enum TFL_NODISCARD {
    TFL_OK = 0,
    TFL_SINGULAR,     /* exactly or to working precision; for Cholesky, not positive definite */
    TFL_CHECK_FAILED, /* the result did not pass its residual check */
    TFL_BAD_ARGUMENT, /* shapes, types or options that do not fit */
    TFL_BAD_FILE,     /* an input file is missing or malformed */
    TFL_NO_MEMORY,
    TFL_IO_ERROR,
    TFL_RUNTIME_ERROR, /* StarPU or MPI failed */
    TFL_STOPPED        /* on request, with a checkpoint to resume from */
} tfl_status;

/* A fixed phrase for the status. */
TFL_API const char *tfl_status_text(tfl_status status);
/* The cause of the last failure that a call returned to this thread. */
TFL_API const char *tfl_last_error(void);
TFL_API const char *tfl_version(void);

/* ---- Queues ---- */

/* Options, and the status of the work queued under them. One thread uses a queue at a time. */
typedef struct tfl_queue tfl_queue;

TFL_API tfl_status tfl_queue_create(tfl_queue **queue);
/* Waits for the queue's work first, and writes a trace that is due. Accepts NULL. */
TFL_API void tfl_queue_free(tfl_queue *queue);
/* Sets an option by its command-line name, as in tfl_queue_set(queue, "tile", "256"). */
TFL_API tfl_status tfl_queue_set(tfl_queue *queue, const char *option, const char *value);
/* Sets options from a line such as "--tile 256 --workers=2". */
TFL_API tfl_status tfl_queue_configure(tfl_queue *queue, const char *line);
/* Finishes all queued work. Returns its first failure, and clears it. */
TFL_API tfl_status tfl_wait(tfl_queue *queue);
/* Finishes all queued work, and writes what has run since the "trace" option was set, or since the
 * last such call, to that option's file. Across ranks it is collective. */
TFL_API tfl_status tfl_write_trace(tfl_queue *queue);

/* What has run on a queue since it was created or last reset. */
typedef struct {
    int64_t tasks; /* tasks that StarPU ran; 0 if everything ran inline */
    int workers;   /* the most workers that a call used */
    /* Of this rank's task graphs. */
    double elapsed_seconds;  /* inside calls that submit or wait for them */
    double overhead_seconds; /* of that, what the mean worker spent communicating or idle */
    int64_t messages, bytes; /* sent */
} tfl_stats;

TFL_API void tfl_queue_stats(const tfl_queue *queue, tfl_stats *stats);
TFL_API void tfl_queue_reset_stats(tfl_queue *queue);
/* The kernel set in use: "avx512", "avx2" or "baseline". */
TFL_API const char *tfl_queue_kernels(const tfl_queue *queue);
/* The path of the tuned profile in use, or "none", or "ignoring the profile ..." and the reason. */
TFL_API const char *tfl_queue_profile(tfl_queue *queue);

/* ---- Matrices ---- */

typedef struct tfl_matrix tfl_matrix;

/* A new matrix of zeros. */
TFL_API tfl_status tfl_matrix_create(tfl_queue *queue, tfl_type type, int64_t rows, int64_t cols,
                                     tfl_matrix **matrix);
/* A column-major array of the caller's, used where it lies. Calls that reach the same memory
 * through two handles are ordered. Within one call, a result may not overlap an input. */
TFL_API tfl_status tfl_matrix_wrap(tfl_queue *queue, tfl_type type, int64_t rows, int64_t cols,
                                   void *data, int64_t ld, tfl_matrix **matrix);
/* A handle on `rows` x `cols` elements of another matrix, from element (row, col). Calls on the two
 * are ordered. Free it before the whole. */
TFL_API tfl_status tfl_matrix_part(tfl_matrix *whole, int64_t row, int64_t col, int64_t rows,
                                   int64_t cols, tfl_matrix **part);
/* Waits for work that uses the matrix. A wrapped array stays the caller's. Accepts NULL. */
TFL_API void tfl_matrix_free(tfl_matrix *matrix);

TFL_API tfl_type tfl_matrix_type(const tfl_matrix *matrix);
TFL_API int64_t tfl_matrix_rows(const tfl_matrix *matrix);
TFL_API int64_t tfl_matrix_cols(const tfl_matrix *matrix);
/* The column-major array and its leading dimension. Waits for work that uses the matrix. */
TFL_API void *tfl_matrix_data(tfl_matrix *matrix);
TFL_API int64_t tfl_matrix_ld(const tfl_matrix *matrix);

/* The row swaps of an LU factorization: step i swaps rows i and tfl_pivots_get(i), from 0. */
typedef struct tfl_pivots tfl_pivots;

/* `count` is the smaller dimension of the matrix. No row is swapped at first. */
TFL_API tfl_status tfl_pivots_create(int64_t count, tfl_pivots **pivots);
TFL_API void tfl_pivots_free(tfl_pivots *pivots);
TFL_API int64_t tfl_pivots_count(const tfl_pivots *pivots);
/* These three wait for work that uses the pivots. Reading outside the count gives -1. */
TFL_API int64_t tfl_pivots_get(tfl_pivots *pivots, int64_t step);
TFL_API tfl_status tfl_pivots_set(tfl_pivots *pivots, int64_t step, int64_t row);
/* The first step whose pivot was exactly zero, or -1. */
TFL_API int64_t tfl_pivots_first_zero(tfl_pivots *pivots);

/* ---- Queued operations ----
 * Each checks its arguments, queues its task graph, and may return before that has run.
 * tfl_wait finishes the work and gives its status. */

/* B = op(A). The distributions may differ, and so may the types, except from complex to real. */
TFL_API tfl_status tfl_copy(tfl_queue *queue, tfl_op op, tfl_matrix *a, tfl_matrix *b);

/* C = alpha op(A) op(B) + beta C. With beta = 0, C is not read. */
TFL_API tfl_status tfl_gemm(tfl_queue *queue, tfl_op op_a, tfl_op op_b, tfl_scalar alpha,
                            tfl_matrix *a, tfl_matrix *b, tfl_scalar beta, tfl_matrix *c);

/* Overwrites B with the X of op(A) X = alpha B (left) or X op(A) = alpha B (right).
 * As in the BLAS, a zero on the diagonal is not looked for, and gives Inf or NaN. */
TFL_API tfl_status tfl_trsm(tfl_queue *queue, tfl_side side, tfl_triangle triangle, tfl_op op,
                            tfl_diagonal diagonal, tfl_scalar alpha, tfl_matrix *a, tfl_matrix *b);

/* Overwrites A, of any shape, with the L and U of P A = L U. A zero pivot is recorded in
 * `pivots`, and the factorization completes. */
TFL_API tfl_status tfl_lu(tfl_queue *queue, tfl_matrix *a, tfl_pivots *pivots);

/* Overwrites B with the X of op(A) X = B, from A's factors. After a zero pivot B stays as it
 * was, and tfl_wait returns TFL_SINGULAR. */
TFL_API tfl_status tfl_lu_solve(tfl_queue *queue, tfl_op op, tfl_matrix *lu, tfl_pivots *pivots,
                                tfl_matrix *b);

/* The inverse from A's factors; `x` may be `lu`. The side is where A stands in the equation that
 * is solved, and so which residual is small: A X = I (left) or X A = I (right). After a zero
 * pivot X stays as it was, and tfl_wait returns TFL_SINGULAR. */
TFL_API tfl_status tfl_lu_inverse(tfl_queue *queue, tfl_side side, tfl_matrix *lu,
                                  tfl_pivots *pivots, tfl_matrix *x);

/* Overwrites one triangle of a symmetric or Hermitian A with the L of A = L L^H (lower) or the U of
 * A = U^H U (upper). The other triangle and the diagonal's imaginary parts are ignored. If A is not
 * positive definite the work stops there, and tfl_wait returns TFL_SINGULAR. */
TFL_API tfl_status tfl_cholesky(tfl_queue *queue, tfl_triangle triangle, tfl_matrix *a);
/* tfl_wait, which also gives the column, from 0, whose pivot stopped tfl_cholesky; or -1. */
TFL_API tfl_status tfl_cholesky_wait(tfl_queue *queue, int64_t *column);
/* Overwrites B with the X of A X = B, from A's factor in that triangle. If it is queued behind a
 * factorization that fails, B is spoilt. */
TFL_API tfl_status tfl_cholesky_solve(tfl_queue *queue, tfl_triangle triangle, tfl_matrix *factor,
                                      tfl_matrix *b);

/* ---- Matrix-vector products ----
 * Queued, like the operations above. A vector is an n x 1 or 1 x n matrix in any distribution.
 * With beta = 0 a result is not read. docs/gemv.md has the details. */

/* y = alpha op(A) x + beta y. */
TFL_API tfl_status tfl_gemv(tfl_queue *queue, tfl_op op, tfl_scalar alpha, tfl_matrix *a,
                            tfl_matrix *x, tfl_scalar beta, tfl_matrix *y);

/* A matrix that is set up for repeated products. Free it before its queue and its matrix. */
typedef struct tfl_gemv_plan tfl_gemv_plan;

/* This rank's rows in compressed sparse row form. Rank r has rows row_offsets[r] to
 * row_offsets[r + 1] - 1; one process may give NULL. Its row i has the entries starts[i] to
 * starts[i + 1] - 1, in any order. Columns are global, from 0, and repeated ones add up. */
typedef struct {
    tfl_type type;
    int64_t rows, cols; /* global */
    const int64_t *row_offsets, *starts, *columns;
    const void *values;
} tfl_csr;

/* A is used where it lies, so its values may change between products. */
TFL_API tfl_status tfl_gemv_plan_dense(tfl_queue *queue, tfl_matrix *a, tfl_gemv_plan **plan);
/* A has `cols` columns, and A(i, i - below + d) is diagonals(i, d). Each rank owns a run of whole
 * rows of `diagonals`, which is used where it lies. Places outside A are not read.
 * `col_offsets` says which part of x each rank owns in A x. NULL means the rows' offsets for a
 * square A, and else even parts. */
TFL_API tfl_status tfl_gemv_plan_banded(tfl_queue *queue, tfl_matrix *diagonals, int64_t cols,
                                        int64_t below, const int64_t *col_offsets,
                                        tfl_gemv_plan **plan);
/* The plan keeps a copy of A. */
TFL_API tfl_status tfl_gemv_plan_csr(tfl_queue *queue, const tfl_csr *a, const int64_t *col_offsets,
                                     tfl_gemv_plan **plan);
/* Waits for work that uses the plan. Accepts NULL. */
TFL_API void tfl_gemv_plan_free(tfl_gemv_plan *plan);

/* y = alpha op(A) x + beta y. */
TFL_API tfl_status tfl_gemv_planned(tfl_gemv_plan *plan, tfl_op op, tfl_scalar alpha, tfl_matrix *x,
                                    tfl_scalar beta, tfl_matrix *y);
/* y = alpha A x + beta y and w = alpha op(A) z + beta w, in one pass over A. `op` is TFL_TRANS or
 * TFL_CONJ_TRANS. */
TFL_API tfl_status tfl_gemv_both(tfl_gemv_plan *plan, tfl_op op, tfl_scalar alpha, tfl_matrix *x,
                                 tfl_matrix *z, tfl_scalar beta, tfl_matrix *y, tfl_matrix *w);

/* ---- QR by Givens rotations ----
 * Queued, like the operations above. docs/qr.md has the method. */

/* A = Q R, for an A of any shape. */
typedef struct tfl_qr tfl_qr;

/* Overwrites A with R and with a number for each rotation. A must outlive the handle, unchanged. */
TFL_API tfl_status tfl_qr_factor(tfl_queue *queue, tfl_matrix *a, tfl_qr **qr);
/* Accepts NULL. */
TFL_API void tfl_qr_free(tfl_qr *qr);
/* B = op(Q) B, without forming Q. For complex types `op` cannot be TFL_TRANS. */
TFL_API tfl_status tfl_qr_apply(tfl_queue *queue, tfl_op op, tfl_qr *qr, tfl_matrix *b);
/* The first columns of Q, as many as `q` has: min(m, n) for the thin Q, and m for the full one. */
TFL_API tfl_status tfl_qr_form_q(tfl_queue *queue, tfl_qr *qr, tfl_matrix *q);
/* R, with zeros below its diagonal. `r` has n columns, and from min(m, n) to m rows. */
TFL_API tfl_status tfl_qr_form_r(tfl_queue *queue, tfl_qr *qr, tfl_matrix *r);
/* Updates R for new rows of A, in O(n^2) work each, and spoils `rows`. R may have more columns than
 * rows: with Q^H B there, and B's new rows in the same columns of `rows`, that is updated too. */
TFL_API tfl_status tfl_qr_add_rows(tfl_queue *queue, tfl_matrix *r, tfl_matrix *rows);

/* As LAPACK's ?gels: the least-squares solution of op(A) X = B, or the one of least norm if there
 * are more unknowns than equations. B has max(m, n) rows: the right-hand sides are its first ones,
 * and so is X afterwards; any below X have the residual's norm. A's first square is left with R on
 * and above its diagonal, or with R^H on and below it if A is wide. An exact zero on that diagonal
 * makes tfl_wait return TFL_SINGULAR. */
TFL_API tfl_status tfl_qr_solve(tfl_queue *queue, tfl_op op, tfl_matrix *a, tfl_matrix *b);

/* ---- Generated matrices ---- */

/* Queues the filling of a matrix with one value, and of its diagonal with another. */
TFL_API tfl_status tfl_matrix_fill(tfl_queue *queue, tfl_matrix *matrix, tfl_scalar off_diagonal,
                                   tfl_scalar diagonal);
/* Real and imaginary parts uniform in [-1, 1]. An entry depends on its position and the seed
 * alone: not on the matrix's size or distribution, and on its precision only through rounding.
 * The matrix is filled on return. The call may wait as tfl_wait does, and return its failure. */
TFL_API tfl_status tfl_matrix_fill_random(tfl_queue *queue, tfl_matrix *matrix, uint64_t seed);

/* ---- Checked drivers ----
 * Each finishes its work, and gives an answer that has passed a check or refuses:
 *   TFL_BAD_ARGUMENT  shapes or types do not fit, or an entry is NaN or Inf
 *   TFL_SINGULAR      after scaling, A is singular to working precision
 *   TFL_CHECK_FAILED  the residual stayed too large, or X may have no correct digit
 * A is square, except in tfl_lstsq. A and B are left alone, so X is a matrix of its own; after a
 * refusal it holds no answer. `report` may be NULL. docs/accuracy.md has the methods and the
 * thresholds. */

/* The factors that gave an answer. Mixed ones are in single precision, for a system in double. */
typedef enum {
    TFL_BY_LU,
    TFL_BY_MIXED_LU,
    TFL_BY_QR,
    TFL_BY_CHOLESKY,
    TFL_BY_MIXED_CHOLESKY,
    TFL_BY_MIXED_QR
} tfl_method;

/* After a refusal, a figure that was not reached is NaN. */
typedef struct {
    double backward_error;       /* normwise, of the worst column */
    double reciprocal_condition; /* of the scaled op(A), estimated */
    int refinement_steps;
    int scaled;           /* 1 if rows or columns were scaled */
    double residual_norm; /* tfl_lstsq only: the largest 2-norm of a column of B - op(A) X */
    /* On max |x - exact| / max |x| in each column of X. 1 or more only if `forced`. */
    double forward_error_bound;
    tfl_method method;
    int mixed_failed; /* 1 if factors in single were tried, and given up */
    int forced;       /* 1 if only the "force" option kept this from being refused */
} tfl_report;

/* The X of op(A) X = B. Setting the "mixed" option to "never" keeps it all in A's precision. */
TFL_API tfl_status tfl_solve(tfl_queue *queue, tfl_op op, tfl_matrix *a, tfl_matrix *b,
                             tfl_matrix *x, tfl_report *report);
/* The first half of LAPACK's dsgesv, with no scaling and no look at the condition: factors A into
 * `single`, which has its distribution in TFL_S or TFL_C, and refines the X of A X = B. `steps` is
 * LAPACK's ITER: if it is negative, X is no answer and A needs factors in double. */
TFL_API tfl_status tfl_lu_solve_mixed(tfl_queue *queue, tfl_matrix *a, tfl_matrix *single,
                                      tfl_pivots *pivots, tfl_matrix *b, tfl_matrix *x, int *steps);
/* The X of A X = I. */
TFL_API tfl_status tfl_inverse(tfl_queue *queue, tfl_matrix *a, tfl_matrix *x, tfl_report *report);

/* These two are for a whole A that is symmetric or Hermitian, else TFL_BAD_ARGUMENT names an entry,
 * and positive definite, else TFL_SINGULAR names a column. The first is tfl_solve by Cholesky. The
 * second gives the L of A = L L^H or the U of A = U^H U, with zeros in its other triangle. */
TFL_API tfl_status tfl_solve_spd(tfl_queue *queue, tfl_op op, tfl_matrix *a, tfl_matrix *b,
                                 tfl_matrix *x, tfl_report *report);
TFL_API tfl_status tfl_factor_spd(tfl_queue *queue, tfl_triangle triangle, tfl_matrix *a,
                                  tfl_matrix *factor, tfl_report *report);

/* The X that makes B - op(A) X least, or with more unknowns than equations the least X that solves
 * them. An A without full rank gives TFL_SINGULAR, and the message names a dependent line. */
TFL_API tfl_status tfl_lstsq(tfl_queue *queue, tfl_op op, tfl_matrix *a, tfl_matrix *b,
                             tfl_matrix *x, tfl_report *report);

/* P (R A C) = L U. To solve in a later run, save these three and A, and read them back. */
typedef struct {
    tfl_matrix *lu;
    tfl_pivots *pivots;
    tfl_matrix *scales; /* n x 2, TFL_D: the diagonals of R and C, which are powers of two */
} tfl_factors;

/* Creates the three members. After a refusal they are NULL. */
TFL_API tfl_status tfl_factor(tfl_queue *queue, tfl_matrix *a, tfl_factors *factors,
                              tfl_report *report);
/* tfl_solve without the factorization. It takes nothing on trust: factors that are not those of
 * A give TFL_CHECK_FAILED. */
TFL_API tfl_status tfl_solve_factored(tfl_queue *queue, tfl_op op, tfl_matrix *a,
                                      const tfl_factors *factors, tfl_matrix *b, tfl_matrix *x,
                                      tfl_report *report);
/* Frees the members, and sets them to NULL. */
TFL_API void tfl_factors_free(tfl_factors *factors);

/* A square A and its factors, verified once for many checked solves. A solver has its own copies of
 * both: the caller may change or free its matrices, and solves are still with the A of the
 * creation. It may outlive the queue. Only one call at a time may use it. */
typedef struct tfl_solver tfl_solver;

/* Factors A by LU; or, unless `factors` is NULL, takes those of tfl_factor and checks that they are
 * A's. It refuses what tfl_solve does, and then gives NULL. */
TFL_API tfl_status tfl_solver_create(tfl_queue *queue, tfl_matrix *a, const tfl_factors *factors,
                                     tfl_solver **solver, tfl_report *report);
/* The same by Cholesky, for an A that tfl_solve_spd accepts. */
TFL_API tfl_status tfl_solver_create_spd(tfl_queue *queue, tfl_matrix *a, tfl_solver **solver,
                                         tfl_report *report);
/* The X of op(A) X = B, checked and bounded as in tfl_solve. A refusal leaves the solver usable. */
TFL_API tfl_status tfl_solver_solve(tfl_queue *queue, tfl_op op, tfl_solver *solver, tfl_matrix *b,
                                    tfl_matrix *x, tfl_report *report);
/* Accepts NULL. */
TFL_API void tfl_solver_free(tfl_solver *solver);

/* ---- Checkpoints ----
 * docs/checkpoints.md is the guide. Across ranks, opening and closing are collective. */

/* From now on LU, its inverse and Cholesky, also inside the checked drivers, save their state in
 * `folder` every `interval` seconds and at their end, and resume from what it holds. The queue
 * adopts the sizes and kernels of the run that saved it. A damaged or foreign checkpoint gives
 * TFL_BAD_FILE, here or in the operation, whose output may then be overwritten. */
TFL_API tfl_status tfl_checkpoint_open(tfl_queue *queue, const char *folder, double interval);
/* Makes the work save and give TFL_STOPPED. One rank's request is enough. Safe in a signal
 * handler, and on any thread. */
TFL_API void tfl_checkpoint_ask_stop(tfl_queue *queue);
/* With `remove`, deletes the files that this run saved or resumed from. */
TFL_API void tfl_checkpoint_close(tfl_queue *queue, int remove);

typedef struct {
    int64_t resumed_step; /* the steps that an earlier run had finished */
    double resumed_flops; /* their work */
    int64_t saves;
    double save_seconds; /* of all saves together */
} tfl_checkpoint_report;

TFL_API void tfl_checkpoint_get_report(const tfl_queue *queue, tfl_checkpoint_report *report);

/* ---- Files ----
 * Matrix Market, NumPy's .npy and delimited text, gzipped or not. docs/files.md has the details. */

/* A new matrix in the file's own precision; text and integers give double. A vector becomes a
 * column. NaN and Inf are read as they stand. */
TFL_API tfl_status tfl_matrix_read(tfl_queue *queue, const char *path, tfl_matrix **matrix);
/* Converts while reading. Refuses complex to real, and a value that overflows `type`. */
TFL_API tfl_status tfl_matrix_read_as(tfl_queue *queue, const char *path, tfl_type type,
                                      tfl_matrix **matrix);
/* What the queue's latest read passed over in delimited text, such as "1 line of title or header,
 * 1 column of row labels"; empty if nothing. It lasts until the next read. */
TFL_API const char *tfl_queue_skipped(const tfl_queue *queue);
/* Calls tfl_wait, then writes the format that the name ends in: .npy, or .mtx, .csv, .tsv or .txt
 * with or without .gz. After a failure an older file of that name is as it was. */
TFL_API tfl_status tfl_matrix_write(tfl_queue *queue, tfl_matrix *matrix, const char *path);

#ifdef __cplusplus
}
#endif

#endif
