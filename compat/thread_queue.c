#include "compat/thread_queue.h"

#include "compat/dispatch_options.h"
#include "runtime/base/cleanup.h"
#include "runtime/graph/queue.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local tfl_queue *own_queue;

/* The key is there for its destructor: the thread-local variable is quicker to read. */
static pthread_key_t exit_key;
static bool have_exit_key;

void tfl_write_due_trace(tfl_queue *queue)
{
    if (queue && queue->is_trace_due && tfl_write_trace(queue) != TFL_OK)
        (void)fprintf(stderr, "tileflow: no trace: %s\n", tfl_last_error());
}

static void free_own_queue(void *queue)
{
    own_queue = NULL;
    tfl_write_due_trace(queue);
    tfl_queue_free(queue);
}

/* The thread that ends the process runs no destructor. */
static void write_own_trace(void)
{
    tfl_write_due_trace(own_queue);
}

static void create_exit_key(void)
{
    have_exit_key = pthread_key_create(&exit_key, free_own_queue) == 0;
    if (own_queue->options.trace[0])
        (void)atexit(write_own_trace);
}

/* A process that has run out of keys loses one queue per thread, and computes all the same. */
static void free_at_thread_exit(tfl_queue *queue)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, create_exit_key);
    if (have_exit_key)
        (void)pthread_setspecific(exit_key, queue);
}

/* LAPACK's interface has no way to refuse it. */
static void ignore_bad_policy(tfl_queue *queue)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    const char *policy = secure_getenv("STARPU_SCHED");
    tfl_queue *trial = NULL;
    if (policy && *policy && tfl_queue_create(&trial) == TFL_OK &&
        tfl_queue_set(trial, "sched", policy) != TFL_OK) {
        if (!atomic_flag_test_and_set(&warned))
            (void)fprintf(stderr, "tileflow: ignoring STARPU_SCHED: %s\n", tfl_last_error());
        (void)tfl_queue_set(queue, "sched", "auto");
    }
    tfl_queue_free(trial);
}

/* A line with any fault in it sets nothing, which leaves the defaults. */
void tfl_configure_from_environment(tfl_queue *queue)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    const char *options = getenv("TILEFLOW_OPTIONS");
    ignore_bad_policy(queue);
    TFL_AUTO_FREE char *line = options ? strdup(options) : nullptr;
    if (!line)
        return;
    tfl_erase_dispatch_options(line);
    if (tfl_queue_configure(queue, line) != TFL_OK && !atomic_flag_test_and_set(&warned))
        (void)fprintf(stderr, "tileflow: ignoring TILEFLOW_OPTIONS=\"%s\": %s\n", options,
                      tfl_last_error());
}

tfl_status tfl_get_thread_queue(tfl_queue **queue)
{
    if (own_queue) {
        /* Only a call that a signal handler has jumped out of leaves a failure behind. */
        if (tfl_has_failed(&own_queue->stream.failure))
            (void)tfl_wait(own_queue);
        *queue = own_queue;
        return TFL_OK;
    }
    TFL_TRY(tfl_queue_create(queue));
    own_queue = *queue;
    tfl_configure_from_environment(own_queue);
    free_at_thread_exit(own_queue);
    return TFL_OK;
}
