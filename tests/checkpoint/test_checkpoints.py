"""Stopping, resuming, and refusing to."""
import os
import signal
from pathlib import Path

import numpy as np
from harness import BAD_INPUT, NO_ANSWER, SYSTEM, file_size_limit, main, random_matrix
from ranks_harness import ranks
from running import MANIFEST, STOPPED, InterruptingTest, count_steps, edit_manifest, manifest

SLOW = "solve random:600 --panel 4"  # many steps, so that a signal comes in time


class Resuming(InterruptingTest):
    def check(self, line, first="", second="", count=1, result="", **stopping):
        Path("x.npy").unlink(missing_ok=True)
        self.finish(f"{line} {first} -o whole.npy", count)
        saved = self.stop(f"{line} {first} -o x.npy", count, **stopping)
        self.assertFalse(Path("x.npy").exists())
        summary = self.finish(f"{line} {second} -o x.npy --checkpoint saved", count)
        self.assertEqual(summary["resumed_step"], count_steps(saved))
        self.assertGreater(saved["step"], 0)
        self.assert_same_bits("whole.npy" + result, "x.npy" + result)
        self.assertFalse(Path("saved").exists())
        return summary

    def test_sizes_and_kernels_are_adopted(self):
        summary = self.check("solve random:500", "--panel 5 --kernels baseline", "--tile 96")
        self.assertEqual(summary["kernels"], "baseline")
        self.assertEqual(summary["adopted"], "--tile auto in place of 96")

    def test_the_mixing_is_adopted(self):
        line = "solve random:1000 --panel 8"
        for first, second, method in [("", "random:1000x20", "mixed-precision lu"),
                                      ("", "--precision d", "mixed-precision lu"),
                                      ("--precision d", "", "lu"), ("random:1000x20", "", "lu")]:
            self.stop(f"{line} {first}")
            self.assertEqual(self.succeed(f"{line} {second} --checkpoint saved")["method"], method)

    def test_a_run_without_an_answer_leaves_no_checkpoint(self):
        np.save("z.npy", 1 - np.eye(20))
        self.refuse(NO_ANSWER, "pivot", "solve z.npy --pivot none --checkpoint saved")
        self.succeed("solve z.npy --pivot partial --checkpoint saved")

    def test_a_signal_while_mpi_starts(self):
        run, ids = self.start(SLOW + " --checkpoint saved", 2)
        # Open MPI's first thread appears early in MPI_Init.
        self.await_condition(run, lambda: len(os.listdir(f"/proc/{ids[0]}/task")) > 1)
        os.kill(ids[0], signal.SIGUSR1)
        self.assertEqual(run.wait(60), STOPPED)

    def test_sigterm_ends_the_wait_for_a_pipe(self):
        os.mkfifo("pipe.csv")
        run, _ = self.start("solve pipe.csv --checkpoint saved")
        self.addCleanup(run.kill)
        self.await_condition(run, Path("saved").exists)
        run.terminate()
        self.assertEqual(run.wait(20), -signal.SIGTERM)

    def test_default_sizes_with_other_workers(self):
        self.check("inverse random:1100", "--workers 1", "--workers 3", sent=signal.SIGTERM)

    def test_rectangle(self):
        self.check("lu random:300x500 --precision z --panel 3", result="/lu.npy")

    def test_across_ranks(self):
        self.check(SLOW + " --grid 2x2 --dist-block 7", count=4)

    def test_signal_after_the_last_step(self):
        summary = self.check("solve random:900 random:900x900 --tile 24 --panel 450",
                             when=lambda: manifest()["step"] == 2)
        self.assertEqual(summary["checkpoints"], 0)

    def test_cholesky(self):
        self.check("cholesky random:900", "--workers 1", "--workers 3 --panel 7")
        self.check("cholesky random:300 --upper --precision c --panel 3", sent=signal.SIGTERM)
        self.check("solve random:400 --spd --panel 4 --grid 2x2 --dist-block 7", count=4)

    def test_inverse_in_each_substitution(self):
        for column, count, layout in [(1, 1, ""), (241, 1, ""), (241, 2, "--grid 2x1")]:
            self.check(f"inverse random:240 --panel 4 {layout}", count=count,
                       when=lambda c=column: manifest().get("inverse", {}).get("column", 0) >= c)

    def test_inverse_with_another_panel_width(self):
        line = "inverse random:240 -o x.npy"
        self.stop(line + " --panel 4",
                  when=lambda: manifest().get("inverse", {}).get("column", 0) > 240)
        edit_manifest(lambda content: content["sizes"]["options"].update(panel="49"))
        summary = self.succeed(line + " --checkpoint saved")
        self.assertGreater(summary["resumed_step"], 120)
        self.succeed("inverse random:240 -o whole.npy")
        np.testing.assert_allclose(np.load("x.npy"), np.load("whole.npy"), atol=1e-9)

    def test_indefinite_matrix_leaves_no_checkpoint(self):
        a = np.eye(100)
        a[70, 71] = a[71, 70] = 2
        np.save("a.npy", a)
        self.refuse(NO_ANSWER, "column 72",
                    "cholesky a.npy --panel 8 --checkpoint saved --checkpoint-every 0")
        self.assertFalse(Path("saved").exists())

    def test_a_stage_that_was_given_up_is_not_repeated(self):
        a = random_matrix((500, 500))
        a[0] = a[1] + 1e-8 * a[0]
        np.save("a.npy", a)
        summary = self.check("solve a.npy --panel 10", "--mixed always",
                             when=lambda: len(manifest()["stages"]) == 2)
        self.assertEqual(summary["checkpoints"], 1)
        self.assertIn("given up", summary["mixed_precision"])

    def test_abandoned_cholesky_stage_is_not_repeated(self):
        a = random_matrix((300, 300))
        a[0] = a[1] + 1e-4 * a[0]
        product = a @ a.T
        np.save("a.npy", (product + product.T) / 2 + 1e-7 * np.eye(300))
        summary = self.check("solve a.npy --spd --panel 5", "--mixed always",
                             when=lambda: len(manifest()["stages"]) == 2)
        self.assertEqual(summary["checkpoints"], 1)

    def test_a_full_disk_spares_the_checkpoint(self):
        step = self.stop(SLOW)["step"]
        self.launch(SLOW + " --checkpoint saved", code=SYSTEM, preexec_fn=file_size_limit(500000))
        self.assertEqual(self.succeed(SLOW + " --checkpoint saved")["resumed_step"], step)


