/* The state of a checked driver for a square system, and the steps that those drivers share. They
 * follow LAPACK's ?gesvx: equilibrate, factor R A C, estimate rcond, solve, refine, bound the
 * error. Every function is collective, and returns one status on all ranks. */
#ifndef TFL_ALGORITHMS_CHECKED_SYSTEM_H
#define TFL_ALGORITHMS_CHECKED_SYSTEM_H

#include "algorithms/checked/condition.h"
#include "algorithms/checked/extended_residual.h"
#include "algorithms/checked/passes.h"
#include "algorithms/checked/precision.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/error.h"

/* The scaling of A's rows (R) or of its columns (C). The vectors are replicated. */
struct tfl_scaling {
    double *scales, *reciprocal_scales;
    double *sums;             /* of the magnitudes in each row or column of R A C */
    double norm, scaled_norm; /* the largest sum, of A and of R A C */
};

/* The current factorization of R A C: LU in either precision, QR, or Cholesky. */
struct tfl_factorization {
    tfl_matrix *factors; /* L and U, or R, or L */
    tfl_pivots *pivots;  /* nullptr except for LU */
    tfl_qr *qr;
    tfl_matrix *rotations;
    bool is_borrowed;    /* the caller owns `factors` and `pivots` */
    double pivot_growth; /* max |L| max |U| over the scaled norm; 0 until it is measured */
};

struct tfl_system {
    const char *caller; /* the entry point, for error messages */
    tfl_queue *queue;
    tfl_op op;
    tfl_matrix *a;
    int64_t n;
    tfl_type type;
    const struct tfl_grid *grid;
    struct tfl_scaling rows, cols;
    double *vectors; /* the allocation of their arrays; nullptr if those are borrowed */
    bool has_scales;
    bool is_definite; /* the caller claims that A is Hermitian and positive definite */
    bool is_reused;   /* for many solves, whose time is then mostly that of refinement */
    struct tfl_factorization factorization;
    /* The next three are results of tfl_check_rcond. */
    double condition_bound;  /* on the condition number of op(R A C); infinite if forced */
    bool is_nearly_singular; /* rcond alone could not decide, but refinement converged */
    double contraction;      /* the factor by which each step of it reduced the error, at worst */
    bool needs_extra_precision; /* in the residuals, since without it X had no useful bound */
    /* From tfl_refine_extended: a bound on the relative error of the scaled X, or infinity. */
    double refined_error;
    tfl_report report;
    tfl_report *report_output; /* gets `report` when the driver returns; may be nullptr */
};

static inline tfl_report tfl_make_empty_report(void)
{
    return (tfl_report){.backward_error = NAN,
                        .reciprocal_condition = NAN,
                        .residual_norm = NAN,
                        .forward_error_bound = NAN};
}

/* Returns the scaling of the rows of op(A). */
static inline const struct tfl_scaling *tfl_get_equation_scaling(const struct tfl_system *system)
{
    return system->op == TFL_NO_TRANS ? &system->rows : &system->cols;
}

/* Returns the scaling of the columns of op(A). */
static inline const struct tfl_scaling *tfl_get_unknown_scaling(const struct tfl_system *system)
{
    return system->op == TFL_NO_TRANS ? &system->cols : &system->rows;
}

/* Returns a bound on the error that underflow causes in a sum of n products. */
static inline double tfl_bound_underflow_error(tfl_type type, int64_t n)
{
    return 2 * (double)n * tfl_get_min_subnormal(type);
}

/* Returns a bound on the error in any unknown that errors of this size in the scaled B cause. */
static inline long double tfl_bound_unknown_error(const struct tfl_system *system,
                                                  long double error)
{
    return error * system->condition_bound / tfl_get_equation_scaling(system)->scaled_norm *
           tfl_find_max(tfl_get_unknown_scaling(system)->scales, system->n);
}

static inline tfl_status tfl_create_square(const struct tfl_system *system, tfl_type type,
                                           tfl_matrix **matrix)
{
    return tfl_matrix_create(system->queue, type, system->n, system->n, matrix);
}

/* ---- system.c ---- */

/* Checks A, and completes a system of which the caller has set the choices. */
tfl_status tfl_open_system(struct tfl_system *system, const char *caller, tfl_queue *queue,
                           tfl_matrix *a);
void tfl_close_system(struct tfl_system *system);

