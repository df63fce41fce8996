#include "dist/comm/broadcast.h"

#include "codelets/codelets.h"
#include "dist/comm/send.h"

#include <math.h>

/* A process group whose members are counted from the root. */
struct collective {
    struct tfl_step step;
    struct tfl_process_group group;
    int root, size, my_index;
    struct tfl_forwarding forwarding;
};

static struct collective make_collective(struct tfl_step step, struct tfl_process_group group,
                                         int root)
{
    int size = group.proc_count;
    return (struct collective){step,
                               group,
                               root,
                               size,
                               (group.my_coord - root + size) % size,
                               {.hops = 1, .is_along_process_row = group.rank_stride == 1}};
}

static void send_to(const struct collective *c, int member, struct tfl_view view)
{
    tfl_submit_forwarded(c->step, view, tfl_get_group_rank(c->group, c->root + member), true,
                         c->forwarding);
}

static void receive_from(const struct collective *c, int member, struct tfl_view view)
{
    tfl_submit_forwarded(c->step, view, tfl_get_group_rank(c->group, c->root + member), false,
                         c->forwarding);
}

/* One of `count` contiguous chunks. */
static struct tfl_view get_chunk(struct tfl_view view, int64_t index, int64_t count)
{
    int64_t length = view.cols > 1 ? view.cols : view.rows;
    struct tfl_range range = tfl_span(length * index / count, length * (index + 1) / count);
    return view.cols > 1 ? tfl_view_cols(view, range) : tfl_view_rows(view, range);
}

static void broadcast_in_one_phase(struct collective *c, struct tfl_view view)
{
    if (c->my_index != 0)
        receive_from(c, 0, view);
    for (int member = 1; c->my_index == 0 && member < c->size; member++)
        send_to(c, member, view);
}

/* The root scatters a chunk to each member. Then each, the root too, sends its chunk to the others,
 * except back to the root. */
static void broadcast_in_two_phases(struct collective *c, struct tfl_view view)
{
    int size = c->size, me = c->my_index;
    c->forwarding.hops = 2;
    c->step.attributes.broadcast_phase = 1;
    if (me != 0)
        receive_from(c, 0, get_chunk(view, me, size));
    for (int member = 1; me == 0 && member < size; member++)
        send_to(c, member, get_chunk(view, member, size));
    c->step.attributes.broadcast_phase = 2;
    for (int distance = 1; distance < size; distance++) {
        int to = (me + distance) % size, from = (me - distance + size) % size;
        if (to != 0)
            send_to(c, to, get_chunk(view, me, size));
        if (me != 0)
            receive_from(c, from, get_chunk(view, from, size));
    }
}

/* In chunks, so that all links work at once. */
static void broadcast_on_ring(struct collective *c, struct tfl_view view)
{
    constexpr int64_t min_chunk_bytes = 64 << 10;
    int64_t count = tfl_min(tfl_ceil_div(tfl_view_bytes(&view), min_chunk_bytes), c->size - 1);
    c->forwarding.hops = c->size - 2 + (int)count;
    c->forwarding.pipeline_factor = c->forwarding.hops / (double)count;
    for (int64_t index = 0; index < count; index++) {
        if (c->my_index > 0)
            receive_from(c, c->my_index - 1, get_chunk(view, index, count));
        if (c->my_index + 1 < c->size)
            send_to(c, c->my_index + 1, get_chunk(view, index, count));
    }
}

/* In a binomial tree, returns how far a member's parent is below it. Its children are nearer. */
static int enter_binomial_tree(struct collective *c)
{
    c->forwarding.hops = (int)ceil(log2(c->size));
    int distance = 1;
    while (distance < c->size && !(c->my_index & distance))
        distance *= 2;
    return distance;
}

static void broadcast_on_tree(struct collective *c, struct tfl_view view)
{
    int distance = enter_binomial_tree(c);
    if (c->my_index != 0)
        receive_from(c, c->my_index - distance, view);
    for (distance /= 2; distance > 0; distance /= 2) {
        if (c->my_index + distance < c->size)
            send_to(c, c->my_index + distance, view);
    }
}

static enum tfl_broadcast choose_algorithm(struct tfl_step step, int size, int64_t bytes)
{
    /* A smaller chunk costs more in latency than in transfer. */
    constexpr int64_t min_chunk_bytes = 16 << 10;
    enum tfl_broadcast option = step.graph->options->broadcast;
    if (option != TFL_BROADCAST_AUTO)
        return option;
    if (size <= 3 || step.avoids_forwarding)
        return TFL_BROADCAST_ONE_PHASE;
    return bytes / size < min_chunk_bytes ? TFL_BROADCAST_TREE : TFL_BROADCAST_TWO_PHASE;
}

void tfl_broadcast(struct tfl_step step, struct tfl_process_group group, int root,
                   struct tfl_view view)
{
    if (group.proc_count == 1 || tfl_view_empty(&view))
        return;
    struct collective c = make_collective(step, group, root);
    view = tfl_view_stored(view);
    switch (choose_algorithm(step, c.size, tfl_view_bytes(&view))) {
    case TFL_BROADCAST_TWO_PHASE: broadcast_in_two_phases(&c, view); break;
    case TFL_BROADCAST_RING: broadcast_on_ring(&c, view); break;
    case TFL_BROADCAST_TREE: broadcast_on_tree(&c, view); break;
    default: broadcast_in_one_phase(&c, view); break;
    }
}

void tfl_reduce_sum(struct tfl_step step, struct tfl_process_group group, int root,
                    struct tfl_view view)
{
    struct collective c = make_collective(step, group, root);
    int parent_distance = enter_binomial_tree(&c);
    view = tfl_view_stored(view);
    for (int distance = 1; distance < parent_distance && c.my_index + distance < c.size;
         distance *= 2) {
        struct tfl_view term =
            tfl_allocate_workspace(step.graph, TFL_FOR_STEP, view.type, view.rows, view.cols);
        receive_from(&c, c.my_index + distance, term);
        tfl_submit_geadd(step, view, tfl_real(1), term);
    }
    if (c.my_index != 0)
        send_to(&c, c.my_index - parent_distance, view);
}
