/* The routines of a ScaLAPACK library in one precision, loaded at run time, and their grid. */
#ifndef TFL_TOOLS_BENCH_SCALAPACK_H
#define TFL_TOOLS_BENCH_SCALAPACK_H

#include "compat/routine_table.h"
#include "tileflow.h"

/* The second type has the length that Fortran passes with a character argument. */
#define ROUTINE(name, precisions, routine_class, dimensions, ...)                                  \
    typedef void tfl_p##name##_symbol(TFL_PARAMETERS(tfl_fortran_parameters, __VA_ARGS__));        \
    typedef void tfl_p##name##_fortran(TFL_PARAMETERS(tfl_fortran_parameters, __VA_ARGS__), size_t);
#include "compat/scalapack/routines.inc"

constexpr int DESCRIPTOR_LENGTH = 9;

struct scalapack {
    tfl_pgemm_symbol *gemm;
    tfl_pgemv_symbol *gemv;
    tfl_ptrsm_symbol *trsm;
    tfl_pgetrf_symbol *getrf;
    tfl_pgetri_symbol *getri;
    tfl_pgetrs_fortran *getrs;
    tfl_pposv_fortran *posv;
    tfl_pgesv_symbol *gesv;
    tfl_ppotrf_fortran *potrf;
    tfl_pgels_fortran *gels;
    const void *zero, *one;
    int context, grid_rows, grid_cols;
    bool is_tileflow;
};

/* Loads the system's ScaLAPACK on top of one BLAS, and tileflow's library beside it, where
 * neither calls the other's routines. They stay until the process ends. */
tfl_status load_scalapack(const char *blas_path, const char *tileflow_path, tfl_type type,
                          struct scalapack *peer, struct scalapack *tileflow);
/* Collective: gives both libraries one new BLACS grid of all ranks. */
void create_blacs_grid(struct scalapack *peer, struct scalapack *tileflow, int rows, int cols);

#endif
