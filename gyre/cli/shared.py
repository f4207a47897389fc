"""What all commands share: their common options, and the rule that stdout holds only the answer."""

import json
import math
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

ProjectOption = Annotated[
    Path | None,
    typer.Option("--project", help="The project's folder. [default: $GYRE_PROJECT, or here]"),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object, and only that.")]
SiteArgument = Annotated[str, typer.Argument(metavar="SITE", help="A name under sites/.")]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Set a parameter.")
]
DeviceOption = Annotated[str, typer.Option(help="Where solves run: auto, cpu or gpu.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Run even what is cached.")]
PlotOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw it, as PNG, SVG or PDF.")
]


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def emit(answer: dict[str, Any], text: str, as_json: bool) -> None:
    """Print a command's answer, for a program or for a person."""
    print(render(answer, text, as_json))


def render(answer: dict[str, Any], text: str, as_json: bool) -> str:
    return json.dumps(_finite(answer), indent=2) if as_json else text


def table(rows: Iterable[Sequence[object]]) -> str:
    """Rows of equal length, in aligned columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
