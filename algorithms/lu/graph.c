/* Right-looking LU with look-ahead, as in LAPACK's GETRF (Golub and Van Loan, section 3.2). Each
 * step partitions the rows and columns that remain, with a square A11:
 *
 *     P [A11 A12] = [L11  0] [U11 U12]
 *       [A21 A22]   [L21  I] [ 0  A22]
 */
#include "algorithms/lu/graph.h"

#include "algorithms/blas/distributed_elimination.h"
#include "algorithms/lu/block_sizes.h"
#include "algorithms/lu/panel.h"
#include "algorithms/panel_iterator.h"

/* The row swaps that the factorization of `cols` chooses; none without pivoting. */
static struct tfl_pending_swaps get_swaps(const struct tfl_graph *graph, struct tfl_view ipiv,
                                          struct tfl_range cols)
{
    if (graph->options->pivot == TFL_PIVOT_NONE)
        cols.end = cols.begin;
    return (struct tfl_pending_swaps){.pivots = tfl_view_rows(ipiv, cols), .origin = cols.begin};
}

struct partition {
    struct tfl_array a11;
    struct tfl_panel panel; /* [A11; A21] */
    struct tfl_array right; /* [A12; A22] */
};

static struct partition partition_matrix(const struct tfl_array *a, struct tfl_view ipiv,
                                         struct tfl_range cols)
{
    struct tfl_range rows = tfl_span(cols.begin, a->rows.length);
    return (struct partition){
        .a11 = tfl_array_part(*a, cols, cols),
        .panel = {tfl_array_part(*a, rows, cols), tfl_view_rows(ipiv, cols), cols.begin},
        .right = tfl_array_part(*a, rows, tfl_span(cols.end, a->cols.length))};
}

/* A step's trailing update, which is submitted in the next step, and the workspace that it needs.
 */
struct deferred_update {
    struct tfl_step step;
    struct tfl_elimination update;
    struct tfl_arena workspace;
};

static void swap_workspace(struct tfl_graph *graph, struct deferred_update *deferred)
{
    struct tfl_arena workspace = graph->step_arena;
    graph->step_arena = deferred->workspace;
    deferred->workspace = workspace;
}

/* It waits for the `pivots` of a panel that this rank factors, as in HPL: the panel's short tasks
 * then have all workers and the memory's bandwidth. The other process columns go on meanwhile. */
static void submit_deferred_update(struct deferred_update *deferred, struct tfl_view pivots)
{
    struct tfl_elimination *update = &deferred->update;
    if (tfl_length(update->trailing) == 0)
        return;
    if (!tfl_view_empty(&pivots))
        tfl_delay_elimination(deferred->step, update, pivots);
    swap_workspace(deferred->step.graph, deferred);
    tfl_submit_laswp_trsm_gemm(deferred->step, TFL_PRIORITY_TRAILING, update, update->trailing);
    swap_workspace(deferred->step.graph, deferred);
}

