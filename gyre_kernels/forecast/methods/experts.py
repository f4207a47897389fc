"""Online aggregation: an average of the other methods that follows whichever has been right."""

import numpy as np

from gyre_kernels.forecast.arrays import Array, known, ratio
from gyre_kernels.forecast.catalogue import VARIABLES
from gyre_kernels.forecast.dataset import Cases
from gyre_kernels.forecast.methods.base import Earlier, Memory, Method, Setting
from gyre_kernels.forecast.scores import losses

HEAD_START = 5  # the fullest model begins with as much weight as all the others together


class Experts(Method):
    """Exponential weights on each expert's discounted lead over the average itself.

    A lead is counted in units of its own daily scatter, as in Adapt-ML-Prod, so no rate needs
    tuning: a steady lead takes over within days, while a lucky one leaves an average.
    """

    needs = ("equal_weight", "climatology", "damped", "anchored", "ridge", "rain")

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._leads = Memory(setting, half_life_days=30)
        shape = (len(self.needs), len(setting.variables), setting.buckets)
        favourites = ["rain" if VARIABLES[name].is_rain else "ridge" for name in setting.variables]
        is_favourite = np.array(self.needs)[:, None] == np.array(favourites, str)
        self._prior = np.where(is_favourite, HEAD_START, 1)[..., None]
        self._weight: Array = np.full(shape, np.nan, np.float32)

    def update(self, cases: Cases, earlier: Earlier, truth: Array) -> None:
        forecasts = np.stack([earlier[name] for name in ("experts", *self.needs)])
        loss = known(losses(self.setting.variables, forecasts, truth))
        lead = self.setting.daily_means(loss[0] - loss[1:], cases)
        self._leads.add(np.stack([lead, lead**2]))
        total, squares = self._leads.total @ self.setting.neighbours(0.8)
        weight = self._prior * np.exp(known(ratio(total, np.sqrt(squares.clip(0)))))
        self._weight = (weight / weight.sum(0)).astype(np.float32)

    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        forecasts = np.stack([earlier[name] for name in self.needs])
        return np.asarray((self._weight[..., cases.bucket] * forecasts).sum(0))
