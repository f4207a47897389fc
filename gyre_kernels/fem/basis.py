"""Polynomials on the interval [-1, 1] and on the reference square."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Table = NDArray[Any]


def _golub_welsch(recurrence: Table) -> tuple[Table, Table]:
    """Roots and weights from the three-term recurrence of a symmetric orthogonal family."""
    roots, vectors = np.linalg.eigh(np.diag(recurrence, -1))
    return (roots - roots[::-1]) / 2, vectors[0] ** 2 + vectors[0, ::-1] ** 2


@cache
def gauss(count: int) -> tuple[Table, Table]:
    """Points and weights that are exact to degree 2 count - 1."""
    k = np.arange(1, count)
    return _golub_welsch(k / np.sqrt(4 * k**2 - 1))


@cache
def lobatto(count: int) -> tuple[Table, Table]:
    """Points, with both ends among them, and weights that are exact to degree 2 count - 3."""
    k = np.arange(1, count - 2)
    inner, _ = _golub_welsch(np.sqrt(k * (k + 2) / ((2 * k + 1) * (2 * k + 3))))
    nodes = np.concatenate([[-1.0], inner[: count - 2], [1.0]])
    points, weights = gauss(count)
    return nodes, weights @ lagrange(nodes, points)[0]


def lagrange(nodes: Table, points: Table) -> tuple[Table, Table]:
    """Values and slopes of the nodes' Lagrange polynomials, each as (point, node)."""
    same = np.eye(len(nodes), dtype=bool)
    gaps = np.where(same, 1, nodes[:, None] - nodes)
    scales = gaps.prod(axis=1)
    values = np.where(same, 1, points[:, None, None] - nodes).prod(axis=2) / scales
    slopes_at_nodes = scales[:, None] / scales / gaps
    slopes_at_nodes -= np.diag(slopes_at_nodes.sum(axis=1))
    return values, values @ slopes_at_nodes


@cache
def line_tables(degree: int) -> Table:
    """The nodal functions of a side at its Gauss points, as (value or slope, node, point)."""
    tables = lagrange(lobatto(degree + 1)[0], gauss(degree + 1)[0])
    return np.stack([table.T for table in tables])


@cache
def resampling(degree: int, new_degree: int) -> Table:
    """Takes a cell's nodal values to those of another degree, as (node, new node)."""
    values, _ = lagrange(lobatto(degree + 1)[0], lobatto(new_degree + 1)[0])
    return np.kron(values, values).T


@dataclass(frozen=True, eq=False)
class Basis:
    """Chosen products f(η) g(ξ), each factor given by its values at the Lobatto nodes."""

    eta: Table  # (factor, node)
    xi: Table
    modes: tuple[NDArray[np.intp], NDArray[np.intp]]  # each mode's η factor and ξ factor
    derivatives: int  # 1 for the value alone; 3 for the value, ∂/∂ξ and ∂/∂η

    def __len__(self) -> int:
        return len(self.modes[0])

    @cached_property
    def factors(self) -> tuple[Table, Table]:
        """The η and the ξ factors at the Gauss points, as (value or slope, factor, point)."""
        line = line_tables(self.xi.shape[1] - 1)
        return self.eta @ line, self.xi @ line

    @cached_property
    def at_points(self) -> Table:
        """(derivative, mode, Gauss point)"""
        eta, xi = self.factors
        return self._products(eta[[0, 0, 1]], xi[[0, 1, 0]])[: self.derivatives]

    @cached_property
    def at_nodes(self) -> Table:
        """(mode, Lobatto node)"""
        return self._products(self.eta, self.xi)

    @cached_property
    def from_nodes(self) -> Table:
        """The least-squares inverse of `at_nodes`."""
        return np.linalg.solve(self.at_nodes @ self.at_nodes.T, self.at_nodes).T

    def _products(self, eta: Table, xi: Table) -> Table:
        products = eta[..., self.modes[0], :, None] * xi[..., self.modes[1], None, :]
        return np.reshape(products, (*products.shape[:-2], -1))


@cache
def nodal_basis(degree: int) -> Basis:
    """Q_p, with ξ running fastest through the nodes."""
    count = degree + 1
    return Basis(np.eye(count), np.eye(count), np.divmod(np.arange(count**2), count), 3)


@cache
def pressure_basis(degree: int, triangle: bool) -> Basis:
    """The smallest space that holds both Q_{p-2} and P_{p-1}. Its first mode is the constant 1.

    On a triangle P_{p-1} is meant in x and y, so modes that vary with ξ vanish at the apex η = 1.
    """
    nodes, weights = lobatto(degree + 1)
    chebyshev = np.cos(np.arange(degree)[:, None] * np.arccos(nodes))
    legendre = _orthonormal(chebyshev, weights)
    inner = [(j, i) for j in range(degree - 1) for i in range(degree - 1)]
    if triangle:
        width = (1 - nodes) / 2
        families = chebyshev, width * chebyshev[:-1], width[None] ** (degree - 1)
        eta = np.concatenate([_orthonormal(family, weights * width) for family in families])
        modes = [(j + degree * (i > 0), i) for j, i in inner]
        modes += [(degree - 1, 0), (2 * degree - 1, degree - 1)]
    else:
        eta, modes = legendre, [*inner, (degree - 1, 0), (0, degree - 1)]
    eta_factors, xi_factors = np.array(modes).T
    return Basis(eta, legendre, (eta_factors, xi_factors), 1)


def _orthonormal(functions: Table, weights: Table) -> Table:
    """Gram-Schmidt on the rows, to a weighted mean square of 1."""
    gram = functions * weights @ functions.T / weights.sum()
    return np.linalg.solve(np.linalg.cholesky(gram), functions)
