"""Pictures of a forecast, and of the methods that serve it."""

import json
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure

from gyre_docs.charts.style import chart, new_figure, palette, panels, plain
from gyre_kernels.forecast.catalogue import BUCKETS, PRODUCTS, SOURCE_PREFIX, VARIABLES, Product
from gyre_kernels.releases.display import Unit, unit_of
from gyre_kernels.releases.records import Json, slice_of
from gyre_resources.core.steps import Outcome

PLOTTED = ("temp_c", "precip_mm", "wind_speed_ms", "humidity_pct", "pressure_sea_hpa")
SHOWN = timedelta(days=7)
LONGEST_LABEL = 13


@chart
def forecast_chart(document: Json, units: str = "metric") -> Figure:
    """The coming week, with the ranges that should hold 4 and 8 times in 10."""
    zone, end = ZoneInfo(document["timezone"]), _time(document["issued_at"]) + SHOWN
    hours = [hour for hour in document["hourly"] if _time(hour["valid_at"]) <= end]
    present = [v for v in VARIABLES if any(v in hour["values"] for hour in hours)]
    variables = [v for v in PLOTTED if v in present] or present[:1]
    figure, rows = panels(max(1, len(variables)), columns=1, height_in=1.5)
    for axes, variable in zip(rows, variables, strict=False):
        unit = unit_of(variable, units)
        _fan(axes, [hour for hour in hours if variable in hour["values"]], variable, unit)
        axes.set_title(f"{VARIABLES[variable].label} ({unit.symbol})")
        axes.set_xlim(*date2num([_time(document["issued_at"]), _time(hours[-1]["valid_at"])]))
        axes.xaxis.set_major_locator(locator := AutoDateLocator(tz=zone))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, tz=zone, show_offset=False))
    labels = [flag for flag in ("generated", "reconstructed") if document[flag]]
    standing = ", ".join([document["status"], *document["release_ids"], *labels])
    issued = _time(document["issued_at"]).astimezone(zone)
    figure.suptitle(plain(f"{document['site']}, issued {issued:%d %b %Y %H:%M %Z} ({standing})"))
    return figure


@chart
def methods_chart(slices: list[Json], title: str) -> Figure:
    """Each slice's method, coloured by its `skill`."""
    grids: dict[Product, dict[str, dict[str, Json]]] = {product: {} for product in PRODUCTS}
    for row in slices:
        product, variable, bucket = slice_of(row["slice"])
        grids[product].setdefault(variable, {})[bucket] = row
    grids = {product: grid for product, grid in grids.items() if grid}
    heights = [len(grid) + 1.5 for grid in grids.values()]
    figure = new_figure(0.8 + 0.32 * sum(heights))
    figure.suptitle(plain(title))
    if grids:
        rows = figure.subplots(len(grids), squeeze=False, height_ratios=heights)[:, 0]
        for axes, product in zip(rows, grids, strict=True):
            _grid(axes, product, grids[product])
        label = "loss saved against equal weight (%)"
        figure.colorbar(rows[0].images[0], ax=rows, label=label, aspect=40, pad=0.01)
    return figure


def election(outcome: Outcome, folder: Path) -> Figure:
    return _decided(outcome.outputs, "Elected methods")


def release(outcome: Outcome, folder: Path) -> Figure:
    return _decided(outcome.outputs, f"Release {outcome.outputs['release_id']}")


def forecast(outcome: Outcome, folder: Path) -> Figure:
    document = json.loads((folder / "forecast.json").read_bytes())
    return forecast_chart(document, outcome.outputs["units"])


@chart
def pruning(outcome: Outcome, folder: Path) -> Figure:
    figure, (axes,) = panels(1, height_in=1.2)
    counts = {name: outcome.outputs[name] for name in ("deleted", "kept")}
    axes.bar_label(axes.barh(list(counts), list(counts.values())), padding=3)
    axes.set(title=f"Evaluations ({outcome.outputs['status']})", xticks=[])
    return figure


def _decided(outputs: Json, title: str) -> Figure:
    title = title if outputs["slices"] else f"Pending: {outputs['pending']}"
    return methods_chart(outputs["slices"], title + " (generated data)" * outputs["generated"])


def _time(written: str) -> datetime:
    return datetime.fromisoformat(written)


def _fan(axes: Axes, hours: list[Json], variable: str, unit: Unit) -> None:
    times, colour = date2num([_time(hour["valid_at"]) for hour in hours]), palette().series[0]

    def level(name: str) -> list[float]:
        return [unit.convert(h["quantiles"].get(variable, {}).get(name, np.nan)) for h in hours]

    for low, high in (("q10", "q90"), ("q30", "q70")):
        axes.fill_between(times, level(low), level(high), color=colour, alpha=0.18, linewidth=0)
    axes.plot(times, [unit.convert(hour["values"][variable]) for hour in hours], color=colour)


def _grid(axes: Axes, product: Product, grid: dict[str, dict[str, Json]]) -> None:
    variables = [name for name in VARIABLES if name in grid]
    buckets = [b for b in BUCKETS[product] if any(b in row for row in grid.values())]
    percent = np.full((len(variables), len(buckets)), np.nan)
    for row, column in np.ndindex(percent.shape):
        if cell := grid[variables[row]].get(buckets[column]):
            saved = percent[row, column] = 100 * (cell["skill"] or 0)
            name = plain(cell["method"].removeprefix(SOURCE_PREFIX)[:LONGEST_LABEL])
            ink = "white" if abs(saved) > 60 else "black"
            axes.text(column, row, name, ha="center", va="center", size=6.5, color=ink)
    axes.imshow(percent, cmap="RdBu", vmin=-100, vmax=100, aspect="auto")
    axes.set_xticks(range(len(buckets)), buckets)
    axes.set_yticks(range(len(variables)), [VARIABLES[name].label for name in variables])
    axes.set_title(product)
    axes.grid(visible=False)
