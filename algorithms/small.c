/* Problems that would be a single task of each kind anyway. */
#include "algorithms/small.h"

#include "codelets/codelets.h"
#include "codelets/kernels/givens/givens_kernels.h"
#include "dist/io/element.h"
#include "dist/matrix.h"
#include "dist/pivots.h"
#include "runtime/base/fp_exceptions.h"
#include "runtime/base/stack.h"
#include "runtime/graph/wait.h"

#include <limits.h>

enum { MOST_INVERTED = 32, MOST_SOLVED = 512, MOST_MULTIPLY_ADDS = 64 * 64 * 64 };

struct small {
    const struct tfl_kernels *kernels;
    void *work;
};

/* The one predicate of the small path: nothing about the queue needs a graph to apply, order, trace
 * or save the work. */
static inline bool allows_small_path(const tfl_queue *queue)
{
    return !queue->options.requires_graph && !queue->grid && !queue->executor &&
           !queue->checkpoint && !queue->stream.trace && !tfl_has_failed(&queue->stream.failure) &&
           !tfl_has_pending_tasks(queue);
}

static inline bool begin(struct small *small, const tfl_queue *queue, tfl_type type, int m, int n,
                         int k)
{
    double size = (double)m * n * k * (tfl_is_complex(type) ? 2 : 1);
    if (size == 0 || size > MOST_MULTIPLY_ADDS || !allows_small_path(queue) ||
        !tfl_has_enough_stack())
        return false;
    small->kernels = tfl_kernels(queue->options.isa, type);
    small->work = tfl_get_thread_workspace();
    return small->work != NULL;
}

static inline struct tfl_view view_of(tfl_type type, tfl_op op, const tfl_small_array *array)
{
    bool transposed = op != TFL_NO_TRANS;
    return (struct tfl_view){.base = array->data,
                             .rows = transposed ? array->cols : array->rows,
                             .cols = transposed ? array->rows : array->cols,
                             .ld = array->ld,
                             .type = type,
                             .transposed = transposed,
                             .conjugated = op == TFL_CONJ_TRANS && tfl_is_complex(type)};
}

bool tfl_small_gemm(tfl_queue *queue, tfl_type type, tfl_op op_a, tfl_op op_b, tfl_scalar alpha,
                    const tfl_small_array *a, const tfl_small_array *b, tfl_scalar beta,
                    const tfl_small_array *c)
{
    TFL_HOLD_KERNEL_FP_EXCEPTIONS();
    struct small small;
    struct tfl_view left = view_of(type, op_a, a), right = view_of(type, op_b, b);
    struct tfl_view result = view_of(type, TFL_NO_TRANS, c);
    if (tfl_scalar_is(alpha, 0) || !begin(&small, queue, type, c->rows, c->cols, (int)left.cols))
        return false;
    small.kernels->multiply(alpha, &left, &right, beta, &result, small.work);
    return true;
}

/* The rest of the job is set field by field: clearing it all first would take a tenth of the time.
 */
static inline void solve(const struct small *small, struct tfl_substitution *job,
                         tfl_triangle triangle, tfl_diagonal diagonal)
{
    job->shape = (struct tfl_shape){triangle, diagonal};
    job->swaps.count = 0;
    job->packed = NULL;
    small->kernels->solve(job, small->work);
}

bool tfl_small_trsm(tfl_queue *queue, tfl_type type, tfl_side side, tfl_triangle triangle,
                    tfl_op op, tfl_diagonal diagonal, tfl_scalar alpha, const tfl_small_array *a,
                    const tfl_small_array *b)
{
    TFL_HOLD_KERNEL_FP_EXCEPTIONS();
    struct small small;
    bool right = side == TFL_RIGHT;
    if (tfl_scalar_is(alpha, 0) || !begin(&small, queue, type, b->rows, b->cols, a->rows))
        return false;
    struct tfl_substitution job;
    job.t = view_of(type, op, a);
    job.t.transposed = (op != TFL_NO_TRANS) != right;
    job.b = view_of(type, right ? TFL_TRANS : TFL_NO_TRANS, b);
    if (!tfl_scalar_is(alpha, 1))
        small.kernels->scale(&job.b, alpha);
    solve(&small, &job, (triangle == TFL_LOWER) != job.t.transposed ? TFL_LOWER : TFL_UPPER,
          diagonal);
    return true;
}

