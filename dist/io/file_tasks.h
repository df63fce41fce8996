/* Independent tasks of one rank that read a file. */
#ifndef TFL_DIST_IO_FILE_TASKS_H
#define TFL_DIST_IO_FILE_TASKS_H

#include "tileflow.h"

struct tfl_file_tasks {
    int64_t count;
    void *context;
    /* Optional. Runs on the calling thread before task `index` is submitted, while earlier tasks
     * run. After false, neither this task nor a later one is submitted. */
    bool (*prepare)(void *context, int64_t index);
    /* Runs in the C locale. It keeps its status in `context`. */
    void (*run)(void *context, int64_t index);
};

/* Returns the number of tasks that ran, once all have. Not collective. If the queue cannot run
 * tasks, the calling thread runs them. */
int64_t tfl_run_file_tasks(tfl_queue *queue, const struct tfl_file_tasks *tasks);

#endif
