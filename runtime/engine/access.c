#include "runtime/engine/access.h"

enum list_kind : uint8_t { CLASS_LIST, BUCKET_LIST };

struct query {
    struct tfl_access_index *index;
    int64_t array_id;
    struct tfl_rectangle rectangle;
    const struct tfl_node *node;
    bool writes;
    tfl_conflict_fn *on_conflict;
    void *context;
};

/* ---- Lists ---- */

static void link_access(struct tfl_access **list, struct tfl_access *access, enum list_kind kind)
{
    access->links[kind] = (struct tfl_access_links){*list, list};
    if (*list)
        (*list)->links[kind].previous = &access->links[kind].next;
    *list = access;
}

static void unlink_access(const struct tfl_access *access, enum list_kind kind)
{
    struct tfl_access_links links = access->links[kind];
    if (!links.previous)
        return;
    *links.previous = links.next;
    if (links.next)
        links.next->links[kind].previous = links.previous;
}

static struct tfl_access_class *add_class(struct tfl_access_index *index, struct tfl_data *data,
                                          struct tfl_access_class value)
{
    struct tfl_access_class *added = index->free_classes;
    if (added)
        index->free_classes = added->next;
    else
        added = &index->classes[index->used_class_count++];
    *added = value;
    added->next = data->access_classes;
    added->previous = &data->access_classes;
    if (added->next)
        added->next->previous = &added->next;
    return data->access_classes = added;
}

void tfl_remove_access(struct tfl_access_index *index, struct tfl_access *access)
{
    struct tfl_access_class *size_class = access->size_class;
    if (!size_class)
        return;
    access->size_class = nullptr;
    unlink_access(access, CLASS_LIST);
    unlink_access(access, BUCKET_LIST);
    if (--size_class->count > 0)
        return;
    *size_class->previous = size_class->next;
    if (size_class->next)
        size_class->next->previous = size_class->previous;
    size_class->next = index->free_classes;
    index->free_classes = size_class;
}

/* ---- Conflicts ---- */

static bool are_overlapping(const struct tfl_rectangle *a, const struct tfl_rectangle *b)
{
    return tfl_ranges_overlap(a->rows, b->rows) && tfl_ranges_overlap(a->cols, b->cols);
}

static bool covers(struct tfl_range outer, struct tfl_range inner)
{
    return outer.begin <= inner.begin && inner.end <= outer.end;
}

/* Removes `cut` from an end of the range. A cut in its middle leaves it unchanged. */
static void trim_range(struct tfl_range *range, struct tfl_range cut)
{
    if (cut.begin <= range->begin)
        range->begin = cut.end;
    else if (cut.end >= range->end)
        range->end = cut.begin;
}

/* Later tasks depend on an overwritten access through the writer, so it need not be kept. */
static void trim_overwritten(struct tfl_access *earlier, const struct query *write)
{
    bool all_rows = covers(write->rectangle.rows, earlier->rectangle.rows);
    bool all_cols = covers(write->rectangle.cols, earlier->rectangle.cols);
    if (all_rows && all_cols)
        tfl_remove_access(write->index, earlier);
    else if (all_rows)
        trim_range(&earlier->rectangle.cols, write->rectangle.cols);
    else if (all_cols)
        trim_range(&earlier->rectangle.rows, write->rectangle.rows);
}

static void search_list(struct tfl_access *list, enum list_kind kind,
                        const struct tfl_access_class *size_class, const struct query *query)
{
    for (struct tfl_access *earlier = list, *next; earlier; earlier = next) {
        next = earlier->links[kind].next;
        if (earlier->size_class != size_class || earlier->node == query->node ||
            !are_overlapping(&earlier->rectangle, &query->rectangle))
            continue;
        query->on_conflict(query->context, earlier->node);
        if (query->writes)
            trim_overwritten(earlier, query);
    }
}

/* The cells of a column are in consecutive buckets, which share cache lines. */
static struct tfl_access **get_bucket(const struct query *query,
                                      const struct tfl_access_class *size_class, int64_t cell_row,
                                      int64_t cell_col)
{
    constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t class_key = ((uint64_t)query->array_id << 13) +
                         ((uint64_t)size_class->row_shift << 7) +
                         ((uint64_t)size_class->col_shift << 1) + size_class->writes;
    uint64_t column_start = (class_key * golden_ratio + (uint64_t)cell_col) * golden_ratio >> 32;
    return &query->index
                ->buckets[(column_start + (uint64_t)cell_row) % (1U << TFL_ACCESS_BUCKET_BITS)];
}

