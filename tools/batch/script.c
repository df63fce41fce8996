/* The user's arguments appear only below the directives, and only through emit_quoted. */
#include "tools/batch/script.h"

#include "dist/checkpoint/manifest.h"
#include "runtime/machine/thread_limit.h"
#include "tools/cli/executable.h"
#include "tools/cli/string_list.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>

struct script {
    FILE *stream;
    const struct batch_request *request;
    bool is_pbs;
};

[[gnu::format(printf, 2, 3)]] static void emit_text(const struct script *script, const char *format,
                                                    ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(script->stream, format, arguments);
    va_end(arguments);
}

static void emit_quoted(const struct script *script, const char *prefix, const char *argument)
{
    bool is_shell_safe = *argument != '\0';
    for (const char *c = argument; *c; c++)
        is_shell_safe = is_shell_safe && (isalnum((unsigned char)*c) || strchr("_-.,/:+=@", *c));
    emit_text(script, "%s%s", prefix, is_shell_safe ? "" : "'");
    for (const char *c = argument; *c; c++)
        emit_text(script, *c == '\'' ? "'\\'%c" : "%c", *c);
    emit_text(script, "%s", is_shell_safe ? "" : "'");
}

/* The prefix "./" keeps a path from being parsed as an option. */
static void emit_path(const struct script *script, const char *variable, const char *path)
{
    emit_text(script, "\n%s=", variable);
    emit_quoted(script, *path == '-' ? "./" : "", path);
}

static void emit_time(const struct script *script, const char *prefix, int64_t seconds)
{
    emit_text(script, "%s%02" PRId64 ":%02" PRId64 ":%02" PRId64 "\n", prefix, seconds / 3600,
              seconds / 60 % 60, seconds % 60);
}

static void emit_slurm_directives(const struct script *script)
{
    const struct batch_request *request = script->request;
    emit_text(script,
              "#SBATCH --job-name=tileflow-%s\n"
              "#SBATCH --nodes=%" PRId64 "\n"
              "#SBATCH --ntasks-per-node=%" PRId64 "\n"
              "#SBATCH --cpus-per-task=%" PRId64 "\n"
              "#SBATCH --threads-per-core=1\n",
              request->argv[0], request->node_count, request->ranks_per_node,
              request->cores_per_rank);
    if (request->megabytes_per_node)
        emit_text(script, "#SBATCH --mem=%" PRId64 "M\n", request->megabytes_per_node);
    emit_time(script, "#SBATCH --time=", request->time_limit);
    if (request->partition)
        emit_text(script, "#SBATCH --partition=%s\n", request->partition);
    if (request->account)
        emit_text(script, "#SBATCH --account=%s\n", request->account);
    if (request->shard_count)
        emit_text(script, "#SBATCH --array=1-%" PRId64 "\n#SBATCH --exclusive\n",
                  request->shard_count);
    if (request->checkpoint_path[0])
        emit_text(script,
                  "#SBATCH --signal=USR1@%" PRId64
                  "\n#SBATCH --requeue\n#SBATCH --open-mode=append\n",
                  request->signal_lead_time);
}

static void emit_pbs_directives(const struct script *script)
{
    const struct batch_request *request = script->request;
    emit_text(script,
              "#PBS -N tileflow-%s\n#PBS -j oe\n#PBS -r y\n#PBS -V\n"
              "#PBS -l select=%" PRId64 ":ncpus=%" PRId64 ":mpiprocs=%" PRId64,
              request->argv[0], request->node_count,
              request->ranks_per_node * request->cores_per_rank, request->ranks_per_node);
    if (request->megabytes_per_node)
        emit_text(script, ":mem=%" PRId64 "mb", request->megabytes_per_node);
    emit_text(script, "\n#PBS -l place=scatter%s\n", request->shard_count ? ":excl" : "");
    emit_time(script, "#PBS -l walltime=", request->time_limit);
    if (request->partition)
        emit_text(script, "#PBS -q %s\n", request->partition);
    if (request->account)
        emit_text(script, "#PBS -A %s\n", request->account);
    if (request->shard_count > 1) /* PBS has no array of one */
        emit_text(script, "#PBS -J 1-%" PRId64 "\n", request->shard_count);
}

/* The added options follow the user's, and so override them; but they must precede a "--". */
static void emit_command(const struct script *script, const char *added_options)
{
    emit_text(script, "\"$tileflow\"");
    const struct batch_request *request = script->request;
    for (int i = 0; i < request->options_end; i++)
        emit_quoted(script, " ", request->argv[i]);
    emit_text(script, "%s", added_options);
    for (int i = request->options_end; i < request->argc; i++)
        emit_quoted(script, " ", request->argv[i]);
    emit_text(script, "\n");
}

