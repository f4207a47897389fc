"""The solver against exact solutions."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from gyre_kernels.core.expressions import parse
from gyre_kernels.flow.case import (
    Case,
    Condition,
    Derived,
    FlowRate,
    Force,
    Heat,
    HeatFlux,
    Mean,
    Physics,
    Probe,
    Torque,
)
from gyre_kernels.flow.solve import solve
from gyre_kernels.flow.stream import stream_function
from tests.kernels.examples import (
    KOVASZNAY,
    SIDES,
    grid,
    kovasznay,
    outputs,
    pair,
    polar,
    velocity_error,
    wavy,
)

SHAPES = pytest.mark.parametrize("triangles", [0, 0.5, 1], ids=["quads", "mixed", "triangles"])


@SHAPES
@pytest.mark.parametrize("degree", [2, 3, 4])
def test_velocity_error_falls_at_order_degree_plus_one(degree, triangles):
    counts = [16, 32]
    errors = [
        velocity_error(solve(kovasznay(grid(n, n, wavy, triangles), degree)), KOVASZNAY)
        for n in counts
    ]

    rate, _ = np.polyfit(np.log(counts), np.log(errors), deg=1)

    assert -rate > degree + 1 - 0.25


@SHAPES
def test_error_falls_exponentially_with_degree_on_curved_cells(triangles):
    mesh = grid(3, 3, wavy, triangles)

    errors = [velocity_error(solve(kovasznay(mesh, p)), KOVASZNAY) for p in (4, 6, 8, 10, 12)]

    assert all(later < earlier / 10 for earlier, later in pairwise(errors))
    assert errors[-1] < 1e-9


def channel(triangles=0, inflow="4*y*(1 - y)", **quantities):
    conditions = dict.fromkeys(SIDES, Condition("no_slip"))
    conditions |= {"left": Condition(pair(inflow, 0)), "right": Condition("outflow")}
    mesh = grid(3, 2, lambda s, t, _: (3 * s, t), triangles)
    return Case(mesh, 3, Physics(parse(0.1)), conditions, outputs=outputs(**quantities))


@SHAPES
def test_every_kind_of_output_is_exact_for_poiseuille_flow(triangles):
    case = channel(
        triangles,
        friction=Force(("bottom",), pair(1, 0)),
        load=Force(("top",), pair(0, 1)),
        push=Force(("left",), pair(1, 0)),
        total=Force(SIDES, pair(1, 1)),
        moment=Torque(("top",), pair(0, 1)),
        rate=FlowRate(("right",)),
        inlet_pressure=Mean("p", ("left",)),
        speed=Mean("u", ()),
        vertex=Probe("p", pair(1, 0.5)),
        inside=Probe("u", pair(2.2, 0.25)),
        ratio=Derived(parse("load/friction")),
    )
    expected = {"friction": 1.2, "load": 3.6, "push": -2.4, "total": 0, "moment": 3.6}
    expected |= {"rate": 2 / 3, "inlet_pressure": 2.4, "speed": 2 / 3}
    expected |= {"vertex": 1.6, "inside": 0.75, "ratio": 3}

    assert solve(case).outputs == pytest.approx(expected, abs=1e-8)


def test_a_plug_between_walls_at_rest_carries_its_whole_flow():
    case = channel(inflow=1, rate=FlowRate(("right",)), wall=Probe("u", pair(0.01, 0)))

    assert solve(case).outputs == pytest.approx({"rate": 1, "wall": 0}, abs=1e-10)


def couette(outer):
    conditions = {"left": Condition(pair("-y", "x")), "right": Condition(outer)}
    quantities = outputs(torque=Torque(("left",), pair(0, 0)), speed=Probe("v", pair(2, 0)))
    return Case(grid(2, 7, polar, ring=True), 9, Physics(parse(0.5)), conditions, {}, quantities)


def test_torque_on_a_turning_cylinder_is_that_of_couette_flow():
    assert solve(couette("no_slip")).outputs["torque"] == pytest.approx(-8 * np.pi / 3, rel=1e-9)


def test_fluid_turns_rigidly_inside_a_curved_slip_wall():
    assert solve(couette("slip")).outputs == pytest.approx({"torque": 0, "speed": 2}, abs=1e-8)


def test_varying_viscosity_acts_on_the_symmetric_stress():
    """A rigid rotation has no stress, whatever the viscosity."""
    rotation = pair("-y", "x")
    physics = Physics(parse("1 + 5*x*y"), inertia=False)
    case = Case(grid(2, 2), 4, physics, dict.fromkeys(SIDES, Condition(rotation)))

    assert velocity_error(solve(case), rotation) < 1e-10


def test_stommel_gyre_needs_no_viscosity():
    physics = Physics(parse(0), False, pair("-cos(pi*y)", 0), parse("2 + y"), parse(0.05))
    mesh = grid(5, 2, lambda s, t, _: (0.2 * s + 0.8 * s**3, t))
    jet = outputs(jet=Probe("v", pair(0, 0.5)))

    solution = solve(Case(mesh, 10, physics, dict.fromkeys(SIDES, Condition("slip")), {}, jet))

    psi = replace(solution.flow, fields={"psi": stream_function(solution)})
    assert solution.outputs["jet"] == pytest.approx(47.96353413, rel=1e-6)
    assert psi.sample(np.array([[0.5, 0.5]]))["psi"] == pytest.approx([1.362963186], rel=1e-7)


def test_heat_that_enters_leaves_and_stratified_fluid_stays_at_rest():
    conditions = dict.fromkeys(SIDES, Condition("no_slip"))
    conditions["bottom"] = Condition("no_slip", temperature=parse(290))
    conditions["top"] = Condition("no_slip", heat_flux=parse(3))
    physics = Physics(parse(1), heat=Heat(parse(2), buoyancy=pair(0, 10), source=parse(1)))
    quantities = outputs(
        top=HeatFlux(("top",)),
        bottom=HeatFlux(("bottom",)),
        side=HeatFlux(("left",)),
        warmest=Mean("T", ("top",)),
        speed=Probe("v", pair(0.3, 0.6)),
    )

    found = solve(Case(grid(3, 3), 5, physics, conditions, {}, quantities)).outputs

    expected = {"top": 3, "bottom": -4, "side": 0, "warmest": 291.75, "speed": 0}
    assert found == pytest.approx(expected, abs=1e-8)


@SHAPES
def test_samples_match_the_exact_flow_and_are_missing_outside(triangles):
    flow = solve(kovasznay(grid(3, 3, wavy, triangles), 9)).flow
    s, t = np.random.default_rng(1).random((2, 3000))
    x, y = wavy(np.append(s, [0, 1, 1 / 3]), np.append(t, [0.4, 1, 1 / 3]), {})

    assert flow.sample(np.stack([x, y], 1))["u"] == pytest.approx(
        KOVASZNAY[0]({"x": x, "y": y}), abs=1e-5
    )
    assert np.isnan(flow.sample(np.array([[1.06, 0.5], [9, 9]]))["u"]).all()


def test_one_cell_is_a_mesh():
    assert velocity_error(solve(kovasznay(grid(1, 1), 12)), KOVASZNAY) < 1e-5
