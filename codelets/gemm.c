#include "codelets/codelets.h"
#include "perf_models/bsp.h"

#include <math.h>

struct arguments {
    struct tfl_product product;
    tfl_scalar beta;
};

int64_t tfl_get_register_block(const struct tfl_task *task, const struct tfl_product *product,
                               bool of_rows)
{
    if (product->pack_mode == TFL_PACK_BOTH)
        return tfl_packing(task->isa, task->views[0].type, of_rows).width;
    return product->pack_mode == TFL_PACK_A && of_rows ? tfl_task_kernels(task)->strip_rows : 6;
}

void tfl_multiply_block(const struct tfl_task *task, const struct tfl_product *product, int64_t row,
                        int64_t col, tfl_scalar beta, const struct tfl_view *c, void *work)
{
    /* A packed operand has a column for each row or column of C. */
    const struct tfl_view *whole_a = &task->views[1];
    struct tfl_view b = tfl_view_cols(task->views[2], tfl_span(col, col + c->cols));
    if (product->pack_mode == TFL_PACK_A) {
        tfl_task_kernels(task)->multiply_strips(tfl_view_at(whole_a, 0, row), &b, beta, c, work);
    } else if (product->pack_mode == TFL_PACK_BOTH) {
        tfl_multiply_packed(task->isa, product->k, tfl_view_at(whole_a, 0, row), b.base, beta, c,
                            product->pooled_core_count, work);
    } else {
        struct tfl_view a = tfl_view_rows(*whole_a, tfl_span(row, row + c->rows));
        tfl_task_kernels(task)->multiply(product->alpha, &a, &b, beta, c, work);
    }
}

static tfl_status run_gemm(const struct tfl_task *task, void *work)
{
    const struct arguments *arguments = task->arguments;
    tfl_multiply_block(task, &arguments->product, 0, 0, arguments->beta, &task->views[0], work);
    return TFL_OK;
}

/* The rated speed includes the pass over C at the rated k. A smaller k hides less of it. */
static double get_memory_traffic(const struct tfl_task *task)
{
    double k = (double)((const struct arguments *)task->arguments)->product.k;
    int64_t operand_bytes = tfl_view_bytes(&task->views[1]) + tfl_view_bytes(&task->views[2]);
    return (double)tfl_max(tfl_view_bytes(&task->views[0]), operand_bytes) *
           fmax(0, 1 - k / TFL_BSP_RATED_DEPTH);
}

static const struct tfl_codelet codelet = {.name = "update",
                                           .modes = {TFL_WRITE, TFL_READ, TFL_READ},
                                           .get_memory_traffic = get_memory_traffic,
                                           .run = run_gemm};

static tfl_scalar multiply_scalars(tfl_scalar a, tfl_scalar b)
{
    if (tfl_scalar_is(b, 1))
        return a;
    return (tfl_scalar){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

struct tfl_product tfl_describe_gemm(struct tfl_step step, struct tfl_view c, struct tfl_operand a,
                                     struct tfl_operand b, struct tfl_task *task)
{
    struct tfl_view stored = tfl_view_stored(c);
    a.view = tfl_get_replica(step, a.replicas, a.view, &stored);
    b.view = tfl_get_replica(step, b.replicas, b.view, &stored);
    const struct tfl_operand *for_rows = c.transposed ? &b : &a;
    struct tfl_view for_cols = c.transposed ? a.view : b.view;
    task->views[0] = stored;
    task->views[1] = for_rows->view;
    task->views[2] = for_rows->pack_mode == TFL_PACK_BOTH ? for_cols : tfl_view_transpose(for_cols);
    task->flops = tfl_flops(c.type, (double)c.rows * (double)c.cols * (double)a.k);
    /* The direct kernel has a path of its own for a vector. */
    bool is_vector = for_rows->pack_mode == TFL_PACK_NONE && (c.rows == 1 || c.cols == 1);
    task->variant = is_vector ? TFL_PACK_BOTH + 1 : for_rows->pack_mode;
    task->has_progress_points = for_rows->pack_mode == TFL_PACK_BOTH;
    return (struct tfl_product){multiply_scalars(a.alpha, b.alpha), a.k, for_rows->pack_mode,
                                tfl_get_pooled_core_count(&step.graph->placement)};
}

void tfl_submit_gemm(struct tfl_step step, struct tfl_view c, struct tfl_operand a,
                     struct tfl_operand b, tfl_scalar beta)
{
    if (tfl_view_empty(&c))
        return;
    struct arguments arguments = {.beta = beta};
    struct tfl_task task = {.codelet = &codelet, TFL_ARGUMENTS(arguments)};
    arguments.product = tfl_describe_gemm(step, c, a, b, &task);
    tfl_submit(step, &task);
}
