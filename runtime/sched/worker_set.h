/* A set of workers as an array of atomic words, with a bit for each. Any thread may change it. */
#ifndef TFL_RUNTIME_SCHED_WORKER_SET_H
#define TFL_RUNTIME_SCHED_WORKER_SET_H

#include <stdatomic.h>
#include <stdint.h>

typedef _Atomic uint64_t tfl_worker_word;
constexpr int TFL_WORKERS_PER_WORD = 64;

void tfl_add_worker(tfl_worker_word *set, int worker);
/* Whether it was this call that removed the worker. */
bool tfl_remove_worker(tfl_worker_word *set, int worker);
/* The first member from `begin` to before `end`, or -1. */
int tfl_find_worker(const tfl_worker_word *set, int begin, int end);
/* Removes and returns `preferred`, or else a worker of its group, or else any; or returns -1. */
int tfl_take_nearest_worker(tfl_worker_word *set, int preferred, int group_size, int worker_count);

#endif
