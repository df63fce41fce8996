#include "dist/comm/collective.h"
#include "dist/io/element.h"
#include "dist/matrix.h"
#include "runtime/graph/queue.h"
#include "tools/cli/job.h"
#include "tools/commands/commands.h"
#include "tools/commands/saved_factors.h"

#include <math.h>

/* Saved factors keep their precision: A was rounded to it. A complex B makes them complex. */
static tfl_status load_saved_factors(struct job *job, tfl_factors *factors)
{
    job->problem.has_saved_factors = true;
    TFL_TRY(saved_factors_read(job->queue, job->a.name, &job->a.matrix, factors));
    TFL_TRY(job_read_operand(job, &job->b));
    tfl_type saved = tfl_matrix_type(job->a.matrix);
    tfl_type requested = job->b.matrix ? tfl_matrix_type(job->b.matrix) : job->session->precision;
    job->problem.type = tfl_is_complex(requested) ? get_common_type(saved, TFL_C) : saved;
    if (job->session->precision_given && job->problem.type != job->session->precision)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s holds factors in precision %s, not %s", job->a.name,
                        precision_names[saved], precision_names[job->session->precision]);
    TFL_TRY(convert_matrix(job->queue, &factors->lu, job->problem.type));
    return job_prepare_operands(job);
}

/* B = op(A) times ones. */
static tfl_status make_right_hand_side(struct job *job)
{
    static const tfl_scalar one = {1, 0};
    int64_t n = tfl_matrix_rows(job->a.matrix);
    job->b.is_vector = true;
    TFL_AUTO_MATRIX tfl_matrix *ones = nullptr;
    TFL_TRY(tfl_matrix_create(job->queue, job->problem.type, n, 1, &ones));
    TFL_TRY(tfl_matrix_create(job->queue, job->problem.type, n, 1, &job->b.matrix));
    TFL_TRY(tfl_matrix_fill(job->queue, ones, one, one));
    TFL_TRY(tfl_gemm(job->queue, job->problem.op_a, TFL_NO_TRANS, one, job->a.matrix, ones,
                     (tfl_scalar){0, 0}, job->b.matrix));
    TFL_TRY(tfl_wait(job->queue));
    return tfl_check_finite(job->queue, job->b.matrix, TFL_PART_ALL, "A times ones");
}

static double compute_distance_from_ones(const tfl_matrix *x)
{
    struct tfl_view elements = tfl_matrix_array(x).local;
    double distance = 0;
    for (int64_t i = 0; i < elements.rows && elements.cols > 0; i++) {
        tfl_scalar value = tfl_element_get(&elements, i, 0);
        distance = fmax(distance, hypot(value.re - 1, value.im));
    }
    tfl_allreduce_max(tfl_matrix_grid(x), &distance, 1);
    return distance;
}

static struct shape get_solution_shape(const struct matrix_problem *problem)
{
    return problem->b_name ? problem->b : (struct shape){problem->a.rows, 1};
}

static tfl_status solve_loaded(struct job *job, const tfl_factors *factors)
{
    if (!job->b.name)
        TFL_TRY(make_right_hand_side(job));
    tfl_matrix *a = job->a.matrix;
    tfl_matrix *b = job->b.matrix;
    job->result.is_vector = job->b.is_vector;
    TFL_TRY(job_create_result(job, get_solution_shape(&job->problem)));

    tfl_matrix *x = job->result.matrix;
    tfl_op op = job->problem.op_a;
    tfl_report report;
    bool spd = session_option(job->session, "spd");
    job_start_timer(job);
    summary_integer(job->session, "right_hand_sides", tfl_matrix_cols(b));
    tfl_status status = factors->lu
                            ? tfl_solve_factored(job->queue, op, a, factors, b, x, &report)
                            : (spd ? tfl_solve_spd : tfl_solve)(job->queue, op, a, b, x, &report);
    TFL_TRY(session_stop(job->session, status));
    job_summarize_report(job, &report);
    if (!job->b.name)
        summary_real(job->session, "forward_error", compute_distance_from_ones(x));
    return TFL_OK;
}

