"""Runs the shell blocks of README.md and docs/, and checks the commands and links that they name.

A page's blocks run in order, in a scratch folder that stands for the checkout. A block is only
read if the line above it is `<!-- not run: the reason -->`. The argument is the build folder.
"""
import functools
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import scipy.io
from harness import TILEFLOW, random_matrix
from pages import PAGES, README, ROOT, anchors, command_lines, links, shell_blocks, tileflow_calls

BUILD = Path(sys.argv.pop(1)).resolve()
ORDER = 60
CHANGES_THE_SYSTEM = r"\b(sudo|apt|dpkg|debootstrap|meson|ninja|make|pip|sbatch|qsub)\b|--submit"

# Files that a page may take for granted. Each is made only for the pages that name it.
RECIPES = {
    "program": f"cp '{ROOT}/tests/docs/program.c' . && cc program.c -llapack -o program",
    "run.json": "tileflow solve A.npy --tile 16 --trace run.json",
    "before.json": "tileflow solve A.npy --tile 16 --trace before.json",
    "after.json": "tileflow solve A.npy --tile 32 --trace after.json",
    "sweep.csv": "tileflow sweep lu -n 50,100 --repeats 1 -o sweep.csv",
}


def make_checkout(folder):
    # Only the products are linked, so that a block cannot reconfigure the real build folder.
    for name, target in {"tools/tileflow": TILEFLOW,
                         "compat/libtileflow_lapack.so": BUILD / "compat/libtileflow_lapack.so"}.items():
        (folder / "build" / name).parent.mkdir(parents=True)
        (folder / "build" / name).symlink_to(target)
    for name in ("examples", "include"):
        (folder / name).symlink_to(ROOT / name)
    square = random_matrix((ORDER, ORDER))
    vector = random_matrix((ORDER, 1), seed=1)
    # A is positive definite, so that it serves every command.
    for name, matrix in {"A": square + square.T + 2 * ORDER * np.eye(ORDER), "B": square,
                         "b": vector, "x": vector}.items():
        np.save(folder / f"{name}.npy", matrix)
        np.savetxt(folder / f"{name}.csv", matrix, delimiter=",")
        scipy.io.mmwrite(str(folder / f"{name}.mtx"), matrix)


def as_if_installed(home):
    paths = {"PATH": [Path(TILEFLOW).parent], "PKG_CONFIG_PATH": [BUILD / "meson-uninstalled"],
             "CPATH": [ROOT / "include"], "LIBRARY_PATH": [BUILD, BUILD / "compat"],
             "LD_LIBRARY_PATH": [BUILD, BUILD / "compat"]}
    return os.environ | {"HOME": str(home)} | {
        name: ":".join(map(str, filter(None, [*folders, os.getenv(name)])))
        for name, folders in paths.items()}


@functools.cache
def help_of(*command):
    return subprocess.run([TILEFLOW, *command, "--help"], capture_output=True, text=True,
                          check=True).stdout


def subcommands():
    return re.findall(r"^  ([a-z]+) ", help_of(), re.M)


def options_of(command):
    return set(filter(None, sum(re.findall(r"^ +(?:(-\w), )?(--[\w-]+)", help_of(command), re.M), ())))


class ManualTest(unittest.TestCase):
    def run_script(self, script, folder):
        self.assertNotRegex(script, CHANGES_THE_SYSTEM, "mark this block as not run")
        result = subprocess.run(["bash", "-exo", "pipefail", "-c", script], cwd=folder,
                                env=as_if_installed(folder), stdin=subprocess.DEVNULL,
                                stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
                                check=False)
        self.assertEqual(result.returncode, 0, result.stderr)

    def run_page(self, page, blocks, folder):
        make_checkout(folder)
        for name, recipe in RECIPES.items():
            if any(name in block.text for block in blocks):
                self.run_script(recipe, folder)
        for block in blocks:
            with self.subTest(f"{page.name}:{block.line}"):
                self.run_script(block.text, folder)

    def test_shell_blocks_run(self):
        runnable = {page: [block for block in shell_blocks(page) if block.runs] for page in PAGES}
        self.assertTrue(runnable[README])
        for page in filter(runnable.get, PAGES):
            with tempfile.TemporaryDirectory() as folder:
                self.run_page(page, runnable[page], Path(folder))

    def test_subcommands_and_options_exist(self):
        calls = [(page, call) for page in PAGES for line in command_lines(page)
                 for call in tileflow_calls(line)]
        self.assertTrue(calls)
        for page, (command, *words) in calls:
            if command == "COMMAND":
                continue
            with self.subTest(f"{page.name}: {command} {' '.join(words)}"):
                if command.startswith("--"):
                    self.assertTrue(help_of(command))
                    continue
                self.assertIn(command, subcommands())
                used = {word.split("=")[0] for word in words if re.match(r"--?[a-z]", word)}
                self.assertEqual(used - options_of(command), set())

    def test_every_subcommand_and_shared_option_is_listed(self):
        text = (ROOT / "docs/command.md").read_text()
        names = [*subcommands(), *options_of("info") - {"-h", "--help"}]
        self.assertEqual([name for name in names if not re.search(f"`{name}[ `]", text)], [])

    def test_links_lead_somewhere(self):
        broken = [f"{page.name}: {path.name}#{anchor}" for page in PAGES for path, anchor in links(page)
                  if not path.exists() or anchor and anchor not in anchors(path)]
        self.assertEqual(broken, [])

    def test_readme_lists_every_page(self):
        self.assertEqual(set(PAGES) - {README} - {path for path, _ in links(README)}, set())


if __name__ == "__main__":
    unittest.main()
