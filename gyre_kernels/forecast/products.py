"""How each product reads its values from hourly series: the same way for sources and truth."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np

from gyre_kernels.forecast.arrays import DAY, HOUR, MINUTE, Array, instant, mean_present, seconds
from gyre_kernels.forecast.catalogue import VARIABLES, Product

DAYS = 10
MOST_HOURS_MISSING = 3  # from a day that still counts as whole
EVERY_HOUR_TO_H = 24  # later hours err so much alike that a backtest takes every third


@dataclass(frozen=True)
class Periods:
    """What a product forecasts: instants, or days from `start` to `end`."""

    product: Product
    start: Array
    end: Array

    @classmethod
    def starting(cls, product: Product, start: Array, timezone: str) -> "Periods":
        if product != "daily":
            return cls(product, start, start)
        return cls(product, start, _midnights(start.ravel(), timezone, 1).reshape(start.shape))

    def hours(self, variable: str) -> tuple[Array, Array]:
        """The hours [..., n] that each period is read from, and their weights."""
        instant = VARIABLES[variable].truth == "instant"
        start, end = self.start[..., None], self.end[..., None]
        if self.product == "daily":  # an hour's rain is stamped with the end of that hour
            first, last = (-(-t // HOUR) if instant else t // HOUR + 1 for t in (start, end))
            hours = first + np.arange(25)
            return hours, (hours < last).astype(np.float32)
        if self.product == "minutely" and instant:
            share = (start % HOUR / HOUR).astype(np.float32)
            return start // HOUR + np.arange(2), np.concatenate([1 - share, share], axis=-1)
        return -(-start // HOUR), np.ones(start.shape, np.float32)

    def read(self, variable: str, values: Array, weights: Array) -> Array:
        """One value for each period, from those at its `hours`."""
        if self.product == "hourly":
            return values[..., 0]
        if self.product == "minutely":
            return mean_present(values, -1, weights)
        present = ~np.isnan(values) & (weights > 0)
        count = present.sum(-1, dtype=np.float32)
        count[count < weights.sum(-1) - MOST_HOURS_MISSING] = np.nan
        match VARIABLES[variable].daily:
            case "mean":
                daily = np.where(present, values, 0).sum(-1) / count
            case "sum":
                daily = np.where(present, values, 0).sum(-1)
            case "max":
                daily = np.where(present, values, -np.inf).max(-1)
            case "min":
                daily = np.where(present, values, np.inf).min(-1)
        return np.where(np.isnan(count), np.nan, daily)


# How long after a period starts its truth is complete.
RIPE_AFTER: dict[Product, timedelta] = {
    "minutely": timedelta(minutes=90),
    "hourly": timedelta(minutes=30),
    "daily": timedelta(hours=25, minutes=30),
}


def schedule(
    product: Product, issued_at: Array, timezone: str, reach_h: int, sparse: bool
) -> tuple[Periods, Array, int]:
    """A product's periods [issue, period], their leads in its own unit, and the hours it needs."""
    now = issued_at[:, None]
    if product == "daily":
        days = np.tile(np.arange(DAYS), len(issued_at))
        start = _midnights(np.repeat(issued_at, DAYS), timezone, days).reshape(-1, DAYS)
        lead, ahead_h = days.reshape(-1, DAYS) + 1, min(reach_h, 24 * DAYS + 14)
    elif product == "hourly":
        steps = np.arange(1, reach_h + 1)
        steps = steps[(steps <= EVERY_HOUR_TO_H) | (steps % 3 == 0)] if sparse else steps
        start = (now // HOUR + steps) * HOUR
        lead, ahead_h = (start - now) / HOUR, reach_h
    else:
        start = (-(-now // MINUTE) + np.arange(60)) * MINUTE
        if sparse:  # the minutes at which stations usually report
            start = (-(-now // (5 * MINUTE)) + np.arange(12)) * 5 * MINUTE
        lead, ahead_h = (start - now) / MINUTE, 15
    return Periods.starting(product, start, timezone), lead, ahead_h


def _midnights(times: Array, timezone: str, days_later: Array | int) -> Array:
    """When the local day of each time begins, or one so many days after it."""
    days = range(times.min() // DAY - 1, times.max() // DAY + DAYS + 2)
    starts = np.array([_midnight(day, timezone) for day in days])
    return np.asarray(starts[np.searchsorted(starts, times, side="right") - 1 + days_later])


@cache
def _midnight(day: int, timezone: str) -> int:
    """Right even where daylight saving skips or repeats the day's first hour."""
    return seconds(datetime.combine(instant(day * DAY).date(), time(0), ZoneInfo(timezone)))
