"""Checks the flow solve, its adjoint and the terrain solve on a GPU, and times them beside the CPU.

It needs only NumPy, threadpoolctl and CuPy. It exits with 1 if the devices disagree.
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import harness
from gyre_kernels.fem.arrays import Namespace, namespace
from gyre_kernels.flow import parity as flow
from gyre_kernels.flow.adjoint import gradients
from gyre_kernels.flow.solve import solve
from gyre_kernels.terrain import parity as terrain
from gyre_kernels.terrain.wind import solve_wind

FLOWS = [(8, 6), (24, 8), (74, 8)]  # cells across and degree, up to 4 million unknowns
TERRAINS = [250, 500, 1000]  # cells along a side


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """Every kernel here ends by bringing its answer to the host, which waits for the device."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def time_flow(xp: Namespace, cells_across: int, degree: int) -> dict[str, Any]:
    case = flow.warm_bump(cells_across, degree)
    case = replace(case, outputs={"drag": case.outputs["drag"]})
    solution, solve_s = timed(lambda: solve(case, xp))
    slopes, gradients_s = timed(lambda: gradients(solution))
    return {
        "unknowns": solution.unknowns,
        "solve_s": solve_s,
        "gradients_s": gradients_s,
        "answers": [solution.outputs["drag"], *slopes["drag"].values()],
    }


def time_terrain(xp: Namespace, cells: int) -> dict[str, Any]:
    ground = terrain.rough_hills(cells)
    wind, solve_s = timed(lambda: solve_wind(ground, xp))
    return {"unknowns": wind.unknowns, "solve_s": solve_s}


def beside_cpu(xp: Namespace, run: Callable[..., dict[str, Any]], *size: int) -> dict[str, Any]:
    """The faster of two runs on each, since the first compiles kernels and maps memory."""
    cpu, gpu = (
        min((run(device, *size) for _ in range(2)), key=lambda figures: figures["solve_s"])
        for device in (np, xp)
    )
    row = {"cpu": cpu, "gpu": gpu, "ratios": {"solve_s": cpu["solve_s"] / gpu["solve_s"]}}
    if "answers" in cpu:
        row["disagreement"] = float(abs(np.divide(gpu["answers"], cpu["answers"]) - 1).max())
    print(size, row, file=sys.stderr, flush=True)
    return row


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--out", type=Path, default=harness.RECORDS, help="the record's folder")
    given = parser.parse_args()
    xp, most = namespace(given.device), 1 if given.smoke else None

    results: dict[str, Any] = {
        "flow check": {"disagreement": flow.disagreement(xp, flow.warm_bump(4, 5))},
        "terrain check": {"disagreement": terrain.disagreement(xp)},
    }
    for cells, degree in FLOWS[:most]:
        results[f"flow {cells}, degree {degree}"] = beside_cpu(xp, time_flow, cells, degree)
    for cells in TERRAINS[:most]:
        results[f"terrain {cells}"] = beside_cpu(xp, time_terrain, cells)

    on_gpu = given.device == "gpu"
    harness.write_record(
        "gpu",
        results,
        subjects=("fem", "flow", "terrain"),
        peers={xp.__name__: xp.__version__},
        device=xp.cuda.runtime.getDeviceProperties(0)["name"].decode() if on_gpu else "cpu",
        smoke=given.smoke or not on_gpu,
        folder=given.out,
    )
    sys.exit(not all(row.get("disagreement", 0) < flow.AGREEMENT for row in results.values()))


if __name__ == "__main__":
    main()
