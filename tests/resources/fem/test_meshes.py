"""Built-in shapes, exact curves and moves."""

import numpy as np
import pytest

from gyre_kernels.fem.meshing.paths import naca
from gyre_resources.fem.inspection import describe_mesh
from gyre_resources.flow.cases import build_draft
from gyre_resources.flow.requests import CaseSource
from tests.flow_cases import (
    CIRCLE,
    dfg,
    gradients_and_differences,
    poiseuille,
    solved,
    wing,
    write_mesh,
)

NACA_0012_AREA = 1.2 * (0.2969 * 2 / 3 - 0.126 / 2 - 0.3516 / 3 + 0.2843 / 4 - 0.1036 / 5)
C_GRID_AREA = np.pi * 15**2 / 2 + 30 * 20


def described(mesh):
    return describe_mesh(*build_draft(CaseSource.read(poiseuille(mesh=mesh))))


@pytest.fixture(scope="module")
def channel(tmp_path_factory):
    return str(write_mesh(tmp_path_factory.mktemp("mesh") / "channel.msh", RecombineAll=1))


@pytest.mark.parametrize(
    ("mesh", "area", "lengths"),
    [
        ({"rectangle": {"x": [1, 4], "y": [0, 2]}}, 6, {"top": 3, "left": 2}),
        ({"rectangle": None, "refine": 2}, 1, {"right": 1}),
        ({"channel_with_cylinder": {}}, 0.902 - np.pi / 400, {"cylinder": np.pi / 10}),
        (
            {
                "channel_with_cylinder": {
                    "length": 60,
                    "height": 40,
                    "center": [15, 9],
                    "radius": 0.5,
                }
            },
            *(2400 - np.pi / 4, {"walls": 120, "inlet": 40}),
        ),
        ({"step": {}}, 16, {"step": 2.5, "inlet": 0.5, "outlet": 1, "walls": 34.5}),
        ({"annulus": {"offset": [0.5, 0.1]}}, 3 * np.pi, {"inner": 2 * np.pi, "outer": 4 * np.pi}),
        (
            {"aerofoil": {"naca": "0012", "angle": 0.2}},
            C_GRID_AREA - NACA_0012_AREA,
            {"outlet": 30},
        ),
    ],
)
def test_built_in_shapes_are_exact(mesh, area, lengths):
    found = described(mesh)

    assert found["area"] == pytest.approx(area, rel=1e-9)
    assert {n: found["boundaries"][n]["length"] for n in lengths} == pytest.approx(lengths)
    assert (found["triangles"], found["unnamed"]) == (0, None)


@pytest.mark.parametrize("section", ["0006", "0024", "2412", "4412", "6409", "4421", "9412"])
@pytest.mark.parametrize("angle", [-0.35, 0, 0.35])
def test_aerofoils_in_common_use_mesh_without_an_inverted_cell(section, angle):
    area = described({"aerofoil": {"naca": section, "angle": angle}})["area"]

    assert C_GRID_AREA - area == pytest.approx(NACA_0012_AREA * int(section[2:]) / 12, rel=0.03)


def test_an_aerofoil_from_coordinates_matches_its_formula(tmp_path):
    points = naca(0.02, 0.4, 0.12)(np.sin(np.linspace(np.pi / 2, -np.pi / 2, 121)))
    np.savetxt(tmp_path / "wing.dat", points.T, "%.6f", header="NACA 2412", comments="")

    listed = solved(wing({"file": str(tmp_path / "wing.dat"), "angle": 0.1})).outputs

    assert listed == pytest.approx(solved(wing({"naca": 2412, "angle": 0.1})).outputs, rel=2e-3)
    assert listed["lift"] > 0


def test_a_symmetric_aerofoil_head_on_has_no_lift():
    assert solved(wing({"naca": "0012"}, 3)).outputs["lift"] == pytest.approx(0, abs=1e-9)


