"""Quantiles for every method, learnt from the errors that it really made."""

from statistics import NormalDist

import numpy as np

from gyre_kernels.forecast.arrays import Array, known
from gyre_kernels.forecast.catalogue import QUANTILES
from gyre_kernels.forecast.dataset import Cases
from gyre_kernels.forecast.methods.base import Memory, Setting
from gyre_kernels.forecast.methods.least_squares import LeastSquares, design

LEVELS = np.array(list(QUANTILES.values()))
CALIBRATED_AFTER_DAYS = 3

# Errors are counted in units of their expected size; before any, they are taken to be normal.
ERROR_EDGES = np.linspace(-6, 6, 97)
NORMAL_SHARES = np.diff([NormalDist(0, np.sqrt(np.pi / 2)).cdf(edge) for edge in ERROR_EDGES])
RAIN_EDGES_MM = np.array([0, 0, *np.geomspace(0.05, 400, 27)])  # the first class is "dry"
FORECAST_CLASSES_MM = np.geomspace(0.01, 40, 13)


def histogram_quantiles(counts: Array, edges: Array) -> Array:
    """[level, ...] from counts [..., bin], taken as spread evenly within each bin."""
    below = np.cumsum(counts, axis=-1)
    wanted = below[..., -1:] * LEVELS
    index = (below[..., None, :] < wanted[..., None]).sum(-1)
    beyond = (np.take_along_axis(below, index, -1) - wanted) / np.take_along_axis(counts, index, -1)
    quantiles = edges[index + 1] - beyond * np.diff(edges)[index]
    return np.asarray(np.moveaxis(quantiles, -1, 0), np.float32)


def _count(shape: tuple[int, ...], indices: tuple[Array, ...], weight: Array) -> Array:
    cell = np.ravel_multi_index(indices, shape)
    weights = np.broadcast_to(weight, cell.shape).ravel()
    return np.bincount(cell.ravel(), weights, np.prod(shape)).reshape(shape)


class ErrorModel:
    """error = size × shape. The size follows lead, hour and the sources' disagreement.

    The shape is counted against the size that was predicted at the time, not the one fitted
    afterwards, so intervals that proved too narrow widen by themselves.
    """

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self.size_fit = LeastSquares(setting, half_life_days=10, penalty_days=5, sharing=0.2)
        self._counts = Memory(setting, half_life_days=10)
        self._shape = histogram_quantiles(NORMAL_SHARES[None, None], ERROR_EDGES)

    def _features(self, cases: Cases) -> Array:
        unusual = cases.mean - cases.guess("climate")
        cycle = cases.daily_cycle[:2] if self._setting.product != "daily" else []
        return design(cases, [cases.spread, unusual, np.abs(unusual), *cycle])

    def size(self, cases: Cases) -> Array:
        """[method, variable, case]: the absolute error to expect."""
        typical = self._setting.typical_error
        fitted = self.size_fit.predict(cases, self._features(cases)).swapaxes(0, 1)
        assumed = np.maximum(typical * (0.8 + cases.lead_h / 150), cases.spread)
        return np.where(np.isnan(fitted), assumed, np.maximum(fitted, 0.05 * typical))

    def quantiles(self, values: Array, size: Array) -> Array:
        return np.asarray(values + size * self._shape[..., None])

    def update(self, cases: Cases, values: Array, size: Array, truth: Array) -> None:
        error, seen = truth - values, ~np.isnan(truth + cases.mean)
        x, y = self._features(cases), np.abs(error).swapaxes(0, 1)
        self.size_fit.update(cases, x, y, seen.astype(np.float32))
        bins = len(NORMAL_SHARES)
        place = (known(error / size) - ERROR_EDGES[0]) * (bins / np.ptp(ERROR_EDGES))
        method, variable, _ = np.ix_(*map(np.arange, values.shape))
        indices = method, variable, np.clip(place, 0, bins - 1).astype(np.intp)
        self._counts.add(_count((*values.shape[:2], bins), indices, seen / len(cases)))
        if self._counts.has_moved:
            self._shape = histogram_quantiles(self._counts.total + NORMAL_SHARES, ERROR_EDGES)


class RainModel:
    """The amounts that followed each class of forecast, kept in order as in isotonic regression."""

    def __init__(self, setting: Setting) -> None:
        self._counts = Memory(setting, half_life_days=120)
        middles = np.append(0, FORECAST_CLASSES_MM * 1.4)[:, None]
        # Before any evidence: wet with a chance that grows with the amount, then exponential.
        wet = middles / (middles + 0.5)
        exceeded = wet * np.exp(-RAIN_EDGES_MM[1:] / (middles + 0.5))
        self._prior = 0.02 * -np.diff(exceeded, prepend=1) + 1e-12
        self._table = histogram_quantiles(self._prior[None], RAIN_EDGES_MM)

    def quantiles(self, values: Array) -> Array:
        """[level, method, case] from forecasts [method, case]."""
        table = np.broadcast_to(self._table, (len(LEVELS), len(values), len(self._prior)))
        chosen = table[:, np.arange(len(values))[:, None], self._classes(values)]
        return np.where(np.isnan(values), np.nan, chosen)

    def update(self, values: Array, truth: Array) -> None:
        amount = np.searchsorted(RAIN_EDGES_MM[1:-1], known(truth))
        indices = np.arange(len(values))[:, None], self._classes(values), amount
        weight = ~np.isnan(truth + values[0]) / len(truth)
        self._counts.add(_count((len(values), *self._prior.shape), indices, weight))
        if not self._counts.has_moved:
            return
        table = histogram_quantiles(self._counts.total + self._prior, RAIN_EDGES_MM)
        falling = np.minimum.accumulate(table[..., ::-1], axis=-1)[..., ::-1]
        self._table = (np.maximum.accumulate(table, axis=-1) + falling) / 2

    @staticmethod
    def _classes(values: Array) -> Array:
        return np.asarray(np.searchsorted(FORECAST_CLASSES_MM, values))


class Calibration:
    def __init__(self, setting: Setting) -> None:
        self._errors, self._rain = ErrorModel(setting), RainModel(setting)
        self._row = {name: row for row, name in enumerate(setting.variables)}

    def is_calibrated(self, cases: Cases) -> Array:
        return np.asarray(self._errors.size_fit.days[:, cases.bucket] >= CALIBRATED_AFTER_DAYS)

    def predict(self, cases: Cases, values: Array) -> tuple[Array, Array]:
        """Quantiles [level, method, variable, case], and the expected size of each error."""
        size = np.broadcast_to(self._errors.size(cases), values.shape)
        quantiles = self._errors.quantiles(values, size)
        if (row := self._row.get("precip_mm")) is not None:
            quantiles[:, :, row] = self._rain.quantiles(values[:, row])
        if (row := self._row.get("pop")) is not None:
            quantiles[:, :, row] = np.nan  # a probability is its own distribution
        return quantiles, size

    def update(self, cases: Cases, values: Array, size: Array, truth: Array) -> None:
        self._errors.update(cases, values, size, truth)
        if (row := self._row.get("precip_mm")) is not None:
            self._rain.update(values[:, row], truth[row])
