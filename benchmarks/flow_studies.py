"""What gradients and error estimates add to a solve, and what a sweep saves.

Gradients and estimates are for one output and all parameters, those of the geometry too. A sweep of
11 points, from half of a parameter's value to all of it, is set beside the same points from rest.
Each time is the best of its runs, in one process.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks import harness
from benchmarks.flow import SUBJECTS
from benchmarks.flow_cases import best_time_s, cavity, cylinder, load
from gyre_kernels.flow.adjoint import gradients
from gyre_kernels.flow.case import Case
from gyre_kernels.flow.estimate import estimate
from gyre_kernels.flow.solve import solve
from gyre_kernels.flow.sweep import sweep

SWEEP_POINTS = 11


def study(case: Case, swept: str, repeats: int) -> dict[str, Any]:
    """For the case's first output. The sweep runs from half of a parameter's value to all of it."""
    case = replace(case, outputs=dict([*case.outputs.items()][:1]))
    values = case.parameters[swept] * np.linspace(0.5, 1, SWEEP_POINTS)
    points = [{**case.parameters, swept: value} for value in values.tolist()]
    solution = solve(case)
    work = {
        "solve_s": lambda: solve(case),
        "gradients_s": lambda: gradients(solution),
        "estimate_s": lambda: estimate(solution),
        "sweep_s": lambda: [point.outputs for point in sweep(case, points)],
        "cold_points_s": lambda: [solve(replace(case, parameters=p)).outputs for p in points],
    }
    times = {name: best_time_s(each, repeats) for name, each in work.items()}
    return times | {
        "unknowns": solution.unknowns,
        "parameters": len(case.parameters),
        "gradients_in_solves": times["gradients_s"] / times["solve_s"],
        "estimate_in_solves": times["estimate_s"] / times["solve_s"],
        "ratios": {"sweep": times["cold_points_s"] / times["sweep_s"]},
    }


def main() -> None:
    given = harness.options(__doc__).parse_args()
    studies = {
        "cylinder": (cylinder("1e-6", 7), "U", given.repeats),
        "cylinder, triangles": (cylinder("triangles", 6), "U", given.repeats),
        "cylinder, large": (cylinder("large-8", 6), "U", 1),
        "cavity": (cavity("cavity", 8, 8), "Re", given.repeats),
        "heated cavity": (cavity("heated", 8, 8), "Ra", given.repeats),
    }
    chosen = [*studies.items()][: 1 if given.smoke else None]
    results = {name: study(load(case), swept, repeats) for name, (case, swept, repeats) in chosen}
    harness.write_record("flow_studies", results, subjects=SUBJECTS, smoke=given.smoke)


if __name__ == "__main__":
    main()
