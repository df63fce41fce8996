/* A submatrix as ScaLAPACK names it, and its translation into a tileflow matrix. */
#ifndef TFL_COMPAT_SCALAPACK_OPERAND_H
#define TFL_COMPAT_SCALAPACK_OPERAND_H

#include "compat/scalapack/blacs.h"

#include <stdbool.h>

/* The four arguments A, IA, JA and DESCA. */
struct tfl_submatrix {
    const void *array;
    int row, col; /* from 1 */
    const int *descriptor;
};

#define TFL_SUBMATRIX(x) ((struct tfl_submatrix){x, i##x, j##x, desc##x})

/* The entries that descriptors of 9 and of 11 integers have in the same place. */
enum { TFL_DESC_TYPE, TFL_DESC_CONTEXT, TFL_DESC_ROWS, TFL_DESC_COLS };

static inline int tfl_get_context(const int *descriptor)
{
    return descriptor[TFL_DESC_CONTEXT];
}

/* One dimension of a descriptor, and the operand's range in it. */
struct tfl_extent {
    int64_t whole, first_block, block;
    int source, proc_count, my_coord;
    int64_t start, length; /* from 0 */
};

struct tfl_distributed {
    struct tfl_extent rows, cols;
    const void *array;
    int64_t ld;
    tfl_matrix *wrapped, *matrix; /* the second is the first, or a part of it */
};

/* False if the arguments are invalid on this process, or have a form that no layout describes. */
bool tfl_distributed_read(struct tfl_distributed *operand, const struct tfl_blacs_grid *grid,
                          struct tfl_submatrix given, int rows, int cols);
tfl_status tfl_distributed_wrap(struct tfl_distributed *operand, tfl_queue *queue, tfl_type type);
void tfl_distributed_free(struct tfl_distributed *operand);

/* How many of the whole's indices below `end` this process owns. */
int64_t tfl_extent_owned(const struct tfl_extent *extent, int64_t end);
/* The local index of the operand's row or column, or -1 if another process has it. */
int64_t tfl_extent_local(const struct tfl_extent *extent, int64_t index);

#endif
