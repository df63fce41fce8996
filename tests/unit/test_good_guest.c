/* The library leaves its host as it found it. Each scenario runs in a new process, where StarPU
 * has not started, with an empty home folder, and must print nothing. */
#include "properties.h"
#include "support/child.h"
#include "support/unit.h"

#include <ftw.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 4, PROCESSES = 8, NAME_SIZE = 16, NOBODY = 65534 };

static char home[FILENAME_MAX];

static bool check(bool holds, const char *complaint)
{
    if (!holds)
        (void)fprintf(stderr, "%s\n", complaint);
    return holds;
}

static struct trial_result solve(uint64_t seed, const char *options)
{
    struct trial_setup setup = {.type = TFL_D, .seed = seed, .least_size = 60, .most_size = 90};
    (void)snprintf(setup.options, sizeof setup.options, "%s", options);
    return trial_run(solve_has_small_residual, &setup);
}

static bool solves_as_graph(void)
{
    struct trial_result result = solve(1, "--tile 16 --workers 2");
    return result.passed && check(result.stats.tasks > 0, "no graph ran");
}

/* These schedulers keep timing models, which StarPU likes to announce and to save. */
static bool solves_with_models(void)
{
    return solve(1, "--tile 16 --sched dmda").passed && solve(2, "--tile 16 --sched dmdas").passed;
}

static double cpu_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static bool idles_between_calls(void)
{
    if (!solves_as_graph())
        return false;
    /* Workers may linger a moment. One that went on spinning would use all of the 300 ms. */
    usleep(50000);
    double before = cpu_seconds();
    usleep(300000);
    return check(cpu_seconds() - before < 0.01, "CPU time was used between calls") &&
           solves_as_graph();
}

static bool solves_and_keeps_affinity(const cpu_set_t *chosen)
{
    cpu_set_t after;
    return sched_setaffinity(0, sizeof *chosen, chosen) == 0 && solves_as_graph() &&
           sched_getaffinity(0, sizeof after, &after) == 0 &&
           check(CPU_EQUAL(chosen, &after), "the affinity changed");
}

static bool keeps_affinity(void)
{
    cpu_set_t all;
    if (sched_getaffinity(0, sizeof all, &all) != 0)
        return false;
    size_t last = CPU_SETSIZE - 1;
    while (!CPU_ISSET(last, &all))
        last--;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(last, &one);
    return solves_and_keeps_affinity(&all) && solves_and_keeps_affinity(&one) &&
           solves_and_keeps_affinity(&all);
}

static bool solves_and_keeps_name(const char *name)
{
    char after[NAME_SIZE];
    return pthread_setname_np(pthread_self(), name) == 0 && solves_as_graph() &&
           pthread_getname_np(pthread_self(), after, sizeof after) == 0 &&
           check(strcmp(after, name) == 0, "the thread was renamed");
}

static bool keeps_thread_name(void)
{
    return solves_and_keeps_name("host") && solves_and_keeps_name("renamed host");
}

struct signal_state {
    void (*handlers[NSIG])(int);
    int blocked[NSIG];
};

static struct signal_state signal_state(void)
{
    struct signal_state state = {0};
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    /* The numbers just below SIGRTMIN are the C library's own. */
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        state.handlers[number] = action.sa_handler;
        state.blocked[number] = sigismember(&mask, number);
    }
    return state;
}

static bool keeps_signal_handlers(void)
{
    (void)signal(SIGINT, SIG_IGN);
    struct signal_state before = signal_state();
    bool solved = solves_as_graph();
    struct signal_state after = signal_state();
    return solved &&
           check(memcmp(before.handlers, after.handlers, sizeof after.handlers) == 0,
                 "a signal handler changed") &&
           check(memcmp(before.blocked, after.blocked, sizeof after.blocked) == 0,
                 "the signal mask changed");
}

/* The same for the same variables in any order. */
static uint64_t environment_digest(void)
{
    uint64_t sum = 0;
    for (char **variable = environ; *variable; variable++) {
        uint64_t digest = 1;
        for (const char *letter = *variable; *letter; letter++)
            digest = digest * 1000003 + (unsigned char)*letter;
        sum += digest;
    }
    return sum;
}

static bool keeps_environment(void)
{
    uint64_t before = environment_digest();
    return solves_as_graph() && solves_with_models() &&
           check(environment_digest() == before, "the environment changed");
}

struct caller {
    pthread_t thread;
    uint64_t seed;
    bool passed;
};

