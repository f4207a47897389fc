"""Studies of what adjoints give: gradients and error estimates."""

from dataclasses import replace

import numpy as np

from gyre_kernels.fem.arrays import Namespace
from gyre_kernels.flow.adjoint import gradients
from gyre_kernels.flow.case import Case
from gyre_kernels.flow.estimate import estimate
from gyre_kernels.flow.solve import Solution, solve
from gyre_kernels.verification.findings import Findings
from gyre_kernels.verification.measures import Floats
from gyre_resources.flow.cases import with_parameters
from gyre_resources.verification.cases import preset
from gyre_resources.verification.published import CYLINDER

STEPS = (1e-2, 1e-3, 1e-4)  # relative to each parameter


def differences(xp: Namespace) -> Findings:
    """Central differences close in on the adjoint's gradient, for physics and shape alike."""
    wing = {
        "mesh": {"aerofoil": {"naca": {"camber": "camber", "thickness": 0.12}, "angle": "alpha"}},
        "parameters": {"alpha": 0.1, "camber": 0.02},
        "physics": {"viscosity": 0.02},
        "boundaries": {
            "farfield": {"velocity": [1, 0]},
            "aerofoil": "no_slip",
            "outlet": "outflow",
        },
        "outputs": {"lift": {"force": "aerofoil", "direction": [0, 1]}},
    }
    cases = {
        "cylinder": preset("cylinder", 3),
        "heated cavity": preset("heated_cavity", 3, parameters={"Ra": 1e4, "Pr": 0.71}),
        "aerofoil": preset("cylinder", 3, **wing),
    }
    found = Findings()
    for name, case in cases.items():
        solution = solve(replace(case, tolerance=1e-13), xp)
        slopes = gradients(solution)
        chart = found.chart(f"Gradients: {name}", "relative step", "disagreement", "xy")
        for parameter in case.parameters:
            adjoint = np.array([slopes[output][parameter] for output in solution.outputs])
            misfits = [abs(_difference(solution, parameter, h) / adjoint - 1).max() for h in STEPS]
            chart.add(parameter, STEPS, misfits)
            found.below(f"{name}: disagreement in d/d{parameter}", misfits[-1], 1e-6)
    return found


def _difference(solution: Solution, parameter: str, step: float) -> Floats:
    case, xp = solution.problem.case, solution.problem.xp
    value = case.parameters[parameter]
    above, below = (
        solve(with_parameters(case, {parameter: value * (1 + h)}), xp, solution).outputs
        for h in (step, -step)
    )
    return np.array([(above[name] - below[name]) / (2 * step * value) for name in above])


def effectivity(xp: Namespace) -> Findings:
    """On smooth flows an estimate is within a factor of 2 of the true error."""
    decay = 20 - np.sqrt(400 + 4 * np.pi**2)
    cases: dict[str, tuple[Case, dict[str, float]]] = {
        "cylinder": (preset("cylinder"), CYLINDER),
        "kovasznay": (preset("kovasznay"), {"rise": (np.exp(-decay) - np.exp(2 * decay)) / 2}),
        "munk": (preset("munk"), {"western_current": 28.74482773}),
    }
    found, degrees = Findings(), (3, 4, 5, 6)
    chart = found.chart("Effectivity of the estimates", "degree", "estimated over true error")
    for name, (case, exact) in cases.items():
        solutions = [solve(replace(case, degree=degree), xp) for degree in degrees]
        pairs = [(solution.outputs, estimate(solution)) for solution in solutions]
        for output, value in exact.items():
            ratios = [each[output].error / (value - outputs[output]) for outputs, each in pairs]
            chart.add(f"{name}: {output}", degrees, ratios)
            found.above(f"{name}: least effectivity for {output}", min(ratios), 0.5)
            found.below(f"{name}: greatest effectivity for {output}", max(ratios), 2)
    return found
