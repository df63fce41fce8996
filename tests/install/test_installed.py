"""Installs an existing build into a scratch prefix, and uses that copy as an outsider would.

Arguments: the build folder, its prefix, and then unittest's.
"""
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD, BUILD_PREFIX = sys.argv[1:3]
SOURCE = Path(__file__).resolve().parents[2]


def run(line, **variables):
    """Runs a line of bash in the scratch folder, and returns both its streams."""
    result = subprocess.run(["bash", "-ec", line], env=os.environ | variables, text=True, timeout=120,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    assert result.returncode == 0, f"{line}\n{result.stdout}"
    return result.stdout


def needs(*programs):
    return unittest.skipUnless(all(map(shutil.which, programs)), f"needs {programs}")


def exports(library):
    return {line.split()[-1] for line in run(f"nm -D --defined-only {library}").splitlines()}


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        os.chdir(scratch.name)
        run('meson install --no-rebuild --destdir "$PWD/stage" -C "$BUILD"', BUILD=BUILD)
        cls.prefix = Path(scratch.name, "prefix")
        Path("stage" + BUILD_PREFIX).rename(cls.prefix)
        # Another --prefix would mean another build; this line is all that it changes.
        for package in cls.prefix.rglob("*.pc"):
            package.write_text(re.sub("^prefix=.*", f"prefix={cls.prefix}", package.read_text()))
        cls.libdir = next(cls.prefix.rglob("libtileflow.so")).parent
        shutil.copytree(cls.prefix / "share/doc/tileflow/examples", ".", dirs_exist_ok=True)
        # Meson points this at the build folder.
        paths = os.environ.get("LD_LIBRARY_PATH", "").split(":")
        os.environ["LD_LIBRARY_PATH"] = ":".join(p for p in paths if p and not p.startswith(BUILD))
        for name, folder in {"PATH": cls.prefix / "bin",
                             "PKG_CONFIG_PATH": cls.libdir / "pkgconfig"}.items():
            os.environ[name] = f"{folder}:{os.environ.get(name, '')}"
        cls.commands = re.findall(r"^  (\w+) ", run("tileflow --help"), re.M)

    def test_the_command_solves(self):
        self.assertLess(json.loads(run("tileflow solve random:300 --json"))["backward_error"], 1e-14)

    def test_nothing_is_loaded_from_the_checkout(self):
        loaded = run(f"ldd {self.prefix}/bin/tileflow {self.libdir}/*.so")
        for text in "not found", f"{SOURCE}/", f"{BUILD}/":
            self.assertNotIn(text, loaded)

    def test_serial_libraries_load_no_mpi(self):
        self.assertNotIn("libmpi", run(f"ldd {self.libdir}/libtileflow{{,_lapack_module}}.so"))

    def test_libraries_are_versioned(self):
        for name in "tileflow", "tileflow_lapack", "tileflow_scalapack":
            self.assertIn(f"soname: [lib{name}.so.0]", run(f"readelf -d {self.libdir}/lib{name}.so"))

    def test_libraries_export_only_their_api(self):
        headers = "".join(path.read_text() for path in self.prefix.glob("include/*.h"))
        declared = set(re.findall(r"^TFL_API [^(;]*?(\w+)[(;]", headers, re.M))
        internal_headers = "".join(path.read_text() for layer in ("runtime", "dist", "algorithms")
                                   for path in (SOURCE / layer).rglob("*.h"))
        for_modules = set(re.findall(r"TFL_MODULE_API [^(;]*?(tfl_\w+)[(\[]", internal_headers))
        self.assertEqual(exports(self.libdir / "libtileflow.so"), declared | for_modules)
        for name, pattern in {"lapack": "[sdcz][a-z]+_|cblas_[sdcz][a-z]+|openblas_thread_timeout",
                              "scalapack": "p[sdcz][a-z]+_|C?blacs_(grid)?exit_?"}.items():
            symbols = exports(self.libdir / f"libtileflow_{name}.so")
            self.assertGreater(len(symbols), 20)
            self.assertEqual([symbol for symbol in symbols if not re.fullmatch(pattern, symbol)], [])

    def compile_each_header(self, command):
        headers = sorted(self.prefix.glob("include/*.h"))
        self.assertEqual([path.name for path in headers],
                         sorted(path.name for path in SOURCE.glob("include/*.h")))
        # Warnings in the headers of StarPU, hwloc and MPI are not tileflow's.
        flags = run("pkg-config --cflags tileflow_sched mpi-c").split()
        flags = " ".join(flag.replace("-I", "-isystem", 1) for flag in flags
                         if flag != f"-I{self.prefix}/include")
        for header in headers:
            # StarPU's headers use POSIX types, which ISO mode hides.
            posix = "-D_POSIX_C_SOURCE=200809L" if "<starpu.h>" in header.read_text() else ""
            with self.subTest(header.name):
                run(f"echo '#include \"{header}\"' | {command} -pedantic-errors -Wall -Wextra"
                    f" -Werror -fsyntax-only {posix} {flags} -")

    def test_each_header_is_valid_c11(self):
        self.compile_each_header("cc -x c -std=c11")

    @needs("c++")
    def test_each_header_is_valid_cpp(self):
        for standard in "c++11", "c++23":
            self.compile_each_header(f"c++ -x c++ -std={standard}")

    @needs("groff")
    def test_the_man_page_has_every_command_and_option(self):
        page = run(f"groff -man -ww -Tascii -P-cbou -rLL=300n {self.prefix}/share/man/man1/tileflow.1")
        self.assertNotIn("troff:", page)
        self.assertIn("bench", self.commands)
        for command in self.commands:
            self.assertIn(f"tileflow {command} ", page)
            for option in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", run(f"tileflow {command} -h"), re.M):
                self.assertIn(option, page)

    def complete(self, line):
        *_, before, word = words = line.split(" ")
        return run(f"source {self.prefix}/share/bash-completion/completions/tileflow.bash;"
                   f"COMP_WORDS=({line}); COMP_CWORD={len(words) - 1};"
                   f"_tileflow tileflow '{word}' '{before}'; echo ${{COMPREPLY[@]}}").split()

    def test_completion(self):
        self.assertEqual(self.complete("tileflow "), self.commands + ["--help", "--version"])
        self.assertEqual(self.complete("tileflow bench --rou"), ["--rounds"])
        self.assertEqual(self.complete("tileflow solve --precision "), list("sdcz"))
        self.assertEqual(self.complete("tileflow solve -o "), [])

    def test_c_example(self):
        self.assertIn("solved 500",
                      run("cc solve.c $(pkg-config --cflags --libs tileflow) -lm -o solve; ./solve"))

    def test_mpi_example(self):
        output = run("mpicc communicator.c $(pkg-config --cflags --libs tileflow) -lm -o teams;"
                     "mpirun -np 4 ./teams")
        self.assertIn("team 0 solved 300", output)
        self.assertIn("team 1 solved 400", output)

    @needs("mpifort", "gfortran")
    def test_fortran_example(self):
        if "/" not in run("cc -print-file-name=libscalapack-openmpi.so"):
            self.skipTest("needs ScaLAPACK")
        output = run("mpifort scalapack.f90 $(pkg-config --libs tileflow_scalapack)"
                     " -lscalapack-openmpi -o scalapack; mpirun -np 2 ./scalapack",
                     TILEFLOW_OPTIONS="--stats")
        self.assertIn("solved 400", output)
        self.assertEqual(output.count("pdgesv: 1 taken, 0 forwarded"), 2)

    def test_numpy_example(self):
        output = run("LD_PRELOAD=$(pkg-config --variable=libdir tileflow)/libtileflow_lapack.so"
                     f" LD_DEBUG=bindings {sys.executable} numpy_solve.py 2>log; grep dgesv_ log")
        self.assertIn("solved 500", output)
        self.assertRegex(output, r"numpy.* to \S*libtileflow_lapack.*`dgesv_'")

    def test_policy_example(self):
        output = run("cc -shared -fPIC policy.c $(pkg-config --cflags --libs tileflow_sched) -o p.so;"
                     "tileflow solve random:300 --sched ./p.so --json")
        self.assertGreater(json.loads(output)["tasks"], 0)

    @needs("cmake")
    def test_cmake_project(self):
        version = re.search(r"(\d+)\.(\d+)", run("cmake --version")).groups()
        if tuple(map(int, version)) < (4, 4):
            self.skipTest("needs CMake 4.4")
        self.assertIn("solved 500", run("cmake -G Ninja -S . -B cm; cmake --build cm; cm/solve"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
