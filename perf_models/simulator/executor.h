/* The executor of a simulated rank, which mirrors the engine. */
#ifndef TFL_PERF_MODELS_SIMULATOR_EXECUTOR_H
#define TFL_PERF_MODELS_SIMULATOR_EXECUTOR_H

#include "perf_models/simulator/rank.h"

/* The first member of each rank is a copy of it. */
extern const struct tfl_executor tfl_simulated_executor;

/* These mirror tfl_poll_engine and tfl_drain_engine. */
void tfl_poll_simulated_rank(struct tfl_simulated_rank *rank);
void tfl_drain_simulated_rank(struct tfl_simulated_rank *rank);

#endif
