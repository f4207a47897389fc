"""The score tables, from their daily sums, against the `scores` package on the single cases."""

import numpy as np
import polars as pl
import pytest
import scores as reference
import xarray as xr
from scipy.special import stdtr

from gyre_kernels.forecast.arrays import DAY
from gyre_kernels.forecast.catalogue import QUANTILES
from gyre_kernels.forecast.dataset import observe
from gyre_kernels.forecast.forecaster import Plan
from gyre_kernels.forecast.forecasts import Forecasts
from gyre_kernels.forecast.scores import loss, standard_error, student_cdf, summarise
from gyre_kernels.forecast.timeline import Timeline
from tests.kernels.forecast.archives import archive_of, day, generated, issued


@pytest.fixture(scope="module")
def scored():
    """A function from a variable to its summary, forecasts, quantiles and truth."""
    archive = archive_of(*generated(16, seed=1))
    forecasts = Forecasts.join(
        issued(archive, Plan("hourly"), [day(n + 0.3) for n in range(3, 13)])
    )
    setting, valid_at, end = forecasts.setting, forecasts.cases.valid_at, int(day(16).timestamp())
    truth = observe(Timeline(archive, 0, end), "hourly", setting.variables, valid_at, end)
    angle = setting.variables.index("wind_dir_deg")
    unwound = truth.copy()
    unwound[angle] = forecasts.unwind(truth[angle], angle)
    table = forecasts.score(unwound, end // DAY).table(
        setting, forecasts.methods, setting.variables, True
    )
    summary = summarise(table.with_columns(bucket=pl.lit("all"))).filter(method="experts")

    def of(variable):
        row, method = setting.variables.index(variable), forecasts.methods.index("experts")
        seen = ~np.isnan(truth[row] + forecasts.cases.mean[row])
        arrays = (forecasts.values[method, row], truth[row], *forecasts.quantiles[:, method, row])
        forecast, observed, *quantiles = (xr.DataArray(a[seen].astype(float)) for a in arrays)
        return summary.filter(variable=variable).row(0, named=True), forecast, observed, quantiles

    return of


@pytest.mark.parametrize("variable", ["temp_c", "precip_mm"])
def test_errors_crps_and_coverage(scored, variable):
    ours, forecast, truth, quantiles = scored(variable)
    pinballs = [
        reference.continuous.quantile_score(quantile, truth, level)
        for quantile, level in zip(quantiles, QUANTILES.values(), strict=True)
    ]

    expected = {
        "cases": len(truth),
        "mae": reference.continuous.mae(forecast, truth),
        "rmse": reference.continuous.rmse(forecast, truth),
        "bias": reference.continuous.additive_bias(forecast, truth),
        "crps": 2 * np.mean(pinballs),
        "coverage_80": ((quantiles[0] <= truth) & (truth <= quantiles[-1])).mean(),
    }

    assert {k: ours[k] for k in expected} == pytest.approx(
        {k: float(v) for k, v in expected.items()}, rel=1e-4
    )


def test_the_brier_score(scored):
    ours, forecast, truth, _ = scored("pop")

    assert 0 < truth.mean() < 1
    assert ours["brier"] == pytest.approx(
        float(reference.probability.brier_score(forecast, truth)), rel=1e-4
    )


def test_directions_err_by_the_shortest_turn(scored):
    ours, forecast, truth, _ = scored("wind_dir_deg")

    expected = reference.continuous.mae(forecast, truth, is_angular=True)

    assert [ours["mae"], ours["loss"]] == pytest.approx([float(expected)] * 2, rel=1e-4)


@pytest.mark.parametrize("correlation", [0, 0.4, 0.7])
def test_the_standard_error_gives_diebold_and_marianos_statistic(correlation):
    gains = np.random.default_rng(0).normal(0.05, 1, 3000)
    for today in range(1, len(gains)):
        gains[today] += correlation * gains[today - 1]
    series = xr.DataArray([gains], {"lead": [1], "h": ("lead", [12])}, ["lead", "day"])

    expected = reference.stats.statistical_tests.diebold_mariano(series, "lead", "h", method="HLN")

    assert gains.mean() / standard_error(gains) == pytest.approx(
        expected["dm_test_stat"].item(), rel=0.1
    )


@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 13, 364])
def test_students_distribution_is_scipys(freedom):
    ts = [-np.inf, -9, -3.2, -0.1, 0, 1.5, np.inf]

    assert [student_cdf(t, freedom) for t in ts] == pytest.approx(stdtr(freedom, ts), abs=1e-13)


def test_rain_is_judged_on_a_loss_that_never_raining_does_not_win():
    rain = np.array([0.0] * 95 + [1, 2, 3, 4, 10])
    offers = np.linspace(0, 1, 101)

    losses = [loss("precip_mm", np.full_like(rain, offer), rain).mean() for offer in offers]

    assert offers[np.argmin(losses)] == pytest.approx(rain.mean())
