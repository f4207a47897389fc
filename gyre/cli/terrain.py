"""`gyre terrain`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gyre.cli.shared import (
    DeviceOption,
    ForceOption,
    JsonOption,
    ProjectOption,
    emit,
    progress,
    table,
)

if TYPE_CHECKING:
    from gyre.wind import TerrainResult

app = typer.Typer()


@app.command()
def terrain(
    dem: Annotated[Path, typer.Argument(metavar="DEM", help="A GeoTIFF or an ESRI ASCII grid.")],
    direction: Annotated[
        list[str] | None,
        typer.Option(
            metavar="DEG", help="Where the wind is from; true north is 0. [default: all 36]"
        ),
    ] = None,
    height: Annotated[float, typer.Option(metavar="M", help="Above the ground.")] = 10,
    roughness: Annotated[float, typer.Option(metavar="M", help="The roughness length.")] = 0.03,
    points: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Columns x,y in the DEM's system, or lat,lon."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Copy the maps here.")] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the map and the polar plots.")
    ] = None,
    resolution_m: Annotated[
        float | None, typer.Option(metavar="M", help="The solver's cell size. [default: the DEM's]")
    ] = None,
    radius_m: Annotated[
        float | None, typer.Option(metavar="M", help="Use only ground this near the points.")
    ] = None,
    crs: Annotated[str | None, typer.Option(help="If the DEM names none: EPSG:27700.")] = None,
    height_unit: Annotated[str | None, typer.Option(help="Of the DEM's heights: m or ft.")] = None,
    sea_level_m: Annotated[
        float | None, typer.Option(metavar="M", help="Ground at or below this is water.")
    ] = None,
    device: DeviceOption = "auto",
    force: ForceOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Model how the ground speeds up and turns the wind."""
    from gyre import wind

    result = wind.terrain(
        dem,
        direction=direction,
        height=height,
        roughness=roughness,
        points=points,
        resolution_m=resolution_m,
        radius_m=radius_m,
        crs=crs,
        height_unit=height_unit,
        sea_level_m=sea_level_m,
        device=device,
        force=force,
        project=project,
        progress=progress,
    )
    for warning in result.warnings:
        progress(f"warning: {warning}")
    maps = result.save_maps(out) if out else result.maps
    if plot:
        result.plot(plot)
    emit(result.to_json() | {"maps": maps}, _describe(result, maps), as_json)


def _describe(result: "TerrainResult", maps: dict[str, str]) -> str:
    from gyre_resources.core.documents import display_path
    from gyre_resources.terrain.inspection import outline

    rows = [
        [
            row["name"] or "",
            *(f"{row[axis]:.8g}" for axis in "xy"),
            f"{row['direction_deg']:g}°",
            f"{row['speed_ratio']:.3f}",
            f"{row['turning_deg']:+.1f}°",
        ]
        for row in result.points
    ]
    header = ["point", "x", "y", "from", "speed ratio", "turning"]
    hit = result.provenance["cache_hit"]
    cost = "taken from the store" if hit else f"solved in {result.timings['solve_s']:.3g} s"
    lines = [table([header, *rows]), ""] if rows else []
    lines += [f"{outline(result.elevation)}: {cost}."]
    return "\n".join([*lines, *(f"Map: {display_path(Path(path))}" for path in maps.values())])
