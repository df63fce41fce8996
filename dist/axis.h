/* An axis: how one dimension of a matrix is distributed along one dimension of the process grid.
 * Every process stores its indices in increasing order, so a global range is a local range too. */
#ifndef TFL_DIST_AXIS_H
#define TFL_DIST_AXIS_H

#include "runtime/base/view.h"
#include "tileflow.h"

enum tfl_dim { TFL_DIM_ROWS, TFL_DIM_COLS };

struct tfl_axis {
    int64_t length;         /* global */
    int64_t start;          /* index 0 of a part is this index of the whole */
    int64_t block;          /* block-cyclic: consecutive indices that one process owns */
    const int64_t *offsets; /* if set, process p owns offsets[p] to offsets[p + 1] - 1 instead */
    int proc_count;
    int source_coord; /* block-cyclic: the process that owns the whole's index 0 */
    int my_coord;
    enum tfl_dim dim;
    bool is_replicated; /* each process has its own copy, or its own indices, and is the source */
};

/* A block so large that the source owns everything. */
#define TFL_ONE_OWNER (INT64_C(1) << 62)

int tfl_axis_owner(const struct tfl_axis *axis, int64_t index);
/* How many of the indices below `index` a process owns. */
int64_t tfl_axis_count(const struct tfl_axis *axis, int coord, int64_t index);
/* The global index of a process's local one. */
int64_t tfl_axis_global(const struct tfl_axis *axis, int coord, int64_t local);
/* The end of the run of consecutive indices, from `index` on, that have one owner. */
int64_t tfl_axis_run_end(const struct tfl_axis *axis, int64_t index);

/* The first index from `index` on that this rank owns, or the length. */
int64_t tfl_axis_next_owned(const struct tfl_axis *axis, int64_t index);
/* Whether two axes of one length give every rank the same indices. It may miss a coincidence. */
bool tfl_axes_match(const struct tfl_axis *a, const struct tfl_axis *b);
uint64_t tfl_axis_hash(uint64_t hash, const struct tfl_axis *axis);

/* How many indices this rank owns. */
static inline int64_t tfl_axis_size(const struct tfl_axis *axis)
{
    return axis->proc_count == 1 ? axis->length
                                 : tfl_axis_count(axis, axis->my_coord, axis->length);
}

/* How many indices of the whole this rank owns before the part starts. */
static inline int64_t tfl_count_preceding(const struct tfl_axis *axis)
{
    struct tfl_axis preceding = *axis;
    preceding.length = axis->start;
    preceding.start = 0;
    return tfl_axis_size(&preceding);
}

static inline bool tfl_axis_has_one_owner(const struct tfl_axis *axis)
{
    return axis->length == 0 || tfl_axis_run_end(axis, 0) == axis->length;
}

/* An axis along the same dimension of the grid, all at one process. */
static inline struct tfl_axis tfl_axis_at(struct tfl_axis like, int64_t length, int coord)
{
    return (struct tfl_axis){.length = length,
                             .block = TFL_ONE_OWNER,
                             .proc_count = like.proc_count,
                             .source_coord = coord,
                             .my_coord = like.my_coord,
                             .dim = like.dim};
}

/* A cyclic axis over the same processes, for a new array. */
static inline struct tfl_axis tfl_axis_like(const struct tfl_axis *like, int64_t length)
{
    struct tfl_axis axis = tfl_axis_at(*like, length, 0);
    axis.block = 96;
    return axis;
}

static inline struct tfl_axis tfl_axis_replicated(struct tfl_axis like, int64_t length)
{
    struct tfl_axis axis = tfl_axis_at(like, length, like.my_coord);
    axis.is_replicated = true;
    return axis;
}

/* This rank's part of a global range, in local indices. */
static inline struct tfl_range tfl_axis_local(const struct tfl_axis *axis, struct tfl_range range)
{
    if (axis->proc_count == 1)
        return range;
    return tfl_span(tfl_axis_count(axis, axis->my_coord, range.begin),
                    tfl_axis_count(axis, axis->my_coord, range.end));
}

static inline struct tfl_axis tfl_axis_part(struct tfl_axis axis, struct tfl_range range)
{
    axis.start += range.begin;
    axis.length = tfl_length(range);
    return axis;
}

static inline struct tfl_range tfl_axis_all(const struct tfl_axis *axis)
{
    return tfl_span(0, axis->length);
}

#endif
