"""A multifrontal direct solver made of batched matrix products.

Each front is split into pivots and border, [A B; C D]. It keeps A⁻¹, A⁻¹B and C, and hands the
Schur complement D - C A⁻¹B to its parent. The cells are the lowest fronts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from gyre_kernels.fem.arrays import Array, Namespace, add_at, batch_entries, each, split
from gyre_kernels.fem.dissection import Fronts, Tree, plan_fronts
from gyre_kernels.fem.mesh import Indices

CellMatrices = Sequence[tuple[slice, Callable[[], Array]]]  # all cells, in parts made on demand

_FRONT_ENTRIES = 400_000
_SOLVE_ENTRIES = 2_000_000
_THREADED_ENTRIES = 200_000
_PIVOTED_SIZE = 24


@dataclass(frozen=True, eq=False)
class _Factors:
    pivots: Array
    border: Array
    inverse: Array  # A⁻¹
    upper: Array  # A⁻¹B
    lower: Array  # C

    def __getitem__(self, rows: slice) -> "_Factors":
        return _Factors(*(array[rows] for array in vars(self).values()))

    def forward(self, x: Array, transposed: bool) -> Array:
        """What these fronts take from their borders' right-hand side."""
        if transposed:
            return x[self.pivots][:, None] @ self.upper
        x[self.pivots[..., None]] = solved = self.inverse @ x[self.pivots[..., None]]
        return self.lower @ solved

    def backward(self, x: Array, transposed: bool) -> None:
        if transposed:
            pivots = self.pivots[:, None]
            x[pivots] = (x[pivots] - x[self.border[:, None]] @ self.lower) @ self.inverse
        else:
            x[self.pivots[..., None]] -= self.upper @ x[self.border[..., None]]


