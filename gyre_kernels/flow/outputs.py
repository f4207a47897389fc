"""Outputs as linear functionals of the state and of its residual.

Forces and heat fluxes are read from the residual at the boundary, which converges twice as fast as
a gradient at the wall.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gyre_kernels.core.errors import InputError
from gyre_kernels.fem.arrays import Array, to_host
from gyre_kernels.fem.basis import line_tables
from gyre_kernels.fem.forms import Jets
from gyre_kernels.fem.mesh import Coordinates
from gyre_kernels.fem.sampling import linear_form, locate, side_points
from gyre_kernels.flow import equation
from gyre_kernels.flow.boundary import Sides
from gyre_kernels.flow.case import Case, Derived, FlowRate, Force, HeatFlux, Mean, Probe, Torque
from gyre_kernels.flow.coefficients import Points, evaluate
from gyre_kernels.flow.problem import Problem

Tests = Mapping[str, Any]  # field -> a test function's values


@dataclass(frozen=True, eq=False)
class Functional:
    """on_state · x + on_residual · R(x) + constant"""

    on_state: Array
    on_residual: Array
    constant: Any = 0.0

    def __call__(self, state: Array, residual: Array) -> Any:
        return to_host(self.on_state @ state + self.on_residual @ residual)[()] + self.constant


def functionals(problem: Problem) -> dict[str, Functional]:
    """The outputs before their scales, less those that are derived from others."""
    return {name: f for name in problem.case.outputs if (f := _functional(problem, name))}


def evaluate_outputs(
    case: Case, linear: Mapping[str, Functional], state: Array, residual: Array
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, output in case.outputs.items():
        if isinstance(output.quantity, Derived):
            value = output.quantity.formula({**case.parameters, **values})
        else:
            value = linear[name](state, residual)
        values[name] = value * output.scale(case.parameters) if output.scale else value
        if not np.isfinite(values[name]):
            raise InputError(f"the output {name} is not a finite number", "Check its formula.")
    return values


def _functional(problem: Problem, name: str) -> Functional | None:
    parameters, boundary = problem.case.parameters, problem.boundary
    none = problem.xp.zeros(problem.space.size)
    match problem.case.outputs[name].quantity:
        case Force(on, direction):
            dx, dy = (formula(parameters) for formula in direction)
            return _traction(problem, on, lambda x, y: {"u": -dx + 0 * x, "v": -dy + 0 * y})
        case Torque(on, about):
            x0, y0 = (formula(parameters) for formula in about)
            return _traction(problem, on, lambda x, y: {"u": y - y0, "v": x0 - x})
        case HeatFlux(through):
            return _conduction(problem, through)
        case FlowRate(through):
            sides = boundary.sides(through)
            nx, ny = (sides.metric.normal * sides.metric.length).reshape(2, -1)
            return Functional(
                _along(problem, sides, lambda j: j["u"][0] * nx + j["v"][0] * ny), none
            )
        case Mean(of, ()):
            return Functional(problem.mean_weights(of), none)
        case Mean(of, over):
            sides = boundary.sides(over)
            shares = sides.metric.length.ravel() / sides.metric.length.sum()
            return Functional(_along(problem, sides, lambda jets: jets[of][0] * shares), none)
        case Probe(of, at):
            point = np.array([[formula(parameters) * 1.0] for formula in at])
            return Functional(_probe(problem, name, of, point), none)
    return None


def _probe(problem: Problem, name: str, field: str, point: Coordinates) -> Array:
    where = locate(problem.coordinates, point)
    if not len(where.points):
        x, y = point.real.ravel()
        raise InputError(
            f"the probe {name} at ({x:.6g}, {y:.6g}) is outside the fluid", "Move it into the mesh."
        )
    space, coordinates = problem.space, problem.coordinates
    return linear_form(space, coordinates, where.found, lambda j: j[field][0] * where.shares)


def _along(problem: Problem, sides: Sides, term: Callable[[Jets], Any]) -> Array:
    points = side_points(sides.indices, problem.case.degree)
    return linear_form(problem.space, problem.coordinates, points, term)


def _traction(problem: Problem, names: tuple[str, ...], test: Callable[..., Tests]) -> Functional:
    """∫ σn · test. An outflow has no reaction, so there the stress is evaluated."""
    boundary = problem.boundary
    on_state, on_residual = _reaction(
        problem, names, boundary.where(lambda c: c.flow != "outflow"), test
    )
    if opened := [name for name in names if boundary.conditions[name].flow == "outflow"]:
        sides = boundary.sides(opened)
        on_state = on_state + _direct_flux(problem, sides, test(*sides.coordinates))
    return Functional(on_state, on_residual)


def _conduction(problem: Problem, names: tuple[str, ...]) -> Functional:
    boundary, prescribed = problem.boundary, 0.0
    for name in dict.fromkeys(names):
        if flux := boundary.conditions[name].heat_flux:
            metric = boundary.sides([name]).metric
            values = Points(boundary.parameters, metric.positions).value(flux, "the heat flux")
            prescribed += (values * metric.length).sum()
    held = boundary.where(lambda c: c.temperature is not None)
    return Functional(*_reaction(problem, names, held, lambda x, y: {"T": 1 + 0 * x}), prescribed)


def _reaction(
    problem: Problem, names: tuple[str, ...], held: list[str], test: Callable[..., Tests]
) -> tuple[Array, Array]:
    """The flux through the named boundaries among the `held`, which have an essential condition.

    The test function spills past their ends, so what it picks up on a held neighbour is taken off.
    """
    space, xp = problem.space, problem.xp
    own = problem.boundary.sides(name for name in names if name in held)
    others = problem.boundary.sides(name for name in held if name not in names)
    tests = test(*own.coordinates)
    weights = np.zeros(space.size, np.result_type(*tests.values()))
    for field, values in tests.items():
        weights[space.spans[field]][own.nodes] = values
    spilt = {field: weights[space.spans[field]][others.nodes] for field in tests}
    near = np.any([*spilt.values()], axis=(0, 2))
    if not near.any():
        return xp.zeros(space.size), xp.asarray(weights)
    neighbours = Sides(others.indices[near], others.nodes[near], others.coordinates[:, near])
    on_neighbours = {field: values[near] for field, values in spilt.items()}
    return -_direct_flux(problem, neighbours, on_neighbours), xp.asarray(weights)


def _direct_flux(problem: Problem, sides: Sides, tests: Tests) -> Array:
    """∫ (flux · n) test, from the state's gradients and the tests' values at the sides' nodes."""
    metric, case = sides.metric, problem.case
    at = Points(case.parameters, metric.positions.reshape(2, -1))
    coefficients = evaluate(np, case.physics, at)
    nx, ny = (metric.normal * metric.length).reshape(2, -1)

    def term(jets: Jets) -> Any:
        terms = equation.balances(coefficients, 1, jets)
        return sum(
            (terms[f][1] * nx + terms[f][2] * ny) * (test @ line_tables(case.degree)[0]).ravel()
            for f, test in tests.items()
        )

    return _along(problem, sides, term)
