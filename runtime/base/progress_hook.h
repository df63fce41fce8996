/* Lets the calling thread advance messages from within a long kernel. MPI is then still called by
 * that thread alone, so this needs no thread support from it. */
#ifndef TFL_RUNTIME_BASE_PROGRESS_HOOK_H
#define TFL_RUNTIME_BASE_PROGRESS_HOOK_H

/* The engine sets it on worker 0 while messages are unfinished. */
extern thread_local void (*tfl_progress_hook)(void);

/* For a task with has_progress_points, between two blocks of its work. It runs no other task. */
static inline void tfl_run_progress_hook(void)
{
    if (tfl_progress_hook)
        tfl_progress_hook();
}

#endif
