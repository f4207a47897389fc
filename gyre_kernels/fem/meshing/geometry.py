"""A draft with its boundaries settled, as a function from the parameters to a sound Mesh."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from gyre_kernels.fem.basis import gauss, lagrange
from gyre_kernels.fem.mesh import Indices, Mesh
from gyre_kernels.fem.meshing.draft import Chart, Draft, Parameters, side_points
from gyre_kernels.fem.meshing.elements import Floats
from gyre_kernels.fem.meshing.topology import inverted


@dataclass(eq=False)
class Geometry:
    draft: Draft
    boundaries: Mapping[str, Indices]
    uses: Collection[str]  # the parameters that shape it
    _latest: tuple[list[complex], Mesh] | None = field(default=None, init=False)

    def __call__(self, parameters: Parameters) -> Mesh:
        """The very same Mesh for as long as the parameters that it uses are unchanged."""
        values = [complex(parameters[name]) for name in self.uses]
        if (latest := self._latest) and latest[0] == values:
            return latest[1]
        stepped = any(value.imag for value in values)
        given = {n: v if stepped else v.real for n, v in zip(self.uses, values, strict=True)}
        mesh = Mesh(self.draft.cells, self.boundaries, self.draft.chart(given))
        if not stepped:
            require_upright(mesh.chart, given)
            self._latest = values, mesh
        return mesh


def jacobians(chart: Chart, ticks: Floats) -> Floats:
    """(cell, η, ξ), of the polynomial through the chart at these ticks."""
    points = chart(ticks)
    points = points - points[:, :, :1, :1]
    _, slopes = lagrange(ticks, ticks)
    (x_xi, y_xi), (x_eta, y_eta) = points @ slopes.T, slopes @ points
    return np.asarray(x_xi * y_eta - x_eta * y_xi)


def require_upright(chart: Chart, parameters: Parameters) -> None:
    """Zero passes, since a triangle's collapsed side and a straight angle both give it."""
    jacobian = jacobians(chart, -np.cos(np.linspace(0, np.pi, 7)))
    bad = ~(jacobian.min(axis=(1, 2)) > -1e-5 * jacobian.max(axis=(1, 2)))
    if bad.any():
        values = ", ".join(f"{name} = {value:.6g}" for name, value in parameters.items())
        others = f", like {bad.sum() - 1} more" if bad.sum() > 1 else ""
        raise inverted(
            chart(np.zeros(1))[:, bad.argmax(), 0, 0],
            f"or not convex{others}" + (f", at {values}" if values else ""),
            "Mesh that region again. If a curve or a move bends it, make the cells there shorter "
            "along the boundary, or the move smaller.",
        )


def area(chart: Chart) -> float:
    ticks, weights = gauss(11)
    return float((jacobians(chart, ticks) @ weights @ weights).sum())


def side_lengths(chart: Chart, sides: Indices) -> Floats:
    ticks = -np.cos(np.linspace(0, np.pi, 11))
    points, weights = gauss(11)
    tangents = side_points(chart(ticks), sides) @ lagrange(ticks, points)[1].T
    return np.asarray(np.hypot(*tangents) @ weights)
