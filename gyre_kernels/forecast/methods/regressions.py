"""Methods that learn the error of the blend."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from gyre_kernels.forecast.arrays import Array, known, mean_present, ratio
from gyre_kernels.forecast.catalogue import VARIABLES
from gyre_kernels.forecast.dataset import Cases
from gyre_kernels.forecast.methods.base import Earlier, Memory, Method, Setting
from gyre_kernels.forecast.methods.least_squares import LeastSquares, design, normal_sums

import os, json

P = json.loads(os.environ.get("P", "{}"))


class BiasCorrected(Method):
    """Each source less its recent bias, weighted by how steady its error has been."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._sums = Memory(setting, half_life_days=P.get("bh", 20))

    def update(self, cases: Cases, earlier: Earlier, truth: Array) -> None:
        error = cases.sources - truth
        powers = np.stack([~np.isnan(error), known(error), known(error) ** 2])
        self._sums.add(self.setting.by_bucket(powers, cases))

    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        if self._sums.is_empty:
            return self.abstain(cases)
        count, total, squares = self._sums.total @ self.setting.neighbours(0.5)
        bias = ratio(total, count)
        variance = ratio(squares, count) - bias**2 + (0.1 * self.setting.typical_error) ** 2
        weight = known(variance ** -P.get("bp", 2.0))
        corrected = cases.sources - bias.astype(np.float32)[..., cases.bucket]
        return mean_present(corrected, 0, weight.astype(np.float32)[..., cases.bucket])


class Regression(Method):
    """Corrects the bias-corrected blend by a robust regression on `predictors`."""

    needs = ("bias_corrected",)
    # Each fit's half-life and penalty in days, and what a bucket shares with its neighbours.
    fits: ClassVar[tuple[tuple[float, float, float], ...]] = ((30, 1, 0.2),)

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._fits = [LeastSquares(setting, *fit) for fit in self.fits]
        self._rain = np.array([[VARIABLES[name].is_rain] for name in setting.variables])

    @abstractmethod
    def predictors(self, cases: Cases, blend: Array) -> list[Array]:
        """Arrays [variable, case] or [case]."""

    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        blend = earlier["bias_corrected"]
        correction = self._correction(cases, design(cases, self.predictors(cases, blend)))
        return np.where(self._rain, np.nan, blend + correction)

    def update(self, cases: Cases, earlier: Earlier, truth: Array) -> None:
        blend = earlier["bias_corrected"]
        x, error = design(cases, self.predictors(cases, blend)), truth - blend
        # Huber's weights aim the fit at the median, and keep a faulty reading from steering it.
        missed = np.abs(error - known(self._correction(cases, x)))
        knee = P.get("knee", 0.7) * mean_present(missed, axis=-1)[:, None] + 1e-6
        weight = known(knee / np.maximum(missed, knee))
        sums = normal_sums(self.setting, cases, x, error[:, None], weight)
        for fit in self._fits:
            fit.update(sums)

    def _correction(self, cases: Cases, x: Array) -> Array:
        return np.asarray(np.mean([fit.predict(cases, x)[:, 0] for fit in self._fits], axis=0))


class Damped(Regression):
    """Draws the blend towards the station's recent climate, as far as each lead calls for."""

    def predictors(self, cases: Cases, blend: Array) -> list[Array]:
        return [cases.guess("climate") - blend]


class Anchored(Regression):
    """Starts from the latest observation, and lets go of it as the lead grows."""

    def predictors(self, cases: Cases, blend: Array) -> list[Array]:
        anchors = [cases.guess(name) - blend for name in ("latest_error", "persistence")]
        return [*anchors, *(anchor * np.exp(-cases.lead_h / 3) for anchor in anchors)]


class Ridge(Regression):
    """Weighs every source and every guess, the time of day and the rest of the weather."""

    fits = P.get("fits", ((90, 3, 0.5), (20, 8, 0.5)))

    def predictors(self, cases: Cases, blend: Array) -> list[Array]:
        anchors = [cases.guess(name) - blend for name in ("latest_error", "persistence")]
        cycle = cases.harmonics(2) if self.setting.product != "daily" else []
        return [
            cases.mean - blend,
            *(cases.sources - cases.mean),
            *(cases.guesses[:10] - blend),
            *(cases.guesses[10:] - cases.mean),
            *(anchor * np.exp(-cases.lead_h / hours) for anchor in anchors for hours in (2, 8)),
            *cycle,
            *cases.weather,
            cases.spread,
        ]
