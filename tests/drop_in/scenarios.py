"""The host programs of test_dispatch.py: scenarios.py NAME [ARGUMENT...].

Each runs with a library preloaded, and checks its own results.
"""

import ctypes
import os
import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from scalapack_grid import Grid, call_fortran

PROGRAM = ctypes.CDLL(None)


def generate_matrix(order):
    """Symmetric and positive definite."""
    matrix = np.random.default_rng(1).uniform(-1, 1, (order, order))
    return np.asfortranarray(matrix + matrix.T + 2 * order * np.eye(order))


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-11 * np.abs(expected).max())


def limit_address_space(free_bytes):
    page_count = int(Path("/proc/self/statm").read_text().split()[0])
    limit = page_count * resource.getpagesize() + free_bytes
    resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY))


# ---- LAPACK ----

def call_plugins(*paths):
    plugins = [ctypes.CDLL(path) for path in paths]
    for plugin in plugins * 2:
        for function in plugin.solve_system, plugin.multiply_matrices:
            function.restype = ctypes.c_bool
            assert function(), f"{function.__name__} of {plugin} gave a wrong result"


def reload_plugins(*paths):
    """Each plug-in is mapped where the previous one was. Their hosts stay loaded."""
    hosts = [ctypes.CDLL(name) for name in ("liblapack.so.3", "liblapack64.so.3")]
    for path in paths:
        plugin = ctypes.CDLL(path)
        plugin.solve_system.restype = ctypes.c_bool
        assert plugin.solve_system(), f"{path} gave a wrong result beside {hosts}"
        assert PROGRAM.dlclose(ctypes.c_void_p(plugin._handle)) == 0
        assert Path(path).name not in Path("/proc/self/maps").read_text()


def multiply_with_numpy():
    a, b = (np.arange(count, dtype=float).reshape(-1, 5) % 7 for count in (30, 20))
    for dtype in np.float32, np.float64, np.complex64, np.complex128:
        for order in "CF":
            x, y = (np.array(matrix, dtype, order=order) for matrix in (a, b.T))
            assert (x @ y == a.astype(int) @ b.T.astype(int)).all()


def solve_beside_mpich():
    mpich = ctypes.CDLL("libmpich.so.12")
    a = generate_matrix(300)
    assert_close(np.linalg.solve(a, a.sum(axis=1)), np.ones(300))
    assert mpich.MPI_Init(None, None) == 0 and mpich.MPI_Finalize() == 0
    assert not hasattr(PROGRAM, "MPI_Init"), "an MPI is in the global scope"
    assert "libmpi.so" not in Path("/proc/self/maps").read_text(), "Open MPI is loaded"


def solve_beside_libtileflow(path):
    """The program's own queue and the LAPACK library's use one engine."""
    tileflow, queue, matrix = ctypes.CDLL(path), ctypes.c_void_p(), ctypes.c_void_p()
    a, order = generate_matrix(300), ctypes.c_int64(300)
    factor = a.copy(order="F")
    assert tileflow.tfl_queue_create(ctypes.byref(queue)) == 0
    assert tileflow.tfl_queue_configure(queue, b"--tile 32") == 0
    assert tileflow.tfl_matrix_wrap(queue, 1, order, order, ctypes.c_void_p(factor.ctypes.data),
                                    order, ctypes.byref(matrix)) == 0
    assert tileflow.tfl_cholesky(queue, 0, matrix) == 0
    expected = np.linalg.cholesky(a)
    assert tileflow.tfl_wait(queue) == 0
    assert_close(np.tril(factor), expected)


def call_threaded_host(path):
    """Prints who ran DTRSM in each situation. The mock leaves B as it was."""
    host = ctypes.CDLL(path, ctypes.RTLD_GLOBAL)

    def get_runner(routine, m, n):
        b = np.ones((m, n), order="F")
        call_count = ctypes.c_int.in_dll(host, "mock_call_count")
        call_count.value = 0
        call_fortran(routine, "L", "L", "N", "N", m, n, 1.0, 2 * np.eye(m), m, b, m)
        assert (b == (1 if call_count.value else 0.5)).all()
        return "host" if call_count.value else "tileflow"

    print(get_runner(PROGRAM.dtrsm_, 300, 300), get_runner(PROGRAM.dtrsm_, 4, 4),
          get_runner(PROGRAM.dtrsm_, 300, 1), get_runner(host.call_dtrsm_internally, 300, 300))
    ctypes.c_int.in_dll(host, "mock_thread_count").value = 1
    print(get_runner(host.call_dtrsm_internally, 300, 300))
    ctypes.c_int.in_dll(host, "mock_is_in_parallel_region").value = 1
    print(get_runner(PROGRAM.dtrsm_, 300, 300))


def call_from_two_threads(path):
    """Both threads call DTRSM until a call reaches the mock, which only counts it."""
    host = ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
    call_count = ctypes.c_int.in_dll(host, "mock_call_count")

    def call_until_forwarded(max_call_count):
        a, b = np.eye(400), np.ones((400, 400))
        for _ in range(max_call_count):
            call_fortran(PROGRAM.dtrsm_, "L", "L", "N", "N", 400, 400, 1.0, a, 400, b, 400)
            if call_count.value:
                return

    call_until_forwarded(1)
    with ThreadPoolExecutor(2) as pool:
        pool.submit(call_until_forwarded, 1).result()
        assert call_count.value == 0, "calls that do not overlap were forwarded"
        list(pool.map(call_until_forwarded, [500, 500]))
    assert call_count.value > 0, "overlapping calls waited for each other"


def print_openblas_timeouts():
    print(PROGRAM.openblas_thread_timeout())
    os.environ["OPENBLAS_THREAD_TIMEOUT"] = "26"
    print(PROGRAM.openblas_thread_timeout())


