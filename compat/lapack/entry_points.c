/* What the LAPACK module exports. */
#include "compat/lapack/routines.h"
#include "compat/thread_queue.h"

#include <pthread.h>
#include <stdatomic.h>

/* Task graphs run one after another on one set of workers, whereas the host runs the calls of
 * several threads in parallel. So once two calls have overlapped, the host gets all the others. */
static _Atomic pthread_t running_thread;
static _Atomic bool have_calls_overlapped;

static bool must_take(const struct tfl_binding *binding)
{
    return !binding->host.routine || binding->host.kind == TFL_REFERENCE_HOST ||
           binding->options.mode == TFL_ALWAYS_TAKE;
}

/* A thread finds its own id if XERBLA did not return from its previous call. */
static bool begin_exclusive_call(void)
{
    if (have_calls_overlapped)
        return false;
    pthread_t self = pthread_self(), previous = atomic_exchange(&running_thread, self);
    if (previous != 0 && previous != self)
        have_calls_overlapped = true;
    return !have_calls_overlapped;
}

static bool leave_module(struct tfl_call *call, tfl_status status)
{
    bool is_taken = tfl_finish_call(call, status);
    if (!must_take(call->binding))
        atomic_store_explicit(&running_thread, 0, memory_order_release);
    return is_taken;
}

#define DEFINE_ENTRY_POINT(name, has_cblas_form, types, ...)                                       \
    bool tfl_invoke_##name(const struct tfl_binding *binding,                                      \
                           TFL_VALUE_PARAMETERS(types, __VA_ARGS__))                               \
    {                                                                                              \
        if (!must_take(binding) && !begin_exclusive_call())                                        \
            return false;                                                                          \
        struct tfl_call call = {                                                                   \
            .binding = binding, .type = binding->symbol->type, .is_cblas = has_cblas_form};        \
        tfl_status status = tfl_get_thread_queue(&call.queue);                                     \
        if (status == TFL_OK)                                                                      \
            status = tfl_run_##name(&call, __VA_ARGS__);                                           \
        return leave_module(&call, status);                                                        \
    }
#define ROUTINE(name, precisions, routine_class, dimensions, ...)                                  \
    DEFINE_ENTRY_POINT(name, false, tfl_fortran_parameters, __VA_ARGS__)
#define CBLAS_ROUTINE(name, precisions, routine_class, dimensions, ...)                            \
    DEFINE_ENTRY_POINT(cblas_##name, true, tfl_cblas_parameters_z, __VA_ARGS__)
#include "compat/lapack/routines.inc"
