"""The flow solver beside tuned NGSolve, on the same meshes and cores, to the same accuracy.

The flows are the DFG 2D-1 cylinder, the lid-driven cavity at Re 1000 and the heated one at Ra 1e6.
Each side runs in a process of its own, from numbering to outputs, and counts with its best run.
On the cylinder they take turns over several rounds, since the shortest runs last milliseconds.
NGSolve uses static condensation, a start from a lower degree and a frozen Jacobian. A Newton step
is one Jacobian, its factorisation and one correction. The whole process is an uncached
`gyre solve` of the 1e-6 case, beside a script that imports NGSolve and solves it.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks import harness
from benchmarks.flow_cases import REFERENCES, cavity, cylinder, ngsolve_bin, peer_command

SUBJECTS = ("fem", "flow")
# The peer's case, with the accuracy asked, the peer's own degree and its iteration's tolerance.
CYLINDERS = {
    "1e-4": (1e-4, 5, 1e-6),
    "1e-6": (1e-6, 7, 1e-8),
    "1e-8": (1e-8, 9, 1e-10),
    "triangles": (1e-6, 6, 1e-8),
    "large-4": (1e-7, 4, 1e-9),
    "large-8": (1e-10, 8, 1e-9),
}
CAVITIES = [(flow, cells) for flow in ("cavity", "heated") for cells in (8, 20)]
CAVITY_DEGREE, CAVITY_ACCURACY = 8, 1e-4


def time_gyre(case: dict[str, Any], repeats: int) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.timed_solve", json.dumps(case), repeats]
    sample = harness.measure(command)
    return json.loads(sample.stdout) | {"peak_mb": sample.peak_mb}


def compare(ours: dict[str, float], theirs: dict[str, float], accuracy: float) -> dict[str, Any]:
    if max(ours["error"], theirs["error"]) > accuracy:
        raise RuntimeError(f"a side missed the accuracy of {accuracy}: {ours}, {theirs}")
    shared = ours.keys() & theirs.keys() & {"solve_s", "newton_step_s", "peak_mb"}
    ratios = {figure: theirs[figure] / ours[figure] for figure in sorted(shared)}
    return {"accuracy": accuracy, "gyre": ours, "ngsolve": theirs, "ratios": ratios}


def cylinder_row(name: str, repeats: int) -> dict[str, Any]:
    accuracy, degree, tolerance = CYLINDERS[name]
    runs = repeats * (1 if name.startswith("large") else 5)

    def time_peer() -> dict[str, float]:
        sample = harness.measure(peer_command("baseline", name, "--repeats", runs))
        return json.loads(sample.stdout) | {"peak_mb": sample.peak_mb}

    case = cylinder(name, degree, tolerance)
    sides = {"gyre": lambda: time_gyre(case, runs), "ngsolve": time_peer}
    ours, theirs = (
        {figure: min(each[figure] for each in rounds) for figure in rounds[0]}
        for rounds in harness.interleave(sides, repeats).values()
    )
    return compare(ours, theirs, accuracy)


def cavity_row(flow: str, cells: int, repeats: int) -> dict[str, Any]:
    """The peer counts with the fastest of its variants that is accurate enough."""
    command = peer_command("cavities", flow, cells, CAVITY_DEGREE, "--repeats", repeats)
    case = cavity(flow, cells, CAVITY_DEGREE, tolerance=1e-6)
    (reference,) = (REFERENCES[name] for name in case["outputs"])
    variants = json.loads(harness.measure(command).stdout)
    variants = [v | {"error": abs(v["output"] / reference - 1)} for v in variants]
    theirs = min(variants, key=lambda v: (v["error"] > CAVITY_ACCURACY, v["solve_s"]))
    return compare(time_gyre(case, repeats), theirs, CAVITY_ACCURACY)


def whole_process(repeats: int) -> dict[str, Any]:
    """`gyre solve`, uncached, beside a script that imports NGSolve and solves."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "case.yaml").write_text(json.dumps(cylinder("1e-6", 7, 1e-8)))
        ours = [*harness.GYRE, "--project", folder, "solve", f"{folder}/case.yaml", "--force"]
        theirs = peer_command("baseline", "1e-6", "--repeats", 1, "--no-step")
        sides = {"gyre": lambda: harness.measure(ours), "ngsolve": lambda: harness.measure(theirs)}
        runs = harness.interleave(sides, 3 * repeats, warm_ups=1)
    row: dict[str, Any] = {side: harness.summarise(samples) for side, samples in runs.items()}
    return row | {"ratios": {"wall_s": row["ngsolve"]["wall_s"] / row["gyre"]["wall_s"]}}


def main() -> None:
    given = harness.options(__doc__).parse_args()
    most = 1 if given.smoke else None
    results = {
        f"cylinder {name}": cylinder_row(name, given.repeats) for name in [*CYLINDERS][:most]
    }
    for flow, cells in CAVITIES[:most]:
        results[f"{flow} {cells}×{cells}"] = cavity_row(flow, cells, given.repeats)
    results["whole process"] = whole_process(given.repeats)
    peers = {"ngsolve": harness.peer_version(ngsolve_bin(), "ngsolve")}
    harness.write_record("flow", results, subjects=SUBJECTS, peers=peers, smoke=given.smoke)


if __name__ == "__main__":
    main()
