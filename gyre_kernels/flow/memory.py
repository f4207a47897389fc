"""How much memory a solve will take, known before it starts."""

from math import log2

_BYTES_PER_ENTRY = 4
_FRONT_ENTRIES_PER_LEVEL = 0.55  # of a cell's border squared, for each halving of the mesh
_TRANSIENT_BORDERS = 3  # the Schur complements of two levels, padded
_BYTES_PER_UNKNOWN = 450  # numbering, geometry, coefficients and past iterates


def peak_bytes(cell_count: int, degree: int, heat: bool) -> int:
    """With single-precision factors. An error estimate takes that of `degree + 2` on top."""
    fields = 3 if heat else 2
    interior, border = (fields + 1) * (degree - 1) ** 2 + 1, 4 * fields * degree + 1
    fronts = _FRONT_ENTRIES_PER_LEVEL * log2(cell_count + 1) + _TRANSIENT_BORDERS
    entries = interior * (interior + 2 * border) + fronts * border**2
    unknowns = fields * degree**2 + (degree - 1) ** 2 + 2
    return int(cell_count * (_BYTES_PER_ENTRY * entries + _BYTES_PER_UNKNOWN * unknowns))
