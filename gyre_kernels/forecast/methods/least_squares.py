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
    return known(features)


def normal_sums(setting: Setting, cases: Cases, x: Array, y: Array, weight: Array) -> Array:
    """[variable, bucket, feature, feature + target]: XᵀW[X Y], scaled so that a day counts once.

    A day's errors are so much alike that more cases in it tell little more.
    """
    both = np.concatenate([x, known(y)], axis=1)
    sums = np.zeros((len(x), setting.buckets, x.shape[1], both.shape[1]), np.float32)
    for bucket in np.unique(cases.bucket):
        chosen = np.flatnonzero(cases.bucket == bucket)
        rows = both.take(chosen, axis=-1)
        weighted = rows[:, : x.shape[1]] * (weight[:, None, chosen] / len(chosen))
        sums[:, bucket] = weighted @ rows.swapaxes(1, 2)
    return sums


class LeastSquares:
    """Minimises Σ w (y − xᵀβ)² + Σⱼ penaltyⱼ · mean(xⱼ²) βⱼ², so a penalty is worth so many days.

    Each bucket borrows its neighbours' cases, at a weight that falls by `sharing` a bucket.
    """

    def __init__(
        self, setting: Setting, half_life_days: float, penalty_days: float, sharing: float
    ) -> None:
        self._sums = Memory(setting, half_life_days)
        self._neighbours = setting.neighbours(sharing)
        self._penalty_days = penalty_days
        self.coefficients: Array | None = None  # [variable, bucket, feature, target]
        self.days: Array = np.zeros((len(setting.variables), setting.buckets))  # of evidence

    def update(self, sums: Array) -> None:
        self._sums.add(sums)
        total = self._sums.total
        pooled = (self._neighbours @ total.reshape(*total.shape[:2], -1)).reshape(total.shape)
        feature = np.arange(total.shape[2])
        gram, moments = pooled[..., : len(feature)], pooled[..., len(feature) :]
        self.days = gram[..., 0, 0].copy()
        penalty = np.where(feature, self._penalty_days, 0.01) / (self.days[..., None] + 1e-9)
        gram[..., feature, feature] += penalty * gram[..., feature, feature] + 1e-6
        self.coefficients = np.linalg.solve(gram, moments).astype(np.float32)

    def predict(self, cases: Cases, x: Array) -> Array:
        """[variable, target, case]; absent where there is no evidence yet."""
        if self.coefficients is None:
            return np.full((len(x), 1, len(cases)), np.nan, np.float32)
        fitted = np.einsum("vnft,vfn->vtn", self.coefficients[:, cases.bucket], x)
        return np.where(self.days[:, None, cases.bucket] > 1e-3, fitted, np.nan)
