"""The library's file calls, in a host program whose locale has a decimal comma."""
import ctypes
import locale
import os
import subprocess
from pathlib import Path

from harness import CommandTest, main

TFL_OK, TFL_S = 0, 0


class DecimalComma(CommandTest):
    def test_files_keep_the_point_and_the_host_its_locale(self):
        subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./de_DE"], check=True)
        os.environ["LOCPATH"] = os.getcwd()
        locale.setlocale(locale.LC_NUMERIC, "de_DE")
        text = "%%MatrixMarket matrix array real general\n1 1\n1.5\n"
        Path("a.mtx").write_text(text, encoding="ascii")

        library = ctypes.CDLL(os.environ["LIBTILEFLOW"])
        queue, matrix = ctypes.c_void_p(), ctypes.c_void_p()
        self.assertEqual(library.tfl_queue_create(ctypes.byref(queue)), TFL_OK)
        self.assertEqual(library.tfl_matrix_read_as(queue, b"a.mtx", TFL_S, ctypes.byref(matrix)),
                         TFL_OK)
        self.assertEqual(library.tfl_matrix_type(matrix), TFL_S)
        self.assertEqual(library.tfl_matrix_write(queue, matrix, b"b.mtx"), TFL_OK)
        self.assertEqual(Path("b.mtx").read_text(encoding="ascii"), text)
        self.assertEqual(locale.localeconv()["decimal_point"], ",")


if __name__ == "__main__":
    main(needs=Path("/usr/share/i18n/locales/de_DE"))
