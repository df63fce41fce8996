/* Row and column scales, like ?geequb and ?poequb. Powers of two cause no rounding error. */
#include "algorithms/checked/system.h"

#include <inttypes.h>

static tfl_status compute_input_norms(struct tfl_system *system, tfl_matrix *copy)
{
    TFL_TRY(tfl_compute_unscaled_norms(system, copy));
    bool is_finite = isfinite(tfl_sum_values(system->cols.sums, system->n));
    return is_finite ? TFL_OK : tfl_check_finite(system->queue, system->a, TFL_PART_ALL, "A");
}

static bool needs_scaling(const struct tfl_system *system, const struct tfl_scaling *scaling,
                          tfl_type factor_type)
{
    /* Sums that differ by a smaller ratio gain too little from scaling to justify its passes. */
    constexpr double MAX_SUM_RATIO = 16;
    /* Between this norm and its reciprocal, a solve with rcond >= epsilon does not overflow. */
    double min_norm = pow(tfl_get_epsilon(factor_type), 2);
    for (int64_t i = 0; i < system->n; i++)
        if (scaling->sums[i] * MAX_SUM_RATIO < scaling->scaled_norm)
            return true;
    return system->n > 0 &&
           (scaling->scaled_norm < min_norm || scaling->scaled_norm > 1 / min_norm);
}

void tfl_update_reciprocal_scales(struct tfl_system *system)
{
    for (int64_t i = 0; i < system->n; i++) {
        system->rows.reciprocal_scales[i] = 1 / system->rows.scales[i];
        system->cols.reciprocal_scales[i] = 1 / system->cols.scales[i];
    }
    system->has_scales = true;
}

/* Brings the row sums, and then the column sums, into [1/2, 1) if they need scaling. */
static tfl_status normalize_sums(struct tfl_system *system, tfl_type factor_type, tfl_matrix *copy)
{
    for (int pass = 0; pass < 2; pass++) {
        struct tfl_scaling *scaling = pass == 0 ? &system->rows : &system->cols;
        if (!needs_scaling(system, scaling, factor_type))
            continue;
        for (int64_t i = 0; i < system->n; i++)
            scaling->scales[i] = tfl_compute_scale(scaling->sums[i] / scaling->scales[i]);
        system->report.scaled = 1;
        TFL_TRY(tfl_compute_scaled_norms(system, copy));
    }
    tfl_update_reciprocal_scales(system);
    return TFL_OK;
}

tfl_status tfl_equilibrate(struct tfl_system *system, tfl_type factor_type, tfl_matrix *copy)
{
    TFL_TRY(compute_input_norms(system, copy));
    return normalize_sums(system, factor_type, copy);
}

tfl_status tfl_reequilibrate(struct tfl_system *system)
{
    system->report.scaled = 1;
    TFL_TRY(tfl_compute_scaled_norms(system, nullptr));
    return normalize_sums(system, system->type, nullptr);
}

tfl_status tfl_equilibrate_hermitian(struct tfl_system *system, const double *diagonal_roots,
                                     tfl_type factor_type, tfl_matrix *copy)
{
    TFL_TRY(compute_input_norms(system, copy));
    system->report.scaled = needs_scaling(system, &system->rows, factor_type);
    for (int64_t i = 0; system->report.scaled && i < system->n; i++)
        system->rows.scales[i] = system->cols.scales[i] = tfl_compute_scale(diagonal_roots[i]);
    tfl_update_reciprocal_scales(system);
    return system->report.scaled ? tfl_compute_scaled_norms(system, copy) : TFL_OK;
}

static tfl_status load_column(struct tfl_system *system, tfl_matrix *saved_scales, int64_t col,
                              double *scales)
{
    tfl_column_get(saved_scales, col, scales, nullptr);
    for (int64_t i = 0; i < system->n; i++) {
        if (!isnormal(scales[i]) || frexp(scales[i], &(int){0}) != 0.5)
            return TFL_FAIL(TFL_BAD_ARGUMENT,
                            "%s: the scale in row %" PRId64 ", column %" PRId64
                            " is not a power of two: %g",
                            system->caller, i + 1, col + 1, scales[i]);
        system->report.scaled |= scales[i] != 1;
    }
    return TFL_OK;
}

tfl_status tfl_load_scales(struct tfl_system *system, tfl_matrix *saved_scales)
{
    TFL_TRY(compute_input_norms(system, nullptr));
    TFL_TRY(load_column(system, saved_scales, TFL_DIM_ROWS, system->rows.scales));
    TFL_TRY(load_column(system, saved_scales, TFL_DIM_COLS, system->cols.scales));
    tfl_update_reciprocal_scales(system);
    return system->report.scaled ? tfl_compute_scaled_norms(system, nullptr) : TFL_OK;
}
