/* An MPI program that hosts tileflow. Its argument names a scenario, which test_mpi_host.py runs on
 * two ranks. MPI's profiling interface observes the library's calls. */
#include "host/support.h"
#include "runtime/graph/queue.h"
#include "tileflow_mpi.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

static tfl_queue *create_mpi_queue(MPI_Comm comm)
{
    tfl_queue *queue;
    REQUIRE_OK(tfl_queue_create_mpi(comm, &queue));
    REQUIRE_OK(tfl_queue_configure(queue, "--workers 1 --tile 32"));
    return queue;
}

static void start_mpi(int level)
{
    int provided;
    REQUIRE(MPI_Init_thread(nullptr, nullptr, level, &provided) == MPI_SUCCESS);
    REQUIRE(provided >= level);
}

static tfl_matrix *create_random(tfl_queue *queue, int rows, int cols)
{
    tfl_matrix *matrix;
    REQUIRE_OK(tfl_matrix_create(queue, TFL_D, rows, cols, &matrix));
    REQUIRE_OK(tfl_matrix_fill_random(queue, matrix, (uint64_t)cols));
    return matrix;
}

/* The driver verifies its own result. */
static void solve_across_ranks(tfl_queue *queue)
{
    tfl_matrix *a = create_random(queue, 100, 100), *b = create_random(queue, 100, 1);
    tfl_matrix *x = create_random(queue, 100, 1);
    REQUIRE_OK(tfl_solve(queue, TFL_NO_TRANS, a, b, x, nullptr));
    tfl_matrix_free(a);
    tfl_matrix_free(b);
    tfl_matrix_free(x);
}

/* ---- The profiling interface ---- */

static struct {
    bool is_funneled;
    int truncated_count;
    int reductions_until_failure; /* 0 for no failure */
} mock;

static void check_thread(void)
{
    int is_main_thread;
    REQUIRE(PMPI_Is_thread_main(&is_main_thread) == MPI_SUCCESS);
    REQUIRE(is_main_thread || !mock.is_funneled);
}

int MPI_Testsome(int count, MPI_Request requests[], int *outcount, int indices[],
                 MPI_Status statuses[])
{
    check_thread();
    return PMPI_Testsome(count, requests, outcount, indices, statuses);
}

/* A type that has more bytes than its extent must overlap. */
static void check_receive_type(MPI_Datatype type)
{
    MPI_Count bytes, lower_bound, extent;
    PMPI_Type_size_x(type, &bytes);
    PMPI_Type_get_true_extent_x(type, &lower_bound, &extent);
    REQUIRE(bytes <= extent);
}

int MPI_Recv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
             MPI_Status *status)
{
    check_receive_type(type);
    int error = PMPI_Recv(buffer, count, type, source, tag, comm, status);
    mock.truncated_count += error != MPI_SUCCESS;
    return error;
}

int MPI_Irecv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    check_thread();
    check_receive_type(type);
    return PMPI_Irecv(buffer, count, type, source, tag, comm, request);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype type,
                  MPI_Op operation, MPI_Comm comm)
{
    int error = PMPI_Allreduce(sendbuf, recvbuf, count, type, operation, comm);
    return mock.reductions_until_failure && --mock.reductions_until_failure == 0 ? MPI_ERR_OTHER
                                                                                 : error;
}

/* ---- Threads ---- */

static void *solve_locally(void *)
{
    solve_on_new_queue();
    return nullptr;
}

static void run_funneled(void)
{
    start_mpi(MPI_THREAD_FUNNELED);
    mock.is_funneled = true;
    tfl_queue *queue = create_mpi_queue(MPI_COMM_WORLD);
    tfl_matrix *a = create_random(queue, 64, 64), *c = create_random(queue, 64, 64);
    /* The product's messages are still queued when the other thread calls. */
    REQUIRE_OK(tfl_gemm(queue, TFL_NO_TRANS, TFL_NO_TRANS, (tfl_scalar){1, 0}, a, a,
                        (tfl_scalar){0, 0}, c));
    pthread_t thread;
    REQUIRE(pthread_create(&thread, nullptr, solve_locally, nullptr) == 0);
    REQUIRE(pthread_join(thread, nullptr) == 0);
    REQUIRE_OK(tfl_wait(queue));
    tfl_matrix_free(a);
    tfl_matrix_free(c);
    tfl_queue_free(queue);
    MPI_Finalize();
}

struct caller {
    pthread_t thread;
    MPI_Comm comm;
    int index;
};

