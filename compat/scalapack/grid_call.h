/* One call of a PBLAS or ScaLAPACK routine. An implementation lists its conditions and operands,
 * calls tfl_enter_grid_call on every path, and queues its operations. tfl_finish_grid_call then
 * waits for them and frees the handles. */
#ifndef TFL_COMPAT_SCALAPACK_GRID_CALL_H
#define TFL_COMPAT_SCALAPACK_GRID_CALL_H

#include "compat/fortran.h"
#include "compat/scalapack/operand.h"
#include "dist/comm/collective.h"
#include "runtime/base/error.h"

constexpr int TFL_MAX_GRID_OPERANDS = 3;

struct tfl_grid_call {
    const struct tfl_binding *binding;
    tfl_type type;
    struct tfl_blacs_grid grid;
    tfl_queue *queue;
    tfl_status status; /* of this process's checks and allocations so far */
    uint64_t hash;     /* of the global arguments */
    bool is_query;     /* a workspace query; all processes must agree */
    bool has_entered;
    int64_t minima[TFL_CALL_MINIMA]; /* the entry replaces them by those over the processes */
    /* Set this, on all processes, to forward a call that has entered and changed no operand. */
    bool is_declined;
    tfl_pivots *pivots;
    int operand_count;
    struct tfl_distributed operands[TFL_MAX_GRID_OPERANDS];
};

/* Collective at a grid's first call. `letters` holds the option letters among zeros. */
bool tfl_begin_grid_call(struct tfl_grid_call *call, const struct tfl_binding *binding, int context,
                         const char *letters, int letter_count);

/* A condition for taking the call. It may hold on some processes only. */
static inline void tfl_require_condition(struct tfl_grid_call *call, bool condition)
{
    if (!condition)
        call->status = TFL_BAD_ARGUMENT;
}

/* Adds an operand whose op() has the given shape. The last one must not overlap the others. Each
 * has a matrix once the call has entered. */
struct tfl_distributed *tfl_add_operand(struct tfl_grid_call *call, struct tfl_submatrix submatrix,
                                        tfl_op op, int row_count, int col_count);
/* Loads ALPHA or BETA. */
tfl_scalar tfl_add_scalar(struct tfl_grid_call *call, const void *scalar);
void tfl_add_pivots(struct tfl_grid_call *call, int count);

/* Collective: succeeds on all processes or on none, and changes no operand. `copied` is an operand
 * that the operations duplicate, or nullptr. */
tfl_status tfl_enter_grid_call(struct tfl_grid_call *call, const struct tfl_distributed *copied);

/* The index of this process's first zero on the diagonal, from 1, or TFL_NO_ZERO. */
constexpr int TFL_NO_ZERO = INT32_MAX;
int tfl_find_local_diagonal_zero(tfl_type type, const struct tfl_distributed *a);

/* Returns false if the host must run the call. Aborts after a failure that follows the entry. */
bool tfl_finish_grid_call(struct tfl_grid_call *call, tfl_status status);

#endif
