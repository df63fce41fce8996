"""No accepted answer lies outside its bound, by whichever method, on one rank or many.

The references are computed with 120 digits. ANSWERS_ROUNDS sets the length of the random tests.
"""
import itertools
import json
import os
import subprocess
from decimal import Decimal, getcontext, localcontext

import numpy as np
from harness import (BAD_INPUT, DTYPES, NO_ANSWER, SYSTEM, TILEFLOW, backward_error,
                     file_size_limit, main, random_matrix)
from ranks_harness import RanksTest, ranks

getcontext().prec = 120
ROUNDS = int(os.environ.get("ANSWERS_ROUNDS", 120))
MIXED = "mixed-precision lu"
MIXED_CHOLESKY = "mixed-precision cholesky"
SINGULAR = np.array([[1.0, 2, 1], [-2, -3, 1], [3, 5, 0]])
HUGE_COLUMN = np.array([[1e20, 1, 1], [1e20, 2, 1], [0, 1, 2]])
REPEATED_ROW_AND_COLUMN = np.array([[279, 17, 94, 17, -71], [17, 396, -15, 396, 8],
                                    [94, -15, 456, -15, -103], [17, 396, -15, 396, 8],
                                    [-71, 8, -103, 8, 344]])
OPERATIONS = {"": lambda a: a, "--transpose": np.transpose, "--adjoint": lambda a: a.conj().T}
decimals = np.vectorize(lambda value: Decimal(float(value)), otypes=[object])


def eliminate(a, b):
    """Without pivoting, which the scaling cannot disturb; no leading block here is singular."""
    both, n = np.hstack([a, b]), len(a)
    for k in range(n):
        both[k] /= both[k, k]
        others = np.arange(n) != k
        both[others, k:] -= np.outer(both[others, k], both[k, k:])
    return both[:, n:]


def reference(a, b):
    """The solution, the best fit or the solution of least norm, with real parts above imaginary."""
    if np.iscomplexobj(a):
        a, b = np.block([[a.real, -a.imag], [a.imag, a.real]]), np.vstack([b.real, b.imag])
    a, b = decimals(a), decimals(b)
    if a.shape[0] == a.shape[1]:
        return eliminate(a, b)
    return eliminate(a.T @ a, a.T @ b) if a.shape[0] > a.shape[1] else a.T @ eliminate(a @ a.T, b)


def forward_error(a, x, b):
    parts = decimals(np.vstack([x.real, x.imag]) if np.iscomplexobj(x) else x)
    errors, sizes = (abs(m).reshape(-1, *x.shape).sum(axis=0).max(axis=0)
                     for m in (parts - reference(a, b), parts))
    return float(max(errors / sizes))


def conditioned(rng, shape, precision, condition):
    rank = min(shape)
    left, right = (np.linalg.qr(random_matrix((size, rank), "z" if precision in "cz" else "d",
                                              rng.integers(2**32)))[0] for size in shape)
    place = np.linspace(0, 1, rank)
    return left * condition ** -[place, place == 1, place > 0][rng.integers(3)].astype(float) @ right.T


def problem(seed, square):
    """A, B, and whether A is so well conditioned before its scaling that it must be accepted."""
    rng = np.random.default_rng(seed)
    precision = rng.choice(list("dddzzsc"))
    digits, reach = (20, 150) if precision in "dz" else (9, 15)
    m, n = rng.integers(1, 19, 2)
    n = m if square else n
    condition = 10 ** rng.uniform(0, digits)
    scaled = rng.integers(2, size=2)
    rows, cols = (10 ** (rng.uniform(-reach, reach, size) * chosen * rng.choice([0.03, 1]))
                  for size, chosen in zip((m, n), scaled))
    core = conditioned(rng, (m, n), precision, condition)
    b = random_matrix((m, 2), precision, seed)
    if rng.integers(2):
        b = core @ random_matrix((n, 2), precision, seed)
    a, b = (part.astype(DTYPES[precision]) for part in (rows[:, None] * core * cols, rows[:, None] * b))
    return a, b, condition < 10 ** (digits / 3) and not scaled.any()


def growing(n, precision="d"):
    a = np.eye(n) - np.tril(np.ones((n, n)), -1)
    a[:, -1] = 1 + random_matrix((n,), precision).real / 4
    return (a * (1 + 1j if precision in "cz" else 1)).astype(DTYPES[precision])


