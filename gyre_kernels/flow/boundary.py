"""Essential conditions: the values that boundaries prescribe, and the normals of slip walls."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.core.errors import InputError
from gyre_kernels.fem.arrays import add_to_rows
from gyre_kernels.fem.basis import Table, gauss, lagrange, line_tables, lobatto
from gyre_kernels.fem.geometry import SideMetric, side_metric
from gyre_kernels.fem.jacobian import Frames
from gyre_kernels.fem.mesh import Coordinates, Indices, Mesh
from gyre_kernels.fem.space import Space
from gyre_kernels.flow.case import Condition, Formula, Parameters
from gyre_kernels.flow.coefficients import Points

_SHARPEST_SMOOTH_TURN_RAD = np.radians(40)
_IMBALANCE_ALLOWED = 1e-3  # of the flow through a closed domain: quadrature leaves this much
_ENDS = [0, -1]


@dataclass(frozen=True, eq=False)
class Sides:
    """Some boundary sides of a space."""

    indices: Indices
    nodes: Indices  # (side, node)
    coordinates: Coordinates  # (x or y, side, node)

    @property
    def metric(self) -> SideMetric:
        return side_metric(self.coordinates)


@dataclass(frozen=True, eq=False)
class Boundary:
    mesh: Mesh
    space: Space
    coordinates: Coordinates
    conditions: Mapping[str, Condition]
    parameters: Parameters

    def where(self, holds: Callable[[Condition], bool]) -> list[str]:
        return [name for name, condition in self.conditions.items() if holds(condition)]

    def sides(self, names: Iterable[str]) -> Sides:
        parts = [self.mesh.boundaries[name] for name in dict.fromkeys(names)]
        sides = np.sort(np.concatenate([np.zeros(0, np.intp), *parts]))
        on_sides = self.space.on_sides
        return Sides(sides, on_sides(self.space.nodes, sides), on_sides(self.coordinates, sides))

    def require_balance(self) -> None:
        """In a closed domain, what is prescribed to flow in must flow out."""
        rates, allowed = {}, 0.0
        for name, condition in self.conditions.items():
            if isinstance(condition.flow, tuple):
                metric = self.sides([name]).metric
                at = Points(self.parameters, metric.positions)
                carried = at.values(condition.flow, f"the velocity on {name}") * metric.length
                outward = (carried * metric.normal).sum(axis=0)
                rates[name] = outward.sum()
                allowed += _IMBALANCE_ALLOWED * abs(outward).sum() + 1e-6 * abs(carried).sum()
        if abs(net := sum(rates.values())) > allowed:
            through = ", ".join(f"{-rate + 0:.6g} through {name}" for name, rate in rates.items())
            raise InputError(
                f"the domain is closed, but has a net inflow of {-net:.6g} ({through})",
                "Make a boundary `outflow`, or balance the prescribed velocities.",
            )


@dataclass(frozen=True, eq=False)
class Essentials:
    unknowns: Indices  # those with a prescribed value
    values: Table
    frames: Frames  # slip nodes, whose normal velocity is held at zero


def essentials(boundary: Boundary) -> Essentials:
    space, conditions = boundary.space, boundary.conditions
    vertex_count = int(boundary.mesh.cells.max()) + 1
    frames, corners = _slip_frames(boundary.sides(boundary.where(lambda c: c.flow == "slip")))
    still = boundary.sides(boundary.where(lambda c: c.flow == "no_slip")).nodes.ravel()
    still = np.concatenate([still, corners])

    def respect_walls(nodes: Indices, data: Table, velocity: Table) -> None:
        """Where boundaries disagree at a vertex, a wall at rest wins and a slip wall is sealed."""
        on_slip = frames.nodes < vertex_count
        vertices, normals = frames.nodes[on_slip], frames.normals[:, on_slip]
        velocity[:, vertices] -= normals * (normals * velocity[:, vertices]).sum(axis=0)
        velocity[:, still[still < vertex_count]] = 0
        velocity[:, nodes[~data.real.any(axis=(0, 2))][:, _ENDS]] *= 0

    moving = {name: c.flow for name, c in conditions.items() if isinstance(c.flow, tuple)}
    nodes, velocity = _fit(boundary, moving, "velocity", respect_walls)
    nodes = np.concatenate([still, nodes])
    velocity = np.concatenate([np.zeros((2, len(still))), velocity.reshape(2, -1)], axis=1)
    unknowns, values = [nodes, nodes + space.node_count], [*velocity]
    sliding = ~np.isin(frames.nodes, nodes) if len(frames.nodes) else np.zeros(0, bool)

    if "T" in space.fields:
        fixed = {name: (c.temperature,) for name, c in conditions.items() if c.temperature}
        if not fixed:
            raise InputError(
                "no boundary has a temperature, so nothing sets its level",
                "Give at least one boundary a `temperature`.",
            )
        nodes, temperature = _fit(boundary, fixed, "temperature", lambda *_: None)
        unknowns.append(nodes + space.spans["T"].start)
        values.append(temperature.ravel())
    frames = Frames(frames.nodes[sliding], frames.normals[:, sliding])
    return Essentials(np.concatenate(unknowns), np.concatenate(values), frames)


def _fit(
    boundary: Boundary,
    formulas: Mapping[str, tuple[Formula, ...]],
    meaning: str,
    settle: Callable[[Indices, Table, Table], None],
) -> tuple[Indices, Table]:
    """Nodes, and values that match the data's moments on every side.

    Neighbours share the mean of their values at a vertex, which `settle` may overrule. The nodes
    between make up for it, so a side carries the right flow even where the data jump.
    """
    if not formulas:
        return np.zeros(0, np.intp), np.zeros(0)
    sampling, fitting = _moment_fit(boundary.space.degree)
    node_parts, data_parts = [], []
    for name, formula in formulas.items():
        sides = boundary.sides([name])
        at = Points(boundary.parameters, sides.coordinates @ sampling)
        node_parts.append(sides.nodes)
        data_parts.append(at.values(formula, f"the {meaning} on {name}"))
    nodes = np.concatenate(node_parts)
    data = np.concatenate(data_parts, axis=1).astype(
        np.result_type(boundary.coordinates, *data_parts)
    )

    ends = nodes[:, _ENDS]
    shared = np.zeros((len(data), boundary.mesh.cells.max() + 1), data.dtype)
    add_to_rows(shared, ends, data[..., _ENDS] / np.bincount(ends.ravel())[ends])
    settle(nodes, data, shared)
    data[..., _ENDS] = shared[:, ends]
    return nodes.ravel(), data @ fitting


@cache
def _moment_fit(degree: int) -> tuple[Table, Table]:
    """From nodes to samples (an end, the Gauss points, the other end), and from samples to the
    polynomial with those ends and the same moments up to degree p - 2."""
    (nodes, node_weights), (points, weights) = lobatto(degree + 1), gauss(degree + 1)
    identity = np.eye(degree + 1)
    sampling = np.column_stack([identity[0], line_tables(degree)[0], identity[-1]])
    tests, _ = lagrange(nodes[1:-1], np.concatenate([[-1], points, [1]]))
    signed = np.concatenate([-node_weights[:1], weights, -node_weights[-1:]])
    ends = np.eye(degree + 3)[:, _ENDS]
    inner = signed[:, None] * tests / node_weights[1:-1]
    return sampling, np.column_stack([ends[:, 0], inner, ends[:, 1]])


def _slip_frames(sides: Sides) -> tuple[Frames, Indices]:
    """The normals ∫ φ n ds, through which nothing leaks, and the corners that have no normal."""
    if not len(sides.indices):
        return Frames(), sides.indices
    metric, functions = sides.metric, line_tables(sides.nodes.shape[1] - 1)[0]
    local = (metric.normal * metric.length) @ functions.T
    nodes, places, uses = np.unique(sides.nodes, return_inverse=True, return_counts=True)
    normals, directions = np.zeros((2, len(nodes)), local.dtype), np.zeros((2, len(nodes)))
    add_to_rows(normals, places, local)
    add_to_rows(directions, places, _unit(local.real))
    smooth: NDArray[np.bool_] = np.hypot(*directions) > uses * np.cos(_SHARPEST_SMOOTH_TURN_RAD / 2)
    return Frames(nodes[smooth], _unit(normals[:, smooth])), nodes[~smooth]


def _unit(vectors: Table) -> Table:
    return np.asarray(vectors / np.sqrt(vectors[0] ** 2 + vectors[1] ** 2))
