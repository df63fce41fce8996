#include "algorithms/qr/elimination_tree.h"

#include "dist/call.h"
#include "algorithms/block_sizes.h"
#include "codelets/givens.h"

#include <stdlib.h>

struct tfl_range tfl_get_unfinished_rows(const struct tfl_elimination_tree *tree, int64_t k,
                                         int proc_row)
{
    return tfl_span(tree->finished_row_counts[k * tree->rows.proc_count + proc_row],
                    tfl_axis_count(&tree->rows, proc_row, tree->rows.length));
}

static int64_t count_unfinished_rows(const struct tfl_elimination_tree *tree, int64_t k,
                                     int proc_row)
{
    return tfl_length(tfl_get_unfinished_rows(tree, k, proc_row));
}

/* A step's root is the process row with the most unfinished rows, which balances the load. */
void tfl_plan_elimination_tree(struct tfl_elimination_tree *tree, const struct tfl_graph *graph,
                               const struct tfl_array *a)
{
    int64_t diagonal_length = tfl_min(a->rows.length, a->cols.length);
    int proc_count = tree->rows.proc_count;
    for (int64_t col = 0; col < diagonal_length;) {
        int64_t k = tree->step_count++;
        int root = 0;
        for (int p = 1; p < proc_count; p++) {
            if (count_unfinished_rows(tree, k, p) > count_unfinished_rows(tree, k, root))
                root = p;
        }
        struct tfl_qr_block_sizes sizes = tfl_choose_qr_block_sizes(graph, a, col);
        int64_t width = tfl_min(sizes.panel_width, count_unfinished_rows(tree, k, root));
        struct tfl_range cols = tfl_get_block_range(col, width, diagonal_length);
        tree->panels[k] = (struct tfl_qr_panel){cols, root, sizes};
        int64_t *finished = &tree->finished_row_counts[k * proc_count];
        for (int p = 0; p < proc_count; p++)
            finished[proc_count + p] = finished[p] + (p == root ? tfl_length(cols) : 0);
        col = cols.end;
    }
}

tfl_status tfl_allocate_elimination_tree(struct tfl_elimination_tree *tree, tfl_queue *queue,
                                         const struct tfl_array *a)
{
    *tree = (struct tfl_elimination_tree){.rows = a->rows};
    struct tfl_qr_block_sizes min_sizes = tfl_get_min_qr_block_sizes(&queue->options);
    int64_t diagonal_length = tfl_min(a->rows.length, a->cols.length);
    size_t proc_count = (size_t)a->rows.proc_count;
    /* A panel is narrower than panel_width only if it is the last, or the last of its root. */
    size_t max_steps = (size_t)(diagonal_length / min_sizes.panel_width) + proc_count + 1;
    /* This bounds the whole tiles too. A domain adds a partial tile and a TTQRT to those. */
    size_t max_domains = (size_t)(tfl_axis_size(&a->rows) / min_sizes.min_domain_rows + 2);
    tree->panels = calloc(max_steps, sizeof *tree->panels);
    tree->finished_row_counts = calloc((max_steps + 1) * proc_count, sizeof(int64_t));
    tree->proc_rows = calloc(proc_count, sizeof *tree->proc_rows);
    tree->eliminations =
        reallocarray(nullptr, 3 * max_domains + proc_count, sizeof *tree->eliminations);
    if (!tree->panels || !tree->finished_row_counts || !tree->proc_rows || !tree->eliminations)
        return tfl_skip_graph(
            queue, TFL_FAIL(TFL_NO_MEMORY,
                            "QR: no memory for an elimination tree of %zu steps and %zu domains",
                            max_steps, max_domains));
    return TFL_OK;
}

void tfl_free_elimination_tree(struct tfl_elimination_tree *tree)
{
    free(tree->panels);
    free(tree->finished_row_counts);
    free(tree->proc_rows);
    free(tree->eliminations);
}

struct list_builder {
    struct tfl_elimination_tree *tree;
    int64_t k, panel_width, count;
};

static void append_elimination(struct list_builder *builder, enum tfl_givens_kernel kernel,
                               struct tfl_row_block triangle, struct tfl_row_block tile)
{
    int my_row = builder->tree->rows.my_coord;
    if (triangle.proc_row == my_row || tile.proc_row == my_row)
        builder->tree->eliminations[builder->count++] =
            (struct tfl_qr_elimination){kernel, triangle, tile};
}

