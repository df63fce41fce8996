/* The task graph of TRSM: block substitution, T X = B, in place. A solve from the right is the same
 * on transposed arrays. */
#ifndef TFL_ALGORITHMS_BLAS_SUBSTITUTION_H
#define TFL_ALGORITHMS_BLAS_SUBSTITUTION_H

#include "codelets/codelets.h"
#include "dist/checkpoint/state.h"

enum tfl_rhs_structure : uint8_t {
    TFL_GENERAL_RHS,
    TFL_LOWER_RHS /* T and B are both lower triangular, so the zeros stay and are skipped */
};

void tfl_submit_substitution(struct tfl_graph *graph, const struct tfl_array *t,
                             struct tfl_shape shape, const struct tfl_array *b,
                             enum tfl_rhs_structure structure);

/* Its case for tfl_is_thin_substitution. */
void tfl_submit_thin_substitution(struct tfl_graph *graph, struct tfl_view t,
                                  struct tfl_shape shape, struct tfl_view b);

/* The two substitutions of op(L U) X = B. `state` is nullptr, or that of an inverse with more than
 * a few columns: they then resume from it, update it, and end when a checkpoint is due. */
void tfl_submit_lu_substitutions(struct tfl_graph *graph, const struct tfl_array *lu, tfl_op op,
                                 const struct tfl_array *b, enum tfl_rhs_structure structure,
                                 struct tfl_checkpoint_state *state);

#endif
