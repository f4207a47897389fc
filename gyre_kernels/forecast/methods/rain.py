"""Rain: logistic regression for its chance, and Poisson regression for its expected amount.

Both are fitted by likelihood, so over time the forecasts add up to what was observed.
"""

import numpy as np

from gyre_kernels.forecast.arrays import Array, known, mean_present, ratio
from gyre_kernels.forecast.dataset import Cases
from gyre_kernels.forecast.methods.base import Earlier, Memory, Method, Setting

HALF_LIFE_DAYS = 120  # rain is rare, so its evidence is kept for long
TRACE_MM, TRACE_CHANCE = 0.02, 0.02
NEARBY = ("smoothed", "day_mean", "earlier_runs")  # a shower is seldom forecast to the hour


class Chance:
    """Logistic regression around the sources' own log odds.

    By Laplace's approximation, past days are a quadratic around the coefficients that they gave.
    """

    CASES_A_DAY = 4  # that are independent
    LARGEST_PULL = 4  # of one case on its log odds, however great the surprise

    def __init__(self, setting: Setting) -> None:
        self._setting, self._row = setting, setting.variables.index("pop")
        self._past = Memory(setting, HALF_LIFE_DAYS)  # [feature, feature + 1]: H and Hβ
        self._coefficients: Array | None = None
        # Coefficients start at "believe the sources", who know a wet day better than a wet hour.
        self._prior_precision = 30 if setting.product == "daily" else 3

    def predict(self, cases: Cases) -> Array | float:
        if self._coefficients is None:
            return np.nan
        x, offset = self._predictors(cases)
        return _logistic(offset + self._coefficients @ x)

    def update(self, cases: Cases, truth: Array) -> None:
        x, offset = self._predictors(cases)
        if not (seen := ~np.isnan(truth + offset)).any():
            return
        x, offset, wet = x[:, seen], offset[seen], truth[seen]
        weight = self.CASES_A_DAY / seen.sum()
        beta = np.zeros(len(x)) if self._coefficients is None else self._coefficients
        prior = self._prior_precision * np.eye(len(x), len(x) + 1) + self._past.total
        for _ in range(2):  # Newton's steps, damped so that a surprise cannot overshoot
            chance = _logistic(offset + beta @ x)
            curvature = np.maximum(chance * (1 - chance), np.abs(wet - chance) / self.LARGEST_PULL)
            hessian = weight * (x * curvature) @ x.T
            today = np.column_stack([hessian, hessian @ beta + weight * x @ (wet - chance)])
            system = prior + today
            step = np.linalg.solve(system[:, :-1], system[:, -1]) - beta
            beta = beta + step / max(1, np.abs(step @ x).max())
        self._past.add(today)
        self._coefficients = beta

    def _predictors(self, cases: Cases) -> tuple[Array, Array]:
        offset, signals = _log_odds(cases.mean[self._row]), []
        for name, link in (("pop", _log_odds), ("precip_mm", _log_amount)):
            if name in self._setting.variables:
                row = self._setting.variables.index(name)
                blend = link(cases.mean[row])
                guesses = [cases.guess(g)[row] for g in (*NEARBY, "climate", "persistence")]
                *others, latest = link(np.stack(guesses)) - blend
                each = mean_present(link(cases.sources[:, row])) - blend
                lately = latest * np.exp(-cases.lead_h / 2)
                signals += [blend - link(np.array(0.1)), each, *others, lately]
        far = cases.lead_h / (cases.lead_h + 72)
        cycle = cases.daily_cycle[:2] if self._setting.product != "daily" else ()
        x = np.stack([np.ones(len(cases)), far, far * signals[0], *signals, *cycle])
        return known(x), offset


class Amount:
    """A sum of amounts with weights that are never negative, so no cloudburst is extrapolated.

    Online EM: each term is credited with its share of the rain that fell, and its weight is that
    credit over all the rain that the term foretold.
    """

    PRIOR_MM = 1.0  # an hour; the evidence that a starting weight is worth

    def __init__(self, setting: Setting) -> None:
        self._setting, self._row = setting, setting.variables.index("precip_mm")
        self._sums = Memory(setting, HALF_LIFE_DAYS)
        self._hours = 24 if setting.product == "daily" else 1
        self._start = np.array([*[0.4] * len(setting.sources), 0.25, 0.1, 0.2, 0.2, 0.05])[:, None]
        self._weight = np.repeat(self._start, setting.buckets, axis=1)  # [term, bucket]

    def predict(self, cases: Cases) -> Array | float:
        return np.nan if self._sums.is_empty else self._terms(cases)[1].sum(0)

    def update(self, cases: Cases, truth: Array) -> None:
        amounts, terms = self._terms(cases)
        credit = truth * terms / terms.sum(0)
        sums = np.where(np.isnan(credit), 0, [credit, amounts])
        self._sums.add(self._setting.daily_means(sums, cases))
        credited, foretold = self._sums.total @ self._setting.neighbours(0.6)
        prior = self.PRIOR_MM * self._hours
        self._weight = (credited + prior * self._start) / (foretold + prior)

    def _terms(self, cases: Cases) -> tuple[Array, Array]:
        """[term, case], before and after weighting."""
        row, blend = self._row, cases.mean[self._row]
        present = ~np.isnan(cases.sources[:, row])
        shares = known(ratio(cases.sources[:, row], present.sum(0)))  # of the blend
        nearby = np.stack([cases.guess(name)[row] for name in NEARBY])
        lately = known(cases.guess("persistence")[row]) * np.exp(-cases.lead_h / 2)
        drizzle = np.full_like(blend, 0.1 * self._hours)
        amounts = np.vstack(
            [shares, np.where(np.isnan(nearby), blend, nearby), lately, drizzle]
        ).clip(0)
        return amounts, amounts * self._weight[:, cases.bucket]


class Rain(Method):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        kinds: dict[str, type[Chance | Amount]] = {"pop": Chance, "precip_mm": Amount}
        self._models = {
            row: kinds[name](setting) for row, name in enumerate(setting.variables) if name in kinds
        }

    def predict(self, cases: Cases, earlier: Earlier) -> Array:
        forecast = self.abstain(cases)
        for row, model in self._models.items():
            forecast[row] = model.predict(cases)
        return forecast

    def update(self, cases: Cases, earlier: Earlier, truth: Array) -> None:
        for row, model in self._models.items():
            model.update(cases, truth[row])


def _logistic(log_odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-np.clip(log_odds, -12, 12))))


def _log_amount(amount_mm: Array) -> Array:
    return np.asarray(np.log(np.maximum(amount_mm, 0) + TRACE_MM))


def _log_odds(chance: Array) -> Array:
    chance = np.clip(chance, 0, 1)
    return np.asarray(np.log((chance + TRACE_CHANCE) / (1 - chance + TRACE_CHANCE)))
