"""A case discretised at one degree: its residual, its constraints and its Jacobian."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from gyre_kernels.fem.arrays import Array, Namespace, each, to_device, to_host
from gyre_kernels.fem.forms import Integral, assemble
from gyre_kernels.fem.geometry import CellMetric, node_coordinates
from gyre_kernels.fem.jacobian import Form, Jacobian
from gyre_kernels.fem.mesh import Indices
from gyre_kernels.fem.space import Block, Space
from gyre_kernels.fem.topology import connect
from gyre_kernels.flow import equation
from gyre_kernels.flow.boundary import Boundary, essentials
from gyre_kernels.flow.case import Case
from gyre_kernels.flow.coefficients import Points, evaluate


class Problem:
    """Whatever `like` has in common with it is shared: ordering, numbering, even factors."""

    def __init__(self, xp: Namespace, case: Case, like: "Problem | None" = None) -> None:
        self.xp, self.case, self.mesh = xp, case, case.mesh(case.parameters)
        if like and not (like.xp is xp and np.array_equal(like.mesh.cells, self.mesh.cells)):
            like = None
        fields = ("u", "v", "T", "p") if case.physics.heat else ("u", "v", "p")
        if like and (like.space.degree, like.space.fields) == (case.degree, fields):
            self.space: Space = like.space
        else:
            topology = like.space.topology if like else connect(self.mesh)
            self.space, like = Space(xp, topology, case.degree, fields), None

        if like and like.mesh is self.mesh:
            self.coordinates: Array = like.coordinates
            self.metrics: list[CellMetric] = like.metrics
        else:
            self.coordinates = node_coordinates(self.mesh, case.degree)
            self.metrics = each(xp, self._metric, self.space.blocks)
        self._coefficients = [
            evaluate(xp, case.physics, Points(case.parameters, metric.positions))
            for metric in self.metrics
        ]
        self.boundary = Boundary(
            self.mesh, self.space, self.coordinates, case.conditions, case.parameters
        )
        self.is_enclosed = not self.boundary.where(lambda c: c.flow == "outflow")
        self._on_sides = self._side_integrals()
        self._essentials = essentials(self.boundary)
        self._prescribed = xp.asarray(self._essentials.unknowns)
        self._means = xp.asarray(self.space.unknowns["p"][:, 0])
        self.dtype = np.result_type(self.coordinates, 1.0, *case.parameters.values())
        self.precision: Any = like.precision if like else np.float32  # of the factors
        self._jacobian: Jacobian | None = like._jacobian if like else None

    def form(self, advection: float = 1) -> Form:
        on_blocks = [
            Integral(
                block.patch, metric.pull_back(partial(equation.balances, at_points, advection))
            )
            for block, metric, at_points in zip(
                self.space.blocks, self.metrics, self._coefficients, strict=True
            )
        ]
        return Form(on_blocks, self._on_sides)

    def residual(self, state: Array, advection: float = 1) -> Array:
        """Against every test function: at prescribed unknowns it is the boundary's reaction."""
        return assemble(self.xp, self.form(advection).integrals, state)

    def constrain(self, state: Array, homogeneous: bool = False) -> Array:
        """A copy that meets the essential conditions, with zero mean pressure if enclosed."""
        state, frames = state.astype(self.dtype), self._essentials.frames
        frames.reflect(self.space, state)
        state[self.xp.asarray(frames.nodes)] = 0
        frames.reflect(self.space, state)
        state[self._prescribed] = 0 if homogeneous else self.xp.asarray(self._essentials.values)
        return self._centre(state)

    def unbalanced(self, residual: Array) -> Array:
        """The residual without the boundary's reactions, which is zero at a solution."""
        residual, frames = self._spread_leak(residual).copy(), self._essentials.frames
        frames.reflect(self.space, residual)
        residual[self.xp.asarray(frames.nodes)] = residual[self._prescribed] = 0
        return residual

    @cached_property
    def jacobian(self) -> Jacobian:
        held = np.zeros(self.space.size, bool)
        held[self._essentials.unknowns] = held[self._essentials.frames.nodes] = True
        held[self.space.unknowns["p"][self.space.topology.tree.last_cell, 0]] = self.is_enclosed
        if not (self._jacobian and np.array_equal(self._jacobian.held, held)):
            self._jacobian = Jacobian(self.space, held)
        return self._jacobian

    def factorise(self, state: Array, advection: float = 1) -> None:
        form = self.form(advection)
        self.jacobian.factorise(form, state, self._essentials.frames, self.precision)

    def correction(self, residual: Array, transposed: bool = False) -> Array:
        """The last factorised Jacobian's answer to a residual."""
        frames = self._essentials.frames
        return self._centre(self.jacobian.solve(self._spread_leak(residual), frames, transposed))

    def mean_weights(self, name: str) -> Array:
        """The vector whose product with a state is a field's mean over the domain."""
        integrals = [
            Integral(block.patch, lambda _, area=metric.area: {name: (area,)})  # type: ignore[misc]
            for block, metric in zip(self.space.blocks, self.metrics, strict=True)
        ]
        zero = self.xp.zeros(self.space.size, self.dtype)
        return assemble(self.xp, integrals, zero) / sum(m.area.sum() for m in self.metrics)

    def scales(self, state: Array) -> dict[str, float]:
        """Each field's size, in whatever units the case has.

        Fluid at rest under gravity has no speed of its own, so it is given a thousandth of what
        the pressure could drive.
        """
        xp, spans = self.xp, self.space.spans
        extremes = [xp.stack([state[span].min(), state[span].max()]) for span in spans.values()]
        ranges = dict(zip(spans, to_host(xp.stack(extremes)), strict=True))
        sizes = {name: float(abs(both).max()) + 1e-100 for name, both in ranges.items()}
        driven = min(sizes["p"] ** 0.5, sizes["p"] * self._creep_rate)
        sizes["u"] = sizes["v"] = max(sizes["u"], sizes["v"], 1e-3 * driven)
        if "T" in sizes:
            sizes["T"] = max(float(np.ptp(ranges["T"])), 1e-3 * sizes["T"])
        return sizes

    def per_unknown(self, per_field: dict[str, float]) -> Array:
        spans = self.space.spans
        return self.xp.concatenate(
            [self.xp.full(spans[f].stop - spans[f].start, value) for f, value in per_field.items()]
        )

    @cached_property
    def _creep_rate(self) -> float:
        """The speed that a unit pressure drives against viscosity."""
        length = float(sum(metric.area.sum() for metric in self.metrics)) ** 0.5
        viscosity = max(float(self.xp.asarray(c.viscosity).max()) for c in self._coefficients)
        return length / viscosity if viscosity else np.inf

    @cached_property
    def _pressure_weights(self) -> Array:
        return self.mean_weights("p")

    def _centre(self, state: Array) -> Array:
        if self.is_enclosed:
            state[self._means] -= self._pressure_weights @ state
        return state

    def _spread_leak(self, residual: Array) -> Array:
        """The transpose of `_centre`: what a closed boundary lets in is absorbed evenly."""
        if self.is_enclosed:
            return residual - self._pressure_weights * residual[self._means].sum()
        return residual

    def _metric(self, block: Block) -> CellMetric:
        return CellMetric(self.xp, self.coordinates[:, block.cells], self.case.degree)

    def _side_integrals(self) -> list[tuple[Indices, Integral]]:
        terms: list[Any] = []
        if opened := self.boundary.where(lambda c: c.flow == "outflow"):
            viscosity = self.case.physics.viscosity
            terms.append((opened, ("u", "v"), equation.outflow, viscosity, "the viscosity"))
        for name, condition in self.case.conditions.items():
            if flux := condition.heat_flux:
                terms.append(([name], ("T",), equation.heated_wall, flux, f"the heat into {name}"))

        integrals = []
        for names, fields, term, formula, meaning in terms:
            sides = self.boundary.sides(names)
            metric = sides.metric
            value = Points(self.case.parameters, metric.positions).value(formula, meaning)
            integrand = metric.pull_back(self.xp, partial(term, to_device(self.xp, value)))
            patch = self.space.side_patch(sides.indices, fields)
            integrals.append((sides.indices, Integral(patch, integrand)))
        return integrals
