"""Online aggregation: an average of the other methods that follows whichever has been right."""

import numpy as np

from gyre_kernels.forecast.arrays import Array, known, ratio
from gyre_kernels.forecast.dataset import Cases
from gyre_kernels.forecast.methods.base import Earlier, Memory, Method, Setting
from gyre_kernels.forecast.scores import losses
from gyre_kernels.forecast.methods.regressions import P

LEARNING_RATE = P.get("eta", 1.0)  # a lead of 10% for ten days gives e times the weight


class Experts(Method):
    """Exponential weights on each expert's discounted loss, relative to the best's."""

    needs = ("equal_weight", "median", "bias_corrected", "damped", "anchored", "ridge", "rain")

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._daily_losses = Memory(setting, half_life_days=P.get("eh", 30))
        self._days = Memory(setting, half_life_days=P.get("eh", 30))

    def update(self, cases: Cases, earlier: Earlier, truth: Array) -> None:
        loss = losses(self.setting.variables, np.stack([earlier[n] for n in self.needs]), truth)
        count = self.setting.by_bucket(~np.isnan(loss[0]), cases)
        self._daily_losses.add(known(ratio(self.setting.by_bucket(known(loss), cases), count)))
        self._days.add(count > 0)

    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        if self._days.is_empty:
            return self.abstain(cases)
        neighbours = self.setting.neighbours(P.get("es", 0.3))
        loss, days = self._daily_losses.total @ neighbours, self._days.total @ neighbours
        regret = days * (ratio(loss + 1e-9, loss.min(0) + 1e-9) - 1)
        weight = np.exp(-LEARNING_RATE * regret)
        weight = ratio(weight, weight.sum(0) * (days > 0))[..., cases.bucket]
        return np.asarray((weight * np.stack([earlier[name] for name in self.needs])).sum(0))
