"""Gradients against finite differences, and error estimates against true errors."""

from dataclasses import replace

import numpy as np
import pytest

from gyre_kernels.core.errors import RunError
from gyre_kernels.core.expressions import parse
from gyre_kernels.fem.outline import outline
from gyre_kernels.flow.adjoint import gradients
from gyre_kernels.flow.case import (
    Case,
    Condition,
    Derived,
    FlowRate,
    Force,
    Heat,
    HeatFlux,
    Mean,
    Output,
    Physics,
    Probe,
    Torque,
)
from gyre_kernels.flow.corners import singular_corners
from gyre_kernels.flow.estimate import adapt, estimate
from gyre_kernels.flow.solve import solve
from tests.kernels.examples import (
    KOVASZNAY,
    SIDES,
    grid,
    kovasznay,
    outputs,
    pair,
    polar,
    wavy,
)


def everything(enclosed):
    """Every term, condition and output, each with a parameter in it."""

    def place(s, t, at):
        return s * at["length"], t + at["bump"] * np.sin(np.pi * s) ** 2 * (1 + t)

    heat = Heat(parse("kappa*(1 + y)"), pair(0, "lift"), parse("kappa*x"))
    physics = Physics(parse("nu*(1 + x)"), True, pair("push*y", 0), parse("f*y"), parse("f"), heat)
    inflow = pair(0, "U*y*(1 - y)") if enclosed else pair("U*y*(2 - y)", 0)
    conditions = {
        "bottom": Condition("no_slip", heat_flux=parse("push*x")),
        "right": Condition("no_slip" if enclosed else "outflow"),
        "top": Condition("slip"),
        "left": Condition(inflow, temperature=parse("U*y")),
    }
    quantities = outputs(
        force=Force(("bottom",), pair("cos(f)", "sin(f)")),
        torque=Torque(("top", "right"), pair("bump", 0)),
        heat=HeatFlux(("left", "bottom")),
        rate=FlowRate(("left",)),
        warmth=Mean("T", ()),
        suction=Mean("p", ("top",)),
        pressure=Probe("p", pair("0.43*length", "2.2*f")),
        ratio=Derived(parse("force/heat + nu")),
    )
    quantities["scaled"] = Output(Probe("v", pair(0.71, 0.52)), scale=parse("1/U**2"))
    parameters = {"length": 1.5, "bump": 0.1, "kappa": 0.2, "lift": 0.5}
    parameters |= {"nu": 0.05, "push": 0.4, "f": 0.3, "U": 1.2}
    mesh = grid(3, 2, place, triangles=0.4)
    return Case(mesh, 4, physics, conditions, parameters, quantities, tolerance=1e-13)


@pytest.mark.parametrize("enclosed", [False, True], ids=["open", "enclosed"])
def test_gradients_agree_with_finite_differences(enclosed):
    case = everything(enclosed)
    solution = solve(case)

    found = gradients(solution)

    for parameter, value in case.parameters.items():
        step = 1e-5 * value
        above, below = (
            solve(replace(case, parameters=case.parameters | {parameter: value + h})).outputs
            for h in (step, -step)
        )
        for name in case.outputs:
            expected = (above[name] - below[name]) / (2 * step)
            assert found[name][parameter] == pytest.approx(expected, rel=1e-6, abs=1e-8)


@pytest.mark.parametrize("triangles", [0, 1])
@pytest.mark.parametrize("degree", [3, 4, 6, 8])
def test_estimates_are_within_a_factor_of_two_on_a_smooth_flow(degree, triangles):
    at = pair(0.41, 0.57)
    case = kovasznay(
        grid(4, 4, wavy, triangles),
        degree,
        u=Probe("u", at),
        v=Probe("v", at),
        twice=Derived(parse("2*u")),
    )
    u, v = (exact({"x": 0.41, "y": 0.57}) for exact in KOVASZNAY)
    solution = solve(case)

    estimates = estimate(solution)

    for name, exact in {"u": u, "v": v, "twice": 2 * u}.items():
        assert 0.5 < estimates[name].error / (exact - solution.outputs[name]) < 2
        assert estimates[name].quality == "good"


