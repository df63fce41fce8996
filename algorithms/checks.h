/* Checks of input, and O(n^2) checks of results, which multiply both sides of an equation by one
 * random vector. They use none of the kernels that made the result. Each waits for the work on its
 * matrices, whose shapes must be ones that the operation accepted. Large matrices are
 * read by tasks of `queue`, or of the sketch's queue; if that is nullptr, by the calling thread. */
#ifndef TFL_ALGORITHMS_CHECKS_H
#define TFL_ALGORITHMS_CHECKS_H

#include "tileflow.h"

/* The part of a matrix that an operation reads. */
enum tfl_part {
    TFL_PART_ALL,
    TFL_PART_LOWER,
    TFL_PART_UPPER,
    TFL_PART_UNIT_LOWER, /* with ones in place of the stored diagonal */
    TFL_PART_UNIT_UPPER
};

static inline enum tfl_part tfl_triangle_part(tfl_triangle triangle, tfl_diagonal diagonal)
{
    if (diagonal == TFL_UNIT)
        return triangle == TFL_LOWER ? TFL_PART_UNIT_LOWER : TFL_PART_UNIT_UPPER;
    return triangle == TFL_LOWER ? TFL_PART_LOWER : TFL_PART_UPPER;
}

/* TFL_BAD_ARGUMENT for a NaN or Inf. The message gives `name` and the position, counted from 1. */
tfl_status tfl_check_finite(tfl_queue *queue, tfl_matrix *matrix, enum tfl_part part,
                            const char *name);
/* TFL_SINGULAR for a zero on the diagonal of a triangular matrix, with the same kind of message. */
tfl_status tfl_check_diagonal(tfl_matrix *matrix, const char *name);

/* A matrix times the checks' random vector: all that they need of an input that is overwritten. */
struct tfl_sketch;

tfl_status tfl_sketch_create(tfl_queue *queue, tfl_matrix *matrix, struct tfl_sketch **sketch);
/* Accepts NULL. */
void tfl_sketch_free(struct tfl_sketch *sketch);

static inline void tfl_cleanup_sketch(struct tfl_sketch **sketch)
{
    tfl_sketch_free(*sketch);
}

#define TFL_AUTO_SKETCH [[gnu::cleanup(tfl_cleanup_sketch)]]

/* These give TFL_CHECK_FAILED if the relative residual, which they store, is NaN or more than
 * rounding explains. */

/* C = alpha op(A) op(B). */
tfl_status tfl_check_gemm(tfl_queue *queue, tfl_op op_a, tfl_op op_b, tfl_scalar alpha,
                          tfl_matrix *a, tfl_matrix *b, tfl_matrix *c, double *residual);
/* op(A) X = alpha B (left) or X op(A) = alpha B (right). */
tfl_status tfl_check_trsm(tfl_side side, tfl_triangle triangle, tfl_op op, tfl_diagonal diagonal,
                          tfl_scalar alpha, tfl_matrix *a, const struct tfl_sketch *b,
                          tfl_matrix *x, double *residual);
/* P A = L U, in any shape. */
tfl_status tfl_check_lu(const struct tfl_sketch *a, tfl_matrix *lu, tfl_pivots *pivots,
                        double *residual);
/* A = L L^H (lower) or A = U^H U (upper). */
tfl_status tfl_check_cholesky(const struct tfl_sketch *a, tfl_triangle triangle, tfl_matrix *factor,
                              double *residual);
/* A X = B, for an X that was found with pivoting. */
tfl_status tfl_check_solve(tfl_matrix *a, const struct tfl_sketch *b, tfl_matrix *x,
                           double *residual);
/* product[0] product[1] = I. */
struct tfl_sketch_operand;
tfl_status tfl_check_identity(tfl_queue *queue, const struct tfl_sketch_operand *product,
                              double *residual);
/* A X = I (left) or X A = I (right). */
tfl_status tfl_check_inverse(tfl_queue *queue, tfl_side side, tfl_matrix *a, tfl_matrix *x,
                             double *residual);
/* A = Q R with orthonormal columns in Q, or with a NULL Q, R^H R = A^H A. */
tfl_status tfl_check_qr(tfl_queue *queue, tfl_matrix *a, tfl_matrix *q, tfl_matrix *r,
                        double *residual);
/* C = sign op(A) B, with a rounding error that hardly grows with the length of the sums. */
tfl_status tfl_multiply_pairwise(tfl_queue *queue, double sign, tfl_op op, tfl_matrix *a,
                                 tfl_matrix *b, tfl_matrix *c);

/* Each column of X makes B - op(A) X orthogonal to op(A)'s columns, or zero if op(A) is not tall.
 * This one uses tfl_gemm, and overwrites B with that difference. `op` is not TFL_TRANS. */
tfl_status tfl_check_lstsq(tfl_queue *queue, tfl_op op, tfl_matrix *a, tfl_matrix *b, tfl_matrix *x,
                           double *residual);

#endif