static void *solve_repeatedly(void *argument)
{
    const struct caller *caller = argument;
    tfl_queue *queue = create_mpi_queue(caller->comm);
    for (int round = 0; round < 3; round++) {
        /* The ranks' threads arrive in opposite orders. */
        if ((caller->index + tfl_queue_rank(queue)) % 2)
            usleep(20000);
        REQUIRE_OK(tfl_wait(queue));
        solve_across_ranks(queue);
    }
    tfl_queue_free(queue);
    return nullptr;
}

static void run_multiple(void)
{
    start_mpi(MPI_THREAD_MULTIPLE);
    struct caller callers[2];
    for (int i = 0; i < 2; i++) {
        callers[i].index = i;
        MPI_Comm_dup(MPI_COMM_WORLD, &callers[i].comm);
    }
    for (int i = 0; i < 2; i++)
        REQUIRE(pthread_create(&callers[i].thread, nullptr, solve_repeatedly, &callers[i]) == 0);
    for (int i = 0; i < 2; i++) {
        REQUIRE(pthread_join(callers[i].thread, nullptr) == 0);
        MPI_Comm_free(&callers[i].comm);
    }
    MPI_Finalize();
}

/* ---- Failures ---- */

static void fail_collective(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    tfl_queue *queue = create_mpi_queue(MPI_COMM_WORLD);
    bool is_failing_rank = tfl_queue_rank(queue) == 1;
    mock.reductions_until_failure = is_failing_rank;
    REQUIRE(tfl_wait(queue) == (is_failing_rank ? TFL_RUNTIME_ERROR : TFL_OK));
    REQUIRE(tfl_wait(queue) == TFL_RUNTIME_ERROR &&
            strstr(tfl_last_error(), "a collective failed"));
    tfl_queue_free(queue);
    MPI_Finalize();
}

static bool is_malloc_failing;

/* The linker's --wrap sends the library's calls here. */
void *call_real_malloc(size_t bytes) __asm__("__real_malloc");
void *call_failing_malloc(size_t bytes) __asm__("__wrap_malloc");

void *call_failing_malloc(size_t bytes)
{
    return is_malloc_failing && bytes > 4096 ? nullptr : call_real_malloc(bytes);
}

/* Rank 0 has failed, and so discards the panels that rank 1 sends: with a buffer, then without. */
static void discard_messages(void)
{
    start_mpi(MPI_THREAD_SINGLE);
    tfl_queue *queue = create_mpi_queue(MPI_COMM_WORLD);
    REQUIRE_OK(tfl_queue_set(queue, "tile", "128"));
    tfl_matrix *a = create_random(queue, 300, 300), *c = create_random(queue, 300, 300);
    for (int round = 0; round < 2; round++) {
        is_malloc_failing = round == 1;
        if (tfl_queue_rank(queue) == 0)
            tfl_record_failure(&queue->stream.failure, 0, TFL_FAIL(TFL_NO_MEMORY, "injected"));
        REQUIRE_OK(tfl_copy(queue, TFL_TRANS, a, c));
        REQUIRE(tfl_wait(queue) == TFL_NO_MEMORY);
        REQUIRE((mock.truncated_count > 0) == (is_malloc_failing && tfl_queue_rank(queue) == 0));
    }
    is_malloc_failing = false;
    solve_across_ranks(queue);
    tfl_matrix_free(a);
    tfl_matrix_free(c);
    tfl_queue_free(queue);
    MPI_Finalize();
}

/* ---- Exits, when tileflow has started MPI ---- */

static void exit_on_one_rank(int status)
{
    tfl_queue *queue = create_mpi_queue(MPI_COMM_WORLD);
    solve_across_ranks(queue);
    if (tfl_queue_rank(queue) == 1)
        exit(status);
    solve_across_ranks(queue);
}

static void exit_with_failure(void)
{
    exit_on_one_rank(7);
}

static void exit_with_success(void)
{
    exit_on_one_rank(EXIT_SUCCESS);
}

/* Rank 0 has serial work left. No rank frees the queue. */
static void exit_late(void)
{
    static tfl_queue *queue;
    queue = create_mpi_queue(MPI_COMM_WORLD);
    solve_across_ranks(queue);
    if (tfl_queue_rank(queue) == 0)
        sleep(1);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"funneled", run_funneled},
                                                {"multiple", run_multiple},
                                                {"return-code", fail_collective},
                                                {"discard", discard_messages},
                                                {"exit-failure", exit_with_failure},
                                                {"exit-success", exit_with_success},
                                                {"exit-late", exit_late}};
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
