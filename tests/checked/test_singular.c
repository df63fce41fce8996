/* No checked driver accepts a singular matrix, and no accepted solution exceeds its error bound.
 * Usage: test_singular COUNT SEED [OPTIONS]. System i has the seed SEED + i, so a failure is
 * reproduced by itself with COUNT 1. Under mpirun, the systems are distributed. */
#include "algorithms/checked/passes.h"
#include "algorithms/checked/random.h"
#include "algorithms/checked/triangular.h"
#include "dist/io/element.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/error.h"
#include "runtime/base/parse.h"
#include "runtime/machine/launcher.h"
#include "runtime/graph/queue.h"
#include "tests/checked/exact_solve.h"
#include "tests/checked/singular_problem.h"
#include "tileflow_mpi.h"

#include <inttypes.h>

enum driver : int { SOLVE, MIXED, SAVED, INVERSE, LU, SPD, CHOLESKY, LSTSQ, TRSM, DRIVER_COUNT };

static const char *const driver_names[] = {"solve", "mixed",    "saved", "inverse", "lu",
                                           "spd",   "cholesky", "lstsq", "trsm"};

/* op(A) X = B, where B is `rhs` with the scales of the equations. */
struct trial {
    tfl_queue *queue;
    enum driver driver;
    struct problem problem;
    bool uses_solver; /* if the driver has a counterpart in tfl_solver */
    tfl_op op;
    int equation_count, unknown_count, nrhs;
    const long double *equation_scales, *unknown_scales;
    long_complex rhs[MAX_NRHS][MAX_ROWS];
    tfl_matrix *a, *b, *x;
    tfl_report report;
};

struct statistics {
    int accepted, rejected, failures, by_qr, mixed;
    double max_error_ratio; /* the error over its bound */
};

static void free_trial(struct trial *trial)
{
    tfl_matrix_free(trial->a);
    tfl_matrix_free(trial->b);
    tfl_matrix_free(trial->x);
    free(trial->problem.k);
}

/* Returns an entry of op(K). */
static long_complex get_entry(const struct trial *trial, int row, int col)
{
    const struct problem *problem = &trial->problem;
    if (trial->op == TFL_NO_TRANS)
        return problem->k[row + col * problem->m];
    long_complex value = problem->k[col + row * problem->m];
    return trial->op == TFL_TRANS ? value : conjl(value);
}

/* Column 0 is op(K) times small integers, and so in the range of a singular matrix. */
static void generate_rhs(struct trial *trial)
{
    struct problem *problem = &trial->problem;
    for (int j = 0; j < trial->unknown_count; j++) {
        int unknown = 1 + draw_index(problem, 3);
        for (int i = 0; i < trial->equation_count; i++)
            trial->rhs[0][i] += unknown * get_entry(trial, i, j);
    }
    for (int i = 0; i < trial->equation_count; i++) {
        trial->rhs[0][i] = round_to_type(problem->type, trial->rhs[0][i]);
        trial->rhs[1][i] = draw_scalar(problem);
        for (int j = 0; trial->driver == INVERSE && j < MAX_NRHS; j++)
            trial->rhs[j][i] = (i == j) / trial->equation_scales[i];
    }
}

static tfl_status create_matrix(const struct trial *trial, int rows, int cols,
                                const long_complex *values, int ld, const long double *row_scales,
                                const long double *col_scales, tfl_matrix **matrix)
{
    TFL_TRY(tfl_matrix_create(trial->queue, trial->problem.type, rows, cols, matrix));
    struct tfl_view local = tfl_matrix_array(*matrix).local;
    for (int64_t j = 0; j < local.cols; j++) {
        for (int64_t i = 0; i < local.rows; i++) {
            int64_t row = tfl_matrix_global_row(*matrix, i),
                    col = tfl_matrix_global_col(*matrix, j);
            long_complex value =
                values[row + col * ld] * row_scales[row] * (col_scales ? col_scales[col] : 1);
            tfl_element_set(&local, i, j,
                            (tfl_scalar){(double)creall(value), (double)cimagl(value)});
        }
    }
    return TFL_OK;
}

