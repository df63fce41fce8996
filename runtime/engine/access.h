/* Finds a task's predecessors from the rectangles that unfinished tasks read and write.
 * StarPU's data handles would fix one tiling for a matrix's life. With rectangles, each step cuts
 * the tiles that suit it, and calls with different tilings still overlap. */
#ifndef TFL_RUNTIME_ENGINE_ACCESS_H
#define TFL_RUNTIME_ENGINE_ACCESS_H

#include "runtime/base/task.h"

constexpr int TFL_ACCESS_BUCKET_BITS = 14;

/* Of a doubly linked list. `previous` points at the pointer to the access, or is nullptr. */
struct tfl_access_links {
    struct tfl_access *next, **previous;
};

/* One task's access to a rectangle of a stored array. */
struct tfl_access {
    struct tfl_rectangle rectangle;
    struct tfl_node *node;
    struct tfl_access_class *size_class; /* nullptr unless it is listed */
    struct tfl_access_links links[2];    /* in its class, and in its bucket */
};

/* The reads, or the writes, of an array whose heights and widths round up to the same powers of
 * two. Those are the sides of its grid's cells, so an access reaches only the adjacent cells. */
struct tfl_access_class {
    struct tfl_access_class *next, **previous; /* in its array's list */
    struct tfl_access *accesses;               /* newest first */
    struct tfl_rectangle bounds;               /* contains all of them */
    int count;
    uint8_t row_shift, col_shift;
    bool writes;
};

/* A window has too many accesses to compare each with all. So they are hashed by their class and by
 * the cell of their first element, and a search visits only the cells near its rectangle.
 * The owner sets `classes`, which has one for each possible access, and zeroes the rest. */
struct tfl_access_index {
    struct tfl_access_class *classes, *free_classes;
    int used_class_count;
    struct tfl_access *buckets[1 << TFL_ACCESS_BUCKET_BITS];
};

typedef void tfl_conflict_fn(void *context, struct tfl_node *predecessor);

/* Lists an access, and calls `on_conflict` at least once for each one that it must wait for. */
void tfl_add_access(struct tfl_access_index *index, struct tfl_access *access,
                    struct tfl_node *node, const struct tfl_view *view, enum tfl_access_mode mode,
                    tfl_conflict_fn *on_conflict, void *context);
/* Accepts an access that a later write has already removed. */
void tfl_remove_access(struct tfl_access_index *index, struct tfl_access *access);

#endif
