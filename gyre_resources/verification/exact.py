"""Studies against exact solutions, and against what theory asks of the elements."""

from dataclasses import replace
from itertools import product

import numpy as np

from gyre_kernels.fem.arrays import Namespace
from gyre_kernels.fem.mesh import Mesh
from gyre_kernels.flow.case import Case
from gyre_kernels.flow.solve import solve
from gyre_kernels.verification.findings import Findings
from gyre_kernels.verification.inf_sup import inf_sup_spectrum
from gyre_kernels.verification.measures import Floats, along, l2_errors, slope
from gyre_kernels.verification.squares import square
from gyre_resources.flow.answers import extreme, with_stream
from gyre_resources.verification.cases import exact_fields, preset

CELLS = {
    "quads": {"triangles": False, "curved": False},
    "curved quads": {"triangles": False, "curved": True},
    "curved triangles": {"triangles": True, "curved": True},
}


def manufactured(xp: Namespace) -> Findings:
    """Velocity and temperature converge at order p + 1 in h, and the pressure at order p."""
    found, exact = Findings(), exact_fields("manufactured", "uvTp")
    case = preset("manufactured", outputs={})

    def errors(mesh: Mesh, degree: int) -> dict[str, float]:
        conditions = {"edge": case.conditions["edge"]}
        on_mesh = Case(lambda _: mesh, degree, case.physics, conditions, case.parameters, {}, 1e-12)
        return l2_errors(solve(on_mesh, xp).flow, exact, case.parameters)

    # On skewed triangles the lowest degree's pressure is slow to reach its rate.
    counts, degrees = {2: [16, 32, 64], 3: [4, 8, 16], 4: [4, 8, 16]}, [2, 4, 6, 8, 10]
    for cells, kind in CELLS.items():
        chart = found.chart(f"Refining {cells}", "cell size", "error in u", "xy")
        for degree in counts:
            sizes = 1 / np.array(counts[degree])
            rows = [errors(square(count, **kind), degree) for count in counts[degree]]
            chart.add(f"degree {degree}", sizes, [row["u"] for row in rows])
            for field in exact:
                rate = slope(np.log(sizes[1:]), [row[field] for row in rows[1:]])
                name = f"rate of {field} at degree {degree} on {cells}"
                found.above(name, rate, degree + (field != "p") - 0.25)

    chart = found.chart("Raising the degree", "degree", "largest error", "y")
    for cells, kind in CELLS.items():
        worst = [max(errors(square(2, **kind), degree).values()) for degree in degrees]
        chart.add(cells, degrees, worst)
        found.above(f"gain for each degree on {cells}", np.exp(-slope(degrees, worst)), 4)
        found.below(f"error at degree {degrees[-1]} on {cells}", worst[-1], 1e-5)
    return found


def inf_sup(xp: Namespace) -> Findings:
    """No pressure but the constant is lost; β holds as h falls, and falls no faster than 1/p."""
    found, counts, degrees = Findings(), [2, 4, 8], [2, 4, 6, 8, 10, 12]
    in_h = found.chart("Refining the mesh", "cells a side", "β")
    in_p = found.chart("Raising the degree", "degree", "β")
    for cells, kind in CELLS.items():
        for degree in (2, 3):
            betas = [abs(inf_sup_spectrum(square(n, **kind), degree)[1]) ** 0.5 for n in counts]
            in_h.add(f"{cells}, degree {degree}", counts, betas)
            name = f"share of β kept by halving {cells} of degree {degree}"
            found.above(name, betas[-1] / betas[-2], 0.75)  # an unstable pair keeps half or less
        spectra = [abs(inf_sup_spectrum(square(2, **kind), degree)) for degree in degrees]
        betas = [spectrum[1] ** 0.5 for spectrum in spectra]
        in_p.add(cells, degrees, betas)
        found.below(f"β² of the constant on {cells}", max(s[0] for s in spectra), 1e-10)
        found.above(f"least β to degree 12 on {cells}", min(betas), 0.05)
        found.above(f"power of p in β on {cells}", slope(np.log(degrees), betas), -1)
    return found


def kovasznay(xp: Namespace) -> Findings:
    found, degrees = Findings(), [2, 4, 6, 8, 10, 12]
    case, exact = replace(preset("kovasznay"), tolerance=1e-13), exact_fields("kovasznay", "uvp")
    flows = (solve(replace(case, degree=degree), xp).flow for degree in degrees)
    rows = [l2_errors(flow, exact, case.parameters) for flow in flows]
    chart = found.chart("Kovasznay flow", "degree", "error", "y")
    for field in exact:
        errors = [row[field] for row in rows]
        chart.add(field, degrees, errors)
        found.above(f"gain in {field} for each degree", np.exp(-slope(degrees, errors)), 6)
        found.below(f"error in {field} at degree 12", errors[-1], 1e-10)
    return found


def stommel(xp: Namespace) -> Findings:
    """ψ = X(x) sin πy, where ε (X'' - π² X) + X' = -π and X = 0 on both coasts."""
    epsilon = preset("stommel").parameters["epsilon"]
    operator = np.array([epsilon, 1, -epsilon * np.pi**2])
    return _gyre("stommel", xp, operator, greatest=2.027591317, current=47.96353413)


def munk(xp: Namespace) -> Findings:
    """ψ = X(x) sin πy, where X' - δ³ (d²/dx² - π²)² X = -π and X = X' = 0 on both coasts."""
    cubed = preset("munk").parameters["delta"] ** 3
    operator = np.array([-cubed, 0, 2 * cubed * np.pi**2, 1, -cubed * np.pi**4])
    return _gyre("munk", xp, operator, greatest=2.885020125, current=28.74482773)


def _gyre(name: str, xp: Namespace, operator: Floats, greatest: float, current: float) -> Findings:
    """`operator` is the polynomial in d/dx that acts on X."""
    found, solution = Findings(), solve(preset(name), xp)
    flow = with_stream(solution)
    points, psi = along(flow, "psi", (0, 0.5), (1, 0.5), 201)

    roots, interior = np.roots(operator), -np.pi / operator[-1]
    conditions = list(product(range(len(roots) // 2), (0, 1)))  # (derivative, coast)
    system = [roots**order * np.exp(roots * coast) for order, coast in conditions]
    weights = np.linalg.solve(system, [-interior * (order == 0) for order, _ in conditions])
    exact = interior + (np.exp(np.outer(points[:, 0], roots)) @ weights).real

    found.below("largest error in ψ across the basin", abs(psi - exact).max(), 1e-7)
    found.near("greatest ψ", extreme(flow, "psi", 1)[0], greatest, rel=1e-7)
    found.near("western current", solution.outputs["western_current"], current, rel=1e-6)
    chart = found.chart(f"{name.title()}'s gyre, across y = 0.5", "x", "ψ")
    chart.add("computed", points[:, 0], psi, "line")
    chart.add("exact", points[::5, 0], exact[::5], "points")
    return found
