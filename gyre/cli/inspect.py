"""`gyre inspect`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gyre.cli.shared import JsonOption, emit, table
from gyre_kernels.core.errors import InputError

app = typer.Typer()

CASES = (".yaml", ".yml")
MESHES = (".msh", ".geo")
OTHER_MESHES = (".vtk", ".vtu", ".xdmf", ".vol", ".mesh", ".med", ".cgns", ".stl", ".inp", ".su2")
ELEVATIONS = (".tif", ".tiff", ".asc")


@app.command()
def inspect(
    file: Annotated[Path, typer.Argument(help="A mesh, a case, a DEM or a station's export.")],
    timezone: Annotated[
        str | None, typer.Option(metavar="Z", help="Of an export whose times name none.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="For an export, such as units.wind=mph."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show how Gyre reads a file."""
    path = file.expanduser()
    if not path.exists():
        raise InputError("there is no such file", "Check the path.", str(file))
    if path.suffix.lower() in (*CASES, *MESHES, *OTHER_MESHES):
        answer, text = _inspect_mesh(path)
    elif path.suffix.lower() in ELEVATIONS:
        from gyre_resources.terrain.inspection import describe_elevation

        answer, text = describe_elevation(path)
    else:
        from gyre.cli.stations import inspect_station

        answer, text = inspect_station(path, timezone, settings or [])
    emit(answer, text, as_json)


def _inspect_mesh(path: Path) -> tuple[dict[str, Any], str]:
    from gyre_resources.fem.inspection import describe_mesh
    from gyre_resources.fem.mesh_files import read_mesh
    from gyre_resources.fem.places import located
    from gyre_resources.flow.cases import build_draft
    from gyre_resources.flow.requests import CaseSource

    with located(str(path)):
        if path.suffix.lower() in CASES:
            mesh = describe_mesh(*build_draft(CaseSource.read(path)))
        else:
            mesh = describe_mesh(read_mesh(path), {})

    def row(name: str, part: dict[str, Any]) -> list[object]:
        spans = (f"{part[axis][0]:.6g} to {part[axis][1]:.6g}" for axis in "xy")
        return [name, part.get("number") or "", part["sides"], f"{part['length']:.8g}", *spans]

    parts = mesh["boundaries"] | ({"(unnamed)": mesh["unnamed"]} if mesh["unnamed"] else {})
    header = ["boundary", "number", "sides", "length", "x", "y"]
    lines = [
        f"{mesh['quads']:,} quads and {mesh['triangles']:,} triangles, of area {mesh['area']:.10g}",
        table([header, *(row(*item) for item in parts.items())]),
    ]
    if mesh["unnamed"]:
        lines.append(
            'Name those in the case, as in mesh.boundaries: {inlet: "x == 0", walls: rest}.'
        )
    return mesh, "\n\n".join(lines)
