""".npy files, against NumPy."""
import gzip
import itertools
import struct
from pathlib import Path

import numpy as np
from harness import BAD_INPUT, DTYPES, CommandTest, main, random_matrix


def write_raw(dictionary, data=b""):
    header = dictionary.encode()
    Path("a.npy").write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data)


class Npy(CommandTest):
    def test_every_type_order_and_byte_order(self):
        for code, order, byte_order in itertools.product(
                "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split(), "CF", "<>"):
            with self.subTest(code=code, order=order, byte_order=byte_order):
                dtype = np.dtype(byte_order + code)
                if dtype.kind in "iu":
                    a = np.array([[np.iinfo(dtype).min, 1, 2], [3, np.iinfo(dtype).max, 5]], dtype)
                else:
                    a = random_matrix((2, 3), "z" if dtype.kind == "c" else "d")
                    a = a > 0 if code == "b1" else a.astype(dtype)
                np.save("a.npy", np.asarray(a, order=order))
                expected = {"f2": "f4", "f4": "f4", "c8": "c8", "c16": "c16"}.get(code, "f8")
                actual = self.read("a.npy")
                self.assertEqual(actual.dtype, expected)
                self.assert_equal(actual, a.astype(expected))

    def test_every_half_precision_value(self):
        a = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
        np.save("a.npy", a)
        self.assert_equal(self.read("a.npy"), a)

    def test_shapes_that_end_inside_a_block(self):
        for shape, order in itertools.product(
                [(0,), (0, 3), (3, 0), (70001,), (70001, 2), (67, 1500), (2, 2100000)], "CF"):
            a = np.asarray(random_matrix(shape, "s"), order=order)
            np.save("a.npy", a)
            self.assert_equal(self.read("a.npy"), a)

    def test_versions_and_gzip(self):
        a = random_matrix((3, 4))
        for version, opener in (1, gzip.open), (2, open), (3, open):
            with opener("a.npy", "wb") as file:
                np.lib.format.write_array(file, a, version=(version, 0))
            self.assert_equal(self.read("a.npy"), a)

    def test_long_header_from_another_writer(self):
        write_raw('{"shape":(1L,2L),' + " " * 900 + '"fortran_order" : False,"descr":"|u1"}\n', b"\7\5")
        self.assert_equal(self.read("a.npy"), [[7, 5]])

    def test_conversion(self):
        for source, wanted in "sd", "ds", "sz", "dc", "zc", "cz":
            a = random_matrix((4, 5), source)
            np.save("a.npy", a)
            self.assert_equal(self.read("a.npy", f"--precision {wanted}"), a.astype(DTYPES[wanted]))
        self.refuse(BAD_INPUT, "complex", "convert a.npy x.npy --precision d")
        np.save("a.npy", [[1, np.inf, 1e39]])
        self.refuse(BAD_INPUT, r"1e\+39 in row 1, column 3 overflows",
                    "convert a.npy x.npy --precision s")

    def test_arrays_that_are_not_matrices(self):
        for pattern, a in {"object array": np.array([1, None]), "3 dimensions": np.ones((2, 2, 2)),
                           "structured": np.zeros(2, "f8,i4"), "'U1'": np.array(["a"])}.items():
            np.save("a.npy", a)
            self.refuse(BAD_INPUT, "a.npy: .*" + pattern, "convert a.npy x.npy")

    def test_damaged_files(self):
        np.save("a.npy", np.ones((4, 4)))
        whole = Path("a.npy").read_bytes()
        for content, pattern in (
                (b"", "header"), (whole[:50], "header"), (b"just some text", "does not start"),
                (whole[:-1], "128 bytes: more than the file holds"), (whole * 2, "more data"),
                (gzip.compress(whole[:-1]), "ends before"), (whole[:6] + b"\4" + whole[7:], "version"),
                (whole.replace(b"(4, 4)", b"(4,-4)"), "shape"),
                (whole.replace(b"False", b"Maybe"), "fortran_order")):
            Path("a.npy").write_bytes(content)
            self.refuse(BAD_INPUT, "a.npy: .*" + pattern, "convert a.npy x.npy")

    def test_size_that_wraps_around(self):
        write_raw(f"{{'descr': '<f8', 'fortran_order': True, 'shape': ({2**32}, {2**32})}}")
        self.refuse(BAD_INPUT, f"{2**67} bytes", "convert a.npy x.npy")


if __name__ == "__main__":
    main()