static tfl_status check_spd(const struct session *session)
{
    if (is_directory(session->queue, session->operands[0]))
        return TFL_FAIL(TFL_BAD_ARGUMENT, "--spd takes no saved factors");
    return TFL_OK;
}

static tfl_status prepare_command(const struct session *session)
{
    if (session_option(session, "spd"))
        TFL_TRY(check_spd(session));
    /* --precision applies to the factors too, unless --mixed is given. */
    bool exact = session->precision_given && !session_option(session, "mixed");
    return exact ? tfl_queue_set(session->queue, "mixed", "never") : TFL_OK;
}

static tfl_status solve_system(struct job *job)
{
    [[gnu::cleanup(tfl_factors_free)]] tfl_factors factors = {};
    TFL_TRY(is_directory(job->queue, job->a.name) ? load_saved_factors(job, &factors)
                                                  : job_load_operands(job));
    TFL_TRY(job_check_labels(job, TFL_DIMENSION_ROWS, TFL_DIMENSION_ROWS));
    if (session_option(job->session, "spd"))
        TFL_TRY(job_make_random_a_definite(job));
    tfl_status status = solve_loaded(job, &factors);
    /* The driver's message about NaN or Inf does not name the file. */
    if (status == TFL_BAD_ARGUMENT)
        TFL_TRY(job_check_finite(job));
    return status;
}

static tfl_status check_shapes(struct matrix_problem *problem)
{
    TFL_TRY(check_square_a(problem));
    return problem->b_name ? check_right_hand_sides(problem) : TFL_OK;
}

static struct resource_estimate estimate_resources(const struct matrix_problem *problem)
{
    struct shape x = get_solution_shape(problem);
    double n = (double)x.rows, a_bytes = count_matrix_bytes(problem, problem->a);
    double x_bytes = count_matrix_bytes(problem, x);
    bool is_spd = session_option(problem->session, "spd");
    bool is_mixed = problem->session->queue->options.mixed == TFL_MIXED_ALWAYS;
    /* The QR fallback has two factors, and frees the LU factors unless they are saved ones. */
    int fallback_copy_count = is_spd ? 0 : problem->has_saved_factors ? 2 : 1;
    /* Beside B, X and the residual, mixed precision has copies of all three. */
    return (struct resource_estimate){
        .flops =
            2 * n * n * ((problem->has_saved_factors ? 0 : n / (is_spd ? 6 : 3)) + (double)x.cols),
        .bytes =
            2 * a_bytes + (is_mixed ? 4.5 : 3) * x_bytes + count_vector_bytes(problem, 3, x.cols),
        .extra_bytes = fallback_copy_count * a_bytes + is_mixed * x_bytes +
                       count_solver_workspace_bytes(problem, x)};
}

static tfl_status run_command(struct session *session)
{
    return run_job(session, session_option(session, "output"), solve_system);
}

static const struct command_option options[] = {
    {"output", 'o', "X", "write the solution here"},
    {"spd", 0, nullptr, "A is symmetric or Hermitian, and positive definite: use Cholesky"},
    {"transpose", 0, nullptr, "solve with the transpose of A"},
    {"adjoint", 0, nullptr, "solve with the conjugate transpose of A"},
    {0},
};

const struct command solve_command = {
    .name = "solve",
    .usage = "A [B] [-o X]",
    .purpose = "Solves A X = B for a square A.",
    .details =
        "A may be a directory that 'tileflow lu' saved. Without B, it solves for A times ones\n"
        "and reports the largest error.",
    .min_operands = 1,
    .max_operands = 2,
    .options = options,
    .resumable = true,
    .prepare = prepare_command,
    .check_shapes = check_shapes,
    .estimate_resources = estimate_resources,
    .run = run_command,
};
