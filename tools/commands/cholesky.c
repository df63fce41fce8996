#include "tools/cli/job.h"
#include "tools/commands/commands.h"

#include <math.h>

static tfl_status factor_matrix(struct job *job)
{
    TFL_TRY(job_load_operands(job));
    TFL_TRY(job_check_finite(job));
    TFL_TRY(job_make_random_a_definite(job));
    TFL_TRY(job_create_result(job, job->problem.a));

    tfl_report report;
    tfl_triangle triangle = session_option(job->session, "upper") ? TFL_UPPER : TFL_LOWER;
    job_start_timer(job);
    tfl_status status =
        tfl_factor_spd(job->queue, triangle, job->a.matrix, job->result.matrix, &report);
    TFL_TRY(session_stop(job->session, status));
    job_summarize_report(job, &report);
    return TFL_OK;
}

static struct resource_estimate estimate_resources(const struct matrix_problem *problem)
{
    return (struct resource_estimate){.flops = pow((double)problem->a.rows, 3) / 3,
                                      .bytes = 3 * count_matrix_bytes(problem, problem->a),
                                      .extra_bytes =
                                          count_solver_workspace_bytes(problem, problem->a)};
}

static tfl_status run_command(struct session *session)
{
    return run_job(session, session_option(session, "output"), factor_matrix);
}

static const struct command_option options[] = {
    {"output", 'o', "L", "write the factor here"},
    {"upper", 0, nullptr, "give the U of A = U^H U instead"},
    {0},
};

const struct command cholesky_command = {
    .name = "cholesky",
    .usage = "A [-o L]",
    .purpose = "Factors a positive definite matrix as L L^H.",
    .details = "A is symmetric or Hermitian, and given whole. random:N is made so.",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .resumable = true,
    .check_shapes = check_square_a,
    .estimate_resources = estimate_resources,
    .run = run_command,
};
