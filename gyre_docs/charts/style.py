"""The look of every chart, light or dark. A chart is a function that returns a Figure:

@chart
def speeds(outcome: Outcome, folder: Path) -> Figure:
    figure, (axes,) = panels(1)
    axes.plot(..., color=palette().series[0])
    return figure

with themed("dark"):
    speeds(outcome, folder).savefig("speeds.svg")
"""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any, Literal, ParamSpec

import matplotlib
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gyre_kernels.core.errors import InputError
from gyre_resources.core.files import atomic_path

Theme = Literal["light", "dark"]
Arguments = ParamSpec("Arguments")

WIDTH_IN = 9.0


@dataclass(frozen=True)
class Palette:
    paper: str
    ink: str
    muted: str
    grid: str
    good: str
    bad: str
    series: tuple[str, ...]  # distinct to colour-blind eyes too
    sequential: str = "viridis"
    diverging: str = "RdBu_r"


PALETTES: dict[Theme, Palette] = {
    "light": Palette(
        *("#ffffff", "#1f2430", "#667085", "#e6e8ec", "#1a7f5a", "#c8372d"),
        series=("#0072b2", "#e07b00", "#009e73", "#cc79a7", "#56b4e9", "#8a6d3b", "#7a5cc6"),
    ),
    "dark": Palette(
        *("#171a21", "#e6e8ec", "#98a2b3", "#2c313c", "#4cc79a", "#f2776b"),
        series=("#56b4e9", "#f5a742", "#3ecfa0", "#e69ac5", "#8f9ff5", "#d9c97c", "#b9a0f5"),
    ),
}
_theme: ContextVar[Theme] = ContextVar("theme", default="light")


class Picture(Figure):
    """Shows itself in a notebook, though pyplot knows nothing of it."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


@contextmanager
def themed(theme: Theme) -> Iterator[None]:
    token = _theme.set(theme)
    try:
        yield
    finally:
        _theme.reset(token)


def palette() -> Palette:
    return PALETTES[_theme.get()]


def chart(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Draw in the present theme, and leave matplotlib's own settings as they were."""

    @wraps(draw)
    def styled(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        colours = palette()
        with matplotlib.rc_context(_settings(colours)):
            figure = draw(*args, **kwargs)
            # Ticks are made when the figure is saved, and by then the settings are gone.
            for axes in figure.axes:
                for each in (axes, *axes.child_axes):
                    each.tick_params(which="both", colors=colours.muted, labelsize=8)
                    each.tick_params(which="both", grid_color=colours.grid)
        return figure

    return styled


def new_figure(height_in: float, width_in: float = WIDTH_IN) -> Figure:
    return Picture(figsize=(width_in, height_in), layout="constrained")


def panels(
    count: int, columns: int = 3, height_in: float = 2.9, **options: Any
) -> tuple[Figure, list[Axes]]:
    """So many axes, in rows of about equal length. The options are those of `add_subplot`."""
    rows = max(1, -(-count // columns))
    figure = new_figure(0.3 + rows * height_in)
    across = -(-count // rows)
    return figure, [figure.add_subplot(rows, across, k + 1, **options) for k in range(count)]


def drawn(draw: Callable[[], Figure], theme: Theme, path: str | PathLike[str] | None) -> Figure:
    """A chart for a user, and in a file too if a path is given."""
    with themed(theme):
        figure = draw()
    if path:
        save(figure, Path(path))
    return figure


def save(figure: Figure, path: Path) -> None:
    """In the format that the file's name ends with."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("png", "svg", "pdf"):
        raise InputError("cannot tell the format", "End it with .png, .svg or .pdf.", str(path))
    with atomic_path(path) as draft:
        figure.savefig(draft, format=kind, dpi=150)


def plain(text: str) -> str:
    """Users' text, which matplotlib must not read as mathematics."""
    return text.replace("$", r"\$")


def _settings(colours: Palette) -> Any:
    return {
        "font.size": 9,
        "text.color": colours.ink,
        "figure.facecolor": colours.paper,
        "figure.titlesize": 11,
        "figure.titleweight": "bold",
        "axes.facecolor": colours.paper,
        "axes.edgecolor": colours.muted,
        "axes.labelcolor": colours.muted,
        "axes.linewidth": 0.6,
        "axes.titlesize": 10,
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "axes.prop_cycle": cycler(color=colours.series),
        "grid.color": colours.grid,
        "grid.linewidth": 0.6,
        "xtick.color": colours.muted,
        "ytick.color": colours.muted,
        "lines.linewidth": 1.6,
        "lines.markersize": 4,
        "legend.frameon": False,
        "legend.fontsize": 8,
        "image.cmap": colours.sequential,
    }
