"""tileflow qr and tileflow lstsq, on one process and on several."""
import re
import subprocess
import sys
import unittest
from decimal import Decimal
from pathlib import Path

import numpy as np
from harness import (BAD_INPUT, DATA, NO_ANSWER, SYSTEM, TILEFLOW, file_size_limit, main,
                     random_matrix, read_market)
from ranks_harness import RanksTest, ranks

# The degree of each polynomial model, and the digits that a fit must get right.
CERTIFIED = {"Filip": (10, 6.5), "Longley": (None, 10), "Norris": (1, 11.5), "Wampler1": (5, 8.5)}
MIXED_QR = "mixed-precision qr"


def read_certified(name, degree):
    """The design matrix, the observations and NIST's estimates."""
    path = DATA / "strd" / f"{name}.dat"
    rows = [line.split() for line in path.read_text().splitlines()[60:] if line.strip()]
    design = [[Decimal(x[0]) ** power for power in range(1, degree + 1)] if degree else x
              for _, *x in rows]
    estimates = re.findall(r"(?m)^ +B\d+ +(\S+)", path.read_text())
    return (np.array([[1, *row] for row in design], float), np.array(rows, float)[:, 0],
            np.array(estimates, float))


class Factors(RanksTest):
    def assert_factors(self, a, inner):
        q, r = np.load("q.npy"), np.load("r.npy")
        self.assert_equal(r, np.triu(r))
        self.assert_close(q @ r, a)
        self.assert_close(q.conj().T @ q, np.eye(inner))

    def test_thin_and_full(self):
        for precision, shape in zip("sdcz", [(30, 11), (11, 30), (1, 1), (40, 25)]):
            np.save("a.npy", a := random_matrix(shape, precision))
            for option, inner in ("", min(shape)), ("--full", shape[0]):
                self.succeed(f"qr a.npy --q q.npy --r r.npy {option}")
                self.assert_factors(a, inner)

    def test_r_alone(self):
        for scale in 1, 1e300, 1e-300:
            np.save("a.npy", random_matrix((50, 9)) * scale)
            self.assertLess(self.succeed("qr a.npy --r r.npy")["residual"], 1e-14)
            self.assert_close(abs(np.load("r.npy")), abs(np.linalg.qr(np.load("a.npy"), "r")))

    def test_extreme_shapes(self):
        for line in ("qr random:100000x3", "qr random:1000000x2 --q q.npy", "qr random:3x100000",
                     "lstsq random:2x4000000 random:2x1"):
            summary = self.succeed(line)
            self.assertLess(summary.get("residual", summary.get("backward_error")), 1e-13)

    def test_extreme_shapes_across_ranks(self):
        for line in "qr random:3x70000", "qr random:70000x3 --q q.npy", "lu random:70000x3":
            summary = self.succeed_on(4, f"{line} --grid 2x2 --dist-block 2")
            self.assertLess(summary["residual"], 1e-13)

    def test_peak_memory_of_thin_shapes(self):
        def measure_peak(line):
            """In a new process, since a child inherits the peak of its parent."""
            script = ("import resource, subprocess, sys;"
                      "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
                      "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
            return 1024 * int(subprocess.check_output(
                [sys.executable, "-c", script, TILEFLOW, *line.split(), "--workers", "2"]))

        m, baseline = 2000000, measure_peak("qr random:500")
        for line, vector_count in (("gemv random:Mx2 random:2x1", 3), ("lu random:Mx2", 2),
                                   ("gemv random:2xM random:Mx1", 3), ("lu random:2xM", 2),
                                   ("gemm random:Mx2 random:2x2", 4), ("qr random:Mx2", 4),
                                   ("lstsq random:Mx2 random:Mx1", 6)):
            peak = measure_peak(line.replace("M", str(m))) - baseline
            self.assertLess(peak, (vector_count + 1) * 8 * m, line)

    def test_empty(self):
        for shape in "0x3", "3x0":
            self.succeed(f"qr random:{shape} --q q.npy --r r.npy --full")
            self.assert_equal(np.load("q.npy"), np.eye(int(shape[0])))

    def test_across_ranks(self):
        np.save("a.npy", a := random_matrix((100, 50), "z"))
        for count, layout in (4, "--grid 2x2 --dist-block 3 --tile 8"), (3, "--rows 0,70,70,100"):
            self.succeed_on(count, f"qr a.npy --q q.npy --r r.npy {layout}")
            self.assert_factors(a, 50)

    def test_both_outputs_or_neither(self):
        Path("q.npy").write_text("older")
        self.refuse(SYSTEM, "cannot write r.npy", "qr random:4x400 --q q.npy --r r.npy",
                    preexec_fn=file_size_limit(2000))
        self.refuse(SYSTEM, "cannot write", "qr random:4 --q q.npy --r missing/r.npy")
        self.refuse(BAD_INPUT, "two matrices", "qr random:4 --q both.npy --r ./both.npy")


class Fits(RanksTest):
    def assert_fit(self, summary, a, b, epsilons=200):
        expected = np.linalg.lstsq(a, b, rcond=None)[0]
        self.assert_close(np.load("x.npy"), expected, epsilons)
        self.assertAlmostEqual(summary["residual_norm"],
                               np.linalg.norm(b - a @ expected, axis=0).max())

    def test_tall_wide_and_transposed(self):
        np.save("a.npy", a := random_matrix((40, 13), "z"))
        for option, matrix in ("", a), ("--transpose", a.T), ("--adjoint", a.conj().T):
            np.save("b.npy", b := random_matrix((len(matrix), 5), "z", seed=1))
            line = f"lstsq a.npy b.npy -o x.npy {option}"
            self.assert_fit(self.succeed(line), matrix, b)
        self.assert_fit(self.succeed_on(4, f"{line} --dist-block 2"), matrix, b)

    def test_mixed_precision_keeps_the_accuracy_and_the_bound(self):
        line = "lstsq a.npy b.npy -o x.npy --mixed always"
        for precision, condition, method in (("d", 10, MIXED_QR), ("z", 300, MIXED_QR),
                                             ("d", 1e7, "qr")):
            u, _, vh = np.linalg.svd(random_matrix((300, 40), precision), full_matrices=False)
            np.save("a.npy", a := u * np.geomspace(1, 1 / condition, 40) @ vh)
            expected = random_matrix((40, 3), precision, seed=1) * [1, 1e-200, 1e200]
            np.save("b.npy", a @ expected)
            for summary in self.succeed(line), self.succeed_on(3, f"{line} --rows even"):
                self.assertEqual(summary["method"], method)
                self.assertEqual("mixed_precision" in summary, method != MIXED_QR)
                errors = abs(np.load("x.npy") - expected).max(axis=0) / abs(expected).max(axis=0)
                self.assertLess(errors.max(), 1e-15 * condition)
                self.assertLess(errors.max(), summary["forward_error_bound"])

    def test_mixed_precision_is_the_default_for_a_large_tall_matrix(self):
        np.save("a.npy", a := random_matrix((2000, 600)))
        np.save("b.npy", b := random_matrix((2000, 2), seed=1))
        for option, method in ("", MIXED_QR), ("--mixed never", "qr"):
            summary = self.succeed(f"lstsq a.npy b.npy -o x.npy {option}")
            self.assertEqual(summary["method"], method)
            self.assert_fit(summary, a, b)

    def test_refusals(self):
        a = random_matrix((10, 3))
        a[:, 2] = a[:, 0]
        np.save("a.npy", a)
        line = "lstsq a.npy random:10x1 -o x.npy"
        self.refuse(NO_ANSWER, "rank deficient: column 3 ", line)
        self.refuse(NO_ANSWER, "rank deficient: column 3 ", f"{line} --mixed always")
        self.refuse_on(NO_ANSWER, "column 3 ", ranks(2, f"{line} --rows even"))
        self.refuse(BAD_INPUT, "as many rows", "lstsq a.npy random:9x1")
        a[4, 1] = np.nan
        np.save("a.npy", a)
        self.refuse(BAD_INPUT, "NaN in row 5, column 2", line)

    def test_a_solution_out_of_range_is_refused(self):
        for scale in 1e-300, 1e300:
            np.save("a.npy", random_matrix((9, 2)) * scale)
            np.save("b.npy", random_matrix((9,), seed=1) / scale)
            self.refuse(NO_ANSWER, "fit", "lstsq a.npy b.npy -o x.npy")

    def test_a_zero_pivot_is_not_called_singular(self):
        np.save("a.npy", [[0.0, 1], [1, 0]])
        self.refuse(NO_ANSWER, "column 1 is zero.*--pivot partial", "solve a.npy --pivot none")

    @unittest.skipUnless(DATA.exists(), "needs the public data")
    def test_certified_regressions(self):
        for name, (degree, needed) in CERTIFIED.items():
            a, b, certified = read_certified(name, degree)
            np.save("a.npy", a)
            np.save("b.npy", b)
            for options in "", "--kernels baseline", "--order tree --tile 4":
                self.succeed(f"lstsq a.npy b.npy -o x.npy {options}")
                digits = -np.log10(max(abs(np.load("x.npy") / certified - 1).max(), 1e-15))
                print(f"{name} {options}: {digits:.1f} digits")
                self.assertGreaterEqual(digits, needed, f"{name} {options}")

    @unittest.skipUnless(DATA.exists(), "needs the public data")
    def test_public_matrices(self):
        for name in "illc1033.mtx.gz", "ash219.mtx", "lp_e226.mtx":
            a = read_market(DATA / "real" / name)
            b = (read_market(DATA / "real" / "illc1033_rhs1.mtx.gz") if "illc" in name
                 else random_matrix((len(a),)))
            np.save("b.npy", b)
            summary = self.succeed("lstsq -o x.npy", DATA / "real" / name, "b.npy")
            self.assert_fit(summary, a, b, epsilons=30 * np.linalg.cond(a))


if __name__ == "__main__":
    main()
