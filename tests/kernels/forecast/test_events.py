from datetime import UTC, datetime, time, timedelta

import numpy as np
import polars as pl
import pytest

from gyre_kernels.forecast.catalogue import QUANTILES
from gyre_kernels.forecast.events import CORRELATION, NORMAL_SCORES, event_probabilities

NOON = datetime(2026, 1, 5, 12, tzinfo=UTC)
NIGHT = time(18), time(9)


def normal_forecast(means, spread=2.0, variable="temp_c"):
    hours = [NOON + timedelta(hours=hour) for hour in range(len(means))]
    quantiles = zip(QUANTILES, np.asarray(means) + spread * NORMAL_SCORES[:, None], strict=True)
    return pl.DataFrame({"variable": variable, "valid_at": hours, **dict(quantiles)})


def test_frost_at_some_hour_is_as_likely_as_in_simulated_nights():
    means = 5 + 4 * np.cos(np.arange(24) * np.pi / 14)
    errors = np.random.default_rng(0).normal(size=(24, 50_000))
    for hour in range(1, 24):
        errors[hour] = CORRELATION * errors[hour - 1] + np.sqrt(1 - CORRELATION**2) * errors[hour]
    night = (means[:, None] + 2 * errors)[5:21]  # 18:00 to 09:00 at UTC+1

    (chance,) = event_probabilities(
        normal_forecast(means), "Europe/Paris", "temp_c", 0, None, NIGHT
    )

    assert (chance["start"], chance["end"]) == (
        NOON + timedelta(hours=5),
        NOON + timedelta(hours=20),
    )
    assert chance["probability"] == pytest.approx((night < 0).any(0).mean(), abs=0.01)


@pytest.mark.parametrize(("below", "above", "expected"), [(0, None, 0), (None, 0, 1)])
def test_far_thresholds_are_certain_and_unfinished_periods_are_left_out(below, above, expected):
    rows = normal_forecast([20] * 60)

    chances = event_probabilities(rows, "UTC", "temp_c", below, above, NIGHT)

    assert [chance["probability"] for chance in chances] == [expected] * 2
