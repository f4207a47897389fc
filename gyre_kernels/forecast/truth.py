"""What a station's readings say of each hour, and from when that was known.

Each table lists revisions: a later reading or a correction adds a row and changes none.
"""

from collections.abc import Container

import polars as pl

from gyre_kernels.forecast.catalogue import HOURLY_VARIABLES, WET_MM

NEAREST_BEFORE = pl.duration(minutes=30)  # airports report some minutes before the hour
NEAREST_AFTER = pl.duration(minutes=10)
SETTLED_AFTER = pl.duration(minutes=15)  # an hour's total waits for its last readings
LEAST_COVERED_S = 45 * 60  # less of an hour than this says nothing of its total, peak or mean

time, available_at, value = pl.col("time"), pl.col("available_at"), pl.col("value")


def hourly_truth(
    observations: pl.DataFrame, variable: str, averaged: Container[str] = ()
) -> pl.DataFrame:
    """`time` (on the hour), `available_at` and `value`. Totals and means are of the hour ending."""
    if variable == "pop":
        wet = (value >= WET_MM).cast(pl.Float32)
        return hourly_truth(observations, "precip_mm").with_columns(wet)
    readings = _readings(observations, variable)
    match HOURLY_VARIABLES[variable].truth:
        case "instant" if variable in averaged:
            east, north = value.radians().sin().mean(), value.radians().cos().mean()
            bearing = pl.arctan2(east, north).degrees() % 360
            is_circular = HOURLY_VARIABLES[variable].circular
            return _over_the_hour(readings, bearing.alias("value") if is_circular else value.mean())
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
    revised_at = pl.max_horizontal(available_at, hour + SETTLED_AFTER)
    rows = readings.with_columns(hour=hour, revised_at=revised_at, covered_s=_covered_s()).collect()
    # Readings that come in order, and before their hour is settled, make one revision of it.
    in_time = (time > time.shift()) & (pl.col("revised_at") == pl.col("hour") + SETTLED_AFTER)
    revised = rows.filter(~in_time.fill_null(False))["hour"].unique()
    is_revised = pl.col("hour").is_in(revised.implode())
    revisions = (
        rows.filter(is_revised)
        .select("hour", "revised_at")
        .unique(maintain_order=True)
        .join(rows.filter(is_revised).drop("revised_at"), on="hour", maintain_order="right_left")
        .filter(available_at <= pl.col("revised_at"))
        .unique(["revised_at", "time"], keep="last", maintain_order=True)
    )
    return (
        pl.concat([rows.filter(~is_revised), revisions], how="diagonal")
        # Polars adds in no fixed order, which only double precision keeps out of the result.
        .cast({"value": pl.Float64})
        .group_by("hour", "revised_at")
        .agg(total.cast(pl.Float32), pl.sum("covered_s"))
        .filter(pl.col("covered_s") >= LEAST_COVERED_S)
        .select(time="hour", available_at="revised_at", value=value)
        .sort(available_at, time)
    )


def _covered_s() -> pl.Expr:
    """How long a reading speaks for: back to the one before, unless a gap lies between."""
    step = time.diff().dt.total_seconds()
    usual = pl.when(step > 0).then(step).forward_fill().rolling_median(5, min_samples=1)
    return step.clip(usual, 3 * usual).fill_null(3600)
