"""A feed's files as rows, whatever their format. A slow format is read once for each content."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import polars as pl

from gyre_kernels.forecast.catalogue import HOURLY_VARIABLES
from gyre_kernels.stations.sheets import read_forecast_sheet
from gyre_resources.core.code import code_version
from gyre_resources.core.files import atomic_path, digest_file, digest_json
from gyre_resources.forecast.parquet import (
    checked_forecasts,
    read_observations,
    read_parquet,
    stamped,
)
from gyre_resources.forecast.site import Site
from gyre_resources.stations.feeds import Feed, ForecastFeed, ObservationFeed, with_journal
from gyre_resources.stations.files import errors_in, format_of, read_station_file, read_text
from gyre_resources.stations.omni import read_omni


def import_observations(site: Site, feed: ObservationFeed, path: Path, var: Path) -> pl.DataFrame:
    def read() -> pl.DataFrame:
        return read_station_file(path, feed, site.timezone).readings

    with errors_in(path):
        is_parquet = format_of(path) == "parquet"
        rows = read_observations(path) if is_parquet else _remembered(site, feed, path, var, read)
    return stamped(rows, "time", timedelta(minutes=feed.delay_minutes))


def import_forecasts(site: Site, feed: ForecastFeed, path: Path, var: Path) -> pl.DataFrame:
    def read() -> pl.DataFrame:
        if format_of(path) == "sqlite":
            return read_omni(path, site.latitude, site.longitude)
        text = read_text(path, feed)
        return read_forecast_sheet(text, HOURLY_VARIABLES, feed.timezone, feed.date_order)

    with errors_in(path):
        is_parquet = format_of(path) == "parquet"
        rows = read_parquet(path) if is_parquet else _remembered(site, feed, path, var, read)
    return stamped(
        checked_forecasts(rows, path), "issued_at", timedelta(minutes=feed.delay_minutes)
    )


def _remembered(
    site: Site, feed: Feed, path: Path, var: Path, read: Callable[[], pl.DataFrame]
) -> pl.DataFrame:
    """Only a file's latest reading is kept, and it may be deleted at any time."""

    def key() -> str:
        contents = [digest_file(each) for each in with_journal(path)]
        place = [site.latitude, site.longitude, site.timezone]
        return digest_json([contents, feed.fingerprinted(), place, code_version(["forecast"])])[:24]

    folder = site.folder(var) / "imports" / digest_json([str(path), feed.fingerprinted()])[:16]
    copy = folder / f"{key()}.parquet"
    with suppress(OSError, pl.exceptions.PolarsError):
        return pl.read_parquet(copy, glob=False)
    rows = read()
    with suppress(OSError):
        if key() == copy.stem:  # it did not change meanwhile
            for older in folder.glob("*.parquet"):
                older.unlink()
            with atomic_path(copy) as draft:
                rows.write_parquet(draft, compression="lz4")
    return rows
