"""Rain: logistic regression for its chance, and Poisson regression for its expected amount.

Both have canonical links, so over time the forecasts add up to what was observed.
"""

import numpy as np

from gyre_kernels.forecast.arrays import Array, known, mean_present
from gyre_kernels.forecast.catalogue import VARIABLES
from gyre_kernels.forecast.dataset import Cases
from gyre_kernels.forecast.methods.base import Earlier, Memory, Method, Setting
from gyre_kernels.forecast.methods.regressions import P

PRIOR_PRECISION = P.get("rp", 0.3)  # of each coefficient, which starts at "believe the sources"
NEWTON_STEPS = 3
TRACE_MM, TRACE_CHANCE = 0.02, 0.02


class OnlineGlm:
    """Laplace's approximation: past days are a quadratic around the coefficients that they gave."""

    def __init__(self, setting: Setting, logistic: bool) -> None:
        self._logistic = logistic
        self._past = Memory(setting, half_life_days=120)  # [feature, feature + 1]: H and Hβ
        self.coefficients: Array | None = None

    def mean(self, linear: Array) -> Array:
        odds = np.exp(np.clip(linear, -12, 6))
        return np.asarray(odds / (1 + odds) if self._logistic else odds)

    def update(self, x: Array, offset: Array, y: Array, weight: float) -> None:
        beta = np.zeros(len(x)) if self.coefficients is None else self.coefficients
        prior = PRIOR_PRECISION * np.eye(len(x), len(x) + 1) + self._past.total
        for _ in range(NEWTON_STEPS):
            mean = self.mean(offset + beta @ x)
            variance = mean * (1 - mean) if self._logistic else mean
            hessian = weight * (x * variance) @ x.T
            today = np.column_stack([hessian, hessian @ beta + weight * x @ (y - mean)])
            system = prior + today
            step = np.linalg.solve(system[:, :-1], system[:, -1]) - beta
            beta = beta + step / max(1, np.abs(step @ x).max())  # a cloudburst must not overshoot
        self._past.add(today)
        self.coefficients = beta


class Rain(Method):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self._rows = {v: row for row, v in enumerate(setting.variables) if VARIABLES[v].is_rain}
        self._models = {name: OnlineGlm(setting, logistic=name == "pop") for name in self._rows}

    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        forecast = self.abstain(cases)
        for name, (x, offset) in self._predictors(cases).items():
            model = self._models[name]
            if model.coefficients is not None:
                forecast[self._rows[name]] = model.mean(offset + model.coefficients @ x)
        return forecast

    def update(self, cases: Cases, earlier: Earlier, truth: Array) -> None:
        for name, (x, offset) in self._predictors(cases).items():
            observed = truth[self._rows[name]]
            seen = ~np.isnan(observed + offset)
            if seen.any():
                self._models[name].update(
                    x[:, seen], offset[seen], observed[seen], P.get("rw", 4) / seen.sum()
                )

    def _predictors(self, cases: Cases) -> dict[str, tuple[Array, Array]]:
        """For each variable, the features and what the sources alone say, on the link's scale."""
        offsets, signals = {}, []
        for name, row in self._rows.items():
            link = _log_odds if name == "pop" else _log_amount
            offsets[name] = offset = link(cases.mean[row])
            signals += [
                offset - link(np.array(0.1)),
                mean_present(link(cases.sources[:, row])) - offset,
                *(
                    link(cases.guess(g)[row]) - offset
                    for g in ("smoothed", "day_mean", "earlier_runs", "climate")
                ),
                (link(cases.guess("persistence")[row]) - offset) * np.exp(-cases.lead_h / 2),
            ]
        if not offsets:
            return {}
        far = cases.lead_h / (cases.lead_h + 72)
        cycle = cases.harmonics(1) if self.setting.product != "daily" else []
        x = known(np.stack([np.ones(len(cases)), far, far * signals[0], *signals, *cycle]))
        return {name: (x, offset) for name, offset in offsets.items()}


def _log_amount(amount_mm: Array) -> Array:
    return np.asarray(np.log(np.maximum(amount_mm, 0) + TRACE_MM))


def _log_odds(chance: Array) -> Array:
    chance = np.clip(chance, 0, 1)
    return np.asarray(np.log((chance + TRACE_CHANCE) / (1 - chance + TRACE_CHANCE)))
