/* The kernels of Givens QR: one table for each instruction set and element type.
 * `work` is always TFL_WORK_BYTES of aligned, private memory. */
#ifndef TFL_CODELETS_KERNELS_GIVENS_GIVENS_KERNELS_H
#define TFL_CODELETS_KERNELS_GIVENS_GIVENS_KERNELS_H

#include "codelets/kernels/kernels.h"

/* The kernels that rotate a tile's rows into a triangle of pivot rows. Each element that is
 * eliminated is overwritten with its rotation's tangent. */
enum tfl_givens_kernel {
    TFL_GIVENS_GEQRT, /* a full tile, whose own first rows become the triangle */
    TFL_GIVENS_TSQRT, /* a full tile, into a triangle */
    TFL_GIVENS_TTQRT  /* an upper triangular tile, into a triangle */
};

constexpr int TFL_GIVENS_MAX_ROWS = 4096;
constexpr int TFL_GIVENS_MAX_WIDTH = 1024;

/* The pivot rows and the tile's rows, in the panel's columns or in others. Neither view is
 * transposed. `sequence` holds the rotations in the form that is fast to apply. */
struct tfl_givens_job {
    enum tfl_givens_kernel kernel;
    int64_t width; /* of the triangle */
    struct tfl_view pivots, rows;
    void *sequence;
};

struct tfl_givens_kernels {
    int64_t (*get_sequence_bytes)(int64_t row_count, int64_t width);
    /* Writes the triangle, the tangents and the sequence. */
    void (*factor)(const struct tfl_givens_job *job, void *work);
    /* Writes the sequence from the tangents. */
    void (*recall)(const struct tfl_givens_job *job);
    /* Applies the sequence, or its inverse. */
    void (*apply)(const struct tfl_givens_job *job, bool is_inverse, void *work);
    /* Overwrites B with the X that minimizes |tall X - B|, or the least X with tall^H X = B, and
     * the triangle of `tall` with R. Returns false, and changes nothing, if the problem is too
     * large for `work`, or is very tall and has numbers near overflow or underflow. */
    bool (*solve_small)(const struct tfl_kernels *kernels, const struct tfl_view *tall,
                        const struct tfl_view *b, bool is_least_norm, void *work);
};

const struct tfl_givens_kernels *tfl_get_givens_kernels(enum tfl_isa isa, tfl_type type);

#endif
