/* The processor's event counters, over all threads of this process, from perf_event_open. A
 * failure's message says why there is no count. */
#ifndef TFL_PERF_MODELS_COUNTERS_H
#define TFL_PERF_MODELS_COUNTERS_H

#include "tileflow.h"

struct tfl_event {
    const char *name;
    uint32_t type;
    uint64_t config;
};

enum { TFL_CACHE_EVENT_COUNT = 3 };
extern const struct tfl_event tfl_cache_events[TFL_CACHE_EVENT_COUNT];

struct tfl_counter {
    int *descriptors; /* one for each thread that there was at the start */
    int count;
};

/* Counts in user mode, also in threads that start later. After a success it must be stopped. */
tfl_status tfl_counter_start(struct tfl_counter *counter, const struct tfl_event *event);
/* Fails if the event was counted for only a part of the time. */
tfl_status tfl_counter_stop(struct tfl_counter *counter, double *total);

#endif
