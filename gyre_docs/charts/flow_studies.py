"""Sweeps and order studies."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gyre_docs.charts.flow import solve_chart
from gyre_docs.charts.style import chart, palette, panels, plain
from gyre_resources.core.steps import Json, Outcome

MOST_PANELS = 9
MOST_IN_LEGEND = 7


@chart
def sweep_chart(outcome: Outcome, folder: Path) -> Figure:
    """Each output against the parameter with most values, a curve for each value of the others."""
    points, varied = outcome.outputs["points"], outcome.outputs["varied"]
    if not (names := _output_names(points)):
        return _last_flow(points, folder)
    across = max(varied, key=lambda name: len({point["parameters"][name] for point in points}))
    curves: dict[str, list[Json]] = {}
    for point in sorted(points, key=lambda point: point["parameters"][across]):
        others = [f"{name} = {point['parameters'][name]:.6g}" for name in varied if name != across]
        curves.setdefault(", ".join(others), []).append(point)
    colours = list(palette().series)
    if len(curves) > MOST_IN_LEGEND:
        colours = colormaps[palette().sequential](np.linspace(0.1, 0.9, len(curves))).tolist()

    figure, all_axes = panels(len(names))
    for name, axes in zip(names, all_axes, strict=True):
        for k, (label, curve) in enumerate(curves.items()):
            named = len(curves) <= MOST_IN_LEGEND or k in (0, len(curves) - 1)
            _curve(axes, curve, across, name, color=colours[k], label=label if named else "")
        axes.set(title=plain(name), xlabel=across)
    if all_axes[0].get_legend_handles_labels()[0]:
        all_axes[0].legend()
    failed = outcome.outputs["failed"]
    figure.suptitle(f"Sweep of {len(points)} points" + (f", {failed} failed (×)" if failed else ""))
    return figure


@chart
def order_chart(outcome: Outcome, folder: Path) -> Figure:
    points = outcome.outputs["points"]
    if not (names := _output_names(points)):
        return _last_flow(points, folder)
    figure, all_axes = panels(len(names))
    kinds = {"errors": ("from the best", "o-"), "error_estimates": ("estimated", "x--")}
    for name, axes in zip(names, all_axes, strict=True):
        for key, (label, marks) in kinds.items():
            if errors := {p["degree"]: abs(e) for p in points if (e := p.get(key, {}).get(name))}:
                axes.semilogy([*errors], [*errors.values()], marks, label=label)
        title = f"{plain(name)} = {outcome.outputs['outputs'][name]:.10g}"
        axes.set(title=title, xlabel="degree", ylabel="error")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if all_axes[0].get_legend_handles_labels()[0]:
        all_axes[0].legend()
    figure.suptitle("Convergence with the degree")
    return figure


def _output_names(points: list[Json]) -> list[str]:
    return list({name: None for point in points for name in point["outputs"]})[:MOST_PANELS]


def _last_flow(points: list[Json], folder: Path) -> Figure:
    """For a case with no outputs to chart."""
    last = [point for point in points if "error" not in point][-1]
    return solve_chart(Outcome(last), folder)


def _curve(axes: Axes, points: list[Json], across: str, name: str, **style: object) -> None:
    x = np.array([point["parameters"][across] for point in points])
    y = np.array([point["outputs"].get(name, np.nan) for point in points])
    errors = [abs(point.get("error_estimates", {}).get(name, 0)) for point in points]
    marks = "o-" if len(points) <= 40 else "-"
    axes.errorbar(x, y, errors if any(errors) else None, fmt=marks, elinewidth=0.8, **style)  # type: ignore[arg-type]
    lost, floor = x[np.isnan(y)], axes.get_xaxis_transform()
    axes.plot(lost, 0 * lost + 0.03, "x", color=palette().bad, transform=floor)
    if len(x) > 2 and x[0] > 0 and x[-1] > 20 * x[0] and np.median(x) < x[-1] / 4:
        axes.set_xscale("log")
