"""The `gyre` command. Each subject brings its commands; this module turns errors into exits."""

import os
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from gyre.cli.shared import ProjectOption, emit
from gyre_kernels.core.errors import GyreError, RunError

app = typer.Typer(
    help="Flow solutions and station forecasts that trace to their evidence.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("gyre-dagster"))
        raise typer.Exit


@app.callback()
def _options(
    project: ProjectOption = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print Gyre's version.")
    ] = False,
) -> None:
    if project:
        os.environ["GYRE_PROJECT"] = str(Path(project).absolute())


def main() -> None:
    # Being told to stop unwinds as Ctrl-C does, so that subprocesses end too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="gyre")
    except GyreError as error:
        _fail(error)
    except OSError as error:
        remedy = "Check the path, its permissions and the free space, then run again."
        _fail(RunError(error.strerror or str(error), remedy, str(error.filename or "")))


def _fail(error: GyreError) -> None:
    print(f"error: {error}", file=sys.stderr)
    if "--json" in sys.argv:
        details = {"problem": error.problem, "remedy": error.remedy, "place": error.place}
        emit({"status": "failed", "error": {"type": type(error).__name__, **details}}, "", True)
    sys.exit(error.exit_code)
