"""Commands for a project as a whole."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from gyre.cli.shared import JsonOption, ProjectOption, emit, progress, table

app = typer.Typer()


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(help="Where the project goes.")] = Path(),
    as_json: JsonOption = False,
) -> None:
    """Write the starter project: a case, a study and a demo site."""
    from gyre_assets.engine.starter import write_starter

    files = write_starter(folder)
    text = (
        f"Wrote {len(files)} files. Next:\n  cd {shlex.quote(str(folder))}\n  gyre run\n  gyre ui"
    )
    emit({"project": str(folder.resolve()), "files": files}, text, as_json)


@app.command()
def ui(
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port, on loopback.")] = 3000,
    project: ProjectOption = None,
) -> None:
    """Open Dagster's UI and daemon on this project."""
    from gyre_assets.engine.launch import create_storage
    from gyre_resources.core.project import Project
    from gyre_resources.engine.home import DagsterHome, daemon_setting
    from gyre_resources.engine.store import Store

    found = Project.locate(project)
    Store(found.var).create()
    home = DagsterHome.of(found)
    home.prepare(create_storage)
    variables, workspace = daemon_setting(found, home)
    os.environ.update(variables)
    progress(f"Dagster's UI will be at http://127.0.0.1:{port}. Ctrl-C stops it.")
    options = ["--workspace", str(workspace), "--host", "127.0.0.1", "--port", str(port)]
    os.execv(sys.executable, [sys.executable, "-m", "dagster", "dev", *options])


@app.command()
def status(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Say what is stale and why, and how each site is doing."""
    from gyre.cli.runs import describe_plan
    from gyre_assets.engine.graph import Graph
    from gyre_assets.engine.planner import plan
    from gyre_assets.releases.status import site_status
    from gyre_resources.core.project import Project
    from gyre_resources.engine.executor import Executor

    found = Project.locate(project)
    graph, executor = Graph.of_project(found), Executor(found)
    answer, text = describe_plan(plan(graph, executor), graph)
    sound = [path for path in found.files("sites") if f"sites/{path.stem}" not in graph.broken]
    sites = {path.stem: site_status(path, found, executor.clock) for path in sound}
    for name, facts in sites.items():
        text += f"\n\nSite {name}\n" + table(("", key, value) for key, value in facts.items())
    emit(answer | {"sites": sites}, text, as_json)


@app.command()
def gc(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Free the stored results that no record, release or served forecast needs."""
    from gyre_assets.engine.cleaning import collect_garbage
    from gyre_resources.core.project import Project

    sizes = collect_garbage(Project.locate(project), dry_run=dry_run, progress=progress)
    freed = sum(sizes.values())
    text = f"{'Would free' if dry_run else 'Freed'} {freed / 1e6:.2f} MB in {len(sizes)} items."
    listing = "".join(f"{path}\n" for path in sizes) if dry_run else ""
    emit(
        {"dry_run": dry_run, "freed_bytes": freed, "paths": list(map(str, sizes))},
        listing + text,
        as_json,
    )


@app.command()
def schema(kind: Annotated[str, typer.Argument(help="case, pipeline or site.")]) -> None:
    """Print the JSON Schema of a kind of file, for an editor's completion."""
    from gyre_assets.engine.schemas import json_schema

    emit(json_schema(kind), "", as_json=True)
