/* Vectors of this instance's instruction set. Complex elements stay interleaved. */
#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define LANES (VECTOR_BYTES / (DOUBLE_PRECISION ? 8 : 4))
enum {
    WIDTH = LANES / PARTS, /* elements in a vector */
    MANY_REGISTERS = VECTOR_BYTES == 64,
    LINE_ELEMENTS = 64 / SCALAR_BYTES
};

typedef real vec __attribute__((vector_size(VECTOR_BYTES)));
typedef real loose_vec __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef real_bits bits __attribute__((vector_size(VECTOR_BYTES)));

/* The list f(0, x), f(1, x), ..., one for each lane. */
#define FOUR_LANES(f, x, at) f((at), x), f((at) + 1, x), f((at) + 2, x), f((at) + 3, x)
#if LANES == 2
#define EACH_LANE(f, x) f(0, x), f(1, x)
#elif LANES == 4
#define EACH_LANE(f, x) FOUR_LANES(f, x, 0)
#elif LANES == 8
#define EACH_LANE(f, x) FOUR_LANES(f, x, 0), FOUR_LANES(f, x, 4)
#else
#define EACH_LANE(f, x)                                                                            \
    FOUR_LANES(f, x, 0), FOUR_LANES(f, x, 4), FOUR_LANES(f, x, 8), FOUR_LANES(f, x, 12)
#endif

/* Lane i of the result is lane f(i, x) of a and b laid end to end. */
#ifdef __clang__
#define SHUFFLE(a, b, f, x) __builtin_shufflevector(a, b, EACH_LANE(f, x))
#else
#define SHUFFLE(a, b, f, x) __builtin_shuffle(a, b, (bits){EACH_LANE(f, x)})
#endif

#define SAME(lane, x) (x)
#define QUOTIENT(lane, x) ((lane) / (x))
#define PARTNER(lane, distance) (((lane) ^ (distance)) % LANES)
#define SIGN_IF_PARITY(lane, parity) ((lane) % 2 == (parity) ? (real)-0.0 : 0)

/* The AVX intrinsic of that name, for this instance's vectors. */
#if VECTOR_BYTES == 64 && DOUBLE_PRECISION
#define X86(name) _mm512_##name##_pd
#elif VECTOR_BYTES == 64
#define X86(name) _mm512_##name##_ps
#elif DOUBLE_PRECISION
#define X86(name) _mm256_##name##_pd
#else
#define X86(name) _mm256_##name##_ps
#endif

INLINE vec splat(real x)
{
    return (vec){EACH_LANE(SAME, x)};
}

INLINE vec load(const scalar *from)
{
    return *(const loose_vec *)from;
}

INLINE void store(scalar *to, vec x)
{
    *(loose_vec *)to = x;
}

/* The index of the element that each lane belongs to. */
INLINE bits element_indices(void)
{
    return (bits){EACH_LANE(QUOTIENT, PARTS)};
}

/* A `part` selects the first elements of a vector; loading one gives zeros for the rest.
 * `larger` returns b if a is NaN. `equal_lanes` has a bit for each lane. */
#if VECTOR_BYTES == 64

#if DOUBLE_PRECISION
typedef __mmask8 part;
#else
typedef __mmask16 part;
#endif

INLINE part first_elements(int64_t count)
{
    return (part)((1U << (count * PARTS)) - 1);
}

INLINE vec load_part(const scalar *from, part which)
{
    return X86(maskz_loadu)(which, from);
}

INLINE void store_part(scalar *to, part which, vec x)
{
    X86(mask_storeu)(to, which, x);
}

INLINE unsigned equal_lanes(vec a, vec b)
{
#if DOUBLE_PRECISION
    return _mm512_cmp_pd_mask(a, b, _CMP_EQ_OQ);
#else
    return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ);
#endif
}

#elif VECTOR_BYTES == 32

typedef int64_t part;

INLINE part first_elements(int64_t count)
{
    return count;
}

INLINE vec load_part(const scalar *from, part which)
{
    return X86(maskload)((const real *)from, (__m256i)(element_indices() < (real_bits)which));
}

/* A masked store takes up to 42 micro-operations on AMD's AVX2 cores, so this stores 16, 8 and 4
 * bytes as needed. */
INLINE void store_part(scalar *to, part which, vec x)
{
    if (which == WIDTH) {
        store(to, x);
        return;
    }
    char *bytes = (char *)to;
    __m128 half = _mm256_castps256_ps128((__m256)x);
    if (which * SCALAR_BYTES & 16) {
        _mm_storeu_ps((float *)bytes, half);
        half = _mm256_extractf128_ps((__m256)x, 1);
        bytes += 16;
    }
    if (which * SCALAR_BYTES & 8) {
        _mm_storeu_si64(bytes, (__m128i)half);
        half = _mm_movehl_ps(half, half);
        bytes += 8;
    }
    if (which * SCALAR_BYTES & 4)
        _mm_store_ss((float *)bytes, half);
}

INLINE unsigned equal_lanes(vec a, vec b)
{
    return (unsigned)X86(movemask)((vec)(a == b));
}

#else

typedef int64_t part;

