"""Studies against published values. Each is held to what its source can be trusted for."""

from dataclasses import replace

import numpy as np

from gyre_kernels.fem.arrays import Namespace
from gyre_kernels.flow.solve import solve
from gyre_kernels.verification.findings import Findings
from gyre_kernels.verification.measures import along, extreme_along, zero_crossings
from gyre_resources.flow.answers import extreme, with_stream
from gyre_resources.flow.cases import with_parameters
from gyre_resources.verification.cases import preset

# Nabh (1998), as listed by FeatFlow.
CYLINDER = {"cd": 5.57953523384, "cl": 0.010618948146, "dp": 0.11752016697}

# Botella and Peyret (1998), with the lid moving towards +x: y -> u(0.5, y).
CAVITY_U = {
    0.0547: -0.1812881,
    0.0625: -0.2023300,
    0.0703: -0.2228955,
    0.1016: -0.3004561,
    0.1719: -0.3885691,
    0.2813: -0.2803696,
    0.4531: -0.1081999,
    0.5000: -0.0620561,
    0.6172: 0.0570178,
    0.7344: 0.1886747,
    0.8516: 0.3372212,
    0.9531: 0.4723329,
    0.9609: 0.5169277,
    0.9688: 0.5808359,
    0.9766: 0.6644227,
}

# Ra -> the best known Nusselt number, and Sharma et al.'s (2018) greatest u and v.
HEATED_CAVITY = {
    1e3: (1.1178, 3.64945, 3.69744),
    1e4: (2.2448, 16.1834, 19.6283),
    1e5: (4.5216, 34.7405, 68.635),
    1e6: (8.8252, 64.8319, 220.566),
}

# Gartling (1990): x -> u at y = 0.45, 0.40 … -0.45, in thousandths.
STEP_U = {
    7: "-38 -49 -32 15 92 204 349 522 709 885 1024 1105 1118 1062 948 792 613 428 232",
    15: "101 202 304 408 512 613 704 779 831 853 844 804 737 649 547 438 328 218 109",
}

VERTICAL, HORIZONTAL = ((0.5, 0), (0.5, 1)), ((0, 0.5), (1, 0.5))


def cylinder(xp: Namespace) -> Findings:
    found, case, solution, rows = Findings(), preset("cylinder"), None, {}
    for degree in range(2, case.degree + 1, 2):
        solution = solve(replace(case, degree=degree), xp, solution)
        rows[degree] = solution.outputs
    chart = found.chart("Cylinder in a channel", "degree", "relative error", "y")
    for name, published in CYLINDER.items():
        chart.add(name, rows, [abs(row[name] / published - 1) for row in rows.values()])
        found.near(name, rows[case.degree][name], published, rel=2e-8 if name == "dp" else 1e-8)
    return found


def cavity(xp: Namespace) -> Findings:
    found, flow = Findings(), with_stream(solve(preset("cavity"), xp))
    found.near("least u", extreme_along(flow, "u", *VERTICAL, -1), -0.3885698, abs=5e-7)
    found.near("greatest v", extreme_along(flow, "v", *HORIZONTAL, 1), 0.3769447, abs=5e-7)
    found.near("least v", extreme_along(flow, "v", *HORIZONTAL, -1), -0.5270771, abs=5e-7)
    strength, (x, y) = extreme(flow, "psi", 1)
    found.near("ψ of the primary vortex", strength, 0.1189366, abs=5e-7)
    found.below("its distance from (0.5308, 0.5652)", np.hypot(x - 0.5308, y - 0.5652), 1e-4)

    # The table's positions have four decimals, which near the lid is worth 5e-4.
    tabulated = flow.sample(np.array([(0.5, y) for y in CAVITY_U]))["u"]
    found.below("misfit of u on x = 0.5", abs(tabulated - [*CAVITY_U.values()]).max(), 5e-4)
    chart = found.chart("Cavity at Re 1000, up x = 0.5", "y", "u")
    points, u = along(flow, "u", *VERTICAL, 201)
    chart.add("computed", points[:, 1], u, "line")
    chart.add("Botella and Peyret", CAVITY_U, CAVITY_U.values(), "points")
    return found


def heated_cavity(xp: Namespace) -> Findings:
    found, case, computed = Findings(), preset("heated_cavity"), []
    for rayleigh, (nusselt, u, v) in HEATED_CAVITY.items():
        solution, at = solve(with_parameters(case, {"Ra": rayleigh}), xp), f"at Ra {rayleigh:.0e}"
        computed.append(solution.outputs["nusselt"])
        found.near(f"Nusselt number {at}", computed[-1], nusselt, rel=1e-4)
        # In the upper and the western half, or the flow would be turning the wrong way.
        upper = extreme_along(solution.flow, "u", (0.5, 0.5), (0.5, 1), 1)
        western = extreme_along(solution.flow, "v", (0, 0.5), (0.5, 0.5), 1)
        found.near(f"greatest u {at}", upper, u, rel=2e-4)
        found.near(f"greatest v {at}", western, v, rel=2e-4)
    chart = found.chart("Heated cavity", "Rayleigh number", "Nusselt number", "xy")
    chart.add("computed", HEATED_CAVITY, computed, "line")
    chart.add("published", HEATED_CAVITY, [row[0] for row in HEATED_CAVITY.values()], "points")
    return found


def step(xp: Namespace) -> Findings:
    found, flow = Findings(), solve(preset("step"), xp).flow
    for wall, y, published in ("lower", -0.4999, [6.10]), ("upper", 0.4999, [4.85, 10.48]):
        points, u = along(flow, "u", (1, y), (15, y), 2801)
        turns = zero_crossings(points[:, 0], u)
        found.near(f"reversals along the {wall} wall", len(turns), len(published))
        for x, expected in zip(turns, published, strict=False):
            found.near(f"reversal on the {wall} wall", x, expected, abs=0.02)
    for x, listed in STEP_U.items():
        points, u = along(flow, "u", (x, 0.5), (x, -0.5), 101)
        tabulated = np.array(listed.split(), dtype=float) / 1000
        found.below(f"misfit of u at x = {x}", abs(u[5:-1:5] - tabulated).max(), 2e-3)
        chart = found.chart(f"Behind the step, at x = {x}", "u", "y")
        chart.add("computed", u, points[:, 1], "line")
        chart.add("Gartling", tabulated, points[5:-1:5, 1], "points")
    return found