static struct tfl_row_block get_triangle(const struct list_builder *builder, int proc_row,
                                         int64_t first_row)
{
    int64_t row_count = count_unfinished_rows(builder->tree, builder->k, proc_row);
    return (struct tfl_row_block){proc_row,
                                  tfl_get_block_range(first_row, builder->panel_width, row_count)};
}

/* Triangles are eliminated from the last to number 1, each into the one that this returns. */
static int64_t get_parent(enum tfl_order order, int64_t index)
{
    switch (order) {
    case TFL_ORDER_FLAT: return 0;
    case TFL_ORDER_ADJACENT: return index - 1;
    default: return tfl_get_tree_parent(index);
    }
}

static int64_t choose_domain_rows(const struct list_builder *builder, int64_t row_count,
                                  int64_t first_tile_rows)
{
    const struct tfl_qr_block_sizes *sizes = &builder->tree->panels[builder->k].sizes;
    if (sizes->min_domain_count == 0)
        return first_tile_rows;
    /* A first tile may exceed the chain length, because givens_geqrt has a tree of its own. */
    int64_t max_rows = tfl_max(sizes->max_chain_length, first_tile_rows);
    int64_t domain_count =
        tfl_round_up(tfl_max(tfl_ceil_div(row_count, max_rows), 1), sizes->min_domain_count);
    return tfl_max(tfl_ceil_div(row_count, domain_count),
                   tfl_max(2 * builder->panel_width, sizes->min_domain_rows));
}

/* Reduces this process row's part of the panel to one triangle. */
static void list_local_eliminations(struct list_builder *builder)
{
    const struct tfl_qr_block_sizes *sizes = &builder->tree->panels[builder->k].sizes;
    int my_row = builder->tree->rows.my_coord;
    int64_t row_count = count_unfinished_rows(builder->tree, builder->k, my_row);
    int64_t first_tile_rows = tfl_max(sizes->tile_rows, builder->panel_width);
    int64_t domain_rows = choose_domain_rows(builder, row_count, first_tile_rows);
    /* The domains alternate, so that the window of submitted tasks holds independent ones. */
    for (int64_t offset = 0, tile_rows = first_tile_rows; offset < domain_rows;
         offset += tile_rows, tile_rows = sizes->tile_rows) {
        for (int64_t top = 0; top + offset < row_count; top += domain_rows) {
            struct tfl_range tile =
                tfl_get_block_range(top + offset, tile_rows, tfl_min(top + domain_rows, row_count));
            if (offset > 0 || tfl_length(tile) > 1) /* one row is a triangle already */
                append_elimination(builder, offset > 0 ? TFL_GIVENS_TSQRT : TFL_GIVENS_GEQRT,
                                   get_triangle(builder, my_row, top),
                                   (struct tfl_row_block){my_row, tile});
        }
    }
    for (int64_t i = tfl_ceil_div(row_count, domain_rows) - 1; i > 0; i--)
        append_elimination(builder, TFL_GIVENS_TTQRT,
                           get_triangle(builder, my_row, get_parent(sizes->order, i) * domain_rows),
                           get_triangle(builder, my_row, i * domain_rows));
}

/* Reduces the triangles of all process rows to the root's. */
static void list_global_eliminations(struct list_builder *builder, int root_row)
{
    struct tfl_elimination_tree *tree = builder->tree;
    enum tfl_order order = tree->panels[builder->k].sizes.order;
    int triangle_count = 0;
    for (int i = 0; i < tree->rows.proc_count; i++) {
        int proc_row = (root_row + i) % tree->rows.proc_count;
        int64_t row_count = count_unfinished_rows(tree, builder->k, proc_row);
        if (row_count >= builder->panel_width)
            tree->proc_rows[triangle_count++] = proc_row;
        else if (row_count > 0) /* too few rows to be a parent */
            append_elimination(builder, TFL_GIVENS_TTQRT, get_triangle(builder, root_row, 0),
                               get_triangle(builder, proc_row, 0));
    }
    for (int i = triangle_count - 1; i > 0; i--)
        append_elimination(builder, TFL_GIVENS_TTQRT,
                           get_triangle(builder, tree->proc_rows[get_parent(order, i)], 0),
                           get_triangle(builder, tree->proc_rows[i], 0));
}

struct tfl_elimination_list tfl_list_eliminations(struct tfl_elimination_tree *tree, int64_t k)
{
    struct list_builder builder = {
        .tree = tree, .k = k, .panel_width = tfl_length(tree->panels[k].cols)};
    list_local_eliminations(&builder);
    list_global_eliminations(&builder, tree->panels[k].root_row);
    return (struct tfl_elimination_list){tree->eliminations, builder.count};
}
