#include "tools/cli/job.h"

#include "algorithms/checked/random.h"
#include "dist/comm/collective.h"
#include "dist/io/file.h"
#include "dist/io/matrix_builder.h"
#include "dist/matrix.h"
#include "runtime/graph/queue.h"
#include "tools/cli/ranks.h"

#include <math.h>

static void free_job(struct job *job)
{
    tfl_matrix_free(job->a.matrix);
    tfl_matrix_free(job->b.matrix);
    tfl_matrix_free(job->result.matrix);
    tfl_metadata_free(&job->a.metadata);
    tfl_metadata_free(&job->b.metadata);
}

tfl_status run_job(struct session *session, const char *output_path,
                   tfl_status (*compute)(struct job *job))
{
    [[gnu::cleanup(free_job)]] struct job job = {.session = session, .queue = session->queue};
    TFL_TRY(init_problem(session, &job.problem));
    job.a.name = job.problem.a_name;
    job.b.name = job.problem.b_name;
    if (output_path)
        TFL_TRY(tfl_file_check_writable(job.queue, output_path));
    TFL_TRY(check_available_memory(&job.problem));
    TFL_TRY(compute(&job));
    /* Before the result, so that a refused trace leaves no output file. */
    TFL_TRY(observation_write(session));
    if (!output_path)
        return TFL_OK;
    summary_text(session, "output", output_path);
    return tfl_file_write(job.queue, job.result.matrix, output_path, job.result.is_vector);
}

tfl_status job_read_operand(struct job *job, struct operand *operand)
{
    if (!operand->name || is_random_operand(operand->name))
        return TFL_OK;
    const struct session *session = job->session;
    TFL_TRY(tfl_file_read_operand(job->queue, operand->name,
                                  session->precision_given ? &session->precision : nullptr,
                                  &operand->matrix, &operand->metadata));
    operand->is_vector = operand->metadata.is_vector;
    if (*operand->metadata.skipped)
        summary_text(job->session, operand == &job->b ? "skipped_in_b" : "skipped_in_a",
                     operand->metadata.skipped);
    return TFL_OK;
}

static tfl_status generate_operand(struct job *job, struct operand *operand)
{
    struct shape shape;
    TFL_TRY(parse_random_shape(operand->name, &shape));
    /* With one seed, B would be a part of A. */
    uint64_t seed = job->session->seed + (operand == &job->b);
    TFL_TRY(
        tfl_matrix_create(job->queue, job->problem.type, shape.rows, shape.cols, &operand->matrix));
    TFL_TRY(tfl_matrix_fill_random(job->queue, operand->matrix, seed));
    return tfl_wait(job->queue);
}

static tfl_status replace_with_copy(tfl_queue *queue, tfl_op op, tfl_matrix **matrix, tfl_type type)
{
    TFL_AUTO_MATRIX tfl_matrix *old = *matrix;
    int64_t rows = tfl_matrix_rows(old), cols = tfl_matrix_cols(old);
    bool is_transposed = op != TFL_NO_TRANS;
    *matrix = nullptr;
    if (!is_transposed && tfl_is_single(type) && !tfl_is_single(tfl_matrix_type(old)))
        return tfl_round_matrix(queue, old, type, matrix);
    TFL_TRY(tfl_matrix_create(queue, type, is_transposed ? cols : rows, is_transposed ? rows : cols,
                              matrix));
    TFL_TRY(tfl_copy(queue, op, old, *matrix));
    return tfl_wait(queue);
}

tfl_status convert_matrix(tfl_queue *queue, tfl_matrix **matrix, tfl_type type)
{
    return tfl_matrix_type(*matrix) == type ? TFL_OK
                                            : replace_with_copy(queue, TFL_NO_TRANS, matrix, type);
}

static enum tfl_dimension get_stored_dimension(tfl_op op, enum tfl_dimension dimension)
{
    return (op == TFL_NO_TRANS) == (dimension == TFL_DIMENSION_ROWS) ? TFL_DIMENSION_ROWS
                                                                     : TFL_DIMENSION_COLUMNS;
}

tfl_status job_check_labels(const struct job *job, enum tfl_dimension a_dimension,
                            enum tfl_dimension b_dimension)
{
    tfl_status status = tfl_metadata_check_labels(
        &job->a.metadata, get_stored_dimension(job->problem.op_a, a_dimension), &job->b.metadata,
        get_stored_dimension(job->problem.op_b, b_dimension));
    return tfl_allreduce_status(job->queue->grid, status);
}

static tfl_status prepare_operand(struct job *job, struct operand *operand)
{
    if (!operand->name)
        return TFL_OK;
    if (!operand->matrix)
        return generate_operand(job, operand);
    tfl_status status = convert_matrix(job->queue, &operand->matrix, job->problem.type);
    return status == TFL_BAD_FILE ? TFL_FAIL(status, "%s: %s", operand->name, tfl_last_error())
                                  : status;
}

/* The library gives even rows to a matrix of another height, which is right only for B and X. */
static tfl_status check_row_offsets(const struct job *job)
{
    const struct tfl_options *options = &job->queue->options;
    if (!options->by_rows || !options->row_offsets || !job->a.matrix)
        return TFL_OK;
    long long end = options->row_offsets->values[options->row_offsets->count - 1];
    long long rows = tfl_matrix_rows(job->a.matrix);
    if (end == rows)
        return TFL_OK;
    return TFL_FAIL(TFL_BAD_ARGUMENT, "--rows ends at %lld, but %s has %lld rows", end, job->a.name,
                    rows);
}

