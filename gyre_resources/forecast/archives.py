"""Gathers a site's feeds into one archive. A new kind of feed is one more way to get rows."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import polars as pl

from gyre_kernels.forecast.archive import FORECAST_KEYS, OBSERVATION_KEYS, Archive
from gyre_kernels.forecast.demo import DemoWeather
from gyre_kernels.forecast.screening import screen
from gyre_kernels.stations.readings import complete, one_row_each, prefer_later
from gyre_resources.forecast.imports import import_forecasts, import_observations
from gyre_resources.forecast.origin import fix_first_day
from gyre_resources.forecast.site import Site
from gyre_resources.stations.archive import FeedArchive
from gyre_resources.stations.feeds import ForecastFeed, ObservationFeed
from gyre_resources.stations.files import errors_in


def load_archive(site: Site, now: datetime, var: Path) -> Archive:
    """All that was available at that time, and nothing later."""

    def arrived(keys: pl.Schema, tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
        rows = pl.concat([keys.to_frame(), *tables], how="diagonal")
        return rows.filter(pl.col("available_at") <= now)

    def forecasts(feed: ForecastFeed) -> pl.DataFrame:
        if feed.file:
            files = (import_forecasts(site, feed, path, var) for path in site.paths(feed.file))
            return arrived(FORECAST_KEYS, files)
        if feed.folder:
            kept = arrived(FORECAST_KEYS, [FeedArchive(site.folder(var), feed).read()])
            return kept.filter(pl.col("source").is_in(feed.sources))
        return weather(feed.seed).forecasts(fix_first_day(site, now, var), now.date())

    def observations(feed: ObservationFeed) -> pl.DataFrame:
        if feed.file:
            tables = [import_observations(site, feed, path, var) for path in site.paths(feed.file)]
        elif feed.folder:
            tables = [FeedArchive(site.folder(var), feed).read()]
        else:
            tables = [weather(feed.seed).observations(fix_first_day(site, now, var), now.date())]
        readings = one_row_each(arrived(OBSERVATION_KEYS, tables))
        with errors_in(site.path):
            return screen(complete(readings, site.known_elevation_m))

    def weather(seed: int) -> DemoWeather:
        return DemoWeather(seed, site.latitude, site.longitude)

    stations = prefer_later([observations(feed) for feed in site.observations])
    archive = Archive.of(
        arrived(FORECAST_KEYS, map(forecasts, site.feeds)),
        one_row_each(arrived(OBSERVATION_KEYS, stations)),
        site.timezone,
    )
    averaged = frozenset(name for name, truth in site.truth.items() if truth == "hour_mean")
    return replace(archive, averaged=averaged)