static tfl_status create_trial(struct trial *trial)
{
    struct problem *problem = &trial->problem;
    enum driver driver = trial->driver = draw_index(problem, DRIVER_COUNT);
    problem->structure = driver == SPD || driver == CHOLESKY ? HERMITIAN
                         : driver == LSTSQ                   ? TALL
                         : driver == TRSM                    ? LOWER + draw_index(problem, 2)
                                                             : GENERAL;
    generate_problem(problem);
    bool has_op = driver != INVERSE && driver != LU && driver != CHOLESKY;
    trial->op = has_op ? (tfl_op)draw_index(problem, 3) : TFL_NO_TRANS;
    bool is_transposed = trial->op != TFL_NO_TRANS;
    trial->equation_count = is_transposed ? problem->n : problem->m;
    trial->unknown_count = is_transposed ? problem->m : problem->n;
    trial->equation_scales = is_transposed ? problem->col_scales : problem->row_scales;
    trial->unknown_scales = is_transposed ? problem->row_scales : problem->col_scales;
    trial->nrhs = has_op ? 1 + draw_index(problem, MAX_NRHS) : MAX_NRHS;
    generate_rhs(trial);
    trial->uses_solver = draw_index(problem, 3) == 0;
    bool is_mixed = driver == MIXED || (driver == SPD && draw_index(problem, 2));
    TFL_TRY(tfl_queue_set(trial->queue, "mixed", is_mixed ? "always" : "never"));
    TFL_TRY(create_matrix(trial, problem->m, problem->n, problem->k, problem->m,
                          problem->row_scales, problem->col_scales, &trial->a));
    TFL_TRY(create_matrix(trial, trial->equation_count, trial->nrhs, (long_complex *)trial->rhs,
                          MAX_ROWS, trial->equation_scales, nullptr, &trial->b));
    return tfl_matrix_create(trial->queue, problem->type, trial->unknown_count,
                             has_op ? trial->nrhs : problem->n, &trial->x);
}

/* Rejects a bound of 1 or more, as the trsm command does. */
static tfl_status solve_triangular(struct trial *trial)
{
    tfl_triangle triangle = trial->problem.structure == LOWER ? TFL_LOWER : TFL_UPPER;
    struct tfl_triangular_system system = {trial->queue, TFL_LEFT,     triangle,
                                           trial->op,    TFL_NON_UNIT, {1, 0},
                                           trial->a,     trial->b,     trial->x};
    TFL_TRY(tfl_copy(trial->queue, TFL_NO_TRANS, trial->b, trial->x));
    TFL_TRY(tfl_trsm(trial->queue, TFL_LEFT, triangle, trial->op, TFL_NON_UNIT, system.alpha,
                     trial->a, trial->x));
    TFL_TRY(tfl_wait(trial->queue));
    if (tfl_check_finite(nullptr, trial->x, TFL_PART_ALL, "X") != TFL_OK)
        return TFL_CHECK_FAILED;
    TFL_TRY(tfl_bound_trsm_error(&system, &trial->report.forward_error_bound));
    return trial->report.forward_error_bound < 1 ? TFL_OK : TFL_SINGULAR;
}

static tfl_status solve_with_solver(struct trial *trial, const tfl_factors *factors)
{
    tfl_solver *solver = nullptr;
    TFL_TRY(trial->driver == SPD
                ? tfl_solver_create_spd(trial->queue, trial->a, &solver, nullptr)
                : tfl_solver_create(trial->queue, trial->a, factors, &solver, nullptr));
    tfl_status status =
        tfl_solver_solve(trial->queue, trial->op, solver, trial->b, trial->x, &trial->report);
    tfl_solver_free(solver);
    return status;
}