#define TFL_AUTO_SYSTEM [[gnu::cleanup(tfl_close_system)]]

/* Checks that B and X fit A, and that X overlaps no input. */
tfl_status tfl_check_system_shapes(const struct tfl_system *system, const tfl_matrix *b,
                                   const tfl_matrix *x);
/* The same, and checks `op` and that B is finite. */
tfl_status tfl_check_solve_arguments(const struct tfl_system *system, tfl_matrix *b,
                                     const tfl_matrix *x);
/* These check the shapes of the caller's factors, and make them the system's. */
tfl_status tfl_borrow_lu(struct tfl_system *system, const char *name, tfl_matrix *lu,
                         tfl_pivots *pivots, tfl_type type);
tfl_status tfl_borrow_saved_factors(struct tfl_system *system, const tfl_factors *factors);
/* Loads the scales of those factors, checks that they are A's, and estimates rcond. */
tfl_status tfl_verify_saved_factors(struct tfl_system *system, const tfl_factors *factors);

/* ---- verified_solve.c ---- */

/* Cholesky, and its rcond. Rejects an A that is not Hermitian, not definite, or singular. */
tfl_status tfl_factor_positive_definite(struct tfl_system *system);
/* Replaces the factors by QR, and checks its rcond. */
tfl_status tfl_fall_back_to_qr(struct tfl_system *system);
/* tfl_check_rcond, with that fallback if pivot growth makes the estimate unreliable. */
tfl_status tfl_check_rcond_or_use_qr(struct tfl_system *system);
/* Solves, refines and bounds, with factors whose rcond is checked; by QR if LU fails a check. */
tfl_status tfl_solve_with_fallback(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x);

/* ---- scaled_norms.c. `copy` is nullptr, or has A's distribution and gets R A C. ---- */

/* Computes `sums` and `scaled_norm` of the rows and the columns, in one pass. */
tfl_status tfl_compute_scaled_norms(struct tfl_system *system, tfl_matrix *copy);
/* Sets R = C = I, and computes `norm` too. */
tfl_status tfl_compute_unscaled_norms(struct tfl_system *system, tfl_matrix *copy);

/* ---- equilibration.c and curtis_reid.c. The first three reject NaN and Inf. ---- */

/* Chooses R and C, so that R A C is well within the range of `factor_type`. */
tfl_status tfl_equilibrate(struct tfl_system *system, tfl_type factor_type, tfl_matrix *copy);
/* Chooses R = C, from the square roots of A's diagonal. */
tfl_status tfl_equilibrate_hermitian(struct tfl_system *system, const double *diagonal_roots,
                                     tfl_type factor_type, tfl_matrix *copy);
/* Reads R and C from the columns of `saved_scales`. */
tfl_status tfl_load_scales(struct tfl_system *system, tfl_matrix *saved_scales);
/* Equilibrates, starting from the current `scales`. */
tfl_status tfl_reequilibrate(struct tfl_system *system);
void tfl_update_reciprocal_scales(struct tfl_system *system);
/* Sets the `scales` that bring the nonzeros nearest to 1, by least squares in their exponents. */
tfl_status tfl_compute_curtis_reid_scales(struct tfl_system *system);

/* ---- factorization.c. Each factorization replaces the previous one. ---- */

tfl_status tfl_factor_scaled_lu(struct tfl_system *system, tfl_type factor_type);
tfl_status tfl_factor_scaled_qr(struct tfl_system *system);
tfl_status tfl_factor_scaled_cholesky(struct tfl_system *system, tfl_type factor_type);
void tfl_free_factorization(struct tfl_factorization *factorization);
/* Overwrites B, which has the factors' type, with op(R A C)^-1 B. */
tfl_status tfl_solve_scaled(const struct tfl_system *system, tfl_op op, tfl_matrix *b);
/* Checks with a random vector that the LU or Cholesky factors are those of R A C. */
tfl_status tfl_check_factorization(const struct tfl_system *system, double *residual);

/* ---- extended_refinement.c: residuals in doubled precision ---- */

/* residual = b - op(R A C) y. `residual` may be `b`. `errors` is as in
 * tfl_compute_extended_residual. */
tfl_status tfl_compute_scaled_residual(const struct tfl_system *system, struct tfl_vector b,
                                       struct tfl_vector y, struct tfl_vector residual,
                                       double *errors);
