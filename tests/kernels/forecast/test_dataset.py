from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.arrays import HOUR, seconds
from gyre_kernels.forecast.forecaster import Plan
from gyre_kernels.forecast.products import Periods
from tests.kernels.forecast.archives import START, archive_of, day, generated, issued

NO_STATION = pl.DataFrame(schema=dict.fromkeys(["time", "available_at"], pl.Datetime("us", "UTC")))


def hour(number):
    return START + timedelta(hours=number)


def run(source, issued_h, valid_h, **values):
    times = {"issued_at": hour(issued_h), "available_at": hour(issued_h)}
    return pl.DataFrame({"source": source, "valid_at": list(map(hour, valid_h)), **times, **values})


def blend(runs, at_h, variable, product="hourly", zone="UTC"):
    archive = Archive.of(pl.concat(runs), NO_STATION, zone)
    (forecasts,) = issued(archive, Plan(product), [hour(at_h)])
    rows = forecasts.select({}).filter(variable=variable)
    return {
        (valid - START) / timedelta(hours=1): v for valid, v in rows["valid_at", "forecast"].rows()
    }


def test_each_hour_takes_a_sources_newest_run_that_had_arrived():
    runs = [
        run("a", 0, [3, 4], temp_c=1.0),
        run("a", 1, [3], temp_c=2.0),
        run("a", 2.5, [3], temp_c=9.0),
    ]

    assert blend(runs, 2, "temp_c") == {3: 2, 4: 1}


def test_a_stale_source_is_dropped():
    runs = [run("a", 0, [50], temp_c=1.0), run("b", 30, [50], temp_c=3.0)]

    assert blend(runs, 35, "temp_c") == {50: 2}
    assert blend(runs, 37, "temp_c") == {50: 3}


def test_short_steps_are_interpolated_but_not_long_ones_or_rain():
    runs = [run("a", 0, [1, 4, 16], temp_c=[0.0, 3, 9], precip_mm=[1.0, 2, 3])]

    assert blend(runs, 0, "temp_c") == {1: 0, 2: 1, 3: 2, 4: 3, 16: 9}
    assert blend(runs, 0, "precip_mm") == {1: 1, 4: 2, 16: 3}


def test_directions_blend_across_north():
    runs = [run("a", 0, [1], wind_dir_deg=350.0), run("b", 0, [1], wind_dir_deg=30.0)]

    assert blend(runs, 0, "wind_dir_deg") == {1: pytest.approx(10, abs=1e-3)}


def test_a_day_is_the_local_one_and_rain_belongs_to_the_hour_that_ends():
    hours = list(range(1, 54))
    runs = [run("a", 0, hours, temp_c=[h / 2 for h in hours], precip_mm=[float(h) for h in hours])]

    def daily(variable):
        return blend(runs, 0, variable, "daily", "America/New_York")[4]  # midnight is 04:00 UTC

    assert (daily("temp_min_c"), daily("temp_max_c")) == (4 / 2, 27 / 2)
    assert daily("precip_mm") == sum(range(5, 29))


@pytest.mark.parametrize(
    ("zone", "midnight", "hours"),
    [
        ("Europe/Amsterdam", "2026-03-28T23:00", 23),
        ("Europe/Amsterdam", "2026-10-24T22:00", 25),
        ("America/Havana", "2026-03-08T05:00", 23),  # this day has no 00:00
        ("Asia/Kolkata", "2026-03-08T18:30", 24),
    ],
)
def test_days_have_as_many_hours_as_the_clocks_give_them(zone, midnight, hours):
    start = np.array([seconds(datetime.fromisoformat(midnight).replace(tzinfo=UTC))])

    periods = Periods.starting("daily", start, zone)

    assert (periods.end - start) / HOUR == hours
    assert periods.hours("temp_c")[1].sum() == periods.hours("precip_mm")[1].sum() == hours


def temperatures(forecasts, observations, at):
    (made,) = issued(archive_of(forecasts, observations), Plan("hourly", methods=("median",)), [at])
    return made.cases.mean[0]


def test_a_source_that_jumps_fifteen_degrees_is_dropped():
    forecasts, observations = generated(9, variables=["temp_c"])
    hit = (pl.col("source") == "demo_coarse") & (pl.col("issued_at") >= day(6))
    others = forecasts.filter(pl.col("source") != "demo_coarse")

    guarded = temperatures(
        forecasts.with_columns(pl.col("temp_c") + 15 * hit), observations, day(8.1)
    )

    np.testing.assert_allclose(guarded, temperatures(others, observations, day(8.1)), atol=1e-4)


def test_a_source_for_another_place_is_dropped_though_it_has_one_rival_only():
    forecasts, observations = generated(9, variables=["temp_c"])
    sound = forecasts.filter(source="demo_regional")
    elsewhere = generated(9, seed=5, variables=["temp_c"])[0].filter(source="demo_global")
    elsewhere = elsewhere.with_columns(temp_c=2 * pl.col("temp_c") - 7)

    guarded = temperatures(pl.concat([sound, elsewhere]), observations, day(8.1))

    np.testing.assert_array_equal(guarded, temperatures(sound, observations, day(8.1)))
