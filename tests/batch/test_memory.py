"""Compares the memory estimates of each command with its peak resident set size."""
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
from harness import SYSTEM, TILEFLOW, CommandTest, main, random_matrix

MEBIBYTE = 1 << 20
ROUNDING_BYTES = 5e6  # a refusal prints multiples of 10 MB

# Meson sets this, which makes malloc touch memory that the command never uses.
os.environ.pop("MALLOC_PERTURB_", None)

COMMON_PATHS = [
    "convert random:2x1000000 out.npy --precision z",
    "gemv random:3000000x2 random:2x1",
    "gemv random:2x1000000 random:1000000x1 --precision z",
    "gemm random:1500 random:1500",
    "gemm random:4x2000 random:2000x4 --transpose-a --adjoint-b --precision z",
    "gemm random:100000x64 random:64x64 --precision s",
    "gemm random:2000000x2 random:2x2",
    "lu random:1500 --precision z",
    "lu random:3000000x2",
    "lu random:100000x64",
    "lu random:64x100000 --precision c",
    "cholesky random:2000",
    "inverse random:2000 --precision s",
    "solve random:2000 --spd",
    "solve random:100 random:100x40000",
    "solve random:100 random:100x20000 --mixed always",
    "trsm random:2 random:2000000x2 --triangle lower --side right",
    "qr random:1200 --q q.npy",
    "qr random:2000000x2 --q q.npy",
    "qr random:64x60000",
    "qr random:2000x8 --full --q q.npy --precision z",
    "lstsq random:2000000x2 random:2000000x1",
    "lstsq random:2x1000000 random:2x1 --precision c",
    "lstsq random:4x2000 random:4x2000",
]

WORKSPACE_OPTIONS = [
    "lu random:2000000x2 --pivot tournament",
    "qr random:2000000x2 --order tree --tile 256",
    "lu random:1200 --tile 24 --trace trace.json",
    "gemm random:1500 random:1500 --lookahead 8 --cache-mode L1P,L2P",
]


class MemoryEstimate(CommandTest):
    def get_refusal_bytes(self, line):
        environment = dict(os.environ, SLURM_MEM_PER_NODE="1")
        refusal = self.launch(f"{line} --workers 2", code=SYSTEM, env=environment)
        return 1e9 * float(re.search(r"with a dense .* needs (\S+) GB", refusal.stderr)[1])

    def get_upper_bound(self, line, node_count):
        """Returns batch's request for a node with one rank, without the documented margins."""
        result = self.launch(f"batch --json --nodes {node_count} --ranks-per-node 1 "
                             f"--cores-per-node 2 -- {line}")
        return (json.loads(result.stdout)["megabytes_per_node"] - 128) * MEBIBYTE / 1.15

    def measure_peak(self, line, rank_count=1):
        """Returns the largest peak of a rank, in bytes, and the command's output."""
        peaks = Path("peaks.txt")
        peaks.unlink(missing_ok=True)
        launcher = [os.environ["MPIRUN"], "-np", str(rank_count)] if rank_count > 1 else []
        # A direct child of this process would inherit its resident set size.
        result = subprocess.run(
            [*launcher, "time", "--append", "--output", peaks, "--format", "%M", TILEFLOW,
             *line.split(), "--workers", str(2 // rank_count)],
            capture_output=True, text=True, timeout=120, check=False)
        self.assertEqual(result.returncode, 0, result.stderr)
        return 1024 * max(map(int, peaks.read_text().split())), result.stdout

    def check_upper_bound(self, line, rank_count=1, expected_output="seconds"):
        peak, output = self.measure_peak(line, rank_count)
        bound = self.get_upper_bound(line, rank_count)
        self.assertRegex(output, expected_output)
        self.assertLess(peak, bound)
        self.assertLess(bound, 3 * peak + 64 * MEBIBYTE)
        return peak

    def test_common_paths(self):
        for line in COMMON_PATHS:
            with self.subTest(line):
                peak = self.check_upper_bound(line)
                refusal_bytes = self.get_refusal_bytes(line)
                self.assertLess(refusal_bytes, 1.15 * peak + ROUNDING_BYTES)
                self.assertLess(peak, 1.2 * refusal_bytes + 32 * MEBIBYTE)

    def test_two_ranks(self):
        for line in COMMON_PATHS[1::2]:
            with self.subTest(line):
                self.check_upper_bound(line, rank_count=2)

    def test_options_that_add_workspace(self):
        for line in WORKSPACE_OPTIONS:
            with self.subTest(line):
                self.check_upper_bound(line)

    def test_rare_paths(self):
        # Partial pivoting doubles the last column in each of the first 100 steps.
        growth = np.eye(1500)
        growth[:100, :100] -= np.tri(100, k=-1)
        growth[:100, -1] = random_matrix((100,)) + 2
        growth[-1, :100] = -1
        np.save("growth.npy", growth)
        weighted = random_matrix((500000, 3), "s")
        weighted[0] *= 1e12
        np.save("weighted.npy", weighted)
        np.save("single.npy", random_matrix((2000, 2000), "s"))
        np.save("complex.npy", random_matrix((2000, 1), "z"))
        self.succeed("lu growth.npy -o factors")
        for line, expected_output in {
                "solve growth.npy random:1500x1": r"method +qr",
                "solve factors random:1500x1": r"method +qr",
                "inverse growth.npy": r"method +qr",
                "lu growth.npy": "scaled rcond",
                "lstsq weighted.npy random:500000x1": r"method +lu",
                "gemv random:2000000x2 random:2x1 --alpha 1e-310": "recomputed",
                "gemm random:1000 random:1000 --alpha 1e-310": "recomputed",
                "gemv random:2000 random:2000x1 --alpha 1i": "precision +z",
                "gemv single.npy complex.npy": "precision +z",
                "gemv random:2x1000000 random:1x1000000 --precision z": "residual"}.items():
            for rank_count in 1, 2:
                with self.subTest(line, rank_count=rank_count):
                    self.check_upper_bound(line, rank_count, expected_output)

    def test_text_tables(self):
        Path("labelled.csv").write_text(
            "id,x,y\n" + "".join(f"sample-{i:012}-left,{i % 7},1\n" for i in range(1000000)))
        Path("wide.csv").write_text(2 * (",".join(["0.12345678901234567"] * 1000000) + "\n"))
        for name in "labelled.csv", "wide.csv":
            with self.subTest(name):
                self.check_upper_bound(f"convert {name} out.npy")

    def test_buffered_entries_of_a_coordinate_file(self):
        """Each line of 4 bytes becomes two buffered entries."""
        count = 1500000
        Path("dense.mtx").write_text(
            f"%%MatrixMarket matrix coordinate pattern symmetric\n2 2 {count}\n" + count * "2 1\n")
        self.check_upper_bound("convert dense.mtx out.npy")


main()