bool tfl_small_lu(tfl_queue *queue, tfl_type type, const tfl_small_array *a, int *pivots,
                  int *first_zero)
{
    TFL_HOLD_KERNEL_FP_EXCEPTIONS();
    struct small small;
    int steps = (int)tfl_min(a->rows, a->cols);
    if (steps > TFL_SMALL_ORDER || !begin(&small, queue, type, a->rows, a->cols, steps))
        return false;
    int64_t found[TFL_SMALL_ORDER];
    struct tfl_view view = view_of(type, TFL_NO_TRANS, a);
    small.kernels->factor(&view, true, found, 0, small.work);
    *first_zero = 0;
    for (int step = steps - 1; step >= 0; step--) {
        pivots[step] = (int)tfl_pivot_row(found[step]) + 1;
        *first_zero = tfl_pivot_is_zero(found[step]) ? step + 1 : *first_zero;
    }
    return true;
}

bool tfl_small_cholesky(tfl_queue *queue, tfl_type type, tfl_triangle triangle,
                        const tfl_small_array *a, int *indefinite)
{
    TFL_HOLD_KERNEL_FP_EXCEPTIONS();
    struct small small;
    if (a->rows > TFL_SMALL_ORDER || !begin(&small, queue, type, a->rows, a->rows, a->rows))
        return false;
    struct tfl_view l = view_of(type, triangle == TFL_LOWER ? TFL_NO_TRANS : TFL_TRANS, a);
    int done = (int)small.kernels->cholesky(&l, small.work);
    *indefinite = done < a->rows ? done + 1 : 0;
    return true;
}

bool tfl_small_cholesky_solve(tfl_queue *queue, tfl_type type, tfl_triangle triangle,
                              const tfl_small_array *factor, const tfl_small_array *b)
{
    TFL_HOLD_KERNEL_FP_EXCEPTIONS();
    struct small small;
    if (!begin(&small, queue, type, b->rows, b->rows, b->cols))
        return false;
    struct tfl_substitution job;
    job.b = view_of(type, TFL_NO_TRANS, b);
    job.t = view_of(type, triangle == TFL_LOWER ? TFL_NO_TRANS : TFL_CONJ_TRANS, factor);
    solve(&small, &job, TFL_LOWER, TFL_NON_UNIT);
    job.t = view_of(type, triangle == TFL_LOWER ? TFL_CONJ_TRANS : TFL_NO_TRANS, factor);
    solve(&small, &job, TFL_UPPER, TFL_NON_UNIT);
    return true;
}

static bool read_pivots(const int *pivots, int count, int64_t *rows)
{
    for (int step = 0; step < count; step++) {
        if (pivots[step] < 1 || pivots[step] > count)
            return false;
        rows[step] = pivots[step] - 1;
    }
    return true;
}

static void solve_factored(const struct small *small, struct tfl_substitution *job,
                           const int64_t *rows)
{
    bool plain = !job->t.transposed;
    struct tfl_swaps swaps = {rows, job->t.rows, 0, !plain};
    if (plain)
        small->kernels->swap_rows(&job->b, swaps, small->work);
    solve(small, job, TFL_LOWER, plain ? TFL_UNIT : TFL_NON_UNIT);
    solve(small, job, TFL_UPPER, plain ? TFL_NON_UNIT : TFL_UNIT);
    if (!plain)
        small->kernels->swap_rows(&job->b, swaps, small->work);
}

bool tfl_small_lu_solve(tfl_queue *queue, tfl_type type, tfl_op op, const tfl_small_array *lu,
                        const int *pivots, const tfl_small_array *b)
{
    TFL_HOLD_KERNEL_FP_EXCEPTIONS();
    struct small small;
    int64_t rows[MOST_SOLVED];
    if (lu->rows > MOST_SOLVED || !begin(&small, queue, type, lu->rows, lu->rows, b->cols) ||
        !read_pivots(pivots, lu->rows, rows))
        return false;
    struct tfl_substitution job;
    job.t = view_of(type, op, lu);
    job.b = view_of(type, TFL_NO_TRANS, b);
    solve_factored(&small, &job, rows);
    return true;
}

