/* The window's dependencies, against a comparison of every pair of tasks. */
#include "runtime/base/cleanup.h"
#include "runtime/engine/window.h"
#include "support/random.h"
#include "support/unit.h"

constexpr int TASK_COUNT = 500;
constexpr int ORDER = 200;
constexpr int ARRAY_COUNT = 2;
constexpr int VIEW_COUNT = 2;

struct fixture {
    struct tfl_task_stream stream;
    double elements[ARRAY_COUNT][ORDER * ORDER];
    struct tfl_data arrays[ARRAY_COUNT];
    struct tfl_task tasks[TASK_COUNT];
    bool waits_for[TASK_COUNT][TASK_COUNT]; /* directly or through other tasks */
};

static tfl_status run_nothing(const struct tfl_task *, void *)
{
    return TFL_OK;
}

static const struct tfl_codelet codelets[] = {
    {.name = "read", .modes = {TFL_READ, TFL_READ}, .run = run_nothing},
    {.name = "update", .modes = {TFL_WRITE, TFL_READ}, .run = run_nothing}};

/* Most have about the typical length, so that classes grow large enough to be hashed. */
static struct tfl_range generate_range(struct random *random, int64_t typical_length)
{
    int64_t length = random_index(random, 16) == 0
                         ? random_between(random, 1, ORDER)
                         : random_between(random, typical_length / 2 + 1, typical_length + 1);
    int64_t begin = random_index(random, ORDER - length + 1);
    return tfl_span(begin, begin + length);
}

static struct tfl_task generate_task(struct fixture *fixture, struct random *random,
                                     int64_t typical_length)
{
    struct tfl_task task = {.codelet = &codelets[random_index(random, 2)]};
    for (int i = 0; i < VIEW_COUNT; i++) {
        struct tfl_data *data = &fixture->arrays[random_index(random, ARRAY_COUNT)];
        struct tfl_view array = {
            .base = (char *)data->base, .ld = ORDER, .data = data, .type = TFL_D};
        struct tfl_range rows = generate_range(random, typical_length);
        task.views[i] = tfl_view_part(array, rows, generate_range(random, typical_length));
    }
    return task;
}

static bool have_conflict(const struct tfl_task *a, const struct tfl_task *b)
{
    for (int i = 0; i < VIEW_COUNT; i++) {
        for (int j = 0; j < VIEW_COUNT; j++) {
            struct tfl_rectangle of_a = tfl_get_rectangle(&a->views[i]);
            struct tfl_rectangle of_b = tfl_get_rectangle(&b->views[j]);
            if (a->views[i].data == b->views[j].data &&
                (a->codelet->modes[i] == TFL_WRITE || b->codelet->modes[j] == TFL_WRITE) &&
                tfl_ranges_overlap(of_a.rows, of_b.rows) &&
                tfl_ranges_overlap(of_a.cols, of_b.cols))
                return true;
        }
    }
    return false;
}

/* `origin` is the number of the task before the fixture's first. */
static void check_predecessors(struct fixture *fixture, const struct tfl_window *window,
                               int64_t origin)
{
    int64_t task = window->submitted - origin - 1;
    bool *waits_for = fixture->waits_for[task];
    for (int i = 0; i < window->predecessor_count; i++) {
        int64_t predecessor = window->predecessors[i]->number - origin - 1;
        assert_true(have_conflict(&fixture->tasks[task], &fixture->tasks[predecessor]));
        waits_for[predecessor] = true;
        for (int64_t earlier = 0; earlier < predecessor; earlier++)
            waits_for[earlier] |= fixture->waits_for[predecessor][earlier];
    }
    for (int64_t earlier = window->retired - origin; earlier < task; earlier++)
        assert_true(waits_for[earlier] ||
                    !have_conflict(&fixture->tasks[task], &fixture->tasks[earlier]));
}

static void test_dependencies_are_exactly_the_conflicts(void **)
{
    static struct tfl_window window = {};
    window.worker_count = 1;
    for (uint64_t seed = 0; seed < 12; seed++) {
        struct random random = {seed + 1};
        TFL_AUTO_FREE struct fixture *fixture = calloc(1, sizeof *fixture);
        assert_non_null(fixture);
        for (int i = 0; i < ARRAY_COUNT; i++)
            fixture->arrays[i].base = (char *)fixture->elements[i];
        int64_t origin = window.submitted;
        for (int task = 0; task < TASK_COUNT; task++) {
            while (!tfl_is_window_empty(&window) && random_index(&random, 4) == 0)
                tfl_retire_node(&window);
            fixture->tasks[task] = generate_task(fixture, &random, (INT64_C(1) << seed % 6) - 1);
            tfl_add_node(&window, &fixture->stream, &fixture->tasks[task],
                         &(struct tfl_task_attributes){}, TFL_RULE_NONE);
            check_predecessors(fixture, &window, origin);
        }
        while (!tfl_is_window_empty(&window))
            tfl_retire_node(&window);
        for (int i = 0; i < ARRAY_COUNT; i++)
            assert_null(fixture->arrays[i].access_classes);
    }
    assert_true(window.used_entry_count <= TASK_COUNT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_dependencies_are_exactly_the_conflicts)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