class Refusing(InterruptingTest):
    def test_foreign(self):
        self.stop(SLOW)
        for line, reason in {SLOW + " --seed 2": "another input", "solve random:50": "another size",
                             SLOW + " --precision c": "another precision"}.items():
            self.refuse(BAD_INPUT, reason, line + " --checkpoint saved")
        self.refuse_on(BAD_INPUT, "another layout", ranks(2, SLOW + " --checkpoint saved"))

    def test_another_factorization(self):
        self.assertEqual(self.stop(SLOW + " --spd")["format"], 2)
        self.refuse(BAD_INPUT, "another kind", SLOW + " --precision d --checkpoint saved")

    def test_damaged_inverse(self):
        line = "inverse random:240 --panel 4"
        saved = self.stop(line, when=lambda: "inverse" in manifest())
        data = Path(f"saved/rank-0.{saved['inverse']['slot']}.data")
        data.write_bytes(data.read_bytes()[::-1])
        self.refuse(BAD_INPUT, "checksum", line + " --checkpoint saved")

    def test_another_grid(self):
        self.stop(SLOW + " --grid 1x2", 2)
        self.refuse_on(BAD_INPUT, "another layout", ranks(2, SLOW + " --grid 2x1 --checkpoint saved"))

    def test_damaged(self):
        data = Path(f"saved/rank-0.{self.stop(SLOW)['slot']}.data")
        for path, damage, reason in [
                (data, lambda old: old[:999] + bytes([old[999] ^ 1]) + old[1000:], "checksum"),
                (data, lambda old: old[:-1], "length"),
                (MANIFEST, lambda old: old[:-9], "damaged"),
                (MANIFEST, lambda old: old.replace(b'"step": ', b'"step": 1'), "damaged"),
                (MANIFEST, lambda old: old.replace(b'"format": 1', b'"format": 3'), "version 3")]:
            old = path.read_bytes()
            path.write_bytes(damage(old))
            self.refuse(BAD_INPUT, reason, SLOW + " --checkpoint saved")
            path.write_bytes(old)
        data.unlink()
        self.refuse(BAD_INPUT, "No such file", SLOW + " --checkpoint saved")

    def test_folder_in_use(self):
        run, _ = self.start(SLOW + " --checkpoint saved --checkpoint-every 0")
        self.await_condition(run, MANIFEST.exists)
        run.send_signal(signal.SIGSTOP)
        self.addCleanup(run.kill)
        self.assertIn("another run", self.launch(SLOW + " --checkpoint saved", code=BAD_INPUT).stderr)

    def test_only_its_own_files_are_removed(self):
        np.save("a.npy", random_matrix((20, 20)))
        self.assertEqual(self.succeed("lu a.npy -o factors --checkpoint .")["resumed_step"], 0)
        self.assertEqual(sorted(os.listdir()), ["a.npy", "factors"])
        saved = self.stop(SLOW)
        self.succeed("solve factors --checkpoint saved")
        self.assertEqual(manifest(), saved)

    def test_a_checkpoint_inside_the_output(self):
        self.refuse(BAD_INPUT, "outside the output", "lu random:9 -o G/ --checkpoint ./G")
        Path("G").mkdir()
        self.refuse(BAD_INPUT, "outside the output", "lu random:9 -o G --checkpoint G/ck")
        self.succeed("lu random:9 -o G --checkpoint G2")

    def test_usage(self):
        Path("file").touch()
        self.refuse(BAD_INPUT, "Not a directory", SLOW + " --checkpoint file")
        self.refuse(BAD_INPUT, "needs --checkpoint", SLOW + " --checkpoint-every 5")
        self.refuse(BAD_INPUT, "seconds", SLOW + " --checkpoint saved --checkpoint-every soon")
        self.refuse(BAD_INPUT, "not understood", "qr random:9 --checkpoint saved")


main()
