"""Who runs a call under the preloaded libraries, as --stats reports it. No test is timed.

The environment names the libraries, the plug-ins and the mock host: see meson.build.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import defaultdict
from pathlib import Path

SCENARIOS = Path(__file__).with_name("scenarios.py")
LAPACK, SCALAPACK, CALLER_LP64, CALLER_ILP64, THREADED_HOST = (
    os.environ[name] for name in ("LIBTILEFLOW_LAPACK", "LIBTILEFLOW_SCALAPACK", "CALLER_LP64",
                                  "CALLER_ILP64", "THREADED_HOST"))
STATS = re.compile(r"tileflow: (\w+): (\d+) taken, (\d+) forwarded")


class Run:
    """Runs a function of scenarios.py on the reference BLAS and LAPACK. `counts` maps a symbol to
    its taken and forwarded calls, summed over the ranks."""

    def __init__(self, library, *scenario, options="", launcher=()):
        command = [*launcher, "env", f"LD_PRELOAD={library}", f"TILEFLOW_OPTIONS=--stats {options}",
                   f"LD_LIBRARY_PATH={os.environ['REFERENCE_PATH']}", sys.executable, SCENARIOS,
                   *scenario]
        result = subprocess.run(command, text=True, capture_output=True, timeout=100, check=False)
        assert result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"
        self.stdout, self.stderr = result.stdout, result.stderr
        self.counts = defaultdict(lambda: (0, 0))
        for symbol, taken, forwarded in STATS.findall(result.stderr):
            previous = self.counts[symbol]
            self.counts[symbol] = previous[0] + int(taken), previous[1] + int(forwarded)


def run_on_two_ranks(*scenario, library=SCALAPACK, options=""):
    return Run(library, *scenario, options=options,
               launcher=["mpirun", "--timeout", "90", "-np", "2"])


class Lapack(unittest.TestCase):
    def test_libraries_depend_only_on_libc(self):
        for library in LAPACK, SCALAPACK:
            listing = subprocess.check_output(["readelf", "-d", library], text=True)
            self.assertEqual(re.findall(r"NEEDED.*\[lib(\w+)", listing), ["c"])

    def test_rule_with_a_threaded_host(self):
        runners = Run(LAPACK, "call_threaded_host", THREADED_HOST).stdout.split()
        situations = ["large", "small", "narrow", "internal", "internal and serial", "in OpenMP"]
        self.assertEqual(dict(zip(situations, runners, strict=True)),
                         {"large": "tileflow", "small": "host", "narrow": "host",
                          "internal": "host", "internal and serial": "tileflow",
                          "in OpenMP": "host"})

    def test_overlapping_calls_are_forwarded(self):
        Run(LAPACK, "call_from_two_threads", THREADED_HOST)

    def test_openblas_spins_briefly_unless_the_user_says_otherwise(self):
        self.assertEqual(Run(LAPACK, "print_openblas_timeouts").stdout.split(), ["21", "26"])

    def test_take_and_leave_override_the_rule(self):
        for options, expected in {"--take all": "tileflow",
                                  "--leave=all": "host",
                                  "--leave all --workers 1 --take 'pdgemm,trsm'": "tileflow",
                                  "--take trsm --leave dtrsm": "host"}.items():
            with self.subTest(options):
                run = Run(LAPACK, "call_threaded_host", THREADED_HOST, options=options)
                self.assertEqual(set(run.stdout.split()), {expected})
                self.assertNotIn("ignoring", run.stderr)

    def test_unknown_routine_is_reported_once(self):
        run = Run(LAPACK, "call_plugins", CALLER_LP64, options="--leave dgesvv,gemm")
        self.assertEqual(run.stderr.count("--leave: ignoring 'dgesvv'"), 1)
        self.assertEqual((run.counts["dgesv"], run.counts["cblas_dgemm"]), ((2, 0), (0, 2)))

    def test_numpy_products_reach_cblas(self):
        counts = Run(LAPACK, "multiply_with_numpy").counts
        self.assertEqual([counts[f"cblas_{letter}gemm"] for letter in "sdcz"], [(2, 0)] * 4)

    def test_each_plugin_gets_its_own_local_host(self):
        run = Run(LAPACK, "call_plugins", CALLER_ILP64, CALLER_LP64, options="--take all")
        self.assertEqual((run.counts["dgesv"], run.counts["cblas_dgemm"]), ((2, 2), (2, 2)))
        self.assertIn("dgesv is not taken: the host library has 64-bit integers", run.stderr)

    def test_plugin_at_the_address_of_an_unloaded_one(self):
        run = Run(LAPACK, "reload_plugins", *[CALLER_LP64, CALLER_ILP64] * 3, options="--take all")
        self.assertEqual(run.counts["dgesv"], (3, 3))

    def test_foreign_mpi(self):
        self.assertEqual(Run(LAPACK, "solve_beside_mpich").counts["dgesv"], (1, 0))

    def test_program_that_also_uses_libtileflow(self):
        run = Run(LAPACK, "solve_beside_libtileflow", os.environ["LIBTILEFLOW"])
        self.assertEqual(run.counts["dpotrf"], (1, 0))

    def test_missing_module_is_forwarded(self):
        with tempfile.TemporaryDirectory() as directory:
            run = Run(shutil.copy(LAPACK, directory), "call_plugins", CALLER_LP64)
        self.assertEqual(run.counts["dgesv"], (0, 2))
        self.assertRegex(run.stderr, "dgesv is not taken: .*libtileflow_lapack_module")

    def test_no_memory_is_forwarded(self):
        run = Run(LAPACK, "invert_without_memory", options="--leave all --take getri")
        self.assertEqual(run.counts["dgetri"], (1, 1))

    def test_least_squares_never_aborts_for_lack_of_memory(self):
        Run(LAPACK, "fit_in_small_address_spaces", THREADED_HOST, options="--workers 4")

    def test_workspace_query_rounds_up(self):
        counts = Run(LAPACK, "query_single_precision_workspace").counts
        self.assertEqual((counts["sgetri"], counts["cgels"]), ((1, 0), (1, 0)))


class Scalapack(unittest.TestCase):
    def test_local_scalapack_gets_only_the_small_system(self):
        run = run_on_two_ranks("solve_small_and_large_systems", "libscalapack-openmpi.so",
                               library=f"{SCALAPACK}:{LAPACK}")
        self.assertEqual(run.counts["pdgesv"], (2, 2))

    def test_inner_pblas_calls_are_forwarded(self):
        counts = run_on_two_ranks("diagonalize_on_grid").counts
        for symbol in "pdgemv", "pdgemm":
            taken, forwarded = counts[symbol]
            self.assertTrue(taken == 0 and forwarded > 0, f"{symbol}: {counts[symbol]}")

    def test_scalapack_of_another_mpi(self):
        run = Run(SCALAPACK, "solve_small_and_large_systems", "libscalapack-mpich.so.2.2",
                  options="--take all")
        self.assertEqual(run.counts["pdgesv"], (0, 2))
        self.assertIn("pdgesv is not taken: the host's ScaLAPACK uses another MPI", run.stderr)

    def test_different_arguments_give_the_info_of_scalapack(self):
        def get_infos(run):
            return sorted(re.findall(r"INFO on rank.*", run.stdout))

        expected = get_infos(run_on_two_ranks("pass_different_arguments", library=""))
        self.assertRegex(" ".join(expected), r"^(INFO on rank \d: \[(-\d+(, )?){9}\] ?){2}$")
        for options in "", "--take all":
            with self.subTest(options):
                run = run_on_two_ranks("pass_different_arguments", options=options)
                self.assertEqual(get_infos(run), expected)
                self.assertEqual(run.counts["pdgesv"], (2, 0))

    def test_all_ranks_forward_if_one_has_no_memory(self):
        run = run_on_two_ranks("solve_without_memory_on_one_rank")
        self.assertEqual((run.counts["pdgesv"], run.counts["pdgetrf"]), ((2, 0), (0, 2)))


if __name__ == "__main__":
    unittest.main()
