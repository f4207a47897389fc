"""Moves a boundary as a rigid body, or scales it, and lets the cells around it give way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gyre_kernels.fem.mesh import Coordinates, Indices
from gyre_kernels.fem.meshing.draft import Chart, Draft, Parameters, require_positive
from gyre_kernels.fem.meshing.elements import Floats, bilinear
from gyre_kernels.fem.meshing.paths import Point, rotated
from gyre_kernels.fem.meshing.topology import components, ends, nearest, smooth_joints

CORNER_DEG = 40


@dataclass(frozen=True)
class Motion:
    """Scales and rotates (anticlockwise, in radians) about a point, then shifts."""

    shift: Point
    rotate: Any
    scale: Any
    about: Point

    def __post_init__(self) -> None:
        require_positive(scale=self.scale)

    def displacement(self, points: Coordinates, share: Floats) -> Coordinates:
        """Each point takes its share of the angle, so that a large turn crushes no cell."""
        x, y = points[0] - self.about[0], points[1] - self.about[1]
        turned_x, turned_y = rotated(x, y, share * self.rotate)
        growth = 1 + share * (self.scale - 1)
        dx, dy = (share * shift for shift in self.shift)
        return np.stack([growth * turned_x - x + dx, growth * turned_y - y + dy])


def influence(draft: Draft, sides: Indices) -> Floats:
    """For each vertex: 1 on these sides, falling evenly to 0 on the boundaries that stay.

    A stretch of boundary that meets the moving one cannot stay, and follows up to its next corner.
    """
    moving = ends(draft.cells, sides)
    others = ends(draft.cells, np.setdiff1d(draft.outer, sides))
    stretch = components(others.shape[1], smooth_joints(others, draft.vertices, CORNER_DEG))
    staying = others[:, ~np.isin(stretch, stretch[np.isin(others, moving).any(axis=0)])]
    if not staying.size:
        staying = others[:, ~np.isin(others, moving).any(axis=0)]
    if not staying.size:
        return np.ones(draft.vertices.shape[1])
    to_moving, to_staying = (_distances(draft.vertices, pairs) for pairs in (moving, staying))
    return to_staying / (to_moving + to_staying)


def _distances(vertices: Coordinates, pairs: Indices) -> Floats:
    t = np.linspace(0, 1, 5)[:, None]
    samples = (1 - t) * vertices[:, None, pairs[0]] + t * vertices[:, None, pairs[1]]
    return nearest(vertices, samples.reshape(2, -1))[0]


def moved(draft: Draft, moves: Sequence[tuple[Indices, Callable[[Parameters], Motion]]]) -> Draft:
    shares = [influence(draft, sides)[draft.cells] for sides, _ in moves]

    def chart(parameters: Parameters) -> Chart:
        still, motions = draft.chart(parameters), [motion(parameters) for _, motion in moves]

        def displaced(ticks: Floats) -> Coordinates:
            points = still(ticks)
            parts = zip(motions, shares, strict=True)
            return points + sum(m.displacement(points, bilinear(s, ticks)) for m, s in parts)

        return displaced

    return replace(draft, chart=chart)
