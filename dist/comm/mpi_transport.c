#include "dist/comm/mpi_transport.h"

#include "dist/comm/mpi_grid.h"
#include "runtime/base/cleanup.h"
#include "runtime/engine/window.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* A node of the window may be a sequence, which posts a send and a receive at a time. */
constexpr int MAX_POSTED_COUNT = 2 * TFL_WINDOW_CAPACITY;

/* The posted messages, oldest first. The engine's mutex guards them. */
static struct {
    int count;
    int discard_count; /* of cancelled receives, which have no request */
    struct tfl_node *nodes[MAX_POSTED_COUNT];
    MPI_Request requests[MAX_POSTED_COUNT];
    int ended_indices[MAX_POSTED_COUNT];
    MPI_Status statuses[MAX_POSTED_COUNT];
} posted;

/* MPI counts in int, so a longer buffer is one element of a derived type. */
struct tfl_mpi_buffer tfl_describe_mpi_buffer(void *start, int64_t bytes)
{
    if (bytes <= INT_MAX)
        return (struct tfl_mpi_buffer){start, (int)bytes, MPI_BYTE};
    constexpr int chunk_bytes = 1 << 30;
    struct tfl_mpi_buffer buffer = {.start = start, .count = 1};
    MPI_Datatype types[] = {MPI_DATATYPE_NULL, MPI_BYTE};
    int counts[] = {(int)(bytes / chunk_bytes), (int)(bytes % chunk_bytes)};
    MPI_Aint offsets[] = {0, bytes - bytes % chunk_bytes};
    MPI_Type_contiguous(chunk_bytes, MPI_BYTE, &types[0]);
    MPI_Type_create_struct(2, counts, offsets, types, &buffer.type);
    MPI_Type_commit(&buffer.type);
    MPI_Type_free(&types[0]);
    return buffer;
}

void tfl_free_mpi_buffer(struct tfl_mpi_buffer *buffer)
{
    if (buffer->type != MPI_BYTE)
        MPI_Type_free(&buffer->type);
}

/* Without memory, the message is truncated. Open MPI would write past the end of a contiguous
 * buffer, so the type has a gap. A blocking receive, because MPICH's MPI_Testsome would report the
 * truncation to the error handler of MPI_COMM_WORLD. */
static void discard_message(MPI_Comm comm, const MPI_Status *status)
{
    MPI_Count bytes = 0;
    MPI_Get_elements_x(status, MPI_BYTE, &bytes);
    TFL_AUTO_FREE void *memory = malloc((size_t)bytes + 1);
    char truncated[3];
    struct tfl_mpi_buffer buffer = {.start = truncated, .count = 1};
    if (memory) {
        buffer = tfl_describe_mpi_buffer(memory, bytes);
    } else {
        MPI_Type_vector(2, 1, 2, MPI_BYTE, &buffer.type);
        MPI_Type_commit(&buffer.type);
    }
    MPI_Recv(buffer.start, buffer.count, buffer.type, status->MPI_SOURCE, status->MPI_TAG, comm,
             MPI_STATUS_IGNORE);
    tfl_free_mpi_buffer(&buffer);
}

/* A failed rank may have no buffer, yet must receive. Returns whether the message has ended. The
 * queue has failed already, so an error adds nothing. */
static bool try_discard(const struct tfl_message *message)
{
    MPI_Comm comm = tfl_get_mpi_comm(message->grid);
    MPI_Status status;
    int has_arrived = 0;
    if (MPI_Iprobe(message->peer, message->tag, comm, &has_arrived, &status) != MPI_SUCCESS)
        return true;
    if (has_arrived)
        discard_message(comm, &status);
    return has_arrived;
}

tfl_status tfl_fail_with_mpi_error(const char *subject, int error)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    MPI_Error_string(error, text, &(int){0});
    return TFL_FAIL(TFL_RUNTIME_ERROR, "%s failed: %s", subject, text);
}

/* The nodes of a sequence share its number, and its later tasks must not use what did not arrive.
 */
static void fail_message(const struct tfl_node *node, tfl_status status)
{
    tfl_record_failure(node->failure, node->sequence_owner ? node->number - 1 : node->number,
                       status);
}

static void record_mpi_error(const struct tfl_node *node, int error)
{
    fail_message(node, tfl_fail_with_mpi_error("a message", error));
}

