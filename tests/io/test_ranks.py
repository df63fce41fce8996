"""Files across ranks: parallel I/O, streams, and what goes wrong with them."""
import gzip
import unittest
from pathlib import Path

import numpy as np

from harness import BAD_INPUT, SYSTEM, main, random_matrix, read_market
from ranks_harness import IS_MPICH, RanksTest, ranks


class Files(RanksTest):
    def convert(self, count, array, options=""):
        np.save("in.npy", array)
        self.succeed_on(count, f"convert in.npy out.npy {options}")
        return np.load("out.npy")

    def test_several_rounds_of_slabs(self):
        a = random_matrix((1201, 1003), "z")
        self.assert_equal(self.convert(4, a, "--dist-block 1"), a)

    def test_fortran_order_with_conversion_and_an_empty_rank(self):
        a = np.asfortranarray(np.arange(35).reshape(7, 5).astype(">i2"))
        self.assert_equal(self.convert(3, a, "--rows 0,0,2,7 --precision c"), a)

    def test_lines_longer_than_a_slab(self):
        wide = random_matrix((2, 600001), "z")
        self.assert_equal(self.convert(2, wide, "--dist-block 1000"), wide)
        self.assert_equal(self.convert(2, wide.T, "--rows even"), wide.T)

    @unittest.skipIf(IS_MPICH, "MPICH's mpirun fails on more standard input than a pipe holds")
    def test_gzipped_npy_to_text_and_back_through_a_pipe(self):
        a = random_matrix((230, 170))
        np.save("a.npy", a)
        Path("a.gz").write_bytes(gzip.compress(Path("a.npy").read_bytes(), 1))
        self.succeed_on(3, "convert a.gz a.mtx --dist-block 7")
        self.assert_equal(read_market("a.mtx"), a)
        self.succeed_on(4, "convert /dev/stdin b.npy", input=Path("a.mtx").read_text())
        self.assert_equal(np.load("b.npy"), a)

    def test_coordinates_add_up_and_are_mirrored(self):
        Path("a.mtx").write_text("%%MatrixMarket matrix coordinate real symmetric\n"
                                 "3 3 3\n2 1 1.5\n3 3 4\n2 1 2\n")
        self.succeed_on(4, "convert a.mtx a.npy --dist-block 1")
        self.assert_equal(np.load("a.npy"), [[0, 3.5, 0], [3.5, 0, 0], [0, 0, 4]])

    def test_delimited_text_that_turns_complex(self):
        a = random_matrix((230, 170)).astype(complex)
        a[-1, -1] = 2j
        rows = (",".join(repr(x if x.imag else x.real) for x in row) for row in a.tolist())
        Path("a.csv").write_text("\n".join(["Title", *rows]))
        summary = self.succeed_on(3, "convert a.csv b.tsv --dist-block 7")
        self.assertEqual(summary["skipped_in_a"], "1 line of title or header")
        self.assert_equal(np.loadtxt("b.tsv", complex), a)

    def test_operands_are_checked_together(self):
        Path("a.csv").write_text("p;2,5;0\nq;0;2,5\n")
        for text, pattern in {"7,5\n1,25\n": "b.csv: line 1: .*--decimal comma",
                              "q;1\np;2\n": "'p', but row 1 of b.csv 'q'",
                              "x;1\ny;2\nRazem;3\n": "b.csv: line 3: the row 'Razem'",
                              "1e-330\n0\n": "b.csv: column 1 underflows"}.items():
            Path("b.csv").write_text(text)
            self.refuse_on(BAD_INPUT, pattern, ranks(2, "solve a.csv b.csv --dist-block 1"))
        Path("b.csv").write_text("p;7,5\nq;1,25\n")
        self.succeed_on(2, "solve a.csv b.csv --dist-block 1 -o x.npy")
        self.assert_close(np.load("x.npy"), [[3], [0.5]])

    def test_bad_text(self):
        Path("a.mtx").write_text("%%MatrixMarket matrix array real general\n2 1\n1\nx\n")
        self.refuse_on(BAD_INPUT, "a.mtx: line 4", ranks(2, "convert a.mtx b.npy"))

    def test_overflow_in_the_last_ranks_slab(self):
        np.save("a.npy", np.diag([1, 2, 1e300]))
        self.refuse_on(BAD_INPUT, "a.npy: .* row 3, column 3 overflows",
                       ranks(3, "convert a.npy b.npy --precision s"))

    def test_underflow_is_judged_over_all_ranks(self):
        a = np.eye(4) + 1e-50
        self.assert_equal(self.convert(2, a, "--dist-block 1 --precision s"), np.eye(4))
        a[3, 3] = 0
        np.save("a.npy", a)
        self.refuse_on(BAD_INPUT, "a.npy: row 4 underflows",
                       ranks(2, "convert a.npy b.npy --precision s"))

    def test_full_disk_keeps_the_older_file(self):
        Path("a.npy").write_text("older")
        # 16 MiB or more, which leaves room for MPI's own shared memory files.
        self.refuse_on(SYSTEM, "cannot write a.npy",
                       ranks(2, "convert random:2100 a.npy", shell="ulimit -f 32768"))


if __name__ == "__main__":
    main()
