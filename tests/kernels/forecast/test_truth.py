"""From a station's readings to the truth that forecasts are scored on."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from gyre_kernels.forecast import health
from gyre_kernels.forecast.screening import screen
from gyre_kernels.forecast.truth import hourly_truth
from gyre_kernels.stations.readings import complete
from tests.kernels.forecast.archives import START, archive_of, day, generated


def readings(every_min, **columns):
    count = len(next(iter(columns.values())))
    times = [START + timedelta(minutes=every_min * n) for n in range(count)]
    values = {name: pl.Series(np.asarray(v, np.float32)) for name, v in columns.items()}
    return pl.DataFrame({"available_at": times, "time": times, **values})


def latest(truth):
    """By the hours since the start."""
    return {(time - START).total_seconds() / 3600: value for time, _, value in truth.rows()}


def test_a_spike_and_an_impossible_value_go_and_a_front_stays():
    temps = [10, 10.1, 10.2, 35, 10.3, 10.2, 99, 10.1, 10, 2, 1.9, 1.8, 1.7]

    kept = screen(readings(1, temp_c=temps))["temp_c"]

    assert kept.is_null().arg_true().to_list() == [3, 6, 9, 10]


def test_an_hour_s_total_is_its_exact_sum_whatever_the_order_of_adding():
    rain_mm = np.random.default_rng(0).random(60 * 2000 + 1, np.float32)

    totals = hourly_truth(readings(1, precip_mm=rain_mm), "precip_mm")["value"]

    exact = rain_mm[1:].reshape(-1, 60).sum(axis=1, dtype=float).astype(np.float32)
    np.testing.assert_array_equal(totals[-2000:], exact)


def test_a_stuck_sensor_goes_after_a_day_and_a_calm_stays():
    kept = screen(readings(60, temp_c=[7] * 48, wind_speed_ms=[0] * 48))

    assert (kept["temp_c"].count(), kept["wind_speed_ms"].count()) == (25, 48)


@pytest.mark.parametrize("seed", range(5))
def test_later_readings_change_no_verdict_on_earlier_ones(seed):
    random = np.random.default_rng(seed)
    rough = np.round(10 + 2 * random.standard_cauchy(300))
    table = readings(30, temp_c=rough, rain_counter_mm=random.exponential(1, 300).cumsum() % 40)
    cut = int(random.integers(20, 280))

    whole, early = (screen(complete(rows, 0)) for rows in (table, table.head(cut)))

    assert 0 < whole["temp_c"].null_count() < 150
    assert whole.head(cut).equals(early)


@pytest.mark.parametrize(
    ("counter_mm", "fallen_mm"),
    [([5, 6, 0.5, 1], 2), ([300, 301, 0, 301, 302], 2), ([5, 6, 5.8, 6.8], 1.8)],
    ids=["reset", "lost gauge", "correction"],
)
def test_a_rain_counter_gives_what_fell(counter_mm, fallen_mm):
    amounts = complete(readings(5, rain_counter_mm=counter_mm), None)["precip_mm"]

    assert amounts.sum() == pytest.approx(fallen_mm)


def test_the_standard_atmosphere_is_reduced_to_its_pressure_at_sea_level():
    at_1000_m = readings(1, temp_c=[8.5], pressure_station_hpa=[898.75])

    assert complete(at_1000_m, 1000)["pressure_sea_hpa"][0] == pytest.approx(1013.25, abs=0.05)


@pytest.mark.parametrize(
    ("variable", "averaged", "expected"),
    [
        ("temp_c", (), 12),
        ("temp_c", ("temp_c",), 9.5),
        ("wind_gust_ms", (), 12),
        ("precip_mm", (), 57),
    ],
)
def test_an_hours_truth_is_its_instant_mean_peak_or_total(variable, averaged, expected):
    table = readings(10, **{variable: range(20)})

    assert latest(hourly_truth(table, variable, averaged))[2] == expected


def test_an_hourly_station_has_rain_and_gusts_too():
    table = readings(60, precip_mm=[0, 2, 0], wind_gust_ms=[4, 9, 5])

    assert latest(hourly_truth(table, "pop")) == {0: 0, 1: 1, 2: 0}
    assert latest(hourly_truth(table, "wind_gust_ms"))[1] == 9


def test_an_hour_with_most_of_its_readings_missing_has_no_total():
    table = readings(1, precip_mm=[0.1] * 181)
    gap = pl.col("time").is_between(START + timedelta(minutes=70), START + timedelta(minutes=110))

    assert 2 not in latest(hourly_truth(table.filter(~gap), "precip_mm"))


def test_health_finds_a_stale_source_a_gap_and_a_drift_and_nothing_where_all_is_well():
    def findings(forecasts, observations):
        archive = archive_of(forecasts, observations)
        hours = hourly_truth(archive.observations, "temp_c").with_columns(variable=pl.lit("temp_c"))
        hours = hours.unique("time", keep="last")
        stale = health.stale_sources(archive, (), day(30))
        return stale, health.gaps(hours), health.drift(archive, hours)

    forecasts, observations = generated(30, variables=["temp_c"])
    stopped = (pl.col("source") == "demo_coarse") & (pl.col("issued_at") > day(27))
    drifted = observations.with_columns(pl.col("temp_c") + 4 * (pl.col("time") > day(23)))
    silent = pl.col("time").is_between(day(25), day(26))

    assert findings(forecasts, observations) == ([], [], [])
    (stale,), (gap,), (drift,) = findings(forecasts.filter(~stopped), drifted.filter(~silent))
    assert stale.startswith("demo_coarse has sent nothing")
    assert gap.startswith("temperature is missing")
    assert drift.startswith("temp_c reads +")
