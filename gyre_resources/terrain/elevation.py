"""From an elevation model in any coordinates to the solver's ground: square cells, in metres."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from rasterio import Affine
from rasterio.crs import CRS
from rasterio.fill import fillnodata
from rasterio.warp import Resampling, reproject, transform
from rasterio.windows import Window

from gyre_kernels.fem.basis import Table
from gyre_kernels.terrain.ground import STEEP_SLOPE, Ground
from gyre_resources.core.steps import Json
from gyre_resources.terrain.options import Point, Reading
from gyre_resources.terrain.rasters import DEGREES, Raster, label, open_raster

USUAL_CELLS, MAX_CELLS, LEAST_SIDE, MAX_SIDE = 160_000, 1_500_000, 8, 3000
MAX_WIDTH_M = 300_000  # the earth is taken as flat
DISTORTION = 0.01  # up to which a file's own cells count as square
STEEP_SHARE = 0.02
EDGE_SHARE = 0.05
NO_CRS = 'LOCAL_CS["unknown",UNIT["metre",1]]'


@dataclass(frozen=True)
class Elevation:
    ground: Ground
    crs: CRS | None  # these two place the ground's cells on the earth, top row first
    grid: Affine
    points: Table  # (x or y, point), in the file's coordinates
    points_m: Table  # on the ground
    summary: Json
    warnings: list[str]

    def write(self, path: Path, names: Sequence[str], maps: Iterable[Table]) -> None:
        """A GeoTIFF with a named band for each map."""
        rows, columns = self.ground.heights_m.shape
        layout = {"crs": self.crs, "transform": self.grid, "dtype": "float32", "interleave": "band"}
        with rasterio.open(path, "w", "GTiff", columns, rows, len(names), **layout) as file:
            file.descriptions = names
            for band, values in enumerate(maps, start=1):
                file.write(values[::-1], band)


def read_elevation(path: Path, reading: Reading, points: Sequence[Point] = ()) -> Elevation:
    with open_raster(path, reading) as raster:
        where = raster.locate(points)
        window = _window(raster, where, reading.radius_m)
        cells = raster.dataset.transform @ Affine.translation(window.col_off, window.row_off)
        crs, grid, shape = _target(raster, cells, window, reading.resolution_m)
        heights = raster.heights_m(window)
        if (crs, grid) != (raster.crs, cells):
            finer = heights.size > 2 * math.prod(shape)
            heights, _ = reproject(
                heights,
                np.full(shape, np.nan, np.float32),
                src_transform=cells,
                src_crs=raster.crs or NO_CRS,
                dst_transform=grid,
                dst_crs=crs or NO_CRS,
                src_nodata=np.nan,
                dst_nodata=np.nan,
                resampling=Resampling.average if finer else Resampling.cubic,
            )
        if (filled := np.isnan(heights)).any():
            heights = fillnodata(heights, ~filled, math.hypot(*shape), smoothing_iterations=3)
        step = _steps_m(crs, grid, shape[1] / 2, shape[0] / 2)
        north_deg = -math.degrees(math.atan2(-step[0, 1], -step[1, 1])) + 0.0
        ground = Ground(heights[::-1].astype(float), _cell_m(step), north_deg)
        moved = where if crs == raster.crs else np.array(transform(raster.crs, crs, *where))
        column, row = ~grid @ tuple(moved)
        points_m = np.array([column, shape[0] - row]) * ground.cell_m
        warnings = [*raster.notes, *_cautions(ground, filled[::-1], points, points_m)]
        return Elevation(ground, crs, grid, where, points_m, _summary(raster, ground), warnings)


def _steps_m(crs: CRS | None, grid: Affine, column: float, row: float) -> Table:
    """Metres (east, north) from a cell to the next (column, row), on the earth itself."""
    x, y = grid @ (column + np.array([0, 1, 0]), row + np.array([0, 0, 1]))
    if crs:
        x, y = transform(crs, _centred_on(crs, x[0], y[0]), x, y)
    corners = np.array([x, y])
    return np.asarray(corners[:, 1:] - corners[:, :1])


def _cell_m(steps_m: Table) -> float:
    return math.sqrt(abs(np.linalg.det(steps_m)))


def _centred_on(crs: CRS, x: float, y: float) -> CRS:
    """A projection that is true to scale and to north at that place."""
    (longitude,), (latitude,) = transform(crs, DEGREES, [x], [y])
    return CRS.from_dict(proj="tmerc", lat_0=latitude, lon_0=longitude, datum="WGS84", units="m")


def _window(raster: Raster, points: Table, radius_m: float | None) -> Window:
    dataset = raster.dataset
    if radius_m is None or not points.size:
        return Window(0, 0, dataset.width, dataset.height)
    cells = np.array(~dataset.transform @ tuple(points))
    reach = radius_m / np.hypot(*_steps_m(raster.crs, dataset.transform, *cells.mean(1)))
    first = np.maximum(np.floor(cells.min(1) - reach), 0)
    last = np.minimum(np.ceil(cells.max(1) + reach), [dataset.width, dataset.height])
    return Window(*map(int, (*first, *(last - first))))


def _target(
    raster: Raster, cells: Affine, window: Window, resolution_m: float | None
) -> tuple[CRS | None, Affine, tuple[int, int]]:
    """The solver's grid: the file's own if that will do, else a projection about its centre."""
    size = np.array([window.width, window.height])
    steps = _steps_m(raster.crs, cells, *size / 2)
    own_m, crs, grid = _cell_m(steps), raster.crs, cells
    if not (width_m := max(np.hypot(*steps) * size)) <= MAX_WIDTH_M:
        problem = f"too large: {width_m / 1000:,.0f} km across, and at most {MAX_WIDTH_M // 1000}"
        raise raster.error(problem, "Crop it, or give points and `radius_m`.")
    is_square = np.allclose(steps.T @ steps / own_m**2, np.eye(2), atol=2 * DISTORTION)
    if not (is_square and cells.b == cells.d == 0 and cells.a > 0 > cells.e) or (
        crs and crs.is_geographic
    ):
        outline = cells @ tuple(np.reshape(np.mgrid[:3, :3], (2, -1)) * size[:, None] / 2)
        if raster.crs:
            crs = _centred_on(raster.crs, *cells @ tuple(size / 2))
            outline = transform(raster.crs, crs, *outline)
        x, y = outline
        grid = Affine(own_m, 0, min(x), 0, -own_m, max(y))
        size = np.array([np.ptp(x), np.ptp(y)]) / own_m
    least = math.ceil(max(math.sqrt(size.prod() / USUAL_CELLS), size.max() / MAX_SIDE))
    factor = resolution_m / own_m if resolution_m else least
    factor = round(factor) if abs(factor - round(factor)) < DISTORTION * factor else factor
    columns, rows = (round(count / factor) for count in size)
    if min(columns, rows) < LEAST_SIDE:
        problem = (
            f"too small: {columns} × {rows} cells, and at least {LEAST_SIDE} a side are needed"
        )
        raise raster.error(problem, "Use a larger map, or a smaller `resolution_m`.")
    if columns * rows > MAX_CELLS or max(columns, rows) > MAX_SIDE:
        problem = f"too fine: {columns:,} × {rows:,} cells"
        limit = f"At most {MAX_CELLS:,} cells and {MAX_SIDE:,} a side are solved."
        raise raster.error(problem, f"{limit} Raise `resolution_m`.")
    if factor > 1 and not resolution_m:
        raster.notes.append(
            f"its {own_m:.3g} m cells were averaged to {factor * own_m:.3g} m; "
            "set resolution_m or radius_m for finer ones"
        )
    return crs, grid @ Affine.scale(factor), (rows, columns)


def _cautions(ground: Ground, filled: Table, points: Sequence[Point], points_m: Table) -> list[str]:
    found = []
    if (share := (ground.slopes > STEEP_SLOPE).mean()) > STEEP_SHARE:
        found.append(
            f"steep ground: {share:.0%} of the map has a slope above {STEEP_SLOPE}. Wind separates "
            "there, so expect less of it than modelled on crests and in their lee"
        )
    size_m = np.array(filled.shape)[::-1, None] * ground.cell_m
    places = {
        f"on steep ground (a slope above {STEEP_SLOPE})": (
            ground.sample(ground.slopes, *points_m) > STEEP_SLOPE
        ),
        "on ground that was filled in": ground.sample(filled, *points_m) > 0.5,
        "near the map's edge, beyond which the ground is a guess": (
            (np.minimum(points_m, size_m - points_m) < EDGE_SHARE * size_m).any(0)
        ),
    }
    for place, affected in places.items():
        if len(numbers := np.flatnonzero(affected)):
            others = f" and {len(numbers) - 1} more are" if len(numbers) > 1 else " is"
            found.append(f"{label(points[numbers[0]], numbers[0])}{others} {place}")
    return found


def _summary(raster: Raster, ground: Ground) -> Json:
    rows, columns = ground.heights_m.shape
    return {
        "crs": raster.crs and raster.crs.to_string(),
        "bounds": raster.bounds,
        "columns": columns,
        "rows": rows,
        "cell_m": round(ground.cell_m, 4),
        "true_north_deg": round(ground.north_deg, 3),
        "lowest_m": round(float(ground.heights_m.min()), 2),
        "highest_m": round(float(ground.heights_m.max()), 2),
        "steepest_slope": round(float(ground.slopes.max()), 3),
        "filled_cells": raster.gaps + raster.zeros,
        "undeclared_zeros": raster.zeros,
    }
