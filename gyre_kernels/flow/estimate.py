"""Error estimates by the adjoint-weighted residual, and the degree that they call for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.core.errors import RunError
from gyre_kernels.fem.arrays import Namespace, solver_settings, to_host
from gyre_kernels.fem.outline import outline, rounded
from gyre_kernels.flow.adjoint import IMAGINARY_STEP, adjoints, lagrangians
from gyre_kernels.flow.case import DEGREES, Case
from gyre_kernels.flow.corners import singular_corners
from gyre_kernels.flow.outputs import Functional, evaluate_outputs, functionals
from gyre_kernels.flow.problem import Problem
from gyre_kernels.flow.solve import Flow, Progress, Solution, silent, solve

Quality = Literal["good", "unresolved", "singularity", "geometry"]  # from best to worst

_ENRICHMENT = 2
_RESOLVED = 0.05  # the largest correction, relative to its field, for which first order holds
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Estimate:
    """Of one output's error."""

    error: float  # exact minus computed
    quality: Quality
    reason: str  # with a remedy; empty if the quality is good
    sources: NDArray[np.float64]  # each cell's share of the error; they add up to 1
    floor: float  # what rounding alone may leave


def estimate(solution: Solution) -> dict[str, Estimate]:
    with solver_settings():
        return _Estimator(solution).estimates()


def adapt(
    case: Case,
    tolerance: float,
    xp: Namespace = np,
    start: Solution | Flow | None = None,
    progress: Progress = silent,
    degrees: Sequence[int] = DEGREES,
) -> tuple[Solution, dict[str, Estimate]]:
    """The solution of lowest degree whose outputs all meet a relative tolerance."""
    for degree in degrees:
        try:
            start = solution = solve(replace(case, degree=degree), xp, start, progress)
            estimates = estimate(solution)
        except RunError:
            if degree == degrees[-1]:
                raise
            continue
        excess = {
            name: abs(e.error) / (tolerance * abs(solution.outputs[name]) + e.floor + 1e-300)
            for name, e in estimates.items()
        }
        worst = max(excess, key=lambda name: excess[name], default=None)
        unresolved = any(e.quality == "unresolved" for e in estimates.values())
        if worst is None or (excess[worst] <= 1 and not unresolved):
            return solution, estimates
        if estimates[worst].quality == "geometry" and degree >= 6 and excess[worst] > 2:
            break
    assert worst is not None
    raise RunError(
        f"no degree meets the tolerance {tolerance:g}: at degree {degree}, {worst} is "
        f"{solution.outputs[worst]:.6g} with an error of {estimates[worst].error:.1e}",
        estimates[worst].reason or "Refine the mesh where the error map is dark.",
    )


