/* What goes wrong on one rank must reach all, as one status and one message, and leave the queue
 * usable. */
#include "runtime/base/arena.h"
#include "cases.h"
#include "properties.h"
#include "runtime/base/error.h"
#include "runtime/base/memory.h"

#include <stdio.h>
#include <string.h>

static const tfl_scalar one = {1, 0};

/* Allocations count these down to 1, and then fail. 0 is no limit. */
static int64_t heap_countdown, scratch_countdown;
static bool ran_out;

/* The linker's --wrap sends the library's allocations through here. */
void *real_malloc(size_t bytes) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_take(struct tfl_arena *list, size_t bytes) __asm__("__real_tfl_arena_allocate");
void *failing_malloc(size_t bytes) __asm__("__wrap_malloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *failing_take(struct tfl_arena *list, size_t bytes) __asm__("__wrap_tfl_arena_allocate");

static bool runs_out(int64_t *countdown)
{
    if (*countdown == 1)
        return ran_out = true;
    if (*countdown > 1)
        --*countdown;
    return false;
}

void *failing_malloc(size_t bytes)
{
    return runs_out(&heap_countdown) ? NULL : real_malloc(bytes);
}

void *failing_calloc(size_t count, size_t size)
{
    return runs_out(&heap_countdown) ? NULL : real_calloc(count, size);
}

void *failing_take(struct tfl_arena *list, size_t bytes)
{
    return runs_out(&scratch_countdown) ? NULL : real_take(list, bytes);
}

static void expect_everywhere(struct trial *trial, tfl_status actual, tfl_status expected,
                              const char *words)
{
    char first[TFL_MESSAGE_SIZE];
    (void)snprintf(first, sizeof first, "%s", tfl_last_error());
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, stage_comm);
    expect_status(trial, actual, expected, words);
    expect(trial, strcmp(first, tfl_last_error()) == 0 && strstr(first, words),
           "expected \"%s\": rank 0 says \"%s\", and rank %d \"%s\"", words, first, stage_rank(),
           tfl_last_error());
}

static void expect_refused(struct trial *trial, tfl_status status, const char *words)
{
    expect_everywhere(trial, status, TFL_BAD_ARGUMENT, words);
}

static void refuse_matrices(struct trial *trial, tfl_matrix *whole, bool odd)
{
    tfl_queue *queue = trial->queue;
    tfl_matrix *made = NULL;
    tfl_layout layout = {
        .grid_rows = 1, .grid_cols = stage_ranks(), .row_block = 2, .col_block = 2 + odd};
    expect_refused(trial, tfl_matrix_create(queue, TFL_D, 5, 5 + odd, &made), "differ");
    expect_refused(trial, tfl_matrix_create(queue, odd ? TFL_S : TFL_D, 5, 5, &made), "differ");
    expect_refused(trial, tfl_matrix_create(queue, TFL_D, odd ? -1 : 5, 5, &made),
                   "must be >= 0, got -1 x 5");
    expect_refused(trial, tfl_matrix_create_in(queue, &layout, TFL_D, 5, 5, &made), "differ");
    layout.grid_rows += odd;
    expect_refused(trial, tfl_matrix_create_in(queue, &layout, TFL_D, 5, 5, &made), "not fit");
    expect_refused(trial, tfl_matrix_part(whole, odd, 0, 2, 2, &made), "differ");
    expect_refused(trial, tfl_matrix_part(whole, odd ? 1000 : 0, 0, 2, 2, &made),
                   "row 1000 + rows 2 exceeds");
    expect(trial, !made, "a refused call made a matrix");
}

/* The two parts share one element, so only its owner sees the overlap. */
static void refuse_overlap(struct trial *trial, tfl_matrix *whole)
{
    tfl_matrix *a = nullptr, *x = nullptr;
    expect_ok(trial, tfl_matrix_part(whole, 0, 0, 5, 5, &a), "the part A");
    expect_ok(trial, tfl_matrix_part(whole, 4, 4, 5, 5, &x), "the part X");
    expect_refused(trial, tfl_copy(trial->queue, TFL_NO_TRANS, a, x), "overlaps");
    expect_refused(trial, tfl_qr_solve(trial->queue, TFL_NO_TRANS, a, x), "overlaps");
    expect_refused(trial, tfl_inverse(trial->queue, a, x, nullptr), "overlaps");
    tfl_matrix_free(x);
    tfl_matrix_free(a);
}

