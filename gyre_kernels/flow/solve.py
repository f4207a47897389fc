"""One solve, from a case to its outputs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.core.errors import RunError
from gyre_kernels.fem.arrays import Array, Namespace, solver_settings, to_host
from gyre_kernels.fem.sampling import sample
from gyre_kernels.flow.case import Case
from gyre_kernels.flow.continuation import from_rest
from gyre_kernels.flow.newton import Iteration, Log, Newton, imbalance
from gyre_kernels.flow.outputs import Functional, evaluate_outputs, functionals
from gyre_kernels.flow.problem import Problem

Progress = Callable[[str], None]


def silent(message: str) -> None:
    """Progress that nobody watches."""


@dataclass(frozen=True, eq=False)
class Flow:
    """Fields at each cell's Lobatto nodes, ξ running fastest: all that need be stored."""

    coordinates: NDArray[np.float64]  # (x or y, cell, node)
    fields: Mapping[str, NDArray[np.float64]]  # name -> (cell, node)

    @property
    def degree(self) -> int:
        return isqrt(self.coordinates.shape[2]) - 1

    def sample(self, points: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
        """Every field at (point, x or y), with NaN outside the fluid."""
        values = sample(self.coordinates, np.stack(list(self.fields.values())), points.T)
        return dict(zip(self.fields, values, strict=True))


@dataclass(frozen=True, eq=False)
class Solution:
    """Holds the factorised Jacobian, and so most of the solve's memory."""

    problem: Problem
    state: Array
    functionals: dict[str, Functional]
    outputs: dict[str, float]
    iterations: list[Iteration]

    @property
    def degree(self) -> int:
        return self.problem.case.degree

    @property
    def unknowns(self) -> int:
        return self.problem.space.size

    @cached_property
    def flow(self) -> Flow:
        fields = self.problem.space.to_nodes(self.state)
        return Flow(self.problem.coordinates, {f: to_host(values) for f, values in fields.items()})


def solve(
    case: Case,
    xp: Namespace = np,
    start: Solution | Flow | None = None,
    progress: Progress = silent,
) -> Solution:
    """A start may have any degree. One that has other cells, or does not converge, is dropped."""
    with solver_settings():
        problem = Problem(xp, case, like=start.problem if isinstance(start, Solution) else None)
        return solve_problem(problem, guess_from(start, problem), progress)


def solve_problem(problem: Problem, guess: Array | None, progress: Progress) -> Solution:
    case, log = problem.case, Log(progress)
    if problem.is_enclosed:
        problem.boundary.require_balance()
    linear = functionals(problem)

    attempt = None
    if guess is not None:
        attempt = Newton(problem, 1, case.tolerance, log).run(problem.constrain(guess))
    state = attempt.state if attempt and attempt.converged else from_rest(problem, log)

    residual = problem.residual(state)
    if not (left := imbalance(problem, state, residual)) <= 100 * case.tolerance + 1e-12:
        raise RunError(
            f"the corrections vanished, but the equations are out of balance by {left:.0e}",
            "Check that a wall or a drag holds the fluid, and that the values share their units.",
        )
    outputs = {k: float(v) for k, v in evaluate_outputs(case, linear, state, residual).items()}
    return Solution(problem, state, linear, outputs, log.iterations)


def guess_from(start: Solution | Flow | None, problem: Problem) -> Array | None:
    if start is None:
        return None
    if isinstance(start, Solution):
        fields = start.problem.space.to_nodes(start.state)
    else:
        fields = dict(start.fields)
    if len(fields["u"]) != len(problem.mesh.cells):
        return None
    return problem.space.from_nodes({f: problem.xp.asarray(v) for f, v in fields.items()})
