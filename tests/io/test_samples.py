"""The public Matrix Market samples."""
import numpy as np
from harness import BAD_INPUT, DATA, CommandTest, main, read_market

FORMATS = DATA / "formats"

# A pattern for the message, by the start of the file's name.
INVALID = {
    "bad_banner": "line 1: .*banner",
    "bad_field": "line 1: the field",
    "bad_format": "line 1: the format",
    "bad_object": "line 1: the object",
    "bad_symmetry": "line 1: the symmetry",
    "bad_value": "line 3: 'not_a_double' is not a number",
    "dimensions_out_of_range": "line 3: .* count -3 is outside",
    "indices_out_of_range": "line [56]: .* index .* is outside 1 to 7",
    "matrix_coord_too_long": "line 7: more entries",
    "overflow_dim": r"line \d: the row count .* is outside",
    "overflow_index": r"line \d: the row index .* is outside",
    "truncated_header_1": r"line \d: .*ends before",
    "truncated_header_2": "line 1: .*four words",
    "truncated_line": "line 2: .*12 entries",
}

# The matrix, or a pattern for the message.
LENIENT = {
    "coordinate_hermitian_real_row": [[0, 0, 10], [0, 0, 20], [10, 20, 30]],
    "cr_only_newlines": np.eye(3),
    "matrix_coordinate_complex_hermitian": "line 6: .*must be real",
    "matrix_coordinate_real_skew-symmetric": "line 6: .*must be zero",
    "overflow_value_gt_float64": r"line \d: 1E310 overflows",
    "overflow_value_gt_int64": np.diag([1, 2.0**31, 19223372036854775808.0]),
    "permissive_banner": np.eye(3),
    "permissive_lines_indented": [[1]],
    "vector": [101, 202, 0, 404],
}


class Samples(CommandTest):
    def check_folder(self, folder, expectation):
        paths = sorted(folder.glob("*.mtx*"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                expected = expectation(path)
                if isinstance(expected, str):
                    self.refuse(BAD_INPUT, f"{path.name}: {expected}", "convert", path, "x.npy")
                else:
                    self.assert_equal(self.read(path), expected)

    def check_table(self, folder, table):
        self.check_folder(folder, lambda path: next(
            expected for start, expected in table.items() if path.name.startswith("fmm_" + start)))

    def test_valid(self):
        def expectation(path):
            if "nist_ex1" in path.name:  # SciPy does not read all of its free-format spellings
                return read_market(FORMATS / "fmm_nist_ex1.mtx")
            general = path.with_name(path.stem + "_general.mtx")
            return read_market(general if general.exists() else path)

        self.check_folder(FORMATS, expectation)

    def test_invalid(self):
        self.check_table(FORMATS / "invalid", INVALID)

    def test_lenient(self):
        self.check_table(FORMATS / "lenient", LENIENT)


if __name__ == "__main__":
    main(needs=FORMATS)
