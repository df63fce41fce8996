"""tileflow simulate: the same graphs as real runs, in a virtual time that obeys them."""
import json
import math
import os
import re
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from harness import BAD_INPUT, SYSTEM, main
from ranks_harness import RanksTest

EXAMPLE, FAULTY, LOCALITY = (os.path.abspath(os.environ[f"{name}_POLICY"])
                             for name in ("EXAMPLE", "FAULTY", "LOCALITY"))
ALGORITHMS = ["lu", "solve", "lu-solve", "inverse", "cholesky", "solve-spd", "trsm", "gemm", "gemv",
              "gemv-t", "gemv-both", "lstsq", "qr", "qr-hessenberg", "checked", "checked-dsgesv",
              "checked-unmixed", "checked-fallback", "checked-lstsq"]


def read_events(path):
    events = json.loads(Path(path).read_text())["traceEvents"]
    return [event for event in events if "deps" in event.get("args", {})]


def count_events(path):
    return Counter((event["pid"], event["cat"], event["name"]) for event in read_events(path))


class Simulation(RanksTest):
    def get_worker_limit(self):
        message = self.launch("info --workers 100000", code=BAD_INPUT).stderr
        return int(re.search(r"stops at (\d+)", message)[1])

    def create_host_environment(self):
        """The tests' fixed calibration with this CPU's L2, which default block sizes follow."""
        host = json.loads(Path(os.environ["TILEFLOW_CALIBRATION"]).read_text())
        host["core_cache"]["bytes"] = self.succeed("info")["cache_bytes"]["L2"]
        Path("host.json").write_text(json.dumps(host))
        return {**os.environ, "TILEFLOW_CALIBRATION": "host.json"}

    def assert_same_graph(self, problem, rank_count=1):
        real_line = f"bench {problem} --rounds 1 --trace real.json"
        if rank_count > 1:
            self.succeed_on(rank_count, real_line)
        else:
            self.succeed(real_line)
        summary = self.succeed(f"simulate {problem} --ranks {rank_count} --trace simulated.json",
                               env=self.create_host_environment())
        expected = count_events("real.json")
        self.assertEqual(count_events("simulated.json"), expected, problem)
        self.assertEqual(summary["tasks"],
                         sum(count for key, count in expected.items() if key[1] == "task"))
        self.assertEqual(2 * summary["messages"] + summary["tasks"], expected.total())

    def test_counts_equal_those_of_real_workers(self):
        for workers in {1, 3, min(self.get_worker_limit(), 64)}:
            for algorithm in ("lu", "cholesky", "qr", "inverse"):
                self.assert_same_graph(f"{algorithm} -n 700 --workers {workers}")

    def test_counts_equal_those_of_real_ranks(self):
        for problem, rank_count in [("lu -n 700", 6), ("lu -n 200 --pivot column", 4),
                                    ("lu -n 200 --pivot exchange --grid 3x1", 3),
                                    ("cholesky -n 700", 4), ("qr -n 500", 3), ("gemv -n 600", 3),
                                    ("solve -n 500", 2)]:
            self.assert_same_graph(problem + " --workers 1", rank_count)

    def test_more_workers_are_at_most_5_percent_slower(self):
        # Default task sizes assume TFL_TASK_OVERHEAD, which is about a microsecond.
        self.succeed("simulate --machine node128 --save-machine node.json")
        machine = json.loads(Path("node.json").read_text())
        machine.update(submit_seconds=1.2e-6, dispatch_seconds=1.2e-6)
        Path("node.json").write_text(json.dumps(machine))
        for problem in ("lu -n 200", "lu -n 700", "cholesky -n 1000", "trsm -n 450", "gemm -n 300",
                        "inverse -n 300", "lu-solve -n 1500", "gemv -n 3000", "gemv-both -n 1500"):
            line = f"simulate {problem} --machine node.json --kernels baseline --workers"
            best_seconds = math.inf
            for workers in (1, 2, 4, 8, 32, 128):
                seconds = self.succeed(f"{line} {workers}")["seconds"]
                self.assertLess(seconds, 1.05 * best_seconds, f"{problem} on {workers} workers")
                best_seconds = min(best_seconds, seconds)

    def test_every_algorithm_gives_the_same_output_twice(self):
        for algorithm in ALGORITHMS:
            for rank_count in (1, 4):
                line = f"simulate {algorithm} -n 300 --machine transformer --ranks {rank_count}"
                summary = self.succeed(line)
                if rank_count > 1:
                    self.assertEqual(self.succeed(line), summary)
                self.assertIs(summary["simulated"], True)
                self.assertTrue(0 < summary["efficiency"] <= 1, line)
                self.assertEqual(summary["messages"] > 0, rank_count > 1, line)

    def test_accounting_is_deterministic_and_counts_every_compulsory_miss(self):
        line = "simulate gemm -n 200 --machine cori --cache-sizes 64K,64M --accounting"
        summary = self.succeed(line)
        self.assertEqual(self.succeed(line), summary)
        self.assertGreaterEqual(summary["accounting"]["cache_model"]["l2_miss_bytes"],
                                3 * 200 * 200 * 8)

    def test_problem_without_tasks_has_finite_figures(self):
        summary = self.succeed("simulate qr -n 1 --machine transformer")
        self.assertEqual((summary["gflops"], summary["efficiency"]), (0, 1))

    def test_serial_time_is_that_of_one_worker_under_the_default_policy(self):
        line = "simulate cholesky -n 300 --tile 32 --machine transformer"
        expected = self.succeed(f"{line} --workers 1")["seconds"]
        for options in ("--workers 1 --sched eager", "--ranks 3 --workers 2 --grid 3x1"):
            self.assertAlmostEqual(self.succeed(f"{line} {options}")["serial_seconds"], expected)

    def test_host_extends_to_thousands_of_workers(self):
        summary = self.succeed("simulate lu -n 1000 --machine host --workers 4096")
        self.assertEqual(summary["workers"], 4096)
        self.assertGreater(summary["efficiency"], 0)

    def test_fallback_adds_a_factorization(self):
        seconds = {name: self.succeed(f"simulate checked-{name} -n 1500 --machine cori")["seconds"]
                   for name in ("unmixed", "fallback")}
        self.assertGreater(seconds["fallback"], 1.3 * seconds["unmixed"])

    def test_schedule_obeys_dependencies_and_workers(self):
        for policy in ("tileflow", "lws", "dmdas", EXAMPLE, LOCALITY):
            line = (f"simulate lu -n 400 --tile 48 --machine transformer --ranks 2 --workers 2 "
                    f"--sched {policy} --trace trace.json")
            self.assertEqual(self.succeed(line), self.succeed(line))
            tasks = [event for event in read_events("trace.json") if event["cat"] == "task"]
            end_times = {(task["pid"], task["args"]["id"]): task["ts"] + task["dur"] - 0.01
                         for task in tasks}
            lanes = defaultdict(list)
            for task in tasks:
                lanes[task["pid"], task["tid"]].append(task)
                for predecessor in task["args"]["deps"]:
                    self.assertGreaterEqual(task["ts"],
                                            end_times.get((task["pid"], predecessor), 0))
            self.assertEqual(len(lanes), 4)
            for lane in lanes.values():
                for first, second in pairwise(sorted(lane, key=lambda task: task["ts"])):
                    self.assertGreaterEqual(second["ts"], first["ts"] + first["dur"] - 0.01)

    def test_every_stock_policy_runs(self):
        message = self.launch("info --sched nonesuch", code=BAD_INPUT).stderr
        line = "simulate cholesky -n 500 --tile 48 --machine transformer --workers 3"
        expected = self.succeed(line)["tasks"]
        for name in re.search(r"one of (.*), or a path", message)[1].split(", "):
            with self.subTest(name):
                summary = self.succeed(f"{line} --sched {name}")
                self.assertEqual(summary["tasks"], expected)
                self.assertEqual(self.succeed(f"{line} --sched {name}"), summary)

    def test_compute_bound_time_approaches_the_peak(self):
        summary = self.succeed("simulate gemm -n 8000 --machine cori")
        self.assertTrue(0.9 < summary["gflops"] / 9.32 <= 1, summary)

    def test_thin_product_is_bounded_by_core_bandwidth(self):
        self.succeed("simulate --machine cori --save-machine cori.json")
        bandwidth = json.loads(Path("cori.json").read_text())["core_bandwidth"]
        for problem, rank_count in [("gemv -n 20000", 4), ("gemm -n 20000x20000x4", 1)]:
            summary = self.succeed(f"simulate {problem} --machine cori --ranks {rank_count}")
            self.assertGreaterEqual(summary["seconds"] * rank_count * bandwidth, 8 * 20000**2)

    def test_bad_input(self):
        line = "simulate lu -n 1000000 --machine transformer"  # days, unless refused at once
        self.refuse(BAD_INPUT, "needs one size", "simulate lu --machine cori")
        self.refuse(BAD_INPUT, "--workers 65 exceeds the 64 cores", line + " --workers 65")
        self.refuse(BAD_INPUT, "--ranks", line + " --ranks 0")
        self.refuse(BAD_INPUT, "needs 4096 workers.*build-starpu",
                    line + " --ranks 64 --workers 64 --sched lws")
        self.refuse(BAD_INPUT, "cannot keep simulated ranks apart",
                    line + " --ranks 2 --workers 2 --sched ws")
        self.refuse(BAD_INPUT, "3x3 grid", line + " --ranks 4 --grid 3x3")
        self.refuse(SYSTEM, "-n on this many --ranks needs",
                    "simulate lu -n 2000000000 --machine cori --ranks 4096")

    def test_lost_task_is_reported(self):
        # The stalled ranks never return, so they free nothing.
        self.refuse(SYSTEM, "stalled.*holds 1 ready",
                    f"simulate lu -n 500 --machine transformer --workers 2 --sched {FAULTY}",
                    env={**os.environ, "LOSE_STEP": "1", "LSAN_OPTIONS": "detect_leaks=0"})


if __name__ == "__main__":
    main()
