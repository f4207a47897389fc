"""The fitted state of one product: its methods, their calibration, and what awaits its truth."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from gyre_kernels.core.errors import RunError
from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.arrays import DAY, Array
from gyre_kernels.forecast.calibration import Calibration
from gyre_kernels.forecast.catalogue import REFERENCES, SOURCE_PREFIX, TERRAIN, VARIABLES, Product
from gyre_kernels.forecast.dataset import Cases, forecast_variables, observe
from gyre_kernels.forecast.exposure import Exposure
from gyre_kernels.forecast.forecasts import Forecasts
from gyre_kernels.forecast.guards import bounds, reconcile, with_companions
from gyre_kernels.forecast.methods import BUILT_IN
from gyre_kernels.forecast.methods.base import Method, Setting
from gyre_kernels.forecast.methods.references import SingleSource
from gyre_kernels.forecast.methods.terrain import SPEED, WIND
from gyre_kernels.forecast.products import RIPE_AFTER
from gyre_kernels.forecast.scores import SCORE_SCHEMA
from gyre_kernels.forecast.tally import Tally
from gyre_kernels.forecast.timeline import DIRECTION, Timeline

LATE_TRUTH_DAYS = 7  # how long a case waits for a station that reports late


@dataclass(frozen=True)
class Plan:
    """What to forecast and score. None means all that there is."""

    product: Product
    variables: tuple[str, ...] | None = None
    methods: tuple[str, ...] | None = None
    window_days: int | None = None
    own_methods: Mapping[str, type[Method]] = field(default_factory=dict)
    exposure: Exposure | None = None

    def setting(self, archive: Archive) -> Setting:
        needed = with_companions(self.variables or tuple(VARIABLES))
        if self.exposure and not needed.isdisjoint(WIND):
            needed |= {SPEED, DIRECTION}
        variables = tuple(v for v in forecast_variables(archive, self.product) if v in needed)
        return Setting(self.product, variables, archive.sources, self.window_days, self.exposure)

    def start_methods(self, setting: Setting) -> dict[str, Method]:
        """Those asked for, with the references and all that they build on."""
        methods = {name: kind(setting) for name, kind in {**BUILT_IN, **self.own_methods}.items()}
        methods |= {SOURCE_PREFIX + name: SingleSource(setting, name) for name in setting.sources}
        if not self.exposure:
            del methods[TERRAIN]
        needed = {*REFERENCES, *(self.methods or methods)}
        for name in reversed(methods):
            if name in needed:
                needed.update(methods[name].needs)
        return {name: method for name, method in methods.items() if name in needed}


class Forecaster:
    def __init__(self, plan: Plan, archive: Archive) -> None:
        self.setting = plan.setting(archive)
        self.methods = plan.start_methods(self.setting)
        self.calibration = Calibration(self.setting)
        self.day: int | None = None  # it has learnt all that was known when this day began
        self._asked = plan.variables or self.setting.variables
        self._waiting: list[Forecasts] = []  # each in order of valid time

    def predict(self, cases: Cases) -> Forecasts:
        low, high = bounds(self.setting.variables)
        values = np.empty((len(self.methods), *cases.mean.shape), np.float32)
        answered = np.empty(values.shape, bool)
        earlier: dict[str, Array] = {}
        for index, (name, method) in enumerate(self.methods.items()):
            try:
                forecast = np.broadcast_to(method.predict(cases, earlier), cases.mean.shape)
                answered[index] = np.isfinite(forecast + cases.mean)
            except Exception as error:
                raise _failure(name, "predict", error) from error
            forecast = np.where(answered[index], forecast, cases.mean)
            earlier[name] = values[index] = np.minimum(np.maximum(forecast, low), high)
        quantiles, size = self.calibration.predict(cases, values)
        np.minimum(np.maximum(quantiles, low, out=quantiles), high, out=quantiles)
        reconcile(self.setting.variables, values, quantiles)
        calibrated = self.calibration.is_calibrated(cases)
        return Forecasts(
            self.setting, tuple(self.methods), cases, values, answered, quantiles, size, calibrated
        )

    def for_issuing(self) -> "Forecaster":
        """The same state, without the cases that it has yet to learn from."""
        light = copy(self)
        light._waiting = []
        return light

    def rehearse(self, cases: Cases) -> None:
        """Forecast cases in order to learn from them once their truth is known."""
        if len(cases):
            self._waiting.append(self.predict(cases[np.argsort(cases.valid_at, kind="stable")]))

    def learn(self, timeline: Timeline, day: int) -> Tally | None:
        """Score and learn from the cases whose truth was known when this day began."""
        self.day, setting = day, self.setting
        if (ripe := self._take_ripe(day * DAY)) is None:
            return None
        truth = observe(
            timeline, setting.product, setting.variables, ripe.cases.valid_at, day * DAY
        )
        observed = ~np.isnan(truth).all(0)
        if not observed.all():
            late = ~observed & (ripe.cases.valid_at > (day - LATE_TRUTH_DAYS) * DAY)
            self._waiting.insert(0, ripe[_in_order(ripe.cases.valid_at, late)])
            ripe, truth = ripe[np.flatnonzero(observed)], truth[:, observed]
        if not observed.any():
            return None
        for row, name in enumerate(setting.variables):
            if VARIABLES[name].circular:
                truth[row] = ripe.unwind(truth[row], row)
        truth.flags.writeable = ripe.values.flags.writeable = False
        earlier = dict(zip(self.methods, ripe.values, strict=True))
        for name, method in self.methods.items():
            try:
                method.update(ripe.cases, earlier, truth)
            except Exception as error:
                raise _failure(name, "update", error) from error
        self.calibration.update(ripe.cases, ripe.values, ripe.error_size, truth)
        return ripe.score(truth, day - 1)

    def table(self, tally: Tally | None, abstainers: bool = True) -> pl.DataFrame:
        """The score table of the variables that were asked for."""
        if tally is None:
            return SCORE_SCHEMA.to_frame()
        return tally.table(self.setting, tuple(self.methods), self._asked, abstainers)

    def _take_ripe(self, now: int) -> Forecasts | None:
        latest = now - RIPE_AFTER[self.setting.product].total_seconds()
        cuts = [(f, int(np.searchsorted(f.cases.valid_at, latest, "right"))) for f in self._waiting]
        self._waiting = [forecasts[cut:] for forecasts, cut in cuts if cut < len(forecasts.cases)]
        ripe = [forecasts[:cut] for forecasts, cut in cuts if cut]
        return Forecasts.join(ripe) if ripe else None


def _failure(method: str, action: str, error: Exception) -> RunError:
    problem = f"the method '{method}' failed to {action}: {type(error).__name__}: {error}"
    return RunError(problem, "Correct it, or take it out of the site's methods.")


def _in_order(valid_at: Array, chosen: Array) -> Array:
    cases = np.flatnonzero(chosen)
    return np.asarray(cases[np.argsort(valid_at[cases], kind="stable")])
