/* The sizes from which tileflow is faster than an optimized host library. */
#ifndef TFL_COMPAT_INTERPOSER_DISPATCH_RULE_H
#define TFL_COMPAT_INTERPOSER_DISPATCH_RULE_H

#include "compat/interposer/host.h"

/* Routines of one class share their thresholds. */
enum tfl_routine_class : uint8_t {
    TFL_MATRIX_VECTOR,
    TFL_PRODUCT,
    TFL_TRIANGULAR_SOLVE,
    TFL_FACTORED_SOLVE,
    TFL_LU_FACTORIZATION,
    TFL_CHOLESKY_FACTORIZATION,
    TFL_INVERSION,
    TFL_MIXED_SOLVE,
    TFL_LEAST_SQUARES
};

/* The work of a call is proportional to m n k. */
struct tfl_call_size {
    int64_t m, n, k;
};

/* Both are false if a dimension is 0 or negative. `host_kind` is not TFL_REFERENCE_HOST. */
bool tfl_is_faster_in_process(enum tfl_routine_class routine_class,
                              const struct tfl_call_size *size, enum tfl_host_kind host_kind);
bool tfl_is_faster_on_grid(enum tfl_routine_class routine_class, const struct tfl_call_size *size,
                           int process_count);

/* Whether the class belongs to the BLAS. The host's other routines call those in their loops, and
 * the PBLAS do not compare their arguments across processes. */
bool tfl_is_blas_class(enum tfl_routine_class routine_class);

#endif
