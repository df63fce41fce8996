/* The sticky failure of a queue: the tasks that are numbered after it are cancelled. */
#ifndef TFL_RUNTIME_BASE_FAILURE_H
#define TFL_RUNTIME_BASE_FAILURE_H

#include "runtime/base/module.h"
#include "runtime/base/error.h"

#include <stdatomic.h>

/* The status of a rank that only learned of another rank's failure. */
#define TFL_FAILED_ELSEWHERE ((tfl_status)(TFL_STOPPED + 1))

/* A status with its thread-local details, in a form that can be stored or sent. */
struct tfl_error {
    tfl_status status;
    int64_t index;
    char message[TFL_MESSAGE_SIZE];
};

TFL_MODULE_API void tfl_capture_error(struct tfl_error *error, tfl_status status);
/* Makes it this thread's last error, and returns its status. */
tfl_status tfl_restore_error(const struct tfl_error *error);

/* A zero-initialized one holds no failure. */
struct tfl_failure {
    _Atomic int64_t first_cancelled_task; /* tasks are numbered from 1 */
    atomic_flag lock;
    struct tfl_error error;
};

/* Stores this thread's last error as that of task `task_number`, unless an earlier task failed. */
TFL_MODULE_API void tfl_record_failure(struct tfl_failure *failure, int64_t task_number,
                                       tfl_status status);
/* Returns the stored failure, or TFL_OK, and clears it. No task may be unfinished. */
tfl_status tfl_take_failure(struct tfl_failure *failure);

static inline bool tfl_has_failed(const struct tfl_failure *failure)
{
    return failure->first_cancelled_task != 0;
}

static inline bool tfl_is_cancelled(const struct tfl_failure *failure, int64_t task_number)
{
    int64_t first = failure->first_cancelled_task;
    return first != 0 && task_number >= first;
}

#endif
