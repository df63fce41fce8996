#include "perf_models/timing.h"

#include <math.h>
#include <stdatomic.h>

/* The weight that the past keeps at each new task, so that the fit follows the sizes in use. */
static const double memory = 0.98;

/* Least squares on the relative error, so that a task which lost its core counts for little. With
 * x = flops / seconds and y = bytes / seconds, that is a x + b y = 1. */
static struct fit {
    double xx, xy, yy, x, y;
    _Atomic double per_flop, per_byte;
} fits[TFL_MAX_CODELETS][TFL_Z + 1];

/* No task is free, even one without operands. */
static double bytes_of(const struct tfl_work *work)
{
    return fmax(work->bytes, 1);
}

static void solve(struct fit *fit)
{
    double determinant = fit->xx * fit->yy - fit->xy * fit->xy;
    double a = fit->x * fit->yy - fit->y * fit->xy, b = fit->y * fit->xx - fit->x * fit->xy;
    if (determinant > 1e-6 * fit->xx * fit->yy && a > 0 && b > 0) {
        fit->per_flop = a / determinant;
        fit->per_byte = b / determinant;
        return;
    }
    /* The tasks cannot tell the two apart, or one would be negative: keep the one that fits best.
     */
    bool by_flops = fit->xx > 0 && fit->x * fit->x * fit->yy >= 0.999 * fit->y * fit->y * fit->xx;
    fit->per_flop = by_flops ? fit->x / fit->xx : 0;
    fit->per_byte = by_flops ? 0 : fit->y / fit->yy;
}

static void observe(const struct tfl_work *work, double seconds)
{
    if (seconds <= 0)
        return;
    struct fit *fit = &fits[work->codelet][work->type];
    double x = work->flops / seconds, y = bytes_of(work) / seconds;
    fit->xx = memory * fit->xx + x * x;
    fit->xy = memory * fit->xy + x * y;
    fit->yy = memory * fit->yy + y * y;
    fit->x = memory * fit->x + x;
    fit->y = memory * fit->y + y;
    solve(fit);
}

static double predict(const struct tfl_work *work)
{
    const struct fit *fit = &fits[work->codelet][work->type];
    double seconds = fit->per_flop * work->flops + fit->per_byte * bytes_of(work);
    return seconds > 0 ? seconds : NAN;
}

const struct tfl_timing_model tfl_fitted_timing = {predict, observe};
