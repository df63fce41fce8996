"""One process of benchmark.py: benchmark_worker.py numpy|scalapack FIFO_DIRECTORY.

Each rank reads lines "CASE ORDER" from its own FIFO, so that it does not spin while it waits.
For each line, rank 0 prints the seconds per call and the relative error of the result.
"""

import functools
import sys
import time
from pathlib import Path

import numpy as np
from scalapack_grid import Grid

SAMPLE_SECONDS = 0.02


def generate_matrix(order, structure):
    generator = np.random.default_rng(1)
    matrix = generator.uniform(-1, 1, (order, order))
    if structure == "complex symmetric":
        matrix = matrix + 1j * generator.uniform(-1, 1, (order, order))
    if structure != "general":
        matrix = matrix + matrix.T
    return matrix + 2 * order * np.eye(order) if structure == "positive definite" else matrix


def compute_error(actual, expected):
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


# ---- NumPy and SciPy ----

def get_numpy_cases():
    """Maps a name to (structure of A, the timed function of A and b, and a function of its result,
    A and b that returns two vectors that must be equal)."""
    from scipy import linalg

    def solve_case(structure, assumption):
        return (structure, lambda a, b: linalg.solve(a, b, assume_a=assumption), check_solution)

    def check_solution(x, a, b):
        return a @ x, b

    def check_inverse(x, a, b):
        return a @ (x @ b), b

    return {
        "matmul": ("general", lambda a, _: a @ a, lambda c, a, b: (c @ b, a @ (a @ b))),
        "solve": ("general", np.linalg.solve, check_solution),
        "inv": ("general", lambda a, _: np.linalg.inv(a), check_inverse),
        "cholesky": ("positive definite", lambda a, _: np.linalg.cholesky(a),
                     lambda factor, a, b: (factor @ (b @ factor), a @ b)),
        "lstsq": ("general", lambda a, b: np.linalg.lstsq(a, b)[0], check_solution),
        "qr": ("general", lambda a, _: np.linalg.qr(a), lambda r, a, b: (r.Q @ (r.R @ b), a @ b)),
        "eigh": ("symmetric", lambda a, _: np.linalg.eigh(a),
                 lambda r, a, b: (r[1] @ (r[0] * (b @ r[1])), a @ b)),
        "svd": ("general", lambda a, _: np.linalg.svd(a),
                lambda r, a, b: (r.U @ (r.S * (r.Vh @ b)), a @ b)),
        "scipy-solve": solve_case("general", "gen"),
        "scipy-inv": ("general", lambda a, _: linalg.inv(a), check_inverse),
        "solve-positive": solve_case("positive definite", "pos"),
        "solve-symmetric": solve_case("symmetric", "sym"),
        "solve-complex-symmetric": solve_case("complex symmetric", "sym"),
        # The solve follows threaded calls of the host.
        "normal-equations": ("positive definite", lambda a, b: np.linalg.solve(a.T @ a, b @ a),
                             check_solution),
    }


@functools.lru_cache(maxsize=2)
def prepare_numpy_case(name, order):
    structure, run, check = get_numpy_cases()[name]
    return run, check, generate_matrix(order, structure), np.linspace(1, 2, order)


def sample_numpy_case(name, order):
    run, check, a, b = prepare_numpy_case(name, order)
    # A stopped process resumes with sleeping threads, and a new one has not started them.
    run(*prepare_numpy_case(name, min(order, 300))[2:])
    call_count, start = 0, time.perf_counter()
    while (seconds := time.perf_counter() - start) < SAMPLE_SECONDS:
        result = run(a, b)
        call_count += 1
    return seconds / call_count, compute_error(*check(result, a, b))


# ---- ScaLAPACK. Each function returns the arguments, without workspace and INFO, and a check. ----

def prepare_pdsyevd(grid, order, b):
    a = generate_matrix(order, "symmetric")
    values, vectors = np.zeros(order), grid.distribute(a)

    def check():
        z = grid.gather(vectors)
        return z @ (values * (b @ z)), a @ b

    return ["V", "L", order, *grid.distribute(a), values, *vectors], check


def prepare_pdgesvd(grid, order, _):
    a = generate_matrix(order, "general")
    values, unused = np.zeros(order), grid.distribute(a)
    arguments = ["N", "N", order, order, *grid.distribute(a), values, *unused, *unused]
    return arguments, lambda: (np.linalg.norm(values), np.linalg.norm(a))


def prepare_pdgeqrf(grid, order, b):
    a = generate_matrix(order, "general")
    operand = grid.distribute(a)

    def check():
        r = np.triu(grid.gather(operand))
        return (r @ b) @ r, (a @ b) @ a

    return [order, order, *operand, np.zeros(order)], check


def prepare_pdpotri(grid, order, b):
    a = generate_matrix(order, "positive definite")
    operand = grid.distribute(a)
    assert grid.call_for_info("pdpotrf", "L", order, *operand) == 0

    def check():
        x = np.tril(grid.gather(operand))
        return a @ ((x + np.tril(x, -1).T) @ b), b

    return ["L", order, *operand], check


# The function, and the types of the routine's workspaces.
SCALAPACK_CASES = {"pdsyevd": (prepare_pdsyevd, [np.float64, np.int32]),
                   "pdgesvd": (prepare_pdgesvd, [np.float64]),
                   "pdgeqrf": (prepare_pdgeqrf, [np.float64]),
                   "pdpotri": (prepare_pdpotri, [])}


def time_scalapack_call(grid, name, order):
    prepare, workspace_types = SCALAPACK_CASES[name]
    arguments, check = prepare(grid, order, np.linspace(1, 2, order))
    sizes = [np.zeros(1, dtype) for dtype in workspace_types]
    if sizes:
        query = [argument for size in sizes for argument in (size, -1)]
        assert grid.call_for_info(name, *arguments, *query) == 0
    for size in sizes:
        # PDSYEVD's answer leaves out what its call of PDORMTR needs at small orders.
        length = int(size[0]) + 4 * grid.block_size * order
        arguments += [np.ones(length, size.dtype), length]
    grid.synchronize()
    start = time.perf_counter()
    assert grid.call_for_info(name, *arguments) == 0
    grid.synchronize()
    return time.perf_counter() - start, compute_error(*check())


def sample_scalapack_case(grid, name, order):
    """The ranks must make equally many calls, so their number depends on the order alone."""
    results = [time_scalapack_call(grid, name, order) for _ in range(3 if order <= 300 else 1)]
    return min(seconds for seconds, _ in results), np.max([error for _, error in results])


def main():
    grid = Grid("libscalapack-openmpi.so", 64) if sys.argv[1] == "scalapack" else None
    rank = grid.rank if grid else 0
    sample = functools.partial(sample_scalapack_case, grid) if grid else sample_numpy_case
    with Path(sys.argv[2], str(rank)).open() as requests:
        for request in requests:
            name, order = request.split()
            result = sample(name, int(order))
            if rank == 0:
                print(*result, flush=True)
    if grid:
        grid.close()


if __name__ == "__main__":
    main()
