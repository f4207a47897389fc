import pickle
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from gyre_kernels.forecast.backtest import issue, live_through
from gyre_kernels.forecast.catalogue import HOURLY_VARIABLES, METHODS, PRODUCTS, TERRAIN
from gyre_kernels.forecast.forecaster import Forecaster, Plan
from tests.kernels.forecast.archives import (
    START,
    archive_of,
    day,
    generated,
    issued,
    overall,
    score_table,
)

TABLES = generated(days=13)
ARCHIVE = archive_of(*TABLES)


def corrupted_after(table, cutoff, rng):
    """Later rows get noise, some vanish, and every earlier row is contradicted afterwards."""
    is_later = pl.col("available_at") > cutoff
    corrections = table.filter(~is_later).with_columns(available_at=cutoff + timedelta(seconds=1))
    later = pl.concat([table.filter(is_later), corrections.tail(2000)])
    later = later.filter(rng.random(len(later)) < 0.9).with_columns(
        pl.col(name).shuffle(int(rng.integers(1000))) + 3
        for name in HOURLY_VARIABLES
        if name in table
    )
    return pl.concat([table.filter(~is_later), later])


@pytest.mark.parametrize("product", PRODUCTS)
@settings(max_examples=3, deadline=None, derandomize=True, database=None)
@given(minute=st.integers(9 * 1440, 11 * 1440), seed=st.integers(0, 1000))
def test_corrupting_all_after_a_cutoff_changes_no_earlier_forecast(product, minute, seed):
    cutoff, rng = START + timedelta(minutes=minute), np.random.default_rng(seed)
    times = [cutoff - timedelta(days=3, hours=5), cutoff, cutoff + timedelta(days=1)]
    corrupt = archive_of(*(corrupted_after(table, cutoff, rng) for table in TABLES))

    *clean_before, clean_after = issued(ARCHIVE, Plan(product), times)
    *before, after = issued(corrupt, Plan(product), times)

    assert {*METHODS} - {TERRAIN} <= {*after.methods}
    for ours, theirs in zip(before, clean_before, strict=True):
        np.testing.assert_array_equal(ours.values, theirs.values)
        np.testing.assert_array_equal(ours.quantiles, theirs.quantiles)
    assert np.nanmean(after.values[0, 0]) != np.nanmean(clean_after.values[0, 0])


def test_a_source_that_joins_later_changes_no_earlier_forecast():
    forecasts, observations = TABLES
    newcomer = forecasts.filter(pl.col("issued_at") > day(11), source="demo_coarse")
    joined = pl.concat([forecasts, newcomer.with_columns(source=pl.lit("newcomer"))])

    (alone,) = issued(ARCHIVE, Plan("hourly"), [day(10.5)])
    (beside,) = issued(archive_of(joined, observations), Plan("hourly"), [day(10.5)])

    assert beside.methods == (*alone.methods, "source:newcomer")
    np.testing.assert_allclose(beside.values[:-1], alone.values, atol=2e-3)


@pytest.mark.parametrize("product", PRODUCTS)
def test_a_night_at_a_time_gives_what_one_backtest_does(product):
    plan, at, nights = Plan(product), day(12.4), []
    forecaster = Forecaster(plan, ARCHIVE)
    for night in (5, 6, 12):
        nights += live_through(ARCHIVE.until(day(night)), plan, day(night), (), forecaster)
        forecaster = pickle.loads(pickle.dumps(forecaster))

    (served,) = issue([forecaster], ARCHIVE.until(at), at)

    scores = pl.concat(night.scores for night in nights)
    assert_frame_equal(scores, score_table(ARCHIVE, plan, 12), abs_tol=1e-3)
    np.testing.assert_allclose(served.values, issued(ARCHIVE, plan, [at])[0].values, atol=1e-3)


def test_asking_for_less_changes_none_of_what_is_asked_for():
    everything = score_table(ARCHIVE, Plan("hourly"), 8)

    less = score_table(ARCHIVE, Plan("hourly", ("dew_point_c",), ("ridge",)), 8)

    assert "ridge" in less["method"]
    assert "experts" not in less["method"]
    same = everything.filter(pl.col("method").is_in(set(less["method"])), variable="dew_point_c")
    assert_frame_equal(less, same, abs_tol=1e-3)


@pytest.mark.parametrize("product", PRODUCTS)
@pytest.mark.parametrize("sensor", [name for name in HOURLY_VARIABLES if name in TABLES[1]])
def test_a_station_with_one_sensor_is_scored_on_that(product, sensor):
    forecasts, observations = generated(days=5)
    others = [name for name in HOURLY_VARIABLES if name != sensor]
    archive = archive_of(forecasts, observations.drop(others, strict=False))

    scores = score_table(archive, Plan(product), 5)

    assert not scores.filter(variable=sensor, method="experts").is_empty()
    assert scores["loss"].is_finite().all()


def test_a_station_that_reports_days_late_is_scored_when_it_does():
    forecasts, observations = generated(days=9, variables=["temp_c"])
    late = observations.with_columns(pl.col("available_at") + timedelta(days=3, minutes=31))

    prompt = score_table(archive_of(forecasts, observations), Plan("hourly"), 5)
    delayed = score_table(archive_of(forecasts, late), Plan("hourly"), 8)

    assert delayed["scored_on"].min() == prompt["scored_on"].min() + timedelta(days=3)
    ours, theirs = (overall(s, 0)["temp_c", "equal_weight"] for s in (delayed, prompt))
    assert (ours["cases"], ours["mae"]) == pytest.approx((theirs["cases"], theirs["mae"]))


def test_a_rolling_window_forgets_what_an_expanding_one_remembers():
    forecasts, observations = generated(days=24, variables=["temp_c"])
    moved = observations.with_columns(pl.col("temp_c") + 6 * (pl.col("time") < day(10)))
    archive = archive_of(forecasts, moved)

    def bias(window_days):
        scores = score_table(archive, Plan("hourly", window_days=window_days), 24)
        return overall(scores, from_day=19)["temp_c", "bias_corrected"]["bias"]

    assert abs(bias(7)) < 0.5
    assert bias(None) > 1.5


def test_without_a_station_the_blend_is_forecast_and_nothing_is_scored():
    archive = archive_of(TABLES[0], TABLES[1].clear())

    (forecasts,) = issued(archive, Plan("hourly"), [day(3)])

    assert score_table(archive, Plan("hourly"), 3).is_empty()
    assert not forecasts.answered[forecasts.methods.index("ridge")].any()
    assert not forecasts.select({})["calibrated"].any()
