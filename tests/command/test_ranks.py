"""The subcommands, their failures and the bindings, under mpirun."""
import os
import socket
from pathlib import Path

import numpy as np
import scipy.linalg

from harness import BAD_INPUT, NO_ANSWER, SYSTEM, backward_error, main, random_matrix
from ranks_harness import RanksTest, ranks


class Operations(RanksTest):
    def test_solve_needs_no_option(self):
        a, b = random_matrix((150, 150)), random_matrix((150,), seed=1)
        np.save("a.npy", a)
        np.save("b.npy", b)
        summary = self.succeed_on(4, "solve a.npy b.npy -o x.npy --stats")
        self.assertLess(backward_error(a, np.load("x.npy"), b), 1e-15)
        self.assertEqual((summary["ranks"], summary["grid"]), (4, "2x2"))
        self.assertEqual([row["rank"] for row in summary["stats"]], [0, 1, 2, 3])
        for row in summary["stats"]:
            self.assertGreater(row["bytes"], row["messages"])
            self.assertGreaterEqual(row["elapsed_seconds"], row["overhead_seconds"])

    def test_scaled_factors_move_to_other_ranks(self):
        a = random_matrix((45, 45), "z") * np.logspace(-9, 9, 45)[:, None]
        x = random_matrix((45, 3), "z", seed=1)
        np.save("a.npy", a)
        np.save("b.npy", a @ x)
        summary = self.succeed_on(4, "lu a.npy -o factors --dist-block 1")
        self.assertEqual((summary["scaled"], summary["block"]), (True, [1, 1]))
        summary = self.succeed_on(3, "solve factors b.npy -o x.npy --rows 0,7,7,45")
        self.assertEqual(summary["row_offsets"], [0, 7, 7, 45])
        self.assert_close(np.load("x.npy"), x, 2000)

    def test_inverse(self):
        a = random_matrix((50, 50), "c") + 8 * np.eye(50, dtype=np.complex64)
        np.save("a.npy", a)
        self.succeed_on(3, "inverse a.npy -o x.npy --dist-block 4")
        self.assert_close(np.load("x.npy"), np.linalg.inv(a))

    def test_gemm(self):
        a, b = random_matrix((31, 20), "z"), random_matrix((31, 9), "s")
        np.save("a.npy", a)
        np.save("b.npy", b)
        self.succeed_on(2, "gemm a.npy b.npy -o c.npy --adjoint-a --grid 2x1 --dist-block 3")
        self.assert_close(np.load("c.npy"), a.conj().T @ b)

    def test_trsm_finds_the_triangle(self):
        a, b = np.triu(random_matrix((21, 21))) + 4 * np.eye(21), random_matrix((21, 5))
        np.save("a.npy", a)
        np.save("b.npy", b)
        self.succeed_on(4, "trsm a.npy b.npy -o x.npy --dist-block 2")
        self.assert_close(np.load("x.npy"), scipy.linalg.solve_triangular(a, b))

    def test_plain_summary_has_a_table(self):
        text = self.mpirun(ranks(2, "solve random:40 --stats")).stdout
        self.assertRegex(text, r"rank +elapsed seconds +overhead seconds +messages +bytes\n"
                               r" +0 .*\n +1 .*\n")
        self.assertRegex(text, r"forward error +\d.*e-1\d\n\Z")


class Failures(RanksTest):
    def test_bad_option_on_one_rank(self):
        self.refuse_on(BAD_INPUT, "--tile",
                       [*ranks(1, "solve random:9"), ":", *ranks(1, "solve random:9 --tile x")])

    def test_command_lines_that_differ(self):
        for other in "solve random:9 --seed 2", "--version":
            self.refuse_on(BAD_INPUT, "ranks differ",
                           [*ranks(1, "solve random:9"), ":", *ranks(1, other)])

    def test_distributions_that_do_not_fit(self):
        self.refuse_on(BAD_INPUT, "2x2 grid does not fit 3", ranks(3, "lu random:9 --grid 2x2"))
        self.refuse_on(BAD_INPUT, "ends at 8.* 9 rows", ranks(2, "lu random:9 --rows 0,4,8"))

    def test_file_that_one_rank_lacks(self):
        np.save("a.npy", np.eye(3))
        Path("elsewhere").mkdir()
        self.refuse_on(BAD_INPUT, "a.npy: on rank 1: No such file",
                       [*ranks(1, "lu a.npy"), ":", *ranks(1, "lu a.npy", shell="cd elsewhere")])

    def test_singular(self):
        np.save("a.npy", np.diag([1.0, 2, 3, 0, 5]))
        self.refuse_on(NO_ANSWER, "column 4", ranks(4, "inverse a.npy -o x.npy --dist-block 1"))

    def test_no_memory_on_one_rank(self):
        line = "lu random:1000000000 --rows 0,0,1000000000"
        self.refuse_on(SYSTEM, "needs .* of memory", ranks(2, line))


class Bindings(RanksTest):
    def processors(self, count, launcher=""):
        """The set that each worker of each rank may run on."""
        summary = self.succeed_on(count, "info", launcher)
        self.assertIn("MPI", summary["versions"]["mpi"])
        self.assertEqual([row["host"] for row in summary["placement"]],
                         count * [socket.gethostname()])
        return [{cpu for run in binding.split(",")
                 for cpu in range(int(run.split("-")[0]), int(run.split("-")[-1]) + 1)}
                for row in summary["placement"] for binding in row["bindings"]]

    def test_workers_share_no_core_and_leave_none_free(self):
        alone = self.succeed("info")
        if alone["cores"] < 2 or alone["workers"] < alone["cores"]:
            self.skipTest("needs two cores, and a worker for each")
        for count, launcher in (1, ""), (2, ""), (2, "--bind-to none"):
            workers = self.processors(count, launcher)
            self.assertEqual(sorted(cpu for worker in workers for cpu in worker),
                             sorted(os.sched_getaffinity(0)))

    def test_oversubscribed_ranks_have_one_worker_each(self):
        cores = self.succeed("info")["cores"]
        if cores > 8:
            self.skipTest("needs too many ranks")
        workers = self.processors(cores + 1)
        self.assertEqual(len(workers), cores + 1)
        self.assertEqual(set().union(*workers), os.sched_getaffinity(0))


if __name__ == "__main__":
    main()
