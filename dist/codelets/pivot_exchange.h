/* One column of partial pivoting in a process column, with a single exchange that searches for the
 * pivot row, swaps it and broadcasts it (Petitet, Whaley, Dongarra and Cleary's HPL). */
#ifndef TFL_DIST_CODELETS_PIVOT_EXCHANGE_H
#define TFL_DIST_CODELETS_PIVOT_EXCHANGE_H

#include "dist/matrix.h"
#include "runtime/graph/graph.h"

/* A panel [A11; A21]. Every rank updates a copy of A11, so the row that a pivot row displaces need
 * not be sent. */
struct tfl_split_panel {
    struct tfl_view a11;
    struct tfl_array a21;
    struct tfl_view pivots;
    int64_t origin;     /* the pivots' index for the first row of A11 */
    int64_t strip_cols; /* a power of 2: columns are factored in strips that stay in cache */
    struct tfl_view candidates; /* from tfl_allocate_pivot_candidates */
};

/* log2, rounded up. */
static inline int tfl_count_exchange_rounds(int proc_count)
{
    int round_count = 0;
    while (INT64_C(1) << round_count < proc_count)
        round_count++;
    return round_count;
}

struct tfl_view tfl_allocate_pivot_candidates(struct tfl_graph *graph, tfl_type type,
                                              int64_t panel_width);

/* Recursive LU (Toledo, 1997) as a loop: after c columns, the last b of them update the next b,
 * where b is the largest power of 2 that divides c. So U = T^-1 U, and then C -= L U. */
struct tfl_panel_update {
    struct tfl_view t, u;
    struct {
        struct tfl_view l, c;
    } a11, a21;
};

struct tfl_panel_update tfl_describe_panel_update(struct tfl_view a11, struct tfl_view a21,
                                                  int64_t factored_count);

/* Finds the pivot of column `col`, swaps the panel's whole rows, divides by the pivot, and makes
 * the update that is due within the strip. A rank sends and receives one row in each round.
 *
 * The tasks name only the strip as their data, although they move a row of all columns. The caller
 * must order them with every other access to the panel, as a sequence does. */
void tfl_submit_pivot_exchange(struct tfl_step step, const struct tfl_split_panel *panel,
                               int64_t col);

#endif
