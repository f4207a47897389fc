"""Elements of any order, with their nodes in Gmsh's sequence, as images of the square."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gyre_kernels.fem.mesh import Coordinates

Floats = NDArray[np.float64]


def corner_weights(ticks: Floats) -> Floats:
    """(corner, η, ξ): bilinear. On a triangle (a, b, c, c) they add up to its barycentrics."""
    low, high = (1 - ticks) / 2, (1 + ticks) / 2
    rows = [(low, low), (low, high), (high, high), (high, low)]
    return np.stack([np.outer(in_eta, in_xi) for in_eta, in_xi in rows])


def bilinear(corners: Coordinates, ticks: Floats) -> Coordinates:
    """(..., corner) -> (..., η, ξ)."""
    flat: Coordinates = corners @ corner_weights(ticks).reshape(4, -1)
    return flat.reshape(*corners.shape[:-1], len(ticks), len(ticks))


@dataclass(frozen=True)
class Element:
    corners: int  # 1 for a point, 2 for a line
    order: int = 1
    hollow: bool = False  # no nodes inside, like the eight-node quad

    @property
    def node_count(self) -> int:
        if self.corners < 3:
            return 1 if self.corners == 1 else self.order + 1
        return len(self._lattice(self.order))

    @property
    def corner_nodes(self) -> list[int]:
        return [0, 1, 2, self.corners - 1]

    @property
    def turn(self) -> list[int]:
        """A triangle's nodes, as they would be listed from its next corner."""
        lattice = self._lattice(self.order)
        return [lattice.index((self.order - i - j, i)) for i, j in lattice]

    def bulge(self, nodes: Coordinates, ticks: Floats) -> Coordinates:
        """(..., node) -> (..., η, ξ): how far the element departs from its straight-sided self."""
        r, s = np.array(self._lattice(self.order)).T / self.order
        weights = corner_weights(ticks).reshape(4, -1)
        if self.corners == 4:
            straight = np.stack([(1 - r) * (1 - s), r * (1 - s), r * s, (1 - r) * s])
            wanted = weights[1] + weights[2], weights[2] + weights[3]
        else:
            straight = np.stack([1 - r - s, r, s])
            wanted = weights[1], weights[2] + weights[3]
        departure = nodes - nodes[..., : self.corners] @ straight
        flat: Coordinates = departure @ np.linalg.solve(self._modes(r, s), self._modes(*wanted))
        return flat.reshape(*nodes.shape[:-1], len(ticks), len(ticks))

    def _lattice(self, order: int) -> list[tuple[int, int]]:
        """Corners, then each side's nodes, then the inside as a smaller element."""
        if order <= 0:
            return [(0, 0)] if order == 0 else []
        unit = [(0, 0), (1, 0), (1, 1), (0, 1)] if self.corners == 4 else [(0, 0), (1, 0), (0, 1)]
        rim = [(order * i, order * j) for i, j in unit]
        for (i, j), (k, m) in zip(unit, unit[1:] + unit[:1], strict=True):
            rim += [(order * i + n * (k - i), order * j + n * (m - j)) for n in range(1, order)]
        inside = [] if self.hollow else self._lattice(order - (2 if self.corners == 4 else 3))
        return rim + [(i + 1, j + 1) for i, j in inside]

    def _modes(self, r: Floats, s: Floats) -> Floats:
        """(mode, point): a basis of the polynomials that the nodes determine."""
        n = self.order
        if self.corners == 3 and self.hollow:
            sides = [(1 - r - s, r), (r, s), (s, 1 - r - s)]
            along = [a * b * (b - a) ** k for a, b in sides for k in range(n - 1)]
            return np.stack([1 - r - s, r, s, *along])
        i, j = np.indices((n + 1, n + 1))
        kept = i + j <= n if self.corners == 3 else np.minimum(i, j) <= (1 if self.hollow else n)
        in_r, in_s = (np.arccos(np.clip(2 * t - 1, -1, 1)) for t in (r, s))
        return np.asarray(np.cos(np.outer(i[kept], in_r)) * np.cos(np.outer(j[kept], in_s)))