/* Most reads are never searched, so accesses are hashed only when a search needs them. */
static void hash_new_accesses(const struct tfl_access_class *size_class, const struct query *query)
{
    for (struct tfl_access *access = size_class->accesses;
         access && !access->links[BUCKET_LIST].previous; access = access->links[CLASS_LIST].next)
        link_access(get_bucket(query, size_class,
                               access->rectangle.rows.begin >> size_class->row_shift,
                               access->rectangle.cols.begin >> size_class->col_shift),
                    access, BUCKET_LIST);
}

/* The cells in which an access that overlaps `range` can begin. */
static struct tfl_range get_cell_range(struct tfl_range range, struct tfl_range bounds, int shift)
{
    int64_t first = tfl_max(range.begin - (INT64_C(1) << shift) + 1, bounds.begin);
    return tfl_span(first >> shift, ((tfl_min(range.end, bounds.end) - 1) >> shift) + 1);
}

static void search_class(const struct tfl_access_class *size_class, const struct query *query)
{
    const struct tfl_rectangle *bounds = &size_class->bounds;
    if (!(size_class->writes || query->writes) || !are_overlapping(bounds, &query->rectangle))
        return;
    auto rows = get_cell_range(query->rectangle.rows, bounds->rows, size_class->row_shift);
    auto cols = get_cell_range(query->rectangle.cols, bounds->cols, size_class->col_shift);
    if (size_class->count <= 2 * tfl_length(rows) * tfl_length(cols)) {
        search_list(size_class->accesses, CLASS_LIST, size_class, query);
        return;
    }
    hash_new_accesses(size_class, query);
    for (int64_t col = cols.begin; col < cols.end; col++) {
        for (int64_t row = rows.begin; row < rows.end; row++)
            search_list(*get_bucket(query, size_class, row, col), BUCKET_LIST, size_class, query);
    }
}

/* ---- Adding ---- */

static struct tfl_rectangle get_accessed_rectangle(const struct tfl_view *view)
{
    if (!view->data->is_reshaped)
        return tfl_get_rectangle(view);
    int64_t offset = view->base - view->data->base;
    return (struct tfl_rectangle){{offset, offset + tfl_get_view_extent(view)}, {0, 1}};
}

/* log2 of the length, rounded up. */
static uint8_t get_cell_shift(struct tfl_range range)
{
    return (uint8_t)(63 - __builtin_clzll(2 * (uint64_t)tfl_length(range) - 1));
}

static void extend_range(struct tfl_range *range, struct tfl_range added)
{
    *range = tfl_span(tfl_min(range->begin, added.begin), tfl_max(range->end, added.end));
}

static struct tfl_access_class *find_or_add_class(struct tfl_data *data, const struct query *query)
{
    struct tfl_access_class key = {.bounds = query->rectangle,
                                   .row_shift = get_cell_shift(query->rectangle.rows),
                                   .col_shift = get_cell_shift(query->rectangle.cols),
                                   .writes = query->writes};
    for (struct tfl_access_class *found = data->access_classes; found; found = found->next) {
        if (found->row_shift == key.row_shift && found->col_shift == key.col_shift &&
            found->writes == key.writes)
            return found;
    }
    return add_class(query->index, data, key);
}

void tfl_add_access(struct tfl_access_index *index, struct tfl_access *access,
                    struct tfl_node *node, const struct tfl_view *view, enum tfl_access_mode mode,
                    tfl_conflict_fn *on_conflict, void *context)
{
    struct tfl_data *data = view->data;
    struct query query = {index,  data->id,          get_accessed_rectangle(view),
                          node,   mode == TFL_WRITE, on_conflict,
                          context};
    for (struct tfl_access_class *searched = data->access_classes, *next; searched;
         searched = next) {
        next = searched->next;
        search_class(searched, &query);
    }
    struct tfl_access_class *size_class = find_or_add_class(data, &query);
    extend_range(&size_class->bounds.rows, query.rectangle.rows);
    extend_range(&size_class->bounds.cols, query.rectangle.cols);
    size_class->count++;
    *access =
        (struct tfl_access){.rectangle = query.rectangle, .node = node, .size_class = size_class};
    link_access(&size_class->accesses, access, CLASS_LIST);
}
