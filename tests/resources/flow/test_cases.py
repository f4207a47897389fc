"""What a case file means, and what is said of a wrong one."""

import re

import meshio
import numpy as np
import pytest

from gyre_kernels.core.errors import InputError
from gyre_resources.flow.vtu import read_vtu, write_vtu
from tests.flow_cases import CIRCLE, dfg, poiseuille, solved, write_mesh

CASE = """\
mesh:
  rectangle: {x: [0, 2], cells: 2}
degree: 3
parameters: {nu: 0.1, U: 1}
physics:
  viscosity: nu
boundaries:
  left: {velocity: ["4*U*y*(1 - y)", 0]}
  right: outflow
  top: no_slip
  bottom: no_slip
outputs:
  drop: {probe: p, at: [0, 0.5]}
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "viscosity:",
            "viscocity:",
            r":6: physics.viscocity: unknown key.*\nDid you mean 'viscosity'",
        ),
        ("viscosity: nu", "viscosity: mu", r":6: physics.viscosity: unknown name 'mu'"),
        ("viscosity: nu", "viscosity: -nu", r":6: physics.viscosity: the viscosity is negative"),
        ("viscosity: nu", "viscosity: 0,1", r":6: .*comma"),
        ("viscosity: nu", "viscosity: __import__('os').getpid()", r":6: .*unsupported syntax"),
        ("degree: 3", "degree: 13", r":3: degree: 13 .*\n.*12"),
        ("top: no_slip", "top: noslip", r":10: boundaries.top: .*\nDid you mean 'no_slip'"),
        ("top: no_slip", "tpo: no_slip", r":10: boundaries.tpo: .*\nDid you mean 'top'"),
        ("  top: no_slip\n", "", r":7: boundaries: .*'top', \(0, 1\) to \(2, 1\)"),
        ("right: outflow", "right: no_slip", r":7: boundaries: .*net inflow of 0.666667"),
        ("top: no_slip", "top: {velocity: no_slip, temperature: 1}", r":10: .*needs a temperature"),
        ("at: [0, 0.5]", "at: [3, 0.5]", r":13: outputs.drop: .*\(3, 0.5\) is outside"),
        ("at: [0, 0.5]", "at: [0, 0.5, 0]", r":13: outputs.drop.at: .*not a pair"),
        ("probe: p, at: [0, 0.5]", "force: top", r":13: outputs.drop: 'direction' is missing"),
        ("probe: p, at: [0, 0.5]", "expression: 2*drop", r":13: .*unknown name 'drop'"),
        ("x: [0, 2]", "x: [2, 0]", r":2: mesh.rectangle: width is -2"),
        ("x: [0, 2]", "x: [0, y]", r":2: .*cannot depend on y"),
        ("rectangle: {x: [0, 2], cells: 2}", "file: no.msh", r":2: mesh.file: there is no file"),
        ("cells: 2}", "cells: 2}\n  boundaries: {lid: y > 5}", r":3: .*no side.*\n.*\(2, 1\)"),
        ("cells: 2}", "cells: 100000}", r":2: mesh.rectangle: .*limit"),
        ("nu: 0.1", "nu: U*a, a: 2*nu", r":4: parameters.nu: 'nu' uses 'a'"),
    ],
)
def test_a_wrong_case_gets_its_place_a_remedy_and_exit_2(gyre_here, tmp_path, old, new, message):
    assert old in CASE
    (tmp_path / "case.yaml").write_text(CASE.replace(old, new))

    done = gyre_here("solve", "case.yaml", cwd=tmp_path)

    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 2)
    assert re.match(r"error: case\.yaml" + message, done.stderr), done.stderr


def test_a_parameter_follows_those_that_it_is_written_in_until_it_is_set():
    case = poiseuille(parameters={"U": 1, "Re": "20/2", "nu": "U/Re"})

    assert solved(case, Re=5).outputs["drop"] == pytest.approx(16 / 5)
    assert solved(case, nu=1).outputs["drop"] == pytest.approx(16)


def test_a_part_of_a_boundary_is_an_exception_to_it():
    case = poiseuille(outputs={"in": {"flow_rate": "left"}, "out": {"flow_rate": "right"}})
    case["mesh"]["boundaries"] = {"jet": "x == 0 and y < 0.5"}
    case["boundaries"] |= {"left": "no_slip", "jet": {"velocity": [2, 0]}}

    assert solved(case).outputs == pytest.approx({"in": -1, "out": 1})


def test_boundaries_that_overlap_and_disagree_are_refused():
    case = poiseuille()
    case["mesh"]["boundaries"] = {"corner": "x > 1 and y > 0.5"}
    case["boundaries"]["corner"] = "slip"

    with pytest.raises(InputError, match="set different conditions from"):
        solved(case)


def test_expressions_may_use_outputs_listed_after_them():
    outputs = {"twice": {"expression": "2*rate"}, "rate": {"flow_rate": "right"}}

    assert solved(poiseuille(outputs=outputs)).outputs == pytest.approx(
        {"twice": 4 / 3, "rate": 2 / 3}
    )


@pytest.mark.parametrize(
    "walls",
    [
        {
            "top": {"velocity": "no_slip", "temperature": 0},
            "bottom": {"velocity": [0, 0], "heat_flux": 2},
        },
        {"top": {"temperature": 0}, "bottom": {"heat_flux": 2}},
    ],
)
def test_heat_crosses_a_channel(walls):
    case = poiseuille(
        physics={"viscosity": 1, "heat": {"diffusivity": 4}},
        outputs={"floor": {"mean": "T", "over": "bottom"}, "roof": {"heat_flux": "top"}},
    )
    case["boundaries"] |= walls

    assert solved(case).outputs == pytest.approx({"floor": 0.5, "roof": -4})


def test_a_curve_that_the_mesh_was_not_drawn_on_is_refused(tmp_path):
    wrong = {"circle": CIRCLE["circle"] | {"radius": 0.1}}
    mesh = {"file": str(write_mesh(tmp_path / "a.msh")), "curves": {"cylinder": wrong}}

    with pytest.raises(InputError, match=r"curves.cylinder: .* is 0.05 away from this curve"):
        solved(dfg(mesh))


def test_a_move_too_far_names_the_cell_and_the_parameter():
    mesh = {"channel_with_cylinder": {}, "move": {"cylinder": {"shift": [0, "dy"]}}}

    with pytest.raises(InputError, match=r"cell at \(.*inverted.*dy = 0.3"):
        solved(dfg(mesh, dy=0), dy=0.3)


def test_a_vtu_file_is_read_by_others_and_returns_the_same_flow(tmp_path):
    flow, shares = solved(poiseuille()).flow, {'a "<b>"': np.array([0.5, 0.25, 0.25, 0])}
    write_vtu(tmp_path / "flow.vtu", flow, shares)

    grid, (again, sources) = meshio.read(tmp_path / "flow.vtu"), read_vtu(tmp_path / "flow.vtu")

    x, y, _ = grid.points.T
    assert grid.point_data["velocity"][:, 0] == pytest.approx(4 * y * (1 - y), abs=1e-9)
    assert grid.point_data["p"] == pytest.approx(0.8 * (2 - x), abs=1e-9)
    a, b, c, d = (x + 1j * y)[grid.cells_dict["quad"].T]
    assert ((c - a).conj() * (d - b)).imag.sum() / 2 == pytest.approx(2)
    np.testing.assert_equal(vars(again), vars(flow))
    np.testing.assert_equal(sources, shares)
