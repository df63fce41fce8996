/* The arithmetic: one table of kernels for each instruction set and element type.
 * `work` is always TFL_WORK_BYTES of aligned, private memory. */
#ifndef TFL_CODELETS_KERNELS_KERNELS_H
#define TFL_CODELETS_KERNELS_KERNELS_H

#include "codelets/kernels/matvec.h"
#include "runtime/base/isa.h"
#include "runtime/base/view.h"

/* A pivot is its row, or that row's complement if its value was exactly zero. */
static inline int64_t tfl_pivot(int64_t row, bool zero)
{
    return zero ? ~row : row;
}

static inline bool tfl_pivot_is_zero(int64_t pivot)
{
    return pivot < 0;
}

static inline int64_t tfl_pivot_row(int64_t pivot)
{
    return pivot < 0 ? ~pivot : pivot;
}

/* Row swaps, in order or from the last to the first: row i of a view with its row
 * rows[i] - origin, for i below count. */
struct tfl_swaps {
    const int64_t *rows;
    int64_t count, origin;
    bool reversed;
};

struct tfl_swap {
    int64_t row, other;
};

static inline struct tfl_swap tfl_swap_at(struct tfl_swaps swaps, int64_t turn)
{
    int64_t row = swaps.reversed ? swaps.count - 1 - turn : turn;
    return (struct tfl_swap){row, tfl_pivot_row(swaps.rows[row]) - swaps.origin};
}

struct tfl_shape {
    tfl_triangle triangle;
    tfl_diagonal diagonal;
};

/* How a product wants an operand: panels of `width` lines, each stored one summed index after
 * another. Complex products run on BLIS's real micro-kernel (the 1m method): a doubled operand
 * follows each index's values x with i x, and a split one parts them into real and imaginary runs.
 */
struct tfl_packing {
    int64_t width;
    enum { TFL_WHOLE_ELEMENTS, TFL_DOUBLED, TFL_SPLIT } form;
};

/* The elements that a packed operand takes for each of its own. */
static inline int64_t tfl_packing_growth(struct tfl_packing packing)
{
    return packing.form == TFL_DOUBLED ? 2 : 1;
}

/* Done to a few columns of B at a time, while they are in cache: swap its rows, overwrite the first
 * ones with the X of T X = B, and pack X^T. A transposed B cannot have swaps. */
struct tfl_substitution {
    struct tfl_view t, b;
    struct tfl_shape shape;
    struct tfl_swaps swaps;
    void *packed; /* NULL for no packing */
    struct tfl_packing packing;
    /* These two are read only with `packed`. */
    bool packs_negated;
    struct tfl_view copy; /* empty, or gets X too */
};

enum { TFL_MOST_CHOLESKY_ORDER = 256 };

/* A weight and a sum of weighted magnitudes for each row and column. Row sums are added to. */
struct tfl_survey {
    const double *row_weights, *col_weights;
    double *row_sums, *col_sums;
};

struct tfl_kernels {
    /* to = scale * from. The types may differ, except from complex to real. */
    void (*copy)(const struct tfl_view *to, tfl_scalar scale, const struct tfl_view *from);
    void (*fill)(const struct tfl_view *to, tfl_scalar value);
    /* A scale of 0 clears NaN too. */
    void (*scale)(const struct tfl_view *view, tfl_scalar scale);
    /* to = beta * to + from, for views that lie the same way. With beta = 0, `to` is not read. */
    void (*add)(const struct tfl_view *to, tfl_scalar beta, const struct tfl_view *from);
    /* For an untransposed A. `to` is empty, or gets the weighted A in its own or single precision.
     */
    void (*survey)(const struct tfl_view *a, const struct tfl_view *to,
                   const struct tfl_survey *job);
    /* Packs scale * from, whose rows are the lines and whose columns are summed over. */
    void (*pack)(void *to, struct tfl_packing packing, tfl_scalar scale,
                 const struct tfl_view *from);
    /* C = alpha A B + beta C, on operands as they lie. */
    void (*multiply)(tfl_scalar alpha, const struct tfl_view *a, const struct tfl_view *b,
                     tfl_scalar beta, const struct tfl_view *c, void *work);
    /* For an untransposed A. The vectors may have any stride. */
    void (*matvec)(const struct tfl_view *a, const struct tfl_matvec *job, void *work);
    /* diagonals(i, d) stands in row i and column first_col + i + d, if A has that column. */
    void (*matvec_banded)(const struct tfl_view *diagonals, int64_t first_col,
                          const struct tfl_matvec *job);
    void (*matvec_sparse)(const struct tfl_sparse_rows *a, const struct tfl_matvec *job);
    /* to[i] = from[rows[i]], and to[rows[i]] += from[i], for contiguous columns. */
    void (*pick)(const struct tfl_view *to, const struct tfl_view *from, const int32_t *rows);
    void (*add_at)(const struct tfl_view *to, const struct tfl_view *from, const int32_t *rows);
    /* The same with alpha = 1 and an untransposed C, for an A that is packed `strip_rows` wide. */
    void (*multiply_strips)(const void *a, const struct tfl_view *b, tfl_scalar beta,
                            const struct tfl_view *c, void *work);
    int64_t strip_rows;
    void (*solve)(const struct tfl_substitution *job, void *work);
    void (*swap_rows)(const struct tfl_view *view, struct tfl_swaps swaps, void *work);
    /* LU of an untransposed view of any shape. Pivot rows are counted from `origin`. */
    void (*factor)(const struct tfl_view *a, bool pivoting, int64_t *pivots, int64_t origin,
                   void *work);
    /* A = L L^H in the lower triangle, up to TFL_MOST_CHOLESKY_ORDER. Returns the first column
     * whose pivot is not positive, or else the order. */
    int64_t (*cholesky)(const struct tfl_view *a, void *work);
    /* The first row of an untransposed column with the largest |re| + |im|. */
    int64_t (*find_pivot)(const struct tfl_view *column);
    /* Runs independent FMAs at the core's peak rate, and returns how many flops they were. */
    double (*spin_fma)(int64_t repeats);
};

const struct tfl_kernels *tfl_kernels(enum tfl_isa isa, tfl_type type);

/* Of the operand for C's rows, this much stays in L2 while the other one streams past. No sum
 * changes with it. */
constexpr int64_t TFL_MIN_A_BLOCK_BYTES = 128 << 10;
constexpr int64_t TFL_MAX_A_BLOCK_BYTES = 832 << 10;
int64_t tfl_get_a_block_bytes(void);

/* The packing of the operand whose lines are C's stored rows, or else its stored columns. */
struct tfl_packing tfl_packing(enum tfl_isa isa, tfl_type type, bool for_rows);

/* C = P Q^T + beta C by BLIS's micro-kernel, for an untransposed C and packed P and Q. */
void tfl_multiply_packed(enum tfl_isa isa, int64_t depth, const void *for_rows,
                         const void *for_cols, tfl_scalar beta, const struct tfl_view *c,
                         int pooled_cores, void *work);

const char *tfl_blis_version(void);
/* The cntx_t that serves a kernel set, once BLIS is initialized. */
void *tfl_get_blis_context(enum tfl_isa isa);
/* The BLIS sub-configuration that serves a kernel set. */
const char *tfl_blis_configuration(enum tfl_isa isa);

static inline double tfl_kernels_spin_fma(enum tfl_isa isa, tfl_type type, int64_t repeats)
{
    return tfl_kernels(isa, type)->spin_fma(repeats);
}

static inline tfl_scalar tfl_real(double value)
{
    return (tfl_scalar){value, 0};
}

#endif