class FrontalSolver:
    """Plans once for a pattern of unknowns, then factorises any number of matrices with it.

    Index `size` in `borders` stands for an unknown that is held at zero.
    """

    def __init__(
        self,
        xp: Namespace,
        tree: Tree,
        interiors: Indices,
        borders: Indices,
        means: Indices | None,
        size: int,
    ) -> None:
        self.xp, self.size = xp, size
        self._cell_unknowns = xp.asarray(interiors), xp.asarray(borders)
        levels = plan_fronts(tree, borders, means, size, batch_entries(xp, _FRONT_ENTRIES))
        self._plan = [[self._on_device(fronts) for fronts in level] for level in levels]
        self._levels: list[list[_Factors]] = []
        self.dtype: Any = None

    def factorise(self, matrices: CellMatrices, dtype: Any) -> None:
        """Single precision pivots within small blocks only, and double within whole fronts."""
        if dtype != self.dtype:
            self._allocate(dtype)
        count, width = self._cells.border.shape
        complements = self.xp.empty((count, width, width), dtype)

        def condense(part: tuple[slice, Callable[[], Array]]) -> None:
            cells, build = part
            self._eliminate(build(), self._cells[cells], complements[cells])

        each(self.xp, condense, matrices)
        for level, factors in zip(self._plan, self._levels[1:], strict=True):
            below, width = complements, max(1, *(fronts.border.shape[1] for fronts in level))
            complements = self.xp.zeros((level[-1].rows.stop, width, width), dtype)
            batches = list(zip(level, factors, strict=True))
            each(self.xp, partial(self._merge, below, complements), batches)

    def solve(self, right_side: Array, transposed: bool = False) -> Array:
        xp = self.xp
        x = xp.zeros(self.size + 2, self.dtype)
        x[: self.size] = right_side
        levels = [(level, _is_worth_threads(level)) for level in self._levels]
        for level, threads in levels:
            taken = each(xp, lambda factors: -factors.forward(x, transposed), level, threads)
            for factors, values in zip(level, taken, strict=True):
                add_at(xp, x, factors.border, values)
        x[self.size] = 0
        for level, threads in reversed(levels):
            each(xp, lambda factors: factors.backward(x, transposed), level, threads)
        return x[: self.size].astype(right_side.dtype)

    def _on_device(self, fronts: Fronts) -> Fronts:
        arrays = {name: a for name, a in vars(fronts).items() if isinstance(a, np.ndarray)}
        return replace(fronts, **{name: self.xp.asarray(a) for name, a in arrays.items()})

    def _allocate(self, dtype: Any) -> None:
        """All factors share one allocation, which the system maps in far fewer pages."""
        self._levels, self.dtype = [], dtype
        unknowns = [self._cell_unknowns]
        unknowns += [(fronts.pivots, fronts.border) for level in self._plan for fronts in level]
        entries = [pivots.shape[1] * (pivots.size + 2 * border.size) for pivots, border in unknowns]
        free = self.xp.empty(sum(entries), dtype)

        def carve(pivots: Array, border: Array) -> _Factors:
            nonlocal free
            (count, p), b, blocks = pivots.shape, border.shape[1], []
            for rows, columns in (p, p), (p, b), (b, p):
                blocks.append(free[: count * rows * columns].reshape(count, rows, columns))
                free = free[count * rows * columns :]
            return _Factors(pivots, border, *blocks)

        self._cells = carve(*self._cell_unknowns)
        count = len(self._cells.pivots)
        most = batch_entries(self.xp, _SOLVE_ENTRIES) * count // entries[0]
        self._levels = [[self._cells[cells] for cells in split(slice(0, count), most)]]
        self._levels += [[carve(f.pivots, f.border) for f in level] for level in self._plan]

    def _merge(self, below: Array, complements: Array, batch: tuple[Fronts, _Factors]) -> None:
        """Add the children's Schur complements into their parents' fronts, and eliminate."""
        xp, (fronts, factors) = self.xp, batch
        (count, pivots), border = fronts.pivots.shape, fronts.border.shape[1]
        side, width = pivots + border + 1, fronts.slots.shape[1]
        matrices = xp.zeros((count, side * side), self.dtype)
        matrices[:, : pivots * (side + 1) : side + 1] = fronts.pivots > self.size
        row_starts = (fronts.parents[:, None] * side + fronts.slots) * side
        places = row_starts[:, :, None] + fronts.slots[:, None, :]
        add_at(xp, matrices.ravel(), places, below[fronts.children, :width, :width])
        matrices = matrices.reshape(count, side, side)[:, :-1, :-1]
        self._eliminate(matrices, factors, complements[fronts.rows, :border, :border])

    def _eliminate(self, matrices: Array, factors: _Factors, complements: Array) -> None:
        xp = self.xp
        a, b, c, d = _quarters(matrices, factors.pivots.shape[1])
        if self.dtype == np.float64:
            factors.inverse[...] = xp.linalg.inv(a)
        else:
            _invert(xp, a, factors.inverse)
        factors.lower[...] = c
        xp.matmul(factors.inverse, b, out=factors.upper)
        xp.subtract(d, factors.lower @ factors.upper, out=complements)


def _is_worth_threads(level: list[_Factors]) -> bool:
    """On small batches, threads spend longer handing the interpreter over than multiplying."""
    return bool(level[0].upper.size > _THREADED_ENTRIES)


def _quarters(matrices: Array, k: int) -> tuple[Array, Array, Array, Array]:
    return matrices[:, :k, :k], matrices[:, :k, k:], matrices[:, k:, :k], matrices[:, k:, k:]


def _invert(xp: Namespace, matrices: Array, out: Array) -> None:
    """Inversion by 2×2 blocks, which spends its time in matrix products and so beats LAPACK."""
    size = matrices.shape[1]
    if size <= _PIVOTED_SIZE:
        out[...] = xp.linalg.inv(matrices)
        return
    a, b, c, d = _quarters(matrices, size // 2)
    top_left, top_right, bottom_left, bottom_right = _quarters(out, size // 2)
    _invert(xp, a, top_left)
    minus_inverse = -top_left
    right, left = minus_inverse @ b, c @ minus_inverse
    _invert(xp, d + c @ right, bottom_right)
    xp.matmul(right, bottom_right, out=top_right)
    xp.matmul(bottom_right, left, out=bottom_left)
    xp.subtract(top_right @ left, minus_inverse, out=top_left)
