"""Steady incompressible flow in two dimensions."""
