/* Threads that end, are cancelled or jump out of a call leave no hang. The child's alarm ends one.
 */
#include "host/support.h"

#include "runtime/graph/queue.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void exit_main_thread(void)
{
    REQUIRE(solve_on_new_queue() > 0);
    /* Workers block the alarm's signal. */
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = 60}, nullptr) == 0);
    pthread_exit(nullptr);
}

static void *run_thread(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    void *result;
    REQUIRE(pthread_create(&thread, nullptr, function, argument) == 0);
    REQUIRE(pthread_join(thread, &result) == 0);
    return result;
}

/* ---- Cancellation ---- */

static void *solve_with_cancellation_pending(void *task_count)
{
    pthread_cancel(pthread_self());
    *(int64_t *)task_count = solve_on_new_queue();
    pthread_testcancel();
    return nullptr;
}

/* The first call has the most cancellation points: it reads files and waits for threads. */
static void cancel_first_call(void)
{
    int64_t task_count = 0;
    REQUIRE(run_thread(solve_with_cancellation_pending, &task_count) == PTHREAD_CANCELED);
    REQUIRE(task_count > 0);
    REQUIRE(solve_on_new_queue() > 0);
}

/* ---- Signal handlers ---- */

static sigjmp_buf jump_target;

/* Runs on the calling thread, inside the engine, as each task retires. */
static void raise_at_third_task(void *task_count, const struct tfl_task *, double)
{
    if (++*(int *)task_count == 3)
        REQUIRE(raise(SIGUSR1) == 0);
}

static tfl_queue *create_interrupted_queue(void (*handler)(int))
{
    static int task_count;
    tfl_queue *queue = create_queue();
    REQUIRE_OK(tfl_queue_set(queue, "tile", "64"));
    queue->stream.observer.callback = raise_at_third_task;
    queue->stream.observer.user = &task_count;
    REQUIRE(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, nullptr) == 0);
    return queue;
}

static void jump_to_target(int)
{
    siglongjmp(jump_target, 1);
}

static void *solve_on_thread(void *)
{
    solve_on_new_queue();
    return nullptr;
}

static void jump_out_of_call(void)
{
    tfl_queue *queue = create_interrupted_queue(jump_to_target);
    struct linear_system system = create_system(900);
    if (sigsetjmp(jump_target, true) == 0) {
        (void)solve_system(queue, &system);
        REQUIRE(!"a return from the interrupted call");
    }
    /* The arrays are the caller's again, so no task may write them. */
    size_t bytes = (size_t)system.order * (size_t)system.order * sizeof *system.a;
    memset(system.a, 1, bytes);
    REQUIRE(tfl_wait(queue) == TFL_RUNTIME_ERROR);
    solve_and_count_tasks(queue);
    solve_on_new_queue();
    run_thread(solve_on_thread, nullptr);
    REQUIRE(memcmp(system.a, system.a + 1, bytes - sizeof *system.a) == 0);
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &cancel_state);
    REQUIRE(cancel_state == PTHREAD_CANCEL_ENABLE);
    _exit(EXIT_SUCCESS); /* the jump has leaked the call's handles */
}

static void solve_in_handler(int)
{
    REQUIRE(solve_on_new_queue() == 0);
}

static void call_from_handler(void)
{
    tfl_queue *queue = create_interrupted_queue(solve_in_handler);
    REQUIRE(solve_and_count_tasks(queue) > 3);
    tfl_queue_free(queue);
}

int main(void)
{
    static const struct scenario scenarios[] = {
        {"pthread_exit from main", exit_main_thread},
        {"cancellation", cancel_first_call},
        {"siglongjmp", jump_out_of_call},
        {"a call from a signal handler", call_from_handler},
    };
    return run_scenarios(scenarios, sizeof scenarios / sizeof *scenarios);
}
