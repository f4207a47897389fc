"""Wind over terrain from Python. Each call runs in this process, and shares the project's cache."""

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gyre_kernels.core.errors import InputError
from gyre_resources.core.documents import Document
from gyre_resources.core.files import atomic_path
from gyre_resources.core.project import Project
from gyre_resources.core.steps import Json, Result
from gyre_resources.engine.executor import run_steps, silent
from gyre_resources.engine.isolation import Progress
from gyre_resources.terrain.options import TERRAIN, TerrainOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike, NDArray

    from gyre_docs.charts.style import Theme

Location = str | os.PathLike[str]


class TerrainResult:
    """The attributes are the names in the command's JSON."""

    points: list[Json]  # a row for each point and direction
    directions_deg: list[float]
    height_m: float
    roughness_m: float
    elevation: Json
    warnings: list[str]
    maps: dict[str, str]  # GeoTIFFs in the store, with a band for each direction
    unknowns: int
    iterations: int
    timings: dict[str, float]
    provenance: Json

    def __init__(self, stored: Result) -> None:
        self._stored = stored
        vars(self).update(self.to_json())

    def __repr__(self) -> str:
        return f"TerrainResult({len(self.directions_deg)} directions, warnings={self.warnings})"

    def to_json(self) -> Json:
        return TERRAIN.present(self._stored)

    def plot(self, path: Location | None = None, theme: "Theme" = "light") -> "Figure":
        """The map, and for a sweep the points' polar plots. With a path it is saved too."""
        from gyre_docs.charts import terrain
        from gyre_docs.charts.style import save, themed

        with themed(theme):
            figure = terrain.sweep(self._stored.outcome, self._stored.folder)
        if path:
            save(figure, Path(path))
        return figure

    def sample(self, points: "ArrayLike") -> "dict[str, NDArray[Any]]":
        """Each map at points (x, y) in the model's coordinates, as (direction, point).

        A point off the map gives NaN.
        """
        import numpy as np

        from gyre_resources.terrain.maps import sample_map

        places = np.atleast_2d(np.asarray(points, dtype=float))
        if places.shape[1:] != (2,):
            raise InputError(f"the points have shape {places.shape}", "Give a list of (x, y).")
        crs = self.elevation["crs"]
        return {name: sample_map(Path(path), crs, places.T) for name, path in self.maps.items()}

    def save_maps(self, folder: Location) -> dict[str, str]:
        """Copy the maps out of the store."""
        copies = {
            name: Path(folder).absolute() / Path(path).name for name, path in self.maps.items()
        }
        for name, copy in copies.items():
            with atomic_path(copy) as draft:
                shutil.copyfile(self.maps[name], draft)
        return {name: str(copy) for name, copy in copies.items()}


def terrain(
    dem: Location,
    *,
    force: bool = False,
    project: Location | None = None,
    progress: Progress = silent,
    **options: Any,
) -> TerrainResult:
    """The wind over an elevation model: a GeoTIFF or an ESRI ASCII grid.

    direction:     where the wind is from, in degrees from true north; or several; else all 36
    height:        metres above the ground; 10
    roughness:     the roughness length in metres; 0.03
    points:        a CSV file, pairs (x, y), or dicts with name, latitude, longitude and height_m
    resolution_m:  the solver's cell size
    radius_m:      use only the ground this near the points
    crs, height_unit, sea_level_m:  what the file does not say
    device, force, project, progress:  as for `solve`
    """
    given = {key: _plain(value) for key, value in options.items() if value is not None}
    checked = Document.read({"dem": os.fspath(dem), **given}).parse(TerrainOptions)
    name = f"terrain of {checked.dem.stem}"
    step = TERRAIN.step(name, "terrain", lambda *_: TERRAIN.bind(checked, Path.cwd()))
    results = run_steps([step], Project.locate(project), force=force, progress=progress)
    return TerrainResult(results[name])


def _plain(value: Any) -> Any:
    if isinstance(value, range):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else value
