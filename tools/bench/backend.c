#include "tools/bench/backend.h"

#include "runtime/graph/queue.h"
#include "tools/cli/string_list.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct reply {
    tfl_status status;
    struct sample sample;
    char error_message[TFL_MESSAGE_SIZE];
};

static bool send_message(int socket, const void *message, size_t size)
{
    return send(socket, message, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool receive_message(int socket, void *message, size_t size)
{
    ssize_t received = 0;
    do
        received = recv(socket, message, size, 0);
    while (received < 0 && errno == EINTR);
    return received == (ssize_t)size;
}

/* ---- The child ---- */

tfl_status set_backend_environment(const tfl_queue *queue, int thread_count, const char *options)
{
    /* Each of these could limit a peer to slower kernels or to fewer threads. */
    static const char *const limiting_variables[] = {
        "OPENBLAS_CORETYPE",      "OPENBLAS_L2_SIZE", "OMP_THREAD_LIMIT",
        "MKL_DOMAIN_NUM_THREADS", "MKL_CBWR",         "MKL_ENABLE_INSTRUCTIONS"};
    char count[16];
    (void)snprintf(count, sizeof count, "%d", thread_count);
    const char *const variables[][2] = {{"OPENBLAS_NUM_THREADS", count},
                                        {"MKL_NUM_THREADS", count},
                                        {"OMP_NUM_THREADS", count},
                                        {"TILEFLOW_OPTIONS", options}};
    int failures = 0;
    for (int i = 0; i < ARRAY_LENGTH(limiting_variables); i++)
        failures |= unsetenv(limiting_variables[i]);
    for (int i = 0; i < ARRAY_LENGTH(variables); i++)
        failures |= setenv(variables[i][0], variables[i][1], 1);
    /* OpenBLAS 0.3.34's Haswell kernels crash on the blocking that it gives an L2 of 1 MB. */
    static const char *const avx2_variables[][2] = {{"OPENBLAS_CORETYPE", "Haswell"},
                                                    {"OPENBLAS_L2_SIZE", "2048"},
                                                    {"MKL_ENABLE_INSTRUCTIONS", "AVX2"}};
    bool is_limited_to_avx2 = queue->options.isa == TFL_ISA_AVX2 && tfl_isa_best() > TFL_ISA_AVX2;
    for (int i = 0; is_limited_to_avx2 && i < ARRAY_LENGTH(avx2_variables); i++)
        failures |= setenv(avx2_variables[i][0], avx2_variables[i][1], 1);
    return failures ? TFL_FAIL(TFL_NO_MEMORY, "cannot set the environment") : TFL_OK;
}

static tfl_status load_library(struct backend *backend, const char *library, const char *options,
                               struct lapack *lapack)
{
    TFL_TRY(set_backend_environment(backend->workload.queue, backend->thread_count, options));
    if (!library)
        return TFL_OK;
    backend->workload.lapack = lapack;
    return load_lapack(library, backend->workload.type, lapack);
}

/* A problem arrives with a pointer into the table of algorithms, which stays valid after a fork. */
[[noreturn]] static void serve_requests(struct backend *backend, const char *library,
                                        const char *options)
{
    struct lapack lapack = {.is_tileflow = strcmp(backend->name, "tileflow") == 0};
    struct reply reply = {.status = load_library(backend, library, options, &lapack)};
    struct problem problem;
    while (receive_message(backend->socket, &problem, sizeof problem)) {
        if (reply.status == TFL_OK) /* a failure is sticky */
            reply.status = take_sample(&backend->workload, problem, &reply.sample);
        (void)snprintf(reply.error_message, sizeof reply.error_message, "%s", tfl_last_error());
        if (!send_message(backend->socket, &reply, sizeof reply))
            break;
    }
    _exit(0);
}

/* ---- The parent ---- */

/* Returns once the child has stopped or died, and leaves it to be reaped by stop_backend. */
static void suspend_process(const struct backend *backend)
{
    siginfo_t info;
    if (kill(backend->process, SIGSTOP) == 0)
        (void)waitid(P_PID, (id_t)backend->process, &info, WSTOPPED | WEXITED | WNOWAIT);
}

tfl_status spawn_backend(struct backend *backend, const char *library, const char *options)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets) != 0)
        return TFL_FAIL(TFL_IO_ERROR, "cannot connect to a new process: %s", strerror(errno));
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        /* A stopped child would never see its socket close. */
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
            _exit(1);
        (void)close(sockets[0]);
        backend->socket = sockets[1];
        serve_requests(backend, library, options);
    }
    int fork_errno = errno;
    (void)close(sockets[1]);
    if (child < 0) {
        (void)close(sockets[0]);
        return TFL_FAIL(TFL_NO_MEMORY, "cannot start a process: %s", strerror(fork_errno));
    }
    backend->process = child;
    backend->socket = sockets[0];
    suspend_process(backend);
    return TFL_OK;
}

tfl_status sample_backend(struct backend *backend, struct problem problem, struct sample *sample)
{
    problem.block = backend->block;
    if (backend->process == 0)
        return take_sample(&backend->workload, problem, sample);
    struct reply reply;
    if (kill(backend->process, SIGCONT) != 0 ||
        !send_message(backend->socket, &problem, sizeof problem) ||
        !receive_message(backend->socket, &reply, sizeof reply))
        reply = (struct reply){TFL_RUNTIME_ERROR, .error_message = "its process died"};
    suspend_process(backend);
    if (reply.status != TFL_OK)
        return TFL_FAIL(reply.status, "%s, %s at n = %s: %s", backend->name,
                        problem.algorithm->name, format_problem_size(&problem).text,
                        reply.error_message);
    *sample = reply.sample;
    return TFL_OK;
}

void stop_backend(struct backend *backend)
{
    release_workload(&backend->workload);
    if (backend->process == 0)
        return;
    (void)close(backend->socket);
    if (kill(backend->process, SIGKILL) == 0)
        (void)waitpid(backend->process, nullptr, 0);
    backend->process = 0;
}