/* In each iteration, k.cols are the columns of the panel. */
static void factor_matrix(struct tfl_graph *graph, struct tfl_checkpoint_state *state)
{
    const struct tfl_array *a = &state->array;
    bool should_defer = tfl_should_defer_trailing_update(graph, a);
    struct deferred_update deferred = {
        .workspace = {.worker_count = graph->step_arena.worker_count}};
    for (auto k = tfl_iterate_panels(graph, TFL_PHASE_LU, a, tfl_choose_lu_panel_width, state);
         tfl_next_panel(&k);) {
        struct partition part = partition_matrix(a, state->pivots, k.cols);
        struct tfl_process root = tfl_choose_root(&part.a11, k.step.index);
        enum tfl_pivoting pivoting = tfl_choose_pivoting(graph, &part.panel.array);
        graph->queue->has_chosen_tournament |= pivoting == TFL_PIVOT_TOURNAMENT;

        /* P [A11; A21] = [L11; L21] U11 */
        struct tfl_panel_factors factors =
            tfl_submit_panel_getrf(k.step, root, pivoting, &part.panel);

        /* Every process gets L11, P, and its rows of L21. */
        struct tfl_elimination update = tfl_broadcast_panel(
            k.step, &factors.l, &factors.l11, (struct tfl_shape){TFL_LOWER, TFL_UNIT},
            get_swaps(graph, state->pivots, k.cols), &part.right, k.lookahead_cols);
        submit_deferred_update(&deferred, a->cols.my_coord == root.col ? part.panel.pivots
                                                                       : (struct tfl_view){});

        /* U12 = L11^-1 P A12 and A22 -= L21 U12, first in the columns of the next panel. */
        tfl_submit_laswp_trsm_gemm(k.step, TFL_PRIORITY_LOOKAHEAD, &update, update.lookahead);
        if (!should_defer)
            tfl_submit_laswp_trsm_gemm(k.step, TFL_PRIORITY_TRAILING, &update, update.trailing);

        /* If the panel was gathered, its owners get the factors back. */
        tfl_store_panel(k.step, &part.panel, &factors.l);
        if (should_defer) {
            deferred.step = k.step;
            deferred.update = update;
            swap_workspace(graph, &deferred);
        }
    }
    submit_deferred_update(&deferred, (struct tfl_view){});
    tfl_arena_merge(&graph->step_arena, &deferred.workspace);
}

/* The run that saved a checkpoint may have chosen other widths. */
static int64_t get_factored_panel_width(const struct tfl_graph *graph, const struct tfl_array *a,
                                        int64_t k)
{
    int64_t saved_end = tfl_checkpoint_find_panel_end(graph->queue, k);
    return saved_end ? saved_end - k : tfl_choose_lu_panel_width(graph, a, k);
}

/* L21 = P L21 with the swaps of all later steps, once for each panel. GETRF applies them in every
 * step; no update reads those columns again, so they can wait. */
static void swap_left_of_panels(struct tfl_graph *graph, const struct tfl_checkpoint_state *state)
{
    const struct tfl_array *a = &state->array;
    auto k = tfl_iterate_panels(graph, TFL_PHASE_LU, a, get_factored_panel_width, nullptr);
    k.step = tfl_extend_step(graph, TFL_PHASE_LU, state->step - 1);
    k.loop = TFL_LOOP_LEFT_SWAPS;
    /* Only swaps between process rows need workspace, and so steps of their own to release it. */
    k.stays_in_step = a->rows.proc_count == 1;
    while (tfl_next_panel(&k)) {
        struct tfl_array l21 = tfl_array_part(*a, tfl_span(k.cols.end, a->rows.length), k.cols);
        struct tfl_step step = tfl_with_activity(k.step, TFL_ACTIVITY_LASWP);
        if (l21.local.cols == 0)
            continue;
        struct tfl_permutation p =
            tfl_plan_permutation(step, TFL_FOR_STEP, &l21.rows,
                                 get_swaps(graph, state->pivots, tfl_span(k.cols.end, k.end)));
        tfl_set_workspace_reuse(graph, TFL_REUSE_PANEL);
        tfl_submit_distributed_laswp(step, &p, &l21);
        tfl_set_workspace_reuse(graph, TFL_REUSE_NONE);
    }
}

void tfl_submit_lu(struct tfl_graph *graph, struct tfl_checkpoint_state *state)
{
    /* Panels of one column are unblocked elimination, in which workers own rows. */
    bool is_unblocked = tfl_choose_lu_panel_width(graph, &state->array, 0) == 1;
    tfl_assign_affinity(graph, TFL_PHASE_LU, state->array.local,
                        is_unblocked ? TFL_AFFINITY_BY_ROW : TFL_AFFINITY_BY_TILE);
    factor_matrix(graph, state);
    if (tfl_is_finished(state))
        swap_left_of_panels(graph, state);
}
