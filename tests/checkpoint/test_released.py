"""Files that other versions stored: those in released/, and any in ../shared/released."""

import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
from harness import BAD_INPUT, DATA, main
from running import InterruptingTest, edit_manifest, manifest

FIXTURES = Path(__file__).resolve().parent / "released"
RELEASES = sorted([*FIXTURES.glob("*/A.npy"), *DATA.parent.glob("released/*/A.npy")])
RESUME = "solve A.npy b.npy -o x.npy --checkpoint checkpoint"


def copy_files(source):
    """Into the current directory, without the modes of a read-only source."""
    for path in source.rglob("*"):
        if path.is_file():
            destination = path.relative_to(source)
            destination.parent.mkdir(exist_ok=True)
            shutil.copyfile(path, destination)


def iterate_releases():
    """Copies each release's files in turn."""
    assert RELEASES
    for path in RELEASES:
        copy_files(path.parent)
        yield path.parent


def read_json(path):
    return json.loads(Path(path).read_text())


def set_other_version(content):
    content["tileflow"] = "0.0.7"


class ReleasedTest(InterruptingTest):
    def assert_solved(self, summary, resumed_step=None):
        """Wrong factors would still give the solution, by the fallback to QR."""
        self.assertEqual((summary["method"], summary.get("resumed_step")), ("lu", resumed_step))
        x = np.load("x.npy")
        self.assert_close(x, np.arange(1, len(x) + 1), epsilons=2000)


class StoredFormats(ReleasedTest):
    def test_saved_factors(self):
        for _ in iterate_releases():
            self.assert_solved(self.succeed("solve factors b.npy -o x.npy"))

    def test_checkpoint_of_any_version_and_kernel_set(self):
        path = Path("checkpoint/checkpoint.json")
        for edit in (
            lambda content: None,
            set_other_version,
            lambda content: content["sizes"]["options"].update(kernels="avx512"),
            lambda content: content["sizes"]["options"].update(kernels="sve"),
        ):
            for _ in iterate_releases():
                edit_manifest(edit, path)
                step = read_json(path)["step"]
                self.assert_solved(self.succeed(RESUME), step)
                self.assertFalse(path.parent.exists())

    def test_checkpoint_with_default_sizes_on_two_ranks(self):
        copy_files(FIXTURES / "0.1.0")
        index = np.arange(200 * 200, dtype=np.int64).reshape(200, 200)
        a = ((index**3 + 7 * index) % 10007 % 199 - 99).astype(np.float32)
        np.save("A.npy", a)
        np.save("b.npy", a @ np.arange(1, 201, dtype=np.float32))
        self.assert_solved(self.succeed_on(2, RESUME + "_two_ranks"), 2)

    def test_profile(self):
        info = self.succeed("info")
        sizes = "/".join(str(info["cache_bytes"].get(f"L{i}", 0) >> 10) for i in (1, 2, 3))
        machine = f"{info['cpu']}, {info['kernels']}, caches of {sizes} KB"
        environment = {**os.environ, "TILEFLOW_PROFILE": "profile.json"}
        for _ in iterate_releases():
            profile = {**read_json("profile.json"), "machine": machine}
            Path("profile.json").write_text(json.dumps(profile))
            self.assertEqual(self.succeed("info", env=environment)["profile"], "profile.json")

    def test_trace(self):
        for _ in iterate_releases():
            events = read_json("trace.json")["traceEvents"]
            (report,) = self.succeed("report trace.json -o page.html")["traces"]
            self.assertEqual(report["tasks"], sum(event.get("cat") == "task" for event in events))
            self.assertEqual(report["messages"], sum(event["ph"] == "s" for event in events))

    def test_sweep_table(self):
        def read_rows(path):
            rows = csv.DictReader(Path(path).read_text().splitlines())
            return [{name: value for name, value in row.items() if value} for row in rows]

        for _ in iterate_releases():
            Path("merged.csv").unlink(missing_ok=True)
            self.succeed("report sweep.csv -o page.html")
            self.succeed("sweep --merge sweep.csv -o merged.csv")
            self.assertEqual(read_rows("merged.csv"), read_rows("sweep.csv"))

    def test_newer_formats_are_refused(self):
        copy_files(FIXTURES / "0.1.0")
        edit_manifest(lambda content: content.update(format=3), Path("checkpoint/checkpoint.json"))
        self.refuse(BAD_INPUT, "checkpoint: it has format version 3", RESUME)
        for name, key in ("factors/factors.json", '"version": '), ("trace.json", '_version":'):
            Path(name).write_text(Path(name).read_text().replace(f"{key}1", f"{key}2"))
        self.refuse(BAD_INPUT, "format version 2", "solve factors b.npy")
        self.refuse(BAD_INPUT, "format version 2", "report trace.json")


class ChangedDefaults(ReleasedTest):
    """An edited manifest stands for a version with other defaults."""

    line = "solve A.npy b.npy -o x.npy"

    def save_system(self):
        a = np.random.default_rng(0).integers(-(10**6), 10**6, (600, 600)).astype(float)
        np.save("A.npy", a)
        np.save("b.npy", a @ np.arange(1, 601))

    def stop_as_other_version(self, options, rank_count=1):
        self.save_system()
        saved = self.stop(f"{self.line} {options}", rank_count, when=lambda: manifest()["step"] > 2)
        edit_manifest(set_other_version)
        return saved["step"]

    def test_other_panels(self):
        step = self.stop_as_other_version("--panel 3")
        edit_manifest(lambda content: content["sizes"]["options"].update(panel="auto"))
        self.assert_solved(self.succeed(f"{self.line} --checkpoint saved"), step)

    def test_other_grid_and_distribution_block(self):
        step = self.stop_as_other_version("--panel 4 --grid 2x1 --dist-block 7", 2)
        self.assert_solved(self.succeed_on(2, f"{self.line} --checkpoint saved"), step)

    def test_another_matrix_is_refused(self):
        """Also one with the same first pivot, whose run would overwrite the checkpoint."""
        self.stop_as_other_version("--panel 4")
        a = np.load("A.npy")
        a[-1, -1] += 1
        np.save("A.npy", a)
        self.refuse(BAD_INPUT, "another input", f"{self.line} --checkpoint saved")


if __name__ == "__main__":
    main()
