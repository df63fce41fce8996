/* Counts the collectives of a call through MPI's profiling interface. */
#include "cases.h"
#include "dist/call.h"
#include "tests/support/collective_count.h"

#include <string.h>

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    collective_count++;
    return PMPI_Bcast(buffer, count, datatype, root, comm);
}

constexpr int ORDER = 24;
constexpr tfl_scalar ONE = {1, 0};

/* A = 2 I, and B and C of ones, in arrays of the caller. */
struct operands {
    tfl_queue *queue;
    tfl_pivots *pivots;
    tfl_matrix *a, *b, *c, *x, *y;
    double arrays[3][ORDER * ORDER];
};

static void wrap_operands(struct operands *o, int64_t b_ld, int64_t x_col)
{
    tfl_layout layout = {
        .grid_rows = stage_ranks(), .grid_cols = 1, .row_block = 2, .col_block = 2};
    tfl_defer_handle_checks(o->queue);
    (void)tfl_matrix_wrap_in(o->queue, &layout, TFL_D, ORDER, ORDER, o->arrays[0], ORDER, &o->a);
    (void)tfl_matrix_wrap_in(o->queue, &layout, TFL_D, ORDER, ORDER, o->arrays[1], b_ld, &o->b);
    (void)tfl_matrix_wrap_in(o->queue, &layout, TFL_D, ORDER, ORDER, o->arrays[2], ORDER, &o->c);
    (void)tfl_matrix_part(o->b, 0, x_col, ORDER, 1, &o->x);
    (void)tfl_matrix_part(o->c, 0, 0, ORDER, 1, &o->y);
    for (int i = 0; i < ORDER * ORDER; i++) {
        bool is_diagonal = tfl_matrix_global_row(o->a, i % ORDER) == i / ORDER;
        o->arrays[0][i] = is_diagonal ? 2 : 0;
        o->arrays[1][i] = o->arrays[2][i] = 1;
    }
}

static void free_handles(struct operands *o)
{
    tfl_matrix **handles[] = {&o->y, &o->x, &o->c, &o->b, &o->a};
    for (int i = 0; i < COUNT_OF(handles); i++) {
        tfl_matrix_free(*handles[i]);
        *handles[i] = nullptr;
    }
}

enum operation : uint8_t { GEMM, GEMV, TRSM, GETRF, GETRS, GETRI, POTRF, POTRS, OPERATION_COUNT };

static tfl_status submit_operation(struct operands *o, enum operation operation)
{
    switch (operation) {
    case GEMM: return tfl_gemm(o->queue, TFL_NO_TRANS, TFL_TRANS, ONE, o->a, o->b, ONE, o->c);
    case GEMV: return tfl_gemv(o->queue, TFL_TRANS, ONE, o->a, o->x, ONE, o->y);
    case TRSM:
        return tfl_trsm(o->queue, TFL_LEFT, TFL_LOWER, TFL_NO_TRANS, TFL_NON_UNIT, ONE, o->a, o->b);
    case GETRF: return tfl_lu(o->queue, o->a, o->pivots);
    case GETRS: return tfl_lu_solve(o->queue, TFL_NO_TRANS, o->a, o->pivots, o->b);
    case GETRI: return tfl_lu_inverse(o->queue, TFL_LEFT, o->a, o->pivots, o->a);
    case POTRF: return tfl_cholesky(o->queue, TFL_LOWER, o->a);
    default: return tfl_cholesky_solve(o->queue, TFL_LOWER, o->a, o->b);
    }
}

static void expect_collectives(struct trial *trial, int expected, int operation)
{
    expected = stage_ranks() > 1 ? expected : 0;
    expect(trial, collective_count == expected, "operation %d made %d collectives, expected %d",
           operation, collective_count, expected);
}

static void check_single_operations(struct trial *trial, struct operands *o)
{
    for (enum operation operation = 0; operation < OPERATION_COUNT; operation++) {
        collective_count = 0;
        wrap_operands(o, ORDER, 0);
        expect_ok(trial, submit_operation(o, operation), "the operation");
        expect_ok(trial, tfl_wait(o->queue), "tfl_wait");
        free_handles(o);
        expect_collectives(trial, 2, operation);
    }
}

static void check_entered_call(struct trial *trial, struct operands *o)
{
    int64_t minima[TFL_CALL_MINIMA] = {5 + stage_rank(), [TFL_CALL_MINIMA - 1] = -stage_rank()};
    collective_count = 0;
    wrap_operands(o, ORDER, 0);
    expect_ok(trial, tfl_enter_call(o->queue, TFL_OK, 7, minima), "tfl_enter_call");
    expect(trial, minima[0] == 5 && minima[TFL_CALL_MINIMA - 1] == 1 - stage_ranks(),
           "wrong minima");
    expect_ok(trial, submit_operation(o, GETRF), "tfl_lu");
    expect_ok(trial, submit_operation(o, GETRS), "tfl_lu_solve");
    expect_ok(trial, tfl_leave_call(o->queue), "tfl_leave_call");
    expect(trial, o->arrays[1][0] == 0.5, "B(0, 0) = %g, expected 0.5", o->arrays[1][0]);
    free_handles(o);
    expect_collectives(trial, 1, GETRS);
}

static void expect_refusal(struct trial *trial, struct operands *o, tfl_status status,
                           const char *cause)
{
    expect_status(trial, status, TFL_BAD_ARGUMENT, cause);
    expect(trial, strstr(tfl_last_error(), cause), "expected \"%s\" in \"%s\"", cause,
           tfl_last_error());
    expect_ok(trial, tfl_wait(o->queue), "tfl_wait after a refusal");
    expect(trial, o->arrays[2][0] == 1, "a refused call changed C");
    free_handles(o);
}

static void check_refusals(struct trial *trial, struct operands *o, bool is_deviating)
{
    wrap_operands(o, is_deviating ? 0 : ORDER, 0);
    expect_refusal(trial, o, submit_operation(o, GEMM), "ld = 0");
    wrap_operands(o, ORDER, is_deviating);
    expect_refusal(trial, o, submit_operation(o, GEMV), "differ");
    wrap_operands(o, is_deviating ? 0 : ORDER, 0);
    expect_refusal(trial, o, tfl_enter_call(o->queue, TFL_OK, 0, nullptr), "ld = 0");
    wrap_operands(o, ORDER, 0);
    expect_refusal(trial, o, tfl_enter_call(o->queue, TFL_OK, is_deviating, nullptr), "differ");
    wrap_operands(o, ORDER, 0);
    tfl_status status = is_deviating ? TFL_FAIL(TFL_BAD_ARGUMENT, "the caller's check") : TFL_OK;
    expect_refusal(trial, o, tfl_enter_call(o->queue, status, 0, nullptr), "the caller's check");
}

static void check_calls(struct trial *trial)
{
    struct operands operands = {.queue = trial->queue, .pivots = trial_pivots(trial, ORDER)};
    check_entered_call(trial, &operands);
    for (int rank = 0; stage_ranks() > 1 && rank < stage_ranks(); rank++)
        check_refusals(trial, &operands, rank == stage_rank());
    check_single_operations(trial, &operands);
}

bool check_reduction_counts(void)
{
    return passes(check_calls, &(struct trial_setup){.stage = &random_layouts, .type = TFL_D});
}
