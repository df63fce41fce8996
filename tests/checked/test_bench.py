"""tileflow bench. Arguments: the command, libtileflow_lapack.so and a peer that does nothing."""

import itertools
import json
import math
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COMMAND, WORKING_PEER, LAZY_PEER = (Path(name).resolve() for name in sys.argv[1:4])
ALGORITHMS = ["lu", "solve", "lu-solve", "inverse", "cholesky", "solve-spd", "trsm", "gemm", "lstsq"]


class Bench(unittest.TestCase):
    def bench(self, *arguments, peer=None, code=0):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "lib").mkdir()
            if peer:
                Path(folder, "lib", "libopenblas.so").symlink_to(peer)
            result = subprocess.run(
                [COMMAND, "bench", "--rounds", "1", "--peers-dir", folder, *arguments],
                capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, code, result.stderr)
        return result

    def test_every_algorithm_in_every_precision(self):
        for precision, size in zip("sdcz", [4, 8, 8, 16]):
            result = self.bench(*ALGORITHMS, "-n", "37", "--precision", precision, "--json")
            summary = json.loads(result.stdout)
            self.assertLessEqual({"seconds", "gflops", "workers", "ranks"}, set(summary))
            self.assertEqual([entry["name"] for entry in summary["algorithms"]], ALGORITHMS)
            for entry in summary["algorithms"]:
                (row,) = entry["sizes"]
                self.assertEqual(row["matrix_bytes"], 37 * 37 * size)
                self.assertGreater(row["percent_of_peak"], 0)
                self.assertLess(row["residual"], 1e-5)

    def test_peers(self):
        result = self.bench(*ALGORITHMS, "-n", "1,33", "--peers", "--json", peer=WORKING_PEER)
        self.assertIn("libmkl_full.so", result.stderr)
        for entry in json.loads(result.stdout)["algorithms"]:
            ratios = [row["openblas"]["seconds"] / row["seconds"] for row in entry["sizes"]]
            self.assertAlmostEqual(entry["minimum_ratio"], min(ratios))
            self.assertAlmostEqual(entry["geometric_mean_ratio"], math.sqrt(math.prod(ratios)))

    def test_checked_solves(self):
        for precision in "dz":
            for arguments in (["checked", "checked-dsgesv", "checked-fallback", "--peers"],
                              ["checked-unmixed", "checked-lstsq"]):
                result = self.bench(*arguments, "-n", "40", "--precision", precision, "--json",
                                    "--mixed", "always", peer=WORKING_PEER)
                for entry in json.loads(result.stdout)["algorithms"]:
                    self.assertLess(entry["sizes"][0]["residual"], 1e-14)

    def test_rectangles(self):
        for arguments in ["qr", "qr-hessenberg"], ["lu", "lstsq", "gemm", "--peers"]:
            result = self.bench(*arguments, "-n", "50x7,7x50", "--json", peer=WORKING_PEER)
            for entry in json.loads(result.stdout)["algorithms"]:
                self.assertEqual([(row["m"], row["n"]) for row in entry["sizes"]],
                                 [(50, 7), (7, 50)])

    def test_every_form_in_an_uneven_shape(self):
        forms = {"trsm": ["LR", "LU", "NTC", "NU"], "gemm": ["NTC", "NTC"], "lu-solve": ["NTC"],
                 "solve-spd": ["LU"], "lstsq": ["NC"]}
        for algorithm, letters in forms.items():
            m = 13 if algorithm in ("gemm", "lstsq") else 9
            for number, form in enumerate(map("".join, itertools.product(*letters))):
                result = self.bench(algorithm, "-n", f"{m}x9x4", "--form", form, "--ld", "15", "--json",
                                    "--precision", "zs"[number % 2], "--peers", "--workers", "1",
                                    *["--api"] * (number % 3 == 0), peer=WORKING_PEER)
                (row,) = json.loads(result.stdout)["algorithms"][0]["sizes"]
                self.assertEqual((row["m"], row["n"], row["k"], row["form"]), (m, 9, 4, form))

    def test_table(self):
        result = self.bench("lu", "-n", "20", "--peers", "--tile", "8", peer=WORKING_PEER)
        self.assertRegex(result.stdout, r"(?s)FMA peak.*\n +20 .*geometric mean")

    def test_a_wrong_result_is_not_reported(self):
        for algorithm in ALGORITHMS:
            result = self.bench(algorithm, "-n", "20", "--peers", "--json", peer=LAZY_PEER, code=1)
            self.assertIn(f"openblas, {algorithm} at n = 20", result.stderr)
            self.assertEqual(result.stdout, "")

    def test_bad_usage(self):
        for arguments, cause in [(["svd"], "choose from: lu"), (["lu", "-n", "5,"], "-n takes"),
                                 (["lu", "-n", "0"], "-n takes"), (["qr", "-n", "5x"], "-n takes"),
                                 (["inverse", "-n", "5x4"], "only square"),
                                 (["lu", "-n", "5x4x3"], "no third size"),
                                 (["gemm", "-n", "5x4x3x2"], "-n takes"),
                                 (["trsm", "--form", "LX"], "letter 2 of trsm is one of LU"),
                                 (["trsm", "--form", "LL"], "takes 4 letters"),
                                 (["lu", "--peers"], "install-peers")]:
            self.assertIn(cause, self.bench(*arguments, code=2).stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
