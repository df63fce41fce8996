"""tileflow predict: costs that can be worked out by hand, sampling, measuring and bad usage."""
import json
import subprocess
import sys
import unittest

TILEFLOW, MPIRUN = sys.argv[1:3]
CORI = "-r 9.32 -g 1066 -l 1842436"


def run(line, launcher=()):
    return subprocess.run([*launcher, TILEFLOW, "predict", *line.split(), "--workers", "1", "--json"],
                          capture_output=True, text=True, timeout=200, check=False)


def predict(line, launcher=()):
    result = run(line, launcher)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def phase(summary, name):
    return next(row for row in summary["phases"] if row["phase"] == name)


class Predict(unittest.TestCase):
    def test_one_rank_costs_the_flops_of_lu(self):
        summary = predict("lu -n 3000 -r 1")
        self.assertAlmostEqual(summary["seconds"], 18, delta=0.1)
        self.assertEqual(summary["messages"], 0)

    def test_gemv_costs_what_the_formula_says(self):
        for exchange, supersteps in (("full", 1), ("ring", 3)):
            summary = predict(f"gemv -n 4000 --ranks 4 -r 1 -g 100 -l 50000 --topology {exchange}")
            flops = 2 * 4000 * 1000 + 3000 * 100 + supersteps * 50000
            self.assertAlmostEqual(summary["seconds"], flops * 1e-9, places=9)
            self.assertEqual((summary["messages"], summary["bytes"]), (12, 12 * 8000))

    def test_two_phases_trade_words_for_supersteps(self):
        line = f"lu -n 10000 --grid 1x64 --pivot column --dist-block 1 --panel 16 {CORI}"
        one, two = (phase(predict(f"{line} --broadcast {rule}"), "column broadcast")
                    for rule in ("one-phase", "two-phase"))
        self.assertAlmostEqual(one["h"] / (63 * 10000**2 / 2), 1, delta=0.02)
        self.assertAlmostEqual(two["h"] / 10000**2, 1, delta=0.05)
        self.assertEqual(two["supersteps"], 2 * one["supersteps"])

    def test_a_sample_is_close_to_the_whole(self):
        line = f"lu -n 6000 --grid 3x4 {CORI}"
        sample, whole = predict(line), predict(line + " --exact")
        self.assertNotIn("messages", sample)
        self.assertAlmostEqual(sample["seconds"] / whole["seconds"], 1, delta=0.1)

    def test_the_best_settings_give_the_best_time(self):
        line = f"lu -n 100000 --ranks 256 --pivot column {CORI}"
        summary = predict(line + " --panel 16 --broadcast one-phase")
        best = summary["best"]
        again = predict(
            f"{line} --grid {best['grid']} --panel {best['panel']} --broadcast {best['broadcast']}")
        self.assertLess(best["seconds"], summary["seconds"])
        self.assertAlmostEqual(again["seconds"], best["seconds"])
        self.assertAlmostEqual(sum(row["seconds"] for row in again["phases"]), again["seconds"])

    def test_ranks_measure_what_is_not_given(self):
        machine = predict("lu -n 500 -g 7", (MPIRUN, "-np", "2"))["machine"]
        self.assertEqual(machine["g"], 7)
        self.assertTrue(all(machine[name] > 0 for name in ("r_gflops", "l", "o")), machine)

    def test_bad_usage_is_refused(self):
        for line, word in (("qr -n 9", "lu, gemv"), ("lu", "-n"), ("lu -n 0", "size"),
                           ("lu -n 9 -r 0", "rate"), ("lu -n 9 -r 1 -g nan", "gap"),
                           ("lu -n 9 -r 1 --ranks 4", "mpirun"), ("lu -n 9 --transpose", "gemv"),
                           (f"lu -n 9 --ranks 5 --grid 2x2 {CORI}", "does not fit"),
                           (f"lu -n 9 --grid 99999x99999 {CORI}", "stop at")):
            result = run(line)
            self.assertEqual(result.returncode, 2, line)
            self.assertIn(word, result.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
