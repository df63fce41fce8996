"""Runs one of ScaLAPACK's testers on generated input, with libtileflow_scalapack preloaded."""

import argparse
import itertools
import random
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

RANKS = 4
# Each grid frees the context of the one before, and gets its number.
GRIDS = [(2, 2), (1, 1), (1, 3), (2, 1)]
PBLAS_PROBLEMS = 20  # the most that the testers take
# Debian's p?lacon reads its estimate before it sets it, so ranks part ways at random.
CONDITION_TESTS = "F"
STATS = re.compile(r"tileflow: p[sdcz](\w+): (\d+) taken, (\d+) forwarded")


def row(values):
    return " ".join(str(value) for value in values)


def counted(*lists):
    return [len(lists[0]), *(row(values) for values in lists)]


def heading():
    return ["'tileflow'", "'generated input'", "'unused.out'", 6]


def lu_input(_letter):
    sizes = counted([4, 13, 17, 10, 41], [4, 13, 9, 16, 41])
    blocks, right_sides, right_blocks = counted([2, 5]), counted([3]), counted([2])
    return [*heading(), *sizes, *blocks, *right_sides, *right_blocks, *counted(*zip(*GRIDS)), 1.0,
            CONDITION_TESTS]


def cholesky_input(letter):
    return [*heading(), "'L'" if letter in "sc" else "'U'", *counted([4, 17, 43]),
            *counted([1, 5]), *counted([3]), *counted([2]), *counted(*zip(*GRIDS)), 3.0, CONDITION_TESTS]


def inverse_input(_letter):
    return [*heading(), *counted(["'GEN'"]), *counted([2, 15, 43]), *counted([1, 4, 16]),
            *counted(*zip(*GRIDS)), 1.0]


def least_squares_input(_letter):
    sizes, blocks = counted([15, 7, 31], [5, 21, 31]), counted([2, 5])
    return [*heading(), *sizes, *blocks, *counted([3]), *counted([2]), *counted(*zip(*GRIDS)), 4.0]


def operand(generator, problem):
    """M, N, IMB, INB, MB, NB, RSRC, CSRC, I and J. The last two problems must be forwarded."""
    blocks = [generator.randint(2, 7), generator.randint(1, 7)]
    first_blocks, sources = blocks, [0, 0]
    corner = [generator.randint(1, 9), generator.randint(1, 9)]
    if problem % 4 == 1:
        corner = [1 + block for block in blocks]
    elif problem % 4 == 2:
        first_blocks = [generator.randint(1, start) for start in corner]
        corner = [start + 1 for start in corner]
    if problem == PBLAS_PROBLEMS - 2:
        first_blocks, corner = [1, 1], [1, 1]
    elif problem == PBLAS_PROBLEMS - 1:
        sources = [-1, -1]
    return [40, 41, *first_blocks, *blocks, *sources, *corner]


def pblas_input(letter, problems, routines):
    scalars = ["(2.0, -1.0)", "(0.5, 3.0)"] if letter in "cz" else [2.0, 3.0]
    stop_on_failure, error_exits, verbosity, gap, threshold, block = "F", "T", 0, 3, 16.0, 8
    return [*heading(), stop_on_failure, error_exits, verbosity, gap, threshold, block,
            *counted(*zip(*GRIDS)), *scalars, *counted(*zip(*problems)),
            *(f"{'P' + letter.upper() + routine.upper():8}T" for routine in routines)]


def quoted(letters):
    return [f"'{letter}'" for letter in letters]


def level2_input(letter):
    generator = random.Random(2)
    problems = []
    for problem, trans in zip(range(PBLAS_PROBLEMS), itertools.cycle("NTC")):
        sizes = [generator.randint(1, 30) for _ in "mn"]
        a, x, y = (operand(generator, problem) for _ in "axy")
        problems.append([*quoted(["L", trans, "N"]), *sizes, *a, *x, generator.choice([1, x[0]]),
                         *y, generator.choice([1, y[0]])])
    return pblas_input(letter, problems, ["gemv"])


def level3_input(letter):
    generator = random.Random(3)
    problems = []
    for problem, form in zip(range(PBLAS_PROBLEMS), itertools.product("NU", "LR", "NTC", "LU")):
        diag, side, transa, uplo = form
        sizes = [generator.randint(1, 24) for _ in "mnk"]
        operands = [entry for _ in "abc" for entry in operand(generator, problem)]
        problems.append([*quoted([diag, side, transa, generator.choice("NTC"), uplo]), *sizes,
                         *operands])
    return pblas_input(letter, problems, ["gemm", "trsm"])


def check_scalapack(output, routines, taken, forwarded):
    total, passed = (int(re.search(pattern, output)[1]) for pattern in
                     [r"Finished +(\d+) tests", r"(\d+) tests completed and passed"])
    assert total == passed > 0, f"{passed} of {total} passed"
    for routine in routines:
        assert taken[routine] > 0 and forwarded[routine] == 0, f"{routine} was not always taken"


def check_pblas(output, routines, taken, forwarded):
    total = PBLAS_PROBLEMS * len(GRIDS)
    assert "ERROR" not in output, "the tester reported an error"
    for routine in routines:
        assert re.search(rf"P.{routine.upper()} +{total} +{total} +0 +0", output), "not all passed"
        least = (PBLAS_PROBLEMS - 2) * sum(rows * cols for rows, cols in GRIDS)
        assert taken[routine] >= least, f"{routine} was taken too seldom"
        assert forwarded[routine] > 0, f"{routine} was never forwarded"


TESTERS = {
    "lu": ("LU.dat", lu_input, check_scalapack, ["getrf", "getrs"]),
    "llt": ("LLT.dat", cholesky_input, check_scalapack, ["potrf", "potrs"]),
    "inv": ("INV.dat", inverse_input, check_scalapack, ["getrf", "getri"]),
    "ls": ("LS.dat", least_squares_input, check_scalapack, ["gels"]),
    "pb2": ("P{}BLAS2TST.dat", level2_input, check_pblas, ["gemv"]),
    "pb3": ("P{}BLAS3TST.dat", level3_input, check_pblas, ["gemm", "trsm"]),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=TESTERS)
    parser.add_argument("letter", choices=list("sdcz"))
    parser.add_argument("tester")
    parser.add_argument("library", type=Path)
    parser.add_argument("--options", default="")
    arguments = parser.parse_args()
    file, make_input, check, routines = TESTERS[arguments.kind]

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, file.format(arguments.letter.upper())).write_text(
            "".join(f"{line}\n" for line in make_input(arguments.letter)))
        result = subprocess.run(
            [os.environ["MPIRUN"], "-np", str(RANKS),
             "env", f"LD_PRELOAD={arguments.library.resolve()}",
             f"TILEFLOW_OPTIONS=--take all --stats {arguments.options}", arguments.tester],
            cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    print(result.stdout, result.stderr, sep="\n")
    taken, forwarded = Counter(), Counter()
    for routine, here, elsewhere in STATS.findall(result.stderr):
        taken[routine] += int(here)
        forwarded[routine] += int(elsewhere)
    assert result.returncode == 0, f"the tester ended with {result.returncode}"
    check(result.stdout, routines, taken, forwarded)


if __name__ == "__main__":
    sys.exit(main())
