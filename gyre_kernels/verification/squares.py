"""The unit square in every kind of cell, for studies of convergence."""

import numpy as np

from gyre_kernels.fem.mesh import Coordinates, Mesh
from gyre_kernels.fem.meshing.elements import Floats, bilinear
from gyre_kernels.fem.meshing.topology import outer_sides


def square(count: int, *, triangles: bool, curved: bool) -> Mesh:
    """So many cells a side, with one boundary, `edge`. If curved, every side of every cell is."""
    grid = np.arange((count + 1) ** 2).reshape(count + 1, -1)
    cells = grid[:-1, :-1].reshape(-1, 1) + np.array([0, 1, count + 2, count + 1])
    if triangles:
        # Diagonals point at the square's corners, so that no triangle has two sides on the edge.
        east, north = 2 * np.indices((count, count)).reshape(2, -1) >= count
        cells = np.where((east == north)[:, None], cells, np.roll(cells, 1, axis=1))
        cells = np.concatenate([cells[:, [0, 1, 2, 2]], cells[:, [2, 3, 0, 0]]])
    vertices = np.stack(np.divmod(grid.ravel(), count + 1))[::-1] / count

    def chart(ticks: Floats) -> Coordinates:
        x, y = bilinear(vertices[:, cells], ticks)
        return np.stack([x + curved * 0.08 * np.sin(4 * y + 1), y + curved * 0.08 * np.sin(3 * x)])

    return Mesh(cells, {"edge": outer_sides(cells, vertices)}, chart)
