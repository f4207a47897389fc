"""Gathers a site's feeds into one archive. A new kind of feed is one more way to get rows."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl

from gyre_kernels.forecast.archive import FORECAST_KEYS, OBSERVATION_KEYS, Archive
from gyre_kernels.forecast.demo import DemoWeather
from gyre_resources.forecast.origin import fix_first_day
from gyre_resources.forecast.parquet import read_forecasts, read_observations
from gyre_resources.forecast.site import ForecastFeed, ObservationFeed, Site


def load_archive(site: Site, now: datetime, var: Path) -> Archive:
    """All that was available at that time, and nothing later."""

    def rows(feed: ForecastFeed | ObservationFeed) -> Iterator[pl.DataFrame]:
        is_forecast = isinstance(feed, ForecastFeed)
        if feed.file:
            read = read_forecasts if is_forecast else read_observations
            delay = timedelta(minutes=feed.delay_minutes)
            yield from (read(path, delay) for path in site.paths(feed.file))
        else:
            weather = DemoWeather(feed.seed, site.latitude, site.longitude)
            generate = weather.forecasts if is_forecast else weather.observations
            yield generate(fix_first_day(site, now, var), now.date())

    def gather(keys: pl.Schema, feeds: Sequence[ForecastFeed | ObservationFeed]) -> pl.DataFrame:
        tables = [keys.to_frame(), *(table for feed in feeds for table in rows(feed))]
        return pl.concat(tables, how="diagonal").filter(pl.col("available_at") <= now)

    return Archive.of(
        gather(FORECAST_KEYS, site.feeds),
        gather(OBSERVATION_KEYS, site.observations),
        site.timezone,
    )
