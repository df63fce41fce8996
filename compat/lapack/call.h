/* One call of a BLAS or LAPACK routine. An implementation checks its arguments, tries the small
 * path, wraps its arrays, calls tfl_prepare_call, and queues its operations. tfl_finish_call then
 * waits for them and frees the handles. */
#ifndef TFL_COMPAT_LAPACK_CALL_H
#define TFL_COMPAT_LAPACK_CALL_H

#include "compat/fortran.h"
#include "compat/interposer/binding.h"
#include "runtime/base/error.h"

constexpr int TFL_MAX_CALL_MATRICES = 4;

struct tfl_call {
    const struct tfl_binding *binding;
    tfl_queue *queue;
    tfl_type type;
    bool is_cblas;
    /* Set this after an operation that writes an input, if another step that can fail follows. */
    bool has_changed_operands;
    int invalid_position; /* of the first invalid argument, from 1; or 0 */
    tfl_status handle_status;
    int matrix_count;
    tfl_matrix *matrices[TFL_MAX_CALL_MATRICES];
    tfl_pivots *pivots;
};

/* Only the first invalid argument is reported, so check in the reference's order. */
static inline void tfl_check_argument(struct tfl_call *call, int position, bool is_valid)
{
    if (!is_valid && call->invalid_position == 0)
        call->invalid_position = position;
}

/* Sets INFO to minus the position of the first invalid argument, or to 0. */
static inline bool tfl_are_arguments_valid(const struct tfl_call *call, int *info)
{
    if (info)
        *info = -call->invalid_position;
    return call->invalid_position == 0;
}

/* These return nullptr after a failure, which tfl_prepare_call returns. The call owns the handle.
 */
tfl_matrix *tfl_wrap_array(struct tfl_call *call, int row_count, int col_count, void *array,
                           int ld);
tfl_matrix *tfl_wrap_array_as(struct tfl_call *call, tfl_type type, int row_count, int col_count,
                              void *array, int ld);
tfl_pivots *tfl_create_call_pivots(struct tfl_call *call, int count);

/* Fails if a handle is missing, or if there is a host and the workspace might not fit in memory.
 * `copied` is a matrix that the operations duplicate, or nullptr. */
tfl_status tfl_prepare_call(const struct tfl_call *call, const tfl_matrix *copied);

/* Reports an invalid argument, or a failure that `status` or the queued work has. Returns false if
 * the host must run the call. Aborts if neither can. */
bool tfl_finish_call(struct tfl_call *call, tfl_status status);

/* The index of the first zero on the diagonal, from 1, or 0 if there is none. */
int tfl_find_zero_on_diagonal(tfl_type type, int n, const void *a, int lda);

#endif
