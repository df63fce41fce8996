#include "algorithms/blas/substitution.h"

#include "algorithms/blas/elimination.h"
#include "algorithms/blas/stationary.h"
#include "algorithms/panel_iterator.h"

/* Each step solves for one block of rows, from the top if T is lower triangular and else from the
 * bottom:
 *
 *     [T11  0 ] [X1] = [B1]
 *     [T21 T22] [X2]   [B2]
 */
static void submit_resumable_substitution(struct tfl_graph *graph, const struct tfl_array *t,
                                          struct tfl_shape shape, const struct tfl_array *b,
                                          enum tfl_rhs_structure structure,
                                          struct tfl_checkpoint_state *state)
{
    if (tfl_prefers_stationary_a(b)) {
        tfl_submit_stationary_trsm(graph, t, shape, b);
        return;
    }
    if (tfl_is_thin_substitution(b)) {
        tfl_submit_thin_substitution(graph, t->local, shape, b->local);
        return;
    }
    bool is_lower = shape.triangle == TFL_LOWER;
    enum tfl_phase phase = is_lower ? TFL_PHASE_FORWARD : TFL_PHASE_BACKWARD;
    int64_t m = t->rows.length;
    int64_t width = tfl_choose_trsm_panel_width(graph, b, structure == TFL_LOWER_RHS);
    tfl_assign_affinity(graph, phase, b->local, TFL_AFFINITY_BY_COLUMN);
    for (struct tfl_block_iterator k = {{.graph = graph}, m, width, is_lower, .state = state};
         tfl_next_block(&k);) {
        struct tfl_step step = k.step;
        struct tfl_range block = k.rows;
        struct tfl_range rows = is_lower ? tfl_span(block.begin, m) : tfl_span(0, block.end);
        struct tfl_range cols =
            tfl_span(0, structure == TFL_LOWER_RHS ? block.end : b->cols.length);
        struct tfl_array panel = tfl_array_part(*t, rows, block),
                         t11 = tfl_array_part(*t, block, block);
        struct tfl_array unsolved = tfl_array_part(*b, rows, cols);

        /* Every process gets T11, and its rows of T21. */
        struct tfl_elimination update = tfl_broadcast_panel(
            step, &panel, &t11, shape, (struct tfl_pending_swaps){}, &unsolved, 0);

        /* X1 = T11^-1 B1 and B2 -= T21 X1 */
        tfl_submit_laswp_trsm_gemm(step, TFL_PRIORITY_TRAILING, &update, update.trailing);
    }
}

void tfl_submit_substitution(struct tfl_graph *graph, const struct tfl_array *t,
                             struct tfl_shape shape, const struct tfl_array *b,
                             enum tfl_rhs_structure structure)
{
    submit_resumable_substitution(graph, t, shape, b, structure, nullptr);
}

void tfl_submit_lu_substitutions(struct tfl_graph *graph, const struct tfl_array *lu, tfl_op op,
                                 const struct tfl_array *b, enum tfl_rhs_structure structure,
                                 struct tfl_checkpoint_state *state)
{
    struct tfl_array t = tfl_array_op(*lu, op);
    struct tfl_shape lower = {TFL_LOWER, op == TFL_NO_TRANS ? TFL_UNIT : TFL_NON_UNIT};
    struct tfl_shape upper = {TFL_UPPER, op == TFL_NO_TRANS ? TFL_NON_UNIT : TFL_UNIT};
    submit_resumable_substitution(graph, &t, lower, b, structure, state);
    submit_resumable_substitution(graph, &t, upper, b, TFL_GENERAL_RHS, state);
}
