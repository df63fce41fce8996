"""Help, summaries, refusals and their exit codes."""
import os
from pathlib import Path

import numpy as np
from harness import BAD_INPUT, SYSTEM, CommandTest, file_size_limit, main

COMMANDS = "solve", "inverse", "lu", "trsm", "gemm", "convert", "info", "bench"


class Usage(CommandTest):
    def test_help_and_version(self):
        overview = self.launch("--help").stdout
        for command in COMMANDS:
            self.assertIn(f"\n  {command} ", overview)
            self.assertRegex(self.launch(f"{command} --help").stdout,
                             f"(?s)usage: tileflow {command} .*--workers N")
        self.assertRegex(self.launch("--version").stdout, r"^tileflow \d+\.\d+\.\d+\n$")

    def test_summaries(self):
        for line in ("solve random:8", "inverse random:8", "lu random:8x5", "gemm random:8 random:8",
                     "trsm random:8 random:8 --triangle upper", "convert random:8 x.npy"):
            summary = self.succeed(line)
            self.assertLessEqual({"seconds", "gflops", "workers", "ranks"}, summary.keys())
            self.assertRegex(self.launch(line).stdout, r"(?m)^rows +8$")

    def test_info(self):
        info = self.succeed("info --workers 3 --kernels baseline")
        self.assertEqual((len(info["bindings"]), info["kernels"]), (3, "baseline"))
        self.assertLessEqual({"starpu", "blis", "hwloc"}, info["versions"].keys())
        self.assertIn(info["cores"], range(1, os.cpu_count() + 1))

    def test_bad_usage(self):
        for line, pattern in {
                "": "command is missing",
                "slove": "'slove' is not a command",
                "solve": "too few operands",
                "inverse random:2 random:2": "too many operands",
                "solve random:2 --fast": "--fast",
                "solve random:2 -q": "-q",
                "solve random:2 -o": "-o needs a value",
                "solve random:2 --tile 0": "--tile",
                "solve random:2 --seed x": "--seed",
                "solve random:2 --precision q": "--precision: .* s, d, c, z",
                "solve random:2 --transpose --adjoint": "not both",
                "solve random:2x": "not random:N",
                "solve random:-2": "not random:N",
                "solve absent.mtx": "absent.mtx: No such file",
                "solve random:2x3": "2 x 3, but must be square",
                "solve random:2 random:3x1": "2 x 2 and .* 3 x 1",
                "gemm random:2x3 random:2x3": "as many rows",
                "gemm random:2 random:2 --alpha 1+": "--alpha",
                "gemm random:2 random:2 --alpha 1i --precision d": "c or z",
                "trsm random:2 random:2x3 --side right": "as many columns",
        }.items():
            with self.subTest(line):
                self.refuse(BAD_INPUT, pattern, line)

    def test_nan_and_inf_are_named(self):
        np.save("bad.npy", [[1, 0], [np.nan, 1]])
        np.save("b.npy", [1, np.inf])
        for line in ("solve bad.npy", "inverse bad.npy", "lu bad.npy", "gemm random:2 bad.npy",
                     "trsm bad.npy random:2"):
            self.refuse(BAD_INPUT, "bad.npy has NaN in row 2, column 1", line + " -o x.npy")
        self.refuse(BAD_INPUT, "b.npy has Inf in row 2, column 1", "solve random:2 b.npy")

    def test_no_memory(self):
        self.refuse(SYSTEM, "memory", "solve random:4000000000 -o x.npy")


class Output(CommandTest):
    def test_unusable_output_is_refused_before_the_input_is_read(self):
        os.mkdir("folder.npy")
        self.refuse(BAD_INPUT, "must end in", "solve absent.mtx -o x.xlsx")
        self.refuse(BAD_INPUT, "not a regular file", "solve absent.mtx -o folder.npy")
        self.refuse(SYSTEM, "cannot write no/x.npy", "solve absent.mtx -o no/x.npy")
        self.refuse(SYSTEM, "cannot write no/f", "lu absent.mtx -o no/f")

    def test_full_disk_keeps_the_older_file(self):
        for name in "x.npy", "x.mtx", "x.mtx.gz":
            Path(name).write_text("older")
            for size in 20, 300:  # fails when closing, and while writing
                self.refuse(SYSTEM, f"cannot write {name}: File too large",
                            f"convert random:{size} {name}", preexec_fn=file_size_limit(1000))

    def test_output_may_name_an_input_and_keeps_its_mode_and_links(self):
        np.save("a.npy", [[4.0]])
        os.chmod("a.npy", 0o600)
        os.symlink("a.npy", "link.npy")
        self.succeed("inverse a.npy -o link.npy")
        self.assert_equal(np.load("a.npy"), [[0.25]])
        self.assertEqual(os.stat("a.npy").st_mode & 0o777, 0o600)

    def test_summary_that_cannot_be_written(self):
        with open("summary", "w", encoding="utf-8") as summary:
            result = self.launch("solve random:2", code=SYSTEM, stdout=summary,
                                 preexec_fn=file_size_limit(10))
        self.assertIn("standard output", result.stderr)


if __name__ == "__main__":
    main()
