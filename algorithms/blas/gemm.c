/* C = alpha op(A) op(B) + beta C, as a sum of rank-k updates (SUMMA). */
#include "algorithms/arguments.h"
#include "algorithms/blas/stationary.h"
#include "algorithms/blas/update.h"
#include "algorithms/elementwise.h"
#include "algorithms/small.h"

static void submit_rank_k_updates(struct tfl_graph *graph, tfl_scalar alpha,
                                  const struct tfl_array *a, const struct tfl_array *b,
                                  tfl_scalar beta, const struct tfl_array *c)
{
    struct tfl_array bt = tfl_array_transpose(*b), ct = tfl_array_transpose(*c);
    int64_t k = a->cols.length, width = tfl_min(tfl_choose_gemm_panel_width(graph, c, k), k);
    struct tfl_tiling tiling = tfl_compute_tiling(graph, c, width, tfl_choose_pack_mode(c, width));
    tfl_assign_affinity(graph, TFL_PHASE_GEMM, c->local, TFL_AFFINITY_BY_TILE);
    for (int64_t p = 0; p < k; p += width) {
        struct tfl_step step = tfl_begin_step(graph, TFL_PHASE_GEMM, p / width);
        struct tfl_range block = tfl_get_block_range(p, width, k);
        struct tfl_array a_p = tfl_array_cols(*a, block), bt_p = tfl_array_cols(bt, block);

        /* Every process gets its rows of alpha A_p and its columns of B_p. */
        struct tfl_step packing = c->grid ? tfl_with_priority(step, TFL_PRIORITY_LOOKAHEAD) : step;
        struct tfl_tiled_operand for_rows =
            tfl_pack_and_broadcast(packing, &a_p, alpha, c, tiling.rows, tiling.pack_mode);
        struct tfl_tiled_operand for_cols =
            tfl_broadcast_for_cols(packing, &bt_p, &ct, tiling.cols, tiling.pack_mode);

        /* C += alpha A_p B_p */
        tfl_submit_gemm_tiles(step, c->local, &for_rows, &for_cols, p == 0 ? beta : tfl_real(1));
    }
}

static void submit_product(struct tfl_graph *graph, tfl_scalar alpha, const struct tfl_array *a,
                           const struct tfl_array *b, tfl_scalar beta, const struct tfl_array *c)
{
    if (a->cols.length == 0 || tfl_scalar_is(alpha, 0)) {
        tfl_scale_array(tfl_begin_step(graph, TFL_PHASE_GEMM, 0), c, beta);
        return;
    }
    struct tfl_array at = tfl_array_transpose(*a), bt = tfl_array_transpose(*b);
    struct tfl_array ct = tfl_array_transpose(*c);
    if (!tfl_prefers_stationary_a(c) && !tfl_prefers_stationary_a(&ct)) {
        submit_rank_k_updates(graph, alpha, a, b, beta, c);
        return;
    }
    tfl_assign_affinity(graph, TFL_PHASE_GEMM, (struct tfl_view){}, TFL_AFFINITY_BY_ROW);
    struct tfl_step step = tfl_begin_step(graph, TFL_PHASE_GEMM, 0);
    if (tfl_prefers_stationary_a(c))
        tfl_submit_stationary_gemm(step, tfl_submit_local_gemm, alpha, a, b, beta, c);
    else
        tfl_submit_stationary_gemm(step, tfl_submit_local_gemm, alpha, &bt, &at, beta, &ct);
}

static tfl_status check_arguments(const tfl_queue *queue, tfl_op op_a, tfl_op op_b,
                                  tfl_scalar alpha, tfl_matrix *a, tfl_matrix *b, tfl_scalar beta,
                                  tfl_matrix *c)
{
    const char *function = "tfl_gemm";
    TFL_TRY(tfl_check_operands(function, queue, 3, (tfl_matrix *[]){a, b, c}));
    TFL_TRY(tfl_check_choice(function, "tfl_op", (int)op_a, TFL_CONJ_TRANS));
    TFL_TRY(tfl_check_choice(function, "tfl_op", (int)op_b, TFL_CONJ_TRANS));
    TFL_TRY(tfl_check_scalar(function, "alpha", alpha, tfl_matrix_type(c)));
    TFL_TRY(tfl_check_scalar(function, "beta", beta, tfl_matrix_type(c)));
    if (tfl_scalar_is(alpha, 0)) /* A and B are not read */
        return TFL_OK;
    TFL_TRY(tfl_check_distinct(function, c, a));
    return tfl_check_distinct(function, c, b);
}

static tfl_status check_shapes(const struct tfl_array *a, const struct tfl_array *b,
                               const struct tfl_array *c)
{
    if (a->cols.length != b->rows.length)
        return tfl_refuse_shapes("tfl_gemm", "op(A)", a, "op(B)", b);
    if (a->rows.length != c->rows.length)
        return tfl_refuse_shapes("tfl_gemm", "op(A)", a, "C", c);
    if (b->cols.length != c->cols.length)
        return tfl_refuse_shapes("tfl_gemm", "op(B)", b, "C", c);
    return TFL_OK;
}

tfl_status tfl_gemm(tfl_queue *queue, tfl_op op_a, tfl_op op_b, tfl_scalar alpha, tfl_matrix *a,
                    tfl_matrix *b, tfl_scalar beta, tfl_matrix *c)
{
    TFL_HOLD_FP_EXCEPTIONS();
    if (check_arguments(queue, op_a, op_b, alpha, a, b, beta, c) != TFL_OK)
        return tfl_skip_graph(queue, TFL_BAD_ARGUMENT);
    struct tfl_array left = tfl_array_op(tfl_matrix_array(a), op_a);
    struct tfl_array right = tfl_array_op(tfl_matrix_array(b), op_b), result = tfl_matrix_array(c);
    tfl_status status = check_shapes(&left, &right, &result);
    if (status != TFL_OK || tfl_array_empty(&result))
        return tfl_skip_graph(queue, status);
    tfl_small_array small[3];
    if (tfl_get_small_arrays(queue, 3, (tfl_matrix *[]){a, b, c}, small) &&
        tfl_small_gemm(queue, result.local.type, op_a, op_b, alpha, small, small + 1, beta,
                       small + 2))
        return TFL_OK;

    uint64_t hash = tfl_scalar_hash(tfl_scalar_hash('G', alpha), beta);
    hash = tfl_array_hash(tfl_array_hash(tfl_array_hash(hash, &left), &right), &result);
    struct tfl_graph graph;
    TFL_TRY(tfl_open_tuned_graph(&graph, queue, "gemm", &result,
                                 tfl_gemm_should_use_tasks(&result, left.cols.length), hash));
    submit_product(&graph, alpha, &left, &right, beta, &result);
    tfl_close_graph(&graph);
    return TFL_OK;
}
