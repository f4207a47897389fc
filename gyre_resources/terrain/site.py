"""A site's `terrain:` section, and its steps from the elevation model to the sweep."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from gyre_resources.core.code import code_version
from gyre_resources.core.documents import Model
from gyre_resources.core.files import digest_file, digest_json
from gyre_resources.core.steps import Binding, Check, Clock, Result, Step
from gyre_resources.terrain.options import (
    SUBJECTS,
    TERRAIN,
    Height,
    Point,
    Reading,
    Roughness,
    TerrainOptions,
    elevation_files,
    require_clearance,
)

STATION = "station"
PROVIDERS_HEIGHT_M = 10.0
MAX_NAMED_POINTS = 50


class TerrainSection(Reading):
    elevation: str
    roughness_m: Roughness = 0.03
    sensor_height_m: Height = 10
    radius_m: float | None = Field(5000, gt=0)
    points: dict[str, Point] = Field(default_factory=dict, max_length=MAX_NAMED_POINTS)

    @model_validator(mode="after")
    def _can_be_swept(self) -> Self:
        if STATION in self.points:
            raise ValueError(f"'{STATION}' is the site's own point\nChoose another name.")
        heights = [point.height_m for point in self.points.values() if point.height_m]
        require_clearance(min(PROVIDERS_HEIGHT_M, self.sensor_height_m, *heights), self.roughness_m)
        return self


class NoInputs(Model):
    """The verification depends on the code alone, so that all sites share it."""


@dataclass(frozen=True)
class SiteTerrain:
    section: TerrainSection
    site_file: Path
    latitude: float
    longitude: float

    @property
    def dem(self) -> Path:
        return self.site_file.parent / Path(self.section.elevation).expanduser()

    def digest(self) -> str:
        """With the site's own settings, this determines the sweep and whether it is admitted."""
        files = {role: _digest(path) for role, path in elevation_files(self.dem).items()}
        return digest_json([files, code_version(SUBJECTS)])[:16]

    def options(self) -> TerrainOptions:
        section = self.section
        station = Point(
            name=STATION,
            latitude=self.latitude,
            longitude=self.longitude,
            height_m=section.sensor_height_m,
        )
        others = [point.model_copy(update={"name": name}) for name, point in section.points.items()]
        return TerrainOptions(
            **section.model_dump(include=set(Reading.model_fields)),
            dem=self.dem,
            height=PROVIDERS_HEIGHT_M,
            roughness=section.roughness_m,
            points=(station, *others),
        )

    def steps(self) -> list[Step]:
        """The sweep comes last. It runs on the CPU, so that no release depends on a device."""

        def bind(upstream: Mapping[str, Result], clock: Clock) -> Binding:
            return Binding(self.options(), elevation_files(self.dem))

        def step(part: str, description: str, function: str, plot: str) -> Step:
            return Step(
                name=f"sites/{self.site_file.stem}/{part}",
                kind=part,
                description=description,
                function=f"gyre_resources.terrain.sweep:{function}",
                subjects=SUBJECTS,
                bind=bind,
                plot=f"gyre_docs.charts.terrain:{plot}",
            )

        elevation = step("elevation", "The ground around the station.", "survey", "elevation")
        verification = replace(
            step("terrain_verify", "Tests the terrain solver.", "verify", "verification"),
            bind=lambda upstream, clock: Binding(NoInputs()),
            checks=(Check("verified", "It matches an exact flow and linear theory.", False),),
        )
        sweep = replace(
            step("terrain", "The wind over the ground, by direction.", "admitted_sweep", "sweep"),
            upstream={"elevation": elevation.name, "verification": verification.name},
            checks=(Check("admitted", "Forecast methods may use the sweep.", False),),
            present=TERRAIN.present,
        )
        return [elevation, verification, sweep]


def _digest(path: Path) -> str:
    """An elevation model can be large, and a site's context is asked for often."""
    status = path.stat()
    return _digest_as_of(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=64)
def _digest_as_of(path: Path, *status: int) -> str:
    return digest_file(path)
