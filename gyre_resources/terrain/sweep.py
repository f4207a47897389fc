"""What the terrain steps do."""

import time
from dataclasses import asdict

import numpy as np
from pydantic import BaseModel

from gyre_kernels.core.errors import InputError, RunError
from gyre_kernels.fem.arrays import namespace
from gyre_kernels.terrain import verification
from gyre_kernels.terrain.wind import Response, Wind, solve_wind
from gyre_resources.core.steps import Job, Json, Outcome, Verdict
from gyre_resources.terrain.elevation import Elevation, read_elevation
from gyre_resources.terrain.options import Point, TerrainOptions
from gyre_resources.terrain.points import read_points

MAX_MAP_VALUES = 100_000_000
MAX_ROWS = 1_000_000
MAX_HEIGHTS = 100


def sweep(options: TerrainOptions, job: Job) -> Outcome:
    points, elevation = _read(options, job)
    directions, ground = options.direction, elevation.ground
    if len(directions) * ground.heights_m.size > MAX_MAP_VALUES:
        problem = f"{len(directions)} maps of {ground.heights_m.size:,} cells are too many"
        raise InputError(problem, "Ask for fewer directions, or raise `resolution_m`.")
    job.progress(f"solving the wind over {ground.heights_m.size:,} cells")
    start = time.perf_counter()
    wind = solve_wind(ground, namespace(job.device))
    maps = wind.maps(options.height, options.roughness)
    rows = _rows(options, points, elevation, wind, maps)
    stamps = {"iterations": wind.iterations, "timings": {"solve_s": time.perf_counter() - start}}

    names = [f"from {direction:g} degrees" for direction in directions]
    ratios, turnings = zip(*map(maps.blowing_from, directions), strict=True)
    elevation.write(job.folder / "speed_ratio.tif", names, ratios)
    elevation.write(job.folder / "turning_deg.tif", names, turnings)
    outputs = {
        "points": rows,
        "directions_deg": directions,
        "height_m": options.height,
        "roughness_m": options.roughness,
        "unknowns": wind.unknowns,
    }
    return Outcome(outputs | _keep_ground(elevation, job), stamps)


def survey(options: TerrainOptions, job: Job) -> Outcome:
    """The ground as the solver will see it."""
    points, elevation = _read(options, job)
    return Outcome({"names": [point.name for point in points], **_keep_ground(elevation, job)})


def verify(inputs: BaseModel, job: Job) -> Outcome:
    try:
        found = verification.verify()
    except RunError as error:
        return Outcome({"passed": False}, checks={"verified": Verdict(False, error.problem)})
    verdict = Verdict(found.passed, found.summary)
    return Outcome({"passed": found.passed, **asdict(found)}, checks={"verified": verdict})


def admitted_sweep(options: TerrainOptions, job: Job) -> Outcome:
    """An unverified solver gives a site no sweep, and the site carries on without one."""
    verdict = job.upstream["verification"].outcome.checks["verified"]
    found = sweep(options, job) if verdict.passed else Outcome({"points": []})
    return Outcome(
        {"admitted": verdict.passed, **found.outputs}, found.stamps, {"admitted": verdict}
    )


def _read(options: TerrainOptions, job: Job) -> tuple[list[Point], Elevation]:
    points = read_points(job.files["points"]) if "points" in job.files else options.points
    assert isinstance(points, list | tuple)
    if len(points) * len(options.direction) > MAX_ROWS:
        problem = f"{len(points):,} points in {len(options.direction)} directions are too many"
        raise InputError(problem, f"At most {MAX_ROWS:,} pairs are listed. Use the maps.", "points")
    if len({point.height_m for point in points}) > MAX_HEIGHTS:
        raise InputError(f"over {MAX_HEIGHTS} different heights", "Round them.", "points")
    return list(points), read_elevation(job.files["dem"], options, points)


def _keep_ground(elevation: Elevation, job: Job) -> Json:
    elevation.write(job.folder / "ground_m.tif", ["ground"], [elevation.ground.heights_m])
    np.save(job.folder / "points_m.npy", elevation.points_m)
    return {"elevation": elevation.summary, "warnings": elevation.warnings}


def _rows(
    options: TerrainOptions, points: list[Point], elevation: Elevation, wind: Wind, maps: Response
) -> list[Json]:
    """One for each point and direction."""
    heights = np.array([point.height_m or options.height for point in points])
    change = maps.at(*elevation.points_m).change
    for height in set(heights.tolist()) - {options.height}:
        own = wind.maps(height, options.roughness).at(*elevation.points_m[:, heights == height])
        change[..., heights == height] = own.change
    by_direction = [Response(change, wind.ground).blowing_from(d) for d in options.direction]
    values = (np.transpose(by_direction, (2, 0, 1)).round(5) + 0.0).tolist()
    return [
        {
            "name": point.name,
            "x": x,
            "y": y,
            "height_m": point.height_m or options.height,
            "direction_deg": direction,
            "speed_ratio": ratio,
            "turning_deg": round(turning, 2),
        }
        for point, (x, y), own in zip(points, elevation.points.T.tolist(), values, strict=True)
        for direction, (ratio, turning) in zip(options.direction, own, strict=True)
    ]
