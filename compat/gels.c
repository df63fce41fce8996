#include "compat/gels.h"

#include "algorithms/checked/precision.h"
#include "compat/fortran.h"
#include "runtime/base/error.h"
#include "runtime/base/fp_exceptions.h"
#include "tileflow_small.h"

#include <float.h>
#include <limits.h>
#include <math.h>

/* A smallness is ORDINARY less the exponent of the largest entry, or one of the special values. */
enum { HAS_NAN = 1, HAS_INFINITY = 2, ORDINARY = 2 * DBL_MAX_EXP, ALL_ZERO = INT_MAX, LANES = 16 };

bool tfl_gels_decode_op(tfl_type type, char letter, tfl_op *op)
{
    return tfl_decode_op(letter, op) && *op != (tfl_is_complex(type) ? TFL_TRANS : TFL_CONJ_TRANS);
}

/* Within 2 to the power of this, up or down, no norm overflows and no digit underflows. */
static int safe_exponent(tfl_type type)
{
    return tfl_is_single(type) ? -FLT_MIN_EXP - FLT_MANT_DIG : -DBL_MIN_EXP - DBL_MANT_DIG;
}

/* The same numbers, with real and imaginary parts as rows of their own. */
static struct tfl_view as_reals(struct tfl_view view)
{
    if (tfl_is_complex(view.type)) {
        view.type = view.type == TFL_C ? TFL_S : TFL_D;
        view.rows *= 2;
        view.ld *= 2;
    }
    return view;
}

static double real_at(const struct tfl_view *reals, int64_t row, int64_t col)
{
    const void *at = tfl_view_at(reals, row, col);
    return reals->type == TFL_S ? *(const float *)at : *(const double *)at;
}

/* Every call pays for this pass, so its loops are ones that the compiler vectorizes. */
static double sum_of_magnitudes(const struct tfl_view *reals)
{
    float singles[LANES] = {0};
    double doubles[LANES] = {0}, sum = 0;
    int64_t whole = reals->rows / LANES * LANES;
    for (int64_t col = 0; col < reals->cols; col++) {
        const void *column = tfl_view_at(reals, 0, col);
        for (int64_t row = 0; reals->type == TFL_S && row < whole; row += LANES)
            for (int i = 0; i < LANES; i++)
                singles[i] += fabsf(((const float *)column)[row + i]);
        for (int64_t row = 0; reals->type == TFL_D && row < whole; row += LANES)
            for (int i = 0; i < LANES; i++)
                doubles[i] += fabs(((const double *)column)[row + i]);
        double rest = 0;
        for (int64_t row = whole; row < reals->rows; row++)
            rest += fabs(real_at(reals, row, col));
        sum += rest;
    }
    for (int i = 0; i < LANES; i++)
        sum += singles[i] + doubles[i];
    return sum;
}

static int smallness_of(struct tfl_view view)
{
    struct tfl_view reals = as_reals(view);
    double sum = tfl_view_empty(&reals) ? 0 : sum_of_magnitudes(&reals), largest = 0;
    double limit = ldexp(1, safe_exponent(view.type));
    if (sum == 0)
        return ALL_ZERO;
    if (isnan(sum))
        return HAS_NAN;
    if (sum <= limit && sum >= (double)reals.rows * (double)reals.cols / limit)
        return ORDINARY;
    for (int64_t col = 0; col < reals.cols; col++)
        for (int64_t row = 0; row < reals.rows; row++)
            largest = fmax(largest, fabs(real_at(&reals, row, col)));
    return isinf(largest) ? HAS_INFINITY : ORDINARY - ilogb(largest);
}

void tfl_gels_measure(const struct tfl_gels *gels, int smallness[2])
{
    TFL_HOLD_FP_EXCEPTIONS();
    smallness[0] = smallness_of(gels->own_a);
    smallness[1] = smallness_of(tfl_view_rows(gels->own_b, tfl_span(0, gels->given_rows)));
}

