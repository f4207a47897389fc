"""What anyone could do without Gyre. A challenger has to beat these."""

import numpy as np

from gyre_kernels.forecast.arrays import Array, known, median_present, ratio
from gyre_kernels.forecast.dataset import Cases
from gyre_kernels.forecast.methods.base import Earlier, Memory, Method, Setting
from gyre_kernels.forecast.methods.least_squares import LeastSquares, design
from gyre_kernels.forecast.scores import losses
from gyre_kernels.forecast.timeline import DIRECTION


class EqualWeight(Method):
    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        return cases.mean


class Median(Method):
    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        return median_present(cases.sources)


class SingleSource(Method):
    def __init__(self, setting: Setting, source: str) -> None:
        super().__init__(setting)
        self._index = setting.sources.index(source)

    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        return np.asarray(cases.sources[self._index])


class BestSource(Method):
    """Of the sources at hand, the one with the lowest recent loss at this lead."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._sums = Memory(setting, half_life_days=30)

    def update(self, cases: Cases, earlier: Earlier, truth: Array) -> None:
        loss = losses(self.setting.variables, cases.sources, truth)
        self._sums.add(self.setting.daily_means(np.stack([known(loss), ~np.isnan(loss)]), cases))

    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        if self._sums.is_empty:
            return self.abstain(cases)
        loss = ratio(*self._sums.total)[..., cases.bucket]
        loss[np.isnan(loss) | np.isnan(cases.sources)] = np.inf
        best = np.take_along_axis(cases.sources, loss.argmin(0)[None], 0)[0]
        return np.where(np.isfinite(loss.min(0)), best, np.nan)


class Persistence(Method):
    """The latest reading; for a day, the last 24 hours over again."""

    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        return cases.guess("yesterday" if self.setting.product == "daily" else "persistence")


class Climatology(Method):
    """The station's daily cycle over the last weeks, once it has a week of them."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._fit = LeastSquares(setting, half_life_days=20, penalty_days=5, sharing=1)
        self._days = np.zeros((len(setting.variables), 1))

    def _cycle(self, cases: Cases) -> Array:
        return design(cases, [] if self.setting.product == "daily" else cases.daily_cycle)

    def update(self, cases: Cases, earlier: Earlier, truth: Array) -> None:
        observed = ~np.isnan(truth)
        self._days += observed.any(1, keepdims=True)
        self._fit.update(cases, self._cycle(cases), truth[:, None], observed.astype(np.float32))

    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        circular = np.array([[name == DIRECTION] for name in self.setting.variables])
        usual = self._fit.predict(cases, self._cycle(cases))[:, 0]
        usual = np.where(circular, cases.guess("climate"), usual)
        return np.where(self._days >= 7, usual, np.nan)
