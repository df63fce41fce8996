"""--trace: the file keeps the promises of docs/traces.md."""
import collections
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from harness import BAD_INPUT, NO_ANSWER, SYSTEM, file_size_limit, main
from ranks_harness import RanksTest, ranks


def nanoseconds(time):
    return round(1000 * time)


def span(event):
    if event["cat"] == "message":
        return nanoseconds(event["args"]["posted"]), nanoseconds(event["args"]["completed"])
    return nanoseconds(event["ts"]), nanoseconds(event["ts"]) + nanoseconds(event["dur"])


class Trace:
    def __init__(self, path="run.json"):
        self.events = json.loads(Path(path).read_text(encoding="utf-8"))["traceEvents"]
        self.run = self.events[0]["args"]
        self.ranks = [e["args"] for e in self.events if e["name"] == "tileflow_rank"]
        self.nodes = {(e["pid"], e["args"]["id"]): e for e in self.events if e["ph"] == "X"}
        self.tasks = [e for e in self.nodes.values() if e["cat"] == "task"]

    def flops(self):
        return sum(task["args"]["flops"] for task in self.tasks)

    def messages(self, name):
        return {e["args"]["flow"]: e for e in self.nodes.values() if e["name"] == name}


class Traces(RanksTest):
    def check_order(self, trace):
        self.assertEqual(trace.run["format_version"], 1)
        self.assertEqual(len(trace.nodes), sum(rank["nodes"] for rank in trace.ranks))
        self.assertTrue(any(event["args"]["deps"] for event in trace.tasks))
        for (rank, number), event in trace.nodes.items():
            self.assertLessEqual(nanoseconds(trace.ranks[rank]["start"]), span(event)[0])
            self.assertLessEqual(span(event)[1], nanoseconds(trace.ranks[rank]["end"]))
            for earlier in event["args"]["deps"]:
                self.assertLess(earlier, number)
                self.assertLessEqual(span(trace.nodes[rank, earlier])[1], span(event)[0])
        free_at = collections.Counter()
        for task in sorted(trace.tasks, key=span):
            self.assertIn(task["tid"], range(trace.ranks[task["pid"]]["workers"]))
            self.assertLessEqual(free_at[task["pid"], task["tid"]], span(task)[0])
            free_at[task["pid"], task["tid"]] = span(task)[1]

    def check_messages(self, trace):
        sends, receives = trace.messages("send"), trace.messages("receive")
        self.assertTrue(sends)
        self.assertEqual(sends.keys(), receives.keys())
        self.assertEqual(len(trace.tasks) + 2 * len(sends), len(trace.nodes))
        for flow, send in sends.items():
            sent, got = send["args"], receives[flow]["args"]
            self.assertEqual((sent["peer"], send["pid"], sent["tag"], sent["bytes"]),
                             (receives[flow]["pid"], got["peer"], got["tag"], got["bytes"]))
            self.assertLessEqual(sent["posted"], got["completed"])
        for kind, ends in ("s", sends), ("f", receives):
            self.assertEqual({e["id"]: e["ts"] for e in trace.events if e["ph"] == kind},
                             {flow: e["ts"] for flow, e in ends.items()})

    def test_flops_match_the_algorithm(self):
        for algorithm, flops in ("lu", 2 / 3 * 300**3), ("gemm", 2 * 300**3), ("trsm", 300**3):
            self.succeed(f"bench {algorithm} -n 300 --rounds 1 --tile 64 --trace run.json")
            trace = Trace()
            self.check_order(trace)
            self.assertAlmostEqual(trace.flops(), flops, delta=len(trace.tasks))

    def test_recycled_buffers_keep_their_order(self):
        summary = self.succeed("inverse random:1200 -o x.npy --trace run.json")
        self.check_order(Trace())
        self.assertEqual(len(Trace().tasks), summary["tasks"])

    def test_a_small_call_makes_a_graph_and_names_stay_text(self):
        name = 'a "b\\\né.json'
        summary = self.succeed("solve random:3", "--trace", name)
        self.assertIn("panel", [task["name"] for task in Trace(name).tasks])
        self.assertEqual(Trace(name).run["options"], {"trace": name})
        self.assertEqual(Trace(name).run["summary"], summary)

    def test_across_ranks(self):
        shared = {"column broadcast", "postponed permutation", "postponed row broadcast",
                  "postponed rank-1 update", "rank-b update"}
        for pivot, own in (("partial", {"panel"}), ("exchange", {"panel"}),
                           ("column", {"local pivot search", "global pivot search", "row swap",
                                       "update inside the block"})):
            summary = self.succeed_on(4, "lu random:97x96 --grid 2x2 --dist-block 1 --panel 16 "
                                      f"--tile 16 --pivot {pivot} --stats --trace run.json")
            trace = Trace()
            self.check_order(trace)
            self.check_messages(trace)
            self.assertEqual([rank["clock_delay"] for rank in trace.ranks], [0] * 4)
            self.assertEqual(sum(e["args"]["bytes"] for e in trace.messages("send").values()),
                             sum(rank["bytes"] for rank in summary["stats"]))
            # The exchange factors each diagonal block in both process rows.
            repeated_flops = 6 * 16**3 * 2 / 3 if pivot == "exchange" else 0
            self.assertAlmostEqual((trace.flops() - repeated_flops) / (96**2 * (97 - 96 / 3)), 1,
                                   delta=0.01)
            self.assertEqual({e["args"]["activity"] for e in trace.nodes.values()}, shared | own)

    def test_dot_has_the_same_graph(self):
        line = "lu random:33x32 --tile 8 --panel 8 --dist-block 8 --trace "
        self.succeed_on(2, line + "run.json")
        self.succeed_on(2, line + "run.dot")
        text = Path("run.dot").read_text(encoding="utf-8")
        self.assertRegex(text, r"(?s)\Adigraph tileflow \{.*\}\n\Z")
        self.assertEqual(set(re.findall(r"(t\d+_\d+) -> (t\d+_\d+);", text)),
                         {(f"t{rank}_{earlier}", f"t{rank}_{number}")
                          for (rank, number), e in Trace().nodes.items()
                          for earlier in e["args"]["deps"]})
        self.assertCountEqual(re.findall(r"-> (m\d+)", text), re.findall(r"(m\d+) ->", text))

    def test_failures_leave_files_alone(self):
        Path("run.json").write_text("older", encoding="utf-8")
        np.save("zero.npy", np.zeros((3, 3)))
        self.refuse(BAD_INPUT, "neither .json nor .dot", "solve random:9 --trace run.txt")
        self.refuse(SYSTEM, "cannot write", "solve random:9 --trace nowhere/run.json")
        self.refuse(NO_ANSWER, "singular", "solve zero.npy --trace run.json")
        self.refuse(BAD_INPUT, "at most 2000", "solve random:200 --tile 8 -o x.npy --trace run.dot")
        self.refuse(SYSTEM, "cannot write run.json", "solve random:200 --tile 8 --trace run.json",
                    preexec_fn=file_size_limit(100_000))
        self.refuse_on(SYSTEM, "cannot write", ranks(2, "solve random:9 --trace nowhere/run.json"))

    def test_lapack_writes_at_exit(self):
        program = ("import ctypes as c, os\n"
                   "n, a = c.byref(c.c_int(2)), (c.c_double * 4)(1, 2, 3, 4)\n"
                   "c.CDLL(os.environ['LIBTILEFLOW_LAPACK']).dgetrf_("
                   "n, n, a, n, (c.c_int * 2)(), c.byref(c.c_int()))")
        subprocess.run([sys.executable, "-c", program], check=True, timeout=60,
                       env={**os.environ, "TILEFLOW_OPTIONS": "--trace run.json"})
        self.assertIn("panel", [task["name"] for task in Trace().tasks])


main()