static tfl_status check_metadata(const struct job *job)
{
    TFL_TRY(tfl_metadata_check(&job->a.metadata, &job->b.metadata));
    return tfl_metadata_check(&job->b.metadata, &job->a.metadata);
}

static struct shape get_shape(const tfl_matrix *matrix)
{
    return matrix ? (struct shape){tfl_matrix_rows(matrix), tfl_matrix_cols(matrix)}
                  : (struct shape){};
}

/* Transposes B if the command's check transposes its shape. */
static tfl_status check_shapes(struct job *job)
{
    struct matrix_problem *problem = &job->problem;
    problem->a = get_shape(job->a.matrix);
    problem->b = get_shape(job->b.matrix);
    const struct command *command = job->session->command;
    if (command->check_shapes && command->check_shapes(problem) != TFL_OK) {
        /* A header that was read as a row, or the reverse, is the usual cause. */
        const char *a_skipped = job->a.metadata.skipped, *b_skipped = job->b.metadata.skipped;
        return TFL_FAIL(TFL_BAD_ARGUMENT, "%s%s%s%s%s", tfl_last_error(),
                        *a_skipped ? "; skipped in A: " : "", a_skipped,
                        *b_skipped ? "; skipped in B: " : "", b_skipped);
    }
    if (problem->b.rows == get_shape(job->b.matrix).rows)
        return TFL_OK;
    struct tfl_label_set *labels = job->b.metadata.labels, row_labels = labels[TFL_DIMENSION_ROWS];
    labels[TFL_DIMENSION_ROWS] = labels[TFL_DIMENSION_COLUMNS];
    labels[TFL_DIMENSION_COLUMNS] = row_labels;
    return replace_with_copy(job->queue, TFL_TRANS, &job->b.matrix, problem->type);
}

tfl_status job_prepare_operands(struct job *job)
{
    TFL_TRY(tfl_allreduce_status(job->queue->grid, check_metadata(job)));
    TFL_TRY(prepare_operand(job, &job->a));
    TFL_TRY(check_row_offsets(job));
    TFL_TRY(prepare_operand(job, &job->b));
    /* Last, so that --alpha does not change the values of a random operand. */
    if (job->problem.alpha.im != 0) {
        job->problem.type = get_common_type(job->problem.type, TFL_C);
        TFL_TRY(prepare_operand(job, &job->a));
        TFL_TRY(prepare_operand(job, &job->b));
    }
    return check_shapes(job);
}

tfl_status job_load_operands(struct job *job)
{
    TFL_TRY(job_read_operand(job, &job->a));
    TFL_TRY(job_read_operand(job, &job->b));
    if (job->a.matrix || job->b.matrix)
        job->problem.type = get_common_type(job->a.matrix ? tfl_matrix_type(job->a.matrix) : TFL_S,
                                            job->b.matrix ? tfl_matrix_type(job->b.matrix) : TFL_S);
    return job_prepare_operands(job);
}

tfl_status job_make_random_a_definite(const struct job *job)
{
    if (!is_random_operand(job->a.name))
        return TFL_OK;
    return tfl_fill_random_definite(job->queue, job->a.matrix, job->session->seed);
}

tfl_status job_check_finite(const struct job *job)
{
    TFL_TRY(tfl_check_finite(job->queue, job->a.matrix, TFL_PART_ALL, job->a.name));
    return job->b.name ? tfl_check_finite(job->queue, job->b.matrix, TFL_PART_ALL, job->b.name)
                       : TFL_OK;
}

tfl_status job_create_result(struct job *job, struct shape shape)
{
    return tfl_matrix_create(job->queue, job->problem.type, shape.rows, shape.cols,
                             &job->result.matrix);
}

void job_summarize_operands(struct job *job)
{
    summary_integer(job->session, "rows", job->problem.a.rows);
    summary_integer(job->session, "columns", job->problem.a.cols);
    summary_text(job->session, "precision", precision_names[job->problem.type]);
    summary_distribution(job->session, job->a.matrix);
}

void job_start_timer(struct job *job)
{
    job_summarize_operands(job);
    double flops = job->session->command->estimate_resources(&job->problem).flops;
    session_start(job->session, tfl_is_complex(job->problem.type) ? 4 * flops : flops);
}

void job_summarize_report(struct job *job, const tfl_report *report)
{
    static const char *const methods[] = {
        "lu",       "mixed-precision lu",       "qr",
        "cholesky", "mixed-precision cholesky", "mixed-precision qr"};
    summary_real(job->session, "backward_error", report->backward_error);
    if (!isnan(report->forward_error_bound))
        summary_real(job->session, "forward_error_bound", report->forward_error_bound);
    summary_real(job->session, "scaled_rcond", report->reciprocal_condition);
    summary_integer(job->session, "refinement_steps", report->refinement_steps);
    summary_value(job->session, "scaled", json_boolean(report->scaled));
    summary_text(job->session, "method", methods[report->method]);
    bool is_by_lu = report->method == TFL_BY_LU || report->method == TFL_BY_MIXED_LU;
    if (is_by_lu && job->queue->has_chosen_tournament)
        summary_text(job->session, "pivoting", "tournament");
    if (report->mixed_failed)
        summary_text(job->session, "mixed_precision", "tried, and given up");
    if (report->forced)
        summary_text(job->session, "forced", "this result cannot be trusted");
}
