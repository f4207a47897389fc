"""The charts of verification studies, from their records."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter

from gyre_docs.charts.style import chart, palette, panels
from gyre_resources.core.steps import Json, Outcome

_MARKS = {"both": "o-", "line": "-", "points": "o"}


@chart
def verification_chart(outcome: Outcome, folder: Path) -> Figure:
    charts, checks = outcome.outputs["charts"], outcome.outputs["checks"]
    figure, all_axes = panels(len(charts))
    for data, axes in zip(charts, all_axes, strict=True):
        _draw(data, axes)
    passed = sum(check["passed"] for check in checks)
    colour = palette().good if outcome.outputs["passed"] else palette().bad
    figure.suptitle(f"{passed} of {len(checks)} checks passed", color=colour)
    return figure


def _draw(data: Json, axes: Axes) -> None:
    for series in data["series"]:
        axes.plot(series["x"], series["y"], _MARKS[series["style"]], label=series["label"])
    axes.set(title=data["title"], xlabel=data["x_label"], ylabel=data["y_label"])
    axes.set(**{f"{axis}scale": "log" for axis in data["logarithmic"]})
    places = sorted({x for series in data["series"] for x in series["x"]})
    if len(places) <= 6:
        axes.set_xticks(places, [f"{x:.3g}" for x in places])
        axes.xaxis.set_minor_formatter(NullFormatter())
    elif "x" not in data["logarithmic"]:
        axes.xaxis.set_major_locator(MaxNLocator(5))
    if len(data["series"]) > 3 and "y" not in data["logarithmic"]:
        low, high = axes.get_ylim()
        axes.set_ylim(2 * low - high, high)  # room for the legend
    axes.legend()
