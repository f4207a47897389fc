"""The unknowns of one degree on one mesh.

A state is one vector: each continuous field at every node, then each cell's pressure modes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from math import isqrt

import numpy as np

from gyre_kernels.fem.arrays import Array, Namespace, batch_entries, split
from gyre_kernels.fem.basis import Basis, line_tables, nodal_basis, pressure_basis, resampling
from gyre_kernels.fem.forms import Patch
from gyre_kernels.fem.mesh import Indices
from gyre_kernels.fem.topology import Topology

PRESSURE = "p"
_BLOCK_POINTS = 16_000


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive cells of one shape."""

    cells: slice
    bases: Mapping[str, Basis]
    patch: Patch


class Space:
    """Nodal Q_p for every field but the pressure, which is discontinuous and must come last."""

    def __init__(
        self, xp: Namespace, topology: Topology, degree: int, fields: tuple[str, ...]
    ) -> None:
        self.xp, self.topology, self.degree, self.fields = xp, topology, degree, fields
        self.nodal_fields = tuple(name for name in fields if name != PRESSURE)
        self.nodes = _number_nodes(topology, degree)
        self.node_count = int(self.nodes[-1].max()) + 1
        self.spans: dict[str, slice] = {}
        self.unknowns: dict[str, Indices] = {}  # field -> (cell, mode)
        self.size = 0
        for name in fields:
            local = self._number_pressures() if name == PRESSURE else self.nodes
            self.unknowns[name] = self.size + local
            self.spans[name] = slice(self.size, self.size + int(local[-1].max()) + 1)
            self.size = self.spans[name].stop

        most = batch_entries(xp, _BLOCK_POINTS) // (degree + 1) ** 2
        shapes = slice(0, topology.quad_count), slice(topology.quad_count, len(self.nodes))
        self.blocks = [self._block(cells) for shape in shapes for cells in split(shape, most)]

    def basis(self, name: str, triangle: bool) -> Basis:
        if name == PRESSURE:
            return pressure_basis(self.degree, triangle)
        return nodal_basis(self.degree)

    def on_sides(self, per_node: Array, sides: Indices) -> Array:
        """From (…, cell, node) to (…, side, node), running anticlockwise round each cell."""
        return per_node[..., sides[:, None] // 4, side_nodes(self.degree)[sides % 4]]

    def side_patch(self, sides: Indices, fields: tuple[str, ...]) -> Patch:
        unknowns = {f: self.xp.asarray(self.on_sides(self.unknowns[f], sides)) for f in fields}
        return Patch(unknowns, dict.fromkeys(fields, self.xp.asarray(line_tables(self.degree))))

    def to_nodes(self, state: Array) -> dict[str, Array]:
        """Each field as (cell, node), a form that needs no numbering."""
        values = {name: self.xp.empty(self.nodes.shape) for name in self.fields}
        for block in self.blocks:
            for name, unknowns in block.patch.unknowns.items():
                local = state[unknowns]
                if name == PRESSURE:
                    local = local @ self.xp.asarray(block.bases[name].at_nodes)
                values[name][block.cells] = local
        return values

    def from_nodes(self, values: Mapping[str, Array]) -> Array:
        """The state that interpolates fields of any degree on the same cells."""
        xp = self.xp
        state = xp.zeros(self.size)
        for block in self.blocks:
            for name in values.keys() & set(self.fields):
                table = resampling(isqrt(values[name].shape[1]) - 1, self.degree)
                if name == PRESSURE:
                    table = table @ block.bases[name].from_nodes
                state[block.patch.unknowns[name]] = values[name][block.cells] @ xp.asarray(table)
        return state

    def _number_pressures(self) -> Indices:
        count = len(pressure_basis(self.degree, False))
        return np.arange(len(self.nodes) * count).reshape(-1, count)

    def _block(self, cells: slice) -> Block:
        bases = {f: self.basis(f, cells.start >= self.topology.quad_count) for f in self.fields}
        unknowns = {f: self.xp.asarray(self.unknowns[f][cells]) for f in self.fields}
        tables = {f: self.xp.asarray(basis.at_points) for f, basis in bases.items()}
        return Block(cells, bases, Patch(unknowns, tables))


@cache
def side_nodes(degree: int) -> Indices:
    """(side, node along it) -> the cell's node"""
    grid = np.arange((degree + 1) ** 2).reshape(degree + 1, -1)
    return np.stack([grid[0], grid[:, -1], grid[-1, ::-1], grid[::-1, 0]])


def _number_nodes(topology: Topology, degree: int) -> Indices:
    """Vertices, then the nodes inside edges, then those inside cells."""
    cells, edges, inner = topology.cells, topology.edges[..., None], degree - 1
    first_on_edge = cells.max() + 1
    first_inside = first_on_edge + (edges.max() + 1) * inner
    along = np.where(topology.forward[..., None], np.arange(inner), np.arange(inner)[::-1])

    grid = np.empty((len(cells), degree + 1, degree + 1), np.intp)
    grid[:, 1:-1, 1:-1] = first_inside + np.arange(len(cells) * inner**2).reshape(-1, inner, inner)
    nodes, sides = grid.reshape(len(cells), -1), side_nodes(degree)
    nodes[:, sides[:, 0]] = cells
    on_edges = first_on_edge + edges * inner + along
    nodes[:, sides[:, 1:-1]] = np.where(edges < 0, cells[..., None], on_edges)
    return nodes