static tfl_status run_driver(struct trial *trial)
{
    tfl_queue *queue = trial->queue;
    tfl_matrix *a = trial->a, *b = trial->b, *x = trial->x;
    [[gnu::cleanup(tfl_factors_free)]] tfl_factors factors = {};
    if (trial->uses_solver && (trial->driver == SOLVE || trial->driver == SPD))
        return solve_with_solver(trial, nullptr);
    switch (trial->driver) {
    case SAVED:
        /* Forced, so that tfl_solve_factored also gets the factors of singular matrices. */
        queue->options.force = true;
        tfl_status status = tfl_factor(queue, a, &factors, nullptr);
        queue->options.force = false;
        TFL_TRY(status);
        if (trial->uses_solver)
            return solve_with_solver(trial, &factors);
        return tfl_solve_factored(queue, trial->op, a, &factors, b, x, &trial->report);
    case INVERSE: return tfl_inverse(queue, a, x, &trial->report);
    case LU: return tfl_factor(queue, a, &factors, &trial->report);
    case SPD: return tfl_solve_spd(queue, trial->op, a, b, x, &trial->report);
    case CHOLESKY: return tfl_factor_spd(queue, TFL_LOWER, a, x, &trial->report);
    case LSTSQ: return tfl_lstsq(queue, trial->op, a, b, x, &trial->report);
    case TRSM: return solve_triangular(trial);
    default: return tfl_solve(queue, trial->op, a, b, x, &trial->report);
    }
}

/* Returns M = op(K) if it is square. Otherwise returns the augmented matrix whose first equations
 * are those of M and whose first unknowns are x: [M aI; 0 M^H] if M is tall, and [M 0; aI M^H] if
 * it is wide. With a near the smallest singular value, it is conditioned like M. */
static long_complex *create_reference_matrix(const struct trial *trial, int order)
{
    int m = trial->equation_count, n = trial->unknown_count;
    long_complex *matrix = allocate_scalars(order * order);
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < m; i++) {
            matrix[i + j * order] = get_entry(trial, i, j);
            if (m != n)
                matrix[m + j + (n + i) * order] = conjl(get_entry(trial, i, j));
        }
    }
    for (int i = 0; m != n && i < trial->problem.m; i++)
        matrix[m > n ? i + (n + i) * order : m + i + i * order] =
            trial->report.reciprocal_condition;
    return matrix;
}

/* Returns max |x - exact| / max |x| for one column, or NaN if the reference does not converge. A
 * driver without a solution gets 0 otherwise. */
static double compute_error(const struct trial *trial, const struct reference *reference, int col,
                            bool is_exact)
{
    long_complex b[2 * MAX_ROWS] = {}, exact[2 * MAX_ROWS];
    long double weights[2 * MAX_ROWS] = {};
    memcpy(b, trial->rhs[col], (size_t)trial->equation_count * sizeof *b);
    for (int i = 0; i < trial->unknown_count; i++)
        weights[i] = 1 / trial->unknown_scales[i];
    double tolerance = fmin(trial->report.forward_error_bound, 1e-6) / 100;
    if (is_exact ? !solve_exactly(reference->n, reference->a, b, exact)
                 : !solve_reference(reference, b, weights, tolerance, exact))
        return NAN;
    if (trial->driver == LU || trial->driver == CHOLESKY)
        return 0;
    double re[MAX_ROWS], im[MAX_ROWS];
    tfl_column_get(trial->x, col, re, im);
    long double error = 0, norm = 0;
    for (int i = 0; i < trial->unknown_count; i++) {
        error = fmaxl(error, get_magnitude(make_complex(re[i], im[i]) - weights[i] * exact[i]));
        norm = fmaxl(norm, get_magnitude(make_complex(re[i], im[i])));
    }
    return error == 0 ? 0 : (double)(error / norm);
}

