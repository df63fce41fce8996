"""Unusual paths, and paths that lead each rank to a different file."""

import os
import shutil
from pathlib import Path

import numpy as np
from harness import BAD_INPUT, main, random_matrix
from ranks_harness import RANK, RanksTest, ranks

STOPPED = 75


class UnusualPaths(RanksTest):
    def test_long_paths_and_colons(self):
        a = random_matrix((9, 7))
        deep_directory = "/".join(["d" * 250] * 16)
        os.makedirs(deep_directory)
        for prefix in "n" * 238, "ufs:12:00", f"{deep_directory}/{'n' * 71}":
            np.save(f"{prefix}_in.npy", a)
            self.succeed_on(2, f"convert {prefix}_in.npy {prefix}_out.npy")
            self.assert_equal(np.load(f"{prefix}_out.npy"), a)


class LocalDisks(RanksTest):
    """Rank R runs in the directory nodeR."""

    def setUp(self):
        super().setUp()
        self.a = random_matrix((300, 300))
        for rank in range(3):
            os.mkdir(f"node{rank}")
            np.save(f"node{rank}/A.npy", self.a)

    def get_argv(self, line, shell=":"):
        return ranks(3, line, shell=f"cd node{RANK}; {shell}")

    def change_one_element(self, path):
        """Keeps the size and the modification time."""
        original = Path("node0", *Path(path).parts[1:]).stat()
        array = np.load(path)
        array[170, 290] += 1
        np.save(path, array)
        os.utime(path, ns=(original.st_atime_ns, original.st_mtime_ns))

    def test_equal_copies_are_read_and_rank_0_gets_the_output(self):
        Path("node1/B.npy").write_text("older")
        self.mpirun(self.get_argv("convert A.npy B.npy"))
        self.assert_equal(np.load("node0/B.npy"), self.a)
        self.assertEqual(Path("node1/B.npy").read_text(), "older")
        self.assertEqual(os.listdir("node2"), ["A.npy"])

    def test_a_different_or_missing_operand_is_refused(self):
        self.change_one_element("node2/A.npy")
        self.refuse_on(BAD_INPUT, "A.npy: .*differ.* rank 2", self.get_argv("solve A.npy -o x.npy"))
        np.save("node1/A.npy", self.a[1:])
        self.refuse_on(BAD_INPUT, "A.npy: .*differ.* rank 1", self.get_argv("solve A.npy"))
        os.remove("node1/A.npy")
        self.refuse_on(BAD_INPUT, "A.npy: on rank 1: No such", self.get_argv("solve A.npy"))

    def test_saved_factors(self):
        self.mpirun(self.get_argv("lu A.npy -o factors"))
        for rank in 1, 2:
            shutil.copytree("node0/factors", f"node{rank}/factors")
        self.mpirun(self.get_argv("solve factors"))
        self.change_one_element("node1/factors/lu.npy")
        self.refuse_on(BAD_INPUT, "factors/lu.npy: .*differ", self.get_argv("solve factors"))

    def stop_at_checkpoint(self, line):
        """The signal arrives while rank 0 waits for its operand, and so before the first step."""
        os.mkfifo("node0/pipe")
        feed = "{ exec 3> pipe; kill -USR1 $$; cat A.npy >&3; } &"
        shell = f"if [ {RANK} = 0 ]; then {feed} fi"
        self.mpirun(self.get_argv(line.replace("A.npy", "pipe"), shell), STOPPED)
        os.remove("node0/pipe")

    def test_checkpoints(self):
        line = "solve A.npy --panel 10 --checkpoint saved"
        self.stop_at_checkpoint(line)
        data_path = next(Path("node1/saved").glob("rank-1.*"))
        data = data_path.read_bytes()
        data_path.write_bytes(data[::-1])
        self.refuse_on(BAD_INPUT, "saved: .*rank-1.* checksum", self.get_argv(line))
        data_path.write_bytes(data)

        os.rename("node0/saved/checkpoint.json", "node2/saved/checkpoint.json")
        self.refuse_on(BAD_INPUT, "saved: .*on rank 2, but none on rank 0", self.get_argv(line))
        os.rename("node2/saved/checkpoint.json", "node0/saved/checkpoint.json")

        self.assertRegex(self.mpirun(self.get_argv(line)).stdout, "resumed step +[1-9]")
        self.assertEqual(list(Path().glob("*/saved")), [])


if __name__ == "__main__":
    main()
