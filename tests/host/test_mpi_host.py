"""Runs the scenarios of mpi_host.c on two ranks: test_mpi_host.py MPIRUN PROGRAM"""

import os
import subprocess
import sys
import unittest
from unittest import mock

MPIRUN, PROGRAM = sys.argv[1:3]


class MpiHostTest(unittest.TestCase):
    def run_scenario(self, name):
        """A hang fails the test. SIGTERM lets the launcher end its ranks."""
        command = [MPIRUN, "-np", "2", PROGRAM, name]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as job:
            try:
                output = job.communicate(timeout=90)[0].decode()
            finally:
                job.terminate()
        self.assertNotIn("expected", output)
        return job.returncode, output

    def assert_passes(self, name):
        self.assertEqual(self.run_scenario(name), (0, ""))

    def test_local_thread_makes_no_mpi_call(self):
        self.assert_passes("funneled")

    def test_two_threads_with_a_queue_each(self):
        self.assert_passes("multiple")

    def test_failed_collective_is_reported(self):
        self.assert_passes("return-code")

    def test_failed_rank_receives_without_overlap(self):
        self.assert_passes("discard")

    def test_failure_on_one_rank_ends_the_job(self):
        self.assertNotEqual(self.run_scenario("exit-failure")[0], 0)

    def test_early_exit_on_one_rank_ends_the_job(self):
        self.assertNotEqual(self.run_scenario("exit-success")[0], 0)

    @mock.patch.dict(os.environ, ASAN_OPTIONS="detect_leaks=0")  # it frees no communicator
    def test_ranks_may_exit_at_different_times(self):
        self.assert_passes("exit-late")


unittest.main(argv=sys.argv[:1] + sys.argv[3:])
