"""How cells meet. Cells and sides are numbered as in `gyre_kernels.fem.mesh`."""

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.core.errors import InputError
from gyre_kernels.fem.mesh import Coordinates, Indices


def position(point: Coordinates) -> str:
    """A point as messages give it."""
    return f"({point[0].real + 0.0:.6g}, {point[1].real + 0.0:.6g})"


def ends(cells: Indices, sides: Indices) -> Indices:
    """(start or end, side) -> vertex, with the cell on the left."""
    cell, side = np.divmod(sides, 4)
    return np.stack([cells[cell, side], cells[cell, (side + 1) % 4]])


def edge_keys(pairs: Indices, vertex_count: int) -> Indices:
    """One number for each (end, edge) pair of vertices, whichever way it runs."""
    keys: Indices = pairs.min(axis=0) * vertex_count + pairs.max(axis=0)
    return keys


def components(count: int, links: Indices) -> Indices:
    """For each of `count` items, the lowest item that (end, link) pairs join it to."""
    root = np.arange(count)
    while True:
        low, high = np.sort(root[links], axis=0)
        if (low == high).all():
            return root
        np.minimum.at(root, high, low)
        while ((above := root[root]) != root).any():
            root = above


def outer_sides(cells: Indices, vertices: Coordinates) -> Indices:
    """The sides with no neighbour, given that the cells tile one region without folding."""
    sides = np.arange(cells.size)
    pairs = ends(cells, sides)
    sides = sides[pairs[0] != pairs[1]]
    keys = edge_keys(pairs[:, sides], vertices.shape[1])
    order = np.argsort(keys, kind="stable")
    sides, same = sides[order], np.diff(keys[order]) == 0
    facing = np.stack([sides[:-1][same], sides[1:][same]])

    folded = facing[:, pairs[0, facing[0]] == pairs[0, facing[1]]].ravel()
    crowded = sides[1:-1][same[1:] & same[:-1]]
    if len(suspects := np.append(folded, crowded)):
        culprit = cells[np.bincount(suspects // 4).argmax()]
        raise inverted(vertices[:, culprit].mean(axis=1), "and overlaps its neighbours")

    parts = np.flatnonzero(components(len(cells), facing // 4) == np.arange(len(cells)))
    if len(parts) > 1:
        here, there = (position(vertices[:, cells[part]].mean(axis=1)) for part in parts[:2])
        raise InputError(
            f"the mesh falls into {len(parts)} separate pieces: {here} is not joined to {there}",
            "Neighbouring surfaces must share their nodes; in Gmsh, use Coherence.",
        )
    return np.sort(sides[~(np.append(same, False) | np.append(False, same))])


def inverted(centre: Coordinates, how: str, remedy: str = "Mesh that region again.") -> InputError:
    return InputError(f"the cell at {position(centre)} is inverted {how}", remedy)


def smooth_joints(pairs: Indices, vertices: Coordinates, corner_deg: float) -> Indices:
    """(before or after, joint) -> index into `pairs`, where one side runs on into the next."""
    leaving = np.full(vertices.shape[1], -1)
    leaving[pairs[0]] = np.arange(pairs.shape[1])
    before = np.flatnonzero(leaving[pairs[1]] >= 0)
    after = leaving[pairs[1, before]]
    tangent = vertices[:, pairs[1]] - vertices[:, pairs[0]]
    tangent /= np.hypot(*tangent)
    smooth = (tangent[:, before] * tangent[:, after]).sum(axis=0) > np.cos(np.radians(corner_deg))
    return np.stack([before[smooth], after[smooth]])


def nearest(points: Coordinates, targets: Coordinates) -> tuple[NDArray[np.float64], Indices]:
    """The distance from each (x or y, point) to its nearest target, and which target that is."""
    if points.shape[1] * targets.shape[1] > 4_000_000:
        from scipy.spatial import KDTree  # slow to import, which only a large mesh repays

        distance, index = KDTree(targets.T).query(points.T)
        return distance, index
    squares = ((points[:, :, None] - targets[:, None, :]) ** 2).sum(axis=0)
    return np.sqrt(squares.min(axis=1)), squares.argmin(axis=1)
