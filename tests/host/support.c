#include "host/support.h"

#include "runtime/base/error.h"
#include "support/child.h"
#include "support/unit.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <math.h>
#include <sys/prctl.h>
#include <unistd.h>

void require(bool condition, const char *text, const char *file, int line)
{
    if (condition)
        return;
    (void)fprintf(stderr, "%s:%d: expected %s; last error: %s\n", file, line, text,
                  tfl_last_error());
    _exit(EXIT_FAILURE);
}

static const struct scenario *current_scenario;

static bool run_current_scenario(void)
{
    current_scenario->run();
    return true;
}

static void run_in_child(void **state)
{
    current_scenario = *state;
    assert_true(passes_silently_in_child(run_current_scenario));
}

int run_scenarios(const struct scenario *scenarios, size_t count)
{
    struct CMUnitTest *tests = calloc(count, sizeof *tests);
    REQUIRE(tests);
    for (size_t i = 0; i < count; i++)
        tests[i] = table_test(scenarios[i].name, run_in_child, &scenarios[i]);
    int failure_count = _cmocka_run_group_tests("scenarios", tests, count, nullptr, nullptr);
    free(tests);
    return failure_count;
}

/* Small integers, so that the row sums are exact. The dominant entries are off the diagonal. */
static double get_entry(int order, int row, int col)
{
    return (row * 31 + col * 17 + row * col) % 7 - 3 + (row + col == order - 1 ? 4 * order : 0);
}

static double sum_row(int order, int row)
{
    double sum = 0;
    for (int col = 0; col < order; col++)
        sum += get_entry(order, row, col);
    return sum;
}

struct linear_system create_system(int order)
{
    size_t n = (size_t)order;
    struct linear_system system = {order, calloc(n * n, sizeof(double)), calloc(n, sizeof(double))};
    REQUIRE(system.a && system.b);
    for (int i = 0; i < order * order; i++) {
        system.a[i] = get_entry(order, i % order, i / order);
        system.b[i % order] += system.a[i];
    }
    return system;
}

void free_system(struct linear_system *system)
{
    free(system->a);
    free(system->b);
}

static tfl_status submit_solve(tfl_queue *queue, const struct linear_system *system, tfl_matrix **a,
                               tfl_matrix **b, tfl_pivots **pivots)
{
    int n = system->order;
    TFL_TRY(tfl_matrix_wrap(queue, TFL_D, n, n, system->a, n, a));
    TFL_TRY(tfl_matrix_wrap(queue, TFL_D, n, 1, system->b, n, b));
    TFL_TRY(tfl_pivots_create(n, pivots));
    TFL_TRY(tfl_lu(queue, *a, *pivots));
    return tfl_lu_solve(queue, TFL_NO_TRANS, *a, *pivots, *b);
}

tfl_status solve_system(tfl_queue *queue, const struct linear_system *system)
{
    tfl_matrix *a = nullptr, *b = nullptr;
    tfl_pivots *pivots = nullptr;
    tfl_status status = submit_solve(queue, system, &a, &b, &pivots);
    tfl_status graph_status = tfl_wait(queue);
    tfl_matrix_free(a);
    tfl_matrix_free(b);
    tfl_pivots_free(pivots);
    return graph_status == TFL_OK ? status : graph_status;
}

bool is_solved(const struct linear_system *system)
{
    bool is_correct = true;
    for (int i = 0; i < system->order; i++)
        is_correct &= fabs(system->b[i] - 1) < 1e-12;
    return is_correct;
}

bool is_unchanged(const struct linear_system *system)
{
    int order = system->order;
    bool is_equal = true;
    for (int i = 0; i < order * order; i++)
        is_equal &= system->a[i] == get_entry(order, i % order, i / order);
    for (int i = 0; i < order; i++)
        is_equal &= system->b[i] == sum_row(order, i);
    return is_equal;
}

tfl_queue *create_queue(void)
{
    tfl_queue *queue;
    REQUIRE_OK(tfl_queue_create(&queue));
    REQUIRE_OK(tfl_queue_set(queue, "workers", "2"));
    return queue;
}

int64_t solve_and_count_tasks(tfl_queue *queue)
{
    struct linear_system system = create_system(400);
    tfl_queue_reset_stats(queue);
    REQUIRE_OK(solve_system(queue, &system));
    REQUIRE(is_solved(&system));
    free_system(&system);
    tfl_stats stats;
    tfl_queue_stats(queue, &stats);
    return stats.tasks;
}

int64_t solve_on_new_queue(void)
{
    tfl_queue *queue = create_queue();
    int64_t task_count = solve_and_count_tasks(queue);
    tfl_queue_free(queue);
    return task_count;
}

void filter_system_call(int number, unsigned mask, unsigned action)
{
    struct sock_filter instructions[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)number, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, mask, 0, mask != 0),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog program = {sizeof instructions / sizeof *instructions, instructions};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}
