"""Meshes made of mapped blocks. The map is the chart, so their geometry is exact at any degree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gyre_kernels.core.errors import InputError
from gyre_kernels.fem.mesh import Coordinates, Indices
from gyre_kernels.fem.meshing.draft import Chart, Draft, Parameters
from gyre_kernels.fem.meshing.elements import Floats
from gyre_kernels.fem.meshing.paths import Point
from gyre_kernels.fem.meshing.topology import outer_sides

MAX_CELLS = 4_000_000
Rail = Callable[[Floats], Any]  # 0 … 1 -> (x, y)


@dataclass(frozen=True, eq=False)
class Block:
    """The surface ruled from a lower rail to an upper one, which lies on its left."""

    lower: Rail
    upper: Rail
    along: Floats  # the cells' edges, from 0 to 1
    across: Floats
    names: tuple[str, str, str, str]  # of its lower, last, upper and first sides, where outer

    def chart(self, ticks: Floats) -> Coordinates:
        s, t = _within(self.along, ticks), _within(self.across, ticks)[:, None, :, None]
        lower, upper = (np.stack(rail(s))[:, None, :, None] for rail in (self.lower, self.upper))
        points: Coordinates = (1 - t) * lower + t * upper
        return points.reshape(2, -1, len(ticks), len(ticks))


def segment(start: Point, end: Point) -> Rail:
    return lambda s: [(1 - s) * a + s * b for a, b in zip(start, end, strict=True)]


def box(
    x: Point, y: Point, along: Floats, across: Floats, names: tuple[str, str, str, str]
) -> Block:
    lower, upper = (segment((x[0], level), (x[1], level)) for level in y)
    return Block(lower, upper, along, across, names)


def edges_of(sizes: Floats) -> Floats:
    edges = np.append(0.0, np.cumsum(sizes))
    return np.asarray(edges / edges[-1])


def growing(first: float, growth: float, largest: float = 1.0) -> Floats:
    """Edges from 0 to 1 of cells that start at about this size, and grow up to the largest."""
    sizes = [max(first, 1e-9)]
    while sum(sizes) < 1 - 1e-6:
        sizes.append(min(sizes[-1] * growth, max(largest, 1 / 64)))
    return edges_of(np.array(sizes))


def clustered(count: int, grading: float) -> Floats:
    """Edges from 0 to 1 of cells that are `grading` times as large midway as at the ends."""
    depth = np.minimum(np.arange(count), np.arange(count)[::-1])
    return edges_of(grading ** (depth / max(depth.max(), 1)))


def backwards(edges: Floats) -> Floats:
    return 1 - edges[::-1]


def cell_count(blocks: Sequence[Block], refine: int) -> int:
    return refine**2 * sum((len(block.along) - 1) * (len(block.across) - 1) for block in blocks)


def require_cells(count: int) -> None:
    if count > MAX_CELLS:
        problem = f"the mesh would have {count:,} cells, and the limit is {MAX_CELLS:,}"
        raise InputError(problem, "Use fewer cells and a higher degree.")


def draft_from_blocks(
    blocks: Callable[[Parameters], Sequence[Block]], nominal: Parameters, refine: int = 1
) -> Draft:
    """Blocks are joined where their vertices coincide at the nominal parameters."""
    require_cells(cell_count(blocks(nominal), refine))

    def refined(parameters: Parameters) -> list[Block]:
        return [
            replace(b, along=_split(b.along, refine), across=_split(b.across, refine))
            for b in blocks(parameters)
        ]

    def chart(parameters: Parameters) -> Chart:
        return partial(_chart, refined(parameters))

    corners = chart(nominal)(np.array([-1.0, 1.0]))[:, :, [0, 0, 1, 1], [0, 1, 1, 0]]
    cells, vertices = _welded(corners)
    outer = outer_sides(cells, vertices)
    return Draft(cells, vertices, outer, _groups(refined(nominal), outer), chart)


def _chart(blocks: Sequence[Block], ticks: Floats) -> Coordinates:
    return np.concatenate([block.chart(ticks) for block in blocks], axis=1)


def _within(edges: Floats, ticks: Floats) -> Floats:
    return np.outer(edges[:-1], (1 - ticks) / 2) + np.outer(edges[1:], (1 + ticks) / 2)


def _split(edges: Floats, parts: int) -> Floats:
    return np.append(_within(edges, np.linspace(-1, 1, parts + 1)[:-1]), edges[-1])


def _welded(corners: Coordinates) -> tuple[Indices, Coordinates]:
    points = corners.reshape(2, -1)
    labels = np.zeros(points.shape[1], np.intp)
    for coordinate in points:
        order = np.lexsort((coordinate, labels))
        apart = np.diff(coordinate[order]) > 1e-13 * abs(points).max()
        labels[order] = np.append(0, np.cumsum(apart | (np.diff(labels[order]) > 0)))
    return labels.reshape(-1, 4), points[:, np.unique(labels, return_index=True)[1]]


def _groups(blocks: Sequence[Block], outer: Indices) -> dict[str, Indices]:
    """A side may have several names, separated by spaces."""
    found: dict[str, list[Indices]] = {}
    offset = 0
    for block in blocks:
        grid = offset + np.arange(cell_count([block], 1)).reshape(len(block.across) - 1, -1)
        offset += grid.size
        for side, row in enumerate([grid[0], grid[:, -1], grid[-1], grid[:, 0]]):
            for name in block.names[side].split():
                found.setdefault(name, []).append(4 * row + side)
    return {name: np.intersect1d(np.concatenate(rows), outer) for name, rows in found.items()}
