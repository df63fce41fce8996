"""Public matrices from applications."""
import numpy as np
from harness import (BAD_INPUT, DATA, NO_ANSWER, CommandTest, backward_error, main, random_matrix,
                     read_market)

REAL = DATA / "real"
SOLVABLE = ("494_bus bcsstk01 bcsstk13 cryg2500 impcol_a olm1000 pores_1 west0067 west0479 "
            "young1c").split()


class RealMatrices(CommandTest):
    def test_square_ones_solve(self):
        for name in SOLVABLE:
            with self.subTest(name):
                a = read_market(REAL / f"{name}.mtx")
                b = a @ random_matrix((len(a),))
                np.save("b.npy", b)
                self.succeed("solve -o x.npy", REAL / f"{name}.mtx", "b.npy")
                self.assertLess(backward_error(a, np.load("x.npy"), b), 1e-14)

    def test_singular_one_is_refused(self):
        self.refuse(NO_ANSWER, "singular", "solve -o x.npy", REAL / "gent113.mtx")

    def test_rectangular_ones_are_read_but_not_solved(self):
        for name in "ash219.mtx", "lp_e226.mtx", "illc1033.mtx.gz", "illc1033_rhs1.mtx.gz":
            self.assert_equal(self.read(REAL / name), read_market(REAL / name))
            self.refuse(BAD_INPUT, "must be square", "solve", REAL / name)


if __name__ == "__main__":
    main(needs=REAL)
