/* The algorithms that bench, sweep and tune know. */
#ifndef TFL_TOOLS_BENCH_ALGORITHMS_H
#define TFL_TOOLS_BENCH_ALGORITHMS_H

#include "tools/bench/workload.h"

/* The default of a problem's k. */
enum default_nrhs : int { NO_RHS, ONE_RHS, N_RHS };

enum : unsigned { HAS_LAPACK = 1, HAS_SCALAPACK = 2, HAS_BOTH = HAS_LAPACK | HAS_SCALAPACK };

enum : unsigned {
    WRITES_A = 1U << OPERAND_A,
    WRITES_B = 1U << OPERAND_B,
    WRITES_C = 1U << OPERAND_C,
    WRITES_E = 1U << OPERAND_E
};

struct algorithm {
    const char *name;
    double (*flops)(const struct problem *problem); /* with real numbers */
    tfl_status (*set_up)(struct workload *workload);
    /* Through the workload's LAPACK or ScaLAPACK if it has one, and else through the C API. */
    tfl_status (*run)(struct workload *workload);
    tfl_status (*check)(struct workload *workload, double *residual);
    unsigned overwritten; /* the operands that are regenerated before every run */
    unsigned peers;
    enum default_nrhs default_nrhs;
    bool allows_rectangular;
    bool is_memory_bound;
    const char *letters[MAX_FORM_LENGTH]; /* the choices for each letter of a form, default first */
    /* Gives a newly generated A its structure; may be nullptr. */
    void (*shape_input)(tfl_matrix *a);
};

extern const struct algorithm bench_lu, bench_solve, bench_lu_solve, bench_inverse, bench_cholesky,
    bench_solve_spd, bench_trsm, bench_gemm, bench_gemv, bench_gemv_t, bench_gemv_both, bench_lstsq,
    bench_qr, bench_qr_hessenberg, bench_checked, bench_checked_dsgesv, bench_checked_unmixed,
    bench_checked_fallback, bench_checked_spd, bench_checked_solver, bench_checked_lstsq;

/* A `shape_input` that makes A Hermitian and positive definite. */
void make_definite(tfl_matrix *a);

tfl_status find_algorithm(const char *name, const struct algorithm **algorithm);

#endif
