/* QR's default block sizes. The options `order`, `panel` and `tile` override them. */
#ifndef TFL_ALGORITHMS_QR_BLOCK_SIZES_H
#define TFL_ALGORITHMS_QR_BLOCK_SIZES_H

#include "dist/matrix.h"
#include "runtime/graph/graph.h"

/* The sizes of one step. */
struct tfl_qr_block_sizes {
    enum tfl_order order; /* the shape of the tree over triangles; never TFL_ORDER_AUTO */
    int64_t panel_width, tile_rows;
    int64_t max_chain_length; /* of rows that are rotated, in sequence, into one pivot row */
    int64_t min_domain_count; /* in each process row; 0 makes every tile a domain */
    int64_t min_domain_rows;  /* at most tile_rows */
    bool fuses_domains;       /* each domain is one tile, and one task for all its columns */
};

/* Whether applying A's rotations to `col_count` columns is above the task-overhead threshold. */
bool tfl_qr_should_use_tasks(const struct tfl_array *a, int64_t col_count);
/* For the step that starts with `finished_count` rows and columns of A finished. */
struct tfl_qr_block_sizes tfl_choose_qr_block_sizes(const struct tfl_graph *graph,
                                                    const struct tfl_array *a,
                                                    int64_t finished_count);
/* Lower bounds, for any step and worker count, on panel_width and min_domain_rows. */
struct tfl_qr_block_sizes tfl_get_min_qr_block_sizes(const struct tfl_options *options);

/* The update of some local columns in one step. */
struct tfl_qr_update {
    tfl_type type;
    int64_t row_count, col_count; /* the rows are the mean over the ranks */
    int64_t panel_width, domain_count;
};

/* The columns of one givens_apply task, for a transform of `rotation_count` rotations. */
int64_t tfl_choose_qr_tile_cols(const struct tfl_graph *graph, struct tfl_qr_update update,
                                int64_t rotation_count);

#endif
