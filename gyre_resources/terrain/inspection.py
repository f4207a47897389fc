"""How Gyre reads an elevation model, for `gyre inspect`."""

from pathlib import Path

from gyre_resources.core.steps import Json
from gyre_resources.terrain.options import Reading, elevation_files


def describe_elevation(path: Path) -> tuple[Json, str]:
    from gyre_resources.terrain.elevation import read_elevation

    elevation = read_elevation(elevation_files(path.absolute())["dem"], Reading())
    facts = elevation.summary
    west, south, east, north = facts["bounds"]
    lines = [
        f"elevation model in {facts['crs'] or 'no coordinate system'}",
        f"x {west:.8g} to {east:.8g}, y {south:.8g} to {north:.8g}",
        outline(facts),
        f"true north is {facts['true_north_deg']:+.1f}° from the top of the solver's grid",
        *(f"warning: {warning}" for warning in elevation.warnings),
    ]
    return {"kind": "elevation", **facts, "warnings": elevation.warnings}, "\n".join(lines)


def outline(facts: Json) -> str:
    return (
        f"{facts['columns']} × {facts['rows']} cells of {facts['cell_m']:.3g} m, "
        f"{facts['lowest_m']:.0f} m to {facts['highest_m']:.0f} m high, "
        f"slopes up to {facts['steepest_slope']:.2f}"
    )