def create_gram_matrix(rng, n, perturbation=0.0):
    """Return G^T G for an integer G with one column repeated, up to `perturbation`."""
    g = rng.integers(-9, 10, (n + 3, n)).astype(float)
    source, target = rng.choice(n, 2, replace=False)
    g[:, target] = g[:, source] + perturbation * rng.normal(size=n + 3)
    return g.T @ g


def create_ill_conditioned_triangle(n):
    """Return the upper triangle with a unit diagonal, -1 above it, and condition n 2^(n-1)."""
    return np.eye(n) - np.triu(np.ones((n, n)), 1)


def save(a, b):
    np.save("a.npy", a)
    np.save("b.npy", b)


class Answers(RanksTest):
    def assert_bounded(self, summary, a, b, note=None):
        bound = summary["forward_error_bound"]
        self.assertIsNotNone(bound, note)
        if summary["command"] != "lstsq":
            self.assertLess(bound, 1, note)
        self.assertLessEqual(forward_error(a, np.load("x.npy"), b), bound, note)

    def holds_its_bound(self, line, square=True):
        bounded = refused = 0
        for seed in range(ROUNDS):
            a, b, benign = problem(seed, square)
            save(a.conj().T if "--adjoint" in line else a, b)
            result = subprocess.run([TILEFLOW, *line.split(), "-o", "x.npy", "--json"],
                                    capture_output=True, text=True, timeout=60, check=False)
            if result.returncode == NO_ANSWER and not benign:
                refused += 1
                continue
            self.assertEqual(result.returncode, 0, f"seed {seed}: {result.stderr}")
            summary = json.loads(result.stdout)
            sides = np.eye(len(a), dtype=a.dtype) if "inverse" in line else b
            self.assert_bounded(summary, a, sides, f"seed {seed}")
            bounded += summary["forward_error_bound"] < 1e-3
        self.assertGreater(min(bounded, refused), ROUNDS / 12)

    def test_bound_of_solve(self):
        self.holds_its_bound("solve a.npy b.npy")
        self.holds_its_bound("solve a.npy b.npy --mixed always")
        self.holds_its_bound("solve a.npy b.npy --mixed always --adjoint")

    def test_bound_of_inverse(self):
        self.holds_its_bound("inverse a.npy")

    def test_bound_of_lstsq(self):
        # The reference's normal equations square weights of up to 1e300.
        with localcontext() as context:
            context.prec = 800
            self.holds_its_bound("lstsq a.npy b.npy", square=False)

    def test_a_huge_column_with_a_zero_is_no_obstacle(self):
        for precision in "sdcz":
            save(*(part.astype(DTYPES[precision]) for part in (HUGE_COLUMN, np.array([3, 4, 3]))))
            self.succeed("lu a.npy -o factors")
            for line in "a.npy b.npy", "a.npy b.npy --mixed always --force", "factors b.npy":
                self.assertNotIn("forced", self.succeed(f"solve {line} -o x.npy"))
                np.testing.assert_allclose(np.load("x.npy"), [1e-20, 1, 1], rtol=1e-5)
            self.succeed("inverse a.npy -o x.npy")
            np.testing.assert_allclose(np.load("x.npy") @ [3, 4, 3], [1e-20, 1, 1], rtol=1e-5)

    def test_scaled_sparse_matrices_are_solved_within_their_bounds(self):
        for seed in range(ROUNDS):
            rng = np.random.default_rng(seed)
            n, reach = rng.integers(2, 9), rng.choice([8, 20, 150])
            core = rng.uniform(-1, 1, (n, n)) * (rng.random((n, n)) < 0.5) + (n + 1) * np.eye(n)
            rows, cols = 10 ** rng.uniform(-reach, reach, (2, n, 1))
            a, b = rows * core * cols.T, rows * rng.normal(size=(n, 1))
            save(a.T if seed % 2 else a, b)
            summary = self.succeed("solve a.npy b.npy -o x.npy" + " --transpose" * (seed % 2))
            self.assert_bounded(summary, a, b, f"seed {seed}")

    def test_no_scales_hide_a_singular_matrix(self):
        for seed in range(ROUNDS // 4):
            rng = np.random.default_rng(seed)
            a = rng.integers(-9, 10, (6, 6)) * (rng.random((6, 6)) < 0.6)
            a[-1] = a[0] + 3 * a[1]
            rows, cols = 2.0 ** rng.integers(-200, 200, (2, 6, 1))
            np.save("a.npy", rows * a * cols.T)
            self.refuse(NO_ANSWER, "singular", "solve a.npy")

    def test_other_scales_resume_from_a_checkpoint(self):
        line = "solve a.npy b.npy -o x.npy --checkpoint saved"
        save(HUGE_COLUMN, np.ones((3, 4000)))
        self.launch(line, code=SYSTEM, preexec_fn=file_size_limit(50_000))
        save(HUGE_COLUMN, np.array([3.0, 4, 3]))
        self.assertGreater(self.succeed(line)["resumed_step"], 0)
        np.testing.assert_allclose(np.load("x.npy"), [1e-20, 1, 1], rtol=1e-13)

    def test_other_scales_across_ranks(self):
        rows = np.array([1e-20, 1e-20, 1])
        save(rows[:, None] * HUGE_COLUMN, rows * [3, 4, 3])
        self.succeed_on(4, "solve a.npy b.npy -o x.npy --dist-block 1")
        np.testing.assert_allclose(np.load("x.npy"), [1e-20, 1, 1], rtol=1e-13)

    def test_mixed_precision_is_the_default_where_it_pays(self):
        for line, method in (("random:1200", MIXED), ("random:1200 --precision d", "lu"),
                             ("random:1200 random:1200x100", "lu"), ("random:50", "lu")):
            summary = self.succeed(f"solve {line}")
            self.assertEqual(summary["method"], method)
            self.assertLess(summary["backward_error"], 3e-15)

    def test_mixed_precision_takes_any_range(self):
        for precision in "dz":
            for size in 1e-200, 1e-25, 1e200:
                a, b = random_matrix((20, 20), precision) * size, random_matrix((20, 2), precision)
                save(a, b := b * [1e-60, 1e60])
                summary = self.succeed("solve a.npy b.npy -o x.npy --mixed always")
                self.assertEqual(summary["method"], MIXED)
                self.assert_bounded(summary, a, b)

    def test_mixed_precision_falls_back(self):
        a = conditioned(np.random.default_rng(1), (30, 30), "d", 1e11)
        save(a, b := a @ np.ones((30, 1)))
        summary = self.succeed("solve a.npy b.npy -o x.npy --mixed always")
        self.assertEqual((summary["method"], "mixed_precision" in summary), ("lu", True))
        self.assert_bounded(summary, a, b)

    def test_mixed_precision_refuses_a_singular_system_that_has_solutions(self):
        for n in 3, 10, 40, 200:
            for seed in range(4):
                a = np.random.default_rng(seed).integers(-2**30, 2**30, (n, n)).astype(float)
                a[-1] = a[0] + a[1]
                save(a, a @ np.ones(n) * (seed % 2))
                self.refuse(NO_ANSWER, "singular", "solve a.npy b.npy -o x.npy --mixed always")

    def test_mixed_precision_cholesky(self):
        self.assertEqual(self.succeed("solve random:1100 --spd")["method"], MIXED_CHOLESKY)
        self.assertEqual(self.succeed("solve random:1100 --spd --precision d")["method"], "cholesky")
        cases = itertools.product("dz", ((1e3, MIXED_CHOLESKY), (1e11, "cholesky")))
        for seed, (precision, (condition, method)) in enumerate(cases):
            rng = np.random.default_rng(seed)
            q = np.linalg.qr(random_matrix((20, 20), precision, seed))[0]
            scaled = 2.0 ** rng.integers(-200, 200, (20, 1)) * q
            a = scaled * np.geomspace(1, condition, 20) @ scaled.conj().T
            a = (a + a.conj().T) / 2
            save(a.T, b := scaled @ random_matrix((20, 2), precision))
            line = "solve a.npy b.npy -o x.npy --spd --mixed always --transpose"
            summary = self.succeed_on(3, line) if seed == 2 else self.succeed(line)
            self.assertEqual(summary["method"], method)
            self.assert_bounded(summary, a, b)

    def test_mixed_precision_cholesky_refuses_what_rounding_makes_definite(self):
        for gap, cause in (0, "singular|not positive"), (-2.0**-40, "not positive definite"):
            for seed in range(8):
                g = np.random.default_rng(seed).integers(-2**20, 2**20, (9, 10)).astype(float)
                a = g.T @ g + gap * 2.0**40 * np.eye(10)
                save(a, a @ np.ones(10))
                self.refuse(NO_ANSWER, cause, "solve a.npy b.npy --spd --mixed always")

    def test_unknowns_of_tiny_columns_get_correct_digits(self):
        """Rounding B changes the unknown of the smallest column by over 1000 times its size."""
        for precision, n, nrhs in ("d", 8, 1), ("z", 8, 3), ("s", 8, 2), ("c", 12, 40):
            scales = np.geomspace(1, np.finfo(DTYPES[precision]).eps / 1e4, n)
            a = (random_matrix((n, n), precision) * scales).astype(DTYPES[precision])
            save(a, b := a @ (2 + random_matrix((n, nrhs), precision, seed=1)))
            summary = self.succeed("solve a.npy b.npy -o x.npy")
            self.assert_bounded(summary, a, b, precision)
            self.assertLess(summary["forward_error_bound"], 1e-2, precision)

    def test_inverse_with_zeros_in_heavy_rows_is_accepted(self):
        for precision, max_exponent in ("s", 12), ("z", 100):
            core = np.tril(random_matrix((9, 9), precision)) + 3 * np.eye(9)
            core[:, 0] = core[0] = 1 / 8
            core[0, 1:] = 0
            a = (core * np.logspace(-max_exponent, max_exponent, 9)).astype(DTYPES[precision])
            np.save("a.npy", a)
            self.assert_bounded(self.succeed("inverse a.npy -o x.npy"), a, np.eye(9), precision)

    def test_large_single_precision_inverse_has_a_bound_below_one(self):
        np.save("a.npy", a := random_matrix((800, 800), "s"))
        bound = self.succeed("inverse a.npy -o x.npy")["forward_error_bound"]
        x = np.load("x.npy")
        errors = abs(x - np.linalg.inv(a.astype(float))).max(axis=0) / abs(x).max(axis=0)
        self.assertLess(errors.max(), bound)
        self.assertLess(bound, 1)

    def test_solution_without_a_correct_digit_is_refused_unless_forced(self):
        """x[-1] is 0, but an error of 1e-32 in the scaled solution makes it 1e28."""
        integers = np.random.default_rng(0).integers(-99, 100, (6, 6))
        save(integers * [3, 7, 11, 13, 17, 2.0**-200], 1.0 * integers[:, :-1].sum(axis=1))
        self.refuse(NO_ANSWER, "no correct digit", "solve a.npy b.npy -o x.npy")
        summary = self.succeed("solve a.npy b.npy -o x.npy --force")
        self.assertIn("forced", summary)
        self.assertGreater(summary["forward_error_bound"], 1)

    def test_term_that_rounding_absorbs_is_not_lost(self):
        """x[2] is -term / (2 * tiny), far above 1, although rounding `term` away makes it 0."""
        cases = itertools.product((("d", 1e-40, 1e-60), ("z", 1e-40, 1e-60), ("s", 1e-18, 1e-25)),
                                  (1, np.pi), (1, 9))
        for seed, ((precision, term, tiny), rhs, nrhs) in enumerate(cases):
            a = np.array([[1, 0, 0], [term, np.pi, tiny], [0, np.pi, -tiny]], DTYPES[precision])
            b = np.tile(np.array([[1], [rhs], [rhs]], a.dtype), nrhs)
            option = " --transpose" if seed % 3 == 0 else ""
            save(a.T if option else a, b)
            line = "solve a.npy b.npy -o x.npy --force" + option
            summary = self.succeed_on(3, line) if seed == 3 else self.succeed(line)
            self.assertLessEqual(forward_error(a, np.load("x.npy"), b),
                                 summary["forward_error_bound"], seed)

    def test_difference_that_fill_in_absorbs_is_within_the_bound(self):
        """Elimination adds row 1 to the last two, whose difference decides the last unknown."""
        pi = np.pi
        core = np.array([[0, -1, 0, 0, -1], [1, -1, pi, pi, 1], [0, -1, 0, -1, pi],
                         [-1, pi, 0, pi, 3], [-1, pi, 4e-25, pi, 0]])
        np.save("a.npy", a := core * 2.0**np.array([-131, 161, 0, -52, -180]))
        summary = self.succeed("inverse a.npy -o x.npy")
        self.assert_bounded(summary, a[[1, 0, 3, 2, 4]], np.eye(5)[[1, 0, 3, 2, 4]])

    def test_exact_solution_is_accepted_at_any_scale(self):
        for precision, tiny in ("d", 1e-200), ("c", 1e-30):
            a = (np.array([[np.pi, tiny], [np.pi, -tiny]])).astype(DTYPES[precision])
            save(a, b := a[:, :1])
            self.assert_bounded(self.succeed("solve a.npy b.npy -o x.npy"), a, b, precision)

    def test_growth_turns_to_qr(self):
        for precision in "sdcz":
            a, b = growing(100, precision), random_matrix((100, 1), precision)
            save(a, b)
            epsilon = np.finfo(a.dtype).eps
            self.succeed("lu a.npy -o factors")
            for line, matrix, sides in (("solve a.npy b.npy", a, b), ("solve factors b.npy", a, b),
                                        ("solve a.npy b.npy --transpose --mixed always", a.T, b),
                                        ("inverse a.npy", a, np.eye(100))):
                self.assertEqual(self.succeed(f"{line} -o x.npy")["method"], "qr")
                self.assertLess(backward_error(matrix, np.load("x.npy"), sides), 20 * epsilon)

    def test_growth_hides_no_singularity(self):
        a = growing(100)
        a[:, -2] = a[:, -1]
        np.save("a.npy", a)
        for command in "solve", "inverse", "lu":
            self.refuse(NO_ANSWER, "singular", f"{command} a.npy")

    def test_force(self):
        near = conditioned(np.random.default_rng(2), (8, 8), "d", 1e19)
        for a in near, SINGULAR:
            save(a, b := a @ np.ones(len(a)))
            for line in "inverse a.npy", "solve a.npy b.npy":
                self.refuse(NO_ANSWER, "singular", f"{line} -o x.npy")
                summary = self.succeed(f"{line} -o x.npy --force")
                self.assertEqual((summary["forward_error_bound"], "forced" in summary), (None, True))
            self.assertLess(backward_error(a, np.load("x.npy"), b), 1e-14)
        save(near, near[:, 0])
        self.assertIn("forced", self.succeed("lstsq a.npy b.npy --force"))
        self.assertNotIn("forced", self.succeed("solve random:5 --force"))
        np.save("a.npy", np.zeros((2, 2)))
        self.refuse(NO_ANSWER, "singular", "solve a.npy --force")

    def test_all_nan_is_named(self):
        np.save("a.npy", np.full((8, 8), np.nan))
        for line in "solve", "solve --mixed always --force", "inverse", "lu":
            self.refuse(BAD_INPUT, "a.npy has NaN in row 1, column 1", f"{line} a.npy")

    def test_across_ranks(self):
        line = "solve a.npy b.npy -o x.npy --mixed always"
        graded = random_matrix((30, 30)) * np.logspace(-150, 150, 30)
        for count, layout, a, method in ((4, "--dist-block 1", graded, MIXED),
                                         (3, "--rows even", graded.T, MIXED),
                                         (4, "--dist-block 7", growing(100), "qr")):
            save(a, b := random_matrix((len(a), 2), seed=1))
            summary = self.succeed_on(count, f"{line} {layout}")
            self.assertEqual(summary["method"], method)
            self.assertLess(summary["forward_error_bound"], 1e-6)
            self.assert_bounded(summary, a, b)
        save(SINGULAR, SINGULAR @ np.ones(3))
        self.refuse_on(NO_ANSWER, "singular", ranks(2, line))


class SingularMatrices(RanksTest):
    def test_repeated_row_and_column_is_rejected(self):
        for precision in "sdcz":
            a = REPEATED_ROW_AND_COLUMN.astype(DTYPES[precision])
            for b in np.arange(1, 6).astype(a.dtype), a.sum(axis=1):
                save(a, b)
                for options in "", "--mixed always", "--pivot none":
                    self.refuse(NO_ANSWER, "singular|zero", f"solve a.npy b.npy -o x.npy {options}")
            for command in "inverse", "lu", "cholesky", "solve --spd":
                self.refuse(NO_ANSWER, "singular|not positive definite", f"{command} a.npy")
        self.refuse_on(NO_ANSWER, "singular", ranks(4, "solve a.npy b.npy --dist-block 1"))

    def test_singular_gram_matrices_are_rejected(self):
        for seed in range(ROUNDS):
            rng = np.random.default_rng(seed)
            np.save("a.npy", create_gram_matrix(rng, rng.integers(3, 101)))
            for line in "solve a.npy", "solve a.npy --spd":
                self.refuse(NO_ANSWER, "singular|not positive definite", line)

    def test_nearly_singular_gram_matrices_are_solved_within_the_bound(self):
        for seed in range(ROUNDS // 2):
            rng = np.random.default_rng(seed)
            n = rng.integers(3, 13)
            a, b = create_gram_matrix(rng, n, 10 ** rng.uniform(-5.5, -4)), rng.normal(size=(n, 1))
            save(a, b)
            summary = self.succeed("solve a.npy b.npy -o x.npy" + " --spd" * (seed % 2))
            error = forward_error(a, np.load("x.npy"), b)
            self.assertLessEqual(error, summary["forward_error_bound"], f"seed {seed}")

    def test_hilbert_matrices_are_solved_to_working_precision(self):
        for precision, n in ("s", 5), ("c", 5), ("d", 11), ("z", 11):
            a = (1 / (np.arange(n)[:, None] + np.arange(n) + 1)).astype(DTYPES[precision])
            b = random_matrix((n, 2), precision)
            save(a, b)
            self.succeed("lu a.npy -o factors")
            for line in ("solve a.npy b.npy", "solve a.npy b.npy --spd", "solve factors b.npy",
                         "inverse a.npy"):
                bound = self.succeed(f"{line} -o x.npy")["forward_error_bound"]
                rhs = np.eye(n, dtype=a.dtype) if "inverse" in line else b
                self.assertLessEqual(forward_error(a, np.load("x.npy"), rhs), bound)
                self.assertLess(bound, 100 * np.finfo(a.dtype).eps)

    def test_many_columns_are_refined(self):
        """A and X have few digits, so that B = A X is exact."""
        n, rng = 300, np.random.default_rng(0)
        for precision, flag, rank_count in (("d", "", 1), ("z", "--adjoint", 1), ("s", "", 1),
                                            ("c", "--transpose", 1), ("d", "--transpose", 4)):
            a = rng.choice([-1, 1j if precision in "cz" else 1], (n, n)) + 40.0 * np.eye(n)
            a[-1] = a[0] - a[1] + np.eye(n)[-1] * 2.0 ** (-12 if precision in "sc" else -39)
            expected = rng.integers(-4, 5, (n, n - 9)) * 2.0 ** rng.integers(-9, 9, n - 9)
            a *= 2.0 ** rng.integers(-20, 20, (n, 1))
            save(*(m.astype(DTYPES[precision]) for m in (OPERATIONS[flag](a), a @ expected)))
            line = f"solve a.npy b.npy -o x.npy {flag}"
            summary = (self.succeed(line) if rank_count == 1
                       else self.succeed_on(rank_count, f"{line} --dist-block 7"))
            errors = abs(np.load("x.npy") - expected).max(axis=0) / abs(expected).max(axis=0)
            self.assertLessEqual(errors.max(), summary["forward_error_bound"], precision)
            self.assertLess(summary["forward_error_bound"], 0.2, precision)

    def test_large_inverse_is_refined(self):
        block = 1 / (np.arange(11)[:, None] + np.arange(11) + 1)
        np.save("a.npy", np.kron(np.eye(25), block))
        bound = self.succeed("inverse a.npy -o x.npy")["forward_error_bound"]
        self.assertLess(bound, 0.1)
        error = forward_error(block, np.load("x.npy")[-11:, -11:], np.eye(11))
        self.assertLessEqual(error, min(bound, 1e-5))

    def test_rank_deficient_rectangles_are_rejected(self):
        shapes = (5, 4), (50, 30), (300, 7), (260, 200)
        for seed, (precision, (m, n)) in enumerate(itertools.product("sdcz", shapes)):
            rng = np.random.default_rng(seed)
            left = np.round(9 * random_matrix((m, n - 1), precision, seed))
            a = (left @ rng.integers(-9, 10, (n - 1, n))).astype(left.dtype)
            for oriented in a, a.T:
                np.save("a.npy", oriented)
                self.refuse(NO_ANSWER, "rank deficient|zero pivot", "lu a.npy")
        self.refuse_on(NO_ANSWER, "rank deficient", ranks(4, "lu a.npy --dist-block 7"))
        self.assertIn("forced", self.succeed("lu a.npy --force"))

    def test_full_rank_rectangles_are_factored(self):
        for precision, m in itertools.product("sdcz", (9, 90)):
            a = random_matrix((m, 6), precision)
            repeated = a.copy()
            repeated[1] = a[0] * (1 + 2 * np.finfo(a.dtype).eps * a[1].real)
            weighted = a * np.logspace(-12, 12, m, dtype=a.real.dtype)[:, None]
            for matrix in repeated, weighted, weighted.T:
                np.save("a.npy", matrix)
                self.assertNotIn("forced", self.succeed("lu a.npy"))


class TriangularBound(RanksTest):
    def solve_triangular(self, t, b, options="", alpha=1, rank_count=1):
        """Solve t X = alpha b, posed as `options` say, check the bound, and return it."""
        is_right = "right" in options
        operation = OPERATIONS[next((word for word in options.split() if word in OPERATIONS), "")]
        save(operation(t.T if is_right else t), b.T if is_right else b)
        line = f"trsm a.npy b.npy -o x.npy {options}"
        summary = self.succeed(line) if rank_count == 1 else self.succeed_on(rank_count, line)
        x = np.load("x.npy")
        error = forward_error(t, x.T if is_right else x, alpha * b)
        self.assertLessEqual(error, summary["forward_error_bound"], options)
        return summary["forward_error_bound"]

    def test_ill_conditioned_triangle_is_rejected_unless_forced(self):
        t = create_ill_conditioned_triangle(80)
        for side, flag, diagonal in itertools.product(("left", "right"), OPERATIONS,
                                                      ("unit", "non-unit")):
            a, x = OPERATIONS[flag](t), random_matrix((80, 80))
            save(a, t @ x if side == "left" else x @ t)
            line = f"trsm a.npy b.npy -o x.npy --side {side} --diagonal {diagonal} {flag}"
            self.refuse(NO_ANSWER, "singular to working precision", line)
        summary = self.succeed(f"{line} --force")
        self.assertIn("forced", summary)
        self.assertGreater(summary["forward_error_bound"], 1)

    def test_badly_scaled_triangles_are_solved_in_every_form(self):
        forms = itertools.product("sdcz", ("left", "right"), OPERATIONS, (np.tril, np.triu))
        for seed, (precision, side, flag, take_triangle) in enumerate(forms):
            rng = np.random.default_rng(seed)
            max_exponent = 140 if precision in "dz" else 14
            rows, cols = 10 ** rng.uniform(-max_exponent, max_exponent, (2, 9, 1))
            core = take_triangle(random_matrix((9, 9), precision, seed) + 3 * np.eye(9))
            t = (rows * core * cols.T).astype(DTYPES[precision])
            b = (rows * random_matrix((9, 3), precision, seed)).astype(t.dtype)
            bound = self.solve_triangular(t, b, f"--side {side} {flag} --alpha -2", -2)
            self.assertLess(bound, 1e5 * np.finfo(t.dtype).eps)

    def test_unknowns_may_span_more_than_the_exponent_range(self):
        for precision, max_exponent in ("s", 30), ("d", 290):
            core = np.tril(random_matrix((9, 9)) + 3 * np.eye(9))
            t = (core * np.logspace(max_exponent, -max_exponent, 9)).astype(DTYPES[precision])
            bound = self.solve_triangular(t, random_matrix((9, 2), precision))
            self.assertLess(bound, 1e5 * np.finfo(t.dtype).eps)

    def test_exact_solutions_of_ill_conditioned_triangles_are_accepted(self):
        t = create_ill_conditioned_triangle(60) * (1 + 1j)
        b = t @ np.random.default_rng(0).integers(1, 9, (60, 2))
        for side, flag in itertools.product(("left", "right"), OPERATIONS):
            options = f"--side {side} {flag} --alpha 2i"
            self.assertLess(self.solve_triangular(t, b, options, 2j), 1e-15)
        self.assertLess(self.solve_triangular(t, b, f"{options} --dist-block 7", 2j, 4), 1e-15)

    def test_extreme_magnitudes_are_solved(self):
        for precision in "sd":
            limits = np.finfo(DTYPES[precision])
            for size in limits.smallest_subnormal, limits.tiny, limits.max / 16:
                t = size * np.eye(3, dtype=limits.dtype)
                self.assertLess(self.solve_triangular(t, t), 100 * limits.eps)

    def test_zero_right_hand_sides_have_no_error(self):
        save(create_ill_conditioned_triangle(80), np.zeros((80, 2)))
        self.assertEqual(self.succeed("trsm a.npy b.npy")["forward_error_bound"], 0)


if __name__ == "__main__":
    main()
