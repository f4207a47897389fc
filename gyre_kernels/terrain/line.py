"""High-order cells along one axis. The terrain's mesh is the product of three such lines."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gyre_kernels.fem.basis import Table, lagrange, lobatto

GROWTH = 3.0  # from one cell to the next, where only the far field is left to resolve


@dataclass(frozen=True, eq=False)
class Line:
    edges: Table
    degree: int

    @cached_property
    def cell_nodes(self) -> Table:
        """(cell, node): neighbours share one."""
        return self.degree * np.arange(len(self.edges) - 1)[:, None] + np.arange(self.degree + 1)

    @cached_property
    def half_widths(self) -> Table:
        """(cell, 1)"""
        return np.diff(self.edges)[:, None] / 2

    @cached_property
    def nodes(self) -> Table:
        inside = self.edges[:-1, None] + self.half_widths * (1 + lobatto(self.degree + 1)[0][:-1])
        return np.append(inside, self.edges[-1])

    def tables(self, points: Table) -> tuple[Table, Table]:
        """The nodal functions' values and slopes, each as (point, node)."""
        cell = np.clip(np.searchsorted(self.edges, points) - 1, 0, len(self.edges) - 2)
        local = (points - self.edges[cell]) / self.half_widths[cell, 0] - 1
        values, slopes = lagrange(lobatto(self.degree + 1)[0], local)
        tables = np.zeros((2, len(points), len(self.nodes)))
        own = np.arange(len(points))[:, None], self.cell_nodes[cell]
        tables[0][own], tables[1][own] = values, slopes / self.half_widths[cell]
        return tables[0], tables[1]

    def integrals(self, rule: tuple[Table, Table]) -> tuple[Table, Table, Table]:
        """∫ ψ φ, ∫ ψ φ′ and ∫ ψ′ φ′ by a quadrature rule, each as (ψ, φ)."""
        points, weights = rule
        values, slopes = lagrange(lobatto(self.degree + 1)[0], points)
        matrices = np.zeros((3, len(self.nodes), len(self.nodes)))
        blocks = self.cell_nodes[:, :, None], self.cell_nodes[:, None, :]
        for order, (test, trial) in enumerate([(values, values), (values, slopes), (slopes,) * 2]):
            scale = self.half_widths[:, None] ** (1 - order)
            np.add.at(matrices[order], blocks, scale * (test.T * weights @ trial))
        return matrices[0], matrices[1], matrices[2]


def eigenmodes(mass: Table, stiffness: Table, free: slice) -> tuple[Table, Table]:
    """λ and V (node, mode) with VᵀMV = I and VᵀKV = diag λ. Only the free nodes are not zero."""
    # Solved for 1/λ, which keeps the slow modes accurate on cells of very different sizes.
    root = np.linalg.inv(np.linalg.cholesky(stiffness[free, free]))
    compliance, vectors = np.linalg.eigh(root @ mass[free, free] @ root.T)
    modes = np.zeros((len(mass), len(compliance)))
    modes[free] = root.T @ vectors / np.sqrt(compliance)
    return 1 / compliance, modes


def widening(first: float, reach: float) -> Table:
    """Edges from 0 to at least `reach`, of cells that grow from the width `first`."""
    count = np.ceil(np.log(1 + (GROWTH - 1) * reach / first) / np.log(GROWTH))
    return np.asarray(first * (GROWTH ** np.arange(count + 1) - 1) / (GROWTH - 1))
