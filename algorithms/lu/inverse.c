/* GETRI: the inverse from P A = L U, as (L U)^-1 P. From the left that is L Y = I and U X = Y; from
 * the right it is the same two substitutions on the transposes. */
#include "algorithms/arguments.h"
#include "algorithms/blas/substitution.h"
#include "algorithms/elementwise.h"
#include "algorithms/lu/block_sizes.h"
#include "dist/checkpoint/checkpoint.h"
#include "dist/pivots.h"

/* A smaller inverse takes no time, and its substitutions may be ones for a few columns. */
constexpr int64_t MIN_SAVED_ORDER = 64;

/* Submits the steps from `state` to the end, or to the next checkpoint. */
static void submit_getri(struct tfl_graph *graph, const struct tfl_checkpoint_state *lu,
                         struct tfl_checkpoint_state *state, bool is_in_place)
{
    const struct tfl_array *result = &state->array;
    bool is_left = state->computation == TFL_COMPUTES_LEFT_INVERSE;
    struct tfl_step step = tfl_begin_step(graph, TFL_PHASE_IDENTITY, 0);
    tfl_submit_check_pivots(step, lu->pivots, result->local);
    struct tfl_array x =
        is_in_place ? tfl_allocate_graph_array(graph, result, result->rows, result->cols) : *result;
    struct tfl_array xt = tfl_array_transpose(x);
    /* X = (L U)^-1 I */
    if (state->column == 0)
        tfl_fill_array(step, &x, tfl_real(0), tfl_real(1));
    tfl_submit_lu_substitutions(graph, &lu->array, is_left ? TFL_NO_TRANS : TFL_TRANS,
                                is_left ? &x : &xt, TFL_LOWER_RHS,
                                state->is_saved ? state : nullptr);
    if (state->is_saved && !tfl_is_finished(state))
        return;
    /* X = X P */
    step = tfl_begin_step(graph, TFL_PHASE_PERMUTE, 0);
    tfl_swap_rows(step, &xt, (struct tfl_pending_swaps){.pivots = lu->pivots, .reversed = true});
    if (is_in_place)
        tfl_copy_array(step, result, &x);
    state->column = tfl_get_end_column(state);
}

/* Two handles on the same elements count as one. */
static bool is_same_array(const struct tfl_array *a, const struct tfl_array *b)
{
    return a->local.base == b->local.base && a->local.ld == b->local.ld &&
           tfl_have_same_distribution(a, b);
}

static tfl_status check_arguments(const tfl_queue *queue, tfl_side side, tfl_matrix *lu,
                                  const tfl_pivots *pivots, tfl_matrix *x)
{
    const char *function = "tfl_lu_inverse";
    TFL_TRY(tfl_check_operands(function, queue, 2, (tfl_matrix *[]){lu, x}));
    TFL_TRY(tfl_check_choice(function, "tfl_side", (int)side, TFL_RIGHT));
    TFL_TRY(tfl_check_factors(function, lu, pivots));
    struct tfl_array factors = tfl_matrix_array(lu), result = tfl_matrix_array(x);
    if (factors.rows.length != result.rows.length || factors.cols.length != result.cols.length)
        return tfl_refuse_shapes(function, "A", &factors, "X", &result);
    return is_same_array(&factors, &result) ? TFL_OK : tfl_check_distinct(function, x, lu);
}

tfl_status tfl_lu_inverse(tfl_queue *queue, tfl_side side, tfl_matrix *lu, tfl_pivots *pivots,
                          tfl_matrix *x)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (check_arguments(queue, side, lu, pivots, x) != TFL_OK)
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    struct tfl_array factors = tfl_matrix_array(lu), result = tfl_matrix_array(x);
    if (tfl_array_empty(&result))
        return tfl_skip_graph(queue, TFL_OK);
    bool is_in_place = is_same_array(&factors, &result);

    struct tfl_checkpoint_state lu_state = {.array = factors, .pivots = tfl_pivots_view(pivots)};
    struct tfl_checkpoint_state state = {side == TFL_LEFT ? TFL_COMPUTES_LEFT_INVERSE
                                                          : TFL_COMPUTES_RIGHT_INVERSE,
                                         .array = is_in_place ? factors : result};
    /* In place, X is workspace, which does not outlast the graph. */
    if (result.rows.length >= MIN_SAVED_ORDER)
        TFL_TRY(tfl_checkpoint_resume_inverse(queue, is_in_place ? nullptr : &lu_state, &state));
    while (!tfl_is_finished(&state)) {
        struct tfl_graph graph;
        TFL_TRY(tfl_open_tuned_graph(
            &graph, queue, "inverse", &result, tfl_lu_should_use_tasks(&result),
            tfl_array_hash(tfl_array_hash('I' + side, &factors), &result)));
        submit_getri(&graph, &lu_state, &state, is_in_place);
        tfl_close_graph(&graph);
        TFL_TRY(tfl_checkpoint_save(queue, &state));
    }
    return TFL_OK;
}
