#include "compat/scalapack/grid_call.h"

#include "algorithms/arguments.h"
#include "compat/failure.h"
#include "compat/scalapack/grid_queue.h"
#include "dist/call.h"
#include "runtime/base/hash.h"
#include "tileflow_mpi.h"

bool tfl_begin_grid_call(struct tfl_grid_call *call, const struct tfl_binding *binding, int context,
                         const char *letters, int letter_count)
{
    *call = (struct tfl_grid_call){.binding = binding,
                                   .type = binding->symbol->type,
                                   .grid = tfl_get_blacs_grid(&binding->blacs, context),
                                   .hash = tfl_hash_text(1, binding->symbol->name)};
    for (int i = 0; i < letter_count; i++)
        call->hash = tfl_hash(call->hash, letters[i]);
    return tfl_get_grid_queue(&call->grid, &call->queue) == TFL_OK;
}

/* A handle's own hash covers neither its offset nor the array around it. */
static uint64_t hash_extent(uint64_t hash, const struct tfl_extent *extent)
{
    const int64_t values[] = {extent->whole,  extent->first_block, extent->block,
                              extent->source, extent->start,       extent->length};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        hash = tfl_hash(hash, values[i]);
    return hash;
}

struct tfl_distributed *tfl_add_operand(struct tfl_grid_call *call, struct tfl_submatrix submatrix,
                                        tfl_op op, int row_count, int col_count)
{
    struct tfl_distributed *operand = &call->operands[call->operand_count++];
    bool is_transposed = op != TFL_NO_TRANS;
    tfl_require_condition(call, tfl_distributed_read(operand, &call->grid, submatrix,
                                                     is_transposed ? col_count : row_count,
                                                     is_transposed ? row_count : col_count));
    call->hash = hash_extent(hash_extent(call->hash, &operand->rows), &operand->cols);
    return operand;
}

/* A factor of 0 or 1 can change which messages are sent. */
tfl_scalar tfl_add_scalar(struct tfl_grid_call *call, const void *scalar)
{
    tfl_scalar value = tfl_load_scalar(call->type, scalar, 0);
    call->hash = tfl_hash(tfl_hash(call->hash, tfl_scalar_is(value, 0)), tfl_scalar_is(value, 1));
    return value;
}

void tfl_add_pivots(struct tfl_grid_call *call, int count)
{
    if (call->status == TFL_OK)
        call->status = tfl_pivots_create(count, &call->pivots);
}

/* Sends no message. */
static tfl_status wrap_operands(struct tfl_grid_call *call, const struct tfl_distributed *copied)
{
    TFL_TRY(call->status);
    tfl_matrix *matrices[TFL_MAX_GRID_OPERANDS] = {};
    for (int i = 0; i < call->operand_count; i++) {
        TFL_TRY(tfl_distributed_wrap(&call->operands[i], call->queue, call->type));
        matrices[i] = call->operands[i].matrix;
    }
    if (call->is_query)
        return TFL_OK;
    for (int i = 0; i + 1 < call->operand_count; i++)
        TFL_TRY(tfl_check_distinct(call->binding->symbol->name, matrices[call->operand_count - 1],
                                   matrices[i]));
    return tfl_probe_workspace(call->queue, call->operand_count, matrices,
                               copied ? copied->matrix : nullptr);
}

tfl_status tfl_enter_grid_call(struct tfl_grid_call *call, const struct tfl_distributed *copied)
{
    tfl_defer_handle_checks(call->queue);
    TFL_TRY(tfl_enter_call(call->queue, wrap_operands(call, copied),
                           tfl_hash(call->hash, call->is_query), call->minima));
    call->has_entered = true;
    return TFL_OK;
}

int tfl_find_local_diagonal_zero(tfl_type type, const struct tfl_distributed *a)
{
    for (int i = 0; i < a->rows.length && i < a->cols.length; i++) {
        int64_t row = tfl_extent_local(&a->rows, i), col = tfl_extent_local(&a->cols, i);
        if (row >= 0 && col >= 0 &&
            tfl_scalar_is(tfl_load_scalar(type, a->array, row + col * a->ld), 0))
            return i + 1;
    }
    return TFL_NO_ZERO;
}

bool tfl_finish_grid_call(struct tfl_grid_call *call, tfl_status status)
{
    if (call->has_entered) {
        status = tfl_is_failure(status) ? status : tfl_leave_call(call->queue);
        if (tfl_is_failure(status))
            tfl_abort_routine(call->binding->symbol->name, status);
    }
    for (int i = 0; i < call->operand_count; i++)
        tfl_distributed_free(&call->operands[i]);
    tfl_pivots_free(call->pivots);
    return call->has_entered && !call->is_declined;
}
