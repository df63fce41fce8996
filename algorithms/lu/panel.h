/* GETRF of a panel whose rows and columns may be distributed. */
#ifndef TFL_ALGORITHMS_LU_PANEL_H
#define TFL_ALGORITHMS_LU_PANEL_H

#include "dist/comm/gather.h"
#include "runtime/graph/workspace.h"

struct tfl_panel {
    struct tfl_array array;
    struct tfl_view pivots; /* every rank gets them */
    int64_t origin;         /* the pivots' index for the panel's first row */
};

struct tfl_panel_factors {
    struct tfl_array l;   /* with whole rows on each process that has any */
    struct tfl_array l11; /* its first rows, or a copy of them in each process row */
};

/* P A = L U, at critical priority. The panel itself may be stale until tfl_store_panel, which is
 * off the critical path. */
struct tfl_panel_factors tfl_submit_panel_getrf(struct tfl_step step, struct tfl_process root,
                                                enum tfl_pivoting pivoting,
                                                const struct tfl_panel *panel);
void tfl_store_panel(struct tfl_step step, const struct tfl_panel *panel,
                     const struct tfl_array *l);

/* ---- The pivoting rules, each in its own file ---- */

/* For a panel in this rank's process column. Every process gets the factors' first rows in `lu11`.
 */
void tfl_factor_by_tournament(struct tfl_step step, int root_row, const struct tfl_panel *panel,
                              const struct tfl_array *lu11);
void tfl_factor_by_exchange(struct tfl_step step, int root_row, const struct tfl_panel *panel,
                            const struct tfl_array *lu11);
/* For a panel in any distribution. Returns L, replicated in every process column. */
struct tfl_array tfl_factor_by_columns(struct tfl_step step, const struct tfl_panel *panel);

#endif
