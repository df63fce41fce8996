#!/usr/bin/env python3
"""Times NumPy, SciPy, ScaLAPACK and CP2K with and without the preloaded libraries.

All of them run on conda-forge's OpenBLAS. Missing programs are installed. The two variants of a
case alternate, and the speedup is the median ratio of their times. Exits with 1 if a speedup is
under 0.95 or a result is wrong.
"""

import argparse
import contextlib
import itertools
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DIRECTORY = Path(__file__).resolve().parent
ROOT = DIRECTORY.parent.parent
CONDA_PREFIX = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tileflow/numpy")
MIN_SPEEDUP, MAX_ERROR = 0.95, 1e-9
RANK_COUNT, ROUNDS_PER_PROCESS = 2, 3
NUMPY_CASES = ["matmul", "solve", "inv", "cholesky", "lstsq", "qr", "eigh", "svd", "scipy-solve",
               "scipy-inv", "solve-positive", "solve-symmetric", "solve-complex-symmetric",
               "normal-equations"]
SCALAPACK_CASES = ["pdsyevd", "pdgesvd", "pdgeqrf", "pdpotri"]
# These select OpenBLAS's kernels or limit its threads.
LIMITING_VARIABLES = re.compile(r"OPENBLAS_.*|OMP_.*|GOTO_.*")


def install_packages(*packages):
    subprocess.run(["bash", "-c", 'source tools/packages.sh && install_missing "$@"', "bash",
                    *packages], cwd=ROOT, check=True)


def install_conda_environment():
    if not (CONDA_PREFIX / "bin/python").exists():
        subprocess.run(["micromamba", "create", "--yes", "--prefix", CONDA_PREFIX,
                        "--override-channels", "-c", "conda-forge", "numpy", "scipy",
                        "libblas=*=*openblas", "libopenblas=*=*pthreads*"],
                       stdout=sys.stderr, check=True)


def get_environment():
    return {name: value for name, value in os.environ.items()
            if not LIMITING_VARIABLES.fullmatch(name)}


def get_mpi_command(libraries):
    preload = ":".join(map(str, [*libraries, CONDA_PREFIX / "lib/libopenblas.so.0"]))
    return ["mpirun", *(["--allow-run-as-root"] if os.geteuid() == 0 else []),
            "-np", str(RANK_COUNT), "-x", f"LD_PRELOAD={preload}", "-x", "OMP_NUM_THREADS=1"]


@contextlib.contextmanager
def start_worker(command, rank_count):
    """Yields a function that runs one sample in benchmark_worker.py, and returns its seconds."""
    with contextlib.ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory())
        paths = [Path(directory, str(rank)) for rank in range(rank_count)]
        for path in paths:
            os.mkfifo(path)
        process = stack.enter_context(subprocess.Popen(
            [*command, directory], env=get_environment(), text=True, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE))
        # OpenBLAS's idle threads would spin during the other variant's sample. A rank has none.
        send_signal = process.send_signal if rank_count == 1 else lambda _: None
        stack.callback(send_signal, signal.SIGCONT)
        # Opening for reading too does not block if the worker fails to start.
        fifos = [stack.enter_context(path.open("r+b", buffering=0)) for path in paths]

        def run_sample(case, order):
            send_signal(signal.SIGCONT)
            for fifo in fifos:
                fifo.write(f"{case} {order}\n".encode())
            reply = process.stdout.readline().split()
            if len(reply) != 2 or not float(reply[1]) <= MAX_ERROR:
                sys.exit(f"{case}, n = {order}: expected seconds and a small error, got {reply}")
            send_signal(signal.SIGSTOP)
            return float(reply[0])

        yield run_sample


def start_numpy(libraries):
    return start_worker(["env", f"LD_PRELOAD={':'.join(map(str, libraries))}",
                         CONDA_PREFIX / "bin/python", DIRECTORY / "benchmark_worker.py", "numpy"],
                        1)


def start_scalapack(libraries):
    install_packages("libscalapack-openmpi-dev", "python3-numpy")
    return start_worker([*get_mpi_command(libraries), "/usr/bin/python3",
                         DIRECTORY / "benchmark_worker.py", "scalapack"], RANK_COUNT)


