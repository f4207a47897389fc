"""Puts the sides of a drawn mesh on exact curves, and blends the change into their cells."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gyre_kernels.core.errors import InputError
from gyre_kernels.fem.basis import lagrange
from gyre_kernels.fem.mesh import Coordinates, Indices
from gyre_kernels.fem.meshing.draft import Chart, Draft, Parameters
from gyre_kernels.fem.meshing.elements import Floats, corner_weights
from gyre_kernels.fem.meshing.motion import influence
from gyre_kernels.fem.meshing.paths import Path, chord_knots, spline, wrapped
from gyre_kernels.fem.meshing.topology import ends, position, smooth_joints

SPLINE_CORNER_DEG = 55  # a heptagon is still taken for round, and a hexagon is not
MISFIT = 0.05  # of a side's length: a vertex further from a fixed curve was not drawn on it


@dataclass(frozen=True, eq=False)
class Arc:
    """Sides that lie on one path."""

    sides: Indices
    spans: Floats  # (start or end, side) -> τ
    path: Callable[[Parameters], Path]
    varies: bool = False  # with the parameters, so that the cells around must make way


def angles_on_circle(path: Path, points: Coordinates) -> Floats:
    """Taken about the drawn circle's own centre, so that the stated one is free to move."""
    middle = points.mean(axis=1, keepdims=True)
    offsets = (points - middle) / np.ptp(points, axis=1).max()
    system = np.column_stack([2 * offsets.T, np.ones(points.shape[1])])
    centre, _, rank, _ = np.linalg.lstsq(system, (offsets**2).sum(axis=0), rcond=1e-9)
    if rank < 3:
        return path.locate(points)
    return np.asarray(np.arctan2(offsets[1] - centre[1], offsets[0] - centre[0]) / np.pi)


def fitted_arc(
    draft: Draft,
    sides: Indices,
    path: Callable[[Parameters], Path],
    nominal: Parameters,
    locate: Callable[[Path, Coordinates], Floats],
    *,
    varies: bool,
) -> Arc:
    """Ties each vertex to the τ that it keeps whatever the parameters become."""
    pairs, stated = ends(draft.cells, sides), path(nominal)
    unique, inverse = np.unique(pairs, return_inverse=True)
    spans = locate(stated, draft.vertices[:, unique])[inverse.reshape(pairs.shape)]
    if stated.closed:
        spans[1] = spans[0] + wrapped(spans[1] - spans[0])
    drawn = draft.vertices[:, pairs]
    misses = np.hypot(*(stated(spans) - drawn))
    misfit = misses / np.hypot(*(drawn[:, 1] - drawn[:, 0]))
    if not varies and misfit.max() > MISFIT:
        worst = misfit.argmax()
        vertex = position(drawn.reshape(2, -1)[:, worst])
        raise InputError(
            f"the mesh's vertex at {vertex} is {misses.flat[worst]:.3g} away from this curve",
            "Give the curve that the mesh was drawn on. To deform it, use a parameter or `move`.",
        )
    return Arc(sides, spans, path, varies)


def spline_arcs(draft: Draft, sides: Indices) -> Iterator[Arc]:
    """A spline through the sides' own vertices, from each corner to the next."""
    pairs = ends(draft.cells, sides)
    before, after = smooth_joints(pairs, draft.vertices, SPLINE_CORNER_DEG).tolist()
    following, unseen = dict(zip(before, after, strict=True)), set(range(len(sides)))
    for first in [*sorted(unseen - set(after)), *before]:
        chain, side = [], first
        while side in unseen:
            chain.append(side)
            unseen.remove(side)
            side = following.get(side, -1)
        if chain:
            points = draft.vertices[:, np.append(pairs[0, chain], pairs[1, chain[-1]])]
            yield _spline_arc(sides[chain], points, periodic=side == first)


def _spline_arc(sides: Indices, points: Coordinates, *, periodic: bool) -> Arc:
    knots = chord_knots(points)
    path = spline(points, knots, periodic=periodic)
    return Arc(sides, np.stack([knots[:-1], knots[1:]]), lambda _: path)


def curved(draft: Draft, arcs: Sequence[Arc]) -> Draft:
    reach = {arc: influence(draft, arc.sides) for arc in arcs if arc.varies}

    def chart(parameters: Parameters) -> Chart:
        paths = {arc: arc.path(parameters) for arc in arcs}
        vertices = draft.vertices
        for arc in arcs:
            rim, first = np.unique(ends(draft.cells, arc.sides), return_index=True)
            targets = paths[arc](arc.spans.flat[first])
            vertices = vertices.astype(np.result_type(vertices, targets))
            if arc.varies:
                vertices += reach[arc] * _spread(draft.vertices, rim, targets)
            vertices[:, rim] = targets
        return partial(_chart, draft, vertices[:, draft.cells], paths)

    return replace(draft, chart=chart)


def _spread(vertices: Coordinates, rim: Indices, targets: Coordinates) -> Coordinates:
    """The rim's displacements, carried to all vertices by inverse-distance weighting."""
    shifts, pieces = targets - vertices[:, rim], []
    for chunk in np.array_split(vertices, 1 + vertices.shape[1] * len(rim) // 500_000, axis=1):
        squares = ((vertices[:, rim, None] - chunk[:, None]) ** 2).sum(axis=0)
        weights = 1 / (squares / squares.max() + 1e-30) ** 2
        pieces.append(shifts @ weights / weights.sum(axis=0))
    return np.concatenate(pieces, axis=1)


def _chart(
    draft: Draft, corners: Coordinates, paths: dict[Arc, Path], ticks: Floats
) -> Coordinates:
    points = draft.bulges.chart(corners, ticks)
    along, fade = _blending(ticks)
    for arc, path in paths.items():
        cell, side = np.divmod(arc.sides, 4)
        kind = side + 4 * (draft.cells[cell, 2] == draft.cells[cell, 3])
        t, (start, end) = along[kind], arc.spans[..., None, None]
        first, last = path(start), path(end)
        gap = path(start + t * (end - start)) - (first + t * (last - first))
        if len(draft.bulges.cells):
            values = lagrange(draft.bulges.ticks, 2 * t.ravel() - 1)[0].reshape(*t.shape, -1)
            gap -= np.einsum("sijn,xsn->xsij", values, draft.bulges.along(arc.sides))
        np.add.at(points.swapaxes(0, 1), cell, (fade[kind] * gap).swapaxes(0, 1))
    return points


def _blending(ticks: Floats) -> tuple[Floats, Floats]:
    """For a quad's sides, then a triangle's: the point of the side that (η, ξ) follows, how much.

    Quads fade linearly (Gordon and Hall). Triangles use λa λb / t(1 - t) (Szabó and Babuška),
    which is smooth at the collapsed corner.
    """
    w = corner_weights(ticks)
    r, s = w[1] + w[2], w[2] + w[3]
    a, b = np.stack([w[0], w[1], 0 * s, s]), np.stack([w[1], s, 0 * s, w[0]])
    t = (1 + b - a) / 2
    fade = np.divide(a * b, t * (1 - t), out=np.zeros_like(t), where=t * (1 - t) > 0)
    return np.stack([r, s, 1 - r, 1 - s, *t]), np.stack([1 - s, r, s, 1 - r, *fade])
