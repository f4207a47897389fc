"""The flows that the solver's benchmarks share, on the meshes that NGSolve's side writes."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.harness import PEERS, measure, peer_environment
from gyre_kernels.flow.case import Case
from gyre_resources.flow.cases import build_case
from gyre_resources.flow.requests import CaseSource

SCRIPTS = Path(__file__).parent / "peers"
REFERENCES = {"cd": 5.57953523384, "cl": 0.010618948146, "least_u": -0.3885698, "nusselt": 8.8252}


def ngsolve_bin() -> Path:
    return peer_environment("ngsolve", "mkl", "numpy", "threadpoolctl")


def peer_command(script: str, *arguments: object) -> list[object]:
    return [ngsolve_bin() / "python", SCRIPTS / f"ngsolve_{script}.py", *arguments]


def peer_mesh(script: str, *arguments: object) -> str:
    path = PEERS / f"{'-'.join(map(str, arguments))}.msh"
    if not path.exists():
        measure(peer_command(script, *arguments, "--write-mesh", path))
    return str(path)


def cylinder(mesh_name: str, degree: int, tolerance: float = 1e-10) -> dict[str, Any]:
    """DFG 2D-1"""
    circle = {"circle": {"center": ["x0", 0.2], "radius": "radius"}}
    return {
        "mesh": {"file": peer_mesh("baseline", mesh_name), "curves": {"cylinder": circle}},
        "degree": degree,
        "parameters": {"nu": 0.001, "U": 0.3, "radius": 0.05, "x0": 0.2},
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
        "solver": {"tolerance": tolerance},
    }


def cavity(flow: str, cells: int, degree: int, tolerance: float = 1e-10) -> dict[str, Any]:
    """The lid-driven `cavity` at Re 1000, or the `heated` one at Ra 1e6."""
    case = {
        "mesh": {"file": peer_mesh("cavities", flow, cells, degree)},
        "degree": degree,
        "solver": {"tolerance": tolerance},
    }
    walls: dict[str, Any] = dict.fromkeys(["left", "right", "top", "bottom"], "no_slip")
    if flow == "cavity":
        return case | {
            "parameters": {"Re": 1000},
            "physics": {"viscosity": "1/Re"},
            "boundaries": walls | {"top": {"velocity": [1, 0]}},
            "outputs": {"least_u": {"probe": "u", "at": [0.5, 0.1717]}},
        }
    hot, cold = ({"velocity": [0, 0], "temperature": value} for value in (1, 0))
    return case | {
        "parameters": {"Ra": 1e6, "Pr": 0.71},
        "physics": {"viscosity": "Pr", "heat": {"diffusivity": 1, "buoyancy": [0, "Ra*Pr"]}},
        "boundaries": walls | {"left": hot, "right": cold},
        "outputs": {"nusselt": {"heat_flux": "left"}},
    }


def load(written: dict[str, Any]) -> Case:
    return build_case(CaseSource.read(written), {})


def relative_error(outputs: dict[str, float]) -> float:
    return max(abs(value / REFERENCES[name] - 1) for name, value in outputs.items())


def best_time_s(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
