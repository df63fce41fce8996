"""Starts runs that save checkpoints, and interrupts them."""
import json
import os
import signal
import subprocess
import time
import zlib
from pathlib import Path

from harness import TILEFLOW
from ranks_harness import MPIRUN, NOTICE, RanksTest, ranks

STOPPED = 75
MANIFEST = Path("saved/checkpoint.json")


def manifest():
    return json.loads(MANIFEST.read_text()) if MANIFEST.exists() else {"step": 0, "stages": []}


def count_steps(content):
    """The saved steps of the factorization and of its inverse."""
    return content["step"] + content.get("inverse", {}).get("step", 0)


def edit_manifest(edit, path=MANIFEST):
    """Calls `edit` on the manifest's content, and stores the result with a valid checksum."""
    content = json.loads(path.read_text())
    del content["crc32"]
    edit(content)
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    path.write_text(json.dumps({**content, "crc32": zlib.crc32(text.encode())}))


class InterruptingTest(RanksTest):
    def start(self, line, count=1):
        """Returns the process that was started, and the ids of the ranks."""
        Path("ids").unlink(missing_ok=True)
        words = ([*MPIRUN, *ranks(count, line, shell="echo $$ >> ids")]
                 if count > 1 else [TILEFLOW, *line.split()])
        run = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        self.addCleanup(run.communicate)
        self.addCleanup(run.terminate)
        if count == 1:
            return run, [run.pid]
        self.await_condition(run, lambda: Path("ids").exists() and
                             Path("ids").read_text().count("\n") == count)
        return run, [int(word) for word in Path("ids").read_text().split()]

    def await_condition(self, run, condition):
        while not condition():
            if run.poll() is not None:
                self.fail(f"the run ended too soon: {run.stderr.read()}")
            time.sleep(0.001)

    def stop(self, line, count=1, sent=signal.SIGUSR1, when=MANIFEST.exists):
        """Signals one rank alone, and returns the manifest that the run leaves."""
        run, ids = self.start(line + " --checkpoint saved --checkpoint-every 0", count)
        self.await_condition(run, when)
        os.kill(ids[-1], sent)
        self.assertEqual(run.wait(60), STOPPED)
        self.assertRegex(NOTICE.sub("", run.stderr.read()), r"\Atileflow: stopped .*resumes\n\Z")
        return manifest()

    def finish(self, line, count=1):
        return self.succeed_on(count, line) if count > 1 else self.succeed(line)

    def assert_same_bits(self, first, second):
        self.assertTrue(Path(first).read_bytes() == Path(second).read_bytes())
