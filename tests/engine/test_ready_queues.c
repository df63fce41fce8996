/* The default policy's choices, against a scan of all ready tasks; and which workers it wakes. */
#include "runtime/sched/ready_queues.h"
#include "runtime/sched/worker_set.h"
#include "support/random.h"
#include "support/unit.h"

constexpr int NODE_COUNT = 300;

static struct tfl_node nodes[NODE_COUNT];
static bool is_queued[NODE_COUNT];

static int get_distance(int worker, int owner, int group_size)
{
    return (worker != owner) + (worker / group_size != owner / group_size);
}

static void check_choice(const struct tfl_node *chosen, int worker, int group_size)
{
    int owner = chosen->attributes.preferred_worker - 1;
    for (int i = 0; i < NODE_COUNT; i++) {
        int other_owner = nodes[i].attributes.preferred_worker - 1;
        if (!is_queued[i] || nodes[i].priority < chosen->priority)
            continue;
        assert_int_equal(nodes[i].priority, chosen->priority);
        assert_true(get_distance(worker, owner, group_size) <=
                    get_distance(worker, other_owner, group_size));
        assert_true(owner != other_owner || chosen->number <= nodes[i].number);
    }
}

static void run_random_operations(struct tfl_ready_queues *ready, struct random *random)
{
    constexpr int operation_count = 4000;
    int queued_count = 0;
    for (int operation = 0; operation < operation_count || queued_count > 0; operation++) {
        int worker = (int)random_index(random, ready->worker_count);
        int index = (int)random_index(random, NODE_COUNT);
        if (operation < operation_count && !is_queued[index]) {
            nodes[index].number = operation + random_index(random, 50);
            nodes[index].priority = (int)random_index(random, 3);
            nodes[index].attributes.preferred_worker = worker + 1;
            tfl_push_ready_task(ready, &nodes[index], 0);
            is_queued[index] = true;
            queued_count++;
            continue;
        }
        assert_true(tfl_has_ready_task(ready, worker));
        const struct tfl_node *chosen = tfl_pop_ready_task(ready, worker);
        assert_true(chosen && is_queued[chosen - nodes]);
        check_choice(chosen, worker, ready->group_size);
        is_queued[chosen - nodes] = false;
        queued_count--;
    }
    assert_false(tfl_has_ready_task(ready, 0));
    assert_null(tfl_pop_ready_task(ready, 0));
}

static void test_pop_takes_the_highest_priority_then_the_nearest_then_the_oldest(void **)
{
    static const struct {
        int worker_count, group_size;
    } machines[] = {{1, 1},   {2, 2},   {7, 3},    {16, 1},  {19, 19},
                    {96, 12}, {128, 8}, {128, 32}, {100, 25}};
    for (size_t i = 0; i < sizeof machines / sizeof *machines; i++) {
        [[gnu::cleanup(tfl_free_ready_queues)]] struct tfl_ready_queues ready = {};
        assert_int_equal(tfl_init_ready_queues(&ready, machines[i].worker_count), TFL_OK);
        tfl_set_ready_group_size(&ready, machines[i].group_size);
        run_random_operations(&ready, &(struct random){i + 1});
    }
}

static void test_nearest_idle_worker_is_taken_first(void **)
{
    constexpr int worker_count = 192;
    constexpr int group_size = 12;
    static const int expected_order[] = {65, 60, 71, 3, 72, 191};
    tfl_worker_word set[worker_count / TFL_WORKERS_PER_WORD] = {};
    for (size_t i = 0; i < sizeof expected_order / sizeof *expected_order; i++)
        tfl_add_worker(set, expected_order[i]);
    for (size_t i = 0; i < sizeof expected_order / sizeof *expected_order; i++)
        assert_int_equal(tfl_take_nearest_worker(set, 65, group_size, worker_count),
                         expected_order[i]);
    assert_int_equal(tfl_take_nearest_worker(set, 65, group_size, worker_count), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_pop_takes_the_highest_priority_then_the_nearest_then_the_oldest),
        cmocka_unit_test(test_nearest_idle_worker_is_taken_first)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
