"""The flow solver from 400,000 to 4 million unknowns, on the DFG 2D-1 cylinder.

Time should grow no faster than N^1.5, and memory than N log N. The error is the larger of those in
drag and lift. It needs about 10 GB of memory.
"""

from math import log

from benchmarks import harness
from benchmarks.flow import SUBJECTS, time_gyre
from benchmarks.flow_cases import cylinder


def main() -> None:
    given = harness.options(__doc__, repeats=1).parse_args()
    meshes = ("1e-6", "1e-4") if given.smoke else ("large-{}", "huge-{}")
    results = {}
    for degree in 4, 8:
        small, large = (
            time_gyre(cylinder(mesh.format(degree), degree), given.repeats) for mesh in meshes
        )
        growth = {key: large[key] / small[key] for key in ("unknowns", "solve_s", "peak_mb")}
        results[f"degree {degree}"] = {
            "small": small,
            "large": large,
            "time_exponent": log(growth["solve_s"]) / log(growth["unknowns"]),
            "memory_growth": growth["peak_mb"],
            "n_log_n_growth": growth["unknowns"] * log(large["unknowns"], small["unknowns"]),
        }
    harness.write_record("flow_scaling", results, subjects=SUBJECTS, smoke=given.smoke)


if __name__ == "__main__":
    main()
