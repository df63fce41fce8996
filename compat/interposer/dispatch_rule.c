#include "compat/interposer/dispatch_rule.h"

#include <limits.h>
#include <stdckdint.h>

/* A call is taken if m n k per process is at least min_order cubed, and each of m, n and k is at
 * least min_dimension. */
struct threshold {
    int min_order, min_dimension;
};

constexpr int NEVER = INT_MAX;

/* docs/lapack.md and docs/scalapack.md list these values. */
static const struct {
    bool is_blas;
    struct threshold in_process[TFL_REFERENCE_HOST], on_grid;
} thresholds[] = {
    /* clang-format off */
    /*                                      serial       threaded     MKL           ScaLAPACK */
    [TFL_MATRIX_VECTOR]          = {true,  {{1, NEVER}, {1, NEVER},  {1, NEVER}},  {1, NEVER}},
    [TFL_PRODUCT]                = {true,  {{256, 128}, {2000, 512}, {1, NEVER}},  {600, 256}},
    [TFL_TRIANGULAR_SOLVE]       = {true,  {{64, 64},   {64, 64},    {1, NEVER}},  {128, 128}},
    [TFL_FACTORED_SOLVE]         = {false, {{16, 1},    {16, 1},     {1, NEVER}},  {128, 128}},
    [TFL_LU_FACTORIZATION]       = {false, {{16, 8},    {16, 8},     {512, 256}},  {64, 32}},
    [TFL_CHOLESKY_FACTORIZATION] = {false, {{16, 8},    {16, 8},     {1, NEVER}},  {300, 32}},
    [TFL_INVERSION]              = {false, {{16, 8},    {16, 8},     {512, 256}},  {256, 32}},
    [TFL_MIXED_SOLVE]            = {false, {{100, 1},   {100, 1},    {600, 256}},  {1, NEVER}},
    [TFL_LEAST_SQUARES]          = {false, {{16, 8},    {16, 8},     {300, 256}},  {64, 32}},
    /* clang-format on */
};

static bool reaches_threshold(struct threshold threshold, const struct tfl_call_size *size,
                              int process_count)
{
    int64_t order = threshold.min_order, min_dimension = threshold.min_dimension, work = 0;
    if (size->m < min_dimension || size->n < min_dimension || size->k < min_dimension)
        return false;
    return ckd_mul(&work, size->m * size->n, size->k) ||
           work >= order * order * order * process_count;
}

bool tfl_is_faster_in_process(enum tfl_routine_class routine_class,
                              const struct tfl_call_size *size, enum tfl_host_kind host_kind)
{
    return reaches_threshold(thresholds[routine_class].in_process[host_kind], size, 1);
}

bool tfl_is_faster_on_grid(enum tfl_routine_class routine_class, const struct tfl_call_size *size,
                           int process_count)
{
    return reaches_threshold(thresholds[routine_class].on_grid, size, process_count);
}

bool tfl_is_blas_class(enum tfl_routine_class routine_class)
{
    return thresholds[routine_class].is_blas;
}