/* The odd rank's calls differ, while earlier work is still queued. */
static void refuses_differences(struct trial *trial)
{
    enum { N = 30 };
    bool odd = stage_rank() == trial_form(trial, stage_ranks());
    tfl_queue *queue = trial->queue;
    tfl_matrix *a = trial_operand(trial, trial_random(trial, N, N))->matrix;
    tfl_matrix *empty = trial_operand(trial, dense_zeros(N, 0))->matrix;
    struct operand *untouched = trial_operand(trial, trial_random(trial, N, N));
    tfl_matrix *b = untouched->matrix;
    tfl_matrix *x = trial_operand(trial, dense_zeros(N, 1))->matrix;
    tfl_matrix *y = trial_operand(trial, dense_zeros(N, 1))->matrix;
    tfl_gemv_plan *plan = NULL;
    tfl_pivots *pivots = trial_pivots(trial, N);

    expect_ok(trial, tfl_lu(queue, a, pivots), "lu");
    expect_refused(trial, tfl_lu(queue, b, odd ? NULL : pivots), "pivots");
    expect_ok(trial, tfl_lu(queue, a, pivots), "lu");
    expect_refused(trial, tfl_copy(queue, odd ? TFL_TRANS : TFL_NO_TRANS, a, b), "differ");
    expect_refused(trial, tfl_copy(queue, TFL_NO_TRANS, a, odd ? empty : b), "shapes");
    expect_refused(trial, tfl_matrix_fill(queue, b, one, (tfl_scalar){odd, 0}), "differ");
    expect_refused(trial, tfl_gemm(queue, TFL_TRANS, TFL_TRANS, one, a, a, (tfl_scalar){odd, 0}, b),
                   "differ");
    expect_refused(
        trial, tfl_trsm(queue, TFL_LEFT, TFL_LOWER, TFL_TRANS, TFL_UNIT, one, a, odd ? empty : b),
        "differ");
    expect_refused(trial, tfl_lu_solve(queue, TFL_TRANS, a, pivots, odd ? NULL : b), "NULL");
    expect_refused(trial, tfl_gemv(queue, TFL_TRANS, one, odd ? NULL : a, x, one, y), "NULL");
    expect_refused(trial, tfl_gemv(queue, TFL_TRANS, one, a, odd ? b : x, one, y), "shapes");
    expect_refused(trial, tfl_gemv_plan_dense(queue, odd ? NULL : a, &plan), "NULL");
    expect_refused(trial, odd ? tfl_lu(queue, b, pivots) : tfl_copy(queue, TFL_TRANS, a, b),
                   "differ");
    expect_ok(trial, tfl_queue_set(queue, "panel", odd ? "3" : "4"), "--panel");
    expect_refused(trial, tfl_lu(queue, b, pivots), "options");
    expect_ok(trial, tfl_queue_set(queue, "panel", "4"), "--panel");
    refuse_matrices(trial, a, odd);
    refuse_overlap(trial, b);
    expect_unchanged(trial, untouched, "the output of refused calls");
    solve_has_small_residual(trial);
}

static void refuses_singular(struct trial *trial)
{
    enum { N = 30, ZERO_COLUMN = 17 };
    struct dense values = trial_random(trial, N, N);
    for (int64_t i = 0; i < N; i++)
        *dense_at(values, i, ZERO_COLUMN - 1) = 0;
    tfl_matrix *a = trial_operand(trial, values)->matrix;
    tfl_matrix *b = trial_operand(trial, trial_random(trial, N, 2))->matrix;
    tfl_pivots *pivots = trial_pivots(trial, N);
    expect_ok(trial, tfl_lu(trial->queue, a, pivots), "lu");
    expect_ok(trial, tfl_lu_solve(trial->queue, TFL_NO_TRANS, a, pivots, b), "solve");
    expect_everywhere(trial, tfl_wait(trial->queue), TFL_SINGULAR, "column 17");
    solve_has_small_residual(trial);
}

