/* tileflow batch: prints, saves or submits a batch script. */
#include "runtime/base/atomic_file.h"
#include "runtime/machine/launcher.h"
#include "tools/batch/script.h"
#include "tools/cli/string_list.h"
#include "tools/commands/commands.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>

/* No shell is involved. The program inherits standard error. */
static tfl_status run_submit_command(FILE *output, char *const argv[])
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
    pid_t child = 0;
    int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv, environ), wait_status = 0;
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return TFL_FAIL(TFL_IO_ERROR, "cannot run %s: %s; the script is %s", argv[0],
                        strerror(error), argv[1]);
    if (waitpid(child, &wait_status, 0) < 0 || wait_status != 0)
        return TFL_FAIL(TFL_IO_ERROR, "%s did not accept %s", argv[0], argv[1]);
    return TFL_OK;
}

static tfl_status submit_script(struct session *session, enum batch_scheduler scheduler,
                                const char *path)
{
    char script[PATH_MAX], reply[256] = "", sbatch[] = "sbatch", qsub[] = "qsub";
    TFL_AUTO_FCLOSE FILE *output = realpath(path, script) ? tmpfile() : nullptr;
    if (!output)
        return TFL_FAIL(TFL_IO_ERROR, "cannot submit %s: %s", path, strerror(errno));
    TFL_TRY(run_submit_command(
        output, (char *[]){scheduler == BATCH_PBS ? qsub : sbatch, script, nullptr}));
    if (fseek(output, 0, SEEK_SET) == 0 && fgets(reply, sizeof reply, output))
        reply[strcspn(reply, "\n")] = '\0';
    summary_text(session, "reply", reply);
    return TFL_OK;
}

static void summarize_request(struct session *session, const struct batch_request *request)
{
    summary_integer(session, "nodes", request->node_count);
    summary_integer(session, "ranks_per_node", request->ranks_per_node);
    summary_integer(session, "cores_per_rank", request->cores_per_rank);
    if (request->megabytes_per_node)
        summary_integer(session, "megabytes_per_node", request->megabytes_per_node);
    if (request->estimated_seconds > 0)
        summary_real(session, "estimated_seconds", request->estimated_seconds);
    summary_integer(session, "time_limit_seconds", request->time_limit);
    if (request->shard_count)
        summary_integer(session, "shares", request->shard_count);
    if (request->checkpoint_path[0])
        summary_text(session, "checkpoint", request->checkpoint_path);
}

static bool has_content(const char *path, const char *text)
{
    TFL_AUTO_FCLOSE FILE *file = fopen(path, "re");
    if (!file)
        return false;
    while (*text && fgetc(file) == (unsigned char)*text)
        text++;
    return !*text && fgetc(file) == EOF;
}

/* A script that differs may have been edited by hand, and is not overwritten. */
static void choose_script_path(const char *command, const char *text, char name[NAME_MAX])
{
    (void)snprintf(name, NAME_MAX, "tileflow-%s.sh", command);
    for (int number = 2; access(name, F_OK) == 0 && !has_content(name, text); number++)
        (void)snprintf(name, NAME_MAX, "tileflow-%s-%d.sh", command, number);
}

static tfl_status output_script(struct session *session, enum batch_scheduler scheduler,
                                const char *text)
{
    const char *path = session_option(session, "output");
    bool should_submit = session_option(session, "submit") != nullptr;
    if (!path && !should_submit && session->json) {
        summary_text(session, "text", text);
        return TFL_OK;
    }
    if (!path && !should_submit) {
        print_text("%s", text);
        discard_summary(session);
        return TFL_OK;
    }
    char default_path[NAME_MAX];
    if (!path)
        choose_script_path(session->operands[0], text, default_path);
    path = path ? path : default_path;
    summary_text(session, "script", path);
    TFL_TRY(tfl_save_text(path, text));
    return should_submit ? submit_script(session, scheduler, path) : TFL_OK;
}

static tfl_status run_batch(struct session *session)
{
    if (tfl_launched())
        return TFL_FAIL(TFL_BAD_ARGUMENT, "batch only writes a script: run it without a launcher");
    /* Otherwise the command's -o would be taken for the script's. */
    if (session->operand_count != session->trailing_argument_count)
        return TFL_FAIL(TFL_BAD_ARGUMENT,
                        "put -- before the command, as in: batch --nodes 2 -- %s ...",
                        session->operands[0]);
    if (session->forwarded_options.count > 0)
        return TFL_FAIL(TFL_BAD_ARGUMENT, "--%s belongs to the command, after --",
                        session->forwarded_options.items[0].name);
    enum batch_scheduler scheduler = session_option(session, "pbs") ? BATCH_PBS : BATCH_SLURM;
    struct batch_request request;
    TFL_AUTO_FREE char *text = nullptr;
    TFL_TRY(create_batch_request(session, &request));
    TFL_TRY(generate_batch_script(scheduler, &request, &text));
    summarize_request(session, &request);
    return output_script(session, scheduler, text);
}

static const struct command_option options[] = {
    {"nodes", 0, "N", "the nodes of the job, or the shares of a sweep (default: 1)"},
    {"time", 0, "T", "the time limit, as 90, 1:30:00 or 2-12 (default: from the estimate)"},
    {"submit", 0, nullptr, "save the script, and submit it with sbatch or qsub"},
    {"output", 'o', "SCRIPT", "save the script here (default: print it)"},
    {"pbs", 0, nullptr, "write for PBS instead of Slurm"},
    {"cores-per-node", 0, "N", "the cores to use on each node (default: as many as here)"},
    {"ranks-per-node", 0, "N", "(default: one for each NUMA node here)"},
    {"machine", 0, "NAME|FILE", "the compute nodes, as for simulate (default: host)"},
    {"gflops-per-core", 0, "N", "a core's peak, for the estimate (default: the machine's)"},
    {"partition", 0, "NAME", "the partition or queue"},
    {"account", 0, "NAME", "the account to charge"},
    {0},
};

const struct command batch_command = {
    .name = "batch",
    .usage = "[--nodes N] [--time T] [--submit] -- COMMAND [OPERAND...] [OPTION...]",
    .purpose = "Writes a Slurm or PBS script for a command.",
    .details =
        "Ranks, cores, memory and time follow from the problem. lu, cholesky, solve and inverse\n"
        "save a checkpoint before the time limit, and queue again. A sweep becomes a job array.",
    .min_operands = 1,
    .max_operands = INT_MAX,
    .options = options,
    .forwards_options = true,
    .run = run_batch,
};
