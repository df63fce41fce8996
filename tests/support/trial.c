#include "trial.h"

#include "runtime/graph/queue.h"
#include "scratch.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void print_setup(const struct trial *trial)
{
    static const char letters[] = "sdcz";
    const struct trial_setup *setup = trial->setup;
    (void)fprintf(stderr, "\n  in type %c, seed %" PRIu64 ", form %d, options \"%s\", operands",
                  letters[setup->type], setup->seed, setup->form, setup->options);
    for (int i = 0; i < trial->operand_count; i++) {
        const struct guarded *array = &trial->operands[i].array;
        (void)fprintf(stderr, " %" PRId64 "x%" PRId64 " (ld %" PRId64 ")", array->rows, array->cols,
                      array->ld);
    }
    (void)fputc('\n', stderr);
}

bool expect(struct trial *trial, bool holds, const char *format, ...)
{
    /* Later failures of a trial mostly follow from its first. */
    if (!holds && trial->result.passed) {
        trial->result.passed = false;
        va_list arguments;
        va_start(arguments, format);
        (void)vfprintf(stderr, format, arguments);
        va_end(arguments);
        print_setup(trial);
    }
    return holds;
}

bool expect_status(struct trial *trial, tfl_status actual, tfl_status expected, const char *what)
{
    return expect(trial, actual == expected, "%s: expected \"%s\", got \"%s\" (last error: %s)",
                  what, tfl_status_text(expected), tfl_status_text(actual), tfl_last_error());
}

bool expect_ok(struct trial *trial, tfl_status status, const char *what)
{
    return expect_status(trial, status, TFL_OK, what);
}

static void update_array(struct trial *trial, const struct operand *operand)
{
    if (trial->setup->stage)
        trial->setup->stage->update_array(trial, operand);
}

bool expect_unchanged(struct trial *trial, const struct operand *operand, const char *what)
{
    update_array(trial, operand);
    return expect(trial, guarded_unchanged(&operand->array), "%s was written to", what);
}

bool expect_within(struct trial *trial, struct dense actual, struct dense expected,
                   double tolerance, const char *what)
{
    double error = dense_distance(actual, expected);
    return expect(trial, isfinite(error) && error <= tolerance, "%s: off by %g, with %g allowed",
                  what, error, tolerance);
}

bool expect_equal(struct trial *trial, struct dense actual, struct dense expected, const char *what)
{
    return expect_within(trial, actual, expected, 0, what);
}

bool expect_product(struct trial *trial, struct dense a, struct dense b, struct dense c,
                    const char *what)
{
    return expect_within(trial, dense_product(a, b), c, dense_tolerance(trial->type, a, b, c),
                         what);
}

int trial_form(struct trial *trial, int count)
{
    int choice = trial->form % count;
    trial->form /= count;
    return choice;
}

int64_t trial_size(struct trial *trial)
{
    int64_t least = trial->setup->least_size;
    int64_t most = trial->setup->most_size;
    /* Empty and thin shapes break more code than a uniform draw would show. */
    bool thin = random_index(&trial->random, 6) == 0 && least + 2 < most;
    return random_between(&trial->random, least, thin ? least + 2 : most);
}

double complex trial_scalar(struct trial *trial)
{
    static const double special[] = {0, 1, -1};
    int64_t choice = random_index(&trial->random, 2 * COUNT_OF(special));
    return choice < COUNT_OF(special) ? special[choice] : 2 * trial_random(trial, 1, 1).values[0];
}

struct dense trial_random(struct trial *trial, int64_t rows, int64_t cols)
{
    return dense_random(&trial->random, trial->type, rows, cols);
}

/* Without its handles a trial cannot go on. */
static void require(struct trial *trial, tfl_status status, const char *what)
{
    if (!expect_ok(trial, status, what))
        abort();
}

static int take_slot(int *count)
{
    if (*count == TRIAL_MAX_HANDLES) {
        (void)fputs("a trial needs more than TRIAL_MAX_HANDLES handles\n", stderr);
        abort();
    }
    return (*count)++;
}

struct operand *trial_operand_of_type(struct trial *trial, tfl_type type, struct dense values)
{
    static const int64_t gaps[] = {0, 0, 1, 3, 8};
    struct operand *operand = &trial->operands[take_slot(&trial->operand_count)];
    struct guarded *array = &operand->array;
    *array = guarded_create(type, values, gaps[random_index(&trial->random, COUNT_OF(gaps))]);
    const struct trial_stage *stage = trial->setup->stage;
    require(trial,
            stage ? stage->create_matrix(trial, operand)
                  : tfl_matrix_wrap(trial->queue, type, array->rows, array->cols, array->data,
                                    array->ld, &operand->matrix),
            "wrap");
    return operand;
}

struct operand *trial_operand(struct trial *trial, struct dense values)
{
    return trial_operand_of_type(trial, trial->type, values);
}

tfl_pivots *trial_pivots(struct trial *trial, int64_t count)
{
    tfl_pivots **pivots = &trial->pivots[take_slot(&trial->pivots_count)];
    require(trial, tfl_pivots_create(count, pivots), "pivots");
    return *pivots;
}

struct dense trial_output(struct trial *trial, const struct operand *operand)
{
    expect_ok(trial, tfl_wait(trial->queue), "wait");
    update_array(trial, operand);
    for (int64_t i = 0; i < operand->array.bytes; i++)
        trial->result.digest = trial->result.digest * 1000003 + operand->array.storage[i];
    return guarded_values(&operand->array);
}

static void finish(struct trial *trial)
{
    expect_ok(trial, tfl_wait(trial->queue), "last wait");
    tfl_queue_stats(trial->queue, &trial->result.stats);
    for (int i = 0; i < trial->operand_count; i++) {
        expect(trial, guarded_guards_intact(&trial->operands[i].array),
               "operand %d was written outside its shape", i);
        if (trial->setup->stage)
            trial->setup->stage->free_matrix(trial, &trial->operands[i]);
        else
            tfl_matrix_free(trial->operands[i].matrix);
    }
    for (int i = 0; i < trial->pivots_count; i++)
        tfl_pivots_free(trial->pivots[i]);
    tfl_queue_free(trial->queue);
    scratch_release();
}

struct trial_result trial_run(trial_property *property, const struct trial_setup *setup)
{
    struct trial trial = {.setup = setup,
                          .result.passed = true,
                          .type = setup->type,
                          .random = {setup->seed},
                          .form = setup->form};
    require(&trial, (setup->stage ? setup->stage->create_queue : tfl_queue_create)(&trial.queue),
            "queue");
    trial.queue->sizing_workers = setup->sizing_workers;
    if (expect_ok(&trial, tfl_queue_configure(trial.queue, setup->options), "options"))
        property(&trial);
    finish(&trial);
    return trial.result;
}