INLINE part first_elements(int64_t count)
{
    return count;
}

static __attribute__((noinline)) vec load_few(const scalar *from, int64_t count)
{
    vec x = {0};
    memcpy(&x, from, (size_t)count * sizeof *from);
    return x;
}

static __attribute__((noinline)) void store_few(scalar *to, int64_t count, vec x)
{
    memcpy(to, &x, (size_t)count * sizeof *to);
}

INLINE vec load_part(const scalar *from, part which)
{
    return which == WIDTH ? load(from) : load_few(from, which);
}

INLINE void store_part(scalar *to, part which, vec x)
{
    if (which == WIDTH)
        store(to, x);
    else
        store_few(to, which, x);
}

INLINE unsigned equal_lanes(vec a, vec b)
{
    unsigned lanes = 0;
    for (int lane = 0; lane < LANES; lane++)
        lanes |= (unsigned)(a[lane] == b[lane]) << lane;
    return lanes;
}

#endif

INLINE bits choose(bits condition, bits a, bits b)
{
    return (condition & a) | (~condition & b);
}

INLINE vec larger(vec a, vec b)
{
#if VECTOR_BYTES > 16
    return X86(max)(a, b);
#else
    return (vec)choose(a > b, (bits)a, (bits)b);
#endif
}

/* The largest lane, in every lane. */
INLINE vec largest_lane(vec x)
{
    x = larger(x, SHUFFLE(x, x, PARTNER, 1));
    if (LANES > 2)
        x = larger(x, SHUFFLE(x, x, PARTNER, 2));
    if (LANES > 4)
        x = larger(x, SHUFFLE(x, x, PARTNER, 4));
    if (LANES > 8)
        x = larger(x, SHUFFLE(x, x, PARTNER, 8));
    return x;
}

INLINE vec flip_signs(vec x, vec signs)
{
    return (vec)((bits)x ^ (bits)signs);
}

/* The signs that make `turn` multiply by i, or by -i. The latter also conjugate. */
INLINE vec turn_signs(bool negative)
{
    return negative ? (vec){EACH_LANE(SIGN_IF_PARITY, 1)} : (vec){EACH_LANE(SIGN_IF_PARITY, 0)};
}

INLINE vec turn(vec x, vec signs)
{
    return flip_signs(SHUFFLE(x, x, PARTNER, 1), signs);
}

/* The sign goes with the factor, which several vectors share. */
INLINE vec add_times_imaginary(vec sum, vec x, real im, bool negative)
{
    return sum + SHUFFLE(x, x, PARTNER, 1) * flip_signs(splat(im), turn_signs(negative));
}

/* sum + x * factor */
INLINE vec add_times(vec sum, vec x, scalar factor)
{
    sum += x * real_part(factor);
    return COMPLEX_NUMBERS ? add_times_imaginary(sum, x, imaginary_part(factor), false) : sum;
}

INLINE vec subtract_times(vec sum, vec x, scalar factor)
{
    sum -= x * real_part(factor);
    return COMPLEX_NUMBERS ? add_times_imaginary(sum, x, imaginary_part(factor), true) : sum;
}

INLINE vec times(vec x, scalar factor)
{
    vec product = x * real_part(factor);
    return COMPLEX_NUMBERS ? add_times_imaginary(product, x, imaginary_part(factor), false)
                           : product;
}

/* |re| + |im|, by which LAPACK chooses pivots, in each lane of an element. */
INLINE vec magnitude(vec x)
{
    x = (vec)((bits)x & ~(bits)splat((real)-0.0));
    return COMPLEX_NUMBERS ? x + SHUFFLE(x, x, PARTNER, 1) : x;
}

#define EVEN_BLOCKS(lane, size) ((lane) & (size) ? LANES + (lane) - (size) : (lane))
#define ODD_BLOCKS(lane, size) ((lane) & (size) ? LANES + (lane) : (lane) + (size) % LANES)

/* Transposes a square of WIDTH x WIDTH elements, by exchanging ever larger blocks. */
INLINE void transpose_square(vec square[WIDTH])
{
    UNROLLED
    for (int distance = 1; distance < WIDTH; distance *= 2) {
        UNROLLED
        for (int i = 0; i < WIDTH; i++) {
            if (i & distance)
                continue;
            vec a = square[i], b = square[i + distance];
            int size = distance * PARTS;
            square[i] = size == 1   ? SHUFFLE(a, b, EVEN_BLOCKS, 1)
                        : size == 2 ? SHUFFLE(a, b, EVEN_BLOCKS, 2)
                        : size == 4 ? SHUFFLE(a, b, EVEN_BLOCKS, 4)
                                    : SHUFFLE(a, b, EVEN_BLOCKS, 8);
            square[i + distance] = size == 1   ? SHUFFLE(a, b, ODD_BLOCKS, 1)
                                   : size == 2 ? SHUFFLE(a, b, ODD_BLOCKS, 2)
                                   : size == 4 ? SHUFFLE(a, b, ODD_BLOCKS, 4)
                                               : SHUFFLE(a, b, ODD_BLOCKS, 8);
        }
    }
}
