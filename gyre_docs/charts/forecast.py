"""A site's feeds, its truth, and how its methods scored."""

from collections.abc import Callable, Sequence
from pathlib import Path

import polars as pl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gyre_docs.charts.style import chart, palette, panels, plain
from gyre_kernels.forecast.catalogue import BUCKETS, EQUAL_WEIGHT, VARIABLES
from gyre_kernels.forecast.scores import summarise
from gyre_resources.core.steps import Outcome
from gyre_resources.forecast.evaluations import PREVIEW

COMPARED = ("experts", "ridge", "rain", "bias_corrected", "best_source", "climatology")


@chart
def forecasts(outcome: Outcome, folder: Path) -> Figure:
    rows = _preview(folder).unpivot(index=["source", "valid_at"]).rename({"valid_at": "time"})
    return _series(outcome, "Each source's newest forecast", rows)


@chart
def observations(outcome: Outcome, folder: Path) -> Figure:
    rows = _preview(folder).unpivot(index="time")
    return _series(outcome, "The station's last week", rows.with_columns(source=pl.lit("station")))


@chart
def truth(outcome: Outcome, folder: Path) -> Figure:
    rows = _preview(folder).with_columns(source=pl.lit("truth"))
    return _series(outcome, "The truth of each hour", rows)


@chart
def dataset(outcome: Outcome, folder: Path) -> Figure:
    def draw(axes: Axes, _: str) -> None:
        for (source,), days in _preview(folder).group_by("source", maintain_order=True):
            axes.plot(days["day"], days["rows"], marker=".", label=plain(str(source)))
        axes.set_ylim(bottom=0)
        _dates(axes)

    return _figure(outcome, "What methods learn from", ["rows that arrived each day"], draw)


@chart
def scores(outcome: Outcome, folder: Path) -> Figure:
    summary = summarise(pl.scan_parquet(next(folder.glob("hourly-*.parquet")), glob=False))
    summary = summary.filter(pl.col("answered") >= 0.5)
    buckets = [name for name in BUCKETS["hourly"] if name in summary["bucket"]]
    summary = summary.with_columns(lead=pl.col("bucket").cast(pl.Enum(buckets)).to_physical())

    def draw(axes: Axes, variable: str) -> None:
        axes.axhline(0, color=palette().muted, linewidth=1, label=EQUAL_WEIGHT)
        for method, colour in zip(COMPARED, palette().series, strict=False):
            if len(rows := summary.filter(variable=variable, method=method).sort("lead")):
                axes.plot(rows["lead"], rows["skill"], marker="o", color=colour, label=method)
        axes.set_xticks(range(len(buckets)), buckets, rotation=60)
        axes.set_ylim(bottom=max(axes.get_ylim()[0], -0.5))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))

    title = "Hourly loss saved over equal weight, by lead"
    return _figure(outcome, title, [v for v in VARIABLES if v in summary["variable"]], draw)


def _preview(folder: Path) -> pl.DataFrame:
    return pl.read_parquet(folder / PREVIEW, glob=False)


def _series(outcome: Outcome, title: str, rows: pl.DataFrame) -> Figure:
    """A panel for each variable, from rows of `source`, `time`, `variable` and `value`."""
    rows, colours = rows.drop_nulls("value").sort("source", "time"), palette().series

    def draw(axes: Axes, variable: str) -> None:
        style = "." if VARIABLES[variable].circular else "-"
        for number, source in enumerate(rows["source"].unique(maintain_order=True)):
            if len(line := rows.filter(source=source, variable=variable)):
                colour, label = colours[number % len(colours)], plain(source)
                axes.plot(line["time"], line["value"], style, label=label, c=colour, lw=1, ms=2)
        _dates(axes)

    return _figure(outcome, title, [v for v in VARIABLES if v in set(rows["variable"])], draw)


def _figure(
    outcome: Outcome, title: str, names: Sequence[str], draw: Callable[[Axes, str], None]
) -> Figure:
    figure, all_axes = panels(max(len(names), 1), height_in=2.4)
    figure.suptitle(title + " (generated data)" * outcome.outputs["generated"])
    legend: dict[str, Artist] = {}
    for axes, name in zip(all_axes, names, strict=False):
        axes.set_title(name)
        draw(axes, name)
        lines, labels = axes.get_legend_handles_labels()
        legend |= dict(zip(labels, lines, strict=True))
    if not names:
        all_axes[0].set_axis_off()
        all_axes[0].text(0.5, 0.5, "Nothing yet", ha="center", color=palette().muted)
    if len(legend) > 1:
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=7)
    return figure


def _dates(axes: Axes) -> None:
    locator = AutoDateLocator(minticks=3, maxticks=6)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
