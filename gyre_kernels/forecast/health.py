"""Whether a site's data can still be trusted: stale sources, gaps and sensor drift.

Each function lists its findings, in words. None of them changes a forecast.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta

import polars as pl

from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.catalogue import HOURLY_VARIABLES
from gyre_kernels.forecast.timeline import STALE_AFTER_H

WEEK, BASELINE = timedelta(days=7), timedelta(days=90)
SILENT_AFTER_H = 3
LEAST_COVERAGE = 0.9
DRIFTING = ("temp_c", "dew_point_c", "humidity_pct", "pressure_sea_hpa", "wind_speed_ms")

time, variable = pl.col("time"), pl.col("variable")


def stale_sources(archive: Archive, expected: Iterable[str], now: datetime) -> list[str]:
    newest = dict(archive.forecasts.group_by("source").agg(pl.max("issued_at")).rows())
    findings = (
        _silence(source, newest.get(source), now, STALE_AFTER_H)
        for source in sorted({*expected, *newest})
    )
    return list(filter(None, findings))


def silent_station(archive: Archive, now: datetime) -> list[str]:
    newest = archive.observations.select(time.max()).item()
    return list(filter(None, [_silence("the station", newest, now, SILENT_AFTER_H)]))


def _silence(who: str, newest: datetime | None, now: datetime, allowed_h: float) -> str:
    if newest is None:
        return f"{who} has sent nothing yet"
    is_late = now - newest > timedelta(hours=allowed_h)
    return f"{who} has sent nothing since {newest:%Y-%m-%d %H:%M} UTC" if is_late else ""


def gaps(hours: pl.DataFrame) -> list[str]:
    """Of the station's last week. `hours` has a row for each known `variable` and `time`."""
    start = pl.max_horizontal(time.max() - WEEK, time.min())
    counted = (
        hours.filter(~variable.is_in(["pop", "wind_dir_deg"]))  # a calm has no direction
        .with_columns(due=(time.max() - start).dt.total_hours(), recent=time > start)
        .group_by("variable", maintain_order=True)
        .agg(pl.sum("recent"), pl.first("due"))
        .filter(pl.col("recent") < LEAST_COVERAGE * pl.col("due") - 1)
    )
    return [
        f"{HOURLY_VARIABLES[name].label} is missing or faulty in {due - known} of {due} hours"
        for name, known, due in counted.rows()
    ]


def drift(archive: Archive, hours: pl.DataFrame) -> list[str]:
    """Where the station's last week departs from its usual distance to the providers."""
    if (end := hours.select(time.max()).item()) is None:
        return []
    lead = pl.col("valid_at") - pl.col("issued_at")
    expected = (
        archive.forecasts.filter(pl.col("valid_at") > end - BASELINE, lead <= timedelta(days=1))
        .group_by(time="valid_at")
        .agg(pl.col(DRIFTING).median())
        .unpivot(index="time", value_name="expected")
    )
    daily = (
        hours.join(expected, ["variable", "time"])
        .group_by("variable", days_ago=(end - time).dt.total_days())
        .agg(offset=(pl.col("value") - pl.col("expected")).mean())
        .drop_nulls()
    )
    is_recent = pl.col("days_ago") < WEEK.days
    recent, usual = pl.col("offset").filter(is_recent), pl.col("offset").filter(~is_recent)
    scatter = 1.4826 * (usual - usual.median()).abs().median()  # a robust standard deviation
    shifts = (
        daily.group_by("variable")
        .agg(
            shift=recent.median() - usual.median(),
            scatter=scatter,
            enough=(recent.len() >= 4) & (usual.len() >= 14),
        )
        .filter("enough")
        .sort("variable")
    )
    return [
        f"{name} reads {shift:+.1f} from its usual distance to the providers"
        for name, shift, scatter, _ in shifts.rows()
        if abs(shift) > max(HOURLY_VARIABLES[name].typical_error, 3 * scatter)
    ]
