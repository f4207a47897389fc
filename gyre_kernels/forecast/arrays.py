"""Array conventions. NaN means absent, times are seconds since 1970, cases are the last axis."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Array = NDArray[Any]

MINUTE, HOUR, DAY = 60, 3600, 86400
TIME = pl.Datetime("us", "UTC")


def mean_present(values: Array, axis: int = 0, weights: Array | None = None) -> Array:
    """The mean of what is present; absent where nothing is."""
    present = ~np.isnan(values)
    weight = present if weights is None else present * weights
    total = known(values if weights is None else values * weights).sum(axis)
    return ratio(total, weight.sum(axis, dtype=values.dtype))


def median_present(values: Array) -> Array:
    """The median along the first axis of what is present."""
    ordered = np.sort(values, axis=0)  # NaN goes last
    count = (~np.isnan(values)).sum(0, keepdims=True)
    middle = np.take_along_axis(ordered, np.concatenate([(count - 1) // 2, count // 2]), 0)
    return np.asarray((middle[0] + middle[1]) / 2)


def known(values: Array) -> Array:
    """Zero in place of what is absent."""
    return np.where(np.isnan(values), 0, values)


def ratio(numerator: Array | float, denominator: Array) -> Array:
    return np.asarray(numerator / np.where(denominator > 0, denominator, np.nan))


def shortest_turn(degrees: Array) -> Array:
    return np.asarray((degrees + 180) % 360 - 180)


def seconds(time: datetime) -> int:
    return int(time.timestamp())


def instant(time_s: int) -> datetime:
    return datetime.fromtimestamp(time_s, UTC)


def to_seconds(times: pl.Series) -> Array:
    """Rounded up, so that nothing is seen before its time."""
    return np.asarray(-(-times.dt.epoch("us").to_numpy() // 1_000_000))


def named(names: Sequence[str], numbers: Array) -> pl.Series:
    return pl.Series(names, dtype=pl.String).gather(numbers)


def to_times(times_s: Array) -> pl.Series:
    return pl.Series(times_s * 1_000_000).cast(TIME)