def invert_without_memory():
    """The host inverts in place, whereas tileflow needs a copy that does not fit."""
    order, info = 700, np.zeros(1, np.int32)
    a, work = np.asfortranarray(2 * np.eye(order)), np.zeros(64 * order)
    pivots = np.arange(1, order + 1, dtype=np.int32)
    call_fortran(PROGRAM.dgetri_, 2, a.copy(), order, pivots, work, work.size, info)
    limit_address_space(a.nbytes // 2)
    call_fortran(PROGRAM.dgetri_, order, a, order, pivots, work, work.size, info)
    resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert info == 0 and (a == np.eye(order) / 2).all()


def fit_in_small_address_spaces(path):
    """The first call is too small to start the workers. Each child then solves or forwards."""
    host = ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
    call_count = ctypes.c_int.in_dll(host, "mock_call_count")
    work, info = np.zeros(2000), np.zeros(1, np.int32)

    def fit(a, b):
        n = len(b)
        call_fortran(PROGRAM.dgels_, "N", n, n, 1, a, n, b, n, work, work.size, info)

    fit(generate_matrix(100), np.ones(100))
    a = generate_matrix(800)
    b, taken_count = a.sum(axis=1), 0
    for free_megabytes in range(0, 2000, 4):
        if os.fork() == 0:
            limit_address_space(free_megabytes << 20)
            fit(a, b)
            os._exit(0 if call_count.value else 1 if abs(b - 1).max() < 1e-11 else 2)
        exit_code = os.waitstatus_to_exitcode(os.wait()[1])
        assert exit_code in (0, 1), f"exit code {exit_code} with {free_megabytes} MB free"
        taken_count += exit_code
        if taken_count == 4:
            return
    raise AssertionError(f"only {taken_count} calls were taken")


def query_single_precision_workspace():
    """No float equals 2^24 + 1, and the nearest one is smaller."""
    size, info, unused = 2**24 + 1, np.zeros(1, np.int32), np.zeros(2)
    for letter in "sc":
        getri_work, gels_work = np.zeros((2, 2), np.float32)
        call_fortran(PROGRAM[f"{letter}getri_"], size, unused, size, unused, getri_work, -1, info)
        call_fortran(PROGRAM[f"{letter}gels_"], "N", 1, 1, size - 1, unused, 1, unused, 1,
                     gels_work, -1, info)
        assert int(getri_work[0]) == int(gels_work[0]) == size + 1, (getri_work, gels_work)


# ---- ScaLAPACK ----

def solve_on_grid(grid, order):
    a = generate_matrix(order)
    b = grid.distribute(a.sum(axis=1, keepdims=True))
    pivots = np.zeros(order + grid.block_size, np.int32)
    assert grid.call_for_info("pdgesv", order, 1, *grid.distribute(a), pivots, *b) == 0
    assert_close(grid.gather(b), np.ones((order, 1)))


def solve_small_and_large_systems(library_name):
    grid = Grid(library_name, 16)
    solve_on_grid(grid, 20)
    solve_on_grid(grid, 400)
    grid.close()


def diagonalize_on_grid():
    grid, order = Grid("libscalapack-openmpi.so", 16), 60
    a, values = generate_matrix(order), np.zeros(order)
    work, integer_work = np.zeros(50_000), np.zeros(1000, np.int32)
    assert grid.call_for_info("pdsyevd", "V", "L", order, *grid.distribute(a), values,
                              *grid.distribute(a), work, work.size, integer_work,
                              integer_work.size) == 0
    assert_close(values, np.linalg.eigvalsh(a))
    grid.close()


def pass_different_arguments():
    """Prints each INFO. Rank 1 differs from rank 0 in one argument of each call."""
    grid, order = Grid("libscalapack-openmpi.so", 16), 400
    matrix, rank = generate_matrix(order), grid.rank
    a, b = grid.distribute(matrix), grid.distribute(matrix)
    pivots = np.arange(1, order + 17, dtype=np.int32)
    work, integer_work = np.zeros(50_000), np.zeros(1000, np.int32)
    shifted_a = a[0], 1 + 16 * rank, 1, a[3]
    infos = [grid.call_for_info(*call) for call in [
        ("pdpotrf", "LU"[rank], order, *a),
        ("pdpotrf", "L", (order, 4)[rank], *a),
        ("pdgetrf", order, (order, -1)[rank], *a, pivots),
        ("pdgetrf", order - 16, order, *shifted_a, pivots),
        ("pdgetrs", "NT"[rank], order, order, *a, pivots, *b),
        ("pdgetrs", "TC"[rank], order, order, *a, pivots, *b),
        ("pdposv", "L", order, order - rank, *a, *b),
        ("pdgels", "NT"[rank], order, order, order, *a, *b, work, work.size),
        ("pdgetri", order, *a, pivots, work, (work.size, -1)[rank], integer_work, 1000)]]
    assert (grid.gather(a) == matrix).all() and (grid.gather(b) == matrix).all()
    print(f"INFO on rank {rank}: {infos}\n", end="", flush=True)
    solve_on_grid(grid, order)
    grid.close()


def solve_without_memory_on_one_rank():
    grid = Grid("libscalapack-openmpi.so", 16)
    order, pivots = 1000, np.zeros(1016, np.int32)
    solve_on_grid(grid, 400)
    a = grid.distribute(np.eye(order)[::-1])
    if grid.rank == 1:
        limit_address_space(2 << 20)
    assert grid.call_for_info("pdgetrf", order, order, *a, pivots) == 0
    resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    assert (grid.gather(a) == np.eye(order)).all()
    grid.close()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
