"""Calls ScaLAPACK through ctypes, on a 1 x P grid of all ranks."""

import ctypes

import numpy as np


def convert_argument(value):
    """Fortran's calling convention: every argument is passed by reference."""
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    if isinstance(value, str):
        return value.encode()
    return ctypes.byref(ctypes.c_double(value) if isinstance(value, float) else ctypes.c_int(value))


def call_fortran(routine, *arguments):
    lengths = [ctypes.c_size_t(1) for value in arguments if isinstance(value, str)]
    routine(*map(convert_argument, arguments), *lengths)


class Grid:
    """Loads ScaLAPACK with RTLD_LOCAL, as Python loads an extension's libraries."""

    def __init__(self, library_name, block_size):
        self.library = ctypes.CDLL(library_name)
        rank, rank_count, context = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
        self.library.Cblacs_pinfo(ctypes.byref(rank), ctypes.byref(rank_count))
        self.library.Cblacs_get(-1, 0, ctypes.byref(context))
        self.library.Cblacs_gridinit(ctypes.byref(context), b"R", 1, rank_count)
        self.rank, self.rank_count, self.context = rank.value, rank_count.value, context.value
        self.block_size = block_size

    def call(self, name, *arguments):
        """Resolves the routine as the dynamic linker would: a preloaded library comes first."""
        symbol = f"{name}_"
        routine = getattr(ctypes.CDLL(None), symbol, None) or getattr(self.library, symbol)
        call_fortran(routine, *arguments)

    def call_for_info(self, name, *arguments):
        info = np.zeros(1, np.int32)
        self.call(name, *arguments, info)
        return int(info[0])

    def get_local_columns(self, column_count):
        return np.arange(column_count) // self.block_size % self.rank_count == self.rank

    def distribute(self, matrix):
        """Returns the four arguments A, IA, JA and DESCA."""
        row_count, column_count = matrix.shape
        descriptor = [1, self.context, row_count, column_count, self.block_size, self.block_size,
                      0, 0, row_count]
        local = np.asfortranarray(matrix[:, self.get_local_columns(column_count)])
        return local, 1, 1, np.array(descriptor, np.int32)

    def gather(self, operand):
        """Returns the global matrix on every rank."""
        local, _, _, descriptor = operand
        row_count, column_count = map(int, descriptor[2:4])
        matrix = np.zeros((row_count, column_count), order="F")
        matrix[:, self.get_local_columns(column_count)] = local
        self.call("dgsum2d", self.context, "A", " ", row_count, column_count, matrix, row_count,
                  -1, -1)
        return matrix

    def synchronize(self):
        self.library.Cblacs_barrier(self.context, b"A")

    def close(self):
        self.library.Cblacs_exit(0)
