"""Meshes and cases for the solver's tests, made without the mesh and case readers."""

import numpy as np

from gyre_kernels.core.expressions import parse
from gyre_kernels.fem.mesh import Mesh
from gyre_kernels.flow.case import Case, Condition, Output, Physics

SIDES = "bottom", "right", "top", "left"


def pair(x, y):
    return parse(x), parse(y)


def grid(nx, ny, place=lambda s, t, parameters: (s, t), triangles=0.0, keep=None, ring=False):
    """The unit square's cells, mapped by `place`. A seeded share of them is cut into triangles.

    `keep` chooses cells by their centres, and the sides that this exposes are named `cut`.
    A `ring` joins the top to the bottom.
    """
    rng = np.random.default_rng(0)
    quads, halves = [], []
    for j, i in np.ndindex(ny, nx):
        if keep is None or keep((i + 0.5) / nx, (j + 0.5) / ny):
            corners = np.array([(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)])
            if rng.random() < triangles:
                halves += [corners[[0, 1, 2, 2]], corners[[3, 0, 2, 2]]]
            else:
                quads.append(corners)
    corners = np.array(quads + halves)
    labels = corners[..., 0] + (nx + 1) * (corners[..., 1] % ny if ring else corners[..., 1])
    cells = np.unique(labels, return_inverse=True)[1]
    unit = corners / [nx, ny]

    starts, ends = cells.ravel().tolist(), np.roll(cells, -1, axis=1).ravel().tolist()
    inner = set(zip(ends, starts, strict=True))
    middles = ((unit + np.roll(unit, -1, axis=1)) / 2).reshape(-1, 2)
    boundaries = {}
    for side, (s, t) in enumerate(middles):
        if (starts[side], ends[side]) not in inner:
            name = (*SIDES, "cut")[[t == 0, s == 1, t == 1, s == 0, True].index(True)]
            boundaries.setdefault(name, []).append(side)

    def mesh(parameters):
        def chart(ticks):
            a, b = np.meshgrid((1 + ticks) / 2, (1 + ticks) / 2)
            shapes = [(1 - a) * (1 - b), a * (1 - b), a * b, (1 - a) * b]
            return np.stack(place(*np.einsum("ckx,kji->xcji", unit, shapes), parameters))

        return Mesh(cells, {name: np.array(sides) for name, sides in boundaries.items()}, chart)

    return mesh


def wavy(s, t, parameters):
    return s + 0.06 * np.sin(3 * t + 1), t + 0.08 * np.sin(4 * s)


def polar(s, t, parameters):
    """The annulus 1 ≤ r ≤ 2, with `left` inside and `right` outside."""
    return (1 + s) * np.cos(2 * np.pi * t), (1 + s) * np.sin(2 * np.pi * t)


def graded(s, t, parameters):
    return (1 - np.cos(np.pi * s)) * 0.45 + 0.1 * s, (1 - np.cos(np.pi * t)) * 0.45 + 0.1 * t


def outputs(**quantities):
    return {name: Output(quantity) for name, quantity in quantities.items()}


DECAY = 20 - np.sqrt(400 + 4 * np.pi**2)
KOVASZNAY = pair(f"1 - exp({DECAY}*x)*cos(2*pi*y)", f"{DECAY}/(2*pi)*exp({DECAY}*x)*sin(2*pi*y)")


def kovasznay(mesh, degree, **quantities):
    conditions = dict.fromkeys(SIDES, Condition(KOVASZNAY))
    return Case(mesh, degree, Physics(parse(1 / 40)), conditions, outputs=outputs(**quantities))


def cavity(mesh, degree, viscosity, speed=1.0, **quantities):
    conditions = dict.fromkeys(SIDES, Condition("no_slip")) | {"top": Condition(pair(speed, 0))}
    physics = Physics(parse("nu"))
    return Case(mesh, degree, physics, conditions, {"nu": viscosity}, outputs(**quantities))


def velocity_error(solution, exact):
    x, y = solution.flow.coordinates
    fields = solution.flow.fields
    squares = sum((fields[f] - e({"x": x, "y": y})) ** 2 for f, e in zip("uv", exact, strict=True))
    return np.sqrt(squares.mean())
