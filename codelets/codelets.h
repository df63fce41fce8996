/* The tasks that graphs are made of. Each function submits one, unless it has nothing to do. */
#ifndef TFL_CODELETS_CODELETS_H
#define TFL_CODELETS_CODELETS_H

#include "codelets/kernels/kernels.h"
#include "runtime/base/memory.h"
#include "runtime/graph/replicas.h"

static inline const struct tfl_kernels *tfl_task_kernels(const struct tfl_task *task)
{
    return tfl_kernels(task->isa, task->views[0].type);
}

/* ---- Costs ---- */

/* The real flops in that many multiply-adds. */
static inline double tfl_flops(tfl_type type, double multiply_adds)
{
    return (tfl_is_complex(type) ? 8 : 2) * multiply_adds;
}

static inline double tfl_lu_flops(tfl_type type, int64_t m, int64_t n)
{
    double shorter = (double)tfl_min(m, n), longer = (double)tfl_max(m, n);
    return tfl_flops(type, shorter * shorter * (longer - shorter / 3) / 2);
}

static inline double tfl_cholesky_flops(tfl_type type, int64_t n)
{
    return tfl_lu_flops(type, n, n) / 2;
}

/* The memory traffic of scattered rows, each of whose elements brings a cache line. */
static inline double tfl_get_row_traffic(const struct tfl_view *view, int64_t row_count)
{
    return (double)tfl_min(tfl_view_bytes(view), TFL_ALIGNMENT * row_count * view->cols);
}

/* ---- Copies and passes ---- */

/* B = A */
void tfl_submit_lacpy(struct tfl_step step, struct tfl_view b, struct tfl_view a);
/* B = beta B + A */
void tfl_submit_geadd(struct tfl_step step, struct tfl_view b, tfl_scalar beta, struct tfl_view a);
/* A = alpha A. An alpha of 0 clears NaN too. */
void tfl_submit_lascl(struct tfl_step step, struct tfl_view a, tfl_scalar alpha);
/* buffer = alpha A, packed. */
void tfl_submit_pack(struct tfl_step step, struct tfl_view buffer, struct tfl_packing packing,
                     tfl_scalar alpha, struct tfl_view a);
/* The job's vectors are no part of the graph: no other task may write them before a wait. */
void tfl_submit_survey(struct tfl_step step, struct tfl_view a, struct tfl_view copy,
                       struct tfl_survey job);

/* ---- Row swaps ---- */

/* Swaps whose pivots an earlier task computes. Pivots are int64_t, in a column of TFL_D. */
struct tfl_pending_swaps {
    struct tfl_view pivots; /* empty for no swaps */
    int64_t origin;         /* the pivots' index for the first row of the swapped view */
    bool reversed;
};

/* For a task that runs after the pivots have been computed. */
static inline struct tfl_swaps tfl_resolve_swaps(const struct tfl_pending_swaps *swaps)
{
    return (struct tfl_swaps){(const int64_t *)swaps->pivots.base, swaps->pivots.rows,
                              swaps->origin, swaps->reversed};
}

/* A = P A */
void tfl_submit_laswp(struct tfl_step step, struct tfl_view a, struct tfl_pending_swaps swaps);

/* ---- Products ---- */

/* Which of a product's operands are packed. */
enum tfl_pack_mode : uint8_t {
    TFL_PACK_NONE,
    TFL_PACK_A,   /* the one for C's stored rows, in micropanels for the direct kernel */
    TFL_PACK_BOTH /* for BLIS's micro-kernel */
};

/* A factor of C = A B^T: `size` rows of A or of B, by `k`. */
struct tfl_operand {
    struct tfl_view view; /* size x k, or the packed buffer */
    int64_t size, k;
    tfl_scalar alpha; /* still to be applied */
    enum tfl_pack_mode pack_mode;
    struct tfl_view *replicas; /* its table; or nullptr, and all tasks read the view itself */
};

/* C = A B^T + beta C. The operand for C's stored rows gives the pack mode. */
void tfl_submit_gemm(struct tfl_step step, struct tfl_view c, struct tfl_operand a,
                     struct tfl_operand b, tfl_scalar beta);

/* For codelets that update part of a tile: how a task's views 1 and 2 are multiplied. */
struct tfl_product {
    tfl_scalar alpha;
    int64_t k;
    enum tfl_pack_mode pack_mode;
    int pooled_core_count;
};

/* Gives the task the views and the flops of tfl_submit_gemm's. View 0 is the stored C. */
struct tfl_product tfl_describe_gemm(struct tfl_step step, struct tfl_view c, struct tfl_operand a,
                                     struct tfl_operand b, struct tfl_task *task);
/* C = beta C + the block of the product that starts at (row, col), multiples of mr and nr. */
void tfl_multiply_block(const struct tfl_task *task, const struct tfl_product *product, int64_t row,
                        int64_t col, tfl_scalar beta, const struct tfl_view *c, void *work);
/* mr, or else nr. */
int64_t tfl_get_register_block(const struct tfl_task *task, const struct tfl_product *product,
                               bool of_rows);

/* ---- Solves and factorizations ---- */

/* X = T^-1 P B in B's first rows, which is packed for the updates while it is in cache. */
struct tfl_trsm_job {
    struct tfl_view t, b;
    struct tfl_shape shape;
    struct tfl_pending_swaps swaps;
    struct tfl_view buffer; /* empty for no packing */
    struct tfl_packing packing;
    bool packs_negated;
    struct tfl_view copy; /* with a buffer, this gets X too unless it is empty */
};

void tfl_submit_trsm(struct tfl_step step, const struct tfl_trsm_job *job);

/* P A = L U. A's first row has the index `origin` in the pivots. */
void tfl_submit_getrf(struct tfl_step step, struct tfl_view a, struct tfl_view pivots,
                      int64_t origin);
/* Fails the queue if a pivot was zero, before any later task can change `result`. */
void tfl_submit_check_pivots(struct tfl_step step, struct tfl_view pivots, struct tfl_view result);

/* A = L L^H for a diagonal block that starts in column `origin`. A pivot that is not positive fails
 * the queue, with its column as the error's index. */
void tfl_submit_potrf(struct tfl_step step, struct tfl_view a, int64_t origin);

#endif
