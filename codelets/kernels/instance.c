/* One table of kernels. The build compiles this file for each instruction set and element type,
 * and defines TABLE, DOUBLE_PRECISION and COMPLEX_NUMBERS. */
#include "codelets/kernels/kernels.h"
#include "runtime/base/memory.h"

/* Each template builds on those above it. */
// clang-format off
#include "codelets/kernels/scalar.inc"
#include "codelets/kernels/vector.inc"
#include "codelets/kernels/register_blocks.inc"
#include "codelets/kernels/copy.inc"
#include "codelets/kernels/survey.inc"
#include "codelets/kernels/pack.inc"
#include "codelets/kernels/tile.inc"
#include "codelets/kernels/matvec.inc"
#include "codelets/kernels/sparse.inc"
#include "codelets/kernels/multiply.inc"
#include "codelets/kernels/swap.inc"
#include "codelets/kernels/solve_line.inc"
#include "codelets/kernels/solve.inc"
#include "codelets/kernels/factor.inc"
#include "codelets/kernels/cholesky.inc"
// clang-format on

static double spin_fma(int64_t repeats)
{
    enum { CHAINS = 12 };
    static volatile real half = (real)0.5;
    vec factor = splat(half), chains[CHAINS];
    UNROLLED
    for (int i = 0; i < CHAINS; i++)
        chains[i] = splat(half);
    for (int64_t repeat = 0; repeat < repeats; repeat++) {
        UNROLLED
        for (int i = 0; i < CHAINS; i++)
            chains[i] = chains[i] * factor + factor;
    }
    UNROLLED
    for (int i = 1; i < CHAINS; i++)
        chains[0] += chains[i];
    volatile vec kept = chains[0];
    (void)kept;
    return 2.0 * (double)(WIDTH * PARTS) * CHAINS * (double)repeats;
}

extern const struct tfl_kernels TABLE;
const struct tfl_kernels TABLE = {.copy = copy,
                                  .fill = fill,
                                  .scale = scale,
                                  .add = add,
                                  .survey = survey,
                                  .pack = pack,
                                  .multiply = multiply,
                                  .multiply_strips = multiply_packed_a,
                                  .strip_rows = GEMM_MR,
                                  .matvec = matvec,
                                  .matvec_banded = matvec_banded,
                                  .matvec_sparse = matvec_sparse,
                                  .pick = pick,
                                  .add_at = add_at,
                                  .solve = solve,
                                  .swap_rows = swap_rows,
                                  .factor = factor,
                                  .cholesky = cholesky,
                                  .find_pivot = find_pivot,
                                  .spin_fma = spin_fma};
