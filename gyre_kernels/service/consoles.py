"""The readings in a console's upload: form fields, in US units whatever its display shows."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

import polars as pl

from gyre_kernels.core.errors import InputError
from gyre_kernels.stations.readings import to_metric
from gyre_kernels.stations.units import QUANTITIES, find_unit

# Each quantity's unit, and its fields in order of preference.
FIELDS = {
    "temp_c": ("F", "tempf"),
    "dew_point_c": ("F", "dewptf"),
    "humidity_pct": ("%", "humidity"),
    "wind_speed_ms": ("mph", "windspeedmph"),
    "wind_gust_ms": ("mph", "windgustmph"),
    "wind_dir_deg": ("deg", "winddir"),
    "pressure_station_hpa": ("inHg", "baromabsin"),
    "pressure_sea_hpa": ("inHg", "baromrelin baromin"),
    "rain_counter_mm": ("in", "totalrainin yearlyrainin yrain_piezo dailyrainin drain_piezo"),
}
MOST_AHEAD, MOST_BEHIND = timedelta(minutes=10), timedelta(days=30)


def read_upload(fields: Mapping[str, str], now: datetime, *, knows_elevation: bool) -> pl.DataFrame:
    """One row of metric readings. A sensor that is blank or impossible is left out."""
    readings = {}
    for quantity, (unit_name, names) in FIELDS.items():
        unit = find_unit(QUANTITIES[quantity].dimension, unit_name)
        assert unit
        # The first that is sent, even if blank: two rain counters must never take turns.
        written = next((fields[name] for name in names.split() if name in fields), "")
        number = pl.Series(quantity, [written.strip()]).cast(pl.Float64, strict=False)
        if (value := to_metric(number, unit).item()) is not None:
            readings[quantity] = value
    # A console's relative pressure is only as good as its owner's calibration.
    if not knows_elevation:
        readings.pop("pressure_station_hpa", None)
    elif "pressure_station_hpa" in readings:
        readings.pop("pressure_sea_hpa", None)
    if not readings:
        remedy = "Choose the Ecowitt, Ambient Weather or Wunderground protocol on the console."
        raise InputError("the upload has no readings", remedy)
    return pl.DataFrame({"time": [_time(fields.get("dateutc", "now"), now)], **readings})


def _time(written: str, now: datetime) -> datetime:
    if written.lower() == "now":
        return now.replace(microsecond=0)
    try:
        time = datetime.strptime(written, "%Y-%m-%d %H:%M:%S").replace(tzinfo=UTC)
    except ValueError:
        remedy = "Write it like 2026-03-01 06:00:00, or as now."
        raise InputError(f"{written!r:.40} is not a time", remedy, "dateutc") from None
    if not now - MOST_BEHIND <= time <= now + MOST_AHEAD:
        problem = f"the console says it is {time:%Y-%m-%d %H:%M} UTC, at {now:%Y-%m-%d %H:%M}"
        raise InputError(problem, "Set its clock and its time zone.", "dateutc")
    return time
