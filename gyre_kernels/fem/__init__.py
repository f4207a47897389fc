"""High-order finite elements and their direct solver, on NumPy or CuPy."""
