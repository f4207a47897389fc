"""Cases and Gmsh meshes, as users would make them."""

import gmsh

from gyre_kernels.flow.adjoint import gradients
from gyre_kernels.flow.solve import solve
from gyre_resources.flow.cases import build_case, with_parameters
from gyre_resources.flow.requests import CaseSource

DFG_DRAG, DFG_LIFT = 5.57953523384, 0.010618948146
CIRCLE = {"circle": {"center": [0.2, 0.2], "radius": 0.05}}

CHANNEL_GEO = """
h = 0.1;
Point(1) = {0, 0, 0, h/2}; Point(2) = {2.2, 0, 0, 2*h};
Point(3) = {2.2, 0.41, 0, 2*h}; Point(4) = {0, 0.41, 0, h/2};
Point(5) = {0.2, 0.2, 0, h}; Point(6) = {0.25, 0.2, 0, h/4}; Point(7) = {0.2, 0.25, 0, h/4};
Point(8) = {0.15, 0.2, 0, h/4}; Point(9) = {0.2, 0.15, 0, h/4};
Line(1) = {1, 2}; Line(2) = {2, 3}; Line(3) = {3, 4}; Line(4) = {4, 1};
Circle(5) = {6, 5, 7}; Circle(6) = {7, 5, 8}; Circle(7) = {8, 5, 9}; Circle(8) = {9, 5, 6};
Curve Loop(1) = {1:4}; Curve Loop(2) = {5:8}; Plane Surface(1) = {1, 2};
Physical Curve("inlet", 11) = {4}; Physical Curve("outlet", 12) = {2};
Physical Curve("walls", 13) = {1, 3}; Physical Curve("cylinder", 14) = {5:8};
Physical Surface("fluid") = {1};
"""


def write_mesh(path, script=CHANNEL_GEO, **options):
    """Options are Gmsh's, less their `Mesh.`."""
    source = path.with_name(f"{path.stem}-source.geo")
    source.write_text(script)
    gmsh.initialize(readConfigFiles=False, interruptible=False)
    try:
        gmsh.option.setNumber("General.Terminal", 0)
        for name, value in options.items():
            gmsh.option.setNumber(f"Mesh.{name}", value)
        gmsh.open(str(source))
        gmsh.model.mesh.generate(2)
        gmsh.write(str(path))
    finally:
        gmsh.finalize()
    return path


def dfg(mesh, degree=3, **parameters):
    return {
        "mesh": mesh,
        "degree": degree,
        "parameters": {"nu": 0.001, "U": 0.3, **parameters},
        "physics": {"viscosity": "nu"},
        "boundaries": {
            "inlet": {"velocity": ["4*U*y*(0.41 - y)/0.41**2", 0]},
            "walls": "no_slip",
            "cylinder": "no_slip",
            "outlet": "outflow",
        },
        "outputs": {
            "cd": {"force": "cylinder", "direction": [1, 0], "scale": 500},
            "cl": {"force": "cylinder", "direction": [0, 1], "scale": 500},
        },
    }


def poiseuille(**sections):
    """Exact from degree 2: u = 4 U y (1 - y) and p = 8 nu U (2 - x)."""
    return {
        "mesh": {"rectangle": {"x": [0, 2], "cells": 2}},
        "degree": 3,
        "parameters": {"nu": 0.1, "U": 1},
        "physics": {"viscosity": "nu"},
        "boundaries": {
            "left": {"velocity": ["4*U*y*(1 - y)", 0]},
            "right": "outflow",
            "top": "no_slip",
            "bottom": "no_slip",
        },
        "outputs": {"drop": {"mean": "p", "over": "left"}, "rate": {"flow_rate": "right"}},
    } | sections


def wing(aerofoil, degree=4, **parameters):
    return {
        "mesh": {"aerofoil": aerofoil},
        "degree": degree,
        "parameters": parameters,
        "physics": {"viscosity": 0.01},
        "boundaries": {
            "farfield": {"velocity": [1, 0]},
            "aerofoil": "no_slip",
            "outlet": "outflow",
        },
        "outputs": {
            "drag": {"force": "aerofoil", "direction": [1, 0]},
            "lift": {"force": "aerofoil", "direction": [0, 1]},
        },
    }


def solved(case, **given):
    """Without the store."""
    return solve(build_case(CaseSource.read(case), given))


def gradients_and_differences(case, step=1e-5):
    built = build_case(CaseSource.read(case | {"solver": {"tolerance": 1e-13}}), {})
    solution = solve(built)
    adjoint = {(o, p): d for o, row in gradients(solution).items() for p, d in row.items()}
    differences = {}
    for name, value in built.parameters.items():
        h = step * (abs(value) or 1)
        above, below = (
            solve(with_parameters(built, {name: value + s}), start=solution).outputs
            for s in (h, -h)
        )
        differences |= {(o, name): (above[o] - below[o]) / (2 * h) for o in above}
    return adjoint, differences
