#include "dist/comm/mpi_grid.h"

#include "dist/comm/collective.h"
#include "dist/comm/mpi_transport.h"
#include "runtime/base/cleanup.h"
#include "runtime/base/clock.h"
#include "runtime/base/hash.h"
#include "runtime/graph/wait.h"
#include "runtime/machine/core_sharing.h"

/* ---- Collectives ---- */

/* Keeps the grid's first error, which its next reduction of a status reports to all ranks. */
static void check_result(const struct tfl_grid *grid, int error)
{
    if (error != MPI_SUCCESS && grid->state->mpi_error.status == TFL_OK)
        tfl_capture_error(&grid->state->mpi_error, tfl_fail_with_mpi_error("a collective", error));
}

static void begin_collective(struct tfl_collective_mode mode, const char *awaited)
{
    if (!mode.is_in_graph)
        tfl_wait_for_all_tasks();
    else if (!mode.overlaps_tasks)
        tfl_drain_engine();
    if (!mode.is_in_graph || !mode.overlaps_tasks)
        tfl_note_blocking_call(awaited);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot match a request to this wait. */
static void end_collective(const struct tfl_grid *grid, struct tfl_collective_mode mode,
                           MPI_Request *request)
{
    const struct tfl_mpi_grid *mpi = (const struct tfl_mpi_grid *)grid;
    double start_time = mpi->has_exit_watch ? tfl_get_time() : 0;
    while (*request != MPI_REQUEST_NULL) {
        int has_ended = 0, error = MPI_Test(request, &has_ended, MPI_STATUS_IGNORE);
        check_result(grid, error);
        if (error != MPI_SUCCESS || has_ended)
            break;
        if (mode.is_in_graph)
            tfl_poll_engine();
        if (mpi->has_exit_watch)
            tfl_poll_exit_watch(&mpi->exit_watch, start_time);
    }
    *request = MPI_REQUEST_NULL;
    tfl_note_blocking_call(nullptr);
}

/* MPI's blocking collectives are the faster ones. */
static void allreduce(const struct tfl_grid *grid, void *values, int count,
                      enum tfl_reduce_op reduction, struct tfl_collective_mode mode)
{
    MPI_Datatype type = reduction == TFL_SUM_DOUBLE ? MPI_DOUBLE : MPI_INT64_T;
    MPI_Op operation = reduction == TFL_SUM_DOUBLE  ? MPI_SUM
                       : reduction == TFL_MAX_INT64 ? MPI_MAX
                                                    : MPI_MIN;
    struct tfl_mpi_grid *mpi = (struct tfl_mpi_grid *)grid;
    MPI_Request request = MPI_REQUEST_NULL;
    begin_collective(mode, "the other ranks, in a reduction");
    mpi->exit_watch.reduction_count++;
    /* Every call starts with a minimum, so that is where a rank that has exited is missed. */
    bool must_poll = mode.overlaps_tasks || (mpi->has_exit_watch && reduction == TFL_MIN_INT64);
    check_result(
        grid, must_poll ? MPI_Iallreduce(MPI_IN_PLACE, values, count, type, operation, mpi->comm,
                                         &request)
                        : MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, mpi->comm));
    end_collective(grid, mode, &request);
}

static void broadcast(const struct tfl_grid *grid, int root, void *bytes, int count,
                      struct tfl_collective_mode mode)
{
    MPI_Comm comm = tfl_get_mpi_comm(grid);
    MPI_Request request = MPI_REQUEST_NULL;
    begin_collective(mode, "the other ranks, in a broadcast");
    check_result(grid, mode.overlaps_tasks
                           ? MPI_Ibcast(bytes, count, MPI_BYTE, root, comm, &request)
                           : MPI_Bcast(bytes, count, MPI_BYTE, root, comm));
    end_collective(grid, mode, &request);
}

static void allgather(const struct tfl_grid *grid, const void *local, int bytes, void *all)
{
    begin_collective((struct tfl_collective_mode){}, "the other ranks, in a gather");
    check_result(
        grid, MPI_Allgather(local, bytes, MPI_BYTE, all, bytes, MPI_BYTE, tfl_get_mpi_comm(grid)));
    tfl_note_blocking_call(nullptr);
}

