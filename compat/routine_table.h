/* Macros that expand the routine tables, lapack/routines.inc and scalapack/routines.inc. A row is
 *
 *     ROUTINE(name, precisions, class, (m, n, k), parameters...)
 *
 * `precisions` is one of the TFL_PRECISIONS_ suffixes, `class` is a row of the thresholds in
 * dispatch_rule.c, and the work is proportional to m n k. The parameters have their standard names
 * and order, and the structs below give each name its type. */
#ifndef TFL_COMPAT_ROUTINE_TABLE_H
#define TFL_COMPAT_ROUTINE_TABLE_H

#include <stdint.h>

/* A routine's implementation receives `const char *` and `const int *` by value. The hidden lengths
 * that Fortran appends are not declared: only the first letter of an option is read. */
struct tfl_fortran_parameters {
    const char *trans, *transa, *transb, *side, *uplo, *diag;
    const int *m, *n, *k, *nrhs, *lda, *ldb, *ldc, *ldx, *lwork, *liwork;
    const int *ia, *ja, *ib, *jb, *ic, *jc, *ix, *jx, *iy, *jy, *incx, *incy;
    const void *alpha, *beta, *desca, *descb, *descc, *descx, *descy;
    void *a, *b, *c, *x, *y, *work, *swork, *rwork;
    int *ipiv, *iwork, *iter, *info;
};

/* Integers are declared with the width of their register or stack slot, so that an ILP64 caller's
 * values are forwarded whole. An implementation receives them as int, and scalars by address. */
#define TFL_DEFINE_CBLAS_PARAMETERS(letter, scalar)                                                \
    struct tfl_cblas_parameters_##letter {                                                         \
        intptr_t layout, transa, transb, side, uplo, diag, m, n, k, lda, ldb, ldc;                 \
        typeof(scalar) alpha, beta;                                                                \
        void *a, *b, *c;                                                                           \
    }
TFL_DEFINE_CBLAS_PARAMETERS(s, float);
TFL_DEFINE_CBLAS_PARAMETERS(d, double);
TFL_DEFINE_CBLAS_PARAMETERS(c, const void *);
TFL_DEFINE_CBLAS_PARAMETERS(z, const void *);

/* Each applies `macro` to a precision's letter, its tfl_type and the other arguments. */
#define TFL_PRECISIONS_D(macro, ...) macro(d, TFL_D, __VA_ARGS__)
#define TFL_PRECISIONS_Z(macro, ...) macro(z, TFL_Z, __VA_ARGS__)
#define TFL_PRECISIONS_CZ(macro, ...) macro(c, TFL_C, __VA_ARGS__) macro(z, TFL_Z, __VA_ARGS__)
#define TFL_PRECISIONS_SDCZ(macro, ...)                                                            \
    macro(s, TFL_S, __VA_ARGS__) macro(d, TFL_D, __VA_ARGS__) TFL_PRECISIONS_CZ(macro, __VA_ARGS__)

/* The comma-separated list of macro(context, x) for each x of at most 32 arguments. */
#define TFL_MAP(macro, context, ...) TFL_RESCAN_32(TFL_MAP_STEP(macro, context, __VA_ARGS__))
#define TFL_MAP_STEP(macro, context, x, ...)                                                       \
    macro(context, x) __VA_OPT__(, TFL_MAP_NEXT TFL_PARENTHESES(macro, context, __VA_ARGS__))
#define TFL_MAP_NEXT() TFL_MAP_STEP
#define TFL_PARENTHESES ()
#define TFL_RESCAN_32(...) TFL_RESCAN_8(TFL_RESCAN_8(TFL_RESCAN_8(TFL_RESCAN_8(__VA_ARGS__))))
#define TFL_RESCAN_8(...) TFL_RESCAN_2(TFL_RESCAN_2(TFL_RESCAN_2(TFL_RESCAN_2(__VA_ARGS__))))
#define TFL_RESCAN_2(...) __VA_ARGS__

static inline char tfl_load_letter(const void *parameter)
{
    return **(const char *const *)parameter;
}

static inline int tfl_load_integer(const void *parameter)
{
    return **(const int *const *)parameter;
}

static inline int tfl_narrow_integer(const void *parameter)
{
    return (int)*(const intptr_t *)parameter;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names that are declared. */
#define TFL_LOAD(context, x)                                                                       \
    _Generic(x,                                                                                    \
        const char *: tfl_load_letter(&x),                                                         \
        const int *: tfl_load_integer(&x),                                                         \
        intptr_t: tfl_narrow_integer(&x),                                                          \
        float: &x,                                                                                 \
        double: &x,                                                                                \
        default: x)
#define TFL_DECLARE_PARAMETER(types, x) typeof(((struct types *)0)->x) x
#define TFL_DECLARE_VALUE(types, x) [[maybe_unused]] typeof(TFL_LOAD(, ((struct types *)0)->x)) x
/* NOLINTEND(bugprone-macro-parentheses) */

/* The parameter list of an exported symbol; that of its implementation; and the arguments that the
 * first passes to the second. `types` is the tag of one of the structs above. */
#define TFL_PARAMETERS(types, ...) TFL_MAP(TFL_DECLARE_PARAMETER, types, __VA_ARGS__)
#define TFL_VALUE_PARAMETERS(types, ...) TFL_MAP(TFL_DECLARE_VALUE, types, __VA_ARGS__)
#define TFL_VALUES(...) TFL_MAP(TFL_LOAD, , __VA_ARGS__)

#define TFL_UNWRAP(...) __VA_ARGS__

#endif
