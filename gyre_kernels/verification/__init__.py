"""Measures by which the solver is compared with theory."""