static int64_t send_receive(const struct tfl_grid *grid, const void *sent, int64_t sent_bytes,
                            int destination, void *received, int64_t received_bytes, int source)
{
    struct tfl_mpi_buffer out = tfl_describe_mpi_buffer((void *)sent, sent_bytes);
    struct tfl_mpi_buffer in = tfl_describe_mpi_buffer(received, received_bytes);
    MPI_Comm comm = tfl_get_mpi_comm(grid);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_Count count = 0;
    tfl_wait_for_all_tasks();
    /* Synchronous, so that unreceived messages cannot accumulate at the destination. */
    check_result(grid,
                 MPI_Issend(out.start, out.count, out.type,
                            destination < 0 ? MPI_PROC_NULL : destination, 0, comm, &request));
    int error = MPI_Recv(in.start, in.count, in.type, source < 0 ? MPI_PROC_NULL : source, 0, comm,
                         &status);
    check_result(grid, error ? error : MPI_Get_elements_x(&status, MPI_BYTE, &count));
    check_result(grid, MPI_Wait(&request, MPI_STATUS_IGNORE));
    tfl_free_mpi_buffer(&out);
    tfl_free_mpi_buffer(&in);
    return count;
}

static void start_allreduce_or(const struct tfl_grid *grid, bool value)
{
    struct tfl_mpi_grid *mpi = (struct tfl_mpi_grid *)grid;
    mpi->or_value = value;
    check_result(grid, MPI_Iallreduce(MPI_IN_PLACE, &mpi->or_value, 1, MPI_INT, MPI_MAX, mpi->comm,
                                      &mpi->or_request));
}

static bool finish_allreduce_or(const struct tfl_grid *grid)
{
    struct tfl_mpi_grid *mpi = (struct tfl_mpi_grid *)grid;
    if (mpi->or_request == MPI_REQUEST_NULL)
        return false;
    end_collective(grid, (struct tfl_collective_mode){.is_in_graph = true, .overlaps_tasks = true},
                   &mpi->or_request);
    return mpi->or_value != 0;
}
/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

/* If two threads could each hold the engine on some ranks, they would wait for each other. So a
 * thread keeps it only if it has it on all, and else tries again after a random delay. No rank
 * blocks while another holds a reservation, since all have arrived before the first attempt. */
static void reserve_engine(const struct tfl_grid *grid)
{
    constexpr unsigned max_delay_microseconds = 512;
    MPI_Comm comm = tfl_get_mpi_comm(grid);
    if (grid->state->entered_call_workers > 0) /* there was no entry reduction */
        check_result(grid, MPI_Barrier(comm));
    for (;;) {
        uint64_t random = tfl_hash((uintptr_t)grid, (int64_t)(1e9 * tfl_get_time())) >> 32;
        /* Rank 0 chooses the delay, so that the ranks try again together. */
        unsigned values[] = {!tfl_try_reserve_engine(),
                             grid->rank == 0 ? (unsigned)random % max_delay_microseconds : 0};
        int error = MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_UNSIGNED, MPI_MAX, comm);
        check_result(grid, error);
        if (error != MPI_SUCCESS || values[0] == 0)
            return;
        tfl_cancel_engine_reservation();
        usleep(values[1]);
    }
}

/* ---- Life cycle ---- */

bool tfl_is_mpi_finalized(void)
{
    int is_finalized = 0;
    MPI_Finalized(&is_finalized);
    return is_finalized;
}

void tfl_get_mpi_version(char text[MPI_MAX_LIBRARY_VERSION_STRING])
{
    MPI_Get_library_version(text, &(int){0});
    text[strcspn(text, ",\n")] = '\0';
}

static void release_grid(struct tfl_grid *grid)
{
    struct tfl_mpi_grid *mpi = (struct tfl_mpi_grid *)grid;
    if (mpi->has_exit_watch)
        tfl_remove_exit_watch(&mpi->exit_watch);
    if (!tfl_is_mpi_finalized())
        MPI_Comm_free(&mpi->comm);
    free(grid->state);
    free(grid);
}

static const struct tfl_communicator communicator = {.transport = &tfl_mpi_transport,
                                                     .allreduce = allreduce,
                                                     .broadcast = broadcast,
                                                     .allgather = allgather,
                                                     .send_receive = send_receive,
                                                     .start_allreduce_or = start_allreduce_or,
                                                     .finish_allreduce_or = finish_allreduce_or,
                                                     .reserve_engine = reserve_engine,
                                                     .release = release_grid};

