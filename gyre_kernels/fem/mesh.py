"""A mesh of curved quadrilaterals. A triangle is a quadrilateral with one side collapsed.

Each cell is the image of the square -1 ≤ ξ, η ≤ 1, with corners and sides anticlockwise:

    3 ──2── 2
    3       1      η
    0 ──0── 1      └ ξ
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Coordinates = NDArray[Any]  # real, or complex while a parameter is being differentiated


@dataclass(frozen=True, eq=False)
class Mesh:
    """One connected region, every cell anticlockwise, every outer side in exactly one boundary."""

    cells: Indices  # (cell, corner) -> vertex, 0 … n-1. Quads first, then triangles as (a, b, c, c)
    boundaries: Mapping[str, Indices]  # name -> sides, each as 4 * cell + side
    chart: Callable[[NDArray[np.float64]], Coordinates]  # ticks -> (x or y, cell, η tick, ξ tick)
