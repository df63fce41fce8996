/* The simulator's memory model, on cases that are computed by hand. */
#include "perf_models/lru.h"
#include "perf_models/simulator/memory_model.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/hash.h"
#include "tests/support/unit.h"

#include <math.h>
#include <sys/mman.h>

constexpr int64_t PAGE_BYTES = 2 << 20;
constexpr int64_t PAGE_ROWS = PAGE_BYTES / sizeof(double);
constexpr int64_t ARRAY_BYTES = 16 * PAGE_BYTES;

#define assert_near(actual, expected) assert_true(fabs((actual) - (expected)) < 1e-9)

/* Two groups of two cores. An L1 bank has 4 lines of 8 doubles, and an L2 bank has 16. */
static const struct tfl_machine chip = {.cores = 4,
                                        .ranks_per_node = 1,
                                        .group_size = 2,
                                        .peak_flops = 1,
                                        .line_bytes = 64,
                                        .core_cache = {256, 1, 2, 0.5, 0.75},
                                        .group_cache = {1024, 100, 200, 3, 5},
                                        .numa_nodes = 1,
                                        .numa_bandwidth = 1e9,
                                        .core_bandwidth = 1e9,
                                        .memory_latency = 10000,
                                        .memory_energy = 7,
                                        .core_watts = 0.25,
                                        .flop_energy = 0.125};

/* Two NUMA nodes of two cores. Each moves a page in a second, and each L2 holds two pages. */
static const struct tfl_machine server = {.cores = 4,
                                          .ranks_per_node = 4,
                                          .group_size = 2,
                                          .peak_flops = 1,
                                          .line_bytes = 64,
                                          .core_cache = {PAGE_BYTES / 2},
                                          .group_cache = {2 * PAGE_BYTES},
                                          .numa_nodes = 2,
                                          .numa_bandwidth = PAGE_BYTES,
                                          .core_bandwidth = 4 * PAGE_BYTES};

static double get_no_traffic(const struct tfl_task *)
{
    return 0;
}

#define CODELET(codelet_name, mode)                                                                \
    {.name = (codelet_name), .modes = {mode}, .get_memory_traffic = get_no_traffic}
static const struct tfl_codelet reader = CODELET("read", TFL_READ);
static const struct tfl_codelet writer = CODELET("write", TFL_WRITE);
static const struct tfl_codelet binder = CODELET("bind pages", TFL_READ);
static const struct tfl_codelet interleaver = CODELET("interleave pages", TFL_READ);

struct fixture {
    struct tfl_memory_model *model;
    struct tfl_data data;
    struct tfl_task_attributes attributes;
    int rank;
    double flops, now;
};

