"""A plain NumPy program. Preloading tileflow's LAPACK library puts its solve on tileflow.

    LD_PRELOAD=$(pkg-config --variable=libdir tileflow)/libtileflow_lapack.so python3 numpy_solve.py

That needs a NumPy that uses the system's LAPACK, as Debian's does; the wheels bring their own.
"""
import sys

import numpy as np

n = 500
a = np.random.default_rng(1).uniform(-1, 1, (n, n))
x = np.linalg.solve(a, a.sum(axis=1))
error = np.abs(x - 1).max()
print(f"solved {n} equations with an error of {error:.1e}")
sys.exit(0 if error < 1e-9 else 1)
