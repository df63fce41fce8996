"""Traces and tables whose findings are known. As a program: made_up.py TASKS FILE."""
import csv
import json
import sys

MARKUP = "</script><img src=x onerror=alert(1)><!--&"


def task(worker, start, duration, deps=(), name="update", submitted=0):
    return {"ph": "X", "cat": "task", "name": name, "tid": worker, "ts": start, "dur": duration,
            "args": {"phase": "lu", "activity": None, "step": 3, "tile": [1, 2], "bytes": 8,
                     "submitted": submitted, "deps": list(deps), "flops": 1000 * duration}}


def message(name, posted, completed, deps=()):
    return {"ph": "X", "cat": "message", "name": name,
            "args": {"phase": "lu", "activity": "column broadcast", "step": 0, "bytes": 800,
                     "submitted": 0, "deps": list(deps), "posted": posted, "completed": completed,
                     "flow": 1}}


def two_ranks(kind="panel"):
    return [[task(0, 0, 40, name=kind), message("send", 40, 41, [0]), task(0, 45, 10, [0])],
            [message("receive", 0, 60), task(0, 62, 28, [0])]]


def write_trace(path, ranks, workers=1, end=100, version=1, host="here"):
    events = [{"ph": "M", "name": "tileflow_run",
               "args": {"format_version": version, "ranks": len(ranks)}}]
    for rank, nodes in enumerate(ranks):
        events.append({"ph": "M", "name": "tileflow_rank", "pid": rank,
                       "args": {"machine": {"host": host}, "workers": workers,
                                "nodes": len(nodes), "end": end}})
        for index, node in enumerate(nodes):
            node["pid"], node["args"]["id"] = rank, index
        events += nodes
    with open(path, "w", encoding="utf-8") as file:
        file.write(json.dumps({"traceEvents": events}))


def write_chains(path, count):
    """Two workers, each with a chain of tasks."""
    nodes = [task(i % 2, 10 * (i // 2), 3 + i % 7, [i - 2] if i > 1 else [], f"kind {i % 3}")
             for i in range(count)]
    write_trace(path, [nodes], workers=2, end=5 * count)


def write_sweep(path):
    with open(path, "w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow("series point status algorithm n ranks seconds seconds:panel seconds:update "
                       "used_workers oversubscribed host".split())
        for factor, status in (1, "ok"), (4, "ok"), (2, "ok"), (0, "timeout"):
            for n in 100, 200, 400:
                for ranks in 1, 4:
                    figures = [share * factor * n / ranks or "" for share in (1, 0.25, 0.75)]
                    table.writerow(["sizes", f"n={n} ranks={ranks}", status, "lu", n, ranks,
                                    *figures, 1, "yes" if ranks > 2 else "no", "'=" + MARKUP])
        file.write('"sizes","unfinished')


if __name__ == "__main__":
    write_chains(sys.argv[2], int(sys.argv[1]))
