/* A context's number is reused once it is freed, so the queue is an attribute of the context's
 * communicator instead. MPI then frees it with the grid. */
#include "compat/scalapack/grid_queue.h"

#include "compat/thread_queue.h"
#include "runtime/base/error.h"
#include "tileflow_mpi.h"

#include <pthread.h>

static int queue_key = MPI_KEYVAL_INVALID;

static int free_queue(MPI_Comm, int, void *queue, void *)
{
    tfl_write_due_trace(queue);
    tfl_queue_free(queue);
    return MPI_SUCCESS;
}

static void create_queue_key(void)
{
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_queue, &queue_key, nullptr);
}

static bool find_queue(MPI_Comm comm, tfl_queue **queue)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, create_queue_key);
    int is_found = 0;
    MPI_Comm_get_attr(comm, queue_key, (void *)queue, &is_found);
    return is_found;
}

/* The reduction of tfl_wait matches that of the others' entry, which fails on its other hash. */
bool tfl_defer_decision(const struct tfl_blacs_grid *grid, bool can_take)
{
    tfl_queue *queue = nullptr;
    if (!find_queue(MPI_Comm_f2c(tfl_get_blacs_communicator(grid)), &queue))
        return false;
    if (!can_take)
        (void)tfl_wait(queue);
    return true;
}

tfl_status tfl_get_grid_queue(const struct tfl_blacs_grid *grid, tfl_queue **queue)
{
    MPI_Comm comm = MPI_Comm_f2c(tfl_get_blacs_communicator(grid));
    if (find_queue(comm, queue))
        return TFL_OK;
    TFL_TRY(tfl_queue_create_mpi(comm, queue));
    tfl_configure_from_environment(*queue);
    MPI_Comm_set_attr(comm, queue_key, *queue);
    return TFL_OK;
}