def test_the_map_points_at_the_cells_that_cause_the_error():
    mesh = grid(6, 2, lambda s, t, _: (3 * s, t))
    physics = Physics(parse(1), False, pair(0, "exp(-60*((x - 1.25)**2 + (y - 0.25)**2))"))
    walls = dict.fromkeys(SIDES, Condition("no_slip"))
    case = Case(mesh, 4, physics, walls, {}, outputs(rise=Probe("v", pair(1.3, 0.3))))

    sources = estimate(solve(case))["rise"].sources

    assert sources.sum() == pytest.approx(1)
    assert sources.argmax() == 2


def turning_cylinder(place, degree):
    conditions = {"left": Condition(pair("-y", "x")), "right": Condition("no_slip")}
    torque = outputs(torque=Torque(("left",), pair(0, 0)))
    return Case(grid(2, 16, place, ring=True), degree, Physics(parse(1)), conditions, {}, torque)


def faceted(s, t, parameters):
    side = np.floor(t.mean(axis=(1, 2), keepdims=True) * 16)
    start, end = (np.array(polar(s, k / 16, parameters)) for k in (side, side + 1))
    return start + (16 * t - side) * (end - start)


def test_facets_that_stand_for_a_circle_are_named_and_counted():
    solution = solve(turning_cylinder(faceted, 7))

    found = estimate(solution)["torque"]

    assert found.quality == "geometry"
    assert 0.5 < found.error / (-16 * np.pi / 3 - solution.outputs["torque"]) < 2
    with pytest.raises(RunError, match="curves"):
        adapt(turning_cylinder(faceted, 2), 1e-5)


def test_a_reentrant_corner_is_named_and_its_figure_does_not_reassure():
    def bend(degree, power=1):
        def towards_corner(s, t, _):
            knots = 0.5 + 0.5 * np.sign(np.arange(-6, 7)) * abs(np.arange(-6, 7) / 6) ** power
            return (np.interp(a, np.linspace(0, 1, 13), knots) for a in (s, t))

        count = 4 if power == 1 else 12
        mesh = grid(
            count, count, lambda *a: tuple(towards_corner(*a)), keep=lambda s, t: min(s, t) < 0.5
        )
        conditions = dict.fromkeys([*SIDES, "cut"], Condition("no_slip"))
        conditions |= {"top": Condition(pair(0, "-x*(0.5 - x)")), "right": Condition("outflow")}
        drop = outputs(drop=Mean("p", ("top",)))
        return solve(Case(mesh, degree, Physics(parse(1), False), conditions, {}, drop))

    solution = bend(8)

    found = estimate(solution)["drop"]

    assert found.quality == "singularity"
    assert "(0.5, 0.5)" in found.reason
    assert 0.7 < found.error / (bend(10, power=5).outputs["drop"] - solution.outputs["drop"]) < 3


@pytest.mark.parametrize(("lid", "singular"), [("1", 2), ("x*(1 - x)", 0)])
def test_a_corner_is_singular_only_where_the_prescribed_velocity_jumps(lid, singular):
    conditions = dict.fromkeys(SIDES, Condition("no_slip")) | {"top": Condition(pair(lid, 0))}
    solution = solve(Case(grid(3, 3), 3, Physics(parse(1), False), conditions))

    assert singular_corners(solution, outline(solution.problem.mesh)).sum() == singular


@pytest.mark.parametrize("tolerance", [1e-4, 1e-8])
def test_adapt_picks_the_lowest_degree_that_meets_the_tolerance(tolerance):
    case = turning_cylinder(polar, 12)

    def error(degree):
        return abs(solve(replace(case, degree=degree)).outputs["torque"] * 3 / (16 * np.pi) + 1)

    solution, _ = adapt(case, tolerance)

    assert error(solution.degree) <= tolerance < error(solution.degree - 1)


def test_adapt_accepts_an_output_that_is_zero_by_symmetry():
    case = turning_cylinder(polar, 2)
    case.outputs["drag"] = Output(Force(("left",), pair(1, 0)))

    assert adapt(case, 1e-4)[0].degree == adapt(turning_cylinder(polar, 2), 1e-4)[0].degree