/* The least power of two that brings the largest entry into the safe range. */
static int safe_shift(tfl_type type, int smallness)
{
    int exponent = smallness == ALL_ZERO || smallness <= HAS_INFINITY ? 0 : ORDINARY - smallness,
        safe = safe_exponent(type);
    return (int)tfl_max(-safe, tfl_min(exponent, safe)) - exponent;
}

static void scale_rows(struct tfl_view view, struct tfl_range rows, double factor)
{
    struct tfl_view reals = as_reals(tfl_view_rows(view, rows));
    for (int64_t col = 0; factor != 1 && col < reals.cols; col++) {
        for (int64_t row = 0; row < reals.rows; row++) {
            double value = real_at(&reals, row, col) * factor;
            if (reals.type == TFL_S)
                *(float *)tfl_view_at(&reals, row, col) = (float)value;
            else
                *(double *)tfl_view_at(&reals, row, col) = value;
        }
    }
}

static void shift_rows(struct tfl_view view, int64_t first, int64_t end, int shift)
{
    if (shift != 0)
        scale_rows(view, tfl_span(first, end), ldexp(1, shift));
}

static tfl_small_array small_array(struct tfl_view view)
{
    return (tfl_small_array){view.base, (int)view.rows, (int)view.cols, (int)view.ld};
}

static tfl_status solve_shifted(const struct tfl_gels *gels)
{
    tfl_small_array a = small_array(gels->own_a), b = small_array(gels->own_b);
    bool singular = false;
    if (tfl_small_least_squares(gels->queue, gels->own_a.type, gels->op, &a, &b, &singular))
        return singular ? TFL_SINGULAR : TFL_OK;
    TFL_TRY(tfl_qr_solve(gels->queue, gels->op, gels->a, gels->b));
    return tfl_wait(gels->queue);
}

/* A Householder reflection spreads a NaN over its whole column, but no Givens rotation touches a
 * row in which A is zero, so the NaN may still be among the residuals. The reference also scales by
 * the largest entry, so an infinity in B reaches every column. */
static void propagate_nan(const struct tfl_gels *gels, const int smallness[2])
{
    TFL_HOLD_FP_EXCEPTIONS();
    bool all_columns = smallness[0] <= HAS_INFINITY || smallness[1] == HAS_INFINITY;
    for (int64_t col = 0; col < gels->own_b.cols; col++) {
        struct tfl_view column = tfl_view_cols(gels->own_b, tfl_span(col, col + 1));
        int column_smallness = smallness_of(column);
        if (gels->allreduce_column_min)
            gels->allreduce_column_min(gels->grid, &column_smallness);
        if (all_columns || column_smallness == HAS_NAN)
            scale_rows(column, tfl_span(0, gels->solution_rows), NAN);
    }
}

tfl_status tfl_gels_solve(const struct tfl_gels *gels, const int smallness[2])
{
    static const tfl_scalar zero = {0, 0};
    if (smallness[0] == ALL_ZERO) {
        TFL_TRY(tfl_matrix_fill(gels->queue, gels->b, zero, zero));
        return tfl_wait(gels->queue);
    }
    /* As in the reference, scaling by an infinite norm leaves only zeros and NaNs in A. */
    if (smallness[0] == HAS_INFINITY)
        scale_rows(gels->own_a, tfl_span(0, gels->own_a.rows), 0);
    int a_shift = safe_shift(gels->own_a.type, smallness[0]);
    int b_shift = safe_shift(gels->own_b.type, smallness[1]);
    shift_rows(gels->own_a, 0, gels->own_a.rows, a_shift);
    shift_rows(gels->own_b, 0, gels->given_rows, b_shift);
    tfl_status status = solve_shifted(gels);
    shift_rows(gels->own_b, 0, gels->solution_rows, a_shift - b_shift);
    shift_rows(gels->own_b, gels->solution_rows, gels->own_b.rows, -b_shift);
    if (tfl_min(smallness[0], smallness[1]) <= HAS_INFINITY)
        propagate_nan(gels, smallness);
    return status;
}
