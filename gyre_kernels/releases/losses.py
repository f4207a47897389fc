"""The evidence on one slice: several methods' losses on the same cases, summed by day."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from math import ceil, inf

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gyre_kernels.forecast.arrays import DAY
from gyre_kernels.forecast.catalogue import EQUAL_WEIGHT
from gyre_kernels.forecast.scores import standard_error, student_cdf

ROUND_OFF = 1e-6  # relative; methods that agree this closely are the same forecast

Days = NDArray[np.int64]  # since 1970, in UTC
Sums = NDArray[np.float64]


@dataclass(frozen=True)
class Comparison:
    """How much more one method lost than another, per case."""

    excess: float
    standard_error: float
    days: int

    def is_better_by(self, standard_errors: float) -> bool:
        return self.excess < -standard_errors * self.standard_error

    @property
    def clearly_better(self) -> bool:
        return self.is_better_by(1)

    def p_value(self, direction: float) -> float:
        """The chance of an excess this far in `direction` (±1) between equals, by Student's t."""
        if self.excess == 0 or self.days < 2:
            return 0.5
        t = self.excess / self.standard_error if self.standard_error else self.excess * inf
        return student_cdf(-direction * t, self.days - 1)


@dataclass(frozen=True)
class Losses:
    """A row for each day of issue and day of scoring, ordered by the latter."""

    methods: tuple[str, ...]
    issued_on: Days
    scored_on: Days
    cases: Sums
    covered: Sums  # by row and method: the cases on which it did not abstain
    loss: Sums  # by row and method

    @cached_property
    def days(self) -> int:
        return len(self._day_starts)

    @cached_property
    def means(self) -> dict[str, float]:
        means = self.loss.sum(axis=0) / self.cases.sum()
        return dict(zip(self.methods, means.tolist(), strict=True))

    def answered(self, days: int, coverage: float = 0) -> list[str]:
        """The methods that gave a forecast on this many days, and for this share of the cases."""
        by_day = np.add.reduceat(self.covered, self._day_starts)
        enough = np.count_nonzero(by_day, axis=0) >= days
        enough &= by_day.sum(axis=0) / self.cases.sum() >= coverage
        return [method for method, has in zip(self.methods, enough, strict=True) if has]

    def compare(self, method: str, other: str) -> Comparison:
        excess = self.means[method] - self.means[other]
        if abs(excess) <= ROUND_OFF * self.means[other]:
            return Comparison(0, 0, self.days)
        ours, theirs = (self.loss[:, self.methods.index(name)] for name in (method, other))
        # Linearising the ratio Σ loss / Σ cases lets a day count for as many cases as it has.
        residuals = np.add.reduceat(ours - theirs - excess * self.cases, self._day_starts)
        daily = excess + residuals * self.days / self.cases.sum()
        return Comparison(excess, standard_error(daily), self.days)

    def issued_since(self, start: datetime) -> "Losses":
        return self._rows(self.issued_on >= ceil(start.timestamp() / DAY))

    def last_days(self, count: int) -> "Losses":
        return self._rows(slice(self._day_starts[-count], None)) if self.days > count else self

    def followed_by(self, later: "Losses") -> "Losses":
        columns = ("issued_on", "scored_on", "cases", "covered", "loss")
        joined = {c: np.concatenate([getattr(self, c), getattr(later, c)]) for c in columns}
        return Losses(self.methods, **joined)

    @cached_property
    def by_day(self) -> "Losses":
        """A row for each day of scoring, scaled so that the average day counts as one case."""
        starts, scale = self._day_starts, self.days / self.cases.sum()
        sums = (scale * np.add.reduceat(s, starts) for s in (self.cases, self.covered, self.loss))
        return Losses(self.methods, self.issued_on[starts], self.scored_on[starts], *sums)

    @cached_property
    def _day_starts(self) -> NDArray[np.intp]:
        return np.flatnonzero(np.diff(self.scored_on, prepend=-1))

    def _rows(self, rows: slice | NDArray[np.bool_ | np.intp]) -> "Losses":
        return replace(
            self,
            issued_on=self.issued_on[rows],
            scored_on=self.scored_on[rows],
            cases=self.cases[rows],
            covered=self.covered[rows],
            loss=self.loss[rows],
        )


def pooled(parts: Sequence[Losses], weights: Sequence[float]) -> Losses:
    """Several slices of one evaluation as one, each counting by its weight."""
    days = [part.by_day for part in parts]
    scored_on = np.concatenate([each.scored_on for each in days])
    weight = np.repeat(weights, [len(each.cases) for each in days])
    cases, covered, loss = (
        (weight * np.concatenate([getattr(each, name) for each in days]).T).T
        for name in ("cases", "covered", "loss")
    )
    issued_on = np.concatenate([each.issued_on for each in days])
    whole = Losses(parts[0].methods, issued_on, scored_on, cases, covered, loss)
    return whole._rows(np.argsort(scored_on, kind="stable"))


def tabulate(scores: pl.DataFrame, methods: Sequence[str], by: pl.Expr) -> dict[str, Losses]:
    """Split a score table into groups. Where a method has no row it abstained all day."""
    if scores.is_empty():
        return {}
    table = scores.select(
        "cases",
        "covered",
        "loss",
        pl.col("issued_on", "scored_on").cast(pl.Int64),
        group=by,
        column=pl.col("method").cast(pl.Enum(methods)).to_physical(),
    )
    # One number for the three, which sorts many times faster than names do.
    group = pl.col("group").cast(pl.Enum(table["group"].unique().sort())).to_physical()
    key = (group.cast(pl.Int64) * 2**16 + pl.col("scored_on")) * 2**16 + pl.col("issued_on")
    table = table.with_columns(key=key).sort("key")
    row = table["key"].rle_id().to_numpy()
    rows = table[np.flatnonzero(np.diff(row.astype(np.int64), prepend=-1))]

    cell = (row, table["column"].to_numpy())
    covered, loss = (np.full((len(rows), len(methods)), blank) for blank in (0.0, np.nan))
    covered[cell], loss[cell] = table["covered"], table["loss"]
    loss = np.where(np.isnan(loss), loss[:, [methods.index(EQUAL_WEIGHT)]], loss)
    days = (rows["issued_on"].to_numpy(), rows["scored_on"].to_numpy())
    whole = Losses(tuple(methods), *days, rows["cases"].to_numpy().astype(float), covered, loss)

    groups, end = {}, 0
    for length, name in rows["group"].rle().struct.unnest().iter_rows():
        groups[name] = whole._rows(slice(end, end := end + length))
    return groups
