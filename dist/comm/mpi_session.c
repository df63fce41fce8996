#include "dist/comm/mpi_session.h"

#include "runtime/base/clock.h"
#include "runtime/graph/wait.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A wait that is shorter costs no message. */
constexpr double NOTICE_DELAY_SECONDS = 0.5;
/* A rank that has failed waits this long for the others to exit too, so that their output is not
 * cut off. */
constexpr double FAILURE_TIMEOUT_SECONDS = 3;
/* A notice holds the reduction count of a rank that exits. This answers one. */
constexpr int64_t STILL_WAITING = -1;

/* MPI_THREAD_FUNNELED leaves this to one thread. */
static struct {
    pid_t pid; /* that started MPI, or 0 */
    MPI_Comm exit_comm;
    struct tfl_exit_watch *watches;
} session;

void tfl_add_exit_watch(struct tfl_exit_watch *watch)
{
    watch->next = session.watches;
    session.watches = watch;
}

void tfl_remove_exit_watch(struct tfl_exit_watch *watch)
{
    struct tfl_exit_watch **link = &session.watches;
    while (*link != watch)
        link = &(*link)->next;
    *link = watch->next;
}

/* Returns the sender's rank, or -1 if there is no notice. */
static int receive_notice(const struct tfl_exit_watch *watch, int64_t *value)
{
    int has_notice = 0;
    MPI_Status status;
    if (MPI_Iprobe(MPI_ANY_SOURCE, watch->tag, watch->comm, &has_notice, &status) || !has_notice ||
        MPI_Recv(value, 1, MPI_INT64_T, status.MPI_SOURCE, watch->tag, watch->comm, &status))
        return -1;
    return status.MPI_SOURCE;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows neither MPI_Request_free nor
 * MPI_Test. */
static void send_notice(const struct tfl_exit_watch *watch, const int64_t *value, int rank)
{
    MPI_Request request;
    if (MPI_Isend(value, 1, MPI_INT64_T, rank, watch->tag, watch->comm, &request) == MPI_SUCCESS)
        MPI_Request_free(&request);
}

void tfl_poll_exit_watch(const struct tfl_exit_watch *watch, double start_time)
{
    static const int64_t answer = STILL_WAITING;
    int64_t count;
    int rank =
        tfl_get_time() - start_time > NOTICE_DELAY_SECONDS ? receive_notice(watch, &count) : -1;
    if (rank >= 0 && count < watch->reduction_count)
        send_notice(watch, &answer, rank);
}

/* To the next rank only: of those that have not exited, one follows one that has. */
static void announce_exit(void)
{
    for (const struct tfl_exit_watch *watch = session.watches; watch; watch = watch->next) {
        int rank = 0, rank_count = 1;
        MPI_Comm_rank(watch->comm, &rank);
        MPI_Comm_size(watch->comm, &rank_count);
        send_notice(watch, &watch->reduction_count, (rank + 1) % rank_count);
    }
}

static bool is_awaited_in_reduction(void)
{
    for (const struct tfl_exit_watch *watch = session.watches; watch; watch = watch->next) {
        int64_t value;
        if (receive_notice(watch, &value) >= 0 && value == STILL_WAITING)
            return true;
    }
    return false;
}

/* Returns whether all ranks have reached their exit. */
static bool wait_for_other_ranks(bool has_failed)
{
    MPI_Request request;
    if (MPI_Ibarrier(session.exit_comm, &request) != MPI_SUCCESS)
        return false;
    double start_time = tfl_get_time();
    for (bool has_announced = false;;) {
        int has_ended = 0;
        double seconds = tfl_get_time() - start_time;
        if (MPI_Test(&request, &has_ended, MPI_STATUS_IGNORE) != MPI_SUCCESS ||
            is_awaited_in_reduction())
            return false;
        if (has_ended || (has_failed && seconds > FAILURE_TIMEOUT_SECONDS))
            return has_ended;
        if (!has_announced && seconds > NOTICE_DELAY_SECONDS) {
            announce_exit();
            has_announced = true;
        }
        usleep(100);
    }
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static void finalize_mpi(int exit_status, void *)
{
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    /* A forked child may not call MPI, nor may a signal handler that has interrupted a call. */
    if (is_finalized || getpid() != session.pid || tfl_holds_engine_lock())
        return;
    /* After a failure on another thread, the main one may be inside MPI. */
    int is_main_thread = 0;
    MPI_Is_thread_main(&is_main_thread);
    if (exit_status != EXIT_SUCCESS && !is_main_thread)
        return;
    /* The others may need this rank's messages to get here, unless the job is failing anyway. */
    if (exit_status == EXIT_SUCCESS)
        tfl_wait_for_all_tasks();
    if (wait_for_other_ranks(exit_status != EXIT_SUCCESS)) {
        MPI_Comm_free(&session.exit_comm);
        MPI_Finalize();
    } else if (exit_status == EXIT_SUCCESS) {
        /* MPICH's launcher would kill the other ranks, and report success. */
        (void)fflush(nullptr);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

tfl_status tfl_start_mpi(void)
{
    int is_finalized = 0, is_initialized = 0;
    MPI_Finalized(&is_finalized);
    if (is_finalized)
        return TFL_FAIL(TFL_RUNTIME_ERROR, "MPI has been finalized");
    MPI_Initialized(&is_initialized);
    if (is_initialized)
        return TFL_OK;
    if (MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &(int){0}) != MPI_SUCCESS ||
        MPI_Comm_dup(MPI_COMM_WORLD, &session.exit_comm) != MPI_SUCCESS ||
        on_exit(finalize_mpi, nullptr) != 0)
        return TFL_FAIL(TFL_RUNTIME_ERROR, "MPI did not start");
    session.pid = getpid();
    return TFL_OK;
}

bool tfl_has_started_mpi(void)
{
    return session.pid != 0;
}
