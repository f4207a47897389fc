"""The factorised Jacobian of a weak form, under essential conditions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.fem.arrays import Array, add_at, batch_entries, each, split
from gyre_kernels.fem.cell_matrices import CellMatrices
from gyre_kernels.fem.forms import Integral
from gyre_kernels.fem.frontal import FrontalSolver
from gyre_kernels.fem.geometry import reflect
from gyre_kernels.fem.mesh import Coordinates, Indices
from gyre_kernels.fem.space import PRESSURE, Block, Space, side_nodes

_MATRIX_ENTRIES = 600_000

Amendment = Callable[[slice, Array], None]  # changes some cells' matrices in place


@dataclass(frozen=True, eq=False)
class Form:
    on_blocks: Sequence[Integral]  # one for each of the space's blocks
    on_sides: Sequence[tuple[Indices, Integral]] = ()  # sides in ascending order

    @property
    def integrals(self) -> list[Integral]:
        return [*self.on_blocks, *(integral for _, integral in self.on_sides)]


@dataclass(frozen=True, eq=False)
class Frames:
    """Nodes at which the first two fields are solved for as normal and tangential components."""

    nodes: Indices = field(default_factory=lambda: np.zeros(0, np.intp))  # ascending
    normals: Coordinates = field(default_factory=lambda: np.zeros((2, 0)))

    def reflect(self, space: Space, vector: Array) -> None:
        if len(self.nodes):
            nodes, normals = space.xp.asarray(self.nodes), space.xp.asarray(self.normals)
            reflect(vector, nodes, nodes + space.node_count, normals)


class Jacobian:
    """`held` marks the unknowns that take no correction. Among the pressures that may only be the
    mean of the tree's last cell."""

    def __init__(self, space: Space, held: NDArray[np.bool_]) -> None:
        self.space, self.held = space, held
        self._free = space.xp.asarray(~held)
        outer = [np.zeros(space.unknowns[name].shape[1], bool) for name in space.fields]
        for name, modes in zip(space.fields, outer, strict=True):
            modes[0 if name == PRESSURE else side_nodes(space.degree)] = True
        on_border = np.concatenate(outer)
        self._order = np.argsort(on_border, kind="stable")
        places = np.split(np.argsort(self._order), np.cumsum([len(modes) for modes in outer]))
        self._places = dict(zip(space.fields, places, strict=False))  # mode -> row of the matrix

        unknowns = np.concatenate(list(space.unknowns.values()), axis=1)
        interiors, borders = unknowns.compress(~on_border, 1), unknowns.compress(on_border, 1)
        borders[held[borders]] = space.size
        means = space.unknowns[PRESSURE][:, 0] if PRESSURE in space.fields else None
        tree = space.topology.tree
        self._solver = FrontalSolver(space.xp, tree, interiors, borders, means, space.size)

    @property
    def is_factorised(self) -> bool:
        return self._solver.dtype is not None

    def factorise(self, form: Form, state: Array, frames: Frames, dtype: Any) -> None:
        space, xp = self.space, self.space.xp
        amendments = [self._side_terms(*pair, state, dtype) for pair in form.on_sides]
        if len(frames.nodes):
            amendments.append(self._reflections(frames, dtype))

        def prepare(pair: tuple[Block, Integral]) -> CellMatrices:
            block, integral = pair
            return CellMatrices(xp, block.bases, self._order, integral.partials(state), dtype)

        def build(source: CellMatrices, first: int, cells: slice) -> Array:
            matrices = source[cells.start - first : cells.stop - first]
            for amend in amendments:
                amend(cells, matrices)
            return matrices

        sources = each(xp, prepare, list(zip(space.blocks, form.on_blocks, strict=True)))
        most = batch_entries(xp, _MATRIX_ENTRIES) // len(self._order) ** 2
        parts = [
            (cells, partial(build, source, block.cells.start, cells))
            for block, source in zip(space.blocks, sources, strict=True)
            for cells in split(block.cells, most)
        ]
        self._solver.factorise(parts, dtype)

    def solve(self, right_side: Array, frames: Frames, transposed: bool = False) -> Array:
        right_side = right_side.copy()
        frames.reflect(self.space, right_side)
        right_side *= self._free
        solution = self._solver.solve(right_side, transposed)
        frames.reflect(self.space, solution)
        return solution

    def _side_terms(
        self, sides: Indices, integral: Integral, state: Array, dtype: Any
    ) -> Amendment:
        xp, size, tables = self.space.xp, len(self._order), integral.patch.tables
        cells, nodes = sides // 4, side_nodes(self.space.degree)[sides % 4]
        terms = []
        for ((test, a), (trial, b)), coefficient in integral.partials(state).items():
            rows = cells[:, None] * size + self._places[test][nodes]
            places = rows[:, :, None] * size + self._places[trial][nodes][:, None]
            values = (tables[test][a] * coefficient[:, None]) @ tables[trial][b].T
            terms.append((xp.asarray(places), values.astype(dtype)))

        def add(part: slice, matrices: Array) -> None:
            own = _within(cells, part)
            for places, values in terms if own.stop > own.start else ():
                add_at(xp, matrices.ravel(), places[own] - part.start * size**2, values[own])

        return add

    def _reflections(self, frames: Frames, dtype: Any) -> Amendment:
        space, xp = self.space, self.space.xp
        cells, nodes = np.nonzero(np.isin(space.nodes, frames.nodes))
        normals = frames.normals[:, np.searchsorted(frames.nodes, space.nodes[cells, nodes]), None]
        normals = xp.asarray(normals, dtype)
        where = xp.asarray(np.stack([cells, *(self._places[f][nodes] for f in space.fields[:2])]))

        def turn(part: slice, matrices: Array) -> None:
            own = _within(cells, part)
            cell, first, second = where[0, own] - part.start, where[1, own], where[2, own]
            for view in matrices, matrices.swapaxes(1, 2):
                reflect(view, (cell, first), (cell, second), normals[:, own])

        return turn


def _within(ascending: Indices, span: slice) -> slice:
    return slice(*ascending.searchsorted([span.start, span.stop]).tolist())
