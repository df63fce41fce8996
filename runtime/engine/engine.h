/* The process's one engine, which runs the task window on StarPU. */
#ifndef TFL_RUNTIME_ENGINE_ENGINE_H
#define TFL_RUNTIME_ENGINE_ENGINE_H

#include "runtime/base/module.h"
#include "runtime/engine/engine_lock.h"
#include "runtime/engine/watchdog.h"
#include "runtime/sched/scheduler.h"

struct tfl_engine_config {
    int worker_count;
    int group_size;      /* for affinities; 0 if no task has one */
    bool is_distributed; /* so the calling thread may call MPI */
    const char *policy;
    const struct tfl_timing_model *timing;
};

/* Locks the engine's mutex, and restarts StarPU if the configuration differs. */
tfl_status tfl_enter_engine(const struct tfl_engine_config *config, struct tfl_engine_lock *lock);
void tfl_leave_engine(struct tfl_engine_lock *lock);

/* ---- Between those two ---- */

void tfl_submit_to_engine(struct tfl_task_stream *stream, const struct tfl_task *task,
                          const struct tfl_task_attributes *attributes,
                          enum tfl_priority_rule priority_rule);
/* Takes over the step's workspace, and runs tasks until at most `max_open_steps` are unfinished. */
void tfl_end_engine_step(struct tfl_arena *workspace, int max_open_steps);
/* Advances messages, and runs a task if there is one. */
TFL_MODULE_API void tfl_poll_engine(void);
/* Runs all queued tasks. */
TFL_MODULE_API void tfl_drain_engine(void);

/* ---- Outside them ---- */

bool tfl_is_task_pending(int64_t task_number);
/* Whether an unfinished task accesses the array, through this handle or another. */
bool tfl_is_data_pending(const struct tfl_data *data);
/* Runs all queued tasks. */
void tfl_finish_engine_tasks(void);
/* Also stops StarPU, until the next call needs it. */
void tfl_stop_engine(void);
/* A failure has reached the caller, so an abandoned plug-in may be restarted. */
void tfl_note_failure_reported(void);

/* ---- At any time ---- */

tfl_status tfl_start_watchdog(double period, tfl_watchdog_fn *callback, void *user);
/* Before a call that blocks until other ranks make it too, and with nullptr after it. */
TFL_MODULE_API void tfl_note_blocking_call(const char *awaited);

/* With many workers, a late message idles more cores than a caller who only polls messages. The
 * policy must be sure to give worker 0's tasks to others, as the default is without affinities. */
static inline bool tfl_should_only_poll_messages(int unfinished_message_count, int worker_count,
                                                 bool can_others_take_all_tasks)
{
    constexpr int min_worker_count = 16;
    return unfinished_message_count > 0 && worker_count >= min_worker_count &&
           can_others_take_all_tasks;
}

#endif
