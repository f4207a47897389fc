"""Convergence from rest, in any units, and failures that say why."""

from dataclasses import replace

import numpy as np
import pytest

from gyre_kernels.core.errors import InputError, RunError
from gyre_kernels.core.expressions import parse
from gyre_kernels.flow.case import Case, Condition, Heat, HeatFlux, Physics, Probe
from gyre_kernels.flow.solve import solve
from gyre_kernels.flow.sweep import sweep
from tests.kernels.examples import SIDES, cavity, graded, grid, outputs, pair


def factorisations(solution):
    return sum(step.factorised for step in solution.iterations if step.degree == solution.degree)


def test_cavity_at_re_1000_matches_botella_and_peyret():
    case = cavity(grid(10, 10, graded), 8, 1e-3, least=Probe("u", pair(0.5, 0.1717)))

    assert solve(case).outputs["least"] == pytest.approx(-0.3885698, abs=2e-6)


@pytest.mark.parametrize("cells", [8, 14])
def test_cavity_at_re_5000_is_reached_from_rest(cells):
    case = cavity(grid(cells, cells, graded), 8, 2e-4, least=Probe("u", pair(0.5, 0.074)))

    assert solve(case).outputs["least"] == pytest.approx(-0.447, abs=4e-3)


@pytest.mark.parametrize(("rayleigh", "nusselt"), [(1e4, 2.2448), (1e6, 8.8252), (1e7, 16.523)])
def test_heated_cavity_is_reached_from_rest(rayleigh, nusselt):
    conditions = dict.fromkeys(SIDES, Condition("no_slip"))
    conditions["left"] = Condition("no_slip", temperature=parse(1))
    conditions["right"] = Condition("no_slip", temperature=parse(0))
    physics = Physics(parse(0.71), heat=Heat(parse(1), pair(0, 0.71 * rayleigh)))
    case = Case(grid(10, 10, graded), 7, physics, conditions, {}, outputs(nu=HeatFlux(("left",))))

    assert solve(case).outputs["nu"] == pytest.approx(nusselt, rel=1e-4)


@pytest.mark.parametrize(("length", "speed"), [(1e-5, 1e-4), (1e3, 1e3), (4e6, 0.05)])
def test_units_do_not_change_the_answer(length, speed):
    def scaled(length, speed):
        mesh = grid(5, 5, lambda s, t, _: (length * s, length * t), triangles=0.3)
        at = pair(0.4 * length, 0.3 * length)
        case = cavity(mesh, 6, length * speed / 400, speed, u=Probe("u", at), p=Probe("p", at))
        found = solve(case).outputs
        return found["u"] / speed, found["p"] / speed**2

    assert scaled(length, speed) == pytest.approx(scaled(1, 1), rel=1e-8)


def test_cells_a_hundred_thousand_times_longer_than_high_converge():
    conditions = dict.fromkeys(SIDES, Condition("no_slip"))
    conditions |= {"left": Condition(pair("y*(1 - y)", 0)), "right": Condition("outflow")}
    mesh = grid(6, 6, lambda s, t, _: (1e5 * s, t))
    case = Case(mesh, 5, Physics(parse(1)), conditions, {}, outputs(p=Probe("p", pair(0, 0.5))))

    assert solve(case).outputs["p"] == pytest.approx(2e5, rel=1e-8)


def test_fluid_that_nothing_drives_is_at_rest():
    solution = solve(cavity(grid(3, 3), 4, 1, speed=0))

    assert not solution.state.any()


def test_an_easy_flow_is_factorised_once_at_its_own_degree():
    assert factorisations(solve(cavity(grid(6, 6, graded), 7, 1e-2))) == 1


def test_a_flow_beyond_the_mesh_fails_with_a_place_and_a_remedy():
    with pytest.raises(RunError, match=r"no steady flow(.|\n)*near \((.|\n)*Refine"):
        solve(cavity(grid(3, 3), 4, 1e-8))


def test_fluid_that_nothing_holds_back_has_no_steady_flow():
    conditions = dict.fromkeys(["left", "right"], Condition("outflow"))
    conditions |= dict.fromkeys(["top", "bottom"], Condition("slip"))

    with pytest.raises(RunError, match="holds the fluid"):
        solve(Case(grid(3, 3), 4, Physics(parse(1), False, pair(1, 0)), conditions))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"outputs": outputs(far=Probe("u", pair(2, 0.5)))}, r"far at \(2, 0.5\) is outside"),
        ({"physics": Physics(parse("x - 0.5"))}, r"viscosity is negative at \(0.0"),
        ({"physics": Physics(parse(0))}, "viscosity is zero"),
        ({"physics": Physics(parse(1), heat=Heat(parse(1)))}, "no boundary has a temperature"),
        ({"conditions": dict.fromkeys(SIDES, Condition(pair("-x", 0)))}, "net inflow of 1 "),
    ],
)
def test_nonsense_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        solve(replace(cavity(grid(2, 2), 3, 1), **change))


def test_a_start_saves_steps_and_leaves_the_answer():
    case = cavity(grid(5, 5, graded), 6, 2e-3, u=Probe("u", pair(0.5, 0.2)))
    nearby = solve(replace(case, degree=5, parameters={"nu": 2.1e-3}))
    elsewhere = solve(replace(case, mesh=grid(2, 2), parameters={"nu": 1}))

    cold, *warm = (solve(case, start=start) for start in (None, nearby, nearby.flow, elsewhere))

    assert [solution.outputs for solution in warm] == [pytest.approx(cold.outputs, rel=1e-8)] * 3
    assert len(warm[0].iterations) == len(warm[1].iterations) < len(cold.iterations) / 2


def test_a_sweep_reuses_factors_and_keeps_going_after_a_failure():
    case = cavity(grid(5, 5, graded), 6, 1, u=Probe("u", pair(0.5, 0.2)))
    points = [{"nu": nu} for nu in np.linspace(0.01, 0.005, 8).tolist()]

    found = list(sweep(case, [*points[:4], {"nu": -1.0}, *points[4:]]))

    assert isinstance(found.pop(4), InputError)
    cold = [solve(replace(case, parameters=point)).outputs for point in points]
    assert [solution.outputs for solution in found] == [pytest.approx(c, rel=1e-8) for c in cold]
    assert sum(map(factorisations, found)) <= 3
