#include "tools/bench/backend_set.h"

#include "dist/comm/collective.h"
#include "dist/matrix.h"
#include "runtime/graph/queue.h"
#include "tools/cli/executable.h"
#include "tools/cli/string_list.h"

const struct peer peers[PEER_COUNT] = {
    {"openblas", "libopenblas.so"}, {"mkl", "libmkl_full.so"}, {"scalapack", nullptr}};

static bool find_peer_library(const char *directory, const struct peer *peer, char path[PATH_MAX])
{
    return snprintf(path, PATH_MAX, "%s/lib/%s", directory, peer->file) < PATH_MAX &&
           access(path, R_OK) == 0;
}

static const char *get_nonempty_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : nullptr;
}

/* tools/install-peers makes the same choice. */
static void get_peers_directory(const struct session *session, char directory[PATH_MAX])
{
    const char *explicit_directory = session_option(session, "peers-dir");
    explicit_directory =
        explicit_directory ? explicit_directory : get_nonempty_variable("TILEFLOW_PEERS");
    const char *cache = get_nonempty_variable("XDG_CACHE_HOME");
    const char *home = get_nonempty_variable("HOME");
    if (explicit_directory)
        (void)snprintf(directory, PATH_MAX, "%s", explicit_directory);
    else if (cache)
        (void)snprintf(directory, PATH_MAX, "%s/tileflow/peers", cache);
    else
        (void)snprintf(directory, PATH_MAX, "%s/.cache/tileflow/peers", home ? home : "");
}

/* Returns the library options of the command line, escaped for TILEFLOW_OPTIONS. The caller frees
 * it. */
static char *format_library_options(const struct session *session)
{
    char *line = nullptr;
    size_t length = 0;
    FILE *stream = open_memstream(&line, &length);
    require_allocation(stream);
    (void)fputs("--take all", stream);
    for (const struct tfl_option *option = tfl_option_table; option->name; option++) {
        const char *value = session_option(session, option->name);
        if (!value || strcmp(option->name, "trace") == 0) /* the session writes the trace */
            continue;
        (void)fprintf(stream, " --%s ", option->name);
        for (; *value; value++)
            (void)fprintf(stream, "%s%c", strchr(" \t\n'\"\\", *value) ? "\\" : "", *value);
    }
    require_allocation(fclose(stream) == 0);
    return line;
}

static struct backend *add_backend(struct backend_set *backend_set, const struct session *session,
                                   const char *name, int thread_count)
{
    struct backend *backend = &backend_set->backends[backend_set->count++];
    *backend = (struct backend){
        .name = name, .thread_count = thread_count, .workload = create_workload(session)};
    return backend;
}

static tfl_status spawn_tileflow(struct backend *backend, const struct session *session)
{
    if (session_option(session, "api"))
        return spawn_backend(backend, nullptr, "");
    char path[PATH_MAX];
    TFL_TRY(find_bundled_file("compat", TFL_LIBDIR, "libtileflow_lapack.so", path));
    TFL_AUTO_FREE char *options = format_library_options(session);
    return spawn_backend(backend, path, options);
}

static tfl_status spawn_peers(struct backend_set *backend_set, const struct session *session,
                              int workers)
{
    char directory[PATH_MAX];
    get_peers_directory(session, directory);
    const char *missing_file = nullptr;
    for (const struct peer *peer = peers; peer < peers + PEER_SCALAPACK; peer++) {
        char path[PATH_MAX];
        if (!find_peer_library(directory, peer, path)) {
            missing_file = peer->file;
            continue;
        }
        TFL_TRY(spawn_backend(add_backend(backend_set, session, peer->name, workers), path, ""));
        if (workers > 1)
            TFL_TRY(spawn_backend(add_backend(backend_set, session, peer->name, 1), path, ""));
    }
    if (backend_set->count == 1)
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "no peer is in %s/lib: run tools/install-peers, or give --peers-dir",
                        directory);
    if (missing_file)
        print_error("%s is not in %s/lib, and is skipped", missing_file, directory);
    return TFL_OK;
}

/* A process holds one BLAS for ScaLAPACK: the one that --peer-blas names, or else MKL if it is
 * installed. */
static tfl_status find_peer_blas(const struct session *session, char path[PATH_MAX])
{
    char directory[PATH_MAX];
    get_peers_directory(session, directory);
    const char *name = session_option(session, "peer-blas");
    for (int i = PEER_MKL; i >= PEER_OPENBLAS; i--)
        if ((!name || strcmp(name, peers[i].name) == 0) &&
            find_peer_library(directory, &peers[i], path))
            return TFL_OK;
    return TFL_FAIL(TFL_BAD_ARGUMENT,
                    "%s is not in %s/lib: run tools/install-peers, or give --peers-dir",
                    name ? name : "openblas or mkl", directory);
}

static tfl_status load_scalapacks(struct backend_set *backend_set, const struct session *session)
{
    char blas_path[PATH_MAX], tileflow_path[PATH_MAX];
    TFL_TRY(find_peer_blas(session, blas_path));
    TFL_AUTO_FREE char *options = format_library_options(session);
    TFL_TRY(set_backend_environment(session->queue, 1, options));
    TFL_TRY(find_bundled_file("compat", TFL_LIBDIR, "libtileflow_scalapack.so", tileflow_path));
    return load_scalapack(blas_path, tileflow_path, session->precision,
                          &backend_set->peer_scalapack, &backend_set->tileflow_scalapack);
}

/* A rank cannot fork, so both libraries run in this process, on the grid of the options. */
static tfl_status add_scalapack_backends(struct backend_set *backend_set,
                                         const struct session *session)
{
    const tfl_queue *queue = session->queue;
    if (queue->options.by_rows)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "ScaLAPACK has no --rows: give --peers a --grid Px1");
    tfl_matrix *probe = nullptr;
    TFL_TRY(tfl_allreduce_status(queue->grid, load_scalapacks(backend_set, session)));
    TFL_TRY(tfl_matrix_create(session->queue, TFL_D, 1, 1, &probe));
    struct tfl_array axes = tfl_matrix_array(probe);
    tfl_matrix_free(probe);
    create_blacs_grid(&backend_set->peer_scalapack, &backend_set->tileflow_scalapack,
                      axes.rows.proc_count, axes.cols.proc_count);
    if (!session_option(session, "api"))
        backend_set->backends[0].workload.scalapack = &backend_set->tileflow_scalapack;
    add_backend(backend_set, session, peers[PEER_SCALAPACK].name, 1)->workload.scalapack =
        &backend_set->peer_scalapack;
    return TFL_OK;
}

tfl_status start_backends(struct backend_set *backend_set, const struct session *session,
                          int workers)
{
    struct backend *tileflow = add_backend(backend_set, session, "tileflow", workers);
    if (!session_option(session, "peers"))
        return TFL_OK;
    if (session->queue->grid)
        return add_scalapack_backends(backend_set, session);
    TFL_TRY(spawn_tileflow(tileflow, session));
    return spawn_peers(backend_set, session, workers);
}

void stop_backends(struct backend_set *backend_set)
{
    while (backend_set->count > 0)
        stop_backend(&backend_set->backends[--backend_set->count]);
}