/* y = op(R A C)^-1 b, in `column`, which has the factors' type. */
tfl_status tfl_solve_scaled_vector(const struct tfl_system *system, tfl_matrix *column,
                                   struct tfl_vector b, struct tfl_vector y);
/* Returns the infinity norm of diag(scales) x, or NaN. `scales` may be nullptr. */
long double tfl_compute_vector_norm(struct tfl_vector x, const double *scales, int64_t n);
/* Refines the solution for a random right-hand side. `contraction` is infinite on divergence. */
tfl_status tfl_measure_contraction(const struct tfl_system *system, double *contraction);
bool tfl_should_refine_extended(const struct tfl_system *system, int64_t nrhs);
/* Refines each column of X to working precision, and sets `refined_error`. */
tfl_status tfl_refine_extended(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x);

/* ---- blocked_refinement.c: for more columns than tfl_should_refine_extended allows ---- */

bool tfl_should_refine_blocked(const struct tfl_system *system);
/* Refines X until its corrections are small, and sets `refined_error`. A null B stands for I. */
tfl_status tfl_refine_blocked(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x);

/* ---- rcond.c ---- */

/* Reports the reciprocal condition number of op(R A C) in the infinity norm, like ?gecon. */
tfl_status tfl_estimate_rcond(struct tfl_system *system);
/* The same with the caller's solve. The queue, type and order of `inverse` are set here. */
tfl_status tfl_estimate_rcond_with(struct tfl_system *system, struct tfl_linear_operator inverse);
/* TFL_SINGULAR if A is singular to working precision, and TFL_CHECK_FAILED if pivot growth makes
 * the estimate unreliable. */
tfl_status tfl_check_rcond(struct tfl_system *system);

/* ---- rescaling.c ---- */

/* LU in A's precision, and rcond. Tries other scalings if R A C is singular to working precision.
 */
tfl_status tfl_factor_lu_with_rescaling(struct tfl_system *system);

/* ---- hermitian.c and hermitian_screen.c ---- */

/* Like tfl_equilibrate with R = C, and rejects an A that is not Hermitian. */
tfl_status tfl_equilibrate_and_check_hermitian(struct tfl_system *system, tfl_type factor_type,
                                               tfl_matrix *copy);
/* For an A on one process. If `is_hermitian`, each entry is within `tolerance` of that of A^H,
 * relative to the `diagonal_roots` of its row and column; otherwise it may still be. */
tfl_status tfl_screen_hermitian(const struct tfl_system *system, const double *diagonal_roots,
                                double tolerance, bool *is_hermitian);

/* ---- refinement.c, mixed_precision.c and error_bound.c ---- */

struct tfl_refinement {
    tfl_matrix *b, *x;
    double tolerance;    /* on the backward error */
    int64_t probe_count; /* trailing columns that must converge too, but are not reported */
    /* If positive, the solves with single-precision factors also estimate rcond, and an estimate
     * below this gives TFL_CHECK_FAILED. */
    double min_rcond;
    double backward_error; /* output: the largest of any column, scaled or unscaled */
};

double tfl_get_refinement_tolerance(const struct tfl_system *system);
/* Solves op(A) X = B, and refines X until it meets the tolerance or stagnates, like ?gerfs. */
tfl_status tfl_solve_and_refine(struct tfl_system *system, struct tfl_refinement *refinement);

bool tfl_should_use_mixed_precision(const struct tfl_system *system, const tfl_matrix *b);
/* A whole solve from single-precision factors. After TFL_CHECK_FAILED, A needs double-precision
 * ones, and the report is reset for them. */
tfl_status tfl_solve_mixed_precision(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x);
/* The body of tfl_lu_solve_mixed, for a factorization that has the caller's handles. */
tfl_status tfl_refine_like_dsgesv(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x,
                                  int *steps);

/* Reports the forward error bound of an X with that scaled backward error. A null B stands for I.
 * TFL_CHECK_FAILED if the bound is 1 or more, unless the result is forced already. */
tfl_status tfl_bound_forward_error(struct tfl_system *system, tfl_matrix *b, tfl_matrix *x,
                                   double backward_error);

/* ---- measured_error.c ---- */

/* Bounds the same error from random samples of it. `x_norms` has the norm of each column. */
tfl_status tfl_measure_forward_error(const struct tfl_system *system, tfl_matrix *b, tfl_matrix *x,
                                     const double *x_norms, double *bound);

#endif
