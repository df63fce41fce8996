/* Recursive LU (Toledo, 1997) as tasks. The workers share every LASWP, TRSM and GEMM, and one of
 * them factors each leaf of a few columns, so pivoting is exact and no task waits for another. */
#include "algorithms/lu/local_panel.h"

#include "algorithms/blas/update.h"
#include "algorithms/lu/block_sizes.h"

/* B1 = L11^-1 P B, in B's first rows. */
static void submit_laswp_trsm(struct tfl_step step, struct tfl_view l11,
                              struct tfl_pending_swaps swaps, struct tfl_view b)
{
    int64_t tile_cols = tfl_choose_trsm_task_cols(step.graph, &b, l11.rows);
    for (int64_t col = 0; col < b.cols; col += tile_cols)
        tfl_submit_trsm(step,
                        &(struct tfl_trsm_job){
                            .t = l11,
                            .b = tfl_view_cols(b, tfl_get_block_range(col, tile_cols, b.cols)),
                            .shape = {TFL_LOWER, TFL_UNIT},
                            .swaps = swaps});
}

/* A = P A */
static void submit_laswp_tiles(struct tfl_step step, struct tfl_view a,
                               struct tfl_pending_swaps swaps)
{
    int64_t tile_cols = tfl_choose_panel_laswp_cols(step.graph, &a, swaps.pivots.rows);
    for (int64_t col = 0; col < a.cols; col += tile_cols)
        tfl_submit_laswp(step, tfl_view_cols(a, tfl_get_block_range(col, tile_cols, a.cols)),
                         swaps);
}

void tfl_submit_local_panel_getrf(struct tfl_step step, struct tfl_view a, struct tfl_view pivots,
                                  int64_t origin)
{
    int64_t tile_rows = tfl_choose_panel_tile_rows(step.graph, &a);
    if (tile_rows == 0) {
        tfl_submit_getrf(step, a, pivots, origin);
        return;
    }
    int64_t half = tfl_round_up(a.cols / 2, 8);
    struct tfl_range first = tfl_span(0, half), second = tfl_span(half, a.cols);
    struct tfl_view l21 = tfl_view_part(a, tfl_span(half, a.rows), first);
    struct tfl_view a22 = tfl_view_part(a, tfl_span(half, a.rows), second);
    struct tfl_pending_swaps p1 = {tfl_view_rows(pivots, first), origin, false};
    struct tfl_pending_swaps p2 = {tfl_view_rows(pivots, second), origin + half, false};
    bool is_pivoting = step.graph->options->pivot != TFL_PIVOT_NONE;

    /* P1 [A11; A21] = [L11; L21] U11 */
    tfl_submit_local_panel_getrf(step, tfl_view_cols(a, first), p1.pivots, p1.origin);
    /* U12 = L11^-1 P1 A12 */
    submit_laswp_trsm(step, tfl_view_part(a, first, first),
                      is_pivoting ? p1 : (struct tfl_pending_swaps){}, tfl_view_cols(a, second));
    /* A22 -= L21 U12 */
    struct tfl_tiled_operand minus_l21 = tfl_tile_operand(l21, tfl_real(-1), tile_rows);
    struct tfl_view u12 = tfl_view_transpose(tfl_view_part(a, first, second));
    tfl_submit_gemm_column(step, a22, &minus_l21, tfl_make_operand(u12, tfl_real(1)), tfl_real(1));
    /* P2 A22 = L22 U22, and L21 = P2 L21 */
    tfl_submit_local_panel_getrf(step, a22, p2.pivots, p2.origin);
    if (is_pivoting)
        submit_laswp_tiles(step, l21, p2);
}
