/* The memory policies that tileflow sets, on a synthetic topology of four NUMA nodes with one core
 * each. This file replaces hwloc's binding functions, which do nothing on such a topology. */
#include "runtime/graph/workspace.h"
#include "runtime/machine/pages.h"
#include "support/unit.h"

#include <hwloc.h>

constexpr int ORDER = 1024;
constexpr int MAX_CALLS = 64;

static struct {
    hwloc_membind_policy_t thread_policy;
    int call_count;
    struct policy_call {
        uintptr_t begin, end;
        hwloc_membind_policy_t policy;
        unsigned long nodes;
    } calls[MAX_CALLS];
} mock;

/* The latest call that covers `address`. */
static struct policy_call find_policy(const void *address)
{
    for (int i = mock.call_count - 1; i >= 0; i--) {
        if (mock.calls[i].begin <= (uintptr_t)address && (uintptr_t)address < mock.calls[i].end)
            return mock.calls[i];
    }
    return (struct policy_call){.policy = HWLOC_MEMBIND_DEFAULT};
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): hwloc abbreviates them. */
int hwloc_set_area_membind(hwloc_topology_t, const void *address, size_t bytes,
                           hwloc_const_bitmap_t nodes, hwloc_membind_policy_t policy, int)
{
    assert_true(mock.call_count < MAX_CALLS);
    mock.calls[mock.call_count++] = (struct policy_call){
        (uintptr_t)address, (uintptr_t)address + bytes, policy, hwloc_bitmap_to_ulong(nodes)};
    return 0;
}

int hwloc_get_area_membind(hwloc_topology_t, const void *address, size_t, hwloc_bitmap_t,
                           hwloc_membind_policy_t *policy, int)
{
    *policy = find_policy(address).policy;
    return 0;
}

int hwloc_get_membind(hwloc_topology_t, hwloc_bitmap_t, hwloc_membind_policy_t *policy, int)
{
    *policy = mock.thread_policy;
    return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

struct fixture {
    tfl_queue *queue;
    tfl_matrix *matrix;
    char *elements;
};

static struct fixture create_fixture(const char *options, int order)
{
    struct fixture fixture = {};
    mock.call_count = 0;
    assert_int_equal(tfl_queue_create(&fixture.queue), TFL_OK);
    assert_int_equal(tfl_queue_configure(fixture.queue, options), TFL_OK);
    assert_int_equal(tfl_matrix_create(fixture.queue, TFL_D, order, order, &fixture.matrix),
                     TFL_OK);
    fixture.elements = tfl_matrix_data(fixture.matrix);
    return fixture;
}

static void free_fixture(struct fixture *fixture)
{
    tfl_matrix_free(fixture->matrix);
    tfl_queue_free(fixture->queue);
}

#define AUTO_FIXTURE [[gnu::cleanup(free_fixture)]] struct fixture

/* The mask of the nodes over which `address` is interleaved. */
static unsigned long get_interleaved_nodes(const void *address)
{
    struct policy_call call = find_policy(address);
    return call.policy == HWLOC_MEMBIND_INTERLEAVE ? call.nodes : 0;
}

static void test_matrices_are_interleaved_over_the_workers_nodes(void **)
{
    static const struct {
        const char *options;
        int order;
        unsigned long expected_nodes;
    } cases[] = {{"", ORDER, 0b1111},
                 {"--workers 2", ORDER, 0b1111},
                 {"--workers 1", ORDER, 0},
                 {"--cache-mode L1P,L2P", ORDER, 0},
                 {"", 100, 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct fixture fixture = create_fixture(cases[i].options, cases[i].order);
        const char *middle = fixture.elements + (ptrdiff_t)4 * cases[i].order * cases[i].order;
        assert_int_equal(get_interleaved_nodes(middle), cases[i].expected_nodes);
        free_fixture(&fixture);
        assert_int_equal(find_policy(middle).policy, HWLOC_MEMBIND_DEFAULT);
    }
}

static void test_workspace_is_interleaved_without_a_cache_mode(void **)
{
    for (int has_mode = 0; has_mode < 2; has_mode++) {
        AUTO_FIXTURE fixture = create_fixture(has_mode ? "--cache-mode L1P,L2P" : "", 1);
        struct tfl_graph graph;
        assert_int_equal(tfl_begin_graph(&graph, fixture.queue, &fixture.queue->options, true),
                         TFL_OK);
        /* Too large to stay in the pool. */
        const char *base = tfl_allocate_workspace(&graph, TFL_FOR_STEP, TFL_D, 4096, 4096).base;
        unsigned long nodes = get_interleaved_nodes(base);
        tfl_close_graph(&graph);
        tfl_trim_arena_pool();
        assert_int_equal(nodes, has_mode ? 0 : 0b1111);
        assert_int_equal(find_policy(base).policy, HWLOC_MEMBIND_DEFAULT);
    }
}

static void test_thread_policy_is_kept(void **)
{
    mock.thread_policy = HWLOC_MEMBIND_BIND;
    AUTO_FIXTURE fixture = create_fixture("", ORDER);
    tfl_move_pages(fixture.elements, fixture.elements + TFL_HUGE_PAGE_BYTES, 1, 4);
    mock.thread_policy = HWLOC_MEMBIND_DEFAULT;
    assert_int_equal(mock.call_count, 0);
}

static void test_cache_mode_overrides_only_the_default_interleaving(void **)
{
    AUTO_FIXTURE fixture = create_fixture("", ORDER);
    const char *begin = fixture.elements, *end = begin + TFL_HUGE_PAGE_BYTES;
    tfl_move_pages(begin, end, 2, 4);
    assert_int_equal(mock.call_count, 3);
    assert_int_equal(mock.calls[1].policy, HWLOC_MEMBIND_BIND);
    assert_int_equal(mock.calls[1].nodes, 0b0100);
    mock.calls[2].policy = HWLOC_MEMBIND_BIND; /* as if the program had bound the range */
    tfl_move_pages(begin, end, 1, 4);
    assert_int_equal(mock.call_count, 3);
}

/* Last, since binding holds for the rest of the process. */
static void test_bind_pins_fewer_workers_than_cores(void **)
{
    char processors[16];
    tfl_format_worker_binding(1, 2, processors, sizeof processors);
    assert_string_equal(processors, "0-3");
    AUTO_FIXTURE fixture = create_fixture("--workers 2 --bind", ORDER);
    tfl_format_worker_binding(1, 2, processors, sizeof processors);
    assert_string_equal(processors, "1");
    assert_int_equal(get_interleaved_nodes(fixture.elements + TFL_HUGE_PAGE_BYTES), 0b0011);
    assert_false(tfl_are_workers_bound(5));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_matrices_are_interleaved_over_the_workers_nodes),
        cmocka_unit_test(test_workspace_is_interleaved_without_a_cache_mode),
        cmocka_unit_test(test_thread_policy_is_kept),
        cmocka_unit_test(test_cache_mode_overrides_only_the_default_interleaving),
        cmocka_unit_test(test_bind_pins_fewer_workers_than_cores)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
