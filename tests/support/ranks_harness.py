"""Runs the command under mpirun, whose path Meson gives in MPIRUN."""
import json
import os
import re
import shlex
import subprocess

from harness import TILEFLOW, CommandTest, snapshot

MPIRUN = [os.environ["MPIRUN"]]
IS_MPICH = MPIRUN[0].endswith(".mpich")
# Without this setting, Open MPI's mpirun lingers for a second or two after a failure.
MPIRUN += [] if IS_MPICH else ["--mca", "odls_base_sigkill_timeout", "0"]
RANK = "$PMI_RANK" if IS_MPICH else "$OMPI_COMM_WORLD_RANK"
# With epoll, the libevent in mpirun sometimes warns of closed descriptors as a failed job ends.
os.environ["EVENT_NOEPOLL"] = "1"
# Open MPI 5 has no way to leave out its own notices of a failure.
os.environ["OMPI_MCA_orte_execute_quiet"] = "1"
NOTICE = re.compile(r"^-{70,}\n.*?^-{70,}\n\0?|^\[[^\n]*\] PMIX ERROR: [^\n]*\n", re.M | re.S)


def ranks(count, line, launcher="", shell=None):
    """mpirun's words for some ranks. `shell` is a command that each runs first."""
    prefix = ["sh", "-c", shell + '; exec "$@"', "sh"] if shell else []
    return [*launcher.split(), "-np", str(count), *prefix, TILEFLOW, *line.split()]


def as_one_program(words):
    """Open MPI 5.0.7's mpirun crashes if a part of `A : B` fails, so a shell chooses by rank."""
    if ":" not in words:
        return words
    start = words.index("-np")
    lines = []
    for part in shlex.join(words[start:]).split(" : "):
        _, count, line = part.split(" ", 2)
        lines += [line] * int(count)
    cases = "".join(f"{rank}) exec {line};; " for rank, line in enumerate(lines))
    return [*words[:start], "-np", str(len(lines)),
            "sh", "-c", f"case {RANK} in {cases}esac"]


class RanksTest(CommandTest):
    def mpirun(self, words, code=0, **options):
        result = subprocess.run(
            [*MPIRUN, *as_one_program(words)],
            capture_output=True, errors="replace", timeout=60, check=False, **options)
        self.assertEqual(result.returncode, code, f"{words}: {result.stderr}")
        result.stderr = NOTICE.sub("", result.stderr)
        return result

    def succeed_on(self, count, line, launcher="", **options):
        """Returns the summary, which one rank alone may print."""
        result = self.mpirun(ranks(count, line + " --json", launcher), **options)
        self.assertEqual(result.stderr, "")
        return json.loads(result.stdout)

    def refuse_on(self, code, pattern, words):
        """Expects one line of explanation, and no change to any file."""
        before = snapshot()
        result = self.mpirun(words, code)
        self.assertRegex(result.stderr, r"\Atileflow: .*\n\Z")
        self.assertRegex(result.stderr, pattern)
        self.assertEqual(result.stdout, "")
        self.assertEqual(snapshot(), before)
