"""Fields at arbitrary points, on the host."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.fem.arrays import Array, add_at, add_to_rows
from gyre_kernels.fem.basis import Table, gauss, lagrange, lobatto
from gyre_kernels.fem.dual import Dual
from gyre_kernels.fem.forms import Jets
from gyre_kernels.fem.mesh import Coordinates, Indices
from gyre_kernels.fem.space import PRESSURE, Space

_POINTS_AT_ONCE = 2048
_BELOW_APEX = 1 - 1e-9  # the map of a triangle is singular at η = 1
_MISS_ALLOWED = 2e-3  # of a cell's size: a curved boundary is only interpolated
_TIE = 1e-7


@dataclass(frozen=True, eq=False)
class CellPoints:
    cells: Indices
    reference: Coordinates  # (ξ or η, point)

    def shape_functions(self, node_count: int) -> Table:
        """The nodal functions as (value, ∂/∂ξ or ∂/∂η, point, node)."""
        ticks = lobatto(isqrt(node_count))[0]
        (f, df), (g, dg) = (lagrange(ticks, axis) for axis in self.reference)
        products = np.stack([g, g, dg])[..., None] * np.stack([f, df, f])[..., None, :]
        return np.reshape(products, (3, len(self.cells), node_count))


@dataclass(frozen=True, eq=False)
class Location:
    """Every cell that holds each point. A point on an edge is shared equally among its cells."""

    found: CellPoints
    points: Indices  # the point that each find belongs to
    shares: NDArray[np.float64]


def locate(coordinates: Coordinates, points: Coordinates) -> Location:
    """Points are (x or y, point). Those outside the mesh are left out."""
    nodes, targets = coordinates.real, points.real
    low, high = nodes.min(axis=2), nodes.max(axis=2)
    sizes = (high - low).max(axis=0)
    cells, owners = _boxed(low - sizes / 8, high + sizes / 8, targets)
    found = CellPoints(cells, np.zeros((2, len(cells))))
    for _ in range(20):
        step, miss = _newton_step(nodes, found, targets[:, owners])
        moved = np.clip(found.reference + step, -1, [[1.0], [_BELOW_APEX]])
        if np.allclose(moved, found.reference, rtol=0, atol=1e-13):
            break
        found = CellPoints(cells, moved)

    distances = np.hypot(*miss) / sizes[cells]
    nearest = np.full(points.shape[1], _MISS_ALLOWED)
    np.minimum.at(nearest, owners, distances)
    kept = distances <= nearest[owners] + _TIE
    found, owners = CellPoints(cells[kept], found.reference[:, kept]), owners[kept]
    if np.iscomplexobj(coordinates) or np.iscomplexobj(points):
        step, _ = _newton_step(coordinates, found, points[:, owners])
        found = CellPoints(found.cells, found.reference + 1j * step.imag)
    return Location(found, owners, 1 / np.bincount(owners)[owners])


def sample(coordinates: Coordinates, fields: Table, points: Coordinates) -> Table:
    """From (field, cell, node) to (field, point), with NaN outside the mesh."""
    values = np.full((len(fields), points.shape[1]), np.nan)
    order = np.argsort(points[0])
    for start in range(0, len(order), _POINTS_AT_ONCE):
        batch = order[start : start + _POINTS_AT_ONCE]
        where = locate(coordinates, points[:, batch])
        functions = where.found.shape_functions(coordinates.shape[2])[0]
        shared = (fields[:, where.found.cells] * functions).sum(axis=2) * where.shares
        values[:, batch[where.points]] = 0
        add_to_rows(values, batch[where.points], shared)
    return values


def side_points(sides: Indices, degree: int) -> CellPoints:
    """The sides' Gauss points, in the order of `SideMetric`."""
    t = gauss(degree + 1)[0]
    one = np.ones_like(t)
    reference = np.array([[t, one, -t, -one], [-one, t, one, -t]])[:, sides % 4]
    return CellPoints(np.repeat(sides // 4, len(t)), reference.reshape(2, -1))


def linear_form(
    space: Space, coordinates: Coordinates, at: CellPoints, term: Callable[[Jets], Any]
) -> Array:
    """The vector c for which c · state is the sum over the points of a term linear in the jets."""
    jets = {
        name: [Dual(0.0, {(name, k): 1.0}) for k in range(1 if name == PRESSURE else 3)]
        for name in space.fields
    }
    partials = term(jets).partials
    functions = at.shape_functions(coordinates.shape[2])
    if any(k for _, k in partials):
        inverse = _inverse_map(_map(coordinates, at, functions))
        functions = np.stack([functions[0], *np.einsum("rxp,rpn->xpn", inverse, functions[1:])])

    xp, is_triangle = space.xp, at.cells[:, None] >= space.topology.quad_count
    vector = xp.zeros(space.size, np.result_type(functions, *partials.values()))
    for (name, k), partial in partials.items():
        weights = np.reshape(partial, (-1, 1)) * functions[k]
        if name == PRESSURE:
            quad, triangle = (weights @ space.basis(name, t).at_nodes.T for t in (False, True))
            weights = np.where(is_triangle, triangle, quad)
        unknowns = xp.asarray(space.unknowns[name][at.cells])
        add_at(xp, vector, unknowns, xp.asarray(weights, vector.dtype))
    return vector


def _boxed(low: Table, high: Table, points: Table) -> tuple[Indices, Indices]:
    """The pairs of a box and a point inside it."""
    order = np.argsort(points[0])
    first = np.searchsorted(points[0, order], low[0])
    counts = np.searchsorted(points[0, order], high[0], side="right") - first
    boxes = np.repeat(np.arange(len(counts)), counts)
    owners = order[np.arange(len(boxes)) + (first + counts - np.cumsum(counts))[boxes]]
    inside = (low[1, boxes] <= points[1, owners]) & (points[1, owners] <= high[1, boxes])
    return boxes[inside], owners[inside]


def _map(coordinates: Coordinates, at: CellPoints, functions: Table) -> Table:
    """(position, ∂/∂ξ or ∂/∂η, x or y, point), the position from the cell's first corner."""
    nodes = coordinates[:, at.cells]
    return np.asarray(np.einsum("dpn,xpn->dxp", functions, nodes - nodes[..., :1]))


def _inverse_map(jet: Table) -> Table:
    """(ξ or η, ∂/∂x or ∂/∂y, point)"""
    _, (x_xi, y_xi), (x_eta, y_eta) = jet
    determinant = x_xi * y_eta - x_eta * y_xi
    adjugate = np.array([[y_eta, -x_eta], [-y_xi, x_xi]])
    return np.asarray(adjugate / np.where(determinant, determinant, 1))


def _newton_step(coordinates: Coordinates, at: CellPoints, targets: Table) -> tuple[Table, Table]:
    jet = _map(coordinates, at, at.shape_functions(coordinates.shape[2]))
    miss = targets - coordinates[:, at.cells, 0] - jet[0]
    return (_inverse_map(jet) * miss).sum(axis=1), miss
