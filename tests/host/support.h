/* What the tests of a host process share. Each scenario runs in a new process, where StarPU has not
 * started, and must print nothing. */
#ifndef TESTS_HOST_SUPPORT_H
#define TESTS_HOST_SUPPORT_H

#include "tileflow.h"

#include <stdio.h>
#include <stdlib.h>

/* Ends the scenario's process unless `condition` holds. */
#define REQUIRE(condition) require((condition), #condition, __FILE__, __LINE__)
#define REQUIRE_OK(call) REQUIRE((call) == TFL_OK)
void require(bool condition, const char *text, const char *file, int line);

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Runs each as a cmocka test, and returns the number of failures. */
int run_scenarios(const struct scenario *scenarios, size_t count);

/* A X = B in double precision, with a known solution. */
struct linear_system {
    int order;
    double *a, *b;
};

struct linear_system create_system(int order);
void free_system(struct linear_system *system);
/* Overwrites A with its factors and B with X. */
tfl_status solve_system(tfl_queue *queue, const struct linear_system *system);
bool is_solved(const struct linear_system *system);
bool is_unchanged(const struct linear_system *system);

/* A queue with two workers. */
tfl_queue *create_queue(void);
/* Requires a correct solution on `queue`. Returns the number of StarPU tasks that it took. */
int64_t solve_and_count_tasks(tfl_queue *queue);
/* The same on a new queue. */
int64_t solve_on_new_queue(void);

/* From now on, system call `number` has the result `action` (a SECCOMP_RET_ value) in this thread
 * and in those that it creates. With a nonzero `mask`, only if its third argument has such a bit.
 */
void filter_system_call(int number, unsigned mask, unsigned action);

#endif
