"""Many solves of one case, each starting from those before it."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from gyre_kernels.core.errors import GyreError
from gyre_kernels.fem.arrays import Array, Namespace, solver_settings
from gyre_kernels.fem.basis import lagrange
from gyre_kernels.flow.case import Case, Parameters
from gyre_kernels.flow.problem import Problem
from gyre_kernels.flow.solve import Flow, Progress, Solution, guess_from, silent, solve_problem

_PREDICTOR_POINTS = 4


def sweep(
    case: Case,
    points: Iterable[Parameters],
    xp: Namespace = np,
    progress: Progress = silent,
    start: Flow | None = None,
) -> Iterator[Solution | GyreError]:
    """A solution or a failure for each point. They share one ordering and one set of factors."""
    recent: deque[Solution] = deque(maxlen=_PREDICTOR_POINTS)
    for point in points:
        at_point = replace(case, parameters={**case.parameters, **point})
        try:
            with solver_settings():
                problem = Problem(xp, at_point, like=recent[0].problem if recent else None)
                if recent and problem.space is not recent[0].problem.space:
                    recent.clear()
                guess = (
                    _predict(recent, at_point.parameters) if recent else guess_from(start, problem)
                )
                recent.appendleft(solve_problem(problem, guess, progress))
        except GyreError as failure:
            yield failure
        else:
            yield recent[0]


def _predict(recent: deque[Solution], target: Parameters) -> Array:
    """Extrapolate through the latest solutions, as far back as they lie in line with the target."""
    known = np.array([[s.problem.case.parameters[name] for name in target] for s in recent])
    offsets = known - np.array(list(target.values()))
    if not offsets[0].any():
        return recent[0].state
    leading = np.argmax(abs(offsets[0]))
    distances = offsets[:, leading] / offsets[0, leading]  # the target is at 0, the latest at 1
    in_line = np.isclose(offsets, np.outer(distances, offsets[0]), atol=0).all(axis=1)
    count = int(np.cumprod(in_line & (np.diff(distances, prepend=0) > 0.5)).sum())
    weights = lagrange(distances[:count], np.zeros(1))[0][0]
    return sum(float(weight) * s.state for weight, s in zip(weights, recent, strict=False))
