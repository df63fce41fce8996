#include "tools/cli/checkpoints.h"

#include "dist/checkpoint/settings.h"
#include "runtime/graph/queue.h"
#include "tools/cli/termination.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const struct command_option checkpoint_options[] = {
    {"checkpoint", 0, "DIR", "save progress here, and resume from it; SIGUSR1 or SIGTERM stops"},
    {"checkpoint-every", 0, "SECONDS", "the time between saves (default: 900)"},
    {0},
};

/* ---- Signals ---- */

static tfl_queue *_Atomic stoppable_queue;
static _Atomic int early_signal; /* one that came before there was a queue to stop */
static _Atomic bool reads_pipe;

static void request_stop(int number)
{
    tfl_queue *queue = stoppable_queue;
    if (number == SIGTERM && reads_pipe) {
        /* The pipe may never deliver, and there is no work to lose yet. */
        terminate_by_signal(SIGTERM);
    } else if (queue) {
        tfl_checkpoint_ask_stop(queue);
    } else if (early_signal != SIGTERM) {
        early_signal = number;
    }
}

void checkpoints_catch_signals(int argc, char **argv)
{
    static const char option[] = "--checkpoint";
    struct sigaction action = {.sa_handler = request_stop, .sa_flags = SA_RESTART};
    for (int i = 1; i < argc; i++) {
        if (strncmp(argv[i], option, strlen(option)) == 0) {
            sigaction(SIGUSR1, &action, nullptr);
            sigaction(SIGTERM, &action, nullptr);
        }
    }
}

static bool has_pipe_operand(const struct session *session)
{
    struct stat attributes;
    for (int i = 0; i < session->operand_count; i++)
        if (stat(session->operands[i], &attributes) == 0 && !S_ISREG(attributes.st_mode) &&
            !S_ISDIR(attributes.st_mode))
            return true;
    return false;
}

static void direct_signals_to(const struct session *session)
{
    reads_pipe = has_pipe_operand(session);
    stoppable_queue = session->queue;
    if (early_signal)
        request_stop(early_signal);
}

void checkpoints_work_starts(void)
{
    reads_pipe = false;
}

/* ---- Options ---- */

/* The absolute name, with a slash after it. Its last part need not exist. */
static bool resolve_path(const char *path, char resolved[PATH_MAX])
{
    char real[PATH_MAX], for_directory[PATH_MAX], for_name[PATH_MAX];
    if (realpath(path, real))
        return snprintf(resolved, PATH_MAX, "%s/", real) < PATH_MAX;
    (void)snprintf(for_directory, PATH_MAX, "%s", path);
    (void)snprintf(for_name, PATH_MAX, "%s", path);
    return realpath(dirname(for_directory), real) &&
           snprintf(resolved, PATH_MAX, "%s/%s/", real, basename(for_name)) < PATH_MAX;
}

static tfl_status check_directory(const char *directory, const char *output)
{
    char inner[PATH_MAX], outer[PATH_MAX];
    if (!*directory)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "--checkpoint needs a directory name");
    if (!resolve_path(directory, inner))
        return TFL_FAIL(TFL_IO_ERROR, "cannot keep checkpoints in %s: %s", directory,
                        strerror(errno));
    if (output && *output && resolve_path(output, outer) &&
        strncmp(inner, outer, strlen(outer)) == 0)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "--checkpoint %s must lie outside the output, %s",
                        directory, output);
    return TFL_OK;
}

static tfl_status read_interval(const struct session *session, double *seconds)
{
    *seconds = 900;
    return session_seconds(session, "checkpoint-every", seconds);
}

tfl_status checkpoints_check(const struct session *session)
{
    const char *directory = session_option(session, "checkpoint");
    if (!directory)
        return session_option(session, "checkpoint-every")
                   ? TFL_FAIL(TFL_BAD_ARGUMENT, "--checkpoint-every needs --checkpoint DIR")
                   : TFL_OK;
    TFL_TRY(read_interval(session, &(double){0}));
    return check_directory(directory, session_option(session, "output"));
}

/* ---- The run ---- */

/* Names each option of the command line that the checkpoint has replaced. */
static void summarize_overridden(struct session *session, const struct tfl_saved_options *requested)
{
    struct tfl_saved_options adopted = tfl_get_saved_options(&session->queue->options);
    char text[TFL_MESSAGE_SIZE] = "";
    for (int i = 0; i < TFL_SAVED_OPTION_COUNT; i++) {
        const char *name = tfl_saved_option_names[i], *given = session_option(session, name);
        size_t length = strlen(text);
        if (given && strcmp(adopted.values[i], requested->values[i]) != 0)
            (void)snprintf(text + length, sizeof text - length, "%s--%s %s in place of %s",
                           length ? "; " : "", name, adopted.values[i], given);
    }
    if (*text)
        summary_text(session, "adopted", text);
}

tfl_status checkpoints_begin(struct session *session)
{
    const char *directory = session_option(session, "checkpoint");
    if (!directory)
        return TFL_OK;
    double interval;
    TFL_TRY(read_interval(session, &interval));
    direct_signals_to(session);
    struct tfl_saved_options requested = tfl_get_saved_options(&session->queue->options);
    TFL_TRY(tfl_checkpoint_open(session->queue, directory, interval));
    summarize_overridden(session, &requested);
    return TFL_OK;
}

void checkpoints_summarize(struct session *session)
{
    if (!session->queue->checkpoint)
        return;
    /* The answer is there, so writing it is the quickest way to lose nothing. */
    session->queue->is_stoppable = false;
    tfl_checkpoint_report report;
    tfl_checkpoint_get_report(session->queue, &report);
    summary_integer(session, "resumed_step", report.resumed_step);
    summary_integer(session, "checkpoints", report.saves);
    summary_real(session, "checkpoint_seconds", report.save_seconds);
}

tfl_status checkpoints_end(struct session *session, tfl_status status)
{
    stoppable_queue = nullptr;
    /* A run that gave no answer would only impose its options on the next try. */
    tfl_checkpoint_close(session->queue,
                         status == TFL_OK || status == TFL_SINGULAR || status == TFL_CHECK_FAILED);
    return status == TFL_STOPPED
               ? TFL_FAIL(status, "%s; the same command resumes", tfl_last_error())
               : status;
}