def format_water_cluster(side_count):
    """The dipoles alternate: with parallel ones the SCF diverges."""
    atoms = [("O", 0, 0, 0), ("H", 0.757, 0.586, 0), ("H", -0.757, 0.586, 0)]
    return "".join(f"{element} {3.2 * i + x} {3.2 * j + y * (-1) ** (i + k)} {3.2 * k + z}\n"
                   for i, j, k in itertools.product(range(side_count), repeat=3)
                   for element, x, y, z in atoms)


@contextlib.contextmanager
def start_cp2k(libraries, energies):
    install_packages("cp2k")

    def run_sample(*_):
        start = time.perf_counter()
        output = subprocess.run([*get_mpi_command(libraries), "cp2k.popt", "water.inp"], text=True,
                                cwd=directory, env=get_environment(), stdout=subprocess.PIPE,
                                check=True).stdout
        seconds = time.perf_counter() - start
        energies.append(float(re.search(r"ENERGY\| Total.* (\S+)", output)[1]))
        if "SCF run converged" not in output or abs(energies[-1] - energies[0]) > MAX_ERROR:
            sys.exit(f"cp2k: expected converged and equal energies, got {energies}")
        return seconds

    with tempfile.TemporaryDirectory() as directory:
        shutil.copy(DIRECTORY / "water.inp", directory)
        Path(directory, "coordinates.inc").write_text(format_water_cluster(4))
        yield run_sample


def measure_times(start, library, problems, round_count):
    """Maps each (case, order) to its seconds without and with the preload. A process keeps its
    memory layout and its threads' placement, and with them a bias, so the processes are renewed."""
    times = {problem: ([], []) for problem in problems}
    for first_round in range(0, round_count, ROUNDS_PER_PROCESS):
        rounds = range(first_round, min(first_round + ROUNDS_PER_PROCESS, round_count))
        with start([]) as host, start([library]) as preloaded:
            for problem, round_index in itertools.product(problems, rounds):
                for variant in (0, 1) if round_index % 2 else (1, 0):
                    times[problem][variant].append((host, preloaded)[variant](*problem))
    return times


def print_row(case, order, times):
    """Returns the speedup."""
    speedup = statistics.median(host / preloaded for host, preloaded in zip(*times, strict=True))
    host_time, preloaded_time = (1e3 * statistics.median(samples) for samples in times)
    print(f"{case:24}{order or '':>6}{host_time:12.3f}{preloaded_time:14.3f}{speedup:9.2f}",
          flush=True)
    return speedup


def parse_arguments():
    all_cases = [*NUMPY_CASES, *SCALAPACK_CASES, "cp2k"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(all_cases)}")
    parser.add_argument("-n", "--orders", type=lambda text: [int(n) for n in text.split(",")],
                        help="default: 50,300,1500 for NumPy, and 200,700,2000 for ScaLAPACK")
    parser.add_argument("--rounds", type=int, default=15, help="samples of each variant")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build directory")
    arguments = parser.parse_args()
    arguments.cases = arguments.cases or all_cases
    if unknown_cases := set(arguments.cases) - set(all_cases):
        parser.error(f"unknown cases: {', '.join(sorted(unknown_cases))}")
    if arguments.rounds < 1:
        parser.error(f"--rounds must be >= 1, got {arguments.rounds}")
    return arguments


def main():
    arguments = parse_arguments()
    lapack, scalapack = ((arguments.build / f"compat/libtileflow_{name}.so").resolve(strict=True)
                         for name in ("lapack", "scalapack"))
    install_conda_environment()
    energies, speedups = [], []
    groups = [(start_numpy, lapack, NUMPY_CASES, arguments.orders or [50, 300, 1500]),
              (start_scalapack, scalapack, SCALAPACK_CASES, arguments.orders or [200, 700, 2000]),
              (lambda libraries: start_cp2k(libraries, energies), scalapack, ["cp2k"], [None])]
    print(f"{'case':24}{'n':>6}{'host, ms':>12}{'preload, ms':>14}{'speedup':>9}")
    for start, library, cases, orders in groups:
        if problems := [(case, n) for case in cases if case in arguments.cases for n in orders]:
            times = measure_times(start, library, problems, arguments.rounds)
            speedups += [print_row(*problem, samples) for problem, samples in times.items()]
    if energies:
        print(f"CP2K's energy: {min(energies):.10f} to {max(energies):.10f} hartree")
    return 1 if min(speedups) < MIN_SPEEDUP else 0


if __name__ == "__main__":
    sys.exit(main())
