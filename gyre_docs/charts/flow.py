"""A solved flow: its fields, where its error comes from, its gradients and its line samples."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.tri import Triangulation
from numpy.typing import NDArray

from gyre_docs.charts.style import WIDTH_IN, chart, new_figure, palette, plain
from gyre_kernels.fem.basis import resampling
from gyre_kernels.fem.space import side_nodes
from gyre_kernels.flow.solve import Flow
from gyre_resources.core.steps import Json, Outcome
from gyre_resources.flow.vtu import node_quads, read_vtu

Floats = NDArray[np.float64]
Panel = Callable[[Axes], None]

MOST_OF_A_KIND = 3  # error maps, gradient panels or lines
NODES_DRAWN = 40_000
_STREAMLINES: Any = {"linewidths": 0.5, "colors": "#ffffffb0", "linestyles": "solid"}


@chart
def solve_chart(outcome: Outcome, folder: Path) -> Figure:
    answer, (flow, sources) = outcome.outputs, read_vtu(folder / "flow.vtu")
    domain = _Domain(flow)
    maps: list[Panel] = [domain.speed, partial(domain.scalar, "p", "Pressure", "YlGnBu_r")]
    if "T" in flow.fields:
        maps.append(partial(domain.scalar, "T", "Temperature", palette().diverging))
    for name in list(sources)[:MOST_OF_A_KIND]:
        quality, error = (
            answer["estimate_details"][name]["quality"],
            answer["error_estimates"][name],
        )
        title = f"Sources of error in {plain(name)}: {error:+.1e}, {quality}"
        maps.append(partial(domain.error_sources, sources[name], title))
    graphs: list[Panel] = [
        *[partial(_line, *item) for item in answer["lines"].items()][:MOST_OF_A_KIND],
        *[partial(_gradient, answer, k) for k, v in answer["gradients"].items() if v][
            :MOST_OF_A_KIND
        ],
    ]

    columns = (
        1 if domain.aspect < 0.4 else 3 if len(maps) in (3, 5, 6) and domain.aspect > 0.8 else 2
    )
    map_in = min(domain.aspect * (WIDTH_IN / columns - 1.15), 5) + 0.6
    heights_in = [map_in * -(-len(maps) // columns), 2.3 * -(-len(graphs) // 3)]
    figure = new_figure(0.4 + sum(heights_in))
    parts: Any = figure.subfigures(2, 1, height_ratios=heights_in) if graphs else [figure]
    for part, panels, across in zip(parts, (maps, graphs), (columns, 3), strict=False):
        for k, draw in enumerate(panels):
            draw(part.add_subplot(-(-len(panels) // across), min(across, len(panels)), k + 1))
    values = [f"{plain(name)} = {value:.6g}" for name, value in answer["outputs"].items()]
    figure.suptitle("  ·  ".join([*values[:3], f"degree {answer['degree']}"]))
    return figure


@dataclass(frozen=True)
class _Domain:
    flow: Flow

    @cached_property
    def window(self) -> Floats:
        """(low or high, x or y). Where most cells crowd round a body, it looks at those."""
        nodes = self.flow.coordinates.reshape(2, -1)
        whole, crowd = np.quantile(nodes, [[0, 1], [0.2, 0.8]], axis=1)
        spans = np.ptp(crowd, axis=0)
        if (spans > 0.25 * np.ptp(whole, axis=0)).any():
            return np.asarray(whole)
        reach = spans.max() * np.array([[-0.9, -0.55], [0.9, 0.55]])
        return np.asarray(np.clip(crowd.mean(axis=0) + reach, *whole))

    @property
    def aspect(self) -> float:
        """Height over width, as drawn: a very long domain is stretched."""
        width, height = np.ptp(self.window, axis=0)
        return float(np.clip(height / width, 0.1, 3))

    def speed(self, axes: Axes) -> None:
        fields = self.flow.fields
        speed = np.hypot(self._resampled(fields["u"]), self._resampled(fields["v"]))
        self._fill(axes, speed, "Speed and streamlines", palette().sequential)
        if "psi" in fields:
            psi = self._resampled(fields["psi"])
            # Evenly through the flow, and then into the weak eddies on either side of zero.
            shares = np.append(np.linspace(0, 1, 14)[1:-1], [0.985, 0.02])
            eddies = [end * share for end in (psi.min(), psi.max()) for share in (0.1, 0.5, 0.9)]
            levels = np.append(psi.min() + np.ptp(psi) * shares, eddies)
            levels = np.unique(levels[abs(levels) > 1e-5 * np.ptp(psi)])
            if len(levels):
                axes.tricontour(self._triangles, psi, levels, **_STREAMLINES)
        elif speed.max() > 0:
            self._trace(axes)

    def scalar(self, field: str, title: str, colours: str, axes: Axes) -> None:
        self._fill(axes, self._resampled(self.flow.fields[field]), title, colours)

    def error_sources(self, shares: Floats, title: str, axes: Axes) -> None:
        rims = self.flow.coordinates[:, :, side_nodes(self.flow.degree).ravel()].transpose(1, 2, 0)
        scale = LogNorm(shares.max() * 1e-4, shares.max(), clip=True)
        edge_width = 0.2 if len(shares) < 3000 else 0
        cells = PolyCollection(list(rims), cmap="magma_r", norm=scale, rasterized=True)
        cells.set(array=shares, edgecolor=palette().muted, linewidth=edge_width)
        self._frame(axes, axes.add_collection(cells), title, None)

    @cached_property
    def _degree(self) -> int:
        return int(np.clip((NODES_DRAWN / self.flow.coordinates.shape[1]) ** 0.5, 1, 16))

    def _resampled(self, nodal: Floats) -> Floats:
        return np.asarray(nodal @ resampling(self.flow.degree, self._degree)).ravel()

    @cached_property
    def _triangles(self) -> Triangulation:
        quads = node_quads(self.flow.coordinates.shape[1], self._degree)
        x, y = map(self._resampled, self.flow.coordinates)
        return Triangulation(x, y, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))

    def _fill(self, axes: Axes, values: Floats, title: str, colours: str) -> None:
        # A corner's singular pressure would otherwise take up the whole scale.
        x, y = self._triangles.x, self._triangles.y
        (a, b, c), seen = self._triangles.triangles.T, np.zeros(len(values))
        np.add.at(seen, a, abs((x[b] - x[a]) * (y[c] - y[a]) - (x[c] - x[a]) * (y[b] - y[a])))
        seen *= ((self.window[0] <= np.c_[x, y]) & (np.c_[x, y] <= self.window[1])).all(axis=1)
        low, high = np.quantile(values, [0.003, 0.997], weights=seen**0.5, method="inverted_cdf")
        levels = np.array(MaxNLocator(40).tick_values(low, high))
        beyond = int(values.min() <= levels[0]) + 2 * int(values.max() > levels[-1])
        extend = ("neither", "min", "max", "both")[beyond]
        filled = axes.tricontourf(self._triangles, values, levels, cmap=colours, extend=extend)
        filled.set_rasterized(True)
        ticks = [t for t in MaxNLocator(5).tick_values(low, high) if levels[0] <= t <= levels[-1]]
        self._frame(axes, filled, title, ticks)

    def _trace(self, axes: Axes) -> None:
        counts = np.sqrt(6000 * np.array([1 / self.aspect, self.aspect])).astype(int)
        x, y = map(np.linspace, *self.window, counts)
        found = self.flow.sample(np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2))
        u, v = (np.ma.masked_invalid(found[name].reshape(len(y), -1)) for name in "uv")
        style: Any = {"color": _STREAMLINES["colors"], "linewidth": 0.5, "arrowsize": 0.6}
        axes.streamplot(x, y, u, v, density=(0.8, 0.8), **style)

    def _frame(self, axes: Axes, shown: Any, title: str, ticks: list[float] | None) -> None:
        axes.set(xlim=self.window[:, 0], ylim=self.window[:, 1], box_aspect=self.aspect)
        axes.set_title(title, loc="left", fontsize=9)
        axes.grid(False)
        bar = axes.inset_axes((1.015, 0, 0.04 * min(self.aspect * 2, 1), 1))
        axes.figure.colorbar(shown, cax=bar, ticks=ticks)
        bar.spines[:].set_visible(False)


def _line(name: str, columns: Mapping[str, list[float | None]], axes: Axes) -> None:
    values = {field: np.array(column, dtype=float) for field, column in columns.items()}
    along = max("xy", key=lambda axis: np.ptp(values[axis]))
    for field in ("u", "v"):
        axes.plot(values[along], values[field], label=field)
    axes.set(title=f"Velocity along {plain(name)}", xlabel=along)
    axes.legend()


def _gradient(answer: Json, output: str, axes: Axes) -> None:
    """Per 1% of each parameter, since their units differ. One that is zero has no percent."""
    steps = {name: abs(value) / 100 or 0.01 for name, value in answer["parameters"].items()}
    changes = {name: slope * steps[name] for name, slope in answer["gradients"][output].items()}
    names = sorted(changes, key=lambda name: abs(changes[name]))[-8:]
    labels = [f"{name} +{'1%' if answer['parameters'][name] else '0.01'}" for name in names]
    colours = [palette().series[changes[name] < 0] for name in names]
    axes.barh(labels, [changes[name] for name in names], 0.55, color=colours)
    axes.axvline(0, color=palette().muted, linewidth=0.6)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.grid(False, axis="y")
    axes.set_title(f"Change in {plain(output)}")
