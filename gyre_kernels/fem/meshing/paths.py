"""Exact curves. Each maps a real parameter τ to (x or y, ...), analytically in its dimensions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gyre_kernels.core.errors import InputError
from gyre_kernels.fem.mesh import Coordinates
from gyre_kernels.fem.meshing.draft import require_positive
from gyre_kernels.fem.meshing.elements import Floats
from gyre_kernels.fem.meshing.topology import nearest

Point = tuple[Any, Any]


@dataclass(frozen=True)
class Path:
    """Runs from τ = -1 to 1; a closed one then starts again."""

    trace: Callable[[Floats], Coordinates]
    closed: bool

    def __call__(self, tau: Floats) -> Coordinates:
        return self.trace(wrapped(tau) if self.closed else np.clip(tau, -1, 1))

    def locate(self, points: Coordinates) -> Floats:
        """The τ nearest to each (x or y, point), by looking ever closer."""
        samples = np.linspace(-1, 1, 4001)
        tau: Floats = samples[nearest(points, self(samples))[1]]
        # Across a sharp trailing edge the nearest sample may be on the wrong face.
        candidates = [self._refine(points, start, 3 * np.diff(samples)[0]) for start in (tau, -tau)]
        misses = [np.hypot(*(self(found) - points)) for found in candidates]
        return np.where(misses[0] <= misses[1], *candidates)

    def _refine(self, points: Coordinates, tau: Floats, reach: float) -> Floats:
        while reach > 1e-15:
            trials = np.clip(tau[:, None] + reach * np.linspace(-1, 1, 33), -1, 1)
            best = np.hypot(*(self(trials) - points[..., None])).argmin(axis=1)
            tau, reach = trials[np.arange(len(tau)), best], reach / 16
        return tau


def wrapped(tau: Floats) -> Floats:
    return tau - 2 * np.round(tau / 2)


def rotated(x: Any, y: Any, angle: Any) -> Point:
    """Anticlockwise about the origin."""
    cos, sin = np.cos(angle), np.sin(angle)
    return cos * x - sin * y, sin * x + cos * y


def circle(center: Point, radius: Any) -> Path:
    require_positive(radius=radius)

    def trace(tau: Floats) -> Coordinates:
        x, y = rotated(radius, 0, np.pi * tau)
        return np.stack([center[0] + x, center[1] + y])

    return Path(trace, closed=True)


def chord_knots(points: Coordinates) -> Floats:
    """From -1 to 1 in proportion to the distance along a polygon."""
    steps = np.hypot(*np.diff(points.real, axis=1))
    if not steps.all():
        raise InputError("two successive points of a spline coincide", "Remove one of them.")
    along = np.append(0, np.cumsum(steps))
    return np.asarray(2 * along / along[-1] - 1)


def spline(points: Coordinates, knots: Floats, *, periodic: bool = False) -> Path:
    """The cubic spline through (x or y, point)."""
    from scipy.interpolate import CubicSpline  # slow to import, and most meshes do without

    cubic = CubicSpline(knots, points, axis=1, bc_type="periodic" if periodic else "not-a-knot")
    return Path(cubic, closed=bool((points[:, 0] == points[:, -1]).all()))


def naca(camber: Any, camber_at: Any, thickness: Any) -> Path:
    """A four-digit section of unit chord with a closed trailing edge (NACA Report 460).

    It runs from the trailing edge along the lower face to the nose at τ = 0, with x = τ².
    """
    require_positive(thickness=thickness)
    if camber == 0:
        camber_at = 0.5
    require_positive(camber_at=camber_at, chord_behind_the_camber=1 - camber_at)

    def trace(tau: Floats) -> Coordinates:
        x = tau**2
        taper = x * (0.1260 + x * (0.3516 + x * (-0.2843 + x * 0.1036)))
        half = 5 * thickness * (0.2969 * tau - np.sign(tau) * taper)
        reach = np.where(x < camber_at.real, camber_at, 1 - camber_at)
        line = camber * (1 - ((x - camber_at) / reach) ** 2)
        slope = -2 * camber * (x - camber_at) / reach**2
        normal = half / np.sqrt(1 + slope**2)
        return np.stack([x - slope * normal, line + normal])

    return Path(trace, closed=True)


def tabulated_section(points: Coordinates) -> Path:
    """Like `naca`, from points that run round from the trailing edge. A blunt one is closed."""
    x, y = points
    if x @ np.roll(y, -1) > y @ np.roll(x, -1):
        points = points[:, ::-1]
    tail = (points[:, :1] + points[:, -1:]) / 2
    nose = int(np.hypot(*(points - tail)).argmax())
    chord = np.hypot(*(points[:, nose] - tail[:, 0]))
    if not 1 < nose < points.shape[1] - 2 or np.hypot(*(points[:, 0] - tail[:, 0])) > 0.05 * chord:
        remedy = "List them from the trailing edge, round the nose and back (Selig's order)."
        raise InputError("the points do not outline an aerofoil", remedy)
    knots = chord_knots(points)
    lower, upper = (np.interp(knots, [-1, knots[nose], 1], end) for end in np.eye(3)[[0, 2]])
    closed = points + lower * (tail - points[:, :1]) + upper * (tail - points[:, -1:])
    outline = spline((closed - points[:, nose, None]) / chord, knots)

    def trace(tau: Floats) -> Coordinates:
        travelled = 0.2 * abs(tau) + 0.8 * tau**2  # slowly round the nose
        return outline.trace(knots[nose] + (np.sign(tau) - knots[nose]) * travelled)

    return Path(trace, closed=True)


def placed(section: Path, chord: Any, leading_edge: Point, angle: Any) -> Path:
    """A unit section scaled, moved, and pitched nose up about its quarter chord."""
    require_positive(chord=chord)

    def trace(tau: Floats) -> Coordinates:
        x, y = section.trace(tau)
        x, y = rotated(x - 0.25, y, -angle)
        return np.stack([leading_edge[0] + chord * (x + 0.25), leading_edge[1] + chord * y])

    return Path(trace, closed=True)
