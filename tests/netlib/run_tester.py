"""Runs one of Netlib's testers with libtileflow_lapack preloaded, and judges its report.

The testers exit with 0 whatever they find, and would pass on Netlib's own routines if the preload
did not take. So this reads the report, and the call counts that --stats prints.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

STATS = re.compile(r"tileflow: (\w+): (\d+) taken, (\d+) forwarded")


def counted(values):
    """A list as the testers read it: its length on one line, and its items on the next."""
    return f"{len(values)}\n{' '.join(map(str, values))}"


class BlasTester:
    """xblat3?, on GEMM and TRSM."""

    routines = ["gemm", "trsm"]
    symbol_prefix, max_forwarded_calls = "", 0

    def __init__(self, letter, sizes):
        self.letter = letter.upper()
        self.sizes = sizes

    def scalars(self, real, imaginary):
        if self.letter in "SD":
            return [0.0, 1.0, real]
        return ["(0.0,0.0)", "(1.0,0.0)", f"({real},{imaginary})"]

    def input(self):
        lines = [
            "'report'", 6,  # where the report goes
            "'snapshot'", -1, "F",  # no snapshots
            "F", "T",  # go on after a failure; test the error exits
            16.0,  # Netlib's own threshold
            counted(self.sizes),
            counted(self.scalars(-0.6, 0.8)),  # alpha
            counted(self.scalars(1.4, -0.3)),  # beta
        ]
        return lines + [f"{self.letter}{routine.upper()}  T" for routine in self.routines]

    def passes(self):
        return [
            rf"{self.letter}{routine.upper()} +PASSED THE {part}"
            for routine in self.routines
            for part in ("TESTS OF ERROR-EXITS", "COMPUTATIONAL TESTS")
        ]


class CblasTester(BlasTester):
    """x?cblat3, in both layouts. The host reports the invalid arguments of its error exits."""

    symbol_prefix, max_forwarded_calls = "cblas_", 100

    def input(self):
        lines = super().input()[2:-len(self.routines)]
        lines.insert(5, 2)  # both layouts
        return lines + [f"cblas_{self.letter.lower()}{routine}  T" for routine in self.routines]

    def passes(self):
        return [
            rf"cblas_{self.letter.lower()}{routine} +PASSED THE {part}"
            for routine in self.routines
            for part in ("TESTS OF ERROR-EXITS", "COLUMN-MAJOR +COMPUTATIONAL TESTS",
                         "ROW-MAJOR +COMPUTATIONAL TESTS")
        ]


class LapackTester:
    """xlintst?, on general matrices."""

    routines = ["gemm", "getrf", "getrs", "gesv", "getri"]
    symbol_prefix, max_forwarded_calls = "", 0
    family, kinds, parts = "GE", 11, ("routines", "drivers")

    def __init__(self, letter, sizes):
        self.path = letter.upper() + self.family
        self.sizes = sizes

    def input(self):
        return [
            "Linear equations through tileflow",
            counted(self.sizes),  # rows
            counted(self.sizes),  # columns
            counted([1, 2, 11]),  # right-hand sides
            counted([1]), 0,  # LAPACK's block size and crossover, which tileflow does not read
            counted([50]),  # ranks, for other paths
            30.0,  # Netlib's own threshold
            "T", "T", "T",  # routines, drivers, error exits
            f"{self.path} {self.kinds}",  # all kinds of matrix
        ]

    def passes(self):
        return [
            pattern
            for part in self.parts
            for pattern in (
                rf"{self.path} {part} passed the tests of the error exits",
                rf"All tests for {self.path} {part} +passed the threshold",
            )
        ]


class CholeskyTester(LapackTester):
    """xlintst?, on positive definite matrices."""

    routines = ["potrf", "potrs", "posv"]
    family, kinds = "PO", 9


class LeastSquaresTester(LapackTester):
    """xlintst?, on the least-squares drivers."""

    routines = ["gels"]
    family, kinds = "LS", 6

    def passes(self):
        return [rf"{self.path} routines passed the tests of the error exits",
                rf"All tests for {self.path} drivers +passed the threshold"]


class MixedTester(LapackTester):
    """xlintstds and xlintstzc, on the mixed-precision driver for general matrices."""

    def __init__(self, letter, sizes):
        super().__init__(letter, sizes)
        self.routines = ["sgesv" if letter == "d" else "cgesv"]

    def input(self):
        return ["Mixed precision through tileflow", counted(self.sizes), counted([1, 2, 15]),
                30.0, "T", "T", f"{self.path} {self.kinds}"]

    def passes(self):
        return [r"GESV +drivers passed the tests of the error exits",
                r"All tests for \w+ +routines passed the threshold"]


def run(arguments, tester, folder):
    """Returns the exit status and all that the tester wrote."""
    netlib = arguments.program.parent.parent
    environment = dict(
        os.environ,
        LD_PRELOAD=str(arguments.library),
        # Everything else comes from the reference libraries, whichever the system prefers.
        LD_LIBRARY_PATH=f"{netlib / 'blas'}:{netlib / 'lapack'}",
        TILEFLOW_OPTIONS=f"--take all --stats {arguments.options}",
    )
    process = subprocess.run(
        [arguments.program], input="".join(f"{line}\n" for line in tester.input()),
        cwd=folder, env=environment, text=True, check=False,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
    )
    reports = [path.read_text() for path in folder.glob("report")]
    return process.returncode, "".join(reports) + process.stdout


def find_dispatch_faults(arguments, tester, report):
    counts = {symbol: (int(taken), int(forwarded))
              for symbol, taken, forwarded in STATS.findall(report)}
    for routine in tester.routines:
        symbol = f"{tester.symbol_prefix}{arguments.letter}{routine}"
        taken, forwarded = counts.get(symbol, (0, 0))
        if taken == 0 or forwarded > tester.max_forwarded_calls:
            yield f"{symbol}: {taken} calls were taken, and {forwarded} forwarded"


def report_faults(tester, report):
    for pattern in tester.passes():
        if not re.search(pattern, report):
            yield f"the report lacks: {pattern}"
    # The last of these is the library's own message, about options that it did not take.
    for line in re.findall(r"(?im)^.*(?:fail|fatal|suspect|\*\*\*|tileflow:).*$", report)[:10]:
        yield f"the report has: {line.strip()}"


def main():
    testers = {"blas": BlasTester, "lapack": LapackTester, "cholesky": CholeskyTester,
               "least-squares": LeastSquaresTester, "cblas": CblasTester,
               "mixed": MixedTester}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=testers)
    parser.add_argument("letter", choices=list("sdcz"))
    parser.add_argument("program", type=Path)
    parser.add_argument("library", type=lambda path: Path(path).resolve())
    parser.add_argument("--options", default="", help="the value of TILEFLOW_OPTIONS")
    parser.add_argument("--sizes", type=int, nargs="+", required=True)
    arguments = parser.parse_args()

    tester = testers[arguments.kind](arguments.letter, arguments.sizes)
    with tempfile.TemporaryDirectory() as folder:
        status, report = run(arguments, tester, Path(folder))
    faults = list(find_dispatch_faults(arguments, tester, report))
    faults += report_faults(tester, STATS.sub("", report))
    if status != 0:
        faults.append(f"the tester ended with status {status}")
    print(report)
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
