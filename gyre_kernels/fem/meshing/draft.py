"""A mesh as drawn: sound cells, and groups of sides that may overlap or leave gaps."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from gyre_kernels.core.errors import InputError
from gyre_kernels.fem.basis import lagrange
from gyre_kernels.fem.mesh import Coordinates, Indices
from gyre_kernels.fem.meshing.elements import Element, Floats, bilinear
from gyre_kernels.fem.meshing.topology import edge_keys, ends, inverted, outer_sides

Parameters = Mapping[str, Any]
Chart = Callable[[Floats], Coordinates]


@dataclass(frozen=True, eq=False)
class Bulges:
    """How the curved cells of a high-order mesh depart from straight sides."""

    cells: Indices
    ticks: Floats
    offsets: Coordinates  # (x or y, curved cell, η, ξ)

    def chart(self, corners: Coordinates, ticks: Floats) -> Coordinates:
        points = bilinear(corners, ticks)
        if len(self.cells):
            values, _ = lagrange(self.ticks, ticks)
            points[:, self.cells] += values @ self.offsets @ values.T
        return points

    def along(self, sides: Indices) -> Coordinates:
        """(x or y, side, tick), from each side's start to its end."""
        found = np.zeros((2, len(sides), len(self.ticks)))
        curved = np.isin(sides // 4, self.cells)
        rows = self.offsets[:, np.searchsorted(self.cells, sides[curved] // 4)]
        found[:, curved] = side_points(rows, 4 * np.arange(curved.sum()) + sides[curved] % 4)
        return found


STRAIGHT = Bulges(np.zeros(0, np.intp), np.array([-1.0, 1.0]), np.zeros((2, 0, 2, 2)))


@dataclass(frozen=True, eq=False)
class Draft:
    cells: Indices
    vertices: Coordinates  # (x or y, vertex), as drawn
    outer: Indices  # sides, sorted
    groups: Mapping[str, Indices]  # name -> outer sides
    chart: Callable[[Parameters], Chart]
    bulges: Bulges = STRAIGHT
    numbers: Mapping[str, str] = field(default_factory=dict)  # a group's number -> its name
    seams: Mapping[str, Coordinates] = field(default_factory=dict)  # group -> a point inside


def side_points(points: Coordinates, sides: Indices) -> Coordinates:
    """(x or y, cell, η, ξ) -> (x or y, side, tick), from each side's start to its end."""
    up = np.arange(points.shape[-1])
    first, last = 0 * up, 0 * up + up[-1]
    eta, xi = np.array([first, up, last, up[::-1]]), np.array([up, last, up[::-1], first])
    return points[:, sides[:, None] // 4, eta[sides % 4], xi[sides % 4]]


def draft_from_elements(
    points: Coordinates,
    elements: Sequence[tuple[Element, Indices]],
    lines: Mapping[str, Indices],
    numbers: Mapping[str, str],
) -> Draft:
    """From (x or y, point), blocks of (cell, node) and each group's (end, line), in any state."""
    elements = [
        (element, _apex_last(points, element, nodes) if element.corners == 3 else nodes)
        for element, nodes in sorted(elements, key=lambda block: -block[0].corners)
    ]
    corners = np.concatenate([nodes[:, element.corner_nodes] for element, nodes in elements])
    bulges = _bulges(points, elements)
    kept = _first_listings(corners)
    used, cells = np.unique(corners[kept], return_inverse=True)
    cells, vertices = cells.reshape(-1, 4), points[:, used]

    clockwise = _signed_areas(cells, vertices) < 0
    cells[clockwise] = cells[clockwise][:, [1, 0, 3, 2]]  # ξ -> -ξ
    live = np.isin(bulges.cells, kept)
    curved, offsets = np.searchsorted(kept, bulges.cells[live]), bulges.offsets[:, live]
    offsets[:, clockwise[curved]] = offsets[:, clockwise[curved], :, ::-1]
    bulges = Bulges(curved, bulges.ticks, offsets)

    outer = outer_sides(cells, vertices)
    vertex_of = np.full(points.shape[1], -1)
    vertex_of[used] = np.arange(len(used))
    renumbered = {name: vertex_of[pairs] for name, pairs in lines.items()}
    groups, seams = _match_lines(cells, vertices, outer, renumbered)
    chart = partial(bulges.chart, vertices[:, cells])
    return Draft(cells, vertices, outer, groups, lambda _: chart, bulges, numbers, seams)


def _apex_last(points: Coordinates, triangle: Element, nodes: Indices) -> Indices:
    """The collapsed corner faces the shortest side, so that no answer depends on the listing."""
    dx, dy = points[:, nodes[:, [1, 2, 0]]] - points[:, nodes[:, :3]]
    shortest = (dx**2 + dy**2 + 1e-6 * (dx + 0.37 * dy) ** 2).argmin(axis=1)  # breaking ties
    turn = np.array(triangle.turn)
    return np.take_along_axis(nodes, np.stack([turn[turn[turn]], turn, turn[turn]])[shortest], 1)


def _bulges(points: Coordinates, elements: Sequence[tuple[Element, Indices]]) -> Bulges:
    order = max(element.order for element, _ in elements)
    if order == 1:
        return STRAIGHT
    ticks = -np.cos(np.linspace(0, np.pi, order + 1))
    offsets = np.concatenate([e.bulge(points[:, nodes], ticks) for e, nodes in elements], axis=1)
    rounding = 1e-14 * abs(points).max()
    curved = np.flatnonzero(abs(offsets).max(axis=(0, 2, 3)) > rounding)
    return Bulges(curved, ticks, offsets[:, curved])


def _first_listings(corners: Indices) -> Indices:
    """Gmsh 2.2 lists a cell once for each physical group that it is in."""
    ordered = np.sort(corners, axis=1)
    triangle = corners[:, 2] == corners[:, 3]
    ordered[triangle] = np.sort(corners[triangle, :3], axis=1)[:, [0, 1, 2, 2]]
    order = np.lexsort(ordered.T)
    return np.sort(order[np.append(True, np.diff(ordered[order], axis=0).any(axis=1))])


def _signed_areas(cells: Indices, vertices: Coordinates) -> Floats:
    corners = vertices[:, cells]
    one, other = corners[..., 2] - corners[..., 0], corners[..., 3] - corners[..., 1]
    areas: Floats = (one[0] * other[1] - one[1] * other[0]) / 2
    flat = abs(areas) <= 1e-14 * np.hypot(*one) * np.hypot(*other)
    flat |= (cells[:, :2] == cells[:, 1:3]).any(axis=1) | (cells[:, 3] == cells[:, 0])
    if flat.any():
        raise inverted(corners[:, flat.argmax()].mean(axis=1), "or collapsed")
    return areas


def _match_lines(
    cells: Indices, vertices: Coordinates, outer: Indices, lines: Mapping[str, Indices]
) -> tuple[dict[str, Indices], dict[str, Coordinates]]:
    count = vertices.shape[1]
    outer_keys = edge_keys(ends(cells, outer), count)
    groups, seams = {}, {}
    for name, pairs in lines.items():
        pairs = pairs[:, (pairs >= 0).all(axis=0)]
        keys = edge_keys(pairs, count)
        if len(sides := outer[np.isin(outer_keys, keys)]):
            groups[name] = sides
        if (inside := ~np.isin(keys, outer_keys)).any():
            seams[name] = vertices[:, pairs[:, inside.argmax()]].mean(axis=1)
    return groups, seams


def require_positive(**lengths: Any) -> None:
    for name, length in lengths.items():
        if not length.real > 0:
            problem = f"{name.replace('_', ' ')} is {length.real:.6g}, and must be positive"
            raise InputError(problem, "Check the dimensions and the parameters that they use.")
