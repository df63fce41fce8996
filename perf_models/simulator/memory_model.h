/* The caches and the NUMA nodes of a simulated run. Calls come in order of their start times. */
#ifndef TFL_PERF_MODELS_SIMULATOR_MEMORY_MODEL_H
#define TFL_PERF_MODELS_SIMULATOR_MEMORY_MODEL_H

#include "perf_models/machine.h"
#include "runtime/sched/affinity.h"

struct tfl_memory_model;

/* Rank r is on node r / ranks_per_node, and its workers are on consecutive cores. nullptr without
 * memory. */
struct tfl_memory_model *tfl_create_memory_model(const struct tfl_machine *machine, int ranks,
                                                 int ranks_per_node, struct tfl_groups groups);
/* From now on workspace and matrices are interleaved, as they are without a cache mode. */
void tfl_interleave_modelled_arrays(struct tfl_memory_model *model);
/* Accepts nullptr. */
void tfl_free_memory_model(struct tfl_memory_model *model);
/* Caches are created when a task first needs them. If that has failed, the times are invalid. */
bool tfl_is_memory_model_out_of_memory(const struct tfl_memory_model *model);

/* The time at which a task ends that starts at `start_time`. Arrays are known by their data's id,
 * which is unique within a rank. */
double tfl_model_task(struct tfl_memory_model *model, int rank, int worker,
                      const struct tfl_task *task, const struct tfl_task_attributes *attributes,
                      double start_time);
/* The same for a pass of worker 0 over `bytes`, outside any task. */
double tfl_model_serial_pass(struct tfl_memory_model *model, int rank, double bytes,
                             double start_time);

/* The energy of the tasks since the last call, in a run of `seconds`. NaN if the machine has no
 * energy parameters. */
double tfl_take_modelled_joules(struct tfl_memory_model *model, double seconds);

#endif
