"""How a mesh's cells meet, whatever the degree."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.fem.dissection import Tree, dissect
from gyre_kernels.fem.mesh import Indices, Mesh


@dataclass(frozen=True, eq=False)
class Topology:
    cells: Indices
    edges: Indices  # (cell, side) -> edge, or -1 at a triangle's apex
    forward: NDArray[np.bool_]  # (cell, side): whether the side runs the way of its edge
    quad_count: int
    tree: Tree


def connect(mesh: Mesh) -> Topology:
    start, end = mesh.cells, mesh.cells[:, [1, 2, 3, 0]]
    sides = np.flatnonzero(start != end)
    keys = (np.minimum(start, end) * start.size + np.maximum(start, end)).ravel()[sides]
    order = np.argsort(keys)
    sides, repeated = sides[order], np.diff(keys[order], prepend=-1) == 0

    edges = np.full(start.shape, -1)
    edges.flat[sides] = np.cumsum(~repeated) - 1
    seconds = np.flatnonzero(repeated)
    neighbours = sides[np.stack([seconds - 1, seconds])] // 4
    centres = mesh.chart(np.zeros(1)).real[:, :, 0, 0]
    quad_count = int(np.count_nonzero(edges[:, 2] >= 0))
    return Topology(mesh.cells, edges, start < end, quad_count, dissect(centres, neighbours))
