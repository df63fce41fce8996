/* A simulated rank's messages and sequences, which only its calling thread posts and tests. */
#ifndef TFL_PERF_MODELS_SIMULATOR_MESSAGES_H
#define TFL_PERF_MODELS_SIMULATOR_MESSAGES_H

#include "perf_models/simulator/rank.h"

/* The network's `on_end`. Its context is the simulation. */
tfl_event_fn tfl_handle_message_end;
/* Mirrors tfl_progress_messages, and takes the calling thread's time. */
void tfl_progress_simulated_messages(struct tfl_simulated_rank *rank, bool is_within_task);

#endif