bool tfl_small_lu_inverse(tfl_queue *queue, tfl_type type, const tfl_small_array *lu,
                          const int *pivots)
{
    TFL_HOLD_KERNEL_FP_EXCEPTIONS();
    struct small small;
    int64_t rows[MOST_INVERTED];
    int n = lu->rows;
    if (n > MOST_INVERTED || !begin(&small, queue, type, n, n, n) || !read_pivots(pivots, n, rows))
        return false;
    _Alignas(TFL_ALIGNMENT) tfl_scalar space[MOST_INVERTED * MOST_INVERTED];
    struct tfl_view result = view_of(type, TFL_NO_TRANS, lu);
    struct tfl_view factors = view_of(type, TFL_NO_TRANS, &(tfl_small_array){space, n, n, n});
    struct tfl_view diagonal =
        view_of(type, TFL_NO_TRANS, &(tfl_small_array){lu->data, 1, n, lu->ld});
    diagonal.ld++;
    small.kernels->copy(&factors, tfl_real(1), &result);
    small.kernels->fill(&result, tfl_real(0));
    small.kernels->fill(&diagonal, tfl_real(1));
    struct tfl_substitution job;
    job.t = tfl_view_transpose(factors);
    job.b = tfl_view_transpose(result);
    solve_factored(&small, &job, rows);
    return true;
}

bool tfl_small_least_squares(tfl_queue *queue, tfl_type type, tfl_op op, const tfl_small_array *a,
                             const tfl_small_array *b, bool *singular)
{
    TFL_HOLD_KERNEL_FP_EXCEPTIONS();
    struct small small;
    bool wide = a->rows < a->cols;
    struct tfl_view tall = view_of(type, wide ? TFL_CONJ_TRANS : TFL_NO_TRANS, a);
    struct tfl_view sides = view_of(type, TFL_NO_TRANS, b);
    const struct tfl_givens_kernels *givens = tfl_get_givens_kernels(queue->options.isa, type);
    /* On a few columns, one core without a graph is as fast as about four with one. */
    int row_count = (int)tfl_ceil_div(tall.rows, tall.cols <= 16 ? 4 : 1);
    if (!begin(&small, queue, type, row_count, (int)tall.cols, b->cols > 0) ||
        !givens->solve_small(small.kernels, &tall, &sides, wide == (op == TFL_NO_TRANS),
                             small.work))
        return false;
    *singular = false;
    for (int i = 0; i < tall.cols; i++)
        *singular |= tfl_scalar_is(tfl_element_get(&tall, i, i), 0);
    return true;
}

/* ---- From handles ---- */

bool tfl_get_small_arrays(tfl_queue *queue, int count, tfl_matrix *const matrices[],
                          tfl_small_array arrays[])
{
    if (!allows_small_path(queue))
        return false;
    for (int i = 0; i < count; i++) {
        struct tfl_view view = *tfl_get_local_view(matrices[i]);
        if (tfl_max(view.ld, view.cols) > INT_MAX || tfl_is_data_pending(view.data))
            return false;
        arrays[i] = (tfl_small_array){view.base, (int)view.rows, (int)view.cols, (int)view.ld};
    }
    queue->stream.stats.workers = (int)tfl_max(queue->stream.stats.workers, 1);
    return true;
}

static bool are_few_and_idle(const struct tfl_view *pivots)
{
    return pivots->rows <= TFL_SMALL_ORDER && !tfl_is_data_pending(pivots->data);
}

bool tfl_try_small_lu(tfl_queue *queue, tfl_matrix *a, tfl_pivots *pivots)
{
    struct small small;
    tfl_small_array array;
    tfl_type type = tfl_matrix_type(a);
    struct tfl_view rows = tfl_pivots_view(pivots);
    if (!are_few_and_idle(&rows) || !tfl_get_small_arrays(queue, 1, &a, &array) ||
        !begin(&small, queue, type, array.rows, array.cols, (int)rows.rows))
        return false;
    struct tfl_view view = view_of(type, TFL_NO_TRANS, &array);
    small.kernels->factor(&view, true, (int64_t *)rows.base, 0, small.work);
    return true;
}

/* A zero pivot is left for the graph to report. */
bool tfl_try_small_lu_solve(tfl_queue *queue, tfl_op op, tfl_matrix *lu, tfl_pivots *pivots,
                            tfl_matrix *b)
{
    struct small small;
    tfl_small_array arrays[2];
    tfl_type type = tfl_matrix_type(b);
    struct tfl_view rows = tfl_pivots_view(pivots);
    if (!are_few_and_idle(&rows) ||
        !tfl_get_small_arrays(queue, 2, (tfl_matrix *[]){lu, b}, arrays) ||
        !begin(&small, queue, type, arrays[0].rows, arrays[0].rows, arrays[1].cols) ||
        tfl_pivots_first_zero(pivots) >= 0)
        return false;
    struct tfl_substitution job;
    job.t = view_of(type, op, &arrays[0]);
    job.b = view_of(type, TFL_NO_TRANS, &arrays[1]);
    solve_factored(&small, &job, (const int64_t *)rows.base);
    return true;
}
