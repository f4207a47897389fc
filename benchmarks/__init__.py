"""Gyre beside its peers. Each module is one benchmark, run as `python -m benchmarks.NAME`."""

import os

# Every side's BLAS must find its own processor, so this comes before any import of NumPy.
for forced in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
    os.environ.pop(forced, None)
