"""Gyre's side of a solver benchmark, in a process of its own: timed_solve CASE_JSON REPEATS.

Like the peer it is timed from numbering to outputs, curving included, and gives its best run.
"""

import json
import sys

from benchmarks.flow_cases import best_time_s, load, relative_error
from gyre_kernels.fem.arrays import solver_settings
from gyre_kernels.flow.solve import solve


def main() -> None:
    case, repeats = load(json.loads(sys.argv[1])), int(sys.argv[2])
    latest = []

    def solve_afresh() -> None:
        latest.clear()
        latest.append(solve(case))

    def newton_step() -> None:
        problem, state = latest[0].problem, latest[0].state
        with solver_settings():
            problem.factorise(state)
            problem.correction(problem.residual(state))

    figures = {
        "solve_s": best_time_s(solve_afresh, repeats),
        "newton_step_s": best_time_s(newton_step, repeats),
        "error": relative_error(latest[0].outputs),
        "degree": case.degree,
        "unknowns": latest[0].unknowns,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