static tfl_status verify_result(const struct trial *trial, struct statistics *statistics)
{
    double bound = trial->report.forward_error_bound;
    if (trial->problem.is_singular)
        return TFL_FAIL(TFL_CHECK_FAILED, "accepted a singular matrix");
    double max_bound = trial->driver == LSTSQ ? INFINITY : 1;
    if (trial->driver != LU && trial->driver != CHOLESKY && !(bound < max_bound))
        return TFL_FAIL(TFL_CHECK_FAILED, "accepted a solution with the bound %g", bound);
    int order = trial->problem.n + (trial->driver == LSTSQ ? trial->problem.m : 0);
    TFL_AUTO_FREE long_complex *matrix = create_reference_matrix(trial, order);
    [[gnu::cleanup(free_reference)]] struct reference reference =
        factor_reference(order, matrix, trial->driver != TRSM);
    for (int col = 0; col < trial->nrhs; col++) {
        double error = compute_error(trial, &reference, col, false);
        if (isnan(error) || error > bound)
            error = compute_error(trial, &reference, col, true);
        if (isnan(error) || error > bound)
            return TFL_FAIL(TFL_CHECK_FAILED, "column %d has error %.1e, bound %.1e, rcond %.1e",
                            col, error, bound, trial->report.reciprocal_condition);
        statistics->max_error_ratio = fmax(statistics->max_error_ratio, error / bound);
    }
    return TFL_OK;
}

static tfl_status run_trial(tfl_queue *queue, int64_t seed,
                            struct statistics statistics[DRIVER_COUNT])
{
    [[gnu::cleanup(free_trial)]] struct trial trial = {
        .queue = queue, .problem.seed = tfl_random_bits((uint64_t)seed, 0)};
    TFL_TRY(create_trial(&trial));
    struct statistics *counts = &statistics[trial.driver];
    tfl_status status = run_driver(&trial);
    if (status == TFL_SINGULAR || status == TFL_CHECK_FAILED) {
        counts->rejected++;
        return TFL_OK;
    }
    TFL_TRY(status);
    counts->accepted++;
    counts->by_qr += trial.report.method == TFL_BY_QR;
    counts->mixed +=
        trial.report.method == TFL_BY_MIXED_LU || trial.report.method == TFL_BY_MIXED_CHOLESKY;
    if (verify_result(&trial, counts) != TFL_OK) {
        counts->failures++;
        printf("seed %" PRId64 ", %s, precision %c, %d x %d, op %d: %s\n", seed,
               driver_names[trial.driver], "sdcz"[trial.problem.type], trial.problem.m,
               trial.problem.n, (int)trial.op, tfl_last_error());
    }
    return TFL_OK;
}

static tfl_status run_trials(tfl_queue *queue, int argc, char **argv)
{
    if (argc != 3 && argc != 4)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "usage: test_singular COUNT SEED [OPTIONS]");
    int64_t count = 0, seed = 0;
    TFL_TRY(tfl_parse_integer(argv[1], 1, INT32_MAX, &count));
    TFL_TRY(tfl_parse_integer(argv[2], 0, INT32_MAX, &seed));
    TFL_TRY(tfl_queue_configure(queue, argc == 4 ? argv[3] : ""));
    struct statistics statistics[DRIVER_COUNT] = {};
    for (int64_t i = 0; i < count; i++)
        TFL_TRY(run_trial(queue, seed + i, statistics));
    int failures = 0;
    for (int driver = 0; driver < DRIVER_COUNT; driver++) {
        struct statistics counts = statistics[driver];
        /* A driver that rejected most of the nonsingular matrices would pass every other check. */
        failures += counts.failures + (counts.rejected > 4 * counts.accepted + 20);
        if (tfl_queue_rank(queue) == 0)
            printf("%-8s %5d rejected, %5d accepted (%d by QR, %d mixed), error / bound <= %.1e\n",
                   driver_names[driver], counts.rejected, counts.accepted, counts.by_qr,
                   counts.mixed, counts.max_error_ratio);
    }
    return failures ? TFL_FAIL(TFL_CHECK_FAILED, "%d failures", failures) : TFL_OK;
}

int main(int argc, char **argv)
{
    if (tfl_launched())
        MPI_Init(nullptr, nullptr);
    tfl_queue *queue = nullptr;
    tfl_status status =
        tfl_launched() ? tfl_queue_create_mpi(MPI_COMM_WORLD, &queue) : tfl_queue_create(&queue);
    if (status != TFL_OK || (status = run_trials(queue, argc, argv)) != TFL_OK)
        (void)fprintf(stderr, "test_singular: %s\n", tfl_last_error());
    tfl_queue_free(queue);
    if (tfl_launched())
        MPI_Finalize();
    return status != TFL_OK;
}