static tfl_status duplicate_comm(MPI_Comm comm, struct tfl_mpi_grid *mpi)
{
    int is_intercommunicator = 0;
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &is_intercommunicator) ||
        is_intercommunicator)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "tfl_queue_create_mpi: comm must be an "
                                          "intracommunicator that holds this rank");
    tfl_wait_for_all_tasks();
    if (MPI_Comm_dup(comm, &mpi->comm) != MPI_SUCCESS)
        return TFL_FAIL(TFL_RUNTIME_ERROR, "tfl_queue_create_mpi: comm cannot be duplicated");
    MPI_Comm_set_errhandler(mpi->comm, MPI_ERRORS_RETURN);
    MPI_Comm_rank(mpi->comm, &mpi->grid.rank);
    MPI_Comm_size(mpi->comm, &mpi->grid.ranks);
    int *max_tag = nullptr, has_max_tag = 0;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &max_tag, &has_max_tag);
    mpi->exit_watch =
        (struct tfl_exit_watch){.comm = mpi->comm, .tag = has_max_tag ? *max_tag : 32767};
    mpi->grid.max_tag = mpi->exit_watch.tag - 1;
    return TFL_OK;
}

/* `masks` has capacity for all ranks of the grid. */
static int divide_cores(const struct tfl_mpi_grid *mpi, struct tfl_mask *masks)
{
    MPI_Comm node;
    int count = 0, index = 0;
    int error =
        MPI_Comm_split_type(mpi->comm, MPI_COMM_TYPE_SHARED, mpi->grid.rank, MPI_INFO_NULL, &node);
    if (error != MPI_SUCCESS)
        return error;
    MPI_Comm_size(node, &count);
    MPI_Comm_rank(node, &index);
    struct tfl_mask mask = tfl_own_mask();
    error = MPI_Allgather(&mask, sizeof mask, MPI_BYTE, masks, sizeof mask, MPI_BYTE, node);
    if (error == MPI_SUCCESS)
        tfl_share_cores(masks, count, index);
    MPI_Comm_free(&node);
    return error;
}

/* The ranks must use the same collectives, however each has started MPI. */
static int agree_on_protocol(struct tfl_mpi_grid *mpi)
{
    int level = MPI_THREAD_SINGLE;
    MPI_Query_thread(&level);
    int flags[] = {level >= MPI_THREAD_SERIALIZED, level == MPI_THREAD_MULTIPLE,
                   !tfl_has_started_mpi()};
    int error = MPI_Allreduce(MPI_IN_PLACE, flags, 3, MPI_INT, MPI_LOR, mpi->comm);
    mpi->grid.has_several_threads = flags[0];
    mpi->grid.has_concurrent_threads = flags[1];
    mpi->has_exit_watch = !flags[1] && !flags[2];
    return error;
}

tfl_status tfl_create_mpi_grid(MPI_Comm comm, const struct tfl_grid **grid)
{
    /* Until the ranks know that all have memory, the grid lives on the stack. */
    struct tfl_mpi_grid local = {
        .grid = {.communicator = &communicator, .state = &(struct tfl_grid_state){}},
        .or_request = MPI_REQUEST_NULL};
    TFL_TRY(tfl_start_mpi());
    TFL_TRY(duplicate_comm(comm, &local));
    TFL_AUTO_FREE struct tfl_mpi_grid *mpi = malloc(sizeof *mpi);
    TFL_AUTO_FREE struct tfl_grid_state *state = tfl_create_grid_state(local.grid.ranks);
    TFL_AUTO_FREE struct tfl_mask *masks = calloc((size_t)local.grid.ranks, sizeof *masks);
    bool has_memory = mpi && state && masks;
    tfl_status status = tfl_allreduce_status(
        &local.grid, has_memory ? TFL_OK : TFL_FAIL(TFL_NO_MEMORY, "no memory for a queue"));
    if (status == TFL_OK && has_memory) {
        check_result(&local.grid, divide_cores(&local, masks));
        check_result(&local.grid, agree_on_protocol(&local));
        status = tfl_allreduce_status(&local.grid, TFL_OK);
    }
    if (status != TFL_OK || !has_memory) {
        MPI_Comm_free(&local.comm);
        return status;
    }
    *mpi = local;
    mpi->grid.state = tfl_take_pointer(&state);
    if (mpi->has_exit_watch)
        tfl_add_exit_watch(&mpi->exit_watch);
    *grid = tfl_take_pointer(&mpi);
    return TFL_OK;
}
