"""Mass-conserving wind: u = U + ∇φ, with ∇·u = 0, no flow through the ground, and φ = 0 far away.

In the height above ground, ζ = z − h(x, y), cells are boxes and ∂/∂x becomes ∂/∂x − hₓ ∂/∂ζ:

    ∫ (ψₓ − hₓ ψ_ζ)(φₓ − hₓ φ_ζ) + (ψ_y − h_y ψ_ζ)(φ_y − h_y φ_ζ) + ψ_ζ φ_ζ = −∫_ground ψ U·∇h

No coefficient depends on ζ, so φ is held in vertical eigenmodes, as (mode, y, x). Over flat ground
the operator is separable, and its exact inverse preconditions conjugate gradients: the number of
iterations depends on the steepest slope and not on the grid. The problem is linear in U, so the
two solutions for U along x and along y give every direction.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from gyre_kernels.core.errors import RunError
from gyre_kernels.fem.arrays import (
    Array,
    Namespace,
    batch_entries,
    each,
    solver_settings,
    split,
    to_host,
)
from gyre_kernels.fem.basis import Table, gauss, lagrange, lobatto
from gyre_kernels.terrain.line import Line, eigenmodes

TOLERANCE = 1e-4  # of the error, in the energy norm and relative to the perturbation
SINGLE_PRECISION_REACHES = 1e-5
MAX_ITERATIONS = 500
BATCH_ENTRIES = 100_000


@dataclass(frozen=True)
class Potential:
    x: Line
    y: Line
    zeta: Line
    ground: Table  # (y, x) at the nodes
    vertical_modes: Table  # (ζ node, mode)
    amplitudes: Table  # (approaching wind along x or y, mode, y, x)
    iterations: int

    def perturbation(self, x: Table, y: Table, height: float) -> tuple[Table, Table]:
        """The horizontal ∇φ at a height above the ground, in two (component, approach, y, x).

        The first is φ's slope along the ground, which pressure drives. The second, −∇h φ_ζ, only
        tilts the wind to follow that ground.
        """
        (at_x, d_x), (at_y, d_y) = self.x.tables(x), self.y.tables(y)
        below_lid = np.minimum([height], self.zeta.edges[-1])
        profiles = np.concatenate(self.zeta.tables(below_lid)) @ self.vertical_modes
        profiles = profiles.astype(self.amplitudes.dtype)
        phi, phi_zeta = np.einsum("dm,amyx->dayx", profiles, self.amplitudes)

        def slopes(field: Table) -> Table:
            return np.stack([at_y @ field @ d_x.T, d_y @ field @ at_x.T])

        return slopes(phi), -slopes(self.ground[None]) * (at_y @ phi_zeta @ at_x.T)


def solve_potential(
    x: Line, y: Line, zeta: Line, ground: Table, xp: Namespace = np, tolerance: float = TOLERANCE
) -> Potential:
    dtype = np.float32 if tolerance >= SINGLE_PRECISION_REACHES else np.float64

    def upload(table: Table) -> Array:
        negligible = np.abs(table) < 1e-15 * np.abs(table).max()  # denormal numbers are slow
        return xp.asarray(np.ascontiguousarray(np.where(negligible, 0, table), dtype))

    with solver_settings():
        operator = _Operator(xp, upload, x, y, zeta, ground)
        solved = each(xp, partial(_conjugate_gradients, operator, tolerance), operator.loads)
    amplitudes = np.stack([to_host(phi) for phi, _ in solved])
    iterations = max(count for _, count in solved)
    return Potential(x, y, zeta, ground, operator.vertical_modes, amplitudes, iterations)


class _Axis:
    """One horizontal direction's share of the weak form, by Lobatto quadrature.

    Fields are (mode, along, across), and (mode, cell, node, across) at the quadrature points.
    """

    def __init__(
        self,
        xp: Namespace,
        upload: Callable[[Table], Array],
        along: Line,
        across: Line,
        ground: Table,
    ) -> None:
        points, weights = rule = lobatto(along.degree + 1)
        mass, _, stiffness = along.integrals(rule)
        self.eigenvalues, modes = eigenmodes(mass, stiffness, slice(1, -1))
        self.modes = upload(modes)
        self.lengths = mass.diagonal()
        breadths = across.integrals(lobatto(across.degree + 1))[0].diagonal()
        derivative, half = lagrange(points, points)[1], along.half_widths[..., None]
        # Slopes are by the reference coordinate; the weights hold the cells' widths.
        self.slope = upload(derivative @ ground[along.cell_nodes])
        self.weights = upload(weights[:, None] * breadths / half)
        self._half_widths, self._derivative = upload(half), upload(derivative)
        self._xp, self._cell_nodes = xp, xp.asarray(along.cell_nodes)

    def weak_form(self, phi: Array, phi_zeta: Array) -> tuple[Array, Array]:
        """What multiplies ψ and ψ_ζ in ∫ (ψₓ − hₓ ψ_ζ)(φₓ − hₓ φ_ζ), less the term in hₓ²."""
        phi_x = self._derivative @ phi.take(self._cell_nodes, axis=1)
        flux = phi_zeta.take(self._cell_nodes, axis=1)
        flux *= -self.slope
        flux += phi_x
        flux *= self.weights
        phi_x *= -self.weights * self.slope
        return self.assemble(self._derivative.T @ flux), self.assemble(phi_x)

    def ground_integrals(self) -> tuple[Array, Array]:
        """∫ ψ hₓ and ∫ ψ hₓ², each as (along, across)."""
        weighted = self.weights * self.slope
        both = self.assemble(self._xp.stack([weighted * self._half_widths, weighted * self.slope]))
        return both[0], both[1]

    def assemble(self, by_cell: Array) -> Array:
        modes, cells, count, across = by_cell.shape
        degree = count - 1
        total = self._xp.zeros((modes, cells + 1, degree, across), dtype=by_cell.dtype)
        total[:, :-1] = by_cell[:, :, :-1]
        total[:, 1:, 0] += by_cell[:, :, -1]
        return total.reshape(modes, -1, across)[:, : cells * degree + 1]


class _Operator:
    def __init__(
        self,
        xp: Namespace,
        upload: Callable[[Table], Array],
        x: Line,
        y: Line,
        zeta: Line,
        ground: Table,
    ) -> None:
        mass, mixed, stiffness = zeta.integrals(gauss(zeta.degree + 1))
        eigenvalues, modes = eigenmodes(mass, stiffness, slice(0, -1))
        self.vertical_modes = modes
        self._rise = upload(modes.T @ mixed @ modes)
        self._x, self._y = _Axis(xp, upload, x, y, ground.T), _Axis(xp, upload, y, x, ground)
        (slope_x, square_x), (slope_y, square_y) = (
            a.ground_integrals() for a in (self._x, self._y)
        )
        vertical, at_ground = upload(eigenvalues[:, None, None]), upload(modes[0, :, None, None])
        areas = upload(np.outer(self._y.lengths, self._x.lengths))
        self._upright = vertical * (areas + square_x.T + square_y)
        self._flat = vertical + upload(np.add.outer(self._y.eigenvalues, self._x.eigenvalues))
        self.loads = [-at_ground * slope_x.T.copy(), -at_ground * slope_y]
        most = batch_entries(xp, BATCH_ENTRIES) // ground.size
        self._xp, self._batches = xp, split(slice(0, len(eigenvalues)), most)

    def apply(self, phi: Array) -> Array:
        phi_zeta = _across_modes(self._rise, phi)
        by_value, by_rise = self._upright * phi, self._xp.zeros_like(phi)
        for batch in self._batches:
            for axis, order in ((self._y, (1, 1)), (self._x, (1, 2))):
                fields = (field[batch].swapaxes(*order) for field in (phi, phi_zeta))
                value, rise = axis.weak_form(*fields)
                by_value[batch] += value.swapaxes(*order)
                by_rise[batch] += rise.swapaxes(*order)
        by_value += _across_modes(self._rise.T, by_rise)
        return by_value

    def solve_flat(self, load: Array) -> Array:
        """The solution over flat ground. It is zero at the sides, whatever the load is there."""
        phi = self._xp.zeros_like(load)
        for batch in self._batches:
            spectrum = self._y.modes.T @ load[batch] @ self._x.modes
            spectrum /= self._flat[batch]
            phi[batch] = self._y.modes @ spectrum @ self._x.modes.T
        return phi


def _across_modes(matrix: Array, field: Array) -> Array:
    return (matrix @ field.reshape(len(field), -1)).reshape(field.shape)


def _conjugate_gradients(operator: _Operator, tolerance: float, load: Array) -> tuple[Array, int]:
    residual, direction = load.copy(), operator.solve_flat(load)
    phi = 0 * direction
    first = size = _dot(residual, direction)
    for iteration in range(MAX_ITERATIONS):
        if size <= tolerance**2 * first:
            return phi, iteration
        image = operator.apply(direction)
        step = size / _dot(direction, image)
        phi += step * direction
        image *= step
        residual -= image
        correction = operator.solve_flat(residual)
        previous, size = size, _dot(residual, correction)
        direction *= size / previous
        direction += correction
    remedy = "The ground is far too steep: look for cliffs, buildings or wrong heights."
    raise RunError(f"the wind did not converge in {MAX_ITERATIONS} iterations", remedy)


def _dot(a: Array, b: Array) -> float:
    return float((a[..., None, :] @ b[..., None]).sum())  # by rows, which keeps round-off small
