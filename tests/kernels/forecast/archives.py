"""Small generated archives, and what the methods make of them."""

from datetime import UTC, datetime, timedelta

import polars as pl

from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.backtest import live_through
from gyre_kernels.forecast.demo import DemoWeather
from gyre_kernels.forecast.scores import summarise

START = datetime(2026, 3, 10, tzinfo=UTC)  # the clocks go forward on day 19
ZONE = "Europe/Amsterdam"


def day(number):
    return START + timedelta(days=number)


def generated(days, reach_h=48, seed=0, variables=None):
    """Forecasts and observations."""
    weather, span = DemoWeather(seed, 52.1, 5.2), (START.date(), day(days - 1).date())
    lead = pl.col("valid_at") - pl.col("issued_at")
    tables = (
        weather.forecasts(*span).filter(lead <= timedelta(hours=reach_h)),
        weather.observations(*span),
    )
    kept = [pl.selectors.datetime() | pl.selectors.string(), *variables] if variables else pl.all()
    return tuple(table.select(kept) for table in tables)


def archive_of(forecasts, observations):
    return Archive.of(forecasts, observations, ZONE)


def issued(archive, plan, times):
    """Every method's forecasts at those times, day by day."""
    days = live_through(archive, plan, max(times), times)
    return [each.forecasts for each in days if each.forecasts]


def score_table(archive, plan, days):
    return pl.concat(each.scores for each in live_through(archive, plan, day(days)))


def overall(scores, from_day):
    """Scores over all leads, by variable and method."""
    later = scores.filter(pl.col("issued_on") >= day(from_day).date())
    summary = summarise(later.with_columns(bucket=pl.lit("all")))
    return {(row["variable"], row["method"]): row for row in summary.iter_rows(named=True)}
