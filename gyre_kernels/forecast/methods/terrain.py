"""The providers' wind, as the terrain solver carries it to the station."""

import numpy as np

from gyre_kernels.forecast.arrays import Array, known, ratio, shortest_turn
from gyre_kernels.forecast.dataset import Cases
from gyre_kernels.forecast.methods.base import Earlier, Memory, Method, Setting
from gyre_kernels.forecast.timeline import DIRECTION

SPEED, GUST = "wind_speed_ms", "wind_gust_ms"
WIND = (SPEED, GUST, DIRECTION)


class Terrain(Method):
    """The pattern by direction is the solver's alone.

    What is learnt is the same for every direction: a factor for the speeds, which takes up hedges
    and the providers' bias, and an offset for the vane.
    """

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._sums = Memory(setting, half_life_days=30)
        self._is_angle = np.array([[name == DIRECTION] for name in setting.variables])

    def update(self, cases: Cases, earlier: Earlier, truth: Array) -> None:
        modelled = self._modelled(cases)
        turn = np.radians(truth - modelled)
        pairs = np.where(self._is_angle, [np.sin(turn), np.cos(turn)], [truth, modelled])
        self._sums.add(self.setting.daily_means(known(pairs + 0 * turn), cases))

    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        modelled = self._modelled(cases)
        if self._sums.is_empty:
            return modelled
        above, below = self._sums.total @ self.setting.neighbours(0.7)
        factor = np.where(below > 0, ratio(above, below), 1)[:, cases.bucket]
        offset = np.degrees(np.arctan2(above, below))[:, cases.bucket]
        turned = cases.mean + shortest_turn(modelled + offset - cases.mean)
        return np.where(self._is_angle, turned, factor * modelled)

    def _modelled(self, cases: Cases) -> Array:
        modelled, exposure = self.abstain(cases), self.setting.exposure
        row = {name: index for index, name in enumerate(self.setting.variables)}
        if exposure and SPEED in row and DIRECTION in row:
            approaching = cases.mean[row[SPEED]]
            speed, direction = exposure.wind(approaching, cases.mean[row[DIRECTION]])
            modelled[row[SPEED]], modelled[row[DIRECTION]] = speed, direction
            if GUST in row:  # hills change the mean wind, and leave the eddies much as they were
                modelled[row[GUST]] = cases.mean[row[GUST]] + speed - approaching
        return modelled
