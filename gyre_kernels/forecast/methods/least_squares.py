"""Ridge regression from running sums, one fit for each variable and lead bucket."""

from collections.abc import Sequence

import numpy as np

from gyre_kernels.forecast.arrays import Array, known
from gyre_kernels.forecast.dataset import Cases
from gyre_kernels.forecast.methods.base import Memory, Setting


def design(cases: Cases, columns: Sequence[Array]) -> Array:
    """[variable, feature, case]: a constant, then the columns, with zero for what is absent."""
    features = np.ones((len(cases.mean), 1 + len(columns), len(cases)), np.float32)
    for index, column in enumerate(columns, start=1):
        features[:, index] = column
    features[np.isnan(features)] = 0
    return features


class LeastSquares:
    """Minimises Σ w (y − xᵀβ)² + Σⱼ penaltyⱼ · mean(xⱼ²) βⱼ², so a penalty is worth so many days.

    A day counts once in each bucket: its errors are so alike that more cases tell little more.
    Each bucket borrows its neighbours' cases, at a weight that falls by `sharing` a bucket.
    """

    def __init__(
        self,
        setting: Setting,
        half_life_days: float,
        penalty_days: float,
        sharing: float,
        constant_penalty_days: float = 0.001,
    ) -> None:
        self._sums = Memory(setting, half_life_days)  # [variable, bucket, feature, x and y]
        self._neighbours = setting.neighbours(sharing)
        self._penalty_days = constant_penalty_days, penalty_days
        self._coefficients: Array | None = None  # [variable, bucket, target, feature]
        self.days: Array = np.zeros((len(setting.variables), setting.buckets))  # of evidence

    def update(self, cases: Cases, x: Array, y: Array, weight: Array) -> None:
        """From x [variable, feature, case], y [variable, target, case] and weights."""
        both, count = np.concatenate([x, known(y)], axis=1), x.shape[1]
        sums = np.zeros((len(x), len(self._neighbours), count, both.shape[1]), np.float32)
        for bucket, chosen in cases.by_bucket:
            rows, share = both[..., chosen], weight[:, None, chosen]
            sums[:, bucket] = (rows[:, :count] * (share / share.shape[-1])) @ rows.swapaxes(1, 2)
        self._sums.add(sums)
        if self._sums.has_moved:
            self._solve(count)

    def predict(self, cases: Cases, x: Array) -> Array:
        """[variable, target, case]; absent where there is no evidence yet."""
        if self._coefficients is None:
            return np.full((len(x), 1, len(cases)), np.nan, np.float32)
        fitted = np.empty((len(x), self._coefficients.shape[2], len(cases)), np.float32)
        for bucket, chosen in cases.by_bucket:
            fitted[..., chosen] = self._coefficients[:, bucket] @ x[..., chosen]
        return fitted

    def _solve(self, count: int) -> None:
        total = self._sums.total
        pooled = (self._neighbours @ total.swapaxes(1, 2)).swapaxes(1, 2)
        gram, moments, feature = pooled[..., :count], pooled[..., count:], np.arange(count)
        self.days = gram[..., 0, 0].copy()
        penalty = np.where(feature == 0, *self._penalty_days) / (self.days[..., None] + 1e-12)
        gram[..., feature, feature] += penalty * gram[..., feature, feature] + 1e-9
        solution = np.linalg.solve(gram, moments).swapaxes(2, 3)
        solution[self.days < 1e-4] = np.nan
        self._coefficients = solution.astype(np.float32)
