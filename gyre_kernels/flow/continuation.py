"""From rest to the solution: at a low degree first, raising the advection as far as it will go."""

from dataclasses import dataclass, replace

import numpy as np

from gyre_kernels.core.errors import RunError
from gyre_kernels.fem.arrays import Array, to_host
from gyre_kernels.flow.newton import Attempt, Log, Newton, norm_weights
from gyre_kernels.flow.problem import Problem

_LOOSE = 3e-3  # enough for a start
_PASSING = 2e-2  # enough on the way there
_FIRST_CHANGE = 0.25  # of the flow, which the first step aims for
_MANY_CELLS = 300
_SMALLEST_RISE = 1.02
_MOST_ATTEMPTS = 80


@dataclass(frozen=True, eq=False)
class _Waypoint:
    advection: float
    fields: dict[str, Array]


def from_rest(problem: Problem, log: Log) -> Array:
    case, path = problem.case, list[_Waypoint]()
    for degree in _low_degrees(problem):
        coarse = Problem(problem.xp, replace(case, degree=degree), like=problem)
        path, reached, _ = _climb(coarse, path, _LOOSE, log)
        if reached == 1:
            break
    _, reached, attempt = _climb(problem, path, case.tolerance, log)
    if path and not attempt.converged:  # a low degree can stray on to a branch that is not real
        _, reached, attempt = _climb(problem, [], case.tolerance, log)
    if not attempt.converged:
        raise _failure(problem, reached, attempt.state)
    return attempt.state


def _low_degrees(problem: Problem) -> tuple[int, ...]:
    """Those to climb at, in turn. Degree 2 is a fair start only on many cells."""
    case = problem.case
    if case.degree == 2 or not (case.physics.inertia or case.physics.heat):
        return ()
    if case.degree <= 4:
        return (2,)
    return (2, 3) if len(problem.mesh.cells) >= _MANY_CELLS else (3,)


def _climb(
    problem: Problem, path: list[_Waypoint], tolerance: float, log: Log
) -> tuple[list[_Waypoint], float | None, Attempt]:
    """The waypoints passed, the advection reached and the attempt that ended the climb."""

    def converge(state: Array, advection: float, nearby: bool = True) -> Attempt:
        newton = Newton(problem, advection, tolerance if advection == 1 else _PASSING, log)
        return newton.run(state, nearby)

    space, physics = problem.space, problem.case.physics
    rest = _Waypoint(0 if physics.inertia or physics.heat else 1, {})
    reached = np.inf
    for start in [*reversed(path), rest]:
        if start.advection <= reached / 2:  # a start just below one that failed fails too
            reached = start.advection
            attempt = converge(problem.constrain(space.from_nodes(start.fields)), reached)
            if attempt.converged:
                break
    else:
        return [], None, attempt

    path, state = [], attempt.state
    change = _change_by_advection(problem, state) if reached == 0 else np.inf
    target = min(1, 1.5 * reached) or (_FIRST_CHANGE / change if change > 2 * _FIRST_CHANGE else 1)
    for _ in range(_MOST_ATTEMPTS):
        if attempt.converged and reached > 0 and tolerance == _LOOSE:
            path.append(_Waypoint(reached, space.to_nodes(state)))
        if reached == 1:
            return path, reached, attempt
        attempt = converge(state, target, nearby=change < _FIRST_CHANGE)
        rise = target / reached if reached else 2
        if attempt.converged:
            reached, state, target = target, attempt.state, min(1, target * min(rise**1.5, 4))
        elif rise < _SMALLEST_RISE or target < 1e-12:
            break
        else:
            target = reached * rise**0.5 if reached else target / 6
    return path, reached, replace(attempt, converged=False)


def _change_by_advection(problem: Problem, creeping: Array) -> float:
    """To first order, and relative to the creeping flow's size."""
    weights = norm_weights(problem, creeping)
    tangent = problem.correction(problem.residual(creeping))[: len(weights)]
    return float(problem.xp.linalg.norm(weights * tangent))


def _failure(problem: Problem, reached: float | None, state: Array) -> RunError:
    degree = problem.case.degree
    if not reached:
        return RunError(
            f"the equations have no unique solution at degree {degree}, even with slight advection",
            "Check that a wall or a drag holds the fluid, and that the values share their units.",
        )
    left = problem.space.to_nodes(problem.unbalanced(problem.residual(state, reached)))
    worst = np.argmax(np.hypot(to_host(left["u"]), to_host(left["v"])))
    x, y = problem.coordinates.reshape(2, -1)[:, worst]
    return RunError(
        f"no steady flow was found at degree {degree}: it converged up to {reached:.2%} of the "
        f"case's Reynolds or Rayleigh number, and the imbalance is worst near ({x:.4g}, {y:.4g})",
        "Refine the mesh there or raise the degree. If the share stays, the steady flow ends "
        "there: raise the viscosity.",
    )
