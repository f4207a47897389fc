"""What a station's readings say of each hour, and from when that was known.

Each table lists revisions: a later reading or a correction adds a row and changes none.
"""

import polars as pl

from gyre_kernels.forecast.catalogue import HOURLY_VARIABLES, WET_MM

NEAREST_BEFORE = pl.duration(minutes=30)  # airports report some minutes before the hour
NEAREST_AFTER = pl.duration(minutes=10)
SETTLED_AFTER = pl.duration(minutes=15)  # an hour's total waits for its last readings

time, available_at, value = pl.col("time"), pl.col("available_at"), pl.col("value")


def hourly_truth(observations: pl.DataFrame, variable: str) -> pl.DataFrame:
    """`time` (on the hour), `available_at` and `value`."""
    if variable == "pop":
        wet = (value >= WET_MM).cast(pl.Float32)
        return hourly_truth(observations, "precip_mm").with_columns(wet)
    readings = _readings(observations, variable)
    match HOURLY_VARIABLES[variable].truth:
        case "instant":
            return _nearest_the_hour(readings)
        case "hour_max":
            return _over_the_hour(readings, value.max())
        case "hour_sum":
            return _over_the_hour(readings, value.sum())


def minutely_truth(observations: pl.DataFrame, variable: str) -> pl.DataFrame:
    return _readings(observations, variable).with_columns(time.dt.round("1m")).collect()


def _readings(observations: pl.DataFrame, variable: str) -> pl.LazyFrame:
    return observations.lazy().select(time, available_at, value=variable).drop_nulls()


def _nearest_the_hour(readings: pl.LazyFrame) -> pl.DataFrame:
    hour = pl.col("hour")
    distance = (time - hour).abs().dt.total_seconds()
    return (
        readings.with_columns(hour=(time + NEAREST_BEFORE).dt.truncate("1h"))
        .filter(time <= hour + NEAREST_AFTER)
        .filter(distance == distance.cum_min().over(hour))
        .select(time=hour, available_at=pl.max_horizontal(available_at, hour), value=value)
        .collect()
    )


def _over_the_hour(readings: pl.LazyFrame, total: pl.Expr) -> pl.DataFrame:
    hour = (time - pl.duration(microseconds=1)).dt.truncate("1h") + pl.duration(hours=1)
    readings = readings.with_columns(hour=hour)
    revised_at = pl.max_horizontal(available_at, pl.col("hour") + SETTLED_AFTER)
    return (
        readings.select("hour", revised_at=revised_at)
        .unique()
        .join(readings, on="hour", maintain_order="right")
        .filter(available_at <= pl.col("revised_at"))
        .unique(["revised_at", "time"], keep="last", maintain_order=True)
        .group_by("hour", "revised_at", maintain_order=True)
        .agg(total)
        .select(time="hour", available_at="revised_at", value=value)
        .collect()
    )
