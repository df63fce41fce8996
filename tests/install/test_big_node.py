"""Many workers on a synthetic topology, or the notice of a build that cannot have them."""
import os
import unittest
from pathlib import Path

import numpy as np
import scipy.linalg

from harness import BAD_INPUT, CommandTest, random_matrix

REMEDY = r"StarPU stops at \d+ workers.*tools/build-starpu"


def node(cores):
    return os.environ | {"HWLOC_SYNTHETIC": f"package:2 numa:1 l3:2 l2:{cores // 4} core:1 pu:1"}


class WorkerLimit(CommandTest):
    def setUp(self):
        super().setUp()
        self.limit = self.succeed("info")["worker_limit"]

    def test_a_capped_build_gives_the_remedy(self):
        for line in "info", "solve random:200":
            self.assertRegex(self.succeed(line, env=node(self.limit + 4))["notice"], REMEDY)
        self.refuse(BAD_INPUT, REMEDY, f"solve random:200 --workers {self.limit + 1}")

    def test_no_notice_without_cause(self):
        self.assertNotIn("notice", self.succeed("info", env=node(4)))
        self.assertNotIn("notice", self.succeed("info --workers 2", env=node(self.limit + 4)))


class ManyWorkers(CommandTest):
    def check_workers(self, workers):
        a, tall, b = (random_matrix((600, cols), seed=cols) for cols in (600, 200, 40))
        for name, matrix in {"a": a, "tall": tall, "b": b}.items():
            np.save(name, matrix)
        solution = np.linalg.solve(a, b)
        for line, expected in {"solve a.npy b.npy": solution,
                               "solve a.npy b.npy --sched lws": solution,
                               "solve a.npy b.npy --cache-mode L1P,L2P": solution,
                               "inverse a.npy": np.linalg.inv(a),
                               "gemm a.npy tall.npy": a @ tall,
                               "lstsq tall.npy b.npy": np.linalg.lstsq(tall, b, rcond=None)[0]}.items():
            with self.subTest(line):
                line += " --tile 48 --panel 48"
                summary = self.succeed(line + " -o many.npy", env=node(workers))
                self.assertEqual(summary["workers"], workers)
                np.testing.assert_allclose(np.load("many.npy"), expected, rtol=0, atol=1e-8)
                self.succeed(line + " -o one.npy --workers 1", env=node(workers))
                self.assertTrue(Path("many.npy").read_bytes() == Path("one.npy").read_bytes())

    def factor_matrices(self, options, workers):
        """Returns LU's factors, its pivots, and Cholesky's upper factor."""
        self.succeed(f"lu a.npy -o lu {options}", env=node(workers))
        self.succeed(f"cholesky definite.npy --upper -o u.npy {options}", env=node(workers))
        return [np.load(path) for path in ("lu/lu.npy", "lu/pivots.npy", "u.npy")]

    def test_factorizations_with_split_critical_tasks(self):
        a = random_matrix((1700, 1700))
        definite = a + a.T + 200 * np.eye(1700)
        np.save("a", a)
        np.save("definite", definite)
        expected = [*scipy.linalg.lu_factor(a), scipy.linalg.cholesky(definite)]
        fixed_sizes = "--tile 96 --panel 320"
        serial = self.factor_matrices(f"{fixed_sizes} --workers 1", 16)
        for workers, options in (16, ""), (64, "--panel 320"), (64, fixed_sizes), (128, ""):
            with self.subTest(workers=workers, options=options):
                if workers > self.succeed("info")["worker_limit"]:
                    continue
                factors = self.factor_matrices(options, workers)
                for actual, reference, serial_result in zip(factors, expected, serial, strict=True):
                    np.testing.assert_allclose(actual.ravel(), reference.ravel(), rtol=0, atol=1e-8)
                    if options == fixed_sizes:
                        self.assert_equal(actual, serial_result)

    def test_hierarchical_qr(self):
        """Square: several domains for each panel. Tall: a task for each domain. Wide: Q too."""
        for shape in (1000, 900), (20000, 150), (150, 20000):
            np.save("a", a := random_matrix(shape))
            np.save("b", b := random_matrix((shape[0], 2), seed=1))
            expected = np.linalg.lstsq(a, b, rcond=None)[0]
            line = "lstsq a.npy b.npy -o x.npy"
            self.succeed(f"{line} --tile 128 --panel 48 --workers 1")
            serial = np.load("x.npy")
            for workers in 16, 64, 128:
                if workers > self.succeed("info")["worker_limit"]:
                    continue
                with self.subTest(shape=shape, workers=workers):
                    self.succeed(line, env=node(workers))
                    np.testing.assert_allclose(np.load("x.npy"), expected, rtol=0, atol=1e-11)
                    self.succeed(f"{line} --tile 128 --panel 48", env=node(workers))
                    self.assert_equal(np.load("x.npy"), serial)

    def test_16_workers(self):
        self.check_workers(16)

    def test_64_workers(self):
        self.check_workers(64)


if __name__ == "__main__":
    unittest.main()
