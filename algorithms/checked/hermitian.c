/* The check that A is Hermitian, which precedes its Cholesky factorization. */
#include "algorithms/checked/system.h"
#include "algorithms/checked/tiled_pass.h"
#include "dist/comm/collective.h"

#include <inttypes.h>

constexpr int64_t NOT_FOUND = INT64_MAX;

struct asymmetry {
    int64_t index; /* column-major, or NOT_FOUND */
    double difference, tolerance;
};

static void compute_diagonal_roots(const struct tfl_system *system, double *roots)
{
    struct tfl_element_iterator iterator = tfl_iterate_elements(system->a, TFL_PART_LOWER);
    while (tfl_advance_column(&iterator))
        if (tfl_read_diagonal_chunk(&iterator))
            roots[iterator.global_col] = sqrt(fabs(iterator.re[0]));
    tfl_allreduce_sum(system->grid, roots, system->n);
}

/* The tolerance of tfl_check_cholesky, for entries relative to their diagonal. */
static double get_relative_tolerance(const struct tfl_system *system)
{
    return 8 * tfl_bound_rounding_error(system->type, system->n);
}

struct symmetry_check {
    const double *roots;
    double relative_tolerance;
    int64_t first_col; /* with a local asymmetry, or NOT_FOUND */
};

/* Returns the first entry of the current column where A and its adjoint differ. */
static struct asymmetry find_asymmetry(const struct symmetry_check *check,
                                       struct tfl_element_iterator *a,
                                       struct tfl_element_iterator *adjoint)
{
    while (tfl_read_chunk(a) && tfl_read_chunk(adjoint)) {
        for (int i = 0; i < a->count; i++) {
            double difference = fabs(a->re[i] - adjoint->re[i]) + fabs(a->im[i] - adjoint->im[i]);
            int64_t row = tfl_get_lane_row(a, i), col = a->global_col;
            double tolerance = check->relative_tolerance * check->roots[col] * check->roots[row];
            if (difference > tolerance)
                return (struct asymmetry){col * a->array.rows.length + row, difference, tolerance};
        }
    }
    return (struct asymmetry){.index = NOT_FOUND};
}

static void compare_segments(const struct tfl_pass *pass, struct tfl_column_summary *summary)
{
    summary->maximum = find_asymmetry(pass->context, pass->iterator, pass->other).difference;
}

static void store_first_column(void *context, int64_t col, const struct tfl_column_summary *summary)
{
    struct symmetry_check *check = context;
    if (summary->maximum > 0)
        check->first_col = tfl_min(check->first_col, col);
}

/* A and its adjoint have one distribution. */
static tfl_status find_local_asymmetry(const struct tfl_system *system, tfl_matrix *a,
                                       tfl_matrix *adjoint, const double *roots,
                                       struct asymmetry *first)
{
    struct symmetry_check check = {roots, get_relative_tolerance(system), NOT_FOUND};
    struct tfl_element_iterator iterator = tfl_iterate_elements(a, TFL_PART_LOWER);
    struct tfl_element_iterator other = tfl_iterate_elements(adjoint, TFL_PART_LOWER);
    TFL_TRY(tfl_run_pass(system->queue,
                         &(struct tfl_pass){&iterator, &other, .visit = compare_segments,
                                            .store = store_first_column, .context = &check}));
    *first = (struct asymmetry){.index = NOT_FOUND};
    if (check.first_col == NOT_FOUND)
        return TFL_OK;
    iterator = tfl_iterate_elements(a, TFL_PART_LOWER);
    other = tfl_iterate_elements(adjoint, TFL_PART_LOWER);
    if (tfl_advance_to_column(&iterator, check.first_col) &&
        tfl_advance_to_column(&other, check.first_col))
        *first = find_asymmetry(&check, &iterator, &other);
    return TFL_OK;
}

/* Fails with the first asymmetry of any rank. */
static tfl_status report_asymmetry(const struct tfl_system *system, struct asymmetry local)
{
    int64_t index = local.index;
    tfl_allreduce_min(system->grid, &index, 1);
    if (index == NOT_FOUND)
        return TFL_OK;
    double values[2] = {index == local.index ? local.difference : 0,
                        index == local.index ? local.tolerance : 0};
    tfl_allreduce_max(system->grid, values, 2);
    int64_t row = index % system->n + 1, col = index / system->n + 1;
    if (row == col)
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "A is not Hermitian: the entry in row %" PRId64 ", column %" PRId64
                        " is not real: its imaginary part has size %.1e, above %.1e; "
                        "if that is rounding, use (A + A^H) / 2",
                        row, col, values[0] / 2, values[1] / 2);
    bool is_complex = tfl_is_complex(system->type);
    return TFL_FAIL(TFL_BAD_ARGUMENT,
                    "A is not %s: the entry in row %" PRId64 ", column %" PRId64
                    " differs from %s in row %" PRId64 ", column %" PRId64
                    " by %.1e, above %.1e; if that is rounding, use (A + A^%c) / 2",
                    is_complex ? "Hermitian" : "symmetric", row, col,
                    is_complex ? "the conjugate of that" : "that", col, row, values[0], values[1],
                    is_complex ? 'H' : 'T');
}

static tfl_status create_copy(const struct tfl_system *system, tfl_op op, tfl_matrix **copy)
{
    TFL_TRY(tfl_create_square(system, system->type, copy));
    return tfl_copy_and_wait(system->queue, op, system->a, *copy);
}

static tfl_status check_hermitian(const struct tfl_system *system, const double *roots)
{
    TFL_AUTO_MATRIX tfl_matrix *adjoint = nullptr, *redistributed = nullptr;
    TFL_TRY(create_copy(system, TFL_CONJ_TRANS, &adjoint));
    if (!tfl_are_matrices_aligned(system->a, adjoint))
        TFL_TRY(create_copy(system, TFL_NO_TRANS, &redistributed));
    tfl_matrix *a = redistributed ? redistributed : system->a;
    struct asymmetry first;
    TFL_TRY(find_local_asymmetry(system, a, adjoint, roots, &first));
    return report_asymmetry(system, first);
}

tfl_status tfl_equilibrate_and_check_hermitian(struct tfl_system *system, tfl_type factor_type,
                                               tfl_matrix *copy)
{
    TFL_AUTO_FREE double *roots = tfl_vectors_create(system->grid, 1, system->n);
    if (!roots)
        return TFL_NO_MEMORY;
    compute_diagonal_roots(system, roots);
    TFL_TRY(tfl_equilibrate_hermitian(system, roots, factor_type, copy));
    bool is_hermitian = false;
    if (!system->grid)
        TFL_TRY(tfl_screen_hermitian(system, roots, get_relative_tolerance(system), &is_hermitian));
    return is_hermitian ? TFL_OK : check_hermitian(system, roots);
}
