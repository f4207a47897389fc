"""From what a station measured to the variables that are forecast.

Rows are in order of arrival, and each depends only on those above it.
"""

from collections.abc import Sequence

import polars as pl

from gyre_kernels.core.errors import InputError
from gyre_kernels.stations.units import QUANTITIES, Unit

# Magnus's formula for the vapour pressure over water, with Alduchov and Eskridge's constants.
MAGNUS_B, MAGNUS_C = 17.625, 243.04
# The standard atmosphere: its lapse rate, and g / (R L).
LAPSE_K_PER_M, BAROMETRIC_EXPONENT = 0.0065, 5.2559
HEAVIEST_RAIN_MM_PER_H = 400
LONGEST_RAIN_STEP_H = 1.25  # what fell in a longer gap cannot be given to any hour

KEYS = ("available_at", "time")
time = pl.col("time")


def to_metric(column: pl.Series, unit: Unit) -> pl.Series:
    """For a column named as a quantity. Impossible values become missing."""
    _, low, high = QUANTITIES[column.name]
    value = (pl.col(column.name) - unit.zero) * unit.scale
    return column.to_frame().select(pl.when(value.is_between(low, high)).then(value)).to_series()


def dew_point_c(temp_c: pl.Expr, humidity_pct: pl.Expr) -> pl.Expr:
    vapour = _log_vapour(temp_c) + (humidity_pct.clip(1) / 100).log()
    return MAGNUS_C * vapour / (MAGNUS_B - vapour)


def humidity_pct(temp_c: pl.Expr, dew_point_c: pl.Expr) -> pl.Expr:
    return (100 * (_log_vapour(dew_point_c) - _log_vapour(temp_c)).exp()).clip(0, 100)


def _log_vapour(temp_c: pl.Expr) -> pl.Expr:
    return MAGNUS_B * temp_c / (MAGNUS_C + temp_c)


def sea_level_hpa(station_hpa: pl.Expr, temp_c: pl.Expr, elevation_m: float) -> pl.Expr:
    """p₀ = p (1 + L h / T)^(g / R L)"""
    standard_c = 15 - LAPSE_K_PER_M * elevation_m
    kelvin = temp_c.fill_null(strategy="forward").fill_null(standard_c) + 273.15
    return station_hpa * (1 + LAPSE_K_PER_M * elevation_m / kelvin) ** BAROMETRIC_EXPONENT


def one_row_each(table: pl.DataFrame, keys: Sequence[str] = KEYS) -> pl.DataFrame:
    """Sorted by the keys. Rows that share them are merged, and the last value given wins."""
    table = table.sort(keys, maintain_order=True)
    repeats = pl.all_horizontal(pl.col(key) == pl.col(key).shift() for key in keys)
    if not table.select(repeats.any()).item():
        return table
    return table.group_by(keys, maintain_order=True).last(ignore_nulls=True).select(table.columns)


def complete(readings: pl.DataFrame, elevation_m: float | None) -> pl.DataFrame:
    """Counters become amounts, and every kind of pressure becomes that at sea level."""
    if "rain_counter_mm" in readings:
        counted = readings.select(time, "rain_counter_mm").with_row_index().drop_nulls()
        amounts = pl.repeat(None, len(readings), dtype=pl.Float32, eager=True)
        amounts.scatter(counted["index"], _rain_mm(counted).cast(pl.Float32))
        readings = readings.with_columns(precip_mm=_or_else(readings, "precip_mm", pl.lit(amounts)))
    if "pressure_station_hpa" in readings and readings["pressure_station_hpa"].count():
        temp = pl.col("temp_c") if "temp_c" in readings else pl.lit(None, pl.Float32)
        if elevation_m is not None:
            reduced = sea_level_hpa(pl.col("pressure_station_hpa"), temp, elevation_m)
            readings = readings.with_columns(
                pressure_sea_hpa=_or_else(readings, "pressure_sea_hpa", reduced.cast(pl.Float32))
            )
        elif not {"pressure_sea_hpa", "altimeter_hpa"} & set(readings.columns):
            problem = "its pressure is the station's own, and the station's height is not known"
            raise InputError(problem, "Add `elevation_m` to the site file.")
    if "altimeter_hpa" in readings:
        sea = _or_else(readings, "pressure_sea_hpa", pl.col("altimeter_hpa"))
        readings = readings.with_columns(pressure_sea_hpa=sea)
    if {"wind_speed_ms", "wind_dir_deg"} <= set(readings.columns):  # a calm has no direction
        calm = pl.col("wind_speed_ms").eq_missing(0)
        readings = readings.with_columns(pl.when(~calm).then("wind_dir_deg").alias("wind_dir_deg"))
    return readings.drop("rain_counter_mm", "pressure_station_hpa", "altimeter_hpa", strict=False)


def _or_else(readings: pl.DataFrame, name: str, substitute: pl.Expr) -> pl.Expr:
    """The substitute serves only after a day without the real thing, so the two never alternate."""
    if name not in readings:
        return substitute
    last_seen = pl.when(pl.col(name).is_not_null()).then(time).forward_fill()
    in_use = (time - last_seen < pl.duration(days=1)).fill_null(False)
    return pl.when(in_use).then(name).otherwise(substitute)


def _rain_mm(counted: pl.DataFrame) -> pl.Series:
    """What a counter gained since the reading before."""
    total = pl.col("rain_counter_mm").cast(pl.Float64).round(3)
    before, earlier = total.shift(1), total.shift(2)
    hours = time.diff().dt.total_seconds() / 3600
    # A console that loses its gauge shows zero for a reading, and then the old total again.
    is_back = (before < earlier) & (total >= earlier) & (earlier > 1)
    is_back &= (total == earlier) | (earlier > 60 * hours)
    gained = (
        pl.when(is_back)
        .then(total - earlier)
        .when(total >= before)
        .then(total - before)
        .when(total <= before / 2)  # a reset; any smaller fall is a correction
        .then(total)
    )
    in_order = time > time.cum_max().shift()
    credible = (hours <= LONGEST_RAIN_STEP_H) & (gained <= 5 + HEAVIEST_RAIN_MM_PER_H * hours)
    follows = in_order & (time.shift() == time.cum_max().shift())
    return counted.select(pl.when(follows & credible).then(gained.round(3))).to_series()


def prefer_later(feeds: Sequence[pl.DataFrame]) -> list[pl.DataFrame]:
    """A feed gives way, variable by variable, for the time that a later one already covers.

    Two gauges would otherwise add up their rain, and two thermometers take turns.
    """
    kept = list(feeds)
    for number, preferred in enumerate(feeds):
        for name in set(preferred.columns) - set(KEYS):
            for earlier in (n for n in range(number) if name in kept[n]):
                kept[earlier] = _give_way(kept[earlier], preferred, name)
    return kept


def _give_way(rows: pl.DataFrame, preferred: pl.DataFrame, name: str) -> pl.DataFrame:
    span = preferred.drop_nulls(name).select(
        "available_at", first=time.cum_min(), last=time.cum_max()
    )
    covered = time.is_between("first", pl.col("last") + pl.duration(hours=1), "left")
    return (
        rows.join_asof(span, on="available_at", check_sortedness=False)
        .with_columns(pl.when(~covered.fill_null(False)).then(name).alias(name))
        .drop("first", "last")
    )
