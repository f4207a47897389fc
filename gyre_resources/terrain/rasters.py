"""An elevation model as its file has it: where it lies, and its heights in metres."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.crs import CRS
from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.warp import transform
from rasterio.windows import Window

from gyre_kernels.core.errors import InputError
from gyre_kernels.fem.basis import Table
from gyre_kernels.terrain.gaps import false_zeros, stand_ins
from gyre_resources.core.documents import display_path
from gyre_resources.terrain.options import Point, Reading

DRIVERS = ["GTiff", "AAIGrid"]  # others can name further files and addresses to be read
ASCII_HEADER = ("ncols", "nrows", "xll", "yll", "cellsize", "dx", "dy", "nodata")
MAX_CELLS_READ = 150_000_000
LOWEST_LAND_M, HIGHEST_LAND_M, RARELY_BELOW_M = -450, 9000, -15
FOOT_M = 0.3048
DEGREES = "EPSG:4326"


@contextmanager
def open_raster(path: Path, reading: Reading) -> Iterator["Raster"]:
    try:
        with rasterio.Env(), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            with DatasetReader(path, driver=DRIVERS) as dataset:
                yield Raster(dataset, display_path(path), reading)
    except (RasterioError, CPLE_BaseError) as error:
        cause = str(error.__cause__ or error).replace(f"'{path}' ", "").rstrip(".")
        remedy = "Give a whole GeoTIFF or ESRI ASCII grid."
        raise InputError(f"cannot be read: {cause}", remedy, display_path(path)) from None


class Raster:
    """`notes` gathers what had to be assumed or mended."""

    def __init__(self, dataset: DatasetReader, name: str, reading: Reading) -> None:
        self.dataset, self.name, self._reading = dataset, name, reading
        self.notes: list[str] = []
        self.gaps = self.zeros = 0
        if dataset.transform.is_identity or dataset.transform.is_degenerate:
            raise self.error("it does not say where its cells lie", "Export it georeferenced.")
        if dataset.count > 2 or dataset.colorinterp[0].name == "palette":
            raise self.error("it is a picture, not a table of heights", "Export the heights alone.")
        self.crs = self._coordinate_system()

    def error(self, problem: str, remedy: str) -> InputError:
        return InputError(problem, remedy, self.name)

    def locate(self, points: Sequence[Point]) -> Table:
        """(x or y, point) in the file's coordinates. A point off the map is an error."""
        where = np.array([[p.x, p.y] for p in points], float).reshape(-1, 2).T
        if on_globe := [n for n, point in enumerate(points) if point.x is None]:
            if self.crs is None:
                remedy = "Put its .prj file beside it, or give `crs`, such as EPSG:27700."
                raise self.error("it names no coordinate system to find a latitude in", remedy)
            degrees = np.array([[points[n].longitude, points[n].latitude] for n in on_globe]).T
            try:
                where[:, on_globe] = transform(DEGREES, self.crs, *degrees)
            except CPLE_BaseError:  # too far away for this projection
                where[:, on_globe] = np.nan
        west, south, east, north = self.bounds
        if self.crs and self.crs.is_geographic:  # 250° east is 110° west
            where[0] += 360 * np.round(((west + east) / 2 - where[0]) / 360)
        cells = np.array(~self.dataset.transform @ tuple(where))
        size = np.array([[self.dataset.width], [self.dataset.height]])
        for number in np.flatnonzero(~((cells >= -1e-6) & (cells <= size + 1e-6)).all(0))[:1]:
            x, y = where[:, number]
            raise self.error(
                f"{label(points[number], number)} is outside the map, at x {x:.8g}, y {y:.8g}",
                f"The map covers x {west:.8g} to {east:.8g} and y {south:.8g} to {north:.8g}.",
            )
        return where

    @property
    def bounds(self) -> list[float]:
        """West, south, east and north, whichever way its rows run."""
        corners = np.array([[0, 1, 0, 1], [0, 0, 1, 1]]) * [
            [self.dataset.width],
            [self.dataset.height],
        ]
        where = np.array(self.dataset.transform @ tuple(corners))
        return [*where.min(1).tolist(), *where.max(1).tolist()]

    def heights_m(self, window: Window) -> Table:
        """With NaN in the gaps."""
        dataset, sea_level_m = self.dataset, self._reading.sea_level_m
        if (cells := window.width * window.height) > MAX_CELLS_READ:
            problem = f"too large: {cells:,} cells, and at most {MAX_CELLS_READ:,} are read"
            raise self.error(problem, "Crop it, or give points and `radius_m`.")
        if dataset.driver == "AAIGrid":
            self._check_text()
        values = dataset.read(1, window=window, out_dtype="float32", masked=True).filled(np.nan)
        values[stand_ins(values)] = np.nan
        unit_m = self._height_unit_m()
        values *= dataset.scales[0] * unit_m
        values += dataset.offsets[0] * unit_m
        if sea_level_m is None:
            holes = false_zeros(values)
            values[holes], self.zeros = np.nan, int(holes.sum())
        else:
            np.maximum(values, sea_level_m, out=values)
        self.gaps = int(np.isnan(values).sum()) - self.zeros
        if self.gaps + self.zeros == cells:
            raise self.error("it holds no heights here", "Check its no-data value.")
        self._check_range(float(np.nanmin(values)), float(np.nanmax(values)))
        if self.gaps:
            share = f"{self.gaps:,} of {cells:,} cells"
            self.notes.append(f"{share} have no height; they were filled in")
        if self.zeros:
            self.notes.append(
                f"{self.zeros:,} cells hold 0 far below the ground around, and were filled in; "
                "if they are sea, set sea_level_m to 0"
            )
        return np.asarray(values)

    def _check_text(self) -> None:
        """GDAL would read a word as 0, and shift every row after a missing or a spare value."""
        count, columns, rows = 0, self.dataset.width, self.dataset.height
        with Path(self.dataset.name).open(encoding="latin-1") as file:
            for number, line in enumerate(map(str.lower, file), start=1):
                if not count and line.lstrip().startswith(ASCII_HEADER):
                    continue
                if word := re.search(r"[^\d\s.,e+\x1a-]+", re.sub("nan|null", "", line)):
                    raise self.error(f"line {number} has {word[0][:20]!r}", "Write only numbers.")
                count += len(line.rstrip("\x1a").split())
        if count != columns * rows:
            problem = f"it has {count:,} values, and its header promises {columns} × {rows}"
            raise self.error(problem, "Put spaces between the values, and check ncols and nrows.")

    def _check_range(self, lowest: float, highest: float) -> None:
        if lowest < LOWEST_LAND_M or highest > HIGHEST_LAND_M:
            remedy = "Set `sea_level_m` if it has a sea bed, or `height_unit` if it is in feet."
            raise self.error(f"no land is from {lowest:.6g} m to {highest:.6g} m high", remedy)
        if lowest < RARELY_BELOW_M and self._reading.sea_level_m is None:
            self.notes.append(
                f"ground goes down to {lowest:.0f} m; if it is sea bed, set sea_level_m"
            )

    def _coordinate_system(self) -> CRS | None:
        crs = self.dataset.crs
        if self._reading.crs:
            try:
                crs = CRS.from_string(self._reading.crs)
            except (CRSError, ValueError):
                problem = f"'{self._reading.crs}' is not a coordinate system"
                raise InputError(problem, "Write it like EPSG:27700.", "crs") from None
        west, south, east, north = self.bounds
        fits_the_globe = max(-west, east) <= 361 and max(-south, north) <= 90.5
        if crs and crs.is_geographic and not fits_the_globe:
            raise self.error("it claims to be in degrees, and is not", "Give its true `crs`.")
        if crs and (crs.is_geographic or crs.is_projected):
            return crs
        if fits_the_globe and max(self.dataset.res) < 0.02:
            self.notes.append("it names no coordinate system; its numbers were taken as degrees")
            return CRS.from_string(DEGREES)
        self.notes.append("it names no coordinate system; taken as metres, with true north up")
        return None

    def _height_unit_m(self) -> float:
        wkt = self.crs.to_wkt() if self.crs else ""
        vertical = re.search(r'VERT_CS\[.*?UNIT\["([^"]*)"', wkt)
        unit = self._reading.height_unit or self.dataset.units[0] or (vertical and vertical[1])
        if unit and re.search(r"f(oo|ee)?t", unit.lower()):
            return FOOT_M
        in_feet = self.crs and self.crs.is_projected and self.crs.linear_units_factor[1] != 1
        if re.fullmatch(r"m|met(er|re)s?", unit.lower()) if unit else not in_feet:
            return 1.0
        problem = (
            f"its heights are in '{unit}'" if unit else "it is in feet, and its heights may be"
        )
        raise self.error(problem, "Set `height_unit` to m or ft.")


def label(point: Point, number: int) -> str:
    return f"the point '{point.name}'" if point.name else f"point {number + 1}"