def test_a_spline_through_the_vertices_rounds_a_faceted_boundary(channel):
    exact, faceted, rounded = (
        described({"file": channel, "curves": curves})["area"]
        for curves in ({"cylinder": CIRCLE}, {}, {"cylinder": "spline"})
    )

    assert exact == pytest.approx(0.902 - np.pi / 400, rel=1e-12)
    assert abs(rounded - exact) < abs(faceted - exact) / 200


def test_a_naca_curve_restores_the_section_that_a_mesh_was_drawn_on(tmp_path):
    points = naca(0.0, 0.4, 0.12)(np.linspace(-1, 1, 41)[:-1]).T
    script = "".join(f"Point({k}) = {{{x}, {y}, 0, 1}};\n" for k, (x, y) in enumerate(points, 1))
    script += "".join(f"Line({k}) = {{{k}, {k % 40 + 1}}};\n" for k in range(1, 41))
    script += """
        Point(41) = {-1, -1, 0, .5}; Point(42) = {2, -1, 0, .5};
        Point(43) = {2, 1, 0, .5}; Point(44) = {-1, 1, 0, .5};
        Line(41) = {41, 42}; Line(42) = {42, 43}; Line(43) = {43, 44}; Line(44) = {44, 41};
        Curve Loop(1) = {41:44}; Curve Loop(2) = {1:40}; Plane Surface(1) = {1, 2};
        Physical Curve("wing") = {1:40}; Physical Surface(1) = {1};
    """
    mesh = {"file": str(write_mesh(tmp_path / "wing.msh", script))}

    area = described(mesh | {"curves": {"wing": {"naca": "0012"}}})["area"]

    assert area == pytest.approx(6 - NACA_0012_AREA, rel=1e-10)


def test_a_moved_mesh_gives_the_flow_of_one_drawn_there(channel):
    move = {"cylinder": {"shift": [0.01, 0.02], "rotate": 0.3, "scale": 1.2}}
    moved = {"file": channel, "curves": {"cylinder": CIRCLE}, "move": move}
    drawn = {"channel_with_cylinder": {"center": [0.21, 0.22], "radius": 0.06}}

    assert solved(dfg(moved, 6)).outputs == pytest.approx(solved(dfg(drawn, 6)).outputs, rel=1e-4)


def test_gradients_follow_a_move(channel):
    move = {"shift": [0, "dy"], "rotate": "alpha", "scale": "s", "about": [0.19, 0.2]}
    mesh = {"file": channel, "curves": {"cylinder": CIRCLE}, "move": {"cylinder": move}}

    adjoint, differences = gradients_and_differences(dfg(mesh, dy=0, alpha=0.1, s=1))

    assert adjoint == pytest.approx(differences, rel=1e-6)


def test_gradients_follow_a_curve(channel):
    circle = {"circle": {"center": [0.2, "height"], "radius": "r"}}
    mesh = {"file": channel, "curves": {"cylinder": circle}}

    adjoint, differences = gradients_and_differences(dfg(mesh, height=0.2, r=0.05))

    assert adjoint == pytest.approx(differences, rel=1e-6)


@pytest.mark.parametrize(
    "case",
    [
        dfg({"channel_with_cylinder": {"center": [0.2, "c"], "length": "L"}}, c=0.19, L=2.2),
        wing({"naca": {"camber": "m", "thickness": "t"}, "angle": "a"}, 2, m=0, t=0.1, a=0.05),
        poiseuille(
            mesh={"rectangle": {"x": [0, "L"], "cells": 2}}, parameters={"nu": 1, "U": 1, "L": 2}
        ),
    ],
    ids=["cylinder", "aerofoil", "rectangle"],
)
def test_gradients_follow_the_dimensions_of_a_shape(case):
    adjoint, differences = gradients_and_differences(case)

    assert adjoint == pytest.approx(differences, rel=1e-6, abs=1e-8)
