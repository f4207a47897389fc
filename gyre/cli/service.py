"""`gyre serve` and `gyre deploy`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gyre.cli.shared import JsonOption, ProjectOption, emit, progress, table
from gyre_kernels.core.errors import InputError

if TYPE_CHECKING:
    from gyre_resources.service.deployments import Deployment

LOOPBACK, PORT, DEFAULT = "127.0.0.1", 8600, "default"

app = typer.Typer()
deploy_app = typer.Typer(help="Services that keep themselves going.", no_args_is_help=True)
app.add_typer(deploy_app, name="deploy")

Host = Annotated[str, typer.Option(help="Any but loopback needs GYRE_TOKEN.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")]
Name = Annotated[str, typer.Option(help="The deployment's name.")]


@app.command()
def serve(
    host: Host = LOOPBACK,
    port: Port = PORT,
    daemon: Annotated[
        bool, typer.Option("--daemon", help="Also poll, maintain and issue on schedule.")
    ] = False,
    refresh_site: Annotated[
        bool, typer.Option("--refresh-site", help="Rebuild the site as its records change.")
    ] = False,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Jobs at once.")] = 2,
    queue: Annotated[int, typer.Option(min=1, help="Jobs that may wait.")] = 100,
    job_time: Annotated[int, typer.Option(min=1, help="Seconds that a job may run.")] = 3600,
    project: ProjectOption = None,
) -> None:
    """Serve the API, the MCP tools and the site."""
    from gyre.service import server
    from gyre_resources.core.project import Project
    from gyre_resources.service.settings import Limits

    found, limits = Project.locate(project), Limits(workers, queue, job_time)
    server.serve(found, host, port, limits, daemon=daemon, refresh_site=refresh_site)


@deploy_app.command()
def up(
    name: Name = DEFAULT,
    host: Host = LOOPBACK,
    port: Port = PORT,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Build the site, start the service in the background, and smoke-test it."""
    from gyre.service.deploying import bring_up

    answer = bring_up(_deployment(project, name), host, port, progress)
    emit(answer, _describe(answer), as_json)


@deploy_app.command()
def down(name: Name = DEFAULT, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Stop a deployment. Its data stays, and its unfinished jobs resume at the next start."""
    with (deployment := _existing(project, name)).changing():
        was_running = deployment.stop()
    text = f"Stopped {name}." if was_running else f"{name} was not running."
    emit({"name": name, "status": "stopped", "was_running": was_running}, text, as_json)


@deploy_app.command()
def status(
    name: Annotated[str | None, typer.Option(help="Exit 1 unless it runs. [default: all]")] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say which deployments run, where, and how their smoke tests went."""
    from gyre.service.deploying import standing
    from gyre_resources.core.project import Project
    from gyre_resources.service.deployments import Deployment

    if name:
        answer = standing(_existing(project, name))
        emit(answer, _describe(answer), as_json)
        raise typer.Exit(answer["status"] != "running")
    found = {each.name: standing(each) for each in Deployment.all_of(Project.locate(project))}
    text = "\n\n".join(map(_describe, found.values())) or "There are no deployments."
    emit({"deployments": found}, text, as_json)


@deploy_app.command()
def smoke(name: Name = DEFAULT, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Run the smoke test again, on a deployment that is running or starting."""
    from gyre.service.deploying import prove

    answer = prove(_existing(project, name), progress, patience_s=30)
    emit(answer, _describe(answer), as_json)


@deploy_app.command()
def systemd(
    name: Name = DEFAULT,
    host: Host = LOOPBACK,
    port: Port = PORT,
    install: Annotated[
        bool, typer.Option("--install", help="Write it among your user units.")
    ] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a user unit that rebuilds the site at each start and restarts on failure."""
    from gyre_resources.core.files import write_atomic
    from gyre_resources.service.systemd import unit_path, unit_text

    deployment = _deployment(project, name)
    unit, path = unit_text(deployment, host, port), unit_path(deployment)
    deployment.create()  # systemd opens the log before anything runs
    text = unit.rstrip()
    if install:
        if path.exists() and str(deployment.folder).replace("%", "%%") not in path.read_text():
            raise InputError("another project has this unit", "Choose another --name.", str(path))
        write_atomic(path, unit)
        text = f"Wrote {path}. Next:\n  systemctl --user daemon-reload\n"
        text += f"  systemctl --user enable --now {path.name}"
    emit({"name": name, "unit": unit, "path": str(path), "installed": install}, text, as_json)


def _deployment(project: Path | None, name: str) -> "Deployment":
    from gyre_resources.core.project import Project
    from gyre_resources.service.deployments import Deployment

    return Deployment(Project.locate(project), name)


def _existing(project: Path | None, name: str) -> "Deployment":
    from gyre_resources.core.names import suggest

    if not (deployment := _deployment(project, name)).folder.is_dir():
        known = [each.name for each in deployment.all_of(deployment.project)]
        raise InputError(f"there is no deployment '{name}'", suggest(name, known), "--name")
    return deployment


def _describe(answer: dict[str, Any]) -> str:
    test = answer.get("smoke_test")
    facts = {
        **(answer.get("addresses", {}) if answer["status"] != "stopped" else {}),
        "smoke test": ("passed" if test["passed"] else "failed") if test else "not run",
        **{key: answer[key] for key in ("revision", "var", "log") if key in answer},
    }
    return f"{answer['name']}: {answer['status']}\n" + table(("", *fact) for fact in facts.items())
