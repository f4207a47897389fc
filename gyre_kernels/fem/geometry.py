"""Isoparametric cells and sides at their quadrature points, and integrands moved onto them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gyre_kernels.fem.arrays import Array, Namespace
from gyre_kernels.fem.basis import gauss, line_tables, lobatto, nodal_basis
from gyre_kernels.fem.forms import Integrand, Jets
from gyre_kernels.fem.mesh import Coordinates, Mesh


def node_coordinates(mesh: Mesh, degree: int) -> Coordinates:
    """(x or y, cell, node)"""
    return mesh.chart(lobatto(degree + 1)[0]).reshape(2, len(mesh.cells), -1)


class CellMetric:
    """The map from (ξ, η) to (x, y), at the Gauss points of some cells."""

    def __init__(self, xp: Namespace, coordinates: Coordinates, degree: int) -> None:
        tables, weights = nodal_basis(degree).at_points, gauss(degree + 1)[1]
        self.positions = coordinates @ tables[0]  # on the host, where formulas are evaluated
        offsets = xp.asarray(coordinates - coordinates[..., :1])  # far from the origin, keep digits
        (x_xi, x_eta), (y_xi, y_eta) = offsets[:, None] @ xp.asarray(tables[1:])
        determinant = x_xi * y_eta - x_eta * y_xi
        self.area = determinant * xp.asarray(np.outer(weights, weights).ravel())
        self.inverse = xp.stack([y_eta, -x_eta, -y_xi, x_xi]) / determinant
        self._weighted_inverse = self.inverse * self.area

    def pull_back(self, integrand: Integrand) -> Integrand:
        """Restate on the reference square an integrand that is written in x and y."""
        xi_x, xi_y, eta_x, eta_y = self.inverse
        w_xi_x, w_xi_y, w_eta_x, w_eta_y = self._weighted_inverse

        def gradient(d_xi: Any, d_eta: Any) -> tuple[Any, Any]:
            return d_xi * xi_x + d_eta * eta_x, d_xi * xi_y + d_eta * eta_y

        def flux(x: Any, y: Any) -> tuple[Any, Any]:
            return x * w_xi_x + y * w_xi_y, x * w_eta_x + y * w_eta_y

        def on_reference(jets: Jets) -> Jets:
            physical = {
                name: (jet[0], *(gradient(jet[1], jet[2]) if len(jet) > 1 else ()))
                for name, jet in jets.items()
            }
            return {
                name: (source * self.area, *(flux(*rest) if rest else ()))
                for name, (source, *rest) in integrand(physical).items()
            }

        return on_reference


@dataclass(frozen=True, eq=False)
class SideMetric:
    """Boundary sides at their Gauss points, as (side, point) on the host."""

    positions: Coordinates
    normal: Coordinates  # outward, of unit length
    speed: Coordinates  # length per unit of the side's own coordinate
    length: Coordinates  # the quadrature weight

    def pull_back(self, xp: Namespace, integrand: Integrand) -> Integrand:
        """The integrand sees values and slopes along the boundary, and gives sources."""
        per_length, length = xp.asarray(1 / self.speed), xp.asarray(self.length)

        def on_reference(jets: Jets) -> Jets:
            physical = {name: (jet[0], jet[1] * per_length) for name, jet in jets.items()}
            return {name: (source * length,) for name, (source,) in integrand(physical).items()}

        return on_reference


def side_metric(coordinates: Coordinates) -> SideMetric:
    """From the (x or y, side, node) coordinates of sides."""
    count = coordinates.shape[-1]
    values, slopes = line_tables(count - 1)
    dx, dy = (coordinates - coordinates[..., :1]) @ slopes
    speed = np.sqrt(dx**2 + dy**2)
    normal = np.stack([dy, -dx]) / speed
    return SideMetric(coordinates @ values, normal, speed, speed * gauss(count)[1])


def reflect(array: Array, first: Any, second: Any, normal: Array) -> None:
    """Swap, in place, x and y components for normal and tangential ones, or back."""
    a, b = array[first], array[second]
    array[first], array[second] = normal[0] * a + normal[1] * b, normal[1] * a - normal[0] * b
