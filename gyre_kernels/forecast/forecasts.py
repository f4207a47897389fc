"""Every method's forecasts for some cases: to be scored, or to choose from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from gyre_kernels.forecast.arrays import DAY, Array, named, shortest_turn, to_times
from gyre_kernels.forecast.calibration import Calibration
from gyre_kernels.forecast.catalogue import BUCKETS, QUANTILES, YARDSTICKS, Slice
from gyre_kernels.forecast.dataset import Cases
from gyre_kernels.forecast.guards import bounds, reconcile
from gyre_kernels.forecast.methods.base import Setting
from gyre_kernels.forecast.scores import COUNTS, SUMS, crps, losses
from gyre_kernels.forecast.tally import Tally
from gyre_kernels.forecast.timeline import DIRECTION

_ARRAYS = ("values", "answered", "quantiles", "error_size", "calibrated")


@dataclass(frozen=True)
class Forecasts:
    setting: Setting
    methods: tuple[str, ...]  # the yardsticks come first
    cases: Cases
    values: Array  # [method, variable, case]; equal weight's where the method abstained
    answered: Array  # [method, variable, case]
    quantiles: Array  # [level, method, variable, case]
    error_size: Array  # [method, variable, case]
    calibrated: Array  # [variable, case]

    def __getitem__(self, which: slice | Array) -> Self:
        arrays = {name: getattr(self, name)[..., which] for name in _ARRAYS}
        return replace(self, cases=self.cases[which], **arrays)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        arrays = (np.concatenate([getattr(p, name) for p in parts], -1) for name in _ARRAYS)
        cases = Cases.join([part.cases for part in parts])
        return cls(parts[0].setting, parts[0].methods, cases, *arrays)

    def unwind(self, degrees: Array, row: int) -> Array:
        """The same directions, within 180° of the blend's."""
        return np.asarray(self.cases.mean[row] + shortest_turn(degrees - self.cases.mean[row]))

    def score(self, truth: Array, day: int) -> Tally:
        """The sums over these cases, whose truth arrived on that day."""
        setting = self.setting
        scored = ~np.isnan(truth + self.cases.mean)
        truth = np.where(scored, truth, np.nan)
        error = self.values - truth
        if DIRECTION in setting.variables:
            row = setting.variables.index(DIRECTION)
            error[:, row] = shortest_turn(error[:, row])
        terms = {
            "cases": scored,
            "covered": self.answered & scored,
            "within_80": (self.quantiles[0] <= truth) & (truth <= self.quantiles[-1]),
            "loss": losses(setting.variables, self.values, truth),
            "absolute_error": np.abs(error),
            "squared_error": error**2,
            "error": error,
            "crps": crps(self.quantiles, truth),
        }
        each = np.empty((len(terms), *error.shape), np.float32)
        for index, name in enumerate((*COUNTS, *SUMS)):
            each[index] = terms[name]
        each[np.isnan(each)] = 0
        key = self.cases.issued_at // DAY * setting.buckets + self.cases.bucket
        groups, group = np.unique(key, return_inverse=True)
        sums = each.reshape(-1, len(key)) @ np.eye(len(groups), dtype=np.float32)[group]
        issued_on, bucket = np.divmod(groups, setting.buckets)
        return Tally(
            issued_on, np.full_like(groups, day), bucket, sums.reshape(*each.shape[:3], -1)
        )

    def select(self, choices: Mapping[Slice, str], fitted: bool = True) -> pl.DataFrame:
        """One row a value, by the method chosen for its slice, or else by equal weight."""
        setting, cases = self.setting, self.cases
        row, case = np.ix_(*map(np.arange, cases.mean.shape))
        method = self._chosen(choices if fitted else {})[:, cases.bucket]
        method = np.where(self.answered[method, row, case], method, 0)
        values, quantiles = self.values[method, row, case], self.quantiles[:, method, row, case]
        if not fitted:
            rough, _ = Calibration(setting).predict(cases, values[None])
            quantiles = np.clip(rough[:, 0], *bounds(setting.variables))
        reconcile(setting.variables, values, quantiles)

        row, case = np.nonzero(~np.isnan(values))
        circular = np.array([name == DIRECTION for name in setting.variables])[row]
        table = np.concatenate([values[None], quantiles, self.values[: len(YARDSTICKS)]])
        table = table[:, row, case].astype(float).round(4)
        # A direction's quantiles turn with it, so near north they run below 0° or past 360°.
        table[: -len(YARDSTICKS)] -= np.where(circular, table[0] // 360 * 360, 0)
        table[-len(YARDSTICKS) :, circular] %= 360
        names = ("forecast", *QUANTILES, *YARDSTICKS)
        return pl.DataFrame(
            {
                "product": named([setting.product], np.zeros_like(row)),
                "variable": named(setting.variables, row),
                "bucket": named(list(BUCKETS[setting.product]), cases.bucket[case]),
                "issued_at": to_times(cases.issued_at[case]),
                "valid_at": to_times(cases.valid_at[case]),
                "method": named(self.methods, method[row, case]),
                **dict(zip(names, table.round(4), strict=True)),
                "calibrated": self.calibrated[row, case] & fitted,
            },
            nan_to_null=True,
        )

    def _chosen(self, choices: Mapping[Slice, str]) -> Array:
        """[variable, bucket]: the number of each slice's method."""
        product, number = self.setting.product, {name: n for n, name in enumerate(self.methods)}
        return np.array(
            [
                [number.get(choices.get(Slice(product, v, b), ""), 0) for b in BUCKETS[product]]
                for v in self.setting.variables
            ]
        )
