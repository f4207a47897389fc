"""Methods that learn the error of the blend.

What sets a station apart from its forecasts is much the same at every lead, and shows best at
short ones, where the weather itself is well forecast. So buckets share their evidence, each
counting by its precision.
"""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from gyre_kernels.forecast.arrays import Array, known, mean_present, ratio
from gyre_kernels.forecast.catalogue import ABOUT_THE_SOURCES, GUESSES, TERRAIN, VARIABLES
from gyre_kernels.forecast.dataset import Cases
from gyre_kernels.forecast.methods.base import Earlier, Memory, Method, Setting
from gyre_kernels.forecast.methods.least_squares import LeastSquares, design

HALF_LIFE_DAYS = 45
HUBER_KNEE = 0.7  # in mean absolute errors


class BiasCorrected(Method):
    """Each source less its bias, weighted by how steady its error has been."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._sums = Memory(setting, half_life_days=30)
        shape = (len(setting.sources), len(setting.variables), setting.buckets)
        self._bias = self._weight = np.full(shape, np.nan, np.float32)

    def update(self, cases: Cases, earlier: Earlier, truth: Array) -> None:
        setting, error = self.setting, cases.sources - truth
        powers = np.stack([~np.isnan(error), known(error), known(error) ** 2])
        self._sums.add(setting.daily_means(powers, cases))

        days, total, squares = self._sums.total @ setting.neighbours(0.3)
        variance = ratio(squares - ratio(total**2, days + 1), days)
        precision = known(1 / (variance + (0.1 * setting.typical_error) ** 2))
        evidence, weighted = (self._sums.total[:2] * precision) @ setting.neighbours(0.7)
        bias = ratio(weighted, evidence)
        # James and Stein's shrinkage: a bias counts as far as it stands out from its own noise.
        self._bias = (bias * ratio(bias**2, bias**2 + ratio(1, evidence))).astype(np.float32)
        self._weight = known(ratio(precision, precision.max(0)) ** (2 * days / (days + 3)))

    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        corrected = cases.sources - self._bias[..., cases.bucket]
        return mean_present(corrected, 0, self._weight.astype(np.float32)[..., cases.bucket])


class Regression(Method):
    """Corrects the bias-corrected blend by a robust regression on `predictors`."""

    needs: ClassVar[tuple[str, ...]] = ("bias_corrected", "climatology")
    penalty_days = 2.0
    sharing = 0.3

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._fit = LeastSquares(
            setting, HALF_LIFE_DAYS, self.penalty_days, self.sharing, self.penalty_days / 2
        )
        self._misses = Memory(setting, half_life_days=30)
        self._rows = np.flatnonzero([not VARIABLES[name].is_rain for name in setting.variables])

    @abstractmethod
    def predictors(self, cases: Cases, blend: Array, earlier: Earlier) -> list[Array]:
        """Arrays [variable, case] or [case]."""

    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        blend, forecast = earlier["bias_corrected"], self.abstain(cases)
        x = design(cases, self.predictors(cases, blend, earlier))[self._rows]
        forecast[self._rows] = blend[self._rows] + self._fit.predict(cases, x)[:, 0]
        return forecast

    def update(self, cases: Cases, earlier: Earlier, truth: Array) -> None:
        blend = earlier["bias_corrected"]
        x = design(cases, self.predictors(cases, blend, earlier))[self._rows]
        error = (truth - blend)[self._rows]
        missed = np.abs(error - known(self._fit.predict(cases, x)[:, 0]))
        self._fit.update(cases, x, error[:, None], self._weights(cases, missed))

    def _weights(self, cases: Cases, missed: Array) -> Array:
        """Huber's, which aim at the median and resist a faulty reading, times the precision."""
        self._misses.add(self.setting.daily_means(np.stack([known(missed), missed >= 0]), cases))
        total, days = self._misses.total @ self.setting.neighbours(0.1)
        usual = ((total + 1e-9) / (days + 1e-12)).astype(np.float32)
        precision = np.minimum(usual[:, [self.setting.buckets // 2 - 1]] / usual, 1) ** 2
        knee = HUBER_KNEE * usual[:, cases.bucket]
        return known(precision[:, cases.bucket] * knee / np.maximum(missed, knee))


class Damped(Regression):
    """Draws the blend towards the station's recent climate, as far as each lead calls for."""

    def predictors(self, cases: Cases, blend: Array, earlier: Earlier) -> list[Array]:
        return [cases.guess("climate") - blend, _to_climate(cases, blend, earlier)]


class Anchored(Regression):
    """Starts from the latest observation, and lets go of it as the lead grows."""

    def predictors(self, cases: Cases, blend: Array, earlier: Earlier) -> list[Array]:
        return _anchors(cases, blend)


class Ridge(Regression):
    """Weighs every source and every guess, the time of day and the rest of the weather."""

    needs = (*Regression.needs, TERRAIN)
    penalty_days = 8.0
    sharing = 0.6

    def predictors(self, cases: Cases, blend: Array, earlier: Earlier) -> list[Array]:
        return [
            cases.mean - blend,
            *(cases.sources - cases.mean),
            *(
                guess - (cases.mean if name in ABOUT_THE_SOURCES else blend)
                for name, guess in zip(GUESSES, cases.guesses, strict=True)
            ),
            *_anchors(cases, blend),
            _to_climate(cases, blend, earlier),
            *(cases.daily_cycle if self.setting.product != "daily" else ()),
            *cases.weather,
            *np.abs(cases.weather),
            cases.spread,
            *([earlier[TERRAIN] - cases.mean] if TERRAIN in earlier else []),
        ]


def _to_climate(cases: Cases, blend: Array, earlier: Earlier) -> Array:
    usual = earlier["climatology"]
    return np.where(usual == cases.mean, cases.guess("climate"), usual) - blend


def _anchors(cases: Cases, blend: Array) -> list[Array]:
    """The latest error and the latest reading, each fading quickly and slowly."""
    anchors = [cases.guess(name) - blend for name in ("latest_error", "persistence")]
    fading = [np.exp(-cases.lead_h / hours) for hours in (2, 8)]
    return [anchor * share for anchor in anchors for share in fading]
