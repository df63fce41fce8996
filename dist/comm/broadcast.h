/* Broadcasts and reductions within a process row or column, as messages of the graph. */
#ifndef TFL_DIST_COMM_BROADCAST_H
#define TFL_DIST_COMM_BROADCAST_H

#include "dist/matrix.h"
#include "runtime/graph/graph.h"

/* The ranks that differ from this one only in one coordinate. */
struct tfl_process_group {
    int proc_count, my_coord;
    int first_rank, rank_stride;
};

/* This rank's process column: the ranks over which the array's rows are distributed. */
static inline struct tfl_process_group tfl_get_process_column(const struct tfl_array *array)
{
    int first_rank = tfl_array_rank(array, 0, array->cols.my_coord);
    return (struct tfl_process_group){array->rows.proc_count, array->rows.my_coord, first_rank,
                                      tfl_array_rank(array, 1, array->cols.my_coord) - first_rank};
}

static inline struct tfl_process_group tfl_get_process_row(const struct tfl_array *array)
{
    struct tfl_array transposed = tfl_array_transpose(*array);
    return tfl_get_process_column(&transposed);
}

/* `coord` wraps around. */
static inline int tfl_get_group_rank(struct tfl_process_group group, int coord)
{
    return group.first_rank + (coord + group.proc_count) % group.proc_count * group.rank_stride;
}

/* For `root_count` concurrent broadcasts. With many roots all links are busy anyway, and in a small
 * group a second hop would wait longer behind other messages than the root's sends take. */
static inline bool tfl_should_avoid_forwarding(int proc_count, int64_t root_count)
{
    return proc_count <= 8 || 2 * root_count > proc_count;
}

/* The view is contiguous, and has one shape on all the group's ranks. */
void tfl_broadcast(struct tfl_step step, struct tfl_process_group group, int root,
                   struct tfl_view view);
/* The root's view becomes the sum of all, in an order that depends on the coordinates alone. The
 * other views are overwritten. */
void tfl_reduce_sum(struct tfl_step step, struct tfl_process_group group, int root,
                    struct tfl_view view);

#endif
