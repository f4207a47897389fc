"""`gyre verify` and `gyre preset`."""

from pathlib import Path
from typing import Annotated

import typer

from gyre.cli.shared import (
    DeviceOption,
    ForceOption,
    JsonOption,
    PlotOption,
    ProjectOption,
    emit,
    progress,
    table,
)
from gyre_kernels.core.errors import InputError

app = typer.Typer()


@app.command()
def verify(
    studies: Annotated[
        list[str] | None,
        typer.Argument(metavar="[STUDY]...", help="Names, or the tier `short`. [default: all]"),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Copy the records here.")] = None,
    plot: PlotOption = None,
    device: DeviceOption = "auto",
    force: ForceOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the solver against exact solutions and published values."""
    from gyre import verification
    from gyre_resources.core.files import write_atomic

    names = ",".join(studies or ["all"])
    found = verification.verify(
        names, device=device, force=force, project=project, progress=progress
    )
    if out:
        for record in (Path(study["record"]) for study in found.studies.values()):
            write_atomic(out / record.name, record.read_bytes())
    if plot:
        found.plot(plot)

    def mark(passed: bool) -> str:
        return "passed" if passed else "FAILED"

    parts = [table((name, mark(s["passed"]), s["title"]) for name, s in found.studies.items())]
    if shown := [check for check in found.checks if len(found.studies) == 1 or not check["passed"]]:
        rows = [(c["name"], f"{c['value']:.12g}", c["expected"], mark(c["passed"])) for c in shown]
        parts.append(table([("check", "value", "expected", ""), *rows]))
    status = "succeeded" if found.passed else "failed"
    emit({"status": status, **vars(found)}, "\n\n".join(parts), as_json)
    if not found.passed:
        raise typer.Exit(1)


@app.command()
def preset(
    name: Annotated[str | None, typer.Argument(help="Without one, they are listed.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: the project's cases/NAME.yaml]")
    ] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy a benchmark case, to solve or to start from."""
    from gyre_resources.core.code import SOURCE_ROOT
    from gyre_resources.core.documents import Document, display_path
    from gyre_resources.core.files import write_atomic
    from gyre_resources.core.project import STARTER, Project
    from gyre_resources.verification.catalogue import PRESETS, preset_path

    if name is None:
        listed = {key: Document.read(path).data["description"] for key, path in PRESETS.items()}
        emit({"presets": listed}, table(listed.items()), as_json)
        return
    source, root = preset_path(name), Project.locate(project).root
    folder = Path() if root == SOURCE_ROOT / STARTER else root / "cases"
    target = (out or folder / source.name).absolute()
    try:
        write_atomic(target, source.read_bytes(), overwrite=False)
    except FileExistsError:
        remedy = "Choose another name with --out."
        raise InputError("this file exists already", remedy, display_path(target)) from None
    emit({"case": str(target)}, f"Wrote {display_path(target)}", as_json)