class _Estimator:
    def __init__(self, solution: Solution) -> None:
        self.solution, coarse = solution, solution.problem
        richer = replace(coarse.case, degree=solution.degree + _ENRICHMENT)
        self.fine = fine = Problem(coarse.xp, richer, like=coarse)
        self.state = fine.constrain(fine.space.from_nodes(coarse.space.to_nodes(solution.state)))
        self.linear = functionals(fine)
        self.duals = adjoints(fine, self.state, self.linear, tolerance=1e-5)
        self.residual = fine.residual(self.state)
        self.outline = outline(fine.mesh)

    def estimates(self) -> dict[str, Estimate]:
        fine, values = self.fine, self.solution.outputs
        corrected = lagrangians(fine, self.state, self.duals)
        from_facets, resolved = self._facet_errors(), self._is_resolved()
        rim, cells = self.outline, fine.mesh.cells
        singular = singular_corners(self.solution, rim)
        corners = np.isin(cells, rim.vertices[singular]).any(axis=1)
        # Near a singular corner errors fall like 1/p² at worst, so two degrees show only this much.
        seen = 1 - (self.solution.degree / fine.case.degree) ** 2
        sources, floors = self._sources(), self._floors()

        estimates = {}
        for name, value in values.items():
            error, shares = float(corrected[name]) - value, sources[name]
            at_corners, reason = float(shares[corners].sum()), ""
            quality: Quality = "good"
            if not resolved:
                quality = "unresolved"
                reason = "The flow is not resolved yet: raise the degree or refine the mesh."
            if at_corners > 0.5 and abs(error) > floors[name]:
                in_worst_cell = np.isin(rim.vertices, cells[np.argmax(shares * corners)])
                at = rim.ends[singular & in_worst_cell][0]
                quality, error = "singularity", error / seen
                reason = f"The corner at ({at.real:.4g}, {at.imag:.4g}) limits it: refine there."
            if abs(from_facets[name]) > abs(error) / 2 + floors[name]:
                quality = "geometry"
                reason = "The mesh's facets limit it: give the exact boundary under `curves`."
            if quality == "geometry" and error * from_facets[name] < 0:
                error = -error  # two rough figures must not cancel into a reassuring one
            error += from_facets[name]
            estimates[name] = Estimate(error, quality, reason, shares, floors[name])
        return estimates

    def _facet_errors(self) -> dict[str, float]:
        """The first-order change from the mesh's facets to the smooth curve through them."""
        fine = self.fine
        if not self.outline.facet_joints.any():
            return dict.fromkeys(fine.case.outputs, 0.0)
        mesh = rounded(fine.mesh, 1j * IMAGINARY_STEP)
        bent = Problem(fine.xp, replace(fine.case, mesh=lambda _: mesh), like=fine)
        outputs = lagrangians(bent, self.state, self.duals)
        return {name: float(np.imag(value) / IMAGINARY_STEP) for name, value in outputs.items()}

    def _is_resolved(self) -> bool:
        fine = self.fine
        if not self.linear:
            return True
        change, scales = fine.correction(self.residual), fine.scales(self.state)
        squares = {f: fine.mean_weights(f) @ change**2 for f in fine.space.nodal_fields}
        return all(
            float(abs(square)) ** 0.5 < _RESOLVED * scales[f] for f, square in squares.items()
        )

    def _sources(self) -> dict[str, NDArray[np.float64]]:
        """Each cell's |residual · (adjoint - its interpolant)|, since the rest of it cancels."""
        fine, coarse, xp = self.fine.space, self.solution.problem.space, self.fine.xp
        uses = {name: np.bincount(u.ravel())[u] for name, u in fine.unknowns.items()}
        per_cell = {}
        for name, dual in self.duals.items():
            weight = self.linear[name].on_residual - dual
            weight -= fine.from_nodes(coarse.to_nodes(coarse.from_nodes(fine.to_nodes(weight))))
            products = to_host(weight * self.residual * xp.asarray(~self.fine.jacobian.held))
            cells = sum((products[u] / uses[f]).sum(axis=1) for f, u in fine.unknowns.items())
            per_cell[name] = np.abs(cells)
        spread = self._propagate(per_cell, zero=np.full(len(fine.nodes), 1e-300))
        return {name: s / s.sum() for name, s in spread.items()}

    def _floors(self) -> dict[str, float]:
        fine = self.fine
        sizes = fine.per_unknown(fine.scales(self.state))
        reaction = abs(self.residual).max()
        magnitudes = {
            name: float(abs(f.on_state) @ sizes + abs(f.on_residual).sum() * reaction)
            for name, f in self.linear.items()
        }
        return {name: _ROUNDING * float(m) for name, m in self._propagate(magnitudes).items()}

    def _propagate(self, amounts: dict[str, Any], zero: Any = 0.0) -> dict[str, Any]:
        """From bounds on the functionals to bounds on the outputs, scaled and derived."""
        totals: dict[str, Any] = dict.fromkeys(self.fine.case.outputs, zero)
        for source, amount in amounts.items():
            linear = self.linear[source]
            nudged: dict[str, Functional] = {
                **self.linear,
                source: replace(linear, constant=linear.constant + 1j * IMAGINARY_STEP),
            }
            outputs = evaluate_outputs(self.fine.case, nudged, self.state, self.residual)
            for name, value in outputs.items():
                totals[name] = totals[name] + abs(np.imag(value)) / IMAGINARY_STEP * amount
        return totals
