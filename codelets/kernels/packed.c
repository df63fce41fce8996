/* Products of packed operands, on BLIS's real micro-kernels. */
#include "codelets/kernels/kernels.h"

#include "runtime/base/progress_hook.h"

#include <blis.h>
#include <pthread.h>

struct micro_kernel {
    const void *context;
    void_fp function;
    int64_t rows, cols; /* of the column-major tile that it updates */
    bool is_padded;     /* it expects micropanels wider than its tile, so ours runs instead */
    bool flipped;       /* it wants C stored by rows, so it gets the transposed product */
};

static struct micro_kernel micro_kernels[TFL_ISA_COUNT][2];

/* BLIS's own choice goes by CPU model, and gives its slowest kernels to a model it does not know.
 */
static arch_t architecture(enum tfl_isa isa)
{
#ifdef __x86_64__
    return isa == TFL_ISA_AVX512 ? BLIS_ARCH_SKX
           : isa == TFL_ISA_AVX2 ? BLIS_ARCH_HASWELL
                                 : BLIS_ARCH_GENERIC;
#else
    (void)isa;
    return bli_arch_query_id();
#endif
}

void *tfl_get_blis_context(enum tfl_isa isa)
{
#if TFL_BLIS_MAJOR >= 2
    return (void *)bli_gks_lookup_id(architecture(isa));
#else
    return (void *)bli_gks_lookup_nat_cntx(architecture(isa));
#endif
}

/* BLIS keeps PACKMR and PACKNR as the maxima of MR and NR. */
static bool is_padded(cntx_t *context, num_t type, bszid_t size)
{
    return bli_cntx_get_blksz_max_dt(type, size, context) !=
           bli_cntx_get_blksz_def_dt(type, size, context);
}

static struct micro_kernel look_up(enum tfl_isa isa, num_t type)
{
    cntx_t *context = tfl_get_blis_context(isa);
#if TFL_BLIS_MAJOR >= 1
    void_fp function = bli_cntx_get_ukr_dt(type, BLIS_GEMM_UKR, context);
    bool flipped = bli_cntx_get_ukr_prefs_dt(type, BLIS_GEMM_UKR_ROW_PREF, context);
#else
    void_fp function = bli_cntx_get_l3_nat_ukr_dt(type, BLIS_GEMM_UKR, context);
    bool flipped = bli_cntx_l3_nat_ukr_prefers_rows_dt(type, BLIS_GEMM_UKR, context);
#endif
    return (struct micro_kernel){
        .context = context,
        .function = function,
        .rows = bli_cntx_get_blksz_def_dt(type, flipped ? BLIS_NR : BLIS_MR, context),
        .cols = bli_cntx_get_blksz_def_dt(type, flipped ? BLIS_MR : BLIS_NR, context),
        .is_padded = is_padded(context, type, BLIS_MR) || is_padded(context, type, BLIS_NR),
        .flipped = flipped};
}

static void look_up_all(void)
{
    bli_init();
    for (enum tfl_isa isa = 0; isa <= tfl_isa_best(); isa++) {
        micro_kernels[isa][TFL_S] = look_up(isa, BLIS_FLOAT);
        micro_kernels[isa][TFL_D] = look_up(isa, BLIS_DOUBLE);
    }
}

static tfl_type real_type(tfl_type type)
{
    return tfl_is_single(type) ? TFL_S : TFL_D;
}

static const struct micro_kernel *micro_kernel(enum tfl_isa isa, tfl_type type)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_up_all);
    return &micro_kernels[isa][real_type(type)];
}

struct tfl_packing tfl_packing(enum tfl_isa isa, tfl_type type, bool for_rows)
{
    const struct micro_kernel *kernel = micro_kernel(isa, type);
    if (!tfl_is_complex(type))
        return (struct tfl_packing){for_rows ? kernel->rows : kernel->cols, TFL_WHOLE_ELEMENTS};
    return for_rows ? (struct tfl_packing){kernel->rows / 2, TFL_DOUBLED}
                    : (struct tfl_packing){kernel->cols, TFL_SPLIT};
}

/* A real product on packed panels. */
struct product {
    const struct micro_kernel *kernel;
    const struct tfl_kernels *edge_kernels;
    const char *p, *q;
    struct tfl_view c;
    int64_t depth, line_bytes;
    double beta;
    void *work;
};

/* The one signature that every release's typed micro-kernels have in machine code. */
typedef void micro_function(dim_t m, dim_t n, dim_t k, const void *alpha, const void *a,
                            const void *b, const void *beta, void *c, inc_t row_stride,
                            inc_t col_stride, auxinfo_t *next, const void *context);