static struct trial_setup setup_for(int number, const char *options)
{
    struct trial_setup setup = {.stage = &random_layouts,
                                .type = (tfl_type)(number % 4),
                                .seed = (uint64_t)number,
                                .form = number,
                                .least_size = 10,
                                .most_size = 30};
    add_options(&setup, "%s", options);
    return setup;
}

bool differences_are_refused(void)
{
    bool passed = true;
    for (int number = 0; number < 2 * stage_ranks(); number++) {
        struct trial_setup setup = setup_for(number, "--panel 4");
        passed &= passes(refuses_singular, &setup);
        if (stage_ranks() > 1)
            passed &= passes(refuses_differences, &setup);
    }
    return passed;
}

static int failures_met;

/* Ends a countdown, and expects its failure if it ran out on any rank. */
static void expect_countdown(struct trial *trial, tfl_status status, int64_t *countdown)
{
    bool had_enough = on_all_ranks(!ran_out);
    *countdown = 0;
    ran_out = false;
    if (had_enough) {
        expect_ok(trial, status, "a run with enough memory");
        return;
    }
    expect_everywhere(trial, status, TFL_NO_MEMORY, "no memory");
    failures_met++;
}

static void survives_failed_creation(struct trial *trial)
{
    bool is_victim = stage_rank() == stage_ranks() - 1;
    tfl_queue *queue = NULL;
    tfl_matrix *whole = NULL, *part = NULL;
    heap_countdown = is_victim ? 1 + trial->form : 0;
    tfl_status status = tfl_queue_create_mpi(stage_comm, &queue);
    if (status == TFL_OK)
        status = tfl_matrix_create(queue, trial->type, 100, 100, &whole);
    if (status == TFL_OK)
        status = tfl_matrix_part(whole, 1, 2, 3, 4, &part);
    expect_countdown(trial, status, &heap_countdown);
    tfl_matrix_free(part);
    tfl_matrix_free(whole);
    tfl_queue_free(queue);
}

/* Its messages are long enough that the sender waits for the receiver. */
static void survives_failed_graph(struct trial *trial)
{
    enum { N = 130 };
    bool is_victim = stage_rank() == random_index(&trial->random, stage_ranks());
    int64_t allocations = random_between(&trial->random, 1, 1 << random_index(&trial->random, 9));
    tfl_queue *queue = trial->queue;
    tfl_matrix *a = trial_operand(trial, trial_random(trial, N, N))->matrix;
    tfl_matrix *b = trial_operand(trial, trial_random(trial, N, N))->matrix;
    tfl_matrix *c = trial_operand(trial, dense_zeros(N, N))->matrix;
    tfl_pivots *pivots = trial_pivots(trial, N);

    scratch_countdown = is_victim ? allocations : 0;
    if (trial_form(trial, 2))
        expect_ok(trial, tfl_gemm(queue, TFL_TRANS, TFL_NO_TRANS, one, a, b, one, c), "gemm");
    expect_ok(trial, tfl_lu(queue, a, pivots), "lu");
    expect_ok(trial, tfl_lu_solve(queue, TFL_NO_TRANS, a, pivots, b), "solve");
    expect_ok(trial, tfl_lu_inverse(queue, TFL_LEFT, a, pivots, a), "inverse");
    expect_countdown(trial, tfl_wait(queue), &scratch_countdown);
    solve_has_small_residual(trial);
}

bool lack_of_memory_reaches_all(void)
{
    enum { CREATIONS = 10, GRAPHS = 54 };
    static const char *const options[] = {"--panel 48",
                                          "--panel 48 --tile 64 --pivot tournament",
                                          "--panel 48 --broadcast two-phase",
                                          "--panel 48 --broadcast ring",
                                          "--pivot column",
                                          "--panel 48 --pivot exchange"};
    bool passed = true;
    for (int number = 0; number < CREATIONS + GRAPHS; number++) {
        struct trial_setup setup = setup_for(number, options[number % COUNT_OF(options)]);
        setup.sizing_workers = number / COUNT_OF(options) % 2 ? 32 : 0;
        passed &=
            passes(number < CREATIONS ? survives_failed_creation : survives_failed_graph, &setup);
    }
    return passed && failures_met > CREATIONS;
}
