/* Fortran's conventions, as the BLAS, LAPACK and ScaLAPACK share them. */
#ifndef TFL_COMPAT_FORTRAN_H
#define TFL_COMPAT_FORTRAN_H

#include "runtime/base/view.h"
#include "tileflow.h"

/* Not toupper, which depends on the host's locale. */
static inline char tfl_to_upper(char letter)
{
    return (char)(letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter);
}

static inline bool tfl_is_letter(char letter, char capital)
{
    return tfl_to_upper(letter) == capital;
}

/* Each reads an option letter of either case, and returns whether it is a valid one. */
static inline bool tfl_decode_op(char letter, tfl_op *op)
{
    if (tfl_is_letter(letter, 'N')) {
        *op = TFL_NO_TRANS;
        return true;
    }
    *op = tfl_is_letter(letter, 'T') ? TFL_TRANS : TFL_CONJ_TRANS;
    return *op == TFL_TRANS || tfl_is_letter(letter, 'C');
}

static inline bool tfl_decode_side(char letter, tfl_side *side)
{
    *side = tfl_is_letter(letter, 'L') ? TFL_LEFT : TFL_RIGHT;
    return *side == TFL_LEFT || tfl_is_letter(letter, 'R');
}

static inline bool tfl_decode_triangle(char letter, tfl_triangle *triangle)
{
    *triangle = tfl_is_letter(letter, 'L') ? TFL_LOWER : TFL_UPPER;
    return *triangle == TFL_LOWER || tfl_is_letter(letter, 'U');
}

static inline bool tfl_decode_diagonal(char letter, tfl_diagonal *diagonal)
{
    *diagonal = tfl_is_letter(letter, 'N') ? TFL_NON_UNIT : TFL_UNIT;
    return *diagonal == TFL_NON_UNIT || tfl_is_letter(letter, 'U');
}

static inline tfl_scalar tfl_load_scalar(tfl_type type, const void *array, int64_t index)
{
    const float *floats = array;
    const double *doubles = array;
    switch (type) {
    case TFL_S: return (tfl_scalar){floats[index], 0};
    case TFL_D: return (tfl_scalar){doubles[index], 0};
    case TFL_C: return (tfl_scalar){floats[2 * index], floats[2 * index + 1]};
    default: return (tfl_scalar){doubles[2 * index], doubles[2 * index + 1]};
    }
}

/* Answers a workspace query in the first element of `work`. */
void tfl_store_work_size(tfl_type type, void *work, int size);

/* Whether `ld` can be the leading dimension of an array with `row_count` rows. */
static inline bool tfl_is_valid_ld(int ld, int row_count)
{
    return ld >= 1 && ld >= row_count;
}

#endif
