/* The element type of this instance. */
#include <complex.h>
#include <float.h>
#include <math.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

#if DOUBLE_PRECISION
typedef double real;
typedef int64_t real_bits;
#define REAL_MIN DBL_MIN
#define REAL_MAX DBL_MAX
#define REAL_EPSILON DBL_EPSILON
#define REAL_MAX_EXP DBL_MAX_EXP
/* Squares of numbers between this and its reciprocal neither overflow nor lose digits. */
#define SAFE_TO_SQUARE 0x1p500
#else
typedef float real;
typedef int32_t real_bits;
#define REAL_MIN FLT_MIN
#define REAL_MAX FLT_MAX
#define REAL_EPSILON FLT_EPSILON
#define REAL_MAX_EXP FLT_MAX_EXP
#define SAFE_TO_SQUARE 0x1p55F
#endif

#if !COMPLEX_NUMBERS
typedef real scalar;
#define TYPE (DOUBLE_PRECISION ? TFL_D : TFL_S)
#elif DOUBLE_PRECISION
typedef double complex scalar;
#define TYPE TFL_Z
#else
typedef float complex scalar;
#define TYPE TFL_C
#endif

enum { PARTS = COMPLEX_NUMBERS ? 2 : 1, SCALAR_BYTES = sizeof(scalar) };

/* A solve of order 256 or less uses only this much of `work`. Small least squares uses the rest. */
constexpr int64_t SOLVE_WORK_BYTES = (COMPLEX_NUMBERS ? 1152 : 896) << 10;

INLINE scalar make_scalar(real re, real im)
{
    union {
        real parts[2];
        scalar value;
    } both = {{re, im}};
    return both.value;
}

INLINE real real_part(scalar x)
{
    return (real)creal(x);
}

INLINE real imaginary_part(scalar x)
{
    return COMPLEX_NUMBERS ? (real)cimag(x) : 0;
}

INLINE real real_abs(real x)
{
    return DOUBLE_PRECISION ? (real)fabs((double)x) : (real)fabsf((float)x);
}

INLINE real real_root(real x)
{
    return DOUBLE_PRECISION ? (real)sqrt((double)x) : (real)sqrtf((float)x);
}

INLINE real squared_modulus(scalar x)
{
    return real_part(x) * real_part(x) +
           (COMPLEX_NUMBERS ? imaginary_part(x) * imaginary_part(x) : 0);
}

INLINE scalar narrow(tfl_scalar x)
{
    return make_scalar((real)x.re, (real)x.im);
}

INLINE scalar conjugate_if(bool conjugated, scalar x)
{
    return conjugated ? make_scalar(real_part(x), -imaginary_part(x)) : x;
}

INLINE scalar *first_of(const struct tfl_view *view)
{
    return (scalar *)view->base;
}

INLINE scalar *element(const struct tfl_view *view, int64_t row, int64_t col)
{
    return first_of(view) + row * tfl_row_stride(view) + col * tfl_col_stride(view);
}

/* A view of a kernel's private memory. */
INLINE struct tfl_view private_view(void *memory, int64_t rows, int64_t cols, int64_t ld)
{
    return (struct tfl_view){.base = memory, .rows = rows, .cols = cols, .ld = ld, .type = TYPE};
}

/* Division as x * rescale * inverse. The plain reciprocal of a tiny divisor overflows and that of
 * a huge one loses digits, so those are first brought nearer to 1 by a power of two. */
struct divisor {
    real rescale;
    scalar inverse;
};

static real rescale_for(real size)
{
    if (size == 0 || !isfinite(size))
        return 1;
    /* Stopping short of 1 means that x * rescale overflows only if the quotient does. */
    int exponent = size < 1 ? -ilogb(size) - 2 : 2 - ilogb(size);
    return (real)ldexp(1, (int)tfl_min(exponent, REAL_MAX_EXP - 1));
}

INLINE struct divisor make_divisor(scalar x)
{
    real re = real_abs(real_part(x)), im = real_abs(imaginary_part(x)), size = re > im ? re : im;
    real rescale = size > 1 / SAFE_TO_SQUARE && size < SAFE_TO_SQUARE ? 1 : rescale_for(size);
    if (rescale != 1)
        x *= rescale;
    if (imaginary_part(x) == 0)
        return (struct divisor){rescale, 1 / real_part(x)};
    real square = real_part(x) * real_part(x) + imaginary_part(x) * imaginary_part(x);
    return (struct divisor){rescale, conjugate_if(true, x) / square};
}