static void multiply_whole_tiles(const struct product *product, struct tfl_range rows, int64_t col)
{
    const struct micro_kernel *kernel = product->kernel;
    micro_function *function = __extension__(micro_function *) kernel->function;
    float singles[] = {1, (float)product->beta};
    double doubles[] = {1, product->beta};
    bool single = product->c.type == TFL_S;
    const void *one = single ? (void *)&singles[0] : &doubles[0];
    const void *beta = single ? (void *)&singles[1] : &doubles[1];
    const char *q = product->q + col * product->line_bytes;
    auxinfo_t next = {.a_next = (void *)q, .b_next = (void *)q};
    for (int64_t row = rows.begin; row < rows.end; row += kernel->rows) {
        const char *p = product->p + row * product->line_bytes;
        void *c = tfl_view_at(&product->c, row, col);
        if (kernel->flipped)
            function(kernel->cols, kernel->rows, product->depth, one, q, p, beta, c, product->c.ld,
                     1, &next, kernel->context);
        else
            function(kernel->rows, kernel->cols, product->depth, one, p, q, beta, c, 1,
                     product->c.ld, &next, kernel->context);
    }
}

/* BLIS would compute a whole tile aside and copy part of it. Our kernel masks instead. */
static void multiply_edge_tiles(const struct product *product, struct tfl_range rows,
                                struct tfl_range cols)
{
    const struct micro_kernel *kernel = product->kernel;
    struct tfl_view q = {.base = (char *)product->q + cols.begin * product->line_bytes,
                         .rows = product->depth,
                         .cols = tfl_length(cols),
                         .ld = kernel->cols,
                         .type = product->c.type,
                         .transposed = true};
    for (int64_t row = rows.begin; row < rows.end; row += kernel->rows) {
        struct tfl_range part = tfl_span(row, tfl_min(row + kernel->rows, rows.end));
        struct tfl_view p = {.base = (char *)product->p + row * product->line_bytes,
                             .rows = tfl_length(part),
                             .cols = product->depth,
                             .ld = kernel->rows,
                             .type = product->c.type};
        struct tfl_view c = tfl_view_part(product->c, part, cols);
        product->edge_kernels->multiply(tfl_real(1), &p, &q, tfl_real(product->beta), &c,
                                        product->work);
    }
}

static void multiply_rows(const struct product *product, struct tfl_range rows)
{
    const struct micro_kernel *kernel = product->kernel;
    int64_t whole_rows = rows.end - tfl_length(rows) % kernel->rows;
    for (int64_t col = 0; col < product->c.cols; col += kernel->cols) {
        struct tfl_range cols = tfl_span(col, tfl_min(col + kernel->cols, product->c.cols));
        bool uses_blis = tfl_length(cols) == kernel->cols && !kernel->is_padded;
        int64_t whole_end = uses_blis ? whole_rows : rows.begin;
        multiply_whole_tiles(product, tfl_span(rows.begin, whole_end), col);
        if (whole_end < rows.end)
            multiply_edge_tiles(product, tfl_span(whole_end, rows.end), cols);
        tfl_run_progress_hook();
    }
}

void tfl_multiply_packed(enum tfl_isa isa, int64_t depth, const void *for_rows,
                         const void *for_cols, tfl_scalar beta, const struct tfl_view *c,
                         int pooled_cores, void *work)
{
    if (beta.im != 0) {
        tfl_kernels(isa, c->type)->scale(c, beta);
        beta = tfl_real(1);
    }
    tfl_type real = real_type(c->type);
    int64_t parts = tfl_is_complex(c->type) ? 2 : 1;
    struct product product = {.kernel = micro_kernel(isa, real),
                              .edge_kernels = tfl_kernels(isa, real),
                              .p = for_rows,
                              .q = for_cols,
                              .c = {.base = c->base,
                                    .rows = c->rows * parts,
                                    .cols = c->cols,
                                    .ld = c->ld * parts,
                                    .type = real},
                              .depth = depth * parts,
                              .line_bytes = depth * tfl_type_size(c->type),
                              .beta = beta.re,
                              .work = work};
    /* Cores that share an operand pool their caches. */
    int64_t blocks =
        tfl_ceil_div(product.c.rows * product.line_bytes, tfl_get_a_block_bytes() * pooled_cores);
    int64_t block = tfl_round_up(tfl_ceil_div(product.c.rows, blocks), product.kernel->rows);
    for (int64_t row = 0; row < product.c.rows; row += block)
        multiply_rows(&product, tfl_span(row, tfl_min(row + block, product.c.rows)));
}

const char *tfl_blis_version(void)
{
    return bli_info_get_version_str();
}

const char *tfl_blis_configuration(enum tfl_isa isa)
{
    return bli_arch_string(architecture(isa));
}