static void *call_repeatedly(void *argument)
{
    static const char *const options[] = {"--tile 16 --workers 2", "", "--tile 24 --workers 3",
                                          "--tile 16 --sched eager"};
    struct caller *caller = argument;
    caller->passed = true;
    for (uint64_t call = caller->seed; call < caller->seed + 8; call++)
        caller->passed &= solve(call, options[call % COUNT_OF(options)]).passed;
    return NULL;
}

static bool serves_threads_at_once(void)
{
    struct caller callers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        callers[i].seed = 101 * (uint64_t)i;
        if (pthread_create(&callers[i].thread, NULL, call_repeatedly, &callers[i]) != 0)
            abort();
    }
    bool passed = true;
    for (int i = 0; i < THREADS; i++)
        passed &= pthread_join(callers[i].thread, NULL) == 0 && callers[i].passed;
    /* The thread that started StarPU is gone by now. */
    return passed && solves_as_graph();
}

/* The parent's workers do not exist here, so a graph may run inline. */
static bool solves_after_fork(void)
{
    return solve(1, "--tile 16 --workers 2").passed && solve(2, "").passed;
}

static bool survives_forks(void)
{
    return passes_silently_in_child(solves_as_graph) && solves_as_graph() &&
           passes_silently_in_child(solves_after_fork) && solves_as_graph();
}

static bool works_with_read_only_home(void)
{
    /* Permissions do not hold root back. Where root cannot step down, the test is weaker. */
    if (chmod(home, S_IRUSR | S_IXUSR | S_IROTH | S_IXOTH) != 0)
        return false;
    if (geteuid() == 0 && setuid(NOBODY) == 0)
        prctl(PR_SET_DUMPABLE, 1); /* or LeakSanitizer cannot inspect the process */
    return solves_as_graph() && solves_with_models();
}

static bool works_with_missing_home(void)
{
    return setenv("HOME", "/dev/null/missing", 1) == 0 && solves_as_graph() && solves_with_models();
}

static bool works_with_unset_home(void)
{
    return unsetenv("HOME") == 0 && solves_as_graph() && solves_with_models();
}

static int starting_gate[2];

static bool solves_when_gate_opens(void)
{
    char nothing;
    close(starting_gate[1]);
    return read(starting_gate[0], &nothing, 1) == 0 && solves_as_graph();
}

static bool starts_in_many_processes_at_once(void)
{
    static struct child children[PROCESSES];
    if (pipe(starting_gate) != 0)
        return false;
    for (int i = 0; i < PROCESSES; i++)
        child_start(&children[i], solves_when_gate_opens);
    close(starting_gate[1]);
    bool passed = true;
    for (int i = 0; i < PROCESSES; i++)
        passed &= child_finish_silent(&children[i]);
    return passed;
}

static bool create_home(void)
{
    const char *folder = getenv("TMPDIR");
    (void)snprintf(home, sizeof home, "%s/tileflow-home-XXXXXX", folder ? folder : "/tmp");
    return mkdtemp(home) && setenv("HOME", home, 1) == 0 && unsetenv("XDG_CACHE_HOME") == 0 &&
           unsetenv("STARPU_HOME") == 0;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
                        UNUSED struct FTW *walk)
{
    return remove(path);
}

struct row {
    const char *name;
    bool (*scenario)(void);
};

static void passes_in_a_new_process(void **state)
{
    const struct row *row = *state;
    assert_true(create_home());
    bool passed = passes_silently_in_child(row->scenario);
    assert_int_equal(nftw(home, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    assert_true(passed);
}

int main(void)
{
    static const struct row rows[] = {
        {"silent at the first start", solves_as_graph},
        {"silent with timing models", solves_with_models},
        {"no CPU use between calls", idles_between_calls},
        {"affinity", keeps_affinity},
        {"thread name", keeps_thread_name},
        {"signal handlers", keeps_signal_handlers},
        {"environment", keeps_environment},
        {"several threads", serves_threads_at_once},
        {"forks", survives_forks},
        {"read-only home", works_with_read_only_home},
        {"missing home", works_with_missing_home},
        {"unset home", works_with_unset_home},
        {"eight first starts at once", starts_in_many_processes_at_once},
    };
    struct CMUnitTest tests[COUNT_OF(rows)];
    for (int i = 0; i < COUNT_OF(rows); i++)
        tests[i] = table_test(rows[i].name, passes_in_a_new_process, &rows[i]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
