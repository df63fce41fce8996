"""SIGKILL at seeded random moments. The argument is the number of kills."""
import os
import random
import signal
import sys
import time
from pathlib import Path

from harness import main
from running import MANIFEST, InterruptingTest, count_steps, manifest

KILLS = int(sys.argv.pop(1))
# The command, its ranks, and the steps after which it may be killed. An inverse's follow LU's 30.
CASES = [("solve random:720 --panel 24", 1, range(15)),
         ("inverse random:480 --panel 16 --precision z", 1, range(25, 75)),
         ("cholesky random:720 --panel 24 --grid 1x2 --dist-block 5", 2, range(15)),
         ("inverse random:480 --panel 16 --grid 2x1 --dist-block 5", 2, range(31, 70)),
         ("solve random:720 --panel 24 --spd", 1, range(15)),
         ("solve random:720 --panel 24 --grid 2x1 --dist-block 5", 2, range(15))]


def in_a_save():
    """Whether data has been written since the manifest was."""
    times = [path.stat().st_mtime_ns for path in Path("saved").glob("*.data")]
    return bool(times) and (not MANIFEST.exists() or max(times) > MANIFEST.stat().st_mtime_ns)


class Kills(InterruptingTest):
    def kill(self, line, count, step, delay, aimed):
        run, ids = self.start(line + " --checkpoint-every 0", count)
        self.await_condition(
            run, lambda: count_steps(manifest()) >= step and (not aimed or in_a_save()))
        time.sleep(0 if aimed else delay)
        os.kill(ids[step % count], signal.SIGKILL)
        self.assertIn(run.wait(60), (-signal.SIGKILL, 128 + signal.SIGKILL))

    def test_every_kill_resumes_to_the_same_bits(self):
        chance = random.Random(8)
        for index, (line, count, _) in enumerate(CASES[:KILLS]):
            self.finish(f"{line} -o whole{index}.npy", count)
        during_saves = 0
        for kill in range(KILLS):
            index = kill % len(CASES)
            line, count, steps = CASES[index]
            line += " -o x.npy --checkpoint saved"
            self.kill(line, count, chance.choice(steps), chance.uniform(0, 0.01),
                      (kill + kill // len(CASES)) % 2)
            during_saves += in_a_save()
            step = count_steps(manifest())
            self.assertEqual(self.finish(line, count)["resumed_step"], step)
            self.assert_same_bits(f"whole{index}.npy", "x.npy")
            self.assertFalse(Path("saved").exists())
        print(f"{KILLS} kills, {during_saves} of them in the middle of a save")
        self.assertGreaterEqual(during_saves, KILLS // 10)


main()