static struct fixture create_fixture(const struct tfl_machine *machine, int ranks, int workers)
{
    void *base = mmap(nullptr, ARRAY_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(base != MAP_FAILED);
    struct tfl_groups groups = tfl_make_groups(&(struct tfl_options){}, workers, 2);
    struct fixture fixture = {
        .model = tfl_create_memory_model(machine, ranks, machine->cores / workers, groups),
        .data = {.base = base, .aliasable_bytes = ARRAY_BYTES, .id = 1}};
    assert_non_null(fixture.model);
    return fixture;
}

static void free_fixture(struct fixture *fixture)
{
    assert_false(tfl_is_memory_model_out_of_memory(fixture->model));
    tfl_free_memory_model(fixture->model);
    munmap((void *)fixture->data.base, ARRAY_BYTES);
}

#define AUTO_FIXTURE [[gnu::cleanup(free_fixture)]] struct fixture

/* The duration of a task that starts at fixture->now, on `count` columns of `rows` doubles. */
static double time_task(struct fixture *fixture, int worker, const struct tfl_codelet *codelet,
                        int64_t rows, int64_t first, int64_t count)
{
    struct tfl_view array = {.base = (char *)fixture->data.base,
                             .rows = rows,
                             .ld = rows,
                             .data = &fixture->data,
                             .type = TFL_D};
    struct tfl_task task = {.codelet = codelet,
                            .views = {tfl_view_cols(array, tfl_span(first, first + count))},
                            .flops = fixture->flops};
    return tfl_model_task(fixture->model, fixture->rank, worker, &task, &fixture->attributes,
                          fixture->now) -
           fixture->now;
}

static double time_line(struct fixture *fixture, int worker, const struct tfl_codelet *codelet,
                        int64_t line)
{
    return time_task(fixture, worker, codelet, 8, line, 1);
}

static double time_page(struct fixture *fixture, int worker, const struct tfl_codelet *codelet,
                        int64_t page)
{
    return time_task(fixture, worker, codelet, PAGE_ROWS, page, 1);
}

/* ---- Caches ---- */

static void test_private_levels_charge_their_latencies(void **)
{
    AUTO_FIXTURE fixture = create_fixture(&chip, 1, 4);
    assert_near(time_line(&fixture, 0, &reader, 0), 8 + 100 + 10000);
    assert_near(time_line(&fixture, 0, &reader, 0), 8);
    assert_near(time_line(&fixture, 1, &reader, 0), 8 + 100);
    assert_near(time_line(&fixture, 2, &reader, 0), 8 + 100 + 10000);
}

static void test_shared_levels_are_slower_and_serve_more_workers(void **)
{
    AUTO_FIXTURE fixture = create_fixture(&chip, 1, 4);
    fixture.attributes.cache_mode = TFL_L1S_L2S;
    assert_near(time_line(&fixture, 0, &reader, 0), 16 + 200 + 10000);
    assert_near(time_line(&fixture, 1, &reader, 0), 16);
    assert_near(time_line(&fixture, 2, &reader, 0), 16 + 200);
}

static double time_second_pass(enum tfl_cache_mode mode, int64_t line_count)
{
    AUTO_FIXTURE fixture = create_fixture(&chip, 1, 4);
    fixture.attributes.cache_mode = mode;
    time_task(&fixture, 0, &reader, 8, 0, line_count);
    return time_task(&fixture, 0, &reader, 8, 0, line_count);
}

static void test_shared_levels_are_larger(void **)
{
    assert_near(time_second_pass(TFL_L1P_L2P, 4), 4 * 8);
    assert_near(time_second_pass(TFL_L1P_L2P, 5), 5 * (8 + 100));
    assert_near(time_second_pass(TFL_L1S_L2P, 8), 8 * 16);
    assert_near(time_second_pass(TFL_L1S_L2P, 9), 9 * (16 + 100));
    assert_near(time_second_pass(TFL_L1P_L2P, 17), 17 * (8 + 100 + 10000));
    assert_near(time_second_pass(TFL_L1P_L2S, 17), 17 * (8 + 200));
    assert_near(time_second_pass(TFL_L1P_L2S, 32), 32 * (8 + 200));
    assert_near(time_second_pass(TFL_L1P_L2S, 33), 33 * (8 + 200 + 10000));
}

static void test_write_invalidates_other_copies(void **)
{
    AUTO_FIXTURE fixture = create_fixture(&chip, 1, 4);
    for (int worker = 0; worker < 4; worker++)
        time_line(&fixture, worker, &reader, 0);
    assert_near(time_line(&fixture, 0, &writer, 0), 8);
    assert_near(time_line(&fixture, 1, &reader, 0), 8 + 100);
    assert_near(time_line(&fixture, 2, &reader, 0), 8 + 100 + 10000);
}

static void test_arrays_share_no_lines(void **)
{
    AUTO_FIXTURE fixture = create_fixture(&chip, 1, 4);
    time_line(&fixture, 0, &reader, 0);
    fixture.data.id++;
    assert_near(time_line(&fixture, 0, &reader, 0), 8 + 100 + 10000);
}

static void test_large_operands_are_fetched_repeatedly(void **)
{
    AUTO_FIXTURE fixture = create_fixture(&chip, 1, 4);
    fixture.flops = 1000;
    /* Three blocks of b x b fill the bank's 32 doubles. */
    double fetched_lines = 1000 / sqrt(32.0 / 3) / 8;
    assert_near(time_task(&fixture, 0, &reader, 8, 0, 5),
                1000 + 1000 + fetched_lines * 100 + 5 * 10000);
}

static void test_energy_sums_flops_accesses_and_static_power(void **)
{
    AUTO_FIXTURE fixture = create_fixture(&chip, 1, 4);
    fixture.flops = 32;
    fixture.attributes.cache_mode = TFL_L1S_L2P;
    assert_near(time_line(&fixture, 0, &writer, 0), 32 + 32 * 2 + 100 + 10000);
    /* The line is read from memory and written back. */
    assert_near(tfl_take_modelled_joules(fixture.model, 10),
                32 * 0.125 + 32 * 0.75 + 3 + 2 * 7 + 4 * 0.25 * 10);
    assert_near(tfl_take_modelled_joules(fixture.model, 1), 4 * 0.25);
}

/* ---- NUMA nodes. A kernel takes 0.5 s, so a longer time is a wait for memory. ---- */

static struct fixture create_server_fixture(int ranks, int workers)
{
    struct fixture fixture = create_fixture(&server, ranks, workers);
    fixture.flops = 0.5;
    return fixture;
}

static void test_calling_thread_first_touches_a_matrix(void **)
{
    AUTO_FIXTURE fixture = create_server_fixture(1, 4);
    assert_near(time_page(&fixture, 0, &reader, 0), 1);
    assert_near(time_page(&fixture, 2, &reader, 1), 2);
    assert_near(time_page(&fixture, 3, &writer, 2), 4);
    fixture.now = 10;
    assert_near(time_page(&fixture, 1, &reader, 3), 1);
    assert_true(isnan(tfl_take_modelled_joules(fixture.model, 11)));
}

/* Each group writes a page, and the other group then reads it. */
static void assert_writers_own_pages(struct fixture *fixture)
{
    assert_near(time_page(fixture, 0, &writer, 0), 2);
    assert_near(time_page(fixture, 2, &writer, 1), 2);
    assert_near(time_page(fixture, 0, &reader, 1), 3);
    assert_near(time_page(fixture, 2, &reader, 0), 3);
}

static void test_fill_first_touches_a_matrix(void **)
{
    AUTO_FIXTURE fixture = create_server_fixture(1, 4);
    fixture.attributes.phase = TFL_PHASE_FILL;
    assert_writers_own_pages(&fixture);
}

static void test_any_writer_first_touches_workspace(void **)
{
    AUTO_FIXTURE fixture = create_server_fixture(1, 4);
    fixture.data.aliasable_bytes = 0;
    assert_writers_own_pages(&fixture);
}

static void test_interleaved_arrays_ignore_the_first_touch(void **)
{
    for (int64_t bytes = 0; bytes <= ARRAY_BYTES; bytes += ARRAY_BYTES) {
        AUTO_FIXTURE fixture = create_server_fixture(1, 4);
        tfl_interleave_modelled_arrays(fixture.model);
        fixture.data.aliasable_bytes = bytes;
        fixture.flops = 1;
        assert_near(time_task(&fixture, 0, &reader, PAGE_ROWS, 0, 4), 2);
        fixture.now = 10;
        assert_near(time_task(&fixture, 2, &reader, PAGE_ROWS, 1, 3), 2);
    }
}

static void test_bind_moves_pages_once(void **)
{
    AUTO_FIXTURE fixture = create_server_fixture(1, 4);
    assert_near(time_page(&fixture, 2, &binder, 1), 1);
    fixture.now = 10;
    assert_near(time_page(&fixture, 3, &binder, 1), 0);
    assert_near(time_page(&fixture, 0, &reader, 0), 1);
    assert_near(time_page(&fixture, 1, &reader, 1), 1);
}

static void test_interleave_doubles_bandwidth(void **)
{
    AUTO_FIXTURE fixture = create_server_fixture(1, 4);
    fixture.flops = 1;
    assert_near(time_task(&fixture, 0, &reader, PAGE_ROWS, 0, 4), 4);
    fixture.now = 10;
    assert_near(time_task(&fixture, 0, &interleaver, PAGE_ROWS, 0, 4), 2);
    fixture.now = 20;
    assert_near(time_task(&fixture, 0, &reader, PAGE_ROWS, 0, 4), 2);
}

static void test_cached_operand_needs_no_bandwidth(void **)
{
    AUTO_FIXTURE fixture = create_server_fixture(1, 4);
    /* These caches have no shared_latency, so the mode does not pool them. */
    fixture.attributes.cache_mode = TFL_L1S_L2S;
    assert_near(time_page(&fixture, 0, &reader, 0), 1);
    assert_near(time_page(&fixture, 1, &reader, 0), 0.5);
    assert_near(time_page(&fixture, 2, &reader, 0), 2);
    assert_near(time_page(&fixture, 0, &reader, 1), 3);
    assert_near(time_page(&fixture, 0, &reader, 2), 4);
    assert_near(time_page(&fixture, 0, &reader, 0), 5);
}

static void test_core_bandwidth_bounds_traffic(void **)
{
    AUTO_FIXTURE fixture = create_server_fixture(1, 4);
    assert_near(time_task(&fixture, 0, &reader, PAGE_ROWS, 0, 16), 2);
}

static void test_ranks_contend_within_a_numa_node(void **)
{
    AUTO_FIXTURE fixture = create_server_fixture(8, 1);
    for (fixture.rank = 0; fixture.rank < 8; fixture.rank++)
        assert_near(time_page(&fixture, 0, &reader, 0), 1 + fixture.rank % 2);
    assert_near(tfl_model_serial_pass(fixture.model, 7, PAGE_BYTES, 0), 3);
}

/* ---- The LRU caches, against arrays in order of use ---- */

constexpr int KEY_COUNT = 24;

struct reference_cache {
    int64_t last_use[KEY_COUNT]; /* 0 if the key is absent */
};

static int64_t get_key_units(int key)
{
    return key == 0 ? 11 : 1 + key % 3;
}

static bool touch_reference(struct reference_cache *cache, int key, int64_t time, int64_t capacity)
{
    bool is_hit = cache->last_use[key] > 0;
    cache->last_use[key] = time;
    for (;;) {
        int64_t units = 0;
        int oldest = key;
        for (int i = 0; i < KEY_COUNT; i++) {
            units += cache->last_use[i] ? get_key_units(i) : 0;
            if (cache->last_use[i] && cache->last_use[i] < cache->last_use[oldest])
                oldest = i;
        }
        if (units <= capacity)
            return is_hit;
        cache->last_use[oldest] = 0;
    }
}

static void test_lru_matches_reference(void **)
{
    constexpr int cache_count = 3;
    constexpr int capacity = 10;
    TFL_AUTO_FREE struct tfl_lru *lru = tfl_create_lru(cache_count, capacity);
    struct reference_cache references[cache_count] = {};
    uint64_t random = 1;
    for (int64_t time = 1; time < 20000; time++) {
        random = tfl_hash(random, time);
        int key = (int)(random % KEY_COUNT), cache = (int)((random >> 16) % cache_count);
        uint64_t hashed_key = tfl_hash(1, key);
        assert_int_equal(tfl_touch_lru_key(lru, cache, hashed_key, get_key_units(key)),
                         touch_reference(&references[cache], key, time, capacity));
        if ((random >> 32) % 4)
            continue;
        tfl_invalidate_lru_key(lru, cache, hashed_key);
        for (int other = 1; other < cache_count; other++)
            references[(cache + other) % cache_count].last_use[key] = 0;
        assert_int_equal(tfl_find_lru_cache(lru, hashed_key),
                         references[cache].last_use[key] ? cache : TFL_NO_CACHE);
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_private_levels_charge_their_latencies),
        cmocka_unit_test(test_shared_levels_are_slower_and_serve_more_workers),
        cmocka_unit_test(test_shared_levels_are_larger),
        cmocka_unit_test(test_write_invalidates_other_copies),
        cmocka_unit_test(test_arrays_share_no_lines),
        cmocka_unit_test(test_large_operands_are_fetched_repeatedly),
        cmocka_unit_test(test_energy_sums_flops_accesses_and_static_power),
        cmocka_unit_test(test_calling_thread_first_touches_a_matrix),
        cmocka_unit_test(test_fill_first_touches_a_matrix),
        cmocka_unit_test(test_any_writer_first_touches_workspace),
        cmocka_unit_test(test_interleaved_arrays_ignore_the_first_touch),
        cmocka_unit_test(test_bind_moves_pages_once),
        cmocka_unit_test(test_interleave_doubles_bandwidth),
        cmocka_unit_test(test_cached_operand_needs_no_bandwidth),
        cmocka_unit_test(test_core_bandwidth_bounds_traffic),
        cmocka_unit_test(test_ranks_contend_within_a_numa_node),
        cmocka_unit_test(test_lru_matches_reference),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
