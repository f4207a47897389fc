"""Finds the readings that a faulty sensor gave: impossible values, spikes and flat lines.

Rows are in order of arrival and each is judged by those above it alone, so no verdict ever changes.
"""

from math import inf
from typing import NamedTuple

import polars as pl

from gyre_kernels.forecast.archive import possible


class Limits(NamedTuple):
    """Weather moves by less than `jump + drift √hours`, and within `flat_h` it does move."""

    jump: float
    drift: float
    flat_h: float  # long enough for a station that reports whole numbers
    rests_at: tuple[float, float] = (inf, inf)  # fog and calm last; they get LONGEST_REST_H


LIMITS = {
    "temp_c": Limits(4, 8, 24),
    "dew_point_c": Limits(6, 10, 36),
    "humidity_pct": Limits(30, 50, 36, rests_at=(90, 100)),
    "pressure_sea_hpa": Limits(3, 7, 48),
    "wind_speed_ms": Limits(20, 15, 24, rests_at=(0, 0)),
    "wind_gust_ms": Limits(35, 15, 24, rests_at=(0, 0)),
    "wind_dir_deg": Limits(inf, 0, 48),
}
LONGEST_REST_H = 5 * 24

time, value = pl.col("time"), pl.col("value")


def screen(readings: pl.DataFrame) -> pl.DataFrame:
    """The same rows, without the values that fail."""
    return readings.with_columns(
        _screened(readings, name, limits) for name, limits in LIMITS.items() if name in readings
    )


def _screened(readings: pl.DataFrame, name: str, limits: Limits) -> pl.Series:
    values = readings.select(time.dt.epoch("s"), value=possible(name)).with_row_index()
    faults = values.lazy().drop_nulls().filter(_is_spike(limits) | _is_flat(limits)).collect()
    return values["value"].scatter(faults["index"], None).alias(name)


def _is_spike(limits: Limits) -> pl.Expr:
    """Far from the median of the last three, which follows a real change at its third reading."""
    a, b, c = (value.shift(back).fill_null(value.first()) for back in (1, 2, 3))
    median = pl.max_horizontal(
        pl.min_horizontal(a, b), pl.min_horizontal(pl.max_horizontal(a, b), c)
    )
    hours = (time - time.shift(2)).abs() / 3600
    return ((value - median).abs() > limits.jump + limits.drift * hours.sqrt()).fill_null(False)


def _is_flat(limits: Limits) -> pl.Expr:
    """Unchanged for too long. A gap in the readings starts the count again."""
    moved = (value != value.shift()) | ~time.diff().is_between(0, 6 * 3600)
    since = pl.when(moved.fill_null(True)).then(time).forward_fill()
    allowed_h = pl.when(value.is_between(*limits.rests_at)).then(LONGEST_REST_H)
    return time - since > 3600 * allowed_h.otherwise(limits.flat_h)
