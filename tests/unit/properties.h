/* What must hold of each operation, for any sizes, precision and options. */
#ifndef TESTS_UNIT_PROPERTIES_H
#define TESTS_UNIT_PROPERTIES_H

#include "support/trial.h"

trial_property copy_is_exact, gemm_matches_reference, trsm_solves;
trial_property lu_multiplies_back, lu_without_pivoting_multiplies_back, zero_pivot_is_recorded;
trial_property solve_has_small_residual, inverse_has_small_residual, queued_calls_equal_waited_ones;
trial_property cholesky_multiplies_back, indefinite_column_is_named, spd_drivers_answer_or_refuse;
trial_property qr_multiplies_back, added_rows_update_r, qr_solve_fits, qr_solve_fits_at_any_scale,
    narrow_qr_solve_fits, qr_solve_refuses_a_zero_column, lstsq_fits, dependent_line_is_named;
/* For TFL_S and TFL_C. */
trial_property sorted_line_fit_is_accurate;
/* Only on one process, and without a panel of its own. */
trial_property adjacent_order_is_the_plain_loop;

/* Factors A, and expects Q R = A and Q^H Q = I. */
void expect_qr_of(struct trial *trial, struct dense values);
/* Factors A, and expects P A = L U. Gives the pivots. */
tfl_pivots *expect_lu_of(struct trial *trial, const struct operand *a);

#endif
