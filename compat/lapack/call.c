#include "compat/lapack/call.h"

#include "compat/failure.h"

#include <stdio.h>
#include <string.h>

tfl_matrix *tfl_wrap_array_as(struct tfl_call *call, tfl_type type, int row_count, int col_count,
                              void *array, int ld)
{
    tfl_matrix **matrix = &call->matrices[call->matrix_count++];
    if (call->handle_status == TFL_OK)
        call->handle_status =
            tfl_matrix_wrap(call->queue, type, row_count, col_count, array, ld, matrix);
    return *matrix;
}

tfl_matrix *tfl_wrap_array(struct tfl_call *call, int row_count, int col_count, void *array, int ld)
{
    return tfl_wrap_array_as(call, call->type, row_count, col_count, array, ld);
}

tfl_pivots *tfl_create_call_pivots(struct tfl_call *call, int count)
{
    if (call->handle_status == TFL_OK)
        call->handle_status = tfl_pivots_create(count, &call->pivots);
    return call->pivots;
}

tfl_status tfl_prepare_call(const struct tfl_call *call, const tfl_matrix *copied)
{
    TFL_TRY(call->handle_status);
    if (!call->binding->host.routine)
        return TFL_OK;
    return tfl_probe_workspace(call->queue, call->matrix_count, call->matrices, copied);
}

/* Calls the program's XERBLA, which need not return. Defining one here would replace the host's. */
static void report_invalid_argument(const struct tfl_call *call)
{
    typedef void xerbla_function(const char *name, const int *position, size_t name_length);
    const char *symbol = call->binding->symbol->name;
    if (call->is_cblas) {
        (void)fprintf(stderr, "tileflow: an argument of %s is invalid\n", symbol);
        return;
    }
    char name[] = "      ";
    int length = (int)strlen(symbol) - 1;
    for (int i = 0; i < length; i++)
        name[i] = tfl_to_upper(symbol[i]);
    auto xerbla = (xerbla_function *)call->binding->host.xerbla;
    if (xerbla)
        xerbla(name, &call->invalid_position, sizeof name - 1);
    else
        (void)fprintf(stderr, "tileflow: argument %d of %.*s is invalid\n", call->invalid_position,
                      length, name);
}

/* Returns the first failure. */
static tfl_status release_handles(struct tfl_call *call, tfl_status status)
{
    tfl_status queued_status = tfl_wait(call->queue);
    for (int i = 0; i < call->matrix_count; i++)
        tfl_matrix_free(call->matrices[i]);
    tfl_pivots_free(call->pivots);
    if (!tfl_is_failure(queued_status))
        return status;
    call->has_changed_operands = true;
    return queued_status;
}

bool tfl_finish_call(struct tfl_call *call, tfl_status status)
{
    if (call->matrix_count > 0 || call->pivots)
        status = release_handles(call, status);
    bool can_forward = call->binding->host.routine && !call->has_changed_operands;
    if (call->invalid_position != 0) {
        /* Each CBLAS has its own error handler, and its own numbering of row-major arguments. */
        if (call->is_cblas && can_forward)
            return false;
        report_invalid_argument(call);
        return true;
    }
    if (tfl_is_failure(status) && !can_forward)
        tfl_abort_routine(call->binding->symbol->name, status);
    return !tfl_is_failure(status);
}

int tfl_find_zero_on_diagonal(tfl_type type, int n, const void *a, int lda)
{
    for (int i = 0; i < n; i++) {
        if (tfl_scalar_is(tfl_load_scalar(type, a, (int64_t)i * lda + i), 0))
            return i + 1;
    }
    return 0;
}
