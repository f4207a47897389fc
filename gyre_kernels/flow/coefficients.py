"""A case's formulas evaluated at points, and refused where they make no physical sense."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gyre_kernels.core.errors import InputError
from gyre_kernels.fem.arrays import Namespace, to_device
from gyre_kernels.fem.mesh import Coordinates
from gyre_kernels.flow.case import Formula, Pair, Parameters, Physics
from gyre_kernels.flow.equation import Coefficients


@dataclass(frozen=True, eq=False)
class Points:
    parameters: Parameters
    positions: Coordinates  # (x or y, …)

    def value(self, formula: Formula, meaning: str) -> Any:
        """A scalar where the formula is uniform."""
        x, y = self.positions
        value = formula({**self.parameters, "x": x, "y": y})
        self.require(np.isfinite(value), f"{meaning} is not a finite number")
        return value

    def values(self, formulas: tuple[Formula, ...], meaning: str) -> Coordinates:
        """(formula, …)"""
        values = [self.value(formula, meaning) for formula in formulas]
        return np.asarray(np.stack(np.broadcast_arrays(*values, self.positions[0])[:-1]) * 1.0)

    def require(self, holds: Any, problem: str) -> None:
        if not np.all(holds):
            x, y = self.positions.real.reshape(2, -1)[:, np.argmin(holds)]
            where = f" at ({x:.6g}, {y:.6g})" if np.ndim(holds) else ""
            raise InputError(problem + where, "Check its formula and the parameters in it.")


def evaluate(xp: Namespace, physics: Physics, at: Points) -> Coefficients:
    def scalar(formula: Formula | None, meaning: str) -> Any:
        return None if formula is None else to_device(xp, at.value(formula, meaning))

    def vector(pair: Pair | None, meaning: str) -> Any:
        return None if pair is None else [scalar(formula, meaning) for formula in pair]

    viscosity = at.value(physics.viscosity, "the viscosity")
    drag = 0 if physics.drag is None else at.value(physics.drag, "the drag")
    at.require(np.real(drag) >= 0, "the drag is negative")
    at.require(np.real(viscosity) >= 0, "the viscosity is negative")
    at.require(np.real(viscosity + drag) > 0, "the viscosity is zero, with no drag in its place")
    thermal = {}
    if heat := physics.heat:
        diffusivity = at.value(heat.diffusivity, "the diffusivity")
        at.require(np.real(diffusivity) > 0, "the diffusivity is not positive")
        thermal = {
            "diffusivity": to_device(xp, diffusivity),
            "buoyancy": vector(heat.buoyancy, "the buoyancy"),
            "heating": scalar(heat.source, "the heat source"),
        }
    return Coefficients(
        viscosity=to_device(xp, viscosity),
        inertia=physics.inertia,
        force=vector(physics.force, "the force"),
        coriolis=scalar(physics.coriolis, "the Coriolis parameter"),
        drag=None if physics.drag is None else to_device(xp, drag),
        **thermal,
    )