static bool post_message(struct tfl_node *node)
{
    const struct tfl_message *message = node->task.arguments;
    const struct tfl_view *view = &node->task.views[0];
    bool is_cancelled = tfl_is_node_cancelled(node);
    struct tfl_range range = is_cancelled ? tfl_span(0, 0) : tfl_get_message_range(&node->task);
    node->message_bytes = tfl_length(range);
    if (is_cancelled && !message->is_send) {
        posted.discard_count++;
        posted.requests[posted.count] = MPI_REQUEST_NULL;
        posted.nodes[posted.count++] = node;
        return true;
    }
    struct tfl_mpi_buffer buffer =
        tfl_describe_mpi_buffer(view->base + range.begin, node->message_bytes);
    MPI_Comm comm = tfl_get_mpi_comm(message->grid);
    MPI_Request *request = &posted.requests[posted.count];
    int error = message->is_send ? MPI_Isend(buffer.start, buffer.count, buffer.type, message->peer,
                                             message->tag, comm, request)
                                 : MPI_Irecv(buffer.start, buffer.count, buffer.type, message->peer,
                                             message->tag, comm, request);
    tfl_free_mpi_buffer(&buffer);
    if (error != MPI_SUCCESS) {
        record_mpi_error(node, error);
        return false;
    }
    posted.nodes[posted.count++] = node;
    return true;
}

static void check_completion(const struct tfl_node *node, const MPI_Status *status, int error)
{
    const struct tfl_message *message = node->task.arguments;
    MPI_Count received_bytes = 0;
    if (tfl_is_node_cancelled(node))
        return;
    if (error != MPI_SUCCESS)
        record_mpi_error(node, error);
    else if (!message->is_send &&
             (MPI_Get_elements_x(status, MPI_BYTE, &received_bytes) != MPI_SUCCESS ||
              received_bytes != node->message_bytes))
        fail_message(node, TFL_FAIL(TFL_FAILED_ELSEWHERE, "rank %d failed", message->peer));
}

static void remove_ended_messages(void)
{
    int kept = 0;
    for (int i = 0; i < posted.count; i++) {
        posted.nodes[kept] = posted.nodes[i];
        posted.requests[kept] = posted.requests[i];
        kept += posted.nodes[i] != nullptr;
    }
    posted.count = kept;
}

static struct tfl_node *test_messages(void)
{
    if (!posted.count)
        return nullptr;
    int ended_count = 0;
    int error = MPI_Testsome(posted.count, posted.requests, &ended_count, posted.ended_indices,
                             posted.statuses);
    if (error != MPI_SUCCESS && error != MPI_ERR_IN_STATUS)
        record_mpi_error(posted.nodes[0], error);
    struct tfl_node *ended = nullptr;
    /* Without an active request, ended_count is MPI_UNDEFINED. */
    for (int i = ended_count == MPI_UNDEFINED ? -1 : ended_count - 1; i >= 0; i--) {
        int index = posted.ended_indices[i];
        struct tfl_node *node = posted.nodes[index];
        posted.nodes[index] = nullptr;
        /* Open MPI leaves a request that failed for its owner to free. */
        if (posted.requests[index] != MPI_REQUEST_NULL)
            MPI_Request_free(&posted.requests[index]);
        check_completion(node, &posted.statuses[i],
                         error == MPI_ERR_IN_STATUS ? posted.statuses[i].MPI_ERROR : error);
        node->next = ended;
        ended = node;
    }
    for (int i = 0; posted.discard_count > 0 && i < posted.count; i++) {
        struct tfl_node *node = posted.nodes[i];
        if (node && posted.requests[i] == MPI_REQUEST_NULL && try_discard(node->task.arguments)) {
            posted.nodes[i] = nullptr;
            posted.discard_count--;
            node->next = ended;
            ended = node;
        }
    }
    if (ended)
        remove_ended_messages();
    return ended;
}

static bool describe_messages(char *text, size_t size)
{
    constexpr int max_listed = 3;
    if (!posted.count)
        return false;
    (void)snprintf(text, size, "%d message%s", posted.count, posted.count == 1 ? "" : "s");
    for (int i = 0; i < posted.count && i < max_listed; i++) {
        const struct tfl_message *message = posted.nodes[i]->task.arguments;
        const struct tfl_task_attributes *attributes = &posted.nodes[i]->attributes;
        size_t length = strlen(text);
        (void)snprintf(text + length, size - length, "%s %s rank %d (%s, step %" PRId64 ", tag %d)",
                       i ? ";" : ":", message->is_send ? "to" : "from", message->peer,
                       attributes->activity ? tfl_activity_names[attributes->activity]
                                            : tfl_phase_names[attributes->phase],
                       attributes->step, message->tag);
    }
    return true;
}

const struct tfl_transport tfl_mpi_transport = {post_message, test_messages, describe_messages};
