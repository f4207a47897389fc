"""The `gyre` command. Each subject brings its commands; this module turns errors into exits."""

import os
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from gyre.cli.runs import receipt_for
from gyre.cli.shared import ProjectOption, emit
from gyre_kernels.core.errors import GyreError, RunError
from gyre_resources.core.processes import collect_seldom

# Modules of this package, in the order of the help. Each has an `app`, and imports nothing heavier
# than Typer until one of its commands runs.
COMMAND_MODULES = (
    "runs",
    "engine",
    "flow",
    "terrain",
    "verify",
    "inspect",
    "stations",
    "forecast",
    "releases",
    "docs",
    "service",
)

app = typer.Typer(
    help="Flow solutions and station forecasts that trace to their evidence.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in COMMAND_MODULES:
    app.add_typer(import_module(f"gyre.cli.{module}").app)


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
    # Pydantic would read the metadata of every installed package to look for its plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    collect_seldom()
    arguments = sys.argv[1:]
    if receipt := receipt_for(arguments):
        if answer := receipt.answer():
            print(answer)
            return
        receipt.watch.start()
    sys.exit(execute(arguments, receipt))


def execute(arguments: list[str], receipt: object = None) -> int:
    """Run one command, and give its exit status."""
    try:
        app(arguments, prog_name="gyre", obj=receipt)
    except SystemExit as end:
        return int(end.code or 0)
    except GyreError as error:
        return _report(error, "--json" in arguments)
    except OSError as error:
        remedy = "Check the path, its permissions and the free space, then run again."
        failure = RunError(error.strerror or str(error), remedy, str(error.filename or ""))
        return _report(failure, "--json" in arguments)
    return 0


def _report(error: GyreError, as_json: bool) -> int:
    print(f"error: {error}", file=sys.stderr)
    if as_json:
        details = {"problem": error.problem, "remedy": error.remedy, "place": error.place}
        emit({"status": "failed", "error": {"type": type(error).__name__, **details}}, "", True)
    return error.exit_code
