"""tileflow bench across ranks. Arguments: the command, and a BLAS to stand in for OpenBLAS."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

COMMAND, BLAS = (Path(name).resolve() for name in sys.argv[1:3])
ALGORITHMS = ["lu", "solve", "lu-solve", "inverse", "cholesky", "solve-spd", "trsm", "gemm", "lstsq",
              "gemv", "gemv-t", "gemv-both"]


class Bench(unittest.TestCase):
    def rows(self, ranks, algorithms, *options):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "lib").mkdir()
            Path(folder, "lib", "libopenblas.so").symlink_to(BLAS)
            launcher = ["mpirun", "--timeout", "60", "-np", str(ranks)] if ranks > 1 else []
            result = subprocess.run(
                [*launcher, COMMAND, "bench", *algorithms, "-n", "40", "--rounds", "1", "--json",
                 "--peers-dir", folder, *options], capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 0, result.stderr)
        summary = json.loads(result.stdout)
        self.assertEqual(summary["ranks"], ranks)
        self.assertEqual([entry["name"] for entry in summary["algorithms"]], algorithms)
        return [entry["sizes"][0] for entry in summary["algorithms"]]

    def test_products_on_one_process(self):
        for row in self.rows(1, ALGORITHMS[-3:]):
            self.assertGreater(row["peak_gbytes_per_second"], 0)

    def test_share_of_the_fullest_rank(self):
        for row in self.rows(2, ALGORITHMS, "--rows", "0,10,40"):
            self.assertEqual(row["share_bytes"], 30 * 40 * 8)

    def test_peers_at_a_given_block(self):
        for row in self.rows(2, ALGORITHMS, "--peers", "--grid", "2x1", "--dist-block", "7"):
            self.assertEqual((row["block"], row["scalapack"]["block"]), (7, 7))
            self.assertAlmostEqual(row["ratio"], row["scalapack"]["seconds"] / row["seconds"])

    def test_transposed_solves(self):
        for form, grid in ("T", "2x1"), ("C", "1x2"):
            (row,) = self.rows(2, ["lu-solve"], "--peers", "--form", form, "--precision", "z",
                               "--grid", grid, "--dist-block", "3")
            self.assertLess(row["residual"], 1e-14)

    def test_peers_choose_their_blocks(self):
        (row,) = self.rows(2, ["inverse"], "--peers", "--precision", "c")
        self.assertLessEqual({row["block"], row["scalapack"]["block"]}, {32, 64, 128, 256})


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