static void emit_launch(const struct script *script)
{
    const struct batch_request *request = script->request;
    if (script->is_pbs && request->checkpoint_path[0])
        emit_text(script,
                  "timeout --foreground --preserve-status --signal=USR1 %" PRId64 " \\\n    ",
                  request->time_limit - request->signal_lead_time);
    if (script->is_pbs)
        emit_text(script,
                  "mpirun -np %" PRId64 " --map-by ppr:%" PRId64 ":node:pe=%" PRId64
                  " --bind-to core",
                  request->node_count * request->ranks_per_node, request->ranks_per_node,
                  request->cores_per_rank);
    else
        emit_text(script,
                  "srun --mpi=\"${SLURM_MPI_TYPE:-pmix}\" --cpus-per-task=%" PRId64
                  " --cpu-bind=cores --wait=60",
                  request->cores_per_rank);
    emit_text(script, " \\\n    ");
    emit_command(script, request->adds_checkpoint_option ? " --checkpoint \"$checkpoint\"" : "");
}

static void emit_resumable_run(const struct script *script)
{
    emit_path(script, "checkpoint", script->request->checkpoint_path);
    emit_text(script, "\nsaved() { cat \"$checkpoint/" TFL_MANIFEST_NAME "\" 2>/dev/null; }\n"
                      "before=$(saved)\n\n");
    emit_launch(script);
    emit_text(script,
              "status=$?\n\n"
              "# 75: stopped at a checkpoint. Queue again, unless this run got no further.\n"
              "if [ $status -eq 75 ] && [ \"$(saved)\" != \"$before\" ]; then\n"
              "    %s\n"
              "fi\n"
              "exit $status\n",
              script->is_pbs ? "qsub \"$0\"" : "scontrol requeue \"$SLURM_JOB_ID\"");
}

static void emit_sweep(const struct script *script)
{
    emit_path(script, "table", script->request->table_path);
    emit_text(script, "\nshares=%" PRId64 "\nshare=${%s:-1}\n", script->request->shard_count,
              script->is_pbs ? "PBS_ARRAY_INDEX" : "SLURM_ARRAY_TASK_ID");
    emit_text(script, "parts=$table.shares\n"
                      "part=$parts/$share-of-$shares\n"
                      "merge_into() {\n"
                      "    if [ -e \"$table\" ]; then set -- \"$1\" \"$table\"; fi\n"
                      "    \"$tileflow\" sweep --merge -o \"$@\" \"$parts\"/*.csv\n"
                      "}\n\n"
                      "# A share starts from all that has been measured, and so repeats nothing.\n"
                      "mkdir -p \"$parts\" && rm -f \"$part.done\" && touch \"$part.csv\" || exit\n"
                      "merge_into \"$part.csv\" >/dev/null || exit\n");
    emit_command(script, " --share \"$share/$shares\" -o \"$part.csv\"");
    emit_text(script, "status=$?\n\n"
                      "# The last share to end adds them all to the table.\n"
                      "touch \"$part.done\"\n"
                      "set -- \"$parts\"/*-of-$shares.done\n"
                      "if [ $# -eq $shares ]; then\n"
                      "    merge_into \"$table\" || exit\n"
                      "fi\n"
                      "exit $status\n");
}

static void emit_script(const struct script *script, const char *executable,
                        const char *working_directory)
{
    const struct batch_request *request = script->request;
    emit_text(script, "#!/bin/sh\n");
    if (script->is_pbs)
        emit_pbs_directives(script);
    else
        emit_slurm_directives(script);
    if (request->estimated_seconds > 0)
        emit_time(script, "# Estimated run time: ", (int64_t)request->estimated_seconds);
    emit_quoted(script, "\ncd ", working_directory);
    /* The job inherits the login shell's settings, and PBS adds OMP_NUM_THREADS itself. */
    emit_text(script, " || exit\nunset OMP_THREAD_LIMIT");
    for (const char *const *name = tfl_thread_count_variables; *name; name++)
        emit_text(script, " %s", *name);
    emit_path(script, "tileflow", executable);
    if (request->shard_count) {
        emit_sweep(script);
    } else if (request->checkpoint_path[0]) {
        emit_resumable_run(script);
    } else {
        emit_text(script, "\n\n");
        emit_launch(script);
    }
}

tfl_status generate_batch_script(enum batch_scheduler scheduler,
                                 const struct batch_request *request, char **text)
{
    char executable[PATH_MAX], working_directory[PATH_MAX];
    TFL_TRY(get_executable_path(executable));
    if (!getcwd(working_directory, sizeof working_directory))
        return TFL_FAIL(TFL_IO_ERROR, "cannot get the working directory: %s", strerror(errno));
    size_t size = 0;
    struct script script = {open_memstream(text, &size), request, scheduler == BATCH_PBS};
    require_allocation(script.stream);
    emit_script(&script, executable, working_directory);
    require_allocation(!ferror(script.stream) && fclose(script.stream) == 0);
    return TFL_OK;
}
