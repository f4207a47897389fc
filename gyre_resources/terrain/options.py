"""What is asked of the terrain solver, and the step that answers. Light enough to plan with."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from gyre_kernels.core.errors import InputError
from gyre_resources.core.documents import Model, display_path
from gyre_resources.core.steps import Binding, DeviceChoice, Json, Result, StageType

SUBJECTS = ("terrain",)
SWEEP_DEG = tuple(range(0, 360, 10))
MAPS = ("speed_ratio", "turning_deg", "ground_m")
MAX_POINTS = 100_000
LOWEST_HEIGHT = 2  # in roughness lengths: the log law means nothing among the roughness itself

Height = Annotated[float, Field(gt=0, le=1000)]
Roughness = Annotated[float, Field(ge=1e-5, le=10)]
Direction = Annotated[float, Field(ge=0, le=360)]


def _listed(value: Any) -> Any:
    """One direction, a list of them, or several between commas."""
    values = value if isinstance(value, list | tuple) else [value]
    return [
        each for item in values for each in (item.split(",") if isinstance(item, str) else [item])
    ]


class Point(Model):
    """A place, in the elevation model's coordinates or else by latitude and longitude."""

    name: str | None = None
    x: float | None = None
    y: float | None = None
    latitude: float | None = Field(default=None, ge=-90, le=90)
    longitude: float | None = Field(default=None, ge=-180, le=360)
    height_m: Height | None = None  # above the ground, if it is not that of the maps

    @model_validator(mode="before")
    @classmethod
    def _from_a_pair(cls, data: Any) -> Any:
        is_pair = isinstance(data, list | tuple) and len(data) == 2
        return {"x": data[0], "y": data[1]} if is_pair else data

    @model_validator(mode="after")
    def _one_position(self) -> Self:
        given = {
            key for key in ("x", "y", "latitude", "longitude") if getattr(self, key) is not None
        }
        if given not in ({"x", "y"}, {"latitude", "longitude"}):
            raise ValueError(
                "the point has no clear position\nGive x and y, or latitude and longitude."
            )
        return self


class Reading(Model):
    """How an elevation model is read."""

    resolution_m: float | None = Field(default=None, gt=0, description="The solver's cell size.")
    radius_m: float | None = Field(
        default=None, gt=0, description="Use only ground this near the points."
    )
    crs: str | None = Field(
        default=None, description="The coordinate system, if the file names none."
    )
    height_unit: Literal["m", "ft"] | None = Field(
        default=None, description="Of the file's heights."
    )
    sea_level_m: float | None = Field(default=None, description="Ground at or below this is water.")


class TerrainOptions(Reading):
    dem: Path = Field(exclude=True, description="A GeoTIFF or an ESRI ASCII grid.")
    direction: Annotated[tuple[Direction, ...], BeforeValidator(_listed)] = Field(
        default=SWEEP_DEG,
        min_length=1,
        max_length=360,
        description="Where the wind is from; true north is 0.",
    )
    height: Height = Field(default=10, description="Metres above the ground.")
    roughness: Roughness = Field(default=0.03, description="The roughness length in metres.")
    points: Path | Annotated[tuple[Point, ...], Field(max_length=MAX_POINTS)] = Field(
        default=(), description="A CSV file with the columns x and y, or a list."
    )
    device: DeviceChoice = Field(default="auto", exclude=True)

    @model_validator(mode="after")
    def _above_the_roughness(self) -> Self:
        points = () if isinstance(self.points, Path) else self.points
        require_clearance(
            min([self.height, *(p.height_m or self.height for p in points)]), self.roughness
        )
        return self


def require_clearance(height_m: float, roughness_m: float) -> None:
    if height_m < LOWEST_HEIGHT * roughness_m:
        raise ValueError(
            f"a height of {height_m:g} m lies within a roughness of {roughness_m:g} m\n"
            "The roughness length is about 0.03 m for grass and 1 m for forest."
        )


def elevation_files(path: Path) -> dict[str, Path]:
    """The model, and the files beside it that say where it lies or which cells count."""
    if not path.is_file():
        raise InputError("there is no such elevation model", "Check the path.", display_path(path))
    stem, name = path.stem.lower(), path.name.lower()
    sidecars = {
        stem + end: end for end in (".prj", ".tfw", ".tifw", ".tiffw", ".wld", ".tab", ".aux")
    }
    sidecars |= {name + end: end for end in (".aux.xml", ".msk")}
    beside = (other for other in sorted(path.parent.iterdir()) if other.name.lower() in sidecars)
    return {"dem": path} | {f"dem{sidecars[other.name.lower()]}": other for other in beside}


def bind_terrain(options: TerrainOptions, folder: Path) -> Binding:
    files = elevation_files((folder / options.dem.expanduser()).absolute())
    if isinstance(options.points, Path):
        files["points"] = (folder / options.points.expanduser()).absolute()
        if not files["points"].is_file():
            place = display_path(files["points"])
            raise InputError("there is no such file of points", "Check the path.", place)
        options = options.model_copy(update={"points": ()})
    return Binding(options, files, device=options.device)


def present_terrain(result: Result) -> Json:
    paths = {name: result.folder / f"{name}.tif" for name in MAPS}
    maps = {name: str(path) for name, path in paths.items() if path.exists()}
    provenance = {**result.provenance, "key": result.key, "cache_hit": result.cache_hit}
    return result.outcome.outputs | {
        "maps": maps,
        **result.outcome.stamps,
        "provenance": provenance,
    }


OUTPUTS = (
    *("points", "directions_deg", "height_m", "roughness_m", "elevation", "warnings"),
    *("unknowns", "maps", "iterations", "timings", "provenance"),
)
TERRAIN = StageType(
    TerrainOptions,
    bind_terrain,
    "Solves the wind over an elevation model.",
    "gyre_resources.terrain.sweep:sweep",
    SUBJECTS,
    plot="gyre_docs.charts.terrain:sweep",
    isolated=True,
    wants_gpu=True,
    present=present_terrain,
    outline=lambda *_: dict.fromkeys(OUTPUTS),
)
STAGES = {"terrain": TERRAIN}
