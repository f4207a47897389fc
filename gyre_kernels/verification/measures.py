"""Errors, rates and landmarks of a solved flow."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.fem.basis import nodal_basis, resampling
from gyre_kernels.fem.geometry import CellMetric
from gyre_kernels.flow.case import Formula, Parameters
from gyre_kernels.flow.solve import Flow

Floats = NDArray[np.float64]
Point = tuple[float, float]


def l2_errors(flow: Flow, exact: Mapping[str, Formula], parameters: Parameters) -> dict[str, float]:
    """Root mean squares, on a finer quadrature than the solver's. The pressure's level is free."""
    degree = flow.degree + 2
    finer = resampling(flow.degree, degree)
    metric = CellMetric(np, flow.coordinates @ finer, degree)
    (x, y), weights = metric.positions, metric.area / metric.area.sum()
    errors = {}
    for name, formula in exact.items():
        computed = flow.fields[name] @ finer @ nodal_basis(degree).at_points[0]
        error = computed - formula({**parameters, "x": x, "y": y})
        if name == "p":
            error -= (weights * error).sum()
        errors[name] = float(np.sqrt((weights * error**2).sum()))
    return errors


def slope(x: Sequence[float] | Floats, errors: Sequence[float]) -> float:
    """Of the errors' logarithm, by least squares."""
    return float(np.polyfit(x, np.log(errors), deg=1)[0])


def along(flow: Flow, field: str, start: Point, end: Point, count: int) -> tuple[Floats, Floats]:
    """The points (point, x or y) of a line, and a field's values there."""
    points = np.linspace(start, end, count)
    return points, flow.sample(points)[field]


def extreme_along(flow: Flow, field: str, start: Point, end: Point, sign: int) -> float:
    """The greatest (1) or least (-1) value on a line."""
    for _ in range(3):
        points, values = along(flow, field, start, end, 201)
        best = int(np.argmax(sign * values))
        start, end = points[max(best - 1, 0)], points[min(best + 1, 200)]
    return float(values[best])


def zero_crossings(x: Floats, values: Floats) -> Floats:
    k = np.flatnonzero(values[:-1] * values[1:] < 0)
    return x[k] - values[k] * (x[k + 1] - x[k]) / (values[k + 1] - values[k])
