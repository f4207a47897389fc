"""Charts of the ground, of the wind over it, and of the solver's verification."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LightSource, TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from gyre_docs.charts.style import chart, new_figure, palette, panels, plain
from gyre_kernels.terrain.ground import Ground
from gyre_resources.core.steps import Json, Outcome
from gyre_resources.terrain.maps import read_band

NAMED_POINTS = 6  # more are drawn as dots, and left out of the polar plots
LEAST_FOR_POLAR = 8  # directions
PREVAILING_DEG = 270


@chart
def elevation(outcome: Outcome, folder: Path) -> Figure:
    figure = new_figure(5.2, 6.4)
    axes, ground = figure.add_subplot(), _ground(outcome, folder)
    image = _map(axes, ground, ground.heights_m, cmap=palette().sequential)
    relief = LightSource().hillshade(ground.heights_m[::-1], dx=ground.cell_m, dy=ground.cell_m)
    _map(axes, ground, relief[::-1], cmap="gray", alpha=0.25)
    figure.colorbar(image, label="height (m)", shrink=0.8)
    _mark(axes, np.load(folder / "points_m.npy"), outcome.outputs["names"])
    axes.set_title(f"The ground, on cells of {ground.cell_m:.3g} m")
    return figure


@chart
def sweep(outcome: Outcome, folder: Path) -> Figure:
    """One direction's map and, for a sweep, each point's speed ratio and turning by direction."""
    found = outcome.outputs
    if "directions_deg" not in found:
        figure = new_figure(1)
        figure.suptitle("No sweep: the terrain solver failed its verification")
        return figure
    directions = np.array(found["directions_deg"])
    by_point = [
        found["points"][start : start + len(directions)]
        for start in range(0, len(found["points"]), len(directions))
    ]
    names = [rows[0]["name"] or f"point {n}" for n, rows in enumerate(by_point, start=1)]
    polar = bool(by_point) and len(directions) >= LEAST_FOR_POLAR
    figure = new_figure(6, 9 if polar else 6.4)
    parts = figure.subfigures(1, 1 + polar, squeeze=False, width_ratios=[1.8, 1][: 1 + polar])[0]
    axes, ground = parts[0].add_subplot(), _ground(outcome, folder)
    shown = int(np.abs(directions - PREVAILING_DEG).argmin())
    _speed_map(axes, ground, read_band(folder / "speed_ratio.tif", shown), directions[shown])
    _mark(axes, np.load(folder / "points_m.npy"), names)
    axes.set_title(f"Wind from {directions[shown]:g}°, {found['height_m']:g} m above the ground")
    if polar:
        speed, turning = parts[1].subplots(2, subplot_kw={"projection": "polar"})
        _by_direction(speed, by_point, "speed_ratio", 1, "Speed ratio")
        _by_direction(turning, by_point, "turning_deg", 0, "Turning (° clockwise)")
        labels = [
            f"{plain(n)}, {r[0]['height_m']:g} m" for n, r in zip(names, by_point, strict=True)
        ]
        lines = speed.lines[1:]
        parts[1].legend(lines, labels[: len(lines)], loc="outside lower center", ncols=2)
    return figure


@chart
def verification(outcome: Outcome, folder: Path) -> Figure:
    figure, (axes,) = panels(1)
    counts, errors, degree = (outcome.outputs[key] for key in ("counts", "errors", "degree"))
    axes.loglog(counts, errors, "o-", label="measured")
    theory = errors[-1] * (counts[-1] / np.array(counts)) ** degree
    axes.loglog(counts, theory, "--", color=palette().muted, label=f"order {degree}")
    axes.set_xticks(counts, map(str, counts))
    axes.set_xticks([], minor=True)
    axes.set(
        xlabel="cells a side", title="Error in the velocity, against an exact flow over a hill"
    )
    axes.legend()
    return figure


def _ground(outcome: Outcome, folder: Path) -> Ground:
    facts = outcome.outputs["elevation"]
    return Ground(read_band(folder / "ground_m.tif"), facts["cell_m"], facts["true_north_deg"])


def _map(axes: Axes, ground: Ground, values: Any, **style: Any) -> Any:
    depth_km, width_km = np.array(values.shape) * ground.cell_m / 1000
    axes.grid(False)
    axes.set(xlabel="km", ylabel="km")
    extent = (0, width_km, 0, depth_km)
    return axes.imshow(values, origin="lower", extent=extent, interpolation="bilinear", **style)


def _speed_map(axes: Axes, ground: Ground, ratio: Any, direction_deg: float) -> None:
    reach = max(float(np.quantile(np.abs(ratio - 1), 0.999)), 0.02)
    scale = TwoSlopeNorm(1, max(1 - reach, 0), 1 + reach)
    image = _map(axes, ground, ratio, cmap=palette().diverging, norm=scale)
    label = "speed, relative to the approaching wind"
    axes.figure.colorbar(image, label=label, location="bottom", shrink=0.7, aspect=35, pad=0.02)
    if np.ptp(ground.heights_m):
        x_km, y_km = (centres / 1000 for centres in ground.centres_m)
        axes.contour(x_km, y_km, ground.heights_m, 10, colors="black", linewidths=0.35, alpha=0.5)
    angle = np.radians(direction_deg + ground.north_deg)
    upwind = 18 * np.array([np.sin(angle), np.cos(angle)])
    corner = np.array([26, 26])
    arrow = {"arrowstyle": "-|>", "color": "black", "linewidth": 1.6}
    axes.annotate("", corner - upwind, corner + upwind, "axes points", arrowprops=arrow)


def _mark(axes: Axes, points_m: Any, names: list[str]) -> None:
    x_km, y_km = points_m / 1000
    if len(names) > NAMED_POINTS:
        axes.scatter(x_km, y_km, 5, "black", linewidths=0)
        return
    axes.scatter(x_km, y_km, 30, palette().series[: len(names)], edgecolors="white", zorder=3)
    outlined: Any = {
        "color": palette().ink,
        "path_effects": [withStroke(linewidth=2.5, foreground=palette().paper)],
    }
    for name, x, y in zip(names, x_km, y_km, strict=True):
        axes.annotate(plain(name), (x, y), (5, 4), textcoords="offset points", **outlined)


def _by_direction(
    axes: Any, by_point: list[list[Json]], key: str, undisturbed: float, title: str
) -> None:
    circle = np.linspace(0, 2 * np.pi, 100)
    axes.plot(circle, np.full(100, undisturbed), "--", color=palette().muted, linewidth=0.8)
    values = [undisturbed]
    for rows, colour in zip(by_point[:NAMED_POINTS], palette().series, strict=False):
        rows = sorted(rows, key=lambda row: row["direction_deg"])
        values += (own := [row[key] for row in (*rows, rows[0])])
        axes.plot(np.radians([row["direction_deg"] for row in (*rows, rows[0])]), own, color=colour)
    span = max(np.ptp(values), 0.05)
    axes.set_rlim(min(values) - 0.4 * span, max(values) + 0.08 * span)
    ticks = MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(min(values), max(values) + 1e-3)
    axes.set_rticks([tick for tick in ticks if axes.get_rmin() < tick < axes.get_rmax()])
    axes.set(theta_zero_location="N", theta_direction=-1)
    axes.set_title(title, loc="center")
    axes.set_axisbelow(False)
    for tick in axes.get_yticklabels():
        tick.set_path_effects([withStroke(linewidth=2, foreground=palette().paper)])
    axes.set_thetagrids(range(0, 360, 45), ["N", "", "E", "", "S", "", "W", ""])
    axes.tick_params(axis="x", pad=-2)
    axes.spines["polar"].set_color(palette().grid)
