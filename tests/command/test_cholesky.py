"""tileflow cholesky and solve --spd, on one process and on several."""
import numpy as np
from harness import BAD_INPUT, NO_ANSWER, main, random_matrix
from ranks_harness import RanksTest, ranks


def definite(order, precision="d"):
    root = random_matrix((order, 2 * order), precision)
    return root @ root.conj().T


class Cholesky(RanksTest):
    def assert_close(self, actual, expected, epsilons=200):
        self.assertEqual(actual.dtype, expected.dtype)
        np.testing.assert_allclose(actual, expected, rtol=0, atol=epsilons * abs(expected).max()
                                   * np.finfo(actual.dtype).eps)

    def test_factors_are_numpys(self):
        for precision, upper in zip("sdcz", ["", "--upper", "--upper", ""]):
            a = definite(330, precision)
            np.save("a.npy", a)
            self.launch(f"cholesky a.npy -o l.npy {upper}")
            factor = np.load("l.npy")
            self.assert_close(factor.conj().T if upper else factor, np.linalg.cholesky(a))

    def test_wild_scales_are_no_obstacle(self):
        a, scales = definite(40), np.logspace(-100, 100, 40)
        np.save("a.npy", a * np.outer(scales, scales))
        np.save("b.npy", scales * a.sum(axis=1))
        self.launch("cholesky a.npy -o l.npy")
        self.assert_close(np.load("l.npy") / scales[:, None], np.linalg.cholesky(a))
        self.launch("solve --spd a.npy b.npy -o x.npy")
        self.assert_close(np.load("x.npy") * scales, np.ones(40))

    def test_random_operands_are_definite(self):
        self.assertIn("cholesky", self.launch("solve --spd random:50 --precision z").stdout)
        self.launch("cholesky random:50")

    def test_on_a_cyclic_grid(self):
        a = definite(300, "z")
        np.save("a.npy", a)
        self.succeed_on(4, "cholesky a.npy -o l.npy --grid 2x2 --dist-block 1")
        self.assert_close(np.load("l.npy"), np.linalg.cholesky(a))
        a[200, 200] = -1
        np.save("a.npy", a)
        self.refuse_on(NO_ANSWER, "column 201", ranks(3, "solve --spd a.npy --dist-block 7"))

    def test_asymmetry_from_rounding_is_accepted(self):
        a = np.linalg.inv(definite(150))
        a[7, 2] = a[2, 7] + 86 * np.finfo(float).eps * np.sqrt(a[2, 2] * a[7, 7])
        np.save("a.npy", a)
        self.succeed("cholesky a.npy -o l.npy")
        self.assert_close(np.load("l.npy"), np.linalg.cholesky(a))
        self.assertLess(self.succeed("solve --spd a.npy")["forward_error"], 1e-12)

    def test_more_asymmetry_is_refused_with_its_size_and_a_remedy(self):
        a = np.eye(9)
        a[7, 2], a[8, 3] = 3e-13, 1
        np.save("a.npy", a)
        for cause in "row 3, column 8 by 3.0e-13, above 8.9e-15", "if that is rounding, use":
            self.refuse(BAD_INPUT, cause, "cholesky a.npy")
        self.refuse_on(BAD_INPUT, "by 3.0e-13", ranks(4, "solve --spd a.npy --dist-block 1"))

    def test_refusals_name_the_place(self):
        for code, cause, place, value in [
                (BAD_INPUT, "not Hermitian: the entry in row 8, column 3", (2, 7), 1),
                (BAD_INPUT, "row 5, column 5 is not real", (4, 4), 9 + 1j),
                (BAD_INPUT, "NaN in row 3, column 8", (2, 7), np.nan),
                (NO_ANSWER, "not positive definite: the pivot in column 6", (5, 5), 0)]:
            a = definite(9, "z")
            a[place] = value
            np.save("a.npy", a)
            self.refuse(code, cause, "cholesky a.npy -o l.npy")
        self.refuse(NO_ANSWER, "column 6", "solve --spd a.npy -o x.npy")
        self.refuse(BAD_INPUT, "square", "cholesky random:3x4")


if __name__ == "__main__":
    main()
