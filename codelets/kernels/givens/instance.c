/* One table of Givens kernels. The build compiles this file for each instruction set and element
 * type, and defines TABLE, DOUBLE_PRECISION and COMPLEX_NUMBERS. */
#include "codelets/kernels/givens/givens_kernels.h"
#include "runtime/base/memory.h"

/* Each template builds on those above it. */
// clang-format off
#include "codelets/kernels/scalar.inc"
#include "codelets/kernels/vector.inc"
#include "codelets/kernels/givens/strip.inc"
#include "codelets/kernels/givens/sequence.inc"
#include "codelets/kernels/givens/apply.inc"
#include "codelets/kernels/givens/generate.inc"
#include "codelets/kernels/givens/factor.inc"
#include "codelets/kernels/givens/lane_chains.inc"
#include "codelets/kernels/givens/small_lstsq.inc"
// clang-format on

extern const struct tfl_givens_kernels TABLE;
const struct tfl_givens_kernels TABLE = {.get_sequence_bytes = get_sequence_bytes,
                                         .factor = factor_tile,
                                         .recall = recall_sequence,
                                         .apply = apply_sequence,
                                         .solve_small = solve_small};
