/* Runs trials on MPI ranks. Every rank draws the same values, wraps its share of them, and checks
 * the whole result. */
#ifndef TESTS_RANKS_STAGE_H
#define TESTS_RANKS_STAGE_H

#include "support/trial.h"
#include "tileflow_mpi.h"

/* The ranks that trials run on. */
extern MPI_Comm stage_comm;

/* Operands get random layouts, and some are parts of larger matrices. In half of the trials all
 * share one layout, where less has to move. */
extern const struct trial_stage random_layouts;
/* They always share one, so that results from different operands have the same bits. */
extern const struct trial_stage one_random_layout;
/* Operands get stage_layout. */
extern const struct trial_stage fixed_layout;
extern tfl_layout stage_layout;

int stage_rank(void);
int stage_ranks(void);
/* Whether it holds on every rank. */
bool on_all_ranks(bool holds);
/* Whether the trial passed on every rank. */
bool passes(trial_property *property, const struct trial_setup *setup);

__attribute__((format(printf, 2, 3))) void add_options(struct trial_setup *setup,
                                                       const char *format, ...);

#endif
