"""Wind over Askervein Hill, beside WindNinja: whole processes, on the same area and resolution.

Each starts with nothing stored, and writes its maps. WindNinja's mass-conserving solver comes from
conda-forge, and runs without a network, since it calls home as it starts. It solves one direction
a process, so its time for 36 is worked out from single runs: the better of one after another on
all cores, and one on each core at once with no loss.
"""

import csv
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import (
    DATA,
    GYRE,
    PEERS,
    Sample,
    interleave,
    measure,
    options,
    summarise,
    write_record,
)
from gyre_resources.terrain.maps import sample_map

ASKERVEIN = DATA / "terrain" / "askervein"
REFERENCE_MAST = (74300, 820980)
DIRECTION_DEG = 210
WINDNINJA = "3.13"
OFFLINE = ["unshare", "-n"] if os.geteuid() == 0 else ["unshare", "-rn"]


def speed_up_errors(speeds: Path) -> dict[str, float]:
    """Against the 40 masts, whose speed-ups are relative to the reference mast."""
    with (ASKERVEIN / "speedup_10m.csv").open() as file:
        masts = list(csv.DictReader(file))
    places = [(mast["easting_m"], mast["northing_m"]) for mast in masts]
    *speed, reference = sample_map(speeds, None, np.array([*places, REFERENCE_MAST], float).T)[0]
    speed_ups = np.array(speed) / reference - 1
    measured = [float(mast["speedup"]) for mast in masts]
    return {
        "mean_absolute_error": float(np.abs(speed_ups - measured).mean()),
        "hill_top": float(speed_ups[[mast["mast"] for mast in masts].index("HT")]),
    }


def gyre(folder: Path, resolution_m: float, *direction: object) -> Sample:
    shutil.rmtree(folder / "var", ignore_errors=True)
    command = [*GYRE, "terrain", "askervein_25m.asc", "--resolution-m", resolution_m, *direction]
    return measure([*command, "--device", "cpu"], folder, {"GYRE_VAR": folder / "var"})


def windninja(prefix: Path, folder: Path, resolution_m: float, threads: int) -> Sample:
    settings = {
        "num_threads": threads,
        "elevation_file": folder / "askervein_25m.asc",
        "initialization_method": "domainAverageInitialization",
        "input_speed": 8.9,
        "input_speed_units": "mps",
        "input_direction": DIRECTION_DEG,
        "input_wind_height": 10,
        "units_input_wind_height": "m",
        "output_wind_height": 10,
        "units_output_wind_height": "m",
        "vegetation": "grass",
        "mesh_resolution": resolution_m,
        "units_mesh_resolution": "m",
        "write_ascii_output": "true",
    }
    share = prefix / "share"
    data = {"WINDNINJA_DATA": "windninja", "PROJ_DATA": "proj", "GDAL_DATA": "gdal"}
    command = [*OFFLINE, prefix / "bin" / "WindNinja_cli"]
    command += [f"--{name}={value}" for name, value in settings.items()]
    return measure(command, folder, {name: share / part for name, part in data.items()})


def main() -> None:
    parser = options(__doc__, repeats=2)
    parser.add_argument("--resolution-m", type=float, default=25)
    parser.add_argument("--windninja", type=Path, default=PEERS / "windninja", help="its prefix")
    arguments = parser.parse_args()
    prefix, cores = arguments.windninja, len(os.sched_getaffinity(0))
    resolution_m = 200 if arguments.smoke else arguments.resolution_m
    if not (prefix / "bin" / "WindNinja_cli").exists():
        create = ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge"]
        subprocess.run([*create, f"windninja={WINDNINJA}"], check=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path in ASKERVEIN.glob("askervein_25m.*"):
            shutil.copyfile(path, folder / path.name)
        sides = {
            "gyre_1": lambda: gyre(folder, resolution_m, "--direction", DIRECTION_DEG),
            "gyre_36": lambda: gyre(folder, resolution_m),
            "windninja_1": lambda: windninja(prefix, folder, resolution_m, cores),
            "windninja_1_one_thread": lambda: windninja(prefix, folder, resolution_m, 1),
        }
        gyre(folder, resolution_m, "--direction", DIRECTION_DEG, "--out", "maps")
        runs = interleave(sides, 1 if arguments.smoke else arguments.repeats)
        accuracy = {
            "gyre": speed_up_errors(folder / "maps" / "speed_ratio.tif"),
            "windninja": speed_up_errors(next(folder.glob("*_vel.asc"))),
        }
    times = {side: summarise(samples) for side, samples in runs.items()}
    wall_s = {side: figures["wall_s"] for side, figures in times.items()}
    one, alone = wall_s["windninja_1"], wall_s["windninja_1_one_thread"]
    sweep_s = 36 * min(one, alone / cores)
    results = {
        "resolution_m": resolution_m,
        **times,
        "windninja_36_estimated_s": sweep_s,
        "ratios": {
            "one_direction": min(one, alone) / wall_s["gyre_1"],
            "36_directions": sweep_s / wall_s["gyre_36"],
        },
        "speed_up": accuracy,
    }
    peers = {"windninja": next(prefix.glob("conda-meta/windninja-*")).name.split("-")[1]}
    write_record("terrain", results, subjects=["terrain"], peers=peers, smoke=arguments.smoke)


if __name__ == "__main__":
    main()
