#include "tools/bench/algorithms.h"

#include <stdio.h>
#include <string.h>

static const struct algorithm *const algorithms[] = {&bench_lu,
                                                     &bench_solve,
                                                     &bench_lu_solve,
                                                     &bench_inverse,
                                                     &bench_cholesky,
                                                     &bench_solve_spd,
                                                     &bench_trsm,
                                                     &bench_gemm,
                                                     &bench_gemv,
                                                     &bench_gemv_t,
                                                     &bench_gemv_both,
                                                     &bench_lstsq,
                                                     &bench_qr,
                                                     &bench_qr_hessenberg,
                                                     &bench_checked,
                                                     &bench_checked_dsgesv,
                                                     &bench_checked_unmixed,
                                                     &bench_checked_fallback,
                                                     &bench_checked_spd,
                                                     &bench_checked_solver,
                                                     &bench_checked_lstsq,
                                                     nullptr};

tfl_status find_algorithm(const char *name, const struct algorithm **algorithm)
{
    char names[TFL_MESSAGE_SIZE] = "";
    for (const struct algorithm *const *entry = algorithms; *entry; entry++) {
        if (strcmp((*entry)->name, name) == 0) {
            *algorithm = *entry;
            return TFL_OK;
        }
        size_t length = strlen(names);
        (void)snprintf(names + length, sizeof names - length, " %s", (*entry)->name);
    }
    return TFL_FAIL(TFL_BAD_ARGUMENT, "unknown algorithm '%s'; choose from:%s", name, names);
}
