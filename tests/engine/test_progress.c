/* When the engine advances messages and wakes workers. The transport is a mock. */
#include "runtime/base/cleanup.h"
#include "runtime/base/clock.h"
#include "runtime/base/progress_hook.h"
#include "runtime/engine/messages.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/wait.h"
#include "runtime/machine/topology.h"
#include "support/unit.h"

#include <unistd.h>

/* Only a failing test waits this long. */
constexpr double TIMEOUT_SECONDS = 20;

static struct {
    struct tfl_node *posted;
    double deadline;
    bool may_complete, has_timed_out;
    int completed_count;
    _Atomic int started_count;
} mock;

static bool post_message(struct tfl_node *node)
{
    node->next = mock.posted;
    mock.posted = node;
    return true;
}

static struct tfl_node *test_messages(void)
{
    mock.has_timed_out |= tfl_get_time() > mock.deadline;
    if (!mock.may_complete && !mock.has_timed_out)
        return nullptr;
    for (const struct tfl_node *node = mock.posted; node; node = node->next)
        mock.completed_count++;
    return tfl_take_pointer(&mock.posted);
}

static void submit_message(struct tfl_step step)
{
    static const struct tfl_transport transport = {.post = post_message, .test = test_messages};
    static const struct tfl_codelet codelet = {.name = "receive"};
    struct tfl_message message = {.transport = &transport};
    tfl_submit(step, &(struct tfl_task){.codelet = &codelet, TFL_ARGUMENTS(message)});
}

static struct tfl_step begin_graph(struct tfl_graph *graph, int worker_count)
{
    tfl_queue *queue = nullptr;
    assert_int_equal(tfl_queue_create(&queue), TFL_OK);
    queue->options.workers = worker_count;
    mock = (typeof(mock)){.deadline = tfl_get_time() + TIMEOUT_SECONDS};
    assert_int_equal(tfl_begin_graph(graph, queue, &queue->options, true), TFL_OK);
    return tfl_begin_step(graph, TFL_PHASE_GEMM, 0);
}

static void finish_graph(struct tfl_graph *graph)
{
    tfl_close_graph(graph);
    assert_int_equal(tfl_wait(graph->queue), TFL_OK);
    tfl_queue_free(graph->queue);
    assert_false(mock.has_timed_out);
}

static tfl_status run_until_message_ends(const struct tfl_task *, void *)
{
    mock.may_complete = true;
    while (mock.completed_count == 0 && tfl_get_time() < mock.deadline)
        tfl_run_progress_hook();
    return mock.completed_count == 1 ? TFL_OK : TFL_FAIL(TFL_RUNTIME_ERROR, "no message ended");
}

static void test_message_ends_while_the_only_worker_computes(void **)
{
    static const struct tfl_codelet codelet = {.name = "poll", .run = run_until_message_ends};
    struct tfl_graph graph;
    struct tfl_step step = begin_graph(&graph, 1);
    submit_message(step);
    tfl_submit(step, &(struct tfl_task){.codelet = &codelet, .has_progress_points = true});
    finish_graph(&graph);
}

static void test_next_step_is_submitted_behind_thousands_of_messages(void **)
{
    constexpr int message_count = 24000;
    struct tfl_graph graph;
    struct tfl_step step = begin_graph(&graph, 1);
    for (int i = 0; i < message_count; i++)
        submit_message(step);
    submit_message(tfl_begin_next_step(step));
    assert_non_null(mock.posted); /* although the caller has never waited */
    mock.may_complete = true;
    finish_graph(&graph);
    assert_int_equal(mock.completed_count, message_count + 1);
}

static tfl_status wait_for_other_tasks(const struct tfl_task *task, void *)
{
    int task_count = *(const int *)task->arguments;
    mock.started_count++;
    while (mock.started_count < task_count && tfl_get_time() < mock.deadline)
        usleep(10);
    return mock.started_count == task_count ? TFL_OK
                                            : TFL_FAIL(TFL_RUNTIME_ERROR, "a worker did not wake");
}

/* The pauses vary, so that tasks find workers spinning, asleep, and in between. */
static void test_ready_tasks_wake_as_many_workers(void **)
{
    static const struct tfl_codelet codelet = {.name = "barrier", .run = wait_for_other_tasks};
    int worker_count = (int)tfl_min(tfl_get_worker_limit(), 12);
    for (int round = 0; round < 100; round++) {
        struct tfl_graph graph;
        struct tfl_step step = begin_graph(&graph, worker_count);
        for (int i = 0; i < worker_count; i++)
            tfl_submit(step, &(struct tfl_task){.codelet = &codelet, TFL_ARGUMENTS(worker_count)});
        finish_graph(&graph);
        usleep((useconds_t)(round % 10 * 60));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_message_ends_while_the_only_worker_computes),
        cmocka_unit_test(test_next_step_is_submitted_behind_thousands_of_messages),
        cmocka_unit_test(test_ready_tasks_wake_as_many_workers)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
