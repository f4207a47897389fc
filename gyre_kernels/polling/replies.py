"""Each service's reply as a table in Gyre's variables, with rain under the hour that it ends.

A reply of another shape raises one of MALFORMED.
"""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

import polars as pl

from gyre_kernels.stations.times import TIME
from gyre_kernels.stations.units import QUANTITIES, find_unit

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, pl.exceptions.PolarsError)

OPEN_METEO = {
    "temp_c": "temperature_2m",
    "dew_point_c": "dew_point_2m",
    "humidity_pct": "relative_humidity_2m",
    "pressure_sea_hpa": "pressure_msl",
    "wind_speed_ms": "wind_speed_10m",
    "wind_gust_ms": "wind_gusts_10m",
    "wind_dir_deg": "wind_direction_10m",
    "precip_mm": "precipitation",
    "pop": "precipitation_probability",
}
MET_NORWAY = {
    "temp_c": "air_temperature",
    "dew_point_c": "dew_point_temperature",
    "humidity_pct": "relative_humidity",
    "pressure_sea_hpa": "air_pressure_at_sea_level",
    "wind_speed_ms": "wind_speed",
    "wind_gust_ms": "wind_speed_of_gust",
    "wind_dir_deg": "wind_from_direction",
}
MET_NORWAY_NEXT_HOUR = {"precip_mm": "precipitation_amount", "pop": "probability_of_precipitation"}
METAR = {
    "temp_c": ("temp", "C"),
    "dew_point_c": ("dewp", "C"),
    "wind_speed_ms": ("wspd", "kn"),
    "wind_gust_ms": ("wgst", "kn"),
    "wind_dir_deg": ("wdir", "deg"),
    "pressure_sea_hpa": ("slp", "hPa"),
    "altimeter_hpa": ("altim", "hPa"),
    "precip_mm": ("precip", "in"),
}

DAYS_BEFORE = range(1, 8)  # day 0 is nearly an analysis, and no forecast
RUN_EVERY, PUBLISHED_WITHIN = timedelta(hours=6), timedelta(hours=8)

valid_at = pl.col("valid_at")


def open_meteo_run(reply: Any, model: str, suffix: str = "") -> pl.DataFrame:
    """`valid_at` and variables, from the reply for one model. Hours with no value are left out."""
    hourly, units = reply["hourly"], reply["hourly_units"]
    if units["time"] == "unixtime":
        times = _from_epoch(hourly["time"])
    else:
        local = pl.Series(hourly["time"], dtype=pl.String).str.to_datetime("%Y-%m-%dT%H:%M")
        times = local.cast(TIME) - timedelta(seconds=reply["utc_offset_seconds"])
    columns = [
        _metric(ours, hourly[key], units[key])
        for ours, theirs in OPEN_METEO.items()
        for key in {theirs + suffix, f"{theirs}{suffix}_{model}"} & hourly.keys()
    ]
    run = pl.DataFrame([times.alias("valid_at"), *columns])
    return run.filter(pl.any_horizontal(False, *(pl.col(c.name).is_not_null() for c in columns)))


def previous_run_names() -> list[str]:
    archived = [name for ours, name in OPEN_METEO.items() if ours != "pop"]
    return [f"{name}_previous_day{days}" for name in archived for days in DAYS_BEFORE]


def open_meteo_history(reply: Any, model: str) -> pl.DataFrame:
    """Forecast rows whose issue times cannot be earlier than the truth.

    Series N holds the newest run started by t − 24N h, which is published some hours later. Each
    value is dated 8 h after the first six-hourly cycle at or after that start.
    """

    def issued_at(days: int) -> pl.Expr:
        latest_start = valid_at - timedelta(days=days)
        cycle = (latest_start - timedelta(seconds=1)).dt.truncate(RUN_EVERY) + RUN_EVERY
        return cycle + PUBLISHED_WITHIN

    series = [
        open_meteo_run(reply, model, f"_previous_day{days}").with_columns(issued_at=issued_at(days))
        for days in DAYS_BEFORE
    ]
    rows = pl.concat(series, how="diagonal").sort("issued_at", "valid_at")
    return rows.with_columns(source=pl.lit(model), available_at="issued_at")


def met_norway_run(reply: Any) -> pl.DataFrame:
    """Its rain is for the hour that starts. Six-hour totals belong to no hour, and are not used."""
    units, steps = reply["properties"]["meta"]["units"], reply["properties"]["timeseries"]
    times = pl.Series("valid_at", [step["time"] for step in steps], pl.String)
    times = times.str.to_datetime("%Y-%m-%dT%H:%M:%SZ").cast(TIME)

    def table(block: str, names: Mapping[str, str]) -> pl.DataFrame:
        details = [step["data"].get(block, {}).get("details", {}) for step in steps]
        columns = (
            _metric(ours, [each.get(theirs) for each in details], units[theirs])
            for ours, theirs in names.items()
            if theirs in units
        )
        return pl.DataFrame([times, *columns])

    rain = table("next_1_hours", MET_NORWAY_NEXT_HOUR).with_columns(valid_at + timedelta(hours=1))
    return table("instant", MET_NORWAY).join(rain, "valid_at", "left", maintain_order="left")


def metar_readings(reply: Any, station: str) -> pl.DataFrame:
    """`time` and quantities, oldest first. A second report for one time is a correction."""
    if not isinstance(reply, list):
        raise TypeError("not a list of reports")
    reports = [_filled(report) for report in reply if report["icaoId"] == station]
    reports.sort(key=lambda report: (report["obsTime"], report.get("receiptTime") or ""))
    columns = (
        _metric(ours, [report.get(theirs) for report in reports], unit)
        for ours, (theirs, unit) in METAR.items()
    )
    times = _from_epoch(report["obsTime"] for report in reports)
    return pl.DataFrame([times.alias("time"), *columns])


def _filled(report: Mapping[str, Any]) -> dict[str, Any]:
    """What a report means by leaving something out.

    A special report's rain is counted again in the routine one. No rain in that one means none
    fell only at an automatic US station (AO1, AO2) whose gauge is not marked as broken (PNO).
    """
    words = set((report.get("rawOb") or "").split())
    has_gauge = bool(words & {"AO1", "AO2", "AO2A"}) and "PNO" not in words
    rain = report.get("precip") or (0 if has_gauge else None)
    return {
        **report,
        "precip": None if report.get("metarType") == "SPECI" else rain,
        "wgst": report.get("wgst") or report.get("wspd"),
        "wdir": None if report.get("wdir") == "VRB" else report.get("wdir"),
    }


def _from_epoch(seconds: Iterable[int]) -> pl.Series:
    return pl.Series([second * 1_000_000 for second in seconds], dtype=pl.Int64).cast(TIME)


def _metric(name: str, written: list[float | None], unit_name: str) -> pl.Series:
    values = pl.Series(name, written, pl.Float64).fill_nan(None)
    if name == "pop":
        return (values / 100).cast(pl.Float32)
    if not values.count():  # a variable that the model lacks has the unit "undefined"
        return values.cast(pl.Float32)
    if not (unit := find_unit(QUANTITIES[name].dimension, unit_name.replace("°", "deg"))):
        raise ValueError(f"{name} is in the unknown unit {unit_name}")
    return ((values - unit.zero) * unit.scale).cast(pl.Float32)
