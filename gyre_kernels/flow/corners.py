"""The points of a boundary at which the flow is not smooth, so that high degrees gain little."""

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.fem.outline import Outline
from gyre_kernels.flow.case import Condition, Parameters
from gyre_kernels.flow.solve import Solution

_REENTRANT_RAD = np.radians(20)
_JUMP = 1e-6  # of a field's size


def singular_corners(solution: Solution, rim: Outline) -> NDArray[np.bool_]:
    """The sides that end in a re-entrant corner, or where the boundary condition jumps."""
    problem = solution.problem
    names = [name for name, sides in problem.mesh.boundaries.items() for _ in sides]
    conditions = [problem.case.conditions[name] for name in names]
    scales = problem.scales(solution.state)

    singular = (rim.turns_rad < -_REENTRANT_RAD) & ~rim.facet_joints
    for side, following in enumerate(rim.following):
        if names[side] != names[following]:
            at = {**problem.case.parameters, "x": rim.ends[side].real, "y": rim.ends[side].imag}
            singular[side] |= _jumps(conditions[side], conditions[following], at, scales)
    return np.asarray(singular)


def _jumps(before: Condition, after: Condition, at: Parameters, scales: dict[str, float]) -> bool:
    """An inlet whose profile falls to zero meets a wall smoothly, and a sliding lid does not."""
    first, second = _prescribed(before, at), _prescribed(after, at)
    return (
        first.keys() != second.keys()
        or (before.flow == "slip") != (after.flow == "slip")
        or any(not abs(first[name] - second[name]) <= _JUMP * scales[name] for name in first)
    )


def _prescribed(condition: Condition, at: Parameters) -> dict[str, float]:
    values = {"T": condition.temperature(at)} if condition.temperature else {}
    if isinstance(condition.flow, tuple):
        return values | {"u": condition.flow[0](at), "v": condition.flow[1](at)}
    return values | ({"u": 0, "v": 0} if condition.flow == "no_slip" else {})
