"""`gyre docs build`."""

from pathlib import Path
from typing import Annotated

import typer

from gyre.cli.shared import JsonOption, ProjectOption, emit, progress

app = typer.Typer()
docs_app = typer.Typer(help="The evidence site.", no_args_is_help=True)
app.add_typer(docs_app, name="docs")


@docs_app.command()
def build(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="An empty or new folder. [default: var/site]")
    ] = None,
    title: Annotated[str, typer.Option(help="At the top of every page.")] = "Gyre",
    force: Annotated[bool, typer.Option("--force", help="Build it even if it is fresh.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Build the manual and the project's records into a static site. It runs no other step."""
    from gyre_assets.docs.stages import DocsOptions
    from gyre_assets.docs.steps import showing, site_step
    from gyre_assets.engine.graph import Graph
    from gyre_resources.core.documents import Document
    from gyre_resources.core.project import Project
    from gyre_resources.engine.executor import run_steps

    found = Project.locate(project)
    graph = Graph.of_project(found)
    options = Document.read({"title": title, "out": out and str(out)}).parse(DocsOptions)
    step = showing(site_step(options), found, graph.before_docs().values(), graph.broken)
    result = run_steps([step], found, force=force, progress=progress)[step.name]
    outputs = result.outcome.outputs
    index = Path(outputs["path"], "index.html")
    status = "cached" if result.cache_hit else "succeeded"
    answer = {"status": status, **outputs, "provenance": result.provenance}
    emit(answer, f"{outputs['pages']} pages. Open {index.as_uri()}", as_json)
