"""The whole loop, on weather in which something goes wrong on day 12."""

import numpy as np
import polars as pl
import pytest

from gyre_kernels.forecast.archive import Archive
from gyre_kernels.forecast.evidence import Context
from gyre_kernels.forecast.forecaster import Plan
from gyre_kernels.forecast.methods import Method
from gyre_kernels.releases.replay import replay
from tests.releases import DAY, START, weather

CONTEXT = Context(code_version="", configuration="", sources=(), features=(), truth={})
TROUBLE = START + 12 * DAY
LATER = pl.col("issued_at") >= TROUBLE


class GoesBad(Method):
    def predict(self, cases, earlier):
        return cases.mean - 2.4 + 6 * (cases.issued_at >= TROUBLE.timestamp())


def served(forecasts, observations, pin=None):
    archive = Archive.of(
        forecasts.with_columns(available_at="issued_at"),
        observations.with_columns(available_at="time"),
        "UTC",
    )
    plan = Plan("hourly", methods=("bias_corrected", pin), own_methods={"goes_bad": GoesBad})
    days = replay(archive, plan, CONTEXT, lambda _: pin, START + 40 * DAY)
    truth = observations.select(valid_at="time", truth="temp_c")
    rows = pl.concat(rows for _, rows in days).join(truth, on="valid_at", maintain_order="left")
    return rows.with_columns(error=(pl.col("forecast") - pl.col("truth")).abs())


@pytest.fixture(scope="module")
def calm():
    return served(*weather(16))


def test_it_serves_the_plain_blend_for_a_week_and_then_what_has_earned_it(calm):
    first_week, later = calm.filter(pl.col("issued_at") < START + 7 * DAY), calm.filter(LATER)
    assert set(first_week["method"]) == {"equal_weight"}
    assert later["error"].mean() < first_week["error"].mean() / 3


@pytest.mark.parametrize("source", ["north", "south", "west"])
@pytest.mark.parametrize("jump_c", [15, -15])
def test_a_provider_that_jumps_by_15_degrees_does_not_reach_the_forecast(calm, source, jump_c):
    forecasts, observations = weather(16)
    jump = jump_c * (LATER & (pl.col("source") == source))
    rows = served(forecasts.with_columns(pl.col("temp_c") + jump), observations)
    assert rows.filter(LATER)["error"].mean() < calm.filter(LATER)["error"].mean() + 0.5
    assert rows.filter(LATER)["error"].max() < 2.5
    assert rows.filter(~LATER).equals(calm.filter(~LATER))


def test_a_method_that_goes_bad_is_out_of_service_within_days():
    rows = served(*weather(20), pin="goes_bad").filter(method="goes_bad")
    assert TROUBLE <= rows["issued_at"].max() < TROUBLE + 5 * DAY


def test_a_stormy_fortnight_that_hurts_all_alike_demotes_nothing():
    forecasts, observations = weather(26)
    gusts = pl.Series(np.random.default_rng(2).normal(0, 2.5, len(observations)))
    stormy = observations.with_columns(pl.col("temp_c") + gusts * (pl.col("time") >= TROUBLE))
    rows = served(forecasts, stormy, pin="bias_corrected").filter(LATER)
    assert rows["error"].mean() > 1.5
    assert set(rows["method"]) == {"bias_corrected"}
