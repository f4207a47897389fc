"""Anderson acceleration of the iteration x ← x - correction(x)."""

import numpy as np

from gyre_kernels.fem.arrays import Array, Namespace, to_host

_DEPTH = 6


class Anderson:
    """Mixes the last few iterates so that their corrections cancel best, in a weighted norm.

    The weights cover the leading unknowns; the others follow without being measured.
    """

    def __init__(self, xp: Namespace, weights: Array, size: int) -> None:
        self._xp, self._weights = xp, weights
        self._corrections = xp.empty((_DEPTH, len(weights)))
        self._iterates = xp.empty((_DEPTH, size))
        self._gram = np.empty((_DEPTH, _DEPTH))
        self.sizes: list[float] = []

    def add(self, x: Array, correction: Array) -> float:
        """Remember an iterate, and return the size of its correction."""
        xp, row, count = self._xp, len(self.sizes) % _DEPTH, min(len(self.sizes) + 1, _DEPTH)
        xp.multiply(correction[: len(self._weights)], self._weights, out=self._corrections[row])
        xp.subtract(x, correction, out=self._iterates[row])
        products = to_host(self._corrections[:count] @ self._corrections[row])
        self._gram[row, :count] = self._gram[:count, row] = products
        self.sizes.append(float(np.nan_to_num(products[row], nan=np.inf, posinf=np.inf) ** 0.5))
        return self.sizes[-1]

    def next(self) -> Array:
        count = min(len(self.sizes), _DEPTH)
        gram = self._gram[:count, :count]
        norms = np.sqrt(gram.diagonal()) + 1e-150
        cosines = gram / norms / norms[:, None] + 1e-12 * np.eye(count)
        mix = np.linalg.solve(cosines, norms.min() / norms) / norms
        return self._xp.asarray(mix / mix.sum()) @ self._iterates[:count]

    def steps_needed(self, tolerance: float) -> float:
        """At the pace of the last two steps."""
        recent = self.sizes[-3:]
        if not recent[-1] < recent[0]:
            return 0 if len(recent) == 1 and recent[0] < np.inf else np.inf
        pace = np.log(recent[0] / recent[-1]) / (len(recent) - 1)
        return float(np.log(recent[-1] / tolerance) / pace)
