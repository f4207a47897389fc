"""A small solve that uses every kernel, by which a device earns its trust."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.core.errors import RunError
from gyre_kernels.fem.arrays import Namespace
from gyre_kernels.fem.mesh import Coordinates, Mesh
from gyre_kernels.flow.adjoint import gradients
from gyre_kernels.flow.case import (
    Case,
    Condition,
    Force,
    Heat,
    HeatFlux,
    Output,
    Parameters,
    Physics,
    Probe,
)
from gyre_kernels.flow.solve import solve

AGREEMENT = 1e-9


def matches_cpu(xp: Namespace) -> bool:
    try:
        return disagreement(xp, warm_bump(cells_across=4, degree=5)) < AGREEMENT
    except RunError:
        return False


def disagreement(xp: Namespace, case: Case) -> float:
    """The largest difference from the CPU among outputs and gradients, relative to each output."""
    tables = []
    for namespace in np, xp:
        solution = solve(case, namespace)
        slopes = gradients(solution)
        tables.append(np.array([[v, *slopes[k].values()] for k, v in solution.outputs.items()]))
    expected, found = tables
    return float((abs(found - expected) / abs(expected).max(axis=1, keepdims=True)).max())


def warm_bump(cells_across: int, degree: int) -> Case:
    """A channel whose floor has a warm bump and whose roof slips."""
    rows, columns = np.divmod(np.arange(3 * cells_across**2), 3 * cells_across)
    width = 3 * cells_across + 1
    cells = (rows * width + columns)[:, None] + [0, 1, width + 1, width]
    edges = rows == 0, columns == columns.max(), rows == rows.max(), columns == 0
    names = "floor", "outlet", "roof", "inlet"
    boundaries = {name: 4 * np.flatnonzero(edges[k]) + k for k, name in enumerate(names)}

    def mesh(parameters: Parameters) -> Mesh:
        def chart(ticks: NDArray[np.float64]) -> Coordinates:
            xi, eta = np.meshgrid((1 + ticks) / 2, (1 + ticks) / 2)
            x = (columns[:, None, None] + xi) / cells_across
            y = (rows[:, None, None] + eta) / cells_across
            return np.stack([x, y + parameters["height"] * np.sin(np.pi * x / 3) ** 4])

        return Mesh(cells, boundaries, chart)

    def fixed(value: float) -> Any:
        return lambda _: value

    inflow = (lambda at: at["y"] * (2 - at["y"])), fixed(0)
    return Case(
        mesh,
        degree,
        Physics(lambda at: at["nu"], heat=Heat(fixed(0.1), (fixed(0), fixed(0.2)))),
        conditions={
            "floor": Condition("no_slip", temperature=lambda at: np.sin(np.pi * at["x"] / 3) ** 2),
            "outlet": Condition("outflow"),
            "roof": Condition("slip"),
            "inlet": Condition(inflow, temperature=fixed(0)),
        },
        parameters={"nu": 0.05, "height": 0.2},
        outputs={
            "drag": Output(Force(("floor",), (fixed(1), fixed(0)))),
            "heat": Output(HeatFlux(("floor",))),
            "speed": Output(Probe("u", (fixed(1.6), fixed(0.7)))),
        },
        tolerance=1e-12,
    )
