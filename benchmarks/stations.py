"""Ten years of a station's minute readings, from a CSV export to screened readings in memory.

The export is generated, in US units and local time, with a rain counter that resets each day. It is
loaded by a whole process, first with nothing stored and then again, and beside one year of the
same. `polls` is the time to read five years of hourly polls of a ten-day forecast from the archive,
and to append one more.
"""

import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.harness import measure, options, write_record
from gyre_resources.stations.archive import FeedArchive
from gyre_resources.stations.feeds import ForecastFeed

END = datetime(2026, 1, 1, tzinfo=UTC)
SITE = """
{latitude: 41, longitude: -96, elevation_m: 350, timezone: America/Chicago,
 forecasts: [{service: open_meteo}], observations: [{file: log.csv, timezone: America/Chicago}]}
"""
LOAD = """
from datetime import UTC, datetime
from pathlib import Path
from gyre_resources.forecast.archives import load_archive
from gyre_resources.forecast.site import load_site
print(len(load_archive(load_site(Path("site.yaml")), datetime.now(UTC), Path("var")).observations))
"""


def write_export(path: Path, days: int) -> None:
    times = pl.datetime_range(END - timedelta(days), END, "1m", closed="left", eager=True)
    minute, random = np.arange(len(times)), np.random.default_rng(0)
    wave = np.sin(2 * np.pi * minute / 1440) + random.normal(0, 0.02, len(minute))
    rain = 0.01 * (random.random((days, 1440)) < 0.005).cumsum(1).ravel()
    columns = {
        "Timestamp": times.dt.convert_time_zone("America/Chicago").dt.strftime("%m/%d/%Y %H:%M"),
        "Outdoor Temperature (°F)": 55 + 12 * wave,
        "Humidity (%)": 65 - 20 * wave,
        "Wind Speed (mph)": 6 + 4 * wave,
        "Wind Gust (mph)": 11 + 6 * wave,
        "Wind Direction (°)": 180 + 90 * wave,
        "Absolute Pressure (inHg)": 28.7 + 0.1 * wave,
        "Daily Rain (in)": rain,
    }
    pl.DataFrame(columns).write_csv(path, float_precision=2)


def loading(days: int) -> dict[str, float]:
    with TemporaryDirectory() as name:
        (Path(name) / "site.yaml").write_text(SITE)
        write_export(export := Path(name) / "log.csv", days)
        first, again = (measure([sys.executable, "-c", LOAD], Path(name)) for _ in range(2))
        assert int(first.stdout) == int(again.stdout) == 1440 * days
        figures = {"readings": 1440 * days, "file_mb": export.stat().st_size / 1e6}
    return figures | {"first_s": first.wall_s, "again_s": again.wall_s, "peak_mb": first.peak_mb}


def polls(days: int) -> dict[str, float]:
    issues = pl.datetime_range(END - timedelta(days), END, "1h", eager=True).to_frame("issued_at")
    rows = issues.join(pl.DataFrame({"lead_h": range(1, 241)}), how="cross").select(
        "issued_at",
        source=pl.lit("gfs_seamless"),
        available_at="issued_at",
        valid_at=pl.col("issued_at") + pl.duration(hours="lead_h"),
        temp_c=(10 * pl.int_range(pl.len()).sin()).round(1),
    )
    with TemporaryDirectory() as name:
        archive = FeedArchive(Path(name), ForecastFeed(service="open_meteo"))
        archive.append_forecasts(rows)
        run = rows.tail(240).select("valid_at", pl.col("temp_c") + 1)
        start = time.perf_counter()
        assert archive.append_run("gfs_seamless", run, END + timedelta(minutes=30)) == 240
        appended = time.perf_counter()
        count = len(archive.read())
        return {
            "rows": count,
            "append_s": appended - start,
            "read_s": time.perf_counter() - appended,
        }


def main() -> None:
    smoke = options(__doc__).parse_args().smoke
    year = 20 if smoke else 365
    results = {"one year": loading(year), "ten years": loading(10 * year), "polls": polls(5 * year)}
    write_record("stations", results, subjects=["forecast"], smoke=smoke)


if __name__ == "__main__":
    main()
